"""The flags of ``--task leca_translation``."""

# fairseq makes its flags from the fields' real types: no postponed annotations, and no `X | None`.
from dataclasses import dataclass, field
from typing import Any, Optional

from fairseq.tasks.translation import TranslationConfig
from omegaconf import II

from leca.data.samplers import SAMPLERS
from leca.inference.linear import PRECISIONS
from leca.search.options import ENFORCE_MODES


def _flag(default: Any, help_: str, choices: Any = None) -> Any:
    return field(default=default, metadata={"help": help_, "choices": choices and list(choices)})


@dataclass
class LecaTranslationConfig(TranslationConfig):
    sampler: str = _flag("robust", "how training draws constraints from the targets", SAMPLERS)
    frequent_words: int = _flag(100, "how many of the most frequent target words are not drawn")
    warm_start: Optional[str] = _flag(
        None, "start from the weights and shape of a checkpoint, or of any name that --model takes"
    )
    replay: int = _flag(0, "also learn this many of the --warm-start model's own translations")
    replay_text: Optional[str] = _flag(None, "their sources, one a line (default: our own text)")
    replay_model: Optional[str] = _flag(None, "a better model, to make those translations instead")
    cpu_bf16: str = _flag(
        "auto", "bf16 training on a CPU; auto: where the processor has it", ("auto", "on", "off")
    )
    seed: int = II("common.seed")

    constraints_file: Optional[str] = _flag(
        None, "a line for each sentence to translate or validate on, with its phrases between tabs"
    )
    glossary: Optional[str] = _flag(None, "a file whose entries become terms where they match")
    glossary_options: str = _flag("", "flags of `leca glossary`, as in --glossary-options=--exact")
    sentencepiece_model: Optional[str] = _flag(
        None, "cuts constraints, for data from fairseq-preprocess"
    )
    bpe_codes: Optional[str] = _flag(None, "cuts constraints, for data from fairseq-preprocess")
    enforce: Optional[str] = _flag(
        None, "default: soft for a model that reads constraints, else grid", ENFORCE_MODES
    )
    stock_generator: bool = _flag(False, "decode with fairseq's own search")
    search_precision: str = _flag("fp32", "of the search's matrix products", PRECISIONS)
    early_stop: bool = _flag(False, "stop once no open hypothesis is ahead of a finished one")
    full_grid: bool = _flag(False, "a whole beam for each bank of the grid, as in the paper's GBS")

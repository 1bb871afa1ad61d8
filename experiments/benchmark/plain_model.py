"""The plain Transformer that all systems search with: the bundled model without pointer and terms.

fairseq and CTranslate2 cannot run a pointer, and the bundled model leans on its own. A few updates
teach it to do without.
"""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from experiments import ROOT
from experiments.benchmark.corpora import EXAMPLES, SEED
from leca.data.replay import replay_text
from leca.errors import LecaError
from leca.paths import BUNDLED
from leca.text.files import read_lines
from leca.translator import Translator

#: Files with English in their first column, and in their second. The benchmark translates others.
_SENTENCES = ("glossary-terms.tsv", "addressing.txt", "workshop/train.en")
_LABELLED = ("inflected-terms.tsv", "unseen-terms.tsv")
_REPLAYED = 400
_FLAGS = """--task leca_translation --arch plain_transformer --warm-start bundled --dropout 0.1
--criterion leca_cross_entropy --optimizer leca_muon --lr 1e-3 --clip-norm 1 --max-tokens 1000
--lr-scheduler polynomial_decay --warmup-updates 4 --total-num-update 40 --max-update 40
--no-epoch-checkpoints --disable-validation --save-interval 1000 --num-workers 0 --cpu"""


def own_translations() -> list[tuple[str, ...]]:
    """Pairs that need no corpus: model-written sentences, as the bundled model translates them."""
    sources = replay_text("en", _REPLAYED, SEED)
    for column, names in enumerate((_SENTENCES, _LABELLED)):
        sources += (line.split("\t")[column] for n in names for line in read_lines(EXAMPLES / n))
    results = Translator.load(BUNDLED).translate(sources, bare=True)
    return [(result.source, result.text) for result in results]


def trained(pairs: Sequence[Sequence[str]], folder: Path) -> Path:
    """The model's folder, inside `folder`."""
    text, data, saved, model = (folder / name for name in ("text", "data", "saved", "model"))
    folder.mkdir(exist_ok=True)
    for language, lines in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
        text.with_suffix(f".{language}").write_text("\n".join(lines) + "\n", "utf-8")
    _run("leca", "prepare", "--like", BUNDLED, "--train", text, "--valid", text, "-o", data)
    flags = *_FLAGS.split(), "--seed", SEED, "--save-dir", saved, "--user-dir", ROOT / "leca"
    _run("fairseq_cli.train", data, *flags)
    _run("leca", "pack", saved / "checkpoint_last.pt", "-o", model)
    return model


def _run(*command: object) -> None:
    done = subprocess.run([sys.executable, "-m", *map(str, command)], capture_output=True)
    if done.returncode:
        raise LecaError(f"making the plain model failed: {done.stderr[-2000:].decode()}")

"""What fairseq's generation flags mean for our search."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fairseq.models.transformer import TransformerDecoderBase, TransformerEncoderBase

from leca.errors import LecaError
from leca.nn.settings import ModelSettings
from leca.search.options import SearchOptions

# Each with the value at which it is off.
_STOCK_ONLY_FLAGS = {
    "sampling": False,
    "sampling_topk": -1,
    "sampling_topp": -1,
    "diverse_beam_groups": -1,
    "diversity_rate": -1,
    "match_source_len": False,
    "score_reference": False,
    "retain_dropout": False,
    "lm_path": None,
    "prefix_allowed_tokens_fn": None,
}
_SHARED_FLAGS = (
    "beam", "nbest", "lenpen", "max_len_a", "max_len_b", "min_len", "unkpen", "temperature",
    "no_repeat_ngram_size",
)  # fmt: skip


def reason_for_stock_search(models: Sequence[Any], args: Any, cfg: Any) -> str | None:
    """What makes this a job for fairseq's own generator, if anything does."""
    if cfg.stock_generator:
        return "--stock-generator"
    for name, off in _STOCK_ONLY_FLAGS.items():
        if getattr(args, name, off) != off:
            return "--" + name.replace("_", "-")
    for model in models:
        parts = (model.encoder, TransformerEncoderBase), (model.decoder, TransformerDecoderBase)
        if not all(isinstance(*part) for part in parts) or not _is_known(model):
            return f"a {type(model).__name__}"
        try:
            ModelSettings.of(model.cfg)
        except LecaError as error:
            return f"this model ({error})"
    return None


def _is_known(model: Any) -> bool:
    """A subclass from elsewhere may compute anything from the same weights."""
    return type(model).__module__.startswith(("leca.", "fairseq.models.transformer."))


def search_options(args: Any, cfg: Any) -> SearchOptions:
    """`args` may be a bare namespace, as in validation."""
    given = {name: getattr(args, name) for name in _SHARED_FLAGS if hasattr(args, name)}
    given["nbest"] = min(given.get("nbest", 1), given.get("beam", SearchOptions.beam))
    if getattr(args, "unnormalized", False):
        given["lenpen"] = 0.0
    return SearchOptions(**given, early_stop=cfg.early_stop, full_grid=cfg.full_grid)


def alignment_kind(args: Any) -> str | None:
    kind = getattr(args, "print_alignment", None)
    if kind is None and getattr(args, "replace_unk", None) is not None:
        return "hard"
    return str(kind) if kind else None

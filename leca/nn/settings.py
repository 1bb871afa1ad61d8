"""The settings that decide what a Transformer's weights mean, apart from how it was trained."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from case_nmt.methods import METHODS
from leca.errors import LecaError

# Variants of fairseq's Transformer that only fairseq's own code can run.
_EXOTIC = (
    "adaptive_input", "adaptive_softmax_cutoff", "base_layers", "cross_self_attention",
    "no_cross_attention", "quant_noise_pq", "quant_noise_scalar", "scale_attn", "scale_fc",
    "scale_heads", "scale_resids",
)  # fmt: skip
ACTIVATIONS = ("relu", "gelu", "gelu_accurate", "gelu_fast", "swish", "tanh", "linear")
#: The output bias of a symbol that a public model never learned. It leaves the symbol so little
#: probability that all others keep theirs.
UNLEARNED_BIAS = -30.0


@dataclass(frozen=True)
class ModelSettings:
    """Named as fairseq's flags are. The defaults are those of a plain fairseq Transformer."""

    encoder_embed_dim: int = 512
    encoder_ffn_embed_dim: int = 2048
    encoder_layers: int = 6
    encoder_attention_heads: int = 8
    encoder_normalize_before: bool = False
    encoder_learned_pos: bool = False
    decoder_embed_dim: int = 512
    decoder_input_dim: int = 512
    decoder_output_dim: int = 512
    decoder_ffn_embed_dim: int = 2048
    decoder_layers: int = 6
    decoder_attention_heads: int = 8
    decoder_normalize_before: bool = False
    decoder_learned_pos: bool = False
    no_decoder_final_norm: bool = False
    activation_fn: str = "relu"
    share_all_embeddings: bool = False
    share_decoder_input_output_embed: bool = False
    no_scale_embedding: bool = False
    no_token_positional_embeddings: bool = False
    layernorm_embedding: bool = False
    max_source_positions: int = 1024
    max_target_positions: int = 1024

    # What public models add to fairseq's Transformer.
    #: T5's layers, which the next five settings describe, in place of fairseq's.
    t5_layers: bool = False
    head_dim: int = 64
    gated_ffn: bool = False
    relative_buckets: int = 32
    relative_distance: int = 128
    norm_epsilon: float = 1e-6
    output_bias: bool = False
    #: Ids, between spaces, that the encoder reads before a sentence: a task or a language.
    source_prefix: str = ""
    #: Ids that the decoder starts from, in place of the end token.
    decoder_prefix: str = ""
    #: How many of the dictionary's last pieces are ours, for the characters that the model lacked.
    added_symbols: int = 0

    reads_constraints: bool = False
    pointer: bool = False
    segments: bool = False
    constraint_positions: str = "consecutive"
    constraint_position_start: int = 1024
    case: str = "none"
    #: Whether it has learned terms that stand beside their source words, and lemmas.
    ties: bool = False
    #: Whether it has learned to address the reader informally after ``<informal>``.
    formality: bool = False
    #: Whether the decoder knows which terms it has written; see `leca.nn.tracking`.
    track_terms: bool = False

    @classmethod
    def of(cls, config: Any) -> ModelSettings:
        """Read any of fairseq's forms of a model's config: flat or nested, object or mapping."""
        for name in _EXOTIC:
            if _look_up(config, name):
                raise LecaError(f"a Transformer with --{name.replace('_', '-')} is not supported")
        values = {field.name: _look_up(config, field.name) for field in fields(cls)}
        for name in ("decoder_input_dim", "decoder_output_dim"):
            if not isinstance(values[name], int):  # Left as a reference to the width.
                values[name] = values["decoder_embed_dim"]
        values["activation_fn"] = str(values["activation_fn"] or "relu")
        if values["activation_fn"] not in ACTIVATIONS:
            raise LecaError(f"the activation function {values['activation_fn']} is not supported")
        if values["case"] not in (None, *METHODS):
            raise LecaError(f"unknown case method {values['case']!r}")
        return cls(**{name: value for name, value in values.items() if value is not None})

    @property
    def has_fixed_direction(self) -> bool:
        """A source prefix names a task or a language. Without one, any direction can be learned."""
        return bool(self.source_prefix)

    def shape(self) -> dict[str, Any]:
        """What a model must share with this one in order to take over its weights."""
        return {name: value for name, value in vars(self).items() if name not in LECA_SETTINGS}


PUBLIC_SETTINGS = (
    "t5_layers", "head_dim", "gated_ffn", "relative_buckets", "relative_distance", "norm_epsilon",
    "output_bias", "source_prefix", "decoder_prefix", "added_symbols",
)  # fmt: skip
LECA_SETTINGS = (
    "reads_constraints", "pointer", "segments", "constraint_positions", "constraint_position_start",
    "case", "ties", "formality", "track_terms",
)  # fmt: skip


def ids_of(prefix: str) -> list[int]:
    return [int(id_) for id_ in prefix.split()]


def _look_up(config: Any, name: str) -> Any:
    values = config if isinstance(config, Mapping) else vars(config)
    for group in ("encoder", "decoder", "quant_noise"):
        if name.startswith(group + "_") and values.get(group) is not None:
            return _look_up(values[group], name.removeprefix(group + "_"))
    return values.get(name)

"""``leca export``: a model as a CTranslate2 model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from case_nmt.methods import predicts_labels
from leca.errors import InputError, LecaError
from leca.inference.layers import Weights
from leca.inference.network import Network
from leca.loading import load_model, model_for
from leca.nn.positions import segment_ids, steps_since_sep
from leca.nn.settings import ModelSettings, ids_of
from leca.nn.stored_model import OUTPUT_BIAS, OUTPUT_TABLE
from leca.paths import ModelName
from leca.text.files import atomic_folder
from leca.text.packed import pack
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS

_FEATURE_SEPARATOR = "￨"  # CTranslate2's own.
_ACTIVATIONS = {
    "relu": "RELU",
    "gelu": "GELU",
    "gelu_accurate": "GELUTanh",
    "gelu_fast": "GELUTanh",
    "swish": "SWISH",
    "tanh": "Tanh",
}


def source_tokens(
    text: str, terms: Sequence[str], pipeline: Pipeline, settings: ModelSettings
) -> list[str]:
    """What the exported model takes: pieces or, for LeCA, ``piece￨position￨segment``.

    Terms follow the sentence, as in the paper. The export has no embeddings for tied terms.
    """
    if terms and not settings.reads_constraints:
        raise LecaError("this model was not trained to read constraints")
    vocabulary = pipeline.source.vocabulary
    ids = ids_of(settings.source_prefix) + pack(
        pipeline.source.encode(text), map(pipeline.target.encode_term, terms), vocabulary.sep
    )
    if not _has_features(settings):
        return vocabulary.spell(ids)
    tokens = torch.tensor([ids])
    segments, positions = segment_ids(tokens, vocabulary.sep)[0], torch.arange(len(ids))
    if settings.constraint_positions == "restart":
        restarted = settings.max_source_positions + steps_since_sep(tokens, vocabulary.sep)[0]
        positions = torch.where(segments > 0, restarted, positions)
    columns = vocabulary.spell(ids), positions.tolist(), (segments * settings.segments).tolist()
    return [_FEATURE_SEPARATOR.join(map(str, row)) for row in zip(*columns, strict=True)]


def _has_features(settings: ModelSettings) -> bool:
    return settings.segments or settings.constraint_positions == "restart"


def export_ctranslate2(
    model: ModelName,
    folder: Path,
    quantization: str | None = None,
    source: str | None = None,
    target: str | None = None,
) -> None:
    stored, pipeline = load_model(model, source, target)
    settings = stored.settings
    if reason := _obstacle(settings):
        raise InputError(model_for(model, source, target), None, f"cannot be exported: {reason}")
    try:
        from ctranslate2 import specs
    except ImportError:
        raise LecaError(
            "exporting needs the ctranslate2 package: pip install ctranslate2"
        ) from None
    weights = Weights(stored.weights, torch.float32, torch.device("cpu"))
    network = Network(settings, weights, pipeline.target)

    # CTranslate2 has no segments and no way to set positions, but it can sum several embeddings.
    tables = [network.encoder.embedding.of_symbols(torch.arange(network.encoder.symbol_count))]
    positions = network.encoder.embedding.positions[: settings.max_source_positions]
    if _has_features(settings):
        restarted = torch.zeros_like(positions) if network.restarted is None else network.restarted
        segments = torch.zeros_like(positions[:1]) if network.segments is None else network.segments
        tables += [torch.cat([positions, restarted]), segments]
        positions = torch.zeros_like(positions)

    shared = {
        "activation": getattr(specs.Activation, _ACTIVATIONS[settings.activation_fn]),
        "layernorm_embedding": settings.layernorm_embedding,
    }
    encoder = specs.TransformerEncoderSpec(
        settings.encoder_layers,
        settings.encoder_attention_heads,
        settings.encoder_normalize_before,
        num_source_embeddings=len(tables),
        embeddings_merge=specs.EmbeddingsMerge.ADD,
        **shared,
    )
    decoder = specs.TransformerDecoderSpec(
        settings.decoder_layers,
        settings.decoder_attention_heads,
        settings.decoder_normalize_before,
        no_final_norm=settings.no_decoder_final_norm,
        **shared,
    )
    for embedding, table in zip(encoder.embeddings, tables, strict=True):
        embedding.weight = table.numpy()
    encoder.position_encodings.encodings = positions.numpy()
    decoder.embeddings.weight = network.decoder.embedding.of_symbols(
        torch.arange(network.symbol_count)
    ).numpy()
    decoder.position_encodings.encodings = network.decoder.embedding.positions.numpy()
    decoder.projection.weight = weights[OUTPUT_TABLE].numpy()
    if settings.output_bias:
        decoder.projection.bias = weights[OUTPUT_BIAS].numpy()
    _fill_stack(encoder, weights.under("encoder"))
    _fill_stack(decoder, weights.under("decoder"))

    spec = specs.TransformerSpec(encoder, decoder)
    [start] = ids_of(settings.decoder_prefix) or [EOS]
    spec.config.decoder_start_token = pipeline.target.vocabulary.symbols[start]
    spec.register_source_vocabulary(pipeline.source.vocabulary.symbols[: len(tables[0])])
    for table in tables[1:]:
        spec.register_source_vocabulary([str(number) for number in range(len(table))])
    spec.register_target_vocabulary(pipeline.target.vocabulary.symbols[: network.vocabulary_size])
    spec.validate()
    spec.optimize(quantization)
    with atomic_folder(folder) as staged:
        spec.save(str(staged))
        pipeline.save(staged)


def _obstacle(settings: ModelSettings) -> str | None:
    theirs = "ct2-transformers-converter takes the public model as it is"
    if settings.t5_layers:
        return f"leca export has no T5 layers; {theirs}"
    if len(ids_of(settings.decoder_prefix)) > 1:
        return f"its decoder must be given a language token; {theirs}"
    missing = _missing_part(settings)
    return missing and f"CTranslate2 has nothing like {missing}"


def _missing_part(settings: ModelSettings) -> str | None:
    if settings.pointer:
        return "its pointer (train with --no-pointer)"
    if settings.track_terms:
        return "its tracking of terms"
    if predicts_labels(settings.case):
        return "its case prediction (the markers of --case lct and rct do export)"
    if settings.activation_fn not in _ACTIVATIONS:
        return f"its activation function, {settings.activation_fn}"
    if not settings.decoder_input_dim == settings.decoder_embed_dim == settings.decoder_output_dim:
        return "its decoder, whose input or output has another width"
    return None


def _fill_stack(stack: Any, weights: Weights) -> None:
    stack.scale_embeddings = False  # Our tables are scaled already.
    for name in ("layer_norm", "layernorm_embedding"):
        if hasattr(stack, name):
            _fill_norm(getattr(stack, name), weights.under(name))
    for index, layer in enumerate(stack.layer):
        own = weights.under(f"layers.{index}")
        _fill_attention(layer.self_attention, own, "self_attn", ("qkv", ["out"]))
        if hasattr(layer, "attention"):
            _fill_attention(layer.attention, own, "encoder_attn", ("q", "kv", ["out"]))
        _fill_norm(layer.ffn.layer_norm, own.under("final_layer_norm"))
        _fill_linear(layer.ffn.linear_0, own, ["fc1"])
        _fill_linear(layer.ffn.linear_1, own, ["fc2"])


def _fill_attention(
    spec: Any, weights: Weights, name: str, groups: Sequence[Sequence[str]]
) -> None:
    _fill_norm(spec.layer_norm, weights.under(f"{name}_layer_norm"))
    for linear, group in zip(spec.linear, groups, strict=True):
        _fill_linear(linear, weights.under(name), [f"{part}_proj" for part in group])


def _fill_norm(spec: Any, weights: Weights) -> None:
    spec.gamma, spec.beta = weights["weight"].numpy(), weights["bias"].numpy()


def _fill_linear(spec: Any, weights: Weights, names: Sequence[str]) -> None:
    spec.weight, spec.bias = (
        torch.cat([weights[f"{name}.{part}"] for name in names]).numpy()
        for part in ("weight", "bias")
    )

"""A whole model for inference. It needs only torch."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from case_nmt.methods import predicts_labels
from leca.inference import compiled
from leca.inference.cache import TorchLayers
from leca.inference.case import CaseWeights
from leca.inference.layers import (
    NO_NORM,
    Embedding,
    Layer,
    Norm,
    Weights,
    packed,
    padding_mask,
    with_positions,
)
from leca.inference.output import OutputLayer
from leca.nn.devices import to_device
from leca.nn.positions import (
    FIRST_POSITION,
    prefixed,
    relative_bias,
    relative_positions,
    segment_ids,
    sinusoids,
    steps_since_sep,
    tie_roles,
)
from leca.nn.settings import UNLEARNED_BIAS, ModelSettings, ids_of
from leca.nn.stored_model import OUTPUT_BIAS, OUTPUT_TABLE, SOURCE_TABLE, TARGET_TABLE, StoredModel
from leca.nn.tracking import TermTracking
from leca.text.codec import Codec
from leca.text.tracking import Tracker
from leca.text.vocabulary import PAD

# A stray byte would break a character, so only the grid should reach for one.
_BYTE_PENALTY = 12.0


def _last_norm(settings: ModelSettings, weights: Weights, side: str) -> Norm:
    """`weights` are those of that side."""
    final = getattr(settings, f"{side}_normalize_before")
    if not final or (side == "decoder" and settings.no_decoder_final_norm):
        return NO_NORM
    return weights.norm("layer_norm", settings.norm_epsilon)


class Stack:
    """The embeddings, layers and norms of the ``encoder`` or the ``decoder``."""

    #: What runs the layers, which the network chooses.
    runner: TorchLayers | compiled.CompiledLayers

    def __init__(self, settings: ModelSettings, weights: Weights, side: str, table: Tensor) -> None:
        def setting(name: str) -> int:
            return int(getattr(settings, f"{side}_{name}"))

        weights = weights.under(side)
        self.prefix = ids_of(
            settings.source_prefix if side == "encoder" else settings.decoder_prefix
        )
        length = (
            settings.max_source_positions if side == "encoder" else settings.max_target_positions
        )
        length += len(self.prefix)
        self.width, before = setting("embed_dim"), bool(setting("normalize_before"))
        if "embed_cases.weight" in weights:  # A row for each (token, case) symbol.
            table = (table + weights["embed_cases.weight"][:, None]).flatten(0, 1)
        if "project_in_dim.weight" in weights:
            table = table.float() @ weights["project_in_dim.weight"].t()
        self.symbol_count = len(table)
        if setting("learned_pos") and not settings.no_token_positional_embeddings:
            positions = weights["embed_positions.weight"][FIRST_POSITION:]
            # A prefix pushes the longest sentence past the table's end, so the last row repeats.
            positions = torch.cat([positions, positions[-1:].expand(len(self.prefix), -1)])
        else:
            positions = sinusoids(0, length, self.width).to(weights.device)
            positions *= not settings.no_token_positional_embeddings
        scale = 1.0 if settings.no_scale_embedding else self.width**0.5
        self.embedding = Embedding(table, scale, positions)
        embedding_norm = settings.layernorm_embedding
        self.first_norm = weights.norm("layernorm_embedding") if embedding_norm else NO_NORM
        self.layers = [
            Layer(
                weights.under(f"layers.{i}"),
                setting("attention_heads"),
                before,
                settings.activation_fn,
                settings.norm_epsilon,
            )
            for i in range(setting("layers"))
        ]
        self.last_norm = _last_norm(settings, weights, side)
        self.norms = self.first_norm, self.last_norm
        #: [heads, distances]: T5's bias for each key position minus query position.
        self.by_distance = None
        if settings.t5_layers:
            farthest = settings.relative_distance
            distances = torch.arange(-farthest, farthest + 1, device=weights.device)
            table = weights["relative_bias.weight"]
            table = relative_bias(table, distances, farthest, side == "encoder")
            self.by_distance = table.t().contiguous()


class Network:
    """On a CPU it runs on the compiled kernels, if they are there and `compile` is left on.

    In int8 those may skip all but the `usual` symbols. `codec` is the target's.
    """

    def __init__(
        self,
        settings: ModelSettings,
        weights: Weights,
        codec: Codec,
        compile: bool = True,
        usual: Tensor | None = None,
    ) -> None:
        sep = codec.vocabulary.sep
        self.settings, self.sep, self.device = settings, sep, weights.device
        self.is_int8, self.is_fp16 = weights.dtype == torch.int8, weights.dtype == torch.float16
        # Beside int8 products, fp16 is exact enough.
        stored_as = torch.float16 if self.is_int8 else torch.float32
        table = weights.view(TARGET_TABLE)
        targets = sources = table.to(stored_as, copy=True)
        if not settings.share_all_embeddings:
            sources = weights.view(SOURCE_TABLE).to(stored_as, copy=True)
        if not (settings.share_all_embeddings or settings.share_decoder_input_output_embed):
            table = weights.view(OUTPUT_TABLE)
        bias = weights[OUTPUT_BIAS] if settings.output_bias else None
        self.vocabulary_size = len(table)
        norm = _last_norm(settings, weights.under("decoder"), "decoder")
        skips = self.is_int8 and not predicts_labels(settings.case)
        self.output = OutputLayer(table, bias, weights.dtype, norm, usual if skips else None)
        del table  # Before the layers are read, which lowers the peak of memory.
        self.encoder = Stack(settings, weights, "encoder", sources)
        self.decoder = Stack(settings, weights, "decoder", targets)
        scale = self.encoder.width**0.5 if settings.t5_layers else 1.0
        self.segments = self.ties = None
        if settings.segments:
            self.segments = weights["encoder.embed_segments.weight"] * scale
        if settings.ties:
            self.ties = weights["encoder.embed_ties.weight"] * scale
        self.restarted = None
        if (
            settings.constraint_positions == "restart"
            and not settings.no_token_positional_embeddings
        ):
            span = settings.constraint_position_start, settings.max_source_positions
            self.restarted = sinusoids(*span, self.encoder.width).to(self.device)
        has_projection = "decoder.project_out_dim.weight" in weights
        self.project_out = weights.linear("decoder.project_out_dim") if has_projection else None
        #: [vocabulary]: what gives an added symbol of an untrained public model back its logit.
        self.unlock = None
        if bias is not None and settings.added_symbols:
            added = slice(sep - settings.added_symbols, sep)
            if bias[added].eq(UNLEARNED_BIAS).any():
                self.unlock = torch.zeros_like(bias)
                self.unlock[added] = -UNLEARNED_BIAS
                self.unlock[sep - 256 : sep] -= _BYTE_PENALTY
        self.symbol_count = self.decoder.symbol_count
        self.case = CaseWeights(settings, weights) if predicts_labels(settings.case) else None
        if settings.pointer:
            gate = weights["decoder.gate.weight"][0]
            self.gate_on_context, self.gate_on_state = gate.tensor_split([self.encoder.width])
            self.gate_bias = weights["decoder.gate.bias"]
        self.tracker, self.tracking = Tracker(codec), None
        if settings.track_terms:
            shape = settings.decoder_layers, settings.decoder_attention_heads, self.encoder.width
            # Its random start is overwritten, and must not move the caller's generator.
            with torch.random.fork_rng(devices=[]):
                tracking = TermTracking(*shape, settings.decoder_output_dim)
            stored = {key: weights[f"decoder.tracking.{key}"] for key in tracking.state_dict()}
            tracking.load_state_dict(stored, assign=True)
            self.tracking = tracking.requires_grad_(False)
        #: The symbols that a row can say only if its source or its terms have them.
        self.needs = frozenset(self.output.unusual_symbols.tolist())
        if self.unlock is not None:
            self.needs |= frozenset(self.unlock.nonzero()[:, 0].tolist())
        self._choose_runners(compile and self.device.type == "cpu")

    @classmethod
    def of(
        cls, stored: StoredModel, codec: Codec, dtype: torch.dtype, device: torch.device
    ) -> Network:
        weights = Weights(stored.weights, dtype, device)
        return cls(stored.settings, weights, codec, usual=stored.usual_symbols)

    def _choose_runners(self, compile: bool) -> None:
        encoder, decoder, case, tracking = self.encoder, self.decoder, self.case, self.tracking
        layers = [*encoder.layers, *decoder.layers, *(case.layers if case else ())]
        self.is_compiled = compile and compiled.can_run(layers, self.output.usual.inputs)
        runner = compiled.CompiledLayers if self.is_compiled else TorchLayers
        tables = list(map(tracking.attention_table, range(len(decoder.layers)))) if tracking else []
        encoder.runner = runner(
            encoder.layers, encoder.norms, encoder.embedding, encoder.by_distance
        )
        decoder.runner = runner(
            decoder.layers, decoder.norms, decoder.embedding, decoder.by_distance, tables
        )
        if case and case.layers:
            case.runner = runner(case.layers, (NO_NORM, case.norm), case.embedding)
        self.compiled_output = compiled.CompiledOutput(self) if self.is_compiled else None

    def encode(self, source: Tensor) -> Tensor:
        """`source` [batch, length] is on the CPU, and padded on the right.

        Returns the states [tokens, width] of one sentence after another, each with any prefix.
        """
        is_token = prefixed(source, self.encoder.prefix) != PAD
        tokens = is_token.flatten().nonzero()[:, 0]
        if not isinstance(self.encoder.runner, compiled.CompiledLayers):
            states, _ = self.encode_with_attention(to_device(source, self.device))
            return states[to_device(tokens, self.device)]
        x, _, positions = self._embedded(source)
        lengths = is_token.sum(1).numpy()
        return self.encoder.runner.encode(x[tokens], lengths, positions.flatten()[tokens])

    def encode_with_attention(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """The states with their padding, and the last attention [batch, heads, length, length]."""
        x, is_token, positions = self._embedded(source)
        x, mask = self.encoder.first_norm(x), padding_mask(is_token)
        if self.encoder.by_distance is not None:
            distances = positions[:, None] - positions[:, :, None]
            mask = with_positions(mask, self.encoder.by_distance, distances)
        for layer in self.encoder.layers:
            x, attention = layer.self_attention(x, mask, packed)
            x = layer.feed_forward(x)
        return self.encoder.last_norm(x), attention

    def _embedded(self, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The embeddings, which places are tokens, and their positions for T5."""
        source = prefixed(source, self.encoder.prefix)
        positions = self.encoder.embedding.positions[: source.size(1)]
        segments = segment_ids(source, self.sep)
        if self.restarted is not None:
            restarted = functional.embedding(steps_since_sep(source, self.sep), self.restarted)
            positions = torch.where(segments[..., None] > 0, restarted, positions)
        x = self.encoder.embedding.of_symbols(source).add_(positions)
        if self.segments is not None:
            x += functional.embedding(segments, self.segments)
        if self.ties is not None:
            x += functional.embedding(tie_roles(source, self.sep), self.ties)
        apart = self.settings.relative_distance * (self.settings.constraint_positions == "restart")
        return x.flatten(0, 1), source != PAD, relative_positions(source, self.sep, apart)

"""The families whose layers are fairseq's own, under the same names: Marian, M2M100 and FSMT."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from leca.convert.family import PublicModel, Symbols
from leca.convert.files import TheirWeights
from leca.text.subwords import Subwords

if TYPE_CHECKING:
    from torch import Tensor

    from leca.nn.settings import ModelSettings
    from leca.nn.stored_model import StoredModel

_SIDES = ("encoder", "decoder")


def stand_in_of(subwords: Subwords, ids: Mapping[str, int]) -> Callable[[str], int]:
    """The id of a character inside a word, where the ids are not SentencePiece's own."""
    import sentencepiece

    spm = sentencepiece.SentencePieceProcessor(model_proto=subwords.model)
    return lambda letter: ids.get(spm.encode(f"%{letter}", out_type=str)[-1], ids["<unk>"])


class Transformer(PublicModel):
    """`_read_pipeline` also sets the symbols of each side, and any prefixes."""

    normalize_before: ClassVar[bool] = False
    #: What transformers assumes where config.json is silent.
    default_activation: ClassVar[str] = "relu"
    default_scale: ClassVar[bool] = True
    default_tie: ClassVar[bool] = True

    _source: Symbols
    _target: Symbols
    _source_prefix = _decoder_prefix = ""

    def _positions(self, theirs: TheirWeights, side: str) -> Tensor | None:
        """A table that is not fairseq's own."""
        return None

    def model(self) -> StoredModel:
        from leca.nn.settings import ModelSettings
        from leca.nn.stored_model import StoredModel

        config, theirs = self._config, TheirWeights(self._files.weights())
        width, longest = config.size("d_model"), config.size("max_position_embeddings", 1024)
        weights, sides = self._tables(theirs, width)
        for side in _SIDES:
            if width % (heads := config.size(f"{side}_attention_heads")):
                raise config.damaged(f"{heads} heads do not divide a width of {width}")
            if (positions := self._positions(theirs, side)) is not None:
                weights[f"{side}.embed_positions.weight"] = positions
            sides |= {
                f"{side}_embed_dim": width,
                f"{side}_ffn_embed_dim": config.size(f"{side}_ffn_dim"),
                f"{side}_layers": config.size(f"{side}_layers"),
                f"{side}_attention_heads": heads,
                f"{side}_normalize_before": self.normalize_before,
                f"{side}_learned_pos": positions is not None,
            }
        activation = config.get("activation_function", str, self.default_activation)
        settings = ModelSettings(
            **sides,
            decoder_input_dim=width,
            decoder_output_dim=width,
            activation_fn=self._activation(activation),
            no_scale_embedding=not config.get("scale_embedding", bool, self.default_scale),
            max_source_positions=longest,
            max_target_positions=longest,
            output_bias=True,
            source_prefix=self._source_prefix,
            decoder_prefix=self._decoder_prefix,
            added_symbols=self._target.added,
        )
        for side in _SIDES:
            weights |= _stack(theirs, side, settings)
        return StoredModel(settings, weights, self.pipeline, self._files.pinned)

    def _tables(self, theirs: TheirWeights, width: int) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """The tables, and the settings that say which are tied."""
        from leca.nn.stored_model import OUTPUT_BIAS, OUTPUT_TABLE, SOURCE_TABLE, TARGET_TABLE

        outputs, size = ["lm_head.weight", OUTPUT_TABLE], self._target.their_size
        names = [TARGET_TABLE, "shared.weight", *outputs, SOURCE_TABLE]
        one_vocabulary = self._source.vocabulary == self._target.vocabulary
        sources = [SOURCE_TABLE, *names] if one_vocabulary else [SOURCE_TABLE]
        source = theirs.get(sources, self._source.their_size, width)
        target = output = theirs.get(names, size, width)
        # Some of OPUS-MT's files keep a stale output table, although their config.json ties it.
        if not self._config.get("tie_word_embeddings", bool, self.default_tie):
            output = theirs.get(outputs + names, size, width)
        output_is_tied = output.equal(target)
        all_are_tied = output_is_tied and one_vocabulary and source.equal(target)
        table, bias = self._target.table(target), None
        if "final_logits_bias" in theirs:
            bias = theirs.get("final_logits_bias", 1, size)[0]
        weights = {
            SOURCE_TABLE: table if all_are_tied else self._source.table(source),
            TARGET_TABLE: table,
            OUTPUT_TABLE: table if output_is_tied else self._target.table(output),
            OUTPUT_BIAS: self._target.output_bias(bias),
        }
        ties = {
            "share_all_embeddings": all_are_tied,
            "share_decoder_input_output_embed": output_is_tied,
        }
        return weights, ties


def _stack(theirs: TheirWeights, side: str, settings: ModelSettings) -> dict[str, Tensor]:
    width, hidden = settings.encoder_embed_dim, getattr(settings, f"{side}_ffn_embed_dim")
    layers = getattr(settings, f"{side}_layers")
    theirs.check_depth(f"{side}.layers", layers)
    layer = {"fc1": [hidden, width], "fc2": [width, hidden], "final_layer_norm": [width]}
    for attention in ("self_attn", "encoder_attn")[: 1 + (side == "decoder")]:
        layer[f"{attention}_layer_norm"] = [width]
        layer |= {f"{attention}.{part}_proj": [width, width] for part in ("q", "k", "v", "out")}
    shapes = {f"layers.{i}.{name}": shape for i in range(layers) for name, shape in layer.items()}
    if settings.encoder_normalize_before:
        shapes["layer_norm"] = [width]
    weights = {}
    for name, shape in shapes.items():
        for key, size in ((f"{side}.{name}.weight", shape), (f"{side}.{name}.bias", shape[:1])):
            weights[key] = theirs.get(key, *size)
    return weights

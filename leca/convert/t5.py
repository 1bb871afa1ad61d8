"""T5 (Raffel et al. 2020), and version 1.1 and Flan-T5 with their gated feed-forward layers."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from leca.convert.family import PublicModel, Symbols, TheirVocabulary
from leca.convert.files import TheirWeights
from leca.convert.languages import choose, is_one_language, meant, our_code
from leca.convert.tokenizer_json import TOKENIZER_JSON, read_sentencepiece
from leca.errors import InputError, LecaError
from leca.text.codec import Codec
from leca.text.pipeline import Pipeline
from leca.text.tokenizers import Tokenizer
from leca.text.vocabulary import BOS

if TYPE_CHECKING:
    from torch import Tensor

    from leca.nn.settings import ModelSettings
    from leca.nn.stored_model import StoredModel

_LONGEST = 1024  # T5 sets no limit. This is that of our own models.


class T5(PublicModel):
    def _read_pipeline(self, source: str | None, target: str | None) -> Pipeline:
        import sentencepiece

        source, target, self._task = self._direction(source, target)
        path = self._files.path("spiece.model", TOKENIZER_JSON)
        subwords = read_sentencepiece(path)
        spm = sentencepiece.SentencePieceProcessor(model_proto=subwords.model)
        special = spm.pad_id(), spm.pad_id(), spm.eos_id(), spm.unk_id()
        # Sentinels and filler rows are never text, but they take part in the softmax.
        fillers = self._config.size("vocab_size") - len(spm)
        if fillers < 0 or min(special) < 0:
            raise InputError(path, None, "is not the tokenizer of the model in config.json")
        pieces = spm.id_to_piece(list(range(len(spm)))) + [None] * fillers
        theirs = TheirVocabulary(pieces, special, lambda letter: spm.encode(f"%{letter}")[-1])
        [self._symbols] = Symbols.of(theirs)
        vocabulary = self._symbols.vocabulary
        first, second = (Codec(Tokenizer(code), subwords, vocabulary) for code in (source, target))
        return Pipeline(first, second)

    def _direction(self, source: str | None, target: str | None) -> tuple[str, str, str]:
        """The languages, and the words that ask T5 for that translation."""
        offered = [
            (found[1], found[2], str(task["prefix"]))
            for name, task in self._config.get("task_specific_params", dict, {}).items()
            if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
            and isinstance(task, dict)
            and "prefix" in task
        ]
        if not offered:
            source, target = map(our_code, choose(self._files.name, ((), ()), source, target))
            return source, target, f"translate {_english(source)} to {_english(target)}:"
        for first, second, task in offered:
            if meant(source or first, [first]) and meant(target or second, [second]):
                return first, second, task
        names = ", ".join(f"{first}-{second}" for first, second, _ in offered)
        asked = " ".join([f"from {source}"] * bool(source) + [f"into {target}"] * bool(target))
        raise LecaError(f"{self._files.name} does not translate {asked}, only {names}")

    def model(self) -> StoredModel:
        from leca.nn.stored_model import (
            OUTPUT_BIAS,
            OUTPUT_TABLE,
            SOURCE_TABLE,
            VOCABULARY_TABLES,
            StoredModel,
        )

        config, symbols, theirs = self._config, self._symbols, TheirWeights(self._files.weights())
        width = config.size("d_model")
        # Only the original T5 divides its output by √width, and it alone ties its tables.
        # transformers 5 says the first under another name, and always claims the second.
        may_tie = config.get("tie_word_embeddings", bool, True)
        scaled = config.get("scale_decoder_outputs", bool, may_tie)
        names = ["shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"]
        shared = theirs.get(names + ["lm_head.weight"] * may_tie, symbols.their_size, width)
        output = shared
        if "lm_head.weight" in theirs or not may_tie:
            output = theirs.get("lm_head.weight", *shared.shape)
        tied = scaled and (output is shared or output.equal(shared))
        # fairseq multiplies its input by √width, so one table divided by that serves both ends.
        table = symbols.table(shared).mul_(width**-0.5)
        weights = dict.fromkeys(VOCABULARY_TABLES, table)
        if not tied:
            weights[SOURCE_TABLE] = table.clone()
            weights[OUTPUT_TABLE] = symbols.table(output).mul_(width**-0.5 if scaled else 1)
        weights[OUTPUT_BIAS] = symbols.output_bias()
        settings = self._settings(tied)
        for side in ("encoder", "decoder"):
            weights |= _stack(theirs, side, settings)
        return StoredModel(settings, weights, self.pipeline, self._files.pinned)

    def _settings(self, tied: bool) -> ModelSettings:
        from leca.nn.settings import ModelSettings

        config = self._config
        width, kind = config.size("d_model"), config.get("feed_forward_proj", str, "relu")
        activation = "gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-")
        sides: dict[str, Any] = {
            f"{side}_{name}": value
            for side in ("encoder", "decoder")
            for name, value in (
                ("embed_dim", width),
                ("ffn_embed_dim", config.size("d_ff")),
                ("attention_heads", config.size("num_heads")),
                ("normalize_before", True),
            )
        }
        return ModelSettings(
            **sides,
            encoder_layers=config.size("num_layers"),
            decoder_layers=config.size("num_decoder_layers", config.size("num_layers")),
            decoder_input_dim=width,
            decoder_output_dim=width,
            activation_fn=self._activation(config.get("dense_act_fn", str, activation)),
            share_all_embeddings=tied,
            share_decoder_input_output_embed=tied,
            no_token_positional_embeddings=True,
            max_source_positions=_LONGEST,
            max_target_positions=_LONGEST,
            t5_layers=True,
            head_dim=config.size("d_kv"),
            gated_ffn=config.get("is_gated_act", bool, kind.startswith("gated")),
            relative_buckets=config.size("relative_attention_num_buckets", 32),
            relative_distance=config.size("relative_attention_max_distance", 128),
            norm_epsilon=config.get("layer_norm_epsilon", float, 1e-6),
            output_bias=True,
            source_prefix=" ".join(map(str, self.pipeline.source.encode(self._task.strip()))),
            decoder_prefix=str(BOS),
            added_symbols=self._symbols.added,
        )


def _english(code: str) -> str:
    import langcodes

    if not is_one_language(code):
        raise LecaError(f"{code!r} is no language's code, such as de")
    return langcodes.Language.get(code).language_name("en")


def _stack(theirs: TheirWeights, side: str, settings: ModelSettings) -> dict[str, Tensor]:
    width, hidden = settings.encoder_embed_dim, settings.encoder_ffn_embed_dim
    heads, layers = settings.encoder_attention_heads, getattr(settings, f"{side}_layers")
    inner = heads * settings.head_dim
    theirs.check_depth(f"{side}.block", layers)
    weights: dict[str, Tensor] = {}

    def take(name: str, their_name: str, *shape: int) -> None:
        weight = theirs.get(f"{side}.{their_name}.weight", *shape)
        if name.endswith("q_proj"):  # We divide attention scores by √width, and T5 does not.
            weight = weight * settings.head_dim**0.5
        weights[f"{side}.{name}.weight"] = weight

    take("layer_norm", "final_layer_norm", width)
    first = "block.0.layer.0.SelfAttention"
    take("relative_bias", f"{first}.relative_attention_bias", settings.relative_buckets, heads)
    attentions = [("self_attn", "SelfAttention"), ("encoder_attn", "EncDecAttention")]
    attentions = attentions[: 1 + (side == "decoder")]
    widening = {"fc1": "wi_0", "fc_gate": "wi_1"} if settings.gated_ffn else {"fc1": "wi"}
    for index in range(layers):
        ours, block = f"layers.{index}", f"block.{index}.layer"
        for place, (name, their_name) in enumerate(attentions):
            take(f"{ours}.{name}_layer_norm", f"{block}.{place}.layer_norm", width)
            for part in "qkv":
                take(
                    f"{ours}.{name}.{part}_proj",
                    f"{block}.{place}.{their_name}.{part}",
                    inner,
                    width,
                )
            take(f"{ours}.{name}.out_proj", f"{block}.{place}.{their_name}.o", width, inner)
        last = f"{block}.{len(attentions)}"
        take(f"{ours}.final_layer_norm", f"{last}.layer_norm", width)
        for name, their_name in widening.items():
            take(f"{ours}.{name}", f"{last}.DenseReluDense.{their_name}", hidden, width)
        take(f"{ours}.fc2", f"{last}.DenseReluDense.wo", width, hidden)
    return weights

"""T5 (Raffel et al. 2020), and version 1.1 with its gated feed-forward layers."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from leca.convert.family import PublicModel, Symbols
from leca.convert.hub import Files
from leca.errors import LecaError
from leca.text.codec import Codec
from leca.text.pipeline import Pipeline, read_subwords
from leca.text.subwords import NOT_TEXT, PublicSentencePiece
from leca.text.tokenizers import Tokenizer
from leca.text.vocabulary import BOS

if TYPE_CHECKING:
    from torch import Tensor

    from leca.nn.stored_model import StoredModel

_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "gated-gelu": "gelu_accurate"}
_LONGEST = 1024  # T5 sets no limit. This is that of our own models.


class T5(PublicModel):
    def __init__(self, files: Files, source: str | None, target: str | None) -> None:
        import sentencepiece

        self._files, self._config = files, files.json("config.json")
        source, target, self._task = self._direction(source, target)
        subwords = read_subwords(PublicSentencePiece, files.path("spiece.model"))
        theirs = sentencepiece.SentencePieceProcessor(model_proto=subwords.model)
        pieces = theirs.id_to_piece(list(range(len(theirs))))
        # Sentinels and filler rows are never text, but they take part in the softmax.
        pieces += [f"{NOT_TEXT}{id_}>" for id_ in range(len(pieces), self._config["vocab_size"])]
        special = theirs.pad_id(), theirs.pad_id(), theirs.eos_id(), theirs.unk_id()
        self._symbols = Symbols.of(pieces, special, lambda letter: theirs.encode(f"%{letter}")[-1])
        vocabulary = self._symbols.vocabulary
        self.pipeline = Pipeline(
            *(Codec(Tokenizer(language), subwords, vocabulary) for language in (source, target))
        )

    def _direction(self, source: str | None, target: str | None) -> tuple[str, str, str]:
        """The languages, and the words that ask T5 for that translation."""
        offered = [
            (found[1], found[2], task["prefix"])
            for name, task in (self._config.get("task_specific_params") or {}).items()
            if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
        ]
        for direction in offered:
            if source in (None, direction[0]) and target in (None, direction[1]):
                return direction
        names = ", ".join(f"{first}-{second}" for first, second, _ in offered)
        raise LecaError(f"{self._files.pinned} translates {names}, not {source}-{target}")

    def model(self) -> StoredModel:
        import safetensors.torch

        from leca.nn.settings import ModelSettings
        from leca.nn.stored_model import StoredModel

        config, kind = self._config, self._config.get("feed_forward_proj", "relu")
        theirs = safetensors.torch.load_file(self._files.path("model.safetensors"))
        tied = config.get("tie_word_embeddings", True)
        sides: dict[str, Any] = {
            f"{side}_{name}": value
            for side in ("encoder", "decoder")
            for name, value in (
                ("embed_dim", config["d_model"]),
                ("ffn_embed_dim", config["d_ff"]),
                ("attention_heads", config["num_heads"]),
                ("normalize_before", True),
            )
        }
        settings = ModelSettings(
            **sides,
            encoder_layers=config["num_layers"],
            decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
            decoder_input_dim=config["d_model"],
            decoder_output_dim=config["d_model"],
            activation_fn=_ACTIVATIONS[kind],
            share_all_embeddings=tied,
            share_decoder_input_output_embed=tied,
            no_token_positional_embeddings=True,
            max_source_positions=_LONGEST,
            max_target_positions=_LONGEST,
            t5_layers=True,
            head_dim=config["d_kv"],
            gated_ffn=kind.startswith("gated"),
            relative_buckets=config["relative_attention_num_buckets"],
            relative_distance=config.get("relative_attention_max_distance", 128),
            norm_epsilon=config["layer_norm_epsilon"],
            output_bias=True,
            source_prefix=" ".join(map(str, self.pipeline.source.encode(self._task.strip()))),
            decoder_prefix=str(BOS),
            added_symbols=self._symbols.added,
        )
        weights = self._tables(theirs, tied)
        for side in ("encoder", "decoder"):
            weights |= self._stack(theirs, side, getattr(settings, f"{side}_layers"))
        return StoredModel(settings, weights, self.pipeline, self._files.pinned)

    def _tables(self, theirs: dict[str, Tensor], tied: bool) -> dict[str, Tensor]:
        """fairseq multiplies its input by √width, where T5 divides its output by that."""
        from leca.nn.stored_model import OUTPUT_BIAS, OUTPUT_TABLE, VOCABULARY_TABLES

        table = self._symbols.table(theirs["shared.weight"]).mul_(self._config["d_model"] ** -0.5)
        weights = dict.fromkeys(VOCABULARY_TABLES, table)
        if not tied:
            weights[OUTPUT_TABLE] = self._symbols.table(theirs["lm_head.weight"])
        return weights | {OUTPUT_BIAS: self._symbols.output_bias()}

    def _stack(self, theirs: dict[str, Tensor], side: str, layers: int) -> dict[str, Tensor]:
        attentions = [("self_attn", "SelfAttention"), ("encoder_attn", "EncDecAttention")]
        attentions = attentions[: 1 + (side == "decoder")]
        widening = {"fc1": "wi"}
        if self._config.get("feed_forward_proj", "").startswith("gated"):
            widening = {"fc1": "wi_0", "fc_gate": "wi_1"}
        names = {
            "layer_norm": "final_layer_norm",
            "relative_bias": "block.0.layer.0.SelfAttention.relative_attention_bias",
        }
        for index in range(layers):
            ours, block = f"layers.{index}", f"block.{index}.layer"
            for place, (name, their_name) in enumerate(attentions):
                names[f"{ours}.{name}_layer_norm"] = f"{block}.{place}.layer_norm"
                for part in ("q", "k", "v", "out"):
                    names[f"{ours}.{name}.{part}_proj"] = f"{block}.{place}.{their_name}.{part[0]}"
            last = f"{block}.{len(attentions)}"
            names[f"{ours}.final_layer_norm"] = f"{last}.layer_norm"
            for name, their_name in {**widening, "fc2": "wo"}.items():
                names[f"{ours}.{name}"] = f"{last}.DenseReluDense.{their_name}"
        weights = {}
        for name, their_name in names.items():
            weight = theirs[f"{side}.{their_name}.weight"].float()
            if name.endswith("q_proj"):  # We divide attention scores by √width, and T5 does not.
                weight = weight * self._config["d_kv"] ** 0.5
            weights[f"{side}.{name}.weight"] = weight
        return weights

"""Marian (Junczys-Dowmunt et al. 2018), as in OPUS-MT."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from leca.convert.family import Symbols, TheirVocabulary, pieces_by_id, special_ids
from leca.convert.files import JsonFile, TheirWeights
from leca.convert.languages import choose, is_one_language, our_code, usual_script
from leca.convert.tokenizer_json import read_sentencepiece
from leca.convert.transformer import Transformer, stand_in_of
from leca.text.codec import Codec
from leca.text.pipeline import Pipeline
from leca.text.subwords import Subwords
from leca.text.tokenizers import Tokenizer
from leca.text.vocabulary import BOS

if TYPE_CHECKING:
    from torch import Tensor

# Before the source, it chooses among several target languages.
_TARGET_TOKEN = re.compile(r">>(\w+)<<")
#: OPUS's own codes, which no standard has.
_DIALECTS = {"pob": "pt_BR"}


class Marian(Transformer):
    default_activation, default_scale = "gelu", False
    _decoder_prefix = str(BOS)

    def _read_pipeline(self, source: str | None, target: str | None) -> Pipeline:
        files, config = self._files, self._config
        tokenizer, vocabulary = files.json("tokenizer_config.json"), files.json("vocab.json")
        tokens = _target_tokens(vocabulary)
        offered = _listed(tokenizer, "source"), sorted(tokens) or _listed(tokenizer, "target")
        source, target = choose(files.name, offered, source, target)

        cutters = [read_sentencepiece(files.path(f"{side}.spm")) for side in ("source", "target")]
        size, start = config.size("vocab_size"), config.get("decoder_start_token_id", int)
        if tokenizer.get("separate_vocabs", bool, False):
            shared = config.get("share_encoder_decoder_embeddings", bool, True)
            target_size = size if shared else config.size("decoder_vocab_size", size)
            self._source, self._target = Symbols.of(
                _theirs(vocabulary, size, cutters[0], None),
                _theirs(files.json("target_vocab.json"), target_size, cutters[1], start),
            )
        else:
            self._source = self._target = Symbols.of(_theirs(vocabulary, size, cutters[1], start))[
                0
            ]
        if not 0 <= start < self._target.their_size:
            raise config.damaged(f"decoder_start_token_id is {start}")
        if tokens:
            self._source_prefix = self._source.prefix(tokens[target])
        return Pipeline(
            Codec(Tokenizer(our_code(source, offered[0])), cutters[0], self._source.vocabulary),
            Codec(Tokenizer(our_code(target, offered[1])), cutters[1], self._target.vocabulary),
        )

    def _positions(self, theirs: TheirWeights, side: str) -> Tensor:
        """Marian's sinusoids have other rates than fairseq's, so they pass for learned ones."""
        import torch

        from leca.nn.positions import FIRST_POSITION

        width = self._config.size("d_model")
        count = self._config.size("max_position_embeddings", 1024)
        if (name := f"{side}.embed_positions.weight") in theirs:
            table = theirs.get(name, count, width)
        else:
            rates = 10000 ** (-torch.arange(0, width, 2, dtype=torch.float64) / width)
            angles = torch.arange(count)[:, None] * rates
            table = torch.cat([angles.sin(), angles.cos()], 1)[:, :width].float()
        return torch.cat([torch.zeros(FIRST_POSITION, width), table])


def _target_tokens(vocabulary: JsonFile) -> dict[str, int]:
    """Their ids, by language.

    A token with the language's usual script, such as ``cmn_Hans``, stands for the language. A bare
    one beside it was trained only on the few texts whose script OPUS could not tell.
    """
    found = ((_TARGET_TOKEN.fullmatch(piece), id_) for piece, id_ in vocabulary.content.items())
    tokens = {_DIALECTS.get(token[1], token[1]): id_ for token, id_ in found if token}
    for code in list(tokens):
        language, _, script = code.partition("_")
        if script and script == usual_script(language):
            tokens[language] = tokens.pop(code)
    return tokens


def _listed(tokenizer: JsonFile, side: str) -> list[str]:
    """The languages of ``de`` or ``de+nl``. A group, such as ``mul``, does not list its own."""
    codes = tokenizer.get(f"{side}_lang", str, "").split("+")
    return codes if len(codes) > 1 or is_one_language(codes[0]) else []


def _theirs(file: JsonFile, size: int, subwords: Subwords, start: int | None) -> TheirVocabulary:
    """The ids are those of the JSON file, which may lack some of SentencePiece's pieces."""
    ids: Mapping[str, int] = file.content
    pieces = [
        None if p and _TARGET_TOKEN.fullmatch(p) else p for p in pieces_by_id(file, ids, size)
    ]
    _, padding, end, unknown = special_ids(file, ids, "<pad>", "<pad>", "</s>", "<unk>")
    special = padding if start is None else start, padding, end, unknown
    return TheirVocabulary(pieces, special, stand_in_of(subwords, ids))

"""FSMT: fairseq's WMT19 models (Ng et al. 2019), as transformers stores them."""

from __future__ import annotations

import re

from leca.convert.family import Symbols, TheirVocabulary, pieces_by_id, special_ids
from leca.convert.files import JsonFile
from leca.convert.languages import choose
from leca.convert.transformer import Transformer
from leca.errors import InputError
from leca.text.codec import Codec
from leca.text.pipeline import Pipeline, read_subwords
from leca.text.subwords import ADDED_CHARACTERS, CONTINUES, PublicBytePairs
from leca.text.tokenizers import NormalisingMoses, Tokenizer
from leca.text.vocabulary import FAIRSEQ_SYMBOLS

_WORD_END = "</w>"
_FILLER = re.compile(r"madeupword\d+</w>")
# A character is another piece inside a word than at its end.
_CHARACTERS = [letter + mark for letter in ADDED_CHARACTERS for mark in (CONTINUES, "")]


class Fsmt(Transformer):
    default_tie = False

    def _read_pipeline(self, source: str | None, target: str | None) -> Pipeline:
        files, config = self._files, self._config
        match config.get("langs", list):
            case [str(first), str(second)]:
                languages = choose(files.name, ([first], [second]), source, target)
            case other:
                raise config.damaged(f"langs is {other}")
        settings = files.json("tokenizer_config.json")
        if settings.get("do_lower_case", bool, False):
            raise InputError(settings.path, None, "do_lower_case is not supported")
        tokenizers = [NormalisingMoses(language) for language in languages]
        theirs = [
            _theirs(files.json(f"vocab-{side}.json"), config.size(f"{side}_vocab_size"), tokenizer)
            for side, tokenizer in zip(("src", "tgt"), tokenizers, strict=True)
        ]
        joined = theirs[0].pieces == theirs[1].pieces
        sides = Symbols.of(*theirs[joined:], characters=_CHARACTERS)
        self._source, self._target = sides[0], sides[-1]
        subwords = read_subwords(PublicBytePairs, files.path("merges.txt"))
        return Pipeline(
            Codec(tokenizers[0], subwords, self._source.vocabulary),
            Codec(tokenizers[1], subwords, self._target.vocabulary),
        )


def _theirs(file: JsonFile, size: int, tokenizer: Tokenizer) -> TheirVocabulary:
    pieces = [_as_in_fairseq(piece) for piece in pieces_by_id(file, file.content, size)]
    special = special_ids(file, file.content, *FAIRSEQ_SYMBOLS)
    ids = {piece: id_ for id_, piece in enumerate(pieces)}

    def stand_in(piece: str) -> int:
        word = tokenizer.tokenize(piece[0])
        forms = word + piece[1:], word, word + CONTINUES
        return next((ids[form] for form in forms if form in ids), special[-1])

    return TheirVocabulary(pieces, special, stand_in)


def _as_in_fairseq(piece: str | None) -> str | None:
    """transformers marks a word's last piece, and fairseq all the others."""
    if piece is None or _FILLER.fullmatch(piece):
        return None
    return piece.removesuffix(_WORD_END) if piece.endswith(_WORD_END) else piece + CONTINUES

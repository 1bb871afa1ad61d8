"""Word tokenizers that run before subwords: none, Moses or jieba."""

from __future__ import annotations

import logging
import re
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from leca.errors import LecaError
from leca.text.words import HAN

_CHINESE = f"[{HAN}\u3000-\u303f\uff00-\uffef“”‘’…—]"
_SPACE_BESIDE_CHINESE = re.compile(f"(?<={_CHINESE}) | (?={_CHINESE})")
_ESCAPES = {
    "&amp;": "&", "&quot;": '"', "&apos;": "'", "&lt;": "<", "&gt;": ">",
    "&#91;": "[", "&#93;": "]", "&#124;": "|",
}  # fmt: skip
_ESCAPE = re.compile("|".join(_ESCAPES))
_HYPHEN = "@-@"
_SPACED_HYPHEN = re.compile(rf" ?(?<!\S){_HYPHEN}(?!\S) ?")


class Tokenizer:
    """Leaves text as it is. Subclasses put spaces between words, and take them out again."""

    name = "none"

    def __init__(self, language: str) -> None:
        self.language = language

    def __reduce__(self) -> tuple[type[Tokenizer], tuple[str]]:
        return type(self), (self.language,)  # Workers load their own engines.

    def tokenize(self, text: str) -> str:
        return text

    def detokenize(self, text: str) -> str:
        return text

    def escape(self, tokenized: str) -> str:
        """As the vocabulary writes it. Only the codec sees that form."""
        return tokenized

    def unescape(self, text: str) -> str:
        return text


class MosesTokenizer(Tokenizer):
    name = "moses"
    #: As Moses's own script can: write ``&amp;`` for ``&``, and ``E @-@ Mail`` for ``E-Mail``.
    escapes = splits_hyphens = False

    @cached_property
    def _engines(self) -> tuple[Any, Any]:
        import sacremoses

        language = self.language
        return sacremoses.MosesTokenizer(language), sacremoses.MosesDetokenizer(language)

    def tokenize(self, text: str) -> str:
        words = self._engines[0].tokenize(text, self.splits_hyphens, escape=False)
        return " ".join(words).replace(f" {_HYPHEN} ", "-")

    def detokenize(self, text: str) -> str:
        return str(self._engines[1].detokenize(text.split(), unescape=False))

    def escape(self, tokenized: str) -> str:
        if self.splits_hyphens:
            pattern, replacement = self._engines[0].AGGRESSIVE_HYPHEN_SPLIT
            tokenized = pattern.sub(replacement, tokenized)
        return str(self._engines[0].escape_xml(tokenized)) if self.escapes else tokenized

    def unescape(self, text: str) -> str:
        text = _SPACED_HYPHEN.sub("-", text) if self.splits_hyphens else text
        return _ESCAPE.sub(lambda match: _ESCAPES[match[0]], text) if self.escapes else text


class EscapingMoses(MosesTokenizer):
    name, escapes = "moses-escapes", True


class HyphenMoses(MosesTokenizer):
    name, splits_hyphens = "moses-hyphens", True


class StockMoses(MosesTokenizer):
    """As fairseq's example scripts run it."""

    name, escapes, splits_hyphens = "moses-escapes-hyphens", True, True


class NormalisingMoses(StockMoses):
    """First makes punctuation ASCII, as was done to the data of fairseq's WMT19 models."""

    name = "moses-normalised"

    @cached_property
    def _normaliser(self) -> Any:
        from sacremoses import MosesPunctNormalizer

        return MosesPunctNormalizer(
            self.language, pre_replace_unicode_punct=True, post_remove_control_chars=True
        )

    def tokenize(self, text: str) -> str:
        # A tab is a control character, and dropping it would join two words.
        return super().tokenize(self._normaliser.normalize(text.replace("\t", " ")))


class JiebaTokenizer(Tokenizer):
    name = "jieba"

    @cached_property
    def _engine(self) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # jieba's import warns about its own code.
            import jieba

        jieba.setLogLevel(logging.WARNING)
        return jieba.Tokenizer()

    def tokenize(self, text: str) -> str:
        return " ".join(" ".join(self._engine.cut(text)).split())

    def detokenize(self, text: str) -> str:
        return _SPACE_BESIDE_CHINESE.sub("", text)


#: Those that a new pipeline can have. The others belong to data and models made elsewhere.
TOKENIZERS = {cls.name: cls for cls in (Tokenizer, MosesTokenizer, JiebaTokenizer)}
_FOREIGN = {cls.name: cls for cls in (EscapingMoses, HyphenMoses, StockMoses, NormalisingMoses)}


def make_tokenizer(name: str, language: str) -> Tokenizer:
    if (kind := (TOKENIZERS | _FOREIGN).get(name)) is None:
        raise LecaError(f"unknown tokenizer {name!r}; choose from {', '.join(TOKENIZERS)}")
    return kind(language)


def tokenizer_behind(dictionaries: Sequence[Sequence[str]]) -> type[Tokenizer]:
    """Moses, if it left its marks in these dictionaries from ``fairseq-preprocess``."""

    def is_escaped(pieces: Sequence[str]) -> bool:
        # Raw text has stray escapes too, but the most frequent piece comes first.
        marks = {*_ESCAPES, *_ESCAPES.values()}
        return next((piece for piece in pieces if piece in marks), None) in _ESCAPES

    escapes = any(map(is_escaped, dictionaries))
    if any(_HYPHEN in pieces for pieces in dictionaries):
        return StockMoses if escapes else HyphenMoses
    return EscapingMoses if escapes else Tokenizer

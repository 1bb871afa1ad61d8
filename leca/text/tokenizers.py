"""Word tokenizers that run before subwords: none, Moses or jieba."""

from __future__ import annotations

import logging
import re
import warnings
from functools import cached_property
from typing import Any

from leca.errors import LecaError
from leca.text.words import HAN

_CHINESE = f"[{HAN}\u3000-\u303f\uff00-\uffef“”‘’…—]"
_SPACE_BESIDE_CHINESE = re.compile(f"(?<={_CHINESE}) | (?={_CHINESE})")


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


class MosesTokenizer(Tokenizer):
    name = "moses"

    @cached_property
    def _engines(self) -> tuple[Any, Any]:
        import sacremoses

        language = self.language
        return sacremoses.MosesTokenizer(language), sacremoses.MosesDetokenizer(language)

    def tokenize(self, text: str) -> str:
        return " ".join(self._engines[0].tokenize(text, escape=False))

    def detokenize(self, text: str) -> str:
        return str(self._engines[1].detokenize(text.split(), unescape=False))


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


TOKENIZERS = {cls.name: cls for cls in (Tokenizer, MosesTokenizer, JiebaTokenizer)}


def make_tokenizer(name: str, language: str) -> Tokenizer:
    if name not in TOKENIZERS:
        raise LecaError(f"unknown tokenizer {name!r}; choose from {', '.join(TOKENIZERS)}")
    return TOKENIZERS[name](language)

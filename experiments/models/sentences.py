"""Scores on the model-written sentences of examples/, each of which tries one thing."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from experiments.benchmark.corpora import EXAMPLES
from leca.errors import LecaError
from leca.languages import language_of, lost_negation
from leca.text.files import read_lines
from leca.translator import Translator


def _rows(name: str) -> list[list[str]]:
    return [line.split("\t") for line in read_lines(EXAMPLES / name)]


def prohibitions(translator: Translator) -> dict[str, Any]:
    """Bare, so that it is the model that keeps the negation, and no repair."""
    sources = list(read_lines(EXAMPLES / "prohibitions.txt"))
    texts = [result.text for result in translator.translate(sources, bare=True)]
    pairs = zip(sources, texts, strict=True)
    return {
        "negated": sum(not lost_negation(*p, translator.languages) for p in pairs),
        "texts": texts,
    }


def glossary_sentences(translator: Translator) -> dict[str, Any]:
    """A term replaces its word if it is present, and none of the usual words is."""
    replaced = agreeing = 0
    texts = []
    for text, source, target, usual, phrases in _rows("glossary-terms.tsv"):
        [result] = translator.translate([text], glossary={source: target})
        found = [term.text for term in result.constraints if term.found]
        rest = result.text.replace(found[0], "", 1) if found else result.text
        replaced += bool(found) and not re.search(rf"\b({usual})(e?[nrs]?|ern)\b", rest)
        agreeing += _has(phrases, result.text)
        texts.append(result.text)
    return {"replaced": replaced, "agreeing": agreeing, "texts": texts}


def inflected_terms(translator: Translator) -> dict[str, Any]:
    right, texts = Counter[str](), []
    for kind, text, source, target, phrases in _rows("inflected-terms.tsv"):
        [result] = translator.translate([text], glossary={source: target})
        right[kind] += _has(phrases, result.text)
        texts.append(result.text)
    return {"right": right.total(), "by_kind": dict(right), "texts": texts}


def formality(translator: Translator) -> dict[str, Any]:
    """A sentence counts if it addresses the reader as asked, both formally and informally."""
    sources = list(read_lines(EXAMPLES / "addressing.txt"))
    address_of = language_of(translator.languages[1]).address_of
    try:
        runs = [translator.translate(sources, formality=way) for way in ("formal", "informal")]
    except LecaError:  # It has not learned the informal address.
        return {}
    texts = [[result.text for result in pair] for pair in zip(*runs, strict=True)]
    followed = sum(list(map(address_of, pair)) == ["formal", "informal"] for pair in texts)
    return {"followed": followed, "texts": texts}


def _has(phrases: str, text: str) -> bool:
    return re.search(rf"\b({phrases})\b", text, re.I) is not None

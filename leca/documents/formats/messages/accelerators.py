"""The mark of a menu's access key, as in ``E&xit``: off before translating, and on again after."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from leca.documents.formats.messages.syntax import Syntax
from leca.languages import Language
from leca.terms.protected import blanked, protected_spans

_MARKED = re.compile(r"(?<![\w&~])([^\W_]*)(&&|[&_~])([^\W_]+)(?![\w&~])")
#: Scripts without the key's letter give it in brackets.
_APPENDED = re.compile(r" ?\(([&_~]|&&)([A-Za-z\d])\)")
_ENDING = re.compile(r"(?:\.\.\.|[…:：?？ ]){0,4}$")
_LONGEST_LABEL = 10


class Accelerator(NamedTuple):
    mark: str
    key: str


def without_accelerator(
    text: str, syntax: Syntax, language: Language
) -> tuple[str, Accelerator | None]:
    """``R&D``, ``file_name`` and ``~5`` have none."""
    marks = "&" * (Syntax.AMPERSAND in syntax) + "_~" * (Syntax.UNDERSCORE in syntax)
    if not any(mark in text for mark in marks):
        return text, None
    outside = blanked(text, protected_spans(text))
    found = [each for each in _MARKED.finditer(outside) if each[2][0] in marks]
    # A single mark outranks VS Code's doubled one, which elsewhere is a plain ampersand.
    found = [each for each in found if each[2] == "&"] or found
    if len(found) != 1 or not _is_accelerator(marked := found[0], language):
        return text, None
    start, end = marked.span(2)
    if appended := _APPENDED.match(text, max(0, start - 1)):
        start, end = appended.span()
    text = text[:start] + text[end:]
    return text.replace("&&", "&") if marked[2] == "&" else text, Accelerator(
        marked[2], marked[3][0]
    )


def _is_accelerator(marked: re.Match[str], language: Language) -> bool:
    (before, mark, after), text = marked.groups(), marked.string
    word = before + after
    if mark in "_~":
        is_sentence = text.rstrip().endswith(".") and not text.rstrip().endswith("...")
        if is_sentence or len(text.split()) > _LONGEST_LABEL or text.count(mark) > 1:
            return False
        if not before:
            is_word = language.is_function_word(word) or (
                len(word) > 2 and language.is_listed(word)
            )
            return word[0].isupper() or (is_word and word.isalpha())
        if word.islower() and all(len(p) > 1 and language.is_listed(p) for p in (before, after)):
            return min(len(before), len(after)) <= 2 and language.is_listed(word) and " " in text
    if not before or text.startswith("=", marked.end()):
        return not text.startswith(("=", ";"), marked.end())
    if word.isupper() and len(word) <= 3:
        return word == "OK"
    return language.is_real_word(word)


def with_accelerator(texts: Sequence[str], accelerator: Accelerator) -> list[str]:
    """The stretches of a label's text, with the mark in one of them.

    It goes before the same key if possible, since the source's keys do not clash with each other.
    """
    mark, key = accelerator
    if mark == "&":
        texts = [re.sub(r"&(?!#?\w+;)", "&&", text) for text in texts]
    texts, key = list(texts), re.escape(key)
    outsides = [blanked(text, protected_spans(text)) for text in texts]
    for letter in (rf"\b{key}", key, r"\b[a-z]", "[a-z]", "[\u0370-\u052f]"):
        for index, outside in enumerate(outsides):
            if found := re.search(f"(?<![&_~]){letter}", outside, re.IGNORECASE):
                text, at = texts[index], found.start()
                texts[index] = text[:at] + mark + text[at:]
                return texts
    texts[-1] = _ENDING.sub(rf"({mark}{accelerator.key.upper()})\g<0>", texts[-1], count=1)
    return texts

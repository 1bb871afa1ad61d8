"""What is wrong with a sentence's translation, as far as that shows without a reference."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from leca.engine.jobs import Output
from leca.languages import language_of
from leca.terms.numbers import Number, large_number_words, number_changes
from leca.terms.protected import BLANK, protected_spans, span_changes
from leca.terms.term import Request
from leca.text.codec import Codec
from leca.text.edits import Edited
from leca.text.words import words_of

#: One more of these could open a placeholder or a tag. The last is what a stray byte decodes to.
_SIGNS = re.compile("[{}<>`\\\\\ufffd]")
#: Some letters three times in a row, or a long word twice.
_LOOP = re.compile(r"([^\W\d].{2,29}?)\1\1|\b([^\W\d]{5,})\W{1,2}\2\b")
#: A sentence of this many words may not shrink to this share, and none may grow by this factor.
_LONG_SENTENCE, _LEAST_SHARE, _MOST_GROWTH, _SLACK = 6, 0.5, 2.5, 10
#: Names and titles may stay as they are, but not this many words in lowercase.
_LOWERCASE, _UNTRANSLATED = re.compile(r"\b[^\W\dA-Z_]{2,}\b"), 3


def given_text(request: Request) -> str:
    """What a translation may copy, beside its source."""
    return " ".join([*(s for term in request.terms for s in term.spellings), request.prefix])


def keeps_spans(request: Request, text: str) -> bool:
    """Apart from those that a term takes away or brings."""
    spans = protected_spans(request.text)
    if signs := Counter(_SIGNS.findall(text)):
        signs -= Counter(_SIGNS.findall(request.text + given_text(request)))
    if any(span.kind == "printf" for span in spans):  # There, even "5 % der" is a placeholder.
        signs["%"] = text.count("%") - (request.text + given_text(request)).count("%")
    if +signs or not (spans or protected_spans(text)):
        return not +signs
    changes = span_changes(request.text, text)
    sources = " ".join(term.source or "" for term in request.terms)
    lost, added = (
        Counter(changed) - Counter(span.text for span in protected_spans(excuse))
        for changed, excuse in ((changes.lost, sources), (changes.added, given_text(request)))
    )
    return not (lost or added or changes.reordered or changes.badly_nested)


def lost_numbers(request: Request, text: str, languages: tuple[str, str]) -> list[Number]:
    """Apart from those in a term's source words, and those that the prefix has in its own way."""
    tied = ((*term.span, BLANK * len(term.source or "")) for term in request.terms if term.span)
    lost, added = number_changes(request.text, text, languages)
    if lost and (prefix := request.prefix):
        own = sum(number.end <= len(prefix) for number in added)
        lost = lost[own + large_number_words(prefix, languages[1]) :]
    source = Edited(request.text, tied).text if lost else ""
    return [number for number in lost if BLANK not in source[number.start : number.end]]


def loops(request: Request, output: Output) -> bool:
    """Whether it repeats itself or runs on, where the source and its terms do not."""
    text, given = output.text.lower(), f"{request.text} {given_text(request)} ".lower()
    if output.cut_off or (_LOOP.search(text + " ") and not _LOOP.search(given)):
        return True
    if _repeats(text.split(), 4) and not _repeats(re.findall(r"\w+", given), 2):
        return True
    # Scripts differ in their characters, and vocabularies in their symbols, but not in both.
    has_more_symbols = len(output.hypothesis.symbols) > _MOST_GROWTH * len(output.packed)
    return has_more_symbols and len(text) > _MOST_GROWTH * len(given) + _SLACK


def _repeats(words: Sequence[str], length: int) -> bool:
    runs = list(zip(*(words[start:] for start in range(length)), strict=False))
    return len(set(runs)) < len(runs)


def is_untranslated(request: Request, output: Output, languages: tuple[str, str]) -> bool:
    """Whether it is its source again, although that has words only of the source's language."""
    words = _LOWERCASE.findall(request.text)
    if len(words) < _UNTRANSLATED or words != _LOWERCASE.findall(output.text):
        return False
    source, target = languages
    own = set(words) - set(_LOWERCASE.findall(given_text(request)))
    return (
        sum(language_of(source).is_listed(w) and not language_of(target).is_listed(w) for w in own)
        >= _UNTRANSLATED
    )


def breaks_off(request: Request, output: Output, codec: Codec) -> bool:
    """Whether it is far too short. `codec` is the source's."""
    source, text = request.text, output.text
    if not any(map(str.isalnum, text)):
        return True
    return (
        len(text) < _LEAST_SHARE * len(source)
        and len(words_of(source)) >= _LONG_SENTENCE
        and len(output.hypothesis.symbols) < _LEAST_SHARE * len(codec.encode(source))
    )

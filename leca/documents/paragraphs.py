"""A text as the passages to translate, each with its own terms."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import regex

from leca.documents.sentences import has_words, passages, sentence_spans, stripped
from leca.documents.wrapping import unwrapping
from leca.errors import LecaError
from leca.terms.glossary import Glossary
from leca.terms.protected import BLANK, Protected, blanked, protected_spans
from leca.terms.term import Request, Term
from leca.terms.ties import with_spans
from leca.text.cleaning import cleaned
from leca.text.edits import Edit, Edited
from leca.text.words import Span, words_of

#: A dictionary has this many matches: in all, for each word, and for each line. The last lets
#: through a list of parts, in which every word is a term.
_DICTIONARY_MATCHES, _FOR_A_WORD, _FOR_A_LINE = 500, 0.5, 4
_LINES_CHECKED = 200


class Passage(NamedTuple):
    """A part of a text that is translated by itself: as a rule, a sentence."""

    start: int
    end: int
    #: With the terms that are tied to it, whose spans count from `start`.
    request: Request
    #: The index of each of those terms among the whole text's.
    indices: Sequence[int]


class Paragraph(NamedTuple):
    #: The clean text with its own terms, and after them the glossary's.
    request: Request
    passages: Sequence[Passage]
    #: The way back to the text as it was given.
    cleaning: Edited
    #: The part of that which took out the line breaks inside sentences.
    unwrapping: Sequence[Edit]

    @classmethod
    def of(
        cls,
        request: Request,
        languages: tuple[str, str],
        glossary: Glossary | None = None,
        split: bool = True,
        bare: bool = False,
    ) -> Paragraph:
        """With `bare`, nothing is cleaned or left out, and only `split` cuts the text."""
        # A prefix with a line break has settled where the first line ends.
        is_kept = bare or not split or "\n" in request.prefix
        breaks = [] if is_kept else unwrapping(request.text, languages[0])
        cleaning = Edited(request.text, () if bare else _cleaning(request.text, breaks))
        if cleaning.text != request.text:
            request = rewritten(request, cleaning)
        request, text = with_spans(request, languages[0]), cleaning.text
        if bare and (request.terms or request.prefix or not split):
            found = [stripped(text, 0, len(text))]
        else:
            found = sentences_of(request, languages[0], glossary, split)
            if not bare:
                found = passages(text, found, free_spans(request), languages[0])
        parts = cut_up(request, found)
        if glossary is not None:
            request, parts = _with_glossary(request, parts, glossary, languages)
        if not bare:
            parts = [part for part in parts if is_worded(part.request)]
        if not parts and (request.terms or request.prefix):
            parts = cut_up(request, [stripped(text, 0, len(text))])
        return cls(request, parts, cleaning, breaks)


def _cleaning(text: str, breaks: Sequence[Edit]) -> Sequence[Edit]:
    """Protected spans stay as they are, and so does a text that has no words."""
    if cleaned(text) == text or not any(map(str.isalpha, text)):
        return breaks
    letters = regex.finditer(r"\X", blanked(text, protected_spans(text)))
    edits = [(m.start(), m.end(), clean) for m in letters if (clean := cleaned(m[0])) != m[0]]
    taken = {place for start, end, _ in breaks for place in range(start, end)}
    return [*breaks, *(e for e in edits if BLANK not in e[2] and taken.isdisjoint(range(*e[:2])))]


def rewritten(request: Request, edited: Edited) -> Request:
    """`request` for an edited text, with its terms still tied to their words."""

    def moved(term: Term) -> Term:
        if not (term.span and request.text[slice(*term.span)] == term.source):
            return replace(term, source=cleaned(term.source)) if term.source else term
        span = edited.forward(term.span)
        return replace(term, source=edited.text[slice(*span)], span=span)

    return replace(request, text=edited.text, terms=tuple(map(moved, request.terms)))


def sentences_of(
    request: Request, language: str, glossary: Glossary | None, split: bool = True
) -> list[Span]:
    """None ends inside the source of a term, or inside a match of the glossary."""
    text, tied = request.text, [term.span for term in request.terms if term.span]
    found = sentence_spans(text, language, tied, not split)
    if glossary is not None and split and len(found) > 1:
        matched = [(match.start, match.end) for match in glossary.matches(text, language)]
        found = sentence_spans(text, language, tied + matched)
    return found


def free_spans(request: Request) -> list[Protected]:
    """The protected spans that are no part of a term, which then says what becomes of them."""
    spans = protected_spans(request.text)
    if not (spans and request.terms):
        return spans
    tied = {place for term in request.terms if term.span for place in range(*term.span)}
    spellings = (s for term in request.terms if not term.span for s in term.spellings)
    given = {span.text for spelling in spellings for span in protected_spans(spelling)}
    return [s for s in spans if s.text not in given and tied.isdisjoint(range(s.start, s.end))]


def is_worded(request: Request) -> bool:
    """Whether it needs a model, or can be copied."""
    return bool(request.terms) or has_words(request.text, protected_spans(request.text))


def cut_up(request: Request, spans: Iterable[Span]) -> list[Passage]:
    """A passage for each of `spans`. Those that a term's source words reach across are joined."""
    tied = sorted((term.span, index) for index, term in enumerate(request.terms) if term.span)
    merged: list[Span] = []
    for start, end in sorted([*spans, *(span for span, _ in tied)]):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    indices: list[list[int]] = [[] for _ in merged]
    for (start, _), index in tied:
        indices[bisect_right(merged, start, key=lambda span: span[0]) - 1].append(index)
    parts = []
    for (start, end), held in zip(merged, map(sorted, indices), strict=True):
        terms = tuple(_shifted(request.terms[index], -start) for index in held)
        part = replace(request, text=request.text[start:end], terms=terms, prefix="")
        parts.append(Passage(start, end, part, held))
    return parts


def _shifted(term: Term, by: int) -> Term:
    return replace(term, span=(term.span[0] + by, term.span[1] + by)) if term.span and by else term


def _with_glossary(
    request: Request, parts: Sequence[Passage], glossary: Glossary, languages: tuple[str, str]
) -> tuple[Request, list[Passage]]:
    untied = tuple(term for term in request.terms if not term.span)
    terms, applied = list(request.terms), []
    for start, end, sentence, indices in parts:
        own = sentence.terms
        sentence = glossary.applied(replace(sentence, terms=untied + own), languages)
        new = sentence.terms[len(untied) + len(own) :]
        indices = [*indices, *range(len(terms), len(terms) + len(new))]
        terms += (_shifted(term, start) for term in new)
        applied.append(Passage(start, end, replace(sentence, terms=own + new), indices))
    return replace(request, terms=tuple(terms)), applied


def refuse_dictionaries(glossary: Glossary, requests: Iterable[Request]) -> None:
    """Forcing nearly every word takes hours, and gives a word-for-word gloss."""
    texts = [request.text for request in islice(requests, _LINES_CHECKED)]
    words = sum(len(words_of(text)) for text in texts)
    if glossary.options.most_terms or words < _DICTIONARY_MATCHES:
        return
    matches = sum(len(glossary.matches(text)) for text in texts)
    if matches >= max(_DICTIONARY_MATCHES, _FOR_A_WORD * words, _FOR_A_LINE * len(texts)):
        raise LecaError(
            f"the glossary matches {min(1, matches / words):.0%} of the words, so it is a "
            "dictionary, and forcing it would give a slow word-for-word gloss. Keep only the "
            "terms that matter, or give --most-terms 2 to force each sentence's 2 longest"
        )

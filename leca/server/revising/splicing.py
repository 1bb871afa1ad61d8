"""Putting the translator's words into a draft. No model is asked, so nothing else changes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from leca.documents.formats.bilingual import Pair
from leca.errors import TranslationWarning
from leca.evaluation.findings import findings_in
from leca.server.revising.drafts import Draft, Mark, Required, Typed
from leca.server.revising.places import trimmed
from leca.terms.avoided import avoided_in
from leca.terms.term import Request
from leca.text.edits import Edit, Edited
from leca.text.words import Span, apart_from, is_unspaced, is_word_character, occurrences, overlap


def spaced(text: str, span: Span, words: str, language: str) -> Edit:
    """`words` in the place of `span`, with spaces where they belong."""
    start, end = span
    old, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
    if not words and after == " " and not before.strip():
        return start, end + 1, ""
    if before == " " and (words or after or ".")[0] in ",.":
        return start - 1, end, words
    if words and not is_unspaced(language):  # A word that takes the place of a comma stays apart.
        if before.strip() and words[0].isalnum() and not is_word_character(old[:1]):
            words = f" {words}"
        if after.isalnum() and words[-1].isalnum() and not is_word_character(old[-1:]):
            words = f"{words} "
    return start, end, words


def spliced(draft: Draft, edits: Sequence[Edit], languages: tuple[str, str]) -> Draft:
    """The new words win over each term, ban and earlier word that they touch."""
    edited = Edited(draft.text, edits)
    text, typed, shift = edited.text, list(_remaining(draft, edits, edited)), 0
    #: Each edit's place before and after.
    places: dict[Span, Span] = {}
    for start, end, words in edits:
        old = trimmed(draft.text, (start, end))
        places[old] = trimmed(text, (start + shift, start + shift + len(words)))
        shift += len(words) - (end - start)
        earlier = (each.was for each in draft.typed if overlap(each.span, old))
        typed.append(Typed(places[old], next(earlier, draft.text[slice(*old)])))

    new = replace(draft, text=text, typed=tuple(sorted(typed, key=lambda t: t.span)), marks=())
    for mark in draft.marks:
        touched = [old for old in places if mark.target_span and overlap(old, mark.target_span)]
        if not touched:
            place = mark.target_span and edited.forward(mark.target_span)
            new = replace(new, marks=(*new.marks, replace(mark, target_span=place)))
        else:
            new = _retyped(new, mark, touched[0] == mark.target_span, places[touched[0]])

    def findings(translation: str) -> list[TranslationWarning]:
        found = findings_in(Pair(1, draft.source, translation), languages, None)
        return [TranslationWarning(finding.kind, finding.message) for finding in found]

    # What only the model could tell, such as a dropped word, stays until it is dismissed.
    checked = {doubt.kind for doubt in findings(draft.text)}
    warnings = (*(doubt for doubt in draft.warnings if doubt.kind not in checked), *findings(text))
    return replace(allowing(new, text, languages[1]), warnings=tuple(dict.fromkeys(warnings)))


def _remaining(draft: Draft, edits: Sequence[Edit], edited: Edited) -> Iterator[Typed]:
    """The parts of the earlier typed words that no edit touches, in their new places."""
    for typed in draft.typed:
        start, end = typed.span
        inner = [edit for edit in edits if overlap(edit[:2], typed.span)]
        bounds = [start, *(bound for edit in inner for bound in edit[:2]), end]
        for part in zip(bounds[::2], bounds[1::2], strict=True):
            if part[0] < part[1] and draft.text[slice(*part)].strip():
                yield replace(typed, span=edited.forward(trimmed(draft.text, part)))
        if start == end and not inner:  # Where words were deleted.
            place = edited.forward(typed.span)[0]
            yield replace(typed, span=(place, place))


def _retyped(draft: Draft, mark: Mark, is_alone: bool, place: Span) -> Draft:
    """Words typed for just a term are the new term. A phrase keeps its term or overrules it."""
    span, words = mark.source_span, draft.text[slice(*place)]
    if is_alone and words and words != mark.text:
        required = Required(span, draft.source[slice(*span)], words, inflect=False)
        draft = replace(draft, required=(*released(draft, span).required, required))
        return replace(draft, marks=(*draft.marks, Mark(span, place, words)))
    for start, end in occurrences(mark.text, words, anywhere=True):
        kept = replace(mark, target_span=(place[0] + start, place[0] + end))
        return replace(draft, marks=(*draft.marks, kept))
    return overruled(draft, span)


def released(draft: Draft, span: Span) -> Draft:
    """Without the wishes for these words of the source, so that the glossary decides again."""
    required = tuple(each for each in draft.required if not overlap(each.span, span))
    return replace(draft, required=required, off=tuple(apart_from(draft.off, [span])))


def overruled(draft: Draft, span: Span) -> Draft:
    """With no term at all for these words of the source."""
    draft = released(draft, span)
    return replace(draft, off=(*draft.off, span))


def allowing(draft: Draft, words: str, language: str) -> Draft:
    """Without the bans that `words` break."""
    banned = (ban for ban in draft.banned if not breaks(words, ban.phrase, language))
    return replace(draft, banned=tuple(banned))


def breaks(text: str, banned: str, language: str) -> bool:
    return bool(avoided_in(text, Request("", avoid=(banned,)), language))

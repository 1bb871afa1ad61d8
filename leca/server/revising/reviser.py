"""Carrying a revision out: the draft stays up to some place, and the model finishes it.

The newest wish wins. Whatever contradicts it is dropped before the model is asked.
"""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import regex

from leca.errors import LecaError, TranslationWarning
from leca.server.revising.drafts import Ban, Draft, Mark, Required, Revision, Typed
from leca.server.revising.places import changes, counterpart, place_for, trimmed, word_starts
from leca.server.revising.splicing import allowing, breaks, overruled, released, spaced, spliced
from leca.terms.glossary import Glossary
from leca.terms.glossary.matching import Match
from leca.terms.presence import locate
from leca.terms.term import Request, Term
from leca.text.edits import Edited
from leca.text.words import WORD, Span, is_unspaced, is_word_character, occurrences, overlap

if TYPE_CHECKING:
    from leca.translator import Translation

Result = TypeVar("Result")
#: Yields requests, and is sent the translation of each, or its error.
Steps = Generator[Request, Any, Result]

#: This many words before a new term may change to agree with it, as an article does.
_AGREEING = 3
#: Words seldom move further ahead than this share of their sentence when they are translated.
_DRIFT = 0.25
#: The rest of a word or a number, and the signs that follow it.
_RUNS_ON = regex.compile(r"(?:[-'’.,]?\w)+([^\w\s]*)")
_UP_TO_A_WORD = regex.compile(r"\W*")


def advanced(steps: Steps[Draft], answer: Translation | LecaError | None) -> Request | Draft:
    """The next request, or at last the draft."""
    try:
        return steps.throw(answer) if isinstance(answer, LecaError) else steps.send(answer)
    except StopIteration as stop:
        return stop.value


@dataclass(frozen=True)
class Reviser:
    """Its methods that return `Steps` are generators."""

    languages: tuple[str, str]
    glossary: Glossary | None
    formality: str

    def drafted(self, source: str, old: Draft | None, revision: Revision | None) -> Steps[Draft]:
        """Without a revision, `old` is brought up to date with the source and the glossary."""
        if old is None:
            draft = yield from self._free(Draft(source))
        elif revision:
            draft = yield from self._revised(old, revision)
        elif old.source != source:
            draft = yield from self._carried_over(old, source)
        else:
            draft = yield from self._renewed(old)
        entries = {match[:2]: match.entry.source for match in self._matches(source)}
        required = (replace(r, source=entries.get(r.span, r.source)) for r in draft.required)
        off = (span for span in entries if any(overlap(span, other) for other in draft.off))
        return replace(draft, required=tuple(required), off=tuple(off))

    def _revised(self, draft: Draft, revision: Revision) -> Steps[Draft]:
        span, words, language = revision.span, " ".join(revision.words.split()), self.languages[1]
        match revision.kind:
            case "replace":
                return spliced(draft, [spaced(draft.text, span, words, language)], self.languages)
            case "write":
                edits = changes(draft.text, words)
                draft = spliced(replace(draft, warnings=()), edits, self.languages)
                return replace(draft, typed=(*draft.typed, Typed((len(words), len(words)))))
            case "go_on":
                return (yield from self._going_on(draft, span, words))
            case "forbid":
                return (yield from self._forbidding(draft, span))
            case "allow":
                banned = tuple(ban for ban in draft.banned if ban.words != words)
                return (yield from self._renewed(replace(draft, banned=banned)))
            case "require":
                if not words:
                    raise LecaError("a term cannot be empty")
                term = Required(span, draft.source[slice(*span)], words, inflect=True)
                draft = allowing(released(draft, span), words, language)
                draft = replace(draft, required=(*draft.required, term))
            case "off":
                draft = overruled(draft, span)
            case "on" | "release":
                draft = released(draft, span)
        return (yield from self._retranslated(draft, span))

    def _renewed(self, draft: Draft) -> Steps[Draft]:
        cut = _next_word(draft.text, draft.accepted)
        if draft.typed and cut == len(draft.text):
            return self._as_it_is(draft)
        return (yield from self._finished(draft, cut))

    def _as_it_is(self, draft: Draft) -> Draft:
        """The whole text stays, so a term either stands in it or is overruled."""
        terms, marks = self._request(draft).terms, []
        for term, place in zip(terms, locate(terms, draft.text, self.languages[1]), strict=True):
            if term.span and place:
                marks.append(Mark(term.span, place[:2], place.form))
            elif term.span:
                draft = overruled(draft, term.span)
        return replace(draft, marks=tuple(marks))

    def _going_on(self, draft: Draft, span: Span, words: str) -> Steps[Draft]:
        start, _, written = edit = spaced(draft.text, span, words, self.languages[1])
        draft = spliced(draft, [edit], self.languages)
        try:
            return (yield from self._finished(draft, start + len(written)))
        except LecaError:
            cause = "the model could not go on from your words, so the rest stays"
            return _warned(draft, "stuck", cause)

    def _forbidding(self, draft: Draft, span: Span) -> Steps[Draft]:
        """A word that also stands elsewhere is banned only behind the words before it here."""
        text, (start, end) = draft.text, span
        if not WORD.search(text, start, end):
            raise LecaError("only words can be forbidden")
        for first in reversed([*word_starts(text, start)[:-1], start]):
            if not breaks(f"{text[:start]}\n{text[end:]}", text[first:end], self.languages[1]):
                break
        for mark in draft.marks:
            if mark.target_span and overlap(mark.target_span, span):
                draft = overruled(draft, mark.source_span)
        ban, typed = Ban(text[start:end], text[first:end].strip()), _outside(draft.typed, span)
        draft = replace(draft, banned=(*draft.banned, ban), typed=typed)
        return (yield from self._finished(draft, start))

    def _retranslated(self, draft: Draft, span: Span) -> Steps[Draft]:
        """From the place that translates `span` of the source, whose term has changed."""
        free = yield from self._free(draft)
        old, new = (_place_of(span, each) for each in (draft, free))
        if old:
            place, typed = old[0], _outside(draft.typed, old)
        elif new:
            place, block = counterpart(new[0], free.text, draft.text)
            # Typed words there are for the same source if they took the place of this very term,
            # or of words that it has now pushed out.
            term = free.text[slice(*new)]
            typed = tuple(
                each
                for each in draft.typed
                if not overlap(each.span, block) or (each.was in free.text and term not in each.was)
            )
            place = min([place, *(each.span[0] for each in draft.typed if each not in typed)])
        else:
            place, typed = _next_word(draft.text, draft.accepted), draft.typed
        earliest = max([0, *(each.span[1] for each in typed if each.span[1] <= place)])
        near = [start for start in word_starts(draft.text, place) if earliest <= start < place]
        changed = [trimmed(draft.text, edit[:2]) for edit in changes(draft.text, free.text)]
        agreeing = (s for s in near[-_AGREEING:] if any(overlap((s, s + 1), c) for c in changed))
        cut = _before_typed(next(agreeing, place), typed)
        marks = [mark for mark in draft.marks if not overlap(mark.source_span, span)]
        marks += (replace(m, target_span=None) for m in free.marks if overlap(m.source_span, span))
        return (yield from self._finished(replace(draft, typed=typed, marks=(*marks,)), cut, free))

    def _carried_over(self, old: Draft, source: str) -> Steps[Draft]:
        """The source was edited. The model's own two translations show where that matters."""
        edited = Edited(old.source, changes(old.source, source))

        def moved(span: Span) -> Span | None:
            new = trimmed(source, edited.forward(span))
            return new if source[slice(*new)] == old.source[slice(*span)] else None

        draft = replace(
            old,
            source=source,
            required=tuple(replace(r, span=s) for r in old.required if (s := moved(r.span))),
            off=tuple(filter(None, map(moved, old.off))),
            marks=tuple(
                replace(mark, source_span=s) for mark in old.marks if (s := moved(mark.source_span))
            ),
        )
        after = yield from self._free(draft)
        lost = [each.target for each in old.required if not moved(each.span)]
        if not old.typed:
            return _with_lost(after, lost)
        before = yield from self._free(old)
        if before.text == after.text:
            return _with_lost(self._as_it_is(draft), lost)
        first = changes(before.text, after.text)[0][:2]
        differs = Edited(before.text, changes(before.text, old.text)).forward(first)[0]
        differs = word_starts(old.text, min(differs, len(old.text) - 1))[-1]
        # A difference far ahead of the edit is mostly the model's whim, and costs no revision.
        ahead = (changes(old.source, source)[0][0] / len(old.source) - _DRIFT) * len(old.text)
        safe = min((s for s in word_starts(old.text, len(old.text)) if s >= ahead), default=0)
        cut = _before_typed(min(max(differs, safe), _next_word(old.text, old.accepted)), old.typed)

        def is_for(typed: Typed, draft: Draft) -> bool:
            """Whether the model says these words there, or those that they have replaced."""
            return typed.was in draft.text or old.text[slice(*typed.span)] in draft.text

        later = (each for each in old.typed if each.span[0] >= cut)
        gone = [each for each in later if is_for(each, before) and not is_for(each, after)]
        draft = replace(draft, typed=tuple(each for each in old.typed if each not in gone))
        draft = yield from self._finished(draft, cut, after)
        if differs < cut:
            cause = "the source has changed, but the draft begins as before"
            draft = _warned(draft, "edited", cause)
        return _with_lost(draft, [*lost, *(old.text[slice(*each.span)] for each in gone)])

    def _finished(self, draft: Draft, cut: int, free: Draft | None = None) -> Steps[Draft]:
        """The text before `cut` stays. The typed words after it must stand in the model's rest."""
        prefix, language = draft.text[:cut], self.languages[1]
        terms = self._request(draft).terms if prefix else ()
        for term, place in zip(terms, locate(terms, prefix, language), strict=True):
            if place or not term.span:
                continue
            # A term whose source the prefix has translated otherwise would land on another word.
            marks = [mark for mark in draft.marks if mark.source_span == term.span]
            start = marks[0].target_span[0] if marks and marks[0].target_span else cut
            if not marks:
                free = free or (yield from self._free(draft))
                if there := _place_of(term.span, free):
                    start = counterpart(there[0], free.text, draft.text)[0]
            if start < cut:
                draft = overruled(draft, term.span)

        if free and free.text.startswith(prefix) and prefix[-1:] in ("", " "):
            new = replace(draft, text=free.text, marks=free.marks, warnings=free.warnings)
        else:
            new = yield from self._with_whole_word(draft, self._request(draft, prefix))
        earlier = (each for each in draft.typed if each.span[1] <= min(cut, len(new.text)))
        return (yield from self._typed_again(draft, replace(new, typed=tuple(earlier)), cut))

    def _typed_again(self, old: Draft, new: Draft, cut: int) -> Steps[Draft]:
        """Put the words typed behind `cut` where the model has said its own for them again.

        Those for which no such place is found are forced, which leaves their place to the model.
        """
        later = [t for t in old.typed if t.span[0] >= cut and WORD.search(old.text, *t.span)]
        homeless: dict[Typed, str] = {}
        for each in later:
            words = old.text[slice(*each.span)]
            if (place := place_for(each.span, each.was, old.text, new.text, cut)) is None:
                homeless[each] = words
                continue
            cut = place[0] + len(words)
            if new.text[slice(*place)] != words:
                request = self._request(new, new.text[: place[0]] + words)
                new = yield from self._with_whole_word(new, request)
            new = replace(new, typed=(*new.typed, replace(each, span=(place[0], cut))))
        if not homeless:
            return new
        request = self._request(new, new.text[:cut], list(homeless.values()))
        new = yield from self._with_whole_word(new, request)
        return _with_typed(new, homeless, cut, self.languages[1])

    def _with_whole_word(self, draft: Draft, request: Request) -> Steps[Draft]:
        """A model would make *Applikation* of *App*. A space would stop that, but a comma too."""
        new, prefix = _translated(draft, (yield request)), request.prefix
        is_open = is_word_character(prefix[-1:]) and not is_unspaced(self.languages[1])
        if is_open and (rest := _RUNS_ON.match(new.text, len(prefix))):
            if rest.end() == len(new.text) and not request.terms:
                return replace(new, text=prefix + rest[1])
            closed = replace(request, prefix=prefix + (rest[1] or " "))
            new = _translated(draft, (yield closed))
        if not new.text.startswith(prefix.rstrip()):
            raise LecaError("the model cannot begin the sentence like that")
        return new

    def _free(self, draft: Draft) -> Steps[Draft]:
        """The model's translation with the draft's terms and bans, but none of its text."""
        return _translated(replace(draft, typed=()), (yield self._request(draft)))

    def _request(self, draft: Draft, prefix: str = "", later: Sequence[str] = ()) -> Request:
        language = self.languages[1]
        own = (
            Term(r.target, draft.source[slice(*r.span)], r.inflect, r.span) for r in draft.required
        )
        request = Request(draft.source, tuple(own), prefix=prefix, formality=self.formality)
        count = len(request.terms)
        if self.glossary:
            request = self.glossary.applied(request, self.languages)
        banned = [ban.phrase for ban in draft.banned]

        def counts(term: Term) -> bool:
            is_off = term.span and any(overlap(term.span, span) for span in draft.off)
            return not (is_off or any(breaks(term.target[0], ban, language) for ban in banned))

        terms = [*request.terms[:count], *filter(counts, request.terms[count:])]
        # A typed word that the prefix has too is needed once more than there.
        for words in dict.fromkeys(later):
            times = later.count(words) + len(
                list(occurrences(words, prefix, is_unspaced(language)))
            )
            terms += [Term(words)] * (times - sum(words in term.target for term in terms))
        matches = self._matches(draft.source)
        lifted = [m for m in matches if any(overlap(m[:2], span) for span in draft.off)]
        deprecated = set(request.avoid).difference(*(match.entry.avoid for match in lifted))
        wished = "\n".join([prefix, *later, *(each.target for each in draft.required)])
        avoid = (p for p in (*banned, *sorted(deprecated)) if not breaks(wished, p, language))
        return replace(request, terms=tuple(terms), avoid=tuple(dict.fromkeys(avoid)))

    def _matches(self, source: str) -> list[Match]:
        return self.glossary.matches(source, self.languages[0]) if self.glossary else []


def _translated(draft: Draft, translation: Translation) -> Draft:
    terms = translation.constraints
    marks = (Mark(t.source_span, t.target_span, t.text) for t in terms if t.source_span)
    return replace(draft, text=translation.text, marks=tuple(marks), warnings=translation.warnings)


def _with_typed(draft: Draft, later: dict[Typed, str], cut: int, language: str) -> Draft:
    """Find the `later` typed words again, in the text from `cut` on."""
    typed, lost = list(draft.typed), []
    for each, words in later.items():
        places = [*occurrences(words, draft.text, is_unspaced(language))]
        places += occurrences(words, draft.text, anywhere=True)
        free = [p for p in places if p[0] >= cut and not any(overlap(p, t.span) for t in typed)]
        if free:
            typed.append(replace(each, span=min(free, key=lambda p: abs(p[0] - each.span[0]))))
        else:
            lost.append(words)
    return _with_lost(replace(draft, typed=tuple(sorted(typed, key=lambda t: t.span))), lost)


def _with_lost(draft: Draft, lost: Sequence[str]) -> Draft:
    missing = dict.fromkeys(words for words in lost if words not in draft.text)
    messages = (f"your “{words}” no longer has a place" for words in missing)
    return _warned(draft, "lost-revision", *messages)


def _warned(draft: Draft, kind: str, *messages: str) -> Draft:
    new = (TranslationWarning(kind, message) for message in messages)
    return replace(draft, warnings=(*draft.warnings, *new))


def _place_of(span: Span, draft: Draft) -> Span | None:
    """Where the term for these words of the source stands."""
    return next((mark.target_span for mark in draft.marks if overlap(mark.source_span, span)), None)


def _outside(typed: Sequence[Typed], span: Span) -> tuple[Typed, ...]:
    """The parts of the typed words that lie before or behind `span`."""
    kept = [each for each in typed if not overlap(each.span, span)]
    for each in (each for each in typed if overlap(each.span, span)):
        parts = (each.span[0], span[0] - 1), (span[1] + 1, each.span[1])
        kept += (replace(each, span=part) for part in parts if part[0] < part[1])
    return tuple(sorted(kept, key=lambda each: each.span))


def _before_typed(cut: int, typed: Sequence[Typed]) -> int:
    """A cut inside typed words moves to their start."""
    return min([cut, *(each.span[0] for each in typed if overlap(each.span, (cut, cut)))])


def _next_word(text: str, place: int) -> int:
    """Where the next word begins. A prefix that reaches so far has closed its last word."""
    gap = _UP_TO_A_WORD.match(text, place)
    return gap.end() if gap and place else 0

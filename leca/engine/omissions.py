"""Words of the source that a translation has dropped. The model itself can tell.

Delete a word from the source, and score the same translation again. If it becomes likelier, that
word was not translated. This is contrastive conditioning (Vamvas and Sennrich 2022).
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from leca.documents.paragraphs import rewritten
from leca.engine.attempts import Attempt
from leca.engine.checks import LOST_NEGATION, SKIPPED_AT_TAG
from leca.engine.faults import Drafts, Fault, Kind
from leca.engine.jobs import Job
from leca.engine.plan import Plan
from leca.engine.queries import Query
from leca.engine.splits import Split, whole
from leca.engine.steps import Steps
from leca.engine.term_checks import FORCED_WORD
from leca.languages import Language
from leca.terms.term import Term
from leca.text.edits import Edited
from leca.text.words import WORD, Span, apart_from, is_unspaced_script

DROPPED_WORD = Kind("dropped-word", 10)

#: In log-probability, how much likelier a translation must be without a word that it dropped:
#: this much for each word of the source, up to the second figure. A long one has more idle words.
_RISE_A_WORD, _MOST_RISE = 0.1, 0.5
#: A word that is doubted already counts as translated only if it gets this much less likely.
#: The scores of a text that a grid has forced vary more.
_LEAST_FALL, _FORCED_FALL = 0.8, 2.5
#: The mean log-probability below which a word's own translation is a mere guess.
_LEAST_SCORE = -0.7
#: Each suspect costs a pass through the model, so only a translation that looks short has any.
#: It has fewer content words than its source, and less than a share of their letters. That share
#: is the second figure, for a source of up to the first figure's content words.
_SHARES = ((5, 1.1), (8, 0.95))
#: Below this share, the number of words does not matter.
_LEAST_SHARE = 0.8
#: A character of a script without spaces says about as much as this many letters.
_LETTERS_A_CHARACTER = 3
#: What makes the letters before it no word, as in "doesn't" and "qu'il".
_CONTRACTION = re.compile(r"['’](?!s\b)\w")


def omissions(attempt: Attempt, known: Mapping[Span, int]) -> Steps[list[Fault]]:
    """Of the attempt's draft.

    `known` has the words that earlier drafts dropped, each with the length of the first that did.
    A draft that is no longer than that cannot have the word either.
    """
    segment, draft = attempt.segment, attempt.draft
    # A draft with a heavier fault will not stand anyway.
    if attempt.masked is None or draft.output is None or draft.badness[0] >= SKIPPED_AT_TAG.weight:
        return []
    if len(segment.words) < 2:
        return []
    tied = [term.span for term in (*segment.request.terms, *attempt.plan.helpers) if term.span]

    def untied(spans: Iterable[Span]) -> list[Span]:
        return apart_from(sorted(spans), tied)

    has_content = bool(_content_words(draft.outside, segment.target)) if known else True
    dropped = [span for span in known if len(draft.text) <= known[span] or not has_content]
    dropped = dropped or (yield from _not_translated(attempt, untied(known), doubted=True))
    if not dropped:
        suspects = set(_suspects(attempt, bool(known))).difference(known)
        # Beside a term, the model heeds the other words so little that deleting one hardly shows.
        shown = zip(attempt.shown, attempt.terms, strict=True)
        doubted = any(spelling and term.span for spelling, term in shown)
        dropped = yield from _not_translated(attempt, untied(suspects), doubted)
    return [
        Fault(
            LOST_NEGATION if span in segment.negations else DROPPED_WORD,
            f"{segment.text[slice(*span)]!r} may have been dropped",
            span=span,
        )
        for span in dropped
    ]


def _not_translated(attempt: Attempt, words: Sequence[Span], doubted: bool) -> Steps[list[Span]]:
    """If the words are `doubted`, the translation must get clearly less likely without them."""
    segment, draft = attempt.segment, attempt.draft
    if not (words and draft.output):
        return []
    symbols = draft.output.hypothesis.symbols
    scored = yield [Query.scoring(_without(attempt, span), symbols) for span in words]
    # A translation that is nearly certain has little room to rise.
    rise = min(_RISE_A_WORD * len(segment.words), _MOST_RISE, -draft.log_prob / 2)
    fall = _FORCED_FALL if attempt.plan.demands else _LEAST_FALL
    # A mere doubt about a negation would force a second one.
    return [
        span
        for span, [without] in zip(words, scored, strict=True)
        if without.running_scores[-1] - draft.log_prob
        > (-fall if doubted and span not in segment.negations else rise)
    ]


def _suspects(attempt: Attempt, has_dropped: bool) -> Iterator[Span]:
    """A repair may bring one word back and lose another, so after a drop all are suspects."""
    segment, draft = attempt.segment, attempt.draft
    text, source, target = segment.text, segment.source, segment.target
    if attempt.plan.helpers or len(segment.negations) > len(target.negations(draft.outside)):
        yield from segment.negations
    own = set(segment.words)
    had = {
        span: text[slice(*span)] for span in _content_words(segment.prose, source) if span in own
    }
    has = [draft.text[slice(*span)] for span in _content_words(draft.outside, target)]
    share = _letters(has) / max(1, _letters(had.values()))
    # A long term may hide that the word beside it is gone.
    has_term = any(term.span for term in attempt.terms)
    is_thin = any(len(has) < len(had) <= n and (share < most or has_term) for n, most in _SHARES)
    if share < _LEAST_SHARE or is_thin or has_dropped:
        lowered = draft.text.lower()
        yield from (span for span, word in had.items() if word.lower() not in lowered)


def _content_words(text: str, language: Language) -> list[Span]:
    """No words of grammar, and no negations, which have their own check."""
    words = (
        match.span()
        for match in WORD.finditer(text)
        if (word := match[0]).isalpha()
        and (len(word) > 1 or is_unspaced_script(word))
        and not (language.is_function_word(word) or _CONTRACTION.match(text, match.end()))
    )
    return apart_from(words, language.negations(text))


def _letters(words: Iterable[str]) -> int:
    return sum(len(w) * (_LETTERS_A_CHARACTER if is_unspaced_script(w) else 1) for w in words)


def _without(attempt: Attempt, word: Span) -> list[int]:
    """The packed source that the model read, less one word."""
    assert attempt.masked is not None
    request, packer = attempt.job.request, attempt.settings.packer
    text, (start, end) = request.text, attempt.masked.forward(word)
    if text[end : end + 1] in (" ", "-") and text[start - 1 : start] != "-":
        end += 1
    elif text[start - 1 : start] in (" ", "-"):
        start -= 1
    edits = [(start, end, "")]
    if start == 0 and text[0].isupper() and len(text[end : end + 1].upper()) == 1:
        edits.append((end, end + 1, text[end].upper()))
    request = rewritten(request, Edited(text, edits))
    job = Job(request, packer.pipeline.source.encode(request.text.strip()))
    return packer.pack(job, attempt.shown, attempt.plan.replaced)


def require_own_translations(attempt: Attempt, faults: Sequence[Fault]) -> Split | None:
    """Translate each dropped word alone, and require that as a term."""
    segment = attempt.segment
    spans = [fault.span for fault in faults if fault.span]
    alone = (
        replace(segment.request, text=segment.text[slice(*s)], terms=(), prefix="") for s in spans
    )

    def plan(translations: Sequence[Drafts]) -> Plan | None:
        found = zip(spans, (best for best, *_ in translations), strict=True)
        sure = ((span, d.text) for span, d in found if d.score > _LEAST_SCORE and not d.faults)
        words = {span: text for span, text in sure if WORD.fullmatch(text)}
        doubts = tuple(
            Fault(FORCED_WORD, f"{segment.text[slice(*span)]!r} had to be forced, as {word!r}")
            for span, word in words.items()
        )
        required = requiring(attempt, words)
        return replace(required, doubts=required.doubts + doubts) if words else None

    return Split([whole(request, segment.languages[0]) for request in alone], plan)


def requiring(attempt: Attempt, words: Mapping[Span, str]) -> Plan:
    """The plan with a further term for each of these source words, in any form."""
    plan, text, first = attempt.plan, attempt.segment.text, len(attempt.terms)
    helpers = tuple(Term(word, text[slice(*span)], True, span) for span, word in words.items())
    plan = replace(plan, helpers=plan.helpers + helpers)
    new = range(first, first + len(helpers))
    return plan.showing(new, [*attempt.terms, *helpers], attempt.settings)

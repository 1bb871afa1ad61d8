"""What is wrong with a sentence's translation, as far as that shows without a model.

A check yields the faults of a draft. To add one, give it a `Kind` here and list it in `FORM`
or `MEANING`. Its faults are warnings until a row of `leca.engine.repairs` mends them.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from leca.engine.faults import GUARANTEE, Draft, Fault, Kind
from leca.engine.scripts import foreign_letters
from leca.engine.segment import Segment
from leca.engine.tags import holds_its_words, shrinks
from leca.languages import lost_negation
from leca.quantities import quantity_changes
from leca.terms.protected import BLANK, protected_spans, span_changes
from leca.terms.term import INFORMAL
from leca.text.words import WORD, is_unspaced, words_of

Check = Callable[[Segment, Draft], Iterator[Fault]]

#: The weight of a fault that makes a text useless.
GARBLED = 100

LOST_CODE = Kind("placeholder", GUARANTEE)
CHANGED_QUANTITY = Kind("number", GUARANTEE)
LOOP = Kind("repetition", GARBLED)
BROKEN_OFF = Kind("dropped-word", GARBLED)
FOREIGN_LETTER = Kind("foreign-letter", GARBLED)
LOST_NEGATION = Kind("negation", 60)
#: "Must not" has become "need not".
LOST_PROHIBITION = Kind("negation", 60)
UNTRANSLATED = Kind("untranslated", 70)
#: A few words, which may be a name or a loan.
PARTLY_UNTRANSLATED = Kind("untranslated", 8)
TOO_FORMAL = Kind("formality", 9)
SKIPPED_AT_TAG = Kind("dropped-word", 30)

#: One more of these could open a placeholder or a tag. The last is what a stray byte decodes to.
_SIGNS = re.compile("[{}<>`\\\\\ufffd]")
#: Some letters three times in a row, or a long word twice.
_LOOP = re.compile(r"([^\W\d].{2,29}?)\1\1|\b([^\W\d]{5,})\W{1,2}\2\b")
#: A sentence of this many words may not shrink to this share, and none may grow by this factor.
_LONG_SENTENCE, _LEAST_SHARE, _MOST_GROWTH, _SLACK = 6, 0.5, 2.5, 10
#: Names and titles may stay as they are, but not this many words in lowercase.
_UNTRANSLATED_WORDS = 3
_QUOTED = re.compile(r'["“„«][^"“”„«»]*["“”»]')


def changed_codes(segment: Segment, draft: Draft) -> Iterator[Fault]:
    """Protected spans that are lost, added or moved, apart from a term's own."""
    source, text, allowed = segment.text, draft.text, segment.text + segment.given
    signs = Counter(_SIGNS.findall(text)) - Counter(_SIGNS.findall(allowed))
    if any(span.kind == "printf" for span in segment.spans):  # There, "5 % der" is a placeholder.
        signs["%"] = text.count("%") - allowed.count("%")
    for sign in +signs:
        yield Fault(LOST_CODE, f"{sign!r} is not in the source")
    if [span.text for span in segment.spans] == [span.text for span in draft.spans]:
        return
    changes = span_changes(source, text)
    sources = " ".join(term.source or "" for term in segment.request.terms)
    lost, added = (
        Counter(changed) - Counter(span.text for span in protected_spans(excuse))
        for changed, excuse in ((changes.lost, sources), (changes.added, segment.given))
    )
    if lost or added or changes.reordered or changes.badly_nested:
        yield Fault(LOST_CODE, "its placeholders or tags are not those of the source")


def changed_quantities(segment: Segment, draft: Draft) -> Iterator[Fault]:
    """Apart from those in a term's source words, and those that the prefix has in its own way."""
    lost, added = quantity_changes(segment.text, draft.text, segment.languages)
    in_prefix = sum(each.start < len(segment.request.prefix) for each in added)
    others = " and ".join(each.text for each in added)
    instead = f"; the translation has {others}" if others else ""
    for each in lost[in_prefix:]:
        if not segment.is_tied(span := (each.start, each.end)):
            message = f"the {each.kind} {each.text} is missing{instead}"
            yield Fault(CHANGED_QUANTITY, message, span=span)


def loops(segment: Segment, draft: Draft) -> Iterator[Fault]:
    """The model repeats itself or runs on, where the source and its terms do not."""
    if (output := draft.output) is None:
        return
    text, given = output.text.lower(), f"{output.job.request.text} {segment.given} ".lower()
    repeats_letters = _LOOP.search(text + " ") and not _LOOP.search(given)
    repeats_words = _repeats(text.split(), 4) and not _repeats(re.findall(r"\w+", given), 2)
    # Too long only if both the character count and the symbol count exceed the limit.
    is_too_long = len(output.hypothesis.symbols) > _MOST_GROWTH * len(output.packed)
    is_too_long &= len(text) > _MOST_GROWTH * len(given) + _SLACK
    if output.cut_off or repeats_letters or repeats_words or is_too_long:
        yield Fault(LOOP, "the translation repeats itself or runs on")


def _repeats(words: Sequence[str], length: int) -> bool:
    runs = list(zip(*(words[start:] for start in range(length)), strict=False))
    return len(set(runs)) < len(runs)


def breaks_off(segment: Segment, draft: Draft) -> Iterator[Fault]:
    """The model wrote far too little. It may answer ``Allowed %s`` with ``%s``."""
    if (output := draft.output) is None:
        return
    source = output.job.request.text
    is_short = (
        len(output.text) < _LEAST_SHARE * len(source)
        and len(words_of(source)) >= _LONG_SENTENCE
        and len(output.hypothesis.symbols) < _LEAST_SHARE * len(output.job.symbols)
    )
    has_lost_all = WORD.search(segment.outside) and not WORD.search(draft.outside)
    if is_short or has_lost_all or not WORD.search(output.text):
        yield Fault(BROKEN_OFF, "the translation is far shorter than its source")


def misplaced_tags(segment: Segment, draft: Draft) -> Iterator[Fault]:
    if not segment.pairs:
        return
    if not holds_its_words(segment.request, draft.text, draft.places):
        yield Fault(LOST_CODE, "a pair of tags has lost its words, terms or placeholders")
    # A term may be far shorter than its source, and so may a script without spaces.
    is_comparable = not (is_unspaced(segment.languages[1]) or segment.request.terms)
    if is_comparable and shrinks(segment.text, draft.text):
        yield Fault(SKIPPED_AT_TAG, "words in or around a pair of tags may have been dropped")


def other_scripts(segment: Segment, draft: Draft) -> Iterator[Fault]:
    """Such as the Greek β that a model may write for ß."""
    allowed = unicodedata.normalize("NFKC", segment.text + segment.given) + segment.text
    for letter in foreign_letters(draft.text, allowed, segment.languages[1]):
        name = unicodedata.name(letter, "a letter").lower()
        yield Fault(FOREIGN_LETTER, f"{letter!r} ({name}) is of another script", word=letter)


def lost_negations(segment: Segment, draft: Draft) -> Iterator[Fault]:
    span = lost_negation(segment.prose, draft.outside.replace(BLANK, " "), segment.languages)
    if span is None or segment.is_tied(span):
        return
    words = " ".join(segment.prose[slice(*span)].split())
    if words in WORD.findall(draft.text):  # It is untranslated, and not lost.
        return
    if span == segment.source.forbids(segment.prose):
        yield Fault(LOST_PROHIBITION, f"{words!r} no longer forbids", span=span)
    else:
        yield Fault(LOST_NEGATION, f"the negation {words!r} is missing", span=span)


def untranslated(segment: Segment, draft: Draft) -> Iterator[Fault]:
    """The text is its source again, or has a run of its words, and the target lacks those words."""
    source, target = segment.source, segment.target
    text = segment.text
    # The parts of an identifier are no words.
    words = [text[a:b] for a, b in segment.words if "_" not in text[max(0, a - 1) : b + 1]]
    given = set(WORD.findall(segment.given.lower()))

    def left_in(run: Sequence[str]) -> list[str]:
        """Those words of `run` that only the source's language has."""
        free = (word for word in run if len(word) > 1 and word.lower() not in given)
        common = (w for w in free if source.listed_lemma(w.lower()) and not source.is_acronym(w))
        return [word for word in common if not target.is_listed(word)]

    if WORD.findall(segment.outside) == WORD.findall(draft.outside):
        if left := left_in(words):
            is_sentence = sum(map(str.islower, left)) >= _UNTRANSLATED_WORDS
            kind = UNTRANSLATED if is_sentence else PARTLY_UNTRANSLATED
            yield Fault(kind, "it is the same as its source")
        return
    copyable = {word for word in words if word.islower()}
    unquoted = WORD.findall(_QUOTED.sub(" 0 ", draft.outside))
    for is_copy, group in groupby(unquoted, copyable.__contains__):
        run = list(group)
        if is_copy and len(run) >= _UNTRANSLATED_WORDS and len(left_in(run)) > len(run) / 2:
            yield Fault(PARTLY_UNTRANSLATED, f"{' '.join(run)!r} is not translated")


def formal_address(segment: Segment, draft: Draft) -> Iterator[Fault]:
    """Most of a model's text is formal, so it may fall back into that."""
    if segment.request.formality == INFORMAL:
        given = WORD.findall(segment.given)
        for word in dict.fromkeys(segment.target.formal_words(draft.outside)):
            if word not in given:
                yield Fault(TOO_FORMAL, f"{word!r} is the formal address", word=word)


#: Every translation passes these, even one that was put together from pieces.
GUARANTEES: tuple[Check, ...] = (changed_codes, changed_quantities)
#: What only a model gets wrong.
FORM: tuple[Check, ...] = (*GUARANTEES, loops, breaks_off, misplaced_tags, formal_address)
#: What anybody may get wrong, so ``leca check`` runs these too. A garbled draft skips them.
MEANING: tuple[Check, ...] = (other_scripts, lost_negations, untranslated)


def checked(segment: Segment, draft: Draft, checks: Sequence[Check]) -> Draft:
    """`draft` with the further faults that `checks` find."""
    faults = [fault for check in checks for fault in check(segment, draft)]
    return replace(draft, faults=(*draft.faults, *faults)) if faults else draft

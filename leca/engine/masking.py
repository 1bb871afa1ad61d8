"""A sentence as a model can be trusted with it, and the way back from its translation.

For ``Send %d files to tom@example.org`` the model sees ``Send 71 files to QX``. Made-up acronyms
and numbers are what models copy best, also those that never saw a placeholder.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from leca.documents.paragraphs import rewritten
from leca.engine.segment import Segment
from leca.languages import Language
from leca.languages.base import ACRONYM_LETTERS
from leca.quantities import Quantity, as_written_in
from leca.terms.presence import Place
from leca.terms.protected import BLANK, protected_spans, tag_pairs
from leca.terms.term import Term
from leca.text.cleaning import cleaned
from leca.text.edits import Edit, Edited
from leca.text.words import WORD, Span, is_unspaced_script, overlap

_ACRONYMS = ("QX", "ZY", "KV", "WJ", "YQ", "XJ", "VZ", "JQ", "ZK", "QW", "XV", "JZ")
_NUMBERED = tuple(f"X{number}" for number in range(1, 16))
_COUNTS = ("71", "82", "93", "64", "57", "46", "38")
#: A placeholder for a number, or a number between tags.
_COUNT = re.compile(r"%.*(?:[diuf]|<PRI\w+>)|\W+(?:n|num|number|count|total)\W+|<.*>\d+</.*>")
#: How a catalogue says which number a plural form is for, around the placeholder that prints it.
_EXAMPLE = re.compile(r'(?:<[^<>]+>)*?<(g\d+) n="(\d+)">(?:[^<>]+|<x\d+/>)</\1>(?:</[^<>]+>)*')
#: As the lessons teach them.
_TAGS = ("b", "i", "u", "a", "g", "em", "ph", "span")
#: What joins spans into one word, as in ``%s/%s``.
_JOINT = re.compile(r"[-/:.=_x×@]{0,2}")
_ODD_SPACE = re.compile(r"\s\s+|[^\S ]")
_FULL_STOP = re.compile(r"(\w{4}|\b[A-Z]{2}|>)\.$")


class StandIn(NamedTuple):
    start: int
    end: int
    #: What the model sees, and what the translation gets for it.
    name: str
    text: str
    #: Whether it must keep its order among its like.
    is_ordered: bool = False
    #: Whether its name is the very number that the words around it are inflected for.
    is_example: bool = False


@dataclass(frozen=True)
class Masking:
    """How a plan changes the sentence that the model sees, beyond what every plan does."""

    #: Whether to take a second set of stand-ins, for a model that lost one of the first.
    again: bool = False
    #: The quantities that get stand-ins too.
    quantities: Sequence[Quantity] = ()
    #: Whether the stand-ins are terms, so that the model is shown them and the grid forces them.
    forces: bool = False
    #: Whether to add a missing full stop, which the translation loses again.
    adds_stop: bool = False
    #: The words to put in lowercase.
    lowered: Sequence[Span] = ()


class Masked:
    def __init__(self, segment: Segment, masking: Masking, helpers: tuple[Term, ...]) -> None:
        """`helpers` are further terms, which may be tied to words of the segment."""
        self._segment, self._source = segment, segment.request
        request, text, outside = segment.request, segment.text, segment.outside
        self.stand_ins = stand_ins = self._stand_ins(masking.quantities, masking.again)
        #: Whether there was a stand-in for everything.
        self.is_complete = all(stand_in.name for stand_in in stand_ins)
        self._stand_ins_by_name = {stand_in.name.upper(): stand_in for stand_in in stand_ins}
        self._shouts = outside.isupper() and _in_own_case(outside, segment.source) != outside
        self._is_open = _is_letter(outside[-1:]) or outside.endswith(BLANK)
        self.can_take_stop = self._is_open and not request.prefix
        self._adds_stop = masking.adds_stop and self.can_take_stop
        if self._shouts:
            text = _in_own_case(text, segment.source)
        for start, end in () if self._shouts else (*_stressed(segment), *masking.lowered):
            start += not start  # The sentence keeps its first capital.
            text = text[:start] + text[start:end].replace("İ", "i").lower() + text[end:]
        digits = [
            StandIn(start, end, shown, shown)
            for start, end, shown in segment.digits
            if not any(overlap((start, end), stand_in[:2]) for stand_in in stand_ins)
        ]
        self._edited = Edited(text, _edits(text, sorted(stand_ins + digits)))
        if helpers or self._edited.text != request.text:
            request = rewritten(replace(request, terms=request.terms + helpers), self._edited)
        if masking.forces:
            own = len(self._source.terms)
            terms = (*request.terms[:own], *self._stand_ins_as_terms(), *request.terms[own:])
            request = replace(request, terms=terms)
        if self._adds_stop:
            request = replace(request, text=request.text + ".")
        #: What the model is to translate.
        self.request = replace(request, prefix=self._masked_prefix()) if request.prefix else request

    def forward(self, span: Span) -> Span:
        """Where a span of the segment stands in `request`."""
        return self._edited.forward(span)

    def _stand_ins(self, quantities: Sequence[Quantity], again: bool) -> list[StandIn]:
        segment, found = self._segment, list[StandIn]()
        text, spans, copied = segment.text, segment.spans, segment.literals
        if not (spans or quantities or copied):
            return []
        taken = " ".join([text, segment.given, *(shown for *_, shown in segment.digits)]).upper()
        runs = self._runs()
        examples = {} if again else self._examples(runs)
        taken += " ".join(["", *examples.values()])
        acronyms = (name for name in (_NUMBERED if again else _ACRONYMS) if name not in taken)
        counts = chain((name for name in _COUNTS if name not in taken), acronyms)
        tags = iter(_TAGS)
        for pair in self._segment.pairs.items():
            name = next(tags, "")
            for span, form in zip((spans[i] for i in pair), ("<{}>", "</{}>"), strict=True):
                found.append(StandIn(span.start, span.end, name and form.format(name), span.text))
        for start, end, is_ordered in runs:
            if start in examples:
                found.append(
                    StandIn(start, end, examples[start], text[start:end], is_ordered, True)
                )
                continue
            example = _EXAMPLE.fullmatch(text, start, end)
            is_count = example[2] != "1" if example else _COUNT.fullmatch(text, start, end)
            names = counts if is_count and not again else acronyms
            is_and = text[start:end] == "&amp;" and taken.count("&") == 1 and not again
            name = "&" if is_and else next(names, "")
            found.append(StandIn(start, end, name, text[start:end], is_ordered))
        others: list[tuple[Span, str, Iterator[str]]]
        others = [(place, text[slice(*place)], acronyms) for place in copied]
        for each in quantities:
            names = acronyms if each.kind == "unit" else counts
            others.append(((each.start, each.end), as_written_in(each, segment.languages), names))
        for place, written, pool in others:
            if not any(overlap(place, other[:2]) for other in found):
                found.append(StandIn(*place, next(pool, ""), written))
        return sorted(found)

    def _examples(self, runs: Sequence[tuple[int, int, bool]]) -> dict[int, str]:
        """By where they start. A number that the sentence has already could not be told apart.

        Two singulars both get 1, and come back in their order: swapped, they would print the same.
        """
        segment, examples = self._segment, dict[int, str]()
        for start, end, _ in runs:
            if found := _EXAMPLE.fullmatch(segment.text, start, end):
                others = [segment.outside, segment.given, *(shown for *_, shown in segment.digits)]
                others += (number for number in examples.values() if number != "1")
                if found[2] not in re.findall(r"\d+", " ".join(others)):
                    examples[start] = found[2]
        return examples

    def _runs(self) -> list[tuple[int, int, bool]]:
        """The spans that move as one word, and whether they must keep their order."""
        text, spans, runs = self._source.text, self._segment.spans, list[tuple[int, int, bool]]()
        pairs, worded = tag_pairs(spans), {*self._segment.pairs, *self._segment.pairs.values()}
        for index, span in enumerate(spans):
            if index in worded:
                continue
            start, end, is_ordered = (
                span.start,
                spans[pairs.get(index, index)].end,
                span.is_unnumbered,
            )
            if runs and (start < runs[-1][1] or _JOINT.fullmatch(text, runs[-1][1], start)):
                start, last_end, was_ordered = runs.pop()
                end, is_ordered = max(end, last_end), is_ordered or was_ordered
            runs.append((start, end, is_ordered))
        return runs

    def _masked_prefix(self) -> str:
        prefix, unused = self._source.prefix, list(self._stand_ins_by_name.values())
        found: list[StandIn] = []
        for span in protected_spans(prefix):
            fitting = (each for each in unused if prefix.startswith(each.text, span.start))
            if (each := next(fitting, None)) and not (found and span.start < found[-1].end):
                unused.remove(each)
                found.append(each._replace(start=span.start, end=span.start + len(each.text)))
        own_case = _in_own_case(prefix, self._segment.target) if prefix.isupper() else prefix
        return cleaned(Edited(own_case, _edits(own_case, found)).text)

    def _stand_ins_as_terms(self) -> tuple[Term, ...]:
        terms = []
        for stand_in in self._stand_ins_by_name.values():
            if (name := stand_in.name).isalnum():
                start = self._edited.text.index(name, self._edited.forward(stand_in[:2])[0])
                terms.append(Term(name, name, span=(start, start + len(name))))
        return tuple(terms)

    def restored(self, text: str, places: Sequence[Place | None]) -> tuple[str, bool]:
        """The final text, and whether it had each stand-in once and in its order."""
        text = self._finished(text, places)
        found = list(self._stand_ins_in(text))
        stand_ins = [stand_in for _, stand_in in found]
        order = [stand_in for stand_in in stand_ins if stand_in.is_ordered]
        is_whole = sorted(stand_ins) == self.stand_ins and order == sorted(order)
        edits = [self._restoring(match, stand_in) for match, stand_in in found]
        return self._after_prefix(text, edits), is_whole

    def patched(self, text: str, places: Sequence[Place | None]) -> str:
        """The final text, with all that the prefix lacks at its end."""
        text, missing, edits = self._finished(text, places), dict(self._stand_ins_by_name), []
        for match, stand_in in self._stand_ins_in(text):
            if match.start(2) < len(self.request.prefix):
                missing.pop(stand_in.name.upper(), None)
            edits.append((match.start(), match.end(2), ""))
        return " ".join([self._after_prefix(text, edits), *(s.text for s in missing.values())])

    def _finished(self, text: str, places: Sequence[Place | None]) -> str:
        # A heading gains no full stop, but that of "Mio." is its own.
        is_extra = self._adds_stop or (self._is_open and _FULL_STOP.search(text[-5:]))
        marks = (".", "!") if self._adds_stop else (".",)
        is_free = len(text) > len(self.request.prefix) and text.endswith(marks)
        if is_extra and is_free and not any(place and place.end == len(text) for place in places):
            text = text[:-1]
        if self._shouts and self._source.prefix == self._source.prefix.upper():
            kept = {word for place in places if place for word in WORD.findall(place.form)}
            start = len(self.request.prefix)
            return text[:start] + WORD.sub(
                lambda w: w[0] if w[0] in kept else w[0].upper(), text[start:]
            )
        return text

    def _stand_ins_in(self, text: str) -> Iterator[tuple[re.Match[str], StandIn]]:
        """Each with the space on either side of it. A pipeline may have changed its case."""
        if not self._stand_ins_by_name:
            return
        # An example may have one digit, or the ending of an ordinal.
        examples = "".join(rf"(?<![a-z\d]){s.name}(?!\d)|" for s in self.stand_ins if s.is_example)
        names = r"< ?/? ?[a-z]{1,4} ?>|&|(?<![a-z\d])[a-z\d]{2}\d?(?![a-z\d])"
        pattern = f"( ?)({examples}{names})(?=( ?))"
        singulars = (stand_in for stand_in in self.stand_ins if stand_in.name == "1")
        for match in re.finditer(pattern, text, re.IGNORECASE):
            if stand_in := self._stand_ins_by_name.get(match[2].replace(" ", "").upper()):
                yield match, next(singulars, stand_in) if stand_in.name == "1" else stand_in

    def _restoring(self, match: re.Match[str], stand_in: StandIn) -> Edit:
        text, (start, end) = match.string, match.span(2)
        if stand_in.is_example:
            return start, end, stand_in.text
        if not stand_in.name.startswith("<"):  # It loses the spaces that `_edits` gave it.
            before, after = _touches_letters(self._source.text, stand_in.start, stand_in.end)
            start -= bool(before and match[1] and text[start - 2].isalnum())
            end += bool(after and match[3] and text[end + 1 : end + 2].isalnum())
            return start, end, stand_in.text
        # A space belongs outside a pair of tags.
        is_inside_word = all(_touches_letters(text, start, end))
        if stand_in.name.startswith("</"):
            space = " " * bool((match[1] and text[end : end + 1].isalnum()) or is_inside_word)
            return match.start(), end, stand_in.text + space
        space = " " * bool((match[3] and text[start - 1 : start].isalnum()) or is_inside_word)
        return start, end + len(match[3]), space + stand_in.text

    def _after_prefix(self, text: str, edits: Sequence[Edit]) -> str:
        """With the edits made, and the prefix as it was given."""
        done = len(self.request.prefix)
        apart = [(0, done, self._source.prefix)]
        for start, end, replacement in edits:
            if end > done:  # Two neighbours may claim the same space.
                apart.append((max(start, done), end, replacement))
                done = end
        return Edited(text, apart).text


def _is_letter(character: str) -> bool:
    """Or a digit, of a script whose words would run together without a space."""
    return character.isalnum() and not is_unspaced_script(character)


def _touches_letters(text: str, start: int, end: int) -> tuple[bool, bool]:
    return _is_letter(text[start - 1 : start]), _is_letter(text[end : end + 1])


def _edits(text: str, stand_ins: Sequence[StandIn]) -> Iterator[Edit]:
    """Put the stand-ins in, and single spaces between the words."""
    done = 0
    for start, end, name, _, _, is_example in stand_ins:
        if not name.startswith("<"):
            before, after = (False, False) if is_example else _touches_letters(text, start, end)
            name = " " * before + name + " " * after
        elif name.startswith("</") and start > done and text[start - 1] == " ":
            start, name = start - 1, name + " " * text[end : end + 1].isalnum()
        elif not name.startswith("</") and text.startswith(" ", end):
            end, name = end + 1, " " * text[start - 1 : start].isalnum() + name
        yield from _single_spaces(text, (done, start))
        yield start, end, name
        done = end
    yield from _single_spaces(text, (done, len(text)))


def _single_spaces(text: str, span: Span) -> Iterator[Edit]:
    return ((*space.span(), " ") for space in _ODD_SPACE.finditer(text, *span))


def _stressed(segment: Segment) -> Iterator[Span]:
    """Words in capitals for emphasis, which a model would copy, garble or drop.

    A keyword such as SELECT or NULL is a dictionary form, so only inflected words are taken for
    those, and negations that stand alone.
    """
    source, outside = segment.source, segment.outside
    for start, end in segment.words:
        word = outside[start:end]
        if not word.isupper() or segment.is_tied((start, end)) or word in segment.given:
            continue
        lower = word.lower()
        if source.negations(f"{lower} x"):
            is_stressed = not outside[end:].lstrip()[:2].isupper()
        else:
            is_name = source.is_acronym(word) or source.is_plural(lower)
            is_stressed = not is_name and source.listed_lemma(lower) not in (None, lower)
        if is_stressed:
            yield start, end


def _in_own_case(text: str, language: Language) -> str:
    """A text in capitals as it is usually written, and as long as it was. Acronyms stay."""
    words = list(WORD.finditer(text))

    def own_case(word: str) -> str:
        forms = [form for form in (word.lower(), word.capitalize()) if len(form) == len(word)]
        if word == "I" or (len(words) == 1 and len(word) <= ACRONYM_LETTERS):
            return word
        listed = (form for form in forms if language.listed_lemma(form))
        is_word = not language.has_dictionary or len(word) > 2 * ACRONYM_LETTERS
        return next(listed, forms[0] if forms and is_word else word)

    forms = [own_case(word[0]) for word in words]
    forms[:1] = (word[0][0] + form[1:] for word, form in zip(words[:1], forms, strict=False))
    edits = ((w.start(), w.end(), form) for w, form in zip(words, forms, strict=True))
    return Edited(text, edits).text

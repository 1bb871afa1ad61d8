"""Constraints as users write them, and whether a text meets them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from leca.errors import LecaError
from leca.text.vocabulary import EOS, PAD
from leca.text.words import occurrences

MAX_TERMS = 50
_LONGEST_PHRASE = 2000

#: The spellings of a constraint, of which any one will do.
Term = tuple[str, ...]


@dataclass(frozen=True)
class Request:
    """A sentence, the terms that its translation must have, and those it must not."""

    text: str
    terms: tuple[Term, ...] = ()
    avoid: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        text: object,
        constraints: object = (),
        avoid: object = (),
    ) -> Request:
        """Check and tidy values that came from a user. Blank terms are left out."""
        if not isinstance(text, str):
            raise LecaError(f"the text must be a string, not {text!r}")
        terms = [
            _phrases([item] if isinstance(item, str) else item, "a constraint's alternatives")
            for item in _as_list(constraints, "the constraints")
        ]
        request = cls(text, tuple(filter(None, terms)), _phrases(avoid, "the terms to avoid"))
        for kind, count in (
            ("constraints", len(request.terms)),
            ("terms to avoid", len(request.avoid)),
            ("alternatives", max(map(len, request.terms), default=0)),
        ):
            if count > MAX_TERMS:
                raise LecaError(f"{count} {kind}, but the most is {MAX_TERMS}")
        return request

    @classmethod
    def from_tabs(cls, line: str) -> Request:
        """Read ``sentence<TAB>constraint<TAB>constraint``."""
        text, *constraints = line.split("\t")
        return cls.of(text, constraints)

    def allowed_terms(self, anywhere: bool) -> tuple[Term, ...]:
        """The terms, less the spellings that hold something to avoid."""
        allowed = []
        for term in self.terms:
            clashes = {s: found for s in term if (found := first_present(self.avoid, s, anywhere))}
            if len(clashes) == len(term):
                raise LecaError(
                    f"{term[0]!r} is required, but {clashes[term[0]]!r} is to be avoided"
                )
            allowed.append(tuple(spelling for spelling in term if spelling not in clashes))
        return tuple(allowed)


def _as_list(value: object, what: str) -> Sequence[object]:
    if not isinstance(value, list | tuple):
        raise LecaError(f"{what} must be a list, not {value!r}")
    return value


def _phrases(values: object, what: str) -> tuple[str, ...]:
    phrases = []
    for value in _as_list(values, what):
        if not isinstance(value, str):
            raise LecaError(f"{what} must be strings, not {value!r}")
        if set(value.strip()) & set("\n\r\0"):
            raise LecaError(f"the term {value!r} holds a line break or NUL")
        if len(value) > _LONGEST_PHRASE:
            raise LecaError(
                f"a term has {len(value)} characters, but the most is {_LONGEST_PHRASE}"
            )
        phrases.append(value.strip())
    return tuple(dict.fromkeys(filter(None, phrases)))


def terms_of_line(line: str) -> list[str]:
    """The phrases on one line of a constraints file."""
    return [term[0] for term in Request.of("", line.split("\t")).terms]


def first_present(phrases: Iterable[str], text: str, anywhere: bool) -> str | None:
    return next((p for p in phrases if next(occurrences(p, text, anywhere), None)), None)


def locate(terms: Sequence[Term], text: str, anywhere: bool) -> list[tuple[int, int] | None]:
    """Where each term is present. A repeated term needs its own place; others may overlap."""
    seen: Counter[frozenset[str]] = Counter()
    located = []
    for term in terms:
        spans = (span for spelling in term for span in occurrences(spelling, text, anywhere))
        places: list[tuple[int, int]] = []
        for start, end in sorted(spans, key=lambda span: span[1]):
            if not places or start >= places[-1][1]:
                places.append((start, end))
        repeat = seen[frozenset(term)]
        seen[frozenset(term)] += 1
        located.append(places[repeat] if repeat < len(places) else None)
    return located


def pack(source: Sequence[int], terms: Iterable[Sequence[int]], sep: int) -> list[int]:
    """Equation 4 of the LeCA paper: ``X <sep> C1 <sep> C2 … <eos>``. `source` has no end token."""
    return [*source, *(id_ for term in terms for id_ in (sep, *term)), EOS]


def unpack(packed: Iterable[int], sep: int) -> tuple[list[int], list[list[int]]]:
    """The source and terms that `pack` put together. Padding is left out."""
    parts: list[list[int]] = [[]]
    for id_ in packed:
        if id_ == sep:
            parts.append([])
        elif id_ not in (PAD, EOS):
            parts[-1].append(id_)
    return parts[0], parts[1:]

"""A term, and a sentence with its terms, as users give them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from leca.errors import LecaError
from leca.text.words import Span, first_present, is_unspaced

MAX_TERMS = 50
LONGEST_PHRASE, LONGEST_TEXT = 2000, 1_000_000
#: How a translation addresses its reader: *Sie* or *du*. The first is the default.
FORMAL, INFORMAL = FORMALITIES = "formal", "informal"
_SURROGATE = re.compile("[\ud800-\udfff]")
_KEYS = ("source", "target", "inflect")


@dataclass(frozen=True)
class Term:
    """Something that a translation must have."""

    #: A phrase, or several of which any one will do.
    target: str | Sequence[str]
    #: The words of the sentence that it translates, if those are known.
    source: str | None = None
    #: Whether `target` is a dictionary form, of which any inflected form will do.
    inflect: bool = False
    #: Where `source` stands in the sentence, in characters.
    span: Span | None = None
    #: Whether a lowercase target takes a capital as a sentence's first word.
    capitalise: bool = False
    #: Whether `source` is the plural of the word that a glossary lists.
    plural: bool = False
    #: Targets, each with the gender that a glossary gives it.
    genders: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        given = [self.target] if isinstance(self.target, str) else self.target
        object.__setattr__(self, "target", _phrases(given, "a constraint's alternatives"))
        if self.source is not None and not (isinstance(self.source, str) and self.source.strip()):
            raise LecaError(f"a term's source must be words of the sentence, not {self.source!r}")
        if not isinstance(self.inflect, bool):
            raise LecaError(f"a term's inflect must be true or false, not {self.inflect!r}")
        if self.span and not self.source:
            raise LecaError("a term with a span needs its source")

    @classmethod
    def of(cls, value: Any) -> Term:
        """From a phrase, a list of phrases, or a mapping with `target`, `source` and `inflect`."""
        if not isinstance(value, Mapping):
            return value if isinstance(value, Term) else cls(value)
        if unknown := [key for key in value if key not in _KEYS]:
            raise LecaError(f"a term has no key {unknown[0]!r}; its keys are {', '.join(_KEYS)}")
        if "target" not in value:
            raise LecaError('a term needs its target: {"source": "dog", "target": "Hund"}')
        return cls(**value)

    @property
    def is_plain(self) -> bool:
        """Whether it is just a string to use, as in the paper."""
        return not (self.source or self.inflect)

    @property
    def spellings(self) -> tuple[str, ...]:
        return tuple(self.target)

    def gender_of(self, spelling: str) -> str | None:
        """None also where the glossary gives it two."""
        genders = {gender for target, gender in self.genders if target == spelling}
        return genders.pop() if len(genders) == 1 else None

    @property
    def capitals(self) -> tuple[str, ...]:
        """The further spellings that count only as a sentence's first word."""
        spellings = self.spellings if self.capitalise else ()
        return tuple(c for c in map(capitalised, spellings) if c not in spellings)


def capitalised(phrase: str) -> str:
    """As it would open a sentence. ``iPhone`` and ``mRNA`` stay as they are."""
    is_lowercase = phrase[0].islower() and re.split("[ -]", phrase)[0].islower()
    return phrase[0].title() + phrase[1:] if is_lowercase else phrase


@dataclass(frozen=True)
class Request:
    """A sentence, the terms that its translation must have, and those it must not."""

    text: str
    terms: tuple[Term, ...] = ()
    avoid: tuple[str, ...] = ()
    #: The caller's own name for it, which ``--json`` echoes.
    id: object = field(default=None, compare=False)
    #: How the translation must begin. It may end in mid-word.
    prefix: str = ""
    formality: str = FORMAL

    def __post_init__(self) -> None:
        if self.formality not in FORMALITIES:
            raise LecaError(f"formality must be {' or '.join(FORMALITIES)}, not {self.formality!r}")
        for text in (self.text, self.prefix):
            refuse_long(text)
            if not text.isascii() and _SURROGATE.search(text):
                raise LecaError("the text holds a lone surrogate, which is not Unicode")

    @property
    def is_sentence(self) -> bool:
        """A text that begins in lowercase is a fragment, whose translation takes no capital."""
        return not self.text.lstrip()[:1].islower()

    @classmethod
    def of(
        cls,
        text: object,
        constraints: object = (),
        avoid: object = (),
        prefix: object = "",
        formality: str = FORMAL,
    ) -> Request:
        """Check and tidy values that came from a user. Blank terms are left out."""
        if not isinstance(text, str):
            raise LecaError(f"the text must be a string, not {text!r}")
        if not isinstance(prefix, str):
            raise LecaError(f"the prefix must be a string, not {prefix!r}")
        terms = map(Term.of, _as_list(constraints, "the constraints"))
        avoided = map(_composed, _phrases(avoid, "the terms to avoid"))
        required = tuple(term for term in terms if term.spellings)
        request = cls(text, required, tuple(avoided), prefix=prefix, formality=formality)
        for kind, count in (
            ("constraints", len(request.terms)),
            ("terms to avoid", len(request.avoid)),
            ("alternatives", max((len(term.spellings) for term in request.terms), default=0)),
        ):
            if count > MAX_TERMS:
                raise LecaError(f"{count} {kind}, but the most is {MAX_TERMS}")
        return request

    @classmethod
    def from_tabs(cls, line: str) -> Request:
        """Read ``sentence<TAB>constraint<TAB>constraint``."""
        text, *constraints = line.split("\t")
        return cls.of(text, constraints)

    def without_clashes(self, language: str) -> Request:
        """Drop the spellings that hold something to avoid, or refuse a term that has no other."""
        if len(self.terms) > MAX_TERMS:  # Only a glossary gets past `of` with so many.
            raise LecaError(
                f"a sentence has {len(self.terms)} terms with the glossary's, but the most is "
                f"{MAX_TERMS}; keep the longest with --most-terms"
            )
        if not self.avoid:
            return self
        terms, anywhere = [], is_unspaced(language)
        if banned := first_present(self.avoid, self.prefix + "x", anywhere):
            raise LecaError(f"the prefix has {banned!r}, which is to be avoided")
        for term in self.terms:
            clashes = {s: first_present(self.avoid, _composed(s), anywhere) for s in term.target}
            allowed = [spelling for spelling, clash in clashes.items() if clash is None]
            if not allowed:
                first = term.spellings[0]
                raise LecaError(f"{first!r} is required, but {clashes[first]!r} is to be avoided")
            terms.append(replace(term, target=allowed))
        return replace(self, terms=tuple(terms))


def refuse_long(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise LecaError(f"{len(text):,} characters in one text, but the most is {LONGEST_TEXT:,}")


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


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
        if len(value) > LONGEST_PHRASE:
            raise LecaError(f"a term has {len(value)} characters, but the most is {LONGEST_PHRASE}")
        phrases.append(value.strip())
    return tuple(dict.fromkeys(filter(None, phrases)))

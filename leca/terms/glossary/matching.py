"""Finding a glossary's entries in a sentence, and turning them into that sentence's terms."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import regex

from leca.errors import LecaError
from leca.terms.glossary.entries import Entry, Gathered, tidied
from leca.terms.glossary.options import GlossaryOptions
from leca.terms.glossary.reading import read_glossary
from leca.terms.term import Request, Term, capitalised
from leca.text.words import first_present, is_chinese

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー"
_SPACED_WORD = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+", regex.V1)
#: A word, or any one other character. A match begins and ends with these.
_TOKEN = regex.compile(rf"{_SPACED_WORD.pattern}|\S", regex.V1)
#: Lowercasing İ would add a character, and so shift every later place.
_ALIKE = str.maketrans("’‘‐‑İ", "''--I")
#: Up to this length, a word in capitals is likelier an acronym (WHO, US) than a shouted word.
_ACRONYM_LETTERS = 4
_PLURALS = (
    ("s", ""),
    ("ses", "s"),
    ("xes", "x"),
    ("zes", "z"),
    ("hes", "h"),
    ("oes", "o"),
    ("ies", "y"),
)
_DEFAULTS = GlossaryOptions()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Entries form no cycles, and searching them for some takes a third of the time to load."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Match(NamedTuple):
    start: int
    end: int
    entry: Entry


class Glossary:
    """Make one with `load` or `of`. It never changes, so threads may share it."""

    def __init__(self, gathered: Gathered) -> None:
        self.entries: Sequence[Entry] = tuple(gathered.entries.values())
        #: What was skipped or decided in reading the file, a line for each.
        self.notes: Sequence[str] = tuple(gathered.account())
        self.options = gathered.options

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        source: str,
        target: str,
        options: GlossaryOptions = _DEFAULTS,
    ) -> Glossary:
        """Read TSV, CSV, a ``source = target`` list, XLSX, TBX or TMX, for two languages."""
        with _collector_paused():
            return cls(read_glossary(Path(path), source, target, options))

    @classmethod
    def of(
        cls, entries: Mapping[str, str | Sequence[str]], options: GlossaryOptions = _DEFAULTS
    ) -> Glossary:
        """From a mapping of each source to its target, or to several of which any will do."""
        gathered = Gathered(options)
        for number, (source, own) in enumerate(entries.items(), 1):
            targets: Any = [own] if isinstance(own, str) else own
            is_list = isinstance(targets, list | tuple)
            if not (is_list and all(isinstance(term, str) for term in (source, *targets))):
                raise LecaError(f"a glossary maps text to text, not {source!r} to {own!r}")
            gathered.add(number, [source], targets)
            if gathered.skipped:
                raise LecaError(f"the glossary's entry {source!r} has {min(gathered.skipped)}")
        return cls(gathered)

    @cached_property
    @_collector_paused()
    def _index(self) -> tuple[dict[str, list[Entry]], dict[str, int]]:
        """The entries by lowercased source, and the most tokens that each first token leads."""
        entries: dict[str, list[Entry]] = {}
        longest: dict[str, int] = {}
        for entry in self.entries:
            key = _alike(entry.source).lower()
            entries.setdefault(key, []).append(entry)
            if not (key.isascii() and key.isalnum()):
                tokens = _TOKEN.findall(key)
                longest[tokens[0]] = max(longest.get(tokens[0], 1), len(tokens))
        return entries, longest

    def matches(self, text: str) -> list[Match]:
        """The matches in `tidied(text)`, from left to right. Of overlapping ones, the longest."""
        text = _alike(tidied(text))
        lower, (entries, longest) = text.lower(), self._index
        spans = [token.span() for token in _TOKEN.finditer(lower)]
        found = []
        for index, (start, first_end) in enumerate(spans):
            for _, end in spans[index : index + longest.get(lower[start:first_end], 1)]:
                if (lower[start:end] in entries or self.options.plurals) and not (
                    _touches_word(text, start, end)
                ):
                    own = self._entry(text[start:end], shouted=text.isupper())
                    found += [Match(start, end, own)] if own else []
        kept: list[Match] = []
        taken = bytearray(len(text))
        for match in sorted(found, key=lambda match: match.start - match.end):
            if not any(taken[match.start : match.end]):
                taken[match.start : match.end] = b"\1" * (match.end - match.start)
                kept.append(match)
        return sorted(kept[: self.options.most_terms])

    def _entry(self, phrase: str, shouted: bool) -> Entry | None:
        for form in _singulars(phrase) if self.options.plurals else (phrase,):
            own = self._index[0].get(form.lower(), ())
            fitting = [entry for entry in own if _case_fits(_alike(entry.source), form, shouted)]
            if fitting:
                return max(fitting, key=lambda entry: sum(map(str.isupper, entry.source)))
        return None

    def applied(self, request: Request, languages: tuple[str, str]) -> Request:
        """`request` with the terms that its text calls for. The terms that it has come first."""
        anywhere, text = is_chinese(languages[1]), request.text
        given = [spelling for term in request.terms for spelling in term.spellings]
        matches, terms = self.matches(text), list(request.terms)
        is_sentence = not text.lstrip()[:1].islower()
        for start, end, entry in matches:
            targets = [t for t in entry.targets if not first_present(request.avoid, t, anywhere)]
            if targets and set(targets).isdisjoint(given):
                terms.append(Term(targets, text[start:end], False, (start, end), is_sentence))
        # What one entry deprecates may be, or be part of, what another one needs.
        needed = "\n".join(form for term in terms for form in term.spellings + term.capitals)
        deprecated = [phrase for match in matches for phrase in match.entry.avoid]
        avoid = [
            phrase
            for phrase in (*deprecated, *map(capitalised, deprecated))
            if not first_present([phrase], needed, anywhere)
        ]
        return Request(text, tuple(terms), tuple(dict.fromkeys([*request.avoid, *avoid])))


def _alike(text: str) -> str:
    return text if text.isascii() else text.translate(_ALIKE)


def _touches_word(text: str, start: int, end: int) -> bool:
    """As ``.NET`` does in ``ASP.NET``. Between tokens, that takes punctuation at an end."""
    edges = (text[start], text[start - 1 : start]), (text[end - 1], text[end : end + 1])
    return any(not own.isalnum() and _SPACED_WORD.match(beside) for own, beside in edges)


def _singulars(phrase: str) -> Iterator[str]:
    yield phrase
    for plural, singular in _PLURALS:
        if phrase.lower().endswith(plural) and len(phrase) > len(plural) + 1:
            yield phrase[: -len(plural)] + singular


def _case_fits(source: str, phrase: str, shouted: bool) -> bool:
    """A word with capitals must match exactly. A lowercase one may have gained some."""
    return source == phrase or all(
        own == found
        or (own.islower() and (shouted or len(phrase) > _ACRONYM_LETTERS or found[1:] == own[1:]))
        for own, found in zip(source.split(" "), phrase.split(" "), strict=True)
    )

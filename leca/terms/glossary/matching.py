"""Finding a glossary's entries in a sentence, and turning them into that sentence's terms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import regex

from leca.collector import collector_paused
from leca.errors import LecaError
from leca.languages import Language, language_of
from leca.languages.base import GENDERS
from leca.terms.glossary import grammar
from leca.terms.glossary.entries import Entry, Gathered, tidied
from leca.terms.glossary.options import GlossaryOptions
from leca.terms.glossary.reading import read_glossary
from leca.terms.protected import protected_spans
from leca.terms.term import Request, Term
from leca.text.words import UNSPACED, common_length, first_present, is_unspaced, overlap

_LETTERS = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+"
#: With any soft hyphens and other invisible characters inside it.
_SPACED_WORD = regex.compile(rf"{_LETTERS}(?:\p{{Cf}}+{_LETTERS})*", regex.V1)
#: A word, or any one other character. A match begins and ends with these.
_TOKEN = regex.compile(rf"{_SPACED_WORD.pattern}|\S\p{{M}}*", regex.V1)
_SPACED_TOKEN = regex.compile(rf" ?(?:{_TOKEN.pattern})", regex.V1)
#: Lowercasing İ would add a character.
_ALIKE = str.maketrans("’‘‐‑İ", "''--I")
#: A longer source is a phrase with a grammar of its own, and has no one part of speech.
_WORDS_OF_A_PHRASE = 2
_DEFAULTS = GlossaryOptions()


class Match(NamedTuple):
    start: int
    end: int
    entry: Entry


class _Token(NamedTuple):
    start: int
    end: int
    #: Tidied as entries are.
    text: str
    #: One space if white space precedes it, or else nothing.
    gap: str


#: A trie of the entries' lowercased tokens, each with its gap. The entries stand under "".
_Node = dict[str, Any]


class Glossary:
    """Make one with `load` or `of`. It never changes, so threads may share it."""

    def __init__(self, gathered: Gathered, language: str | None = None) -> None:
        #: The language of its sources, if it was read from a file.
        self.language = language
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
        with collector_paused():
            return cls(read_glossary(Path(path), source, target, options), source)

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

    @classmethod
    def merged(cls, glossaries: Sequence[Glossary]) -> Glossary:
        """All their entries. For one source, the later targets replace the earlier ones."""
        if len(glossaries) == 1:
            return glossaries[0]
        gathered = Gathered(glossaries[-1].options)
        for entry in (entry for glossary in glossaries for entry in glossary.entries):
            if earlier := gathered.entries.get(entry.source):
                kept = tuple(target for target in earlier.targets if target not in entry.avoid)
                avoid = (phrase for phrase in earlier.avoid if phrase not in entry.targets)
                entry = (entry if entry.targets else earlier._replace(targets=kept))._replace(
                    avoid=tuple(dict.fromkeys([*avoid, *entry.avoid]))
                )
            gathered.entries[entry.source] = entry
        return cls(gathered, glossaries[-1].language)

    @cached_property
    @collector_paused()
    def _trie(self) -> _Node:
        root: _Node = {}
        for entry in self.entries:
            node = root
            for key in _tokens_of_entry(_alike(entry.source).lower()):
                node = node.setdefault(key, {})
            node.setdefault("", []).append(entry)
        return root

    def matches(self, text: str, language: str = "en") -> list[Match]:
        """The matches from left to right. Of overlapping ones, the longest.

        None begins or ends inside a protected span, such as a tag, or an identifier.
        `language` is the text's, for a glossary that does not know its own.
        """
        rules = language_of(self.language or language)
        tokens, shouted = list(_tokens(text)), text.isupper()
        keys = [self._keys(token.text, rules) for token in tokens]
        whole = [*(span[:2] for span in protected_spans(text)), *rules.identifiers(text)]
        inner = {place for start, end in whole for place in range(start + 1, end)}
        found = []
        for first in range(len(tokens)):
            nodes, last = [self._trie] * (tokens[first].start not in inner), first
            while nodes and last < len(tokens):
                gap = tokens[last].gap if last > first else ""
                nodes = [n[gap + key] for n in nodes for key in keys[last] if gap + key in n]
                entries = [entry for node in nodes for entry in node.get("", ())]
                is_whole = entries and tokens[last].end not in inner
                if is_whole and not _is_inside_word(tokens, first, last, rules):
                    words = [token.text for token in tokens[first : last + 1]]
                    if entry := _best_entry(entries, words, shouted, rules):
                        found.append(Match(tokens[first].start, tokens[last].end, entry))
                last += 1
        kept: list[Match] = []
        taken = bytearray(len(text))
        for match in sorted(found, key=lambda match: match.start - match.end):
            if not any(taken[match.start : match.end]):
                taken[match.start : match.end] = b"\1" * (match.end - match.start)
                kept.append(match)
        return sorted(kept[: self.options.most_terms])

    def _keys(self, word: str, rules: Language) -> list[str]:
        """The lowercased words of which `word` may be a form."""
        keys = {word.lower()}
        is_plural = self.options.plurals and rules.is_plural(word)
        if (is_plural or not self.options.exact) and word.lower() not in rules.uninflected:
            for reading in (word, word.lower()):
                keys.update(map(str.lower, rules.lemmas_of(reading, homographs=False)))
        return sorted(keys)

    def applied(self, request: Request, languages: tuple[str, str]) -> Request:
        """`request` with the terms that its text calls for. The terms that it has win."""
        anywhere, text = is_unspaced(languages[1]), request.text
        given = {s for term in request.terms if not term.span for s in term.spellings}
        taken = [term.span for term in request.terms if term.span]
        found, terms = self.matches(text, languages[0]), list(request.terms)
        matches = list(filter(None, (_fitting(match, text, languages) for match in found)))
        for start, end, entry in matches:
            source, translated = text[start:end], not _is_kept(entry)
            targets = [
                target
                for target in (entry.targets if translated else [tidied(source)])
                if not first_present(request.avoid, target, anywhere)
            ]
            is_free = not any(overlap((start, end), span) for span in taken)
            if targets and is_free and given.isdisjoint([*targets, *entry.targets]):
                inflect = translated and not self.options.exact
                capitalise = translated and request.is_sentence
                plural = bool(inflect and _is_plural(source, entry, languages[0]))
                genders = tuple(pair for pair in entry.grammar if pair[1] in GENDERS)
                terms.append(
                    Term(targets, source, inflect, (start, end), capitalise, plural, genders)
                )
        # What one entry deprecates may be, or be part of, what another one needs.
        needed = "\n".join(spelling for term in terms for spelling in term.spellings)
        deprecated = [phrase for match in matches for phrase in match.entry.avoid]
        avoid = [phrase for phrase in deprecated if not first_present([phrase], needed, anywhere)]
        avoid = list(dict.fromkeys([*request.avoid, *avoid]))
        return replace(request, terms=tuple(terms), avoid=tuple(avoid))


def _fitting(match: Match, text: str, languages: tuple[str, str]) -> Match | None:
    """With only the targets that can stand there. None if they are another part of speech."""
    entry, (source, target) = match.entry, map(language_of, languages)
    if source.is_pronoun(entry.source):  # "Your" is Ihr or Ihre. What it forbids still counts.
        return match._replace(entry=entry._replace(targets=()))
    if _is_kept(entry) or not entry.targets or len(entry.source.split()) > _WORDS_OF_A_PHRASE:
        return match
    usage = source.usage_of(text, (match.start, match.end), entry.source)
    targets = tuple(t for t in entry.targets if grammar.fits(t, entry.labels_of(t), usage, target))
    return match._replace(entry=entry._replace(targets=targets)) if targets else None


def _is_plural(source: str, entry: Entry, language: str) -> bool:
    is_inflected = source.split()[-1].lower() != entry.source.split()[-1].lower()
    return is_inflected and bool(language_of(language).is_plural(source))


def _is_kept(entry: Entry) -> bool:
    """Whether the entry says "do not translate"."""
    return entry.targets == (entry.source,)


def _alike(text: str) -> str:
    return text if text.isascii() else text.translate(_ALIKE)


def _tokens_of_entry(source: str) -> list[str]:
    """Each with the space before it."""
    return [source] if source.isascii() and source.isalnum() else _SPACED_TOKEN.findall(source)


def _tokens(text: str) -> Iterator[_Token]:
    end = 0
    for match in _TOKEN.finditer(text):
        if word := _alike(tidied(match[0])):
            spaced = any(map(str.isspace, text[end : match.start()]))
            yield _Token(match.start(), match.end(), word, " " * spaced)
            end = match.end()


def _is_inside_word(tokens: Sequence[_Token], first: int, last: int, rules: Language) -> bool:
    """Whether punctuation ties the tokens from `first` to `last` into another word."""
    for edge, step in ((first, -1), (last, 1)):
        attached = []  # The next two tokens outwards, as far as no space parts them.
        for index in (edge + step, edge + 2 * step):
            if not 0 <= index < len(tokens) or tokens[max(index, index - step)].gap:
                break
            attached.append(tokens[index].text.lower())
        word, (joint, other) = tokens[edge].text.lower(), [*attached, "", ""][:2]
        if not word[0].isalnum() and _SPACED_WORD.match(joint):  # .NET, in ASP.NET
            return True
        if _SPACED_WORD.match(other) and rules.joins_into_word(word, joint, other, step > 0):
            return True
    return False


def _best_entry(
    entries: Sequence[Entry], words: Sequence[str], shouted: bool, rules: Language
) -> Entry | None:
    """The entry that fits `words` with the fewest of them inflected, then the most capitals."""
    capitals_fit = shouted or len(words) > 1 or not rules.is_acronym(words[0].removesuffix("s"))
    ranked = []
    for entry in entries:
        lemmas = map(str.lstrip, _tokens_of_entry(_alike(entry.source)))
        pairs = list(zip(lemmas, words, strict=True))
        inflected = [word.lower() for lemma, word in pairs if lemma.lower() != word.lower()]
        # "drove" is no drive, if the target's capital shows that the noun is meant.
        is_noun = all(target.split()[-1][0].isupper() for target in entry.targets or entry.avoid)
        if is_noun and False in map(rules.is_plural, inflected):
            continue
        if inflected and _is_kept(entry):  # "Name = Name" does not say to keep "Names".
            continue
        if all(_case_fits(lemma, word, capitals_fit) for lemma, word in pairs):
            ranked.append((len(inflected), -sum(map(str.isupper, entry.source)), entry))
    return min(ranked, key=lambda rank: rank[:2])[2] if ranked else None


def _case_fits(lemma: str, word: str, capitals_fit: bool) -> bool:
    """A lowercase entry may have gained capitals. One with capitals keeps them, or is shouted."""
    if lemma.islower():
        return capitals_fit or word[1:] == word[1:].lower()
    shared = max(1, common_length(lemma.lower(), word.lower()))
    return lemma[:shared] == word[:shared] or (capitals_fit and word.isupper())

"""Glossaries that come with a request. The client keeps them, and the server does not."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from leca.errors import LecaError
from leca.terms.glossary import Entry, Glossary, GlossaryOptions
from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.grammar import LABELS
from leca.terms.glossary.reading import read_glossary

#: They are indexed anew for each request.
MOST_ENTRIES = 20_000
#: The options that an upload may bring. They describe its file.
_FILE_OPTIONS = ("columns", "separator", "encoding", "sheet", "synonyms")
_FILE_SWITCHES = ("no_header", "keep_untranslated")
_KEYS = ("source", "target", "avoid")
_SHAPE = 'a glossary is {"dog": "Hund"}, or [{"source": "dog", "target": ["Hund"], "avoid": []}]'


def entry_fields(entry: Entry) -> dict[str, Any]:
    fields = {"source": entry.source, "target": entry.targets, "avoid": entry.avoid}
    return fields | ({"grammar": dict(entry.grammar)} if entry.grammar else {})


def read_upload(
    content: bytes, query: Mapping[str, str], languages: tuple[str, str]
) -> dict[str, Any]:
    """A file's entries, as the field ``glossary`` takes them, and the reader's notes."""
    given: dict[str, Any] = {name: query[name] for name in _FILE_OPTIONS if name in query}
    given |= {name: query.get(name) in ("1", "on", "true") for name in _FILE_SWITCHES}
    name = Path(query.get("name") or "the glossary")
    gathered = read_glossary(name, *languages, GlossaryOptions(**given), content)
    _check_size(len(gathered.entries))
    entries = list(map(entry_fields, gathered.entries.values()))
    return {"entries": entries, "notes": gathered.account()}


def combined(
    given: object,
    standing: Glossary | None,
    texts: Iterable[str],
    options: GlossaryOptions,
    language: str,
) -> Glossary:
    """A request's entries, and those of the server's that `texts` need. The request's win."""
    if isinstance(given, dict):
        given = [{"source": source, "target": target} for source, target in given.items()]
    if not isinstance(given, list):
        raise LecaError(_SHAPE)
    _check_size(len(given))
    gathered = Gathered(replace(options, synonyms=None, keep_untranslated=False))
    for number, entry in enumerate(given, 1):
        if not (isinstance(entry, dict) and entry.keys() <= {*_KEYS, "grammar"}):
            raise LecaError(_SHAPE)
        sources, targets, avoid = (_phrases(entry.get(key)) for key in _KEYS)
        gathered.add(number, sources, targets, avoid, _labels(entry.get("grammar", {})))
        if gathered.skipped:
            raise LecaError(f"entry {number} of the glossary has {min(gathered.skipped)}")
    if standing is not None:
        own = set(map(str.lower, gathered.entries))
        for entry in (match.entry for text in texts for match in standing.matches(text)):
            if entry.source.lower() not in own:
                gathered.entries[entry.source] = entry
    return Glossary(gathered, language)


def _phrases(value: object) -> list[str]:
    phrases = [] if value is None else [value] if isinstance(value, str) else value
    if not (isinstance(phrases, list) and all(isinstance(phrase, str) for phrase in phrases)):
        raise LecaError(_SHAPE)
    return phrases


def _labels(value: object) -> dict[str, str]:
    if not (isinstance(value, dict) and all(label in LABELS for label in value.values())):
        raise LecaError(f"an entry's grammar maps its targets to one of {', '.join(LABELS)}")
    return value


def _check_size(entries: int) -> None:
    if entries > MOST_ENTRIES:
        cause = f"the glossary has {entries:,} entries, but the most is {MOST_ENTRIES:,}"
        raise HTTPException(413, f"{cause}; give it to `leca serve --glossary`")

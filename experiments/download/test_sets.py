"""Software text to score on. No shipped model is trained on any of it."""

from __future__ import annotations

import ast
import hashlib
import json
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from babel.messages.mofile import read_mo

from experiments.download.debian import output_of
from experiments.download.fetching import Fetcher

WMT25 = (
    "https://raw.githubusercontent.com/wmt-conference/wmt25-terminology"
    "/3ac137d/ranking/references/track1/full_data.ende.jsonl"
)
_WEBLATE, _STRINGS, _MOST_WORDS = "weblate==5.10", 1000, 40
_SAP = (
    "https://raw.githubusercontent.com/SAP/software-documentation-data-set-for-machine-translation"
    "/f416c25/term_postedits/test_data"
)


def interface_strings(language: str) -> Iterator[tuple[str, Iterable[str]]]:
    """Weblate's single lines without a context or a plural, in the order of their SHA-1."""
    with tempfile.TemporaryDirectory() as scratch:
        pip = sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"
        output_of(Path(scratch), *pip, "--python-version=3.11", _WEBLATE)
        [wheel] = Path(scratch).glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            catalogue = read_mo(archive.open(f"weblate/locale/{language}/LC_MESSAGES/django.mo"))
    pairs = [
        (source.strip(), target.strip())
        for message in catalogue
        if isinstance(source := message.id, str) and isinstance(target := message.string, str)
        if source and not message.context and (source + target).isprintable()
        if len(source.split()) <= _MOST_WORDS
    ]
    pairs.sort(key=lambda pair: _hash(pair[0]))
    for split, own in (("valid", pairs[:_STRINGS]), ("test", pairs[_STRINGS : 2 * _STRINGS])):
        yield f"{split}.en", [source for source, _ in own]
        yield f"{split}.{language}", [target for _, target in own]


def sap_terms(fetcher: Fetcher) -> Iterator[tuple[str, Iterable[str]]]:
    """SAP's post-edits with a term, in the form of WMT25's set and without its sentences."""
    taken = {json.loads(line)["en"] for line in fetcher.lines(WMT25)}
    for language in ("de", "fr"):
        stem, rows = f"{_SAP}/en{language}/term_postedits.test.en{language}", {}
        files = (fetcher.lines(f"{stem}.{part}") for part in ("src", "pe", "terms"))
        for source, target, triples in zip(*files, strict=True):
            terms = {
                found[0]: edited
                for term, _, edited in ast.literal_eval(triples)
                if (found := re.search(rf"\b{re.escape(term)}s?\b", source, re.I))
            }
            if terms and source not in taken:
                row = {"en": source, language: target, "proper": terms}
                rows[source] = json.dumps(row, ensure_ascii=False)
        lines = [rows[source] for source in sorted(rows, key=_hash)]
        # German's test set is WMT25's.
        half = len(lines) // 2 if language == "fr" else len(lines)
        yield f"valid.{language}.jsonl", lines[:half]
        if lines[half:]:
            yield f"test.{language}.jsonl", lines[half:]


def _hash(text: str) -> bytes:
    return hashlib.sha1(text.encode()).digest()

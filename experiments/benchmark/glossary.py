"""What a large glossary costs, and whether real ones come out in real news."""

from __future__ import annotations

import csv
import random
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any

import openpyxl

from experiments.benchmark.corpora import SEED, corpus_folder
from experiments.timing import timed
from leca.documents.paragraphs import Paragraph
from leca.terms.glossary import Glossary
from leca.terms.presence import locate
from leca.terms.term import Request
from leca.text.files import read_lines
from leca.text.words import words_of
from leca.translator import Translator

_ENTRIES, _LARGE_GLOSSARY_LINES = 100_000, 300
_REAL = ("tico19-google-en-de.csv", "tico19-facebook-en-de.csv", "weblate-de.tbx")
_CONCEPT = (
    '<termEntry><langSet xml:lang="en"><tig><term>{}</term></tig></langSet>'
    '<langSet xml:lang="de"><tig><term>{}</term></tig></langSet></termEntry>\n'
)


def measure() -> dict[str, Any]:
    news = list(read_lines(corpus_folder("ntrex") / "test.en"))
    translator = Translator.load("bundled")
    load_seconds = {}
    with TemporaryDirectory() as scratch:
        for path in _write_all(_large_entries(news), Path(scratch)):
            large, load_seconds[path.name] = timed(partial(_indexed, path))
    documents = {"the large one": _translated(translator, large, news[:_LARGE_GLOSSARY_LINES])}
    for name in _REAL:
        path = corpus_folder("ntrex").parent / "glossaries" / name
        if path.exists():
            documents[name] = _translated(translator, Glossary.load(path, "en", "de"), news)
    return {"entries": len(large.entries), "load_seconds": load_seconds, "documents": documents}


def _indexed(path: Path) -> Glossary:
    glossary = Glossary.load(path, "en", "de")
    glossary.matches("The first match builds the index.")
    return glossary


def _large_entries(news: list[str]) -> list[tuple[str, str]]:
    rng = random.Random(SEED)

    def word() -> str:
        return "".join(rng.choices(ascii_lowercase, k=rng.randint(4, 10)))

    real = sorted({w for line in news for w in words_of(line) if len(w) > 5 and w.isalpha()})
    entries = {source: source.title() for source in real[::10]}
    while len(entries) < _ENTRIES:
        entries[" ".join(word() for _ in range(rng.randint(1, 3)))] = f"{word().title()}ö"
    return list(entries.items())


def _write_all(entries: list[tuple[str, str]], folder: Path) -> list[Path]:
    rows, paths = [("en", "de"), *entries], [folder / name for name in ("XLSX", "TBX", "CSV")]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(paths[0])
    body = "".join(_CONCEPT.format(*entry) for entry in entries)
    paths[1].write_text(f"<martif><text><body>{body}</body></text></martif>", "utf-8")
    with paths[2].open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)
    return paths


def _translated(translator: Translator, glossary: Glossary, lines: list[str]) -> dict[str, Any]:
    results, seconds = timed(lambda: translator.translate(lines, glossary=glossary))
    paragraphs, matching = timed(
        lambda: [Paragraph.of(Request(line), ("en", "de"), glossary, True) for line in lines]
    )
    places = [
        place
        for paragraph, result in zip(paragraphs, results, strict=True)
        for place in locate(paragraph.request.terms, result.text, "de")
    ]
    return {
        "lines": len(results),
        "terms": len(places),
        "present": sum(map(bool, places)),
        "seconds": seconds,
        "matching_share": matching / seconds,
    }

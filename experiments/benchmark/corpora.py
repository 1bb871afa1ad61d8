"""The test sets that the measurements share."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from experiments import ROOT
from leca.errors import LecaError
from leca.evaluation.constraint_sets import WordSplitter, draw_constraints
from leca.terms.term import Request, Term
from leca.text.files import read_lines, read_parallel

SEED = 1
EXAMPLES = ROOT / "examples"
#: In a short text, fewer words are function words.
_FREQUENT_WORDS, _FREQUENT_WRITTEN_WORDS = 100, 40


@dataclass(frozen=True)
class Sample:
    requests: list[Request]
    references: list[str]

    @property
    def terms(self) -> list[tuple[Term, ...]]:
        return [request.terms for request in self.requests]

    def without_terms(self) -> Sample:
        return replace(self, requests=[Request(request.text) for request in self.requests])

    def first(self, count: int) -> Sample:
        return Sample(self.requests[:count], self.references[:count])

    def every(self, step: int) -> Sample:
        return Sample(self.requests[::step], self.references[::step])

    def spread(self, count: int) -> Sample:
        """`count` sentences, at even distances."""
        return self.every(len(self.requests) // count).first(count)

    def joined(self, size: int) -> Sample:
        """Every `size` sentences as one input, with all their terms."""
        starts = range(0, len(self.requests) - size + 1, size)
        groups = [self.requests[start : start + size] for start in starts]
        requests = [
            Request(" ".join(r.text for r in group), tuple(t for r in group for t in r.terms))
            for group in groups
        ]
        return Sample(requests, [" ".join(self.references[i : i + size]) for i in starts])


def corpus_folder(name: str) -> Path:
    folder = Path(os.environ.get("LECA_DATA", "")) / name
    if not folder.is_dir():
        raise LecaError(f"set LECA_DATA to the folder that holds {name}/ (see docs/data.md)")
    return folder


def with_reference_constraints(folder: Path, split: str, language: str = "de") -> Sample:
    """Pairs from English, with the terms of ``leca constraints reference --train``."""
    sources, references = zip(
        *read_parallel(folder / f"{split}.en", folder / f"{split}.{language}"), strict=True
    )
    training = read_lines(folder / f"train.{language}")
    return _with_drawn_terms(sources, references, training, _FREQUENT_WORDS)


def without_constraints(folder: Path, split: str, language: str = "de") -> Sample:
    pairs = list(read_parallel(folder / f"{split}.en", folder / f"{split}.{language}"))
    return Sample([Request(pair[0]) for pair in pairs], [pair[1] for pair in pairs])


def written_sample(name: str, sentences: int) -> Sample:
    """The model-written pairs of a file in examples/, repeated, each time with other terms."""
    rows = [line.split("\t") for line in read_lines(EXAMPLES / name)]
    sources, references = zip(*islice(cycle(rows), sentences), strict=True)
    return _with_drawn_terms(sources, references, references, _FREQUENT_WRITTEN_WORDS)


def _with_drawn_terms(
    sources: Sequence[str], references: Sequence[str], training: Iterable[str], frequent_words: int
) -> Sample:
    splitter = WordSplitter(chinese=False)
    frequent = splitter.most_frequent(training, frequent_words)
    terms = draw_constraints(references, splitter, frequent, SEED)
    return Sample(list(map(Request.of, sources, terms)), list(references))


def iate_news() -> Sample:
    folder = corpus_folder("news-terms")
    rows = list(read_parallel(*(folder / f"iate.{end}" for end in ("en", "constraints.de", "de"))))
    requests = [Request.of(source, terms.split("\t")) for source, terms, _ in rows]
    return Sample(requests, [row[2] for row in rows])


def unseen_terms() -> dict[str, Sample]:
    """The model-written set of terms that Tatoeba's training split lacks, by kind."""
    kinds: dict[str, Sample] = {}
    for line in read_lines(EXAMPLES / "unseen-terms.tsv"):
        kind, source, term, reference = line.split("\t")
        for name in ("all", kind):
            sample = kinds.setdefault(name, Sample([], []))
            sample.requests.append(Request.of(source, [term]))
            sample.references.append(reference)
    return kinds

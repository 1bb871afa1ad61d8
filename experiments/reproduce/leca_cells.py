"""A LeCA row on the paper's test sets, and on real terminology."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mean
from typing import Any

from experiments.reproduce.alignment import Links
from experiments.reproduce.code_switching import (
    switches_by_alignment,
    switches_by_dictionary,
)
from experiments.reproduce.datasets import SEED, Datasets, can_spell
from experiments.reproduce.training import Training
from experiments.reproduce.workspace import fingerprint
from leca.errors import InputError
from leca.evaluation.constraint_sets import dictionary_constraints, draw_constraints
from leca.evaluation.scores import score
from leca.search.options import SearchOptions
from leca.terms.term import Request, Term
from leca.text.files import read_parallel, write_json
from leca.translator import Translator

INTERACTIVE_SEEDS = range(1, 6)
#: As many dictionary terms as code-switching is trained with.
_DICTIONARY_TERMS = 2
_SCORES = ("bleu", "chrf", "csr", "term_use", "window_overlap", "echoes")
#: Sentences that are translated and stored together. A kill loses one such part at most.
_PART = 200


@dataclass(frozen=True)
class Example:
    source: str
    reference: str
    terms: Sequence[str] = ()
    #: What each term translates, if a dictionary says so. Otherwise `links` must tell.
    term_sources: Sequence[str] | None = None
    links: Links | None = None


@dataclass(frozen=True)
class TermSets:
    datasets: Datasets
    split: str

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        column = self.datasets.column
        return self.datasets.workspace.pairs(column, getattr(column.corpus, self.split))

    def none(self) -> list[Example]:
        return [Example(*pair) for pair in self._pairs]

    def dictionary(self) -> list[Example]:
        datasets = self.datasets
        tokenized = datasets.tokenized(getattr(datasets.column.corpus, self.split))
        seen = {word for pair in tokenized for word in " ".join(pair).lower().split()}
        source, target = datasets.tokenizers
        entries = [  # Most entries cannot match, and detokenizing is slow.
            (source.detokenize(entry[0]), target.detokenize(entry[1]))
            for entry in datasets.dictionary()
            if seen.issuperset(" ".join(entry).lower().split())
        ]
        found = dictionary_constraints(
            self._pairs, entries, datasets.splitters, SEED, _DICTIONARY_TERMS
        )
        return [_with_entries(*pair, used) for pair, used in zip(self._pairs, found, strict=True)]

    def drawn(
        self, seed: int, drafts: Sequence[str] | None = None, word_count: int | None = None
    ) -> list[Example]:
        """The reference set or, given a system's own `drafts`, an interactive one."""
        datasets, references = self.datasets, [pair[1] for pair in self._pairs]
        splitter, frequent = datasets.splitters[1], datasets.frequent
        terms = draw_constraints(references, splitter, frequent, seed, drafts, word_count)
        rows = zip(self._pairs, terms, datasets.links(self.split), strict=True)
        return [Example(*pair, drawn, links=links) for pair, drawn, links in rows]

    def terminology(self, stem: str) -> list[Example]:
        workspace, column = self.datasets.workspace, self.datasets.column
        path, (source, target) = workspace.corpora / f"{stem}.terms.jsonl", column.languages
        examples = []
        for number, row in enumerate(read_parallel(*workspace.files(column, stem), path), 1):
            try:
                entries = [(term[source], term[target]) for term in json.loads(row[2])["terms"]]
            except (ValueError, KeyError, TypeError):
                expected = f'{{"terms": [{{"{source}": "…", "{target}": "…"}}]}}'
                raise InputError(path, number, f"expected {expected}") from None
            examples.append(_with_entries(row[0], row[1], entries))
        return examples


def _with_entries(source: str, reference: str, entries: list[tuple[str, str]]) -> Example:
    return Example(source, reference, [e[1] for e in entries], [e[0] for e in entries])


class System:
    """A row's model, and its method of taking terms."""

    def __init__(self, training: Training) -> None:
        self._method, self._datasets = training.row.terms, training.datasets
        device, column = self._datasets.workspace.device, self._datasets.column
        self.translator = Translator.load(
            training.model(), device=device, precision=column.precision
        )
        #: The paper's batch. Its GBS gives every bank a whole beam.
        self.options = SearchOptions(beam=column.beam, batch_size=100, full_grid=True)
        self._known: dict[Request, str] = {}
        workspace = self._datasets.workspace
        cell = fingerprint(training.row.label, str(workspace.results.resolve()))
        self._parts = workspace.runs / f"translations-{training.name}-{cell}"

    def request(self, example: Example) -> Request:
        if self._method == "switch":
            return Request(self._switched(example))
        codec, terms = self.translator.pipeline.target, example.terms if self._method else ()
        return Request.of(example.source, [term for term in terms if can_spell(codec, term)])

    def _switched(self, example: Example) -> str:
        source_words, target_words = (tokenizer.tokenize for tokenizer in self._datasets.tokenizers)
        source, terms = source_words(example.source), map(target_words, example.terms)
        if example.term_sources is not None:
            entries = zip(map(source_words, example.term_sources), terms, strict=True)
            switches = switches_by_dictionary(source, entries)
        else:
            reference = target_words(example.reference)
            switches = switches_by_alignment(reference, example.links or [], terms)
        return self._datasets.switched(example.source, source, switches)

    def search(self, requests: Sequence[Request]) -> list[str]:
        enforce = self._method if self._method in ("hard", "grid") else "soft"
        results = self.translator.translate_requests(requests, enforce, self.options, bare=True)
        return [result.text for result in results]

    def translate(self, examples: Sequence[Example]) -> list[str]:
        """Many sentences draw no terms, or the same ones again, so answers are remembered."""
        requests = [self.request(example) for example in examples]
        new = [request for request in dict.fromkeys(requests) if request not in self._known]
        new.sort(key=lambda request: len(request.text))  # Like lengths need little padding.
        for start in range(0, len(new), _PART):
            part = new[start : start + _PART]
            self._known.update(zip(part, self._stored_search(part), strict=True))
        return [self._known[request] for request in requests]

    def _stored_search(self, part: Sequence[Request]) -> list[str]:
        """GBS translates for hours, so a run that was killed must not start again."""
        settings = self._method, self.options, self._datasets.workspace.device
        path = self._parts / f"{fingerprint(part, settings)}.json"
        if not path.exists():
            write_json(path, self.search(part))
        return list(json.loads(path.read_text("utf-8")))

    def remove_parts(self) -> None:
        """So that a finished cell, if it is run again, shows what the code does then."""
        shutil.rmtree(self._parts)


def _terms(examples: Sequence[Example]) -> list[list[Term]]:
    return [list(map(Term, example.terms)) for example in examples]


def scores_of(texts: Sequence[str], examples: Sequence[Example], language: str) -> dict[str, Any]:
    return score(texts, [example.reference for example in examples], _terms(examples), language)


def measure(training: Training, split: str) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The scores and the translations, by test set."""
    column, system = training.datasets.column, System(training)
    sets = TermSets(training.datasets, split)
    examples = {"none": sets.none(), "dictionary": sets.dictionary(), "reference": sets.drawn(SEED)}
    if column.two_words:
        examples["two_words"] = sets.drawn(SEED, word_count=2)
    drafts = system.translate(examples["none"])
    seeds = INTERACTIVE_SEEDS if training.row.terms and split == "test" else ()
    for seed in seeds:
        examples[f"interactive{seed}"] = sets.drawn(seed, drafts)[: column.first_sentences]
    if column.news and split == "test":
        examples["iate"] = sets.terminology(column.news)

    outputs = {name: system.translate(test_set) for name, test_set in examples.items()}
    measured: dict[str, dict[str, Any]] = {}
    for name, test_set in examples.items():
        scores = scores_of(outputs[name], test_set, column.languages[1])
        measured[name] = {key: scores[key] for key in _SCORES} | {
            "term_words": sum(len(term.split()) for example in test_set for term in example.terms),
            "terms_fingerprint": fingerprint([[t.spellings for t in r] for r in _terms(test_set)]),
        }
    if runs := [measured.pop(f"interactive{seed}") for seed in seeds]:
        measured["interactive"] = {
            key: mean(values) if (values := [r[key] for r in runs if r[key] is not None]) else None
            for key in (*_SCORES, "term_words")
        } | {"bleu_by_seed": [run["bleu"] for run in runs]}
    system.remove_parts()
    return {"sets": measured, "signatures": scores["signatures"]}, outputs

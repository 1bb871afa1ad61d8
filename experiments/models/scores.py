"""Score a model beside its base model, on software text, news and terminology.

This is the work of scripts/score_model.sh.
"""

from __future__ import annotations

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from experiments import ROOT
from experiments.benchmark import corpora
from experiments.benchmark.corpora import SEED, Sample, corpus_folder
from experiments.models import sentences
from experiments.records import write_record
from experiments.report.model_tables import beside_base
from leca.errors import BAD_INPUT_STATUS, LecaError
from leca.evaluation.scores import score
from leca.evaluation.significance import differences
from leca.languages import language_of
from leca.paths import SETTINGS_FILE, model_path
from leca.terms.glossary import Glossary
from leca.terms.glossary.entries import tidied
from leca.terms.term import Request, Term
from leca.terms.ties import with_spans
from leca.text.files import read_lines
from leca.translator import Translation, Translator

_UNTIED = {"source": None, "span": None, "plural": False}
#: What each row of the ablation changes in a term. The first leaves the terms out.
_ABLATION: dict[str, dict[str, Any]] = {
    "none": {},
    "plain": {**_UNTIED, "inflect": False},
    "inflection": _UNTIED,
    "ties": {"inflect": False},
}
#: News with terms costs several searches a sentence, so it has only every n-th sentence.
_EVERY_WITH_TERMS = 4
#: A string is harmed by a glossary if it loses this much chrF.
_HARM = 10
Figures = dict[str, Any]


class Scoring:
    """Keeps each set's translations in `folder`, to be read."""

    def __init__(self, translator: Translator, folder: Path, args: Namespace) -> None:
        self._translator, self._folder, self._args = translator, folder, args
        self._language = translator.languages[1]
        #: For each set, its translations, its references and its metric.
        self.runs: dict[str, tuple[list[str], list[str], Metric]] = {}
        folder.mkdir(parents=True, exist_ok=True)

    def all(self, is_base: bool) -> Figures:
        """A base model reads no terms, so it has neither `soft` nor an ablation."""
        is_german, is_test = self._language == "de", self._args.split == "test"
        ablates = self._args.ablation and not is_base
        figures = self._interface() | self._news(soft=not is_base)
        figures["prohibitions"] = sentences.prohibitions(self._translator)
        if is_german and is_test:  # These have no validation half.
            figures["documentation"] = self._documentation("wmt25-terms", "test.jsonl", ablates)
            figures["iate"] = self._iate()
            for measure in (
                sentences.glossary_sentences,
                sentences.inflected_terms,
                sentences.formality,
            ):
                figures[measure.__name__] = measure(self._translator)
        else:
            name = f"{self._args.split}.{self._language}.jsonl"
            figures["documentation"] = self._documentation("sap-terms", name, ablates)
        return figures

    def _run(self, name: str, sample: Sample, metric: Metric, **options: Any) -> Figures:
        results = self._translator.translate_requests(sample.requests, **options)
        texts = [result.text for result in results]
        self.runs[name] = texts, sample.references, metric
        (self._folder / f"{name}.txt").write_text("".join(t + "\n" for t in texts), "utf-8")
        value = metric.corpus_score(texts, [sample.references]).score
        print(f"{self._folder.name}, {name}: {value:.1f}", file=sys.stderr)
        return {
            "sentences": len(texts),
            "score": value,
            "signature": str(metric.get_signature()),
            "warned": sum(bool(result.warnings) for result in results),
            "present": _present(results),
        }

    def _interface(self) -> Figures:
        folder, split = corpus_folder(f"ui-en-{self._language}"), self._args.split
        sample = corpora.without_constraints(folder, split, self._language)
        figures, chrf = {"ui": self._run("ui", sample, CHRF())}, CHRF()
        if (path := folder.with_name("glossaries") / f"weblate-{self._language}.tbx").exists():
            glossary = Glossary.load(path, *self._translator.languages)
            own = figures["ui_glossary"] = self._run("ui_glossary", sample, chrf, glossary=glossary)
            rows = zip(
                self.runs["ui"][0], self.runs["ui_glossary"][0], sample.references, strict=True
            )
            scores = ([chrf.sentence_score(t, [row[2]]).score for t in row[:2]] for row in rows)
            own["harmed"] = sum(without - with_it >= _HARM for without, with_it in scores)
        return figures

    def _news(self, soft: bool) -> Figures:
        folder, language = corpus_folder(f"wmt-news-en-{self._language}"), self._language
        sample = corpora.with_reference_constraints(folder, self._args.split, language)
        figures = {
            "news": self._run("news", sample.every(self._args.every).without_terms(), BLEU())
        }
        sample = sample.every(max(self._args.every, _EVERY_WITH_TERMS))
        kept = [
            pair for pair in zip(sample.requests, sample.references, strict=True) if pair[0].terms
        ]
        sample = Sample([request for request, _ in kept], [reference for _, reference in kept])
        figures["news_hard"] = self._run("news_hard", sample, BLEU())
        if soft:
            own = figures["news_soft"] = self._run(
                "news_soft", sample, BLEU(), enforce="soft", bare=True
            )
            texts = self.runs["news_soft"][0]
            scores = score(texts, sample.references, sample.terms, language)
            own.update(csr=scores["csr"], echoes=scores["echoes"])
        return figures

    def _iate(self) -> Figures:
        exact = corpora.iate_news()
        listed = map(json.loads, read_lines(corpus_folder("news-terms") / "iate.terms.jsonl"))
        requests = [
            _with_entries(request.text, [(t["en"], t["de"]) for t in row["terms"]], self._language)
            for request, row in zip(exact.requests, listed, strict=True)
        ]
        return self._run("iate", Sample(requests, exact.references), BLEU())

    def _documentation(self, corpus: str, name: str, ablates: bool) -> Figures:
        """By WMT25's rule: a term is found if it or its lemma is a substring, in any case."""
        rows, language = (
            list(map(json.loads, read_lines(corpus_folder(corpus) / name))),
            self._language,
        )
        requests = [_with_entries(row["en"], list(row["proper"].items()), language) for row in rows]
        sample = Sample(requests, [row[language] for row in rows])
        figures = self._run("documentation", sample, CHRF(word_order=2))

        def lemmas(text: str) -> str:
            return re.sub(
                r"\w+", lambda word: language_of(language).lemma_of(word[0]), text
            ).lower()

        found = [
            term.lower() in text.lower() or lemmas(term) in lemmas(text)
            for row, text in zip(rows, self.runs["documentation"][0], strict=True)
            for term in row["proper"].values()
        ]
        figures["found"] = 100 * sum(found) / len(found)
        return figures | ({"ablation": self._ablation(sample)} if ablates else {})

    def _ablation(self, sample: Sample) -> Figures:
        """Each poorer kind of term against those that are tied and inflect."""
        best, references, metric = self.runs["documentation"]
        rows = {}
        for name, changes in _ABLATION.items():
            requests = [
                replace(r, terms=tuple(replace(term, **changes) for term in r.terms if changes))
                for r in sample.requests
            ]
            rows[name] = self._run(f"ablation_{name}", Sample(requests, references), metric)
            rows[name]["difference"] = _difference(*self.runs[f"ablation_{name}"], best)
        return rows


def _difference(
    texts: list[str], references: list[str], metric: Metric, other: list[str]
) -> list[float]:
    return list(differences({"a": [texts], "b": [other]}, references, metric, SEED)["a"]["b"])


def _with_entries(text: str, entries: Sequence[tuple[str, str]], language: str) -> Request:
    """Through a glossary. An entry that does not match is added, if need be without its source."""
    glossary = Glossary.of(dict(entries))
    terms = list(glossary.applied(Request(text), ("en", language)).terms)
    matched = {match.entry.targets[0] for match in glossary.matches(text)}
    for source, target in (entry for entry in entries if tidied(entry[1]) not in matched):
        term = Term(target, source, inflect=True)
        try:
            with_spans(Request(text, (*terms, term)), "en")
        except LecaError:
            term = Term(target, inflect=True)
        terms.append(term)
    return Request(text, tuple(terms))


def _present(results: Sequence[Translation]) -> float | None:
    found = [term.found for result in results for term in result.constraints]
    return 100 * sum(found) / len(found) if found else None


def _measured(args: Namespace, folder: Path) -> Figures:
    translator = Translator.load(args.model, precision=args.precision)
    own = Scoring(translator, folder / "model", args)
    measured = {"split": args.split, "precision": args.precision, "model": own.all(is_base=False)}
    if base := json.loads((model_path(args.model) / SETTINGS_FILE).read_bytes()).get("base"):
        public = Translator.load(base, precision=args.precision, target=translator.languages[1])
        theirs = Scoring(public, folder / "base", args)
        measured["base"] = theirs.all(is_base=True)
        for name, (texts, *_) in theirs.runs.items():
            measured["model"][name]["difference"] = _difference(*own.runs[name], texts)
    return measured | {"signatures": {"bleu": measured["model"]["news"]["signature"]}}


def main() -> int:
    parser = ArgumentParser("score_model.sh", description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--split", choices=["valid", "test"], default="valid")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="news line to take")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--ablation", action="store_true", help="also without ties or inflection")
    parser.add_argument("--record", action="store_true", help="write results/models/MODEL.json")
    args = parser.parse_args()
    name = Path(args.model).name
    try:
        measured = _measured(args, ROOT / "runs/scores" / name)
    except LecaError as error:
        print(f"score_model.sh: error: {error}", file=sys.stderr)
        return BAD_INPUT_STATUS
    if args.record:
        command = " ".join(["bash scripts/score_model.sh", *sys.argv[1:]])
        write_record(ROOT / f"results/models/{name}.json", command, SEED, measured)
    print(beside_base(name, measured))
    return 0


if __name__ == "__main__":
    sys.exit(main())

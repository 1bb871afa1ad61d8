"""Score a model on news, on real terminology and on glossary sentences. scripts/score_model.sh."""

from __future__ import annotations

import json
import re
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sacrebleu.metrics.chrf import CHRF

from experiments.benchmark import corpora
from experiments.benchmark.corpora import EXAMPLES, SEED, Sample, corpus_folder
from experiments.records import write_record
from experiments.report.model_tables import model_scores
from leca.engine.echoes import echoed
from leca.errors import BAD_INPUT_STATUS, LecaError
from leca.evaluation.scores import score
from leca.evaluation.significance import bleu_differences
from leca.languages import language_of
from leca.paths import SETTINGS_FILE, model_path
from leca.terms.glossary import Glossary
from leca.terms.glossary.entries import tidied
from leca.terms.term import Request, Term
from leca.terms.ties import with_spans
from leca.text.files import read_lines, read_parallel
from leca.translator import Translation, Translator

_UNTIED = {"source": None, "span": None, "plural": False}
#: What each row of the ablation changes in a term. The first leaves the terms out.
_ABLATION: dict[str, dict[str, Any]] = {
    "none": {},
    "plain": {**_UNTIED, "inflect": False},
    "inflection": _UNTIED,
    "ties": {"inflect": False},
}


class Scoring:
    """Keeps each set's translations in `folder`, to be read."""

    def __init__(self, model: str, precision: str, folder: Path, ablates: bool) -> None:
        self._translator = Translator.load(model, precision=precision)
        self._model, self._precision, self._folder = model, precision, folder
        self._ablates = ablates
        self.language = self._translator.languages[1]
        folder.mkdir(parents=True, exist_ok=True)

    def _scored(self, name: str, results: Sequence[Translation], sample: Sample) -> dict[str, Any]:
        texts = [result.text for result in results]
        (self._folder / f"{name}.txt").write_text("".join(t + "\n" for t in texts), "utf-8")
        scores = score(texts, sample.references, sample.terms, self.language)
        print(f"{name}: BLEU {scores['bleu']:.1f}", file=sys.stderr)
        return {**scores, "cut_off": sum(result.cut_off for result in results)}

    def _again(
        self, results: Sequence[Translation], sample: Sample, enforce: str, wanted: list[int]
    ) -> list[Translation]:
        """No translation depends on its neighbours, so only those that can change are redone."""
        redone = self._translator.translate_requests([sample.requests[i] for i in wanted], enforce)
        by_index = dict(zip(wanted, redone, strict=True))
        return [by_index.get(index, result) for index, result in enumerate(results)]

    def news(self, split: str, every: int) -> dict[str, Any]:
        folder = corpus_folder(f"wmt-news-en-{self.language}")
        whole = corpora.with_reference_constraints(folder, split, language=self.language)
        sample = Sample(whole.requests[::every], whole.references[::every])
        plain = sample.without_terms().requests
        runs = {"none": self._translator.translate_requests(plain)}
        with_terms = [index for index, terms in enumerate(sample.terms) if terms]
        soft = runs["soft"] = self._again(runs["none"], sample, "soft", with_terms)
        faulty = [
            index
            for index in with_terms
            if not all(term.found for term in soft[index].constraints)
            or echoed(sample.terms[index], soft[index].text, self.language)
        ]
        runs["hard"] = self._again(soft, sample, "hard", faulty)
        base = json.loads((model_path(self._model) / SETTINGS_FILE).read_bytes()).get("base")
        if base is not None:
            public = Translator.load(base, precision=self._precision, target=self.language)
            runs["base"] = public.translate_requests(plain)
        scores = {mode: self._scored(f"news-{mode}", run, sample) for mode, run in runs.items()}
        return {"sentences": len(plain), **scores}

    def iate(self) -> dict[str, Any]:
        exact = corpora.iate_news()
        listed = map(json.loads, read_lines(corpus_folder("news-terms") / "iate.terms.jsonl"))
        requests = [
            _with_entries(request.text, [(term["en"], term["de"]) for term in row["terms"]])
            for request, row in zip(exact.requests, listed, strict=True)
        ]
        results = self._translator.translate_requests(requests)
        ablation = self._ablation(Sample(requests, exact.references), results)
        return {**self._scored("iate", results, exact), "present": _present(results), **ablation}

    def _ablation(self, sample: Sample, results: Sequence[Translation]) -> dict[str, Any]:
        """Each poorer kind of term against `results`, whose terms are tied and inflect."""
        if not self._ablates:
            return {}
        runs = {}
        for name, changes in _ABLATION.items():
            requests = [
                replace(r, terms=tuple(replace(term, **changes) for term in r.terms if changes))
                for r in sample.requests
            ]
            runs[name] = [result.text for result in self._translator.translate_requests(requests)]
        runs["both"] = [result.text for result in results]
        pairs = bleu_differences({n: [r] for n, r in runs.items()}, sample.references, False, SEED)
        rows = {
            name: {"bleu": score(texts, sample.references)["bleu"]}
            | ({"difference": list(pairs[name]["both"])} if name != "both" else {})
            for name, texts in runs.items()
        }
        return {"ablation": rows}

    def wmt25(self) -> dict[str, Any]:
        """By the task's rule: a term is found if it or its lemma is a substring, in any case."""
        rows = list(map(json.loads, read_lines(corpus_folder("wmt25-terms") / "test.jsonl")))
        requests = [_with_entries(row["en"], list(row["proper"].items())) for row in rows]
        sample = Sample(requests, [row["de"] for row in rows])
        results = self._translator.translate_requests(requests)

        def lemmas(text: str) -> str:
            return re.sub(
                r"\w+", lambda word: language_of(self.language).lemma_of(word[0]), text
            ).lower()

        found = [
            term.lower() in result.text.lower() or lemmas(term) in lemmas(result.text)
            for row, result in zip(rows, results, strict=True)
            for term in row["proper"].values()
        ]
        texts = [result.text for result in results]
        return {
            **self._scored("wmt25", results, sample),
            "chrf++": CHRF(word_order=2).corpus_score(texts, [sample.references]).score,
            "found": 100 * sum(found) / len(found),
            "present": _present(results),
            **self._ablation(sample, results),
        }

    def glossary_sentences(self) -> dict[str, Any]:
        """A term replaces its word if it is present, and none of the usual words is."""
        rows = [line.split("\t") for (line,) in read_parallel(EXAMPLES / "glossary-terms.tsv")]
        replaced = agreeing = 0
        texts = []
        for text, source, target, usual, phrases in rows:
            [result] = self._translator.translate([text], glossary={source: target})
            found = [term.text for term in result.constraints if term.found]
            rest = result.text.replace(found[0], "", 1) if found else result.text
            replaced += bool(found) and not re.search(rf"\b({usual})(e?[nrs]?|ern)\b", rest)
            agreeing += re.search(rf"\b({phrases})\b", result.text, re.I) is not None
            texts.append(result.text)
        return {"sentences": len(rows), "replaced": replaced, "agreeing": agreeing, "texts": texts}


def _with_entries(text: str, entries: Sequence[tuple[str, str]]) -> Request:
    """Through a glossary. An entry that does not match is added, if need be without its source."""
    glossary = Glossary.of(dict(entries))
    terms = list(glossary.applied(Request(text), ("en", "de")).terms)
    matched = {match.entry.targets[0] for match in glossary.matches(text)}
    for source, target in (entry for entry in entries if tidied(entry[1]) not in matched):
        term = Term(target, source, inflect=True)
        try:
            with_spans(Request(text, (*terms, term)), "en")
        except LecaError:
            term = Term(target, inflect=True)
        terms.append(term)
    return Request(text, tuple(terms))


def _present(results: Sequence[Translation]) -> float:
    found = [term.found for result in results for term in result.constraints]
    return 100 * sum(found) / len(found)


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
        folder = EXAMPLES.parent / "runs/scores" / name
        scoring = Scoring(args.model, args.precision, folder, args.ablation)
        measured: dict[str, Any] = {"split": args.split, "precision": args.precision}
        if scoring.language == "de" and args.split == "test":  # These have no validation half.
            measured["glossary"] = scoring.glossary_sentences()
            measured |= {"iate": scoring.iate(), "wmt25": scoring.wmt25()}
        measured["news"] = scoring.news(args.split, args.every)
    except LecaError as error:
        print(f"score_model.sh: error: {error}", file=sys.stderr)
        return BAD_INPUT_STATUS
    measured["signatures"] = measured["news"]["none"]["signatures"]
    if args.record:
        command = " ".join(["bash scripts/score_model.sh", *sys.argv[1:]])
        write_record(EXAMPLES.parent / f"results/models/{name}.json", command, SEED, measured)
    print(model_scores({name: measured}))
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Simulated revising, as in the LeCA paper, through the calls that the page makes.

python -m experiments.models.revising [--model NAME] [--record]

In each round, a sentence's first word that differs from the reference is corrected with "Go on with
it". "Replace" makes the same correction beside it, which shows what the model's new rest adds.
"""

from __future__ import annotations

import json
import re
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from typing import Any

from sacrebleu.metrics.bleu import BLEU

from experiments import ROOT
from experiments.benchmark.corpora import SEED, corpus_folder
from experiments.benchmark.server import running_server
from experiments.records import write_record
from experiments.report.model_tables import revising
from leca.errors import LecaError
from leca.paths import DEFAULT_MODEL
from leca.text.files import read_lines

_ROUNDS, _CLIENTS = 3, 32
_WORD = re.compile(r"\S+")
Draft = dict[str, Any]


def first_correction(text: str, reference: str) -> dict[str, Any] | None:
    """The first wrong or missing word's `span`, with the right `words`."""
    found = _WORD.finditer(text)
    for right in reference.split():
        word = next(found, None)
        if word is None or word[0] != right:
            return {"span": word.span() if word else (len(text), len(text)), "words": right}
    return None


def stands(correction: dict[str, Any], before: str, after: str) -> bool:
    """Whether the text before the word has stayed, and the word follows it whole."""
    expected = " ".join([*before[: correction["span"][0]].split(), correction["words"]])
    rest = r"(?![-'’.,]?\w)" if expected[-1].isalnum() else ""
    return bool(re.match(re.escape(expected) + rest, " ".join(after.split())))


def _ask(port: int, source: str, draft: Draft | None = None, revision: Any = None) -> Draft:
    body = json.dumps({"q": source, "draft": draft, "revision": revision})
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/revise", body, {"Content-Type": "application/json"})
        answer = json.load(connection.getresponse())
    if "error" in answer:
        raise LecaError(f"{source!r}: {answer['error']}")
    return answer


def measure(port: int, sources: list[str], references: list[str]) -> dict[str, Any]:
    def bleu(drafts: Any) -> float:
        return BLEU().corpus_score([draft["text"] for draft in drafts], [references]).score

    def revised(kind: str, draft: Draft, correction: dict[str, Any] | None) -> Draft:
        revision = correction and {"kind": kind, **correction}
        return _ask(port, draft["source"], draft, revision) if revision else draft

    with ThreadPoolExecutor(_CLIENTS) as clients:
        drafts = list(clients.map(partial(_ask, port), sources))
        first, rounds = bleu(drafts), []
        for _ in range(_ROUNDS):
            texts = [draft["text"] for draft in drafts]
            corrections = list(map(first_correction, texts, references))
            replaced = list(clients.map(partial(revised, "replace"), drafts, corrections))
            drafts = list(clients.map(partial(revised, "go_on"), drafts, corrections))
            steps = zip(corrections, texts, drafts, strict=True)
            standing = [stands(each, old, new["text"]) for each, old, new in steps if each]
            kinds = [warning["kind"] for draft in drafts for warning in draft["warnings"]]
            counts = {"corrected": len(standing), "in_place": sum(standing)}
            counts["model_could_not_go_on"] = kinds.count("stuck")
            rounds.append({"bleu": bleu(drafts), "bleu_if_replaced": bleu(replaced), **counts})
    return {"sentences": len(sources), "first_bleu": first, "rounds": rounds}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    lines = list(read_lines(corpus_folder("sap-terms") / "valid.de.jsonl"))[: args.sentences]
    sources, references = ([json.loads(line)[side] for line in lines] for side in ("en", "de"))
    with running_server("--model", args.model) as server:
        measured = {"model": args.model, **measure(server.port, sources, references)}
    if args.record:
        command = "python -m experiments.models.revising --record"
        write_record(ROOT / "results/revising.json", command, SEED, measured)
    print(revising(measured))


if __name__ == "__main__":
    main()

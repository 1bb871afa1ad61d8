"""Time and memory of the whole ``leca translate`` process as its input grows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from experiments.benchmark import corpora
from experiments.benchmark.processes import LECA_TRANSLATE, usage_of
from leca.terms.term import MAX_TERMS, Request

_SENTENCES_JOINED = 50


def measure() -> dict[str, Any]:
    sample = corpora.with_reference_constraints(corpora.corpus_folder("tatoeba-en-de"), "test")
    joined = next(r for r in sample.joined(_SENTENCES_JOINED).requests if len(r.terms) >= MAX_TERMS)
    crowded = [Request(joined.text, joined.terms[:MAX_TERMS])]
    count = len(sample.requests)
    runs = {
        "no input": _run([]),
        f"{count:,} lines": _run(sample.requests),
        f"{10 * count:,} lines": _run(sample.requests * 10),
        f"one line of {len(joined.text.split())} words with {MAX_TERMS} terms": _run(crowded),
    }
    return {"runs": runs}


def _run(requests: Sequence[Request]) -> dict[str, float]:
    lines = ["\t".join([r.text, *(term.spellings[0] for term in r.terms)]) for r in requests]
    flags = ["--model", "bundled", "--input-format", "tsv"]
    return usage_of([*LECA_TRANSLATE, *flags], lines)._asdict()

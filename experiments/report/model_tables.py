"""The shipped adapters' scores, from ``scripts/score_model.sh``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from experiments.report.markdown import markdown
from experiments.reproduce.results import Record, Results
from leca.evaluation.significance import Difference
from leca.paths import ADAPTERS

#: Each row's title, and the way to its figure in a record.
_ROWS = {
    "News: sentences": "news sentences",
    "News, the base model: BLEU": "news base bleu",
    "News without terms: BLEU": "news none bleu",
    "News with reference terms, `soft`: BLEU": "news soft bleu",
    "News with reference terms, `soft`: CSR": "news soft csr",
    "News with reference terms, `hard`: BLEU": "news hard bleu",
    "IATE: BLEU": "iate bleu",
    "IATE: terms present": "iate present",
    "IATE: terms in the listed form": "iate term_use",
    "WMT25: chrF++": "wmt25 chrf++",
    "WMT25: terms found, by the task's rule": "wmt25 found",
    "100 glossary sentences: the term replaces its word": "glossary replaced",
    "100 glossary sentences: form and article as expected": "glossary agreeing",
}
_ABLATION = {
    "both": "tied, and inflected",
    "ties": "tied, in the listed form",
    "inflection": "inflected, without their sources",
    "plain": "plain strings, as in the paper",
    "none": "none",
}


def _figure(record: Record, way: str) -> Any:
    part: Any = record
    for key in way.split():
        part = part and part.get(key)
    return part


def model_scores(records: Mapping[str, Record]) -> str:
    rows = [[title, *(_figure(r, way) for r in records.values())] for title, way in _ROWS.items()]
    measured = [row for row in rows if any(figure is not None for figure in row[1:])]
    return markdown(["", *(f"`{name}`" for name in records)], measured)


def shipped(results: Results, names: tuple[str, ...] = ADAPTERS) -> str:
    records = {name: record for name in names if (record := results.get(f"models/{name}"))}
    return model_scores(records) if records else "Not run."


def ablation(record: Record) -> str:
    if "ablation" not in record["iate"]:
        return "Not run."

    def cell(row: Record) -> str:
        difference = row.get("difference")
        interval = f": {Difference(*difference)}" if difference else ""
        return f"{row['bleu']:.1f}{interval}"

    rows = [
        [title, *(cell(record[name]["ablation"][key]) for name in ("iate", "wmt25"))]
        for key, title in _ABLATION.items()
    ]
    return markdown(["terms", "IATE", "WMT25"], rows)

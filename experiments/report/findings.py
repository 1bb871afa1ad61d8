"""The short summaries on the page of findings."""

from __future__ import annotations

from experiments.report.claims import leca_claims
from experiments.report.markdown import direction, markdown
from experiments.reproduce.results import Results
from experiments.reproduce.rows import TABLES, cells_of, label_of
from experiments.reproduce.scales import make_scale


def main_claims(results: Results) -> str:
    return leca_claims(results, ("reference",))


def not_run(results: Results) -> str:
    scale, missing = make_scale("cpu"), dict[str, list[str]]()
    for column, row in dict.fromkeys(cell for table in TABLES for cell in cells_of(table, scale)):
        if not results.get(f"{column}/{row}"):
            missing.setdefault(column, []).append(label_of(column, row))
    papers = {"leca": "LeCA", "case": "case"}
    rows = [
        [papers[scale.columns[column].paper], direction(column), ", ".join(labels)]
        for column, labels in missing.items()
    ]
    if not rows:
        return "Every cell of the CPU scale has been run."
    return markdown(["paper", "direction", "rows not run at the CPU scale"], rows)

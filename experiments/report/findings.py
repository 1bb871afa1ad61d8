"""The short summaries on the page of findings."""

from __future__ import annotations

from experiments.report.claims import leca_claims
from experiments.report.leca_tables import cost_table, terms_of
from experiments.report.markdown import shown
from experiments.report.published import published
from experiments.reproduce.results import Results
from experiments.reproduce.rows import label_of

_COLUMN = "leca-en-de"


def main_claims(results: Results) -> str:
    return leca_claims(results, ("reference",))


def on_news(results: Results) -> str:
    """The pretrained scale's answers to the paper's main questions, in words."""
    record, lines = results.get(f"{_COLUMN}/leca_ptr"), []
    if not record:
        return "It has not been run in full, so there is no finding yet."
    for test_set in ("reference", "two_words"):
        gbs, cs, cs_ptr = (_against(results, test_set, row) for row in ("gbs", "cs", "cs_ptr"))
        csr = shown(record["sets"][test_set]["csr"])
        theirs = published("csr", "en-de", "leca_ptr", test_set)
        lines.append(
            f"- With {terms_of(test_set)}, LeCA+Ptr {gbs}, {cs}, and {cs_ptr}. "
            f"Its CSR is {csr}, against the paper's {theirs}."
        )
    return "\n".join(lines)


def on_cost(results: Results) -> str:
    """Each system's soft beam, and its best other search with half the full GBS's rows or fewer."""
    if not (record := results.get("leca-cost")):
        return "Not run."
    full, *points = record["points"]
    rows = [full]
    for row in dict.fromkeys(point["row"] for point in points):
        own = [point for point in points if point["row"] == row]
        cheap = [p for p in own if p["search"] != "soft" and 2 * p["rows"] <= full["rows"]]
        rows += (point for point in own if point["search"] == "soft")
        rows += sorted(cheap, key=lambda point: point["bleu"])[-1:]
    return cost_table({**record, "points": rows})


def _against(results: Results, test_set: str, rival: str) -> str:
    label = label_of(_COLUMN, rival)
    if not (gap := results.difference(_COLUMN, test_set, "leca_ptr", rival)):
        return f"has not been tested against {label}"
    verb = "beats" if gap.low > 0 else "loses to" if gap.high < 0 else "is within noise of"
    return f"{verb} {label} ({gap} BLEU)"

"""The shipped adapters' scores, from ``scripts/score_model.sh``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from experiments.report.markdown import markdown
from experiments.reproduce.results import Record, Results
from leca.evaluation.significance import Difference
from leca.paths import ADAPTERS

#: Each row's title, its set and its figure.
_HEADLINES = {
    "Interface strings: chrF": ("ui", "score"),
    "Interface strings with a glossary: chrF": ("ui_glossary", "score"),
    "Documentation with terms: chrF++": ("documentation", "score"),
    "News: BLEU": ("news", "score"),
    "News with reference terms: BLEU": ("news_hard", "score"),
    "100 unusual nouns: form and article as expected": ("glossary_sentences", "agreeing"),
}
_ROWS = _HEADLINES | {
    "100 unusual nouns: the term replaces its word": ("glossary_sentences", "replaced"),
    "60 terms that must inflect: as expected": ("inflected_terms", "right"),
    "50 sentences: *Sie* or *du*, as asked": ("formality", "followed"),
    "40 prohibitions, bare: the negation arrives": ("prohibitions", "negated"),
    "Interface strings that the glossary harms": ("ui_glossary", "harmed"),
    "Documentation: terms found, by WMT25's rule": ("documentation", "found"),
    "News with IATE's terms: BLEU": ("iate", "score"),
    "News with reference terms, bare and `soft`: CSR": ("news_soft", "csr"),
    "The same: % of sentences with an echo": ("news_soft", "echoes"),
    "News: sentences": ("news", "sentences"),
    "News with reference terms: sentences": ("news_hard", "sentences"),
}
_ABLATION = {
    "ties": "tied, in the listed form",
    "inflection": "inflected, without their sources",
    "plain": "plain strings, as in the paper",
    "none": "none",
}


def _figure(record: Record, side: str, set_: str, key: str) -> Any:
    return record.get(side, {}).get(set_, {}).get(key)


def beside_base(name: str, record: Record) -> str:
    """All figures of one model, with an interval for the difference in each score."""
    rows = []
    for title, (set_, key) in _ROWS.items():
        figures = [_figure(record, side, set_, key) for side in ("model", "base")]
        difference = key == "score" and _figure(record, "model", set_, "difference")
        if figures[0] is not None:
            rows.append([title, *figures, str(Difference(*difference)) if difference else None])
    return markdown(["", f"`{name}`", "its base model", "difference [95%]"], rows)


def card(results: Results, name: str) -> str:
    record = results.get(f"models/{name}")
    return beside_base(name, record) if record else "Not run."


def headlines(results: Results) -> str:
    """Each shipped model, with its base model's figure in brackets."""
    records: Mapping[str, Record] = {n: r for n in ADAPTERS if (r := results.get(f"models/{n}"))}

    def cell(record: Record, set_: str, key: str) -> str | None:
        ours, theirs = (_figure(record, side, set_, key) for side in ("model", "base"))
        shape = "{:.1f} ({:.1f})" if isinstance(ours, float) else "{} ({})"
        return None if ours is None else shape.format(ours, theirs)

    rows = [
        [title, *(cell(r, *way) for r in records.values())] for title, way in _HEADLINES.items()
    ]
    return markdown(["", *(f"`{name}`" for name in records)], rows) if records else "Not run."


def ablation(record: Record) -> str:
    best = record["model"]["documentation"]
    if "ablation" not in best:
        return "Not run."
    rows = [["tied, and inflected", best["score"], None]]
    for key, title in _ABLATION.items():
        row = best["ablation"][key]
        rows.append([title, row["score"], str(Difference(*row["difference"]))])
    return markdown(["terms", "chrF++", "difference [95%]"], rows)


def adaptation(record: Record) -> str:
    titles = {
        "ui": "1,000 other strings of Weblate: chrF",
        "news": "every third line of newstest2014: BLEU",
    }
    rows = [[title, record["before"][key], record["after"][key]] for key, title in titles.items()]
    header = [
        "1,000 of Weblate's strings, `--minutes 5`",
        "`en-de`",
        f"after {record['seconds']:.0f} seconds",
    ]
    return markdown(header, rows)


def revising(record: Record) -> str:
    rows = [["the first draft", record["first_bleu"], None, None, None]]
    for number, each in enumerate(record["rounds"], 1):
        figures = (each[key] for key in ("bleu", "bleu_if_replaced", "corrected", "in_place"))
        rows.append([f"after round {number}", *figures])
    title = f"{record['sentences']} sentences, `{record['model']}`"
    header = [title, "BLEU", "had the rest stayed", "words corrected", "in their place"]
    return markdown(header, rows)

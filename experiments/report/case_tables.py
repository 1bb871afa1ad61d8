"""The case paper's tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from experiments.report.leca_tables import timed_title
from experiments.report.markdown import NOT_RUN, direction, markdown
from experiments.reproduce.results import Record, Results
from experiments.reproduce.rows import CASE_BASELINES, CASE_ROWS, RESEEDED, label_of
from experiments.reproduce.scales import CASE_PAIRS


def _by_pair(
    results: Results, header: Sequence[str], cells: Callable[[Record], Sequence[object]]
) -> str:
    rows: list[list[object]] = []
    missing = []
    for pair in CASE_PAIRS:
        column = f"case-{pair}"
        names = [name for name in CASE_ROWS if pair == "zh-en" or name not in RESEEDED]
        names += [name for name in results.rows(column) if name not in CASE_ROWS]
        records = {label_of(column, name): results.get(f"{column}/{name}") for name in names}
        title = results.title(column, direction(column))
        for label, record in records.items():
            if record:
                rows.append([title, label, *cells(record)])
                title = ""
        if labels := [label for label, record in records.items() if not record]:
            which = "all rows" if len(labels) == len(records) else "; ".join(labels)
            missing.append(f"Not run for {direction(column)}: {which}.")
    return "\n\n".join([markdown(["", "row", *header], rows), *missing])


def cost_of_case(results: Results) -> str:
    rows: list[list[object]] = []
    for name in CASE_BASELINES:
        record = results.get(f"case-zh-en/{name}")
        scores = record and (record["bleu_tokenized_uncased"], record["bleu_tokenized"])
        cells = [*scores, scores[1] - scores[0]] if scores else [NOT_RUN]
        rows.append([CASE_ROWS[name].label, *cells])
    title = results.title("case-zh-en", "Zh→En")
    return markdown([f"{title}, tokenized BLEU", "uncased", "cased", "Δ"], rows)


def bleu(results: Results) -> str:
    keys = ("bleu", "bleu_uncased", "bleu_tokenized", "bleu_tokenized_uncased")
    header = ["BLEU", "uncased", "tokenized BLEU", "uncased"]
    return _by_pair(results, header, lambda record: [record[key] for key in keys])


def restoration(results: Results) -> str:
    def cells(record: Record) -> list[object]:
        test, news = (record["restoration"].get(name, {}) for name in ("test", "news"))
        keys = ("case_precision", "case_recall", "case_f1", "case_f1_inner")
        return [*(test[key] for key in keys), *(news.get(key) for key in keys[2:])]

    return _by_pair(results, ["P", "R", "F1", "inner F1", "news F1", "inner"], cells)


def speed(results: Results) -> str:
    record = results.get("case-speed")
    if record is None:
        return "Not run."
    plain = record["systems"]["rc"]["words_per_second"]
    rows = []
    for name, system in record["systems"].items():
        rate = system["words_per_second"]
        rows.append([CASE_ROWS[name].label, round(rate), f"{rate / plain:.2f}", system.get("bleu")])
    return markdown([timed_title(record["column"], record), "words/s", "ratio", "BLEU"], rows)

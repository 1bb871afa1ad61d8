"""The LeCA paper's tables. The paper's own figure, from other data, stands in brackets."""

from __future__ import annotations

from collections.abc import Sequence

from experiments.report.markdown import NOT_RUN, direction, markdown, shown
from experiments.report.published import WORDS_PER_SECOND, published
from experiments.reproduce.results import Record, Results
from experiments.reproduce.rows import ABLATION, LECA_ROWS, OWN_SYSTEMS, PAPER_SYSTEMS, label_of
from experiments.reproduce.scales import LECA_PAIRS
from leca.evaluation.significance import Difference

#: LeCA+Ptr's En→De cell on validation text, trained in other ways: files of ``leca-csr/``.
OTHER_TRAININGS = {
    "tabled": "as in the tables",
    "longer": "three times the updates",
    "term_weight": "`--term-weight 3`",
    "best_bleu": "the checkpoint with the best BLEU",
}
_RIVALS = {"against_full": "against the full GBS", "against_equal": "against GBS at equal cost"}


def pairs_run(results: Results) -> list[str]:
    return [pair for pair in LECA_PAIRS if results.rows(f"leca-{pair}")]


def term_sets(results: Results) -> tuple[str, ...]:
    """Only some scales have the set with two words for every sentence."""
    records = (results.get(f"leca-en-de/{row}") for row in results.rows("leca-en-de"))
    two_words = any(record and "two_words" in record["sets"] for record in records)
    return ("dictionary", "reference", *["two_words"] * two_words, "interactive")


def terms_of(test_set: str) -> str:
    return "two words a sentence" if test_set == "two_words" else f"{test_set} terms"


def _systems(results: Results, column: str) -> list[str]:
    """The paper's, and those of ours that have been run."""
    run = results.rows(column)
    return [*PAPER_SYSTEMS, *(name for name in OWN_SYSTEMS if name in run)]


def _cell(results: Results, pair: str, row: str, test_set: str, score: str) -> str:
    """An asterisk means no significant difference from LeCA+Ptr, as in the paper."""
    if row == "trans" and test_set != "none":
        return "–"
    record = results.get(f"leca-{pair}/{row}")
    text = shown(record["sets"].get(test_set, {}).get(score)) if record else NOT_RUN
    if record and score == "bleu" and row != "leca_ptr":
        difference = results.difference(f"leca-{pair}", test_set, row, "leca_ptr")
        text += "\\*" if difference and not difference.significant else ""
    theirs = published(score, pair, row, test_set)
    return text if theirs is None else f"{text} ({theirs})"


def _by_pair(results: Results, title: str, cells: dict[str, tuple[str, str]], first: int) -> str:
    """`cells` maps a heading to a test set and a score. The rows start at the `first` system."""
    rows = []
    for pair in pairs_run(results):
        column = f"leca-{pair}"
        names = _systems(results, column)[first:]
        names += [name for name in results.rows(column) if name not in LECA_ROWS]
        corpus = results.title(column, direction(column))
        for name in names:
            scores = (_cell(results, pair, name, *key) for key in cells.values())
            rows.append([corpus if name == names[0] else "", label_of(column, name), *scores])
    return markdown(["", title, *cells], rows)


def bleu(results: Results) -> str:
    return _by_pair(results, "BLEU", {s: (s, "bleu") for s in ("none", *term_sets(results))}, 0)


def csr(results: Results) -> str:
    cells = {name: (name, "csr") for name in term_sets(results)}
    return _by_pair(results, "CSR", cells | {"echoes, reference": ("reference", "echoes")}, 1)


def csr_by_training(results: Results) -> str:
    rows: list[list[object]] = []
    for name, label in OTHER_TRAININGS.items():
        record = results.get(f"leca-csr/{name}")
        keys = (("none", "bleu"), ("reference", "bleu"), ("reference", "csr"))
        scores = [record["sets"][test_set][key] for test_set, key in keys] if record else [NOT_RUN]
        rows.append([label, *scores])
    header = ["LeCA+Ptr, En→De validation", "BLEU, no terms", "BLEU, reference terms", "CSR"]
    return markdown(header, rows)


def _table(results: Results, pair: str, names: Sequence[str], cells: dict[str, str]) -> str:
    """`cells` maps a heading to a test set and a score, such as ``reference.bleu``."""
    keys = [key.split(".") for key in cells.values()]
    rows = [
        [LECA_ROWS[name].label, *(_cell(results, pair, name, *key) for key in keys)]
        for name in names
    ]
    return markdown([results.title(f"leca-{pair}", direction(f"leca-{pair}")), *cells], rows)


def ablation(results: Results) -> str:
    cells = {"BLEU": "reference.bleu", "CSR": "reference.csr"}
    if "two_words" in term_sets(results):
        cells |= {"BLEU, two words": "two_words.bleu", "CSR, two words": "two_words.csr"}
    return _table(results, "en-de", ABLATION, cells)


def together(results: Results) -> str:
    cells = {
        "BLEU, no terms": "none.bleu",
        "BLEU, reference terms": "reference.bleu",
        "term use": "reference.term_use",
    }
    table = _table(results, "zh-en", ("leca_ptr", "best_case"), cells)
    if record := results.get("leca-zh-en/best_case"):
        flags = record["flags"][record["flags"].index("--case ") :].partition(" --frequent")[0]
        table += f"\n\nThe best case method on validation was `{flags}`."
    return table


def terminology(results: Results) -> str:
    rows: list[list[object]] = []
    for name in _systems(results, "leca-en-de"):
        record = results.get(f"leca-en-de/{name}")
        iate = record and record["sets"].get("iate")
        scores = (
            [iate[key] for key in ("bleu", "term_use", "window_overlap")] if iate else [NOT_RUN]
        )
        rows.append([LECA_ROWS[name].label, *scores])
    return markdown(["news with IATE terms", "BLEU", "term use", "window overlap"], rows)


def headline(results: Results) -> str:
    """The rows that have been run."""
    rows: list[list[object]] = []
    for name in (*PAPER_SYSTEMS, *OWN_SYSTEMS):
        if record := results.get(f"leca-en-de/{name}"):
            none, reference, two = (record["sets"][s] for s in ("none", "reference", "two_words"))
            scores = none["bleu"], reference["bleu"], two["bleu"], reference["csr"]
            rows.append([LECA_ROWS[name].label, *scores, reference["echoes"]])
    header = ["BLEU, no terms", "0 to 4 words", "2 words", "CSR, 0 to 4 words", "echoes"]
    return markdown(["newstest2014 En→De", *header], rows)


def speed(results: Results) -> str:
    record = results.get("leca-speed")
    if record is None:
        return "Not run."
    speeds = {name: system["words_per_second"] for name, system in record["systems"].items()}
    theirs = WORDS_PER_SECOND
    rows = [
        [
            LECA_ROWS[name].label,
            f"{rate:.0f} ({theirs[name]})",
            f"{rate / speeds['trans']:.2f} ({theirs[name] / theirs['trans']:.2g})",
        ]
        for name, rate in speeds.items()
    ]
    return markdown([timed_title(record["column"], record), "words/s", "ratio"], rows)


def timed_title(column: str, record: dict[str, object]) -> str:
    return f"{direction(column)}, {record['sentences']} sentences"


def cost(results: Results) -> str:
    record = results.get("leca-cost")
    return cost_table(record) if record else "Not run."


def cost_table(record: Record) -> str:
    rows = [
        [
            *(label_of("leca", point["row"]), point["search"], str(point["width"])),
            *(f"{point['rows']:.0f}", point["bleu"], f"{point['length']:.3f}"),
            *(point["csr"], point["echoes"]),
            *(str(Difference(*point[key])) if key in point else "–" for key in _RIVALS),
        ]
        for point in record["points"]
    ]
    header = [record["corpus"], "search", "width", "rows", "BLEU", "length", "CSR", "echoes"]
    return markdown([*header, *_RIVALS.values()], rows)


def examples(results: Results) -> str:
    record = results.get("leca-examples")
    if record is None:
        return "Not run."
    rows = [
        ["" if row["terms"] else row["source"], ", ".join(row["terms"]), row["translation"]]
        for row in record["examples"]
    ]
    return markdown(["source", "terms", "LeCA+Ptr"], rows)

"""What the papers claim, and whether our results bear it out.

A claim says that one row is ahead of another. It *held* if the interval of their difference is
above zero, *failed* if it is below, and is otherwise *within noise*.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from statistics import NormalDist, harmonic_mean

from experiments.report.leca_tables import pairs_run, term_sets, terms_of
from experiments.report.markdown import NOT_RUN, direction, markdown
from experiments.reproduce.results import Record, Results
from experiments.reproduce.rows import CASE_ROWS, LECA_ROWS, RESEEDED, label_of
from experiments.reproduce.scales import CASE_PAIRS
from leca.evaluation.significance import LEVEL, Difference

Judge = Callable[[Results, str], str]
#: The most BLEU that may be lost if "loses no BLEU" is to hold: about what another seed changes.
MARGIN = 1.0
#: The papers test some claims in one direction only.
_NO_CELL = "–"


def _verdict(difference: Difference) -> str:
    return "held" if difference.low > 0 else "failed" if difference.high < 0 else "within noise"


def _both(results: Results, column: str, rows: tuple[str, str]) -> tuple[Record, Record] | None:
    first, second = (results.get(f"{column}/{row}") for row in rows)
    return (first, second) if first and second else None


def _seed_range(results: Results, column: str, score: Callable[[Record], float]) -> float | None:
    records = [results.get(f"{column}/{row}") for row in ("rc", *RESEEDED)]
    scores = [score(record) for record in records if record]
    return max(scores) - min(scores) if len(scores) == len(records) else None


def _bleu_ahead(rows: tuple[str, str], test_set: str, results: Results, column: str) -> str:
    if not (difference := results.difference(column, test_set, *rows)):
        return NOT_RUN
    # The bootstrap sees only the test set's noise. Other seeds show training's.
    noise = _seed_range(results, column, lambda record: record["bleu"]) or 0.0
    if difference.significant and abs(difference.value) <= noise:
        return f"within the seeds' range: {difference}"
    return f"{_verdict(difference)}: {difference}"


def _no_loss(results: Results, column: str) -> str:
    """A loss that is not significant may still be large, so the whole interval must be small."""
    if not (difference := results.difference(column, "none", "leca_ptr", "trans")):
        return NOT_RUN
    word = "held" if difference.low > -MARGIN else "failed" if difference.high < 0 else "undecided"
    return f"{word}: {difference}"


def _csr_ahead(rows: tuple[str, str], results: Results, column: str) -> str:
    """By the normal interval for the difference of two proportions."""
    if not (records := _both(results, column, rows)):
        return NOT_RUN
    first, second = (record["sets"]["reference"] for record in records)
    if not first["term_words"]:
        return NOT_RUN
    variance = sum(s["csr"] * (100 - s["csr"]) / s["term_words"] for s in (first, second))
    gap, reach = first["csr"] - second["csr"], -NormalDist().inv_cdf(LEVEL / 2) * variance**0.5
    difference = Difference(gap, gap - reach, gap + reach)
    return f"{_verdict(difference)}: {difference}"


def _f1_ahead(rows: tuple[str, str], results: Results, column: str) -> str:
    def f1(record: Record) -> float:
        return float(record["restoration"]["test"]["case_f1"])

    if not (records := _both(results, column, rows)):
        return NOT_RUN
    gap, noise = f1(records[0]) - f1(records[1]), _seed_range(results, column, f1)
    if noise is None:
        return f"noise unknown: {gap:+.1f}"
    difference = Difference(gap, gap - noise, gap + noise)
    return f"{_verdict(difference)}: {difference}"


def _speeds_of_runs(system: Record) -> list[float]:
    """Times alone do not compare, since each system writes its own number of words."""
    words = system["words_per_second"] * harmonic_mean(system["seconds"])
    return [words / seconds for seconds in system["seconds"]]


def _faster(name: str, rows: tuple[str, str], results: Results, column: str) -> str:
    """The interval holds the ratio of any run of one to any run of the other."""
    record = results.get(name)
    if not record:
        return NOT_RUN
    if record["column"] != column:
        return _NO_CELL
    first, second = (record["systems"][row] for row in rows)
    ratios = [a / b for a in _speeds_of_runs(first) for b in _speeds_of_runs(second)]
    ratio = first["words_per_second"] / second["words_per_second"]
    low, high = min(ratios), max(ratios)
    word = _verdict(Difference(ratio - 1, low - 1, high - 1))
    return f"{word}: ×{ratio:.2f} [{low:.2f}, {high:.2f}]"


def _ablated(judge: Judge) -> Judge:
    return lambda results, column: judge(results, column) if column == "leca-en-de" else _NO_CELL


def _table(results: Results, columns: Sequence[str], claims: dict[str, Judge]) -> str:
    rows = [[claim, *(judge(results, c) for c in columns)] for claim, judge in claims.items()]
    return markdown(["claim", *map(direction, columns)], rows)


def against_all(results: Results, column: str, name: str) -> str:
    """One row's lead in BLEU over each other row of its column."""
    sets = ("none", *term_sets(results)) if column.startswith("leca") else ("none",)
    rows = [
        [label_of(column, rival), *(results.difference(column, s, name, rival) for s in sets)]
        for rival in results.rows(column)
        if rival != name
    ]
    return markdown([f"{direction(column)}, BLEU of {name} less that of", *sets], rows)


def leca_claims(results: Results, test_sets: Sequence[str] = ()) -> str:
    claims: dict[str, Judge] = {"LeCA+Ptr loses no BLEU without terms": _no_loss}
    for rival in ("gbs", "cs", "cs_ptr"):
        for test_set in test_sets or term_sets(results):
            claim = f"LeCA+Ptr beats {LECA_ROWS[rival].label}, {terms_of(test_set)}"
            claims[claim] = partial(_bleu_ahead, ("leca_ptr", rival), test_set)
    claims |= {
        "LeCA+Ptr has a higher CSR than CS+Ptr": partial(_csr_ahead, ("leca_ptr", "cs_ptr")),
        "The pointer raises CSR": partial(_csr_ahead, ("leca_ptr", "leca")),
        "Segments raise BLEU": _ablated(partial(_bleu_ahead, ("leca", "no_segments"), "reference")),
        "Restarted positions raise CSR": _ablated(
            partial(_csr_ahead, ("no_segments", "consecutive"))
        ),
        "LeCA+Ptr is faster than GBS": partial(_faster, "leca-speed", ("leca_ptr", "gbs")),
    }
    return _table(results, [f"leca-{pair}" for pair in pairs_run(results)], claims)


def tracking_claims(results: Results) -> str:
    """On reference terms, in each column that has been run with tracking, at either scale."""
    ahead = [("tracking", "leca_ptr"), ("tracking", "gbs"), ("tracking_hard", "gbs")]
    claims: dict[str, Judge] = {
        "Tracking has a higher CSR than LeCA+Ptr": partial(_csr_ahead, ahead[0]),
        **{
            f"{LECA_ROWS[first].label} beats {LECA_ROWS[second].label}": partial(
                _bleu_ahead, (first, second), "reference"
            )
            for first, second in ahead
        },
    }
    columns = [
        (scale, f"leca-{pair}")
        for scale in (results.of_scale("pretrained"), results)
        for pair in pairs_run(scale)
        if scale.get(f"leca-{pair}/tracking")
    ]
    rows = [[claim, *(judge(*column) for column in columns)] for claim, judge in claims.items()]
    return markdown(["claim", *(scale.title(c, direction(c)) for scale, c in columns)], rows)


def case_claims(results: Results) -> str:
    def said(rows: tuple[str, str], verb: str) -> str:
        return f"{CASE_ROWS[rows[0]].label} {verb} {CASE_ROWS[rows[1]].label}"

    ahead = [("pre_as", rival) for rival in ("rc", "tc", "nrc", "joint", "lct")]
    ahead += [("lct", "rct"), ("pre", "pos"), *((f"{m}_as", m) for m in ("pre", "pos", "syn"))]
    claims: dict[str, Judge] = {
        said(rows, "has a higher cased BLEU than"): partial(_bleu_ahead, rows, "none")
        for rows in ahead
    }
    for rows in (("pre_as", "lct"), ("pre_as", "pre")):
        claims[said(rows, "restores case better than")] = partial(_f1_ahead, rows)
    claims["RC is faster than CP-pre"] = partial(_faster, "case-speed", ("rc", "pre"))
    return _table(results, [f"case-{pair}" for pair in CASE_PAIRS], claims)

"""The rows of both papers' tables, and which of them each table needs at each scale."""

from __future__ import annotations

from dataclasses import dataclass

from experiments.reproduce.scales import CASE_PAIRS, LECA_PAIRS, Scale


@dataclass(frozen=True)
class Row:
    label: str
    #: A file under ``configs/methods/``. Rows with the same method and seed share a model.
    method: str
    #: How terms reach the search: an ``--enforce`` mode, by ``switch`` in the source, or not.
    terms: str | None = None
    case: str = "none"
    seed: int = 1
    #: Flags that follow the method's.
    flags: tuple[str, ...] = ()
    #: For a user's own row: its flags, which win over the project's, and a fingerprint of its code.
    own_flags: tuple[str, ...] = ()
    code: str = ""
    #: Whether its model is the package's adapter for the column's languages, and so not trained.
    shipped: bool = False


LECA_ROWS = {
    "trans": Row("TRANS", "trans"),
    "leca_ptr": Row("LeCA+Ptr", "leca_ptr", "soft"),
    "gbs": Row("GBS", "trans", "grid"),
    "cs": Row("CS", "cs", "switch"),
    "cs_ptr": Row("CS+Ptr", "cs_ptr", "switch"),
    "leca": Row("LeCA", "leca", "soft"),
    "no_segments": Row("LeCA − segments", "no_segments", "soft"),
    "consecutive": Row("LeCA − segments − positions", "consecutive", "soft"),
    "robust": Row("LeCA+Ptr, `robust`", "robust", "soft"),
    "hard": Row("LeCA+Ptr, `hard`", "leca_ptr", "hard"),
    "tracking": Row("Tracking", "tracking", "soft"),
    "tracking_hard": Row("Tracking, `hard`", "tracking", "hard"),
    "shipped": Row("`en-de`, `hard`", "", "hard", shipped=True),
    # Its case method is filled in once the case rows have been validated.
    "best_case": Row("LeCA+Ptr, best case method", "leca_ptr", "soft"),
}
_PREDICTIONS = ("pre", "pos", "syn")
CASE_ROWS = {
    "rc": Row("RC", "trans"),
    "lc": Row("LC", "nrc", case="nrc"),
    "tc": Row("TC", "tc", case="tc"),
    "nrc": Row("LC+NRC", "nrc", case="nrc"),
    "joint": Row("JP", "joint", case="joint"),
    "lct": Row("LCT", "lct", case="lct"),
    "rct": Row("RCT", "rct", case="rct"),
    **{name: Row(f"CP-{name}", name, case=name) for name in _PREDICTIONS},
    **{f"{name}_as": Row(f"CP-{name} + AS", f"{name}_as", case=name) for name in _PREDICTIONS},
    **{f"rc_seed{seed}": Row(f"RC, seed {seed}", "trans", seed=seed) for seed in (2, 3)},
}
ROWS = {"leca": LECA_ROWS, "case": CASE_ROWS}


def label_of(column: str, name: str) -> str:
    """A user's own row goes by its name."""
    row = ROWS[column.partition("-")[0]].get(name)
    return row.label if row else name


PAPER_SYSTEMS = ("trans", "gbs", "cs", "cs_ptr", "leca", "leca_ptr")
TRACKING = ("tracking", "tracking_hard")
OWN_SYSTEMS = ("robust", "hard", *TRACKING, "shipped")
ABLATION = ("leca_ptr", "leca", "no_segments", "consecutive")
CASE_BASELINES = ("rc", "lc", "tc", "nrc")
RESEEDED = ("rc_seed2", "rc_seed3")
CASE_METHODS = tuple(name for name in CASE_ROWS if name not in CASE_BASELINES + RESEEDED)
TIMED_CASE_ROWS = ("rc", "lct", "rct", *_PREDICTIONS)

#: A column's name and a row's, such as ``("leca-en-de", "trans")``.
Cell = tuple[str, str]
TABLES = {
    "leca-1": "BLEU on the four test sets",
    "leca-2": "copy success rate",
    "leca-3": "decoding speed",
    "leca-4": "examples",
    "leca-5": "ablation",
    "leca-cost": "BLEU against the rows searched",
    "case-1": "what case costs the baselines",
    "case-2": "BLEU",
    "case-3": "case restoration",
    "case-4": "decoding speed",
    "together": "LeCA+Ptr with the best case method",
}


def cells_of(table: str, scale: Scale) -> list[Cell]:
    """The trained cells that `table` shows."""

    def cells(column: str, rows: tuple[str, ...]) -> list[Cell]:
        return [(column, row) for row in rows]

    def leca(pair: str) -> list[Cell]:
        if scale.name == "pretrained":
            return cells(f"leca-{pair}", (*PAPER_SYSTEMS, "hard", *TRACKING, "shipped"))
        ours = {"en-de": ("robust", "hard", *TRACKING), "zh-en": TRACKING}.get(pair, ())
        return cells(f"leca-{pair}", PAPER_SYSTEMS + ours)

    def case(pair: str) -> list[Cell]:
        if pair == "zh-en":
            return cells("case-zh-en", tuple(CASE_ROWS))
        return cells(f"case-{pair}", CASE_BASELINES + CASE_METHODS)

    if table in ("leca-1", "leca-2"):
        return [cell for pair in LECA_PAIRS for cell in leca(pair) if cell[0] in scale.columns]
    if table in ("case-2", "case-3"):
        return [cell for pair in CASE_PAIRS for cell in case(pair)]
    return {
        "leca-3": cells(f"leca-{scale.speed_pair}", PAPER_SYSTEMS),
        "leca-4": cells("leca-en-de", ("leca_ptr",)),
        "leca-5": cells("leca-en-de", ABLATION),
        "leca-cost": cells("leca-en-de", ("gbs", "leca_ptr", "tracking")),
        "case-1": cells("case-zh-en", CASE_BASELINES),
        "case-4": cells("case-zh-en", TIMED_CASE_ROWS),
        "together": cells("case-zh-en", CASE_METHODS)
        + cells("leca-zh-en", ("leca_ptr", "best_case")),
    }[table]

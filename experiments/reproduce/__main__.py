"""Go from raw corpora to the papers' tables, skipping what is already done.

A target is a table, `all`, or one cell such as leca-en-de/trans. With a file of flags, as in
leca-en-de/mine.flags, it is a row of your own. Start the same command several times to share the
work among processes.
"""

from __future__ import annotations

import json
import logging
import os
import shlex
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from experiments import ROOT
from experiments.report.claims import against_all
from experiments.report.pages import PAPER_TABLES
from experiments.reproduce.own_rows import own_row
from experiments.reproduce.rows import ROWS, TABLES, Cell, cells_of
from experiments.reproduce.scales import make_scale, on_toy_data
from experiments.reproduce.steps import Plan, Step
from experiments.reproduce.toy_corpus import write_toy_corpus
from experiments.reproduce.workspace import Workspace, fingerprint
from leca.cli.arguments import tell
from leca.errors import BAD_INPUT_STATUS, INTERRUPTED_STATUS, LecaError
from leca.evaluation.significance import write_report
from leca.text.words import is_chinese

#: Where the scales that the docs report on keep their results.
PUBLISHED = {"cpu": ROOT / "results", "pretrained": ROOT / "results" / "pretrained"}
#: The verdicts that are printed after a table.
_CLAIMS = {"leca-1": "leca-claims", "case-2": "case-claims"}


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "reproduce.sh",
        description=__doc__,
        epilog="tables:\n" + "\n".join(f"  {name:<10}{what}" for name, what in TABLES.items()),
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("targets", nargs="+", metavar="TARGET")
    add("--scale", choices=["smoke", "cpu", "pretrained", "paper"], required=True)
    add("--dry-run", action="store_true", help="say what is done and what would run")
    add("--trial", action="store_true", help="only try each config, on made-up text")
    add("--compare", metavar="SET", help="write compare-mt's report on two cells, for a test set")
    add("--split", choices=["test", "valid"], default="test", help="valid: to choose settings")
    add("--runs", type=Path, metavar="DIR", help="for data and models (default: runs/SCALE)")
    add("--results", type=Path, metavar="DIR", help="default: under results/, or --runs")
    add("--configs", type=Path, default=ROOT / "configs", metavar="DIR")
    add("--nist", type=Path, metavar="DIR", help="LDC and NIST text, in place of WMT17's Chinese")
    add("--train-flags", default="", metavar="FLAGS", help="added to every fairseq-train")
    add("--launcher", default="", metavar="COMMAND", help="starts fairseq-train, such as srun")
    add("--device", default="cpu", help="for decoding, such as cuda:0")
    return parser


def _plan(args: Namespace) -> Plan:
    scale = make_scale(args.scale, args.nist and str(args.nist.absolute()))
    runs = (args.runs or ROOT / "runs" / args.scale).absolute()
    published = PUBLISHED.get(args.scale) if args.split == "test" else None
    results = args.results or published or runs / f"results-{args.split}"
    toy = args.scale == "smoke" or args.trial
    if not toy and not os.environ.get("LECA_DATA"):
        raise LecaError("set LECA_DATA to the folder of corpora; scripts/download.sh fills one")
    try:
        extras = [tuple(shlex.split(text)) for text in (args.train_flags, args.launcher)]
    except ValueError as error:
        raise LecaError(f"--train-flags or --launcher: {error}") from None
    corpora = runs if toy else Path(os.environ["LECA_DATA"]).absolute()
    workspace = Workspace(corpora, args.configs, runs, results, extras[0], extras[1], args.device)
    if toy and not args.dry_run:
        workspace.made("toy", write_toy_corpus)
    return Plan(on_toy_data(scale) if args.trial else scale, workspace, args.split)


def _targets(names: list[str], plan: Plan) -> tuple[list[str], list[Cell], dict[Cell, Path]]:
    """The tables, the cells, and the flags files of those cells that are the user's own."""
    tables, cells, own = list[str](), list[Cell](), dict[Cell, Path]()
    known = plan.scale.tables or tuple(TABLES)
    for name in names:
        column, _, row = name.partition("/")
        if name == "all" or name in known:
            tables += known if name == "all" else [name]
        elif column in plan.scale.columns and row in ROWS[plan.scale.columns[column].paper]:
            cells.append((column, row))
        elif column in plan.scale.columns and row.endswith(".flags"):
            cells.append((column, own_row(Path(row), plan.scale.columns[column].paper).label))
            if own.setdefault(cells[-1], Path(row)) != Path(row):
                raise LecaError(f"{row} and {own[cells[-1]]} would make rows of the same name")
        else:
            raise LecaError(f"{name!r} is neither a table nor a cell of this scale; see --help")
    return list(dict.fromkeys(tables)), cells, own


def _state(plan: Plan, step: Step) -> str:
    if plan.results.get(step.name) is None:
        return "to run"
    try:
        return "done" if plan.is_done(step) else "out of date"
    except LecaError as error:
        return f"cannot tell ({error})"


def _attempt(name: str, work: Callable[[], None]) -> bool:
    """Whether `work` succeeded. A failure is only reported, so that the other steps still run."""
    tell(f"{name}: running")
    try:
        work()
    except LecaError as error:
        tell(f"{name}: failed: {error}")
        return False
    return True


def _run_steps(plan: Plan, steps: list[Step]) -> list[bool]:
    def run(step: Step) -> None:
        if plan.is_done(step):
            tell(f"{step.name}: done before")
        else:
            plan.run(step)

    outcomes: dict[str, bool] = {}
    # A cell that another process holds is passed over at first, then awaited.
    independent = [s for s in steps if s.name == s.target and not s.name.endswith("/best_case")]
    for wait, queue in ((False, independent), (True, steps)):
        for step in (step for step in queue if step.name not in outcomes):
            with plan.workspace.result_lock(step.name, wait) as won:
                if won:
                    outcomes[step.name] = _attempt(step.name, partial(run, step))
    return list(outcomes.values())


def _try_configs(plan: Plan, cells: list[Cell]) -> list[bool]:
    trainings = {"/".join(cell): plan.training(cell) for cell in cells if cell[1] != "best_case"}
    distinct = {
        (t.row.method, t.row.own_flags, t.datasets.column.flag_files): name
        for name, t in trainings.items()
    }
    return [_attempt(name, trainings[name].try_out) for name in distinct.values()]


def _compare(plan: Plan, cells: list[Cell], test_set: str) -> None:
    if len(set(cells)) != 2 or cells[0][0] != cells[1][0]:
        raise LecaError("--compare takes two cells of one column")
    column = plan.scale.columns[cells[0][0]]
    stored = {row: plan.results.outputs(f"{column.name}/{row}") for _, row in cells}
    if test_set == "iate" or not all(test_set in sets for sets in stored.values()):
        known = sorted(set.intersection(*map(set, stored.values())) - {"iate"})
        raise LecaError(f"--compare takes one of {', '.join(known)}")
    outputs = {row: sets[test_set] for row, sets in stored.items()}
    references = plan.references(column.name)[: min(map(len, outputs.values()))]
    chinese = is_chinese(column.languages[1])
    name = f"report-{'-'.join(outputs)}-{fingerprint(outputs)}"
    folder = plan.workspace.made(name, partial(write_report, outputs, references, chinese))
    print(folder / "index.html")


def _main(args: Namespace) -> int:
    plan = _plan(args)
    tables, cells, own_cells = _targets(args.targets, plan)
    plan = replace(plan, own_cells=own_cells)
    steps = plan.steps(tables, cells)
    if args.dry_run:
        outcomes = [True] * len(steps)
        for step in steps:
            print(f"{step.name}: {_state(plan, step)}")
    elif args.compare:
        _compare(plan, cells, args.compare)
        return 0
    elif args.trial:
        outcomes = _try_configs(plan, cells + [c for t in tables for c in cells_of(t, plan.scale)])
    else:
        outcomes = _run_steps(plan, steps)
        for table in tables:
            print(f"## {table}: {TABLES[table]}\n\n{PAPER_TABLES[table](plan.results)}\n")
        for table in filter(None, map(_CLAIMS.get, tables)):
            print(f"## {table}\n\n{PAPER_TABLES[table](plan.results)}\n")
        for cell in own_cells:
            print(against_all(plan.results, *cell), end="\n\n")
    print(json.dumps({"cells": len(outcomes), "failed": outcomes.count(False)}))
    return int(not all(outcomes))


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    logging.basicConfig(level=logging.WARNING)  # Before fairseq can set up its own chatter.
    try:
        return _main(args)
    except (LecaError, OSError) as error:
        tell(f"reproduce.sh: error: {error}")
        return BAD_INPUT_STATUS
    except KeyboardInterrupt:
        tell("reproduce.sh: interrupted; the same command goes on from here")
        return INTERRUPTED_STATUS


if __name__ == "__main__":
    sys.exit(main())

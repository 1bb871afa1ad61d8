"""The work behind a table, as steps that each leave one result file."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from string import digits
from typing import Any

from experiments.records import write_record
from experiments.reproduce.datasets import SEED, Datasets
from experiments.reproduce.own_rows import own_row
from experiments.reproduce.results import Record, Results
from experiments.reproduce.rows import CASE_METHODS, CASE_ROWS, ROWS, Cell, Row, cells_of
from experiments.reproduce.scales import EXAMPLES, Scale
from experiments.reproduce.training import Shipped, Training
from experiments.reproduce.workspace import Workspace, file_fingerprint, fingerprint
from leca.errors import LecaError
from leca.evaluation.significance import LEVEL, RESAMPLES, bleu_differences
from leca.text.words import is_chinese

#: The tables that are not built from cells' scores: their result's name, and its function's.
_SEPARATE_RUNS = {
    "leca-3": ("leca-speed", "speed:leca_speed"),
    "leca-4": ("leca-examples", "examples:examples"),
    "leca-cost": ("leca-cost", "cost:cost"),
    "case-4": ("case-speed", "speed:case_speed"),
}
_TESTED_SETS = ("none", "dictionary", "reference", "two_words", "interactive")


@dataclass(frozen=True)
class Step:
    name: str
    #: What to give the script to run this step.
    target: str
    #: Of all that the result depends on. A result with another one is out of date.
    fingerprint: Callable[[], str]
    measure: Callable[[], Record]


@dataclass(frozen=True)
class Plan:
    scale: Scale
    workspace: Workspace
    split: str = "test"
    #: The flags file of each of the user's own cells.
    own_cells: Mapping[Cell, Path] = field(default_factory=dict)

    @cached_property
    def results(self) -> Results:
        return Results(self.workspace.results)

    @cached_property
    def _datasets(self) -> dict[str, Datasets]:
        return {
            name: Datasets(self.workspace, column) for name, column in self.scale.columns.items()
        }

    def training(self, cell: Cell) -> Training:
        datasets = self._datasets[cell[0]]
        if cell in self.own_cells:
            return Training(datasets, own_row(self.own_cells[cell], datasets.column.paper))
        row = ROWS[datasets.column.paper][cell[1]]
        if row.shipped:
            return Shipped(datasets, row)
        return Training(datasets, self._with_best_case(row) if cell[1] == "best_case" else row)

    def _with_best_case(self, row: Row) -> Row:
        records = {name: self.results.get(f"case-zh-en/{name}") for name in CASE_METHODS}
        scores = {name: record["valid_bleu"] for name, record in records.items() if record}
        if missing := records.keys() - scores.keys():
            raise LecaError(f"the best case method is not known before case-zh-en/{min(missing)}")
        best = max(scores, key=scores.__getitem__)
        case = CASE_ROWS[best].case
        scaling = ("--adaptive-scaling",) if best.endswith("_as") else ()
        return replace(row, case=case, flags=("--case", case, *scaling))

    def steps(self, tables: Iterable[str], cells: Iterable[Cell]) -> list[Step]:
        """Cells first, then what is made of several cells."""
        tables, cells = list(tables), list(cells)
        scored = [cell for table in tables for cell in self._scored(table)]
        # A new cell outdates its column's tests, so they follow whichever target brought it.
        columns = {cell[0]: self._target(cell) for cell in cells}
        columns |= {column: table for table in tables[::-1] for column, _ in self._scored(table)}
        return [
            *map(self._cell, dict.fromkeys([*cells, *scored])),
            *(self._significance(*pair) for pair in sorted(columns.items())),
            *(self._separate_run(table) for table in tables if table in _SEPARATE_RUNS),
        ]

    def _target(self, cell: Cell) -> str:
        return f"{cell[0]}/{self.own_cells.get(cell, cell[1])}"

    def _scored(self, table: str) -> list[Cell]:
        return [] if table in _SEPARATE_RUNS else cells_of(table, self.scale)

    def is_done(self, step: Step) -> bool:
        record = self.results.get(step.name)
        return record is not None and record.get("fingerprint") == step.fingerprint()

    def run(self, step: Step) -> None:
        workspace, stamp = self.workspace, step.fingerprint()
        command = ["bash", "scripts/reproduce.sh", "--scale", self.scale.name]
        if self.split != "test":
            command += ["--split", self.split]
        if workspace.device != "cpu":
            command += ["--device", workspace.device]
        if workspace.extra_flags:
            command += [f"--train-flags={shlex.join(workspace.extra_flags)}"]
        measured = {**step.measure(), "device": workspace.device, "fingerprint": stamp}
        path, seed = self.results.path(step.name), measured.pop("seed", SEED)
        write_record(path, shlex.join([*command, step.target]), seed, measured)

    def _cell_fingerprint(self, cell: Cell) -> str:
        training, column = self.training(cell), self.scale.columns[cell[0]]
        stems = getattr(column.corpus, self.split) + ((column.news,) if column.news else ())
        text = self.workspace.text_fingerprint(column, stems)
        return fingerprint(training.fingerprint, training.row.terms, text)

    def _cell(self, cell: Cell) -> Step:
        name, column = "/".join(cell), self.scale.columns[cell[0]]

        def measure() -> Record:
            training = self.training(cell)
            scores, outputs = _imported(f"{column.paper}_cells:measure")(training, self.split)
            # Removed first, so that a kill cannot leave old scores beside new translations.
            self.results.path(name).unlink(missing_ok=True)
            # A cell that is run again, with newer code, may keep its fingerprint.
            tests = f"{column.name}/significance"
            if cell[1] in (self.results.get(tests) or {}).get("cells", {}):
                self.results.path(tests).unlink(missing_ok=True)
            self.results.write_outputs(name, outputs)
            settings = {"corpus": column.corpus.name, "flags": " ".join(training.flags)}
            return {**scores, **settings, "seed": training.row.seed}

        return Step(name, self._target(cell), partial(self._cell_fingerprint, cell), measure)

    def references(self, column_name: str) -> list[str]:
        column = self.scale.columns[column_name]
        return [p[1] for p in self.workspace.pairs(column, getattr(column.corpus, self.split))]

    def _significance(self, column_name: str, target: str) -> Step:
        column = self.scale.columns[column_name]

        def records() -> dict[str, Record]:
            rows = [*ROWS[column.paper], *self.results.rows(column_name)]
            found = {row: self.results.get(f"{column_name}/{row}") for row in rows}
            return {row: record for row, record in found.items() if record}

        def cells() -> dict[str, str]:
            return {row: record["fingerprint"] for row, record in records().items()}

        def measure() -> Record:
            outputs = {row: self.results.outputs(f"{column_name}/{row}") for row in records()}
            references, chinese = self.references(column_name), is_chinese(column.languages[1])
            tested = {}
            for name in _TESTED_SETS:
                runs = {row: _runs_of(name, texts) for row, texts in outputs.items()}
                rivals = {row: found for row, found in runs.items() if found}
                if len(rivals) > 1:
                    _check_same_terms(name, {row: records()[row] for row in rivals})
                    size = min(len(found[0]) for found in rivals.values())
                    differences = bleu_differences(rivals, references[:size], chinese, SEED)
                    tested[name] = {
                        first: {second: list(found) for second, found in against.items()}
                        for first, against in differences.items()
                    }
            return {"differences": tested, "cells": cells()}

        def stamp() -> str:
            return fingerprint(cells(), RESAMPLES, LEVEL)

        return Step(f"{column_name}/significance", target, stamp, measure)

    def _separate_run(self, table: str) -> Step:
        (name, function), cells = _SEPARATE_RUNS[table], cells_of(table, self.scale)

        def measure() -> Record:
            trainings = {cell[1]: self.training(cell) for cell in cells}
            run = _imported(function)
            return {"column": cells[0][0], **run(trainings, self.scale)}

        def stamp() -> str:
            timing = self.scale.speed_runs, self.scale.speed_sentences, self.workspace.device
            inputs = {"leca-4": file_fingerprint(EXAMPLES), "leca-cost": ""}.get(table, timing)
            return fingerprint([self._cell_fingerprint(cell) for cell in cells], inputs)

        return Step(name, table, stamp, measure)


def _imported(function: str) -> Any:
    """``module:name`` in this package. Imported only now, so that a dry run need not load torch."""
    return resolve_name(f"{__package__}.{function}")


def _runs_of(test_set: str, outputs: dict[str, list[str]]) -> list[list[str]]:
    """An interactive set has a run for each seed, whose number ends its name."""
    return [texts for name, texts in outputs.items() if name.rstrip(digits) == test_set]


def _check_same_terms(name: str, records: dict[str, Record]) -> None:
    """Another aligner makes another dictionary, and then the scores do not compare."""
    sets = (record.get("sets", {}).get(name, {}) for record in records.values())
    if len({scores.get("terms_fingerprint") for scores in sets}) > 1:
        raise LecaError(f"the rows {', '.join(records)} were not all given the same {name} terms")

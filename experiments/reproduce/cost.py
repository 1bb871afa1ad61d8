"""Quality against cost: each system's searches at several widths, with the rows that they take.

A row is one hypothesis for one step, so the count is the same on any machine.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from experiments.reproduce.datasets import SEED
from experiments.reproduce.leca_cells import Example, System, TermSets, scores_of
from experiments.reproduce.scales import Scale
from experiments.reproduce.training import Training
from experiments.reproduce.workspace import fingerprint
from leca.evaluation.significance import bleu_differences
from leca.inference.scorer import NetworkScorer
from leca.search.options import SearchOptions
from leca.search.scorer import Shortlists, Wanted
from leca.text.files import write_json
from leca.text.words import words_of

_NARROWER = (1, 2, 3, 5)


class Point(NamedTuple):
    row: str
    #: An ``--enforce`` mode, or ``full`` for a grid that prunes nothing.
    search: str
    width: int


def points_of(training: Training, row: str) -> list[Point]:
    beam = training.datasets.column.beam
    widths = [*(width for width in _NARROWER if width < beam), beam]
    searches = {"full": [beam], "grid": widths}
    if training.row.terms == "soft":
        searches |= {"hard": widths, "soft": [beam]}
    return [Point(row, search, width) for search, own in searches.items() for width in own]


def searched(training: Training, points: Sequence[Point]) -> list[dict[str, Any]]:
    """Each point's translations and rows. They are kept, so that a killed run goes on."""
    examples, workspace = _examples(training), training.datasets.workspace
    load = cache(partial(System, training))

    def search(point: Point, path: Path) -> None:
        system, rows, step = load(), list[int](), NetworkScorer.step

        def counted(scorer: NetworkScorer, wanted: Wanted) -> Shortlists:
            rows.append(len(wanted.parents))
            return step(scorer, wanted)

        is_full = point.search == "full"
        options = SearchOptions(point.width, full_grid=is_full)
        requests, enforce = list(map(system.request, examples)), "grid" if is_full else point.search
        with patch.object(NetworkScorer, "step", counted):
            results = system.translator.translate_requests(requests, enforce, options, bare=True)
        write_json(path, {"texts": [result.text for result in results], "rows": sum(rows)})

    stamp = training.name, workspace.device, [(e.source, e.terms) for e in examples]
    paths = (
        workspace.made(f"point-{fingerprint(stamp, point)}.json", partial(search, point))
        for point in points
    )
    return [json.loads(path.read_text("utf-8")) for path in paths]


def _examples(training: Training) -> list[Example]:
    """Two words for every sentence, as the LeCA authors' code draws them."""
    examples = TermSets(training.datasets, "test").drawn(SEED, word_count=2)
    return examples[: training.datasets.column.first_sentences]


def cost(trainings: Mapping[str, Training], _: Scale) -> dict[str, Any]:
    found: dict[Point, dict[str, Any]] = {}
    for row, training in trainings.items():
        points = points_of(training, row)
        found.update(zip(points, searched(training, points), strict=True))
    examples, language = _examples(training), training.datasets.column.languages[1]
    references = [example.reference for example in examples]
    runs = {str(point): [own["texts"]] for point, own in found.items()}
    # GBS's points come first, and each has its lead over all later ones.
    leads = bleu_differences(runs, references, chinese=False, seed=SEED)
    of_gbs = [point for point in found if point.row == "gbs"]

    def described(point: Point) -> dict[str, Any]:
        texts, rows = found[point]["texts"], found[point]["rows"]
        scores = scores_of(texts, examples, language)
        measured = {key: scores[key] for key in ("bleu", "csr", "echoes")} | point._asdict()
        measured |= {"rows": rows / len(texts), "length": _words(texts) / _words(references)}
        if point.row != "gbs":
            # The cheapest of GBS's searches that costs as much, or else its dearest.
            dearer = [rival for rival in of_gbs if found[rival]["rows"] >= rows] or of_gbs[:1]
            equal = min(dearer, key=lambda rival: found[rival]["rows"])
            for key, rival in (("against_full", of_gbs[0]), ("against_equal", equal)):
                measured[key] = list(-leads[str(rival)][str(point)])
        return measured

    corpus = training.datasets.column.corpus.name
    return {"corpus": corpus, "sentences": len(examples), "points": list(map(described, found))}


def _words(texts: Sequence[str]) -> int:
    return sum(len(words_of(text)) for text in texts)

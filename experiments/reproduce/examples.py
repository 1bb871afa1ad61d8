"""The LeCA paper's table 4."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from experiments.reproduce.leca_cells import System
from experiments.reproduce.scales import EXAMPLES, Scale
from experiments.reproduce.training import Training
from leca.terms.term import Request
from leca.text.files import read_lines


def examples(trainings: Mapping[str, Training], scale: Scale) -> dict[str, Any]:
    """Each example without terms, then with one more at a time."""
    [system] = map(System, trainings.values())
    requests = [
        Request(full.text, full.terms[:count])
        for full in map(Request.from_tabs, read_lines(EXAMPLES))
        for count in range(len(full.terms) + 1)
    ]
    rows = zip(requests, system.search(requests), strict=True)
    return {
        "examples": [
            {
                "source": request.text,
                "terms": [t.target[0] for t in request.terms],
                "translation": text,
            }
            for request, text in rows
        ]
    }

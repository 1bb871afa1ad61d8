"""Both papers' speed tables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from statistics import mean
from time import perf_counter
from typing import Any

import torch

from experiments.reproduce import case_cells
from experiments.reproduce.leca_cells import System, TermSets
from experiments.reproduce.scales import Scale
from experiments.reproduce.training import Training
from leca.evaluation.scores import score
from leca.text.words import words_of
from leca.translator import Translator


def _race(systems: Mapping[str, Callable[[], list[str]]], runs: int) -> dict[str, Any]:
    """The systems take turns, so that a drifting machine slows them alike."""
    texts = {name: translate() for name, translate in systems.items()}  # Also the warm-up.
    seconds: dict[str, list[float]] = {name: [] for name in systems}
    for _ in range(runs):
        for name, translate in systems.items():
            start = perf_counter()
            translate()
            seconds[name].append(perf_counter() - start)
    words = {name: sum(len(words_of(text)) for text in own) for name, own in texts.items()}
    return {
        "sentences": len(next(iter(texts.values()))),
        "threads": torch.get_num_threads(),
        "systems": {
            name: {"words_per_second": mean(words[name] / s for s in own), "seconds": own}
            for name, own in seconds.items()
        },
    }


def leca_speed(trainings: Mapping[str, Training], scale: Scale) -> dict[str, Any]:
    """With dictionary constraints, as in the paper. TRANS has none."""
    datasets = next(iter(trainings.values())).datasets
    examples = TermSets(datasets, "test").dictionary()[: scale.speed_sentences]
    systems = {name: System(training) for name, training in trainings.items()}
    searches = {
        name: partial(system.search, [system.request(example) for example in examples])
        for name, system in systems.items()
    }
    return _race(searches, scale.speed_runs)


def case_speed(trainings: Mapping[str, Training], scale: Scale) -> dict[str, Any]:
    """On the validation set, as in the paper. BLEU shows what kind of text was timed."""
    datasets = next(iter(trainings.values())).datasets
    pairs = datasets.workspace.pairs(datasets.column, datasets.column.corpus.valid)
    sources, references = zip(*pairs[: scale.speed_sentences], strict=True)
    load = partial(Translator.load, device=datasets.workspace.device)
    searches = {
        name: partial(case_cells.translate, load(training.model()), sources)
        for name, training in trainings.items()
    }
    record = _race(searches, scale.speed_runs)
    for name, system in record["systems"].items():
        scores = score(searches[name](), references, language=datasets.column.languages[1])
        system["bleu"] = scores["bleu"]
    return record

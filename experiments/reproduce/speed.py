"""Both papers' speed tables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from statistics import mean
from typing import Any

import torch

from experiments.reproduce import case_cells
from experiments.reproduce.leca_cells import System, TermSets
from experiments.reproduce.scales import Scale
from experiments.reproduce.training import Training
from experiments.timing import Timing, take_turns
from leca.evaluation.scores import score
from leca.text.words import words_of
from leca.translator import Translator


def _timings(systems: Mapping[str, Callable[[], list[str]]], runs: int) -> dict[str, Timing]:
    for translate in systems.values():
        translate()  # The warm-up.
    return take_turns(systems, runs)


def _record(timings: Mapping[str, Timing]) -> dict[str, Any]:
    systems = {}
    for name, timing in timings.items():
        words = sum(len(words_of(text)) for text in timing.translations)
        speed = mean(words / seconds for seconds in timing.seconds)
        systems[name] = {"words_per_second": speed, "seconds": timing.seconds}
    sentences = len(timing.translations)
    return {"sentences": sentences, "threads": torch.get_num_threads(), "systems": systems}


def leca_speed(trainings: Mapping[str, Training], scale: Scale) -> dict[str, Any]:
    """With dictionary constraints, as in the paper. TRANS has none."""
    datasets = next(iter(trainings.values())).datasets
    examples = TermSets(datasets, "test").dictionary()[: scale.speed_sentences]
    systems = {name: System(training) for name, training in trainings.items()}
    searches = {
        name: partial(system.search, [system.request(example) for example in examples])
        for name, system in systems.items()
    }
    return _record(_timings(searches, scale.speed_runs))


def case_speed(trainings: Mapping[str, Training], scale: Scale) -> dict[str, Any]:
    """On the validation set, as in the paper. BLEU shows what kind of text was timed."""
    datasets = next(iter(trainings.values())).datasets
    pairs = datasets.workspace.pairs(datasets.column, datasets.column.corpus.valid)
    sources, references = zip(*pairs[: scale.speed_sentences], strict=True)
    device, precision = datasets.workspace.device, datasets.column.precision
    load = partial(Translator.load, device=device, precision=precision)
    searches = {
        name: partial(case_cells.translate, load(training.model()), sources)
        for name, training in trainings.items()
    }
    timings = _timings(searches, scale.speed_runs)
    record = _record(timings)
    for name, system in record["systems"].items():
        scores = score(
            timings[name].translations, references, language=datasets.column.languages[1]
        )
        system["bleu"] = scores["bleu"]
    return record

"""A small fairseq Transformer on short sentences, against fairseq's searches and CTranslate2."""

from __future__ import annotations

import random
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from experiments.benchmark import corpora
from experiments.benchmark.case_speed import case_entrants
from experiments.benchmark.corpora import Sample
from experiments.benchmark.race import Entrant, Rows, fastest_of, race, ratio
from experiments.benchmark.systems import Setup, compute_types, reduced_precisions
from leca.evaluation.constraint_sets import WordSplitter
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import StoredModel, read_folder, write_folder
from leca.paths import BUNDLED, model_path
from leca.search.options import SearchOptions
from leca.terms.term import Request

_OPTIONS = SearchOptions(beam=5, max_len_b=100)
_TERM_COUNTS, _LONG_INPUTS = (1, 4, 16), 8


def measure(
    sample: Sample, plain: Path, runs: int, device: str, scratch: Path, extras: bool
) -> dict[str, Any]:
    leca = Setup(model_path(BUNDLED), device, _OPTIONS)
    setup = replace(leca, model=_as_stock(plain, scratch / "plain"))
    sizes = (32, 64, 128) if device == "cpu" else (64, 256)
    rows = race(_entrants(leca, setup, sample), sizes, runs)
    cased = case_entrants(setup, sample.without_terms(), scratch)
    case = race(cased, [SearchOptions.batch_size], runs, scored=False)
    slowest = min(ratio(case, name, "plain") for name in case if name != "plain")
    measured = {"systems": rows, "case": case, "ratios": _ratios(rows) | {"case_vs_plain": slowest}}
    if extras:
        measured["growth"] = _growth(leca, setup, sample, runs)
    return measured


def _as_stock(model: Path, folder: Path) -> Path:
    stored, pipeline = read_folder(model)
    write_folder(
        StoredModel(ModelSettings(**stored.settings.shape()), stored.weights), pipeline, folder
    )
    return folder


def _entrants(leca: Setup, plain: Setup, sample: Sample) -> dict[str, Entrant]:
    beam = {"our beam": plain.ours(), "our beam, fp32": plain.ours(precision="fp32")}
    constrained = {
        "our grid": plain.ours("grid"),
        "our grid, fp32": plain.ours("grid", "fp32"),
        "our full grid": plain.ours("grid", full_grid=True),
        "LeCA soft": leca.ours("soft"),
        "LeCA hard": leca.ours("hard"),
    }
    for name in ("fp32", *reduced_precisions(plain.device)):
        beam[f"fairseq beam, {name}"] = plain.fairseq(precision=name)
        constrained[f"fairseq constraints, {name}"] = plain.fairseq(True, name)
    bare = sample.without_terms()
    for name, kind in compute_types(plain.device).items():
        # With its threads on one batch, or on a batch each.
        layouts = {
            n: Entrant(plain.ctranslate2(kind, n), bare) for n in {1, torch.get_num_threads()}
        }
        beam[f"CTranslate2, {name}"] = layouts[fastest_of(layouts, [32, 64])[0]].translate
    return {
        **{name: Entrant(system, bare) for name, system in beam.items()},
        **{name: Entrant(system, sample) for name, system in constrained.items()},
    }


def _ratios(rows: Rows) -> dict[str, float]:
    def against_fastest(ours: str, peer: str) -> float:
        return min(ratio(rows, ours, name) for name in rows if name.startswith(peer))

    ratios = {}
    for key, ours, peer in (
        ("beam_vs_fairseq", "our beam", "fairseq beam"),
        ("grid_vs_fairseq", "our grid", "fairseq constraints"),
        ("beam_vs_ctranslate2", "our beam", "CTranslate2"),
    ):
        if f"{peer}, fp32" in rows:
            ratios[key] = against_fastest(ours, peer)
            ratios[f"{key}_fp32"] = ratio(rows, f"{ours}, fp32", f"{peer}, fp32")
    return ratios | {
        "full_grid_vs_fairseq": against_fastest("our full grid", "fairseq constraints"),
        "leca_vs_plain": ratio(rows, "LeCA soft", "our beam"),
        "hard_vs_soft": ratio(rows, "LeCA hard", "LeCA soft"),
    }


def _growth(leca: Setup, plain: Setup, sample: Sample, runs: int) -> dict[str, Rows]:
    """The same inputs, of four sentences each, with more and more of their references' words."""
    splitter, rng = WordSplitter(chinese=False), random.Random(corpora.SEED)
    joined = sample.joined(4)
    words = [list(dict.fromkeys(splitter.words(text))) for text in joined.references]
    usable = [i for i, distinct in enumerate(words) if len(distinct) >= max(_TERM_COUNTS)]
    usable = usable[:_LONG_INPUTS]
    drawn = {i: rng.sample(words[i], max(_TERM_COUNTS)) for i in usable}
    systems = {
        "LeCA soft": leca.ours("soft"),
        "LeCA hard": leca.ours("hard"),
        "our grid": plain.ours("grid"),
        "fairseq constraints, fp32": plain.fairseq(constrained=True),
    }
    growth = {}
    for count in _TERM_COUNTS:
        requests = [Request.of(joined.requests[i].text, drawn[i][:count]) for i in usable]
        with_terms = Sample(requests, [joined.references[i] for i in usable])
        entrants = {name: Entrant(system, with_terms) for name, system in systems.items()}
        growth[str(count)] = race(entrants, [len(usable)], runs)
    return growth

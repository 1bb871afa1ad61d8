"""The decoding benchmark: which systems race on which text, and the ratios that come of it."""

from __future__ import annotations

import random
import sys
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from experiments.benchmark import corpora
from experiments.benchmark.case_speed import case_entrants
from experiments.benchmark.corpora import Sample
from experiments.benchmark.race import Entrant, best_batch_size, race
from experiments.benchmark.systems import Setup, Translate, stock_transformer
from leca import compat
from leca.evaluation.constraint_sets import WordSplitter
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import StoredModel, read_folder, write_folder
from leca.paths import model_path
from leca.search.options import SearchOptions
from leca.terms.term import Request

BLEU_TOLERANCE = 0.3
_OPTIONS = SearchOptions(beam=5, max_len_b=100)
# Without its pointer the bundled model never ends a sentence, so the quick run forces a length.
_QUICK_OPTIONS = replace(_OPTIONS, min_len=12, max_len_b=12)
_FORCED_LENGTH = 20
_TERM_COUNTS = (1, 4, 16)


@dataclass(frozen=True)
class Scale:
    batch_sizes: tuple[int, ...] = (32, 64, 128)
    runs: int = 3
    #: Of the tables for many terms and for the base size.
    extra_runs: int = 3
    latency_sentences: int = 20
    long_inputs: int = 8
    base_sentences: int = 16
    #: These runs are short, so the median needs more of them.
    case_runs: int = 9
    case_sentences: int = 256


FULL = Scale()
QUICK = Scale(
    (32, 64), extra_runs=1, latency_sentences=8, long_inputs=4, base_sentences=8, case_runs=3
)
_GPU_BATCH_SIZES = (64, 256)


def measure(model: str, plain: Path | None, device: str) -> dict[str, Any]:
    """Without a trained `plain` model this is the quick run, which gives speeds only."""
    scale = QUICK if plain is None else FULL
    if plain is None:
        workshop = corpora.EXAMPLES / "workshop"
        sample = corpora.with_reference_constraints(workshop, "train", frequent_words=10)
        sample = Sample(sample.requests * 2, sample.references * 2)
    else:
        sample = corpora.with_reference_constraints(corpora.corpus_folder("tatoeba-en-de"), "test")
    with TemporaryDirectory() as scratch:
        leca = Setup(model_path(model), device, _QUICK_OPTIONS if plain is None else _OPTIONS)
        stripped = _without_leca(plain or leca.model, Path(scratch, "plain"))
        setup = replace(leca, model=stripped)
        entrants = _entrants(leca, setup, sample)
        sizes = scale.batch_sizes if device == "cpu" else _GPU_BATCH_SIZES
        rows = race(entrants, sizes, scale.runs, plain is not None, scale.latency_sentences)
        bare = sample.without_terms().first(scale.case_sentences)
        cased = case_entrants(setup, bare, Path(scratch))
        case = race(cased, [SearchOptions.batch_size], scale.case_runs, scored=False)
        if plain is None:
            longer = replace(_OPTIONS, min_len=48, max_len_b=48)
            leca, setup = replace(leca, options=longer), replace(setup, options=longer)
        growth = _growth(leca, setup, sample, scale)
        base = _base_size(leca, sample, scale, Path(scratch, "base"))
    return {
        "forced_lengths": plain is None,
        "sentences": len(sample.requests),
        "threads": torch.get_num_threads(),
        "device": device,
        "systems": rows,
        "growth": growth,
        "base_size": base,
        "case": case,
        "ratios": _ratios(rows),
    }


def _without_leca(model: Path, folder: Path) -> Path:
    stored, pipeline = read_folder(model)
    weights = {k: v for k, v in stored.weights.items() if ".gate." not in k and "segments" not in k}
    write_folder(StoredModel(ModelSettings(**stored.settings.shape()), weights), pipeline, folder)
    return folder


def _reduced_precision(device: str) -> str | None:
    return "fp16" if device != "cpu" else "bf16" if compat.cpu_has_fast_bf16() else None


def _ctranslate2(setup: Setup, sample: Sample) -> dict[str, Translate]:
    """Each compute type, with its threads on one batch or on a batch each, whichever is faster."""
    if find_spec("ctranslate2") is None:
        print("CTranslate2 is not installed, so it is left out.", file=sys.stderr)
        return {}
    import ctranslate2

    supported = ctranslate2.get_supported_compute_types(torch.device(setup.device).type)
    kinds = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16", "int8": "int8"}
    engines = {}
    for name, kind in kinds.items():
        if kind in supported:
            layouts = [setup.ctranslate2(kind, n) for n in sorted({1, torch.get_num_threads()})]
            engines[f"CTranslate2, {name}"] = min(
                layouts, key=lambda layout: best_batch_size(Entrant(layout, sample), [32])[1]
            )
    return engines


def _beam_searches(plain: Setup) -> dict[str, Translate]:
    """fairseq's and ours, in fp32 and in what reduced precision each has on this device."""
    systems = {"fairseq beam": plain.fairseq()}
    if plain.device != "cpu":
        systems["fairseq beam, fp16"] = plain.fairseq(precision="fp16")
    for precision in filter(None, ["fp32", _reduced_precision(plain.device)]):
        systems[f"our beam, {precision}"] = plain.ours(precision=precision)
    return systems


def _entrants(leca: Setup, plain: Setup, sample: Sample) -> dict[str, Entrant]:
    bare, reduced = sample.without_terms(), _reduced_precision(plain.device)
    beam = _beam_searches(plain)
    beam["our early stop"] = plain.ours(precision=reduced or "fp32", early_stop=True)
    beam.update(_ctranslate2(plain, bare))
    constrained = {
        "fairseq constraints": plain.fairseq(constrained=True),
        **{f"our grid, {p}": plain.ours("grid", p) for p in filter(None, ["fp32", reduced])},
        "our full grid": plain.ours("grid", full_grid=True),
        "LeCA soft": leca.ours("soft"),
        "LeCA hard": leca.ours("hard"),
    }
    return {
        **{name: Entrant(system, bare) for name, system in beam.items()},
        **{name: Entrant(system, sample) for name, system in constrained.items()},
    }


def _ratios(rows: dict[str, dict[str, Any]]) -> dict[str, float]:
    def fastest(family: str) -> float:
        """The family's best speed among the precisions that lose no BLEU against fp32."""
        floor = (rows.get(family) or rows[f"{family}, fp32"]).get("bleu", 0) - BLEU_TOLERANCE
        variants = (row for name, row in rows.items() if name.startswith(family))
        as_good = (row for row in variants if row.get("bleu", 0) >= floor)
        return float(max(row["sentences_per_second"] for row in as_good))

    speed = {name: row["sentences_per_second"] for name, row in rows.items()}
    ratios = {
        "beam_vs_fairseq": fastest("our beam") / fastest("fairseq beam"),
        "beam_vs_fairseq_fp32": speed["our beam, fp32"] / speed["fairseq beam"],
        "grid_vs_fairseq": fastest("our grid") / speed["fairseq constraints"],
        "grid_vs_fairseq_fp32": speed["our grid, fp32"] / speed["fairseq constraints"],
        "full_grid_vs_fairseq": speed["our full grid"] / speed["fairseq constraints"],
        "leca_vs_plain": speed["LeCA soft"] / speed["our beam, fp32"],
        "hard_vs_soft": speed["LeCA hard"] / speed["LeCA soft"],
    }
    if "CTranslate2, fp32" in rows:
        ratios["beam_vs_ctranslate2"] = fastest("our beam") / fastest("CTranslate2")
        ratios["beam_vs_ctranslate2_fp32"] = speed["our beam, fp32"] / speed["CTranslate2, fp32"]
    return ratios


def _growth(leca: Setup, plain: Setup, sample: Sample, scale: Scale) -> dict[str, Any]:
    """The same inputs, of four sentences each, with more and more of their references' words."""
    splitter, rng = WordSplitter(chinese=False), random.Random(corpora.SEED)
    joined = sample.joined(4)
    words = [list(dict.fromkeys(splitter.words(text))) for text in joined.references]
    usable = [i for i, distinct in enumerate(words) if len(distinct) >= max(_TERM_COUNTS)]
    usable = usable[: scale.long_inputs]
    drawn = {i: rng.sample(words[i], max(_TERM_COUNTS)) for i in usable}
    systems = {
        "LeCA soft": leca.ours("soft"),
        "LeCA hard": leca.ours("hard"),
        "our grid": plain.ours("grid"),
        "fairseq constraints": plain.fairseq(constrained=True),
    }
    growth = {}
    for count in _TERM_COUNTS:
        requests = [Request.of(joined.requests[i].text, drawn[i][:count]) for i in usable]
        with_terms = Sample(requests, [joined.references[i] for i in usable])
        entrants = {name: Entrant(system, with_terms) for name, system in systems.items()}
        growth[str(count)] = race(entrants, [len(usable)], scale.extra_runs, scored=scale is FULL)
    return growth


def _base_size(leca: Setup, sample: Sample, scale: Scale, folder: Path) -> dict[str, Any]:
    """Untrained weights never end a sentence, so every output is forced to one length."""
    _, pipeline = read_folder(leca.model)
    settings = ModelSettings(share_all_embeddings=True, share_decoder_input_output_embed=True)
    torch.manual_seed(corpora.SEED)
    weights = dict(stock_transformer(settings, pipeline)[0].state_dict())
    weights = {key: value for key, value in weights.items() if not compat.is_build_specific(key)}
    write_folder(StoredModel(settings, weights), pipeline, folder)
    options = replace(_OPTIONS, min_len=_FORCED_LENGTH, max_len_b=_FORCED_LENGTH)
    base = Setup(folder, leca.device, options)
    first = sample.without_terms().first(scale.base_sentences)
    systems = _beam_searches(base) | _ctranslate2(base, first)
    entrants = {name: Entrant(system, first) for name, system in systems.items()}
    return race(entrants, [min(32, scale.base_sentences)], scale.extra_runs, scored=False)

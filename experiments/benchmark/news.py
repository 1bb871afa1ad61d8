"""The default model on news and on interface strings, against CTranslate2 and transformers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from experiments.benchmark import t5_peers
from experiments.benchmark.corpora import Sample
from experiments.benchmark.processes import start_and_memory
from experiments.benchmark.race import Entrant, fastest_of, race, ratio
from experiments.benchmark.systems import Translate, compute_types, reduced_precisions
from experiments.timing import timed
from leca import compat
from leca.inference.decoding import Decoding, Step
from leca.paths import DEFAULT_MODEL, model_path
from leca.search.options import SearchOptions
from leca.search.scorer import Source
from leca.terms.glossary import Glossary
from leca.terms.term import Request
from leca.translator import Translator

_LARGE = "en-de-large"
#: Slow systems race on every n-th sentence.
_FEWER = 8
_LATENCY_SENTENCES = 12


def measure(
    sample: Sample,
    catalogue: tuple[Sample, Glossary],
    runs: int,
    device: str,
    scratch: Path,
    large: bool,
) -> dict[str, Any]:
    plain, few = sample.without_terms(), sample.without_terms().every(_FEWER)
    base = t5_peers.fetched(t5_peers.base_of(model_path(DEFAULT_MODEL)))
    default = Translator.load(device=device)
    ours = _ours(default, bare=True)
    sizes = (16, 32, 64) if device == "cpu" else (64, 256)

    # CTranslate2 may choose its compute type and thread layout on fewer sentences than its batch.
    layouts = _ctranslate2(base, scratch, device)
    setting = fastest_of({key: Entrant(peer, few) for key, peer in layouts.items()}, [16])[0]
    peer = f"CTranslate2, {setting[0]}"
    size = fastest_of({"LeCA": Entrant(ours, plain)}, sizes)[1]
    public = Translator.load(f"hf:{base}", device=device)
    entrants = {
        "LeCA": Entrant(ours, plain, size),
        "LeCA, terms": Entrant(_ours(default, bare=False), sample, size),
        "LeCA, unpruned": Entrant(_ours(default, unpruned=True), plain, size),
        "LeCA, t5-small, unpruned": Entrant(_ours(public, unpruned=True), plain, size),
        peer: Entrant(layouts[setting], plain),
    }
    rows = race(entrants, sizes, runs)

    strings, glossary = catalogue
    its_layout = fastest_of(
        {key: Entrant(layouts[key], strings) for key in layouts if key[0] == setting[0]}, [32]
    )[0]
    with_glossary = Entrant(_ours(default, bare=False, glossary=glossary), strings, size)
    interface = race(
        {"LeCA, glossary": with_glossary, peer: Entrant(layouts[its_layout], strings)}, sizes, runs
    )

    # One sentence is one batch, so there CTranslate2 has all threads on it.
    some = plain.spread(_LATENCY_SENTENCES)
    singly = {key: Entrant(_singly(layouts[key]), some) for key in layouts if key[1] == 1}
    quickest = fastest_of(singly, [1])[0]
    one_peer = f"CTranslate2, {quickest[0]}"
    latency = race({"LeCA": Entrant(_singly(ours), some), one_peer: singly[quickest]}, [1], runs)

    dtypes = {"fp32": torch.float32} | reduced_precisions(device)
    generators = {
        f"transformers, {name}": _of_texts(t5_peers.transformers(base, dtype, device))
        for name, dtype in dtypes.items()
    }
    trials = {name: Entrant(system, some) for name, system in generators.items()}
    generator = fastest_of(trials, [16])[0]
    slow = {
        "LeCA": ours,
        "LeCA, fp32": _ours(Translator.load(device=device, precision="fp32")),
        "CTranslate2, fp32": layouts["fp32", setting[1]],
        generator: generators[generator],
    }
    if large:
        larger = t5_peers.fetched(t5_peers.base_of(model_path(_LARGE)))
        slow["LeCA, `en-de-large`"] = _ours(Translator.load(_LARGE, device=device))
        slow[f"{peer}, t5-base"] = _ctranslate2(larger, scratch, device, setting)[setting]
    fewer = race({name: Entrant(system, few) for name, system in slow.items()}, sizes[:1], runs)

    ratios = {
        "real_vs_ctranslate2": ratio(rows, "LeCA", peer),
        "real_vs_ctranslate2_unpruned": ratio(rows, "LeCA, unpruned", peer),
        "real_vs_ctranslate2_base": ratio(rows, "LeCA, t5-small, unpruned", peer),
        "real_vs_ctranslate2_fp32": ratio(fewer, "LeCA, fp32", "CTranslate2, fp32"),
        "terms_vs_ctranslate2": ratio(rows, "LeCA, terms", peer),
        "catalogue_vs_ctranslate2": ratio(interface, "LeCA, glossary", peer),
        "latency_vs_ctranslate2": ratio(latency, "LeCA", one_peer),
        "real_vs_transformers": ratio(fewer, "LeCA", generator),
    }
    if large:
        ratios["large_vs_ctranslate2"] = ratio(fewer, "LeCA, `en-de-large`", f"{peer}, t5-base")
    measured = {
        "systems": rows,
        "latency": latency,
        "fewer": fewer,
        "interface": interface,
        "ratios": ratios,
    }
    if device == "cpu":
        folder = t5_peers.converted(base, compute_types(device)[setting[0]], scratch)
        flags = folder, setting[1], torch.get_num_threads(), rows[peer]["batch_size"]
        measured["processes"] = start_and_memory(plain, runs, flags)
        measured["int8"] = _int8_rates(default, partial(ours, plain.requests, size))
    return measured


def _ours(
    translator: Translator,
    bare: bool = True,
    unpruned: bool = False,
    glossary: Glossary | None = None,
) -> Translate:
    def translate(requests: Sequence[Request], batch_size: int) -> list[str]:
        options = SearchOptions(t5_peers.BEAM, full_grid=unpruned, batch_size=batch_size)
        results = translator.translate_requests(requests, "hard", options, glossary, bare=bare)
        return [result.text for result in results]

    return translate


def _of_texts(translate: t5_peers.TranslateTexts) -> Translate:
    return lambda requests, size: translate([request.text for request in requests], size)


def _singly(translate: Translate) -> Translate:
    return lambda requests, _: [translate([request], 1)[0] for request in requests]


def _ctranslate2(
    base: Path, scratch: Path, device: str, only: tuple[str, int] | None = None
) -> dict[tuple[str, int], Translate]:
    """By its precision, and by how many batches share the threads."""
    threads, kind = torch.get_num_threads(), torch.device(device).type
    return {
        (name, batches): _of_texts(
            t5_peers.ctranslate2(t5_peers.converted(base, theirs, scratch), batches, threads, kind)
        )
        for name, theirs in compute_types(device).items()
        for batches in sorted({1, threads})
        if only in (None, (name, batches))
    }


def _int8_rates(translator: Translator, translate: partial[list[str]]) -> dict[str, float]:
    """Billions of operations a second: over a whole translation, and in one large product."""
    [network], weights = translator._engine.networks, list[int]()
    encoder, decoder = network.encoder.layers, network.decoder.layers
    own = [[each.qkv, each.self_out, each.widen, each.narrow] for each in (*encoder, *decoder)]
    of_token = [*chain(*own[: len(encoder)]), *(layer.key_value for layer in decoder)]
    of_row = [*chain(*own[len(encoder) :]), network.output.usual]
    of_row += (linear for layer in decoder for linear in (layer.query, layer.cross_out))
    token, row = (sum(one.inputs * one.outputs for one in each) for each in (of_token, of_row))

    admit, step = Decoding.admit, Decoding.step

    def admitted(decoding: Decoding, sources: Sequence[Source]) -> range:
        weights.extend(token * len([*network.encoder.prefix, *s.symbols]) for s in sources)
        return admit(decoding, sources)

    def stepped(decoding: Decoding, parents: Sequence[int], symbols: Sequence[int]) -> Step:
        weights.append(row * len(parents))
        return step(decoding, parents, symbols)

    with patch.multiple(Decoding, admit=admitted, step=stepped):
        seconds = timed(translate)[1]
    weight = torch.randint(-63, 64, (2048, 512), dtype=torch.int8)
    x = torch.randint(256, (1024, 512), dtype=torch.uint8)
    product = compat.onednn_int8(weight, torch.ones(len(weight)), torch.zeros(len(weight)))
    limit = 2 * len(x) * weight.numel() / min(timed(partial(product, x))[1] for _ in range(50))
    return {"reached": 2 * sum(weights) / seconds / 1e9, "limit": limit / 1e9}

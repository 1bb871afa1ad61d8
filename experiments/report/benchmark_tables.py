"""The tables of ``scripts/benchmark.sh``, each from one result file."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from experiments.report.markdown import markdown
from experiments.reproduce.results import Record

_SETS = {
    "tatoeba": "Tatoeba",
    "tatoeba_joined": "Tatoeba, 15 sentences joined",
    "tatoeba_unmarked": "Tatoeba without final marks",
    "iate_news": "News with IATE terms",
}
_RATIOS = {
    "real_vs_ctranslate2": "`en-de` on news, against CTranslate2 at its fastest",
    "real_vs_ctranslate2_unpruned": "the same, with no hypothesis pruned",
    "real_vs_ctranslate2_base": "like for like: t5-small's own weights, all symbols, no pruning",
    "real_vs_ctranslate2_fp32": "`en-de` against CTranslate2, both in fp32",
    "terms_vs_ctranslate2": "`en-de` with terms and all checks, against CTranslate2 without",
    "catalogue_vs_ctranslate2": "interface strings with a glossary and checks, against the same",
    "latency_vs_ctranslate2": "`en-de` against CTranslate2, one sentence at a time",
    "large_vs_ctranslate2": "`en-de-large` against CTranslate2 with t5-base",
    "real_vs_transformers": "`en-de` against transformers' `generate` at its fastest",
    "beam_vs_fairseq": "a small model's beam search, against fairseq's at its fastest",
    "beam_vs_fairseq_fp32": "the same, both in fp32",
    "grid_vs_fairseq": "its grid search, against fairseq's `--constraints` at its fastest",
    "grid_vs_fairseq_fp32": "the same, both in fp32",
    "full_grid_vs_fairseq": "our `--full-grid`, against fairseq's at its fastest",
    "beam_vs_ctranslate2": "its beam search, against CTranslate2 at its fastest",
    "beam_vs_ctranslate2_fp32": "the same, both in fp32",
    "leca_vs_plain": "`bundled` with terms, against the small model without",
    "case_vs_plain": "the slowest case decoder, against the small model, both in int8",
    "hard_vs_soft": "`bundled` with `--enforce hard`, against `soft`",
}
_HEADLINES = {
    "terms_vs_ctranslate2": "news with terms and all checks, against CTranslate2 with neither",
    "catalogue_vs_ctranslate2": "interface strings with a glossary and checks, against the same",
    "real_vs_ctranslate2": "news without terms or checks, against CTranslate2",
    "real_vs_ctranslate2_base": "like for like: the same weights, and none of our short cuts",
    "latency_vs_ctranslate2": "one sentence at a time, against CTranslate2",
    "beam_vs_fairseq_fp32": "a small model's beam search, against fairseq's (both in fp32)",
    "grid_vs_fairseq_fp32": "its grid search, against fairseq's `--constraints` (both in fp32)",
}


def _quality(record: Record) -> str:
    columns = ("bleu", "chrf", "term_use", "csr", "window_overlap")
    rows = []
    for name, label in _SETS.items():
        if test_set := record["sets"].get(name):
            title = f"{label} ({test_set['inputs']} inputs, {test_set['terms']} terms)"
            for mode in ("none", "soft", "hard", "grid"):
                scores = [test_set[mode][column] for column in columns]
                rows.append([title if mode == "none" else "", mode, *scores])
    return markdown(["set", "terms", "BLEU", "chrF", "term use", "CSR", "window overlap"], rows)


def _unseen(record: Record) -> str:
    columns = ("term_use", "window_overlap", "bleu")
    rows = [
        [name.removeprefix("unseen_"), test_set["terms"], *map(test_set["soft"].get, columns)]
        for name, test_set in record["sets"].items()
        if name.startswith("unseen_")
    ]
    return markdown(["unseen terms", "count", "term use", "window overlap", "BLEU"], rows)


def _ratios(record: Record) -> str:
    ratios = record["ratios"]
    rows = [[f"`{key}`", f"{ratios[key]:.2f}", of] for key, of in _RATIOS.items() if key in ratios]
    return markdown(["key", "speed ratio", "of"], rows)


def _speeds(record: Record) -> str:
    rows = [[what, f"{record['ratios'][key]:.1f} times"] for key, what in _HEADLINES.items()]
    return markdown(["translating", "our speed"], rows)


def _systems(*races: Record) -> str:
    columns = {
        "sentences": "sentences",
        "batch_size": "batch",
        "sentences_per_second": "sentences/s",
        "bleu": "BLEU",
        "term_use": "term use",
    }
    rows = [[name, *map(row.get, columns)] for race in races for name, row in race.items()]
    return markdown(["system", *columns.values()], rows)


def _costs(record: Record) -> str:
    if "processes" not in record["news"]:
        return "Measured on a CPU only."
    used, int8 = record["news"]["processes"], record["news"]["int8"]
    rows: list[list[Any]] = [
        [
            "seconds to the first translation; to import torch",
            used["first_seconds"],
            used["import_seconds"],
        ],
        ["peak MB above the imports; CTranslate2's", used["our_mb"], used["ctranslate2_mb"]],
        ["billions of int8 operations a second; their limit", int8["reached"], int8["limit"]],
    ]
    rows = [[*row, f"{row[1] / row[2]:.2f}"] for row in rows]
    return markdown(["", "ours", "beside it", "ratio"], rows)


def _growth(record: Record) -> str:
    def cell(row: Record) -> str:
        return f"{row['sentences_per_second']:.1f} ({row['term_use']:.0f}% used)"

    growth = record["small"]["growth"]
    rows = [
        [name, *(cell(systems[name]) for systems in growth.values())]
        for name in next(iter(growth.values()))
    ]
    return markdown(["inputs/s with this many terms", *growth], rows)


def _case_speed(record: Record) -> str:
    speeds = {name: row["sentences_per_second"] for name, row in record["small"]["case"].items()}
    return markdown(["untrained case decoders", *speeds], [["sentences/s", *speeds.values()]])


def _precision(record: Record) -> str:
    difference = "{:+.2f} [{:+.2f}, {:+.2f}]".format(*record["difference"])
    scores = [f"{record['bleu'][name]:.2f}" for name in ("fp32", "int8")]
    header = ["sentences", "BLEU, fp32", "BLEU, int8", "difference [95%]", "the same text"]
    return markdown(header, [[record["sentences"], *scores, difference, record["same"]]])


def _scaling(record: Record) -> str:
    rows = [[name, run["seconds"], run["peak_mb"]] for name, run in record["runs"].items()]
    return markdown(["input", "seconds", "peak MB"], rows)


def _glossary(record: Record) -> str:
    rows = [[name, seconds] for name, seconds in record["load_seconds"].items()]
    return markdown([f"{record['entries']:,} entries as", "seconds to load and index"], rows)


def _documents(record: Record) -> str:
    columns = ("lines", "terms", "present", "seconds")
    rows = [
        [name, *map(run.get, columns), f"{run['matching_share']:.1%}"]
        for name, run in record["documents"].items()
    ]
    return markdown(["glossary", "lines", "terms", "present", "seconds", "of which matching"], rows)


def _server(record: Record) -> str:
    rows = [
        [
            name,
            run["file_per_second"],
            run["served_per_second"],
            f"{run['served_per_second'] / run['file_per_second']:.2f}",
            round(run["median_ms"]),
            *map(run.get, ("sentences", "lost", "different")),
        ]
        for name, run in record["runs"].items()
    ]
    speeds = ["file, sentences/s", "served, sentences/s", "ratio", "median wait, ms"]
    checks = ["answers due", "lost", "unlike the file's"]
    return markdown([f"{record['clients']} clients", *speeds, *checks], rows)


def _server_waits(record: Record) -> str:
    waits = record["waits_ms"]
    rows = [[name, round(ms), f"{ms / waits['nothing']:.1f}"] for name, ms in waits.items()]
    return markdown(["a short request, behind", "median wait, ms", "ratio"], rows)


def _server_memory(record: Record) -> str:
    memory = record["resident_mb"]
    return markdown(["after requests", *memory], [["the server's MB", *memory.values()]])


def _training(record: Record) -> str:
    speeds = record["target_tokens_per_second"]
    rows = [
        [name, round(speed), f"{speed / speeds['stock fairseq, fp32']:.2f}"]
        for name, speed in speeds.items()
    ]
    return markdown(["system", "target tokens/s", "ratio"], rows)


def _sampling(record: Record) -> str:
    sampling = record["sampling"]
    title = f"sampler, {sampling['pairs']:,} pairs, {sampling['target_tokens']:,} target tokens"
    rows = [[name, row["once"], row["each_epoch"]] for name, row in sampling["seconds"].items()]
    return markdown([title, "seconds once", "seconds each epoch"], rows)


TABLES: dict[str, Callable[[Record], str]] = {
    "quality": _quality,
    "quality.unseen": _unseen,
    "decoding.news": lambda r: _systems(*map(r["news"].get, ("systems", "fewer", "latency"))),
    "decoding.interface": lambda record: _systems(record["news"]["interface"]),
    "decoding.costs": _costs,
    "decoding.small": lambda record: _systems(record["small"]["systems"]),
    "decoding.growth": _growth,
    "decoding.case": _case_speed,
    "decoding.ratios": _ratios,
    "decoding.speeds": _speeds,
    "glossary": _glossary,
    "glossary.documents": _documents,
    "precision": _precision,
    "scaling": _scaling,
    "server": _server,
    "server.waits": _server_waits,
    "server.memory": _server_memory,
    "training": _training,
    "training.sampling": _sampling,
}

"""The tables of ``scripts/benchmark.sh``, each from one result file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from experiments.report.markdown import markdown
from experiments.reproduce.results import Record

_SETS = {
    "tatoeba": "Tatoeba",
    "tatoeba_joined": "Tatoeba, 15 sentences joined",
    "tatoeba_unmarked": "Tatoeba without final marks",
    "iate_news": "News with IATE terms",
}
_RATIOS = {
    "beam_vs_fairseq": "our beam search, against fairseq's, each in its fastest precision",
    "beam_vs_fairseq_fp32": "the same, both fp32",
    "grid_vs_fairseq": "our fastest grid search against fairseq's `--constraints unordered`",
    "grid_vs_fairseq_fp32": "the same, both fp32",
    "full_grid_vs_fairseq": "the same in fp32, with `--full-grid`",
    "beam_vs_ctranslate2": "our fastest precision against CTranslate2's",
    "beam_vs_ctranslate2_fp32": "the same, both fp32",
    "leca_vs_plain": "LeCA+Ptr with terms against a plain Transformer without",
    "hard_vs_soft": "`--enforce hard` against `soft`",
}


def _quality(record: Record, names: Iterable[str] = _SETS, modes: Sequence[str] = ()) -> str:
    columns = ("bleu", "chrf", "term_use", "csr", "window_overlap")
    rows = []
    for name in names:
        if test_set := record["sets"].get(name):
            title = f"{_SETS[name]} ({test_set['inputs']} inputs, {test_set['terms']} terms)"
            for mode in modes or ("none", "soft", "hard", "grid"):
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


def _ratios(record: Record, keys: Iterable[str] = _RATIOS) -> str:
    rows = [
        [f"`{key}`", f"{record['ratios'][key]:.2f}", _RATIOS[key]]
        for key in keys
        if key in record["ratios"]
    ]
    return markdown(["key", "speed ratio", "of"], rows)


def _speeds(record: Record) -> str:
    return _ratios(record, ("beam_vs_fairseq", "grid_vs_fairseq", "beam_vs_ctranslate2"))


def _systems(record: Record) -> str:
    columns = {
        "sentences_per_second": "sentences/s",
        "batch_size": "batch",
        "bleu": "BLEU",
        "term_use": "term use",
        "latency_ms": "one sentence, ms",
        "peak_mb": "peak MB",
    }
    systems = record["systems"]
    shown = [key for key in columns if any(key in row for row in systems.values())]
    rows = [[name, *(row.get(key) for key in shown)] for name, row in systems.items()]
    title = "system, with forced output lengths" if record["forced_lengths"] else "system"
    return markdown([title, *(columns[key] for key in shown)], rows)


def _growth(record: Record) -> str:
    def cell(row: Record) -> str:
        used = f" ({row['term_use']:.0f}% used)" if "term_use" in row else ""
        return f"{row['sentences_per_second']:.1f}{used}"

    growth = record["growth"]
    rows = [
        [name, *(cell(systems[name]) for systems in growth.values())]
        for name in next(iter(growth.values()))
    ]
    forced = ", forced lengths" if record["forced_lengths"] else ""
    return markdown([f"inputs/s with this many terms{forced}", *growth], rows)


def _base_size(record: Record) -> str:
    rows = [
        [name, row["sentences_per_second"], row["peak_mb"]]
        for name, row in record["base_size"].items()
    ]
    return markdown(["base size, untrained weights, forced length", "sentences/s", "peak MB"], rows)


def _case_speed(record: Record) -> str:
    speeds = {name: row["sentences_per_second"] for name, row in record["case"].items()}
    rows = [[name, speed, f"{speed / speeds['plain']:.2f}"] for name, speed in speeds.items()]
    return markdown(["untrained case decoders, forced length", "sentences/s", "ratio"], rows)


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


def _server_memory(record: Record) -> str:
    memory = record["resident_mb"]
    return markdown(["after requests", *memory], [["the server's MB", *memory.values()]])


def _training(record: Record) -> str:
    speeds = record["target_tokens_per_second"]
    rows = [
        [name, round(speed), f"{speed / speeds['stock fairseq']:.2f}"]
        for name, speed in speeds.items()
    ]
    return markdown(["system", "target tokens/s", "ratio"], rows)


def _sampling(record: Record) -> str:
    sampling = record["sampling"]
    title = f"sampler, {sampling['pairs']:,} pairs, {sampling['target_tokens']:,} target tokens"
    rows = [[name, row["once"], row["each_epoch"]] for name, row in sampling["seconds"].items()]
    return markdown([title, "seconds once", "seconds each epoch"], rows)


def headline(record: Record) -> str:
    return _quality(record, ["tatoeba"], ("none", "soft", "hard"))


TABLES: dict[str, Callable[[Record], str]] = {
    "quality": _quality,
    "quality.unseen": _unseen,
    "decoding.systems": _systems,
    "decoding.growth": _growth,
    "decoding.base": _base_size,
    "decoding.case": _case_speed,
    "decoding.ratios": _ratios,
    "decoding.speeds": _speeds,
    "glossary": _glossary,
    "glossary.documents": _documents,
    "scaling": _scaling,
    "server": _server,
    "server.memory": _server_memory,
    "training": _training,
    "training.sampling": _sampling,
}

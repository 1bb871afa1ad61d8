"""The docs' tables, built from the files under ``results/``.

In a page, ``<!-- table: NAME -->`` and ``<!-- end -->`` enclose a table. The part of NAME
before any dot names its result file. Run this module in the repository to rebuild them all.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from leca.text.files import atomic_file

Record = dict[str, Any]
_BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SETS = {
    "tatoeba": "Tatoeba",
    "tatoeba_joined": "Tatoeba, 15 sentences joined",
    "iate_news": "News with IATE terms",
}
_CASE_ROWS = {
    "rc": "RC",
    "tc": "TC",
    "lc": "LC",
    "nrc": "LC+NRC",
    "joint": "JP",
    "lct": "LCT",
    "rct": "RCT",
    **{method: f"CP-{method}" for method in ("pre", "pos", "syn")},
    **{f"{method}_as": f"CP-{method} + AS" for method in ("pre", "pos", "syn")},
}
_RATIOS = {
    "beam_vs_fairseq": "our beam search, in its fastest precision, against fairseq's",
    "beam_vs_fairseq_fp32": "the same, both fp32",
    "grid_vs_fairseq": "our grid search, likewise, against fairseq's `--constraints unordered`",
    "grid_vs_fairseq_fp32": "the same, both fp32",
    "full_grid_vs_fairseq": "the same in fp32, with `--full-grid`",
    "beam_vs_ctranslate2": "our fastest precision against CTranslate2's",
    "beam_vs_ctranslate2_fp32": "the same, both fp32",
    "leca_vs_plain": "LeCA+Ptr with terms against a plain Transformer without",
    "hard_vs_soft": "`--enforce hard` against `soft`",
}


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return "–" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)

    table = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(len(row[column]) for row in table) for column in range(len(header))]
    table.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in table)


def _quality(record: Record, names: Iterable[str] = _SETS, modes: Sequence[str] = ()) -> str:
    columns = ("bleu", "chrf", "term_use", "csr", "window_overlap")
    rows = [
        [
            f"{_SETS[name]} ({own['inputs']} inputs, {own['terms']} terms)"
            if mode == "none"
            else "",
            mode,
        ]
        + [own[mode][column] for column in columns]
        for name in names
        if (own := record["sets"].get(name))
        for mode in modes or ("none", "soft", "hard", "grid")
    ]
    return markdown(["set", "terms", "BLEU", "chrF", "term use", "CSR", "window overlap"], rows)


def _unseen(record: Record) -> str:
    rows = [
        [
            name.removeprefix("unseen_"),
            own["terms"],
            *(own["soft"][k] for k in ("term_use", "window_overlap", "bleu")),
        ]
        for name, own in record["sets"].items()
        if name.startswith("unseen_")
    ]
    return markdown(["unseen terms", "count", "term use", "window overlap", "BLEU"], rows)


def _ratios(record: Record) -> str:
    rows = [[f"`{key}`", f"{ratio:.2f}", _RATIOS[key]] for key, ratio in record["ratios"].items()]
    return markdown(["key", "speed ratio", "of"], rows)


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
        [name, *(cell(own[name]) for own in growth.values())]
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


def case_table(records: dict[str, Record]) -> str:
    def cells(record: Record) -> list[float]:
        bleu = [
            record[f"bleu{form}{case}"] for form in ("", "_tokenized") for case in ("", "_uncased")
        ]
        tasks = record["restoration"].values()
        return bleu + [task[key] for task in tasks for key in ("case_f1", "case_f1_inner")]

    header = [
        "row",
        "BLEU",
        "uncased",
        "tokenized BLEU",
        "uncased",
        "F1",
        "inner",
        "NTREX F1",
        "inner",
    ]
    done = [[_CASE_ROWS[row], *cells(records[row])] for row in _CASE_ROWS if row in records]
    missing = ", ".join(name for row, name in _CASE_ROWS.items() if row not in records)
    return markdown(header, done) + (f"\n\nNot run: {missing}." if missing else "")


def _scaling(record: Record) -> str:
    rows = [[name, run["seconds"], run["peak_mb"]] for name, run in record["runs"].items()]
    return markdown(["input", "seconds", "peak MB"], rows)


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
    rows = [[name, own["once"], own["each_epoch"]] for name, own in sampling["seconds"].items()]
    return markdown([title, "seconds once", "seconds each epoch"], rows)


TABLES: dict[str, Callable[[Record], str]] = {
    "quality": _quality,
    "quality.unseen": _unseen,
    "decoding.systems": _systems,
    "decoding.growth": _growth,
    "decoding.base": _base_size,
    "decoding.case": _case_speed,
    "decoding.ratios": _ratios,
    "scaling": _scaling,
    "training": _training,
    "training.sampling": _sampling,
}


def _origin(record: Record) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    signature = f" BLEU: `{record['signatures']['bleu']}`." if "signatures" in record else ""
    return f"Made by `{record['command']}` on {record['hardware']}; {versions}.{signature}"


def rebuilt(page: str, results: Path) -> str:
    """`page` with each table as the result files give it."""

    def fill(block: re.Match[str]) -> str:
        name = block.group(2)
        stem, _, part = name.partition(".")
        path = results / f"{stem}.json"
        if name == "case-zh-en":
            rows = [json.loads(own.read_text("utf-8")) for own in results.glob(f"{name}-*.json")]
            text = case_table({record["row"]: record for record in rows})
        elif not path.exists():
            text = "Not run."
        elif part == "headline":
            text = _quality(
                json.loads(path.read_text("utf-8")), ["tatoeba"], ("none", "soft", "hard")
            )
        else:
            text = (_origin if part == "origin" else TABLES[name])(
                json.loads(path.read_text("utf-8"))
            )
        return f"{block.group(1)}{text}\n{block.group(3)}"

    return _BLOCK.sub(fill, page)


def pages(root: Path) -> list[Path]:
    return [root / "README.md", *sorted(root.glob("docs/*.md")), *root.glob("leca/bundled/*.md")]


if __name__ == "__main__":
    for path in pages(Path()):
        text = rebuilt(path.read_text("utf-8"), Path("results"))
        with atomic_file(path) as stream:
            stream.write(text)

"""The docs' tables. In a page, ``<!-- table: NAME -->`` and ``<!-- end -->`` enclose one."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from experiments.report import (
    benchmark_tables,
    case_tables,
    claims,
    findings,
    leca_tables,
    model_tables,
    text_tables,
)
from experiments.reproduce.results import Record, Results

_BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)

PAPER_TABLES: dict[str, Callable[[Results], str]] = {
    "leca-1": leca_tables.bleu,
    "leca-2": leca_tables.csr,
    "leca-3": leca_tables.speed,
    "leca-4": leca_tables.examples,
    "leca-5": leca_tables.ablation,
    "leca-cost": leca_tables.cost,
    "leca-csr": leca_tables.csr_by_training,
    "leca-iate": leca_tables.terminology,
    "leca-headline": leca_tables.headline,
    "leca-claims": claims.leca_claims,
    "tracking-claims": claims.tracking_claims,
    "case-1": case_tables.cost_of_case,
    "case-2": case_tables.bleu,
    "case-3": case_tables.restoration,
    "case-4": case_tables.speed,
    "case-claims": claims.case_claims,
    "together": leca_tables.together,
    "leca-findings": findings.main_claims,
    "cost-findings": findings.on_cost,
    "news-findings": findings.on_news,
}
_PRETRAINED_TITLES = {
    "leca-1": "BLEU",
    "leca-2": "Copy success rate and echoes",
    "leca-3": "Speed",
    "leca-5": "Ablation",
    "leca-cost": "Quality against cost",
    "leca-iate": "Real terminology",
    "leca-claims": "Claims",
}


def _origin(record: Record) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    signature = f" BLEU: `{record['signatures']['bleu']}`." if "signatures" in record else ""
    return f"Made by `{record['command']}` on {record['hardware']}; {versions}.{signature}"


def _pretrained_tables(results: Results) -> str:
    names = [f"leca-en-de/{row}" for row in results.rows("leca-en-de")] + ["leca-speed"]
    records = [record for name in names if (record := results.get(name))]
    if not records:
        return "Not run."
    tables = (f"**{t}**\n\n{PAPER_TABLES[name](results)}" for name, t in _PRETRAINED_TITLES.items())
    origin = {
        **records[0],
        "command": "bash scripts/reproduce.sh --scale pretrained",
        "hardware": " and on ".join(sorted({record["hardware"] for record in records})),
    }
    return "\n\n".join([*tables, _origin(origin)])


def _table(name: str, results: Results) -> str:
    """Other than the papers' tables, the part of `name` before any dot is its result file."""
    scale, _, rest = name.partition("/")
    if scale == "pretrained":
        of_scale = results.of_scale(scale)
        return _table(rest, of_scale) if rest else _pretrained_tables(of_scale)
    if name in PAPER_TABLES:
        return PAPER_TABLES[name](results)
    if name == "models":
        return model_tables.headlines(results)
    if name == "text":
        return text_tables.text_handling(results)
    if name.startswith("card/"):
        return model_tables.card(results, name.removeprefix("card/"))
    stem, _, part = name.partition(".")
    builders = {
        "origin": _origin,
        "ablation": model_tables.ablation,
        "gain": model_tables.adaptation,
        "rounds": model_tables.revising,
    }
    build = builders.get(part) or benchmark_tables.TABLES[name.removeprefix("gpu-")]
    return build(record) if (record := results.get(stem)) else "Not run."


def rebuilt(page: str, results: Path) -> str:
    """`page` with each table as the result files give it."""
    return _BLOCK.sub(lambda m: f"{m[1]}{_table(m[2], Results(results))}\n{m[3]}", page)


def pages(root: Path) -> list[Path]:
    others = (root.glob(pattern) for pattern in ("docs/*.md", "results/*.md", "leca/**/*.md"))
    return [root / "README.md", *sorted(chain(*others))]

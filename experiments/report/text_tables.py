"""What the handling of text achieves and costs, from ``experiments.models.text_handling``."""

from __future__ import annotations

from collections.abc import Callable

from experiments.report.markdown import markdown
from experiments.reproduce.results import Record, Results

_MODELS = ("en-de", "bundled")


def _share(part: str, whole: str) -> Callable[[Record], str]:
    return lambda record: f"{record[part]} of {record[whole]}"


#: Each row's title, its result file, and its cell.
_ROWS: list[tuple[str, str, Callable[[Record], str]]] = [
    ("Format strings with exactly their placeholders", "format_strings", _share("kept", "strings")),
    ("Tagged lines: well formed, with the source's tags", "markup", _share("source_tags", "lines")),
    ("Tagged lines: the reference's structure", "markup", _share("reference_structure", "lines")),
    (
        "Tagged lines: BLEU, and with the tags taken out first",
        "markup",
        lambda r: f"{r['bleu']:.1f}, {r['bleu_without_tags']:.1f}",
    ),
    ("News: sentences", "news", lambda r: str(r["sentences"])),
    (
        "News: BLEU, and with `--bare`",
        "news",
        lambda r: f"{r['default']['bleu']:.2f}, {r['bare']['bleu']:.2f}",
    ),
    (
        "News: CPU time against `--bare`",
        "news",
        lambda r: f"{r['default']['cpu_seconds'] / r['bare']['cpu_seconds']:.2f}×",
    ),
    (
        "CPU time for a line ten times as long: plain, matches, capitals, spans",
        "growth",
        lambda r: ", ".join(f"{r[n]:.1f}×" for n in ("paragraph", "matches", "capitals", "spans")),
    ),
]


def text_handling(results: Results) -> str:
    rows = []
    for title, name, cell in _ROWS:
        records = (results.get(f"text/{model}/{name}") for model in _MODELS)
        rows.append([title, *(record and cell(record) for record in records)])
    return markdown(["", *(f"`{model}`" for model in _MODELS)], rows)

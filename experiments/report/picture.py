"""The systems of LeCA's speed table: BLEU against term use against speed."""

from __future__ import annotations

from pathlib import Path

from experiments.report.markdown import direction
from experiments.reproduce.results import Results
from experiments.reproduce.rows import LECA_ROWS
from leca.text.files import atomic_binary_file

_LARGEST_DISC = 1400


def draw(results: Results, path: Path) -> bool:
    """Whether there was anything to draw."""
    timed = results.get("leca-speed")
    if timed is None:
        return False
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    speeds = {name: system["words_per_second"] for name, system in timed["systems"].items()}
    for name, speed in speeds.items():
        if record := results.get(f"{timed['column']}/{name}"):
            scores = record["sets"]["reference"]
            place, label = (scores["term_use"], scores["bleu"]), LECA_ROWS[name].label
            area = _LARGEST_DISC * speed / max(speeds.values())
            [disc] = axes.plot(*place, ".", label=f"{label}: {speed:.0f} words/s", markersize=9)
            axes.scatter(*place, s=area, color=disc.get_color(), alpha=0.25, linewidths=0)
    title = results.title(timed["column"], direction(timed["column"]))
    axes.set(xlabel="term use, %", ylabel="BLEU")
    axes.set_title(f"{title}, reference terms. A disc's area is its speed.", fontsize=11)
    axes.margins(0.12)
    axes.legend(loc="upper left", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    with atomic_binary_file(path) as stream:
        figure.savefig(stream, format="png")
    return True

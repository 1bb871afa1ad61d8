"""The docs' pictures of results."""

from __future__ import annotations

from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.report.markdown import direction
from experiments.reproduce.results import Record, Results
from experiments.reproduce.rows import LECA_ROWS
from leca.text.files import atomic_binary_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LARGEST_DISC = 1400
#: The searches of the table of cost, as matplotlib's styles.
_STYLES = {"grid": "o-", "hard": "s--", "full": "*", "soft": "x"}


def draw(results: Results, folder: Path) -> None:
    """Those whose results there are."""
    from matplotlib.figure import Figure

    for name, record, fill in (
        ("trade-off", results.get("leca-speed"), partial(_trade_off, results)),
        ("cost", results.of_scale("pretrained").get("leca-cost"), _cost),
    ):
        if record:
            fill(figure := Figure(figsize=(8.5, 4.4), dpi=110, layout="constrained"), record)
            for axes in figure.axes:
                axes.spines[["top", "right"]].set_visible(False)
            with atomic_binary_file(folder / f"{name}.png") as stream:
                figure.savefig(stream, format="png")


def _cost(figure: Figure, record: Record) -> None:
    """BLEU and the length ratio, each against the rows searched."""
    points = record["points"]
    systems = list(dict.fromkeys(point["row"] for point in points))
    panels = figure.subplots(1, 2, width_ratios=(3, 2))
    labels = {"bleu": "BLEU", "length": "words, over the references'"}
    for axes, (score, label) in zip(panels, labels.items(), strict=True):
        for (colour, row), (search, style) in product(enumerate(systems), _STYLES.items()):
            own = [point for point in points if (point["row"], point["search"]) == (row, search)]
            axes.plot([p["rows"] for p in own], [p[score] for p in own], f"C{colour}{style}")
        axes.set(xlabel="rows searched for a sentence", ylabel=label, xlim=(0, None))
    for colour, row in enumerate(systems):
        panels[0].plot([], [], f"C{colour}-", label=LECA_ROWS[row].label, linewidth=6)
    for search, style in _STYLES.items():
        panels[0].plot([], [], f"k{style}", label=search)
    panels[0].legend(loc="lower right", frameon=False, ncols=2)
    figure.suptitle("Two words a sentence. Along a line, the width grows from 1.", fontsize=11)


def _trade_off(results: Results, figure: Figure, timed: Record) -> None:
    """The systems of LeCA's speed table: BLEU against term use against speed."""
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

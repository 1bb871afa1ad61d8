"""Rebuild the docs' tables and picture from ``results/``."""

from experiments.report.pages import pages, rebuilt
from experiments.report.picture import draw
from experiments.reproduce.results import Results
from leca.paths import PACKAGE
from leca.text.files import atomic_file

if __name__ == "__main__":
    root = PACKAGE.parent
    for path in pages(root):
        text = rebuilt(path.read_text("utf-8"), root / "results")
        with atomic_file(path) as stream:
            stream.write(text)
    draw(Results(root / "results"), root / "docs" / "trade-off.png")

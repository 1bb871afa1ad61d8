"""Rebuild the docs' tables and pictures from results/."""

from argparse import ArgumentParser

from experiments import ROOT
from experiments.report.pages import pages, rebuilt
from experiments.report.picture import draw
from experiments.reproduce.results import Results
from leca.text.files import atomic_file

if __name__ == "__main__":
    ArgumentParser("report.sh", description=__doc__).parse_args()
    for path in pages(ROOT):
        text = rebuilt(path.read_text("utf-8"), ROOT / "results")
        with atomic_file(path) as stream:
            stream.write(text)
    draw(Results(ROOT / "results"), ROOT / "docs")

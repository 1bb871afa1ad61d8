"""Print the path for fairseq's --user-dir."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from leca.paths import PACKAGE


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def run(args: Namespace) -> None:
    print(PACKAGE)

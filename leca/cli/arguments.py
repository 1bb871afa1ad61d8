"""Argument types and options that several subcommands share."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TextIO

from leca.text.files import atomic_file


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"expected a whole number from {least} up, not {text!r}")
        return int(text)

    return whole_number


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="DIR", help="a folder from `leca pack` (default: bundled English-German)"
    )


def add_target_language(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-t", "--target-lang", metavar="LANG", help="default: Chinese if the references look it"
    )


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="written only if all goes well"
    )


def opened(output: Path | None) -> AbstractContextManager[TextIO]:
    return nullcontext(sys.stdout) if output is None else atomic_file(output)


def tell(message: str) -> None:
    """Progress and warnings stay out of the results."""
    print(message, file=sys.stderr)

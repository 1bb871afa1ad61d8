"""Print the flags of one of our recipes for fairseq-train, or list the recipes."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from leca.errors import LecaError
from leca.paths import CONFIGS
from leca.text.files import read_lines


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as adapter or methods/leca")


def run(args: Namespace) -> None:
    recipes = {
        path.relative_to(CONFIGS).with_suffix("").as_posix(): list(read_lines(path))
        for path in sorted(CONFIGS.rglob("*.flags"))
    }
    for name in args.names:
        if name not in recipes:
            raise LecaError(f"there is no recipe {name!r}; `leca flags` lists them")
    if args.names:
        lines = (line for name in args.names for line in recipes[name])
        print(*(word for line in lines for word in line.partition("#")[0].split()))
    else:
        for name, lines_of_recipe in recipes.items():
            print(f"{name:{max(map(len, recipes))}}  {lines_of_recipe[0].lstrip('# ')}")

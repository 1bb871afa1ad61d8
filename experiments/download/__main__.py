"""Fetch public corpora from their publishers. A folder that is there already is left alone."""

from __future__ import annotations

import os
import shutil
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from experiments.download.corpora import CORPORA, GROUPS
from experiments.download.fetching import Fetcher
from leca.cli.arguments import tell
from leca.errors import BAD_INPUT_STATUS, INTERRUPTED_STATUS, LecaError
from leca.text.files import atomic_folder


def download(name: str, folder: Path, fetcher: Fetcher) -> None:
    lengths: Counter[str] = Counter()
    with atomic_folder(folder) as staged:
        for file, lines in CORPORA[name](fetcher):
            with open(staged / file, "a", encoding="utf-8", newline="\n") as stream:
                lengths[file] += sum(1 for line in lines if stream.write(line + "\n"))
        for file, length in lengths.items():
            english = f"{file.partition('.')[0]}.en"
            if not length or length != lengths.get(english, length):
                shutil.rmtree(fetcher.cache, ignore_errors=True)  # No telling which part is bad.
                raise LecaError(f"{file} has {length} lines, and {english} has {lengths[english]}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser("download.sh", description=__doc__)
    names = [*GROUPS, *CORPORA]
    parser.add_argument("names", nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--mirror", metavar="URL", help="serves each address as URL/HOST/PATH")
    args = parser.parse_args(argv)
    if not os.environ.get("LECA_DATA"):
        parser.error("set LECA_DATA to the folder that is to hold the corpora")
    root, status = Path(os.environ["LECA_DATA"]), 0
    fetcher = Fetcher(root / ".downloads", args.mirror)
    members = (member for group in args.names for member in GROUPS.get(group, [group]))
    for name in dict.fromkeys(members):
        if any((root / name).glob("*")):
            tell(f"{name}: is there already")
            continue
        try:
            download(name, root / name, fetcher)
            tell(f"{name}: done")
        except (LecaError, OSError) as error:
            tell(f"{name}: error: {error}")
            status = BAD_INPUT_STATUS
        except KeyboardInterrupt:
            tell(f"{name}: interrupted")
            return INTERRUPTED_STATUS
    if status == 0:
        shutil.rmtree(fetcher.cache, ignore_errors=True)
    return status


if __name__ == "__main__":
    sys.exit(main())

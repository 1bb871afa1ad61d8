"""A user's own row, from a file of the flags in which it differs from LeCA+Ptr or from RC."""

from __future__ import annotations

import re
from argparse import ArgumentError, ArgumentParser
from dataclasses import replace
from pathlib import Path

from case_nmt.methods import METHODS
from experiments.reproduce.rows import ROWS, Row
from experiments.reproduce.workspace import file_fingerprint, fingerprint, read_flags
from leca.errors import InputError
from leca.search.options import ENFORCE_MODES

_STARTS_FROM = {"leca": "leca_ptr", "case": "rc"}


def own_row(path: Path, paper: str) -> Row:
    name, start = path.stem, ROWS[paper][_STARTS_FROM[paper]]
    if name in (*ROWS[paper], "significance") or not re.fullmatch(r"[\w+-]+", name):
        cause = "needs a name of letters, digits, _, + and - that none of our rows has"
        raise InputError(path, None, cause)
    # These flags also decide something outside of training.
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--enforce", choices=ENFORCE_MODES, default=start.terms)
    parser.add_argument("--case", choices=METHODS, default=start.case)
    parser.add_argument("--seed", type=int, default=start.seed)
    parser.add_argument("--user-dir", type=Path)
    try:
        given, flags = parser.parse_known_args(read_flags(path))
    except ArgumentError as error:
        raise InputError(path, None, str(error)) from None
    code = ""
    if given.user_dir:
        if not (given.user_dir / "__init__.py").is_file():
            raise InputError(path, None, f"--user-dir {given.user_dir} has no __init__.py")
        flags += ["--user-dir", str(given.user_dir)]
        code = fingerprint([file_fingerprint(p) for p in sorted(given.user_dir.rglob("*.py"))])
    row = replace(start, label=name, terms=given.enforce, case=given.case, seed=given.seed)
    return replace(row, own_flags=tuple(flags), code=code)

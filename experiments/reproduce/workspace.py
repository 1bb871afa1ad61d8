"""Where a reproduction reads and writes, and how it knows what is already done.

Each product is named after a fingerprint of all that went into it, and appears only when it is
whole. So a changed setting makes a new product, and a kill leaves none.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from experiments.reproduce.scales import Column, Stems
from leca.errors import InputError
from leca.text.files import read_lines, read_parallel


def fingerprint(*ingredients: object) -> str:
    return hashlib.sha256(json.dumps(ingredients, default=vars).encode()).hexdigest()[:12]


@cache
def file_fingerprint(path: Path) -> str:
    digest = hashlib.sha256()
    try:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    except OSError as error:
        cause = f"cannot be read: {error.strerror}; see LECA_DATA in docs/data.md"
        raise InputError(path, None, cause) from None
    return digest.hexdigest()


def read_flags(path: Path) -> list[str]:
    """With a shell's quotes and comments, so that flags can be pasted from a command."""
    flags = []
    for number, line in enumerate(read_lines(path), 1):
        try:
            flags += shlex.split(line.rstrip().removesuffix("\\"), comments=True)
        except ValueError as error:
            raise InputError(path, number, str(error).lower()) from None
    return flags


@dataclass(frozen=True)
class Workspace:
    corpora: Path
    configs: Path
    #: Prepared data, checkpoints and models.
    runs: Path
    results: Path
    #: What the user adds to every training command: flags after it, and a launcher before it.
    extra_flags: tuple[str, ...] = ()
    launcher: tuple[str, ...] = ()
    device: str = "cpu"

    def files(self, column: Column, stem: str) -> tuple[Path, Path]:
        source, target = (self.corpora / f"{stem}.{code}" for code in column.languages)
        return source, target

    def pairs(self, column: Column, stems: Stems) -> list[tuple[str, str]]:
        rows = (row for stem in stems for row in read_parallel(*self.files(column, stem)))
        return [(source, target) for source, target in rows]

    def text_fingerprint(self, column: Column, stems: Stems) -> str:
        return fingerprint([file_fingerprint(p) for s in stems for p in self.files(column, s)])

    def flags(self, name: str) -> list[str]:
        return read_flags(self.configs / f"{name}.flags")

    @contextmanager
    def lock(self, name: str, wait: bool = True) -> Iterator[bool]:
        """Lets several processes share the work. Yields whether the lock was won."""
        path = self.runs / "locks" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as stream:
            try:
                fcntl.flock(stream, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                won = True
            except BlockingIOError:
                won = False
            yield won

    def result_lock(self, name: str, wait: bool = True) -> AbstractContextManager[bool]:
        """Runs that try other settings write to other folders, and need not wait for this one."""
        folder = fingerprint(str(self.results.resolve()))
        return self.lock(f"{name.replace('/', '-')}-{folder}", wait)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """The product `name`. If it is missing, `make` must create it whole or not at all."""
        path = self.runs / name
        with self.lock(name):
            if not path.exists():
                for left_over in self.runs.glob(f".{name}.partial-*"):
                    shutil.rmtree(left_over)
                make(path)
        return path

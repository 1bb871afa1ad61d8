"""Debian's packages, from the sources that this machine's apt knows."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from leca.errors import LecaError


@contextmanager
def unpacked(names: Sequence[str]) -> Iterator[tuple[Path, list[str]]]:
    """A folder with a subfolder for each package, and each one's name and version.

    Nothing is installed, so this needs no root.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder, versions = Path(scratch), []
        output_of(folder, "apt-get", "download", *names)
        for name in names:
            [archive] = folder.glob(f"{name}_*.deb")
            output_of(folder, "dpkg-deb", "--extract", archive.name, name)
            versions.append(
                f"{name} {output_of(folder, 'dpkg-deb', '--field', archive.name, 'Version')}"
            )
        yield folder, versions


def output_of(folder: Path, *command: str) -> str:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    except FileNotFoundError:
        raise LecaError(f"this corpus needs Debian's {command[0]}") from None
    except subprocess.CalledProcessError as error:
        raise LecaError(f"{command[0]} failed: {error.stderr.strip()}") from None
    return done.stdout.strip()

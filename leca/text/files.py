"""Reading users' text files line by line, and writing results whole or not at all."""

from __future__ import annotations

import codecs
import io
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from secrets import token_hex
from typing import Any, BinaryIO, TextIO

from leca.errors import InputError

STDIN = "<stdin>"
_PAUSE_SECONDS = 0, 0.05, 0.15, 0.3
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def read_lines(path: str | Path | None) -> Iterator[str]:
    """Yield the lines of a file, or of standard input for None, without their ends.

    The text is UTF-8, or UTF-16 if a byte order mark says so. Lines end in LF or CRLF.
    A CR alone ends lines only if no LF does but the last, so a stray one shifts nothing.
    """
    name = STDIN if path is None else path
    try:
        source = sys.stdin.fileno() if path is None else path
        raw = open(source, "rb", closefd=path is not None)  # noqa: SIM115 (closed below)
    except OSError as error:
        raise InputError(name, None, f"cannot be read: {error.strerror}") from None
    utf16 = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding, errors = ("utf-16", "strict") if utf16 else ("utf-8-sig", "surrogateescape")
    number = 0
    with io.TextIOWrapper(raw, encoding, errors, newline="\n") as stream:
        try:
            for number, line in enumerate(_split_lines(stream), 1):
                if bad := _UNDECODED_BYTE.search(line):
                    byte = ord(bad.group()) - 0xDC00
                    cause = f"byte 0x{byte:02X} is not valid UTF-8; save the file as UTF-8"
                    raise InputError(name, number, cause)
                if "\0" in line:
                    cause = "holds a NUL byte, so this is not UTF-8 text; save it as UTF-8"
                    raise InputError(name, number, cause)
                yield line
        except UnicodeDecodeError:
            raise InputError(name, number + 1, "broken UTF-16 at or after this line") from None


def _split_lines(stream: TextIO) -> Iterator[str]:
    lines = (line.removesuffix("\n").removesuffix("\r") for line in stream)
    head = list(islice(lines, 1))
    if head and "\r" in head[0]:  # Only then is the next line awaited, which may be typed.
        head = [*head, *second] if (second := list(islice(lines, 1))) else head[0].split("\r")
    return chain(head, lines)


def read_parallel(*paths: str | Path) -> Iterator[tuple[str, ...]]:
    """Yield line i of every file together, and refuse files of unequal length."""
    for number, lines in enumerate(zip_longest(*map(read_lines, paths)), 1):
        if None in lines:
            short = paths[lines.index(None)]
            long = next(path for path, line in zip(paths, lines, strict=True) if line is not None)
            cause = f"has no counterpart: {short} ends after {number - 1} lines"
            if not any(line and line.strip() for line in lines):
                cause += "; a blank line counts too"
            raise InputError(long, number, cause)
        yield lines


def read_versioned_json(path: Path, newest: int) -> dict[str, Any]:
    """Read one of our own settings files, refusing a `format_version` above `newest`."""
    try:
        content = json.loads("\n".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError(path, error.lineno, f"is damaged: {error.msg}") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise InputError(path, None, "was not written by LeCA: it has no format_version")
    if version > newest:
        cause = f"has format version {version}, and this LeCA reads up to {newest}; upgrade LeCA"
        raise InputError(path, None, cause)
    return dict(content)


def write_json(path: Path, content: object) -> None:
    with atomic_file(path) as stream:
        json.dump(content, stream, indent=2, ensure_ascii=False)
        stream.write("\n")


@contextmanager
def _replacement_of(path: Path) -> Iterator[Path]:
    """A free path to fill. If all goes well it replaces `path`, with that one's permissions."""
    path = path.resolve()
    staging = path.with_name(f".{path.name}.partial-{token_hex(4)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # On Windows, a file would stay as private as the folder in which it was made.
        staging.mkdir(0o777 if os.name == "nt" else 0o700)
    except OSError as error:
        raise InputError(path, None, f"cannot be written: {error.strerror}") from None
    try:
        yield (staged := staging / "new")
        with suppress(OSError):  # There may be no old one, or a file system without permissions.
            old = path.stat()
            staged.chmod(old.st_mode)
            if hasattr(os, "chown"):
                os.chown(staged, -1 if os.geteuid() else old.st_uid, old.st_gid)
        move_over(staged, path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def move_over(new: Path, path: Path) -> None:
    """Give a file or folder the name `path`, in place of a file or an empty folder.

    Windows replaces no folder, and no file that is open. A virus scanner soon lets go of one, but
    an editor does not, and then the result gets another name.
    """
    if path.is_dir():
        path.rmdir()
    for pause in _PAUSE_SECONDS:
        time.sleep(pause)
        with suppress(PermissionError):
            return os.replace(new, path)
    os.replace(new, other := path.with_stem(f"{path.stem}.{token_hex(2)}"))
    cause = f"cannot be replaced, and may be open in another program; the result is in {other.name}"
    raise InputError(path, None, cause)


@contextmanager
def atomic_file(path: Path) -> Iterator[TextIO]:
    """Open a text file that appears under its name only once it is complete."""
    with atomic_binary_file(path) as raw, io.TextIOWrapper(raw, "utf-8", newline="\n") as stream:
        yield stream


@contextmanager
def atomic_binary_file(path: Path) -> Iterator[BinaryIO]:
    if path.is_dir():
        raise InputError(path, None, "is a folder; name a file")
    descriptor = _descriptor_named(path)
    if descriptor is not None:  # Opening its file anew would erase what `>>` is to keep.
        with open(descriptor, "wb", closefd=False) as stream:
            yield stream
    elif path.exists() and not path.is_file():  # A device or pipe must not be renamed over.
        with path.open("wb") as stream:
            yield stream
    else:
        with _replacement_of(path) as staged, staged.open("wb") as stream:
            yield stream


def _descriptor_named(path: Path) -> int | None:
    """1 for ``/dev/fd/1``, and for a link to it such as ``/dev/stdout``."""
    if not path.exists():
        return None
    if path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return _descriptor_named(path.parent / path.readlink()) if path.is_symlink() else None


def refuse_existing(path: Path) -> None:
    """A new folder may replace only an empty one."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(path, None, "already exists; remove it or choose another name")


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, which becomes `path` only once it is complete."""
    refuse_existing(path)
    with _replacement_of(path) as staged:
        staged.mkdir()
        yield staged

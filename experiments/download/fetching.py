"""Publishers' files, fetched whole or not at all."""

from __future__ import annotations

import copy
import gzip
import hashlib
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.request import Request, urlopen

from tqdm import tqdm

from leca import __version__
from leca.errors import LecaError
from leca.text.files import atomic_binary_file

_TIMEOUT_SECONDS, _BLOCK = 60, 1 << 20
_BROKEN = (EOFError, KeyError, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Fetcher:
    #: Whole downloads wait here, so that a second attempt need not repeat them.
    cache: Path
    #: Serves each address as ``MIRROR/HOST/PATH``.
    mirror: str | None = None

    def _address(self, url: str) -> str:
        return f"{self.mirror.rstrip('/')}/{url.partition('://')[2]}" if self.mirror else url

    def _download(self, url: str) -> Path:
        digest = hashlib.sha256(url.encode()).hexdigest()[:8]
        path = self.cache / f"{digest}-{PurePosixPath(url).name}"
        if path.exists():
            return path
        address = self._address(url)
        try:
            request = Request(address, headers={"User-Agent": f"leca/{__version__}"})
            with (
                urlopen(request, timeout=_TIMEOUT_SECONDS) as answer,
                atomic_binary_file(path) as out,
                tqdm.wrapattr(answer, "read", answer.length, desc=path.name, disable=None) as shown,
            ):
                shutil.copyfileobj(shown, out, _BLOCK)
                if missing := answer.length:  # http.client raises nothing for a short body.
                    raise LecaError(f"{address}: the download was cut off, {missing} bytes short")
        except (OSError, HTTPException, ValueError) as error:
            raise LecaError(f"{address}: {getattr(error, 'reason', None) or error}") from None
        return path

    @contextmanager
    def _file(self, url: str) -> Iterator[Path]:
        path = self._download(url)
        try:
            yield path
        except _BROKEN as error:
            path.unlink()
            raise LecaError(f"{self._address(url)} is damaged or has changed: {error}") from None

    def lines(self, url: str, member: str | None = None) -> Iterator[str]:
        """The lines of a text file, a gzipped one, or the `member` of an archive, by base name."""
        with self._file(url) as path:
            if member is None:
                with (gzip.open if url.endswith(".gz") else open)(path, "rb") as stream:
                    yield from _decoded(stream)
            elif url.endswith(".zip"):
                with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
                    yield from _decoded(stream)
            else:
                with tarfile.open(path) as tar:
                    found = next((m for m in tar if PurePosixPath(m.name).name == member), None)
                    if not (raw := found and tar.extractfile(found)):
                        raise KeyError(f"it has no {member}")
                    yield from _decoded(
                        gzip.GzipFile(fileobj=raw) if member.endswith(".gz") else raw
                    )

    def test_set(self, name: str, pair: str) -> tuple[list[str], list[str]]:
        """One of sacreBLEU's test sets, which it fetches, checks and unwraps."""
        from sacrebleu.dataset import DATASETS

        dataset = copy.copy(DATASETS[name])
        dataset.data = list(map(self._address, dataset.data or ()))
        # In its own cache, sacreBLEU would keep a cut-off archive for ever.
        with tempfile.TemporaryDirectory() as scratch:
            dataset._outdir, dataset._rawdir = scratch, f"{scratch}/raw"
            try:
                sources, references = dataset.source(pair), dataset.references(pair)
                return list(sources), [reference[0].strip() for reference in references]
            except (OSError, HTTPException, SystemExit, *_BROKEN) as error:
                cause = "its checksum is wrong" if isinstance(error, SystemExit) else error
                raise LecaError(f"{dataset.data[0]}: {cause}") from None


def _decoded(stream: Iterable[bytes]) -> Iterator[str]:
    """Crawled text has broken bytes. They are replaced, so that no line shifts."""
    for line in stream:
        yield line.decode("utf-8-sig", "replace").rstrip("\r\n").replace("\0", " ")

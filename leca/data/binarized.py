"""Writes fairseq's memory-mapped data set format, in constant memory."""

from __future__ import annotations

import shutil
import struct
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from leca.text.vocabulary import EOS

_MAGIC = b"MMIDIDX\x00\x00"
_DTYPE_CODES = {"uint16": 8, "int32": 4}


class SentenceWriter:
    def __init__(self, tokens: IO[bytes], sizes: IO[bytes], offsets: IO[bytes], dtype: str) -> None:
        self._tokens, self._sizes, self._offsets, self._dtype = tokens, sizes, offsets, dtype
        self.count = 0

    def write(self, sentences: Sequence[Sequence[int]]) -> None:
        """Append sentences, ending each with the end token."""
        tokens = np.fromiter(chain.from_iterable((*ids, EOS) for ids in sentences), self._dtype)
        sizes = np.array([len(ids) + 1 for ids in sentences], np.int64)
        offsets = self._tokens.tell() + (np.cumsum(sizes) - sizes) * tokens.itemsize
        self._tokens.write(tokens.tobytes())
        self._sizes.write(sizes.astype(np.int32).tobytes())
        self._offsets.write(offsets.tobytes())
        self.count += len(sentences)


@contextmanager
def open_binarized(prefix: Path, vocabulary_size: int) -> Iterator[SentenceWriter]:
    """Write ``prefix.bin`` and ``prefix.idx``."""
    dtype = "uint16" if vocabulary_size <= 2**16 else "int32"
    with (
        open(f"{prefix}.bin", "wb") as tokens,
        tempfile.TemporaryFile(dir=prefix.parent) as sizes,
        tempfile.TemporaryFile(dir=prefix.parent) as offsets,
    ):
        writer = SentenceWriter(tokens, sizes, offsets, dtype)
        yield writer
        with open(f"{prefix}.idx", "wb") as index:
            index.write(_MAGIC + struct.pack("<QBQ", 1, _DTYPE_CODES[dtype], writer.count))
            for column in (sizes, offsets):
                column.seek(0)
                shutil.copyfileobj(column, index)

"""fairseq's dictionary file and ids, without importing fairseq."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from leca.errors import InputError
from leca.text.files import read_lines

FAIRSEQ_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")
BOS, PAD, EOS, UNK = range(4)
UNK_SYMBOL = FAIRSEQ_SYMBOLS[UNK]
SEP_SYMBOL = "<sep>"
# Appended to every dictionary as it loads. Stored models rely on this number and order.
RESERVED_SYMBOLS = (
    SEP_SYMBOL, "<ca>", "<ab>", "<tie>", "<lemma>", "<exact>", "</tie>", "<informal>",
)  # fmt: skip
SPECIAL_SYMBOLS = frozenset(FAIRSEQ_SYMBOLS + RESERVED_SYMBOLS)


class Marks(NamedTuple):
    """The ids of the symbols that mark up a source; see `leca.text.packed`."""

    tie: int
    lemma: int
    exact: int
    tie_end: int
    informal: int

    @classmethod
    def after(cls, sep: int) -> Marks:
        first = sep + RESERVED_SYMBOLS.index("<tie>")
        return cls(*range(first, first + len(cls._fields)))


class Vocabulary:
    """fairseq's four symbols, the pieces of a dictionary file, then the reserved symbols."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self.pieces = list(pieces)
        self.symbols = [*FAIRSEQ_SYMBOLS, *self.pieces, *RESERVED_SYMBOLS]
        self.index = {symbol: id_ for id_, symbol in enumerate(self.symbols)}
        self.sep = self.index[SEP_SYMBOL]
        self.marks = Marks.after(self.sep)
        #: The size that stock fairseq gives the same file.
        self.stock_size = len(self.symbols) - len(RESERVED_SYMBOLS)

    def __len__(self) -> int:
        return len(self.symbols)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.symbols == other.symbols

    def is_text(self, id_: int) -> bool:
        return UNK <= id_ < self.stock_size

    def ids(self, pieces: Iterable[str]) -> list[int]:
        return [self.index.get(piece, UNK) for piece in pieces]

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [self.symbols[id_] for id_ in ids]

    @classmethod
    def load(cls, path: Path) -> Vocabulary:
        pieces = []
        for number, line in enumerate(read_lines(path), 1):
            piece, _, count = line.rstrip().removesuffix(" #fairseq:overwrite").rpartition(" ")
            if not piece or not count.lstrip("-").isdigit():
                raise InputError(path, number, "expected a symbol, a space and a count")
            pieces.append(piece)
        return cls(pieces)

    def save(self, path: Path) -> None:
        # fairseq needs a count, but uses it only when it builds a dictionary.
        path.write_text("".join(f"{piece} 1\n" for piece in self.pieces), "utf-8", newline="\n")

"""fairseq's dictionary, with LeCA's symbols appended."""

from __future__ import annotations

from fairseq.data import Dictionary

from leca.text.vocabulary import RESERVED_SYMBOLS


class LecaDictionary(Dictionary):
    """The symbols come last, so the ids in data from stock ``fairseq-preprocess`` stay valid.

    They are always all there, because ``fairseq-generate`` builds the task from its command
    line and cannot know which of them a checkpoint uses.
    """

    stock_size: int

    def add_from_file(self, f: object) -> None:
        super().add_from_file(f)
        if not isinstance(f, str):  # Given a path, fairseq opens it and calls us again.
            self.stock_size = len(self)
            for symbol in RESERVED_SYMBOLS:
                self.add_symbol(symbol)

    def stock(self) -> Dictionary:
        """The dictionary that ``--task translation`` would load from the same file."""
        stock = Dictionary()
        stock.symbols, stock.count = self.symbols[: self.stock_size], self.count[: self.stock_size]
        stock.indices = {s: id_ for s, id_ in self.indices.items() if id_ < self.stock_size}
        return stock

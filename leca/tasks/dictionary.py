"""fairseq's dictionary, with LeCA's symbols appended, printing final text where it can."""

from __future__ import annotations

from typing import Any

from fairseq.data import Dictionary

from leca.text.codec import Codec
from leca.text.packed import unpack
from leca.text.vocabulary import RESERVED_SYMBOLS, SEP_SYMBOL, UNK_SYMBOL


class LecaDictionary(Dictionary):
    """The symbols come last, so the ids in data from stock ``fairseq-preprocess`` stay valid.

    They are always all there, because ``fairseq-generate`` builds the task from its command
    line and cannot know which of them a checkpoint uses.
    """

    def __init__(self) -> None:
        super().__init__()
        #: Set for a folder that records its text pipeline.
        self.codec: Codec | None = None
        #: For a source dictionary: the id before each term, and the terms' dictionary.
        self.terms: tuple[int, LecaDictionary] | None = None
        self._stock = Dictionary()

    @classmethod
    def load(cls, f: Any) -> LecaDictionary:
        dictionary = cls()
        stock = dictionary._stock = Dictionary.load(f)
        dictionary.symbols, dictionary.count = list(stock.symbols), list(stock.count)
        dictionary.indices = dict(stock.indices)
        for symbol in RESERVED_SYMBOLS:
            # A corpus that had the same string keeps its own id for it, as text.
            dictionary.add_symbol(symbol, overwrite=True)
        return dictionary

    def stock(self) -> Dictionary:
        """The dictionary that ``--task translation`` would load from the same file."""
        return self._stock

    def string(self, tensor: Any, *args: Any, **kwargs: Any) -> str:
        """With a known pipeline this is the final text, whatever ``--remove-bpe`` says."""
        if getattr(tensor, "ndim", 1) == 2:
            return "\n".join(self.string(row, *args, **kwargs) for row in tensor)
        ids = tensor.tolist() if hasattr(tensor, "tolist") else [int(id_) for id_ in tensor]
        if self.terms is not None and self.terms[0] in ids:
            sentence, terms = unpack(ids, self.terms[0])
            parts = [(self, sentence), *((self.terms[1], term) for term in terms)]
            return f" {SEP_SYMBOL} ".join(
                side.string(part, *args, **kwargs) for side, part in parts
            )
        if self.codec is None:
            return str(super().string(ids, *args, **kwargs))
        text = getattr(tensor, "final_text", None) or self.codec.decode(ids)
        if self.unk() in ids:  # Scoring must not match a reference's unknown word with ours.
            unknown = kwargs.get("unk_string") or self.unk_string(kwargs.get("escape_unk", False))
            return text.replace(UNK_SYMBOL, unknown)
        return text

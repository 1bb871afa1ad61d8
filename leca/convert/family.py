"""What all families share: their symbols in our order, with the holes in their alphabet filled."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from leca.convert.hub import Files
from leca.text.pipeline import Pipeline
from leca.text.subwords import ADDED_CHARACTERS
from leca.text.vocabulary import RESERVED_SYMBOLS, Vocabulary

if TYPE_CHECKING:
    from torch import Tensor

    from leca.nn.stored_model import StoredModel


class PublicModel(ABC):
    """One direction of a public model. Only `model` reads the weights, and needs torch."""

    pipeline: Pipeline

    @abstractmethod
    def __init__(self, files: Files, source: str | None, target: str | None) -> None: ...

    @abstractmethod
    def model(self) -> StoredModel: ...


@dataclass(frozen=True)
class Symbols:
    """Our vocabulary for a public one, and where each of our symbols gets its weights."""

    vocabulary: Vocabulary
    #: For each of our ids, their id.
    rows: list[int]
    #: Our ids that only borrow a row: the added and reserved symbols, and perhaps ``<s>``.
    unlearned: list[int]
    #: How many of the vocabulary's last pieces are ours.
    added: int

    @classmethod
    def of(
        cls,
        pieces: Sequence[str],
        special: tuple[int, int, int, int],
        stand_in: Callable[[str], int],
    ) -> Symbols:
        """`pieces` are theirs, by id. `special` are their ids for our first four symbols.

        An added character borrows the row of `stand_in`: the id that their tokenizer gives it.
        """
        start, _, end, unknown = special
        kept = [id_ for id_ in range(len(pieces)) if id_ not in special]
        known = set(pieces)
        characters = [c for c in ADDED_CHARACTERS if c not in known]
        bytes_ = [piece for byte in range(256) if (piece := f"<0x{byte:02X}>") not in known]
        vocabulary = Vocabulary([*(pieces[id_] for id_ in kept), *characters, *bytes_])
        rows = [*special, *kept, *map(stand_in, characters), *[unknown] * len(bytes_)]
        rows += [end, *[unknown] * (len(RESERVED_SYMBOLS) - 1)]  # <sep> ends a text too.
        borrowed = range(len(special) + len(kept), len(rows))
        unlearned = [*([0] if start in special[1:] else []), *borrowed]
        return cls(vocabulary, rows, unlearned, len(characters) + len(bytes_))

    def table(self, theirs: Tensor) -> Tensor:
        return theirs[self.rows].float()

    def output_bias(self, theirs: Tensor | None = None) -> Tensor:
        import torch

        from leca.nn.settings import UNLEARNED_BIAS

        bias = torch.zeros(len(self.rows)) if theirs is None else self.table(theirs)
        bias[self.unlearned] = UNLEARNED_BIAS
        return bias

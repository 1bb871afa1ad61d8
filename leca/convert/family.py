"""What all families share: their symbols in our order, with the holes in their alphabet filled."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from leca.convert.files import JsonFile
from leca.convert.hub import CONFIG, Files
from leca.errors import LecaError
from leca.text.pipeline import Pipeline
from leca.text.subwords import ADDED_CHARACTERS, NOT_TEXT
from leca.text.vocabulary import BOS, PAD, RESERVED_SYMBOLS, SPECIAL_SYMBOLS, Vocabulary

if TYPE_CHECKING:
    from torch import Tensor

    from leca.nn.stored_model import StoredModel

_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
# transformers' names, and fairseq's.
_ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_accurate",
    "gelu_fast": "gelu_accurate",
    "gelu_pytorch_tanh": "gelu_accurate",
    "silu": "swish",
    "swish": "swish",
}


class PublicModel(ABC):
    """One direction of a public model. Only `model` reads the weights, and needs torch."""

    pipeline: Pipeline

    def __init__(self, files: Files, source: str | None, target: str | None) -> None:
        self._files, self._config = files, files.json(CONFIG)
        self.pipeline = self._read_pipeline(source, target)

    @abstractmethod
    def _read_pipeline(self, source: str | None, target: str | None) -> Pipeline: ...

    @abstractmethod
    def model(self) -> StoredModel: ...

    def _activation(self, name: str) -> str:
        if name not in _ACTIVATIONS:
            raise LecaError(f"{self._files.name}: the activation function {name} is not supported")
        return _ACTIVATIONS[name]


@dataclass(frozen=True)
class TheirVocabulary:
    #: By their id, with None for a row that is no text, such as a language code or a filler.
    pieces: Sequence[str | None]
    #: Their ids for our first four symbols: the decoder's start, padding, end and unknown.
    special: tuple[int, int, int, int]
    #: For a character that they lack, the id that their tokenizer gives it.
    stand_in: Callable[[str], int]

    def names(self) -> dict[int, str]:
        """Our name for each of their other ids. Only a line of a dictionary file can be one."""
        names, taken = {}, set(SPECIAL_SYMBOLS)
        for id_, piece in enumerate(self.pieces):
            if id_ in self.special:
                continue
            if piece is None or piece in taken or piece.split() != [piece] or "\0" in piece:
                piece = f"{NOT_TEXT}{id_}>"
            names[id_] = piece
            taken.add(piece)
        return names


def pieces_by_id(file: JsonFile, ids: Mapping[str, Any], size: int) -> list[str | None]:
    """A table from pieces to ids, turned round. `size` is the model's number of rows."""
    pieces: list[str | None] = [None] * size
    for piece, id_ in ids.items():
        if not isinstance(id_, int) or not 0 <= id_ < size:
            raise file.damaged(f"{piece!r} has the id {id_!r}, and the model has {size} symbols")
        pieces[id_] = piece
    return pieces


def special_ids(file: JsonFile, ids: Mapping[str, int], *symbols: str) -> tuple[int, int, int, int]:
    for symbol in symbols:
        if symbol not in ids:
            raise file.damaged(f"it has no {symbol}")
    start, padding, end, unknown = (ids[symbol] for symbol in symbols)
    return start, padding, end, unknown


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
    #: The number of rows in their tables.
    their_size: int

    @classmethod
    def of(
        cls, *sides: TheirVocabulary, characters: Sequence[str] = ADDED_CHARACTERS
    ) -> list[Symbols]:
        """Theirs, then those of `characters` that they lack, then the 256 bytes.

        Two vocabularies are filled up so that an added symbol has one id in both: the scorer
        lets a model write one that it finds in the source.
        """
        names = [side.names() for side in sides]
        known = [set(side.values()) for side in names]
        added = [p for p in (*characters, *_BYTES) if not all(p in side for side in known)]
        if all(side.issuperset(_BYTES) for side in known):  # It has learned to spell in bytes.
            added = []
        longest, result = max(map(len, names)), []
        for side, kept, has in zip(sides, names, known, strict=True):
            _, _, end, unknown = side.special
            ours = [None] * (longest - len(kept)) + [None if p in has else p for p in added]
            rows = [*side.special, *kept]
            unlearned = [i for i in (BOS, PAD) if side.special[i] in side.special[i + 1 :]]
            unlearned += range(len(rows), len(rows) + len(ours) + len(RESERVED_SYMBOLS))
            rows += (unknown if p is None or p in _BYTES else side.stand_in(p) for p in ours)
            rows += [end, *[unknown] * (len(RESERVED_SYMBOLS) - 1)]  # <sep> ends a text too.
            size = len(side.pieces)
            pieces = [*kept.values(), *(p or f"{NOT_TEXT}{i}>" for i, p in enumerate(ours, size))]
            result.append(cls(Vocabulary(pieces), rows, unlearned, len(added), size))
        return result

    def prefix(self, *their_ids: int) -> str:
        """As the settings hold it."""
        return " ".join(str(self.rows.index(id_)) for id_ in their_ids)

    def table(self, theirs: Tensor) -> Tensor:
        return theirs[self.rows]

    def output_bias(self, theirs: Tensor | None = None) -> Tensor:
        import torch

        from leca.nn.settings import UNLEARNED_BIAS

        bias = torch.zeros(len(self.rows)) if theirs is None else self.table(theirs)
        bias[self.unlearned] = UNLEARNED_BIAS
        return bias

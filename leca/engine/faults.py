"""A translation, and what is wrong with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from leca.terms.presence import Place
from leca.terms.protected import Protected, blanked, protected_spans
from leca.text.words import Span

if TYPE_CHECKING:
    from leca.engine.jobs import Output

#: A translation with a fault of this weight breaks a guarantee, and is never returned.
GUARANTEE = 1000


@dataclass(frozen=True, eq=False)
class Kind:
    """A kind of fault. A lighter one than `GUARANTEE` that no repair removes becomes a warning."""

    #: As users see it, in warnings and findings.
    name: str
    #: How bad it is, for choosing among faulty translations.
    weight: int


class Fault(NamedTuple):
    kind: Kind
    message: str
    #: The index of the term, the words of the source, or the translation's word that it is about.
    term: int | None = None
    span: Span | None = None
    word: str = ""


@dataclass(frozen=True)
class Draft:
    """A translation of a text, or of a part of one."""

    text: str
    #: Where each term stands in it.
    places: Sequence[Place | None] = ()
    #: The mean and the sum of its subwords' log-probabilities.
    score: float = 0.0
    log_prob: float = 0.0
    #: Whether the length limit ended a search for it, rather than the model.
    cut_off: bool = False
    faults: Sequence[Fault] = ()
    #: What the model wrote, with stand-ins. A text that was copied or put together has none.
    output: Output | None = None

    @cached_property
    def spans(self) -> Sequence[Protected]:
        return protected_spans(self.text)

    @cached_property
    def outside(self) -> str:
        """The text with its protected spans blanked."""
        return blanked(self.text, self.spans)

    @property
    def badness(self) -> tuple[int, int]:
        """Its worst fault counts first, and then all of them."""
        weights = [fault.kind.weight for fault in self.faults]
        return max(weights, default=0), sum(weights)

    @property
    def is_usable(self) -> bool:
        return self.badness[0] < GUARANTEE


#: The best first.
Drafts = list[Draft]

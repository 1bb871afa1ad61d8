"""What a format cuts its text into: words, and the codes of its markup."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Role(Enum):
    #: The two ends of markup around words, such as a link.
    OPEN = auto()
    CLOSE = auto()
    #: Stands for a word, and moves like one: a variable, a picture, a piece of code.
    WORD = auto()
    #: Means nothing to the sentence, such as a bookmark. Marks keep their order.
    MARK = auto()
    #: No sentence runs across it.
    BREAK = auto()


@dataclass(frozen=True, eq=False)
class Code:
    """A piece of markup, which only its format understands."""

    role: Role
    markup: Any
    #: What an `OPEN` and its `CLOSE` have in common.
    key: Hashable = None
    #: For an `OPEN` before the placeholder of a count: the number that a model is to see there.
    example: int | None = None


@dataclass(frozen=True)
class Text:
    text: str
    #: As the file spells it, with its escapes. A translation has none yet.
    raw: str | None = None
    line: int | None = None


Piece = Text | Code

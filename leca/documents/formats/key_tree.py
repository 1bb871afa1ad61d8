"""The one interface of the key-value formats: a file as a tree of keys, each with its place."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from leca.documents.formats.bilingual import Languages
from leca.documents.formats.messages.plurals import CATEGORIES
from leca.documents.formats.segments import Piece
from leca.errors import InputError
from leca.text.words import Span

_DEEPEST = 100
_TOO_DEEP = f"is nested too deeply: the most is {_DEEPEST} levels"
_BLANKS = re.compile("[ \t]*")
_CATEGORY = re.compile(rf"(?:^|(?<!_ordinal)_)({'|'.join(CATEGORIES)})$")


class Kind(Enum):
    #: Text, or keys that may hold some.
    MESSAGE = auto()
    #: A number, a reference or the like, which every language's file needs.
    DATA = auto()
    #: About the message before it, for translators.
    NOTE = auto()
    #: What belongs in the source's file alone.
    SOURCE_ONLY = auto()


@dataclass
class Node:
    """A key with its value, or an item of a list. Places count characters."""

    #: Tells it from its siblings. An item's is its index.
    key: Hashable
    #: Where its key begins, and where it ends, with any comment on its last line.
    head: int
    end: int
    #: Where its value is, with any quotes.
    value: Span = (0, 0)
    #: A message without its escapes. Other values are as the file has them, and null is empty.
    text: str = ""
    kind: Kind = Kind.MESSAGE
    children: Sequence[Node] = ()
    #: What stands between its children, besides white space.
    separator: str = ""
    #: How many characters before `head` are comments on it.
    lead: int = 0
    #: The comment that ends its line.
    trail: str = ""
    #: The plural category that its key ends with.
    category: str | None = None
    #: Where it names its category or its language, and what is to stand there instead.
    name: Span = (0, 0)
    new_name: str | None = None
    #: For `syntax_of`, and for the format's own use.
    flags: tuple[str, ...] = ()

    @property
    def start(self) -> int:
        return self.head - self.lead

    @property
    def is_message(self) -> bool:
        return self.kind == Kind.MESSAGE and bool(self.text.strip())

    def messages(self) -> Iterator[Node]:
        """Itself, or those below it."""
        if self.is_message:
            yield self
        for child in self.children:
            yield from child.messages()


class Filler(NamedTuple):
    """A source text that stands in an output, since its translation failed."""

    keys: tuple[Hashable, ...]
    text: str


class KeyFile(ABC):
    """A format reads its file into nodes, and spells a new value. `KeyValues` does the rest."""

    #: Its name for ``--input-format``.
    format: str
    #: Whether its programs look for the form ``one`` in a language that has none.
    needs_singular = False
    #: One of its comments. JSON has none.
    comment = re.compile("(?!)")

    def __init__(self, content: str, name: str, languages: Languages, is_utf8: bool = True) -> None:
        self.original, self.name, self.languages = content, name, languages
        self.has_utf8 = is_utf8 and not content.isascii()
        self.content = content.replace("\r\n", "\n")
        try:
            self.root = self.read()
        except RecursionError:
            raise InputError(name, None, _TOO_DEEP) from None
        level = [self.root]
        for _ in range(_DEEPEST):
            level = [child for node in level for child in node.children]
        if level:
            raise InputError(name, self.line(level[0].head), _TOO_DEEP)

    @abstractmethod
    def read(self) -> Node:
        """The node that spans all of `content`."""

    @abstractmethod
    def spelled(self, node: Node, text: str, output: KeyFile) -> str:
        """`text` as the value of `node`, in its style. It will be written into `output`."""

    def pieces(self, node: Node) -> str | list[Piece]:
        """A message, with any markup that is the file's own."""
        return node.text

    def shown(self, text: str) -> str:
        """A message without the markup that only speaks to translators."""
        return text

    def finished(self, content: str, source: KeyFile) -> str:
        """The new `content` of this file, which has gained nodes of `source`."""
        return content

    def restyled(self, item: str, parent: Node) -> str:
        """A child of `parent`, for a parent with the other `separator`."""
        return item

    def line(self, place: int) -> int:
        return bisect_left(self._line_ends, place) + 1

    def indent(self, place: int) -> str:
        """White space that reaches from the start of its line to `place`."""
        return re.sub(r"[^\t]", " ", self.content[self.line_start(place) : place])

    def line_start(self, place: int) -> int:
        line = self.line(place)
        return self._line_ends[line - 2] + 1 if line > 1 else 0

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.content)]

    def with_comments(self, nodes: Sequence[Node], start: int) -> None:
        """Give each node the comments right above it, and one that ends its line.

        `start` is where the text before the first begins. What heads a file is nobody's.
        """
        content, comment = self.content, self.comment
        for node in nodes:
            first = node.head
            for found in reversed(list(comment.finditer(content, start, node.head))):
                if content.count("\n", found.end(), first) > 1:
                    break
                if not content[self.line_start(found.start()) : found.start()].strip():
                    first = found.start()
            node.lead = node.head - first if first else 0
            gap = _BLANKS.match(content, node.end)
            if gap and (trailing := comment.match(content, gap.end())):
                node.end, node.trail = trailing.end(), trailing[0]
            start = node.end


def name_category(node: Node, key_end: int) -> None:
    """Note the plural category of a key such as ``one`` or ``files_one``, which ends there."""
    if isinstance(node.key, str) and (found := _CATEGORY.search(node.key)):
        node.category, node.name = found[1], (key_end - len(found[1]), key_end)


def name_items(node: Node) -> None:
    """Key a list's items by their ``id``, if all have one. That holds when others come and go."""
    ids = [next((c for c in item.children if c.key == "id"), None) for item in node.children]
    if len({each.text for each in ids if each and each.text}) == len(ids):
        for item, id_ in zip(node.children, filter(None, ids), strict=True):
            item.key, id_.kind = id_.text, Kind.DATA

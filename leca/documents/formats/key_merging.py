"""What a key-value source and its old translation make together.

The old file is edited, and not written anew, so its values, comments, order and layout stay.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from leca.documents.formats.key_plurals import (
    Wanted,
    has_only_forms,
    is_added_form,
    stem_of,
    wanted_children,
)
from leca.documents.formats.key_tree import Filler, KeyFile, Kind, Node
from leca.documents.formats.messages import plural_counts

_XML_DECLARATION = re.compile(r"\A(?:<\?xml[^>]*>\n?)?")


@dataclass
class Slot:
    """A message of the source."""

    keys: tuple[Hashable, ...]
    wanted: Wanted
    #: Its translation in the old file, or else the node there that is closest to its place.
    old: Node | None
    #: Whether the old file has other plural forms of it.
    has_forms: bool = False
    #: Its new value.
    text: str | None = None

    @property
    def source(self) -> Node:
        """The node that is translated for it, and that stands in its place if that fails."""
        return self.wanted.shown[0] if self.wanted.shown else self.wanted.node


class Retired(NamedTuple):
    """An old translation whose source has changed or gone."""

    keys: tuple[Hashable, ...]
    old: Node
    #: That source, if it is known.
    previous: Wanted | None


class _Placed(NamedTuple):
    """A node of the output, and the file that it is from."""

    file: KeyFile
    node: Node
    #: None if it keeps its own.
    children: Sequence[_Placed] | None = None
    slot: Slot | None = None
    #: What stands between it and the node before. None for what is usual there.
    gap: str | None = None
    #: Its parent in `file`, if it moves to another.
    origin: Node | None = None


class _Place(NamedTuple):
    """Where a node of the source belongs."""

    keys: tuple[Hashable, ...]
    #: The same key in the old translation, and in the source that this was made from.
    old: Node | None
    previous: Wanted | None
    near: Node | None = None
    has_forms: bool = False


class Merge:
    """The old values that are `fillers` count as none."""

    def __init__(
        self,
        source: KeyFile,
        old: KeyFile | None,
        previous: KeyFile | None = None,
        fillers: Collection[Filler] = (),
    ) -> None:
        #: Those of an old file without keys. They will head the new one.
        self._comments: list[str] = []
        if old and not (old.root.children or old.root.text):
            self._comments, old = old.comment.findall(old.content), None
        self._source, self.output, self._fillers = source, old or source, fillers
        self.kept: list[Slot] = []
        self.new: list[Slot] = []
        self.retired: list[Retired] = []
        #: The lists that differ in length, where nothing says which items are new.
        self.shifted: list[Slot] = []
        place = _Place((), old.root if old else None, Wanted(previous.root) if previous else None)
        self._root = self._placed(Wanted(source.root), place)

    def _placed(self, wanted: Wanted, place: _Place) -> _Placed:
        node, (keys, old, previous, near, has_forms) = wanted.node, place
        if old and node.children and old.children and _is_list(node) == _is_list(old):
            return _Placed(self.output, old, self._children(node, place))
        is_filler = old and Filler(keys, old.text) in self._fillers
        if old and not is_filler and self._stays(node, old, previous):
            self.kept += [Slot(keys, wanted, old)] * node.is_message
            return _Placed(self.output, old)
        if old and not is_filler:
            self._retire(keys, old, previous)
        if node.children:
            fresh = place._replace(old=None, near=old or near)
            return _Placed(self._source, node, self._children(node, fresh))
        if not node.is_message:
            return _Placed(self._source, node)
        self.new.append(slot := Slot(keys, wanted, old or near, has_forms))
        return _Placed(self._source, slot.source, slot=slot)

    def _stays(self, node: Node, old: Node, previous: Wanted | None) -> bool:
        if not (node.is_message or node.children):
            return True
        if old.kind != Kind.MESSAGE:  # Such as a reference to another message.
            return bool(old.text)
        # A language may need plural forms where the source has one text, or the other way round.
        if old.text and has_only_forms(node):
            is_enough = len(plural_counts(self._source.languages[1])) == 1
            return is_enough and (not previous or _texts(previous.node) == _texts(node))
        if not (node.is_message and (old.text or has_only_forms(old))):
            return False
        return not (previous and previous.node.is_message) or previous.node.text == node.text

    def _retire(self, keys: tuple[Hashable, ...], old: Node, previous: Wanted | None) -> None:
        if old.is_message or (old.kind == Kind.DATA and old.text):
            self.retired.append(Retired(keys, old, previous))
        earlier = self._by_key(previous)
        for child in old.children:
            self._retire((*keys, child.key), child, earlier.get(child.key))

    def _by_key(self, parent: Wanted | None) -> dict[Hashable, Wanted]:
        children = wanted_children(parent.node, self._source) if parent else ()
        return {child.node.key: child for child in children}

    def _children(self, parent: Node, place: _Place) -> list[_Placed]:
        wanted, earlier = list(wanted_children(parent, self._source)), self._by_key(place.previous)
        if place.old:
            return list(self._updated(parent, place, place.old, wanted, earlier))
        gaps = {child.head: gap for child, gap in _with_gaps(self._source, parent)}
        placed = []
        for each in (each for each in wanted if each.node.kind != Kind.SOURCE_ONLY):
            key, is_added = each.node.key, each.node.category and each.node.new_name
            own = _Place((*place.keys, key), None, earlier.get(key), place.near)
            gap = None if is_added else gaps[each.node.head]
            placed.append(self._placed(each, own)._replace(gap=gap))
        return placed

    def _updated(
        self,
        parent: Node,
        place: _Place,
        old: Node,
        wanted: Sequence[Wanted],
        earlier: dict[Hashable, Wanted],
    ) -> Iterator[_Placed]:
        """The old children in their order. A new one follows the key that it follows there."""
        olds = {child.key: child for child in old.children}
        old_stems = set(map(stem_of, old.children)) - {None}
        if _is_list(parent) and len(olds) != len(wanted) and not earlier:
            self.shifted.append(Slot(place.keys, Wanted(parent), old))
        added: dict[int, list[_Placed]] = defaultdict(list)
        near, is_after_new = old, False
        for each in wanted:
            key, kind = each.node.key, each.node.kind
            if key in olds:
                near, is_after_new = olds[key], False
            elif kind != Kind.SOURCE_ONLY and (kind != Kind.NOTE or is_after_new):
                has_forms = each.number is not None and stem_of(each.node) in old_stems
                own = _Place((*place.keys, key), None, earlier.get(key), near, has_forms)
                added[id(near)].append(self._placed(each, own)._replace(origin=parent))
                is_after_new = True
        yield from added[id(old)]
        by_key = {each.node.key: each for each in wanted}
        stems = {stem_of(each.node) for each in wanted if each.number is not None}
        heading = ""
        for child, gap in _with_gaps(self.output, old):
            own = _Place((*place.keys, child.key), child, earlier.get(child.key))
            if child.key in by_key:
                placed = self._placed(by_key[child.key], own)
            elif stem_of(child) in stems or _is_translators(child, by_key):
                placed = _Placed(self.output, child)
            else:
                self._retire(own.keys, child, own.previous)
                # A comment that stands apart may be about the next keys too.
                heading += gap.rpartition("\n")[0] if gap and gap.strip(", \t\n") else ""
                continue
            if heading and not old.separator:
                gap, heading = heading + (gap or "\n"), ""
            if placed.file is not self.output:  # It keeps the old comments.
                gap = (gap or _usual_gap(self.output, old)) + _lead(self.output, child)
                if child.trail not in ("", placed.node.trail):
                    gap += f"{child.trail}\n{self.output.indent(child.head)}"
                placed = placed._replace(node=replace(placed.node, lead=0), origin=parent)
            yield placed._replace(gap=gap)
            yield from added[id(child)]

    def written(self) -> str:
        """With the text of each new slot, or else its source."""
        output, content = self.output, self._text(self._root)
        if comments := [each for each in self._comments if each not in content]:
            heading = "\n".join([*comments, "", ""])
            content = _XML_DECLARATION.sub(lambda found: found[0] + heading, content)
        if content == output.content:
            return output.original
        content = output.finished(content, self._source)
        return content.replace("\n", "\r\n") if "\r\n" in output.original else content

    def _text(self, placed: _Placed) -> str:
        file, node, children, slot = placed[:4]
        edits = [] if node.new_name is None else [(*node.name, node.new_name)]
        if slot and slot.text not in (None, node.text):
            edits.append((*node.value, file.spelled(node, str(slot.text), self.output)))
        if children is not None:
            body = "".join(self._with_gap(placed, child, i) for i, child in enumerate(children))
            edits.append((node.children[0].start, node.children[-1].end, body))
        parts, done = [], node.start
        for start, end, new in edits:
            parts += [file.content[done:start], new]
            done = end
        return "".join([*parts, file.content[done : node.end]])

    def _with_gap(self, parent: _Placed, child: _Placed, index: int) -> str:
        text, first = self._text(child), parent.node.children[0]
        if child.origin and child.origin.separator != parent.node.separator:
            text = child.file.restyled(_indent(child.file, child.origin) + text, child.origin)
        elif child.origin and "\n" in text:
            old, new = _indent(child.file, child.origin), parent.file.indent(first.head)
            head, *lines = text.split("\n")
            text = "\n".join([head, *(line and new + line.removeprefix(old) for line in lines)])
        if not index:
            return (child.gap or "").lstrip(", \t\n") + text
        return (_usual_gap(parent.file, parent.node) if child.gap is None else child.gap) + text


def _is_list(node: Node) -> bool:
    return isinstance(node.children[0].key, int)


def _texts(node: Node) -> list[str]:
    return [message.text for message in node.messages()]


def _is_translators(old: Node, sources: dict[Hashable, Wanted]) -> bool:
    """Whether a node that the source lacks was added for this language, and so has not gone."""
    if old.kind != Kind.NOTE:
        return old.kind == Kind.SOURCE_ONLY or is_added_form(old, sources)
    # ARB's "@name" goes with its message. Other notes are about their parent.
    name = str(old.key)
    return not name.startswith("@") or name.startswith("@@") or name[1:] in sources


def _with_gaps(file: KeyFile, parent: Node) -> Iterator[tuple[Node, str | None]]:
    yield parent.children[0], None
    for before, child in pairwise(parent.children):
        yield child, file.content[before.end : child.start]


def _lead(file: KeyFile, node: Node) -> str:
    return file.content[node.start : node.head]


def _indent(file: KeyFile, parent: Node) -> str:
    return file.indent(parent.children[0].head)


def _usual_gap(file: KeyFile, parent: Node) -> str:
    if parent.separator and "\n" not in file.content[parent.value[0] : parent.children[0].head]:
        return f"{parent.separator} "
    return f"{parent.separator}\n{_indent(file, parent)}"

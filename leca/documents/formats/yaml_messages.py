"""YAML message files, as Rails, Symfony and Hugo have them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from leca.documents.formats.bilingual import is_same_language
from leca.documents.formats.key_tree import KeyFile, Kind, Node, name_category, name_items
from leca.errors import InputError
from leca.terms.glossary.languages import given_language

_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER, _TAG = yaml.resolver.Resolver(), "tag:yaml.org,2002:"
_ENDS: Any = yaml.CollectionEndEvent
_SPACE = re.compile(r"(?:\s|#.*)*")
#: A value's anchor and tag.
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
#: Ruby reads ``:year`` as a symbol.
_SYMBOL = re.compile(r":\S+")
#: Truth values to YAML 1.1, but with a capital they are meant as words, as Symfony reads them.
_LABELS = ("Yes", "No", "On", "Off")
#: What YAML takes for a line break, or refuses, and JSON does not escape.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
#: Rails reads these values as names, although they are words. Each is with its parent's key.
_RAILS_SETTINGS = {("date", "order"), ("format", "round_mode"), ("i18n", "transliterate")}
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_]\w{2,4})*")
_LONGEST_LINE = 10**9


class _OneLine(yaml.SafeDumper):
    def choose_scalar_style(self) -> str:
        style = super().choose_scalar_style()
        return '"' if self.analysis and self.analysis.multiline else style


class YamlMessages(KeyFile):
    format, needs_singular, comment = "yaml", True, re.compile("#.*")

    def read(self) -> Node:
        self._anchors: set[str] = set()
        try:
            events = iter(yaml.parse(self.content, _LOADER))
            roots = [
                self._node(next(events), events, False)
                for event in events
                if isinstance(event, yaml.DocumentStartEvent)
            ]
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
            if mark and self.content.startswith("\t", mark.index):
                cause = "it is indented with a tab, and YAML takes only spaces"
            raise InputError(self.name, mark and mark.line + 1, f"is not YAML: {cause}") from None
        if len(roots) > 1:
            raise InputError(self.name, self.line(roots[1].head), "has more than one document")
        root = roots[0] if roots else Node(None, 0, 0)
        root.head, root.end = 0, len(self.content)
        self._find_language(root)
        return root

    def _node(self, event: Any, events: Iterator[Any], in_flow: bool, start: int = 0) -> Node:
        """`start` is where the comments on its first child may begin."""
        head, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(self.name, self.line(head), f"lacks the anchor &{event.anchor}")
            return Node(None, head, end, (head, end), f"*{event.anchor}", Kind.DATA)
        self._anchors.add(event.anchor)
        if isinstance(event, yaml.ScalarEvent):
            return self._scalar(event, in_flow)
        node = Node(None, head, end, (head, end), separator="," * bool(event.flow_style))
        children, is_flow = list[Node](), bool(event.flow_style)
        while not isinstance(first := next(events), _ENDS):
            if isinstance(event, yaml.MappingStartEvent):
                child = self._entry(first, events, is_flow)
            else:
                child = self._node(first, events, is_flow, first.start_mark.index)
                child.key = len(children)
                if not is_flow:
                    child.head = self._dash(children[-1].end if children else None, end)
            children.append(child)
        node.children = children
        if isinstance(event, yaml.SequenceStartEvent):
            name_items(node)
        if is_flow:
            node.end = first.end_mark.index
        else:
            self.with_comments(children, start)
            node.end = children[-1].end
        return node

    def _entry(self, first: Any, events: Iterator[Any], in_flow: bool) -> Node:
        key = self._node(first, events, in_flow)
        node = self._node(next(events), events, in_flow, key.end)
        node.key, node.head = getattr(first, "value", self.content[key.head : key.end]), key.head
        for child in node.children:
            if (node.key, child.key) in _RAILS_SETTINGS:
                raw = self.content[child.head : child.end]
                child.kind, child.text, child.children = Kind.DATA, raw, ()
        name_category(node, key.end - bool(getattr(first, "style", None)))
        node.name = node.name if node.category else key.value
        return node

    def _dash(self, after: int | None, start: int) -> int:
        """Where an item begins. Without an indent, a list's `start` is behind its first dash."""
        if after is None:
            return start if self.content.startswith("-", start) else start - 1
        return next(_SPACE.finditer(self.content, after)).end()

    def _scalar(self, event: Any, in_flow: bool) -> Node:
        head, text = event.start_mark.index, event.value
        raw = self.content[head : event.end_mark.index]
        # A block's last line ends belong to the layout, which stays.
        end = head + len(re.sub(r"(?<!\n)(?:\n *)+\Z", "", raw))
        start = min(end, head + next(_PROPERTIES.finditer(raw)).end())
        node = Node(None, head, end, (start, end), text, flags=("flow",) * bool(in_flow))
        tag = event.tag or _RESOLVER.resolve(yaml.ScalarNode, text, event.implicit)
        is_text = tag in (f"{_TAG}str", "!") or raw in _LABELS
        if not is_text or (not event.style and _SYMBOL.fullmatch(text)):
            node.kind, node.text = Kind.DATA, "" if tag == f"{_TAG}null" else raw
        return node

    def _find_language(self, root: Node) -> None:
        """Rails has all messages under the name of their language."""
        named = [c for c in root.children if _LANGUAGE.fullmatch(str(c.key)) and not c.is_message]
        source, target = (
            [c for c in named if is_same_language(str(c.key), x)] for x in self.languages
        )
        if not (source or target) or len(named) < len(root.children):
            return
        if len(named) > 1:
            cause = "has several languages; give each a file of its own"
            raise InputError(self.name, self.line(named[1].head), cause)
        named[0].key = None
        if not target:
            named[0].new_name = _plain_or_quoted(str(given_language(self.languages[1])), "")

    def spelled(self, node: Node, text: str, output: KeyFile) -> str:
        """In the source's style, if that can hold the text."""
        raw = self.content[slice(*node.value)]
        if raw[0] in "|>":
            return self._block(raw, text, node) or _quoted(text)
        if raw[0] == "'" and text.isprintable():
            return "'{}'".format(text.replace("'", "''"))
        is_plain = raw[0] not in "'\""
        return (
            _plain_or_quoted(text, ",[]{}:?" if node.flags else "") if is_plain else _quoted(text)
        )

    def _block(self, raw: str, text: str, node: Node) -> str | None:
        header, _, body = raw.partition("\n")
        indent = " " * min(
            len(row) - len(row.lstrip(" ")) for row in body.split("\n") if row.strip()
        )
        lines = text.rstrip("\n")
        has_same_end = text[len(lines) :] == node.text[len(node.text.rstrip("\n")) :]
        is_simple = lines.replace("\n", "").isprintable() and not re.search("^ ", lines, re.M)
        if not (has_same_end and is_simple and lines[:1].strip()) or re.match(r".[+-]?\d", header):
            return None
        if header[0] == ">":  # There, a single line end is a space.
            lines = re.sub(r"\n+", "\\g<0>\n", lines)
        return "\n".join([header, *(row and indent + row for row in lines.split("\n"))])

    def restyled(self, item: str, parent: Node) -> str:
        """On one line, which suits both a block and brackets."""
        is_list = bool(parent.separator) and self.content[parent.value[1] - 1] == "["
        if parent.separator:
            item = f"[{item}]" if is_list else f"{{{item}}}"
        with suppress(yaml.YAMLError):  # Then the check of the whole result will say why.
            node: Any = yaml.compose(item, _LOADER)
            node.flow_style = True
            item = yaml.serialize(node, Dumper=_OneLine, allow_unicode=True, width=_LONGEST_LINE)
            item = item.strip()[1:-1]
        return "- " * is_list + item


def _plain_or_quoted(text: str, signs: str) -> str:
    """`signs` would end a plain text where it stands."""
    if text.isprintable() and not (set(signs) & set(text) or text.startswith(":")):
        with suppress(yaml.YAMLError, ValueError):
            if yaml.load(f"key: {text}", _LOADER) == {"key": text}:
                return text
    return _quoted(text)


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)

"""Writing an edited XML tree so that all that was not edited stays byte for byte.

lxml alone would spell the whole file anew: its byte order mark, quotes, escapes and empty tags.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.sax.saxutils import escape

from lxml import etree

from leca.errors import InputError
from leca.text.safe_xml import XML, local_name

#: Enough for XML that lxml has found well formed.
MARKUP = re.compile(
    r"""(<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!DOCTYPE[^\[>]*\[.*?\]\s*>"""
    r"""|<(?:[^>"']|"[^"]*"|'[^']*')*>|&(?!#|(?:lt|gt|amp|quot|apos);)[^;]*;)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_IN_VALUE = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


@dataclass
class _Node:
    """As it was read, and as the file spells each part."""

    attributes: dict[str, str]
    text: str | None
    tail: str | None
    raw_start: str
    raw_text: str = ""
    raw_end: str = ""
    raw_tail: str = ""


class XmlSpelling:
    """Make it before `root`, which was parsed from `content`, is edited."""

    def __init__(self, root: Any, content: bytes, name: str) -> None:
        self._root = root
        self._encoding = _MARKS.get(content[:2]) or root.getroottree().docinfo.encoding
        try:
            text = content.decode(self._encoding)
        except (LookupError, UnicodeError):
            raise InputError(name, None, f"is in {self._encoding}; save it as UTF-8") from None
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._nodes: dict[Any, _Node] = {}
        parts = MARKUP.split(text)
        first = next(i for i in range(1, len(parts), 2) if parts[i][1] not in "!?")
        self._before = "".join(parts[:first])
        self._after = "".join(parts[self._read(parts, first) :])

    def _read(self, parts: list[str], index: int) -> int:
        """Returns where the root has ended."""
        elements, unclosed = self._root.iter(), list[_Node]()
        while True:
            markup = parts[index]
            if markup.startswith("</"):
                node = unclosed.pop()
                node.raw_end = markup
            else:
                element = next(elements)
                node = _Node(dict(element.attrib), element.text, element.tail, markup)
                self._nodes[element] = node
                if local_name(element) and not markup.endswith("/>"):
                    unclosed.append(node)
            if not unclosed:
                return index + 1
            start, index = index + 1, index + 2
            while parts[index].startswith("<![CDATA["):
                index += 2
            if unclosed[-1] is node:
                node.raw_text = "".join(parts[start:index])
            else:
                node.raw_tail = "".join(parts[start:index])

    def written(self) -> bytes:
        text = "".join([self._before, *self._element(self._root), self._after])
        return text.encode(self._encoding, "xmlcharrefreplace")

    def _escaped(self, text: str | None) -> str:
        return escape(text or "", {"\r": "&#13;"}).replace("\n", self._line_end)

    def _element(self, element: Any) -> Iterator[str]:
        node = self._nodes.get(element)
        if not local_name(element):  # A comment, an instruction or an entity.
            yield node.raw_start if node else etree.tostring(element, encoding=str, with_tail=False)
        else:
            name = f"{element.prefix}:" * bool(element.prefix) + local_name(element)
            start = _start_tag(element, name, node)
            if element.text or len(element) or (node and node.raw_end):
                yield re.sub(r"\s*/>$", ">", start) if start.endswith("/>") else start
                is_same = node and node.text == element.text
                yield node.raw_text if node and is_same else self._escaped(element.text)
                for child in element:
                    yield from self._element(child)
                yield (node and node.raw_end) or f"</{name}>"
            else:
                yield start
        yield node.raw_tail if node and node.tail == element.tail else self._escaped(element.tail)


def _start_tag(element: Any, name: str, node: _Node | None) -> str:
    if node and node.attributes == dict(element.attrib):
        return node.raw_start
    prefixes = {f"{{{uri}}}": f"{p}:" for p, uri in element.nsmap.items() if p} | {XML: "xml:"}

    def spelled(key: str) -> str:
        return re.sub(r"\{.*\}", lambda space: prefixes[space[0]], key)

    old = {spelled(key): value for key, value in node.attributes.items()} if node else {}
    new = {spelled(key): value for key, value in element.attrib.items()}
    parent = element.getparent()
    inherited = (element if parent is None else parent).nsmap
    for prefix, uri in element.nsmap.items():
        if inherited.get(prefix) != uri:
            new[f"xmlns:{prefix}" if prefix else "xmlns"] = uri

    def attribute(key: str) -> str:
        return f' {key}="{escape(new.pop(key), _IN_VALUE)}"' if key in new else ""

    def edited(found: re.Match[str]) -> str:
        is_same = found[1] not in old or old[found[1]] == new.get(found[1])
        anew = attribute(found[1])
        return found[0] if is_same else anew

    tag = _ATTRIBUTE.sub(edited, node.raw_start) if node else f"<{name}/>"
    end = len(tag.rstrip(">").rstrip("/").rstrip())
    return tag[:end] + "".join(map(attribute, list(new))) + tag[end:]

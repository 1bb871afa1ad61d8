"""Android's string resources: strings, their arrays, and plurals."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from typing import Any

from leca.documents.formats.key_tree import KeyFile, Kind, Node
from leca.documents.formats.segments import Code, Piece, Role, Text
from leca.errors import InputError
from leca.text.safe_xml import local_name, parsed

#: These patterns are enough for a text that lxml has found well formed.
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!\]\]>).)*)\]\]>", re.S)
_TAG = r"""<(?:[^>"']|"[^"]*"|'[^']*')*>"""
_ELEMENT = re.compile(rf"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<![^>]*>|({_TAG})", re.S)
#: What stands in ``xliff:g`` is not to be translated.
_KEPT = r"<xliff:g\b[^>]*(?<!/)>.*?</xliff:g\s*>"
_INLINE = re.compile(rf"(<!--.*?-->|<!\[CDATA\[.*?\]\]>|{_KEPT}|{_TAG})", re.S)
_ESCAPE = re.compile(r'\\u([0-9a-fA-F]{4})|\\(.)|(")|([ \t\n\r]+)', re.S)
#: Spaces would collapse, and a leading @ or ? would make the value a reference.
_TO_ESCAPE = re.compile(r"""['"\\\n\t\x00-\x1f]|^[@? ]| \Z|(?<= ) """)
_ESCAPES = {"\n": "n", "\t": "t", **{sign: sign for sign in "'\"\\@?"}}
_NAMESPACE = re.compile(r"""\sxmlns:(\w+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_QUANTITY = re.compile(r"""\squantity\s*=\s*["'](\w+)""")
_GROUPS = ("plurals", "string-array", "array")


class Android(KeyFile):
    format, comment = "android", re.compile("<!--.*?-->", re.S)

    def read(self) -> Node:
        # The text is decoded already, whatever encoding it declares.
        root = parsed(self.name, re.sub(r"^<\?xml[^>\n]*>", "", self.content).encode())
        if local_name(root) != "resources":
            cause = f"is XML with the root <{local_name(root)}>, and not Android's <resources>"
            raise InputError(self.name, None, cause)
        node = self._node(root, (tag for tag in _ELEMENT.finditer(self.content) if tag[1]))
        node.key, node.head, node.end = None, 0, len(self.content)
        return node

    def _node(self, element: Any, tags: Iterator[re.Match[str]]) -> Node:
        """lxml knows no places, so its elements and the file's tags are read side by side."""
        first = next(tags)
        elements = [child for child in element if local_name(child)]
        children = [self._node(child, tags) for child in elements]
        last = first if first[0].endswith("/>") else next(tags)
        name, get = local_name(element), element.get
        value = first.end(), max(first.end(), last.start())
        node = Node(_key(name, get("name"), get("product")), first.start(), last.end(), value)
        if get("translatable") == "false" and name != "resources":
            node.kind = Kind.SOURCE_ONLY
        elif name in ("resources", *_GROUPS):
            node.children, node.flags = children, (name,)
            self.with_comments(children, first.end())
            for index, child in enumerate(children if name in _GROUPS else ()):
                child.key = child.category or index
        elif name == "string" or (name == "item" and get("type") in (None, "string")):
            self._read_value(node)
            if quantity := _QUANTITY.search(self.content, *first.span()):
                node.category, node.name = quantity[1], quantity.span(1)
        else:  # A colour or a size is the same in every language.
            node.kind = Kind.SOURCE_ONLY
        return node

    def _read_value(self, node: Node) -> None:
        raw = self.content[slice(*node.value)]
        if raw.lstrip().startswith(("@", "?")):
            node.kind, node.text = Kind.DATA, raw
        else:
            node.text = "".join(p.text if isinstance(p, Text) else p.markup for p in _pieces(raw))

    def pieces(self, node: Node) -> list[Piece]:
        return _pieces(self.content[slice(*node.value)])

    def spelled(self, node: Node, text: str, output: KeyFile) -> str:
        raw = self.content[slice(*node.value)].strip()
        if _CDATA.fullmatch(raw):
            return "<![CDATA[{}]]>".format(_escaped(text).replace("]]>", "]]]]><![CDATA[>"))
        tags = [re.escape(piece.markup) for piece in _pieces(raw) if isinstance(piece, Code)]
        if not tags:
            if len(raw) > 1 and raw[0] == raw[-1] == '"':  # In quotes, spaces stay as they are.
                return f'"{_entities(_escaped(text, keeps_spaces=True))}"'
            return _entities(_escaped(text))
        parts = re.split(f"({'|'.join(tags)})", text)
        # Only the ends of the whole value lose their spaces.
        parts[::2] = _entities(_escaped("\uffff".join(parts[::2]))).split("\uffff")
        return "".join(parts)

    def shown(self, text: str) -> str:
        return re.sub(r"</?xliff:g\b[^>]*>", "", text)

    def finished(self, content: str, source: KeyFile) -> str:
        """A new string may need a namespace that the old file had no use for."""
        for found in _NAMESPACE.finditer(source.content, 0, source.root.value[0]):
            is_declared = f"xmlns:{found[1]}" in content[: self.root.value[0]]
            if not is_declared and re.search(rf"[<\s]{found[1]}:", content):
                end = self.root.value[0] - 1
                content = content[:end] + found[0] + content[end:]
        return content


def _key(kind: str, name: str | None, product: str | None) -> str:
    """As a reference spells it, since a string and an array may share a name."""
    kind = {"string-array": "array", "item": "string"}.get(kind, kind)
    return f"{kind}/{name}" + (f"/{product}" if product else "")


def _pieces(raw: str) -> list[Piece]:
    """As aapt reads a value: outside quotes white space collapses, and is cut off at the ends."""
    stretches, codes = [""], list[Code]()
    for index, part in enumerate(_INLINE.split(raw)):
        if index % 2 == 0:
            stretches[-1] += html.unescape(part)
        elif data := _CDATA.fullmatch(part):
            stretches[-1] += data[1]
        elif not part.startswith(("<!--", "<?")):
            codes.append(_code(part))
            stretches.append("")
    stretches[0] = stretches[0].lstrip(" \t\n\r")
    stretches[-1] = re.sub(r"(?<![\\ \t\n\r])[ \t\n\r]+\Z", "", stretches[-1])
    pieces: list[Piece] = []
    for stretch, code in zip(stretches, [*codes, None], strict=True):
        pieces += [Text(text)] if (text := _unescaped(stretch)) else []
        pieces += [code] if code else []
    return pieces


def _code(markup: str) -> Code:
    if markup.endswith("/>") or markup.startswith("<xliff:g"):
        return Code(Role.WORD, markup)
    name = markup.strip("</>").split()[0]
    return Code(Role.CLOSE if markup[1] == "/" else Role.OPEN, markup, name)


def _unescaped(text: str) -> str:
    is_quoted = False

    def meaning(found: re.Match[str]) -> str:
        nonlocal is_quoted
        number, sign, quote, space = found.groups()
        is_quoted ^= bool(quote)
        if number or sign:
            return chr(int(number, 16)) if number else {"n": "\n", "t": "\t"}.get(sign, sign)
        return "" if quote else space if is_quoted else " "

    # An emoji may be given as its two surrogates.
    text = _ESCAPE.sub(meaning, text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped(text: str, keeps_spaces: bool = False) -> str:
    def escape(found: re.Match[str]) -> str:
        if found[0] == " " and keeps_spaces:
            return " "
        return "\\" + _ESCAPES.get(found[0], f"u{ord(found[0]):04x}")

    return _TO_ESCAPE.sub(escape, text)


def _entities(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace("]]>", "]]&gt;")

"""CommonMark with GitHub's extensions. pyromark says where the text is, and it is spliced in."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pyromark

from leca.documents.formats import html
from leca.documents.formats.document import Document, Note, Passage, spelling
from leca.documents.formats.segments import Code, Piece, Role, Text, masked

_OPTIONS = (
    pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_GFM
    | pyromark.Options.ENABLE_HEADING_ATTRIBUTES
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
)
_EMPHASIS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
_LINKS = ("Link", "Image")
_WORDS = ("Code", "InlineMath", "DisplayMath", "Autolink")
_INLINE = {
    *(*_EMPHASIS, *_LINKS, *_WORDS),
    *("Text", "SoftBreak", "HardBreak", "InlineHtml", "FootnoteReference"),
}
#: Text to CommonMark that means something to site generators, and that escapes would break:
#: templates, attributes, wiki links, references to other pages, addresses and emoji.
_SITE_SYNTAX = re.compile(
    r"(\{\{[^{}]*\}\}|\{[^{}]*\}|\[\[[^\[\]]*\]\]|\[[^\[\]]*\]\[[^\[\]]*\]|\[TOC\]"
    r"|\b(?:https?://|www\.)(?:[^\s<\[\]]|\[[^\s<\[\]]*\])+(?<![.,:;!?\"')])"
    r"|(?<![\w:]):[a-z][a-z0-9_+-]*:(?![\w:]))"
)
#: A line that such a generator reads as a block of its own.
_SITE_LINE = re.compile(r"(:::|!!!|\?\?\?|=== |--8<--|\{%|\{:)")
_SPECIAL = re.compile(
    r"[\\`*\[\]<|~${]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<![^\s#])#(?![^\s#])"
)
_ADDRESS = re.compile(r"https?://[^\s<>()\[\]\\]*[^\W_]")
#: The start of a table's header, if that has no bar before its first cell.
_OPEN_TABLE = re.compile(rb"^(?=[^\s|>][^\n|]*\|.*\n[:-]+ *\|[ :|-]+\r?$)", re.MULTILINE)
_BLOCK_START = re.compile(r"^(\s*\d+(?=[.)](?:\s|$))|\s*(?=[>+=:-]))")


class _Event(NamedTuple):
    #: Start, End, or nothing for an event that holds no others.
    side: str
    kind: str
    detail: Any
    #: In bytes.
    start: int
    end: int


def _events(content: str) -> Iterator[_Event]:
    """What holds no text to translate is a single event."""
    hidden = ""
    # GitHub reads no emphasis in an address such as https://example.org/__init__.py.
    content = _ADDRESS.sub(lambda address: address[0].replace("_", "x"), content)
    # On GitHub such a table may follow a paragraph at once. pyromark needs an empty line.
    source = content.encode()
    gaps = [table.start() + index for index, table in enumerate(_OPEN_TABLE.finditer(source))]
    content = _OPEN_TABLE.sub(b"\n", source).decode()
    for event, place in pyromark.events_with_range(content, options=_OPTIONS):
        side, (kind, detail) = "", _unpacked(event)
        if kind in ("Start", "End"):
            side, (kind, detail) = kind, _unpacked(detail)
        if hidden:
            hidden = "" if (side, kind) == ("End", hidden) else hidden
            continue
        if side == "Start" and kind == "Link" and detail["link_type"] in ("Autolink", "Email"):
            hidden, side, kind = kind, "", "Autolink"
        elif kind in ("CodeBlock", "HtmlBlock", "MetadataBlock"):
            hidden, side = kind, ""
        start, end = (place[key] - bisect(gaps, place[key] - 1) for key in ("start", "end"))
        yield _Event(side, kind, detail, start, end)


def _unpacked(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


class Markdown(Document[str]):
    def __init__(self, content: str, name: str) -> None:
        super().__init__()
        self._source, self._name = content.encode(), name
        self._line_starts = [0, *(found.end() for found in re.finditer(b"\n", self._source))]
        #: Where each passage starts and ends, and whether it is HTML.
        self._passages: list[tuple[int, int, Passage, bool]] = []
        #: ``[text]`` finds its address by its text, so its translation must name that.
        self._labels: dict[Code, str] = {}
        for is_inline, events in groupby(_events(content), lambda event: event.kind in _INLINE):
            if is_inline:
                self._add_inline(list(events))
                continue
            for event in events:
                if event.kind == "HtmlBlock":
                    self._add_html(event.start, event.end)

    def _line(self, offset: int) -> int:
        return bisect(self._line_starts, offset)

    def _passage(self, pieces: Iterable[Piece]) -> Passage:
        return self.add(html.with_attributes(html.without_code(pieces), self), flowing=True)

    def _add_html(self, start: int, end: int) -> None:
        raw, line = self._source[start:end].decode(), self._line(start)
        if b">" in self._source[self._line_starts[line - 1] : start] and "\n" in raw.strip():
            self.notes.append(Note(line, raw, "it is a block of HTML inside a quotation"))
        else:
            passage = self._passage(html.pieces_of(raw, self._name, line))
            self._passages.append((start, end, passage, True))

    def _add_inline(self, events: Sequence[_Event]) -> None:
        bounds = self._bounds(events)
        pieces: list[Piece] = []
        links: list[int] = []
        for event, (start, end) in zip(events, pairwise(bounds), strict=True):
            raw, line = self._source[start:end].decode(), self._line(start)
            if event.kind in ("Text", "SoftBreak"):
                text = event.detail or " "
                is_raw = text.replace("_", "x") == raw.replace("_", "x")
                pieces.append(Text(raw if is_raw else text, raw, line))
            elif event.kind == "InlineHtml":
                [tag, *rest] = html.pieces_of(raw, self._name, line)
                # Across the lines of a quotation, a tag holds their > too.
                pieces.append(Code(Role.MARK, raw) if rest else tag)
            elif event.side:
                role = Role.OPEN if event.side == "Start" else Role.CLOSE
                pieces.append(code := Code(role, raw, event.kind))
                if event.kind in _LINKS and role == Role.OPEN:
                    links.append(end)
                elif event.kind in _LINKS:
                    label = self._source[links.pop() : start].decode()
                    if raw.rstrip() in ("]", "][]"):
                        self._labels[code] = label
            else:
                role = Role.WORD if event.kind in _WORDS else Role.MARK
                pieces.append(Code(Role.BREAK if event.kind == "HardBreak" else role, raw))
        passage = self._passage(_with_site_lines(list(_with_site_syntax(pieces))))
        self._passages.append((bounds[0], bounds[-1], passage, False))

    def _bounds(self, events: Sequence[_Event]) -> list[int]:
        """Where each event's own characters start, and where the last one's end."""
        bounds, done = list[int](), 0
        for side, kind, _, start, end in events:
            if side == "End":
                start = self._source.index(b"]", done) if kind in _LINKS else done
                if kind in _LINKS and start + 1 == end and self._source.startswith(b"[]", end):
                    end += 2
            elif kind == "SoftBreak" and bounds:  # With the spaces before it.
                start = done
            elif kind == "Text" and start > done and self._source[start - 1] == ord("\\"):
                start -= 1
            bounds.append(start)
            done = start if side == "Start" else end
        return [*bounds, done]

    def write(self) -> str:
        parts, done = [], 0
        for start, end, passage, is_html in self._passages:
            parts.append(self._source[done:start].decode())
            if is_html or not passage.is_changed:
                parts.append(passage.written(html.escaped))
            else:
                # After a heading's sign, "1." starts no list.
                starts_line = not self._source.endswith(b"# ", 0, start)
                # Emphasis such as _Haus_tür would not be read as such. HTML's tags always are.
                text, tagged = (self._written(passage, starts_line, tags) for tags in (False, True))
                is_read = pyromark.html(text, options=_OPTIONS) == pyromark.html(
                    tagged, options=_OPTIONS
                )
                parts.append(text if is_read else tagged)
            done = end
        return "".join([*parts, self._source[done:].decode()])

    def _written(self, pieces: Iterable[Piece], starts_line: bool, tags: bool) -> str:
        parts = [""]
        for piece in pieces:
            if isinstance(piece, Text):
                part = spelling(piece, _escaped)
                if piece.raw is None and starts_line:
                    part = _BLOCK_START.sub(r"\1\\", part)
                elif piece.raw is None and parts[-1].endswith("]") and part[0] in "(:":
                    part = f"\\{part}"
                starts_line = starts_line and not part.strip()
            else:
                part, label = spelling(piece), self._labels.get(piece)
                if label is not None and parts[-2:] != ["[", label]:
                    part = f"][{label}]"
                if tags and piece.key in _EMPHASIS:
                    part = f"<{'/' * (piece.role == Role.CLOSE)}{_EMPHASIS[str(piece.key)]}>"
                if part.startswith("[") and re.search(r"(?<!\\)(\\\\)*!$", parts[-1]):
                    parts[-1] = f"{parts[-1][:-1]}\\!"  # Or the link would be an image.
                starts_line = piece.role == Role.BREAK
            parts.append(part)
        return "".join(parts)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _with_site_syntax(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The parser cuts text at each sign that might be markup, so it is joined first."""
    for is_plain, run in groupby(pieces, lambda p: isinstance(p, Text) and p.text == p.raw):
        texts: list[Any] = list(run)
        if is_plain:
            yield from masked(
                Text("".join(t.text for t in texts), line=texts[0].line), _SITE_SYNTAX
            )
        else:
            yield from texts


def _with_site_lines(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """Such a line stays as it is, with the line breaks around it."""
    ends = [i for i, p in enumerate(pieces) if isinstance(p, Text) and "\n" in (p.raw or "")]
    done = 0
    for before, after in pairwise([-1, *ends, len(pieces)]):
        if _SITE_LINE.match("".join(map(spelling, pieces[before + 1 : after]))):
            start = max(done, before)
            yield from pieces[done:start]
            done = after + 1
            yield Code(Role.BREAK, "".join(map(spelling, pieces[start:done])))
    yield from pieces[done:]

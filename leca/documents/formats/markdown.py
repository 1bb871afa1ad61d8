"""CommonMark with the extensions of GitHub and of site generators.

pyromark says where the text is, and translations are spliced in.
"""

from __future__ import annotations

import re
from bisect import bisect, bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pyromark

from leca.documents.formats import html
from leca.documents.formats.document import Document, Note, Passage, spelling
from leca.documents.formats.segments import Code, Piece, Role, Text, masked
from leca.documents.formats.site_syntax import Site, Title
from leca.text.edits import Edited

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
_HIDDEN = ("CodeBlock", "HtmlBlock", "MetadataBlock")
_LINKS = ("Link", "Image")
_WORDS = ("Code", "InlineMath", "DisplayMath", "Autolink")
_INLINE = {
    *(*_EMPHASIS, *_LINKS, *_WORDS),
    *("Text", "SoftBreak", "HardBreak", "InlineHtml", "FootnoteReference"),
}
#: Text to CommonMark that means something to site generators, and that escapes would break:
#: attributes, references to other pages, addresses and emoji.
_SITE_SYNTAX = re.compile(
    r"(\{[^{}]*\}|\[\^[^\[\]\s]+\]|\[[^\[\]]*\]\[[^\[\]]*\]|\[TOC\]"
    r"|\b(?:https?://|www\.)(?:[^\s<\[\]]|\[[^\s<\[\]]*\])+(?<![.,:;!?\"')])"
    r"|(?<![\w:]):[a-z][a-z0-9_+-]*:(?![\w:]))"
)
_IN_TITLE = re.compile(rf"(`[^`]+`|\[[^\[\]]*\]\([^()]*\)|{_SITE_SYNTAX.pattern[1:]}")
#: A reference that another file defines. A single word in one is likely a name from code.
_REFERENCE = re.compile(r"\[([^\[\]]+ [^\[\]]+)(\]\[[^\[\]]+\])")
_SPECIAL = re.compile(
    r"[\\`*\[\]<|~${]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<![^\s#])#(?![^\s#])"
)
_ADDRESS = re.compile(rb"https?://[^\s<>()\[\]\\]*[^\W_]")
#: The start of a table's header, if that has no bar before its first cell.
_OPEN_TABLE = re.compile(rb"^(?=[^\s|>][^\n|]*\|.*\n[:-]+ *\|[ :|-]+\r?$)", re.MULTILINE)
_INDENT = re.compile(rb"^[ \t]+", re.MULTILINE)
_LINKED_ANCHOR = re.compile(rb"""(?:\]\(|\]: *|href=["'])#([^\s()"'<>]+)""")
_BLOCK_START = re.compile(r"^(\s*\d+(?=[.)](?:\s|$))|\s*(?=[>+=:-]))")


class _Event(NamedTuple):
    #: Start, End, or nothing for an event that holds no others.
    side: str
    kind: str
    detail: Any
    #: In bytes.
    start: int
    end: int


def _events(shape: bytes, is_mdx: bool) -> Iterator[_Event]:
    """What holds no text to translate is a single event."""
    hidden = ""
    # On GitHub such a table may follow a paragraph at once. pyromark needs an empty line.
    edits = [(table.start(), table.start(), "\n") for table in _OPEN_TABLE.finditer(shape)]
    # MDX has no indented code.
    edits += ((*indent.span(), "") for indent in _INDENT.finditer(shape) if is_mdx)
    edited = Edited(shape.decode("latin-1"), edits)
    content = edited.text.encode("latin-1").decode()
    for event, place in pyromark.events_with_range(content, options=_OPTIONS):
        side, (kind, detail) = "", _unpacked(event)
        if kind in ("Start", "End"):
            side, (kind, detail) = kind, _unpacked(detail)
        if hidden:
            hidden = "" if (side, kind) == ("End", hidden) else hidden
            continue
        if side == "Start" and kind == "Link" and detail["link_type"] in ("Autolink", "Email"):
            hidden, side, kind = kind, "", "Autolink"
        elif kind in _HIDDEN:
            hidden, side = kind, ""
        yield _Event(side, kind, detail, *edited.back((place["start"], place["end"])))


def _unpacked(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


class _Place(NamedTuple):
    start: int
    end: int
    passage: Passage
    #: How it is written, if it is no Markdown.
    write: Callable[[Passage], str] | None = None
    #: For a heading, the anchor that its source's words gave it, if the page links to that.
    anchor: str | None = None


class Markdown(Document[str]):
    def __init__(self, content: str, name: str) -> None:
        super().__init__()
        self._source, self._name = content.encode(), name
        self._line_starts = [0, *(found.end() for found in re.finditer(b"\n", self._source))]
        self._site = site = Site(self._source, name.lower().endswith(".mdx"))
        # GitHub reads no emphasis in an address such as https://example.org/__init__.py.
        self._shape = _ADDRESS.sub(lambda address: address[0].replace(b"_", b"x"), site.shape)
        self._places: list[_Place] = []
        #: ``[text]`` finds its address by its text, so its translation must name that.
        self._labels: dict[Code, str] = {}
        linked = (found.decode() for found in _LINKED_ANCHOR.findall(self._source))
        self._anchors = {_letters(anchor): anchor for anchor in linked}
        titles, is_heading = deque(site.titles), False
        events = _events(self._shape, site.is_mdx)
        for is_inline, group in groupby(events, lambda event: event.kind in _INLINE):
            if is_inline:
                self._add_inline(list(group), is_heading)
                continue
            for event in group:
                is_heading = event[:2] == ("Start", "Heading") and not event.detail["id"]
                while titles and titles[0].line_start < event.start:
                    self._add_title(titles.popleft())
                while titles and titles[0].line_start < event.end and event.kind in _HIDDEN:
                    titles.popleft()
                if event.kind == "HtmlBlock":
                    self._add_html(event.start, event.end)
        for title in titles:
            self._add_title(title)
        for start, end, shortcode in site.unknown:
            cause = f"the body of the shortcode {shortcode} may be code"
            self.notes.append(Note(self._line(start), self._source[start:end].decode(), cause))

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
            self._places.append(_Place(start, end, passage, html.written))

    def _add_title(self, title: Title) -> None:
        """Generators differ in the escapes that a title takes, so it may gain no markup."""
        raw = self._source[title.start : title.end].decode()
        pieces = masked(Text(raw, line=self._line(title.start)), _IN_TITLE)
        self._places.append(
            _Place(*title[1:], self.add(pieces, reserved="*_[]<{}\n"), Passage.written)
        )

    def _add_inline(self, events: Sequence[_Event], is_heading: bool) -> None:
        bounds = self._bounds(events)
        pieces: list[Piece] = []
        links: list[int] = []
        for event, (start, end) in zip(events, pairwise(bounds), strict=True):
            raw, line = self._source[start:end].decode(), self._line(start)
            if event.kind in ("Text", "SoftBreak"):
                pieces += self._text(event, start, end)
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
        passage, anchor = self._passage(_with_site_syntax(pieces)), None
        if is_heading:
            words = (event.detail for event in events if event.kind in ("Text", "Code"))
            anchor = self._anchors.pop(_letters("".join(words)), None)
        self._places.append(_Place(bounds[0], bounds[-1], passage, anchor=anchor))

    def _text(self, event: _Event, start: int, end: int) -> Iterator[Piece]:
        """From `start` to `end` are the event's characters, with any escape and spaces."""
        source, tokens, text = self._source, self._site.tokens, event.detail or " "
        first, last = (bisect_left(tokens, at, key=lambda token: token.start) for at in event[3:])
        if first == last and text.encode() != self._shape[event.start : event.end]:
            yield Text(text, source[start:end].decode(), self._line(start))
            return
        own = event.start
        for token in [*tokens[first:last], None]:
            stop, raw_stop = (token.start, token.start) if token else (event.end, end)
            if raw := source[start:raw_stop].decode():
                yield Text(source[own:stop].decode(), raw, self._line(start))
            if token:
                yield self._as_html(token.code, token.start)
                own = start = token.end

    def _as_html(self, code: Code, start: int) -> Piece:
        """An element of HTML in MDX is a block or not, and has text in attributes, as ever."""
        if not re.match(r"</?[a-z]+[\s/>]", code.markup):
            return code
        pieces = (
            list(html.pieces_of(code.markup, self._name, self._line(start)))
            if "{" not in code.markup
            else []
        )
        if len(pieces) == 1:
            return pieces[0]
        name = re.findall(r"\w+", code.markup)[0]
        return Code(code.role if html.is_inline(name) else Role.BREAK, code.markup, name)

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
        for start, end, passage, write, anchor in sorted(self._places, key=lambda p: p.start):
            parts.append(self._source[done:start].decode())
            if write or not passage.is_changed:
                parts.append((write or Passage.written)(passage))
            else:
                # After a heading's sign, "1." starts no list.
                starts_line = not self._source.endswith(b"# ", 0, start)
                # Emphasis such as _Haus_tür would not be read as such. HTML's tags always are.
                text, tagged = (self._written(passage, starts_line, tags) for tags in (False, True))
                is_read = pyromark.html(text, options=_OPTIONS) == pyromark.html(
                    tagged, options=_OPTIONS
                )
                parts.append(text if is_read else tagged)
                if anchor and _letters(anchor) != _letters(text):
                    parts.append(f'<a id="{anchor}"></a>')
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


def _letters(text: str) -> str:
    """What the generators' ways to make an anchor of a heading have in common."""
    return re.sub(r"[\W_]", "", text.lower())


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _with_site_syntax(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The parser cuts text at each sign that might be markup, so it is joined first."""
    for is_plain, run in groupby(pieces, lambda p: isinstance(p, Text) and p.text == p.raw):
        texts: list[Any] = list(run)
        if not is_plain:
            yield from texts
            continue
        line = texts[0].line
        for piece in masked(Text("".join(text.text for text in texts), line=line), _SITE_SYNTAX):
            if isinstance(piece, Code) and (found := _REFERENCE.fullmatch(piece.markup)):
                yield Code(Role.OPEN, "[", "Link")
                yield Text(found[1], found[1], line)
                yield Code(Role.CLOSE, found[2], "Link")
            else:
                yield piece

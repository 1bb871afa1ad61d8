"""What Hugo, MDX, MkDocs and their like add to Markdown, hidden from a parser of CommonMark.

The parser gets a *shape* of the page, which is as long as the page, so that every place stays. In
it a shortcode is a run of signs, a line of syntax is empty, and an admonition is an item of a list.
"""

from __future__ import annotations

import re
from functools import reduce
from typing import NamedTuple

import regex

from leca.documents.formats.segments import Code, Role

#: Fills a token. It is punctuation, as the token's own ends are, and means nothing to Markdown.
_FILLER = b"%"
#: Fills a token that is a block if it has its line to itself.
_MAY_BE_BLOCK = b"\x02"
_BLOCK_LINE = re.compile(rb"^([ \t>]*+)\x02[\x02 \t]*+(?=\r?$)", re.MULTILINE)

_START, _END = r"^[ \t>]*+\K", r"[ \t]*+(?=\r?$)"
_ADMONITION = "note|tip|info|warning|danger|caution|important|details"
#: A paragraph of JavaScript.
_ESM = (
    r"(?<=\A|(?:\n|---)[ \t\r]*\n)"
    r"""(?:import\s(?:[\w*{},\s]{1,2000}?\sfrom\s*)?['"]"""
    r"|export\s+(?:(?:const|let)\s+(?:\w+\s*=|\{)|(?:default|function)\b[^\n]*[({;]|[{*]))"
)
#: JavaScript in braces. Without a bound on their depth, unclosed ones would take quadratic time.
_BRACES = reduce(
    lambda inner, _: rf"""\{{(?:[^{{}}"'`]++|"[^"\n]*+"|'[^'\n]*+'|`[^`]*+`|["'`]|{inner})*+\}}""",
    range(12),
    "(?!)",
)
#: Code and front matter, in which nothing is looked for.
_SKIPPED = (
    r"\A(?P<front>---|\+\+\+)[ \t\r]*\n(?s:.*?)\n(?P=front)[ \t\r]*$"
    r"|^[ \t>]*+(?:(?:[-*+]|\d+[.)]) +)?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
    r"(?s:.*?)(?:\n[ \t>]*+(?P=fence)[`~]*+[ \t]*+\r?$|\Z)"
    r"|(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?![ \t\r]*\n)){1,2000}?(?<!`)(?P=ticks)(?!`)"
)
_KINDS = {
    # Python-Markdown takes a fence at any depth, where CommonMark would go on with a paragraph.
    "fence_in_text": (
        r"^(?P<depth> {4,}+)(?P<deep>`{3,}+|~{3,}+)[^`\n]*+\n"
        r"(?:(?:(?P=depth)(?![`~]{3})[^\n]*+|[ \t\r]*+)\n)*+(?P=depth)(?P=deep)(?=[ \t]*\r?$)"
    ),
    "skipped": _SKIPPED,
    "indenting": (
        rf"{_START}(?:(?:!!!|\?\?\?\+?) ?\w[\w -]*+|===[!+]{{0,2}} +(?=\"))"
        rf"(?:\"(?P<title>[^\n]*)\")?{_END}"
    ),
    "definition": r"(?<=\n[ \t>]*):(?=[ \t]+\S)",
    "line": (
        rf"{_START}(?::{{3,}} ?(?:{_ADMONITION})(?:\[(?P<title>[^\n]*)\]| +(?P<title>[^\r\n{{]+))"
        rf"|/{{3,}} ?\w+ ?\| ?(?P<title>[^\r\n]+)|\*\[[^\]\n]+\]: *(?P<title>[^\r\n]*)"
        r"|-+8<-+[ \t\r]*\n(?:[^\n]*\n){0,50}?[ \t]*-+8<-+|(?::::|///|-+8<-)[^\r\n]*"
        # The options of mkdocstrings.
        r"(?:\r?\n {4,}\w+:[^\r\n]*(?:\r?\n {4,}[^\r\n]*)*)?"
        r"|\{(?:[:.#]|\w+=)[^{}\n]*\}|\([\w.:-]+\)=|<\w+\s[^<>\n]*\bmarkdown\b[^<>\n]*>"
        rf"|\\begin\{{(?P<tex>\w+\*?)\}}(?s:.{{1,5000}}?)\\end\{{(?P=tex)\}}){_END}"
    ),
    "shortcode": (
        r"\{\{(?P<sign>[<%])\s*+(?P<closes>/(?!\*)\s*)?(?P<name>[\w./-]*)"
        r"(?:(?!\{\{[<%])(?s:.)){0,5000}?[>%]\}\}"
    ),
    "statement": r"\{%-?\s*+(?P<name>\w*)(?:(?!\{%)(?s:.)){0,2000}?%\}",
    "word": (
        r"!?\[\[[^\[\]\n]+\]\](?![(\[])|\[[^\[\]\n]{0,100}?(?<!\w)-?@\w[^\[\]]{0,500}\](?![(\[:])"
        r"|(?<![\w@/\[])@\w(?:[\w:./-]*\w)?|"
        r"\+\+(?:[\w+-]|\"[^\"\n]{1,50}\"){1,50}\+\+"
        r"|\\\([^\n]{1,500}?\\\)|^[ \t]*\K\\\[\r?\n(?s:.{1,2000}?)\\\]"
        r"|\b[A-Za-z\d]++(?:(?P<script>[~^])(?:[\w+-]|\\ ){1,30}(?P=script)[A-Za-z\d]*)+"
    ),
    "pair": (
        r"(?<![\w=^])(?P<ends>==|\^\^)(?=[^\s=^][^\n]{0,500}?(?<=\S)(?P=ends))"
        r"|(?<=[^\s=^])(?:==|\^\^)"
    ),
    "escape": r"\\[^\w\s]",
}
_MARKDOWN = {**_KINDS, "template": r"\{\{[^{}]{1,500}\}\}"}
_MDX = {
    "esm": rf"^(?={_ESM})(?:[^{{\n]|(?&braces)|\n(?![ \t\r]*(?:\n|\Z)))*+",
    "export": r"(?<=\n[ \t\r]*\n)export default \w+(?=[ \t\r]*$)",
    **_KINDS,
    "jsx": (
        r"<(?P<closes>/)?(?P<name>[A-Za-z][\w.-]*+(?=[\s/>])|(?=>))"
        r"""(?:[^<>{}"']++|"[^"]*+"|'[^']*+'|(?&braces))*+>"""
    ),
    "expression": r"(?!\{#[\w-]+\})(?&braces)",
}
#: The shortcodes of common themes whose body is Markdown.
_PROSE = re.compile(
    rf"(?:.*/)?(?:{_ADMONITION}|admonition|alert|aside|blockquote|callout|cards?|center|columns?"
    "|expand|hint|lead|notice|pageinfo|quote|steps?|tabs?|tabpane)".encode()
)
#: Shortcodes, Liquid's tags and components whose body is surely none.
_CODE = re.compile(
    rb"(?i:.*(?:(?<!short)code|mermaid|katex|math|chart|uml|rawhtml|terminal).*|kbd|pre)"
    rb"|SyntaxHighlighter|comment|highlight|samp|script|style|svg"
)


def _compiled(kinds: dict[str, str]) -> regex.Pattern[bytes]:
    alternatives = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    return regex.compile(
        f"(?(DEFINE)(?P<braces>{_BRACES})){alternatives}".encode(), regex.MULTILINE
    )


def _has_javascript(source: bytes) -> bool:
    if b"port " not in source and b"={" not in source:
        return False
    pattern = rf"{_SKIPPED}|(?P<script>^{_ESM}|<[A-Z]\w*\s[^<>]{{0,500}}?=\{{(?![{{%]))"
    return any(each["script"] for each in regex.finditer(pattern.encode(), source, regex.MULTILINE))


class Token(NamedTuple):
    """Syntax that may stand inside a sentence."""

    start: int
    end: int
    code: Code


class Title(NamedTuple):
    """Words on a line of syntax."""

    line_start: int
    start: int
    end: int


class Site:
    """All places are in bytes."""

    def __init__(self, source: bytes, is_mdx: bool) -> None:
        self._source, self._shape = source, bytearray(source)
        self.tokens: list[Token] = []
        self.titles: list[Title] = []
        #: Where each shortcode starts and ends whose body may or may not be prose, and its name.
        self.unknown: list[tuple[int, int, str]] = []
        # Docusaurus reads .md as MDX, which its imports and components give away.
        self.is_mdx = is_mdx or _has_javascript(source)
        self._last_end = {
            found[1] or found[2] or found[3]: found.start()
            for found in re.finditer(
                rb"\{\{[<%]\s*/\s*([\w./-]+)|\{%-?\s*end(\w+)|</([\w.-]+)", source
            )
        }
        at, self._open_pair = 0, b""
        kinds = _MDX if self.is_mdx else _MARKDOWN
        pattern = _compiled(kinds)
        while found := pattern.search(source, at):
            at = self._hide(next(kind for kind in kinds if found[kind] is not None), found)
        blank = _BLOCK_LINE.sub(lambda line: line[1].ljust(len(line[0])), bytes(self._shape))
        self.shape = blank.replace(_MAY_BE_BLOCK, _FILLER)

    def _hide(self, kind: str, found: regex.Match[bytes]) -> int:
        """Returns where to go on."""
        start, end = found.span()
        if kind in ("indenting", "line", "esm", "export", "fence_in_text"):
            # What is indented by four belongs to this item. The empty heading ends its first line.
            self._shape[start:end] = (b"-   #" if kind == "indenting" else b"").ljust(end - start)
            self.titles += [Title(start, *found.span("title"))] if found["title"] else []
        elif kind == "definition":
            self._shape[start:end] = b"-"
        elif kind == "pair":
            self._hide_pair(found)
        elif kind in ("shortcode", "statement", "jsx"):
            return self._hide_tag(kind, found)
        elif kind not in ("skipped", "escape"):
            self._add(start, end, Role.WORD, is_block=kind == "expression" and b"/*" in found[0])
        return int(end)

    def _add(
        self, start: int, end: int, role: Role, key: str | None = None, is_block: bool = False
    ) -> None:
        self._shape[start:end] = (_MAY_BE_BLOCK if is_block else _FILLER) * (end - start)
        self.tokens.append(Token(start, end, Code(role, self._source[start:end].decode(), key)))

    def _hide_pair(self, found: regex.Match[bytes]) -> None:
        if found[0] == self._open_pair:
            self._add(found.start(), found.end(), Role.CLOSE, found[0].decode())
            self._open_pair = b""
        elif found["ends"]:
            self._add(found.start(), found.end(), Role.OPEN, found[0].decode())
            self._open_pair = found[0]

    def _hide_tag(self, kind: str, found: regex.Match[bytes]) -> int:
        """A tag of Hugo, of Liquid and Jinja, or of JSX. One that holds no prose, with its body."""
        (start, end), name = found.span(), found["name"]
        is_empty = found[0].rstrip(b"%}> ").endswith(b"/")
        opens = not (found["closes"] or is_empty) and self._last_end.get(name, -1) >= end
        is_code = _CODE.fullmatch(name) or (kind == "shortcode" and re.search(rb"lang=", found[0]))
        is_unknown = kind == "shortcode" and found["sign"] == b"<" and not _PROSE.fullmatch(name)
        ends = {"shortcode": rb"\{\{[<%%]\s*/\s*%s\s*[>%%]\}\}", "jsx": rb"</%s\s*>"}
        closing = ends.get(kind, rb"\{%%-?\s*end%s\s*-?%%\}") % re.escape(name)
        if opens and (is_code or is_unknown):
            if last := re.compile(closing).search(self._source, end):
                is_block = b"\n" in self._source[end : last.start()]
                self._add(start, last.end(), Role.WORD, is_block=is_block)
                self.unknown += [] if is_code else [(start, last.end(), name.decode())]
                return last.end()
            self._last_end[name] = -1
        if kind == "statement":
            is_word = name in (b"link", b"post_url", b"include")
            self._add(start, end, Role.WORD if is_word else Role.BREAK, is_block=True)
        else:
            role = Role.CLOSE if found["closes"] else Role.OPEN if opens else Role.WORD
            is_block = name != b"img" if kind == "jsx" else role != Role.WORD
            self._add(start, end, role, f"{kind} {name.decode()}", is_block)
        return int(end)

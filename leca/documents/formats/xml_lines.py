"""Lines of text with inline XML tags, as translation tools exchange them."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from leca.documents.formats.document import Document
from leca.documents.formats.segments import Code, Piece, Role, Text
from leca.documents.formats.xml_spelling import MARKUP
from leca.errors import InputError
from leca.text.safe_xml import parsed


class XmlLines(Document[str]):
    def __init__(self, content: str, name: str) -> None:
        super().__init__()
        self._lines = [
            self.add(_pieces(line, name, number), reserved="\r\n")
            for number, line in enumerate(re.split(r"(?<=\n)|(?<=\r)(?!\n)", content), 1)
        ]

    def write(self) -> str:
        return "".join(line.written(lambda text: html.escape(text, False)) for line in self._lines)


def _pieces(line: str, name: str, number: int) -> Iterator[Piece]:
    # A line may use a prefix that only its document declares.
    prefixes = set(re.findall(r"[<\s]([A-Za-z_][\w.-]*):\w", line, re.A)) - {"xml", "xmlns"}
    declarations = "".join(f' xmlns:{prefix}="urn:{prefix}"' for prefix in prefixes)
    try:
        parsed(name, f"<line{declarations}>{line}</line>".encode())
    except InputError as error:
        cause = re.sub(r" line 1\b", "", error.cause).replace(" and line", " has no end tag")
        raise InputError(name, number, cause) from None
    for index, part in enumerate(MARKUP.split(line)):
        if index % 2 == 0:
            yield from [Text(html.unescape(part), part, number)] if part else []
        elif part.endswith("/>") or part[1] in "!?":
            yield Code(Role.WORD, part)
        else:
            yield Code(Role.CLOSE if part[1] == "/" else Role.OPEN, part)

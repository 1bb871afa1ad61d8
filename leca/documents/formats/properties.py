"""Java's ``.properties``."""

from __future__ import annotations

import re

import javaproperties

from leca.documents.formats.key_tree import KeyFile, Node
from leca.errors import InputError

_KEY = re.compile(r"(?:\\\n[ \t\f]*|\\.|[^\s=:\\])*(?:[ \t\f]*[=:])?[ \t\f]*")
_CONTINUED = re.compile(r"(?<!\\)(?:\\\\)*\\\Z")
#: The library escapes these as Java's own writer does, but in a value they need it nowhere.
_NEEDLESS_ESCAPE = re.compile(r"(\\\\)|\\([=:#!])")


class Properties(KeyFile):
    format, comment = "properties", re.compile("[#!].*")

    def read(self) -> Node:
        nodes, place = [], 0
        try:
            for element in javaproperties.parse(self.content):
                if isinstance(element, javaproperties.KeyValue):
                    head = place + len(element.source) - len(element.source.lstrip(" \t\f"))
                    end = place + len(element.source.removesuffix("\n"))
                    # A last line may ask for a further one. Then a new key would continue it.
                    end -= bool(_CONTINUED.search(self.content, head, end))
                    key = _KEY.match(self.content, head, end)
                    value = key.end() if key else end, end
                    nodes.append(Node(element.key, head, end, value, element.value))
                place += len(element.source)
        except javaproperties.InvalidUEscapeError as error:
            cause = f"has the bad escape {error.escape}"
            raise InputError(self.name, self.line(place), cause) from None
        self.with_comments(nodes, 0)
        return Node(None, 0, len(self.content), children=nodes)

    def spelled(self, node: Node, text: str, output: KeyFile) -> str:
        """Before version 9 Java reads no UTF-8, so only a file that has some gets more."""
        value = javaproperties.join_key_value("", text, "", ensure_ascii=not output.has_utf8)
        return _NEEDLESS_ESCAPE.sub(_plain, value)


def _plain(found: re.Match[str]) -> str:
    """At the start, = and : would be taken for the end of the key."""
    return found[1] or (found[2] if found.start() else found[0])

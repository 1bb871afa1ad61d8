"""JSON message files, flat or nested: i18next, Vue, Chrome, FormatJS, ARB and their like."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterator

from leca.documents.formats.bilingual import is_same_language, refuse_other_languages
from leca.documents.formats.key_tree import KeyFile, Kind, Node, name_category, name_items
from leca.errors import InputError
from leca.terms.glossary.languages import given_language

#: Enough for a text that the json module has accepted. Commas and colons say nothing new.
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{}]|[^][{}\s,:]+')
#: An object with one of these keys, and otherwise only metadata, is one message.
_MESSAGE_KEYS = {"defaultMessage", "message", "translation"}
_NOTES, _DATA = {"comment", "context", "description", "meaning"}, {"id", "placeholders"}


class JsonMessages(KeyFile):
    format = "json"

    def read(self) -> Node:
        try:
            json.loads(self.content)
        except json.JSONDecodeError as error:
            cause = f"is not JSON: {error.msg}"
            if error.msg == "Extra data":
                cause += "; for an object on each line, give --input-format jsonl"
            elif self.content.startswith(("/", "}", "]"), error.pos):
                cause += "; JSON has no comments, and no comma after a last item"
            raise InputError(self.name, error.lineno, cause) from None
        except ValueError:
            raise InputError(self.name, None, "has too long a number") from None
        tokens = _TOKEN.finditer(self.content)
        root = self._node(None, 0, next(tokens), tokens)
        root.end = len(self.content)
        for child in root.children:
            if child.key == "@@locale":
                self._name_language(child)
        return root

    def _node(
        self, key: Hashable, head: int, token: re.Match[str], tokens: Iterator[re.Match[str]]
    ) -> Node:
        node = Node(key, head, token.end(), token.span())
        if token[0][0] == '"':
            node.text = _string(token[0])
        elif token[0] not in "[{":
            node.text, node.kind = token[0].replace("null", ""), Kind.DATA
        else:
            children: list[Node] = []
            while (first := next(tokens))[0] not in "]}":
                if token[0] == "[":
                    child = self._node(len(children), first.start(), first, tokens)
                else:
                    child = self._node(_string(first[0]), first.start(), next(tokens), tokens)
                    name_category(child, first.end() - 1)
                children.append(child)
            node.children, node.separator, node.end = children, ",", first.end()
            (name_items if token[0] == "[" else _find_metadata)(node)
        return node

    def _name_language(self, node: Node) -> None:
        """The source's becomes the target's. A translation's own is a note, which stays."""
        if not node.text.strip() or is_same_language(node.text, self.languages[0]):
            node.kind, node.name = Kind.DATA, node.value
            node.new_name = json.dumps(str(given_language(self.languages[1])).replace("-", "_"))
        else:
            refuse_other_languages(self.name, (None, node.text), self.languages)

    def spelled(self, node: Node, text: str, output: KeyFile) -> str:
        return json.dumps(text, ensure_ascii=False)


def _string(token: str) -> str:
    return str(json.loads(token)) if "\\" in token else token[1:-1]


def _find_metadata(node: Node) -> None:
    """Mark those children of an object that only describe a message."""
    own = {child.key for child in node.children}
    has_message = node.key is not None and not own.isdisjoint(_MESSAGE_KEYS)
    is_message = has_message and own <= _MESSAGE_KEYS | _NOTES | _DATA
    for child in node.children:
        if str(child.key).startswith(("@", "$schema")) or (is_message and child.key in _NOTES):
            child.kind, child.children = Kind.NOTE, ()
        elif is_message and child.key in _DATA:
            _as_data(child)
        elif is_message and child.key == "message":
            child.flags = ("chrome",)


def _as_data(node: Node) -> None:
    node.kind = Kind.DATA
    for child in node.children:
        _as_data(child)

"""JSON message files, flat or nested: i18next, Vue, Chrome, FormatJS, ARB and their like."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from leca.documents.formats.bilingual import Pair
from leca.documents.formats.document import Document, Passage
from leca.documents.formats.segments import Text, masked
from leca.errors import InputError
from leca.terms.glossary.languages import given_language

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"(\s*:)?')
#: i18next's and Vue's references to other messages, and Chrome's placeholders.
_REFERENCE = re.compile(r"(\$t\([^()]*\)|@(?:\.\w+)?:[\w.]*\w|\$[A-Za-z_]\w*\$)")
#: An object with one of these keys, and otherwise only metadata, is one message.
_MESSAGE_KEYS = {"defaultMessage", "message", "translation"}
_METADATA = {"comment", "context", "description", "id", "meaning", "placeholders"}


class _Object(list[tuple[str, Any]]):
    """Keeps a repeated key, which a `dict` would lose."""


class _Message(NamedTuple):
    keys: tuple[str | int, ...]
    text: str
    line: int
    #: Where it stands in the file, with its quotes.
    start: int
    end: int
    is_metadata: bool


def _strings(value: Any, keys: tuple[str | int, ...], is_metadata: bool) -> Iterator[Any]:
    if isinstance(value, str):
        yield keys, value, is_metadata
    elif isinstance(value, _Object):
        own = {key for key, _ in value}
        is_message = bool(keys and own & _MESSAGE_KEYS) and own <= _MESSAGE_KEYS | _METADATA
        for key, item in value:
            is_about = key.startswith(("@", "$schema")) or (is_message and key in _METADATA)
            yield from _strings(item, (*keys, key), is_metadata or is_about)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, (*keys, index), is_metadata)


def _messages(content: str, name: str) -> list[_Message]:
    """Every string that is no key."""
    try:
        strings = list(_strings(json.loads(content, object_pairs_hook=_Object), (), False))
    except json.JSONDecodeError as error:
        cause = f"is not JSON: {error.msg}"
        if error.msg == "Extra data":
            cause += "; for an object on each line, give --input-format jsonl"
        elif content.startswith(("/", "}", "]"), error.pos):
            cause += "; JSON has no comments, and no comma after a last item"
        raise InputError(name, error.lineno, cause) from None
    except (RecursionError, ValueError):
        raise InputError(name, None, "is nested too deeply, or has too long a number") from None
    messages, line, counted = [], 1, 0
    places = (found.span() for found in _STRING.finditer(content) if not found[1])
    for (keys, text, is_metadata), (start, end) in zip(strings, places, strict=True):
        line, counted = line + content.count("\n", counted, start), start
        messages.append(_Message(keys, text, line, start, end, is_metadata))
    return messages


def read_json(source: str, source_name: str, target: str, target_name: str) -> list[Pair]:
    """The messages that both files have."""
    sources = {m.keys: m.text for m in _messages(source, source_name) if not m.is_metadata}
    targets = (m for m in _messages(target, target_name) if m.keys in sources)
    if not (pairs := [Pair(m.line, sources[m.keys], m.text) for m in targets if m.text]):
        raise InputError(target_name, None, f"has no message with a key of {source_name}")
    return pairs


class JsonMessages(Document[str]):
    """Translations are spliced in, so the file's layout stays to the letter."""

    def __init__(self, content: str, language: str, name: str) -> None:
        super().__init__()
        self._content, self._language = content, language
        self._messages = [
            (message, None if message.is_metadata else self._add_message(message))
            for message in _messages(content, name)
        ]

    def _add_message(self, message: _Message) -> Passage:
        # Braces hold arguments, and Vue parts plural forms with a bar.
        return self.add(masked(Text(message.text, line=message.line), _REFERENCE), reserved="{}|")

    def write(self) -> str:
        parts, done = [], 0
        for message, passage in self._messages:
            if passage and passage.is_changed:
                text = passage.written()
                if "'{" not in message.text:  # To ICU, the apostrophe of l'{name} is an escape.
                    text = text.replace("'{", "’{")
            elif message.keys == ("@@locale",):
                text = str(given_language(self._language)).replace("-", "_")
            else:
                continue
            parts += [self._content[done : message.start], json.dumps(text, ensure_ascii=False)]
            done = message.end
        return "".join([*parts, self._content[done:]])

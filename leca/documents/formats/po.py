"""gettext catalogues. Babel reads them, and new translations are spliced into their lines."""

from __future__ import annotations

import gettext
import re
from collections.abc import Iterator, Sequence
from typing import Any

from babel import UnknownLocaleError
from babel.messages import Catalog, Message
from babel.messages.plurals import get_plural
from babel.messages.pofile import PoFileError, PoFileParser, escape

from leca.documents.formats.bilingual import (
    NO_COPY,
    Bitext,
    Languages,
    Pair,
    is_copy_of_source,
    refuse_other_languages,
)
from leca.documents.formats.document import Document, Note, Passage
from leca.documents.formats.segments import Text
from leca.errors import InputError
from leca.terms.glossary.languages import given_language

_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\])?\s*("(?:[^"\\]|\\.)*")')
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
#: An escape such as \033, which Babel leaves as it is.
_NUMERIC_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\[0-7x]")


class _Messages(Catalog):
    """Just collects. Babel's own would merge messages, and fail on a template's header."""

    num_plurals = 10

    def __init__(self, lines: Sequence[str], name: str) -> None:
        super().__init__()
        self.found: list[Message] = []
        try:
            PoFileParser(self, True, True).parse(_tidied(lines, name))
        except PoFileError as error:
            cause = str(error).rpartition(" on ")[0]
            raise InputError(name, error.lineno + 1, f"is not a whole PO file: {cause}") from None
        except IndexError:
            raise InputError(name, None, "is not a PO file: a message lacks its msgid") from None
        if not any(message.id for message in self.found):
            raise InputError(name, None, "has no messages")
        self.header = next((m for m in self.found if m.id == "" and m.context is None), None)
        rows = (row.partition(":") for row in str(self.header and self.header.string).split("\n"))
        self.fields = {key.strip(): value.strip() for key, colon, value in rows if colon}

    def __setitem__(self, id: Any, message: Message) -> None:
        self.found.append(message)

    @property
    def language(self) -> str | None:
        return self.fields.get("Language") or None

    def forms(self, name: str) -> tuple[int, int | None]:
        """How many plural forms there are, and which is the singular."""
        if not (rule := _PLURAL_FORMS.search(self.fields.get("Plural-Forms", ""))):
            return 2, 0
        try:
            return int(rule[1]), gettext.c2py(rule[2])(1) if rule[1] != "1" else None
        except (ValueError, ZeroDivisionError):
            raise InputError(name, None, f"has a bad plural rule: {rule[2]}") from None


def _tidied(lines: Sequence[str], name: str) -> Iterator[str]:
    """Babel would take a string without its closing quote, and stumble over a tab or ``#~|``."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if found := _LINE.fullmatch(line):
            yield " ".join(filter(None, found.groups()))
        elif not line or line.startswith("#"):
            yield line if line.startswith(("#,", "#~ msg", '#~ "')) else ""
        else:
            cause = "is not a PO file: expected a comment, or a keyword and a string in quotes"
            raise InputError(name, number, cause)


def _listed(strings: Any) -> list[str]:
    return [strings] if isinstance(strings, str) else list(strings)


def _translation_lines(lines: Sequence[str], message: Message) -> range:
    """Counted from 0."""
    start = message.lineno or 0
    while not lines[start].lstrip().startswith("msgstr"):
        start += 1
    end = start + 1
    for index in range(end, len(lines)):
        if lines[index].lstrip().startswith(("msgstr", '"')):
            end = index + 1
        elif lines[index].strip():
            break
    return range(start, end)


def read_po(content: str, name: str) -> Bitext:
    lines = content.split("\n")
    messages = _Messages(lines, name)
    _, singular = messages.forms(name)
    pairs = []
    for message in messages.found:
        if not message.id:
            continue
        sources, where = _listed(message.id), _translation_lines(lines, message)
        starts = [index + 1 for index in where if lines[index].lstrip().startswith("msgstr")]
        for form, (line, target) in enumerate(zip(starts, _listed(message.string), strict=False)):
            plural = sources[1] if message.pluralizable and form == singular else None
            if target:
                pairs.append(
                    Pair(line, sources[0 if plural else -1], target, message.fuzzy, plural)
                )
    return Bitext(pairs, (messages.fields.get("X-Source-Language"), messages.language))


class Po(Document[str]):
    """Only messages without a translation get one, with the flag ``fuzzy`` and its warnings."""

    def __init__(self, content: str, languages: Languages, name: str) -> None:
        super().__init__()
        self._lines = content.split("\n")
        self._end = "\r" if self._lines[0].endswith("\r") else ""
        self._messages = messages = _Messages(self._lines, name)
        texts = [(_listed(m.id)[0], _listed(m.string)[0]) for m in messages.found if m.id]
        is_copy = is_copy_of_source(messages.language, languages, texts)
        if not is_copy:
            refuse_other_languages(name, (None, messages.language), languages)
        self._changed_fields = _fields_for(messages, languages[1], is_copy)
        messages.fields.update(self._changed_fields)
        self._forms, self._singular = messages.forms(name)
        self._untranslated: list[tuple[Message, list[Passage]]] = []
        for message in messages.found:
            sources, targets = _listed(message.id), set(_listed(message.string)) - {""}
            if is_copy and message.id and targets - set(sources):
                self.notes.append(Note(message.lineno, sources[0], NO_COPY))
            elif message.id and (is_copy or not targets):
                self._add_message(message)

    def _add_message(self, message: Message) -> None:
        line, sources = message.lineno or 1, _listed(message.id)
        raw = self._lines[line - 1 : _translation_lines(self._lines, message).start]
        if any(map(_NUMERIC_ESCAPE.search, raw)):
            self.notes.append(Note(line, sources[0], "it has a character given by its number"))
            return
        formats = [flag for flag in message.flags if re.fullmatch(r"(?!no-).+-format", flag)]
        reserved = "".join("{}" if re.search("brace|csharp|java-", f) else "%" for f in formats)
        passages = [self.add([Text(source, line=line)], reserved=reserved) for source in sources]
        self._untranslated.append((message, passages))

    def write(self) -> str:
        edits: list[tuple[range, list[str]]] = []
        for message, passages in self._untranslated:
            if not all(passage.is_translated for passage in passages):
                continue
            texts = [passage.written() for passage in passages]
            if message.pluralizable:
                forms = (texts[form != self._singular] for form in range(self._forms))
                new = [row for i, text in enumerate(forms) for row in _rows(f"msgstr[{i}]", text)]
            else:
                new = _rows("msgstr", texts[0])
            flags = self._as_fuzzy(message)
            edits += [self._with_warnings(flags[0].start, passages), flags]
            edits.append((_translation_lines(self._lines, message), new))
        if edits and self._changed_fields:
            new = _rows("msgstr", "".join(f"{k}: {v}\n" for k, v in self._messages.fields.items()))
            if header := self._messages.header:
                edits.append((_translation_lines(self._lines, header), new))
            else:
                edits.insert(0, (range(0), ['msgid ""', *new, ""]))
        lines, done = [], 0
        for old, new in sorted(edits, key=lambda edit: edit[0].start):
            lines += [*self._lines[done : old.start], *(row + self._end for row in new)]
            done = old.stop
        return "\n".join(lines + self._lines[done:])

    def _with_warnings(self, flags: int, passages: Sequence[Passage]) -> tuple[range, list[str]]:
        """They are translator's comments, which stand first. `flags` is the line of the flags."""
        first = flags
        while first and re.match(r"\s*#(?!~)", self._lines[first - 1]):
            first -= 1
        rows = (f"# LeCA: {' '.join(text.split())}" for each in passages for text in each.warnings)
        old = set(map(str.strip, self._lines[first:flags]))
        return range(first, first), [row for row in dict.fromkeys(rows) if row not in old]

    def _as_fuzzy(self, message: Message) -> tuple[range, list[str]]:
        """Flags stand before the previous msgid and the context."""
        first = index = (message.lineno or 1) - 1
        before = ("#|", "msgctxt", '"') if message.context is not None else ("#|",)
        while index and (line := self._lines[index - 1].strip()).startswith(("#", *before)):
            index -= 1
            if line.startswith("#,"):
                flags = line if message.fuzzy else f"#, fuzzy{line[1:]}".rstrip(",")
                return range(index, index + 1), [flags]
            if line.startswith(before):
                first = index
            if line.startswith("msgctxt"):
                before = ("#|",)
            if line.startswith("#~"):
                break
        return range(first, first), ["#, fuzzy"]


def _rows(keyword: str, text: str) -> list[str]:
    """Text of several lines takes a row for each, as gettext writes it."""
    rows = [escape(line) for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return [f"{keyword} {rows[0]}"] if len(rows) == 1 else [f'{keyword} ""', *rows]


def _fields_for(messages: _Messages, language: str, is_copy: bool) -> dict[str, str]:
    """What a template's header must say before it can hold translations."""
    fields, target = {}, given_language(language)
    is_template = is_copy or not messages.language
    if is_template:
        fields["Language"] = str(target).replace("-", "_")
    if "utf-8" not in messages.fields.get("Content-Type", "").lower():
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    has_rule = _PLURAL_FORMS.search(messages.fields.get("Plural-Forms", ""))
    is_translated = not is_copy and any(m.id and any(_listed(m.string)) for m in messages.found)
    if not has_rule or (is_template and not is_translated):
        try:
            fields["Plural-Forms"] = get_plural(target.code).plural_forms
        except (UnknownLocaleError, ValueError):  # A model may have a code of its own.
            fields["Plural-Forms"] = get_plural("en").plural_forms
    return fields

"""A PO file as its entries. Each keeps its lines, so that only what changes is written anew."""

from __future__ import annotations

import gettext
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from babel.messages.pofile import escape, unescape

from leca.errors import InputError

FUZZY = "fuzzy"
_LINE = re.compile(
    r'(#~\s*)?(msgctxt|msgid|msgid_plural|msgstr|msgstr\[(\d)\])?\s*("[^"\\]*(?:\\.[^"\\]*)*")'
)
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
#: Which keywords each may follow. Of ``msgstr[1]`` only ``msgstr[`` counts.
_FOLLOWS = {
    "msgctxt": ("",),
    "msgid": ("", "msgctxt"),
    "msgid_plural": ("msgid",),
    "msgstr": ("msgid",),
    "msgstr[": ("msgid_plural", "msgstr["),
}
#: How the comments begin that programs write. All others are translators'.
EXTRACTED, FLAGS, PREVIOUS = ("#.", "#:"), ("#,",), ("#|", "#~|")


@dataclass
class Entry:
    #: Its lines: the blank ones before it, its comments, its context and source, its translation.
    gap: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    source_rows: list[str] = field(default_factory=list)
    target_rows: list[str] = field(default_factory=list)
    #: Where its msgid is, and each msgstr.
    line: int = 1
    target_lines: list[int] = field(default_factory=list)
    context: str | None = None
    #: The msgid, and any plural.
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    is_obsolete: bool = False

    @property
    def key(self) -> tuple[str | None, str]:
        return self.context, self.sources[0]

    @property
    def is_message(self) -> bool:
        return bool(self.sources[0]) and not self.is_obsolete

    @property
    def flags(self) -> list[str]:
        flags = (flag for row in self.comments_of(FLAGS) for flag in row.strip()[2:].split(","))
        return list(filter(None, map(str.strip, flags)))

    def comments_of(self, kind: tuple[str, ...]) -> list[str]:
        return [row for row in self.comments if row.lstrip().startswith(kind)]

    @property
    def own_comments(self) -> list[str]:
        others = EXTRACTED + FLAGS + PREVIOUS
        return [row for row in self.comments if not row.lstrip().startswith(others)]

    @property
    def previous_source(self) -> str | None:
        """The msgid that its translation was made for, as ``msgmerge --previous`` notes it."""
        rows = (row.partition("|")[2] for row in self.comments_of(PREVIOUS))
        found = re.search(r'\bmsgid((?:\s*"(?:[^"\\]|\\.)*")+)', "\n".join(rows))
        return found and "".join(map(unescape, re.findall(r'"(?:[^"\\]|\\.)*"', found[1])))

    def with_comments(
        self, own: Iterable[str], flags: Iterable[str], previous: Iterable[str] = ()
    ) -> Entry:
        """In gettext's order, and with the extracted comments that it has."""
        row = ", ".join(["#", *dict.fromkeys(flags)])
        rows = [*own, *self.comments_of(EXTRACTED), *[row] * (row != "#"), *previous]
        return replace(self, comments=rows)

    def with_targets(self, targets: list[str]) -> Entry:
        is_plural = len(self.sources) > 1
        keywords = (f"msgstr[{form}]" if is_plural else "msgstr" for form in range(len(targets)))
        rows = [row for each in zip(keywords, targets, strict=True) for row in _rows(*each)]
        return replace(self, targets=targets, target_rows=rows)

    def retired(self) -> Entry:
        """As an obsolete entry, which gettext keeps in case its message returns."""
        previous = (row.replace("#|", "#~|", 1) for row in self.comments_of(PREVIOUS))
        entry = replace(self, comments=[]).with_comments(self.own_comments, self.flags, previous)
        return entry._with_rows(lambda row: f"#~ {row}", is_obsolete=True)

    def revived(self) -> Entry:
        entry = replace(self, comments=[row.replace("#~|", "#|", 1) for row in self.comments])
        return entry._with_rows(lambda row: row.lstrip()[2:].lstrip(), is_obsolete=False)

    def _with_rows(self, change: Callable[[str], str], is_obsolete: bool) -> Entry:
        source, target = (
            [change(row) for row in rows if row.strip()]
            for rows in (self.source_rows, self.target_rows)
        )
        return replace(self, source_rows=source, target_rows=target, is_obsolete=is_obsolete)


def _rows(keyword: str, text: str) -> list[str]:
    """Text of several lines takes a row for each, as gettext writes it."""
    rows = [escape(line) for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return [f"{keyword} {rows[0]}"] if len(rows) == 1 else [f'{keyword} ""', *rows]


class PoFile:
    def __init__(self, content: str, name: str, header_only: bool = False) -> None:
        self.name, self._content = name, content
        entries = _entries(content.replace("\r\n", "\n").split("\n"), name)
        *self.entries, self._tail = islice(entries, 2 if header_only else None)
        self._read = list(self.entries)
        self.header = next((e for e in self.entries if e.key == (None, "")), None)
        text = self.header.targets[0] if self.header else ""
        rows = (row.partition(":") for row in text.split("\n"))
        self.fields = {key.strip(): value.strip() for key, colon, value in rows if colon}

    @property
    def messages(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_message]

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.fields.get("X-Source-Language") or None, self.fields.get("Language") or None

    @property
    def has_plural_rule(self) -> bool:
        return bool(_PLURAL_FORMS.search(self.fields.get("Plural-Forms", "")))

    def numbers_by_form(self) -> list[list[int]]:
        """For each plural form, the numbers below 200 that take it."""
        found = _PLURAL_FORMS.search(self.fields.get("Plural-Forms", ""))
        count, rule = found.groups() if found else ("2", "n != 1")
        try:
            forms = list(map(gettext.c2py(rule), range(200)))
        except (ValueError, ZeroDivisionError):
            raise InputError(self.name, None, f"has a bad plural rule: {rule}") from None
        return [[n for n, its in enumerate(forms) if its == form] for form in range(int(count))]

    def written(self, entries: list[Entry], has_new_fields: bool) -> str:
        """With `entries` in place of its own."""
        if list(_lines(entries)) == list(_lines(self._read)):
            return self._content
        if has_new_fields:
            fields = "".join(f"{key}: {value}\n" for key, value in self.fields.items())
            header = self.header or Entry(source_rows=['msgid ""'], sources=[""])
            if not self.header:
                entries = [header, replace(entries[0], gap=[""]), *entries[1:]]
            entries = [e.with_targets([fields]) if e is header else e for e in entries]
        end = "\r\n" if self._content.partition("\n")[0].endswith("\r") else "\n"
        return end.join(_lines([*entries, self._tail]))


def _lines(entries: Iterable[Entry]) -> Iterator[str]:
    for entry in entries:
        yield from (*entry.gap, *entry.comments, *entry.source_rows, *entry.target_rows)


def _entries(lines: Iterable[str], name: str) -> Iterator[Entry]:
    """The last holds only the comments and blank lines that end the file."""
    entry, last, blanks = Entry(), "", list[str]()
    for number, row in enumerate(lines, 1):
        if not (line := row.strip()):
            blanks.append(row)
            continue
        if not (found := _LINE.fullmatch(line)) and not line.startswith("#"):
            cause = "is not a PO file: expected a comment, or a keyword and a string in quotes"
            raise InputError(name, number, cause)
        keyword = (found[2] or "").rstrip("0123456789]") if found else None
        if entry.targets and keyword in (None, "msgctxt", "msgid"):
            yield entry
            entry, last = Entry(), ""
        if not (last or entry.comments):
            entry.gap, blanks = blanks, []
        if not (found and (keyword or last)):
            if last or not line.startswith("#"):
                raise _incomplete(name, number, last)
            rows = entry.comments
        else:
            if keyword and last not in _FOLLOWS[keyword]:
                raise _incomplete(name, number, last)
            _add_string(entry, last := keyword or last, found, number)
            rows = entry.target_rows if entry.targets else entry.source_rows
        rows += (*blanks, row)
        blanks = []
    if entry.targets:
        yield entry
        entry = Entry()
    elif last:
        raise _incomplete(name, entry.line, last)
    entry.comments += blanks
    yield entry


def _add_string(entry: Entry, keyword: str, found: re.Match[str], number: int) -> None:
    obsolete, is_first, form, string = found.groups()
    text = unescape(string) if "\\" in string else string[1:-1]
    entry.is_obsolete = bool(obsolete)
    if keyword == "msgctxt":
        entry.context = (entry.context or "") + text
        return
    texts = entry.targets if keyword.startswith("msgstr") else entry.sources
    if not is_first:
        texts[-1] += text
        return
    if keyword == "msgid":
        entry.line = number
    elif texts is entry.targets:
        texts += [""] * (int(form or 0) - len(texts))
        entry.target_lines += [number] * (len(texts) + 1 - len(entry.target_lines))
    texts.append(text)


def _incomplete(name: str, line: int, last: str) -> InputError:
    lacking = "msgstr" if last.startswith("msgid") else "msgid"
    return InputError(name, line, f"is not a whole PO file: a message lacks its {lacking}")

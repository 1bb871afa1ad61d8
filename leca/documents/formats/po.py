"""gettext catalogues: what a template and an older catalogue make together, and new drafts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from leca.documents.formats.bilingual import (
    NO_COPY,
    Bitext,
    Gap,
    Languages,
    Pair,
    is_copy_of_source,
    refuse_other_languages,
)
from leca.documents.formats.catalogue import Catalogue, Form, singular_source
from leca.documents.formats.document import Fate, Outcome
from leca.documents.formats.messages import example_count, syntax_of
from leca.documents.formats.po_entries import EXTRACTED, FUZZY, PREVIOUS, Entry, PoFile
from leca.errors import InputError
from leca.terms.glossary.languages import given_language

#: An escape such as \033 or \a, which Babel leaves as it is.
_RARE_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\[0-7xabfv]")
#: Begins our comments: a warning, and a translation that a draft has replaced.
_WARNING, _REPLACED = "# LeCA: ", "# Before: "


class _Pairs:
    """Makes a pair of each form that an entry should have, by the file's plural rule."""

    def __init__(self, file: PoFile) -> None:
        self.numbers = file.numbers_by_form()
        self._counts = list(map(example_count, self.numbers))

    def __call__(self, entry: Entry) -> Iterator[Pair]:
        flags = entry.flags
        comment = "\n".join(row.strip()[2:].strip() for row in entry.comments_of(("#.",)))
        syntax = syntax_of("po", flags, comment)
        pair = Pair(entry.line, entry.sources[0], "", FUZZY in flags, None, syntax)
        counts: Sequence[int | None] = self._counts if len(entry.sources) > 1 else [None]
        for count, target in zip(counts, [*entry.targets, *[""] * len(counts)], strict=False):
            form = pair._replace(target=target, context=entry.context or "", number=count)
            if count == 1:
                yield form._replace(plural=entry.sources[1])
            else:
                yield form._replace(source=entry.sources[-1])


def read_po(content: str, name: str) -> Bitext:
    file = _with_messages(PoFile(content, name))
    pairs, gaps, pairs_of = [], [], _Pairs(file)
    for entry in file.messages:
        lines = entry.target_lines
        if not any(entry.targets):
            source = entry.sources[0]
            gaps.append(Gap(lines[0], "missing", f"{source[:50]!r} has no translation", source))
            continue
        for form, pair in enumerate(pairs_of(entry)):
            line = lines[min(form, len(lines) - 1)]
            if pair.target:
                pairs.append(pair._replace(line=line))
            else:
                gaps.append(Gap(line, "plural", f"the plural form {form} is missing", pair.source))
    return Bitext(pairs, file.languages, gaps)


def _with_messages(file: PoFile) -> PoFile:
    if not file.messages:
        raise InputError(file.name, None, "has no messages")
    return file


class Po(Catalogue[str]):
    """A message without a translation gets one, with the flag ``fuzzy`` and its warnings.

    `old` is the catalogue to update. With `anew`, the template's own translations do not count.
    """

    def __init__(
        self, template: PoFile, languages: Languages, old: PoFile | None = None, anew: bool = False
    ) -> None:
        super().__init__(languages)
        self._file = old or template
        self._doubtful: list[Entry] = []
        is_copy = self._prepare(_with_messages(template), anew)
        #: Whether the template's own targets are translations.
        self._is_catalogue = bool(template.languages[1]) and not is_copy
        if old:
            is_copy = self._prepare(old, False)
        self._new_fields = _fields_for(self._file, languages[1], is_copy)
        self._file.fields.update(self._new_fields)
        self._pairs = _Pairs(self._file)
        self._entries = list(self._merged(template, old) if old else template.entries)
        doubtful = {(entry.key, *entry.targets) for entry in self._doubtful}
        #: By their index among the entries.
        self._drafts: dict[int, list[Form | str]] = {}
        for index, entry in enumerate(self._entries):
            if doubtful and (entry.key, *entry.targets) in doubtful:
                self._leave(entry.line, entry.sources[0], NO_COPY)
            elif entry.is_message:
                self._add_entry(index, entry)

    def _prepare(self, file: PoFile, anew: bool) -> bool:
        """Empty the targets that do not count. Whether the file is a copy of its sources."""
        texts = [(entry.sources[0], entry.targets[0]) for entry in file.messages]
        if not (is_copy := is_copy_of_source(file.languages[1], self.languages, texts)):
            refuse_other_languages(file.name, (None, file.languages[1]), self.languages)
        for index, entry in enumerate(file.entries if is_copy or anew else ()):
            if entry.is_message and (anew or set(entry.targets) <= {"", *entry.sources}):
                file.entries[index] = entry.with_targets([""] * len(entry.targets))
            elif entry.is_message:
                self._doubtful.append(entry)
        return is_copy

    def _merged(self, template: PoFile, old: PoFile) -> Iterator[Entry]:
        """As ``msgmerge`` does it, but with no guesses."""
        olds = {entry.key: entry for entry in sorted(old.entries, key=lambda e: not e.is_obsolete)}
        wanted = {entry.key for entry in template.messages}
        if old.header:
            yield old.header
        for entry in template.entries:
            if entry.is_message:
                mine = olds.get(entry.key)
                yield self._updated(entry, mine) if mine else replace(entry, gap=[""])
            elif entry.key not in wanted and entry.key in olds and olds[entry.key].is_obsolete:
                yield olds.pop(entry.key)
        for entry in old.entries:
            if entry.key in wanted or entry is old.header or entry.key not in olds:
                continue
            if entry.is_obsolete:
                yield entry
            elif any(entry.targets):
                self._unfinished.append(Outcome(Fate.REMOVED, None, entry.sources[0]))
                yield entry.retired()

    def _updated(self, entry: Entry, mine: Entry) -> Entry:
        """A reviewed translation in the input outranks a draft in the output."""
        is_own = self._is_catalogue and set(entry.targets).isdisjoint(["", *entry.sources])
        is_reviewed = is_own and FUZZY not in entry.flags
        differs = any(mine.targets) and mine.targets != entry.targets
        if is_reviewed and FUZZY in mine.flags:
            own = [*entry.own_comments, *_without_warnings(mine), *(_replaced(mine) * differs)]
            return replace(entry, gap=mine.gap).with_comments(dict.fromkeys(own), entry.flags)
        if is_reviewed and differs and mine.sources == entry.sources:
            self._note_conflict(f"{self._file.name}:{mine.line}", mine.sources[0], entry.targets[0])
        return _carried(entry, mine)

    def _add_entry(self, index: int, entry: Entry) -> None:
        pairs = list(self._pairs(entry))
        if _is_guess(entry):
            pairs = [pair._replace(target="") for pair in pairs]
        self.known += (pair for pair in pairs if pair.target)
        if all(pair.target for pair in pairs):
            if pairs[0].is_draft:
                self._unfinished.append(Outcome(Fate.FUZZY, entry.line, entry.sources[0]))
            else:
                self.kept += 1
        elif any(map(_RARE_ESCAPE.search, entry.source_rows + entry.target_rows)):
            cause = "it has a control character, or one given by its number"
            self._leave(entry.line, entry.sources[0], cause)
        else:
            self._drafts[index] = forms = [pair.target or self._new_form(pair) for pair in pairs]
            self._pending.append([form for form in forms if isinstance(form, Form)])

    def _new_form(self, pair: Pair) -> Form:
        if not pair.plural:
            return self._form(pair)
        numbers = next(each for each in self._pairs.numbers if 1 in each)
        return self._form(pair, *singular_source(pair.source, pair.plural, numbers))

    def write(self) -> str:
        self._finish()
        entries = list(self._entries)
        for index, forms in self._drafts.items():
            texts = [form if isinstance(form, str) else form.translation for form in forms]
            if None not in texts:
                new = [form for form in forms if isinstance(form, Form)]
                entries[index] = _drafted(entries[index], list(map(str, texts)), new)
        return self._file.written(entries, bool(self._new_fields))


def _is_guess(entry: Entry) -> bool:
    """Whether ``msgmerge`` took its translation from another message.

    Any other fuzzy translation may be somebody's work in progress.
    """
    return FUZZY in entry.flags and entry.previous_source not in (None, entry.sources[0])


def _carried(entry: Entry, mine: Entry) -> Entry:
    """The template's `entry`, with the translation and the comments that `mine` has for it."""
    mine = replace(mine.revived() if mine.is_obsolete else mine, line=entry.line)
    own = mine.own_comments
    if mine.sources != entry.sources:
        return replace(entry, gap=mine.gap).with_comments([*own, *_replaced(mine)], entry.flags)
    if any(entry.targets) and not any(mine.targets):
        return replace(entry, gap=mine.gap).with_comments(own or entry.own_comments, entry.flags)
    # The program says which format a message is in. Other flags may be a translator's.
    flags = [flag for flag in mine.flags if not flag.endswith("-format")]
    flags += (flag for flag in entry.flags if flag != FUZZY)
    extracted = entry.comments_of(EXTRACTED)
    if set(flags) == set(mine.flags) and extracted == mine.comments_of(EXTRACTED):
        return mine
    return replace(mine, comments=extracted).with_comments(own, flags, mine.comments_of(PREVIOUS))


def _replaced(entry: Entry) -> list[str]:
    return [_REPLACED + " ".join(text.split()) for text in dict.fromkeys(entry.targets) if text]


def _without_warnings(entry: Entry) -> list[str]:
    return [row for row in entry.own_comments if not row.startswith(_WARNING)]


def _drafted(entry: Entry, texts: list[str], forms: Sequence[Form]) -> Entry:
    own = _without_warnings(entry)
    if _is_guess(entry) and texts != entry.targets:
        own += _replaced(entry)
    warnings = (w for form in forms if not form.reused for w in form.message.warnings)
    rows = dict.fromkeys(_WARNING + " ".join(warning.split()) for warning in warnings)
    is_reviewed = len(forms) == len(texts) and all(
        form.reused and not form.reused.is_draft for form in forms
    )
    flags = [FUZZY] * (not is_reviewed) + [flag for flag in entry.flags if flag != FUZZY]
    return entry.with_comments([*rows, *own], flags).with_targets(texts)


def _fields_for(file: PoFile, language: str, is_copy: bool) -> dict[str, str]:
    """What a template's header must say before it can hold translations."""
    fields, target = {}, given_language(language)
    is_template = is_copy or not file.languages[1]
    if is_template:
        fields["Language"] = str(target).replace("-", "_")
    if "utf-8" not in file.fields.get("Content-Type", "").lower():
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    is_translated = not is_copy and any(any(entry.targets) for entry in file.messages)
    if not file.has_plural_rule or (is_template and not is_translated):
        try:
            fields["Plural-Forms"] = get_plural(target.code).plural_forms
        except (UnknownLocaleError, ValueError):  # A model may have a code of its own.
            fields["Plural-Forms"] = get_plural("en").plural_forms
    return fields

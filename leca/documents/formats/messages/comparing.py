"""What a translation did to the syntax and the placeholders of its message."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leca.documents.formats.messages import icu, pipes
from leca.documents.formats.messages.accelerators import without_accelerator
from leca.documents.formats.messages.inline import (
    Mark,
    count_in,
    hugs_word,
    marks_in,
    placeholders_in,
)
from leca.documents.formats.messages.plurals import CATEGORIES, MANY, numbers_by_category
from leca.documents.formats.messages.syntax import Syntax
from leca.documents.formats.messages.values import is_setting
from leca.documents.formats.segments import Role
from leca.errors import LecaError
from leca.languages import language_of
from leca.terms.protected import protected_spans, span_changes, tag_pairs
from leca.text.edits import Edited

_TEXT_ATTRIBUTE = re.compile(r"""\s+(?:alt|aria-label|title)=(?:"[^"]*"|'[^']*')""")
#: A source, its translation, and for a singular the source's plural.
Sentences = tuple[str, str, str | None]
#: A kind (placeholder, plural or syntax), and a message.
Fault = tuple[str, str]


class Compared(NamedTuple):
    faults: list[Fault]
    #: Each plural form as a whole sentence, without accelerators and markup.
    sentences: list[Sentences]


def compared(
    source: str, target: str, syntax: Syntax, languages: tuple[str, str], plural: str | None = None
) -> Compared:
    """`plural` is the source's plural, if `source` is a singular."""
    if syntax and is_setting(source):  # Each language has a date pattern of its own.
        return Compared([], [])
    faults, forms = list[Fault](), [(source, target, plural)]
    if Syntax.ICU in syntax and (icu.CHOICE.search(source) or icu.CHOICE.search(target)):
        faults, forms = _icu_forms(source, target, languages)
    elif Syntax.PIPES in syntax and "|" in source:
        faults, forms = _pipe_forms(source, target, languages[1])
    is_java = Syntax.JAVA in syntax and re.search(r"\{\d", source)
    if is_java and _has_lone_apostrophe(target) and not _has_lone_apostrophe(source):
        faults.append(("syntax", "Java's MessageFormat drops a single '; write '' or ’"))
    sentences: list[Sentences] = []
    for source, target, plural in forms:
        before, after = (
            _Prose.of(source, syntax, languages[0]),
            _Prose.of(target, syntax, languages[1]),
        )
        many = _Prose.of(plural, syntax, languages[0], is_plural=True) if plural else None
        faults += (("placeholder", fault) for fault in _placeholder_faults(before, after, many))
        sentences.append((before.text, after.text, many.text if many else None))
    return Compared(list(dict.fromkeys(faults)), list(dict.fromkeys(sentences)))


def _has_lone_apostrophe(text: str) -> bool:
    return "'" in text.replace("''", "")


def _pipe_forms(source: str, target: str, language: str) -> tuple[list[Fault], list[Sentences]]:
    had, has = ([text.strip() for _, text, _ in pipes.forms_of(each)] for each in (source, target))
    faults = []
    if len(has) < len(had) and len(numbers_by_category(language)) > 1:
        faults.append(
            ("plural", f"it has {len(has)} of the source's {len(had)} forms between bars")
        )
    forms: list[Sentences] = [(had[-1], has[-1], None)]
    for index, text in enumerate(has[:-1]):
        forms.append((had[min(index, len(had) - 1)], text, had[-1]))
    return faults, forms


def _icu_forms(
    source: str, target: str, languages: tuple[str, str]
) -> tuple[list[Fault], list[Sentences]]:
    try:
        had = icu.parsed(source)
    except LecaError:  # Then nothing says what the translation should be.
        return [], []
    try:
        has = icu.parsed(target)
    except LecaError as error:
        return [("syntax", str(error))], []
    faults, forms = list(_missing_branches(had, has, languages[1])), list[Sentences]()
    selectors = {choice.selector for parts in (had, has) for choice in icu.choices_in(parts)}

    def text_for(parts: Sequence[icu.Part], values: icu.Values, language: str) -> str:
        text = icu.sentence_for(parts, values, language).text
        for selector in selectors:  # One may print a number with #, and the other by its name.
            text = re.sub(icu.argument_pattern(selector), f"{{{selector.name}}}", text)
        return text

    try:
        found = icu.as_sentences(has, (languages[1], languages[1]), adds_forms=False)
    except LecaError:  # It is well formed, but has more sentences than can be compared.
        return faults, []
    for values in (each.values for each in found if isinstance(each, icu.Sentence)):
        few = {s for s, n in values.items() if isinstance(n, int) and n - s.offset <= 2}
        others = {selector: value for selector, value in values.items() if selector not in few}
        plural = text_for(had, others, languages[0]) if few else None
        forms.append(
            (text_for(had, values, languages[0]), text_for(has, values, languages[1]), plural)
        )
    return faults, forms


def _missing_branches(
    had: Sequence[icu.Part], has: Sequence[icu.Part], language: str
) -> Iterator[Fault]:
    choices = list(icu.choices_in(has))
    for selector in dict.fromkeys(choice.selector for choice in icu.choices_in(had)):
        is_dropped = selector.kind == "plural" and not icu.keys_of(has, selector)
        if (
            is_dropped
            and len(numbers_by_category(language)) > 1
            and len(icu.keys_of(had, selector)) > 1
        ):
            yield "plural", f"the plural forms of {selector.name} are missing"
    for selector, branches in choices:
        keys, own = list(branches), icu.keys_of(had, selector)
        if selector.is_numeric:
            for key in keys:
                if key not in CATEGORIES and key[0] != "=":
                    yield "syntax", f"{key!r} is no plural category"
            # A form for millions or for fractions is rarely written, nor French "one" beside "=1".
            categories = icu.open_categories(keys, selector, language).items()
            is_varied = own != ["other"]
            wanted = [c for c, values in categories if c == "other" or (is_varied and values - {0})]
        else:
            wanted = own if selector.kind == "select" else []
        for key in wanted:
            if key not in keys:
                kind, name = (
                    ("plural", "plural form") if selector.is_numeric else ("syntax", "branch")
                )
                yield kind, f"the {name} {key!r} of {selector.name} is missing"


class _Prose(NamedTuple):
    """A sentence, and what a program relies on in its markup."""

    text: str
    required: Counter[str]
    #: The placeholder that counts, if this is a plural and that shows.
    counter: str | None

    @classmethod
    def of(cls, text: str, syntax: Syntax, language: str, is_plural: bool = False) -> _Prose:
        rules = language_of(language)
        text, _ = without_accelerator(text, syntax, rules)
        marks = marks_in(text, syntax, rules)
        edits = [(mark.start, mark.end, _shown(mark)) for mark in marks]
        placeholders = placeholders_in(text, marks, syntax, rules)
        edits += ((each.end, each.end, " ") for each in placeholders if hugs_word(text, each))
        required = (m.code.markup for m in marks if m.is_required and len(m.code.markup) > 1)
        counter = count_in(text, placeholders, MANY, rules) if is_plural else None
        return cls(Edited(text, edits).text, Counter(required), counter.text if counter else None)


def _shown(mark: Mark) -> str:
    """Markup that is a word passes for code. The placeholders in it still count."""
    markup = mark.code.markup
    if argument := re.match(r"\{\s*([\w.]+)\s*,", markup):  # Its style is the translator's choice.
        return f"{{{argument[1]}}}"
    spans = [span.text for span in protected_spans(markup) if span.kind in ("printf", "braces")]
    if spans and not mark.is_required:
        return f" {' '.join(spans)} "
    return "`x`" if mark.code.role == Role.WORD else ""


def _placeholder_faults(source: _Prose, target: _Prose, plural: _Prose | None) -> Iterator[str]:
    had = _placeholders(source.text)
    has = _placeholders(target.text, had)
    changes = span_changes(had, has)
    lost = [*changes.lost, *(source.required - target.required).elements()]
    added = [*changes.added, *(target.required - source.required).elements()]
    if plural:  # The singular may write its number out, or have it where the source does not.
        extra = [
            *span_changes(_placeholders(plural.text), has).added,
            *target.required - plural.required,
        ]
        added = extra if added else []
        if len(lost) == 1 and lost[0][0] in "%{:$" and plural.counter in (None, lost[0]):
            lost = []
    for texts, fault in ((lost, "is missing"), (added, "is not in the source")):
        for text, times in Counter(texts).items():
            yield f"{text} {fault}" + (f" ({times} times)" if times > 1 else "")
    if changes.reordered:
        yield "placeholders without a number have changed places"
    if changes.badly_nested:
        yield "the tags are not nested as in the source"


def _placeholders(text: str, source: str = "") -> str:
    """Only those that a program relies on: a translator may adapt a path, or ``<file>``."""
    spans = protected_spans(text)
    paired = {index for pair in tag_pairs(spans).items() for index in pair}
    kept = []
    for index, (_, _, span, kind) in enumerate(spans):
        if kind == "tag":
            is_markup = index in paired or re.search("[/=]", span) or (source and span in source)
            kept += [_TEXT_ATTRIBUTE.sub("", span)] if is_markup else []
        elif kind in ("printf", "braces", "url", "email") and span != "%%":
            kept.append(span)
    return " ".join(kept)

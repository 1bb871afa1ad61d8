"""The markup inside a sentence of a message, as codes.

Placeholders that `leca.terms.protected` knows in any text stay text, and the engine guards them.
Here is what takes a format to be sure of, and what comes in pairs around words.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import regex

from leca.documents.formats.messages.icu import QUOTED
from leca.documents.formats.messages.syntax import Syntax
from leca.documents.formats.segments import Code, Role
from leca.languages import Language
from leca.terms.protected import BLANK, Protected, blanked, protected_spans


class Mark(NamedTuple):
    start: int
    end: int
    code: Code
    #: Whether a program relies on it, so that a translation must have it too.
    is_required: bool = False


class _Rule(NamedTuple):
    syntax: Syntax
    #: A pair has the group ``inner``. Anything else stands for a word.
    pattern: str
    is_required: bool = False


def _pair(opening: str, inner: str, closing: str) -> str:
    return f"{opening}(?P<inner>{inner}){closing}"


_WORDS = r"(?:[^\W_]|[{%$\[<\"“„])(?:[^\n]{0,500}?\S)??"
_IN_BRACKETS = r"(?:[^\[\]]|\[[^\[\]]{0,200}\]){1,500}+"
_IN_ANGLES = r"(?:[^<>]|<(?:[^<>]|<[^<>]{0,200}>){0,200}+>){1,500}+"
_ROLE = r"(?<!\w):[a-z][\w:+.-]{0,50}:`"
_RULES = (
    _Rule(Syntax.ICU, r"\{\s*[\w.]+\s*,\s*[a-z]+\s*,[^{}]{1,200}\}|\{'[^']{1,50}'\}"),
    _Rule(Syntax.REFERENCES, r"\$t\([^()]{0,500}\)|@(?:\.\w+)?:(?:\([\w.-]+\)|[\w.-]*\w)", True),
    _Rule(Syntax.REFERENCES, r"\$[A-Za-z_]\w*\$|(?<![^\s(\"'“„«>]):[A-Za-z_]\w+(?![\w:])", True),
    _Rule(Syntax.DOLLARS, r"(?<!\$)\$[1-9](?![.,]?\d)", True),
    _Rule(Syntax.RST, _pair(rf"(?:{_ROLE}|(?<!\w)`)", "[^`<>]{1,500}?", r"\s<[^`<>]+>`_{0,2}")),
    _Rule(Syntax.RST, _pair(r"(?<!\w):(?:guilabel|menuselection|dfn):`", "[^`]{1,500}", "`")),
    _Rule(Syntax.RST, _pair(r"(?<![\w`])`", r"(?P<label>[^`<>\s][^`<>]{0,500})", r"`__?(?!\w)")),
    _Rule(Syntax.RST, rf"{_ROLE}[^`]{{1,500}}`|\[[#*]?\w*\]_|(?<!\S)\|[\w-]+\|_{{0,2}}(?!\w)"),
    _Rule(Syntax.RST, r"(?<![\w-])[^\W_]{2,50}__?(?=[\s.,;:)]|$)"),
    _Rule(Syntax.PO4A, rf"(?:E|(?<![^\W_]|-)(?:CW|[CFLX]))<{_IN_ANGLES}>|\b[BI]<[\w.-]+>\(\d\w*\)"),
    _Rule(Syntax.PO4A, _pair(r"(?<![^\W_]|-)[BIS]<", _IN_ANGLES, ">")),
    _Rule(Syntax.MARKUP, r"\[(?P<raw>code|img|url)\][^\[]{1,500}\[/(?P=raw)\]|\[[bh]r\]", True),
    _Rule(
        Syntax.MARKUP,
        _pair(r"\[(?P<bb>\w+)(?:[= ][^\[\]]{1,500})?\]", "(?s:.{1,2000}?)", r"\[/(?P=bb)\]"),
        True,
    ),
    # Unity's rich text, and the tags of Mustache, Ren'Py and their like.
    _Rule(Syntax.MARKUP, _pair(r"<(?P<u>\w+)=[^<>]{1,200}>", ".{1,500}?", "</(?P=u)>"), True),
    _Rule(
        Syntax.MARKUP,
        _pair(r"\{\{?#?(?P<m>\w+)(?:=[^{}]{1,200})?\}\}?", ".{1,500}?", r"\{\{?/(?P=m)\}\}?"),
    ),
    _Rule(
        Syntax.MARKUP,
        _pair(r"!?\[", _IN_BRACKETS, r"""\]\((?:[^()\s]|\([^()]{0,99}\)){1,999}+(?: "[^"]*")?\)"""),
        True,
    ),
    _Rule(Syntax.MARKUP, r"(?<!\w)__[A-Za-z]\w{0,50}__(?!\w)"),
    _Rule(Syntax.MARKUP, _pair(r"(?<![\w*])(?P<e>\*{1,3}|__?|~~)", _WORDS, r"(?P=e)(?![\w*])")),
)
#: Every rule's match has one of these.
_TELLTALE = re.compile(r"[{$@:`\[|_<*~]")
_LITERAL_BLOCK = re.compile(r" ?::\s*$")
_DOLLAR = re.compile(r"\$(\d+(?:[.,]\d+)?)")
_SIDE = re.compile("(?P<opens>open|start|begin)|close|end|stop", re.IGNORECASE)
_HUGGING = re.compile(r"%(?:(?:hh?|ll?|[zjt])[diuxo]|[cdfgiosux])(?=[a-z_]{2})")
_LETTERS = re.compile(r"[^\W\d]{2}")
_COUNT_NAME = re.compile(r"(?i:\W*(?:n|num|number|\w*count|total)\W*[sd]?)")
_NUMERIC = re.compile(r"%(?:\d+\$|\(\w+\))?[-+#'\d.]*(?:hh?|ll?|[zjt])?[diu]|%L?[1n]|%<PRI\w+>")
#: A format's own codes stand in the text as characters for private use.
FIRST_PRIVATE = 0xF0000
_PRIVATE = re.compile("[\U000f0000-\U0010ffff]")


@cache
def _pattern(syntax: Syntax) -> regex.Pattern[str]:
    rules = (f"(?P<r{i}>{rule.pattern})" for i, rule in enumerate(_RULES) if rule.syntax in syntax)
    return regex.compile("|".join(rules) or "(?!)")


def marks_in(text: str, syntax: Syntax, language: Language) -> list[Mark]:
    """The markup, from left to right."""
    if not _TELLTALE.search(text):
        return []
    # Prices do not run 1, 2, 3. A lone "$1" is right in a translation either way.
    amounts = set(_DOLLAR.findall(text)) if Syntax.REFERENCES in syntax else ()
    if amounts and amounts == {str(n + 1) for n in range(len(amounts))}:
        syntax |= Syntax.DOLLARS
    if re.search("</|<br", text):  # "I<b>do</b>" is HTML.
        syntax &= ~Syntax.PO4A
    end = len(text)
    if ending := Syntax.RST in syntax and _LITERAL_BLOCK.search(text):
        end = ending.start()
    marks = list(_marks(text, 0, end, _pattern(syntax), language))
    return marks + [Mark(end, len(text), Code(Role.BREAK, text[end:]))] * bool(ending)


def _marks(
    text: str, at: int, end: int, pattern: regex.Pattern[str], language: Language
) -> Iterator[Mark]:
    spans = protected_spans(text[at:end])
    inside = {at + place for span in spans for place in range(span.start + 1, span.end)}
    while found := pattern.search(text, at, end):
        start, at = found.span()
        if start in inside:  # Of an address, say, or of code.
            at = start + 1
            continue
        groups = found.groupdict()
        is_required = any(rule.is_required for i, rule in enumerate(_RULES) if groups.get(f"r{i}"))
        if not groups.get("inner") or _is_command(found[0], language):
            yield Mark(start, at, Code(Role.WORD, found[0]), is_required)
            continue
        first, last = found.span("inner")
        closing = text[last:at]
        if groups.get("label") and not closing.endswith("__"):  # It names its target by its text.
            closing = f" <{groups['label']}_>{closing}"
        yield Mark(start, first, Code(Role.OPEN, text[start:first], start), is_required)
        yield from _marks(text, first, last, pattern, language)
        yield Mark(last, at, Code(Role.CLOSE, closing, start), is_required)


def _is_command(markup: str, language: Language) -> bool:
    """A manual page sets in bold what is to be typed, but also a stressed "not"."""
    found = re.fullmatch(r"B<([^\sA-Z]\S*)>", markup)
    return bool(found and not (language.is_function_word(found[1]) or language.negations(found[1])))


def placeholders_in(
    text: str, marks: list[Mark], syntax: Syntax, language: Language
) -> list[Protected]:
    """Those outside markup, and the markup that stands for a word."""
    found = [Protected(*m[:2], m.code.markup, "word") for m in marks if m.code.role == Role.WORD]
    outside = blanked(text, (Protected(m.start, m.end, text[m.start : m.end], "") for m in marks))
    for span in protected_spans(outside):
        if span.kind in ("printf", "braces") and span.text != "%%" and BLANK not in span.text:
            found.append(_conversion(span, syntax, language))
    return sorted(found)


def _conversion(span: Protected, syntax: Syntax, language: Language) -> Protected:
    """``%section`` is Drupal's name of a value, but ``%sclick`` is printf's ``%s`` and a word."""
    if not (found := _HUGGING.match(span.text)):
        return span
    name, rest = span.text[1:], span.text[found.end() :]
    is_word = name[0] in "sd" and language.is_listed(rest) and not language.is_listed(name)
    if is_word or Syntax.PRINTF in syntax:
        return span._replace(end=span.start + found.end(), text=found[0])
    return span


def hugs_word(text: str, placeholder: Protected) -> bool:
    """Whether `protected_spans` takes it and the letters after it for one name."""
    found = _HUGGING.match(text, placeholder.start)
    return bool(found and found.end() == placeholder.end)


def codes_in(
    text: str,
    syntax: Syntax,
    language: Language,
    examples: Mapping[str, int],
    count: int | None,
    is_icu: bool,
) -> list[Mark]:
    """The markup, the pairs of placeholders, and a pair around each placeholder for a count."""
    marks = marks_in(text, syntax, language)
    if is_icu:
        marks = _with(_quoted(text), marks)
    placeholders = placeholders_in(text, marks, syntax, language)
    if Syntax.MARKUP in syntax and (paired := list(_paired(text, placeholders))):
        marks, starts = _with(paired, marks), {mark.start for mark in paired}
        placeholders = [each for each in placeholders if each.start not in starts]
    numbers = [(each, examples[each.text]) for each in placeholders if each.text in examples]
    if "#" in examples:
        signs = (sign.span() for sign in re.finditer("(?<!')#|#(?!')", text))
        outside = blanked(text, protected_spans(text))
        numbers += ((Protected(*s, "#", ""), examples["#"]) for s in signs if outside[s[0]] == "#")
    if (
        not numbers
        and count is not None
        and (found := count_in(text, placeholders, count, language))
    ):
        numbers = [(found, count)]
    wrapped: dict[Protected, int | None] = dict(numbers)
    for each in placeholders:
        if hugs_word(text, each):
            wrapped.setdefault(each, None)
    inside = {at for mark in marks for at in range(mark.start + 1, mark.end)}
    for (start, end, *_), example in wrapped.items():
        if inside.isdisjoint((start, end)):
            marks.append(Mark(start, start, Code(Role.OPEN, "", (start, end), example)))
            marks.append(Mark(end, end, Code(Role.CLOSE, "", (start, end))))
    return sorted(marks, key=lambda mark: (mark.start, mark.end, mark.code.role == Role.OPEN))


def _with(marks: list[Mark], others: list[Mark]) -> list[Mark]:
    """`marks`, and the `others` that overlap none of them."""
    taken = {at for mark in marks for at in range(mark.start, mark.end)}
    return marks + [mark for mark in others if taken.isdisjoint(range(mark.start, mark.end))]


def _quoted(text: str) -> list[Mark]:
    spans = (span for span in protected_spans(text) if span.kind != "braces")
    inside = {at for span in spans for at in range(span.start, span.end)}
    found = (each for each in re.finditer(f"''|{QUOTED}", text) if each.start() not in inside)
    return [Mark(*each.span(), Code(Role.WORD, each[0])) for each in found if each[0] != "''"]


def _paired(text: str, placeholders: list[Protected]) -> Iterator[Mark]:
    """Placeholders that hug words, as in ``{link_start}here{link_end}`` and ``%1$shere%2$s``."""
    outside = blanked(text, placeholders)
    unnumbered = sum(each.is_unnumbered for each in placeholders)
    unclosed: dict[str, Protected] = {}
    for each in placeholders:
        before, after = (
            outside[max(0, each.start - 2) : each.start],
            outside[each.end : each.end + 2],
        )
        if side := _SIDE.search(each.text):
            key = _SIDE.sub("", each.text)
            opens, closes = bool(side["opens"] and after[:1].strip()), bool(before[-1:].strip())
        elif each.is_unnumbered and unnumbered > 2:  # Only the engine keeps these in their order.
            continue
        else:
            key, ends_word = "", bool(re.fullmatch(r"[^\W\d]{2}|\w[.!?]", before))
            closes = ends_word and not after[:1].isalnum()
            is_text = not _NUMERIC.fullmatch(each.text)
            opens = is_text and len(after) == 2 and after.isalpha() and not before[-1:].isalnum()
        if opens:
            unclosed[key] = each
            continue
        first = unclosed.pop(key, None) if closes else None
        if first and _LETTERS.search(outside, first.end, each.start):
            yield Mark(first.start, first.end, Code(Role.OPEN, first.text, first.start))
            yield Mark(each.start, each.end, Code(Role.CLOSE, each.text, first.start))


def count_in(
    text: str, placeholders: list[Protected], count: int, language: Language
) -> Protected | None:
    """The placeholder that prints the number for which a plural form is chosen."""
    own = (Protected(*found.span(), found[0], "") for found in _PRIVATE.finditer(text))

    def counts_noun(placeholder: Protected) -> bool:
        found = re.match(r" ([a-z]+)(?: ([a-z]+))?", text[placeholder.end : placeholder.end + 60])
        if not found or language.is_function_word(found[1]) or language.is_past(found[1]):
            return False
        if count == 1:
            return not language.is_plural(found[1])
        return any(word and language.is_plural(word) for word in found.groups())

    named = [each for each in placeholders if _COUNT_NAME.fullmatch(each.text)]
    numeric = [each for each in placeholders if _NUMERIC.fullmatch(each.text)]
    for candidates in (named, numeric):
        if len(candidates) == 1:
            return candidates[0]
    counting = list(filter(counts_noun, named or numeric or [*placeholders, *own]))
    return counting[0] if len(counting) == 1 else None

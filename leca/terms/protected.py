"""Protected spans: placeholders, tags, code, addresses and emoji, which are never translated."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import regex

#: Stands for each character of a protected span in `blanked`.
BLANK = "\ufffc"

_SIZE = r"(?:\d+|\*(?:\d+\$)?)"
_WITH_LENGTH = r"(?:hh|ll|[hlLzjtq])[diouxXeEfFgGaAcsn]"
_CONVERSION = rf"{_SIZE}?(?:\.{_SIZE}?)?(?:{_WITH_LENGTH}|[A-Za-z@]|<PRI\w+>)"
#: Apple's ``%#@name@``, Ruby's ``%<name>s``, Qt's ``%L1``, Symfony's ``%name%``, and Drupal's
#: ``%name``, which is neither printf's ``%lld`` nor its ``%d`` before a unit.
_NAMED = (
    rf"(?:\d+\$)?#@\w+@|<(?!PRI)\w+>[-+#]*{_CONVERSION}|L\d\d?|[A-Z_]{{3,}}%"
    rf"|(?!(?:{_WITH_LENGTH}|[a-z])(?:ms|p[xt]|em|min|sec|th|[kmg]b|dpi?|fps|bit)?(?![a-z_]))"
    r"[a-z](?a:[a-z_]{2}\w*)(?:%(?!\w))?"
)
_ATTRIBUTE = (
    r"""[\w:.@-]+\s*=\s*(?:"[^"]{0,5000}"|'[^']{0,5000}'|[^\s"'<>=]+)"""
    "|checked|controls|disabled|download|hidden|open|readonly|required|selected"
)
_IN_URL = r"[^\s<>\"`()\[\]“”„«»\u3000-\u9fff\uff00-\uffef]"
_URL = rf"(?:[a-z][a-z\d+]{{1,15}}://|www\.|mailto:)(?:{_IN_URL}|\({_IN_URL}*\))+(?<![.,;:!?'’‘…*])"
_EMAIL = r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]{2,}"
_NAME = r"[\w.~*-]*[\w~*]"
_ENDINGS = (
    "com|org|net|edu|gov|io|de|fr|uk|eu|txt|md|pdf|docx?|xlsx?|pptx?|csv|tsv|json|ya?ml|toml|xml"
    "|html?|css|js|py|sh|ini|cfg|conf|log|exe|dll|zip|gz|png|jpe?g|gif|svg"
)
_KINDS = {
    "code": (
        r"(?<![\w`])(?P<ticks>`{1,3})(?=[^\s`])[^`\n]{1,500}(?<=\S)(?P=ticks)(?![\w`%])"
        r"|(?<![\w.])(?a:[A-Za-z_][\w.]{0,100}+)\(\)|&lt;/?[A-Za-z][\w:.-]{0,100} ?/?&gt;"
        r"|<(?P<element>code|codeph|samp|tt)>[^<>\n]{1,500}</(?P=element)>"
    ),
    "tag": rf"</?(?:[A-Za-z][\w:.-]*|\d{{1,2}})(?:\s+(?:{_ATTRIBUTE}))*\s*/?>|<!--.{{0,500}}?-->",
    "printf": (
        rf"%%|(?<!\d)%(?:{_NAMED}|(?:\d+\$|\([\w.]+\))?[-+#']*{_CONVERSION}|\d\d?)"
        rf"|%{_CONVERSION}(?![^\W\d])|%\d(?!\d)"  # After a digit, as in "0%o". Not "50%off".
    ),
    "braces": (
        r"\{\{\{?[^{}\n]{1,200}\}\}\}?|\{%[^{}\n]{1,200}%\}|\$\{[^{}\n]{1,200}\}"
        r"|[#%]?\{(?:[^{}\s]{0,200}| ?\$?\w+ ?(?:, ?[\w:#.]+){0,2})\}"
        r"|\$\(\w+\)|(?<!\w)\$[A-Za-z_][A-Za-z_\d]+"
    ),
    "escape": r"&(?:[A-Za-z]{2,8}\d{0,2}|#\d+|#x[\da-fA-F]+);|\\[nrt]|\x1b\[[\d;]*[A-Za-z]",
    "url": rf"<{_URL}>|(?<![A-Za-z]){_URL}",
    "email": rf"<{_EMAIL}>|(?<![A-Za-z\d_.+-])(?a:{_EMAIL})|(?<![\w.+-]){_EMAIL}",
    "path": (
        rf"(?=[~./])(?<=^|[\s\"'“„‘‚«»(\[=]|<\w[^<>]{{0,200}}>)(?:~|\.\.?)?(?:/{_NAME})+/?"
        rf"|(?<![\w\\])(?:[A-Za-z]:|\\)(?:\\(?:Program Files(?: \(x86\))?|{_NAME}))+\\?"
        rf"|(?<![\w./-])(?a:(?:[\w.-]+/){{1,20}}[\w.-]*\w\.[a-z]{{1,4}})(?!\w)"
        rf"|(?<![\w./-])(?a:[\w.-]*\w\.(?:{_ENDINGS}))(?!\w)(?:/{_NAME})*"
    ),
    "phone": (
        r"(?<![\w.,+/-]|\d )(?:(?:\+\d{1,3}|0\d{2,4})(?:[ -](?:\(\d+\) ?)?\d{2,10}){2,5}"
        r"|(?:\(\d{3}\) |(?:1-)?\d{3}-)\d{3}-\d{4})(?!\d)"
    ),
    "option": r"(?<![\w-])--[a-z][a-z\d]+(?:-[a-z\d]+)*",
    "emoji": (
        r"(?=[\p{Emoji_Presentation}\p{Extended_Pictographic}])(?![©®™])\X|[#*\d]\ufe0f?\u20e3"
    ),
}
_PROTECTED = regex.compile("|".join(f"(?P<{kind}>{text})" for kind, text in _KINDS.items()))
#: Every span has one of these. Most sentences have none, and this is much faster to rule out.
_TELLTALE = re.compile(
    r"[%{<`@/\\&$\x1b\u203c-\u3299\U0001f000-\U0001ffff]|--|\(\)|\.\w\w|:\S|\d[ -]\d"
)
#: A placeholder that takes the next argument, whichever that is.
_UNNUMBERED = re.compile(
    r"%[^$(%<a-z@]*(?:[hlzjtq]{0,2}[diouxXeEfFgGaAcspnr@]|<PRI\w+>)|\{(?:[:!].*)?\}"
)
_LONGEST_REMEMBERED = 2000
_TAG_NAME = re.compile(r"<(/?)([\w:.-]+)")


class Protected(NamedTuple):
    start: int
    end: int
    text: str
    #: code, tag, printf, braces, escape, url, email, path, phone, option or emoji.
    kind: str

    @property
    def is_unnumbered(self) -> bool:
        return _UNNUMBERED.fullmatch(self.text) is not None


class SpanChanges(NamedTuple):
    """How a translation's protected spans differ from its source's. False if they do not."""

    lost: list[str]
    added: list[str]
    #: Whether placeholders without a number or a name, such as ``%s``, have changed places.
    reordered: bool
    #: Whether tags that paired up no longer do, or have moved into or out of another pair.
    badly_nested: bool

    def __bool__(self) -> bool:
        return bool(self.lost or self.added or self.reordered or self.badly_nested)


def protected_spans(text: str) -> list[Protected]:
    """From left to right. ``100% sure`` and ``a < b`` have none."""
    if not _TELLTALE.search(text):
        return []
    return list(_remembered(text) if len(text) <= _LONGEST_REMEMBERED else _parsed(text))


def _parsed(text: str) -> tuple[Protected, ...]:
    found = _PROTECTED.finditer(text)
    return tuple(Protected(m.start(), m.end(), m[0], m.lastgroup or "") for m in found)


#: Splitting, matching, masking and every check ask about the same sentence.
_remembered = lru_cache(2**12)(_parsed)


def blanked(text: str, spans: Iterable[Protected]) -> str:
    """`text` with `BLANK` for each character of `spans`, so that every place stays where it is."""
    parts, done = list[str](), 0
    for span in spans:
        parts += text[done : span.start], BLANK * len(span.text)
        done = span.end
    return "".join([*parts, text[done:]])


def tag_pairs(spans: Sequence[Protected]) -> dict[int, int]:
    """The index of each opening tag that is closed, with that of its closing tag. None cross."""
    pairs: dict[int, int] = {}
    opened: list[tuple[str, int]] = []
    open_names: Counter[str] = Counter()
    for index, span in enumerate(spans):
        tag = _TAG_NAME.match(span.text)
        if span.kind != "tag" or tag is None or span.text.endswith("/>"):
            continue
        closes, name = tag[1], tag[2].lower()
        if not closes:
            opened.append((name, index))
            open_names[name] += 1
        elif open_names[name]:
            last = ""
            while last != name:  # Those in between are never closed, like <br>.
                last, opening = opened.pop()
                open_names[last] -= 1
            pairs[opening] = index
    return dict(sorted(pairs.items()))


def enclosing_tags(spans: Sequence[Protected]) -> list[int | None]:
    """For each span, the index of the opening tag of the innermost pair around it."""
    pairs, around, enclosing = tag_pairs(spans), list[int](), list[int | None]()
    for index in range(len(spans)):
        if around and pairs[around[-1]] == index:
            around.pop()
        enclosing.append(around[-1] if around else None)
        if index in pairs:
            around.append(index)
    return enclosing


def span_changes(source: str, translation: str) -> SpanChanges:
    """A translation may number printf's placeholders to reorder them: ``%2$d %1$s``."""
    before, after = protected_spans(source), protected_spans(translation)
    if _has_positions(after) and not _has_positions(before):
        numbers = count(1)
        before = [
            span._replace(text=f"%{next(numbers)}${span.text[1:]}")
            if span.kind == "printf" and span.is_unnumbered
            else span
            for span in before
        ]
    had, has = (Counter(span.text for span in spans) for spans in (before, after))
    order, new_order = ([s.text for s in spans if s.is_unnumbered] for spans in (before, after))
    tags, new_tags = ([s for s in spans if s.kind == "tag"] for spans in (before, after))
    same_tags = Counter(tag.text for tag in tags) == Counter(tag.text for tag in new_tags)
    return SpanChanges(
        lost=list((had - has).elements()),
        added=list((has - had).elements()),
        reordered=order != new_order and sorted(order) == sorted(new_order),
        badly_nested=same_tags and _nesting(tags) != _nesting(new_tags),
    )


def _has_positions(spans: Iterable[Protected]) -> bool:
    return any(span.kind == "printf" and "$" in span.text for span in spans)


def _nesting(tags: Sequence[Protected]) -> Counter[tuple[str, str]]:
    """Each pair's opening tag, with that of the pair around it."""
    enclosing = enclosing_tags(tags)
    return Counter(
        (tags[index].text, "" if (outer := enclosing[index]) is None else tags[outer].text)
        for index in tag_pairs(tags)
    )

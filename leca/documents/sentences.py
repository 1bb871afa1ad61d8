"""Splitting a text into sentences, and those into what a model has to translate.

sentencex and simplemma cut inside more sentences of news, and cut "Is it on? she asked." in two.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from leca.languages import Language, language_of
from leca.terms.protected import BLANK, Protected, blanked, protected_spans, tag_pairs
from leca.text.edits import Edited
from leca.text.words import Span

_CLOSERS = f"\"'”’»«“)\\]）」』*{BLANK}"
#: No sentence runs across a line break, a tab, or the spaces that make a column.
_BREAK = re.compile(r"[^\S \xa0\u3000]| {4}")
#: A possible end of a sentence: Western punctuation and a gap, Chinese punctuation, or a break.
_END = re.compile(
    rf"(?<![.!?…।؟])(?P<mark>[.!?…।؟]+)[{_CLOSERS}]*(?=\s)|(?P<wide>[。！？]+)[”’）」』]*"
    rf"|(?:{_BREAK.pattern})\s*"
)
_NEXT_WORD = re.compile(rf"[\s{BLANK}]*[\"'“‘„‚«»¿¡(\[*{BLANK}]*(\w)")
_LAST_WORD = re.compile(r"[\w.]*$")
_LOOK_BACK = 30

_BLOCK_TAG = re.compile(
    r"</?(blockquote|body|br|d[dlt]|div|h[1-6r]|html|li|[ou]l|p|table|t[dhr])[\s/>]", re.IGNORECASE
)
#: Or the mark of a menu's access key, as in ``&Save`` and ``_Open``.
LIST_MARK = re.compile(
    r"(?:[-–—*•‣◦▪>#]+|\(?(?:\d{1,3}|[a-z])\)|(\d{1,3}\.))\s+|[&_](?=[A-Z][a-z]+\b(?!;))"
)
#: Two letters, or one of a script in which one may be a word.
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\d\0-\u024f]")


def _ends_sentence(text: str, start: int, end: re.Match[str], rules: Language, lower: bool) -> bool:
    """`start` is the sentence's. With `lower`, the whole text was typed in lowercase."""
    if end["wide"]:
        return True
    following = _NEXT_WORD.match(text, end.end())
    if following is None or (following[1].islower() and not (lower and len(end[0]) == 1)):
        return False
    if end[0] != ".":
        return True
    word = _LAST_WORD.findall(text[max(0, end.start() - _LOOK_BACK) : end.start()])[0]
    if word.isdecimal():  # An item's number, or an ordinal.
        is_first_word = not text[start : end.start() - len(word)][:_LOOK_BACK].strip()
        return not (is_first_word or (len(word) < 3 and rules.has_dotted_ordinals))
    is_short = len(word.rpartition(".")[2]) == 1 and word not in rules.inner_abbreviations
    if is_short and rules.opener and rules.opener.match(text, end.end() + 1):
        return True
    dotted = "." in word and len(word.rpartition(".")[2]) == 1 and word[-1].isalpha()  # U.S.
    numbered = following[1].isdecimal() and len(word) <= 4  # No. 5, Fig. 2, Jan. 3
    if dotted or numbered or (following[1].islower() and word in rules.lowercase_abbreviations):
        return False
    # A text in capitals or in lowercase has "Mr" as MR or mr.
    return rules.abbreviations.isdisjoint(
        [word, word.title()] if lower or word.isupper() else [word]
    )


def sentence_spans(
    text: str, language: str, whole: Iterable[Span] = (), only_at_breaks: bool = False
) -> list[Span]:
    """Only white space is outside them, and only a break cuts any of `whole`."""
    # Tags and emoji are looked past. Any other protected span passes for a word.
    shapes = (
        (s.start, s.end, (BLANK if s.kind in ("tag", "emoji") else "X") * len(s.text))
        for s in protected_spans(text)
    )
    shape, rules = Edited(text, shapes).text, language_of(language)
    inside = {place for first, last in whole for place in range(first + 1, last)}
    lower, cuts = text.islower(), [0]
    for end in _END.finditer(shape):
        may_end = not (only_at_breaks or end.end() in inside or end.end() == len(text))
        if not end.lastgroup or (may_end and _ends_sentence(shape, cuts[-1], end, rules, lower)):
            cuts.append(end.end())
    spans = (stripped(text, *span) for span in zip(cuts, [*cuts[1:], len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def stripped(text: str, start: int, end: int) -> Span:
    """Without the white space at its ends."""
    part = text[start:end].lstrip()
    return end - len(part), end - len(part) + len(part.rstrip())


def has_words(text: str, spans: Iterable[Protected]) -> bool:
    return _WORD.search(blanked(text, spans)) is not None


def passages(
    text: str, sentences: Sequence[Span], spans: Sequence[Protected], language: str
) -> list[Span]:
    """The sentences without what stays around them: list marks, and `spans` that are no words.

    A tag that is a block's, or whose partner is in another sentence, cuts a sentence in two.
    """
    starts = [start for start, _ in sentences]
    homes = [bisect_right(starts, span.start) for span in spans]
    pairs = tag_pairs(spans)
    apart = {i for pair in pairs.items() if homes[pair[0]] != homes[pair[1]] for i in pair}
    cuts = [s for i, s in enumerate(spans) if i in apart or _BLOCK_TAG.match(s.text)]
    found = []
    for start, end in sentences:
        for cut in within(cuts, start, end):
            found.append(_bare(text, start, cut.start, spans, language))
            start = cut.end
        found.append(_bare(text, start, end, spans, language))
    return [(start, end) for start, end in found if start < end]


def within(spans: Sequence[Protected], start: int, end: int) -> Sequence[Protected]:
    first, last = (bisect_left(spans, place, key=lambda span: span.start) for place in (start, end))
    return spans[first:last]


def _bare(text: str, start: int, end: int, spans: Sequence[Protected], language: str) -> Span:
    spans = within(spans, start, end)
    pairs, first, last = tag_pairs(spans), 0, len(spans) - 1
    closing = set(pairs.values())
    while True:
        while start < end and text[start].isspace():
            start += 1
        while start < end and text[end - 1].isspace():
            end -= 1
        opens = first <= last and spans[first].start == start
        closes = first <= last and spans[last].end == end
        mark = LIST_MARK.match(text, start, end)
        if mark and not (mark[1] and language_of(language).has_dotted_ordinals):
            start = mark.end()
        elif opens and closes and pairs.get(first) == last:
            start, end, first, last = spans[first].end, spans[last].start, first + 1, last - 1
        elif opens and first not in pairs and (after := _lead_end(text, spans[first], end)):
            start, first = after, first + 1
        elif closes and last not in closing and _trails(text, spans[last], start):
            end, last = spans[last].start, last - 1
        else:
            return start, end


def _lead_end(text: str, span: Protected, end: int) -> int | None:
    """Where the sentence begins, if `span` only stands before it, as in ``%s: not found``."""
    if text.startswith(": ", span.end, end):
        return span.end + 1
    is_attached = span.kind in ("tag", "escape") and text[span.end : span.end + 1].isalpha()
    return span.end if is_attached or span.kind == "emoji" else None


def _trails(text: str, span: Protected, start: int) -> bool:
    """Whether `span` only stands after the sentence, as in ``Not found: %s``."""
    before = text[max(start, span.start - 2) : span.start]
    is_attached = span.kind in ("tag", "escape") and before[-1:].isalpha()
    return is_attached or span.kind == "emoji" or before.rstrip().endswith((".", "!", "?", ":"))


def gap_between(gap: str, unspaced: bool) -> str:
    """What parts two sentences in the source, as far as the target's script has spaces there."""
    return gap if gap.strip(" ") else "" if unspaced else gap or " "

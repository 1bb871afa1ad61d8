"""Making a translation begin with a given text, which may end in mid-word."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from leca.errors import LecaError
from leca.quantities import as_written_in, quantity_changes
from leca.terms.term import Request
from leca.text.codec import Codec

_MOST_CUTS = 5
_LAST_LETTERS = re.compile(r"(?:^| )?[^\W\d_]{1,40}$")
_LAST_DIGITS = re.compile(r"(?<![\w%.,])\d[\d.,]{0,40}$")


def with_whole_number(request: Request, languages: tuple[str, str]) -> Request:
    """A prefix that ends inside a number of the source gets the rest of that number."""
    text, prefix = request.text, request.prefix
    if not (last := _LAST_DIGITS.search(prefix)):
        return request
    # Each number that the prefix has yet to say, with and without the marks between its thousands.
    forms = [
        form
        for number in quantity_changes(text, prefix[: last.start()], languages).lost
        for form in (as_written_in(number, languages), *filter(str.isdecimal, number.values[:1]))
    ]
    begun = [form for form in forms if form.startswith(last[0])]
    if not begun or last[0] in begun:
        return request
    return replace(request, prefix=prefix[: last.start()] + begun[0])


def prefix_cuts(prefix: str, codec: Codec) -> list[tuple[list[int], list[int]]]:
    """Ways to begin with `prefix`: symbols to force, and those of which one must follow.

    ``Der Hu`` may go on as ``▁Hund`` or as ``▁H ub``, so its last letters are left to the model.
    """
    whole = _symbols(prefix.rstrip(), codec)
    if prefix[-1].isspace():
        return [(whole, codec.beginning_with(" ") if codec.subwords.marks_starts else [])]
    cuts = islice(_inner_cuts(prefix, codec), _MOST_CUTS)
    return [(whole, []), *(cut for cut in cuts if _adds_words(*cut, whole, codec))]


def _inner_cuts(prefix: str, codec: Codec) -> Iterator[tuple[list[int], list[int]]]:
    last, marks_starts = _LAST_LETTERS.search(prefix), codec.subwords.marks_starts
    for cut in range(*last.span()) if last else ():
        head, rest = prefix[:cut], prefix[cut:] if codec.keeps_case else prefix[cut:].lower()
        if head.endswith(" "):
            continue
        is_word_start = not head or rest.startswith(" ")
        following = codec.beginning_with(" " * (is_word_start and marks_starts) + rest.lstrip())
        symbols = _symbols(head, codec)
        if not (marks_starts or is_word_start):  # The last symbol must not end the word.
            unspaced = codec.surfaces[symbols.pop()].removesuffix(b" ")
            symbols += [id_ for id_, text in enumerate(codec.surfaces) if text == unspaced][:1]
        if following and codec.spells(symbols, head):
            yield symbols, following


def _adds_words(head: list[int], following: list[int], whole: list[int], codec: Codec) -> bool:
    """Whether a cut is worth its search: some text is cut that way, and not as `whole` is.

    A model has learned no other cuts. This cannot tell where symbols mark a word's end or case.
    """
    if not (codec.subwords.marks_starts and codec.keeps_case):
        return True
    start = max((i for i, id_ in enumerate(head) if codec.surfaces[id_][:1] == b" "), default=0)
    words = ([*head[start:], symbol] for symbol in following if [*head, symbol] != whole)
    return any(codec.encode(codec.join(word)) == word for word in words)


def _symbols(text: str, codec: Codec) -> list[int]:
    symbols = codec.encode(text)
    try:
        return symbols if codec.spells(symbols, text) else codec.encode_term(text)
    except LecaError:
        raise LecaError(f"the model's vocabulary cannot spell the prefix {text!r}") from None


def beginning_with(prefix: str, text: str) -> str:
    """`text` begins with the letters of `prefix`. This gives them back their case and spacing."""
    if text.startswith(prefix):
        return text
    letters = len("".join(prefix.split()))
    rest = re.sub(rf"^(?:\s*\S){{0,{letters}}}", "", text)
    return prefix + (rest.lstrip() if prefix[-1].isspace() else rest)

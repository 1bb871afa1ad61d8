"""Hard-wrapped prose: which line breaks stand inside a sentence, and putting them back.

A wrong guess would mix up the lines of a list or a corpus. So a break is *soft* only if the words
around it say so, and the rest of its paragraph looks like wrapped prose too.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from leca.documents.sentences import LIST_MARK
from leca.languages import Language, language_of
from leca.terms.protected import protected_spans
from leca.text.edits import Edit, Edited
from leca.text.words import Span, is_unspaced_script

#: Prose is wrapped at a width between these, and a full line takes this share of it.
_NARROWEST, _WIDEST, _FULL = 30, 132, 0.8
#: Without a full stop, only so wide a line or so many words make a sentence.
_WIDE, _MANY_WORDS = 55, 4
_MOST_HELD_BACK = 100
#: An indent, with the marks of a quoted e-mail.
_MARGIN = re.compile(r"(?:> ?)* *")
_CLOSED = re.compile(r"""[.!?:;…。！？]["'”’»)\]*_]*(?:</\w+>)*$""")
#: Columns, code, and Markdown's own line break.
_LAYOUT = re.compile(r"\t|\w {3}|  $| \| |[{}=\\]$|<br ?/?>$")


def soft_breaks(lines: Sequence[str], language: str) -> list[bool]:
    """For each line, whether its last sentence goes on in the next."""
    rules, soft = language_of(language), list[bool]()
    for is_filled, group in groupby(lines, lambda line: bool(_bare(line))):
        paragraph = list(group)
        is_long = is_filled and len(paragraph) > 1
        soft += _in_paragraph(paragraph, rules) if is_long else [False] * len(paragraph)
    return soft


def _bare(line: str) -> str:
    return line[len(_margin(line)) :].strip()


def _margin(line: str) -> str:
    return next(_MARGIN.finditer(line))[0]


def _in_paragraph(lines: Sequence[str], rules: Language) -> list[bool]:
    # An address may be too long for any line.
    width = max((len(line.rstrip()) for line in lines if " " in _bare(line)), default=0)
    is_open = [_is_open(_bare(line), rules) for line in lines]
    if width > _WIDEST or not any(is_open[:-1]) or "".join(lines).islower():
        return [False] * len(lines)
    verdicts = [
        is_open[index] and _goes_on(line, following, width, rules)
        for index, (line, following) in enumerate(pairwise(lines))
    ]
    soft: list[bool] = []
    for may_go_on, group in groupby([*verdicts, False], lambda verdict: verdict is not False):
        own, start = list(group), len(soft)
        # Lines that end in no full stop are a sentence only on the best evidence.
        is_sentence = (
            may_go_on
            and any(own)
            and (not is_open[start + len(own)] or _is_unfinished(lines[start : start + 2], rules))
        )
        soft += [is_sentence] * len(own)
    # In a list, most lines without a full stop end there all the same.
    unmarked = (
        index for index in range(len(lines) - 1) if not LIST_MARK.match(_bare(lines[index + 1]))
    )
    is_prose = 2 * sum(soft) >= sum(is_open[index] for index in unmarked)
    return soft if is_prose else [False] * len(lines)


def _is_open(line: str, rules: Language) -> bool:
    """Whether it ends without a full stop, or with that of an abbreviation."""
    word = line.rpartition(" ")[2].removeprefix("(")
    if word.endswith(".") and 2 < len(word) <= len("Prof."):
        known = rules.abbreviations if word.istitle() else rules.inner_abbreviations
        return word[:-1] in known
    return not _CLOSED.search(line)


def _needs_more(line: str, rules: Language) -> bool:
    """Whether it ends in a word such as "the" or "not", in a comma, or in an abbreviation."""
    last = line.split()[-1]
    return " " in line and (
        last.lower() in (*rules.leading_words, *rules.negators) or last[-1] in ",."
    )


def _is_unfinished(lines: Sequence[str], rules: Language) -> bool:
    """Whether two lines are the beginning of a sentence."""
    first, second = map(_bare, lines)
    words = first.split()
    is_long = len(first) >= _WIDE or (_needs_more(first, rules) and len(words) >= _MANY_WORDS)
    return (
        (is_long or words[-1] in rules.negators) and second[0].islower() and not first[0].islower()
    )


def _goes_on(line: str, following: str, width: int, rules: Language) -> bool | None:
    """None if that depends on whether the lines around it are wrapped."""
    text, rest = _bare(line), _bare(following)
    is_apart = _margin(line).count(">") != _margin(following).count(">") or "\t" in following
    if is_apart or LIST_MARK.match(rest) or _LAYOUT.search(line.lstrip()) or _LAYOUT.search(rest):
        return False
    word = rest.split()[0]
    is_full = len(line) + 1 + len(word) >= max(_FULL * width, _NARROWEST) and " " in text
    word = word.strip("\"'“‘„«(*_,.:;!?)”’")
    if word[:1].islower():
        return is_full or _needs_more(text, rules)
    if not is_full or (word != "I" and word.istitle() and rules.is_function_word(word)):
        return False
    # A name goes on with a sentence. Another word with a capital may begin one.
    is_name = word.istitle() and word.isalpha() and not rules.listed_lemma(word.lower())
    return _needs_more(text, rules) or (is_name and len(line) >= _WIDE) or None


def joined(groups: Iterable[list[str]], language: str, most: int) -> Iterator[list[str]]:
    """Groups of up to `most` lines, in which those that share a sentence have become one text."""
    held: list[str] = []
    for group in groups:
        lines, end = held + group, len(held) + len(group)
        if len(group) == most:  # More will follow, and may go on with the last sentence.
            ends = range(end, max(0, end - _MOST_HELD_BACK), -1)
            end = next((n for n in ends if _CLOSED.search(lines[n - 1]) or not lines[n - 1]), end)
        held = lines[end:]
        yield _texts(lines[:end], language)
    if held:
        yield _texts(held, language)


def _texts(lines: Sequence[str], language: str) -> list[str]:
    ends = (index + 1 for index, soft in enumerate(soft_breaks(lines, language)) if not soft)
    return ["\n".join(lines[start:end]) for start, end in pairwise([0, *ends])]


def unwrapping(text: str, language: str) -> list[Edit]:
    """The edits that take out a text's soft breaks, each with the margin after it."""
    if "\n" not in text:
        return []
    lines, rules, edits = text.split("\n"), language_of(language), []
    soft = soft_breaks([line.removesuffix("\r") for line in lines], language)
    ends = accumulate(len(line) + 1 for line in lines)
    for (line, following), end, is_soft in zip(pairwise(lines), ends, soft, strict=False):
        if not is_soft:
            continue
        start, joint = end - 1 - len(line) + len(line.rstrip()), " "
        if halves := re.match(r"(\w+)-\n(\w+)", f"{line.split()[-1]}\n{_bare(following)}"):
            is_one_word = rules.is_listed(halves[1] + halves[2])
            start, joint = (
                start - (is_one_word and not rules.is_listed("-".join(halves.groups()))),
                "",
            )
        edits.append((start, end + len(_margin(following)), joint))
    return edits


def rewrapped(
    source: str, edits: Sequence[Edit], translation: str, whole: Iterable[Span]
) -> Edited:
    """`translation` with the breaks that `edits` took from `source`, as far into their lines.

    None cuts a protected span, or one of `whole`. A break that finds no place ends its line.
    """
    spans = [*whole, *(span[:2] for span in protected_spans(translation))] if edits else []
    inner = {place for start, end in spans for place in range(start, end)}
    unwrapped, remaining, breaks = Edited(source, edits), list(reversed(edits)), list[Edit]()
    for (start, end), line in zip(_lines(unwrapped.text), _lines(translation), strict=False):
        own: list[tuple[float, str]] = []
        while remaining and (place := unwrapped.forward((remaining[-1][0],) * 2)[0]) < end:
            first, last, _ = remaining.pop()
            own.append(((place - start) / (end - start), source[first:last].lstrip("- ")))
        if own:
            breaks += _spread(
                own, [gap for gap in _gaps(translation, *line) if gap[0] not in inner], line
            )
    return Edited(translation, breaks)


def _lines(text: str) -> Iterator[Span]:
    return (line.span() for line in re.finditer(r"^.*?(?=\r?$)", text, re.MULTILINE))


def _gaps(text: str, start: int, end: int) -> Iterator[Span]:
    """Where a line may break."""
    line = text[start:end]
    mark = LIST_MARK.match(line, first := len(_margin(line)))
    for place in range(start + (mark.end() if mark else first) + 1, end - 1):
        if text[place] == " " and text[place - 1] != " ":
            # French has a space before some marks, which would then begin a line.
            if text[place + 1] not in ":;!?»%" and text[place - 1] != "«":
                yield place, place + 1
        elif all(map(is_unspaced_script, text[place - 1 : place + 1])) and text[place].isalpha():
            yield place, place


def _spread(
    breaks: Sequence[tuple[float, str]], gaps: Sequence[Span], line: Span
) -> Iterator[Edit]:
    """Each break has its share of the way through the line, and takes the nearest gap."""
    (start, end), first = line, 0
    for index, (share, text) in enumerate(breaks):
        if first == len(gaps):
            yield end, end, text
            continue
        wanted, last = start + share * (end - start), max(first, len(gaps) - len(breaks) + index)
        after = min(last, bisect_left(gaps, (wanted,), first))
        chosen = min(max(first, after - 1), after, key=lambda gap: abs(gaps[gap][0] - wanted))
        yield *gaps[chosen], text
        first = chosen + 1

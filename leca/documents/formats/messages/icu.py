"""ICU's MessageFormat: parsing its choices, and turning them into whole sentences.

``You have {n, plural, one {# file} other {# files}}.`` cannot be translated in pieces, since the
verb and the word order depend on the branch. So the text around a choice moves into its branches.
No binding of ICU gives its tree, and it rejects the dialects of Angular and Flutter.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from leca.documents.formats.messages.plurals import MANY, example_count, numbers_by_category
from leca.errors import LecaError

CHOICE = re.compile(
    r"\{\s*([\w.]+)\s*,\s*(plural|selectordinal|select|choice)\s*,\s*(?:offset:\s*(\d{1,9}))?"
)
#: Signs in apostrophes, which ICU takes literally.
QUOTED = r"'(?:\{\{[^{}']*\}\}|\{[^{}']*\}?|\}|[#<][^{}']*)'"
_TEXT = re.compile(rf"''|{QUOTED}|\{{\{{[^{{}}]*\}}\}}|\{{[^{{}}]*\}}|[^{{}}#|']+|[#|']")
_KEY = re.compile(r"\s*(=?[^\s{}=]+)\s*\{")
_LIMIT = re.compile(r"\s*(-?[\d.∞]+\s*[#<≤])")
_END = re.compile(r"\s*\}")
_SENTENCE_END = re.compile(r"(?:(?<=\w{3}[.!?])|(?<=^[.!?])) +(?![a-z])|\n+")
_MOST_DEPTH, _MOST_CHOICES, _MOST_SENTENCES = 10, 200, 200


class Selector(NamedTuple):
    """What a choice depends on."""

    name: str
    #: plural, selectordinal, select, or Java's choice.
    kind: str
    offset: int

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("plural", "selectordinal")


class Choice(NamedTuple):
    selector: Selector
    branches: Mapping[str, Sequence[Part]]


#: A selector by itself is the ``#`` that prints its number.
Part = str | Choice | Selector
#: The number, or else the key, that each choice is made for.
Values = Mapping[Selector, int | str]


class Sentence(NamedTuple):
    """One way through a message's choices."""

    text: str
    #: Some placeholders, each with a number for which this text is shown.
    examples: Mapping[str, int]
    values: Values


def parsed(text: str) -> list[Part]:
    parts, end = _parts(text, 0, (), "")
    if end < len(text):
        raise LecaError("its ICU syntax has a } too many")
    if len(CHOICE.findall(text)) > _MOST_CHOICES:
        raise LecaError(f"it has more than {_MOST_CHOICES} ICU choices")
    return parts


def _parts(text: str, at: int, around: tuple[Selector, ...], stop: str) -> tuple[list[Part], int]:
    """Up to the end of a branch, and where that is."""
    parts: list[Part] = []
    plural = next((selector for selector in reversed(around) if selector.is_numeric), None)
    while at < len(text) and text[at] not in ("}", stop):
        if head := CHOICE.match(text, at):
            choice, at = _choice(text, head, around)
            parts.append(choice)
        elif found := _TEXT.match(text, at):
            parts.append(plural if plural and found[0] == "#" else found[0])
            at = found.end()
        else:
            raise LecaError("its ICU syntax has a { that opens no argument")
    return parts, at


def _choice(text: str, head: re.Match[str], around: tuple[Selector, ...]) -> tuple[Choice, int]:
    selector, at = Selector(head[1], head[2], int(head[3] or 0)), head.end()
    if len(around) >= _MOST_DEPTH:
        raise LecaError(f"its ICU choices are nested more than {_MOST_DEPTH} deep")
    branches: dict[str, Sequence[Part]] = {}
    is_java = selector.kind == "choice"
    while key := (_LIMIT if is_java else _KEY).match(text, at):
        parts, at = _parts(text, key.end(), (*around, selector), "|" * is_java)
        branches.setdefault(key[1], parts)
        if is_java and not text.startswith("|", at):
            break
        at += 1
    if not (branches and (end := _END.match(text, at))):
        raise LecaError(f"its ICU {selector.kind} of {selector.name} is not well formed")
    return Choice(selector, branches), end.end()


def choices_in(parts: Sequence[Part]) -> Iterator[Choice]:
    """At any depth."""
    for part in parts:
        if isinstance(part, Choice):
            yield part
            for branch in part.branches.values():
                yield from choices_in(branch)


def keys_of(parts: Sequence[Part], selector: Selector) -> list[str]:
    own = (choice for choice in choices_in(parts) if choice.selector == selector)
    return list(dict.fromkeys(key for choice in own for key in choice.branches))


def open_categories(keys: Sequence[str], selector: Selector, language: str) -> dict[str, set[int]]:
    """The language's categories, with the values that no key such as ``=1`` takes from them."""
    taken = {int(key[1:]) for key in keys if re.fullmatch(r"=\d{1,9}", key)}
    categories = numbers_by_category(language, selector.kind == "selectordinal")
    return {
        category: left
        for category, numbers in categories.items()
        if (left := {n + selector.offset for n in numbers} - taken)
        or not numbers
        or category == "other"
    }


def _branch(choice: Choice, value: int | str, language: str) -> Sequence[Part]:
    selector, branches, keys = choice.selector, choice.branches, [str(value)]
    if isinstance(value, int):
        categories = numbers_by_category(language, selector.kind == "selectordinal")
        keys = [f"={value}", *(c for c in categories if value - selector.offset in categories[c])]
    return next((branches[k] for k in (*keys, "other") if k in branches), [*branches.values()][-1])


def _chosen(parts: Sequence[Part], values: Values, language: str) -> Iterator[Part]:
    """With the choices made that `values` settle."""
    for part in parts:
        if isinstance(part, Choice) and part.selector in values:
            yield from _chosen(_branch(part, values[part.selector], language), values, language)
        else:
            yield part


def sentence_for(parts: Sequence[Part], values: Values, language: str) -> Sentence:
    """A choice that `values` leave open takes its ``other``."""
    others = {choice.selector: "other" for choice in choices_in(parts)}
    return _sentence(list(_chosen(parts, {**others, **values}, language)), values, None)


def _sentence(parts: Sequence[Part], values: Values, innermost: Selector | None) -> Sentence:
    """`innermost` is the choice that it is written in. Only there is ``#`` that choice's number."""
    texts, examples = [], {}
    for part in parts:
        if not isinstance(part, Selector):
            is_sign = part == "#" and innermost and innermost.is_numeric
            texts.append("'#'" if is_sign else str(part))
        elif part.offset and innermost not in (part, None):
            raise LecaError("its ICU plural with an offset holds a further choice")
        else:
            texts.append("#" if part == innermost else f"{{{part.name}, number}}")
            if isinstance(value := values.get(part), int):
                examples[texts[-1]] = value - part.offset
    text = "".join(texts)
    for selector, value in values.items():
        if isinstance(value, int):
            for name in re.findall(argument_pattern(selector), text):
                examples.setdefault(name, value)
    return Sentence(text, examples, values)


def argument_pattern(selector: Selector) -> str:
    return rf"\{{\s*{re.escape(selector.name)}\s*(?:,\s*number[^{{}}]*)?\}}"


def _cases(
    parts: Sequence[Part], selector: Selector, languages: tuple[str, str], adds_forms: bool
) -> dict[str, int | str]:
    """The keys to write, each with a value that leads to it."""
    keys = keys_of(parts, selector)
    if not selector.is_numeric:
        return {key: key for key in keys}

    def shows_number(value: int) -> bool:
        return bool(sentence_for(parts, {selector: value}, languages[0]).examples)

    one = 1 + selector.offset
    categories = open_categories(keys, selector, languages[1])
    # French has "one" for 0 too, and Russian for 21. "One file" would be untrue there.
    is_shared = any(one in values and len(values) > 1 for values in categories.values())
    if adds_forms and is_shared and not shows_number(one) and shows_number(MANY):
        keys.append(f"={one}")
        categories = open_categories(keys, selector, languages[1])
    cases: dict[str, int | str] = {
        key: int(key[1:]) if key[1:10].isdecimal() and len(key) <= 10 else key
        for key in keys
        if key[0] == "="
    }
    for category, values in categories.items():
        numbers = {value - selector.offset for value in values or categories.get("few", set())}
        if adds_forms or category in keys:
            cases[category] = example_count(numbers) + selector.offset
    return cases


def as_sentences(
    parts: Sequence[Part], languages: tuple[str, str], adds_forms: bool = True
) -> list[str | Sentence]:
    """The same message as syntax and whole sentences, with the target's plural categories."""
    found: list[str | Sentence] = []
    sentences = 0
    # Where "one" is left with only 0, as in French beside "=1", a model must see 1 for a singular.
    zeros = {
        selector
        for selector in {choice.selector for choice in choices_in(parts)}
        if adds_forms
        and selector.kind == "plural"
        and 0 in numbers_by_category(languages[1]).get("one", ())
        and f"={selector.offset}" not in keys_of(parts, selector)
    }

    def add(parts: Sequence[Part], values: Values, innermost: Selector | None) -> None:
        nonlocal sentences
        selectors = [part.selector for part in parts if isinstance(part, Choice)]
        if not selectors:
            if (sentences := sentences + 1) > _MOST_SENTENCES:
                raise LecaError(f"its ICU choices make more than {_MOST_SENTENCES} sentences")
            ones = {each: each.offset + 1 for each in zeros if values.get(each) == each.offset}
            found.append(_sentence(parts, {**values, **ones}, innermost))
            return
        # The # of a plural with an offset has no other spelling, so that one goes inside.
        selector = min(selectors, key=lambda each: (each.kind != "select", each.offset))
        is_java = selector.kind == "choice"
        offset = f" offset:{selector.offset}" * bool(selector.offset)
        found.append(f"{{{selector.name}, {selector.kind},{offset}")
        for index, (key, value) in enumerate(
            _cases(parts, selector, languages, adds_forms).items()
        ):
            found.append("|" * bool(index) + key if is_java else f" {key} {{")
            chosen = {**values, selector: value}
            add(list(_chosen(parts, chosen, languages[0])), chosen, selector)
            found.append("" if is_java else "}")
        found.append("}")

    for stretch in _stretches(parts) if adds_forms else [parts]:
        add(stretch, {}, None)
    return found


def _stretches(parts: Sequence[Part]) -> Iterator[Sequence[Part]]:
    """Parts whose choices need not be multiplied with each other: as a rule, sentences."""
    choices = [part for part in parts if isinstance(part, Choice)]
    outside = "".join(part for part in parts if isinstance(part, str))
    if any(each.selector.kind == "choice" for each in choices) and re.search("[#<|]", outside):
        raise LecaError("the text around its choice has a sign that no branch can hold")
    stretch: list[Part] = []
    # A pair of tags must end in the branch in which it began.
    may_cut = len(choices) > 1 and not re.search("[<\U000f0000-\U0010ffff]", outside)
    for part in parts:
        if may_cut and isinstance(part, str) and (end := _SENTENCE_END.search(part)):
            yield from ([*stretch, part[: end.start()]], [end[0]])
            stretch, part = [], part[end.end() :]
        stretch.append(part)
    yield stretch

"""Lessons on the text itself: what documents and software have, and parallel corpora lack."""

from __future__ import annotations

import random
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache

from unicode_rbnf import RbnfEngine

from leca.data.lessons.corpus import Corpus
from leca.data.lessons.made_up_words import stand_in
from leca.data.lessons.pair import Link, Pair, Side
from leca.languages import language_of
from leca.terms.protected import Protected, protected_spans
from leca.text.edits import Edited

_FINAL_MARK = re.compile(r"\s*[.!?。！？]$")
_ENGLISH_NUMBER = re.compile("two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty")
_TAG_NAMES = ("b", "i", "u", "em", "strong", "span", "code", "a", "g", "ph")
_QUOTES = ('""', '""', '""', "''", "()", "[]")
_LONGEST_HEADING = 6
_PLACEHOLDERS, _COUNT = ("printf", "braces"), re.compile(r"(?i)^%.*d$|count|num|total")


def rewrite_text(pair: Pair, corpus: Corpus, rng: random.Random) -> Pair:
    # A text without a final mark may be a heading already.
    if rng.random() < 0.04 and _FINAL_MARK.search(pair.source.gaps[-1]):
        pair = _heading(pair, corpus, rng) or pair
    for share, lesson in _LESSONS:
        if rng.random() < share:
            lesson(pair, corpus, rng)
    return pair


def with_stand_ins(source: str, target: str, rng: random.Random) -> tuple[str, str]:
    """Mostly, the made-up acronyms and numbers that a model gets in the place of placeholders."""
    sides = [[s for s in protected_spans(t) if s.kind in _PLACEHOLDERS] for t in (source, target)]
    texts = [sorted(span.text for span in spans) for spans in sides]
    if not texts[0] or texts[0] != texts[1] or rng.random() < 0.2:
        return source, target
    names: dict[str, list[str]] = defaultdict(list)
    for text in texts[0]:
        is_count = _COUNT.search(text) and rng.random() < 0.7
        names[text].append(str(rng.randint(21, 99)) if is_count else stand_in(rng))

    def replaced(text: str, spans: list[Protected]) -> str:
        own = {placeholder: iter(each) for placeholder, each in names.items()}
        return Edited(text, [(s.start, s.end, next(own[s.text])) for s in spans]).text

    return replaced(source, sides[0]), replaced(target, sides[1])


def _heading(pair: Pair, corpus: Corpus, rng: random.Random) -> Pair | None:
    """A single word or, since that is usually its subject, the start of the sentence."""
    words = [link for link in pair.links if corpus.are_rare(*pair.words(link))]
    if rng.random() < 0.4:
        for link in words:
            start = pair.grown(pair.links.index(link), _LONGEST_HEADING)
            if start.source[0] == start.target[0] == 0 and len(start.source) > 1:
                links = pair.links[: pair.links.index(link) + 1]
                sides = (pair.source, start.source.stop), (pair.target, start.target.stop)
                cut = (Side(side.words[:end], ["", *side.gaps[1:end], ""]) for side, end in sides)
                if pair.is_noun(link.target[0]):
                    return Pair(next(cut), next(cut), links)
    # "Add" is not "Fügen": a verb may be only the half of one whose particle comes later.
    has_particle = any(map(language_of(corpus.languages[1]).is_particle, pair.target.words))
    whole_words = (link for link in words if not has_particle or pair.is_noun(link.target[0]))
    usual = [pair.words(link) for link in whole_words if pair.words(link) in corpus.usual]
    if not usual:
        return None
    source, target = rng.choice(usual)
    if corpus.lemma(source, 0) == source and " " not in source:
        target = corpus.lemma(target)
    if rng.random() < 0.7:
        source, target = (text[0].upper() + text[1:] for text in (source, target))
    whole = range(1)
    return Pair(Side([source], ["", ""]), Side([target], ["", ""]), [Link(whole, whole)])


def _no_final_mark(pair: Pair, corpus: Corpus, rng: random.Random) -> None:
    sides = pair.source, pair.target
    if all(_FINAL_MARK.search(side.gaps[-1]) for side in sides):
        for side in sides:
            side.gaps[-1] = _FINAL_MARK.sub("", side.gaps[-1])


def _numbers(pair: Pair, corpus: Corpus, rng: random.Random) -> None:
    """Other numbers, so that the model reads digits and number words, and does not recall them."""
    for link in pair.links:
        source, target = pair.words(link)
        is_count = _ENGLISH_NUMBER.fullmatch(source) and rng.random() < 0.6
        if link.is_word and (is_count or (source == target and source.isdecimal())):
            alone = pair.source.stands_alone(link.source[0])
            if source != "1" and alone and pair.target.stands_alone(link.target[0]):
                pair.replace(link, *_number(0 if is_count else len(source), corpus, rng))


def _number(digits: int, corpus: Corpus, rng: random.Random) -> tuple[str, str]:
    """With `digits` digits, so that a year stays one, or else of any size."""
    if digits:
        number = str(rng.randrange(max(2, 10 ** (min(digits, 12) - 1)), 10 ** min(digits, 12)))
        return number, number
    if rng.random() < 0.5:
        with suppress(ValueError):  # A language without rules for spelling numbers.
            value = rng.randint(11, 99) * rng.choice([1, 1, 1, 1, 1000])
            source, target = (_speller(code).format_number(value).text for code in corpus.languages)
            return source, target
    value = rng.randrange(2, 10 ** rng.randint(1, 4)) * 10 ** rng.choice([0, 0, 0, 1, 2, 3])
    number = rng.choice([f"{value}", f"{value}", f"{value:,}", f"{value / 100:,.2f}"])
    separators = (
        rules.group_mark.replace("\u202f", " ") + rules.decimal_mark
        for rules in map(language_of, corpus.languages)
    )
    source, target = (number.translate(str.maketrans(",.", marks)) for marks in separators)
    return source, target


@cache
def _speller(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(language_of(language).code)


def _capitals(pair: Pair, corpus: Corpus, rng: random.Random) -> None:
    """As on a sign."""
    if len(pair.source.words) <= _LONGEST_HEADING and not protected_spans(pair.source.text):
        for side in (pair.source, pair.target):
            side.words = [word.upper() for word in side.words]
        pair.links.clear()  # Nothing knows the lemmas of these words.


def _names(pair: Pair, corpus: Corpus, rng: random.Random) -> None:
    """Unknown names must come through, whether or not a glossary lists them."""
    made: dict[str, str] = {}
    for link in pair.links:
        if link.is_word and pair.is_name(link) and corpus.are_rare(*pair.words(link)):
            old = pair.words(link)[0]
            if old not in made:
                made[old] = corpus.maker(1, rng).name() if len(made) < 2 else old
            pair.replace(link, made[old], made[old])


def _placeholders(pair: Pair, corpus: Corpus, rng: random.Random) -> None:
    """In the place of names, numbers and nouns, in the same order on both sides."""
    links = [
        link
        for link in pair.links
        if link.is_word
        and pair.source.stands_alone(link.source[0])
        and corpus.are_rare(*pair.words(link))
        and (pair.is_name(link) or pair.is_noun(link.target[0]) or pair.words(link)[0].isdecimal())
    ]
    chosen = sorted(rng.sample(range(len(links)), min(len(links), rng.choice([1, 1, 2, 3]))))
    maker, done = corpus.maker(0, rng), -1
    for number, link in enumerate((links[index] for index in chosen), 1):
        if link.target[0] > done:
            placeholder, done = maker.placeholder(number), link.target[0]
            pair.replace(link, placeholder, placeholder)
            pair.links.remove(link)  # No term is drawn from it.
    if rng.random() < 0.1:
        ending = " " + maker.emoji() * rng.choice([1, 1, 2, 3])
        for side in (pair.source, pair.target):
            side.gaps[-1] += ending


def _tags(pair: Pair, corpus: Corpus, rng: random.Random) -> None:
    """Around linked words, or around everything. No two pairs of tags cross."""
    taken: list[Link] = []
    for number in range(1, rng.choice([2, 2, 3, 4]) if pair.links else 0):
        link = pair.grown(rng.randrange(len(pair.links)), rng.randint(0, 3))
        if not corpus.are_rare(*pair.words(link)) and rng.random() < 0.7:
            continue
        if not any(set(link.source) & set(other.source) for other in taken):
            taken.append(link)
            marks = _tag(number, corpus, rng)
            pair.source.enclose(link.source, *marks)
            pair.target.enclose(link.target, *marks)
    if rng.random() < 0.12:
        opening, closing = _tag(len(taken) + 1, corpus, rng)
        if rng.random() < 0.4:
            opening, closing = rng.choice([("", "<br/>"), (f'<x id="{rng.randint(1, 9)}"/>', "")])
        for side in (pair.source, pair.target):
            side.gaps[0] = opening + side.gaps[0]
            side.gaps[-1] += closing


def _tag(number: int, corpus: Corpus, rng: random.Random) -> tuple[str, str]:
    if rng.random() < 0.1:
        mark = rng.choice(["**", "*", "_"])
        return mark, mark
    name = rng.choice(_TAG_NAMES) if rng.random() < 0.65 else corpus.maker(0, rng).identifier()
    attribute = f' id="{number}"' if name in ("g", "a") and rng.random() < 0.6 else ""
    return f"<{name}{attribute}>", f"</{name}>"


def _quotes(pair: Pair, corpus: Corpus, rng: random.Random) -> None:
    """After a quote a word has no space before it, and so is cut differently from a term."""
    places = [i for i, link in enumerate(pair.links) if corpus.are_rare(*pair.words(link))]
    if places:
        link, marks = pair.grown(rng.choice(places), rng.randint(0, 1)), rng.choice(_QUOTES)
        pair.source.enclose(link.source, *marks)
        pair.target.enclose(link.target, *marks)


#: Each with the share of pairs that it is tried on.
_LESSONS = (
    (0.15, _no_final_mark),
    (0.01, _capitals),
    (0.5, _numbers),
    (0.15, _names),
    (0.07, _placeholders),
    (0.07, _tags),
    (0.04, _quotes),
)

"""Where German puts a term other than in a word of its own: compounds, and verbs that split."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from leca.terms.forms import is_form, likely_forms
from leca.terms.gender import article_of
from leca.terms.lemmas import listed_lemma
from leca.text.words import Span

_SHORTEST_PART, _LONGEST_WORD = 3, 64
#: What may stand between the parts of a compound.
_LINKS = ("", "s", "n", "en", "es", "e", "er")
#: Prefixes that leave their verb, as in "legt … an".
_PARTICLE = (
    "ab an auf aus bei bereit dar durch ein empor entgegen fehl fern fest fort frei gegenüber heim "
    "her herab heran herauf heraus herbei herein herüber herum herunter hervor hin hinauf hinaus "
    "hinein hinunter hinzu hoch los mit nach nieder sicher statt teil um unter über vor voran "
    "voraus vorbei wahr weg weiter wieder wiederher zu zurecht zurück zusammen zwischen"
)
PARTICLES = _PARTICLE.split()
#: Listed words that make a new word, not a compound: "Vorteil" is no "Teil".
_AFFIX = "ant aus auf bar bei chen ein ent gen haft lein los mit nach sam schaft tum ver vor zer"
_AFFIXES = frozenset(_AFFIX.split())
_INFINITIVE = re.compile(r"[^\W\d_]{2,}(en|ern|eln)|\w*(tun|sein)")
_CLAUSE_END = r"(?=\s*(?:[^\w\s-]|$|(?:und|oder|als|wie|aber|sowie|bzw)\b))"


def is_verb(lemma: str) -> bool:
    return lemma.islower() and _INFINITIVE.fullmatch(lemma) is not None


def feminine_plural(noun: str) -> str | None:
    """A feminine noun has no endings in the singular, so its first other form is its plural."""
    forms = (
        likely_forms(noun, "de")[1:] if noun.isalpha() and article_of(noun, "de") == "die" else ()
    )
    return next((form for form in forms if listed_lemma(form, "de")), None)


def parts_of_compound(word: str, noun: str, before_hyphen: bool) -> Iterator[Span]:
    """Where in `word` a form of `noun` stands, if all else in it is listed words."""
    lower, stem = word.lower(), noun.lower()
    if len(lower) != len(word) or len(word) > _LONGEST_WORD or len(stem) < _SHORTEST_PART:
        return
    lemma = listed_lemma(word, "de") or word
    if is_verb(lemma):
        return
    modifiers = {stem + link for link in _LINKS} | {stem.removesuffix("e")}
    for start in range(len(word) - _SHORTEST_PART + 1):
        if lower[start] not in (stem[0], "ä", "ö", "ü") or (start and not _is_words(lower[:start])):
            continue
        for end in range(start + _SHORTEST_PART, len(word) + 1):
            part, rest = lower[start:end], lower[end:]
            inflected = is_form(part.capitalize(), stem.capitalize(), "de")
            if rest:
                is_ending = len(lemma) - end < _SHORTEST_PART  # "Autoren" is "Autor" and "en".
                fits = (inflected or part in modifiers) and not is_ending and _is_words(rest, True)
            else:  # A noun has a capital: there is no "Ende" in "laufende".
                fits = word[0].isupper() and (inflected or (before_hyphen and part in modifiers))
            if fits:
                yield start, end
                break


@lru_cache(2**14)
def _is_words(text: str, last: bool = False) -> bool:
    """Whether `text` is one or more listed words. Unless it is `last`, a link may end it."""
    if len(text) < _SHORTEST_PART or text in _AFFIXES:
        return False
    linked = list(map(text.removesuffix, _LINKS))
    # "Erdkugel" has "Erde", but "Anklage" has no "Anke": so short a word must be a known noun.
    with_e = text.removesuffix("s") + "e"
    if len(with_e) > _SHORTEST_PART + 1 or article_of(with_e.capitalize(), "de"):
        linked.append(with_e)
    return any(map(_is_word, [text] if last else linked)) or any(
        _is_words(text[:cut]) and _is_word(text[cut:])
        # Short parts would add up to any word.
        for cut in range(_SHORTEST_PART + 1, len(text) - _SHORTEST_PART)
    )


def _is_word(text: str) -> bool:
    if len(text) < _SHORTEST_PART or text in _AFFIXES:
        return False
    if len(text) == _SHORTEST_PART:  # Nearly any three letters are listed, as some name.
        return bool(article_of(text.capitalize(), "de")) or listed_lemma(text, "de") == text
    return bool(listed_lemma(text.capitalize(), "de") or listed_lemma(text, "de"))


def verb_form(word: str, verb: str, following: str) -> str | None:
    """How `verb` is written, if `word` is it in a way that `is_form` does not know.

    `following` is the rest of the text, in which a separated particle may end the clause.
    """
    if word[0].isupper() and word.lower() in (verb, verb + "s"):  # "das Teilen"
        return word
    for particle in PARTICLES:
        stem = verb.removeprefix(particle)
        if stem == verb or not is_verb(stem):
            continue
        joined = word.removeprefix(particle).removeprefix("zu")
        if word.startswith(particle) and is_form(joined, stem, "de"):
            return word
        ends_clause = rf"[^.!?;]*?(?<![\w-]){particle}{_CLAUSE_END}"
        if is_form(word, stem, "de") and re.match(ends_clause, following):
            return f"{word} … {particle}"
    return None

"""Which words are inflected forms of which.

The lemmatiser gives a word one lemma, but many have two: ``Karren`` is a lemma itself, and the
plural of ``Karre``. And a glossary has words that no dictionary has. Regular endings cover both.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from leca.terms.lemmas import has_lemmatiser, is_listed, listed_lemma
from leca.text.words import base_language, common_length

_SHORTEST_STEM = 3
_MOST_FORMS = 10

# Endings are written as the form's, a slash and the lemma's, with the commonest first. German nouns
# have their own under "De". These count for any word:
_ENDINGS = {
    "De": "en/e ern/er eln/el en/ s/",
    "de": "t/en et/en e/en te/en ete/en ten/en eten/en st/en est/en end/en "
    "ert/ern ere/ern erte/ern erten/ern elt/eln le/eln elte/eln elten/eln",
    "en": "ed/ ing/",
    "fr": "e/er é/er ez/er ent/er ée/er és/er ées/er ons/er ait/er ant/er",
}
# These would make ``Arbeiter`` a form of ``Arbeit``, so they count only for unlisted words:
_LOOSE_ENDINGS = {
    "De": "e/ es/ innen/in",
    "en": "s/ ses/s xes/x zes/z hes/h oes/o ies/y ed/e ied/y ing/e",
    "es": "s/ es/",
    "fr": "s/ e/ es/ x/ aux/al",
    "pt": "s/ es/",
}
#: Forms that the dictionary lists under another lemma.
_SECOND_LEMMAS = {
    "en": {"won": "win", "felt": "feel", "thought": "think", "lives": "life", "leaves": "leaf"}
}
_ADJECTIVE_ENDINGS = ("e", "en", "er", "es", "em")
_UMLAUTS = {"au": "äu", "a": "ä", "o": "ö", "u": "ü"}


def _endings(table: dict[str, str], word: str, language: str) -> list[list[str]]:
    key = "De" if language == "de" and word[:1].isupper() else language
    return [pair.split("/") for pair in table.get(key, "").split()]


def _lemma(word: str, language: str) -> str | None:
    """Outside German, a capital does not make another word."""
    if language != "de" and word.istitle() and (lemma := listed_lemma(word.lower(), language)):
        return lemma.capitalize()
    return listed_lemma(word, language)


@lru_cache(2**16)
def lemmas_of(word: str, language: str, homographs: bool = True) -> frozenset[str]:
    """What `word` may be a form of, itself included.

    With `homographs`, a listed word may also be a form of a word that the dictionary does not name.
    """
    language = base_language(language)
    lemma = _lemma(word, language)
    found = {word, lemma or word, _SECOND_LEMMAS.get(language, {}).get(word, word)}
    endings = _endings(_ENDINGS, word, language) if homographs or not lemma else []
    if lemma is None:
        endings += _endings(_LOOSE_ENDINGS, word, language)
    elif lemma != word:
        endings.append(["s", ""])  # French "vertes" is listed under "vert", not "verte".
    for ending, replacement in endings:
        stem = word.removesuffix(ending) + replacement
        if word.endswith(ending) and (len(stem) >= _SHORTEST_STEM or stem.isupper()):
            found.add(stem)
    if language == "de" and word.islower() and lemma != word:
        found.update(_behind_german_participle(word, lemma))
    if homographs and lemma and not lemma.endswith("n"):
        # A participle may be listed as a lemma, and as a form of its verb.
        found.add(_lemma(lemma, language) or lemma)
    return frozenset(found)


def _behind_german_participle(word: str, lemma: str | None) -> Iterator[str]:
    """``geteilte`` is a form of ``geteilt``, and so of ``teilen``."""
    for stem in {word.removesuffix(ending) for ending in _ADJECTIVE_ENDINGS}:
        if len(stem) >= _SHORTEST_STEM:
            yield from (stem, listed_lemma(stem, "de") or stem)
            if lemma is None and stem.endswith("t"):
                yield from (stem.removeprefix("ge")[:-1] + ending for ending in ("en", "n"))
    if word.startswith("ge") and lemma and lemma[:2] not in word:
        # The dictionary has some under a longer verb: "gegessen" under "weiteressen".
        yield from (lemma[start:] for start in range(2, len(lemma) - _SHORTEST_STEM))


def is_form(word: str, lemma: str, language: str) -> bool:
    """A plural such as ``Daten`` is no lemma, and its singular is no form of it."""
    if lemma in lemmas_of(word, language):
        return True
    if base_language(language) != "de" or (is_listed(word, "de") and is_listed(lemma, "de")):
        return False
    # An unlisted compound inflects as its last part does.
    recase = str.capitalize if lemma[0].isupper() else str.lower
    last = min(common_length(word, lemma), len(lemma) - _SHORTEST_STEM)
    return any(
        listed_lemma(recase(word[start:]), "de") == recase(lemma[start:])
        for start in range(2, last + 1)
    )


@lru_cache(2**12)
def likely_forms(phrase: str, language: str) -> tuple[str, ...]:
    """A few common forms, the phrase itself first. Its first and last words inflect."""
    if not has_lemmatiser(language):
        return (phrase,)
    language, words = base_language(language), phrase.split(" ")
    if len(words) == 1:
        return tuple(_forms_of_word(phrase, language)[:_MOST_FORMS])
    firsts, lasts = _forms_of_word(words[0], language), _forms_of_word(words[-1], language)
    if language == "de" and words[0].islower() and words[-1][0].isupper():
        stems = [words[0][: -len(e)] for e in _ADJECTIVE_ENDINGS if words[0].endswith(e)]
        firsts = [words[0], *(stem + e for stem in stems for e in _ADJECTIVE_ENDINGS)]
    ranks = sorted(product(range(len(firsts)), range(len(lasts))), key=sum)
    forms = (" ".join([firsts[i], *words[1:-1], lasts[j]]) for i, j in ranks)
    return tuple(dict.fromkeys(forms))[: 2 * _MOST_FORMS]


def _forms_of_word(lemma: str, language: str) -> list[str]:
    """Guess freely, and keep the guesses that the dictionary bears out."""
    if not lemma[-1:].isalpha():
        return [lemma]
    endings = _endings(_ENDINGS, lemma, language) + _endings(_LOOSE_ENDINGS, lemma, language)
    guesses = [lemma.removesuffix(old) + new for new, old in endings if lemma.endswith(old)]
    if language == "de":
        guesses = [*_german_guesses(lemma), *guesses]
    is_known = is_listed(lemma, language)
    forms = (
        guess
        for guess in guesses
        if is_form(guess, lemma, language) and (not is_known or _lemma(guess, language))
    )
    return list(dict.fromkeys([lemma, *forms]))


def _german_guesses(lemma: str) -> Iterator[str]:
    if lemma[0].isupper():
        stems = [lemma] + [
            new.join(lemma.rsplit(old, 1)) for old, new in _UMLAUTS.items() if old in lemma
        ]
        yield from (stem + end for stem in stems for end in ("", "e", "er", "en", "ern", "n"))
        return
    yield from (lemma + ending for ending in _ADJECTIVE_ENDINGS)
    if lemma.endswith("n"):  # Participles and zu-infinitives, with "ge" or "zu" at any place.
        stem = lemma[:-1].removesuffix("e")
        for cut in range(len(stem)):
            head, tail = stem[:cut], stem[cut:]
            guesses = [f"{head}ge{tail}{end}" for end in ("t", "et", "en")]
            yield from filter(lambda w: is_listed(w, "de"), [*guesses, f"{head}zu{lemma[cut:]}"])

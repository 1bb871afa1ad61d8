"""A verb's past participle: guessed by rule, and borne out by the dictionary."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from leca.languages.base import Language

_STRESSED_VOWEL = re.compile(r"(au|ei|ie|[aeiouäöü])(?=[^aeiouäöü]*(?:e[lnr])$)")
#: What a strong verb's vowel may become. The past tense has others, or these in other verbs.
_ABLAUTS = {"e": "oe", "i": "uo", "ie": "o", "ei": ("ie", "i")}
_TAKES_NO_GE = re.compile(r"(be|emp|ent|er|ge|miss|ver|zer).{4}|.*ieren$")
#: Prefixes that mostly do not leave their verb, which then takes no ge- either.
_MAY_STAY = ("über", "unter", "wieder")
_IRREGULAR = {
    "bringen": "bracht", "denken": "dacht", "gehen": "gangen", "nehmen": "nommen",
    "schließen": "schlossen", "stehen": "standen", "treffen": "troffen", "ziehen": "zogen",
    "greifen": "griffen", "schneiden": "schnitten", "kennen": "kannt", "nennen": "nannt",
}  # fmt: skip


def participle_of(verb: str, particles: Iterable[str], german: Language) -> str | None:
    prefixes = sorted((p for p in particles if verb.startswith(p)), key=len, reverse=True)
    for prefix in (*prefixes, ""):
        rest = verb.removeprefix(prefix)
        for stem in _participle_stems(rest) if german.is_infinitive(rest) else ():
            guesses = [prefix + "ge" + stem]
            if prefix in _MAY_STAY or _TAKES_NO_GE.match(rest):
                guesses.insert(0, prefix + stem)
            # A participle can be declined, unlike the present tense that may look the same.
            start = 0 if prefix in _MAY_STAY else len(prefix)
            declined = (g for g in guesses if german.is_listed(g[start:] + "em"))
            if found := next(declined, None):
                return found
    return None


def _participle_stems(verb: str) -> Iterator[str]:
    """Without ge-."""
    yield from (
        verb.removesuffix(old) + new for old, new in _IRREGULAR.items() if verb.endswith(old)
    )
    stem = verb.removesuffix("n").removesuffix("e")
    yield from (stem + "t", stem + "et")
    if vowel := _STRESSED_VOWEL.search(verb):
        for new in _ABLAUTS.get(vowel[0], ()):
            yield verb[: vowel.start()] + new + verb[vowel.end() :]
    yield verb

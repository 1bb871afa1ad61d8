"""Whether a German text says *du* or *Sie* to its reader."""

from __future__ import annotations

import re

from leca.languages.base import Address, Language, any_word, word_set

_INFORMAL = any_word("du|dich|dir|dein(?:e[mnrs]?|s)?|euch|euer|eure[mnrs]?")
#: As a sentence's first word, "Sie" before a verb in the singular is "she", and "Ihr" may be "her".
_FORMAL = re.compile(r"\b(?:Sie\b(?! \w+(?<![nd])\b)|Ihnen)|[\w,] (?:Sie|Ihr(?:e[mnrs]?)?)\b")
_CLAUSE_START = re.compile(
    r"(?:^|[.!?:,–] |\bund |\boder )(?:[Bb]itte )?(\w+)(?=,? (\w+)|[.!]| \W)"
)
_IRREGULAR_IMPERATIVES = word_set(
    "befiehl brich empfiehl gib hilf iss lass lies miss nimm sei sieh sprich stiehl triff tritt tu "
    "übernimm vergiss versprich wirf"
)
#: Words that follow a command, but hardly a noun that looks like one: "Suche es", "Suche läuft".
_AFTER_COMMAND = word_set(
    "alle andere bitte das deine dem den die diese diesen dieses ein eine einen es etwas ihm ihn "
    "mich mir nicht nie niemals sicher sie uns"
)
_SUBJECTS = word_set("ich er man Sie wir")


def address_of(text: str, german: Language) -> Address | None:
    if _INFORMAL.search(text):
        return "informal"
    if _FORMAL.search(text):
        return "formal"
    commands = (
        _is_command(word, following, german) for word, following in _CLAUSE_START.findall(text)
    )
    return "informal" if re.search(r"[.!]", text) and any(commands) else None


def formal_words(text: str) -> list[str]:
    """Only those that cannot be anything else, as a sentence's first word can."""
    return re.findall(r"(?<=[\w,] )(?:Sie|Ihnen|Ihr(?:e[mnrs]?)?)\b", text)


def _is_command(word: str, following: str, german: Language) -> bool:
    """Whether it is an imperative in the singular: a verb's stem, with or without an e."""
    lower = word.lower()
    if following in _SUBJECTS:
        return False
    if lower in _IRREGULAR_IMPERATIVES:
        return True
    verbs = [lower + "en"]
    if lower.endswith("e"):  # wähle, ändere, wandle
        verbs = [lower + "n", lower[:-1] + "n", lower[:-2] + "eln"]
    verb = next((v for v in verbs if german.listed_lemma(v) == v and german.is_infinitive(v)), None)
    if verb is None or german.is_function_word(lower):
        return False
    is_noun_too = german.listed_lemma(lower.capitalize()) not in (None, verb)
    return following in _AFTER_COMMAND or not (is_noun_too or word.islower())

"""A term's part of speech and gender: reading them, and telling whether an entry fits its place."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from leca.languages import Language
from leca.languages.base import GENDERS

#: The names of the fields that give them, as their letters in lowercase.
FIELDS = {
    "part of speech": "pos|partofspeech|word(class|type)|wortart|catégoriegrammaticale",
    "gender": "(grammatical)?gender|genus|geschlecht",
}
#: A gender also says that the term is a noun.
_LABELS = {
    "masculine": "n?m|masc(ulin(e|um)?)?|mask(ulin(um)?)?|männlich|der",
    "feminine": "n?f|fem(inin(e|um)?)?|fém(inin)?|weiblich|die",
    "neuter": "nt|neut(er|r(um|al|e))?|sächlich|das",
    "noun": "(proper)?noun|subst(antiv)?|nomen|nom",
    "verb": "v[bti]?|verbe?",
    "adjective": "adj(ective|ektiv|ectif)?",
}
LABELS = tuple(_LABELS)
#: A bare "n" is a noun or a neuter one. In a note, the file's other notes tell which.
NOUN_OR_NEUTER = "n"
_NOTE = re.compile(r" [(\[{]([^()\[\]{}]{1,20})[)\]}]$")


@lru_cache(1024)
def label_of(value: str, field: str = "") -> str:
    """One of `LABELS`, or nothing. `field` is one of `FIELDS`, or nothing for a note."""
    found = set()
    for word in re.split(r"[\s,;/]+", value.lower().replace(".", "").strip()):
        if word == NOUN_OR_NEUTER:
            found.add({"gender": "neuter", "part of speech": "noun"}.get(field, word))
        else:
            found.add(next((n for n, words in _LABELS.items() if re.fullmatch(words, word)), ""))
    genders = found.intersection(GENDERS)
    if genders and found - genders <= {"noun", NOUN_OR_NEUTER}:  # "n. f.", or "m/f"
        return genders.pop() if len(genders) == 1 else "noun"
    return found.pop() if len(found) == 1 else ""


def most_telling(labels: Iterable[str]) -> str:
    """A gender says more than "noun" does."""
    return max(labels, key=lambda label: (label in GENDERS, bool(label)), default="")


def noted(term: str) -> tuple[str, str]:
    """``Wagen (m)`` as the term and its label. The V of ``Voltage (V)`` is no verb."""
    note = _NOTE.search(term)
    label = label_of(note[1]) if note and not note[1].isupper() else ""
    return (term[: note.start()], label) if note and label else (term, "")


def fits(target: str, labels: set[str], usage: str | None, language: Language) -> bool:
    """Whether a target can translate a word that is used as a "verb" or as a "noun"."""
    if usage is None:
        return True
    kinds: set[bool | None] = {label == "verb" for label in labels} or {language.is_verb(target)}
    return kinds != {usage != "verb"}

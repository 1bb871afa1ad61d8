"""What a glossary says about a term. Tables and XML name these fields alike."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from leca.terms.glossary import grammar


class Status(IntEnum):
    """Where several fields speak of one term, the highest counts."""

    ADMITTED = 0
    PREFERRED = 1
    UNTRANSLATED = 2
    #: Such a term is neither forced nor avoided.
    DOUBTFUL = 3
    FORBIDDEN = 4


class Rated(NamedTuple):
    text: str
    status: Status = Status.ADMITTED
    #: The value that gave it this status.
    value: str = ""
    #: Its part of speech or its gender.
    label: str = ""

    def described(self, field: str, value: str, is_certain: bool = True) -> Rated:
        """With what one of `FIELDS` says. Unless `is_certain`, that may be about another term."""
        if field in grammar.FIELDS:
            label = grammar.label_of(value, field) if is_certain or field != "gender" else ""
            return self._replace(label=grammar.most_telling([self.label, label]))
        status = status_of(field, value)
        status = status if is_certain else min(status, Status.DOUBTFUL)
        return self._replace(status=status, value=value.strip()) if status > self.status else self


#: The names of each kind of field, as their letters in lowercase.
FIELDS = {
    "status": "(target|term|usage|administrative)?status|normativeauthorization|evaluation",
    "forbidden": "(is)?(forbidden|deprecated|prohibited|obsolete)|donotuse|verboten|veraltet",
    "preferred": "(is)?preferred|bevorzugt",
    "keep": "dnt|donottranslate|(un|non)translatable|readonly|nichtübersetzen",
    "translatable": "translat(e|able)|translationneeded",
    "flags": "(weblate)?flags",
    "usage": "usage",
    "note": "(usage)?notes?|comments?|kommentar|anmerkung|hinweis",
    **grammar.FIELDS,
}
#: What yes and no mean in a field that takes them.
_SWITCHES = {
    "forbidden": (Status.FORBIDDEN, Status.ADMITTED),
    "preferred": (Status.PREFERRED, Status.ADMITTED),
    "keep": (Status.UNTRANSLATED, Status.ADMITTED),
    "translatable": (Status.ADMITTED, Status.UNTRANSLATED),
}
_YES = {"1", "x", "y", "yes", "true", "ja", "wahr", "oui", "vrai", "是", "✓", "✔"}
_NO = {"0", "-", "n", "no", "false", "nein", "falsch", "non", "faux", "否"}
_FORBIDDING = (
    "deprecated|superseded|forbidden|obsolete|rejected|prohibited|banned|outdated|blacklisted|avoid"
    "|(do not|don t|never) use|not ?(recommended|allowed|permitted)|verboten|veraltet|abgelehnt"
    "|gesperrt|unzulässig|nicht (verwenden|benutzen|empfohlen|erlaubt|zulässig)|interdit|禁用"
)
_NEGATED = re.compile(f"(not|non|no longer|nicht|nicht mehr) ({_FORBIDDING})")
#: "Deprecated since 2020" is about this term, but "Avoid: Karre" is about another.
_FORBIDS = re.compile(rf"({_FORBIDDING})\b(\W*$| ?[,;.(]| (since|as of|seit) )", re.I)
#: Tried in order on a whole value. Phrase counts a new term as a valid translation.
_WORDS = {
    Status.FORBIDDEN: _FORBIDDING,
    Status.PREFERRED: "preferred|recommended|bevorzugt|empfohlen|vorzugsbenennung|首选",
    Status.UNTRANSLATED: "dnt|do not translate|(un|non ?)translatable|read only|nicht übersetzen",
    Status.ADMITTED: "|admitted|allowed|permitted|approved|accepted|valid(ated)?|active|current|new"
    "|ok|final(ized)?|confirmed|verified|reviewed|translated|standard(ized)?|legal|regulated"
    "|erlaubt|zulässig|zugelassen|freigegeben|genehmigt|gültig|geprüft",
}


def says_something(field: str, value: str) -> bool:
    """Most fields of most rows do not, and those rows are read faster."""
    return bool(
        grammar.label_of(value, field) if field in grammar.FIELDS else status_of(field, value)
    )


def status_of(field: str, value: str) -> Status:
    """What `value` says in a field of this kind, one of `FIELDS`."""
    if field not in ("usage", "note"):
        return _listed_status(field, value)
    if not _FORBIDS.match(value.strip()):  # These are free text.
        return Status.ADMITTED
    return Status.FORBIDDEN if field == "usage" else Status.DOUBTFUL  # A note may mean the source.


@lru_cache(1024)
def _listed_status(field: str, value: str) -> Status:
    value = value.strip().lower()
    if field in _SWITCHES and value:
        yes, no = _SWITCHES[field]
        return yes if value in _YES else no if value in _NO else Status.DOUBTFUL
    if _FORBIDS.match(value):
        return Status.FORBIDDEN
    # Most of Weblate's flags are about its own checks.
    unknown = Status.ADMITTED if field == "flags" else Status.DOUBTFUL
    return max(
        next((status for status, words in _WORDS.items() if re.fullmatch(words, part)), unknown)
        for part in map(_plain, re.split("[,;]", value))
    )


def _plain(value: str) -> str:
    """``deprecated`` for ``deprecatedTerm-admn-sts``, and ``allowed`` for ``not deprecated``."""
    words = re.sub(r"[\s_'’.!-]+", " ", value).strip()
    words = re.sub("( ?term)?( admn sts)?$", "", words)
    return "allowed" if _NEGATED.fullmatch(words) else words

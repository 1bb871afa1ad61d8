"""The language that a translation's path names: ``fr.json``, ``values-fr/``, ``app_fr.arb``."""

from __future__ import annotations

import os
import re
from pathlib import Path

from leca.terms.glossary.languages import Language, given_language, language_named

#: Two letters, with any script or region. Android writes an ``r`` before the region.
_CODE = r"([a-z]{2}(?:[_-](?:r?[A-Z]{2}|[A-Z][a-z]{3}))*)"
_WHOLE = re.compile(rf"^(?:values-)?{_CODE}$")
_FIRST, _LAST = re.compile(rf"^{_CODE}[._-]"), re.compile(rf"[._-]{_CODE}$")
#: In a path these mean a language. Other codes are often words or initials: my, to, hr, ml.
_USUAL = re.compile(
    "ar|bg|cs|da|de|el|en|es|et|fa|fi|fr|hu|it|ja|ko|lt|lv|nb|nl|pl|pt|ro|ru|sk|sl|sv|vi|zh"
)
#: By convention, these name the translation's language, and not the source's.
_NAMED_BY_LANGUAGE = ("po", "android", "properties", "folder")


def language_of_path(source: Path, translation: Path, format_: str | None, own: str) -> str | None:
    """The one language that only the translation's path names.

    `format_` is None for lines, and ``folder`` for one of many files. `own` is the source's
    language. An unusual code counts only where the format or the source's path leads us to expect
    a language.
    """
    source, translation = (Path(os.path.abspath(path)) for path in (source, translation))
    had, has = _named(source, translation, format_), _named(translation, source, format_)
    names_own = any(each.code == given_language(own).code for each in had)
    is_expected = format_ in _NAMED_BY_LANGUAGE or (names_own and format_ is not None)
    found = [each for each in has - had if is_expected or _is_usual(each)]
    return str(found[0]) if len(found) == 1 else None


def is_other_language(folder: str, own: str) -> bool:
    """Whether a folder's name surely is that of a language, and not of `own`."""
    languages = _languages(_WHOLE.findall(folder))
    return any(_is_usual(each) and each.code != given_language(own).code for each in languages)


def _is_usual(language: Language) -> bool:
    return bool(language.variant or _USUAL.fullmatch(language.code))


def _named(path: Path, other: Path, format_: str | None) -> set[Language]:
    """By its name, and by those of the folders that do not hold `other` too."""
    folders = (folder.name for folder in path.parents if folder not in other.parents)
    codes = [code for name in (*folders, path.stem) for code in _WHOLE.findall(name)]
    # A corpus has its language as its extension. After a name, mt means machine translation.
    for name in (path.stem, path.name) if format_ is None else (path.stem,):
        codes += (code for code in _LAST.findall(name) if code != "mt")
    # That is fr_app beside en_app, but not my_app beside app.
    if _FIRST.match(other.stem) and _FIRST.sub("", path.stem) == _FIRST.sub("", other.stem):
        codes += _FIRST.findall(path.stem)
    return _languages(codes)


def _languages(codes: list[str]) -> set[Language]:
    return set(filter(None, (language_named(code.replace("-r", "-")) for code in codes)))

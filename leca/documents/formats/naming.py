"""The language that a translation's path names: ``fr.json``, ``values-fr/``, ``app_fr.arb``."""

from __future__ import annotations

import re
from pathlib import Path

from leca.terms.glossary.languages import language_named

#: Two letters, with any script or region. Android writes an ``r`` before the region.
_CODE = re.compile(r"(?:^|[._-])([a-z]{2})((?:[_-](?:r?[A-Z]{2}|[A-Z][a-z]{3}))*)$")
#: By convention, the source's file has no language in its name.
_UNNAMED_SOURCE = ("po", "android", "properties")


def language_of_path(source: Path, translation: Path, format_: str, language: str) -> str | None:
    """Many short names are some language's code, so the source's must name its `language` too."""
    had, has = _languages_in(source), _languages_in(translation)
    names_source = any(each.partition("-")[0] == language.partition("-")[0] for each in had)
    if not (names_source or format_ in _UNNAMED_SOURCE):
        return None
    return next((each for each in has if each not in had), None)


def _languages_in(path: Path) -> list[str]:
    """In its name, and then in those of its nearest folders."""
    names = (path.stem, *reversed(path.parent.parts[-2:]))
    codes = (found[1] + found[2].replace("-r", "-") for found in map(_CODE.search, names) if found)
    return [str(language) for language in map(language_named, codes) if language]

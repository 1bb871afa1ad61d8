"""The language that a translation's path names: ``fr.json``, ``values-fr/``, ``app_fr.arb``."""

from __future__ import annotations

import os
import re
from pathlib import Path

from leca.terms.glossary.languages import Language, given_language, language_named

#: Two letters, with any script or region. Android writes an ``r`` before the region.
_CODE = r"([a-z]{2})((?:[_-](?:r?[A-Z]{2}|[A-Z][a-z]{3}))*)"
_IN_FILE, _FOLDER = (
    re.compile(rf"(?<![^._-]){_CODE}(?![^._-])"),
    re.compile(rf"^(?:values-)?{_CODE}$"),
)
#: By convention, the source's file has no language in its name.
_UNNAMED_SOURCE = ("po", "android", "properties")


def language_of_path(source: Path, translation: Path, format_: str | None, own: str) -> str | None:
    """The one language that only the translation's path names.

    Many short names are some language's code. So for most of the formats, unless `format_` is
    None, the source's path must name its `own` language too.
    """
    source, translation = (Path(os.path.abspath(path)) for path in (source, translation))
    had, has = _languages_in(source, translation), _languages_in(translation, source)
    names_own = any(each.code == given_language(own).code for each in had)
    if len(has - had) == 1 and (names_own or format_ in (None, *_UNNAMED_SOURCE)):
        return str((has - had).pop())
    return None


def _languages_in(path: Path, other: Path) -> set[Language]:
    """In its name, and in those of the folders that do not hold `other` too."""
    folders = (folder.name for folder in path.parents if folder not in other.parents)
    codes = _IN_FILE.findall(path.stem)
    codes += (code for name in folders for code in _FOLDER.findall(name))
    found = (language_named(code + variant.replace("-r", "-")) for code, variant in codes)
    return set(filter(None, found))

"""Entries from a termbase, which groups the terms of all its languages by concept."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from leca.errors import InputError
from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.languages import Language
from leca.terms.glossary.layout import Languages
from leca.terms.glossary.status import Rated

#: Its line, and its terms.
Concept = tuple[int, list[tuple[Language, Rated]]]


def gather_concepts(
    path: Path, concepts: Sequence[Concept], languages: Languages, into: Gathered
) -> None:
    found = {language for _, terms in concepts for language, _ in terms}
    meant = [language.among(found) for language in languages]
    if not meant[0] or not (meant[1] or into.options.keep_untranslated):
        names = ", ".join(sorted(map(str, found))) or "none"
        cause = f"has no {languages[bool(meant[0])]} terms; its languages are {names}"
        raise InputError(path, None, cause)
    if len(meant[1]) > 1:
        cause = f"has terms in {' and '.join(map(str, meant[1]))}; choose one with -t"
        raise InputError(path, None, cause)
    source, target = languages
    # Any region's spelling may turn up in a source, and so may a deprecated term.
    source_variants = {language for language in found if language.code == source.code} - set(
        meant[1]
    )
    # If no region was asked for, any region's term serves a concept that has no other.
    target_variants = {other for other in found if other.code == target.code and not target.variant}
    for line, terms in concepts:
        sources = [term for language, term in terms if language in source_variants]
        targets = [term for language, term in terms if language in meant[1] and term.text.strip()]
        targets = targets or [term for language, term in terms if language in target_variants]
        if any(term.status or term.label for _, term in terms):
            into.add_rated(line, sources, targets)
        else:  # Most concepts, so worth a short cut.
            into.add(line, [term.text for term in sources], [term.text for term in targets])

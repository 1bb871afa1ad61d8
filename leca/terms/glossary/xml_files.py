"""Entries from TBX 2, TBX 3 and TMX. Nothing is fetched, and no entity is expanded."""

from __future__ import annotations

import io
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from leca.errors import InputError
from leca.terms.glossary.entries import Gathered, is_deprecated
from leca.terms.glossary.languages import Language, language_named
from leca.terms.glossary.layout import Languages
from leca.text.safe_xml import guarded

_ROOTS = ("martif", "tbx", "TBX", "tmx")
_CONCEPTS = ("{*}termEntry", "{*}conceptEntry", "{*}entry", "{*}tu")
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_STATUSES = ("administrativeStatus", "usageStatus", "normativeAuthorization", "termStatus")
#: TMX keeps the original document's formatting codes in these.
_CODES = ("bpt", "ept", "it", "ph", "ut")


class _Term(NamedTuple):
    language: Language
    text: str
    status: str


def gather_xml(path: Path, content: bytes, languages: Languages, into: Gathered) -> None:
    concepts = list(_concepts(path, content))
    found = {term.language for _, terms, _ in concepts for term in terms}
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
    for line, terms, translatable in concepts:
        sources = [text for language, text, _ in terms if language in source_variants]
        translations = [term for term in terms if term.language in meant[1] and term.text.strip()]
        translations = translations or [term for term in terms if term.language in target_variants]
        targets, avoid = _by_status(translations)
        into.add(line, sources, targets if translatable else sources, avoid)


def _by_status(terms: list[_Term]) -> tuple[list[str], list[str]]:
    """The terms to use, and those to avoid."""
    if len(terms) == 1 and not terms[0].status:  # Most concepts, so worth a short cut.
        return [terms[0].text], []
    avoid = [term.text for term in terms if is_deprecated(term.status)]
    allowed = [term for term in terms if term.text not in avoid]
    preferred = [term for term in allowed if "preferred" in term.status] or allowed
    return [term.text for term in preferred], avoid


def _concepts(path: Path, content: bytes) -> Iterator[tuple[int, list[_Term], bool]]:
    """Each concept's line and terms, and whether it is to be translated."""
    from lxml import etree

    with guarded(path, content) as safely:
        elements = etree.iterparse(
            io.BytesIO(content), tag=_CONCEPTS, remove_comments=True, remove_pis=True, **safely
        )
        for _, concept in elements:
            yield concept.sourceline, *_read_concept(path, concept)
            concept.clear()
    if (root := _name(elements.root.tag)) not in _ROOTS:
        raise InputError(path, None, f"is XML with the root <{root}>, but neither TBX nor TMX")


@lru_cache(256)
def _name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def _read_concept(path: Path, concept: Any) -> tuple[list[_Term], bool]:
    """In one pass: a language precedes its terms, and a term its notes."""
    terms: list[_Term] = []
    language, translatable = None, concept.get("translate") != "no"
    for element in concept.iter():
        name = _name(element.tag)
        if name in ("langSet", "langSec", "tuv"):
            code = element.get(_LANG) or element.get("lang") or ""
            language = language_named(code) or Language(code.lower())
        elif name in ("term", "seg") and language:
            terms.append(_Term(language, _text(path, element), ""))
        elif element.text and (kind := element.get("type", name)):
            value = element.text.strip().lower()
            if kind in _STATUSES and terms and terms[-1].language == language:
                terms[-1] = terms[-1]._replace(status=f"{terms[-1].status} {value}")
            elif kind == "translatable" and value in ("no", "false"):
                translatable = False
    return terms, translatable


def _text(path: Path, element: Any) -> str:
    if len(element) == 0:
        return element.text or ""
    parts = [element.text or ""]
    for child in element:
        if not isinstance(child.tag, str):
            cause = f"uses the entity {child.text}, which is never expanded"
            raise InputError(path, element.sourceline, cause)
        parts += ["" if _name(child.tag) in _CODES else _text(path, child), child.tail or ""]
    return "".join(parts)

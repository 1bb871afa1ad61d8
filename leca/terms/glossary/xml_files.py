"""Entries from TBX 2, TBX 3, TMX and MultiTerm. Nothing is fetched, and no entity is expanded."""

from __future__ import annotations

import io
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from leca.errors import InputError
from leca.terms.glossary.concepts import Concept, gather_concepts
from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.header import field_named
from leca.terms.glossary.languages import Language, language_named
from leca.terms.glossary.layout import Languages
from leca.terms.glossary.status import Rated, says_something
from leca.text.safe_xml import guarded

_ROOTS = ("martif", "tbx", "TBX", "tmx", "mtf")
_CONCEPTS = ("{*}termEntry", "{*}conceptEntry", "{*}entry", "{*}tu", "{*}conceptGrp")
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
#: TMX keeps the original document's formatting codes in these.
_CODES = ("bpt", "ept", "it", "ph", "ut")
_Term = tuple[Language, Rated]


def gather_xml(path: Path, content: bytes, languages: Languages, into: Gathered) -> None:
    gather_concepts(path, list(_concepts(path, content)), languages, into)


def _concepts(path: Path, content: bytes) -> Iterator[Concept]:
    from lxml import etree

    with guarded(path, content) as safely:
        elements = etree.iterparse(
            io.BytesIO(content), tag=_CONCEPTS, remove_comments=True, remove_pis=True, **safely
        )
        for _, concept in elements:
            yield concept.sourceline, _read_concept(path, concept)
            concept.clear()
    if (root := _name(elements.root.tag)) not in _ROOTS:
        raise InputError(path, None, f"is XML with the root <{root}>, but neither TBX nor TMX")


@lru_cache(256)
def _name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def _read_concept(path: Path, concept: Any) -> list[_Term]:
    """A field is about the terms of the smallest group around it that has any."""
    terms: dict[Any, _Term] = {}
    language, notes = None, [(concept, *attribute) for attribute in concept.items()]
    for element in concept.iter():
        name = _name(element.tag)
        if name in ("langSet", "langSec", "tuv", "language"):
            code = element.get(_LANG) or element.get("lang") or ""
            language = language_named(code) or Language(code.lower())
        elif name in ("term", "seg") and language:
            terms[element] = language, Rated(_text(path, element))
        elif element.text:
            notes.append((element, element.get("type", name), element.text))
    for element, name, value in notes:
        if (field := field_named(name)) and says_something(field, value):
            groups = (group.iter() for group in (element, *element.iterancestors()))
            about = ([member for member in group if member in terms] for group in groups)
            for member in next(filter(None, about), []) if terms else ():
                terms[member] = terms[member][0], terms[member][1].described(field, value)
    return list(terms.values())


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

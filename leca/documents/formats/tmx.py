"""Translation memories in TMX. They are read, not translated."""

from __future__ import annotations

import io
from typing import Any

from lxml import etree

from leca.documents.formats.bilingual import Bitext, Pair
from leca.documents.formats.inline_xml import texts_of
from leca.errors import InputError
from leca.terms.glossary.languages import Language, given_language
from leca.text.safe_xml import XML, guarded, local_name


def read_tmx(content: bytes, name: str, source: str | None, target: str | None) -> Bitext:
    """Any region of a language will do, but a unit that has the one asked for gives that."""
    if not (source and target):
        raise InputError(name, None, "may hold many languages; choose two with -s and -t")
    wanted, found, pairs = (given_language(source), given_language(target)), set[Language](), []
    with guarded(name, content) as safely:
        units = etree.iterparse(io.BytesIO(content), tag="{*}tu", **safely)
        for _, unit in units:
            variants = {_language_of(seg.getparent()): seg for seg in unit.iter("{*}seg")}
            found.update(variants)
            sources, targets = (language.among(variants) for language in wanted)
            if sources and targets and sources[0] != targets[0]:
                sides = variants[sources[0]], variants[targets[0]]
                pairs.append(Pair(sides[1].sourceline, *texts_of(*sides)))
            unit.clear()
    if local_name(units.root) != "tmx":
        raise InputError(name, None, f"is XML with the root <{local_name(units.root)}>, but no TMX")
    if not pairs:
        names = ", ".join(sorted(map(str, found))) or "none"
        cause = f"has no unit in both {source} and {target}; its languages are {names}"
        raise InputError(name, None, cause)
    return Bitext([pair for pair in pairs if pair.target.strip()], (source, target))


def _language_of(variant: Any) -> Language:
    return given_language((variant.get(f"{XML}lang") or variant.get("lang") or "").strip() or "und")

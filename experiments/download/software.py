"""Software text: the interfaces of four programs, and LibreOffice's help.

LibreOffice, Firefox and Thunderbird are under MPL 2.0, and Chromium under the BSD licence.
"""

from __future__ import annotations

import re
import struct
import zipfile
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import lxml.html
from babel.messages.mofile import read_mo
from fluent.syntax import ast, parse

from experiments.download.debian import unpacked

Pairs = Iterator[tuple[str, str]]

#: Each program's own placeholders, and the ordinary ones that take their place.
_ORDINARY = (
    (r"%PRODUCTNAME|\$\[officename\]|%\{PRODUCTNAME\}", "LibreOffice"),
    (r"%(\d\$)?S", r"%\1s"),
    (r"\$\(([A-Za-z]\w*)\)|\$([A-Za-z]\w*)\$|%([A-Z]{2,}\d?)%?", r"{\1\2\3}"),
    (r"(?:[$#]|%(?!\d\$))(\d)\b", r"{\1}"),
    (r"</?\w[^<>]*>", ""),
)
_PLACEHOLDER = re.compile(r"%(?:\d\$)?[sd]|\{\w+\}")
_ACCELERATOR = re.compile(r"[~_&](?=[^\W_])")
_PROPERTY = re.compile(r"^([\w.-]+) *= *(.+)$", re.M)
_NO_PROSE = re.compile(r"[\\{}<>|=_~$#%;@]|://|\w[.(]\w{3}")
_BRANDS = ("firefox-esr", "thunderbird")


def software_text(language: str) -> Iterator[tuple[str, Iterable[str]]]:
    packages = [
        *(f"libreoffice-{part}" for part in (f"l10n-{language}", f"help-{language}", "help-en-us")),
        *(f"{brand}-l10n-{code}" for brand in _BRANDS for code in ("en-ca", language)),
        "chromium-l10n",
    ]
    with unpacked(packages) as (root, versions):
        parts = {
            "libreoffice": _catalogues(root / packages[0]),
            "help": _joined(_help(root / packages[2]), _help(root / packages[1])),
            "mozilla": (
                pair
                for brand in _BRANDS
                for pair in _joined(*(_langpack(root, brand, c) for c in ("en-ca", language)))
            ),
            "chromium": _joined(*(_pak(root, code) for code in ("en-GB", language))),
        }
        for stem, pairs in parts.items():
            kept = dict.fromkeys(filter(is_translation, (tuple(map(ordinary, p)) for p in pairs)))
            yield f"{stem}.en", [source for source, _ in kept]
            yield f"{stem}.{language}", [target for _, target in kept]
    yield "versions.txt", versions


def ordinary(text: str) -> str:
    """On one line, with ordinary placeholders, and without tags or an accelerator's mark."""
    for pattern, replacement in _ORDINARY:
        text = re.sub(pattern, replacement, text)
    if len(_ACCELERATOR.findall(text)) == 1 and "{" not in text:
        text = _ACCELERATOR.sub("", text)
    return " ".join(text.split())


def is_translation(pair: tuple[str, ...]) -> bool:
    """Whether both sides are prose, of about one length, with the same placeholders and digits."""
    source, target = (_PLACEHOLDER.sub("", text) for text in pair)
    kept = [sorted(_PLACEHOLDER.findall(text) + re.findall(r"\d", text)) for text in pair]
    return (
        source != target
        and kept[0] == kept[1]
        and all(re.search(r"[^\W\d]{2}", t) and not _NO_PROSE.search(t) for t in (source, target))
        and 0.7 * len(source) - 6 < len(target) < 1.8 * len(source) + 10
    )


def _joined(sources: dict[str, str], targets: dict[str, str]) -> Pairs:
    return ((text, targets[key]) for key, text in sources.items() if key in targets)


def _catalogues(folder: Path) -> Pairs:
    for path in sorted(folder.rglob("*.mo")):
        with path.open("rb") as stream:
            for message in read_mo(stream):
                if message.id and isinstance(message.id, str) and isinstance(message.string, str):
                    yield message.id, message.string


def _help(folder: Path) -> dict[str, str]:
    """Paragraphs and headings have the same ids in every language. Basic's pages are code."""
    [root], texts = folder.glob("usr/share/libreoffice/help/*/text"), {}
    for path in sorted(root.rglob("*.html")):
        if "sbasic" not in path.parts:
            page = lxml.html.fromstring(path.read_text("utf-8"))
            for other_system in page.xpath("//span[@hidden][not(starts-with(@id, 'default'))]"):
                other_system.drop_tree()
            for element in page.xpath(
                "//*[starts-with(@id, 'par_id') or starts-with(@id, 'hd_id')]"
            ):
                texts[f"{path.relative_to(root)} {element.get('id')}"] = element.text_content()
    return texts


def _langpack(root: Path, brand: str, language: str) -> dict[str, str]:
    [path], texts = (root / f"{brand}-l10n-{language}").rglob("*.xpi"), dict[str, str]()
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            messages: Iterable[tuple[str, str]] = ()
            if name.endswith(".ftl"):
                messages = fluent_messages(archive.read(name).decode(), brand.split("-")[0].title())
            elif name.endswith(".properties"):
                messages = _PROPERTY.findall(archive.read(name).decode())
            file = name.lower().replace(f"/{language}/", "/")
            texts.update((f"{file} {key}", text) for key, text in messages)
    return texts


def fluent_messages(source: str, brand: str) -> Pairs:
    """Each key and text. A choice gives a text for its default variant, and one for ``one``."""

    def text_of(node: object, variant: str) -> str:
        match node:
            case ast.Pattern(elements=elements):
                return "".join(text_of(element, variant) for element in elements)
            case ast.TextElement(value=value) | ast.StringLiteral(value=value):
                return value
            case ast.Placeable(expression=expression):
                return text_of(expression, variant)
            case ast.SelectExpression(variants=variants):
                best = max(variants, key=lambda v: (vars(v.key).get("name") == variant, v.default))
                return text_of(best.value, variant)
            case ast.VariableReference(id=name):
                return "{" + name.name.replace("-", "_") + "}"
            case ast.TermReference(id=name) if name.name.startswith("brand-"):
                return brand
        return "\\"  # Something that only the program can fill in, so the pair is left out.

    for entry in parse(source).body:
        if isinstance(entry, ast.Message):
            patterns = {"": entry.value} | {part.id.name: part.value for part in entry.attributes}
            for part, pattern in patterns.items():
                for variant in ("one", "other"):
                    yield f"{entry.id.name}.{part}.{variant}", text_of(pattern, variant)


def _pak(root: Path, language: str) -> dict[str, str]:
    return pak_strings(
        (root / f"chromium-l10n/usr/lib/chromium/locales/{language}.pak").read_bytes()
    )


def pak_strings(data: bytes) -> dict[str, str]:
    """Version 5 of Chromium's format: a header, each text's id and offset, then ids' aliases."""
    count, alias_count = struct.unpack_from("<HH", data, 8)
    end = 12 + 6 * (count + 1)
    entries = list(struct.iter_unpack("<HI", data[12:end]))
    # A few long texts are compressed, and so come out as no prose.
    texts = [data[a:b].decode(errors="backslashreplace") for (_, a), (_, b) in pairwise(entries)]
    places = [(id_, place) for place, (id_, _) in enumerate(entries[:-1])]
    places += struct.iter_unpack("<HH", data[end : end + 4 * alias_count])
    return {str(id_): texts[place] for id_, place in places}

"""Keys that are the plural forms of one message, and the forms that the target's language needs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from leca.documents.formats.catalogue import singular_source
from leca.documents.formats.key_tree import KeyFile, Node
from leca.documents.formats.messages.plurals import CATEGORIES, numbers_by_category, plural_counts

#: As i18next, Rails and Hugo write the number.
_COUNT = re.compile(r"\{\s*\.?count\b", re.I)
#: Before version 21, i18next had ``_plural`` or the form's index.
_FORM = re.compile(rf"(.+?)_(?:ordinal_)?(?:{'|'.join(CATEGORIES)}|plural|\d)")


class Wanted(NamedTuple):
    """A node of the source, as the translation should have it."""

    node: Node
    #: As in `Pair`.
    number: int | None = None
    plural: str | None = None
    #: What the model translates, and with which number, if that is not `node`.
    shown: tuple[Node, int] | None = None


def stem_of(node: Node) -> str | None:
    """What a plural form's key shares with the other forms'."""
    return str(node.key).removesuffix(node.category) if node.category else None


def has_only_forms(node: Node) -> bool:
    """Whether it is a plural message, as Rails writes one."""
    return bool(node.children) and all(stem_of(child) == "" for child in node.children)


def is_added_form(node: Node, sources: Mapping[Hashable, Wanted]) -> bool:
    """Whether it is a form of i18next that a translator has added to one of `sources`."""
    found = _FORM.fullmatch(str(node.key))
    keys = (found[1] + end for end in ("", "_plural", "_ordinal_other")) if found else ()
    return any(key in sources and _COUNT.search(sources[key].node.text) for key in keys)


def wanted_children(parent: Node, file: KeyFile) -> Iterator[Wanted]:
    """In the source's order. The forms that it lacks stand before ``other``."""
    groups: dict[str | None, dict[str, Node]] = defaultdict(dict)
    for child in parent.children:
        if child.category and child.is_message:
            groups[stem_of(child)][child.category] = child
    plurals = {stem: forms for stem, forms in groups.items() if _is_plural(stem, forms, parent)}
    counts = plural_counts(file.languages[1]) if plurals else {}
    for child in parent.children:
        if not (child.is_message and (forms := plurals.get(stem_of(child)))):
            yield Wanted(child)
        elif child.category == "other":
            lacking = (category for category in counts if category not in forms)
            yield from (Wanted(_renamed(child, each), counts[each]) for each in lacking)
            yield Wanted(child, counts["other"])
        elif child.category == "one" and counts.get("one") == 1:
            numbers, other = numbers_by_category(file.languages[1])["one"], forms["other"]
            text, count = singular_source(child.text, other.text, numbers)
            shown = None if text == child.text else (_renamed(other, "one"), count)
            yield Wanted(child, 1, other.text, shown)
        elif child.category in counts:
            yield Wanted(child, counts[child.category], forms["other"].text)
        elif child.category != "one" or file.needs_singular:  # Many programs have a form for 0.
            yield Wanted(child)


def _is_plural(stem: str | None, forms: Mapping[str, Node], parent: Node) -> bool:
    """``reason_other`` is none, nor ``other`` among ``male`` and ``female``."""
    if "other" not in forms or (not stem and len(forms) < len(parent.children)):
        return False
    if "plurals" in parent.flags or _COUNT.search(forms["other"].text):
        return True
    return "one" in forms and (not stem or "two" not in forms)


def _renamed(other: Node, category: str) -> Node:
    key = f"{stem_of(other)}{category}"
    return replace(other, key=key, category=category, new_name=category, lead=0)

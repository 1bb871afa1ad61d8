"""Parsing users' XML so that nothing is fetched, and no entity is expanded."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leca.errors import InputError

XML = "{http://www.w3.org/XML/1998/namespace}"


@contextmanager
def guarded(name: str | Path, content: bytes) -> Iterator[dict[str, Any]]:
    """Yield the options for lxml's parser, and turn its errors into ours."""
    from lxml import etree

    # Checked before parsing, since lxml's message for nested entities does not name the cause.
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise InputError(name, None, "declares XML entities, which are never fetched or expanded")
    try:
        yield {"resolve_entities": False, "load_dtd": False, "no_network": True}
    except etree.XMLSyntaxError as error:
        cause = str(error.msg).partition(", line ")[0].partition(", use XML_")[0].strip()
        raise InputError(name, error.lineno or None, f"is not whole XML: {cause}") from None


def parsed(name: str | Path, content: bytes) -> Any:
    """The root element."""
    from lxml import etree

    with guarded(name, content) as safely:
        return etree.fromstring(content, etree.XMLParser(strip_cdata=False, **safely))


def local_name(element: Any) -> str:
    """Without its namespace. A comment or an entity has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""

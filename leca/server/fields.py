"""A request's fields, whether they come as JSON, as a form or in the address."""

from __future__ import annotations

import json
from collections.abc import AsyncGenerator, Iterable
from difflib import get_close_matches
from typing import Any
from urllib.parse import parse_qsl

from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from leca.errors import LecaError
from leca.server.guard import read_body

Fields = dict[str, Any]

_LIBRETRANSLATE = ("q", "source", "target", "format", "alternatives", "api_key")
#: In a form, the values of these are JSON.
_STRUCTURED = ("constraints", "avoid", "glossary", "details", "draft", "revision")
_OURS = (*_STRUCTURED, "prefix", "formality")


async def read_fields(request: Request) -> Fields:
    """Without those that are null."""
    body, kind = await read_body(request), request.headers.get("content-type", "").lower()
    try:
        fields = _of_form(_pairs(request.scope["query_string"]))
        if kind.startswith("multipart/form-data"):
            fields |= _of_form(await _parts(request, body))
        elif "json" in kind or body.lstrip().startswith(b"{"):  # curl calls anything a form.
            given = _parsed(body, "the request")
            if not isinstance(given, dict):
                raise LecaError('expected an object such as {"q": "…", "source": "en", …}')
            fields |= given
        else:
            fields |= _of_form(_pairs(body))
        json.dumps(fields, ensure_ascii=False).encode()  # JSON can spell half a surrogate pair.
    except UnicodeError:
        raise LecaError("the request is not valid UTF-8") from None
    # Clients send fields of their own, but a misspelt one of ours would cost the user their terms.
    for name in list(fields.keys() - {*_LIBRETRANSLATE, *_OURS})[:20]:
        if meant := get_close_matches(name[:20].lower(), _OURS, cutoff=0.8):
            raise LecaError(f"unknown field {name!r}; did you mean {meant[0]!r}?")
    return {name: value for name, value in fields.items() if value is not None}


def _pairs(encoded: bytes) -> list[tuple[str, str]]:
    """Starlette would read as Latin-1 the UTF-8 that ``curl -d`` sends unescaped."""
    return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict")


async def _parts(request: Request, body: bytes) -> list[tuple[str, str]]:
    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    # A file would be spooled to disk.
    parser = MultiPartParser(request.headers, stream(), max_files=0, max_part_size=len(body))
    try:
        return [(name, str(value)) for name, value in (await parser.parse()).multi_items()]
    except (MultiPartException, ValueError):
        raise LecaError("the form is broken, or holds a file") from None


def _of_form(pairs: Iterable[tuple[str, str]]) -> Fields:
    """A field that is given several times is a list."""
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        if value or name in ("q", "prefix"):
            parsed = _parsed(value, name) if name in _STRUCTURED else value
            lists.setdefault(name, []).append(parsed)
    return {name: values if len(values) > 1 else values[0] for name, values in lists.items()}


def _parsed(text: str | bytes, what: str) -> Any:
    try:
        return json.loads(text)
    except UnicodeError:
        raise
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too deep or too large")
        raise LecaError(f"{what} is not JSON: {cause}") from None

"""The server's routes."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from secrets import compare_digest
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response

from leca.server.fields import Fields, read_fields
from leca.server.glossaries import read_upload
from leca.server.guard import Guard, read_body, refusal
from leca.server.service import Service, Settings

_PAGE = {path.name: path for path in Path(__file__).with_name("page").iterdir()}
#: Windows' registry may call a script plain text, and then no browser runs it.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


def make_app(service: Service, settings: Settings) -> Starlette:
    app = Starlette(exception_handlers={HTTPException: _refuse})
    app.add_middleware(Guard, hosts=settings.hosts)
    if settings.hosts:  # Outside the guard, so that such a page can read a refusal too.
        app.add_middleware(
            CORSMiddleware,
            allow_origin_regex=rf"(?i)https?://({'|'.join(map(re.escape, settings.hosts))})(:\d+)?",
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )
    under_way = 0

    async def answer(request: Request, key: object, work: Callable[[], Awaitable[Any]]) -> Response:
        """A request takes its place in the queue only once it has arrived, and has the key."""
        nonlocal under_way
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = str(key).encode() if key else bearer.encode("latin-1")  # As it was sent.
        if settings.api_key and not compare_digest(given, settings.api_key.encode()):
            raise HTTPException(403, "the API key is wrong" if given else "an API key is needed")
        if under_way >= settings.queue_limit:
            raise HTTPException(429, f"{settings.queue_limit} requests are under way; try again")
        under_way += 1
        try:
            return JSONResponse(await _while_connected(request, work()))
        finally:
            under_way -= 1

    async def with_fields(work: Callable[[Fields], Awaitable[Any]], request: Request) -> Response:
        fields = await read_fields(request)
        return await answer(request, fields.get("api_key"), partial(work, fields))

    async def glossary(request: Request) -> Response:
        query = request.query_params
        source, target = query.get("source"), query.get("target")
        own = service.directions.chosen(source, target).languages
        # A region may choose among the file's columns.
        upload = await read_body(request), query, (source or own[0], target or own[1])
        work = partial(asyncio.to_thread, read_upload, *upload)
        return await answer(request, query.get("api_key"), work)

    posts: dict[str, Callable[[Fields], Awaitable[Any]]] = {
        "/translate": service.translate,
        "/revise": service.revise,
        "/detect": lambda fields: asyncio.to_thread(service.detect, fields),
        "/sentences": lambda fields: asyncio.to_thread(service.sentences, fields),
    }
    gets: dict[str, Callable[[], object]] = {
        "/health": lambda: {"status": "ok"},
        "/languages": service.directions.listed,
        "/frontend/settings": service.frontend_settings,
    }
    for path, work in posts.items():
        app.add_route(path, partial(with_fields, work), ["POST"])
    for path, content in gets.items():
        app.add_route(path, partial(_as_json, content))
    app.add_route("/glossary", glossary, ["POST"])
    app.add_route("/", _page_file)
    app.add_route("/page/{name}", _page_file)
    return app


async def _as_json(content: Callable[[], object], _: Request) -> Response:
    return JSONResponse(content())


async def _page_file(request: Request) -> Response:
    if (path := _PAGE.get(request.path_params.get("name", "index.html"))) is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=_TYPES.get(path.suffix))


async def _refuse(_: Request, error: Any) -> Response:
    return refusal(error.status_code, error.detail)


async def _while_connected(request: Request, work: Awaitable[Any]) -> Any:
    """Work for a client that has hung up would only delay the others."""
    answer, hung_up = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, hung_up], return_when=asyncio.FIRST_COMPLETED)
    hung_up.cancel()
    if answer.cancel():
        raise ClientDisconnect
    return answer.result()

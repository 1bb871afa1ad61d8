"""The server's routes."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from secrets import compare_digest
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from starlette.exceptions import HTTPException as RoutingError
from starlette.requests import ClientDisconnect

from leca.server.fields import Fields, read_fields
from leca.server.glossaries import read_upload
from leca.server.guard import Guard, read_body, refusal
from leca.server.service import Service, Settings

_PAGE = {path.name: path for path in Path(__file__).with_name("page").iterdir()}
#: Windows' registry may call a script plain text, and then no browser runs it.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def make_app(service: Service, settings: Settings) -> FastAPI:
    app = FastAPI(openapi_url=None)  # Its pages of documentation load scripts from other hosts.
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

    def add_post(path: str, work: Callable[[Fields], Awaitable[Any]]) -> None:
        @app.post(path)
        async def route(request: Request) -> Response:
            fields = await read_fields(request)
            return await answer(request, fields.get("api_key"), partial(work, fields))

    @app.exception_handler(RoutingError)
    async def refuse(_: Request, error: RoutingError) -> Response:
        return refusal(error.status_code, error.detail)

    add_post("/translate", service.translate)
    add_post("/revise", service.revise)
    add_post("/detect", lambda fields: asyncio.to_thread(service.detect, fields))
    add_post("/sentences", lambda fields: asyncio.to_thread(service.sentences, fields))

    @app.post("/glossary")
    async def glossary(request: Request) -> Response:
        query = request.query_params
        source, target = query.get("source"), query.get("target")
        own = service.directions.chosen(source, target).languages
        # A region may choose among the file's columns.
        upload = await read_body(request), query, (source or own[0], target or own[1])
        work = partial(asyncio.to_thread, read_upload, *upload)
        return await answer(request, query.get("api_key"), work)

    @app.get("/health")
    async def health() -> Response:
        return JSONResponse({"status": "ok"})

    @app.get("/languages")
    async def languages() -> Response:
        return JSONResponse(service.directions.listed())

    @app.get("/frontend/settings")
    async def frontend_settings() -> Response:
        return JSONResponse(service.frontend_settings())

    @app.get("/")
    async def page() -> Response:
        return FileResponse(_PAGE["index.html"], media_type="text/html")

    @app.get("/page/{name}")
    async def page_file(name: str) -> Response:
        if name not in _PAGE:
            raise HTTPException(404)
        return FileResponse(_PAGE[name], media_type=_TYPES.get(_PAGE[name].suffix))

    return app


async def _while_connected(request: Request, work: Awaitable[Any]) -> Any:
    """Work for a client that has hung up would only delay the others."""
    answer, hung_up = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, hung_up], return_when=asyncio.FIRST_COMPLETED)
    hung_up.cancel()
    if answer.cancel():
        raise ClientDisconnect
    return answer.result()

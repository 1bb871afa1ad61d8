"""The server's routes."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from pathlib import Path
from secrets import compare_digest
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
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
    app.add_middleware(Guard, hosts=settings.hosts, queue_limit=settings.queue_limit)

    def check_key(request: Request, given: object) -> None:
        key = str(given or request.headers.get("authorization", "").removeprefix("Bearer "))
        if settings.api_key and not compare_digest(key.encode(), settings.api_key.encode()):
            raise HTTPException(403, "the API key is wrong" if key else "an API key is needed")

    async def fields_of(request: Request) -> Fields:
        fields = await read_fields(request)
        check_key(request, fields.get("api_key"))
        return fields

    @app.exception_handler(RoutingError)
    async def refuse(_: Request, error: RoutingError) -> Response:
        return refusal(error.status_code, error.detail)

    @app.post("/translate")
    async def translate(request: Request) -> Response:
        fields = await fields_of(request)
        return JSONResponse(await _while_connected(request, service.translate(fields)))

    @app.post("/detect")
    async def detect(request: Request) -> Response:
        return JSONResponse(await asyncio.to_thread(service.detect, await fields_of(request)))

    @app.post("/sentences")
    async def sentences(request: Request) -> Response:
        return JSONResponse(await asyncio.to_thread(service.sentences, await fields_of(request)))

    @app.post("/glossary")
    async def glossary(request: Request) -> Response:
        check_key(request, request.query_params.get("api_key"))
        upload = await read_body(request), request.query_params, service.languages
        return JSONResponse(await asyncio.to_thread(read_upload, *upload))

    @app.get("/languages")
    async def languages() -> Response:
        return JSONResponse(service.language_list())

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


async def _while_connected(request: Request, work: Coroutine[Any, Any, Any]) -> Any:
    """Work for a client that has hung up would only delay the others."""
    answer, hung_up = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, hung_up], return_when=asyncio.FIRST_COMPLETED)
    hung_up.cancel()
    if answer.cancel():
        raise ClientDisconnect
    return answer.result()

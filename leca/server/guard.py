"""What every HTTP request passes first: who may call, and with how much."""

from __future__ import annotations

import asyncio
import sys
import traceback
from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leca.errors import LecaError

MOST_BODY_MB = 4
_BODY_SECONDS = 30
#: Anybody can have a body read, since the key may be in it. Once all bodies together have the
#: first of these sizes, only those below the second are still taken.
_MOST_BYTES_HELD, _SMALL_BYTES = 256 << 20, 64 << 10
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def refusal(status: int, message: str) -> JSONResponse:
    """In LibreTranslate's form. The message may quote a lone surrogate, which UTF-8 lacks."""
    headers = {"Retry-After": "1"} if status == 429 else None
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)


class Guard:
    """ASGI middleware. `hosts` are this server's names, besides its addresses and localhost."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app, self._hosts = app, {host.lower() for host in hosts}
        self._bytes_held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            size = len(message.get("body", b""))
            received, self._bytes_held = received + size, self._bytes_held + size
            if size and received > _SMALL_BYTES and self._bytes_held > _MOST_BYTES_HELD:
                raise HTTPException(429, "too many large requests are under way; try again")
            return message

        try:
            self._check_caller(Request(scope))
            await self._app(scope, receive_counted, send_with_headers)
            return
        except ClientDisconnect:
            return
        except HTTPException as error:
            response = refusal(error.status_code, error.detail)
        except LecaError as error:
            response = refusal(400, str(error))
        except Exception as error:
            # Where it happened, but not the exception's message, which may quote the text.
            frames = "".join(traceback.format_tb(error.__traceback__))
            print(f"leca serve: internal error\n{frames}{type(error).__name__}", file=sys.stderr)
            response = refusal(500, "internal error")
        finally:
            self._bytes_held -= received
        await response(scope, receive, send_with_headers)

    def _check_caller(self, request: Request) -> None:
        """Any web page can send its visitor's browser here, also under a name of its own."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name = _host_name(f"//{host}")
        if not (is_loopback(name) or name in self._hosts or name == request.scope["server"][0]):
            raise HTTPException(403, f"{name!r} is not this server's name; see --allow-host")
        is_own = origin is None or origin.partition("://")[2] == host
        if not (is_own or _host_name(origin or "") in self._hosts):
            raise HTTPException(403, "pages from other origins may not call this server")


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


async def read_body(request: Request) -> bytes:
    """The body, within the limits of size and time."""
    too_large = HTTPException(413, f"a request may have at most {MOST_BODY_MB} MB")
    if int(request.headers.get("content-length", 0)) > MOST_BODY_MB << 20:
        raise too_large
    body = bytearray()

    async def read() -> None:
        async for chunk in request.stream():
            body.extend(chunk)
            if len(body) > MOST_BODY_MB << 20:
                raise too_large

    try:
        await asyncio.wait_for(read(), _BODY_SECONDS)
    except asyncio.TimeoutError:
        raise HTTPException(408, f"the request took over {_BODY_SECONDS} s to arrive") from None
    return bytes(body)

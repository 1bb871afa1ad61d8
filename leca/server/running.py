"""Listening, and serving until a signal says to stop."""

from __future__ import annotations

import logging
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn

from leca.errors import LecaError
from leca.server.app import make_app
from leca.server.directions import Directions
from leca.server.guard import is_loopback
from leca.server.service import Service, Settings

_SWITCH_SECONDS = 0.0005


def listen(host: str, port: int, has_key: bool) -> socket.socket:
    if not (has_key or is_loopback(host)):
        raise LecaError(f"other machines could reach {host!r}, so set a key in LECA_API_KEY")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise LecaError(f"cannot listen on {host}, port {port}: {cause}") from None
    # asyncio leaves this undone on a socket that is not its own, and each answer is 40 ms late.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    directions: Directions,
    settings: Settings,
    listener: socket.socket,
    tell: Callable[[str], None],
) -> None:
    """Returns after SIGTERM, once every request that had arrived is answered."""
    # A search waits for the interpreter several times a step, and by default for 5 ms each time.
    sys.setswitchinterval(_SWITCH_SECONDS)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # It quotes broken forms.
    app = make_app(Service(directions, settings), settings)
    config = uvicorn.Config(
        app,
        http="h11",  # httptools is a little faster, but takes headers of any size.
        ws="none",
        lifespan="off",
        proxy_headers=False,
        access_log=False,  # An address may hold the text or the key.
        log_level="error",
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again after its shutdown, and then it should not kill us.
    signal.signal(signal.SIGTERM, server.handle_exit)
    host, port = listener.getsockname()[:2]
    address = f"[{host}]" if ":" in host else host
    tell(f"translating {directions} at http://{address}:{port}")
    server.run([listener])

"""Listening, and stopping."""

import signal
import socket
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from runtime.errors import InputError
from runtime.serving import limits


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[0]
        listener = socket.create_server(address, family=family, backlog=limits.CONNECTIONS)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}.") from error
    # Connections inherit it. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Until SIGTERM, after which the accepted requests are finished, or until Ctrl-C, which waits for nothing."""
    config = uvicorn.Config(
        app,
        # A URL may hold a text.
        access_log=False,
        log_level="error",
        server_header=False,
        limit_concurrency=limits.CONNECTIONS,
        ws="none",
    )
    _Server(config).run([listener])


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == signal.SIGINT:
            # There is nothing to save, and unwinding the event loop prints a traceback for each open request.
            signal.signal(sig, signal.SIG_DFL)
            signal.raise_signal(sig)
        self.should_exit = True

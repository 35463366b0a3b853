"""Listening, and stopping."""

import asyncio
import signal
import socket
from types import FrameType

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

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
    """Until SIGTERM, after which the accepted requests are finished, or Ctrl-C or a second SIGTERM."""
    config = uvicorn.Config(
        app,
        # A URL may hold a text.
        access_log=False,
        log_level="error",
        server_header=False,
        limit_concurrency=limits.CONNECTIONS,
        http=_Connection,
        ws="none",
    )
    _Server(config).run([listener])


class _Connection(H11Protocol):
    """uvicorn would wait for ever for a client that stops in its headers, or stops reading."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._deadline = self.loop.call_later(limits.STALL_SECONDS, self._check)

    def on_response_complete(self) -> None:
        self._postpone()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)

    def _postpone(self) -> None:
        self._deadline.cancel()
        self._deadline = self.loop.call_later(limits.STALL_SECONDS, self._check)

    def _check(self) -> None:
        if self.cycle and not self.cycle.response_complete and not self.flow.write_paused:
            self._postpone()
        else:
            self.transport.abort()


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == signal.SIGINT or self.should_exit:
            # There is nothing to save, and unwinding the event loop prints a traceback for each open request.
            signal.signal(sig, signal.SIG_DFL)
            signal.raise_signal(sig)
        self.should_exit = True

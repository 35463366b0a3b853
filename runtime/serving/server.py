"""Runs the application on uvicorn, and stops it on a signal."""

import asyncio
import gc
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from runtime.errors import InputError
from runtime.serving import limits

_SWITCH_SECONDS = 0.0005


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[0]
        listener = socket.create_server(address, family=family, backlog=limits.CONNECTIONS)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}.") from error
    # Connections inherit it. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, listener: socket.socket, *, ctrl_c_drains: bool = False) -> None:
    """SIGTERM finishes the accepted requests and returns. Ctrl-C or a second SIGTERM ends the process at once."""
    config = uvicorn.Config(
        app,
        access_log=False,  # A URL may hold product text, which must not be logged.
        log_level="error",
        server_header=False,
        limit_concurrency=limits.CONNECTIONS,
        http=_Connection,
        ws="none",
    )
    server = uvicorn.Server(config)
    # A request takes Python's lock dozens of times, and by default a busy worker may keep it for 5 ms each time.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A long text sets off full collections, which would hold the lock while they walk the model and every library.
    gc.freeze()

    def drain(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        server.should_exit = True

    signal.signal(signal.SIGTERM, drain)
    signal.signal(signal.SIGINT, drain if ctrl_c_drains else signal.SIG_DFL)
    # On the main thread, uvicorn would replace these handlers with its own.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(server.run, [listener]).result()


class _Connection(H11Protocol):
    """Drops a client that stalls in its headers or stops reading. uvicorn has no timeout for either."""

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

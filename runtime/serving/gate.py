"""What stands before the application: the key, the limits, and the counting."""

import asyncio
import hmac
import ipaddress
import logging
import time
import traceback
from collections.abc import Collection

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runtime.serving import limits
from runtime.serving.metrics import Metrics
from runtime.serving.replies import problem

_OPEN_PATHS = ("/", "/health", "/ready", "/openapi.json")
_CLIENT_LEFT = 499


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    def __init__(self, app: ASGIApp, paths: Collection[str], key: str | None, room: int, metrics: Metrics) -> None:
        self._app = app
        self._paths = paths
        self._key = key
        self._room = room
        self._admitted = 0
        self._metrics = metrics
        metrics.admitted.set_function(lambda: self._admitted)

    @property
    def has_room(self) -> bool:
        return self._admitted < self._room

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), _CLIENT_LEFT

        async def counted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            refusal = self._refusal(request := Request(scope, receive)) or await self._pass_on(request, counted)
        except ClientDisconnect:
            refusal = None
        except Exception as error:
            # An error's message may quote a text, so only its kind and place are logged.
            where = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("ave-serve").error("%s in a request:\n%s", type(error).__name__, where)
            refusal = (
                problem(500, "The request failed. The server's log says where.") if status == _CLIENT_LEFT else None
            )
        if refusal:
            await refusal(scope, receive, counted)
        path = scope["path"] if scope["path"] in self._paths else "other"
        self._metrics.requests.labels(path, status).inc()
        if status == 200:
            self._metrics.seconds.labels(path).observe(time.perf_counter() - started)

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        if self._key is None:
            # A web page can reach loopback through a name of its own.
            host = headers.get("host", "localhost")
            if not is_loopback(host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]):
                return problem(403, "Without an API key, the server answers only to localhost and loopback addresses.")
        elif request.scope["path"] not in _OPEN_PATHS:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(key.strip().encode(), self._key.encode()):
                return problem(401, "Send the API key in the header 'Authorization: Bearer KEY'.")
        if int(headers.get("content-length", 0)) > limits.BODY_BYTES:
            return _too_large()
        if request.method == "POST" and not self.has_room:
            return problem(503, f"The server has {self._room} requests already. Try again shortly.")
        return None

    async def _pass_on(self, request: Request, send: Send) -> Response | None:
        """Run the application, unless the body turns out to be too large or too slow."""
        if request.method != "POST":
            await self._app(request.scope, request.receive, send)
            return None
        self._admitted += 1
        try:
            body = bytearray()
            try:
                async with asyncio.timeout(limits.BODY_SECONDS):
                    async for part in request.stream():
                        body += part
                        if len(body) > limits.BODY_BYTES:
                            return _too_large()
            except TimeoutError:
                return problem(408, f"The body did not arrive within {limits.BODY_SECONDS} seconds.")
            await self._run_while_wanted(request, bytes(body), send)
            return None
        finally:
            self._admitted -= 1

    async def _run_while_wanted(self, request: Request, body: bytes, send: Send) -> None:
        """If the client leaves, its work that has not begun is dropped."""
        unread: list[Message] = [{"type": "http.request", "body": body}]
        # After the body, the next message says that the client has left, or has its reply.
        over = asyncio.ensure_future(request.receive())

        async def replay() -> Message:
            return unread.pop() if unread else await over

        work = asyncio.ensure_future(self._app(request.scope, replay, send))
        try:
            await asyncio.wait([work, over], return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        finally:
            work.cancel()
            over.cancel()


def _too_large() -> Response:
    return problem(413, f"The body is over the limit of {limits.BODY_BYTES:,} bytes.")

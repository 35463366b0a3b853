"""Admission control: the limits on requests, and their metrics."""

import asyncio
import ipaddress
import logging
import time
import traceback
from collections.abc import Collection

from fastapi import HTTPException
from fastapi.security import HTTPBearer
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runtime.serving import limits
from runtime.serving.metrics import Metrics
from runtime.serving.replies import problem

_CLIENT_LEFT = 499
_LARGE_BODY_BYTES = 8_000
# About as many passes of the event loop as a request takes from its first byte to its reply.
_PASSES_BETWEEN_TURNS = 16


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class AdmissionMiddleware:
    def __init__(self, app: ASGIApp, paths: Collection[str], auth: HTTPBearer | None, capacity: int, metrics: Metrics):
        self._app, self._paths, self._auth, self._capacity, self._metrics = app, paths, auth, capacity, metrics
        self._admitted = 0
        self._turn = asyncio.Lock()
        metrics.admitted.set_function(lambda: self._admitted)

    @property
    def has_room(self) -> bool:
        return self._admitted < self._capacity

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
            await self._check(request := Request(scope, receive))
            await (self._admit(request, counted) if request.method == "POST" else self._app(scope, receive, counted))
        except ClientDisconnect:
            pass
        except HTTPException as error:
            await problem(error.status_code, error.detail)(scope, receive, counted)
        except Exception as error:
            # An error's message may quote a text, so only its kind and place are logged.
            where = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("ave-serve").error("%s in a request:\n%s", type(error).__name__, where)
            if status == _CLIENT_LEFT:
                await problem(500, "The request failed. The server's log says where.")(scope, receive, counted)
        path = scope["path"] if scope["path"] in self._paths else "other"
        self._metrics.requests.labels(path, status).inc()
        if status == 200:
            self._metrics.seconds.labels(path).observe(time.perf_counter() - started)

    async def _check(self, request: Request) -> None:
        if self._auth is None:
            # This stops DNS rebinding, in which a web page points its own host name at loopback.
            host = request.headers.get("host", "localhost")
            if not is_loopback(host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]):
                raise HTTPException(403, "Without an API key, the server answers only to localhost and loopback.")
        elif request.method == "POST":
            # FastAPI runs dependencies after it has parsed the body, when the request already has a place in the queue.
            await self._auth(request)
        _check_size(int(request.headers.get("content-length", 0)))

    async def _admit(self, request: Request, send: Send) -> None:
        """Take a place in the queue, read the body within its limits, and run the application."""
        if not self.has_room:
            raise HTTPException(503, f"The server has {self._capacity} requests already. Try again shortly.")
        self._admitted += 1
        try:
            body = bytearray()
            try:
                async with asyncio.timeout(limits.BODY_SECONDS):
                    async for part in request.stream():
                        body += part
                        _check_size(len(body))
            except TimeoutError:
                raise HTTPException(408, f"The body did not arrive within {limits.BODY_SECONDS} seconds.") from None
            if len(body) > _LARGE_BODY_BYTES:
                await self._wait_for_turn()
            await self._run_until_disconnect(request, bytes(body), send)
        finally:
            self._admitted -= 1

    async def _wait_for_turn(self) -> None:
        """Parsing holds the event loop, so large bodies take turns, and small requests pass between them."""
        async with self._turn:
            for _ in range(_PASSES_BETWEEN_TURNS):
                await asyncio.sleep(0)

    async def _run_until_disconnect(self, request: Request, body: bytes, send: Send) -> None:
        """If the client disconnects, cancel the request, which drops its queued work."""
        unread: list[Message] = [{"type": "http.request", "body": body}]
        # After the body, the only message is http.disconnect. It comes when the client leaves or the reply is sent.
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


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise HTTPException(413, f"The body is over the limit of {limits.BODY_BYTES:,} bytes.")

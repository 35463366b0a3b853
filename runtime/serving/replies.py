"""Replies as JSON."""

import asyncio
import json
import time
from collections.abc import Mapping, Sequence
from typing import Any

from starlette.responses import Response

from runtime.value import as_dict

HEADERS_OF = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_SLICE_SECONDS = 0.002
# The output is ASCII, because a text may hold a lone surrogate, which UTF-8 cannot encode.
_encode = json.JSONEncoder(default=as_dict, separators=(",", ":")).encode


def reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(_encode(content), status, headers, "application/json")


async def reply_lists(**lists: Sequence[Any]) -> Response:
    """Like `reply`. A long one is encoded in slices, between which other requests are served."""
    members, due = [], time.perf_counter() + _SLICE_SECONDS
    for name, items in lists.items():
        encoded = []
        for item in items:
            encoded.append(_encode(item))
            if time.perf_counter() > due:
                await asyncio.sleep(0)
                due = time.perf_counter() + _SLICE_SECONDS
        members.append(f'"{name}":[{",".join(encoded)}]')
    return Response("{" + ",".join(members) + "}", media_type="application/json")


def problem(status: int, detail: str) -> Response:
    return reply({"detail": detail}, status, HEADERS_OF.get(status))

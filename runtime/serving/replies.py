"""Replies as JSON."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from runtime.span import span_as_dict


def reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    # As ASCII, since a text may hold a lone surrogate, which has no UTF-8.
    body = json.dumps(content, default=span_as_dict, separators=(",", ":"))
    return Response(body, status, headers, "application/json")


def problem(status: int, detail: str) -> Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
    return reply({"detail": detail}, status, headers.get(status))

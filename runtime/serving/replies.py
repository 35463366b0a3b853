"""Replies as JSON."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from runtime.span import span_as_dict

HEADERS_OF = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    # The output is ASCII, because a text may hold a lone surrogate, which UTF-8 cannot encode.
    body = json.dumps(content, default=span_as_dict, separators=(",", ":"))
    return Response(body, status, headers, "application/json")


def problem(status: int, detail: str) -> Response:
    return reply({"detail": detail}, status, HEADERS_OF.get(status))

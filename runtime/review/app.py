"""The routes. Each takes JSON by POST, so that the key guards it and no other site's form can reach it."""

import base64
import hashlib
import secrets
from importlib.resources import files
from string import Template
from typing import Annotated, Any
from urllib.parse import urlsplit

import numpy as np
from fastapi import Depends, FastAPI, HTTPException, Request
from pydantic import BaseModel, Field
from starlette.responses import HTMLResponse, Response

from runtime.catalogue.review_line import SEPARATOR
from runtime.errors import AveError
from runtime.pages import stylesheet
from runtime.review import views
from runtime.review.cells import State
from runtime.review.saving import Files
from runtime.review.session import Outcome, Seen, Session
from runtime.review.verdicts import Action
from runtime.serving import limits
from runtime.serving.app import ApiKey, explain_errors
from runtime.serving.metrics import Metrics
from runtime.serving.middleware import AdmissionMiddleware
from runtime.serving.replies import problem, reply
from runtime.values.knowledge import MAX_VALUE_CHARACTERS

RUN_HEADER = "Review-Run"
_SCRIPTS = ("requests.js", "rows.js", "correcting.js", "page.js")
_Numbers = Annotated[list[int], Field(max_length=100_000)]


class _Listing(BaseModel):
    filter: views.Filter = views.Filter()
    order: views.Order = "instructive"
    count: int = Field(0, ge=0, le=200)
    """How many more to give, beside those that are `shown`."""
    shown: _Numbers = []
    since: int = 0
    """Those that are shown are given again if they have changed since this version."""


class _Decision(BaseModel):
    action: Action
    cells: list[Seen]
    correction: str = Field("", max_length=4 * MAX_VALUE_CHARACTERS)


class _GroupDecision(BaseModel):
    action: Action
    filter: views.Filter
    version: int
    """A cell that joined the group after this version was not on the screen, and is left alone."""


class _Undo(BaseModel):
    step: int


class _Choices(BaseModel):
    number: int
    search: str = ""


def create_app(session: Session, output: Files, names: dict[str, str], key: str | None = None) -> AdmissionMiddleware:
    """`names` are those of the input, the output and the review file."""
    run, cells = secrets.token_hex(8), session.cells
    page, headers = _page(run)

    def check_origin(request: Request) -> None:
        """Another site can send a request here, but can neither hide its origin nor add a header."""
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        if site != "same-origin" and (site or (origin and urlsplit(origin).netloc != request.headers.get("host"))):
            raise HTTPException(403, "Only the review's own page may do this.")
        if request.headers.get(RUN_HEADER) != run:
            raise HTTPException(409, "ave-review has been started again since this page was opened. Reload the page.")

    app = FastAPI(title="ave-review", docs_url=None, redoc_url=None, openapi_url=None)
    explain_errors(app)
    for kind in (AveError, OSError):
        app.add_exception_handler(kind, lambda _, error: problem(500, str(error)))
    guarded: dict[str, Any] = {"dependencies": [Depends(check_origin)]}

    def told(outcome: Outcome) -> Response:
        with session.lock:
            items = [views.item(session, number) for number in (outcome.changed + outcome.skipped)[:200]]
        return reply(
            {"changed": len(outcome.changed), "skipped": len(outcome.skipped), "step": outcome.step, "items": items}
        )

    @app.post("/list", **guarded)
    def listing(body: _Listing) -> Response:
        with session.lock:
            numbers = views.matching(cells, body.filter)
            rest = np.setdiff1d(views.in_group(cells, numbers, body.filter.group), body.shown, assume_unique=True)
            new = views.first_in_order(session, rest, body.order, body.count) if body.count else []
            versions = cells.columns["version"]
            changed = [number for number in body.shown if 0 <= number < len(cells) and versions[number] > body.since]
            content = views.overview(cells, numbers, body.filter.group) | {
                "items": [views.item(session, number) for number in new],
                "changed": [views.item(session, number) for number in changed],
                "more": len(rest) - len(new),
            }
        return reply(content | {"names": names, "problem": output.problem, "learning": session.is_busy})

    @app.post("/decide", **guarded)
    def decide(body: _Decision) -> Response:
        return told(session.decide(body.action, body.cells, body.correction))

    @app.post("/decide-group", **guarded)
    def decide_group(body: _GroupDecision) -> Response:
        if body.filter.group is None or body.action not in ("accept", "reject"):
            raise HTTPException(422, "Choose a group, and accept or reject it.")
        with session.lock:
            numbers = views.in_group(cells, views.matching(cells, body.filter), body.filter.group)
            columns = cells.columns[numbers]
            is_open = np.isin(columns["state"], [State.HELD_BACK, State.TO_WRITE]) & (columns["joined"] <= body.version)
            own = ((number, cells[number]) for number in numbers[is_open].tolist())
            possible = (it for it in own if body.action == "reject" or not cells.refusal(it[1], it[1].values))
            seen = [Seen(number, cell.stamp, SEPARATOR.join(cell.values)) for number, cell in possible]
        return told(session.decide(body.action, seen))

    @app.post("/undo", **guarded)
    def undo(body: _Undo) -> Response:
        return told(session.undo(body.step))

    @app.post("/choices", **guarded)
    def choices(body: _Choices) -> Response:
        with session.lock:
            if not 0 <= body.number < len(cells):
                raise HTTPException(422, "There is no such proposal. Reload the page.")
            return reply(views.choices(session, body.number, body.search))

    @app.post("/write", **guarded)
    def write() -> Response:
        return reply(output.write()._asdict())

    @app.get("/health")
    async def health() -> Response:
        return reply({"status": "ok"})

    @app.get("/")
    async def home() -> Response:
        return HTMLResponse(page, headers=headers)

    return AdmissionMiddleware(app, (), None if key is None else ApiKey(key), limits.REQUESTS, Metrics())


def _page(run: str) -> tuple[str, dict[str, str]]:
    """The page and its headers. No script but its own can run in it, and no other page can frame it."""

    def read(name: str) -> str:
        return (files("runtime.review") / "page" / name).read_text(encoding="utf-8")

    script = "\n".join(map(read, _SCRIPTS))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; connect-src 'self'; img-src data:; script-src 'sha256-{digest}'; "
        "style-src 'unsafe-inline'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
    )
    page = Template(read("page.html")).substitute(style=stylesheet() + read("page.css"), script=script, run=run)
    return page, {"Content-Security-Policy": policy, "Cache-Control": "no-store"}

"""The routes."""

import asyncio
import hmac
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from importlib.resources import files
from string import Template
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from runtime.errors import InputError
from runtime.pages import stylesheet
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import CELL_CONFIDENCE, EXTRACT, EXTRACT_ALL, FILL, Job, JobMaker, Result, Task, answer_task
from runtime.serving import bodies, limits
from runtime.serving.batching import Batcher, Overloaded, TooMuchWork
from runtime.serving.examples import example_texts
from runtime.serving.metrics import Metrics
from runtime.serving.middleware import AdmissionMiddleware
from runtime.serving.replies import HEADERS_OF, problem, reply, reply_lists
from runtime.span import Span

_STATUS_OF: dict[type[Exception], int] = {TooMuchWork: 413, InputError: 422, Overloaded: 503}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": bodies.Problem} for status in (400, 401, 403, 408, 413, 422, 503)
}
_PAGE_POLICY = (
    "default-src 'none'; connect-src 'self'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'"
)


class ApiKey(HTTPBearer):
    def __init__(self, key: str) -> None:
        super().__init__(scheme_name="HTTPBearer", auto_error=False)
        self._key = key.encode()

    async def __call__(self, request: HTTPConnection) -> HTTPAuthorizationCredentials:
        sent = await super().__call__(request)
        if sent is None or not hmac.compare_digest(sent.credentials.encode(), self._key):
            raise HTTPException(401, "Send the API key in the header 'Authorization: Bearer KEY'.", HEADERS_OF[401])
        return sent


def create_app(engine: Engine, key: str | None = None, requests: int = limits.REQUESTS) -> AdmissionMiddleware:
    batcher, metrics = Batcher(engine, engine.threads, limits.WORK), Metrics()
    schema = engine.assets.schema
    metrics.queued_work.set_function(lambda: batcher.queued_work)
    page, description = _page(), _description(engine)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        batcher.close()

    # FastAPI's documentation pages are off, because they load scripts from other sites.
    app = FastAPI(title="ave-serve", version=version("ave-extractor"), docs_url=None, redoc_url=None, lifespan=lifespan)
    explain_errors(app)
    auth = None if key is None else ApiKey(key)
    guarded: dict[str, Any] = {"responses": _REFUSALS, "dependencies": [Depends(auth)] if auth else []}

    async def run(jobs: Sequence[Job], task: Task) -> list[Result]:
        slices = batcher.submit(jobs, task)
        try:
            parts = await asyncio.gather(*map(asyncio.wrap_future, slices))
        finally:
            # After a client has left or one slice has failed, nobody waits for the others.
            for future in slices:
                future.cancel()
        metrics.texts.inc(len(jobs))
        return [result for part in parts for result in part]

    def product_jobs(body: bodies.ExtractRequest, maker: JobMaker) -> list[Job]:
        if body.attributes is None and not schema.attributes:
            raise InputError("This model has no attributes of its own. Name some in 'attributes'.")
        items = body.items()
        jobs = list(maker.products([text for text, _ in items], body.attributes, [category for _, category in items]))
        if (cells := sum(len(job.names) for job in jobs)) > limits.CELLS:
            raise TooMuchWork(f"Texts times attributes is {cells:,}, and the limit is {limits.CELLS:,}.")
        return jobs

    async def extracted(body: bodies.ExtractRequest, task: Task) -> list[Result]:
        return await run(product_jobs(body, JobMaker(schema, body.min_confidence)), task)

    async def answered(body: bodies.AnswerRequest, k: int) -> list[list[Span]]:
        maker = JobMaker(schema, body.min_confidence)
        results = await run([maker.question(*pair) for pair in body.items()], answer_task(k))
        return [spans for result in results for spans in result.spans.values()]

    @app.post("/fill", response_model=bodies.Filled, **guarded)
    async def fill(body: bodies.FillRequest) -> Response:
        """What the shop would put in each attribute's cell, or null."""
        maker = JobMaker(schema, body.min_confidence, body.evidence_only, fills=True)
        pairs = zip(product_jobs(body, maker), body.known_cells(), strict=True)
        results = await run([job._replace(known=maker.labels(known)) if known else job for job, known in pairs], FILL)
        return await reply_lists(
            results=[result.values for result in results], inferred_categories=[result.category for result in results]
        )

    @app.post("/extract", response_model=bodies.Extracted, **guarded)
    async def extract(body: bodies.ExtractRequest) -> Response:
        """The value of each attribute, or null."""
        return await reply_lists(results=[result.best() for result in await extracted(body, EXTRACT)])

    @app.post("/extract_all", response_model=bodies.ExtractedAll, **guarded)
    async def extract_all(body: bodies.ExtractRequest) -> Response:
        """Every distinct value of each attribute, in the order of the text."""
        return await reply_lists(results=[result.spans for result in await extracted(body, EXTRACT_ALL)])

    @app.post("/answer", response_model=bodies.Answered, **guarded)
    async def answer(body: bodies.AnswerRequest) -> Response:
        """The answer to each question, or null."""
        return await reply_lists(results=[spans[0] if spans else None for spans in await answered(body, 1)])

    @app.post("/answer_top", response_model=bodies.TopAnswers, **guarded)
    async def answer_top(body: bodies.TopAnswersRequest) -> Response:
        """Up to k distinct answers to each question, the best first."""
        return await reply_lists(results=await answered(body, body.k))

    @app.get("/model", response_model=bodies.Description, **guarded)
    async def model() -> Response:
        return reply(description)

    @app.get("/metrics", response_class=PlainTextResponse, **guarded)
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/health", response_model=bodies.Status)
    async def health() -> Response:
        """Liveness: the process is running."""
        return reply({"status": "ok"})

    @app.get("/ready", response_model=bodies.Status, responses={503: _REFUSALS[503]})
    async def ready() -> Response:
        """Readiness: a request of any legal size would be accepted now."""
        has_room = admission.has_room and batcher.has_room
        return reply({"status": "ready"}) if has_room else problem(503, "The queue is full.")

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _PAGE_POLICY})

    admission = AdmissionMiddleware(app, {getattr(route, "path", "") for route in app.routes}, auth, requests, metrics)
    return admission


def _page() -> str:
    html, script = ((files("runtime.serving") / name).read_text(encoding="utf-8") for name in ("page.html", "page.js"))
    return Template(html).substitute(style=stylesheet(), script=script, min_confidence=CELL_CONFIDENCE)


def _description(engine: Engine) -> dict[str, Any]:
    assets = engine.assets
    return {
        "attributes": assets.schema.attributes,
        "categories": assets.schema.categories,
        "device": engine.sessions.device,
        "fields": assets.profile.fields,
        "takes_questions": assets.config.reader == "questions",
        "examples": example_texts(assets),
    }


def explain_errors(app: FastAPI) -> None:
    async def refuse(_: Request, error: Exception) -> Response:
        return problem(_STATUS_OF[type(error)], str(error))

    for kind in _STATUS_OF:
        app.add_exception_handler(kind, refuse)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return problem(422, "Send JSON, with the header 'Content-Type: application/json'.")
        places = [f"{'.'.join(map(str, each['loc'])):.100}: {each['msg']}" for each in error.errors()[:5]]
        return problem(422, "; ".join(places))

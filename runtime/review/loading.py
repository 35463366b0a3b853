"""Running the model over a table, to have every proposal at hand."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.filling import Filling
from runtime.catalogue.formats.table import Row, Table, as_text
from runtime.catalogue.layouts import Layout, find_layout
from runtime.catalogue.names import plain
from runtime.catalogue.requests import Policy, Requests
from runtime.errors import InputError
from runtime.pipeline.engine import Engine
from runtime.review.cells import Cells, Product, proposals_of
from runtime.review.similarity import Similarity, SimilarityBuilder
from runtime.review.usage import Usage
from runtime.schema import fold_name
from runtime.text.document import read_document

_PICTURE_COLUMN = re.compile(r"(\w+ )?(images?|img|pictures?|photos?|thumbnail)( ?(src|urls?|links?))?( \d+)?")
_LINK = re.compile(r"https?://[^\s\"'<>|]*[^\s\"'<>|,;]", re.IGNORECASE)
_NEXT_LINK = re.compile(r"[,;](?=https?://)", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """What is reviewed, and how."""

    engine: Engine
    table: Table
    choice: ColumnChoice
    policy: Policy
    out: Path
    changed_only: bool = False

    def requests(self, notify: Callable[[str], None] = lambda _: None) -> tuple[Layout, Requests]:
        """For one pass over the table."""
        layout = find_layout(self.table, self.choice)
        if layout.task.name != "fill":
            raise InputError("ave-review is for products. For questions, edit the file of ave-extract --review.")
        layout.check_fillable()
        return layout, Requests(self.engine.assets.schema, layout, self.policy, notify)


@dataclass(frozen=True)
class Loaded:
    cells: Cells
    similarity: Similarity
    requests: Requests
    min_confidence: float


def load(
    source: Source, notify: Callable[[str], None], progress: Callable[[Iterator[Row]], Iterable[Row]] = iter
) -> Loaded:
    layout, requests = source.requests(notify)
    engine, cells, builder = source.engine, Cells(layout), SimilarityBuilder()
    notify(layout.reading())
    pictures = [column for column in source.table.columns if _PICTURE_COLUMN.fullmatch(plain(column))]
    shared: dict[tuple[str, ...], dict[str, str]] = {}
    filling, min_confidence = Filling(requests, lambda jobs: engine.stream(jobs, requests.task), notify), 0.0
    for request, result in filling.results(progress(source.table.rows())):
        job, decided = request.job, request.decided
        min_confidence = max(min_confidence, job.constraints.min_confidence)
        job = job._replace(names=shared.setdefault(tuple(job.names), job.names), known=request.filled)
        job = job._replace(constraints=job.constraints._replace(rejected={})) if decided else job
        document = read_document(job.text if job.names else "", layout.text_columns)
        builder.add(document)
        slim = request._replace(row=Row(request.row.number, {}), job=job, decided={})
        searchable = f"{request.product.id} {document.text}".casefold()
        proposals = proposals_of(result)
        unlikely = set(requests.also_asked(request)) - proposals.keys()
        blanks = (attribute for name, attribute in job.names.items() if name not in unlikely)
        product = cells.add_product(Product(slim, _picture(request.row, pictures), searchable), blanks)
        for name, attribute in job.names.items():
            decision = decided.get(fold_name(attribute)) if decided else None
            if decision or name in proposals:
                cell = cells[cells.find(product, name, indexed=False)]
                cell.decision = decision
                cell.original = cell.proposal = None if decision and decision.settling else proposals.get(name)
                if decision and decision.settling and decision.settling.correction:
                    cells.column_values[attribute].update(decision.values)
    similarity, filled = builder.build(), [it.request.filled for it in cells.products]
    cells.use(Usage(engine.assets.fill_model, engine.assets.schema, similarity, filled))
    return Loaded(cells, similarity, requests, min_confidence)


def _picture(row: Row, columns: Iterable[str]) -> str | None:
    """Only a web address: any other kind of link could run a script."""
    links = (_LINK.search(as_text(row.cells.get(column))) for column in columns)
    return next((_NEXT_LINK.split(link[0])[0] for link in links if link), None)

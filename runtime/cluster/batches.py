"""The callable for people's own `map_batches`."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats.parquet import batch_rows
from runtime.catalogue.formats.table import Row, Table
from runtime.catalogue.layouts import Questions, Wide
from runtime.catalogue.requests import Policy, Request, Requests
from runtime.cluster.shipping import ShippedModel
from runtime.errors import InputError
from runtime.pipeline.jobs import EXTRACT, Task, checked_confidence
from runtime.span import Span
from runtime.value import Value, as_dict

_TEXT, _NUMBER = pyarrow.string(), pyarrow.int32()
_SPAN = {
    "text": _TEXT,
    "start": _NUMBER,
    "end": _NUMBER,
    "field": _TEXT,
    "value": _TEXT,
    "confidence": pyarrow.float64(),
}
_PREDICTION = pyarrow.struct({"attribute": _TEXT, **_SPAN})
_FILLED = pyarrow.struct(
    {
        "attribute": _TEXT,
        "value": _TEXT,
        "values": pyarrow.list_(_TEXT),
        "confidence": pyarrow.float64(),
        "source": _TEXT,
        "evidence": pyarrow.struct(_SPAN),
    }
)
_ADDED = ("predictions", "filled", "problem")


class ExtractBatch:
    """Adds three columns to a batch: the spans in `predictions`, the values of `fill` in `filled`, and `problem`.

    The text and category columns are found as by `ave-extract`. A bad row has a problem and two empty lists.
    """

    def __init__(
        self,
        model: ShippedModel,
        *,
        attributes: Sequence[str] | None = None,
        text_columns: Sequence[str] = (),
        category_column: str | None = None,
        min_confidence: float = 0,
        evidence_only: bool = False,
    ) -> None:
        if not isinstance(model, ShippedModel):
            raise InputError(f"model must be a ShippedModel, such as ShippedModel('model'), not {model!r:.60}.")
        if isinstance(attributes, str) or isinstance(text_columns, str):
            raise InputError("attributes and text_columns must be lists of names, not strings.")
        self._engine = model.engine_for_actor()
        schema, profile = self._engine.assets.schema, self._engine.assets.profile
        self._choice = ColumnChoice(text_columns, category_column, schema.attributes, trained=profile.columns)
        self._policy = Policy(
            attributes, checked_confidence(min_confidence), fills_cells=False, evidence_only=evidence_only
        )

    def __call__(self, batch: Any) -> Any:
        arrow = pyarrow.table(batch)
        if clash := [name for name in _ADDED if name in arrow.column_names]:
            raise InputError(f"The data already has a column {clash[0]!r}. Rename it or drop it first.")
        task, requests = self._requests(arrow) if len(arrow) else (EXTRACT, [])
        results = list(self._engine.stream((request.job for request in requests), task))
        predictions = [_listed(result.best()) for result in results]
        filled = [_listed(result.values if task.name == "fill" else {}) for result in results]
        arrow = arrow.append_column("predictions", pyarrow.array(predictions, pyarrow.list_(_PREDICTION)))
        arrow = arrow.append_column("filled", pyarrow.array(filled, pyarrow.list_(_FILLED)))
        return arrow.append_column("problem", pyarrow.array([request.problem for request in requests], _TEXT))

    def _requests(self, arrow: Any) -> tuple[Task, list[Request]]:
        """Each row stands alone, so the layouts of shop exports, whose rows continue each other, do not apply."""
        columns = arrow.column_names
        choice, schema = self._choice.for_columns(columns), self._engine.assets.schema
        layout = (Questions if Questions.fits(columns, choice) else Wide)(_Batch(arrow), choice)
        other = layout.question_column if isinstance(layout, Questions) else layout.category_column
        known = [column for column in columns if column.strip() and layout.names.attribute(column) in schema]
        needed = list(dict.fromkeys(filter(None, [*layout.text_columns, other, *known])))
        requests = Requests(schema, layout, self._policy, logging.getLogger(__name__).info)
        return requests.task, list(map(requests, _Batch(arrow.select(needed)).rows()))


def _listed(answers: Mapping[str, Span | Value | None]) -> list[dict[str, Any]]:
    return [{"attribute": name, **as_dict(answer)} for name, answer in answers.items() if answer]


class _Batch(Table):
    suffixes = ()
    is_nested = True

    def __init__(self, arrow: Any) -> None:
        self._arrow = arrow
        self.columns = arrow.column_names

    def rows(self) -> Iterator[Row]:
        return batch_rows(self._arrow, self.columns, 1)

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        raise InputError("A batch is not a file.")

"""Filling the blanks of a DataFrame, by the path that fills a file."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from runtime.catalogue.columns import checked_names, choose_columns
from runtime.catalogue.filling import Filling
from runtime.catalogue.formats.frames import Frame
from runtime.catalogue.layouts import find_layout
from runtime.catalogue.requests import Policy, Requests
from runtime.catalogue.results import ResultStore
from runtime.catalogue.writing import Writer
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import Attributes, checked_confidence


def fill_frame(
    engine: Engine,
    frame: object,
    attributes: Attributes,
    min_confidence: float | None,
    evidence_only: bool,
    known_only: bool,
    text_columns: Sequence[str],
    category_column: str | None,
    attribute_columns: Mapping[str, str] | None,
) -> Any:
    """A bad row is kept as it was, with a warning. What a shop must set up before importing is a warning too."""
    table, problems = Frame(frame), list[str]()
    choice = choose_columns(text_columns, category_column, attribute_columns)
    assets = engine.assets
    layout = find_layout(table, replace(choice, attributes=assets.schema.attributes, trained=assets.profile.columns))
    minimum = None if min_confidence is None else checked_confidence(min_confidence)
    policy = Policy(checked_names(attributes, "attributes"), minimum, known_only, evidence_only=evidence_only)
    layout.check_fillable()
    requests = Requests(assets.schema, layout, policy, lambda _: None)
    filling = Filling(requests, lambda jobs: engine.stream(jobs, requests.task), problems.append)
    with ResultStore() as store:
        Writer(filling, layout, store, assets.profile.separators, reviews=False).place(table.rows())
        filled = table.filled(layout.added_columns(), store)
    more = [f"So are {len(problems) - 1:,} more."] if len(problems) > 1 else []
    for message in filter(None, [" ".join(problems[:1] + more), "\n".join(layout.import_notes())]):
        warnings.warn(message, stacklevel=3)
    return filled

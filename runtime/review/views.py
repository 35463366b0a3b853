"""What the page shows, as JSON. The caller holds the session's lock."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from runtime.catalogue.review_line import SEPARATOR, key_of
from runtime.review.cells import SOURCES, Cells, State
from runtime.review.ordering import most_instructive
from runtime.review.session import Session
from runtime.span import Span
from runtime.text.cleaning import WALL
from runtime.text.document import Field, read_document, value_key
from runtime.value import Source

Json = dict[str, Any]
_MAX_GROUPS = 300
_MAX_VALUES = 40
_MAX_TITLE, _CONTEXT, _MAX_TEXT = 240, 60, 20_000
_MAX_BLANKS = 300_000
_STATES = {
    "open": [State.HELD_BACK, State.TO_WRITE],
    "to_write": [State.TO_WRITE],
    "held_back": [State.HELD_BACK],
    "empty": [State.EMPTY],
}


@dataclass(frozen=True)
class Filter:
    show: Literal["open", "to_write", "held_back", "decided", "empty"] = "open"
    attribute: str | None = None
    group: int | None = None
    source: Source | None = None
    search: str = ""


Order = Literal["instructive", "least_sure", "surest", "file"]


def matching(cells: Cells, wanted: Filter) -> NDArray[np.intp]:
    """The numbers of the cells that pass the filter, apart from its group."""
    if wanted.show == "empty" and (wanted.attribute or cells.blank.total() <= _MAX_BLANKS):
        cells.find_all(wanted.attribute)
    columns = cells.columns
    passes = (
        columns["is_decided"].copy() if wanted.show == "decided" else np.isin(columns["state"], _STATES[wanted.show])
    )
    if wanted.show == "open":
        passes |= columns["is_asked"]
    if wanted.attribute is not None:
        passes &= columns["attribute"] == cells.attributes.get(wanted.attribute, -1)
    if wanted.source:
        passes &= columns["source"] == SOURCES.index(wanted.source)
    for word in wanted.search.casefold().split():
        in_text = np.array([word in product.searchable for product in cells.products], np.bool_)
        in_value = np.array([word in value.casefold() for _, value in cells.groups], np.bool_)
        passes &= in_text[columns["product"]] | in_value[columns["group"]]
    return np.flatnonzero(passes)


def in_group(cells: Cells, numbers: NDArray[np.intp], group: int | None) -> NDArray[np.intp]:
    return numbers if group is None else numbers[cells.columns["group"][numbers] == group]


def first_in_order(session: Session, numbers: NDArray[np.intp], order: Order, count: int) -> list[int]:
    if order == "instructive":
        chosen = most_instructive(session.cells, session.similarity, numbers, count)
    else:
        key = session.cells.columns["product" if order == "file" else "confidence"][numbers]
        chosen = numbers[np.argsort(-key if order == "surest" else key, kind="stable")[:count]]
    return [int(number) for number in chosen]


def overview(cells: Cells, numbers: NDArray[np.intp], group: int | None) -> Json:
    """How full each attribute is, and the largest groups among these cells."""
    columns = cells.columns
    gained = np.bincount(columns["attribute"][columns["is_filled"]], minlength=len(cells.attributes)).tolist()
    attributes = [
        {
            "name": name,
            "cells": cells.filled[name] + cells.blank[name],
            "before": cells.filled[name],
            "after": cells.filled[name] + (gained[cells.attributes[name]] if name in cells.attributes else 0),
        }
        for name, _ in (cells.filled + cells.blank).most_common()
    ]
    sizes = np.bincount(columns["group"][numbers], minlength=len(cells.groups))
    largest = np.argsort(-sizes, kind="stable")[: min(_MAX_GROUPS, np.count_nonzero(sizes))].tolist()
    groups = [
        {"group": at, "attribute": cells.groups[at][0], "value": cells.groups[at][1], "size": int(sizes[at])}
        for at in largest
    ]
    states = np.bincount(columns["state"], minlength=len(State)).tolist()
    return {
        "attributes": attributes,
        "groups": groups,
        "other_groups": int(np.count_nonzero(sizes)) - len(groups),
        "all": len(numbers),
        "total": len(in_group(cells, numbers, group)),
        "to_write": states[State.TO_WRITE],
        "held_back": states[State.HELD_BACK],
        "decided": int(columns["is_decided"].sum()),
        "version": cells.version,
        "has_all_blanks": None in cells.complete,
    }


def item(session: Session, number: int) -> Json:
    cell = session.cells[number]
    product = session.cells.products[cell.product]
    request, decision, proposal = product.request, cell.decision, cell.proposal
    line = decision and decision.settling
    if decision and line:
        value, reason = decision.value(request.job.text), session.cells.refusal(cell, cell.values)
        state = "accepted" if not line.correction else "corrected" if value else "blank"
    else:
        value, reason = proposal or (None, None)
        state = cell.state.name.lower()
    span = value.evidence if value else None
    fields = _fields(session, number)
    holder = next((field for field in fields if span and field.name == span.field), None)
    title = _marked(fields[0], span if holder is fields[0] else None) if fields else ["", "", ""]
    is_in_title = bool(title[1]) and len(title[0]) + len(title[1]) < _MAX_TITLE
    before, words, after = _marked(holder, span) if holder and not is_in_title else ("", "", "")
    return {
        "number": number,
        "stamp": cell.stamp,
        "id": None if request.product.id == request.product.text_id else request.product.id,
        "row": request.row.number,
        "title": [*title[:2], _start(title[2], _MAX_TITLE)]
        if is_in_title
        else [_start("".join(title), _MAX_TITLE), "", ""],
        "passage": [_start(before[::-1], _CONTEXT)[::-1], words, _start(after, _CONTEXT)] if words else None,
        "picture": product.picture,
        "attribute": cell.attribute,
        "value": SEPARATOR.join(cell.values),
        "state": state,
        "reason": reason,
        "source": value.source if value and not line else None,
        "confidence": value.confidence if value and not line else None,
        "rejected": [it.value for it in decision.lines if it.value and (it.correction or it.decision == "reject")]
        if decision
        else [],
    }


def choices(session: Session, number: int, search: str) -> Json:
    """For a correction: the product's text, and the column's values with these letters.

    Those that stand in the text come first, and then the commonest.
    """
    cell = session.cells[number]
    if allowed := session.cells.products[cell.product].request.job.constraints.allowed.get(cell.name):
        values = list(allowed.values.values())
    else:
        learned = session.engine.assets.knowledge.most_frequent(cell.attribute, 5000)
        values = [
            *(it for it, _ in session.cells.column_values[cell.attribute].most_common()),
            *(it.spelling for it in learned),
        ]
    letters = search.casefold().strip()
    spellings: dict[str, str] = {}
    for value in values:
        if letters in value.casefold():
            spellings.setdefault(key_of(value), value)
    text = "\n\n".join(field.cleaned.text for field in _fields(session, number))[:_MAX_TEXT]
    words = f" {value_key(text)} "
    found = sorted(spellings.values(), key=lambda it: (it.casefold() != letters, f" {key_of(it)} " not in words))
    return {
        "text": text,
        "values": found[:_MAX_VALUES],
        "more": len(found) > _MAX_VALUES,
        "closed": bool(allowed),
    }


def _fields(session: Session, number: int) -> tuple[Field, ...]:
    """In the table's order, which has the title first."""
    text = session.cells.products[session.cells[number].product].request.job.text
    return read_document(text, () if isinstance(text, str) else list(text)).fields


def _marked(field: Field, span: Span | None) -> list[str]:
    """The text without its markup: before the span, in it, and after it."""
    text = field.cleaned.text
    start, end = (bisect_left(field.cleaned.starts, at) for at in (span.start, span.end)) if span else (0, 0)
    return [part.replace(WALL, " ") for part in (text[:start], text[start:end], text[end:])]


def _start(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[:size]}…"

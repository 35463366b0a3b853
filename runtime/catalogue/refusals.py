"""Holding back the values that a layout's own rules refuse."""

from collections.abc import Collection
from dataclasses import replace

from runtime.catalogue.formats.table import Row
from runtime.catalogue.layouts import Layout
from runtime.pipeline.jobs import HeldBack, Job, Result


def apply_refusals(result: Result, layout: Layout, row: Row) -> Result:
    """Of several values, those that are refused are dropped. If the first is, all are held back."""
    values, held_back = dict(result.cells()), list(result.held_back)
    for name, value in values.items():
        if value and (reason := layout.refusal(row, name, value.value)):
            values[name] = None
            held_back.append(HeldBack(name, value, reason))
        elif value and len(value.values) > 1:
            values[name] = replace(value, values=tuple(it for it in value.values if not layout.refusal(row, name, it)))
    return result._replace(values=values, held_back=held_back)


def without_guesses(result: Result, job: Job, also_asked: Collection[str]) -> Result:
    """An attribute that the category lacks is worth a line in the review only if the layout alone stopped it."""
    reasons = {name: allowed.reason for name, allowed in job.constraints.allowed.items()}
    held_back = [it for it in result.held_back if it.name not in also_asked or it.reason == reasons.get(it.name)]
    return result._replace(held_back=held_back)

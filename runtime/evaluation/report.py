"""An evaluation as one HTML page that needs no other file."""

from collections import defaultdict
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from itertools import pairwise
from string import Template

from runtime.evaluation.cell_summary import (
    CellSummary,
    cell_table,
    headline,
    judged_answers,
    source_table,
    threshold_table,
)
from runtime.evaluation.cells import Cell
from runtime.evaluation.plots import coverage_plot, reliability_plot
from runtime.evaluation.summary import Summary, attribute_table, overall_table, remarks
from runtime.pages import stylesheet
from runtime.tabulating import Rows, format_cell, numeric_columns
from runtime.text.document import read_document
from runtime.values.alignment import find_mentions
from runtime.values.labels import Label

_WRONG_SHOWN, _MISSED_SHOWN = 40, 10
_CONTEXT = 80


def render_report(title: str, notes: Sequence[str], filled: CellSummary, cells: Sequence[Cell], spans: Summary) -> str:
    return Template((files("runtime.evaluation") / "report.html").read_text(encoding="utf-8")).substitute(
        style=stylesheet(),
        title=escape(title),
        headline="".join(f"<p>{escape(line)}</p>" for line in headline(filled)),
        notes="".join(f'<p class="notice warn">{escape(note)}</p>' for note in notes),
        attributes=_table("Attributes", *cell_table(filled)),
        sources=_table("Sources", *source_table(filled)),
        thresholds=_table("Minimum confidences", *threshold_table(filled)),
        coverage=coverage_plot(judged_answers(cells)),
        reliability=reliability_plot(filled.reliability),
        errors=_errors(cells),
        span_remarks=escape(" ".join(remarks(spans))),
        span_overall=_table("Span scores", *overall_table(spans)),
        span_attributes=_table("Span scores by attribute", *attribute_table(spans)),
    )


def _errors(cells: Sequence[Cell]) -> str:
    wrong = [cell for cell in cells if cell.value and not cell.right]
    wrong.sort(key=lambda cell: -cell.value.confidence if cell.value else 0)
    missed = [cell for cell in cells if cell.gold and not cell.value]
    items = "".join(map(_error, _alike(wrong)[:_WRONG_SHOWN] + _alike(missed)[:_MISSED_SHOWN]))
    return f'<ol class="errors card">{items}</ol>' if items else "<p>None.</p>"


def _alike(cells: Sequence[Cell]) -> list[list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[cell.attribute, cell.gold, cell.value and cell.value.value].append(cell)
    return list(groups.values())


def _error(alike: Sequence[Cell]) -> str:
    cell = alike[0]
    times = f'<span class="muted">{len(alike):,} times</span>' if len(alike) > 1 else ""
    shop = f"<b>{escape(' | '.join(cell.gold))}</b>" if cell.gold else "<i>no value</i>"
    model = "<i>no answer</i>"
    if value := cell.value:
        model = (
            f'<b class="bad">{escape(value.value)}</b> <span class="badge">{value.source}, '
            f"{value.confidence:.2f}</span>"
        )
    return (
        f'<li><p class="row"><span class="muted">{escape(cell.attribute)}</span><span>Shop: {shop}</span>'
        f'<span>Model: {model}</span>{times}</p><p class="small">{_highlight(cell)}</p></li>\n'
    )


def _highlight(cell: Cell) -> str:
    """The stretch of each field around the evidence and the label, or else the beginning of the text."""
    document = read_document(cell.product.text)
    mentions = find_mentions({cell.attribute: Label.of(*cell.gold)}, document).get(cell.attribute, ())
    traced = [document.trace(*mention.places[0]) for mention in mentions]
    marks = [(field.name, start, end, "u") for field, start, end in traced]
    if cell.value and (span := cell.value.evidence):
        marks.append((span.field, span.start, span.end, "mark"))
    lines = []
    for field in document.fields:
        text, own = field.original, [mark[1:] for mark in marks if mark[0] == field.name]
        if not own and field is not document.fields[0]:
            continue
        pieces = []
        for left, right in pairwise(sorted({0, len(text), *(at for start, end, _ in own for at in (start, end))})):
            tags = [tag for start, end, tag in own if start <= left and right <= end]
            piece = text[left:right]
            if not tags and len(piece) > 2 * _CONTEXT:
                head = piece[:_CONTEXT] if left or not own else ""
                piece = f"{head} … {piece[-_CONTEXT:] if right < len(text) else ''}"
            piece = escape(piece)
            for tag in tags:
                piece = f"<{tag}>{piece}</{tag}>"
            pieces.append(piece)
        lines.append("".join(pieces))
    return "<br>".join(lines)


def _table(name: str, header: Sequence[str], rows: Rows) -> str:
    kinds = [' class="number"' if right else "" for right in numeric_columns(header, rows)]
    head = "".join(f'<th scope="col"{kind}>{escape(cell)}</th>' for kind, cell in zip(kinds, header, strict=True))
    body = []
    for first, *others in ([escape(format_cell(cell)) for cell in row] for row in rows):
        figures = "".join(f"<td{kind}>{cell}</td>" for kind, cell in zip(kinds[1:], others, strict=True))
        body.append(f'<tr><th scope="row">{first}</th>{figures}</tr>\n')
    # With tabindex, the keyboard can scroll a table that is wider than the window.
    return (
        f'<div class="scroll card" role="region" aria-label="{name}" tabindex="0">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(body)}</tbody></table></div>"
    )

"""An evaluation as one HTML page that needs no other file."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from itertools import pairwise
from string import Template

from runtime.evaluation.evaluating import Case
from runtime.evaluation.plots import coverage_plot, reliability_plot
from runtime.evaluation.summary import Summary, attribute_table, overall_table, remarks
from runtime.tabulating import Rows, format_cell, numeric_columns

_WRONG_SHOWN, _MISSED_SHOWN = 40, 10
_CONTEXT = 80


class _Html(str):
    """Markup of our own. Any other string is escaped."""


def render_report(title: str, summary: Summary, cases: Sequence[Case]) -> str:
    answers = [(case.span.confidence, case.outcome.right) for case in cases if case.span]
    return Template((files("runtime.evaluation") / "report.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        remarks=escape(" ".join(remarks(summary))),
        overall=_table(*overall_table(summary)),
        coverage=coverage_plot(answers),
        reliability=reliability_plot(summary.reliability),
        attributes=_table(*attribute_table(summary)),
        errors=_errors(cases),
    )


def _errors(cases: Sequence[Case]) -> str:
    wrong = [case for case in cases if case.span and not case.outcome.right]
    wrong.sort(key=lambda case: -case.span.confidence if case.span else 0)
    missed = [case for case in cases if not case.span and case.outcome.has_value]
    rows: list[list[str | int | float]] = [
        [
            case.attribute,
            " | ".join(case.item.labels[case.attribute].values) or _Html("<i>no value</i>"),
            case.span.value if case.span else _Html("<i>no value</i>"),
            case.span.confidence if case.span else "",
            _highlight(case),
        ]
        for case in wrong[:_WRONG_SHOWN] + missed[:_MISSED_SHOWN]
    ]
    return _table(["attribute", "label", "answer", "confidence", "text"], rows) if rows else "<p>None.</p>"


def _highlight(case: Case) -> _Html:
    """The stretch of each field around the answer and the label."""
    document = case.item.document
    traced = [document.trace(*value.places[0]) for value in case.item.labels[case.attribute].mentions]
    marks = [(field.name, start, end, "u") for field, start, end in traced]
    marks += [(case.span.field, case.span.start, case.span.end, "mark")] if case.span else []
    pieces = []
    for field in document.fields:
        text, own = field.original, [mark[1:] for mark in marks if mark[0] == field.name]
        cuts = sorted({0, len(text), *(at for start, end, _ in own for at in (start, end))}) if own else []
        for left, right in pairwise(cuts):
            tags = [tag for start, end, tag in own if start <= left and right <= end]
            piece = text[left:right]
            if not tags and len(piece) > 2 * _CONTEXT:
                piece = f"{piece[:_CONTEXT] if left else ''} … {piece[-_CONTEXT:] if right < len(text) else ''}"
            piece = escape(piece)
            for tag in tags:
                piece = f"<{tag}>{piece}</{tag}>"
            pieces.append(piece + ("<br>" if right == len(text) else ""))
    return _Html("".join(pieces))


def _table(header: Sequence[str], rows: Rows) -> str:
    numeric = numeric_columns(header, rows)

    def line(tag: str, cells: Sequence[str | int | float]) -> str:
        texts = [cell if isinstance(cell, _Html) else escape(format_cell(cell)) for cell in cells]
        kinds = [' class="number"' if right else "" for right in numeric]
        return (
            "<tr>"
            + "".join(f"<{tag}{kind}>{text}</{tag}>" for kind, text in zip(kinds, texts, strict=True))
            + "</tr>\n"
        )

    return f'<div class="scroll"><table>{line("th", header)}{"".join(line("td", row) for row in rows)}</table></div>'

"""The report's two plots, as inline SVG."""

import math
from collections.abc import Sequence
from itertools import accumulate

from runtime.evaluation.evaluating import Bin

_LEFT, _TOP, _WIDTH, _HEIGHT = 52, 12, 370, 250
_CURVE_POINTS = 200
_MARKED_CONFIDENCES = (0.95, 0.8, 0.5)
_LABEL_WIDTH = 30


def coverage_plot(answers: Sequence[tuple[float, bool]]) -> str:
    """Precision as ever less sure answers are taken in."""
    ranked = sorted(answers, key=lambda answer: -answer[0])
    rights = accumulate(right for _, right in ranked)
    points = [_point(taken / len(ranked), right / taken) for taken, right in enumerate(rights, 1)]
    shown = points[:: 1 + len(points) // _CURVE_POINTS] + points[-1:]
    parts = [f'<polyline class="curve" points="{" ".join(f"{x},{y}" for x, y in shown)}"/>']
    last_x = -math.inf
    for minimum in _MARKED_CONFIDENCES:
        taken = sum(confidence >= minimum for confidence, _ in ranked)
        if taken and abs(points[taken - 1][0] - last_x) > _LABEL_WIDTH:
            x, y = points[taken - 1]
            last_x = x
            parts.append(
                f'<circle cx="{x}" cy="{y}" r="4"/><text x="{x}" y="{y + 18}" text-anchor="end">{minimum}</text>'
            )
    return _frame("share of the answers kept", "precision", parts)


def reliability_plot(bins: Sequence[Bin]) -> str:
    parts = [_line("ideal", _point(0, 0), _point(1, 1))]
    for each in bins:
        x, y = _point(each.confidence, each.precision)
        radius = 3 + 8 * math.sqrt(each.answers / max(other.answers for other in bins))
        parts.append(f'<circle cx="{x}" cy="{y}" r="{radius:.1f}"><title>{each.answers:,} answers</title></circle>')
    return _frame("confidence", "precision", parts)


def _point(x: float, y: float) -> tuple[float, float]:
    return round(_LEFT + x * _WIDTH, 1), round(_TOP + (1 - y) * _HEIGHT, 1)


def _line(kind: str, start: tuple[float, float], end: tuple[float, float]) -> str:
    return f'<line class="{kind}" x1="{start[0]}" y1="{start[1]}" x2="{end[0]}" y2="{end[1]}"/>'


def _frame(x_label: str, y_label: str, parts: Sequence[str]) -> str:
    grid = []
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        foot, side = _point(tick, 0), _point(0, tick)
        grid += [
            _line("grid", foot, _point(tick, 1)) + _line("grid", side, _point(1, tick)),
            f'<text x="{foot[0]}" y="{foot[1] + 16}" text-anchor="middle">{tick:.0%}</text>',
            f'<text x="{side[0] - 6}" y="{side[1] + 4}" text-anchor="end">{tick:.0%}</text>',
        ]
    x, y = _point(0.5, 0.5)
    return (
        f'<svg viewBox="0 0 445 305" role="img" aria-label="{y_label} against {x_label}">{"".join(grid)}'
        f'<text x="{x}" y="298" text-anchor="middle">{x_label}</text>'
        f'<text transform="translate(11 {y}) rotate(-90)" text-anchor="middle">{y_label}</text>{"".join(parts)}</svg>'
    )

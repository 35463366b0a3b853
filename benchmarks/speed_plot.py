"""F1 against products a second, as a small SVG."""

import math
from collections.abc import Collection, Mapping

_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _TOP, _RIGHT = 640, 300, 56, 48, 20, 30
_LETTER, _LINE = 7, 14
_GREY, _BLUE = "#57606a", "#0969da"


def speed_plot(points: Mapping[str, tuple[float, float]], ours: Collection[str]) -> str:
    """`points` has each system's speed and F1. Speed is on a log scale."""
    speeds, scores = zip(*points.values(), strict=True)
    slowest, fastest = math.log10(min(speeds) / 2), math.log10(max(speeds) * 2)
    low, high = 2 * math.floor(min(scores) / 2 - 0.5), 2 * math.ceil(max(scores) / 2 + 0.5)
    floor, right = _HEIGHT - _BOTTOM, _WIDTH - _RIGHT

    def x(speed: float) -> int:
        return round(_LEFT + (math.log10(speed) - slowest) / (fastest - slowest) * (right - _LEFT))

    def y(score: float) -> int:
        return round(floor - (score - low) / (high - low) * (floor - _TOP))

    def text(at: float, down: float, words: str, colour: str = _GREY, anchor: str = "middle") -> str:
        return f'<text x="{at}" y="{down}" fill="{colour}" text-anchor="{anchor}">{words}</text>'

    parts = [f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="white"/>']
    for score in range(low, high + 1, 2):
        parts += [
            f'<path d="M{_LEFT} {y(score)}H{right}" stroke="#eaeef2"/>',
            text(_LEFT - 8, y(score) + 4, str(score), anchor="end"),
        ]
    for speed in (step * 10**power for power in range(6) for step in (1, 3)):
        if slowest <= math.log10(speed) <= fastest:
            parts += [
                f'<path d="M{x(speed)} {_TOP}V{floor}" stroke="#eaeef2"/>',
                text(x(speed), floor + 18, f"{speed:,}"),
            ]
    parts += [
        text((_LEFT + right) / 2, _HEIGHT - 8, "products a second (log scale)"),
        text(16, (_TOP + floor) / 2, "F1"),
    ]
    taken = [(x(speed), y(score) + 4, 10) for speed, score in points.values()]
    for name, (speed, score) in points.items():
        colour = _BLUE if name in ours else _GREY
        parts.append(f'<circle cx="{x(speed)}" cy="{y(score)}" r="5" fill="{colour}"/>')
        taken.append(_free_place(x(speed), y(score), _LETTER * len(name), taken))
        parts.append(text(*taken[-1][:2], name, colour))
    size = f'width="{_WIDTH}" height="{_HEIGHT}" viewBox="0 0 {_WIDTH} {_HEIGHT}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, *parts, "</svg>\n"])


def _free_place(x: int, y: int, width: int, taken: list[tuple[int, int, int]]) -> tuple[int, int, int]:
    """A label's middle, baseline and width: above, below or beside its point, wherever it covers the least."""
    aside, middle = width // 2 + 10, min(max(x, _LEFT + width // 2), _WIDTH - width // 2)
    places = [(middle, y - 10), (middle, y + 20), (x + aside, y + 4), (x - aside, y + 4)]

    def covered(place: tuple[int, int]) -> int:
        return sum(2 * abs(place[0] - at) < width + wide and abs(place[1] - down) < _LINE for at, down, wide in taken)

    return *min(places, key=covered), width

"""Plots, as inline SVG."""

import math
from collections.abc import Mapping
from html import escape

import numpy as np

from sightword.evaluation.report.findings import Estimate
from sightword.evaluation.report.tables import shortened
from sightword_engine.arrays import Array
from sightword_engine.system.reporting import printable

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bb1", "#999933", "#888888", "#a6761d")
WIDTH, ROW, LABELS = 520, 28, 130
CURVE_HEIGHT, CURVE_LEFT = 230, 40
CURVE_POINTS = 60


def intervals(scores: Mapping[str, Estimate], label: str) -> str:
    """A dot for each system's mean, on a line for its confidence interval."""
    top, height = max(1, *(score.high for score in scores.values())), ROW * len(scores)

    def x(value: float) -> float:
        return LABELS + (WIDTH - LABELS - 60) * value / top

    shapes = []
    for tick in np.linspace(0, top, 6):
        shapes += [_line(x(tick), 0, x(tick), height), _text(x(tick), height + 14, f"{tick:.3g}", "middle")]
    for number, (name, score) in enumerate(scores.items()):
        y = ROW * (number + 0.5)
        shapes += [
            _text(LABELS - 10, y, shortened(name, 18), "end"),
            _line(x(score.low), y, x(score.high), y, _pen(number)),
            f'<circle cx="{x(score.mean):.1f}" cy="{y}" r="4" fill="{_colour(number)}"/>',
            _text(x(score.high) + 9, y, f"{score.mean:.3f}"),
        ]
    return _figure(shapes, height + 26, f"{label}, with its 95% confidence interval")


def success_curves(best_ranks: Mapping[str, Array]) -> str:
    """For each system, the share of queries with a relevant hit by each rank. Ranks are on a log scale."""
    deepest = max(10, *(ranks[np.isfinite(ranks)].max(initial=1) for ranks in best_ranks.values()))
    depths, right = np.unique(np.geomspace(1, deepest, CURVE_POINTS).round()), WIDTH - LABELS - 20

    def x(rank: float) -> float:
        return CURVE_LEFT + (right - CURVE_LEFT) * math.log(rank, deepest)

    def y(share: float) -> float:
        return 10 + CURVE_HEIGHT * (1 - share)

    shapes = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        shapes += [_line(x(1), y(share), right, y(share)), _text(x(1) - 6, y(share), f"{share:.0%}", "end")]
    for rank in (10**power for power in range(int(math.log10(deepest)) + 1)):
        shapes += [_line(x(rank), y(0), x(rank), y(1)), _text(x(rank), y(0) + 14, f"{rank:,}", "middle")]
    for number, (name, ranks) in reversed(list(enumerate(best_ranks.items()))):  # the default is drawn on top
        points = " ".join(f"{x(depth):.1f},{y(np.mean(ranks <= depth)):.1f}" for depth in depths)
        key = y(1) + 20 * number
        shapes += [
            f'<polyline points="{points}" fill="none" {_pen(number)}/>',
            _line(right + 12, key, right + 28, key, _pen(number)),
            _text(right + 34, key, shortened(name, 16)),
        ]
    height = max(CURVE_HEIGHT + 36, 20 * len(best_ranks) + 10)
    return _figure(shapes, height, "Queries with a relevant hit by each rank")


def _colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def _pen(number: int) -> str:
    return f'stroke="{_colour(number)}" stroke-width="{2 if number else 3}"'


def _line(x1: float, y1: float, x2: float, y2: float, pen: str = 'stroke="#8884"') -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" {pen}/>'


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}">{escape(printable(text))}</text>'


def _figure(shapes: list[str], height: float, caption: str) -> str:
    svg = f'<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{escape(caption)}">{"".join(shapes)}</svg>'
    return f"<figure><figcaption>{escape(caption)}</figcaption>{svg}</figure>"

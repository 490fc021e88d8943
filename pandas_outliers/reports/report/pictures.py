"""A small picture of a finding, as shapes that the page draws in SVG.

Matplotlib would take longer than the audit, and could not follow a notebook's theme.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...arrays import Floats, subsample
from ...detectors import wording
from ...table import Column, Table
from ...table.levels import Levels
from .entries import Entry

WIDTH, HEIGHT = 300, 96
_TOP, _BASE, _EDGE = 16, 78, 8
# The room beside a break in the axis, for values that are far off.
_GUTTER = 52
_BINS, _MOST_POINTS, _MOST_LEVELS = 36, 150, 5


@dataclass
class Picture:
    description: str
    # Left, top, width and height, and whether the bar is of flagged cells.
    bars: list[tuple[float, float, float, float, bool]] = field(default_factory=list)
    lines: list[list[tuple[float, float]]] = field(default_factory=list)
    dots: list[tuple[float, float]] = field(default_factory=list)
    marks: list[tuple[float, float]] = field(default_factory=list)
    # Place, anchor and text, and whether it speaks of flagged cells.
    labels: list[tuple[float, float, str, str, bool]] = field(default_factory=list)


def draw(finding: Entry, table: Table) -> Picture:
    result, rows = finding.result, finding.rows
    column = result.column
    if not column.holds_numbers or np.isnan(column.values[rows]).all() or not result.good.any():
        return _levels(finding)
    if finding.kind in ("spike", "stretch", "stuck", "shift") and table.groups.ids is None:
        return _along(finding, table)
    if any((source := result.source(finding.places[0])).predictors or ()):
        return _against_expected(finding, source.expected)
    return _distribution(finding)


def _distribution(finding: Entry) -> Picture:
    column = finding.result.column
    good, bad = column.values[finding.result.good], column.values[finding.rows]
    low, high = good.min(), good.max()
    # Flagged values within one range of the others share their axis.
    near = bad[(bad >= low - (high - low)) & (bad <= high + (high - low))]
    start, end = near.min(initial=low), near.max(initial=high)
    below, above = bad[bad < start], bad[bad > end]
    left = _EDGE + (_GUTTER if len(below) else 0)
    right = WIDTH - _EDGE - (_GUTTER if len(above) else 0)
    picture = Picture(f"The values of {column.name}, with the flagged ones marked")
    picture.lines.append([(left, _BASE), (right, _BASE)])

    steps = np.unique(good[subsample(len(good), 2000)])
    width = (right - left) / _BINS
    x = _scaled(good, start, end, left + width / 2, right - width / 2)
    if len(steps) <= _BINS:
        # Bins would beat against so few values, so each gets a bar of its own.
        centres, counts = np.unique(x.round(), return_counts=True)
    else:
        counts, edges = np.histogram(x, _BINS, (left, right))
        centres = edges[1:] - width / 2
    for centre, count in zip(centres[counts > 0], counts[counts > 0], strict=True):
        height = max((_BASE - _TOP) * count / counts.max(), 1.5)
        picture.bars.append((centre - 0.43 * width, _BASE - height, 0.86 * width, height, False))
    at = _scaled(near, start, end, left + width / 2, right - width / 2)
    picture.marks += [(each, _BASE - 5) for each in np.unique(at.round())]
    picture.labels.append((left, HEIGHT - 4, "start", _written(column, start), start < low))
    picture.labels.append((right, HEIGHT - 4, "end", _written(column, end), end > high))

    for far, edge, side in ((below, left, -1), (above, right, 1)):
        if len(far):
            for gap in (edge + side * 5, edge + side * 9):
                picture.lines.append([(gap - 2, _BASE + 4), (gap + 2, _BASE - 4)])
            picture.marks.append((edge + side * 0.7 * _GUTTER, _BASE - 5))
            outer, anchor = (0, "start") if side < 0 else (WIDTH, "end")
            furthest = far.min() if side < 0 else far.max()
            words = ("to " if far.min() < far.max() else "") + _written(column, furthest)
            picture.labels.append((outer, _BASE - 16, anchor, words, True))
            if len(far) > 1:
                picture.labels.append((outer, _BASE - 29, anchor, f"{len(far):,} rows", True))
    return picture


def _along(finding: Entry, table: Table) -> Picture:
    """The stretch of the series around the strangest flag."""
    column, timeline = finding.result.column, table.timeline
    centre = int(np.argmax(timeline.rows == finding.rows[0]))
    rows = timeline.rows[max(centre - _MOST_POINTS // 2, 0) :][:_MOST_POINTS]
    rows = rows[np.isfinite(column.values[rows])]
    values = column.values[rows]
    if len(rows) < 2:
        return _distribution(finding)
    x = np.linspace(_EDGE, WIDTH - _EDGE, len(rows))
    y = _scaled(values, values.min(), values.max(), _BASE, _EDGE)
    picture = Picture(f"{column.name} around its strangest flag", lines=[_points(x, y)])
    is_flagged = np.isin(rows, finding.rows)
    picture.marks = _points(x[is_flagged], y[is_flagged])
    source, ends = timeline.source, [f"row {i}" for i in rows[[0, -1]]]
    if source and source.position not in table.withheld:
        ends = wording.values_of(source, rows[[0, -1]])
    for place, anchor, end in zip((_EDGE, WIDTH - _EDGE), ("start", "end"), ends, strict=True):
        picture.labels.append((place, HEIGHT - 4, anchor, end[:16].removesuffix(" 00:00"), False))
    return picture


def _against_expected(finding: Entry, expected: Floats) -> Picture:
    result = finding.result
    values = result.column.values
    ordinary = np.flatnonzero(result.good & np.isfinite(expected))
    flagged = finding.rows[np.isfinite(expected[finding.rows])][:_MOST_POINTS]
    if not len(ordinary) or not len(flagged):
        return _distribution(finding)
    shown = np.append(ordinary[subsample(len(ordinary), _MOST_POINTS)], flagged)
    low, high = values[ordinary].min(), values[ordinary].max()
    # A far value stops at the frame, so that it cannot flatten the others.
    recorded = np.clip(values[shown], low - (high - low) / 2, high + (high - low) / 2)
    x = _scaled(expected[shown], expected[shown].min(), expected[shown].max(), _EDGE, WIDTH - _EDGE)
    points = _points(x, _scaled(recorded, recorded.min(), recorded.max(), _BASE, _TOP))
    picture = Picture(f"{result.column.name} as recorded, against what its row suggests")
    picture.dots, picture.marks = points[: -len(flagged)], points[-len(flagged) :]
    picture.labels.append((0, 9, "start", "↑ recorded", False))
    picture.labels.append((WIDTH, HEIGHT - 4, "end", "expected from the row →", False))
    return picture


def _levels(finding: Entry) -> Picture:
    """The counts of the commonest cells, and of the commonest flagged ones."""
    result = finding.result
    cells = result.column.series
    bad = _commonest(cells.iloc[finding.rows], 3)
    if result.column.holds_numbers:
        good = [("numbers", int(result.good.sum()))]
    else:
        good = _commonest(cells[result.good], _MOST_LEVELS - len(bad))
    picture = Picture(f"The commonest values of {result.column.name}, and flagged ones")
    most = max(count for _, count in good + bad)
    for i, (level, count) in enumerate(good + bad):
        top, width, is_bad = 3 + 18 * i, max(110 * count / most, 2), i >= len(good)
        picture.bars.append((135, top, width, 13, is_bad))
        picture.labels.append((130, top + 11, "end", level, is_bad))
        picture.labels.append((139 + width, top + 11, "start", f"{count:,}", is_bad))
    return picture


def _commonest(cells: pd.Series, most: int) -> list[tuple[str, int]]:
    levels = Levels.of(cells)
    top = np.argsort(-levels.counts, kind="stable")[:most]
    texts = (wording.shortened(wording.text(level, 6), 17) for level in levels.values[top])
    return [(f"“{text}”", int(n)) for text, n in zip(texts, levels.counts[top], strict=True)]


def _scaled(values: Floats, low: float, high: float, start: float, end: float) -> Floats:
    # In halves, the range of the largest floats does not overflow.
    share = (values / 2 - low / 2) / (high / 2 - low / 2) if high > low else values * 0 + 0.5
    return start + share * (end - start)


def _points(x: Floats, y: Floats) -> list[tuple[float, float]]:
    return list(zip(x.round(1).tolist(), y.round(1).tolist(), strict=True))


def _written(column: Column, value: float) -> str:
    written = wording.text(column.decode(np.array([value])).tolist()[0], 4)
    return written[:10] if column.kind == "datetime" else written[:16]

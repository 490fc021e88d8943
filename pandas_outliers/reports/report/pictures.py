"""A small picture of a finding, as shapes that the page draws in SVG.

Matplotlib would take longer than the audit, and could not follow a notebook's theme.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, subsample
from ...detectors import wording
from ...table import Column, Table
from ...table.levels import Levels
from .entries import Entry

WIDTH, HEIGHT = 340, 116
# The frame of the data. A title stands above it, and the scales to its left and below.
_LEFT, _RIGHT, _TOP, _BASE = 56, WIDTH - 8, 22, 98
# The room beside a break in an axis, for values that are far off.
_GUTTER, _LOW_GUTTER = 62, 16
_BINS, _MOST_POINTS, _MOST_LEVELS = 36, 150, 5
# These are seen beside their neighbours, and any other kind in the whole of its series.
_LOCAL = ("spike", "stretch", "stuck", "shift")


@dataclass
class Picture:
    title: str
    # Left, top, width and height, and whether the bar is of flagged cells.
    bars: list[tuple[float, float, float, float, bool]] = field(default_factory=list)
    lines: list[list[tuple[float, float]]] = field(default_factory=list)
    axes: list[list[tuple[float, float]]] = field(default_factory=list)
    dots: list[tuple[float, float]] = field(default_factory=list)
    marks: list[tuple[float, float]] = field(default_factory=list)
    # Place, anchor and text, and whether it speaks of flagged cells.
    labels: list[tuple[float, float, str, str, bool]] = field(default_factory=list)

    def tick(self, y: float, text: str, is_flagged: bool = False) -> None:
        self.axes.append([(_LEFT - 3, y), (_LEFT, y)])
        self.labels.append((_LEFT - 5, y + 4, "end", text, is_flagged))

    def frame(self, first: str, last: str, left: float = _LEFT, right: float = _RIGHT) -> None:
        """Both axes, with the ends of the level one."""
        self.axes.append([(_LEFT, _TOP), (_LEFT, _BASE), (_RIGHT, _BASE)])
        for x, anchor, text in (left, "start", first), (right, "end", last):
            self.axes.append([(x, _BASE), (x, _BASE + 3)])
            self.labels.append((x, HEIGHT - 3, anchor, text, False))


def draw(finding: Entry, table: Table) -> Picture:
    result, groups, strangest = finding.result, table.groups, finding.rows[0]
    column = result.column
    if not column.holds_numbers or not np.isfinite(column.values[finding.rows]).any():
        return _levels(finding)
    # Groups differ, so a picture shows that of the strangest flag.
    is_own = (groups.row_ids == groups.row_ids[strangest]) & np.isfinite(column.values)
    good, bad = np.flatnonzero(is_own & result.good), finding.rows[is_own[finding.rows]]
    if not len(good) or not len(bad):
        return _levels(finding)
    source, picture = table.timeline.source, None
    if any(finding.source.predictors or ()):
        picture = _against_expected(column, good, bad, finding.source.expected)
    elif finding.kind in _LOCAL or (source and source.position != column.position):
        picture = _along(finding, table, bad)
    picture = picture or _distribution(column, good, bad)
    picture.title += wording.for_group(groups, strangest)
    return picture


def _reach(good: Floats, bad: Floats, ranges: float = 1) -> tuple[float, float]:
    """The ends of an axis. Flagged values share it within so many ranges of the others."""
    low, high = good.min(), good.max()
    near = bad[(bad >= low - ranges * (high - low)) & (bad <= high + ranges * (high - low))]
    return near.min(initial=low), near.max(initial=high)


def _distribution(column: Column, good_rows: Ints, bad_rows: Ints) -> Picture:
    good, bad = column.values[good_rows], column.values[bad_rows]
    start, end = _reach(good, bad)
    below, above = bad[bad < start], bad[bad > end]
    left, right = _LEFT + _GUTTER * bool(len(below)), _RIGHT - _GUTTER * bool(len(above))
    picture, width = Picture("Rows by value"), (right - left) / _BINS
    x = _scaled(good, start, end, left + width / 2, right - width / 2)
    if len(np.unique(good[subsample(len(good), 2000)])) <= _BINS:
        # Bins would beat against so few values, so each gets a bar of its own.
        centres, counts = np.unique(x.round(), return_counts=True)
    else:
        counts, edges = np.histogram(x, _BINS, (left, right))
        centres = edges[1:] - width / 2
    for centre, count in zip(centres[counts > 0], counts[counts > 0], strict=True):
        height = max((_BASE - _TOP) * count / counts.max(), 1.5)
        picture.bars.append((centre - 0.43 * width, _BASE - height, 0.86 * width, height, False))
    at = _scaled(
        bad[(bad >= start) & (bad <= end)], start, end, left + width / 2, right - width / 2
    )
    picture.marks += [(each, _BASE - 5) for each in np.unique(at.round())]
    picture.frame(_written(column, start), _written(column, end), left, right)
    picture.tick(_TOP, f"{counts.max():,}")
    picture.tick(_BASE, "0")
    for far, edge, side in ((below, left, -1), (above, right, 1)):
        if len(far):
            for gap in (edge + side * 5, edge + side * 9):
                picture.axes.append([(gap - 2, _BASE + 4), (gap + 2, _BASE - 4)])
            picture.marks.append((edge + side * 0.7 * _GUTTER, _BASE - 5))
            outer, anchor = (_LEFT + 3, "start") if side < 0 else (WIDTH, "end")
            furthest = far.min() if side < 0 else far.max()
            words = ("to " if far.min() < far.max() else "") + _written(column, furthest)
            picture.labels.append((outer, _BASE - 16, anchor, words, True))
            if len(far) > 1:
                picture.labels.append((outer, _BASE - 29, anchor, f"{len(far):,} rows", True))
    return picture


def _heights(picture: Picture, column: Column, good: Floats, bad: Floats) -> tuple[Floats, Floats]:
    """Draws the upright scale. A far value stops at the frame, so that it flattens no other."""
    start, end = _reach(good, bad, ranges=3)
    base = _BASE - 4 - _LOW_GUTTER * bool(bad.min() < start)
    top = _TOP + _LOW_GUTTER * bool(bad.max() > end)
    for value, y, far, edge in (start, base, bad.min(), _BASE - 4), (end, top, bad.max(), _TOP):
        picture.tick(y if start < end else (base + top) / 2, _written(column, value))
        if y != edge:
            picture.tick(edge, _written(column, far), is_flagged=True)
    of_bad = np.select(
        [bad < start, bad > end], [_BASE - 4, _TOP], _scaled(bad, start, end, base, top)
    )
    return _scaled(good, start, end, base, top), of_bad


def _along(finding: Entry, table: Table, bad: Ints) -> Picture | None:
    column, timeline = finding.result.column, table.timeline
    places = np.flatnonzero(timeline.ids == table.groups.row_ids[bad[0]])
    is_flagged = np.isin(timeline.rows[places], bad)
    if finding.kind in _LOCAL and is_flagged.any():
        centre, ends = np.argmax(timeline.rows[places] == bad[0]), np.flatnonzero(~is_flagged)
        first, last = (
            ends[ends < centre].max(initial=0),
            ends[ends > centre].min(initial=len(places)),
        )
        margin = max(_MOST_POINTS // 2, last - first)
        window = slice(max(first - margin, 0), last + margin)
        places, is_flagged = places[window], is_flagged[window]
    rows = timeline.rows[places]
    is_good = finding.result.good[rows] & np.isfinite(column.values[rows])
    if is_good.sum() < 2 or not is_flagged.any():
        return None
    source, times = timeline.source, timeline.times[places].astype(float)
    picture = Picture("Along time" if timeline.is_time else "In order")
    x = _scaled(times, times[0], times[-1], _LEFT + 4, _RIGHT - 4)
    y, of_bad = _heights(
        picture, column, *(column.values[rows[at]] for at in (is_good, is_flagged))
    )
    # The least and the greatest value at each pixel draw the same line as all of them.
    pixels = pd.Series(y).groupby(x[is_good].round())
    kept = np.union1d(pixels.idxmin(), pixels.idxmax())
    across, y = x[is_good][kept], y[kept]
    breaks = np.flatnonzero(np.diff(across) > max(4 * np.median(np.diff(across)), 4)) + 1
    picture.lines = [
        _points(*each) for each in zip(np.split(across, breaks), np.split(y, breaks), strict=True)
    ]
    picture.marks = list(dict.fromkeys(_points(2 * (x[is_flagged] / 2).round(), of_bad.round())))[
        : 4 * _MOST_POINTS
    ]
    texts = [f"row {wording.row_label(label)}" for label in table.data.index[rows[[0, -1]]]]
    if source and source.position not in table.withheld:
        texts = wording.values_of(source, rows[[0, -1]])
    picture.frame(*(text[:16].removesuffix(" 00:00") for text in texts))  # type: ignore[arg-type]
    return picture


def _against_expected(column: Column, good: Ints, bad: Ints, expected: Floats) -> Picture | None:
    good, bad = good[np.isfinite(expected[good])], bad[np.isfinite(expected[bad])][:_MOST_POINTS]
    good = good[subsample(len(good), _MOST_POINTS)]
    if not len(bad) or len(np.unique(column.values[good])) <= _MOST_LEVELS:
        return None
    picture = Picture("↑ recorded, → expected from the row")
    heights = _heights(picture, column, column.values[good], column.values[bad])
    low, high = np.quantile(expected[np.r_[good, bad]], [0, 1])
    picture.dots, picture.marks = (
        _points(_scaled(expected[rows], low, high, _LEFT + 4, _RIGHT - 4), y)
        for rows, y in zip((good, bad), heights, strict=True)
    )
    picture.frame(_written(column, low), _written(column, high))
    return picture


def _levels(finding: Entry) -> Picture:
    """The counts of the commonest cells, and of the commonest flagged ones."""
    result = finding.result
    cells = result.column.series
    bad = _commonest(cells.iloc[finding.rows], 3)
    if result.column.holds_numbers:
        good = [("dates" if result.column.is_time else "numbers", int(result.column.usable.sum()))]
    else:
        # The level that a typo stands for matters more than the commonest.
        meant = cells[result.good & cells.isin(result.suggestions[finding.places[:1]]).to_numpy()]
        good = [*_commonest(meant, 1), *_commonest(cells[result.good], _MOST_LEVELS)]
        good = sorted(list(dict.fromkeys(good))[: _MOST_LEVELS - len(bad)], key=lambda x: -x[1])
    picture = Picture("Rows with each value")
    most = max(count for _, count in good + bad)
    for i, (level, count) in enumerate(good + bad):
        top, width, is_bad = _TOP + 18 * i, max(120 * count / most, 2), i >= len(good)
        picture.bars.append((165, top, width, 13, is_bad))
        picture.labels.append((160, top + 11, "end", level, is_bad))
        picture.labels.append((169 + width, top + 11, "start", f"{count:,}", is_bad))
    return picture


def _commonest(cells: pd.Series, most: int) -> list[tuple[str, int]]:
    levels = Levels.of(cells)
    top = np.argsort(-levels.counts, kind="stable")[:most]
    texts = (wording.with_visible_spaces(wording.text(level, 6)) for level in levels.values[top])
    pairs = zip(texts, levels.counts[top].tolist(), strict=True)
    return [(f"“{wording.shortened(text, 19)}”", count) for text, count in pairs]


def _scaled(values: Floats, low: float, high: float, start: float, end: float) -> Floats:
    # In halves, the range of the largest floats does not overflow.
    share = (values / 2 - low / 2) / (high / 2 - low / 2) if high > low else values * 0 + 0.5
    return start + share * (end - start)


def _points(x: Floats, y: Floats) -> list[tuple[float, float]]:
    return list(zip(x.round(1).tolist(), y.round(1).tolist(), strict=True))


def _written(column: Column, value: float) -> str:
    cell = column.decode(np.array([value])).tolist()[0]
    if column.kind == "number" and abs(cell) >= 1e7:
        return f"{cell:.3g}"
    return wording.text(cell, 4)[: 10 if column.kind == "datetime" else 16]

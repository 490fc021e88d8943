"""The "index" kind: values along the index or time."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.transforms import Bbox, TransformedBbox

from ..arrays import Bools, Floats, Ints, pick
from ..detectors.detection import Detection
from ..detectors.findings import Findings
from ..detectors.kinds import CODE, KINDS, STRETCH
from ..table import Column, Request, Table
from ..table.long_frames import PAUSE_STEPS
from . import marks, parts, words
from .axis import Axis, axis_for
from .counts import level_bars
from .parts import MOST_PANELS, Canvas, Part
from .words import has_levels

_KINDS_IN_ORDER = ("spike", STRETCH, "stuck", "shift", "out of range", "marked")
# About the pixels across a panel.
_BUCKETS = 1000
# The line breaks at a pause that takes this share of the axis.
_PAUSE_SHARE = 0.01
# Where more than this share of the times repeat, the rows are not one series.
_MOST_REPEATS = 0.1
# As a share of a panel's height.
_ROOM_FOR_LABELS = 0.12
_MOST_CODES = 3


def index(detection: Detection, canvas: Canvas) -> None:
    table, results = detection.table, detection.results()
    source = table.timeline.source
    # Categories, and the times themselves, have no course to show unless they have flags.
    wanted = [
        result
        for result in results
        if result.mask.any()
        or not (has_levels(result.column) or (source and source.position == result.column.position))
    ]
    shown = parts.columns_by_group(table, wanted or results, canvas, MOST_PANELS)
    treated = Table(canvas.overlay[1](detection), Request()) if canvas.overlay else None
    axes = canvas.panels([3.8 if len(shown) == 1 else 2.0] * len(shown), width=10)
    spans = {}
    for ax, part in zip(axes, shown, strict=True):
        if part.has_levels:
            level_bars(ax, part, 7)
        else:
            spans[ax] = _series(ax, part.in_time_order(), treated, canvas)
    parts.name_panels(canvas, shown)
    if canvas.given is None:
        _share_time(spans)


def follows_row_order(result: Findings) -> bool:
    """Whether the flags are best seen along the rows, even where those have no times."""
    return result.kind in _KINDS_IN_ORDER and result.group_bounds is None


def row_axis(table: Table, target: Any) -> tuple[Axis, Floats]:
    """The rows' times, else their rising numeric index, else their positions."""
    source, labels = table.timeline.source, table.data.index
    if source is None and labels.dtype.kind in "iuf" and labels.is_monotonic_increasing:
        source = Column(pd.Series(labels), labels.name or "row", -1)
    if source is None:
        return Axis("position"), np.arange(len(table), dtype=float)
    if source.label is None:
        source = Column(source.series, "time", -1)
    axis = axis_for(source, target=target)
    return axis, axis(source.values)


def _series(ax: Any, part: Part, treated: Table | None, canvas: Canvas) -> Floats:
    """Draw one panel, and return where its rows start and end."""
    result, rows, flagged = part.result, part.rows, part.flagged
    x_axis, x = row_axis(part.table, ax.xaxis)
    y_axis = axis_for(result.column, result.transform)
    x, y = x[rows], y_axis(result.column.values[rows])
    sides = _sides_of_codes(part, y)
    y, flagged = np.where(sides, np.nan, y), flagged & (sides == 0)
    x_axis.dress(ax.xaxis, x)
    y_axis.dress(ax.yaxis, y, flagged)
    is_ordered = part.table.timeline.source is not None or follows_row_order(result)
    if is_ordered and np.count_nonzero(np.diff(x) == 0) <= _MOST_REPEATS * len(x):
        style = marks.styled({"color": marks.DATA, "linewidth": 0.9}, canvas.style)
        _line(ax, x, y, sides != 0, style)
    else:
        marks.plain_points(ax, x, y, flagged, canvas.style)
    if treated is not None and canvas.overlay is not None:
        column = treated.columns[result.column.position].read_as(result.column.type)
        _overlay(ax, x, y_axis(column.values[rows]), part.flagged, f"after {canvas.overlay[0]}")
    for bound in marks.in_sight(ax.yaxis, y_axis(part.bounds), y):
        ax.plot(x[[0, -1]], [bound, bound], label="bounds", **marks.BOUND_LINE)
    if result.group_bounds is None and result.bounds is not None and np.isfinite(y).any():
        _band(
            ax, x, y, *(np.where(sides, np.nan, y_axis(pick(end, rows))) for end in result.bounds)
        )
    _shade_stretches(ax, x, np.isin(rows, result.flagged[result.kinds == STRETCH]), np.isnan(y))
    if part.flagged.any():
        ax.set_ymargin(_ROOM_FOR_LABELS * (1 if len(canvas.axes) == 1 else 2))
    starts_run = np.r_[True, (y[1:] != y[:-1]) | ~flagged[:-1]][: len(y)]
    flags = replace(part.flags(x, y), runs=np.cumsum(starts_run[part.flagged]))
    _mark_codes(ax, part, x, sides)
    marks.flagged_points(ax, flags)
    return x[[0, -1]] if len(x) else np.full(2, np.nan)


def _sides_of_codes(part: Part, y: Floats) -> Ints:
    """-1 for a code below the unflagged values, 1 for one above them, and otherwise 0."""
    result, good = part.result, y[np.isfinite(y) & ~part.flagged]
    codes = result.flagged[np.isin(result.kinds, [CODE, KINDS[CODE].otherwise])]
    is_code = np.isin(part.rows, codes) & np.isfinite(y) & bool(len(good))
    is_below, is_above = y < good.min(initial=np.inf), y > good.max(initial=-np.inf)
    return np.select([is_code & is_below, is_code & is_above], [-1, 1])


def _mark_codes(ax: Any, part: Part, x: Floats, sides: Ints) -> None:
    """A code is no reading, so its marks stand at the edge. The legend gives its value."""
    column = part.result.column
    for side, marker, height in (-1, "v", 0), (1, "^", 1):
        if not len(at := np.flatnonzero(sides == side)):
            continue
        codes = pd.Series(column.values[part.rows[at]]).value_counts().index
        label = "recorded as " + "; ".join(map(words.writer(column), codes[:_MOST_CODES]))
        label += "; …" if len(codes) > _MOST_CODES else ""
        style = {"color": marks.FLAGGED, "zorder": marks.MARKER_ZORDER, "linewidth": 0}
        style |= {"transform": ax.get_xaxis_transform(), "rasterized": len(at) > 5000}
        with marks.keeping_the_frame(ax):
            drawn = ax.scatter(x[at], [height] * len(at), 40, marker=marker, label=label, **style)
        # They stand on the frame, so only its sides may cut them off.
        drawn.set(clip_box=TransformedBbox(Bbox([[0, -1], [1, 2]]), ax.transAxes), in_layout=False)
        ax.update_datalim(np.c_[x[at], x[at]], updatey=False)


def _shade_stretches(ax: Any, x: Floats, is_stretch: Bools, is_missing: Bools) -> None:
    if not is_stretch.any():
        return
    x, is_stretch = x[~is_missing], is_stretch[~is_missing]
    starts, ends = np.flatnonzero(np.diff(is_stretch, prepend=False, append=False)).reshape(-1, 2).T
    with marks.keeping_the_frame(ax):
        ax.broken_barh(
            np.c_[x[starts], x[ends - 1] - x[starts]],
            (0, 1),
            transform=ax.get_xaxis_transform(),
            color=marks.FLAGGED,
            alpha=0.15,
            zorder=0,
            label="stretch",
        )


def _share_time(spans: dict[Any, Floats]) -> None:
    """Give the panels one time axis, unless that would leave one of them mostly empty."""
    if len(spans) < 2:
        return
    *others, last = spans
    ends = np.array(list(spans.values()))
    is_linear = all(ax.get_xscale() == "linear" for ax in spans)
    if is_linear and (np.diff(ends) >= np.ptp(ends) / 2).all():
        for ax in others:
            ax.sharex(last)
            ax.xaxis.get_offset_text().set_visible(False)
        last.autoscale(axis="x")
    for ax in others:
        ax.set_xlabel("")


def _line(ax: Any, x: Floats, y: Floats, is_code: Bools, style: dict[str, Any]) -> None:
    """A line through the finite values, broken at codes and long pauses. A lone value is a dot."""
    finite = np.isfinite(y)
    x, y, is_pause = x[finite], y[finite], np.diff(np.cumsum(is_code)[finite]) > 0
    if len(x) > 2:
        steps = np.diff(ax.xaxis.get_transform().transform(x))
        usual = np.median(steps[:: len(steps) // _BUCKETS + 1])
        # A narrower gap would not show.
        is_pause &= steps > steps.sum() / (2 * _BUCKETS)
        is_pause |= steps > max(PAUSE_STEPS * usual, _PAUSE_SHARE * steps.sum())
    pauses = 1 + np.flatnonzero(is_pause)
    kept = np.union1d(_outline(y), np.r_[pauses - 1, pauses])
    breaks = np.searchsorted(kept, pauses)
    x, y = np.insert(x[kept], breaks, x[pauses]), np.insert(y[kept], breaks, np.nan)
    is_break = np.r_[True, np.isnan(y), True]
    if (alone := is_break[:-2] & is_break[2:]).any() and "marker" not in style:
        style = marks.styled({"marker": ".", "markevery": alone.tolist()}, style)
    ax.plot(x, y, **{"gid": marks.UNCOVERED} | style)


def _outline(y: Floats) -> Ints:
    """Enough points to draw a long line as it looks: the extremes of each narrow stretch."""
    width = len(y) // _BUCKETS
    if width < 4:
        return np.arange(len(y))
    stretches = y[: len(y) // width * width].reshape(-1, width)
    starts = width * np.arange(len(stretches))
    lows, highs = starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)
    return np.concatenate([[0, len(y) - 1], lows, highs, np.arange(stretches.size, len(y))])


def _band(ax: Any, x: Floats, y: Floats, lower: Floats, upper: Floats) -> None:
    """Bounds that move from row to row. The frame follows the data, and may cut them off."""
    lower, upper = (np.where(np.isfinite(bound), bound, np.nan) for bound in (lower, upper))
    starts = np.arange(0, len(x), max(len(x) // _BUCKETS, 1))
    x, lower, upper = x[starts], np.fmin.reduceat(lower, starts), np.fmax.reduceat(upper, starts)
    if np.isnan(lower).all() and np.isnan(upper).all():
        return
    # Far outside the frame, the renderer's coordinates would overflow.
    low, high = y[np.isfinite(y)].min(), y[np.isfinite(y)].max()
    reach = 10 * (high - low or abs(high) or 1)
    lower, upper = (np.clip(bound, low - reach, high + reach) for bound in (lower, upper))
    with marks.keeping_the_frame(ax):
        if np.isnan(lower).all() or np.isnan(upper).all():
            ax.plot(x, np.fmax(lower, upper), label="bounds", **marks.BOUND_LINE)
        else:
            style = {"color": marks.BOUND, "alpha": 0.22, "linewidth": 0}
            ax.fill_between(x, lower, upper, label="range within bounds", **style)


def _overlay(ax: Any, x: Floats, treated: Floats, flagged: Bools, label: str) -> None:
    if flagged.any() and np.isnan(treated[flagged]).all():
        # Nothing takes the flagged values' place, so show what remains.
        _line(
            ax,
            x,
            treated,
            np.zeros_like(flagged),
            {"color": marks.TREATED, "linewidth": 1, "label": label},
        )
        return
    near = flagged | np.roll(flagged, 1) | np.roll(flagged, -1)
    # One point past each stretch stays as NaN, to break the line there.
    drawn = near | np.roll(near, 1)
    ax.plot(
        x[drawn],
        np.where(near, treated, np.nan)[drawn],
        color=marks.TREATED,
        marker="o",
        markersize=4,
        markevery=flagged[drawn].tolist(),
        label=label,
    )

"""The "hist" kind, and what it shares with boxes: bins, and the points that bars would hide."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Bools, Floats
from ..detectors.detection import Detection
from . import marks, parts, words
from .axis import axis_for, is_free, set_scale
from .counts import level_bars
from .marks import Label
from .parts import Canvas, Part
from .ticks import NumberFormat, RoundTicks, Squeeze
from .words import SAMPLED_POINTS

_FEWEST_BINS, _MOST_BINS = 25, 70
# A repeated value stands alone beyond this share of the axis, and this many usual steps.
_LONE_SHARE, _LONE_STEPS = 0.08, 3
_SMALLEST_PILE = 3
_MOST_DOTS = 1000
# Among at least so many bars, one that is this many times the next would flatten the others.
_MANY_BARS, _TOWERING = 10, 5

_MOST_PANELS = 9
# As shares of the tallest bar: a bar too low to notice, and the strip of marks below the bars.
_LOW_BAR, _STRIP = 0.02, 0.045


def placeable(target: Any, points: Floats) -> Bools:
    """The points that have a place on this axis."""
    return np.asarray(np.isfinite(points) & ((points > 0) | (target.get_scale() != "log")))


def bin_edges(target: Any, points: Floats) -> Floats:
    """Bins that look equally wide on this axis, whatever its scale."""
    scale = target.get_transform()
    ends = [points.min(), points.max()]
    distinct = np.unique(scale.transform(np.r_[ends, points[:: len(points) // SAMPLED_POINTS + 1]]))
    low, high = distinct[0], distinct[-1]
    if high - low <= 1e-13 * abs(high):
        edges = low + max(0.5, 1e-9 * abs(low)) * np.array([-1, 1])
        return np.asarray(scale.inverted().transform(edges))
    wanted = (high - low) / np.clip(2 * np.sqrt(len(points)), _FEWEST_BINS, _MOST_BINS)
    # Bins that hold unequal numbers of the recorded steps would draw a comb.
    step = max(np.median(np.diff(distinct)), 1e-9 * wanted)
    width = step * np.round(wanted / step) if step < wanted else step / np.ceil(step / wanted / 3)
    start = distinct[np.argmax(np.diff(distinct) <= max(step, width))] - min(step, width) / 2
    first, last = np.floor((np.array([low, high]) - start) / width)
    return np.asarray(scale.inverted().transform(start + width * np.arange(first, last + 2)))


def below_tower(heights: Floats) -> float | None:
    """The height of the second bar, if the tallest towers over it."""
    bars = np.sort(heights[heights > 0])
    return float(bars[-2]) if len(bars) >= _MANY_BARS and bars[-1] > _TOWERING * bars[-2] else None


def fill_bins(ax: Any, edges: Floats, low: Floats, high: Floats, color: Any) -> None:
    if (high != low).any():
        ends = np.append(low, low[-1]), np.append(high, high[-1])
        style = {"color": color, "gid": marks.UNCOVERED if color is marks.FLAGGED else None}
        ax.fill_between(edges, *ends, step="post", alpha=0.5, linewidth=0, **style)


def dots(ax: Any, points: Floats, height: float) -> None:
    """Single unflagged values, without those that others cover."""
    if not len(points):
        return
    places = ax.xaxis.get_transform().transform(points)
    slots = np.round((places - places.min()) / (np.ptp(places) or 1) * _MOST_DOTS)
    kept = points[np.unique(slots, return_index=True)[1]]
    ax.scatter(kept, np.full(len(kept), height), 11, marks.DATA, alpha=0.6, linewidth=0)


def lone_piles(ax: Any, part: Part, points: Floats, height: float) -> list[Label]:
    """Labels for a value that repeats far beyond the others, and that the rule let pass."""
    usable = placeable(ax.xaxis, points)
    ordinary = points[usable & ~part.flagged]
    steps = np.diff(np.unique(ordinary[:: len(ordinary) // SAMPLED_POINTS + 1]))
    if len(steps) < 2:
        return []
    scale, labels = ax.xaxis.get_transform(), []
    span = np.ptp(scale.transform(np.array([points[usable].min(), points[usable].max()])))
    for end, nearest in ((ordinary.min(), np.min), (ordinary.max(), np.max)):
        pile = np.flatnonzero((points == end) & ~part.flagged)
        pair = np.array([end, nearest(ordinary[ordinary != end])])
        is_apart = np.ptp(scale.transform(pair)) > _LONE_SHARE * span
        if (
            len(pile) >= _SMALLEST_PILE
            and is_apart
            and np.ptp(pair) > _LONE_STEPS * np.median(steps)
        ):
            value = words.cells(part.result.column)(part.rows[pile[0]])
            labels.append(Label(f"{len(pile):,} rows: {value}", end, height, marks.DATA))
    return labels


def hist(detection: Detection, canvas: Canvas) -> None:
    shown = parts.columns_by_group(detection.table, detection.results(), canvas, _MOST_PANELS)
    width, height = (7.5, 3.8) if len(shown) < 2 else (4.2, 2.6)
    left = (
        None
        if any(part.has_levels for part in shown)
        else 5 + 0.7 * np.log10(len(detection.table) + 1)
    )
    axes = canvas.panels([height] * len(shown), 2 if len(shown) == 4 else 3, width, left)
    for ax, part in zip(axes, shown, strict=True):
        histogram(ax, part, canvas.style)
    parts.name_panels(canvas, shown)


def histogram(ax: Any, part: Part, style: Mapping[str, Any]) -> None:
    if part.has_levels:
        level_bars(ax, part, 10)
        return
    axis = axis_for(part.result.column, part.result.transform)
    points = axis(part.result.column.values[part.rows])
    axis.dress(ax.xaxis, points, part.flagged)
    strip = bars(ax, points, part.flagged, style)
    for bound in marks.in_sight(ax.xaxis, axis(part.bounds), points):
        ax.axvline(bound, label="bounds", **marks.BOUND_LINE)
    marks.flagged_points(ax, part.flags(points, strip), lone_piles(ax, part, points, strip))


def bars(ax: Any, points: Floats, flagged: Bools, style: Mapping[str, Any]) -> float:
    """Draw the histogram, and return the height of the strip for single points below it."""
    ax.set_ylabel("count")
    usable = placeable(ax.xaxis, points)
    if not usable.any():
        return 0.0
    ordinary, suspects = points[usable & ~flagged], points[usable & flagged]
    defaults = {"bins": bin_edges(ax.xaxis, points[usable]), "color": marks.DATA}
    # One outline draws much faster than many bars, which the caller's keywords may be meant for.
    defaults |= {"alpha": 0.8, "histtype": "bar" if style else "stepfilled"}
    heights, edges, _ = ax.hist(ordinary, **marks.styled(defaults, style))
    # The caller's keywords may have turned the counts into something else.
    if len(suspects) and not {"density", "cumulative", "weights"} & set(style):
        piled = heights + np.histogram(suspects, edges)[0]
        fill_bins(ax, edges, heights, piled, marks.FLAGGED)
        heights = piled
    if not is_free(ax.yaxis):
        return float(ax.get_ylim()[0])
    tallest = linear = float(np.nanmax(heights, initial=0)) or 1.0
    squeeze = None
    if second := below_tower(heights):
        linear = 1.1 * second
        set_scale(ax.yaxis, squeeze := Squeeze(0, 0, linear, tallest))
        ax.set_ylabel("count\n(tallest bar compressed)")
    is_low = np.r_[True, heights < _LOW_BAR * linear, True]
    dots(ax, ordinary[is_low[np.searchsorted(edges, ordinary, "right")]], -_STRIP * linear)
    ax.set_ylim(-2 * _STRIP * linear, (1.3 if second else 1.05) * tallest)
    ax.yaxis.set_major_locator(RoundTicks(squeeze, whole=tallest >= 1))
    ax.yaxis.set_major_formatter(NumberFormat())
    return -_STRIP * linear

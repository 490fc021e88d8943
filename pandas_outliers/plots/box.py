"""The "box" kind: for each column or group, a box under the outline of its values."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..detectors.detection import Detection
from ..stats.spreads import quantile_of_sorted, robust_scale
from . import marks, parts, words
from .axis import Axis, axis_for
from .counts import level_bars
from .hist import below_tower, bin_edges, dots, fill_bins, lone_piles, placeable
from .marks import Flags, Label
from .parts import Canvas, Part

_MOST_COLUMNS, _MOST_GROUPED_COLUMNS, _MOST_BOXES = 12, 4, 20
# As shares of the distance between two boxes. Bars stand on the box, and none is too low to see.
_BOX, _BASE, _LOWEST_BAR, _TALLEST_BAR = 0.14, 0.13, 0.03, 0.62
_WHISKER_IQRS = 1.5


def box(detection: Detection, canvas: Canvas) -> None:
    table, groups = detection.table, detection.table.groups
    if groups.ids is None and canvas.room(2) == 1 and _on_one_axis(detection, canvas):
        return
    most = _MOST_COLUMNS if groups.ids is None else _MOST_GROUPED_COLUMNS
    shown = parts.columns(detection.table, detection.results(), canvas, most)
    chosen: list[Any] = [None]
    if groups.ids is not None:
        by_group = np.bincount(groups.ids[detection.rows], minlength=len(groups))
        chosen = sorted(canvas.most_flagged(by_group, _MOST_BOXES, "groups").tolist())

    across = 1 if len(shown) < (4 if groups.ids is None else 2) else 2
    height = 1.2 + (0.5 if len(chosen) < 10 else 0.36) * len(chosen)
    heights = [max(height, 2.4 * part.has_levels) for part in shown]
    has_names = groups.ids is not None or any(part.has_levels for part in shown)
    axes = canvas.panels(heights, across, 7.5 if across == 1 else 5.5, None if has_names else 2)
    for ax, whole in zip(axes, shown, strict=True):
        if whole.has_levels:
            level_bars(ax, whole, 8)
            continue
        axis = axis_for(whole.result.column, whole.result.transform)
        lines = [Part(table, whole.result, group) for group in chosen]
        _boxes(ax, axis, [(line, axis) for line in lines], canvas)
        if groups.ids is None:
            ax.yaxis.set_visible(False)
            ax.spines["left"].set_visible(False)
            continue
        keys = groups.keys.texts()
        _name_boxes(ax, [keys[group] for group in chosen], lines)
        ax.set_ylabel(words.short(", ".join(map(str, groups.keys.names))), parse_math=False)
    parts.name_panels(canvas, shown)


def _on_one_axis(detection: Detection, canvas: Canvas) -> bool:
    """Draw several columns into the caller's one Axes, if there are several."""
    lines = [Part(detection.table, result) for result in detection.results()]
    lines = [line for line in lines if not line.has_levels]
    if len(lines) < 2:
        return False
    flags = [line.flagged.sum() for line in lines]
    lines = [lines[i] for i in canvas.most_flagged(flags, _MOST_BOXES, "columns")]
    scaled = []
    for line in lines:
        (centre,), (scale,) = robust_scale(line.result.column.values[:, None])
        scaled.append((line, Axis("", scale, -centre / scale)))
    (ax,) = canvas.panels([4.5])
    _boxes(ax, Axis("IQRs from the median"), scaled, canvas)
    _name_boxes(ax, [line.result.column.name for line in lines], lines)
    return True


def _boxes(ax: Any, axis: Axis, lines: list[tuple[Part, Axis]], canvas: Canvas) -> None:
    if not lines:
        return
    each = [to_axis(part.result.column.values[part.rows]) for part, to_axis in lines]
    points = np.concatenate(each)
    axis.dress(ax.xaxis, points, np.concatenate([part.flagged for part, _ in lines]))
    usable = points[placeable(ax.xaxis, points)]
    flags, piles = [], []
    edges = bin_edges(ax.xaxis, usable) if len(usable) else usable
    ends = np.array([usable.min(), usable.max()]) if len(usable) else usable
    for place, ((part, to_axis), own) in enumerate(zip(lines, each, strict=True)):
        piles += _box(ax, part, own, edges, place, canvas.style)
        for bound in marks.in_sight(ax.xaxis, to_axis(part.bounds), ends):
            ax.plot([bound] * 2, [place - 0.7, place + 0.2], label="bounds", **marks.BOUND_LINE)
        flags.append(part.flags(own, float(place)))
        piles += lone_piles(ax, part, own, place)
    # Room for the label of a bar that is cut short.
    ax.set_ylim(len(lines) - 0.72, min([-0.85, *(label.y - 0.25 for label in piles)]))
    marks.flagged_points(ax, Flags.joined(flags), piles)


def _box(
    ax: Any, part: Part, points: Floats, edges: Floats, place: int, style: dict[str, Any]
) -> list[Label]:
    """Whiskers end at the last unflagged values within 1.5 IQRs. Those beyond are dots."""
    usable = placeable(ax.xaxis, points)
    if not usable.any():
        return []
    values, flagged = np.sort(points[usable]), points[usable & part.flagged]
    ordinary = points[usable & ~part.flagged]
    first, median, third = quantile_of_sorted(values, [0.25, 0.5, 0.75])
    reach = _WHISKER_IQRS * (third - first)
    is_near = (ordinary >= first - reach) & (ordinary <= third + reach)
    defaults = {"color": marks.DATA, "height": _BOX, "zorder": 2}
    (body,) = ax.barh(place, third - first, left=first, **marks.styled(defaults, style))
    body.sticky_edges.x.clear()
    color = body.get_facecolor()
    whiskers = [ordinary[is_near].min(initial=first), ordinary[is_near].max(initial=third)]
    ax.plot(whiskers, [place] * 2, color=color, linewidth=1)
    middle = {"color": ax.xaxis.label.get_color(), "linewidth": 1.4, "solid_capstyle": "butt"}
    ax.plot([median] * 2, [place - _BOX / 2, place + _BOX / 2], **middle)
    dots(ax, ordinary[~is_near], place)
    return _bars(ax, values, flagged, edges, place - _BASE, color)


def _bars(
    ax: Any, values: Floats, flagged: Floats, edges: Floats, base: float, color: Any
) -> list[Label]:
    """A small histogram of sorted values. A bar that is cut short gets its count as a label."""
    total = np.diff(np.searchsorted(values, edges))
    second = below_tower(total)
    shares = np.minimum(total / (1.5 * second if second else total.max()), 1)
    tops = np.where(total > 0, np.maximum(_TALLEST_BAR * shares, _LOWEST_BAR), 0)
    plain = tops * (1 - np.histogram(flagged, edges)[0] / np.maximum(total, 1))
    fill_bins(ax, edges, np.full(len(tops), base), base - plain, color)
    fill_bins(ax, edges, base - plain, base - tops, marks.FLAGGED)
    if not second or plain[total.argmax()] == 0:
        return []
    text = f"{total.max():,} rows (bar cut short)"
    return [Label(text, edges[total.argmax() :][:2].mean(), base - 1.1 * _TALLEST_BAR, marks.DATA)]


def _name_boxes(ax: Any, names: list[str], lines: list[Part]) -> None:
    """Names on the left, and the numbers of flags on the right."""
    places = np.arange(len(names)) - 0.15
    ax.set_yticks(places, [words.short(name, 24) for name in names], parse_math=False)
    ax.tick_params(axis="y", length=0)
    style = {"color": marks.FLAGGED, "fontsize": 8, "va": "center"}
    for place, line in zip(places, lines, strict=True):
        if count := np.count_nonzero(line.flagged):
            ax.text(1.01, place, f"{count:,} flagged", transform=ax.get_yaxis_transform(), **style)

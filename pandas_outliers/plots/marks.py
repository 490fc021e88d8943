"""The marks of a plot, and the labels that keep off them whatever the figure's final size."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection, PolyCollection

from ..arrays import Bools, Floats, Ints, distinct, subsample

# The panel is divided into square cells of this many points. Other lengths are in cells.
_CELL = 2
_MARKER_RADIUS = 2
_PADDING = np.array([1, 0.5])
_DISTANCES = (4, 8, 13, 19, 26, 38, 55)
_SLANTS = ((0, 1), (1, 1), (-1, 1), (0, -1), (1, -1), (-1, -1))
# What it costs to cover a cell, where moving a label one cell further off costs 1. Chosen by eye.
_AREA_COST, _LINE_COST, _POINT_COST, _CROSSING_COST, _FORBIDDEN = 0.3, 1, 2, 20, 1e6

MARKER_ZORDER = 3
# The id of a line or an area that no label may cover.
UNCOVERED = "uncovered"
_MOST_COUNTS = 8
# In points: markers this close overlap, and labelled ones are at least this far apart.
_OVERLAP, _APART = 3, 9
# Beyond this many overlapping markers, a label would point at a blur.
_CROWD = 4

# Told apart with every common kind of colour blindness.
DATA, FLAGGED, BOUND, TREATED = "#4c78a8", "#d1450b", "#777777", "#12805c"
BOUND_LINE: dict[str, Any] = {"color": BOUND, "linestyle": "--", "linewidth": 1}

_MOST_PLAIN_POINTS = 20_000
# A bound may widen the frame by this share of the data's range.
_BOUND_REACH = 0.15
# In square inches: a smaller panel has room for fewer labels.
_LARGE_PANEL = 12


class _Place(NamedTuple):
    cost: float
    shift: Floats
    cells: tuple[slice, slice]


class Placer(Artist):
    """Draws nothing: just before its labels are drawn, it moves each to the best free place.

    They come in order of importance, and one that finds no place is hidden.
    """

    axes: Any

    def __init__(self, labels: list[Any], marker_zorder: float) -> None:
        super().__init__()
        self.labels = labels
        self.marker_zorder = marker_zorder
        self.set(zorder=0, in_layout=False)

    def draw(self, renderer: Any) -> None:
        cell = renderer.points_to_pixels(_CELL)
        with np.errstate(all="ignore"):
            costs = self._costs(cell)
            for label in self.labels:
                anchor = (self.axes.transData.transform(label.xy) - self.axes.bbox.p0) / cell
                font = label.get_fontproperties()
                width = renderer.get_text_width_height_descent(label.get_text(), font, False)[0]
                half = np.array([width / cell, font.get_size_in_points() / _CELL]) / 2 + _PADDING
                is_in_view = (anchor > -1).all() and (anchor < np.add(costs.shape, 2)).all()
                best = _best_place(anchor, half, costs) if is_in_view else None
                label.set_visible(best is not None)
                if best is not None:
                    label.xyann = tuple(best.shift * _CELL)
                    label.arrow_patch.set_visible(best.shift[1] != 0)
                    # The leader starts at the label's nearest point.
                    label.arrowprops["relpos"] = np.clip(0.5 - best.shift / half / 2, 0, 1)
                    costs[best.cells] = np.inf
                    _add(costs, _traced(np.array([anchor, anchor + best.shift])), _CROSSING_COST)

    def _costs(self, cell: float) -> Floats:
        """For each cell of the panel, the cost of covering it."""
        ax = self.axes
        costs = np.zeros(np.maximum(ax.bbox.size / cell, 1).astype(int))
        for line in ax.lines:
            pixels = line.get_transform().transform(line.get_xydata())
            cost = _FORBIDDEN if line.get_gid() == UNCOVERED else _LINE_COST
            _add(costs, _traced((pixels - ax.bbox.p0) / cell), cost)
        for patch in ax.patches:
            if patch.get_fill():
                _shade(costs, (patch.get_verts() - ax.bbox.p0) / cell, _AREA_COST)
        if legend := ax.get_legend():
            corners = legend.get_window_extent().corners()[[0, 1, 3, 2, 0]]
            _shade(costs, (corners - ax.bbox.p0) / cell, _FORBIDDEN)
        for item in ax.collections:
            if isinstance(item, PolyCollection) and len(paths := item.get_paths()) == 1:
                pixels = item.get_transform().transform(paths[0].vertices)
                cost = _FORBIDDEN if item.get_gid() == UNCOVERED else _AREA_COST
                _shade(costs, (pixels - ax.bbox.p0) / cell, cost)
            elif isinstance(item, PathCollection):
                pixels = item.get_offset_transform().transform(np.asarray(item.get_offsets()))
                cost = _FORBIDDEN if item.zorder >= self.marker_zorder else _POINT_COST
                _add(costs, (pixels - ax.bbox.p0) / cell, cost, _MARKER_RADIUS)
        return costs


def _best_place(anchor: Floats, half: Floats, costs: Floats) -> _Place | None:
    """Of the free places around a point, for a label of twice this size."""
    best = None
    # Further off on the same level, a label would seem to belong to the point's neighbour.
    beside = [(_DISTANCES[0], way) for way in ((1, 0), (-1, 0))]
    for distance, way in [*beside, *product(_DISTANCES, _SLANTS)]:
        if best and best.cost <= distance:
            break
        shift = np.multiply(way, half + distance / np.hypot(*way))
        if way[1]:
            shift[0] = np.clip(anchor[0] + shift[0], half[0], len(costs) - 1 - half[0]) - anchor[0]
        left, bottom = np.floor(anchor + shift - half).astype(int)
        right, top = np.ceil(anchor + shift + half).astype(int)
        if min(left, bottom) < 0 or right > len(costs) or top > costs.shape[1]:
            continue
        cells = np.s_[left:right, bottom:top]
        if (cost := costs[cells].sum()) < _FORBIDDEN:
            # The leader starts clear of its own marker.
            clear = shift * min(2 * _MARKER_RADIUS / np.hypot(*shift), 1)
            leader = (anchor + np.linspace(clear, shift, 30)).clip(0, np.add(costs.shape, -1))
            crossed = costs[tuple(leader.astype(int).T)]
            cost += distance + abs(shift[0]) / 10 * bool(way[1])
            # It may pass a marker if it must, but never a label, where it could hide a minus.
            cost += _CROSSING_COST * (crossed >= _FORBIDDEN).sum()
            if not np.isinf(crossed).any() and (best is None or cost < best.cost):
                best = _Place(cost, shift, cells)
    return best


def _add(costs: Floats, cells: Floats, cost: float, radius: int = 0) -> None:
    """Raise the cost once in each of these cells, and in those around them."""
    x, y = cells.T
    inside = (x >= 0) & (y >= 0) & (x <= len(costs)) & (y <= costs.shape[1])
    if radius:
        x, y = np.divmod(np.unique(x[inside].astype(int) * 2**20 + y[inside].astype(int)), 2**20)
        across, up = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1, 1)
        return _add(costs, np.c_[(x + across).ravel(), (y + up).ravel()], cost)
    inside &= (x < len(costs)) & (y < costs.shape[1])
    costs[x[inside].astype(int), y[inside].astype(int)] += cost


def _shade(costs: Floats, corners: Floats, cost: float) -> None:
    """Raise the cost between the lowest and the highest point of an outline, column by column."""
    x, y = _traced(corners, 5000).T
    inside = (x >= 0) & (x < len(costs)) & np.isfinite(y)
    lowest, highest = np.full(len(costs), np.inf), np.full(len(costs), -np.inf)
    np.minimum.at(lowest, x[inside].astype(int), y[inside])
    np.maximum.at(highest, x[inside].astype(int), y[inside])
    rows = np.arange(costs.shape[1])
    # An outline without height, as between two bars, covers nothing.
    highest[highest - lowest < 0.1] = -np.inf
    costs += cost * ((rows + 1 > lowest[:, None]) & (rows < highest[:, None]))


def _traced(corners: Floats, most: int = 50_000) -> Floats:
    """Points along a line, enough of them to touch most cells that it crosses."""
    shares = np.linspace(0, 1, int(np.clip(most / (len(corners) + 1), 2, 300)))[:, None, None]
    return np.reshape(corners[:-1] + shares * np.diff(corners, axis=0), (-1, 2))


class Label(NamedTuple):
    text: str
    x: float
    y: float
    color: str


@dataclass(frozen=True)
class Flags:
    """The flagged points of a panel. `name` and `value` describe the point at a position."""

    x: Floats
    y: Floats
    scores: Floats
    name: Callable[[int], str]
    value: Callable[[int], str]
    # Whether only x shows their values.
    is_strip: bool = False
    # Along a series, a number that the points of one unbroken run of a value share.
    runs: Ints | None = None

    def describe(self, i: int, count: int) -> str:
        """The label of `count` points with one value, of which this is the first."""
        who = f"{count:,} rows" if count > 1 else self.name(i)
        if count > 1 and self.runs is not None:
            who += f" from {self.name(i)}"
        return f"{who}: {self.value(i)}"

    @classmethod
    def joined(cls, several: list["Flags"]) -> "Flags":
        sizes = [len(flags.x) for flags in several]
        owner, starts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum([0, *sizes])
        return cls(
            np.concatenate([flags.x for flags in several]),
            np.concatenate([flags.y for flags in several]),
            np.concatenate([flags.scores for flags in several]),
            lambda i: several[owner[i]].name(i - starts[owner[i]]),
            lambda i: several[owner[i]].value(i - starts[owner[i]]),
            several[0].is_strip,
        )


def choose_labels(ax: Any, flags: Flags, most: int, color: str) -> list[Label]:
    """Labels for the strangest and outermost points, and a count for other stacked ones."""
    drawn = np.flatnonzero(np.isfinite(flags.x) & np.isfinite(flags.y))
    if not len(drawn):
        return []
    x, y = flags.x[drawn], flags.y[drawn]
    stack = pd.factorize(x + 1j * y if flags.runs is None else flags.runs[drawn])[0]
    heights = np.bincount(stack)[stack]
    across, up = ax.transData.transform(np.column_stack([x, y])).T * 72 / ax.figure.dpi
    spot = pd.factorize(across // _APART + 1j * (up // _APART))[0]
    stands_clear = np.bincount(spot)[spot] - heights < np.maximum(heights, _CROWD)
    scores = np.nan_to_num(flags.scores[drawn], nan=0.0)
    piles = np.where(stands_clear & (heights > 1), heights, np.nan)
    # The eye goes to the outermost points and asks about a pile, whatever their scores.
    along = across if flags.is_strip else up
    outward = np.abs(along - np.median(along))
    ends = np.where((along == along.min()) | (along == along.max()), outward, np.nan)
    turns = [scores, piles, ends, *[np.where(stands_clear, scores, np.nan)] * most]

    is_free = np.ones(len(drawn), dtype=bool)
    labels: list[Label] = []
    for merit in turns:
        candidates = np.flatnonzero(is_free & ~np.isnan(merit))
        if not len(candidates) or len(labels) == most:
            continue
        members = stack == stack[candidates[merit[candidates].argmax()]]
        i = members.argmax()
        distances = np.maximum(np.abs(across - across[i]), np.abs(up - up[i]))
        is_free &= (distances >= _APART) & ~members
        hidden = np.count_nonzero((distances < _OVERLAP) & ~members)
        text = flags.describe(drawn[i], heights[i]) + (f" (+{hidden:,} nearby)" if hidden else "")
        labels.append(Label(text, x[i], y[i], color))
    stacked = np.flatnonzero(is_free & ~np.isnan(piles))
    stacked = stacked[np.argsort(-heights[stacked], kind="stable")]
    firsts = stacked[~pd.Index(stack[stacked]).duplicated()]
    firsts = firsts[~pd.Index(spot[firsts]).duplicated()]
    # Among many stacks, counts would be clutter, and the bars show them better.
    if len(firsts) <= _MOST_COUNTS:
        labels += [Label(f"{heights[i]:,} rows", x[i], y[i], color) for i in firsts]
    return labels


def write_labels(ax: Any, labels: list[Label]) -> None:
    backing = {"color": ax.get_facecolor(), "alpha": 0.75, "pad": 0.5, "linewidth": 0}
    leader = {"arrowstyle": "-", "linewidth": 0.5, "shrinkA": 0, "shrinkB": 0, "patchA": None}
    texts = [
        ax.annotate(
            text,
            (x, y),
            xytext=(0, 10),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=8,
            color=color,
            parse_math=False,
            annotation_clip=False,
            arrowprops=leader | {"color": color},
            bbox=backing,
            zorder=MARKER_ZORDER + 1,
            in_layout=False,
        )
        for text, x, y, color in labels
    ]
    if texts:
        ax.add_artist(Placer(texts, MARKER_ZORDER))


def styled(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Our keywords for a Matplotlib call, overridden by the caller's under any of their names."""
    aliases = {"c": "color", "lw": "linewidth", "ls": "linestyle", "linewidths": "linewidth"}
    taken = {aliases.get(name, name) for name in given}
    return {name: value for name, value in defaults.items() if name not in taken} | dict(given)


@contextmanager
def keeping_the_frame(ax: Any) -> Iterator[None]:
    """What is drawn within does not widen the limits, which stay free to follow later data."""
    limits = ax.dataLim.frozen()
    yield
    ax.dataLim.set(limits)
    ax.autoscale_view()


def in_sight(
    target: Any, bounds: Iterable[Any], points: Floats, share: float = _BOUND_REACH
) -> list[float]:
    """The bounds that lie near enough to the points to be drawn along this axis."""
    finite = points[np.isfinite(points) & ((points > 0) | (target.get_scale() != "log"))]
    if not len(finite):
        return []
    scale = target.get_transform()
    low, high = scale.transform(np.array([finite.min(), finite.max()]))
    reach = share * (high - low)
    return [
        float(bound)
        for bound in bounds
        if low - reach <= scale.transform(np.array([bound], dtype=float))[0] <= high + reach
    ]


def plain_points(ax: Any, x: Floats, y: Floats, flagged: Bools, style: Mapping[str, Any]) -> None:
    """The unflagged points; of very many, a sample that includes the outermost."""
    rows = np.flatnonzero(~flagged & np.isfinite(x) & np.isfinite(y))
    if len(rows) > _MOST_PLAIN_POINTS:
        edges = [np.argpartition(v[rows], [200, -200])[np.r_[:200, -200:0]] for v in (x, y)]
        rows = rows[distinct(np.concatenate([subsample(len(rows), _MOST_PLAIN_POINTS), *edges]))]
    is_dense = len(rows) > 2000
    defaults = {"s": 5 if is_dense else 16, "color": DATA, "alpha": 0.3 if is_dense else 0.65}
    ax.scatter(x[rows], y[rows], **styled(defaults | {"linewidth": 0}, style))


def flagged_points(ax: Any, flags: Flags, more: Sequence[Label] = ()) -> None:
    """Every flagged point, the strangest with a label. Call this once the data is drawn."""
    x, y = flags.x, flags.y
    is_finite = np.isfinite(x) & np.isfinite(y)
    is_infinite = ~is_finite & ~np.isnan(x) & ~np.isnan(y)
    is_crowded = len(x) > 500
    style = {
        "color": FLAGGED,
        "zorder": MARKER_ZORDER,
        "linewidth": 0.9 if is_crowded else 1.4,
        "rasterized": len(x) > 5000,
    }
    size = 14 if is_crowded else 30
    ax.scatter(x[is_finite], y[is_finite], size, marker="x", label="flagged", **style)
    ax.autoscale_view()
    if is_infinite.any():
        x = np.where(np.isinf(x), np.clip(x, *sorted(ax.get_xlim())), x)
        y = np.where(np.isinf(y), np.clip(y, *sorted(ax.get_ylim())), y)
        with keeping_the_frame(ax):
            edge = x[is_infinite], y[is_infinite]
            ax.scatter(*edge, 45, marker="*", label="infinite", clip_on=False, **style)
    is_large = np.prod(ax.bbox.size / ax.figure.dpi) > _LARGE_PANEL
    most = 3 if not is_large else 4 if flags.is_strip else 5
    write_labels(ax, [*choose_labels(ax, replace(flags, x=x, y=y), most, FLAGGED), *more])

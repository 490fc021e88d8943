"""Axes for the user's columns: numbers, durations, dates and levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.dates import date2num
from matplotlib.path import Path

from ..arrays import Bools, Floats
from ..table import Column
from . import dates, words
from .ticks import LARGEST, NumberFormat, RoundTicks, Squeeze

_SECONDS_IN = {
    "days": 86_400,
    "hours": 3600,
    "minutes": 60,
    "seconds": 1,
    "milliseconds": 1e-3,
    "microseconds": 1e-6,
    "nanoseconds": 1e-9,
}
# Matplotlib's dates are exact to about a microsecond, too coarse for a span of fewer seconds.
_SHORTEST_DATE_SPAN = 0.01
# Beyond this, the margins and ticks of Matplotlib's log scales overflow.
_LARGEST_ON_LOG = 1e100
_MOST_LEVELS, _LETTERS_ACROSS = 15, 70
_BREAK = Path([(-0.9, -1), (0.1, 1), (-0.1, -1), (0.9, 1)], [Path.MOVETO, Path.LINETO] * 2)


@dataclass(frozen=True)
class Axis:
    """How values become coordinates, and how the axis that shows them looks."""

    label: str
    unit: float = 1.0
    offset: float = 0.0
    transform: str | None = None

    def __call__(self, values: Floats) -> Floats:
        points = values / self.unit + self.offset
        huge = np.abs(points) > LARGEST
        if huge.any():
            points = np.where(huge & np.isfinite(values), np.sign(points) * LARGEST, points)
        return points

    def dress(self, target: Any, points: Floats, flagged: Bools | None = None) -> None:
        """Label `ax.xaxis` or `ax.yaxis`, and compress it if far points would squash the rest."""
        if self.transform in ("log", "log1p") and not (np.abs(points) > _LARGEST_ON_LOG).any():
            _set_log_scale(target, "log" if self.transform == "log" else "asinh", points)
            target.set_label_text(self.label, parse_math=False)
            return
        squeeze = _compress(target, points, flagged)
        self._set_ticks(target, points, squeeze)
        note = (" " if target.axis_name == "x" else "\n") + "(far values compressed)"
        target.set_label_text(self.label + (note if squeeze else ""), parse_math=False)

    def _set_ticks(self, target: Any, points: Floats, squeeze: Squeeze | None) -> None:
        target.set_major_locator(RoundTicks(squeeze, whole=not (words.glance(points) % 1).any()))
        target.set_major_formatter(NumberFormat(grouped=not words.are_years(points)))


@dataclass(frozen=True)
class DateAxis(Axis):
    zone: Any = None

    def dress(self, target: Any, points: Floats, flagged: Bools | None = None) -> None:
        dates.set_units(target, self.zone)
        super().dress(target, points, flagged)

    def _set_ticks(self, target: Any, points: Floats, squeeze: Squeeze | None) -> None:
        dates.set_ticks(target, self.zone, points, squeeze)


@dataclass(frozen=True, kw_only=True)
class PeriodAxis(Axis):
    """The axis of a pandas plot, which keeps its own ticks."""

    target: Any
    column: Column

    def __call__(self, values: Floats) -> Floats:
        if self.column.kind == "timedelta":
            return np.asarray(self.column.decode(values).to_numpy().view(np.int64), dtype=float)
        return dates.as_periods(self.target, self.column, values)

    def dress(self, target: Any, points: Floats, flagged: Bools | None = None) -> None:
        target.set_label_text(target.get_label_text() or self.label, parse_math=False)


@dataclass(frozen=True)
class LevelAxis(Axis):
    names: tuple[str, ...] = ()

    def dress(self, target: Any, points: Floats, flagged: Bools | None = None) -> None:
        is_tight = len(self.names) * max(map(len, self.names), default=0) > _LETTERS_ACROSS
        slant = {"rotation": 30, "ha": "right"} if target.axis_name == "x" and is_tight else {}
        target.set_ticks(range(len(self.names)), self.names, parse_math=False, **slant)
        target.set_label_text(self.label, parse_math=False)


def axis_for(column: Column, transform: str | None = None, target: Any = None) -> Axis:
    """The axis of a column of numbers or times. `target` may have a pandas plot on it."""
    name = words.short(column.name)
    if column.is_time and dates.counts_periods(target):
        return PeriodAxis(name, target=target, column=column)
    if column.is_time:
        return _time_axis(column, name)
    # Huge integers differ only in digits that a coordinate would lose.
    zero = column.decode(np.zeros(1))[0]
    return Axis(f"{name} minus {zero:,}") if zero else Axis(name, transform=transform)


def level_axis(column: Column) -> tuple[LevelAxis, Floats]:
    """An axis of a column's commonest levels, and each row's place on it."""
    levels = column.levels.values
    order = np.argsort(-column.levels.counts, kind="stable")
    names = [words.level(levels[level_id], 20) for level_id in order[:_MOST_LEVELS]]
    if len(levels) > _MOST_LEVELS:
        names.append(f"{len(levels) - _MOST_LEVELS:,} others")
    places = column.levels.per_row(np.minimum(np.argsort(order), _MOST_LEVELS), np.nan)
    return LevelAxis(words.short(column.name), names=tuple(names)), places


def _time_axis(column: Column, name: str) -> Axis:
    second = column.encode_distance("1s", "plot")
    present = column.values[~column.missing]
    if column.kind == "timedelta":
        some = words.glance(present)
        word = _unit_for(float(np.median(np.abs(some))) / second if some.any() else 2)
        zero = column.decode(np.zeros(1))[0] / pd.Timedelta(1, "s")
        return Axis(f"{name} ({word})", second * _SECONDS_IN[word], zero / _SECONDS_IN[word])
    day = second * _SECONDS_IN["days"]
    if not len(present):
        return DateAxis(name, day)
    start, span = present.min(), float(np.ptp(present)) / second
    first = column.decode(np.array([start]))[0]
    if 0 < span < _SHORTEST_DATE_SPAN:
        word = _unit_for(span)
        unit = second * _SECONDS_IN[word]
        return Axis(f"{name} ({word} after {words.moment(first)})", unit, -start / unit)
    return DateAxis(name, day, float(date2num(first.to_datetime64())) - start / day, zone=first.tz)


def _unit_for(seconds: float) -> str:
    return next((word for word, size in _SECONDS_IN.items() if seconds >= 2 * size), "nanoseconds")


def _set_log_scale(target: Any, scale: str, points: Floats) -> None:
    target.axes.set(**{f"{target.axis_name}scale": scale})
    positive = points[(points > 0) & np.isfinite(points)]
    if scale == "log" and len(positive) and (ratio := positive.max() / positive.min()) < 1000:
        # Powers of ten alone would be too few.
        subs = (1, 2, 5) if ratio < 50 else (1, 3)
        target.set_major_locator(RoundTicks() if ratio < 5 else ticker.LogLocator(subs=subs))
    target.set_major_formatter(NumberFormat())
    target.set_minor_formatter(ticker.NullFormatter())


def is_free(target: Any) -> bool:
    """Whether the scale is ours to choose: the caller has neither set it nor shared it."""
    ax = target.axes
    shared = ax.get_shared_x_axes() if target.axis_name == "x" else ax.get_shared_y_axes()
    return target.get_scale() == "linear" and len(shared.get_siblings(ax)) == 1


def _compress(target: Any, points: Floats, flagged: Bools | None) -> Squeeze | None:
    if not is_free(target):
        return None
    flagged = np.zeros(len(points), dtype=bool) if flagged is None else flagged
    squeeze = Squeeze.needed_for(points, flagged)
    if squeeze:
        set_scale(target, squeeze)
    return squeeze


def set_scale(target: Any, squeeze: Squeeze) -> None:
    """Put an axis on this scale, with a break mark where it stops being linear."""
    ax, is_x = target.axes, target.axis_name == "x"
    (ax.set_xscale if is_x else ax.set_yscale)(
        "function", functions=(squeeze.forward, squeeze.inverse)
    )
    edges = [edge for edge, *_ in squeeze.sides]
    along = (edges, [0] * len(edges))
    ax.scatter(
        *(along if is_x else along[::-1]),
        s=90,
        marker=_BREAK if is_x else Path(np.fliplr(_BREAK.vertices), _BREAK.codes),
        facecolor="none",
        edgecolor=ax.spines["bottom"].get_edgecolor(),
        linewidth=1,
        transform=ax.get_xaxis_transform() if is_x else ax.get_yaxis_transform(),
        clip_on=False,
        zorder=3,
        label="_break",
    ).set_in_layout(False)

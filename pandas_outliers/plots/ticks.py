"""An axis of numbers: room for both the bulk and a few far values, and ticks that suit that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import Formatter, Locator, MaxNLocator

from ..arrays import Bools, Floats
from . import words
from .words import SAMPLED_POINTS

# Chosen by eye on real tables. In widths of the bulk: the longest linear axis, the furthest that
# one side may reach uncompressed, and the room that a compressed side gets.
_LONGEST_LINEAR, _NEAR, _FAR_ROOM = 4, 0.5, 0.35
# The bulk reaches this many times the range of the middle 80% of the distinct values beyond it.
_BULK_REACH = 4
# The exponential of this is still a float.
_LARGEST_EXPONENT = 690

# Matplotlib's sums overflow near the largest float, so larger values are drawn here.
LARGEST = 1e250
_MOST_TICKS = 8
# Matplotlib counts three ems for a tick along x, which hold about this many digits.
_DIGITS_PER_TICK = 4.7


@dataclass(frozen=True)
class Squeeze:
    """Linear from `low` to `high`, and logarithmic from there to `first` and `last`."""

    first: float
    low: float
    high: float
    last: float

    @classmethod
    def needed_for(cls, points: Floats, flagged: Bools) -> "Squeeze | None":
        finite = np.isfinite(points)
        everything = points[finite]
        bulk = _bulk(points[finite & ~flagged]) or _bulk(everything)
        if bulk is None:
            return None
        (low, high), first, last = bulk, float(everything.min()), float(everything.max())
        width = high - low
        if last - first <= _LONGEST_LINEAR * width or width < 1e-12 * abs(high):
            return None
        low = first if low - first <= _NEAR * width else low - 0.05 * width
        high = last if last - high <= _NEAR * width else high + 0.05 * width
        return cls(first, low, high, last)

    @property
    def sides(self) -> list[tuple[float, float, int]]:
        """For each compressed side: where it starts, its furthest value, and its direction."""
        both = [(self.low, self.first, -1), (self.high, self.last, 1)]
        return [side for side in both if side[0] != side[1]]

    def forward(self, values: Floats) -> Floats:
        values = np.asarray(values, dtype=float)
        with np.errstate(all="ignore"):
            places = np.array((values - self.low) / (self.high - self.low))
            for edge, end, sign in self.sides:
                far = sign * values > sign * edge
                share = self._log(values[far] - edge) / self._log(end - edge)
                places[far] = (sign > 0) + sign * _FAR_ROOM * share
        return places

    def inverse(self, places: Floats) -> Floats:
        places, width = np.asarray(places, dtype=float), self.high - self.low
        values = np.array(self.low + places * width)
        for edge, end, sign in self.sides:
            share = sign * (places - (sign > 0)) / _FAR_ROOM
            exponent = share[share > 0] * self._log(end - edge) + np.log(width)
            distance = np.exp(np.minimum(exponent, _LARGEST_EXPONENT)) - width
            values[share > 0] = edge + sign * distance
        return values

    def _log(self, distances: Floats | float) -> Floats:
        """log(1 + distance / width), where the quotient itself could overflow."""
        return np.asarray(np.logaddexp(0, np.log(np.abs(distances)) - np.log(self.high - self.low)))


def _bulk(values: Floats) -> tuple[float, float] | None:
    """The range of the values, less those far off. Repeats count once, so a code is far off too."""
    distinct = np.unique(values[:: len(values) // SAMPLED_POINTS + 1])
    if len(distinct) < 2:
        return None
    trimmed = min(-(-len(distinct) // 10), (len(distinct) - 2) // 2)
    low, high = distinct[trimmed], distinct[-1 - trimmed]
    reach = _BULK_REACH * (high - low)
    near = values[(values >= low - reach) & (values <= high + reach)]
    return float(near.min()), float(near.max())


class NumberFormat(Formatter):
    """Whole numbers in full, with no offset or factor in the axis's corner."""

    axis: Any

    def __init__(self, grouped: bool = True) -> None:
        self.grouped = grouped

    def __call__(self, x: float, pos: int | None = None) -> str:
        beyond = "" if abs(x) != LARGEST else "≥" if x > 0 else "≤"
        return beyond + words.number(x, self.grouped)

    def format_ticks(self, values: list[float]) -> list[str]:
        texts = [self(value) for value in values]
        if any("e" in text for text in texts) and self.axis.get_scale() != "function":
            return [np.format_float_scientific(v, 12, trim="-") if v else "0" for v in values]
        return texts


class RoundTicks(Locator):
    """As many round ticks as their labels have room for, also on a compressed axis."""

    axis: Any

    def __init__(self, squeeze: Squeeze | None = None, whole: bool = False) -> None:
        self.squeeze = squeeze
        self.whole = whole
        # Drawing a figure asks a dozen times for the ticks of the same view.
        self._last: tuple[Any, list[float]] = (None, [])

    def __call__(self) -> Sequence[float]:
        start, end = sorted(self.axis.get_view_interval())
        view = (start, end, self.axis.get_tick_space())
        if view != self._last[0]:
            self._last = (view, self._ticks(start, end))
        return self._last[1]

    def _ticks(self, start: float, end: float) -> list[float]:
        low, high = start, end
        sides = self.squeeze.sides if self.squeeze else []
        for edge, _, sign in sides:
            low, high = (low, min(high, edge)) if sign > 0 else (max(low, edge), high)
        if low >= high:
            low, high, sides = start, end, []
        ticks: list[float] = []
        for most in range(_MOST_TICKS, 0, -1):
            ticks = [tick for tick in self.even(low, high, most) if low <= tick <= high]
            if self._have_room(ticks):
                break
        for edge, last, _ in sides:
            for tick in self.far(edge, last):
                if start <= tick <= end and self._have_room([*ticks, tick]):
                    ticks.append(tick)
        return sorted(ticks)

    def even(self, low: float, high: float, most: int) -> list[float]:
        locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=self.whole, min_n_ticks=1)
        ticks = locator.tick_values(low, high)
        digits = 1 - int(np.floor(np.log10(ticks[1] - ticks[0] or 1)))
        return [round(float(tick), digits) for tick in ticks]

    def far(self, edge: float, last: float) -> list[float]:
        """Ticks for a compressed side, the most wanted first."""
        size = int(np.floor(np.log10(abs(last - edge))))
        is_short = last == float(f"{last:.5g}")
        powers = [
            float(f"{np.sign(last) * digit:.0f}e{size - step}")
            for digit in (1, 2)
            for step in range(3)
        ]
        between = [power for power in powers if min(edge, last) < power < max(edge, last)]
        return [last if is_short else round(last, 1 - size), *between]

    def _have_room(self, ticks: list[float]) -> bool:
        ticks = sorted(ticks)
        scaled = self.axis.get_transform().transform(np.r_[self.axis.get_view_interval(), ticks])
        gaps = np.diff(scaled[2:]) / abs(scaled[1] - scaled[0]) * max(self.axis.get_tick_space(), 2)
        if self.axis.axis_name == "y":
            return bool((gaps >= 0.75).all())
        lengths = np.array([len(self.axis.get_major_formatter()(tick)) for tick in ticks])
        return bool((gaps * _DIGITS_PER_TICK >= (lengths[1:] + lengths[:-1]) / 2 + 2).all())

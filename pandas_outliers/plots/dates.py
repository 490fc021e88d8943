"""Dates on an axis: Matplotlib's own, or the periods of a pandas plot that is there already."""

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.ticker import Formatter

from ..arrays import Floats
from ..table import Column
from . import words
from .ticks import RoundTicks, Squeeze

# Matplotlib raises beyond the years 1 to 9999, which a margin or a tick may pass from here on.
_SAFE_YEARS = np.array(["1000", "9000"], dtype="M8[s]")
# pandas converts dates one by one, so those between these are interpolated.
_MOST_CONVERTED = 10_000
# For ticks of years, months, days, hours, minutes and seconds. Unlike in Matplotlib's own, a day
# has its month, since the corner names only the last tick's.
_FORMATS: dict[str, Any] = {
    "formats": ["%Y", "%b", "%b %d", "%H:%M", "%H:%M", "%S.%f"],
    "zero_formats": ["", "%Y", "%b %d", "%b %d", "%H:%M", "%H:%M"],
    "offset_formats": ["", "%Y", "%Y", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d %H:%M"],
}


def counts_periods(target: Any) -> bool:
    """Whether pandas has drawn a regular series along this axis."""
    return getattr(target, "freq", None) is not None


def as_periods(target: Any, column: Column, values: Floats) -> Floats:
    """Coordinates on an axis that counts periods. Times within a period keep their order."""
    known = np.unique(values[np.isfinite(values)])
    if not len(known):
        return values
    known = np.unique(np.append(known[:: len(known) // _MOST_CONVERTED + 1], known[-1]))
    clock = column.decode(known).tz_localize(None)
    periods, firsts = np.unique(target.convert_units(list(clock)), return_index=True)
    starts = known[firsts]
    length = np.diff(starts).max() if len(starts) > 1 else np.inf
    return np.interp(values, np.r_[starts, starts[-1] + length], np.r_[periods, periods[-1] + 1])


def set_units(target: Any, zone: Any) -> None:
    """Make an axis take dates, as in `set_xlim`, unless the caller's data has done so."""
    if target.have_units():
        return
    converter = _Converter()  # type: ignore[no-untyped-call]
    if hasattr(target, "set_converter"):
        target.set_converter(converter)
    else:
        # Before Matplotlib 3.10.
        target.converter = converter
    target.set_units(zone or dt.UTC)


class _Converter(dates.DateConverter):
    """Also reads a date as text, like pandas' plots. One without a zone is in the axis's zone."""

    @staticmethod
    def convert(value: Any, unit: Any, axis: Any) -> Any:
        if isinstance(value, str | dt.date):
            time = pd.Timestamp(value)
            value = time if time.tz else time.tz_localize(unit, True, "shift_forward")
        # Matplotlib also passes coordinates on, which are numbers already.
        return value if np.asarray(value).dtype.kind in "iuf" else dates.date2num(value)


def set_ticks(target: Any, zone: Any, points: Floats, squeeze: Squeeze | None) -> None:
    finite = points[np.isfinite(points)]
    if squeeze is None and (not len(finite) or _is_safe(finite.min(), finite.max())):
        locator = dates.AutoDateLocator(zone, minticks=3, maxticks=8)
        target.set_major_locator(locator)
        target.set_major_formatter(dates.ConciseDateFormatter(locator, zone, **_FORMATS))
    else:
        target.set_major_locator(_FarDateTicks(squeeze, zone, finite.min(), finite.max()))
        target.set_major_formatter(_FullDates(zone))


class _FarDateTicks(RoundTicks):
    def __init__(self, squeeze: Squeeze | None, zone: Any, first: float, last: float) -> None:
        super().__init__(squeeze)
        self.ends = sorted({first, last})
        self.zone = zone

    def even(self, low: float, high: float, most: int) -> list[float]:
        if not _is_safe(low, high):
            return [tick for tick in self.ends[:most] if low <= tick <= high]
        locator = dates.AutoDateLocator(self.zone, minticks=2, maxticks=12)
        ticks = locator.tick_values(*dates.num2date([low, high], self.zone))
        inside = [float(tick) for tick in ticks if low <= tick <= high]
        return inside[:: len(inside) // (most + 1) + 1]

    def far(self, edge: float, last: float) -> list[float]:
        return [last]


class _FullDates(Formatter):
    def __init__(self, zone: Any) -> None:
        self.zone = zone

    def __call__(self, x: float, pos: int | None = None) -> str:
        if _is_safe(x, x):
            time = pd.Timestamp(dates.num2date(x, self.zone or dt.UTC))
            return words.moment(time, with_clock=False)
        return str(np.datetime64(dates.get_epoch(), "D") + int(np.floor(np.clip(x, -1e15, 1e15))))


def _is_safe(low: float, high: float) -> bool:
    first, last = dates.date2num(_SAFE_YEARS)
    return bool(first <= low and high <= last)

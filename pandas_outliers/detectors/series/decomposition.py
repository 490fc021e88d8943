"""One series as a robust trend and seasons, by statsmodels' STL, and those carried on in time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...parallel import progress
from .grid import Grid
from .noise import large_amount
from .readings import Readings

_CYCLES_PER_SEASON_FIT = 11
# With fewer cycles, a season that may drift would follow the noise.
_CYCLES_FOR_DRIFT = 8
_ROBUST_PASSES, _REFITS = 4, 2
# How far from the last fit, in IQRs, a value may lie and still enter the next.
_WILD_IQRS, _SUSPECT_IQRS = 10, 3.5
TREND_STEPS_WITHOUT_SEASON = 11
# The smoother's own error on noiseless data, relative to the series' spread.
_FIT_ERROR = 1e-3
# The IQR of normal data, over the size that one value in ten exceeds.
IQR_PER_LARGE = 0.82
_CALM_BY_CHANCE = 1.3
# The fit follows part of the noise, so its remainders understate that by about this factor.
_OWN_FIT, _OWN_FIT_OF_ONE_CYCLE = 1.15, 2

# The trend's slope, and how far it strays from that, come from this many of the last cycles.
_RECENT_CYCLES = 12
# A fit is closer to its own readings than to new ones, by about this factor.
_NEW_READINGS = 1.3
# The cycles, counted inward from the nearest, in which a reading at the same phase is sought.
_CYCLES_SEARCHED = (0, 1, -1, 2, -2, 3, -3, 4, 5, 6, 7)


class Parts(NamedTuple):
    """Each has an entry per reading."""

    trend: Floats
    # A row for each period.
    seasons: Floats
    # The IQR of the remainders nearby.
    spread: Floats

    @property
    def expected(self) -> Floats:
        return np.asarray(self.trend + self.seasons.sum(axis=0))


def decompose(readings: Readings, aside: Bools, grid: Grid) -> Parts:
    """The readings that are set aside enter no fit."""
    level = float(np.median(readings.values[~aside]))
    values, slots = readings.values - level, grid.slots
    first, third = np.quantile(values[~aside], [0.25, 0.75])
    width = third - first or np.abs(values[~aside]).mean() or np.abs(values).max()
    least = max(_FIT_ERROR * width, readings.noise * abs(level))
    # Ties, such as dry hours or nights, are fitted exactly and hide how much the others vary.
    counted = readings.moves & ~aside
    # The fewer the cycles, the more of the noise a season takes up.
    cycles = (slots.max() + 1) / max(grid.periods, default=1)
    understated = max(_OWN_FIT, 1 + _OWN_FIT_OF_ONE_CYCLE / cycles)

    def spread_of(fit: Floats) -> Floats:
        sizes = np.abs(values - fit[slots])[counted]
        nearby = large_amount(readings, sizes, counted).each()
        # A stretch that is only a little calmer than the rest is so by chance.
        nearby = np.minimum(np.maximum(nearby, np.median(nearby)), _CALM_BY_CHANCE * nearby)
        return np.asarray(np.fmax(IQR_PER_LARGE * understated * nearby, least))

    trend, seasons = _median_fit(_on_grid(values, ~aside, grid), grid.periods)
    # STL's first pass is not robust, so wild values must go before it. Robust weights hug the
    # nearest values and understate the spread; plain refits restore it.
    rounds = [(_WILD_IQRS, _ROBUST_PASSES), *[(_SUSPECT_IQRS, 0)] * _REFITS] if grid.periods else []
    for iqrs, robust_passes in progress(rounds, len(rounds)):
        fit = trend + seasons.sum(axis=0)
        series = _on_grid(
            values, ~aside & (np.abs(values - fit[slots]) <= iqrs * spread_of(fit)), grid
        )
        trend, seasons = _stl(np.where(np.isnan(series), fit, series), grid.periods, robust_passes)
    return Parts(level + trend[slots], seasons[:, slots], spread_of(trend + seasons.sum(axis=0)))


def misfit(readings: Readings, aside: Bools, grid: Grid) -> float:
    """How badly a quick fit on this grid does, to choose among grids."""
    trend, seasons = _median_fit(_on_grid(readings.values, ~aside, grid), grid.periods)
    return float(np.abs(readings.values - (trend + seasons.sum(axis=0))[grid.slots])[~aside].mean())


def _on_grid(values: Floats, kept: Bools, grid: Grid) -> Floats:
    medians = pd.Series(values[kept]).groupby(grid.slots[kept]).median()
    return medians.reindex(range(grid.slots.max() + 1)).to_numpy()


def _median_fit(series: Floats, periods: list[int]) -> tuple[Floats, Floats]:
    seasons = np.zeros((len(periods), len(series)))
    for i, period in enumerate(periods):
        rest = series - seasons.sum(axis=0)
        detrended = pd.Series(rest - _running_median(rest, _odd(2 * period)))
        by_phase = detrended.groupby(np.arange(len(series)) % period)
        # The median of two cycles would move halfway to a wild value.
        typical = by_phase.transform("median").where(by_phase.transform("count") > 2)
        seasons[i] = typical.fillna(0).to_numpy()
    width = _odd(max(periods[0], 5)) if periods else TREND_STEPS_WITHOUT_SEASON
    return _running_median(series - seasons.sum(axis=0), width), seasons


def _running_median(series: Floats, width: int) -> Floats:
    medians = pd.Series(series).rolling(width, center=True, min_periods=1).median()
    smooth = medians.interpolate(limit_direction="both").to_numpy(copy=True)
    half = width // 2
    if len(series) > 2 * width:
        # A window that shrinks lags behind a trend, so the ends go on as the series arrives there.
        for way in (smooth, smooth[::-1]):
            slope = np.median(np.diff(way[half : half + width + 1]))
            way[:half] = way[half] - slope * np.arange(half, 0, -1)
    return smooth


def _stl(series: Floats, periods: list[int], robust_passes: int) -> tuple[Floats, Floats]:
    from statsmodels.tsa.seasonal import STL

    seasons = np.zeros((len(periods), len(series)))
    for _ in range(min(len(periods), 2)):
        # The shortest period comes last, because its trend is the most supple.
        for i, period in reversed(list(enumerate(periods))):
            trend, low_pass = _odd(1.75 * period + 1), _odd(period + 1)
            parts = STL(
                series - seasons.sum(axis=0) + seasons[i],
                period=period,
                seasonal=_CYCLES_PER_SEASON_FIT + 4 * i,
                trend=trend,
                low_pass=low_pass,
                seasonal_deg=int(len(series) >= _CYCLES_FOR_DRIFT * period),
                robust=robust_passes > 0,
                trend_jump=max(trend // 10, 1),
                low_pass_jump=max(low_pass // 10, 1),
            ).fit(inner_iter=1 if robust_passes else 2, outer_iter=robust_passes)
            seasons[i] = parts.seasonal
    return parts.trend, seasons


def _odd(length: float) -> int:
    return int(length) // 2 * 2 + 1


@dataclass(frozen=True)
class Forecast:
    times: Floats
    parts: Parts
    step: float
    spans: list[float]
    is_local: bool
    # The trend's change in a cycle, and the IQR of its departures from that.
    cycle: float
    growth: float
    drift: float
    # The IQR of the errors that repeating the last season would have made of late.
    error: float

    @classmethod
    def of(
        cls, parts: Parts, grid: Grid, times: Floats, is_local: bool, values: Floats
    ) -> "Forecast":
        order = np.argsort(times, kind="stable")
        times, parts = times[order], Parts(*(part[..., order] for part in parts))
        cycle = grid.spans[0] if grid.spans else TREND_STEPS_WITHOUT_SEASON * grid.step
        cycles = int(np.clip((times[-1] - times[0]) // cycle, 1, _RECENT_CYCLES))
        levels = np.interp(times[-1] - cycle * np.arange(cycles, -1, -1), times, parts.trend)
        changes = np.diff(levels)
        growth = float(np.median(changes))
        drift = IQR_PER_LARGE * float(np.quantile(np.abs(changes - growth), 0.9))

        span = max(grid.spans, default=cycle)
        recent = times >= max(times[0] + span, times[-1] - max(_RECENT_CYCLES * cycle, 2 * span))
        rest = values[order] - parts.trend
        errors = np.abs(rest[recent] - rest[_nearest(times, times[recent] - span)])
        error = IQR_PER_LARGE * float(np.quantile(errors, 0.9)) if len(errors) else 0.0
        return cls(times, parts, grid.step, grid.spans, is_local, cycle, growth, drift, error)

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """The expected value and spread; NaN at a phase that was never seen."""
        known, parts = self.times, self.parts
        ahead = (times - np.clip(times, known[0], known[-1])) / self.cycle
        expected = np.interp(times, known, parts.trend) + ahead * self.growth
        for span, season in zip(self.spans, parts.seasons, strict=True):
            places = self._same_phase(times, span)
            expected += np.where(places < 0, np.nan, season[places])
        spread = np.interp(times, known, parts.spread)
        # The level may wander, and both its last value and its slope were estimates.
        wander = np.sqrt(1 + np.abs(ahead) + ahead**2 / _RECENT_CYCLES) * self.drift
        wider = np.hypot(np.maximum(_NEW_READINGS * spread, self.error), wander)
        return expected, np.where(ahead == 0, spread, wider)

    def _same_phase(self, times: Floats, span: float) -> Ints:
        """For each time, the nearest known reading that lies whole periods away, or -1."""
        known = self.times
        beyond = times - np.clip(times, known[0] - self.step / 2, known[-1] + self.step / 2)
        way = np.where(beyond < 0, -1, 1)
        nearest = np.ceil(np.abs(beyond) / span)
        places = np.full(len(times), -1)
        for cycles in _CYCLES_SEARCHED:
            unmatched = np.flatnonzero(places < 0)
            wanted = times[unmatched] - (way * (nearest + cycles) * span)[unmatched]
            found = _nearest(known, wanted)
            places[unmatched] = np.where(np.abs(known[found] - wanted) <= self.step / 2, found, -1)
        return places


def _nearest(known: Floats, times: Floats) -> Ints:
    return np.searchsorted(known[:-1] / 2 + known[1:] / 2, times)

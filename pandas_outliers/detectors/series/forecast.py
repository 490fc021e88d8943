"""The level and seasons that `stl` has learned, carried on to other times."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from .decomposition import IQR_PER_LARGE, TREND_STEPS_WITHOUT_SEASON, Parts
from .grid import Grid

# The trend's slope, and how far it strays from that, come from this many of the last cycles.
_RECENT_CYCLES = 12
# A fit is closer to its own readings than to new ones, by about this factor.
_NEW_READINGS = 1.3
# The cycles, counted inward from the nearest, in which a reading at the same phase is sought.
_CYCLES_SEARCHED = (0, 1, -1, 2, -2, 3, -3, 4, 5, 6, 7)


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

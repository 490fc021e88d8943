"""The detector for values that trend and seasons do not explain."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...errors import TooFewRows
from ...options import Period, Positive
from ...parallel import progress
from ...stats.fence import Fence
from ...table import Column, Table, Timeline
from ...table.long_frames import is_span, warn_of_repeated_times, with_times
from ...table.times import ticks_of
from ..base import Fitted, Rule
from ..detection import Detection
from ..fences.base import BoundsDetector, beyond
from ..findings import Findings
from ..unjudged import warn_of_unjudged
from .base import SeriesDetector, Track
from .decomposition import Forecast, Parts, decompose, misfit
from .grid import Grid, lay_out
from .readings import Readings
from .spike import SpikeSearch

_USUAL_THRESHOLD = 3
_BASIS = "trend and season give"


class _Fit(NamedTuple):
    parts: Parts
    grid: Grid
    times: Floats
    # The seasons follow the wall clock, not the time that has passed.
    is_local: bool
    values: Floats


@dataclass(frozen=True, kw_only=True)
class Stl(SeriesDetector, BoundsDetector):
    name = "stl"

    period: Period | None = None
    threshold: Positive = _USUAL_THRESHOLD

    def ordered(self, table: Table) -> Table:
        return with_times(table) if self.period is None or is_span(self.period) else table

    def along(self, column: Column, table: Table) -> Findings:
        options = self.options_for(column)
        track = Track(table.timeline, options.values(column), options.noise)
        readings = track.readings
        spikes = self._spikes(track)
        expected, spread = np.full((2, len(readings)), np.nan)
        fits = self._fits(track, spikes)
        for start, end, fit in zip(readings.starts, readings.ends, fits, strict=True):
            if fit is not None:
                expected[start:end], spread[start:end] = fit.parts.expected, fit.parts.spread
        fence = self._sharpened(_fence(expected, spread, self.threshold), spikes, readings.values)
        self.warn_of_left_out(column, track, int(np.isfinite(expected).sum()))
        return track.beyond(fence, column, options, self.name, _BASIS)

    def fit(self, table: Table) -> tuple[Rule, Detection]:
        """Only a table with times can be fitted, which is why the tags do not promise it."""
        table = with_times(table)
        source = table.timeline.source
        if source is None:
            self.refuse_to_fit(
                "without times, later rows have no place in its seasons. Use a time index, or "
                "name a column of times or of running numbers with on="
            )
        warn_of_repeated_times(table)
        known = {}
        for column in self.choose(table).columns:
            options = self.options_for(column)
            track = Track(table.timeline, options.values(column), options.noise)
            models: list[Forecast | None] = [None] * len(track.sizes)
            fits = self._fits(track, self._spikes(track))
            for group, fit in zip(np.flatnonzero(track.sizes), fits, strict=True):
                models[group] = None if fit is None else Forecast.of(*fit)
            known[column.label] = options, models, table.timeline.zone
        state = known, table.request.on, source.kind, table.timeline.zone
        return Fitted(self, state, table.groups.keys, list(known)).fit(table)

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        known, on, kind, zone = fitted.state
        if table.request.on is None and on is not None and table.has(on):
            table = table.with_request(on=on)
        table = with_times(table)
        source = table.timeline.source
        if source is None or source.kind != kind:
            raise ValueError(
                f"stl was fitted along {kind}s, but these rows have none. Give them in the index, "
                "or name their column with on=."
            )
        if kind == "datetime" and (source.times.tz is None) != (zone is None):
            where = "without a zone" if zone is None else f"in the zone {zone}"
            raise ValueError(f"stl was fitted on times {where}. Match that with tz_localize.")
        return super().judge(replace(fitted, state=known), table)

    def find_in(self, state: Any, column: Column, table: Table, places: Ints) -> Findings:
        """Once fitted, it carries each group's level and seasons on, on their zone's wall clock."""
        if state is None:
            return self.along(column, table)
        (options, models, zone), timeline = state, table.timeline
        clocks = {is_local: _seconds(timeline, is_local, zone) for is_local in (True, False)}
        expected, spread = np.full((2, len(table)), np.nan)
        starts, ends = timeline.edges_of(np.arange(len(timeline.sizes)))
        for place, start, end in zip(places, starts, ends, strict=True):
            if place >= 0 and (model := models[place]):
                rows = timeline.rows[start:end]
                expected[rows], spread[rows] = model.at(clocks[model.is_local][start:end])
        why = "their group, or their time of the day or week, was not in the fit."
        count = int((np.isnan(expected) & column.usable).sum())
        warn_of_unjudged(self.name, count, int(column.usable.sum()), why, column.label)
        fence = _fence(expected, spread, self.threshold)
        return beyond(fence, column, options.for_column(column), self.name, "spike", basis=_BASIS)

    def _spikes(self, track: Track) -> Fence:
        readings, period = track.readings, track.periods(self.period)
        return SpikeSearch(readings, track.clock, period).band(1).fence()

    def _sharpened(self, fence: Fence, spikes: Fence, values: Floats) -> Fence:
        """Where a series wanders, its remainders are wide enough to hide a plain spike.

        Such a spike is judged by its neighbours, on a scale where the two defaults agree.
        """
        by_spike = _USUAL_THRESHOLD * _scores(spikes, values)
        is_sharper = by_spike > np.maximum(_scores(fence, values), _USUAL_THRESHOLD)
        centre, low, high, spread = np.where(
            is_sharper,
            [
                spikes.centre,
                spikes.lower_hinge,
                spikes.upper_hinge,
                spikes.upper_spread / _USUAL_THRESHOLD,
            ],
            [fence.centre, fence.lower_hinge, fence.upper_hinge, fence.upper_spread],
        )
        return Fence.beyond(centre, (low, high), (spread, spread), self.threshold)

    def _fits(self, track: Track, spikes: Fence) -> list[_Fit | None]:
        """A fit for each series. Too few readings is an error only where no series has enough."""
        timeline, readings, period = track.timeline, track.readings, track.periods(self.period)
        # A burst would draw the trend to itself, and away from its good neighbours.
        aside = _scores(spikes, readings.values) > 1
        clocks = [
            _seconds(timeline, is_local, timeline.zone)[track.finite] for is_local in (True, False)
        ]

        def fit(run: slice) -> _Fit:
            series = Readings(readings.values[run], np.array([run.stop - run.start]), track.noise)
            unused = aside[run] & ~aside[run].all()
            local, passed = (times[run] for times in clocks)
            grid = lay_out(series, local, track.timeline.is_time, period)
            is_local = True
            # Across a clock change, people keep to the wall clock and nature does not.
            if np.ptp(local - passed) > 1:
                other = lay_out(series, passed, True, period)
                is_local = misfit(series, unused, grid) <= misfit(series, unused, other)
                grid = grid if is_local else other
            parts = decompose(series, unused, grid)
            times = local if is_local else passed
            return _Fit(parts, grid, times, is_local, series.bridged(unused))

        fits: list[_Fit | None] = []
        errors = []
        for start, end in progress(
            zip(readings.starts, readings.ends, strict=True), len(readings.sizes)
        ):
            try:
                fits.append(fit(slice(start, end)) if end - start > 1 else None)
            except TooFewRows as error:
                fits.append(None)
                errors.append(error)
        if errors and len(errors) == len(fits):
            raise errors[0]
        return fits


def _scores(fence: Fence, values: Floats) -> Floats:
    beyond = np.maximum(fence.lower_hinge - values, values - fence.upper_hinge)
    return beyond / fence.upper_spread


def _fence(expected: Floats, spread: Floats, threshold: float) -> Fence:
    """Tukey's fences on the remainder, whose IQR is `spread`."""
    quartiles = expected - spread / 2, expected + spread / 2
    return Fence.beyond(expected, quartiles, (spread, spread), threshold)


def _seconds(timeline: Timeline, is_local: bool, zone: Any) -> Floats:
    """The time at each place in seconds, or its plain number. `is_local` reads the zone's clock."""
    if not timeline.is_time:
        return np.asarray(timeline.times, dtype=float)
    assert timeline.source is not None
    ticks = timeline.times
    if is_local and zone is not None:
        ticks = timeline.arrange(ticks_of(timeline.source.times.tz_convert(zone).tz_localize(None)))
    return np.asarray(ticks / timeline.ticks("1s", "on"))

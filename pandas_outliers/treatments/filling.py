"""Treatments that take a flagged cell's value from its good neighbours in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..detectors.detection import Detection
from ..detectors.fills import Neighbours
from ..detectors.findings import Findings
from ..errors import listed, warn
from ..options import Extent
from ..table import Table, Timeline, writing
from ..table.long_frames import is_span, with_times
from ..verb import VerbTags
from .cells import Treatment

Curve: TypeAlias = Literal["linear", "time", "nearest", "pchip", "akima", "quadratic", "cubic"]
_FEWEST_FOR_A_CURVE = 4


@dataclass(frozen=True, kw_only=True)
class _FromNeighbours(Treatment):
    @property
    def tags(self) -> VerbTags:
        return VerbTags(changes_cells=True)

    def check(self, detection: Detection, results: Sequence[Findings]) -> None:
        arrange = detection.table.timeline.arrange
        if timeless := sum(len(r.flagged) - np.count_nonzero(arrange(r.mask)) for r in results):
            warn(f"{timeless:,} flagged cells have no time, so {self.called} makes them missing.")


@dataclass(frozen=True, kw_only=True)
class Ffill(_FromNeighbours):
    called = "ffill"

    def change(self, detection: Detection, result: Findings) -> pd.Series:
        beside = Neighbours.of(detection.table.timeline, result)
        nearest = beside.timeline.rows_at(self._choose(beside.previous, beside.following))
        return writing.copy_cells(result.column, result.flagged, beside.per_flag(nearest, -1))

    def _choose(self, previous: Ints, following: Ints) -> Ints:
        return _or(previous, following)


@dataclass(frozen=True, kw_only=True)
class Bfill(Ffill):
    called = "bfill"

    def _choose(self, previous: Ints, following: Ints) -> Ints:
        return _or(following, previous)


@dataclass(frozen=True, kw_only=True)
class Interpolate(_FromNeighbours):
    called = "interpolate"

    method: Curve = "linear"
    max_gap: Extent | None = None

    def prepare(self, table: Table) -> Table:
        needs_times = self.method == "time" or is_span(self.max_gap)
        return with_times(table) if needs_times else table

    def check(self, detection: Detection, results: Sequence[Findings]) -> None:
        timeline = detection.table.timeline
        if self.method == "time" and not timeline.is_time:
            raise ValueError("method='time' needs times: name them with on=, or use 'linear'.")
        self._longest_gap(timeline)
        levels = [r.column.label for r in results if len(r.flagged) and not r.column.holds_numbers]
        if levels and not detection.selection.named:
            warn(f"Text cannot be interpolated, so the flagged cells of {listed(levels)} stay.")
        super().check(detection, results)

    def change(self, detection: Detection, result: Findings) -> pd.Series:
        if not (result.column.holds_numbers or detection.selection.named):
            return result.column.series
        beside = Neighbours.of(detection.table.timeline, result)
        timeline = beside.timeline
        left, right = _or(beside.previous, beside.following), _or(beside.following, beside.previous)
        start = timeline.times_at(left)
        span = timeline.times_at(right) - start
        share = np.where(span > 0, (timeline.times_at(beside.places) - start) / span, 0.5)
        is_too_long = np.zeros(len(share), dtype=bool)
        if (longest := self._longest_gap(timeline)) is not None:
            is_too_long = _gap_lengths(beside, isinstance(self.max_gap, Integral)) > longest
        if not result.column.holds_numbers:
            # Nothing lies between two levels, so the nearer one is taken.
            nearer = timeline.rows_at(np.where(share > 0.5, right, left))
            sources = beside.per_flag(np.where(is_too_long, -1, nearer), -1)
            return writing.copy_cells(result.column, result.flagged, sources)
        values = result.column.values
        share = (share > 0.5) * 1.0 if self.method == "nearest" else share
        first, last = values[timeline.rows_at(left)], values[timeline.rows_at(right)]
        filled = np.where(left >= 0, first + (last - first) * share, np.nan)
        if self.method not in ("linear", "time", "nearest"):
            _bend(filled, beside.places, span > 0, self.method, timeline, result)
        filled[is_too_long] = np.nan
        return writing.write(result.column, result.flagged, beside.per_flag(filled, np.nan))

    def _longest_gap(self, timeline: Timeline) -> float | None:
        if isinstance(self.max_gap, Integral):
            return float(self.max_gap)
        return None if self.max_gap is None else timeline.ticks(self.max_gap, "max_gap")


def _or(wanted: Ints, otherwise: Ints) -> Ints:
    return np.where(wanted >= 0, wanted, otherwise)


def _gap_lengths(beside: Neighbours, in_rows: bool) -> Floats:
    """The rows, or the time, between the good cells on either side; at an end, up to that end."""
    timeline = beside.timeline
    starts, ends = timeline.edges_of(timeline.group_of(beside.places))
    if in_rows:
        return _or(beside.following, ends) - _or(beside.previous, starts - 1) - 1.0
    first, last = _or(beside.previous, starts), _or(beside.following, ends - 1)
    return np.asarray(timeline.times_at(last) - timeline.times_at(first))


def _bend(
    filled: Floats, at: Ints, inside: Bools, method: str, timeline: Timeline, result: Findings
) -> None:
    """Replace the straight lines between good cells by a curve through each group's good cells."""
    from scipy.interpolate import Akima1DInterpolator, PchipInterpolator, make_interp_spline

    values, good = timeline.arrange(result.column.values), timeline.arrange(result.good)
    times, order, places = timeline.times, np.flatnonzero(inside), at[inside]
    for run in timeline.runs():
        wanted = order[slice(*np.searchsorted(places, [run.start, run.stop]))]
        if not len(wanted):
            continue
        start = times[run.start]
        x, which = np.unique((times[run][good[run]] - start) * 1.0, return_inverse=True)
        y = np.bincount(which, values[run][good[run]]) / np.bincount(which)
        if len(x) >= _FEWEST_FOR_A_CURVE:
            shaped = {"pchip": PchipInterpolator, "akima": Akima1DInterpolator}.get(method)
            curve = shaped(x, y) if shaped else make_interp_spline(x, y, 2 + (method == "cubic"))
            filled[wanted] = curve(times[at[wanted]] - start)

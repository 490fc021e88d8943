"""Faults that last: a run that jumps away, lies on a line, or parts from agreeing sensors."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from ...arrays import Floats, Ints
from ...errors import listed
from ...options import Positive
from ...table import Column, Table
from ...table.selection import select_any
from .. import wording
from ..base import Tags
from ..detection import CellDetection, Detection
from ..fills import nearest_neighbour_value
from ..findings import Findings
from ..kinds import CODE, STRETCH
from .base import SeriesDetector, Track, with_mere_repeats
from .excursions import SHORTEST, Stretches, excursions, levels_of
from .noise import LONGEST_BURST, gross_values, large_step
from .peers import find_peers, parted
from .readings import Readings, medians, runs_of

# A line has so many readings, and those on each side bend so many times as much as its own.
_SHORTEST_LINE, _ROUGH, _SIDE = 10, 5, 30


@dataclass(frozen=True, kw_only=True)
class Stretch(SeriesDetector):
    name = "stretch"
    shortest: ClassVar[int] = SHORTEST

    threshold: Positive = 1

    @property
    def tags(self) -> Tags:
        return Tags(kind=STRETCH, learns_from="neighbours", can_fit=False, has_bounds=False)

    def learn(self, table: Table, columns: list[Column]) -> Mapping[Hashable, Any]:
        others = table.with_request(columns=None)
        is_usable = not table.is_series and table.labels.is_unique
        peers = find_peers(columns, select_any(others, "cells").columns if is_usable else [], table)
        return {column.label: peers.get(column.label, []) for column in columns}

    def find_in(self, state: list[Column], column: Column, table: Table, places: Ints) -> Findings:
        return self.along(column, table, state)

    def along(self, column: Column, table: Table, peers: Sequence[Column] = ()) -> Findings:
        track = Track(table.timeline, with_mere_repeats(column), column.noise)
        column = column.whole
        readings = track.readings
        self.warn_of_left_out(
            column, track, int(readings.sizes[readings.sizes > 2 * SHORTEST].sum())
        )
        # For each reading, its stretch among the scores and phrases. The first stands for none.
        ids, scores, phrases = (
            np.zeros(len(readings), dtype=np.int32),
            [0.0],
            ["which is not finite"],
        )
        for start, length, score, phrase in self._stretches(track, column, peers):
            if score > self.threshold and length >= self.shortest:
                ids[start : start + length] = len(scores)
                scores.append(score)
                phrases.append(f"one of {length:,} readings in a row {phrase}")
        per_row, is_infinite = track.per_row(ids, 0), np.isinf(column.values)

        def reasons(found: Findings) -> list[str]:
            cells = zip(
                wording.values_of(column, found.flagged), per_row[found.flagged], strict=True
            )
            return [f"{column.name} is {value}, {phrases[i]}" for value, i in cells]

        return Findings(
            column,
            (per_row > 0) | is_infinite,
            self.name,
            STRETCH,
            scores=lambda _: np.where(is_infinite, np.inf, track.per_row(np.take(scores, ids))),
            expected=lambda _: track.per_row(readings.bridged(ids > 0)),
            reasons=reasons,
            cutoff=self.threshold,
        )

    def _stretches(
        self, track: Track, column: Column, peers: Sequence[Column]
    ) -> Iterator[tuple[int, int, float, str]]:
        """The start, length and score of each, and what it does. A later one says more."""
        readings = track.readings
        if not len(readings):
            return
        for run in zip(*_lines(track), strict=True):
            yield *run, "on a straight line, where the series is otherwise rough"
        for run in zip(*parted(track, peers), strict=True) if peers else ():
            yield *run, f"that part from {listed((each.name for each in peers), 3)}, which agree"
        step = large_step(readings, gross_values(readings))
        away = excursions(readings, track.clock, step, self.threshold)
        yield from zip(*away, _jumps_in_words(away, readings, column), strict=True)


@dataclass(frozen=True, kw_only=True)
class StretchInAudit(Stretch):
    """A shorter run is a burst of spikes. `clip` takes every flag of an audit."""

    shortest = LONGEST_BURST + 1

    def find_in(self, state: list[Column], column: Column, table: Table, places: Ints) -> Findings:
        found = super().find_in(state, column, table, places)
        found = found.where(np.isfinite(found.column.values[found.flagged]))
        return found.changed(clipped=lambda each: nearest_neighbour_value(table.timeline, each))

    def detect(self, table: Table) -> Detection:
        found = cast(CellDetection, super().detect(table))
        return _Stretched(found.name, found.table, found.selection, found.found)


class _Stretched(CellDetection):
    def sparing(self, found: Sequence[Findings]) -> list[Findings]:
        """A value that recurs in a stretch is not a code for that."""
        inside = {each.column.position: each.mask for each in self.found if len(each.flagged)}

        def spared(each: Findings) -> Findings:
            if each.column.position not in inside or not len(each.flagged):
                return each
            is_doubtful = (each.kinds == CODE) & (each.witnesses == "")
            return each.where(~(is_doubtful & inside[each.column.position][each.flagged]))

        return list(map(spared, found))


def _jumps_in_words(runs: Stretches, readings: Readings, column: Column) -> list[str]:
    starts = readings.starts[readings.series_of(runs.starts)]
    beside = np.where(runs.starts > starts, runs.starts - 1, runs.starts + runs.lengths)
    levels = (
        wording.decoded(column, x).tolist()
        for x in (levels_of(readings, runs), readings.values[beside])
    )
    return [
        f"at about {wording.text(own, 4)}, next to one of {wording.text(other, 4)}"
        for own, other in zip(*levels, strict=True)
    ]


def _lines(track: Track) -> Stretches:
    """Runs that were filled in by a sloping line, exact or rounded, along the rows or in time."""
    readings, intervals = track.readings, track.clock.intervals
    values, steps = readings.values, readings.steps()
    # At each reading, how much the next step differs from the last.
    bends = np.abs(np.diff(steps, append=np.inf))
    if (intervals[1:] != 1).any():
        in_time = np.abs(np.diff(steps / intervals, append=np.inf)) * intervals
        bends = np.fmin(bends, in_time)
    bends[readings.starts] = bends[readings.ends - 1] = np.nan
    noise = max(4 * readings.noise, 1e-9) * np.abs(values)
    digit = readings.each(np.nan_to_num(readings.sampled(_least_difference, values), posinf=0))
    found = []
    for is_exact in True, False:
        grain = noise if is_exact else noise + digit
        starts, lengths = runs_of(bends <= grain, readings)
        starts, lengths = (each[lengths >= _SHORTEST_LINE - 2] for each in (starts, lengths))
        ends, series = starts + lengths, readings.series_of(starts)
        before = medians(bends, np.maximum(starts - _SIDE, readings.starts[series] + 1), starts)
        after = medians(bends, ends, np.minimum(ends + _SIDE, readings.ends[series] - 1))
        is_sloping = np.abs(values[ends] - values[starts - 1]) > 2 * grain[starts]
        # Rounded readings take equal steps by chance, but none that are finer than their digits.
        digits = np.abs(steps[starts]) / digit[starts]
        is_finer = (np.abs(digits - np.rint(digits)) > 0.01) & is_exact
        least = (
            np.where(is_finer, digit[starts] / 2, _ROUGH * digit[starts]) + _ROUGH * noise[starts]
        )
        scores = np.nan_to_num(np.minimum(before, after) / least) * is_sloping
        found.append(Stretches(starts, lengths, np.minimum(scores, 10)))
    return Stretches.joined(*found)


def _least_difference(rows: Floats) -> Floats:
    """A few fractions do not make a series of whole numbers any finer."""
    differences = np.diff(rows, axis=1, append=np.inf)
    least = np.fmin.reduce(np.where(differences > 0, differences, np.inf), axis=1)
    are_whole = ((rows % 1 == 0) & (rows != 0)).sum(axis=1) > (rows % 1 > 0).sum(axis=1)
    return np.asarray(np.maximum(least, are_whole))

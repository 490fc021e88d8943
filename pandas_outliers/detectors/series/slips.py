"""Slipped decimal points and signs that the readings on both sides prove, alone or in a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...profile import Profile
from ...profile.digits import Digits
from ...table import Column, Table, select
from .. import wording
from ..base import Rule, Tags
from ..detection import CellDetection, Detection
from ..findings import Findings
from ..kinds import STRETCH
from .base import Track, with_mere_repeats
from .units import CLOSE, MOST_SLIPS, NEARLY_ALL, runs_in_other_units


class SlipsInTime(Rule):
    """A check of the audit. It flags just the readings that it has a repair for."""

    # Its flags are spikes, and `explain` names only the rules that a user can call.
    name = "spike"

    @property
    def tags(self) -> Tags:
        return Tags(kind="slip", learns_from="neighbours", can_fit=False, has_bounds=False)

    def detect(self, table: Table) -> Detection:
        selection = select(table, "cells")
        columns = [c for c in selection.columns if c.kind == "number" and c.type.counts_from_zero]
        jumps = {column: _Jumps.of(column, table) for column in columns}
        # A true event, such as a sale, shows in several columns.
        sharing = np.zeros(len(table), dtype=np.intp)
        for each in jumps.values():
            sharing[each.rows] += 1
        single = {column: each.repaired(column, table) for column, each in jumps.items()}
        # But a day's prices may all be in the other unit.
        alike, found = _in_one_unit(single, sharing), []
        for column, proved in _unslipped_runs(columns, table).items():
            repaired = single[column]
            proved[alike], repaired[alike] = np.fmax(proved[alike], repaired[alike]), np.nan
            events = np.where(sharing[~np.isnan(repaired)] > 1, "other columns jump there too", "")
            found.append(
                _findings(column, repaired, "slip").changed(objections=events.astype(object))
            )
            found.append(_findings(column.whole, proved, STRETCH))
        return CellDetection(self.name, table, selection, [x for x in found if len(x.flagged)])


@dataclass(frozen=True)
class _Jumps:
    """The readings that are at least twice or at most half of both their neighbours."""

    track: Track
    # Their positions among the readings, and in the table.
    places: Ints
    rows: Ints

    @classmethod
    def of(cls, column: Column, table: Table) -> "_Jumps":
        track = Track(table.timeline, column.values, column.noise)
        readings = track.readings
        is_jump = np.abs(np.log2(np.maximum(readings.values[1:] / readings.values[:-1], 0))) >= 1
        places = np.flatnonzero(is_jump[:-1] & is_jump[1:]) + 1
        places = places[readings.series_of(places - 1) == readings.series_of(places + 1)]
        return cls(track, places, table.timeline.rows[track.finite][places])

    def repaired(self, column: Column, table: Table) -> Floats:
        """For each row, its repair or NaN."""
        found, readings = np.full(len(table), np.nan), self.track.readings
        series, firsts, counts = np.unique(
            readings.series_of(self.places), True, return_counts=True
        )
        for each, first, count in zip(series, firsts, counts, strict=True):
            own, start = slice(first, first + count), readings.starts[each]
            values = readings.values[start : readings.ends[each]]
            if (np.abs(values[1:] / values[:-1] - 1) < CLOSE).mean() >= NEARLY_ALL:
                digits = Profile.of(column, table).digits[table.groups.row_ids[self.rows[own][0]]]
                found[self.rows[own]] = _unslipped(values, self.places[own] - start, digits)
        return found


def _unslipped(values: Floats, places: Ints, digits: Digits) -> Floats:
    neighbours = np.stack([values[places - 1], values[places + 1]])
    slips = digits.slips(values[places], neighbours.mean(axis=0))
    is_slip = (np.abs(slips.repaired / neighbours - 1) < CLOSE).all(axis=0)
    # A payment may be reversed the next day.
    is_slip &= values[places] != -neighbours[0]
    # A series with true spikes has one of just that size now and then.
    is_rare = len(places) / 2 < is_slip.sum() <= max(MOST_SLIPS * len(values), 1)
    return np.where(
        is_slip & is_rare & (slips.chance < 1) & ~slips.is_round, slips.repaired, np.nan
    )


def _in_one_unit(single: Mapping[Column, Floats], sharing: Ints) -> Ints:
    """The rows in which all columns that jump are a hundred or a thousand times off, alike."""
    rows = np.flatnonzero(sharing > 1)
    powers = np.rint([np.log10(x[rows] / column.values[rows]) for column, x in single.items()])
    power = np.fmax.reduce(powers, axis=0, initial=np.nan)
    return np.compress(((powers == power).sum(axis=0) == sharing[rows]) & (np.abs(power) > 1), rows)


def _unslipped_runs(columns: Sequence[Column], table: Table) -> dict[Column, Floats]:
    """By row, the repairs of runs. One with which another column jumps otherwise is an event."""
    found, edges = {}, []
    for column in columns:
        track = Track(table.timeline, with_mere_repeats(column), column.noise)
        found[column] = np.full(len(table), np.nan)
        if runs := list(runs_in_other_units(track.readings)):
            rows = table.timeline.rows[track.finite]
        for start, repaired in runs:
            found[column][rows[start : start + len(repaired)]] = repaired
            edges.append((column, rows[start - 1 : start + len(repaired) + 1]))
    events = []
    for column, rows in edges:
        for other in columns:
            ratios = other.values[rows[[1, -2]]] / other.values[rows[[0, -1]]]
            is_same_unit = np.isclose(
                found[other][rows[1]] / other.values[rows[1]],
                found[column][rows[1]] / column.whole.values[rows[1]],
                rtol=0.1,
            )
            if (
                other is not column
                and not is_same_unit
                and ((ratios > 3).all() or (ratios < 1 / 3).all())
            ):
                events.append((column, rows[1:-1]))
    for column, rows in events:
        found[column][rows] = np.nan
    return found


def _findings(column: Column, repaired: Floats, kind: str) -> Findings:
    """`kind` is "slip" for lone readings. A stretch is a proof, which no model overrules."""
    mask: Bools = ~np.isnan(repaired)

    def reasons(found: Findings) -> list[str]:
        cells = zip(wording.values_of(column, found.flagged), repaired[mask].tolist(), strict=True)
        return [
            f"{column.name} is {value}, and {wording.text(repair, 10)} would fit the readings on "
            f"both sides: {wording.slip(repair, typed)}"
            for (value, repair), typed in zip(cells, column.values[mask], strict=True)
        ]

    return Findings(
        column,
        mask,
        SlipsInTime.name,
        kind,
        kinds=lambda found: found.per_flag("slip"),
        expected=repaired,
        reasons=reasons,
        suggestions=repaired[mask],
        clipped=repaired[mask],
        witnesses=lambda found: found.per_flag("the readings on both sides predict the repair"),
    )

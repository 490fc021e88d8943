"""Slipped decimal points and signs that the readings on both sides prove."""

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
from .base import Track

# A repair lies within this share of both neighbours, as nearly all readings of its series do.
_CLOSE, _NEARLY_ALL = 0.05, 0.8
# More slips than this share of a series are a habit of it, such as a monthly bill.
_MOST_SLIPS = 0.02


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
        found = [_findings(c, each.repaired(c, table), sharing) for c, each in jumps.items()]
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
            if (np.abs(values[1:] / values[:-1] - 1) < _CLOSE).mean() >= _NEARLY_ALL:
                digits = Profile.of(column, table).digits[table.groups.row_ids[self.rows[own][0]]]
                found[self.rows[own]] = _unslipped(values, self.places[own] - start, digits)
        return found


def _unslipped(values: Floats, places: Ints, digits: Digits) -> Floats:
    neighbours = np.stack([values[places - 1], values[places + 1]])
    slips = digits.slips(values[places], neighbours.mean(axis=0))
    is_slip = (np.abs(slips.repaired / neighbours - 1) < _CLOSE).all(axis=0)
    # A payment may be reversed the next day.
    is_slip &= values[places] != -neighbours[0]
    # A series with true spikes has one of just that size now and then.
    is_rare = len(places) / 2 < is_slip.sum() <= max(_MOST_SLIPS * len(values), 1)
    return np.where(
        is_slip & is_rare & (slips.chance < 1) & ~slips.is_round, slips.repaired, np.nan
    )


def _findings(column: Column, repaired: Floats, sharing: Ints) -> Findings:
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
        "slip",
        expected=repaired,
        reasons=reasons,
        suggestions=repaired[mask],
        clipped=repaired[mask],
        witnesses=lambda found: found.per_flag("the readings on both sides predict the repair"),
        objections=np.where(sharing[mask] > 1, "other columns jump there too", "").astype(object),
    )

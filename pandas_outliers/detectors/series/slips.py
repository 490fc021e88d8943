"""Slipped decimal points and signs that the readings on both sides prove, alone or in a run."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...profile import Profile
from ...profile.digits import POWERS, Digits
from ...table import Column, Table, select
from .. import wording
from ..base import Rule, Tags
from ..detection import CellDetection, Detection
from ..findings import Findings
from ..kinds import STRETCH
from .base import Track
from .excursions import leaps

# A repair lies within this share of both neighbours, as nearly all readings of its series do.
_CLOSE, _NEARLY_ALL = 0.05, 0.8
# More slips than this share of a series are a habit of it, such as a monthly bill.
_MOST_SLIPS = 0.02
# In powers of ten.
_NEAR_A_POWER = 0.25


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
        rows = np.flatnonzero(sharing > 1)
        powers = np.rint([np.log10(x[rows] / column.values[rows]) for column, x in single.items()])
        found = []
        for (column, repaired), own in zip(single.items(), powers, strict=True):
            alike = rows[((powers == own).sum(axis=0) == sharing[rows]) & (np.abs(own) > 1)]
            proved = _unslipped_runs(jumps[column].track)
            proved[alike], repaired[alike] = repaired[alike], np.nan
            found.append(_findings(column, repaired, "slip", is_event=sharing > 1))
            found.append(_findings(column, proved, STRETCH, is_event=sharing < 0))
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


def _unslipped_runs(track: Track) -> Floats:
    """For each row, its repair if it lies between a leap by a power of ten and the way back."""
    readings, values = track.readings, track.readings.values
    found, places = np.full(len(readings), np.nan), leaps(readings)
    powers = np.log10(values[places] / values[places - 1])
    places = places[np.abs(powers - np.rint(powers)) < _NEAR_A_POWER]
    series, firsts, counts = np.unique(readings.series_of(places), True, return_counts=True)
    for each, first, count in zip(series, firsts, counts, strict=True):
        own = slice(readings.starts[each], readings.ends[each])
        if 2 <= count <= 2 * max(_MOST_SLIPS * readings.sizes[each], 1):
            found[own] = _in_usual_unit(values[own], places[first : first + count] - own.start)
    return np.asarray(track.per_row(found))


def _in_usual_unit(values: Floats, leaps: Ints) -> Floats:
    """For one series. Its usual unit is that of most of its readings."""
    found, lengths = np.full(len(values), np.nan), np.diff(leaps, prepend=0, append=len(values))
    powers = np.append(0, np.cumsum(np.rint(np.log10(values[leaps] / values[leaps - 1]))))
    powers -= np.median(np.repeat(powers, lengths))
    is_usual = np.repeat(powers == 0, lengths)
    comes_back = (powers[:-2] == 0) & (powers[2:] == 0) & np.isin(np.abs(powers[1:-1]), POWERS)
    # The relative change to each next reading, once all are in one unit.
    moves = np.nan_to_num(np.abs(np.diff(np.log(np.abs(values) / np.repeat(10**powers, lengths)))))
    digits, usual = Digits.learn(values[is_usual]), np.quantile(moves, _NEARLY_ALL)
    for i in np.flatnonzero(comes_back & (lengths[1:-1] > 1)):
        start, end, power = leaps[i], leaps[i + 1], int(powers[i + 1])
        typed, miss = values[start:end], max(moves[start - 1], moves[end - 1])
        fits = digits.fits(typed / 10.0**power).all()
        # Too large, all of its values end in zeros. Too small, most have more decimals.
        has_zeros = power > 0 and digits.round_share[power - 1] ** len(np.unique(typed)) < 1e-3
        shows_it = fits and (has_zeros or digits.fits(typed).mean() < 0.5)
        # A true new level, such as a set point, would not vary in proportion to its size.
        is_alike = moves[start : end - 1].mean() > usual / 10
        is_close = max(miss, usual) < _CLOSE and abs(power) > 1
        if is_alike and (is_close or (digits.is_typed and shows_it and miss <= 3 * usual)):
            found[start:end] = [float(f"{each:.15g}") for each in typed / 10.0**power]
            if fits:
                found[start:end] = digits.multiplied(typed, np.array([10.0**-power]))
    return found


def _findings(column: Column, repaired: Floats, kind: str, is_event: Bools) -> Findings:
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
        objections=np.where(is_event[mask], "other columns jump there too", "").astype(object),
    )

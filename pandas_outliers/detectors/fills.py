"""What a column's good cells offer in place of a flagged one: a statistic, or a neighbour."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Objects, take_or_nan
from ..errors import plain
from ..stats.reducers import by_group
from ..stats.tally import Tally
from ..table import Column, ColumnType, Groups, Timeline
from ..table.timeline import nearest_usable
from .findings import Findings

AVERAGES = ("median", "mean")
FILL_STATISTICS = (*AVERAGES, "mode", "nearest")
# The search for a similar spelling tries this many of a group's commonest levels.
_MOST_SPELLINGS = 200


@dataclass(frozen=True)
class ColumnFills:
    """The fills of one column, for each of its groups."""

    type: ColumnType
    by_statistic: Mapping[str, Floats]
    # The good values, for "nearest".
    tally: Tally | None = None
    # In a column of text, the numbers above are positions among these.
    levels: Objects | None = None

    @classmethod
    def of(cls, result: Findings, groups: Groups, statistics: Collection[str]) -> "ColumnFills":
        column = result.column
        levels = None if column.holds_numbers else column.levels
        values = column.values if levels is None else levels.ids
        good = by_group(np.where(result.good, values, np.nan), groups)
        tally, found = None, {}
        if levels is not None or {"mode", "nearest"} & set(statistics):
            tally = Tally.of(good.in_order(), good.count)
            found["mode"] = tally.modes(len(groups))
        for name in set(AVERAGES) & set(statistics):
            # Text has no median or mean, and its mode is the typical value.
            found[name] = getattr(good, name)() if levels is None else found["mode"]
        return cls(column.type, found, tally, None if levels is None else levels.values)

    def fill(self, statistic: str, column: Column, rows: Ints, groups: Ints) -> Any:
        """A value for each of these rows, given its group's position here, or -1."""
        if self.levels is None and statistic == "nearest":
            found = self._nearest_numbers(column, rows, groups)
        elif statistic == "nearest":
            found = self._nearest_levels(column, rows, groups)
        elif statistic in self.by_statistic:
            found = take_or_nan(self.by_statistic[statistic], groups)
        else:
            raise ValueError(_too_many_values(column, statistic))
        if self.levels is None:
            return column.convert(found, self.type)
        return np.append(self.levels, np.nan)[np.nan_to_num(found, nan=-1).astype(np.intp)]

    def _nearest_numbers(self, column: Column, rows: Ints, groups: Ints) -> Floats:
        assert self.tally is not None
        values = column.read_as(self.type).values[rows]
        below, above = self.tally.neighbours(values, groups)
        if not self.tally.is_complete and ((below < values) & (values < above)).any():
            raise ValueError(_too_many_values(column, "nearest"))
        # A placeholder such as "?" is near to nothing, and becomes missing.
        nearest = np.where(np.isnan(above) | (values - below <= above - values), below, above)
        return np.where(np.isnan(values), np.nan, nearest)

    def _nearest_levels(self, column: Column, rows: Ints, groups: Ints) -> Floats:
        """The level with the most similar spelling, or else the commonest."""
        tally, levels = self.tally, self.levels
        assert tally is not None
        assert levels is not None
        found: dict[tuple[int, str], float] = {}
        choices: dict[int, dict[str, float]] = {}
        pairs = list(zip(groups.tolist(), map(plain, column.series.iloc[rows]), strict=True))
        for group, text in dict.fromkeys(pairs):
            if group not in choices:
                own = slice(*np.searchsorted(tally.groups, [group, group + 1]))
                common = tally.values[own][np.argsort(-tally.counts[own], kind="stable")]
                common = common[:_MOST_SPELLINGS][::-1]
                choices[group] = {plain(levels[int(level_id)]): level_id for level_id in common}
            similar = get_close_matches(text, choices[group], n=1)
            mode = self.by_statistic["mode"][group] if group >= 0 else np.nan
            found[group, text] = choices[group][similar[0]] if similar else mode
        return np.array([found[pair] for pair in pairs], dtype=float)


def _too_many_values(column: Column, statistic: str) -> str:
    return (
        f"{column.name!r} has too many distinct values to keep for value={statistic!r}, in a "
        "fitted rule or on Dask. Use value='median', or round the column first."
    )


@dataclass(frozen=True)
class Neighbours:
    """The flagged cells that have a time, as places of a timeline. -1 stands for no neighbour."""

    timeline: Timeline
    # The rows of all flagged cells, with or without a time.
    flagged: Ints
    places: Ints
    previous: Ints
    following: Ints

    @classmethod
    def of(cls, timeline: Timeline, result: Findings) -> "Neighbours":
        places = np.flatnonzero(timeline.arrange(result.mask))
        neighbours = nearest_usable(timeline.arrange(result.good), places, timeline.sizes)
        return cls(timeline, result.flagged, places, *neighbours)

    def per_flag(self, per_place: Any, elsewhere: Any) -> Any:
        """With an entry per flagged cell, in the order of the rows."""
        per_flag = np.full(len(self.flagged), elsewhere)
        per_flag[np.searchsorted(self.flagged, self.timeline.rows_at(self.places))] = per_place
        return per_flag


def nearest_neighbour_value(timeline: Timeline, result: Findings) -> Floats:
    """For each flagged cell, that one of its two good neighbours which is closer in value."""
    beside, values = Neighbours.of(timeline, result), result.column.values
    before, after = (
        np.where(places < 0, np.nan, values[timeline.rows_at(places)])
        for places in (beside.previous, beside.following)
    )
    low, high = np.fmin(before, after), np.fmax(before, after)
    is_high = values[timeline.rows_at(beside.places)] > low / 2 + high / 2
    nearest: Floats = beside.per_flag(np.where(is_high, high, low), np.nan)
    return nearest

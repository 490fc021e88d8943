"""Counts, sums and extremes per column and group, which add up across parts of a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..detectors.detection import Detection
from ..detectors.findings import Findings
from ..table import Column, ColumnType

_SUMS = ("checked", "missing", "unread", "flagged", "blamed", "sum", "count", "good_sum", "good")


@dataclass(frozen=True)
class SummaryLayout:
    """The lines to fill: how many groups, and the scale of each judged column by position."""

    groups: int
    types: dict[int, ColumnType]

    @classmethod
    def of(cls, detection: Detection, per_group: bool) -> "SummaryLayout":
        types = {result.column.position: result.column.type for result in detection.results()}
        return cls(len(detection.table.groups) if per_group else 1, types)


@dataclass(frozen=True)
class Totals:
    """Each array has a row per column and a column per group."""

    sums: dict[str, Floats]
    lowest: Floats
    highest: Floats

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            {name: self.sums[name] + other.sums[name] for name in _SUMS},
            np.fmin(self.lowest, other.lowest),
            np.fmax(self.highest, other.highest),
        )

    @classmethod
    def of(cls, detection: Detection, layout: SummaryLayout, ids: Ints | None) -> "Totals":
        """`codes` gives the group of each row, or is None for one line a column."""
        shape = len(detection.table.columns), layout.groups
        totals = cls({name: np.zeros(shape) for name in _SUMS}, *np.full((2, *shape), np.nan))
        results = {result.column.position: result for result in detection.results()}
        blamed = _blamed(detection)
        for i, column in enumerate(detection.table.columns):
            if i in results and i in layout.types:
                totals._fill(results[i], blamed.get(i), layout.types[i], ids)
            else:
                totals._add("missing", i, column.series.isna().to_numpy(), ids)
        return totals

    def _fill(
        self, result: Findings, blamed: Bools | None, scale: ColumnType, ids: Ints | None
    ) -> None:
        column, i = result.column, result.column.position
        self._add("checked", i, ~np.isnan(result.scores), ids)
        self._add("missing", i, column.missing & ~column.unread, ids)
        self._add("unread", i, column.unread, ids)
        self._add("flagged", i, result.mask if blamed is None else blamed, ids)
        if blamed is not None:
            self._add("blamed", i, blamed, ids)
        if column.holds_numbers and scale.kind != "other":
            self._add_values(column.read_as(scale), result.good, ids)

    def _add_values(self, column: Column, good: Bools, ids: Ints | None) -> None:
        i, values, finite = column.position, column.values, column.usable
        for total, count, kept in (("sum", "count", finite), ("good_sum", "good", good)):
            self._add(total, i, np.where(kept, values, 0), ids)
            self._add(count, i, kept, ids)
        for extreme, found in ((np.fmin, self.lowest[i]), (np.fmax, self.highest[i])):
            if ids is None:
                found[:] = extreme.reduce(values, initial=np.nan)
            else:
                extreme.at(found, ids, values)

    def _add(self, name: str, i: int, cells: Any, ids: Ints | None) -> None:
        line = self.sums[name][i]
        line[:] = cells.sum() if ids is None else np.bincount(ids, cells, len(line))


def _blamed(detection: Detection) -> dict[int, Bools]:
    """Under a rule for rows that names culprits, the flags for which each column is to blame."""
    culprits = detection.culprits() if detection.judges_rows else []
    if not culprits:
        return {}
    none = np.zeros(len(detection.table), dtype=bool)
    nobody = {column.position: none for column in detection.table.columns}
    return nobody | {result.column.position: result.mask for result in culprits}

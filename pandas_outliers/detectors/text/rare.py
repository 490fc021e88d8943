"""How often each level occurs in each group, and the rule `rare`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, take_or_nan
from ...options import Share
from ...table import Column, Groups, Table
from ...table.levels import Levels
from ..base import Tags
from ..check import ColumnCheck
from ..findings import Findings
from ..wording import quoted


@dataclass(frozen=True, eq=False)
class Tallies:
    """An entry for each level that occurs in each group, group by group."""

    groups: Ints
    # Positions in `Levels.values`.
    levels: Ints
    counts: Ints
    # Each row's entry; -1 where the cell is missing.
    entries: Ints

    @classmethod
    def of(cls, levels: Levels, groups: Groups) -> "Tallies":
        size = len(levels.values)
        if groups.ids is None:
            return cls(np.zeros(size, dtype=np.intp), np.arange(size), levels.counts, levels.ids)
        present = levels.ids >= 0
        pairs = groups.ids[present].astype(np.int64) * size + levels.ids[present]
        entries = np.full(len(present), -1)
        entries[present], distinct = pd.factorize(pairs, sort=True)
        counts = np.bincount(entries[present], minlength=len(distinct))
        return cls(distinct // max(size, 1), distinct % max(size, 1), counts, entries)

    def runs(self, groups: int) -> list[slice]:
        """The entries of each group."""
        edges = np.searchsorted(self.groups, np.arange(groups + 1)).tolist()
        return list(map(slice, edges[:-1], edges[1:]))

    def per_row(self, per_entry: Any, missing: Any) -> Any:
        return np.append(per_entry, missing).take(self.entries)


@dataclass(frozen=True, eq=False)
class LevelCounts:
    """How often each level occurs in each group."""

    levels: pd.Index
    # The pairs that occur, each as group * len(levels) + level.
    pairs: pd.Index
    counts: Ints
    # The cells with a value in each group.
    sizes: Floats

    @classmethod
    def of(cls, column: Column, table: Table) -> "LevelCounts":
        is_odd = not column.is_text and not column.holds_numbers
        if is_odd and not all(map(pd.api.types.is_hashable, column.series)):
            raise TypeError(
                f"{column.name!r} holds lists or the like, which have no levels. Convert them with "
                "astype(str), or leave the column out."
            )
        tallies, levels = Tallies.of(column.levels, table.groups), column.levels.index
        pairs = pd.Index(tallies.groups * len(levels) + tallies.levels)
        sizes = np.bincount(tallies.groups, tallies.counts, len(table.groups))
        return cls(levels, pairs, tallies.counts, sizes.astype(float))

    def look_up(self, column: Column, table: Table, places: Ints) -> tuple[Ints, Floats]:
        """For each row, the count of its level, and of all values in its group if that is known."""
        tallies = Tallies.of(column.levels, table.groups)
        levels = self.levels.get_indexer(column.levels.index)[tallies.levels]
        groups = places[tallies.groups]
        pairs = np.where((levels < 0) | (groups < 0), -1, groups * len(self.levels) + levels)
        counts = np.append(self.counts, 0)[self.pairs.get_indexer(pd.Index(pairs))]
        sizes = take_or_nan(np.where(self.sizes > 0, self.sizes, np.nan), groups)
        return tallies.per_row(counts, 0), tallies.per_row(sizes, np.nan)


@dataclass(frozen=True, kw_only=True)
class Rare(ColumnCheck[LevelCounts]):
    name = "rare"
    purpose = "levels"

    share: Share = 0.01

    @property
    def tags(self) -> Tags:
        return Tags(kind="rare", has_bounds=False, judges_text=True)

    def learn_column(self, column: Column, table: Table) -> LevelCounts:
        return LevelCounts.of(column, table)

    def find_in(self, state: LevelCounts, column: Column, table: Table, places: Ints) -> Findings:
        counts, sizes = state.look_up(column, table, places)

        def reasons(found: Findings) -> list[str]:
            rows, shown = found.flagged, quoted if column.is_text else str
            cells = zip(column.series.iloc[rows].tolist(), counts[rows], sizes[rows], strict=True)
            return [
                f"{column.name} is {shown(cell)} in {count:,} of {size:,.0f} rows, "
                f"under {100 * self.share:g}%"
                for cell, count, size in cells
            ]

        return Findings(
            column.as_text,
            counts / sizes < self.share,
            self.name,
            "rare",
            # The cutoff's share over the level's, and so infinite for a level never seen.
            scores=lambda _: self.share / (counts / sizes),
            reasons=reasons,
            cutoff=1.0,
        )

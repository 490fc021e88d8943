"""The levels of a column within each group."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...table import Groups
from ...table.levels import Levels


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

"""Whether a cell could belong in a column, as one of a shifted row or of a lost header does."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools
from ..table import Column, ColumnType

# The share at each end that may be wrong itself, of a sample of so many values.
_TRIMMED, _SAMPLE = 0.02, 2000


@dataclass(frozen=True)
class Contents:
    """What the cells of one column are like."""

    type: ColumnType
    # For numbers and dates: the ordinary values, widened by their range.
    ends: tuple[float, float] | None
    # For a category: its repeated levels.
    levels: frozenset[Any] | None

    @classmethod
    def of(cls, column: Column) -> "Contents":
        if column.holds_numbers and column.usable.any():
            some = column.values[column.usable]
            some = np.sort(some[:: len(some) // _SAMPLE + 1])
            trim = max(int(_TRIMMED * len(some)), len(some) > 4)
            low, high = some[[trim, -1 - trim]]
            return cls(column.type, (2 * low - high, 2 * high - low), None)
        levels = column.levels if column.is_category else None
        repeated = None if levels is None else frozenset(levels.values[levels.counts > 1])
        return cls(column.type, None, repeated)

    def fits(self, column: Column) -> Bools:
        """Whether each cell could be an ordinary one here. A missing one can."""
        is_missing = column.is_empty
        if self.ends is not None and column.can_be_read_as(self.type):
            values = (own := column.read_as(self.type)).values
            return (
                is_missing | own.placeholders | (values >= self.ends[0]) & (values <= self.ends[1])
            )
        if self.ends is not None or not column.is_text:
            return is_missing | (self.ends is None and self.type.kind == column.kind == "other")
        if self.levels is None:
            return ~column.usable if column.holds_numbers else np.ones(len(is_missing), dtype=bool)
        known = [level in self.levels for level in column.levels.values.tolist()]
        return np.asarray(column.levels.per_row(known, True), dtype=bool)

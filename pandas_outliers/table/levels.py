"""A column as its distinct values and an id per row, so that each value is looked at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Ints, Objects
from ..lazy import cached_property
from .lines import as_written
from .spelling import Forms, by_form

# Categories have at least two cells a level. Beyond a handful of levels they have five, since
# names repeat now and then too; and few of their cells hold a level that occurs only once.
_HANDFUL = 20
_CELLS_PER_LEVEL = 5
_SINGLES = 0.2


@dataclass(frozen=True, eq=False)
class Levels:
    """The distinct values in order of appearance, how often each occurs, and which each row has."""

    values: Objects
    counts: Ints
    # -1 where the cell is missing.
    ids: Ints

    @classmethod
    def of(cls, cells: pd.Series | np.ndarray) -> "Levels":
        # From a Series of objects, pandas 2 would infer a dtype for the distinct values.
        ids, distinct = pd.factorize(np.asarray(cells) if cells.dtype == object else cells)
        counts = np.bincount(ids + 1, minlength=len(distinct) + 1)[1:]
        return cls(np.asarray(distinct.astype(object), dtype=object), counts, ids)

    def per_row(self, per_level: Any, missing: Any) -> Any:
        """Spread an entry per level over the rows."""
        return np.append(per_level, missing).take(self.ids)

    def without(self, hidden: Bools) -> "Levels":
        """As if these rows were missing."""
        return self._with_ids(np.where(hidden, -1, self.ids))

    def take(self, rows: Ints) -> "Levels":
        """As if these were all the rows."""
        return self._with_ids(self.ids[rows])

    def _with_ids(self, ids: Ints) -> "Levels":
        kept = Levels.of(np.where(ids >= 0, ids, np.nan))
        return Levels(self.values[kept.values.astype(np.intp)], kept.counts, kept.ids)

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.values, dtype=object, tupleize_cols=False)

    @property
    def sorted(self) -> pd.Index:
        """In an order that owes nothing to that of the rows."""
        texts = [x if isinstance(x, str) else as_written(x) for x in self.values]
        return self.index[np.argsort(np.array(texts, dtype=object))]

    def ids_among(self, known: pd.Index) -> Ints:
        """Each cell's position among other levels; -1 where it is missing or unknown."""
        ids: Ints = self.per_row(known.get_indexer(self.index), -1)
        return ids

    @cached_property
    def forms(self) -> Forms:
        return by_form(self.values)

    @property
    def are_repeated(self) -> bool:
        """Whether these are the levels of a category, rather than names or free text."""
        levels, cells = len(self.counts), int(self.counts.sum())
        needed = 2 if levels <= _HANDFUL else _CELLS_PER_LEVEL
        singles = int(np.count_nonzero(self.counts == 1))
        return levels > 1 and cells >= needed * levels and singles <= max(_SINGLES * cells, 1)

"""What the models of several columns share: the matrix that they read, and a fit per group."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..errors import TooFewRows
from ..lazy import cached_property
from ..parallel import progress
from ..table import Column, ColumnSelection, ColumnType, Keys, Table

Part = TypeVar("Part")
Model = TypeVar("Model")


# In a column that held only 0 and 1, a new number is an unseen level, as a count of 2 may be. From
# this distance on, 7 standard deviations or more, it is as wrong as infinity.
_FAR_FROM_FLAGS = 3.5


@dataclass(frozen=True)
class Layout:
    """Columns as one matrix: the numbers, and then the categories. A missing cell is NaN.

    A category's cell is the id of its level, and an unseen level has the next id.
    """

    types: Mapping[Hashable, ColumnType]
    # The levels of each category; None where they are 0 and 1.
    levels: Mapping[Hashable, pd.Index | None]

    @classmethod
    def of(cls, columns: Sequence[Column], is_category: Callable[[Column], bool]) -> "Layout":
        return cls(
            {column.label: column.type for column in columns},
            {
                c.label: None if c.holds_numbers and not c.is_key else c.levels.sorted
                for c in columns
                if is_category(c)
            },
        )

    @property
    def n_numbers(self) -> int:
        return len(self.types) - len(self.levels)

    @cached_property
    def order(self) -> Ints:
        """For each place in the matrix, the position of its column among `types`."""
        return np.argsort([label in self.levels for label in self.types], kind="stable")

    def matrix(self, columns: Sequence[Column], count: int) -> Floats:
        """From the columns in the order of `types`."""
        matrix, labels = np.empty((count, len(columns)), order="F"), list(self.types)
        for place, i in enumerate(self.order):
            column, levels = columns[i], self.levels.get(labels[i])
            if levels is not None:
                ids = column.levels.ids_among(levels)
                matrix[:, place] = np.where(
                    column.missing, np.nan, np.where(ids < 0, len(levels), ids)
                )
            else:
                matrix[:, place] = column.values
            if levels is None and labels[i] in self.levels:
                matrix[np.abs(column.values - 0.5) > _FAR_FROM_FLAGS, place] = np.inf
        return matrix

    def decode(self, place: int, values: Floats) -> Any:
        """Values of one place in the matrix as cells. An unseen level becomes missing."""
        levels = self.levels.get(list(self.types)[self.order[place]])
        if levels is None:
            return values
        return np.append(levels.to_numpy(object), np.nan)[
            np.fmin(values, len(levels)).astype(np.intp)
        ]


def fit_groups(
    fit: Callable[[Part], Model | None], groups: Iterable[Part], keys: Keys
) -> list[Model | None]:
    """A model for each group. Too few rows is an error only where the call has no groups."""
    models: list[Model | None] = []
    for group in progress(groups, len(keys)):
        try:
            models.append(fit(group))
        except TooFewRows:
            if not keys.names:
                raise
            models.append(None)
    return models


def refuse_exclude(table: Table) -> None:
    if table.request.exclude is not None:
        raise TypeError("A fitted model needs all of its columns: give exclude= to fit() instead.")


def select_needed(table: Table, types: Mapping[Hashable, ColumnType]) -> ColumnSelection:
    """The columns that a fitted model reads, in its order."""
    refuse_exclude(table)
    named = table.is_series or table.request.columns is not None
    return ColumnSelection.of(table, needed_columns(table, types), "not in the rule", named)


def needed_columns(table: Table, types: Mapping[Hashable, ColumnType]) -> list[Column]:
    """The columns with these labels, read as they were when a model was fitted."""
    is_same_series = table.stands_for(types)
    columns = table.columns if is_same_series else table.find(list(types), "The fitted rule")
    return [column.read_as(each) for column, each in zip(columns, types.values(), strict=True)]


class Fit(NamedTuple):
    """A row detector's result. A row is flagged when its score exceeds the cutoff."""

    scores: Floats
    cutoff: float
    # Scores new rows, each on its own. It pickles.
    scorer: Callable[[Floats], Floats]
    # No row of a table like this one can score more.
    ceiling: float = np.inf
    # The cutoff for rows that took no part in the fit, where it differs.
    new_cutoff: float | None = None

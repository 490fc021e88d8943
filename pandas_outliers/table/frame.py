"""The user's frame or Series: finding its columns by label, and building results like it."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from ..arrays import Ints, is_number
from ..errors import suggestion
from ..lazy import cached_property
from .column import Column
from .evidence import decimal_mark
from .stored import undecided

Data: TypeAlias = pd.DataFrame | pd.Series

_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


@dataclass(frozen=True)
class Request:
    """The keywords that belong to every call, whatever its rule."""

    columns: Any = None
    exclude: Any = None
    by: Any = None
    on: Any = None


class Frame:
    """The data and the keywords of one call."""

    def __init__(self, data: Data, request: Request) -> None:
        self.data = data
        self.request = request
        self.is_series = isinstance(data, pd.Series)

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def labels(self) -> pd.Index:
        if isinstance(self.data, pd.Series):
            return pd.Index([self.data.name], dtype=object, tupleize_cols=False)
        return self.data.columns

    @cached_property
    def columns(self) -> list[Column]:
        return _columns(self.data, cache(partial(_decimal_mark, self.data, self.request)))

    @cached_property
    def excluded(self) -> set[int]:
        """The positions of the columns in `exclude`."""
        labels = self.request.exclude
        return set() if labels is None else {c.position for c in self.find(labels, "exclude")}

    def stands_for(self, labels: Collection[Hashable]) -> bool:
        """Whether this is a Series that, for want of a name on either side, is that one column."""
        return self.is_series and len(labels) == 1 and (self.labels[0] is None or None in labels)

    def by_position(self, mapping: Mapping[Any, Any], option: str) -> dict[int, Any]:
        """An option that is given column by column, keyed by the columns' positions."""
        if len(mapping) == len(self) > len(self.labels) and not all(map(self.has, mapping)):
            raise TypeError(
                f"{option}= takes a value per column, not per row. Pass a mask as the rule."
            )
        return {c.position: v for label, v in mapping.items() for c in self.find([label], option)}

    def has(self, label: Any) -> bool:
        """Whether `label` names one column."""
        if not pd.api.types.is_hashable(label) or label not in self.labels:
            return False
        whole_key = isinstance(label, tuple) and len(label) == self.labels.nlevels
        return self.labels.nlevels == 1 or whole_key or len(self._positions(label)) == 1

    def column(self, label: Any, option: str = "columns") -> Column:
        """The one column with this label."""
        if not self.has(label):
            advice = suggestion(label, list(self.labels))
            if is_number(label) and option == "columns":
                advice += f" Options are keywords, as in threshold={label!r}."
            raise KeyError(f"{option}: there is no column {label!r}. {advice}")
        column = self.columns[int(self._positions(label)[0])]
        self.require_unique(column)
        return column

    def find(self, labels: Any, option: str) -> list[Column]:
        """The columns that one label, or several, name."""
        if self.has(labels) or not pd.api.types.is_list_like(labels):
            labels = [labels]
        found: dict[int, Column] = {}
        for label in labels:
            is_heading = not self.has(label) and isinstance(label, str) and label in self.labels
            for each in self.labels[self._positions(label)] if is_heading else [label]:
                column = self.column(each, option)
                found[column.position] = column
        return list(found.values())

    def require_unique(self, column: Column) -> None:
        if not self.labels.is_unique and len(self._positions(column.label)) > 1:
            raise ValueError(
                f"The duplicate column label {column.label!r} is ambiguous. Rename the columns, "
                "or keep one with df.loc[:, ~df.columns.duplicated()]."
            )

    def series_like(self, values: Any, name: Hashable = None) -> pd.Series:
        """A Series with a value per row of the input."""
        data: Any = self.data
        build = data._constructor if self.is_series else data._constructor_sliced
        series: pd.Series = build(values, index=data.index.view(), copy=False).__finalize__(data)
        series.name = name
        return series

    def frame_like(self, values: Any, labels: Any) -> pd.DataFrame:
        """A frame with a row per row of the input, from a matrix."""
        data: Any = self.data
        build = data._constructor_expanddim if self.is_series else data._constructor
        frame = build(values, index=data.index.view(), columns=labels, copy=False)
        return cast(pd.DataFrame, frame.__finalize__(data))

    def copy(self) -> Any:
        """The input, safe to write to."""
        result = self.data.copy(deep=not _COPY_ON_WRITE)
        result.index = result.index.view()
        return result

    def with_columns(self, changed: Mapping[int, Any]) -> Any:
        """A copy of the input in which the columns at these positions are new."""
        if self.is_series and changed:
            cells = pd.Series(changed[0], copy=False).set_axis(self.data.index)
            return self.series_like(cells, self.labels[0])
        result = self.copy()
        for position, cells in changed.items():
            # As a Series, an object column keeps its dtype where pandas would infer another.
            result.isetitem(position, pd.Series(cells, copy=False).set_axis(result.index))
        return result

    def with_rows(self, rows: Ints) -> Any:
        """A copy of these rows of the input."""
        return self.copy() if len(rows) == len(self) else self.data.take(rows)

    def _positions(self, label: Any) -> Ints:
        return np.atleast_1d(np.arange(len(self.labels))[self.labels.get_loc(label)])


def _columns(data: Data, decimal: Callable[[], str]) -> list[Column]:
    items = [(data.name, data)] if isinstance(data, pd.Series) else data.items()
    return [Column(series, label, i, decimal) for i, (label, series) in enumerate(items)]


def _decimal_mark(data: Data, request: Request) -> str:
    """From columns of its own: columns that held each other would stay in memory after the call."""
    frame = Frame(data, request)
    columns = [
        c for c in _columns(data, undecided) if frame.is_series or c.position not in frame.excluded
    ]
    texts = (column.evidence for column in columns if column.may_spell_numbers)
    return decimal_mark(texts, (c.facts for c in columns if not c.is_text and c.kind == "number"))

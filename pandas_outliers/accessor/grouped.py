"""`df.groupby(keys).outliers`: the accessor, with the keys as every method's `by`.

pandas has no hook for this, and no public way to a group's keys by row. So this file alone reads
its private attributes.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..arrays import as_list
from ..table import Request, Table
from ..table.groups import SelectedKeys
from . import Outliers
from .base import DataT, Result


class GroupedOutliers(Outliers[DataT]):
    """The methods of :class:`Outliers`, within the groups of a ``groupby``."""

    def __init__(self, grouped: Any) -> None:
        self._grouped = grouped
        data, selection = _in_own_order(grouped.obj, grouped._grouper), grouped._selection
        # After df.groupby(keys)[columns], pandas still holds the whole frame.
        super().__init__(data[selection] if selection is not None and data.ndim == 2 else data)

    def discretize(self, *arguments: Any, **keywords: Any) -> NoReturn:
        """Bins have one set of edges, so this takes no groups."""
        raise TypeError("discretize takes no groups. Call it on the data itself.")

    def _on_table(self, work: Callable[[Table], Result], request: Request) -> Result:
        if request.by is not None:
            raise TypeError(
                "The groups are those of groupby. Leave by= out, or add its keys there."
            )
        if self._grouped._selection is not None and isinstance(on := request.on, str):
            self._require_selected(on)
        return super()._on_table(work, replace(request, by=self._by()))

    def _require_selected(self, on: str) -> None:
        data: Any = self._data
        if on not in (*data.index.names, *getattr(data, "columns", ())):
            raise KeyError(
                f"on={on!r} is not among the selected columns. Select none, and name them in the "
                "call: df.groupby(keys).outliers.interpolate(columns=..., on=...)."
            )

    def _by(self) -> Any:
        grouped = self._grouped
        if grouped.keys is None:
            return [pd.Grouper(level=level) for level in as_list(grouped.level)]
        if grouped._selection is None and grouped.level is None:
            return grouped.keys
        labels = self._labels()
        by = [
            each.name
            if each.in_axis and labels is not None and each.name in labels
            else _keys_by_row(each, grouped._grouper)
            for each in grouped._grouper.groupings
        ]
        if grouped._selection is None or grouped.level is not None:
            return by
        return SelectedKeys(by, grouped.keys, grouped._selection)


def _keys_by_row(grouping: Any, grouper: Any) -> Any:
    keys = grouping.grouping_vector
    # Bins of time among other keys have a grouper of their own.
    if hasattr(keys, "groupings"):
        return _keys_by_row(keys.groupings[0], keys)
    return pd.Index(_in_own_order(keys, grouper), name=grouping.name, tupleize_cols=False)


def _in_own_order(rows: Any, grouper: Any) -> Any:
    """To group by bins of time, pandas sorts the rows."""
    order = getattr(grouper, "indexer", None)
    return rows if order is None else rows.take(np.argsort(order))

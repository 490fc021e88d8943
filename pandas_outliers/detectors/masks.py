"""The caller's own mask, or a function that makes one, as a rule."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools
from ..table import Column, ColumnSelection, Request, Table, select
from .base import Rule, Tags
from .detection import CellDetection, Detection, RowDetection
from .findings import Findings


class _Marks(Rule):
    name = "mask"

    @property
    def tags(self) -> Tags:
        return Tags(kind="marked", learns_from="marks", can_fit=False, has_bounds=False)

    def fit(self, table: Table) -> Rule:
        self.refuse_to_fit("a mask or function holds nothing to learn. Name a detector instead")


@dataclass(frozen=True)
class MaskRule(_Marks):
    mask: Any

    def detect(self, table: Table) -> Detection:
        return _detection(table, _marks(self.mask, table))


@dataclass(frozen=True)
class FunctionRule(_Marks):
    function: Callable[[Any], Any]

    def detect(self, table: Table) -> Detection:
        if not len(table.groups) or table.groups.ids is None:
            return _detection(table, _marks(self.function(table.copy()), table))
        marks: dict[int | None, Bools] = defaultdict(lambda: np.zeros(len(table), dtype=bool))
        for rows in table.groups.members():
            group = Table(table.data.iloc[rows], Request())
            for position, flags in _marks(self.function(group.copy()), group).items():
                marks[position][rows] = flags
        return _detection(table, dict(marks))


def _marks(mask: Any, table: Table) -> dict[int | None, Bools]:
    """The flags by column position; under None where they mark whole rows."""
    if not isinstance(mask, pd.Series | pd.DataFrame):
        mask = _labelled(np.asarray(mask), table)
    index = table.data.index
    if not mask.index.equals(index):
        is_reordered = index.is_unique and len(mask) == len(index) and index.isin(mask.index).all()
        if not is_reordered:
            raise ValueError(
                "The mask has another index than the data. Make it from this data, or pass a "
                "function such as lambda df: df['price'] > 100."
            )
        mask = mask.reindex(index)
    if isinstance(mask, pd.Series):
        return {0 if table.is_series else None: _as_bools(mask)}
    if mask.columns.equals(table.labels):
        return {i: _as_bools(flags) for i, (_, flags) in enumerate(mask.items())}
    return {table.column(label, "mask").position: _as_bools(flags) for label, flags in mask.items()}


def _labelled(mask: Any, table: Table) -> Any:
    if mask.shape == (len(table),):
        return pd.Series(mask, index=table.data.index)
    if mask.shape == table.data.shape:
        return pd.DataFrame(mask, index=table.data.index, columns=table.labels)
    raise ValueError(
        f"The mask has shape {mask.shape}, but the data {table.data.shape}. Give a flag per row "
        "or per cell."
    )


def _as_bools(flags: pd.Series) -> Bools:
    if Column(flags, None, 0).kind != "boolean" and flags.notna().any():
        raise TypeError(
            f"A mask must be boolean, but this one holds {flags.dtype} values. Compare them first, "
            "as in scores > 3."
        )
    return flags.to_numpy(dtype=bool, na_value=False, copy=True)


def _markable(column: Column, flags: Bools | None) -> Column:
    """Numbers stored as text count as text where a "?" or a word is marked, to treat that too."""
    if flags is None or not column.spelling:
        return column
    return column.as_text if (flags & (column.placeholders | column.unread)).any() else column


def _detection(table: Table, marks: dict[int | None, Bools]) -> Detection:
    request = table.request
    if table.is_series or request.columns is not None:
        selection = select(table, "cells")
    else:
        marked = (c for c in table.columns if None in marks or c.position in marks)
        selection = ColumnSelection.of(table, marked, "not in the mask", named=None not in marks)
    columns = [_markable(c, marks.get(None, marks.get(c.position))) for c in selection.columns]
    selection = replace(selection, columns=columns)
    if None in marks:
        flags = marks[None]
        return RowDetection("mask", table, selection, flags, flags * 1.0, np.array([0.5]), "marked")
    for column in selection.columns:
        if column.position not in marks:
            raise KeyError(f"The mask has no column {column.label!r}. Leave it out of columns=.")
    results = [
        Findings(c, marks[c.position] & ~c.missing, "mask", "marked") for c in selection.columns
    ]
    return CellDetection("mask", table, selection, results)

"""Limits that the caller gives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...stats.fence import Fence, FenceOptions
from ...table import Column, Table, select
from ...table.groups import Keys
from ..base import Fitted, Rule, Tags
from ..check import ColumnCheck
from ..detection import Detection
from ..findings import Findings
from .base import KnownFence
from .bounds_table import BoundsTable
from .findings import beyond


@dataclass(frozen=True, kw_only=True)
class Limits(ColumnCheck[KnownFence]):
    name = "limits"

    # Each is None, one value for all columns, or a mapping by column.
    lower: Any = None
    upper: Any = None
    bounds: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self._sides) == (self.bounds is not None):
            raise TypeError("limits takes lower=, upper= or both; or else a table as bounds=.")
        if any(pd.api.types.is_scalar(side) and pd.isna(side) for side in self._sides.values()):
            raise ValueError("A limit is NaN. Give a value, or leave that side out.")

    @property
    def tags(self) -> Tags:
        return Tags(kind="out of range", learns_from="nothing")

    def fit(self, table: Table) -> Rule:
        return self._read(table)[0]

    def run(self, table: Table) -> tuple[Rule, Detection]:
        fitted, table = self._read(table)
        return fitted, fitted.detect(table)

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        detection = super().judge(fitted, table)
        named = detection.selection.named or self.bounds is None
        return replace(detection, selection=replace(detection.selection, named=named))

    def find_in(self, state: KnownFence, column: Column, table: Table, places: Ints) -> Findings:
        fence, options = state[0].take(places), state[1].for_column(column)
        found = beyond(fence, column, options, self.name, self.tags.kind, table.groups)
        return found.changed(trusted=lambda found: found.per_flag(True))

    @property
    def _sides(self) -> dict[str, Any]:
        sides = {"lower": self.lower, "upper": self.upper}.items()
        return {k: dict(v) if isinstance(v, pd.Series) else v for k, v in sides if v is not None}

    def _read(self, table: Table) -> tuple[Fitted, Table]:
        """The limits of each column, and the table with the groups that they are for."""
        if self.bounds is not None:
            lines = BoundsTable(self.bounds)
            table = lines.grouped(table)
            keys, known = lines.read(table)
            return Fitted(self, known, keys, list(known)), table
        sides = self._sides
        mapped = {k: table.by_position(v, k) for k, v in sides.items() if isinstance(v, Mapping)}
        scalars = {k: v for k, v in sides.items() if k not in mapped}
        positions = {position for values in mapped.values() for position in values}
        known = {
            c.label: _known(c, scalars | {k: v.get(c.position) for k, v in mapped.items()})
            for c in _columns(table, positions, scalars)
        }
        return Fitted(self, known, Keys([], []), list(known)), table


def _columns(table: Table, mapped: set[int], scalars: Mapping[str, Any]) -> list[Column]:
    in_mappings = [table.columns[position] for position in sorted(mapped)]
    if not table.is_series and table.request.columns is None:
        if scalars or not mapped:
            keywords = "".join(f", {name}={value!r}" for name, value in scalars.items())
            raise ValueError(
                f"One limit rarely suits every column. Name the columns, as in columns=['price']"
                f"{keywords}, or give a mapping: upper={{'price': 100}}."
            )
        return in_mappings
    columns = select(table, "cells").columns
    if unused := mapped - {column.position for column in columns} - table.excluded:
        raise ValueError(
            f"There is a limit for {table.labels[min(unused)]!r}, which columns= leaves out. Name "
            "it there too, or remove its limit."
        )
    return columns if scalars else in_mappings


def _known(column: Column, given: Mapping[str, Any]) -> KnownFence:
    def limit(side: str, otherwise: float) -> float:
        encoded = column.encode(given.get(side), side)
        return otherwise if np.isnan(encoded) else encoded

    lower, upper = limit("lower", -np.inf), limit("upper", np.inf)
    if lower > upper:
        raise ValueError(f"lower is above upper for {column.name!r}. Swap them.")
    fence = Fence.between(np.array([lower]), np.array([upper]))
    return fence, FenceOptions(column.type, noise=0.0)

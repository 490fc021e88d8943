"""Limits that the caller gives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..detection import Detection, Judge
from ..rules import Rule
from ..rules.fences import limits
from ..table import Column, Table, choose
from ..table.groups import Keys
from .bounds_table import BoundsTableJudge
from .fence_verdict import Reading
from .known import KnownColumn, KnownFences


def limits_judge(rule: Rule, options: Mapping[str, Any]) -> Judge:
    lower, upper, bounds = options["lower"], options["upper"], options["bounds"]
    if (lower is None and upper is None) == (bounds is None):
        raise TypeError("limits takes lower=, upper= or both; or else a table as bounds=.")
    if bounds is not None:
        return BoundsTableJudge(bounds)
    return LimitsJudge(*(dict(s) if isinstance(s, pd.Series) else s for s in (lower, upper)))


@dataclass(frozen=True)
class LimitsJudge:
    # Each is None, one value for all columns, or a mapping by column.
    lower: Any
    upper: Any

    def detect(self, table: Table) -> Detection:
        columns = self._columns(table)
        known = KnownFences("limits", Keys([], []), [self._known(column) for column in columns])
        detection = known.detect(table)
        detection.choice = replace(detection.choice, named=True)
        return detection

    def _columns(self, table: Table) -> list[Column]:
        given = {"lower": self.lower, "upper": self.upper}
        mapped = {
            column.position: column
            for option, side in given.items()
            if isinstance(side, Mapping)
            for column in table.find(list(side), option)
        }
        has_scalar = any(s is not None and not isinstance(s, Mapping) for s in given.values())
        if not table.is_series and table.request.columns is None:
            if has_scalar or not mapped:
                keywords = ", ".join(f"{k}={v!r}" for k, v in given.items() if v is not None)
                raise ValueError(
                    "One limit rarely suits every column. Name the columns, as in "
                    f"columns=['price'], {keywords}, or give a mapping: upper={{'price': 100}}."
                )
            return list(mapped.values())
        columns = choose(table, "cells").columns
        unused = mapped.keys() - {column.position for column in columns}
        if unused and table.request.exclude is None:
            raise ValueError(
                f"There is a limit for {mapped[min(unused)].label!r}, which columns= leaves out. "
                "Name it there too, or remove its limit."
            )
        return columns if has_scalar else list(mapped.values())

    def _known(self, column: Column) -> KnownColumn:
        def limit(side: Any, option: str, otherwise: float) -> float:
            value = side.get(column.label) if isinstance(side, Mapping) else side
            encoded = column.encode(value, option)
            return otherwise if np.isnan(encoded) else encoded

        lower, upper = limit(self.lower, "lower", -np.inf), limit(self.upper, "upper", np.inf)
        if lower > upper:
            raise ValueError(f"lower is above upper for {column.name!r}. Swap them.")
        fence = limits(np.array([lower]), np.array([upper]))
        return KnownColumn(column.label, column.kind, fence, Reading(0.0, column.origin))

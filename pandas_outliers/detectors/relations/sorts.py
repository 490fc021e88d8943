"""The sorts of row in which equations are known to hold. A price per hundred is no slip."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...table import Column, Table
from .. import wording
from ..findings import Findings

# A level vouches for a row once so many of its rows keep the equations.
_FEWEST_KEEPING = 3
# Where other levels cover more of a column, they are nothing special.
_MOST_RARE = 0.1
_ROWS_GLANCED = 200


class Sorts(NamedTuple):
    # By label, all levels but the rare ones that go with broken rows.
    usual: Mapping[Hashable, pd.Index]

    @classmethod
    def of(cls, table: Table, is_broken: Bools) -> "Sorts":
        usual, is_shared = {}, table.labels.duplicated(keep=False)
        for column in (c.whole for c in table.offered if not is_shared[c.position]):
            if not _may_mark_rows(column):
                continue
            levels = column.levels
            broken = np.bincount(levels.ids[is_broken] + 1, minlength=len(levels.counts) + 1)[1:]
            is_rare = levels.counts - broken < np.maximum(broken, _FEWEST_KEEPING)
            if levels.counts[is_rare].sum() > _MOST_RARE * levels.counts.sum():
                continue
            # In a wide table, most rows have some rare level by chance.
            are_telling = 2 * broken[is_rare].sum() >= levels.counts[is_rare].sum()
            usual[column.label] = levels.index[~(is_rare & (are_telling | (broken > 1)))]
        return cls(usual)

    def with_objections(self, found: Findings, table: Table) -> Findings:
        if not len(found.flagged) or not (is_repair := found.witnesses != "").any():
            return found
        objections = found.objections.copy()
        for column in (c.whole for c in table.offered if c.label in self.usual):
            levels = column.levels.take(found.flagged)
            is_rare = (
                is_repair & (levels.ids >= 0) & (levels.ids_among(self.usual[column.label]) < 0)
            )
            if column.position != found.column.position:
                objections[is_rare] = [
                    f"its row is of a rare sort: {column.name} is {value}"
                    for value in wording.values_of(column, found.flagged[is_rare])
                ]
        return found.changed(objections=objections)


def _may_mark_rows(column: Column) -> bool:
    """Whether it is a category, or a number that is nearly always the same."""
    if column.kind not in ("number", "boolean"):
        return column.is_category
    some = column.values[:: len(column.values) // _ROWS_GLANCED + 1]
    return bool(np.unique(some, return_counts=True)[1].max(initial=0) > 0.8 * len(some))

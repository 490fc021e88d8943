"""What the rows of a level have in common, so that a row can object to being given that level."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints, Objects, subsample
from ...table import Column, Table
from ...table.levels import Levels
from ..findings import Findings
from . import edits
from .formats import PADDED

_ROWS = 20_000
# A column is a trait of levels if two rows of one level differ in it at most this share as often as
# any two rows do. A level's own rows must tell it apart too: at most this share of the other rows
# have its values.
_DIFFERING, _SHARED = 0.7, 0.9
# A new value is a surprise where fewer of the level's rows than this have one of their own, which
# is Good and Turing's chance of a new one.
_NEW_BY_CHANCE = 0.15


@dataclass(frozen=True)
class Traits:
    """By label, a sample of each column whose values repeat."""

    samples: Mapping[Hashable, Levels]

    @classmethod
    def of(cls, table: Table) -> "Traits":
        rows, samples = subsample(len(table), _ROWS), {}
        for column in table.columns if len(table.columns) > 1 and table.labels.is_unique else ():
            if column.position not in table.withheld:
                cells = _cells(column, rows)
                if len((levels := Levels.of(cells)).values) < levels.counts.sum():
                    samples[column.label] = levels
        return cls(samples)

    def heard(self, found: Findings, table: Table) -> Findings:
        """With an objection to each typo whose row is unlike all rows of the suggested level."""
        if found.column.holds_numbers or found.column.label not in self.samples:
            return found
        return found.changed(objections=lambda _: self._objections(found, table))

    def _objections(self, found: Findings, table: Table) -> Objects:
        objections, own = found.objections.copy(), self.samples[found.column.label]
        at = np.flatnonzero((found.kinds == "typo") & ~np.isin(found.witnesses, ["", PADDED]))
        wanted = own.index.get_indexer(pd.Index(found.suggestions[at], dtype=object))
        for label, other in self.samples.items() if len(at) else ():
            if other is not own and table.has(label):
                trait, rows = table.column(label), found.flagged[at]
                is_unlike = _are_unlike(own, wanted, other, _cells(trait, rows))
                objections[at[is_unlike]] = f"the rows of that level have another {trait.name}"
        return objections


def _cells(column: Column, rows: Ints) -> pd.Series:
    """Missing where they are hidden, and as numbers where they are spelt so."""
    if column.holds_numbers:
        return pd.Series(column.absolute.values[rows])
    if not column.is_text:
        return pd.Series(np.full(len(rows), np.nan))
    return pd.Series(np.append(column.levels.values, np.nan)[column.levels.ids[rows]], dtype=object)


def _are_unlike(own: Levels, wanted: Ints, other: Levels, cells: pd.Series) -> Bools:
    """Whether each cell is new to the rows of its wanted level, where that is a surprise."""
    is_known, width = (own.ids >= 0) & (other.ids >= 0), len(other.values)
    pairs, counts = np.unique(own.ids[is_known] * width + other.ids[is_known], return_counts=True)
    level, value = np.divmod(pairs, width)

    def per_level(weights: Any) -> Any:
        # The last entry is for a level that the sample lacks.
        return np.bincount(level, weights, len(own.values) + 1)

    sizes, singles, totals = per_level(counts), per_level(counts == 1), np.bincount(value, counts)
    others_alike = per_level(totals[value]) - sizes
    is_trait = (singles < _NEW_BY_CHANCE * sizes) & (
        others_alike <= _SHARED * (counts.sum() - sizes)
    )
    is_trait &= _differing(counts, sizes[level]) <= _DIFFERING * _differing(totals, totals.sum())

    ids = other.index.get_indexer(pd.Index(cells, dtype=object))
    is_new = cells.notna().to_numpy() & ((ids < 0) | ~np.isin(wanted * width + ids, pairs))
    is_unlike: Bools = is_trait[wanted] & is_new
    for i in np.flatnonzero(is_unlike).tolist():
        start, end = np.searchsorted(level, [wanted[i], wanted[i] + 1])
        is_unlike[i] = not _is_typo_of(
            cells.iloc[i], other.values[value[start + counts[start:end].argmax()]]
        )
    return is_unlike


def _differing(counts: Any, sizes: Any) -> float:
    """How often a row differs from another of its class, from each value's count and class size."""
    weights = counts * (sizes > 1)
    differing = (weights * (sizes - counts) / np.maximum(sizes - 1, 1)).sum()
    return float(differing / max(weights.sum(), 1))


def _is_typo_of(cell: object, usual: object) -> bool:
    """A second typo in the row does not make it another thing."""
    return (
        isinstance(cell, str)
        and isinstance(usual, str)
        and edits.is_near(edits.tidy(cell), edits.tidy(usual))
    )

"""What the built-in row detectors add to the base: categories, and a choice of scale."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...stats.spreads import robust_scale, standard_scale
from ...table import Column, ColumnSelection, Table, select
from .base import RowDetector, cutoff_for_top, no_outliers
from .categories import Conflicts, with_dummies
from .fit import Fit
from .model import Preparation

Scale: TypeAlias = Literal["standard", "robust"]

# Under so many rows, one cell can hold a column's standard deviation up enough to hide. It is gross
# from so many IQRs, which a lognormal column passes in 0.03% of its cells.
_SMALL_TABLE, _GROSS_IQRS = 200, 20


@dataclass(frozen=True, kw_only=True)
class MixedRowDetector(RowDetector):
    """A row detector that takes categories where they are named, as 0/1 columns."""

    def choose(self, table: Table) -> ColumnSelection:
        selection = select(table, "rows")
        return selection if selection.named else selection.without(self.is_category, "0/1 column")

    def is_category(self, column: Column) -> bool:
        # Text in one row or none cannot show whether it repeats, and is no reason to refuse.
        is_short_text = column.is_text and not column.holds_numbers and len(column.missing) < 2
        return column.is_category or is_short_text

    def fit_mixed(self, numbers: Floats, levels: Ints, conflicts: Conflicts) -> Fit:
        def fit_rows(rows: Floats) -> Fit:
            return self.fit_rows(rows) if rows.shape[1] else no_outliers(rows)

        return with_dummies(fit_rows, numbers, levels, conflicts)


@dataclass(frozen=True, kw_only=True)
class ScaledRowDetector(MixedRowDetector):
    """A row detector whose distances depend on the columns' units."""

    scale: Scale | None = "standard"

    def _narrow(self, prepare: Preparation, rows: Floats, varying: Bools) -> Preparation:
        measure = standard_scale if self.scale == "standard" else robust_scale
        centre, scale = measure(rows[:, varying])
        scale = scale if self.scale else np.ones_like(scale)
        return replace(prepare, varying=varying, centre_and_scale=(centre, scale))

    def _default_cutoff(self, fit: Fit, rows: Floats) -> float:
        if len(rows) >= _SMALL_TABLE or not rows.size:
            return fit.cutoff
        # So the cutoff comes down to take in the top-scoring rows that have a gross cell.
        centre, scale = robust_scale(rows)
        is_gross = np.max(np.abs(rows - centre) / scale, axis=1) > _GROSS_IQRS
        leading = int(is_gross[np.argsort(-fit.scores)].argmin())
        return min(fit.cutoff, cutoff_for_top(fit.scores, leading)) if leading else fit.cutoff

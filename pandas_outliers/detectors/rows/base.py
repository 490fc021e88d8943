"""Row detectors: a model per group, with missing cells, categories, units and the cutoff."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from ...arrays import Bools, Floats, Ints, Rows, distinct
from ...errors import TooFewRows, one_warning
from ...options import Number, Share
from ...stats.blame import Blame
from ...stats.huge import as_infinite, ceilings_of
from ...stats.moments import Moments
from ...stats.reducers import Whole
from ...stats.spreads import robust_scale, standard_scale
from ...table import Column, ColumnSelection, Table, select
from ..base import Detector, Fitted, Rule, Tags
from ..detection import Detection
from ..models import Fit, Layout, fit_groups, select_needed
from ..unjudged import warn_of_unreachable
from .categories import Conflicts, Ranking, with_dummies
from .model import ModelledRows, Preparation, RowModel, unscored

Missing: TypeAlias = Literal["skip", "impute"]

Scale: TypeAlias = Literal["standard", "robust"]

# Under so many rows, one cell can hold a column's standard deviation up enough to hide. It is gross
# from so many IQRs, which a lognormal column passes in 0.03% of its cells.
_SMALL_TABLE, _GROSS_IQRS = 200, 20


@dataclass(frozen=True, kw_only=True)
class RowDetector(Detector):
    """A subclass gives `fit_rows`, which sees one group's usable rows and varying columns."""

    threshold: Number | None = None
    contamination: Share | None = None
    missing: Missing = "skip"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.allow_one_cutoff("threshold", "contamination")

    @abstractmethod
    def fit_rows(self, rows: Floats) -> Fit: ...

    @property
    def tags(self) -> Tags:
        return Tags(judges="rows", kind="strange row", has_bounds=False)

    def detect(self, table: Table) -> Detection:
        return self._learn_table(table, for_new_rows=False)[1]

    def fit(self, table: Table) -> tuple[Rule, Detection]:
        return self._learn_table(table, for_new_rows=True)

    def choose(self, table: Table) -> ColumnSelection:
        return select(table, "rows")

    def is_category(self, column: Column) -> bool:
        return False

    def fit_mixed(self, numbers: Floats, levels: Ints, conflicts: Conflicts) -> Fit:
        """Called in place of `fit_rows` where `is_category` holds for some column."""
        raise NotImplementedError

    def require_rows(self, rows: Floats, fewest: int, advice: str = "Use 'auto'") -> None:
        if len(rows) < fewest:
            raise TooFewRows(
                f"{self.name} has too few rows: {len(rows)} usable ones, where it needs {fewest}. "
                f"{advice}."
            )

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        layout, learned = fitted.state
        selection, models = select_needed(table, layout.types), fitted.for_groups(table, learned)
        matrix, scores = layout.matrix(selection.columns, len(table)), np.full(len(table), np.nan)
        for rows, model in zip(table.groups.members(), models, strict=True):
            if model is not None:
                scores[rows] = model.score(matrix[rows])
        return ModelledRows.of(self.name, table, selection, layout, matrix, scores, models)

    def _learn_table(self, table: Table, *, for_new_rows: bool) -> tuple[Rule, Detection]:
        selection, groups = self.choose(table), table.groups
        layout = Layout.of(selection.columns, self.is_category)
        matrix, scores = layout.matrix(selection.columns, len(table)), np.full(len(table), np.nan)
        noise = np.array([selection.columns[i].noise for i in layout.order[: layout.n_numbers]])

        def learn(rows: Rows) -> RowModel | None:
            numbers, ids = np.hsplit(matrix[rows], [layout.n_numbers])
            model, scores[rows] = self._learn(numbers, ids, noise, for_new_rows)
            return model

        with one_warning():
            models = fit_groups(learn, groups.members(), groups.keys)
        detection = ModelledRows.of(self.name, table, selection, layout, matrix, scores, models)
        return Fitted(self, (layout, models), groups.keys), detection

    def _learn(
        self, numbers: Floats, ids: Floats, noise: Floats, for_new_rows: bool
    ) -> tuple[RowModel | None, Floats]:
        ceilings, ranking = ceilings_of(numbers), Ranking.fit(ids)
        numbers, levels = as_infinite(numbers, ceilings), ranking(ids)
        prepare, has_spread = self._preparation(numbers, levels, noise)
        usable, ready = prepare(numbers, levels)
        scores, levels = unscored(numbers, usable), levels[usable]
        conflicts = Conflicts.fit(ready, levels)
        # One category alone has minorities, but no combinations.
        if levels.shape[1] and len(ready) > 1 and (has_spread or _count_varying(levels) > 1):
            fit: Fit | None = self.fit_mixed(ready, levels, conflicts)
        else:
            fit = self._fit_ready(ready, has_spread)
        if fit is None:
            return None, scores
        scores[usable] = fit.scores
        cutoff = self._cutoff(fit, ready)
        ordinary = scores <= cutoff if (scores <= cutoff).any() else usable
        warn_of_unreachable(self.name, cutoff, fit.ceiling, len(ready))
        if for_new_rows and fit.new_cutoff is not None and self._has_default_cutoff:
            cutoff = fit.new_cutoff
        blame: Callable[[Floats], tuple[Ints, Floats, Floats]] | None = None
        if numbers.shape[1]:
            # Few verbs ask for blame, so it is learned on demand unless the model is to be kept.
            blame = (
                _blame(numbers, ordinary)
                if for_new_rows
                else lambda r: _blame(numbers, ordinary)(r)
            )
        return RowModel(ceilings, prepare, fit.scorer, cutoff, blame, ranking, conflicts), scores

    def _fit_ready(self, rows: Floats, has_spread: bool) -> Fit | None:
        if len(rows) < 2:
            return None
        return self.fit_rows(rows) if has_spread else no_outliers(rows)

    def _cutoff(self, fit: Fit, rows: Floats) -> float:
        if self.contamination is not None:
            return cutoff_for_top(fit.scores, round(self.contamination * len(rows)))
        return self._default_cutoff(fit, rows) if self.threshold is None else float(self.threshold)

    @property
    def _has_default_cutoff(self) -> bool:
        return self.threshold is None and self.contamination is None

    def _default_cutoff(self, fit: Fit, rows: Floats) -> float:
        return fit.cutoff

    def _narrow(self, prepare: Preparation, rows: Floats, varying: Bools) -> Preparation:
        """Leave out the constant columns."""
        return replace(prepare, varying=varying)

    def _preparation(self, rows: Floats, levels: Ints, noise: Floats) -> tuple[Preparation, bool]:
        medians = _medians(rows) if self.missing == "impute" else None
        prepare = Preparation(medians, self.tags.takes_missing)
        _, usable_rows = prepare(rows, levels)
        low = np.fmin.reduce(usable_rows, axis=0, initial=np.inf)
        high = np.fmax.reduce(usable_rows, axis=0, initial=-np.inf)
        varying = high - low > noise * np.maximum(np.abs(low), np.abs(high))
        return self._narrow(prepare, usable_rows, varying), bool(varying.any())


def no_outliers(rows: Floats) -> Fit:
    """The result for constant data."""
    return Fit(_zeros(rows), np.inf, _zeros)


def _zeros(rows: Floats) -> Floats:
    return np.zeros(len(rows))


def _count_varying(levels: Ints) -> int:
    return sum(len(distinct(column[column >= 0])) > 1 for column in levels.T)


def _blame(numbers: Floats, is_ordinary: Bools) -> Blame:
    sample = numbers[is_ordinary]
    if np.isnan(sample).any():
        sample = np.where(np.isnan(sample), _medians(sample), sample)
    return Blame.of(Moments.of(sample))


def _medians(rows: Floats) -> Floats:
    return np.array([np.nan_to_num(Whole(column).median()[0]) for column in rows.T])


def cutoff_for_top(scores: Floats, count: int) -> float:
    """A cutoff under so many top scores, and at least one. Tied scores stay on one side of it."""
    count = max(count, 1)
    last = np.partition(scores, len(scores) - count)[len(scores) - count]
    lower = scores[scores < last - 1e-9 * abs(last)]
    return float((lower.max() + last) / 2 if len(lower) else last + 1e-9 * abs(last))


@dataclass(frozen=True, kw_only=True)
class MixedRowDetector(RowDetector):
    """A row detector that takes categories where they are named, as 0/1 columns."""

    def choose(self, table: Table) -> ColumnSelection:
        selection = select(table, "rows")
        return selection if selection.named else selection.without(self.is_category, "0/1 column")

    def is_category(self, column: Column) -> bool:
        # Text in one row or none cannot show whether it repeats, and is no reason to refuse.
        is_short_text = column.holds_words and len(column.missing) < 2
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

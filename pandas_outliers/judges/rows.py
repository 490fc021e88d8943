"""Row detectors: a model per group, with gaps, infinity, units and the cutoff handled here."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, Rows, subsample
from ..detection import Detection, RowDetection
from ..reducers.whole import Whole
from ..rules import Rule
from ..rules.blame import Blame
from ..rules.moments import Moments
from ..rules.results import Fit
from ..rules.standardize import robust_scale, standard_scale
from ..table import Choice, Column, Groups, Table, choose
from ..table.groups import Keys
from .models import as_matrix, choose_needed, fit_groups, models_for
from .unjudged import unjudged, warn_of_first

_ROWS_FOR_BLAME = 5000
# Far enough for any cutoff, and safe to square.
_FURTHEST = 1e150


@dataclass(frozen=True)
class Preparation:
    """From a group's raw rows to the clean ones that a rule takes."""

    # What stands in for a gap; None where gaps stay.
    medians: Floats | None = None
    takes_gaps: bool = False
    # None for all columns.
    varying: Bools | None = None
    centre_and_scale: tuple[Floats, Floats] | None = None

    def __call__(self, rows: Floats) -> tuple[Bools, Floats]:
        """Which rows can be scored, and those rows made ready."""
        finite = np.isfinite(rows)
        usable = np.asarray(finite.all(axis=1))
        if not usable.all():
            if self.medians is not None or self.takes_gaps:
                telling = finite if self.varying is None else finite[:, self.varying]
                usable |= telling.any(axis=1) & ~np.isinf(rows).any(axis=1)
            rows = rows[usable]
            if self.medians is not None:
                rows = np.where(finite[usable], rows, self.medians)
        if self.varying is not None and not self.varying.all():
            rows = rows[:, self.varying]
        if self.centre_and_scale is not None:
            rows = (rows - self.centre_and_scale[0]) / self.centre_and_scale[1]
            np.clip(rows, -_FURTHEST, _FURTHEST, out=rows)
        return usable, rows


@dataclass(frozen=True)
class RowModel:
    prepare: Preparation
    scorer: Callable[[Floats], Floats]
    cutoff: float
    blame: Blame

    def score(self, rows: Floats) -> Floats:
        usable, ready = self.prepare(rows)
        scores = np.full(len(rows), np.nan)
        if len(ready):
            # A score is lost only to overflow, from a row that is far beyond any cutoff.
            found = self.scorer(ready)
            scores[usable] = np.where(np.isnan(found), np.inf, found)
        return scores


@dataclass(frozen=True)
class RowJudge:
    rule: Rule
    options: Mapping[str, Any]

    def detect(self, table: Table) -> Detection:
        choice = choose(table, "rows")
        matrix = as_matrix(choice.columns, len(table))
        scores = np.full(len(table), np.nan)

        def learn(rows: Rows) -> RowModel | None:
            model, scores[rows] = self._learn(matrix[rows], choice.columns)
            return model

        models = fit_groups(learn, table.groups)
        kinds = {column.label: column.kind for column in choice.columns}
        known = KnownRows(self.rule.name, table.groups.keys, kinds, models)
        return known.report(table, choice, matrix, scores, models)

    def _learn(self, rows: Floats, columns: list[Column]) -> tuple[RowModel | None, Floats]:
        scores = np.full(len(rows), np.nan)
        prepare, has_spread = self._preparation(rows, columns)
        usable, ready = prepare(rows)
        if len(ready) < self.fewest_rows:
            return None, scores
        fit = self.fit(ready, has_spread)
        scores[usable] = fit.scores
        cutoff = fit.cutoff if self.options["threshold"] is None else self.options["threshold"]
        if self.options["contamination"] is not None:
            cutoff = _cutoff_for_share(fit.scores, self.options["contamination"])
        ordinary = np.flatnonzero(scores <= cutoff if (scores <= cutoff).any() else usable)
        sample = rows[ordinary[subsample(len(ordinary), _ROWS_FOR_BLAME)]]
        blame = Blame.of(Moments.of(np.where(np.isnan(sample), _medians(sample), sample)))
        return RowModel(prepare, fit.scorer, cutoff, blame), scores

    @property
    def fewest_rows(self) -> int:
        return 2

    def fit(self, rows: Floats, has_spread: bool) -> Fit:
        fit: Fit = self.rule.run(self.options, rows) if has_spread else no_outliers(rows)
        return fit

    def narrow(self, prepare: Preparation, rows: Floats, varying: Bools) -> Preparation:
        """Leave out the constant columns, and bring the others to one scale if the rule asks."""
        prepare = replace(prepare, varying=varying)
        if "scale" not in self.options:
            return prepare
        method = self.options["scale"]
        centre, scale = (standard_scale if method == "standard" else robust_scale)(rows[:, varying])
        return replace(prepare, centre_and_scale=(centre, scale if method else np.ones_like(scale)))

    def _preparation(self, rows: Floats, columns: list[Column]) -> tuple[Preparation, bool]:
        imputes = self.options["missing"] == "impute"
        prepare = Preparation(_medians(rows) if imputes else None, self.rule.takes_gaps)
        _, usable_rows = prepare(rows)
        low = np.fmin.reduce(usable_rows, axis=0, initial=np.inf)
        high = np.fmax.reduce(usable_rows, axis=0, initial=-np.inf)
        noise = np.array([column.noise for column in columns])
        varying = high - low > noise * np.maximum(np.abs(low), np.abs(high))
        return self.narrow(prepare, usable_rows, varying), bool(varying.any())


@dataclass(frozen=True)
class KnownRows:
    """A row detector's models, one per known group."""

    name: str
    keys: Keys
    kinds: Mapping[Hashable, str]
    models: Sequence[RowModel | None]

    def detect(self, table: Table) -> Detection:
        choice = choose_needed(table, self.kinds)
        matrix = as_matrix(choice.columns, len(table))
        models = models_for(table.groups, self.keys, self.models)
        scores = np.full(len(table), np.nan)
        for rows, model in zip(table.groups.members(), models, strict=True):
            if model is not None:
                scores[rows] = model.score(matrix[rows])
        return self.report(table, choice, matrix, scores, models)

    def report(
        self,
        table: Table,
        choice: Choice,
        matrix: Floats,
        scores: Floats,
        models: Sequence[RowModel | None],
    ) -> Detection:
        groups = table.groups
        skipped = np.flatnonzero(np.isnan(scores))
        scores[skipped[np.isinf(matrix[skipped]).any(axis=1)]] = np.inf
        has_values = ~np.isnan(matrix[np.isnan(scores)]).all(axis=1)
        why = (
            "they are incomplete, or their group is too small or unseen. For incomplete rows, "
            "use missing='impute' or leave out the columns with gaps."
        )
        count, empty = int(has_values.sum()), int((~has_values).sum())
        warn_of_first([unjudged(self.name, count, len(table) - empty, why)])
        cutoffs = groups.per_row(np.array([np.nan if m is None else m.cutoff for m in models]))

        def blame(rows: Ints) -> tuple[Ints, Floats]:
            columns = np.isinf(matrix[rows]).argmax(axis=1) if len(rows) else rows
            expected = np.full(len(rows), np.nan)
            within = Groups(len(rows), groups.keys, groups.row_codes[rows])
            for members, model in zip(within.members(), models, strict=True):
                if model is not None and len(rows[members]):
                    columns[members], expected[members] = model.blame(matrix[rows[members]])
            return columns, expected

        flags = (scores > cutoffs) | np.isposinf(scores)
        return RowDetection(self.name, table, choice, self, flags, scores, cutoffs, blame)


def no_outliers(rows: Floats) -> Fit:
    """The result for constant data."""
    return Fit(_zeros(rows), np.inf, _zeros)


def _zeros(rows: Floats) -> Floats:
    return np.zeros(len(rows))


def _medians(rows: Floats) -> Floats:
    return np.array([np.nan_to_num(Whole(column).median()[0]) for column in rows.T])


def _cutoff_for_share(scores: Floats, share: float) -> float:
    """A cutoff under the top share of the scores. Tied scores stay on one side of it."""
    count = max(round(share * len(scores)), 1)
    last = np.partition(scores, len(scores) - count)[len(scores) - count]
    lower = scores[scores < last - 1e-9 * abs(last)]
    return float((lower.max() + last) / 2 if len(lower) else last + 1e-9 * abs(last))

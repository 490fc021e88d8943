"""Regression rules: a least-squares fit per group, and its diagnostics."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, Rows
from ..detection import Detection, RowDetection, Verdict
from ..lazy import cached_property
from ..rules import Rule
from ..rules.least_squares import Influence, LinearFit
from ..rules.observations import Observations
from ..rules.regression import Diagnosis
from ..table import Choice, Table
from ..table.groups import Keys
from .design import Design, described, plan
from .models import fit_groups, models_for
from .unjudged import unjudged, warn_of_first

INFLUENCE_COLUMNS = (
    "fitted",
    "residual",
    "standardized",
    "studentized_internal",
    "studentized",
    "leverage",
    "cooks",
    "cooks_p",
    "dffits",
    "p",
    "p_bonferroni",
)
# The others compare the fit with and without a row, which means nothing for a new row.
_HOLD_FOR_NEW_ROWS = ("residuals", "leverage")


@dataclass(frozen=True)
class RegressionJudge:
    rule: Rule
    options: Mapping[str, Any]

    def plan(self, table: Table, profiles: Any = None) -> tuple[Design, Choice]:
        y, formula = self.options["y"], self.options["formula"]
        return plan(table, y, formula, self.rule.name != "leverage", profiles)

    def detect(self, table: Table) -> Detection:
        design, choice = self.plan(table)
        design = design.learn(table, design.levels_in(table))
        sample = Sample(table, *design.observe(table))

        parts = []

        def fit_group(members: Rows) -> LinearFit | None:
            rows = sample.usable_among(members)
            observations = sample.observations.take(rows)
            if len(observations.levels) < 2:
                return None
            fit = LinearFit.of(observations.moments())
            influence = fit.influence(observations)
            if np.isnan(influence.slack).any():
                fit = fit.settle(fit.pinned(observations, influence))
                influence = fit.influence(observations)
            parts.append((rows, influence))
            return fit

        fits = fit_groups(fit_group, table.groups)
        return KnownRegression(self, design, table.groups.keys, fits).report(sample, choice, parts)


@dataclass(frozen=True)
class Sample:
    table: Table
    observations: Observations
    usable: Bools
    infinite: Bools

    def usable_among(self, rows: Rows) -> Rows:
        if isinstance(rows, slice):
            return rows if self.usable.all() else np.flatnonzero(self.usable)
        return rows[self.usable[rows]]

    def influence(self, fits: Sequence[LinearFit | None]) -> Iterator[tuple[Rows, Influence]]:
        """The usable rows of each group that has a fit, with their diagnostics."""
        for members, fit in zip(self.table.groups.members(), fits, strict=True):
            rows = self.usable_among(members)
            if fit is not None and self.usable[rows].any():
                yield rows, fit.influence(self.observations.take(rows))


@dataclass(frozen=True)
class KnownRegression:
    judge: RegressionJudge
    design: Design
    keys: Keys
    fits: Sequence[LinearFit | None]

    @property
    def refusal(self) -> str | None:
        """Why this cannot judge other data."""
        if self.judge.rule.name not in _HOLD_FOR_NEW_ROWS:
            return "it describes the rows at hand. Fit 'residuals' or 'leverage' instead"
        if self.design.depends_on_batch:
            return "its predictors depend on the other rows. Make them columns first"
        return None

    def detect(self, table: Table) -> Detection:
        if table.request.exclude is not None:
            raise TypeError("A fitted model needs all of its columns: give exclude= to fit().")
        sample = Sample(table, *self.design.observe(table))
        parts = list(sample.influence(models_for(table.groups, self.keys, self.fits)))
        return self.report(sample, described(table, self.design, {}), parts)

    def report(
        self, sample: Sample, choice: Choice, parts: list[tuple[Rows, Influence]]
    ) -> "RegressionDetection":
        table, rule = sample.table, self.judge.rule
        diagnoses: list[Diagnosis] = [rule.run(self.judge.options, part) for _, part in parts]
        scores = _gather(len(table), parts, [each.scores for each in diagnoses])
        cutoffs = _gather(len(table), parts, [each.cutoff for each in diagnoses])
        if sample.infinite.any():
            scores[sample.infinite] = np.inf
        # A score that equals its cutoff, as leverage does in a balanced design, stays.
        flags = (scores > cutoffs * (1 + 1e-12)) | sample.infinite
        if np.isnan(scores).any():
            empty = np.all([column.missing for column in choice.columns], axis=0)
            why = (
                "they are incomplete, have leverage 1, or their group or level is too small or "
                "unseen. Leave out the predictors with gaps."
            )
            count = int((np.isnan(scores) & ~empty).sum())
            warn_of_first([unjudged(rule.name, count, int((~empty).sum()), why)])
        return RegressionDetection(
            rule.name,
            table,
            choice,
            self.refusal or self,
            flags,
            scores,
            cutoffs,
            design=self.design,
            observations=sample.observations,
            parts=parts,
            diagnoses=diagnoses,
        )


@dataclass
class RegressionDetection(RowDetection):
    design: Design = field(kw_only=True)
    observations: Observations = field(kw_only=True)
    parts: list[tuple[Rows, Influence]] = field(kw_only=True)
    diagnoses: list[Diagnosis] = field(kw_only=True)

    def __post_init__(self) -> None:
        self.blame = self._blame

    @property
    def has_response(self) -> bool:
        return self.design.is_trend or len(self.design.response) == 1

    def diagnostic(self, name: str) -> Floats:
        """One column of the influence table."""
        return _gather(len(self.table), self.parts, [getattr(p, name) for _, p in self.parts])

    def verdicts(self) -> list[Verdict]:
        verdicts = super().verdicts()
        return [self.response, *verdicts[1:]] if self.has_response else verdicts

    def treated(self, verb: str) -> list[Verdict]:
        if self.has_response:
            return [self.response]
        if self.design.response or not self.choice.named:
            raise ValueError(f"Name the column to change, as in {verb}({self.name!r}, y='price').")
        return self.verdicts()

    @cached_property
    def response(self) -> Verdict:
        verdict = self.verdict_on(self.choice.columns[0].counted_from(0))
        in_own_units = self.design.response_in_own_units
        if in_own_units is None:
            return verdict
        verdict.expected = in_own_units(self.diagnostic("fitted"))
        if self.name in ("residuals", "studentized"):
            lower, upper = (
                _gather(
                    len(self.table), self.parts, [d.bounds[i] for d in self.diagnoses if d.bounds]
                )
                for i in (0, 1)
            )
            verdict.bounds = in_own_units(lower), in_own_units(upper)
        return verdict

    def _blame(self, rows: Ints) -> tuple[Ints, Floats]:
        """The response; but an infinite predictor, and for leverage the most unusual one."""
        columns = self.choice.columns
        is_about_predictors = self.name == "leverage" and not self.design.is_trend
        first = len(self.design.response) if is_about_predictors else 0
        strangeness, expected = np.zeros((2, len(columns), len(rows)))
        strangeness[:first], expected[:] = -1, np.nan
        for i, column in enumerate(columns):
            if column.kind != "other":
                values = column.counted_from(0).values
                if is_about_predictors and i >= first:
                    finite = values[np.isfinite(values)]
                    expected[i] = finite.mean()
                    strangeness[i] = np.nan_to_num(
                        np.abs(values[rows] - expected[i]) / finite.std()
                    )
                strangeness[i, np.isinf(values[rows])] = np.inf
        if not is_about_predictors and self.has_response and self.response.expected is not None:
            expected[0] = self.response.expected[rows]
        blamed = strangeness.argmax(axis=0) if len(rows) else rows
        return blamed, expected[blamed, np.arange(len(rows))]


def _gather(count: int, parts: list[tuple[Rows, Influence]], values: Sequence[Any]) -> Floats:
    """Per-group results in the table's rows; as they are, if one group holds all the rows."""
    if len(parts) == 1 and isinstance(parts[0][0], slice):
        return np.atleast_1d(values[0])
    gathered = np.full(count, np.nan)
    for (rows, _), part in zip(parts, values, strict=True):
        gathered[rows] = part
    return gathered


def influence(detection: RegressionDetection) -> pd.DataFrame:
    """The table behind the regression rules."""
    matrix = np.stack([detection.diagnostic(name) for name in INFLUENCE_COLUMNS])
    return detection.table.frame_like(matrix.T, list(INFLUENCE_COLUMNS))

"""Regression detectors: a least-squares fit per group, and each one's score and cutoff."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Bools, Rows
from ...errors import one_warning
from ...options import Positive, Share
from ...table import ColumnSelection, Table
from ..base import Detector, Fitted, Rule, Tags
from ..detection import Detection
from ..models import fit_groups, refuse_exclude
from ..unjudged import warn_of_unjudged, warn_of_unreachable
from .design import Design, described, is_by_position, plan
from .least_squares import Influence, LinearFit, Observations
from .result import Diagnosis, RegressionDetection, gather
from .robust import robust_fit
from .sample import Encoded, Encoding, Sample, Schema, learn_encoding


class Model(NamedTuple):
    """What was learned from one group."""

    encoding: Encoding
    fit: LinearFit


@dataclass(frozen=True, kw_only=True)
class RegressionDetector(Detector):
    """A subclass gives `diagnose`, which turns one group's diagnostics into scores."""

    y: Any = None
    formula: str | None = None
    threshold: Positive | None = None

    @abstractmethod
    def diagnose(self, rows: Influence) -> Diagnosis: ...

    @property
    def tags(self) -> Tags:
        return Tags(
            judges="rows",
            kind="influential",
            learns_from="least squares",
            can_fit=False,
            has_bounds=False,
            needs_response=True,
        )

    def plan(self, table: Table) -> tuple[Design, ColumnSelection]:
        return plan(table, self.y, self.formula, self.tags.needs_response)

    def fit_rows(self, rows: Observations) -> Influence:
        """Fit one group, and give its own rows' diagnostics."""
        fit = LinearFit.of(rows.moments())
        influence = fit.influence(rows)
        if influence.is_wild.any():
            return fit.settle(fit.pinned(rows, influence)).influence(rows)
        return influence

    def detect(self, table: Table) -> RegressionDetection:
        return self._learn(table)[1]

    def fit(self, table: Table) -> tuple[Rule, Detection]:
        if not self.tags.can_fit:
            self.refuse_to_fit("it describes the rows at hand. Fit 'residuals' or 'leverage'")
        fitted, detection = self._learn(table)
        if is_by_position(table) or detection.sample.looks_across_rows(may_learn=True):
            self.refuse_to_fit("its predictors depend on the other rows. Make them columns first")
        return fitted, detection

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        refuse_exclude(table)
        schema, learned = fitted.state
        sample, models = Sample(table, schema), fitted.for_groups(table, learned)
        parts = [
            (encoded, fit.influence(encoded.observations))
            for encoded, fit in _encoded(sample, models, sample.usable)
        ]
        return self._detection(sample, described(table, schema.design, {}), models, parts)

    def _learn(self, table: Table) -> tuple[Fitted, RegressionDetection]:
        design, selection = self.plan(table)
        sample, parts = Sample(table, Schema.of(design, table)), []

        def fit_group(members: Rows) -> Model | None:
            encoded = learn_encoding(sample, members)
            if encoded is None:
                return None
            influence = self.fit_rows(encoded.observations)
            parts.append((encoded, influence))
            return Model(encoded.encoding, influence.fit)

        models = fit_groups(fit_group, table.groups.members(), table.groups.keys)
        detection = self._detection(sample, selection, models, parts)
        with one_warning():
            for diagnosis, (_, part) in zip(detection.diagnoses, parts, strict=True):
                warn_of_unreachable(self.name, diagnosis.cutoff, diagnosis.ceiling, part.fit.n)
        return Fitted(self, (sample.schema, models), table.groups.keys), detection

    def _detection(
        self,
        sample: Sample,
        selection: ColumnSelection,
        models: Sequence[Model | None],
        judged: Sequence[tuple[Encoded, Influence]],
    ) -> RegressionDetection:
        table, tags = sample.table, self.tags
        parts = [(encoded.rows, influence) for encoded, influence in judged]
        diagnoses = [self.diagnose(part) for _, part in parts]
        scores = gather(len(table), parts, [each.scores for each in diagnoses])
        cutoffs = gather(len(table), parts, [each.cutoff for each in diagnoses])
        # A score that equals its cutoff, as leverage does in a balanced design, stays.
        flags = scores > cutoffs * (1 + 1e-12)
        if sample.huge.any():
            # The fit passes through a huge predictor, whose residual then shows nothing.
            scores, flags = np.where(sample.huge & ~flags, np.inf, scores), flags | sample.huge
        if np.isnan(scores).any():
            why = (
                "they are incomplete, have leverage 1, or their group or level is too small or "
                "unseen. Fill their missing cells, or drop those rows first."
            )
            count = int((np.isnan(scores) & ~sample.empty).sum())
            warn_of_unjudged(self.name, count, int((~sample.empty).sum()), why)
        # An infinite response still has an expected value and bounds, for a treatment to write.
        predicted = [
            (encoded.rows, fit.on_plane(encoded.observations))
            for encoded, fit in _encoded(sample, models, sample.only_response_infinite)
        ]
        return RegressionDetection(
            self.name,
            table,
            selection,
            flags,
            scores,
            cutoffs,
            tags.kind,
            tags=tags,
            sample=sample,
            encoded=[encoded for encoded, _ in judged],
            parts=parts,
            diagnoses=diagnoses,
            predicted=[(rows, part, self.diagnose(part)) for rows, part in predicted],
        )


def _encoded(
    sample: Sample, models: Sequence[Model | None], wanted: Bools
) -> Iterator[tuple[Encoded, LinearFit]]:
    """The wanted rows of each group that has a model."""
    groups = zip(sample.table.groups.members(), models, strict=True) if wanted.any() else ()
    for members, model in groups:
        if model and (encoded := model.encoding.apply(sample, members, wanted)):
            yield encoded, model.fit


@dataclass(frozen=True, kw_only=True)
class Cooks(RegressionDetector):
    name = "cooks"

    def diagnose(self, rows: Influence) -> Diagnosis:
        return Diagnosis(rows.cooks, self.threshold or 4 / rows.fit.n, is_cooks=True)


@dataclass(frozen=True, kw_only=True)
class Studentized(RegressionDetector):
    name = "studentized"

    alpha: Share | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.allow_one_cutoff("threshold", "alpha")

    @property
    def tags(self) -> Tags:
        return replace(super().tags, kind="mismatch", has_bounds=True)

    def diagnose(self, rows: Influence) -> Diagnosis:
        from scipy.special import stdtrit

        fit, cutoff = rows.fit, self.threshold or 3.0
        if self.alpha:
            cutoff = -stdtrit(fit.freedom - 1, self.alpha / 2 / fit.tests)
        expected, sigma = rows.without_own_row
        reach = cutoff * sigma / np.sqrt(rows.slack)
        return Diagnosis(np.abs(rows.studentized), cutoff, (expected - reach, expected + reach))


@dataclass(frozen=True, kw_only=True)
class Residuals(RegressionDetector):
    name = "residuals"

    threshold: Positive = 3
    robust: bool = False

    @property
    def tags(self) -> Tags:
        tags = replace(super().tags, kind="mismatch", has_bounds=True, can_fit=True)
        return replace(tags, learns_from="all rows") if self.robust else tags

    def fit_rows(self, rows: Observations) -> Influence:
        if not self.robust:
            return super().fit_rows(rows)
        return robust_fit(rows, LinearFit.of(rows.moments())).influence(rows)

    def diagnose(self, rows: Influence) -> Diagnosis:
        reach = self.threshold * rows.fit.sigma
        bounds = rows.fitted - reach, rows.fitted + reach
        ceiling = np.inf if self.robust else np.sqrt(rows.fit.freedom * (1 - 1 / rows.fit.n))
        return Diagnosis(np.abs(rows.standardized), self.threshold, bounds, ceiling)


@dataclass(frozen=True, kw_only=True)
class Leverage(RegressionDetector):
    name = "leverage"

    @property
    def tags(self) -> Tags:
        return replace(super().tags, needs_response=False, can_fit=True)

    def diagnose(self, rows: Influence) -> Diagnosis:
        return Diagnosis(rows.leverage, self.threshold or 2 * rows.fit.p / rows.fit.n, ceiling=1.0)


@dataclass(frozen=True, kw_only=True)
class Dffits(RegressionDetector):
    name = "dffits"

    def diagnose(self, rows: Influence) -> Diagnosis:
        cutoff = self.threshold or 2 * np.sqrt(rows.fit.p / rows.fit.n)
        return Diagnosis(np.abs(rows.dffits), cutoff)

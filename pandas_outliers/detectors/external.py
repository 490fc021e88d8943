"""A scikit-learn or PyOD detector as a rule."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from ..errors import TooFewRows, listed, quietly
from ..table import Table, select
from .base import Rule
from .detection import Detection
from .models import Fit
from .rows.base import RowDetector
from .rows.model import Preparation


def is_estimator(rule: Any) -> bool:
    return hasattr(rule, "fit") and hasattr(rule, "get_params")


@dataclass(frozen=True, kw_only=True)
class Estimator(RowDetector):
    """The estimator sees the chosen columns as they are: scaling is for a Pipeline to add."""

    estimator: Any = None
    # Where it is given frames, their columns.
    labels: Any = None
    # What it learns will be applied to other rows.
    is_kept: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.estimator, type):
            raise TypeError(f"Pass a detector, not its class: {self.estimator.__name__}().")
        last = _last_step(self.estimator)
        if not (_is_pyod(last) or _is_outlier_detector(last) or _marks_noise(last)):
            raise TypeError(
                f"{type(last).__name__} is no outlier detector. Pass one such as "
                "IsolationForest(), or a function from the data to a mask."
            )
        object.__setattr__(self, "name", type(last).__name__)

    def detect(self, table: Table) -> Detection:
        return self._run(table)[1]

    def fit_detect(self, table: Table) -> tuple[Rule, Detection]:
        if _marks_noise(_last_step(self.estimator)):
            self.refuse_to_fit("it cannot score new rows. Use the rule 'dbscan'")
        return replace(self, is_kept=True)._run(table)

    def fit_rows(self, rows: Floats) -> Fit:
        try:
            return _fit(_Scorer(_fresh(self.estimator), self.labels), rows)
        except ValueError as error:
            # scikit-learn's error for a bad parameter, such as max_samples, is a TypeError too.
            if isinstance(error, TypeError) or "sample" not in str(error):
                raise
            raise TooFewRows(f"{self.name} cannot fit {len(rows)} rows: {error}") from error

    def _run(self, table: Table) -> tuple[Rule, Detection]:
        names = getattr(self.estimator, "feature_names_in_", None)
        if names is not None and not table.is_series:
            named = table.request.columns is not None or table.request.exclude is not None
            if named and {column.label for column in select(table, "rows").columns} != set(names):
                raise ValueError(
                    f"The detector was fitted on {listed(names)}. Name just those in columns=."
                )
            table = table.with_request(columns=list(names))
        labels = [column.label for column in select(table, "rows").columns]
        takes_frames = names is not None or hasattr(self.estimator, "steps")
        is_named = takes_frames and all(isinstance(label, str) for label in labels)
        named_self = replace(self, labels=labels if is_named else None)
        return RowDetector.fit_detect(named_self, table.reading(lambda column: column.absolute))

    def _narrow(self, prepare: Preparation, rows: Floats, varying: Bools) -> Preparation:
        return prepare

    def _fit_ready(self, rows: Floats, has_spread: bool) -> Fit | None:
        last = _last_step(self.estimator)
        if not _is_fitted(last) or _marks_noise(last):
            fit = super()._fit_ready(rows, has_spread)
        elif not hasattr(last, "decision_function"):
            raise TypeError(
                f"This fitted {self.name} cannot score rows. Pass it unfitted, or fit it with "
                "novelty=True."
            )
        else:
            scorer = _Scorer(copy.deepcopy(self.estimator), self.labels)
            fit = Fit(scorer(rows), scorer.cutoff, scorer) if len(rows) else None
        if self.is_kept and fit is not None and _depends_on_batch(fit, rows):
            self.refuse_to_fit(
                "its scores depend on the other rows of a batch. Apply it to each table directly, "
                "or fit 'ensemble'"
            )
        return fit


def _depends_on_batch(fit: Fit, rows: Floats) -> bool:
    """Whether a few rows score differently among many copies of the strangest one."""
    few = rows[:5]
    among_others = fit.scorer(np.concatenate([few, rows[[fit.scores.argmax()] * 50]]))[: len(few)]
    slack = 1e-4 * np.ptp(fit.scores)
    return not np.allclose(fit.scorer(few), among_others, rtol=1e-4, atol=slack, equal_nan=True)


@dataclass(frozen=True)
class _Scorer:
    estimator: Any
    labels: list[Any] | None

    @property
    def cutoff(self) -> float:
        last = _last_step(self.estimator)
        return float(last.threshold_) if _is_pyod(last) else 0.0

    def given(self, rows: Floats) -> Any:
        return np.array(rows) if self.labels is None else pd.DataFrame(rows, columns=self.labels)

    def __call__(self, rows: Floats) -> Floats:
        with quietly():
            decisions = np.asarray(self.estimator.decision_function(self.given(rows)), dtype=float)
        return decisions if _is_pyod(_last_step(self.estimator)) else -decisions


def _fit(scorer: _Scorer, rows: Floats) -> Fit:
    last = _last_step(scorer.estimator)
    with quietly():
        scorer.estimator.fit(scorer.given(rows))
    if _marks_noise(last):
        return Fit((last.labels_ < 0).astype(float), 0.5, scorer)
    # A detector's own rows are not new to it, so take the scores that it kept of them.
    if _is_pyod(last):
        return Fit(np.asarray(last.decision_scores_, dtype=float), scorer.cutoff, scorer)
    if hasattr(last, "negative_outlier_factor_"):
        return Fit(last.offset_ - last.negative_outlier_factor_, scorer.cutoff, scorer)
    return Fit(scorer(rows), scorer.cutoff, scorer)


def _fresh(estimator: Any) -> Any:
    """An unfitted copy that repeats its results and can score new rows."""
    from sklearn.base import clone

    fresh = clone(estimator)
    for name, value in fresh.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            fresh.set_params(**{name: 0})
    if "novelty" in _last_step(fresh).get_params():
        _last_step(fresh).set_params(novelty=True)
    return fresh


def _last_step(estimator: Any) -> Any:
    """The detector itself, inside any pipelines and `FrozenEstimator`."""
    from sklearn.frozen import FrozenEstimator

    if isinstance(estimator, FrozenEstimator):
        return _last_step(estimator.estimator)
    return _last_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def _is_pyod(estimator: Any) -> bool:
    return any(base.__module__.startswith("pyod.") for base in type(estimator).__mro__)


def _is_outlier_detector(estimator: Any) -> bool:
    from sklearn.base import OutlierMixin

    return isinstance(estimator, OutlierMixin)


def _marks_noise(estimator: Any) -> bool:
    """Whether it is a density clusterer, such as DBSCAN, which labels outliers -1."""
    from sklearn.base import ClusterMixin

    return isinstance(estimator, ClusterMixin) and "min_samples" in estimator.get_params()


def _is_fitted(estimator: Any) -> bool:
    attributes = vars(estimator)
    return attributes.get("decision_scores_") is not None or "n_features_in_" in attributes

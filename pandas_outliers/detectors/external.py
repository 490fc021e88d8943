"""Rules that the caller brings: a mask, a function that makes one, or a library's detector."""

import copy
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from ..errors import TooFewRows, listed, quietly
from ..table import Column, ColumnSelection, Request, Table, select
from .base import Rule, Tags
from .detection import CellDetection, Detection, RowDetection
from .findings import Findings
from .kinds import MARKED
from .models import Fit
from .rows.base import RowDetector
from .rows.model import Preparation


@dataclass(frozen=True)
class Marks(Rule):
    name = "mask"

    # A mask, or a function from the data of each group to its mask.
    source: Any

    @property
    def tags(self) -> Tags:
        return Tags(kind=MARKED, learns_from="marks", can_fit=False, has_bounds=False)

    def fit(self, table: Table) -> NoReturn:
        self.refuse_to_fit("a mask or function holds nothing to learn. Name a detector instead")

    def detect(self, table: Table) -> Detection:
        if not callable(self.source):
            return _detection(table, _marks(self.source, table))
        if not len(table.groups) or table.groups.ids is None:
            return _detection(table, _marks(self.source(table.copy()), table))
        marks: dict[int | None, Bools] = defaultdict(lambda: np.zeros(len(table), dtype=bool))
        for rows in table.groups.members():
            group = Table(table.data.iloc[rows], Request())
            for position, flags in _marks(self.source(group.copy()), group).items():
                marks[position][rows] = flags
        return _detection(table, dict(marks))


def _marks(mask: Any, table: Table) -> dict[int | None, Bools]:
    """The flags by column position; under None where they mark whole rows."""
    if not isinstance(mask, pd.Series | pd.DataFrame):
        mask = _labelled(np.asarray(mask), table)
    index = table.data.index
    if not mask.index.equals(index):
        is_reordered = index.is_unique and len(mask) == len(index) and index.isin(mask.index).all()
        if not is_reordered:
            raise ValueError(
                "The mask has another index than the data. Make it from this data, or pass a "
                "function such as lambda df: df['price'] > 100."
            )
        mask = mask.reindex(index)
    if isinstance(mask, pd.Series):
        return {0 if table.is_series else None: _as_bools(mask)}
    if mask.columns.equals(table.labels):
        return {i: _as_bools(flags) for i, (_, flags) in enumerate(mask.items())}
    return {table.column(label, "mask").position: _as_bools(flags) for label, flags in mask.items()}


def _labelled(mask: Any, table: Table) -> Any:
    if mask.shape == (len(table),):
        return pd.Series(mask, index=table.data.index)
    if mask.shape == table.data.shape:
        return pd.DataFrame(mask, index=table.data.index, columns=table.labels)
    raise ValueError(
        f"The mask has shape {mask.shape}, but the data {table.data.shape}. Give a flag per row "
        "or per cell."
    )


def _as_bools(flags: pd.Series) -> Bools:
    if Column(flags, None, 0).kind != "boolean" and flags.notna().any():
        raise TypeError(
            f"A mask must be boolean, but this one holds {flags.dtype} values. Compare them first, "
            "as in scores > 3."
        )
    return flags.to_numpy(dtype=bool, na_value=False, copy=True)


def _markable(column: Column, flags: Bools | None) -> Column:
    """Numbers stored as text count as text where a "?" or a word is marked, to treat that too."""
    if flags is None or not column.spelling:
        return column
    return column.as_text if (flags & (column.placeholders | column.unread)).any() else column


def _detection(table: Table, marks: dict[int | None, Bools]) -> Detection:
    request = table.request
    if table.is_series or request.columns is not None:
        selection = select(table, "cells")
    else:
        marked = (c for c in table.columns if None in marks or c.position in marks)
        selection = ColumnSelection.of(table, marked, "not in the mask", named=None not in marks)
    columns = [_markable(c, marks.get(None, marks.get(c.position))) for c in selection.columns]
    selection = replace(selection, columns=columns)
    if None in marks:
        flags = marks[None]
        return RowDetection("mask", table, selection, flags, flags * 1.0, np.array([0.5]), "marked")
    for column in selection.columns:
        if column.position not in marks:
            raise KeyError(f"The mask has no column {column.label!r}. Leave it out of columns=.")
    results = [
        Findings(c, marks[c.position] & ~c.missing, "mask", "marked") for c in selection.columns
    ]
    return CellDetection("mask", table, selection, results)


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

    def fit(self, table: Table) -> tuple[Rule, Detection]:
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
        return RowDetector.fit(named_self, table.reading(lambda column: column.absolute))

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

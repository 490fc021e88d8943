"""The options of the row detectors. Their maths is in the files beside this one."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ...arrays import Floats, Ints
from ...options import Count, Positive, Share, Whole, whole_from
from ...table import ColumnSelection, Table, select
from ..base import Tags
from ..models import Fit
from .base import MixedRowDetector, ScaledRowDetector
from .categories import Conflicts
from .covariance import mahalanobis, pca
from .density import gmm, one_class_svm
from .ensemble import ensemble
from .forest import isolation_forest
from .neighbors import dbscan, knn, lof


@dataclass(frozen=True, kw_only=True)
class Ensemble(MixedRowDetector):
    name = "ensemble"

    random_state: Whole = 0

    @property
    def tags(self) -> Tags:
        return replace(super().tags, takes_gaps=True)

    def choose(self, table: Table) -> ColumnSelection:
        return select(table, "mixed rows")

    def fit_rows(self, rows: Floats) -> Fit:
        return self.fit_mixed(rows, np.zeros((len(rows), 0), np.intp), Conflicts())

    def fit_mixed(self, numbers: Floats, levels: Ints, conflicts: Conflicts) -> Fit:
        self.require_rows(numbers, 5)
        return ensemble(numbers, levels, conflicts, self.random_state)


@dataclass(frozen=True, kw_only=True)
class Mahalanobis(MixedRowDetector):
    name = "mahalanobis"

    alpha: Share | None = None
    robust: bool = False
    random_state: Whole = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.allow_one_cutoff("threshold", "alpha", "contamination")

    @property
    def tags(self) -> Tags:
        is_classical = not (self.robust or self.contamination or self.missing != "skip")
        return replace(super().tags, learns_from="moments" if is_classical else "all rows")

    def fit_rows(self, rows: Floats) -> Fit:
        return mahalanobis(
            rows, alpha=self.alpha, robust=self.robust, random_state=self.random_state
        )


@dataclass(frozen=True, kw_only=True)
class _Neighbours(ScaledRowDetector):
    n_neighbors: Count = 20

    def require_neighbours(self, rows: Floats) -> None:
        self.require_rows(rows, 4)
        # The default neighbourhood shrinks to fit a small table; one that was asked for must not.
        if self.n_neighbors != self.defaults()["n_neighbors"]:
            self.require_rows(rows, self.n_neighbors + 1, "Lower n_neighbors")


@dataclass(frozen=True, kw_only=True)
class Lof(_Neighbours):
    name = "lof"

    def fit_rows(self, rows: Floats) -> Fit:
        self.require_neighbours(rows)
        return lof(rows, n_neighbors=self.n_neighbors)


@dataclass(frozen=True, kw_only=True)
class Knn(_Neighbours):
    name = "knn"

    n_neighbors: Count = 5

    def fit_rows(self, rows: Floats) -> Fit:
        self.require_neighbours(rows)
        return knn(rows, n_neighbors=self.n_neighbors)


@dataclass(frozen=True, kw_only=True)
class Dbscan(ScaledRowDetector):
    name = "dbscan"

    eps: Positive | None = None
    min_samples: Annotated[int, whole_from(2)] = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        self.allow_one_cutoff("threshold", "contamination", "eps")

    def fit_rows(self, rows: Floats) -> Fit:
        self.require_rows(rows, 4)
        return dbscan(rows, eps=self.eps, min_samples=self.min_samples)


@dataclass(frozen=True, kw_only=True)
class IsolationForest(MixedRowDetector):
    name = "isolation_forest"

    n_estimators: Count = 100
    random_state: Whole = 0

    def fit_rows(self, rows: Floats) -> Fit:
        self.require_rows(rows, 4)
        return isolation_forest(
            rows, n_estimators=self.n_estimators, random_state=self.random_state
        )


@dataclass(frozen=True, kw_only=True)
class OneClassSvm(ScaledRowDetector):
    name = "one_class_svm"

    nu: Share = 0.5
    gamma: Positive | None = None
    random_state: Whole = 0

    def fit_rows(self, rows: Floats) -> Fit:
        self.require_rows(rows, 8)
        return one_class_svm(rows, nu=self.nu, gamma=self.gamma, random_state=self.random_state)


@dataclass(frozen=True, kw_only=True)
class Pca(ScaledRowDetector):
    name = "pca"

    n_components: Count | None = None

    def fit_rows(self, rows: Floats) -> Fit:
        return pca(rows, n_components=self.n_components)


@dataclass(frozen=True, kw_only=True)
class Gmm(ScaledRowDetector):
    name = "gmm"

    n_components: Count | None = None
    random_state: Whole = 0

    def fit_rows(self, rows: Floats) -> Fit:
        return gmm(rows, n_components=self.n_components, random_state=self.random_state)

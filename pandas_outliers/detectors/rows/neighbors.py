"""Detectors that look at each row's nearest neighbours.

A fitted one takes a row that equals a training row to be that row, and so not its own neighbour.
"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from ...arrays import Floats, Ints
from ...errors import TooFewRows
from ...options import Count, Positive, whole_from
from ...parallel import CACHED_VALUES, blocks, in_threads
from ...stats.search import NeighbourSearch, distinct_points
from ..models import Fit
from .base import ScaledRowDetector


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
        # Duplicates have infinite density and would make outliers of others: score each once.
        points, ids = distinct_points(rows)
        count = len(points)
        # With every other row as a neighbour, all densities are alike and nothing stands out.
        k = self.n_neighbors if self.n_neighbors < count - 1 else count // 2
        search = NeighbourSearch(points)
        distances, neighbours = search.nearest(points, k + 1)
        distances, neighbours = distances[:, 1:], neighbours[:, 1:]
        radius = distances[:, -1].copy()
        parts = blocks(count, CACHED_VALUES // k)
        density = np.concatenate(
            in_threads(lambda b: _density(distances[b], radius[neighbours[b]]), parts)
        )
        around = np.concatenate(in_threads(lambda b: density[neighbours[b]].mean(axis=1), parts))
        scores = around / density
        cutoff = 1 + 3 / np.sqrt(rows.shape[1])
        return Fit(scores[ids], cutoff, partial(_lof_scores, search, k, radius, density))


@dataclass(frozen=True, kw_only=True)
class Knn(_Neighbours):
    name = "knn"

    n_neighbors: Count = 5

    def fit_rows(self, rows: Floats) -> Fit:
        self.require_neighbours(rows)
        crowd, ids = _Crowd.of(rows)
        k = self.n_neighbors if self.n_neighbors < len(rows) else len(rows) // 2
        scorer = partial(_knn_scores, crowd, k)
        scores = scorer(crowd.search.points)[ids]
        return Fit(scores, _far_for_neighbours(scores, rows), scorer)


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
        if len(rows) < self.min_samples:
            raise TooFewRows(
                f"dbscan has too few rows: {len(rows)} for min_samples={self.min_samples}. Give a "
                "smaller min_samples."
            )
        crowd, ids = _Crowd.of(rows)
        distances, neighbours = crowd.around(crowd.search.points, self.min_samples)
        core_radius = crowd.radius(distances, neighbours, self.min_samples - 1)
        # A row stops being noise at the self.eps where it is a core row, or within reach of one.
        scores = np.maximum(distances, core_radius[neighbours]).min(axis=1)
        cutoff = self.eps or _far_for_neighbours(core_radius[ids], rows)
        return Fit(
            scores[ids], cutoff, partial(_dbscan_scores, crowd, self.min_samples, core_radius)
        )


@dataclass(frozen=True)
class _Crowd:
    """Distinct rows with their counts, which keeps the search fast among many duplicates."""

    search: NeighbourSearch
    counts: Ints

    @classmethod
    def of(cls, rows: Floats) -> tuple["_Crowd", Ints]:
        points, ids = distinct_points(rows)
        return cls(NeighbourSearch(points), np.bincount(ids)), ids

    def around(self, rows: Floats, k: int) -> tuple[Floats, Ints]:
        return self.search.nearest(rows, min(k, len(self.counts)))

    def radius(self, distances: Floats, neighbours: Ints, k: int) -> Floats:
        """The distance within which k other rows lie, duplicates counted."""
        others = np.cumsum(self.counts[neighbours], axis=1) - (distances[:, :1] == 0)
        enough = (others >= k).argmax(axis=1)
        return np.take_along_axis(distances, enough[:, None], axis=1)[:, 0]


def _lof_scores(
    search: NeighbourSearch, k: int, radius: Floats, density: Floats, rows: Floats
) -> Floats:
    distances, neighbours = search.nearest(rows, k + 1)
    is_known = distances[:, :1] == 0
    distances = np.where(is_known, distances[:, 1:], distances[:, :-1])
    neighbours = np.where(is_known, neighbours[:, 1:], neighbours[:, :-1])
    own = _density(distances, radius[neighbours])
    scores: Floats = density[neighbours].mean(axis=1) / own
    return scores


def _knn_scores(crowd: _Crowd, k: int, rows: Floats) -> Floats:
    return crowd.radius(*crowd.around(rows, k + 1), k)


def _dbscan_scores(crowd: _Crowd, min_samples: int, core_radius: Floats, rows: Floats) -> Floats:
    distances, neighbours = crowd.around(rows, min_samples)
    as_core = crowd.radius(distances, neighbours, min_samples - 1)
    as_border = np.maximum(distances, core_radius[neighbours]).min(axis=1)
    scores: Floats = np.minimum(as_core, as_border)
    return scores


def _density(distances: Floats, neighbour_radius: Floats) -> Floats:
    density: Floats = 1 / np.maximum(np.maximum(distances, neighbour_radius).mean(axis=1), 1e-150)
    return density


def _far_for_neighbours(distances: Floats, rows: Floats) -> float:
    # A fence alone flags the thin edge of any cloud; the margin is in standard deviations.
    first, third = np.quantile(distances, [0.25, 0.75])
    # The 0/1 columns of categories have small variances, which must not narrow that margin.
    is_number = ((rows != 0) & (rows != 1)).any(axis=0)
    variance = rows.var(axis=0)[is_number].mean() if is_number.any() else 1.0
    return float(third + 3 * (third - first) + 0.75 * np.sqrt(variance))

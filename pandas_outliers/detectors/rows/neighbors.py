"""Detectors that look at each row's nearest neighbours.

A fitted one takes a row that equals a training row to be that row, and so not its own neighbour.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...errors import TooFewRows
from ...parallel import CACHED_VALUES, blocks, in_threads
from ...stats.search import NeighbourSearch, distinct_points
from ..models import Fit


def lof(rows: Floats, *, n_neighbors: int) -> Fit:
    # Duplicates have infinite density and would make their neighbours outliers: score each once.
    points, ids = distinct_points(rows)
    count = len(points)
    # With every other row as a neighbour, all densities are alike and nothing stands out.
    k = n_neighbors if n_neighbors < count - 1 else count // 2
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
    return Fit(scores[ids], cutoff, _Lof(search, k, radius, density))


def knn(rows: Floats, *, n_neighbors: int) -> Fit:
    crowd, ids = _Crowd.of(rows)
    k = n_neighbors if n_neighbors < len(rows) else len(rows) // 2
    scorer = _Knn(crowd, k)
    scores = scorer(crowd.search.points)[ids]
    return Fit(scores, _far_for_neighbours(scores, rows), scorer)


def dbscan(rows: Floats, *, eps: float | None, min_samples: int) -> Fit:
    if len(rows) < min_samples:
        raise TooFewRows(
            f"dbscan has too few rows: {len(rows)} for min_samples={min_samples}. Give a smaller "
            "min_samples."
        )
    crowd, ids = _Crowd.of(rows)
    distances, neighbours = crowd.around(crowd.search.points, min_samples)
    core_radius = crowd.radius(distances, neighbours, min_samples - 1)
    # A row stops being noise at the eps where it is a core row, or within reach of one.
    scores = np.maximum(distances, core_radius[neighbours]).min(axis=1)
    cutoff = eps or _far_for_neighbours(core_radius[ids], rows)
    return Fit(scores[ids], cutoff, _Dbscan(crowd, min_samples, core_radius))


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


@dataclass(frozen=True)
class _Lof:
    search: NeighbourSearch
    k: int
    radius: Floats
    density: Floats

    def __call__(self, rows: Floats) -> Floats:
        distances, neighbours = self.search.nearest(rows, self.k + 1)
        is_known = distances[:, :1] == 0
        distances = np.where(is_known, distances[:, 1:], distances[:, :-1])
        neighbours = np.where(is_known, neighbours[:, 1:], neighbours[:, :-1])
        own = _density(distances, self.radius[neighbours])
        scores: Floats = self.density[neighbours].mean(axis=1) / own
        return scores


@dataclass(frozen=True)
class _Knn:
    crowd: _Crowd
    k: int

    def __call__(self, rows: Floats) -> Floats:
        return self.crowd.radius(*self.crowd.around(rows, self.k + 1), self.k)


@dataclass(frozen=True)
class _Dbscan:
    crowd: _Crowd
    min_samples: int
    core_radius: Floats

    def __call__(self, rows: Floats) -> Floats:
        distances, neighbours = self.crowd.around(rows, self.min_samples)
        as_core = self.crowd.radius(distances, neighbours, self.min_samples - 1)
        as_border = np.maximum(distances, self.core_radius[neighbours]).min(axis=1)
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

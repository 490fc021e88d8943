"""An isolation forest that notices values far outside the range of its trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats, subsample
from ...errors import quietly
from ...options import Count, Whole
from ...parallel import by_blocks
from ...stats.spreads import robust_scale
from ..models import Fit
from .base import MixedRowDetector
from .shapes import above_long_tails

# scikit-learn's default.
_ROWS_PER_TREE = 256
# Enough to place the cutoff's quantile.
_REFERENCE_ROWS = 4000
# A row is "far outside" from this share of its column's usual range beyond that range.
_MARGIN = 0.25
# How much the top scores differ between two forests on like data.
_FOREST_NOISE = 0.025


@dataclass(frozen=True, kw_only=True)
class IsolationForest(MixedRowDetector):
    name = "isolation_forest"

    n_estimators: Count = 100
    random_state: Whole = 0

    def fit_rows(self, rows: Floats) -> Fit:
        self.require_rows(rows, 4)
        # The trees see no more rows than this between them.
        sample = rows[
            subsample(len(rows), _ROWS_PER_TREE * max(self.n_estimators, 40), self.random_state)
        ]
        forest = _Forest.grow(sample, self.n_estimators, self.random_state)
        scores = forest(rows)

        # Scores have no scale of their own, so the cutoff is what a forest gives to Gaussian rows
        # like these, unless the data's ordinary scores lie higher still.
        gaussian = _matching_gaussian(sample, self.random_state)
        reference = _Forest.grow(gaussian[: len(sample)], self.n_estimators, self.random_state)(
            gaussian
        )
        median, ninetieth = np.quantile(scores, [0.5, 0.9])
        cutoff = max(
            np.quantile(reference, 0.998) + _FOREST_NOISE, min(2 * ninetieth - median, 0.75)
        )
        return Fit(scores, above_long_tails(float(cutoff), scores, rows), forest, ceiling=1.0)


@dataclass(frozen=True)
class _Forest:
    centre: Floats
    scale: Floats
    usual_range: Floats
    trees: list[Any]
    # For each tree and node, the expected depth of a row that ends there, relative to the average.
    depths: list[Floats]

    @classmethod
    def grow(cls, rows: Floats, n_estimators: int, seed: int) -> "_Forest":
        from sklearn import ensemble

        centre, scale = robust_scale(rows)
        scaled = _for_trees(rows, centre, scale)
        with quietly():
            forest = ensemble.IsolationForest(n_estimators=n_estimators, random_state=seed)
            forest.fit(scaled)
        trees = [estimator.tree_ for estimator in forest.estimators_]
        average = _average_depth(np.array(forest.max_samples_)) * n_estimators
        depths: list[Floats] = [
            (tree.compute_node_depths() - 1 + _average_depth(tree.n_node_samples)) / average
            for tree in trees
        ]
        # In a short column the 99th percentile would be the wild value itself.
        edge = max(0.01, 2 / len(rows)) if len(rows) > 8 else 0.25
        usual_range = np.quantile(scaled, [edge, 1 - edge], axis=0)
        return cls(centre, scale, usual_range, trees, depths)

    def __call__(self, rows: Floats) -> Floats:
        return by_blocks(self._score, rows, 2**15)

    def _score(self, rows: Floats) -> Floats:
        scaled = _for_trees(rows, self.centre, self.scale)
        # Sorted by leaf, consecutive rows take the same branches, which makes the trees faster.
        order = np.lexsort([tree.apply(scaled).astype(np.uint16) for tree in self.trees[:3]])
        scaled = scaled[order]
        depth = np.zeros(len(rows))
        for tree, depths in zip(self.trees, self.depths, strict=True):
            depth += depths.take(tree.apply(scaled))
        # A tree gives a wild cell the same depth as the edge of its sample, so we shorten it.
        low, high = self.usual_range
        outside = np.maximum(low - scaled, scaled - high) / np.maximum(high - low, 1.0)
        scores = np.empty(len(rows))
        scores[order] = 2 ** (-depth / (1 + 2 * np.maximum(outside.max(axis=1) - _MARGIN, 0)))
        return scores


def _for_trees(rows: Floats, centre: Floats, scale: Floats) -> Floats:
    return np.ascontiguousarray(np.clip((rows - centre) / scale, -1e30, 1e30), dtype=np.float32)


def _average_depth(count: Any) -> Floats:
    """The mean depth at which a random tree isolates one of `count` rows."""
    n = np.maximum(count, 3)
    harmonic = np.log(n - 1) + np.euler_gamma
    return np.asarray(np.where(count > 2, 2 * (harmonic - (n - 1) / n), count - 1.0))


def _matching_gaussian(rows: Floats, seed: int) -> Floats:
    centre, scale = robust_scale(rows)
    tame = np.clip((rows - centre) / scale, -3, 3)
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(tame, rowvar=False)))
    root = directions * np.sqrt(np.maximum(variances, 0)) @ directions.T
    draws = np.random.default_rng(seed).normal(size=(_REFERENCE_ROWS, rows.shape[1]))
    gaussian: Floats = draws @ root
    return gaussian

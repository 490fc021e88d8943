"""Duplicate rows, and exact nearest neighbours: a KD-tree for few columns, products for many."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..parallel import blocks, in_threads

# A tree search visits about this many points, times two for each column, in matrix-product terms.
_TREE_WORK = 400
# Searches beyond these sizes would take many minutes, or over 2 GB, and are refused.
_MOST_PAIRS = 1e12
_USUAL_NEIGHBOURS, _MOST_NEIGHBOURS = 100, 2e8
# A shortlist is this much longer than needed, so that float32 rounding rarely leaves it unsure.
_SPARE_NEIGHBOURS = 4
# The points in a leaf of the tree, and in a bundle whose products are reduced to their minimum.
_LEAF, _BUNDLE = 32, 16
_CELLS_PER_PRODUCT, _MOST_COPIED = 2**16, 2**21


class Distinct(NamedTuple):
    first: Ints
    # For each row, its position among the distinct ones.
    ids: Ints


def distinct_rows(rows: Floats) -> Distinct:
    ids = np.zeros(len(rows), dtype=np.intp)
    for column in rows.T:
        part, values = pd.factorize(column)
        if len(values) == len(rows):
            return Distinct(part, part)
        ids = pd.factorize(ids * len(values) + part)[0]
    # Ids are handed out in order, so a new one is a new running maximum.
    return Distinct(np.flatnonzero(np.diff(np.maximum.accumulate(ids), prepend=-1)), ids)


def distinct_points(rows: Floats) -> tuple[Floats, Ints]:
    """The distinct rows, and each row's position among them.

    They are sorted so that near points follow each other, which keeps the tree in the cache.
    """
    from scipy.spatial import cKDTree

    first, ids = distinct_rows(rows)
    points = rows if len(first) == len(rows) else rows[first]
    rough = cKDTree(points, leafsize=_LEAF, balanced_tree=False, compact_nodes=False)
    places = np.empty_like(rough.indices)
    places[rough.indices] = np.arange(len(points))
    return rough.data.take(rough.indices, axis=0), places[ids]


class NeighbourSearch:
    def __init__(self, points: Floats) -> None:
        from scipy.spatial import cKDTree

        n, p = points.shape
        work_per_row = min(n, _TREE_WORK * 2.0 ** min(p, 40))
        if n * work_per_row > _MOST_PAIRS:
            raise ValueError(
                f"An exact neighbour search in {n:,} rows of {p} columns would take too long. Use "
                "ensemble, or fit the rule on a sample: df.sample(100_000).outliers.fit(...)."
            )
        self.points = np.ascontiguousarray(points)
        self._tree = cKDTree(self.points, leafsize=_LEAF, balanced_tree=False)
        self._products = _Products(self.points) if 128 * _BUNDLE <= n <= work_per_row else None

    def nearest(self, rows: Floats, k: int) -> tuple[Floats, Ints]:
        """The distances and positions of each row's k nearest points, nearest first."""
        if k > _USUAL_NEIGHBOURS and len(rows) * k > _MOST_NEIGHBOURS:
            raise ValueError(
                f"{k:,} neighbours for each of {len(rows):,} rows would take too much memory. Ask "
                "for fewer neighbours, or use ensemble."
            )
        distances = np.empty((len(rows), k))
        positions = np.empty((len(rows), k), dtype=np.int32)
        products = self._products if self._products and self._products.serves(k) else None

        def search(block: slice) -> None:
            queries = rows[block]
            if products is None:
                near, which = self._query_tree(queries, k)
            else:
                near, which, unsure = products.nearest(queries, k)
                near[unsure], which[unsure] = self._query_tree(queries[unsure], k)
            distances[block], positions[block] = near, which

        in_threads(search, blocks(len(rows), 512 if products else 2**17 // k), uses_blas=True)
        return distances, positions

    def _query_tree(self, rows: Floats, k: int) -> tuple[Floats, Ints]:
        distances, positions = self._tree.query(rows, k)
        return distances.reshape(-1, k), positions.reshape(-1, k)


class _Products:
    """Shortlists neighbours in float32, measures them in float64, and says where it is unsure."""

    def __init__(self, points: Floats) -> None:
        self._points = points
        self._centre = np.median(points[:: max(len(points) // 1000, 1)], axis=0)
        centred = points - self._centre
        self._unit = float(np.abs(centred).max())
        centred /= self._unit
        self._bundles = -(-len(points) // _BUNDLE)
        # With a query's row extended by 1, the product is the squared distance less a constant.
        table = np.zeros((self._bundles * _BUNDLE, points.shape[1] + 1), dtype=np.float32)
        table[:, -1] = 1e30
        table[: len(points)] = np.column_stack([-2 * centred, np.square(centred).sum(axis=1)])
        table = table.reshape(_BUNDLE, self._bundles, -1)
        self._by_member = table.transpose(0, 2, 1).copy()
        self._by_bundle = table.transpose(1, 2, 0).copy()

    def serves(self, k: int) -> bool:
        return 2 * (k + _SPARE_NEIGHBOURS) < self._bundles

    def nearest(self, rows: Floats, k: int) -> tuple[Floats, Ints, Ints]:
        queries = np.clip((rows - self._centre) / self._unit, -1e12, 1e12)
        extended = np.column_stack([queries, np.ones(len(rows))]).astype(np.float32)
        # The members of the chosen bundles are copied for each row.
        copied = (k + _SPARE_NEIGHBOURS) * self._by_bundle[0].size
        size = min(max(_CELLS_PER_PRODUCT // self._bundles, 16), _MOST_COPIED // copied)
        parts = [
            self._shortlist(extended[b], k + _SPARE_NEIGHBOURS) for b in blocks(len(rows), size)
        ]
        shortlist, beyond = (np.concatenate(part) for part in zip(*parts, strict=True))

        offsets = self._points[shortlist] - rows[:, None]
        squared = np.einsum("ijk,ijk->ij", offsets, offsets)
        order = np.argsort(squared, axis=1)
        squared = np.take_along_axis(squared, order, axis=1)

        # No point off the shortlist is nearer than `beyond`, give or take float32 rounding.
        length, reach = np.square(queries).sum(axis=1), squared[:, k - 1] / self._unit**2
        error = (rows.shape[1] + 4) * 2.0**-23 * (2 * np.sqrt(length) + np.sqrt(reach)) ** 2
        is_sure = (beyond + length - error - 1e-30 > reach) & (squared[:, k] > squared[:, k - 1])
        nearest = np.take_along_axis(shortlist, order[:, :k], axis=1)
        return np.sqrt(squared[:, :k]), nearest, np.flatnonzero(~is_sure)

    def _shortlist(self, queries: Floats, count: int) -> tuple[Ints, Floats]:
        # The nearest points lie in the bundles with the nearest members, so one cheap pass for
        # each bundle's minimum leaves little to select from. A member at a time fits the cache.
        least, products = (
            queries @ self._by_member[0],
            np.empty((len(queries), self._bundles), "f4"),
        )
        for members in self._by_member[1:]:
            np.minimum(least, np.matmul(queries, members, out=products), out=least)
        bundles = np.argpartition(least, count, axis=1)[:, :count]
        values = (queries[:, None, None] @ self._by_bundle.take(bundles, axis=0)).reshape(
            len(queries), -1
        )
        best = np.argpartition(values, count - 1, axis=1)[:, :count]
        furthest = np.take_along_axis(values, best[:, -1:], axis=1)[:, 0]
        bundle, member = np.divmod(best, _BUNDLE)
        return np.take_along_axis(bundles, bundle, axis=1) + self._bundles * member, furthest

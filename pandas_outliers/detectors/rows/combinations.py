"""Unlikely combinations: two cells that are each common, and almost never come together."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints

# A pair of cells is unlikely where it is this many times rarer than if they were independent.
# Chance gives that to under one pair in 10,000, and a level cannot reach it by being rare. On 80
# real tables it flagged 0.1% of the rows.
_RARER = 12
# Many dependent pairs of real columns have a few true exceptions. Beyond so many such pairs, the
# limit grows with the root of their number, or a wide table would lose many of its rows.
_PAIRS_WITH_EXCEPTIONS = 3
# A weaker conflict than this does not count at all.
_WEAKEST = 5
# Numbers are cut into this many bins of equal count. Three bins are counted together, or else a
# category that is cut from a number ("adult" from age) would conflict with a sliver of one bin.
_BINS = 10
# Pairs cost the square of the columns and of the levels, so only the first and commonest count.
_MOST_COLUMNS, _MOST_LEVELS = 100, 100


class _Pair(NamedTuple):
    # Positions among the categories followed by the numbers. The first is a category.
    first: int
    second: int
    # Both by level of the first and of the second, with a last row and column of zeros for gaps.
    counts: Floats
    # How many times rarer than by chance, over the limit; zero for a weak conflict or none.
    conflict: Floats

    def cells(self, ids: dict[int, Ints]) -> tuple[Ints, Ints]:
        """Each row's place in the two tables."""
        height, width = self.counts.shape
        return np.minimum(ids[self.first], height - 1), np.minimum(ids[self.second], width - 1)


class Conflicts(NamedTuple):
    """For each row, the category most at odds with the others."""

    category: Ints
    # The level that the cells in conflict with it suggest.
    expected: Ints


@dataclass(frozen=True)
class Combinations:
    """Compares each category with every other column.

    Levels are codes that count from the commonest, with -1 for a gap.
    """

    edges: list[Floats]
    pairs: list[_Pair]

    @classmethod
    def fit(cls, numbers: Floats, levels: Ints) -> "Combinations":
        n_categories = levels.shape[1]
        edges = [_edges(column) for column in numbers.T[: _MOST_COLUMNS if n_categories else 0]]
        ids = _ids(numbers, levels, edges)
        pairs = (
            _Pair(i, j, *_cross(ids[i], ids[j], is_binned=j >= n_categories))
            for i, j in combinations(ids, 2)
            if i < n_categories
        )
        dependent = [pair for pair in pairs if pair.conflict.any()]
        with_exceptions = sum((pair.conflict[pair.cells(ids)] > 1).any() for pair in dependent)
        growth = np.sqrt(max(with_exceptions / _PAIRS_WITH_EXCEPTIONS, 1))
        return cls(edges, [pair._replace(conflict=pair.conflict / growth) for pair in dependent])

    def __call__(self, numbers: Floats, levels: Ints) -> Floats:
        """Each row's strongest conflict. Over 1 is unlikely."""
        strongest = np.zeros(len(levels))
        ids = _ids(numbers, levels, self.edges) if self.pairs else {}
        for pair in self.pairs:
            np.maximum(strongest, pair.conflict[pair.cells(ids)], out=strongest)
        return strongest

    def blame(self, numbers: Floats, levels: Ints) -> Conflicts:
        """Without any conflict, that is the row's least common level, and the commonest."""
        ids = _ids(numbers, levels, self.edges)
        totals = np.zeros((len(levels), levels.shape[1] + len(self.edges)))
        for pair in self.pairs:
            totals[:, [pair.first, pair.second]] += pair.conflict[pair.cells(ids)][:, None]
        totals = totals[:, : levels.shape[1]]
        category = np.where(totals.any(axis=1), totals.argmax(axis=1), levels.argmax(axis=1))
        votes = np.zeros((len(levels), _MOST_LEVELS + 1))
        for pair in self.pairs:
            first, second = pair.cells(ids)
            for own, counts, other in (
                (pair.first, pair.counts.T, second),
                (pair.second, pair.counts, first),
            ):
                rows = np.flatnonzero((category == own) & (pair.conflict[first, second] > 0))
                beside = counts[other[rows]]
                votes[rows, : counts.shape[1]] += beside / beside.sum(axis=1, keepdims=True)
        return Conflicts(category, votes.argmax(axis=1))


def _edges(column: Floats) -> Floats:
    values = np.sort(column[~np.isnan(column)])
    places = np.arange(1, _BINS) * (len(values) - 1) // _BINS
    return np.unique(values[places]) if len(values) else values


def _ids(numbers: Floats, levels: Ints, edges: list[Floats]) -> dict[int, Ints]:
    """By position: the level or bin of each cell, and -1 where it has none."""
    ids = {
        i: np.where(column < _MOST_LEVELS, column, -1)
        for i, column in enumerate(levels.T[:_MOST_COLUMNS])
    }
    for i, (column, cuts) in enumerate(zip(numbers.T, edges, strict=False), levels.shape[1]):
        ids[i] = np.where(np.isnan(column), -1, np.searchsorted(cuts, column))
    return ids


def _cross(first: Ints, second: Ints, *, is_binned: bool) -> tuple[Floats, Floats]:
    height, width = first.max(initial=-1) + 2, second.max(initial=-1) + 2
    together = np.bincount(first % height * width + second % width, minlength=height * width)
    counts = together.reshape(height, width).astype(float)
    counts[-1] = counts[:, -1] = 0
    shares = counts.sum(axis=1, keepdims=True) / max(counts.sum(), 1)
    if is_binned:
        bins = np.arange(width - 1)
        middles = np.minimum(np.maximum(bins, 1), width - 3)
        counts[:, :-1] = counts[:, :-1] @ (np.abs(bins[:, None] - middles) <= 1)
    # A pair that was never seen is as rare as one that was seen once.
    rarity = shares * counts.sum(axis=0) / np.maximum(counts, 1)
    return counts, np.where(rarity > _WEAKEST, rarity / _RARER, 0)

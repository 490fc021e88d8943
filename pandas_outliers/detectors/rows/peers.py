"""How unusual a row is, by its distance from a sample of its table. This only ranks."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...parallel import blocks
from .core import CORE_ROUNDS, CORE_SHARE

_SAMPLE_ROWS = 400
# The shares of the whole sample and of its core that count as a row's neighbours. The first
# distance finds rows between clusters, the second clumps of outliers. On 80 labelled tables, the
# two together ranked better than either, and a factor of three in a share changed little.
_NEAR_IN_ALL, _NEAR_IN_CORE = 0.06, 0.2
_PAIRS_PER_BLOCK = 2**17


@dataclass(frozen=True)
class Peers:
    """Distances are city-block in the standardized numbers, plus one for each other category.

    A row's rarest category is left out of its distances, so that one rare level adds nothing.
    """

    # The sample, with its core first.
    numbers: Floats
    levels: Ints
    # For each category, the share of each level, then a 0 for unseen levels and a 1 for gaps.
    shares: list[Floats]
    # The means of the two distances, which put them on one scale.
    typical: Floats

    @classmethod
    def fit(cls, numbers: Floats, levels: Ints) -> "Peers":
        """From rows in random order, whose numbers are complete and standardized."""
        counts = [np.bincount(column[column >= 0]) for column in levels.T]
        shares = [np.append(count / max(count.sum(), 1), (0, 1)) for count in counts]
        numbers, levels = numbers[:_SAMPLE_ROWS], levels[:_SAMPLE_ROWS]
        between = cls(numbers, levels, shares, np.ones(2))._distances(numbers, levels)
        order = np.arange(len(between))
        for size in (len(order), *[_core_size(len(order))] * (CORE_ROUNDS - 1)):
            order = np.argsort(_nearest(between[:, order[:size]], _NEAR_IN_CORE), kind="stable")
        typical = _both(between[:, order]).mean(axis=0)
        return cls(numbers[order], levels[order], shares, np.where(typical > 0, typical, 1.0))

    def __call__(self, numbers: Floats, levels: Ints) -> Floats:
        """About 1 for an average row."""
        parts = blocks(len(numbers), _PAIRS_PER_BLOCK // len(self.numbers))
        both = np.concatenate([_both(self._distances(numbers[b], levels[b])) for b in parts])
        return np.asarray((both / self.typical).mean(axis=1))

    def _distances(self, numbers: Floats, levels: Ints) -> Floats:
        from scipy.spatial.distance import cdist

        distances = np.zeros((len(numbers), len(self.numbers)))
        if numbers.shape[1]:
            cdist(numbers, self.numbers, "cityblock", out=distances)
        if not self.shares:
            return distances
        own = [s[np.minimum(c, len(s) - 2)] for s, c in zip(self.shares, levels.T, strict=True)]
        rarest = np.argmin(own, axis=0)
        for i, (share, theirs) in enumerate(zip(self.shares, self.levels.T, strict=True)):
            present, ids = np.unique(levels[:, i], return_inverse=True)
            # A gap differs as often as two rows drawn by lot do.
            is_gap = (present[:, None] < 0) | (theirs < 0)
            costs = np.where(is_gap, 1 - np.square(share[:-1]).sum(), present[:, None] != theirs)
            distances += np.vstack([costs, np.zeros(len(theirs))])[np.where(rarest == i, -1, ids)]
        return distances


def _core_size(count: int) -> int:
    return max(round(CORE_SHARE * count), 2)


def _both(distances: Floats) -> Floats:
    in_core = distances[:, : _core_size(distances.shape[1])]
    return np.column_stack([_nearest(distances, _NEAR_IN_ALL), _nearest(in_core, _NEAR_IN_CORE)])


def _nearest(distances: Floats, share: float) -> Floats:
    """The mean of each row's smallest distances but the first, which may be from itself."""
    count = min(max(int(share * distances.shape[1]), 3), distances.shape[1])
    smallest = np.partition(distances, count - 1, axis=1)[:, :count]
    return np.asarray((smallest.sum(axis=1) - smallest.min(axis=1)) / (count - 1))

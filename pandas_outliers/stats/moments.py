"""Means and scatter of a matrix, in a form that merges across blocks and partitions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import ROUNDING, Floats, Ints
from ..lazy import cached_property
from ..parallel import blocks, in_threads

_CELLS_PER_BLOCK = 2**17
# Directions with a smaller share of the spread are redundant columns.
_RANK_TOLERANCE = 1e-10
# Of its scatter, the share that a column must have to itself for sums of squares to do.
_LEAST_OWN_SHARE, _NEAR_UNDERFLOW = 1e-2, 1e-200
# Larger values count as this, so that no difference or root of a sum of squares overflows.
_LARGEST = 1e300


@dataclass(frozen=True)
class Moments:
    """The mean of each level's rows, and the scatter around those means.

    The scatter is kept as a triangular root, R'R, which loses half as many digits as the sums of
    squares themselves would.
    """

    levels: Ints
    counts: Floats
    means: Floats
    root: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Moments":
        levels = np.zeros(len(rows), dtype=np.intp)
        return cls.merge(
            in_threads(
                lambda block: cls.of_block(rows[block], levels[block]),
                row_blocks(*rows.shape),
                uses_blas=True,
            )
        )

    @classmethod
    def of_block(cls, rows: Floats, levels: Ints, weights: Floats | None = None) -> "Moments":
        weights = np.ones(len(rows)) if weights is None else weights
        centred = np.clip(rows, -_LARGEST, _LARGEST, out=np.empty(rows.shape, order="F"))
        if len(levels) and levels.min() == levels.max():
            distinct, counts = levels[:1], weights.sum(keepdims=True)
            # Counting from the first row keeps a constant column exactly constant.
            means = centred[:1].copy()
            centred -= means
            shift = (weights / counts) @ centred
            centred -= shift
        else:
            distinct, first = np.unique(levels, return_index=True)
            ids = distinct.searchsorted(levels)
            counts = np.bincount(ids, weights).astype(float)
            means = centred[first]
            centred -= means[ids]
            shift = np.zeros(means.shape)
            np.add.at(shift, ids, centred * (weights / counts[ids])[:, None])
            centred -= shift[ids]
        if (weights != 1).any():
            centred *= np.sqrt(weights)[:, None]
        return cls(distinct, counts, means + shift, _root(centred))

    @classmethod
    def merge(cls, parts: Sequence["Moments"]) -> "Moments":
        if len(parts) == 1:
            return parts[0]
        between = cls.of_block(
            np.concatenate([part.means for part in parts]),
            np.concatenate([part.levels for part in parts]),
            np.concatenate([part.counts for part in parts]),
        )
        root = _root(np.concatenate([between.root, *(part.root for part in parts)]))
        return cls(between.levels, between.counts, between.means, root)

    @property
    def count(self) -> int:
        return int(self.counts.sum())

    def positions_of(self, levels: Ints) -> Ints:
        """Where each level stands in `self.levels`; an unseen one gets a neighbour's place."""
        return np.minimum(self.levels.searchsorted(levels), len(self.levels) - 1)

    def whitening(self, columns: slice = slice(None)) -> Floats:
        """A matrix that maps centred rows to uncorrelated parts of unit scatter.

        It has a column for each direction in which the rows vary by more than rounding.
        """
        root = self.root[:, columns]
        norms = np.hypot.reduce(root, axis=0, initial=0.0)
        noise = self.rounding[columns]
        varies = norms > noise
        _, sizes, directions = np.linalg.svd(root[:, varies] / norms[varies], full_matrices=False)
        # A direction's rounding error is that of the columns it is made of.
        keep = sizes > np.maximum(
            _RANK_TOLERANCE, np.abs(directions) @ (noise / np.maximum(norms, 1e-300))[varies]
        )
        whitening = np.zeros((len(norms), int(keep.sum())))
        whitening[varies] = directions[keep].T / sizes[keep] / norms[varies, None]
        return whitening

    @cached_property
    def rounding(self) -> Floats:
        """For each column, the root scatter that rounding alone would give it."""
        sizes = np.hypot.reduce(self.means * np.sqrt(self.counts)[:, None], axis=0, initial=0.0)
        rounding: Floats = ROUNDING * sizes
        return rounding


def row_blocks(count: int, width: int) -> list[slice]:
    """Blocks of a matrix that fit the cache, and are still much taller than wide."""
    return blocks(count, max(_CELLS_PER_BLOCK // max(width, 1), 8 * width))


def _root(rows: Floats) -> Floats:
    from scipy.linalg.lapack import dpotrf

    if not rows.size:
        return np.zeros((0, rows.shape[1]))
    # The sums of squares are several times faster, and as good where no column is near the others.
    if len(rows) > rows.shape[1]:
        with np.errstate(all="ignore"):
            root, failure = dpotrf(squares := rows.T @ rows)
            least = np.maximum(_LEAST_OWN_SHARE * squares.diagonal(), _NEAR_UNDERFLOW)
            if not failure and (np.square(root.diagonal()) > least).all():
                return np.asarray(root)
    return np.asarray(np.linalg.qr(rows, mode="r"))

"""Conditioning in a Gaussian: what some cells of a row say about the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..parallel import blocks

# The size of the largest temporary array: 16 MB.
_WORK_CELLS = 2_000_000
# Copying so many numbers takes as long as a few calls of NumPy.
_WORTH_A_CALL = 4_000

# A covariance costs the square of its width, and needs a few rows for each column.
_NARROWEST, _WIDEST, _ROWS_PER_COLUMN = 20, 200, 3
_FILL_ROUNDS, _ERROR_LEFT = 15, 0.01


class Prediction(NamedTuple):
    """Each block of each row, as predicted from the other blocks that the row has."""

    # Both shaped like the rows.
    mean: Floats
    variance: Floats
    # By row and block: how far the row's squared Mahalanobis distance falls without the block.
    own_part: Floats
    # By row: the squared Mahalanobis distance of the blocks that it has.
    squared_distance: Floats


class _Batch(NamedTuple):
    """Rows that lack equally many blocks, so that their linear systems can be stacked."""

    rows: Ints
    # By distinct pattern: the absent blocks, and their features.
    blocks: Ints
    features: Ints
    # Those features' lines of the whole precision.
    cross: Floats
    # Their own precision and covariance, given the rest of the row.
    precision: Floats
    covariance: Floats
    # By row: its pattern, in rising order.
    pattern: Ints

    def times(self, matrices: Floats, vectors: Floats) -> Floats:
        """Each row's vector times the matrix of its pattern."""
        if len(vectors) * matrices[0].size < _WORTH_A_CALL * len(matrices):
            return (matrices[self.pattern] @ vectors[..., None])[..., 0]
        parts = np.split(vectors[..., None], np.cumsum(np.bincount(self.pattern))[:-1])
        return np.concatenate(list(map(np.matmul, matrices, parts)))[..., 0]


@dataclass(frozen=True)
class Gaussian:
    """A multivariate normal distribution. Rows are shaped (rows, features), with NaN where absent.

    The features come in consecutive blocks of `width`, such as several codings of one column. A
    block is predicted as a whole, and is absent if any of its features is NaN. A row's results do
    not depend on the other rows, to the last digit.
    """

    mean: Floats
    # The inverse of the covariance.
    precision: Floats
    width: int = 1

    @classmethod
    def fit(cls, rows: Floats, ridge: float | Floats) -> "Gaussian":
        """From complete rows. The ridge is added to each variance."""
        mean = rows.mean(axis=0)
        centred = rows - mean
        covariance = centred.T @ centred / max(len(rows) - 1, 1)
        return cls(mean, np.linalg.inv(covariance + ridge * np.eye(len(mean))))

    def squared_distance(self, rows: Floats) -> Floats:
        """The squared Mahalanobis distance of complete rows."""
        centred = rows - self.mean
        squared: Floats = np.einsum("ij,ij->i", self._pull(centred), centred)
        return np.maximum(squared, 0)

    def fill(self, rows: Floats, noise: Floats | None = None) -> Floats:
        """Set each absent cell to its expected value, given the rest of its row.

        With standard normal `noise`, shaped like the rows, draw them at random instead.
        """
        absent, centred = self._centre(rows)
        incomplete = np.flatnonzero(absent.any(axis=1))
        filled = rows.copy()
        for batch in self._batches(absent[incomplete]):
            own = incomplete[batch.rows]
            at = own[:, None], batch.features[batch.pattern]
            push = -batch.times(batch.cross, centred[own])
            if noise is not None:
                # The covariance of exactly related columns is too ill-conditioned for a root.
                push += batch.times(np.linalg.cholesky(batch.precision), noise[at])
            filled[at] = self.mean[at[1]] + batch.times(batch.covariance, push)
        return filled

    def predict(self, rows: Floats) -> Prediction:
        """Predict every block, present or not, from the others that are present."""
        absent, centred = self._centre(rows)
        mean, variance = np.empty(rows.shape), np.empty(rows.shape)
        own_part, squared_distance = np.empty(absent.shape), np.empty(len(rows))
        for batch in self._batches(absent):
            filled, lacking = centred[batch.rows], batch.features[batch.pattern]
            at = np.arange(len(filled))[:, None], lacking
            filled[at] = -batch.times(batch.covariance, batch.times(batch.cross, filled))
            pull = self._pull(filled)
            pull[at] = 0
            by_block = pull.reshape(len(filled), -1, self.width)
            covariance = self._block_covariances(batch)
            residual = np.einsum("rbij,rbj->rbi", covariance.take(batch.pattern, axis=0), by_block)
            mean[batch.rows] = self.mean + filled - residual.reshape(filled.shape)
            variances = np.diagonal(covariance, axis1=2, axis2=3).reshape(len(covariance), -1)
            variance[batch.rows] = variances.take(batch.pattern, axis=0)
            own_part[batch.rows] = np.einsum("rbi,rbi->rb", residual, by_block)
            squared_distance[batch.rows] = np.einsum("rf,rf->r", filled, pull)
        return Prediction(mean, variance, own_part, squared_distance)

    def _centre(self, rows: Floats) -> tuple[Bools, Floats]:
        """The absent blocks, and the rows less the mean, with zeros in those blocks."""
        is_nan, centred = np.isnan(rows), np.subtract(rows, self.mean, order="C")
        absent = reduce(np.logical_or, (is_nan[:, i :: self.width] for i in range(self.width)))
        centred.reshape(*absent.shape, self.width)[absent] = 0
        return absent, centred

    def _pull(self, centred: Floats) -> Floats:
        # Row by row, because one large product rounds differently from batch to batch.
        return (np.ascontiguousarray(centred)[:, None, :] @ self.precision)[:, 0]

    def _block_covariances(self, batch: _Batch) -> Floats:
        """By pattern and block: its covariance given the other blocks that are present."""
        shape = (*batch.features.shape, len(self.mean) // self.width, self.width)
        transfer = (batch.covariance @ batch.cross).reshape(shape).transpose(0, 2, 1, 3)
        # The Schur complement is the precision of a model that never had the absent blocks.
        precision = diagonal_blocks(self.precision, self.width)
        precision = precision - batch.cross.reshape(shape).transpose(0, 2, 3, 1) @ transfer
        absent = np.arange(len(precision))[:, None], batch.blocks
        covariance, is_present = np.empty(precision.shape), np.ones(precision.shape[:2], bool)
        is_present[absent] = False
        own = precision[is_present]
        covariance[is_present] = 1 / own if self.width == 1 else np.linalg.inv(own)
        covariance[absent] = diagonal_blocks(batch.covariance, self.width)
        return covariance

    def _batches(self, absent: Bools) -> Iterator[_Batch]:
        rows, starts = _by_pattern(absent)
        counts = absent[rows[starts[:-1]]].sum(axis=1)
        for count, first, total in zip(*np.unique(counts, True, return_counts=True), strict=True):
            size = _WORK_CELLS // ((count + 1) * len(self.mean) * self.width)
            for part in blocks(total, size):
                edges = starts[first + part.start : first + part.stop + 1]
                gone = np.nonzero(absent[rows[edges[:-1]]])[1].reshape(len(edges) - 1, count)
                features = gone[..., None] * self.width + np.arange(self.width)
                features = features.reshape(len(gone), count * self.width)
                own = self.precision.take(features[:, :, None] * len(self.mean) + features[:, None])
                matrices = self.precision[features], own, np.linalg.inv(own)
                pattern = np.repeat(np.arange(len(gone)), np.diff(edges))
                yield _Batch(rows[edges[0] : edges[-1]], gone, features, *matrices, pattern)


def _by_pattern(absent: Bools) -> tuple[Ints, Ints]:
    """The rows in the order of how many blocks they lack, and which; and each pattern's start."""
    packed = np.packbits(absent, axis=1)
    rows = np.lexsort([*packed.T, absent.sum(axis=1, dtype=np.int16)])
    is_new = np.ones(len(rows) + 1, dtype=bool)
    is_new[1:-1] = np.diff(packed[rows], axis=0).any(axis=1)
    return rows, np.flatnonzero(is_new)


def diagonal_blocks(matrix: Floats, width: int) -> Floats:
    """The square blocks along the diagonal of a matrix, or of each matrix in a stack."""
    features = np.arange(matrix.shape[-1]).reshape(-1, width)
    return matrix[..., features[:, :, None], features[:, None, :]]


@dataclass(frozen=True)
class Panels:
    """Independent Gaussians for runs of neighbouring columns, which keep a wide table cheap.

    Most tables are a single run.
    """

    parts: list[tuple[slice, Gaussian]]

    @classmethod
    def fit(cls, rows: Floats, ridge: Floats) -> "Panels":
        """From complete rows, with a ridge for each column."""
        return cls([(run, Gaussian.fit(rows[:, run], ridge[run])) for run in runs(*rows.shape)])

    def distance(self, rows: Floats) -> Floats:
        """The Mahalanobis distance of complete rows."""
        return np.sqrt(sum(part.squared_distance(rows[:, run]) for run, part in self.parts))

    def predict(self, rows: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each cell, given the other cells that its row has."""
        found = [part.predict(rows[:, run]) for run, part in self.parts]
        return np.hstack([each.mean for each in found]), np.hstack(
            [each.variance for each in found]
        )

    def fill(self, rows: Floats) -> Floats:
        """Set each absent cell to its expected value."""
        if not np.isnan(rows).any():
            return rows
        return np.hstack([part.fill(rows[:, run]) for run, part in self.parts])


def runs(count: int, width: int) -> list[slice]:
    """The columns of each panel, for a model of so many rows."""
    size = int(np.clip(count // _ROWS_PER_COLUMN, _NARROWEST, _WIDEST))
    return blocks(width, size) if width else []


def complete(rows: Floats, ridge: Floats, rng: np.random.Generator) -> Floats:
    """Complete standardized rows by stochastic EM. Expected values would shrink the spread."""
    lacking = np.isnan(rows)
    if not lacking.any():
        return rows
    completed, at = rows.copy(), np.flatnonzero(lacking.any(axis=1))
    incomplete = rows[at]
    completed[lacking] = rng.standard_normal(np.count_nonzero(lacking))
    # Each round leaves about that share of the error which is missing in a column.
    rounds = np.log(_ERROR_LEFT) / np.log(min(lacking.mean(axis=0).max(), 0.9))
    for _ in range(min(int(rounds) + 2, _FILL_ROUNDS)):
        for run, part in Panels.fit(completed, ridge).parts:
            own = incomplete[:, run]
            completed[at, run] = part.fill(own, rng.standard_normal(own.shape))
    return completed

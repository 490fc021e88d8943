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
    # By distinct pattern: the absent blocks, their features, and those features'
    # covariance given the rest of the row.
    blocks: Ints
    features: Ints
    covariance: Floats
    # By row: its pattern.
    pattern: Ints

    def times(self, matrices: Floats, vectors: Floats) -> Floats:
        """Each row's vector times the matrix of its pattern."""
        if len(vectors) * matrices[0].size < _WORTH_A_CALL * len(matrices):
            return (matrices[self.pattern] @ vectors[..., None])[..., 0]
        products = np.empty(vectors.shape)
        ends = np.cumsum(np.bincount(self.pattern))[:-1]
        for matrix, own in zip(matrices, np.split(np.argsort(self.pattern), ends), strict=True):
            products[own] = (matrix @ vectors[own, :, None])[..., 0]
        return products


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
            values = self._expected_where_absent(centred[own], batch)
            if noise is not None:
                # The covariance of exactly related columns is too ill-conditioned for a root.
                lower = np.linalg.cholesky(self._system(batch.features))
                values += batch.times(np.linalg.inv(lower).swapaxes(1, 2), noise[at])
            filled[at] = self.mean[at[1]] + values
        return filled

    def predict(self, rows: Floats) -> Prediction:
        """Predict every block, present or not, from the others that are present."""
        absent, centred = self._centre(rows)
        mean, variance = np.empty(rows.shape), np.empty(rows.shape)
        own_part, squared_distance = np.empty(absent.shape), np.empty(len(rows))
        for batch in self._batches(absent):
            filled, lacking = centred[batch.rows], batch.features[batch.pattern]
            np.put_along_axis(filled, lacking, self._expected_where_absent(filled, batch), axis=1)
            pull = self._pull(filled)
            np.put_along_axis(pull, lacking, 0, axis=1)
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

    def _expected_where_absent(self, centred: Floats, batch: _Batch) -> Floats:
        lacking = batch.features[batch.pattern]
        if not lacking.size:
            return np.zeros(lacking.shape)
        pull = np.take_along_axis(self._pull(centred), lacking, axis=1)
        return -batch.times(batch.covariance, pull)

    def _block_covariances(self, batch: _Batch) -> Floats:
        """By pattern and block: its covariance given the other blocks that are present."""
        cross = self.precision[batch.features]
        shape = (*batch.features.shape, len(self.mean) // self.width, self.width)
        transfer = (batch.covariance @ cross).reshape(shape).transpose(0, 2, 1, 3)
        # The Schur complement is the precision of a model that never had the absent blocks.
        precision = diagonal_blocks(self.precision, self.width)
        precision = precision - cross.reshape(shape).transpose(0, 2, 3, 1) @ transfer
        absent = np.arange(len(cross))[:, None], batch.blocks
        precision[absent] = np.eye(self.width)
        covariance: Floats = 1 / precision if self.width == 1 else np.linalg.inv(precision)
        covariance[absent] = diagonal_blocks(batch.covariance, self.width)
        return covariance

    def _batches(self, absent: Bools) -> Iterator[_Batch]:
        counts = absent.sum(axis=1)
        for count in np.unique(counts):
            alike = np.flatnonzero(counts == count)
            packed = np.ascontiguousarray(np.packbits(absent[alike], axis=1))
            keys = packed.view(f"V{packed.shape[1]}")[:, 0]
            _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
            size = _WORK_CELLS // ((count + 1) * len(self.mean) * self.width)
            for part in blocks(len(first), size):
                at = np.flatnonzero((pattern >= part.start) & (pattern < part.stop))
                gone = np.nonzero(absent[alike[first[part]]])[1].reshape(len(first[part]), count)
                features = gone[..., None] * self.width + np.arange(self.width)
                features = features.reshape(len(gone), count * self.width)
                covariance = np.linalg.inv(self._system(features))
                yield _Batch(alike[at], gone, features, covariance, pattern[at] - part.start)

    def _system(self, features: Ints) -> Floats:
        """For each pattern of absent features, their precision given the rest of the row."""
        return self.precision[features[:, :, None], features[:, None, :]]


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

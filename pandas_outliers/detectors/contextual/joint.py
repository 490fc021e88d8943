"""One covariance of all bases, which holds the regression of any column on any set of others.

Features are (blocks, N_BASES, rows): a block per numeric column, then those of the categories.
The rows come last, so that each step works on long stretches of memory.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...parallel import CACHED_VALUES, blocks
from ...stats.gaussian import Gaussian, diagonal_blocks
from .features import N_BASES

RIDGE = 1.0  # times features per row, times the variance left unexplained
RIDGE_ROUNDS = 4
MIN_RIDGE = 1e-8
ODDNESS_PRIOR = 4  # steadies the oddness of a row with few cells
MAX_ODDNESS = 9  # or else two wrong cells would excuse each other
MAX_LEVERAGE = 0.95
MIN_GAIN = 0.05  # the share of variance that a predictor must explain to be named


class Joint(NamedTuple):
    gaussian: Gaussian
    # For complete rows, which are most: the map from centred features to their residuals, and a
    # square root of each block's covariance.
    to_residual: Floats
    roots: Floats
    least_variance: Floats  # of each feature, in a complete row
    usual: Floats  # each block's average part in a row's squared Mahalanobis distance
    n_rows: int

    def predict(
        self, features: Floats, absent: Bools, is_learned: Bools, wanted: Ints
    ) -> tuple[Floats, Floats, Floats]:
        """The mean and variance of the wanted features, each given the other blocks of its row.

        `wanted` is (blocks, k) for the first blocks, and the results are (blocks, k, rows).
        Absent blocks are not used. A row that `is_learned` from is predicted as if
        left out; the third array has the means without that correction.
        """
        flat, own = flattened(features), slice(len(wanted))
        actual = flat[wanted]
        fitted, variance = np.empty((2, *actual.shape))
        distance = np.empty(absent[own].shape)  # squared Mahalanobis, of the row without each block
        variance[:] = self.least_variance[wanted, None]
        incomplete = np.flatnonzero(absent.any(axis=0))
        if len(incomplete) < flat.shape[1]:
            for rows in blocks(flat.shape[1], CACHED_VALUES // len(flat)):
                residual, distance[:, rows] = self._residuals(flat[:, rows], wanted)
                np.subtract(actual[..., rows], residual, out=fitted[..., rows])
        if len(incomplete):
            found = self.gaussian.predict(_as_rows(features, absent, incomplete))
            fitted[..., incomplete] = found.mean.T[wanted]
            variance[..., incomplete] = found.variance.T[wanted]
            distance[:, incomplete] = found.squared_distance - found.own_part.T[own]
        distance, mean = np.maximum(distance, 0), fitted
        if is_learned.any():
            # Leaving a row out divides its residuals by one minus its leverage.
            leverage = np.minimum(distance / self.n_rows, MAX_LEVERAGE) * is_learned
            residual = np.where(absent[own, None], 0, actual - fitted)
            mean = fitted - residual * (leverage / (1 - leverage))[:, None]
            distance /= 1 - leverage
        # Predictions are less sure where the rest of the row is odd, or far from any seen.
        present = ~absent * self.usual[:, None]
        rest = present.sum(axis=0) - present[own]
        oddness = np.minimum((ODDNESS_PRIOR + distance) / (ODDNESS_PRIOR + rest), MAX_ODDNESS)
        variance *= (np.sqrt(oddness) + distance / self.n_rows)[:, None]
        return mean, np.maximum(variance, MIN_RIDGE, out=variance), fitted

    def _residuals(self, flat: Floats, wanted: Ints) -> tuple[Floats, Floats]:
        """Of complete rows. Also gives each row's squared distance without each wanted block."""
        centred, roots = flat - self.gaussian.mean[:, None], self.roots[: len(wanted)]
        pull = self.gaussian.precision @ centred
        white = roots.swapaxes(1, 2) @ pull.reshape(len(self.roots), N_BASES, -1)[: len(wanted)]
        distance = np.einsum("fr,fr->r", centred, pull) - np.einsum("bir,bir->br", white, white)
        return roots.reshape(-1, N_BASES)[wanted] @ white, distance

    def most_telling(self, basis: Ints, owner: Ints) -> list[list[int]]:
        """For each numeric column, the one or two others that move its prediction most."""
        spreads = diagonal_blocks(np.linalg.inv(self.gaussian.precision), N_BASES)
        by_chance = min(2 * len(self.to_residual) / self.n_rows, 0.4)
        chosen = []
        for column, own in enumerate(basis):
            feature = column * N_BASES + own
            weight = self.to_residual[:, feature].reshape(-1, N_BASES)
            pull = np.bincount(owner, np.einsum("bi,bij,bj->b", weight, spreads, weight))
            pull[column] = 0
            explained = 1 - self.least_variance[feature] / spreads[column, own, own]
            best = np.argsort(-pull)[: 2 if explained > MIN_GAIN + by_chance else 0]
            chosen.append([int(i) for i in best if pull[i] > MIN_GAIN * pull.max()])
        return chosen

    def draw(self, features: Floats, absent: Bools, rows: Ints, noise: Floats) -> Floats:
        """Some rows with absent blocks filled at random. Means alone would fake tight relations."""
        filled = self.gaussian.fill(_as_rows(features, absent, rows), noise)
        return filled.T.reshape(len(features), N_BASES, len(rows))


def learn_joint(features: Floats) -> Joint:
    """Each basis's ridge follows its own residual variance, so exact relations stay exact."""
    k, n = (flat := flattened(features)).shape
    centred = flat - (mean := flat.mean(axis=1))[:, None]
    covariance = centred @ centred.T / n
    unexplained = np.ones(k)
    for _ in range(RIDGE_ROUNDS):
        ridge = RIDGE * k / n * unexplained + MIN_RIDGE
        precision = np.linalg.inv(covariance + np.diag(ridge))
        precision = (precision + precision.T) / 2
        by_block, own = precision.reshape(-1, N_BASES, k), diagonal_blocks(precision, N_BASES)
        weights = np.linalg.solve(own, by_block).reshape(k, k)
        freedom = max(1 - (k - np.diag(precision) @ ridge) / n, 0.1)
        unexplained = np.clip(((weights @ covariance) * weights).sum(axis=1) / freedom**2, 0, 1)
    return Joint(
        Gaussian(mean, precision, N_BASES),
        weights.T,
        np.linalg.inv(np.linalg.cholesky(own)).swapaxes(1, 2),
        np.diagonal(np.linalg.inv(own), axis1=1, axis2=2).ravel(),
        (precision * covariance).reshape(len(own), -1).sum(axis=1),
        n,
    )


def flattened(features: Floats) -> Floats:
    """As (features, rows)."""
    return features.reshape(len(features) * N_BASES, features.shape[-1])


def _as_rows(features: Floats, absent: Bools, rows: Ints) -> Floats:
    """Some rows as a Gaussian takes them. One NaN marks a block as absent."""
    some = features.take(rows, axis=-1)
    np.copyto(some[:, 0], np.nan, where=absent.take(rows, axis=-1))
    return flattened(some).T

"""Least squares from moments, and what it says of each row."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import ROUNDING, Bools, Floats, Ints, Rows
from ..errors import TooFewRows
from ..lazy import cached_property
from ..parallel import in_threads
from .moments import Moments, row_blocks

_FULL_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True)
class Observations:
    """The rows of a regression.

    The factor with the most levels gets no dummies: each of its levels has an intercept of its
    own, which is the same model at a cost that ignores the number of levels.
    """

    numbers: list[Floats]
    # The codes of the other factors (-1 where unknown), each with its number of levels.
    factors: list[tuple[Ints, int]]
    levels: Ints
    response: Floats

    @property
    def width(self) -> int:
        return len(self.numbers) + sum(count for _, count in self.factors) + 1

    def take(self, rows: Rows) -> "Observations":
        return Observations(
            [column[rows] for column in self.numbers],
            [(codes[rows], count) for codes, count in self.factors],
            self.levels[rows],
            self.response[rows],
        )

    def matrix(self) -> Floats:
        """The numbers, the dummies and last the response."""
        matrix = np.zeros((len(self.levels), self.width), order="F")
        for i, column in enumerate(self.numbers):
            matrix[:, i] = column
        start = len(self.numbers)
        for codes, count in self.factors:
            matrix[np.arange(len(codes)), start + codes] = 1
            start += count
        matrix[:, -1] = self.response
        return matrix

    def moments(self) -> Moments:
        def of_block(block: slice) -> Moments:
            return Moments.of_block(self.take(block).matrix(), self.levels[block])

        blocks = row_blocks(len(self.levels), self.width)
        return Moments.merge(in_threads(of_block, blocks, uses_blas=True))


@dataclass(frozen=True)
class LinearFit:
    moments: Moments
    whitening: Floats
    slopes: Floats
    # The residual sum of squares; zero where the fit is exact but for rounding.
    scatter: float
    # What rounding alone can leave of a residual.
    rounding: float
    # The rows that have a studentized residual, for the Bonferroni test.
    tests: int

    @classmethod
    def of(cls, moments: Moments) -> "LinearFit":
        whitening = moments.whitening(slice(-1))
        predictors, response = moments.root[:, :-1], moments.root[:, -1]
        slopes = whitening @ ((predictors @ whitening).T @ response)
        left = float(np.hypot.reduce(response - predictors @ slopes, initial=0.0))
        errors = moments.rounding() + ROUNDING * np.hypot.reduce(moments.root, axis=0, initial=0.0)
        rounding = float(errors @ np.append(np.abs(slopes), 1))
        scatter = min(left, 1e150) ** 2 if left > rounding else 0.0
        fit = cls(moments, whitening, slopes, scatter, rounding, moments.count)
        if fit.freedom < 2:
            raise TooFewRows(
                f"The regression has too few rows: {fit.n} complete ones for {fit.p} parameters. "
                "It needs two more rows than parameters. Name fewer predictors with columns=."
            )
        return fit

    @property
    def n(self) -> int:
        return self.moments.count

    @property
    def p(self) -> int:
        return len(self.moments.levels) + int(self.whitening.shape[1])

    @property
    def freedom(self) -> int:
        return self.n - self.p

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.scatter / self.freedom))

    def with_tests(self, tests: int) -> "LinearFit":
        return replace(self, tests=tests)

    def influence(self, rows: Observations) -> "Influence":
        """Of complete, finite rows. A row with a level that the fit never saw gets NaN."""
        blocks = row_blocks(len(rows.levels), rows.width)
        parts = in_threads(lambda block: self._predict(rows.take(block)), blocks, uses_blas=True)
        residual, leverage = np.concatenate(parts, axis=1)
        return Influence(self, rows.response - residual, residual, leverage)

    def _predict(self, rows: Observations) -> Floats:
        moments, matrix = self.moments, rows.matrix()
        level = np.searchsorted(moments.levels, rows.levels).clip(max=len(moments.levels) - 1)
        dummies = slice(len(rows.numbers), -1)
        unseen_dummy = matrix[:, dummies][:, ~moments.means[:, dummies].any(axis=0)].any(axis=1)
        matrix -= moments.means if len(moments.levels) == 1 else moments.means[level]
        whitened = matrix[:, :-1] @ self.whitening
        leverage = 1 / moments.counts[level] + np.einsum("ij,ij->i", whitened, whitened)
        result = np.stack([matrix @ np.append(-self.slopes, 1), leverage])
        result[:, (moments.levels[level] != rows.levels) | unseen_dummy] = np.nan
        return result


@dataclass(frozen=True)
class Influence:
    """The usual diagnostics, signed, each computed when asked for."""

    fit: LinearFit
    fitted: Floats
    residual: Floats
    leverage: Floats

    def with_own_tests(self) -> "Influence":
        """For the rows that were fitted: count those that the Bonferroni test covers."""
        return replace(self, fit=self.fit.with_tests(int(self.is_testable.sum())))

    @cached_property
    def standardized(self) -> Floats:
        if self.fit.scatter:
            return self.residual / self.fit.sigma
        is_off = np.abs(self.residual) > self.fit.rounding
        return np.where(is_off, np.copysign(np.inf, self.residual), self.residual * 0)

    @cached_property
    def is_testable(self) -> Bools:
        """False for a row that the fit passes through whatever its value."""
        return self.leverage < _FULL_LEVERAGE

    @cached_property
    def slack(self) -> Floats:
        return np.where(self.is_testable, 1 - self.leverage, np.nan)

    @cached_property
    def studentized_internal(self) -> Floats:
        return self.standardized / np.sqrt(self.slack)

    @cached_property
    def studentized(self) -> Floats:
        freedom, internal = self.fit.freedom, self.studentized_internal
        return internal * np.sqrt((freedom - 1) / np.maximum(freedom - internal**2, ROUNDING))

    @cached_property
    def cooks(self) -> Floats:
        return self.studentized_internal**2 * self.leverage / (self.slack * self.fit.p)

    @cached_property
    def cooks_p(self) -> Floats:
        from scipy.special import fdtrc

        return np.asarray(fdtrc(self.fit.p, self.fit.freedom, self.cooks))

    @cached_property
    def dffits(self) -> Floats:
        return self.studentized * np.sqrt(self.leverage / self.slack)

    @cached_property
    def p(self) -> Floats:
        from scipy.special import stdtr

        return np.asarray(2 * stdtr(self.fit.freedom - 1, -np.abs(self.studentized)))

    @cached_property
    def p_bonferroni(self) -> Floats:
        return np.minimum(self.p * self.fit.tests, 1)

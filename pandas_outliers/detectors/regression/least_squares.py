"""Least squares from moments, and what the fit says of each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import ROUNDING, Bools, Floats, Ints, Rows
from ...errors import TooFewRows
from ...lazy import cached_property
from ...parallel import in_threads
from ...stats.moments import Moments, row_blocks

# Above this, subtracting a share from 1 leaves too few digits.
NEARLY_ALL = 1 - 1e-8

# More wild rows than this come from rare levels, which a refit cannot help.
_MOST_REFITS = 50


class Dummies(NamedTuple):
    """A column per level, in which each row fills only that of its own level."""

    ids: Ints
    width: int
    # What a row holds there: 1, or the number that the levels are multiplied by.
    values: Floats

    def take(self, rows: Rows) -> "Dummies":
        return Dummies(self.ids[rows], self.width, self.values[rows])

    @classmethod
    def concat(cls, parts: Sequence["Dummies"]) -> "Dummies":
        ids, widths, values = zip(*parts, strict=True)
        return cls(np.concatenate(ids), widths[0], np.concatenate(values))


@dataclass(frozen=True)
class Observations:
    """The rows of a regression.

    The factor with the most levels gets no dummies: each of its `levels` has an intercept of its
    own, which is the same model at a cost that ignores the number of levels.
    """

    numbers: list[Floats]
    dummies: list[Dummies]
    levels: Ints
    response: Floats

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def width(self) -> int:
        return len(self.numbers) + sum(each.width for each in self.dummies) + 1

    def take(self, rows: Rows) -> "Observations":
        return Observations(
            [column[rows] for column in self.numbers],
            [each.take(rows) for each in self.dummies],
            self.levels[rows],
            self.response[rows],
        )

    def matrix(self) -> Floats:
        """The numbers, the dummies and last the response."""
        matrix = (np.zeros if self.dummies else np.empty)((len(self), self.width), order="F")
        for i, column in enumerate(self.numbers):
            matrix[:, i] = column
        start = len(self.numbers)
        for ids, width, values in self.dummies:
            matrix[np.arange(len(ids)), start + ids] = values
            start += width
        matrix[:, -1] = self.response
        return matrix

    @classmethod
    def concat(cls, parts: Sequence["Observations"]) -> "Observations":
        return cls(
            [np.concatenate(each) for each in zip(*(part.numbers for part in parts), strict=True)],
            [Dummies.concat(each) for each in zip(*(part.dummies for part in parts), strict=True)],
            np.concatenate([part.levels for part in parts]),
            np.concatenate([part.response for part in parts]),
        )

    def moments(self, weights: Floats | None = None) -> Moments:
        """Of all rows, or under weights above zero."""

        def of_block(block: slice) -> Moments:
            own = None if weights is None else weights[block]
            return Moments.of_block(self.take(block).matrix(), self.levels[block], own)

        blocks = row_blocks(len(self), self.width)
        return Moments.merge(in_threads(of_block, blocks, uses_blas=True))


class Refit(NamedTuple):
    """The figures of a wild row, from a fit without it."""

    row: Floats
    residual: float
    slack: float
    expected: float
    sigma: float


@dataclass(frozen=True)
class Influence:
    """The usual diagnostics, signed, each computed when asked for."""

    fit: "LinearFit"
    response: Floats
    residual: Floats
    leverage: Floats
    # 1 - leverage; NaN for a row that the fit passes through whatever its value.
    slack: Floats
    refits: Sequence[tuple[Ints, Refit]] = ()

    @cached_property
    def is_wild(self) -> Bools:
        """The rows that hold nearly all of a direction's leverage, or of the residuals' scatter."""
        fit = self.fit
        if fit.freedom <= 2 or not fit.sigma:
            return np.isnan(self.slack)
        return ~(np.square(self.studentized_internal) < NEARLY_ALL * fit.freedom)

    @cached_property
    def without_own_row(self) -> tuple[Floats, Floats]:
        """What the fit without each row predicts for it, and that fit's sigma."""
        fit = self.fit
        expected = self.response - self.residual / self.slack
        left = np.maximum(fit.freedom - np.square(self.studentized_internal), 0)
        sigma = fit.sigma * np.sqrt(left / (fit.freedom - 1))
        for rows, refit in self.refits:
            expected[rows], sigma[rows] = refit.expected, refit.sigma
        return expected, sigma

    @cached_property
    def fitted(self) -> Floats:
        return self.response - self.residual

    @cached_property
    def standardized(self) -> Floats:
        if self.fit.sigma:
            return self.residual / self.fit.sigma
        is_off = np.abs(self.residual) > self.fit.rounding
        return np.where(is_off, np.copysign(np.inf, self.residual), self.residual * 0)

    @cached_property
    def studentized_internal(self) -> Floats:
        return self.standardized / np.sqrt(self.slack)

    @cached_property
    def studentized(self) -> Floats:
        freedom, internal = self.fit.freedom, self.studentized_internal
        external = internal * np.sqrt((freedom - 1) / np.maximum(freedom - internal**2, ROUNDING))
        for rows, refit in self.refits:
            if refit.sigma:
                external[rows] = refit.residual / refit.sigma / np.sqrt(refit.slack)
        return external

    @cached_property
    def cooks(self) -> Floats:
        return np.square(self.standardized / self.slack) * self.leverage / self.fit.p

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


class Outside(Influence):
    """Of rows that the fit is already without."""

    @cached_property
    def without_own_row(self) -> tuple[Floats, Floats]:
        return self.fitted, np.full(len(self.response), self.fit.sigma)


def solve(moments: Moments) -> tuple[Floats, Floats]:
    """The predictors' whitening and slopes. Redundant predictors share theirs."""
    whitening = moments.whitening(slice(-1))
    predictors, response = moments.root[:, :-1], moments.root[:, -1]
    return whitening, whitening @ ((predictors @ whitening).T @ response)


class Pinned(NamedTuple):
    """Rows split into those whose figures take a refit, and the others."""

    rows: Observations
    others: Moments
    # Rows that are alone in their level count among the others, since a refit cannot help them.
    alone: int

    @classmethod
    def merge(cls, parts: Sequence["Pinned"]) -> "Pinned":
        rows = Observations.concat([part.rows for part in parts])
        return cls(
            rows, Moments.merge([part.others for part in parts]), sum(p.alone for p in parts)
        )


@dataclass(frozen=True)
class LinearFit:
    """A plane for each level of the largest factor, all with the same slopes."""

    moments: Moments
    whitening: Floats
    # For each level, a point of its plane: the predictors, and last the response.
    centres: Floats
    slopes: Floats
    # The residuals' standard deviation; zero where the fit is exact but for rounding.
    sigma: float
    # What rounding alone can leave of a residual.
    rounding: float
    # The rows that have a studentized residual, for the Bonferroni test.
    tests: int
    refitted: tuple[Refit, ...] = ()

    @classmethod
    def of(cls, moments: Moments) -> "LinearFit":
        whitening, slopes = solve(moments)
        left = float(np.hypot.reduce(moments.root @ np.append(-slopes, 1), initial=0.0))
        errors = moments.rounding + ROUNDING * np.hypot.reduce(moments.root, axis=0, initial=0.0)
        rounding = float(errors @ np.append(np.abs(slopes), 1))
        fit = cls(moments, whitening, moments.means, slopes, 0.0, rounding, moments.count)
        if fit.freedom < 2:
            raise TooFewRows(
                f"The regression has too few rows: {fit.n} complete ones for {fit.p} parameters. "
                "It needs two more rows than parameters. Name fewer predictors with columns=."
            )
        return replace(fit, sigma=left / np.sqrt(fit.freedom)) if left > rounding else fit

    @cached_property
    def n(self) -> int:
        return self.moments.count

    @property
    def p(self) -> int:
        return len(self.moments.levels) + int(self.whitening.shape[1])

    @property
    def freedom(self) -> int:
        return self.n - self.p

    def settle(self, split: Pinned) -> "LinearFit":
        """Find the figures that rounding would spoil, by fitting without each of those rows.

        A wild cell gives them; a row that alone determines a parameter has none.
        """
        pinned = split.rows
        count, refitted = len(pinned), []
        for i in range(count if count <= _MOST_REFITS and self.freedom > 2 else 0):
            row, rest = pinned.take(slice(i, i + 1)), pinned.take(np.delete(np.arange(count), i))
            without = LinearFit.of(Moments.merge([rest.moments(), split.others]))
            if without.p == self.p:
                seen = without.influence(row)
                slack, expected = 1 / (1 + seen.leverage[0]), without.on_plane(row).fitted[0]
                residual = seen.residual[0] * slack
                refitted.append(Refit(row.matrix()[0], residual, slack, expected, without.sigma))
        untested = split.alone + count - len(refitted)
        return replace(self, tests=self.n - untested, refitted=tuple(refitted))

    def influence(self, rows: Observations) -> Influence:
        """Of complete, finite rows. A row with a level that the fit never saw gets NaN."""
        residual, leverage, slack = np.empty((3, len(rows)))

        def predict(block: slice) -> None:
            residual[block], leverage[block] = self._predict(rows.take(block))
            slack[block] = np.where(leverage[block] < NEARLY_ALL, 1 - leverage[block], np.nan)

        in_threads(predict, row_blocks(len(rows), rows.width), uses_blas=True)
        refits = []
        if self.refitted:
            wild = np.flatnonzero(Influence(self, rows.response, residual, leverage, slack).is_wild)
            for refit in self.refitted:
                same = wild[(rows.take(wild).matrix() == refit.row).all(axis=1)]
                residual[same], slack[same] = refit.residual, refit.slack
                refits.append((same, refit))
        return Influence(self, rows.response, residual, leverage, slack, refits)

    def on_plane(self, rows: Observations) -> Influence:
        """Of rows that were not fitted, as if each one's response were its fitted value."""
        zeros = np.zeros(len(rows))
        at_zero = self.influence(replace(rows, response=zeros))
        leverage = at_zero.leverage
        return Outside(self, -at_zero.residual, zeros, leverage, 1 / (1 + leverage))

    def pinned(self, rows: Observations, influence: Influence) -> Pinned:
        """Split some or all of the rows that were fitted."""
        is_pinned = influence.is_wild
        is_alone = self.moments.counts[self.moments.positions_of(rows.levels)] == 1
        others = rows.take(np.flatnonzero(~is_pinned | is_alone)).moments()
        return Pinned(rows.take(np.flatnonzero(is_pinned & ~is_alone)), others, int(is_alone.sum()))

    def _predict(self, rows: Observations) -> tuple[Floats, Floats]:
        moments, matrix = self.moments, rows.matrix()
        level = moments.positions_of(rows.levels) if len(moments.levels) > 1 else 0
        is_unseen = moments.levels[level] != rows.levels
        if rows.dummies:
            dummies = slice(len(rows.numbers), -1)
            is_seen = moments.means[:, dummies].any(axis=0) | moments.root[:, dummies].any(axis=0)
            is_unseen |= matrix[:, dummies][:, ~is_seen].any(axis=1)
        matrix -= self.centres[level]
        whitened = (self.whitening.T @ matrix[:, :-1].T).T
        if self.centres is not moments.means:
            whitened += ((self.centres - moments.means)[:, :-1] @ self.whitening)[level]
        leverage = 1 / moments.counts[level] + np.einsum("ij,ij->i", whitened, whitened)
        residual = matrix[:, -1] - matrix[:, :-1] @ self.slopes
        residual[is_unseen] = leverage[is_unseen] = np.nan
        return residual, leverage

"""Predict each number from the trusted cells of its row, and learn the usual size of the errors."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...stats.blame import ODD_SCORE, set_aside
from ...stats.spreads import quantile
from .features import N_BASES, Bases, has_few_levels, is_common
from .joint import Joint, flattened

BIN_ROWS = 40
MAX_BINS = 12
BIN_QUANTILE = 0.9
TAIL_QUANTILES = (0.9, 0.97)  # the wider reading wins, which gives heavy tails more room
TAIL_ROWS = 4  # rows that stay beyond any quantile used, since they may be the wrong ones
BIN_PRIOR_ROWS = 50  # a bin of this size counts as much as the whole column
SIDE_PRIOR_ROWS = 200  # with fewer rows, the two sides mostly share one spread
MIN_FACTOR = 1e-3
TAIL_RATIOS = (3.8, 4.6)  # light and heavy: the 99% point of the errors' sizes over their median
TAIL_POWERS = (0.95, 0.85)

WEAK = 0.35  # a prediction is weak if it leaves more than this share of the column's spread
LIMIT_SCORE = 5.0  # the least score of a value at its column's limit
MAX_BLAMED = 4  # per row, besides the wild cells
ABSURD = 30.0  # cells that score this high are wrong even if they agree, as in a row of -999
STEP_SHARE = 0.3  # the least spread, in recorded steps: being one step off is rounding

GLANCE_STEPS, GLANCE_STEP = 256, 1 / 40  # to each side, and in standard deviations

CHOICE_ROWS = 1_500  # enough to choose among four bases
MIN_SPREAD = 1e-3  # in standard deviations of the column: finer differences are rounding
BASIS_FREEDOM = 8  # bases compete on the likelihood of Student's t
TIED_SCORE = 2.5  # in a mostly tied column, three in four of the other values score below this
# In a column of few levels, each common level's cells score below this, but for a few wrong ones.
LEVEL_SCORE = 3.5
WRONG_SHARE, WRONG_ROWS = 0.05, 3


class Spread(NamedTuple):
    """Factors on the joint model's standard deviation, by predicted size and by side."""

    knots: Floats
    factors: Floats
    tails: Floats
    power: float  # on small spreads: heavy tails reach further the tighter the relation is

    def sides(self, mean: Floats) -> Floats:
        """The factors below and above each prediction, as (2, rows)."""
        return np.outer(self.tails, np.interp(mean, self.knots, self.factors))


def learn_spreads(means: Floats, errors: Floats) -> tuple[list[Spread], Floats]:
    """For each line of fitted values, and of out-of-sample errors in the model's deviations.

    Out-of-sample predictions would not do: they sort the rows of one level by their own errors.
    Also gives the factor of each cell, between its two sides.
    """
    n, means, sizes = means.shape[1], means.round(6), np.abs(errors)
    n_bins = min(max(n // BIN_ROWS, 1), MAX_BINS)
    width = n // n_bins
    starts = np.arange(n_bins) * (n - width) // max(n_bins - 1, 1)
    # The row's position breaks ties, as a stable sort would, which is several times slower.
    order = np.argsort(means + np.arange(n) * (1e-7 / n)) + n * np.arange(len(means))[:, None]
    bins = order.take(starts[:, None] + np.arange(width), axis=1)
    trust = n / (n + BIN_PRIOR_ROWS * n_bins)
    factors = trust * quantile(sizes.take(bins), BIN_QUANTILE)
    factors += (1 - trust) * quantile(sizes, [BIN_QUANTILE])
    curves = list(map(_curve, means.take(bins[..., width // 2]), factors))

    own = np.array([np.interp(mean, *curve) for mean, curve in zip(means, curves, strict=True)])
    tails, powers = _tails(errors / own)
    spreads = [Spread(*curve, *rest) for curve, *rest in zip(curves, tails, powers, strict=True)]
    return spreads, own * tails.mean(axis=1, keepdims=True)


def _curve(knots: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """Bins that share a prediction, as under a lone category, become one knot."""
    if not (knots[1:] > knots[:-1]).all():
        knots, which = np.unique(knots, return_inverse=True)
        factors = np.bincount(which, factors) / np.bincount(which)
    return knots, factors + MIN_FACTOR


def _tails(errors: Floats) -> tuple[Floats, Floats]:
    """For each line of errors over their spreads: the factors of its two sides, and its power."""
    n = errors.shape[1]
    levels = np.minimum(TAIL_QUANTILES, max(1 - TAIL_ROWS / n, 0.8))
    normal = np.array([NormalDist().inv_cdf(level) for level in levels])
    sizes = quantile(np.abs(errors), [0.5, 0.99, *(2 * levels - 1)])
    both = (sizes[:, 2:] / normal).max(axis=1, keepdims=True)
    each = (quantile(errors, [1 - levels, levels]) * [[-1], [1]] / normal).max(axis=2)
    trust = n / (n + SIDE_PRIOR_ROWS)
    tails = np.maximum(trust * each + (1 - trust) * both, both / 2)
    powers = np.interp(sizes[:, 1] / np.maximum(sizes[:, 0], MIN_FACTOR), TAIL_RATIOS, TAIL_POWERS)
    return tails * (1 + TAIL_ROWS / n), powers


class Batch(NamedTuple):
    """Some rows to predict."""

    features: Floats
    is_learned: Bools  # the rows that the joint model has learned from

    def take(self, rows: Ints) -> "Batch":
        return Batch(self.features.take(rows, axis=-1), self.is_learned[rows])

    def absent(self, aside: Bools) -> Bools:
        """By block and row: whether it is missing, or its cell is set aside."""
        absent: Bools = np.isnan(self.features[:, 0])
        absent[: aside.shape[1]] |= aside.T
        return absent


class Expectation(NamedTuple):
    """Arrays of (rows, numeric columns), each column on the basis on which it is judged."""

    actual: Floats
    mean: Floats
    below: Floats
    above: Floats
    least: Floats  # the floor under both spreads

    def errors(self) -> Floats:
        residual = self.actual - self.mean
        return residual / np.where(residual < 0, self.below, self.above)

    def sizes(self) -> Floats:
        """Of the errors. Both quotients cost less than a choice between them."""
        residual = self.actual - self.mean
        sizes: Floats = np.abs(np.maximum(residual / self.above, -residual / self.below))
        return sizes

    def scores(self) -> Floats:
        """The sizes of the errors, and 0 for a missing cell."""
        scores: Floats = np.fmax(self.sizes(), 0)
        return scores

    def take(self, rows: Ints) -> "Expectation":
        return Expectation(*(field[rows] for field in self))

    def put(self, rows: Ints, other: "Expectation") -> None:
        for field, new in zip(self, other, strict=True):
            field[rows] = new


class Predictor(NamedTuple):
    bases: Bases
    joint: Joint
    basis: Ints  # the one on which each column is judged
    spreads: tuple[Spread, ...]
    floor: Floats
    # The range of each column's expected values, and that of its bounds. Only weak predictions
    # have them, so that one wild cell cannot excuse another.
    limits: Floats

    @property
    def wanted(self) -> Ints:
        """For each numeric column, the feature on which it is judged."""
        return np.arange(len(self.basis)) * N_BASES + self.basis

    def forecast(self, batch: Batch, aside: Bools) -> Expectation:
        features, absent, wanted = batch.features, batch.absent(aside), self.wanted
        mean, variance, _ = self.joint.predict(features, absent, batch.is_learned, wanted[:, None])
        return self.spread_out(flattened(features)[wanted].T, mean[:, 0].T, variance[:, 0].T)

    def spread_out(self, actual: Floats, mean: Floats, variance: Floats) -> Expectation:
        """From the joint model's predictions, with the spreads that their errors have shown."""
        sides = [spread.sides(means) for spread, means in zip(self.spreads, mean.T, strict=True)]
        factor = np.stack(sides, axis=1).swapaxes(1, 2) ** 2
        # A factor learned on tight predictions must not shrink the doubt that a missing cell adds.
        doubt = np.maximum(variance - self.joint.least_variance[self.wanted], 0)
        spread = np.sqrt(factor * variance + np.maximum(1 - factor, 0) * doubt)
        step = self.bases.step * self.bases.slope_at(mean, self.basis)
        least = np.maximum(STEP_SHARE * step, self.floor)
        loosened = spread ** np.array([each.power for each in self.spreads])
        return self.limited(actual, mean, np.maximum(spread, loosened), least)

    def limited(self, actual: Floats, mean: Floats, spreads: Floats, least: Floats) -> Expectation:
        mean = np.clip(mean, self.limits[0], self.limits[1])
        widest = np.abs(self.limits[2:, None] - mean) / LIMIT_SCORE
        below, above = np.maximum(np.minimum(spreads, widest), least)
        return Expectation(actual, mean, below, above, least)

    def blame(
        self, batch: Batch, wild: Bools, known: tuple[Bools, Expectation] | None = None
    ) -> tuple[Bools, Expectation]:
        """The cells to set aside, and every cell's forecast from the others.

        `known` is a forecast with other cells aside, which is revised in place.
        """
        aside, forecast = known or (wild, self.forecast(batch, wild))
        aside = aside.copy()
        scores = forecast.scores()
        trials: list[tuple[Ints, Bools, Expectation]] = []

        def scores_without(rows: Ints, cells: Bools) -> Floats:
            trials.append((rows, cells, new := self.forecast(batch.take(rows), cells)))
            return new.scores()

        def record(rows: Ints, cells: Bools, new: Expectation) -> None:
            aside[rows], scores[rows] = cells, new.scores()
            forecast.put(rows, new)

        def update(rows: Ints, cells: Bools) -> None:
            if (is_new := (cells != aside[rows]).any(axis=1)).any():
                rows, cells = rows[is_new], cells[is_new]
                record(rows, cells, self.forecast(batch.take(rows), cells))

        def trust_those_that_fit(rows: Ints) -> None:
            """Best first, since each one changes what the others are predicted from."""
            while len(rows := rows[(aside[rows] & (scores[rows] <= ODD_SCORE)).any(axis=1)]):
                best = np.where(aside[rows], scores[rows], np.inf).argmin(axis=1)
                update(rows, aside[rows] & (np.arange(aside.shape[1]) != best[:, None]))

        # Back from a known forecast to one with only the wild cells aside.
        update(np.arange(len(wild)), wild)
        # Where all fits without a wild cell, trusting that cell could only extrapolate.
        trust_those_that_fit(np.flatnonzero(aside.any(axis=1) & (scores.max(axis=1) > ODD_SCORE)))
        # Wild cells may fit only together, as a huge part and its total do.
        if len(rows := np.flatnonzero((aside.sum(axis=1) > 1) & (scores.max(axis=1) < ABSURD))):
            none = np.zeros_like(aside[rows])
            allowed = np.maximum(np.where(aside[rows], 0, scores[rows] + 1), ODD_SCORE)
            fit = (scores_without(rows, none) <= allowed).all(axis=1)
            update(rows[fit], none[fit])
        blamed = set_aside(scores_without, scores, aside, MAX_BLAMED)
        # Whatever was chosen has been tried, and so has its forecast.
        for tried, cells, new in trials:
            chosen = np.flatnonzero((cells == blamed[tried]).all(axis=1))
            record(tried[chosen], cells[chosen], new.take(chosen))
        trust_those_that_fit(np.flatnonzero(aside.sum(axis=1) > 1))
        return aside, forecast


class Glance(NamedTuple):
    """A quick forecast that trusts every cell, and looks its spreads up. It suits ordinary rows."""

    predictor: Predictor
    # By side, column and step of the expected value. NaN at both ends.
    spreads: Floats

    @classmethod
    def of(cls, predictor: Predictor) -> "Glance":
        steps = np.arange(-GLANCE_STEPS, GLANCE_STEPS + 1) * GLANCE_STEP
        mean, variance = np.meshgrid(steps, predictor.joint.least_variance[predictor.wanted])
        usual = predictor.spread_out(mean.T, mean.T, variance.T)
        spreads = np.array([usual.below.T, usual.above.T])
        spreads[..., [0, -1]] = np.nan
        return cls(predictor, spreads)

    def forecast(self, features: Floats) -> Expectation:
        """NaN throughout a row that lacks a cell."""
        joint, wanted = self.predictor.joint, self.predictor.wanted
        flat, weights = flattened(features), joint.to_residual[:, wanted].T
        actual = flat[wanted].T
        mean = actual - (weights @ flat).T + weights @ joint.gaussian.mean
        mean = np.clip(mean, *self.predictor.limits[:2], out=mean)
        steps = np.fmin(np.fmax(mean / GLANCE_STEP + (GLANCE_STEPS + 0.5), 0), 2 * GLANCE_STEPS)
        places = steps.astype(np.intp) + np.arange(len(wanted)) * self.spreads.shape[-1]
        below, above = (side.take(places.T).T for side in self.spreads)
        return Expectation(actual, mean, below, above, least=np.zeros(len(wanted)))


def calibrate(
    bases: Bases, joint: Joint, batch: Batch, standard: Floats, aside: Bools, limits: Floats
) -> tuple[Predictor, Expectation]:
    """Also gives the forecast for these rows, with these cells aside."""
    wanted = np.arange(standard.shape[1] * N_BASES).reshape(-1, N_BASES)
    means, variances, fitted = joint.predict(
        batch.features, batch.absent(aside), batch.is_learned, wanted
    )
    errors = fitted, batch.features[: len(means)] - means, np.sqrt(variances)
    usable = ~np.isnan(standard) & ~(bases.wild(standard) & aside)
    n_columns = standard.shape[1]
    basis, floor = np.zeros(n_columns, dtype=np.intp), np.full(n_columns, MIN_SPREAD)
    spreads = [Spread(np.zeros(1), np.ones(1), np.ones(2), 1.0)] * n_columns
    is_weak = np.zeros(n_columns, dtype=bool)
    for column in np.flatnonzero(usable.any(axis=0)).tolist():
        rows = np.flatnonzero(usable[:, column])
        values = standard[rows, column]
        differs = np.abs(values - quantile(values, 0.5)) > 1e-9
        # A mostly tied column has no shape that a curve could follow.
        if not (is_tied := differs.mean() < 0.5):
            some = (part[column].take(rows[:CHOICE_ROWS], axis=-1) for part in errors)
            basis[column] = _best_basis(bases, column, values[:CHOICE_ROWS], *some)
        actual, own_fitted, residual, std = (
            part[column, basis[column]].take(rows) for part in (batch.features, *errors)
        )
        [spreads[column]], _ = learn_spreads(own_fitted[None], (residual / std)[None])
        floor[column] += _tie_floor(values, np.abs(residual), differs & is_tied)
        is_weak[column] = not is_tied and _is_weak(actual, residual)
    chosen = np.arange(n_columns), basis
    limits = np.where(is_weak, bases.expand(limits)[chosen].T, [[-np.inf], [np.inf]] * 2)
    predictor = Predictor(bases, joint, basis, tuple(spreads), floor, limits)
    return predictor, predictor.spread_out(
        *(part[chosen].T for part in (batch.features, means, variances))
    )


def _is_weak(actual: Floats, residual: Floats) -> bool:
    missed, varied = quantile(np.abs([residual, actual - quantile(actual, 0.5)]), [0.5, 0.9])
    return bool((missed > WEAK * varied).any())


def _best_basis(
    bases: Bases, column: int, values: Floats, fitted: Floats, residual: Floats, std: Floats
) -> int:
    """The last three have a line for each basis."""
    slope, (_, factors) = bases.slope(values, column), learn_spreads(fitted, residual / std)
    width = np.maximum(
        std * factors, np.maximum(STEP_SHARE * bases.step[column] * slope, MIN_SPREAD)
    )
    misfit = (BASIS_FREEDOM + 1) / 2 * np.log1p((residual / width) ** 2 / BASIS_FREEDOM)
    return int((np.log(width / slope) + misfit).mean(axis=1).round(6).argmin())


def _tie_floor(values: Floats, missed: Floats, off_the_tie: Bools) -> float:
    """A least spread, without which ties would get other values flagged for being themselves."""
    levels, counts = np.unique(values := values.round(9), return_counts=True)
    common = np.flatnonzero(is_common(counts) & has_few_levels(len(counts), len(values)))
    shares = {each: 1 - max(WRONG_SHARE, WRONG_ROWS / counts[each]) for each in common}
    sizes = [
        float(quantile(missed[values == levels[each]], share)) for each, share in shares.items()
    ]
    off_a_tie = quantile(missed[off_the_tie], 0.75) if off_the_tie.sum() > 1 else 0
    return max(max(sizes, default=0) / LEVEL_SCORE, float(off_a_tie) / TIED_SCORE)

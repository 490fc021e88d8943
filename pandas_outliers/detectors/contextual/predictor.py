"""Predict each number from the trusted cells of its row."""

from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...stats.blame import ODD_SCORE, set_aside
from .bases import N_BASES, Bases
from .joint import Joint
from .spread import Spread

MAX_BLAMED = 4  # per row, besides the wild cells
ABSURD = 30.0  # cells that score this high are wrong even if they agree, as in a row of -999
STEP_SHARE = 0.3  # the least spread, in recorded steps: being one step off is rounding


class Batch(NamedTuple):
    """Some rows to predict."""

    features: Floats
    is_learned: Bools  # the rows that the joint model has learned from

    def take(self, rows: Ints) -> "Batch":
        return Batch(self.features[rows], self.is_learned[rows])

    def absent(self, aside: Bools) -> Bools:
        """The blocks that are missing, or whose cell is set aside."""
        absent: Bools = np.isnan(self.features[..., 0])
        absent[:, : aside.shape[1]] |= aside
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

    def scores(self) -> Floats:
        """The sizes of the errors, and 0 for a missing cell."""
        scores: Floats = np.fmax(np.abs(self.errors()), 0)
        return scores

    @property
    def width(self) -> Floats:
        return self.below + self.above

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

    def forecast(self, batch: Batch, aside: Bools) -> Expectation:
        wanted = np.arange(len(self.basis)) * N_BASES + self.basis
        features, absent = batch.features, batch.absent(aside)
        mean, variance = self.joint.predict(features, absent, batch.is_learned, wanted)
        # Column by column in memory from here on, since each column has constants of its own.
        mean, variance = np.asfortranarray(mean), np.asfortranarray(variance)
        sides = [spread.sides(means) for spread, means in zip(self.spreads, mean.T, strict=True)]
        factor = np.stack(sides, axis=1).swapaxes(1, 2) ** 2
        # A factor learned on tight predictions must not shrink the doubt that a gap adds.
        doubt = np.maximum(variance - self.joint.least_variance[wanted], 0)
        spread = np.sqrt(factor * variance + np.maximum(1 - factor, 0) * doubt)
        step = self.bases.step * self.bases.slope_at(mean, self.basis)
        least = np.maximum(STEP_SHARE * step, self.floor)
        loosened = spread ** np.array([each.power for each in self.spreads])
        actual = features.reshape(len(features), -1)[:, wanted]
        below, above = np.maximum(np.maximum(spread, loosened), least)
        return Expectation(actual, mean, below, above, least)

    def blame(self, batch: Batch, wild: Bools) -> tuple[Bools, Expectation]:
        """The cells to set aside, and every cell's forecast from the others."""
        aside, forecast = wild.copy(), self.forecast(batch, wild)
        scores = forecast.scores()

        def scores_without(rows: Ints, cells: Bools) -> Floats:
            return self.forecast(batch.take(rows), cells).scores()

        def update(rows: Ints, cells: Bools) -> None:
            is_new = (cells != aside[rows]).any(axis=1)
            if len(rows := rows[is_new]):
                aside[rows] = cells[is_new]
                forecast.put(rows, new := self.forecast(batch.take(rows), aside[rows]))
                scores[rows] = new.scores()

        def trust_those_that_fit() -> None:
            rows = np.flatnonzero(aside.any(axis=1))
            rows = rows[scores[rows].max(axis=1) > ODD_SCORE]
            update(rows, aside[rows] & (scores[rows] > ODD_SCORE))

        trust_those_that_fit()
        # Wild cells may fit only together, as a huge part and its total do.
        if len(rows := np.flatnonzero((aside.sum(axis=1) > 1) & (scores.max(axis=1) < ABSURD))):
            none = np.zeros_like(aside[rows])
            together = self.forecast(batch.take(rows), none)
            # They must predict each other closely, or they would fit only by widening the bounds.
            is_closer = ~aside[rows] | (together.width < forecast.take(rows).width / 2)
            fit = ((together.scores() <= ODD_SCORE) & is_closer).all(axis=1)
            update(rows[fit], none[fit])
        update(np.arange(len(aside)), set_aside(scores_without, scores, aside, MAX_BLAMED))
        trust_those_that_fit()
        return aside, forecast

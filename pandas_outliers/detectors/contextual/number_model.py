"""The learned model of the numeric columns, and its result in the data's own units."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats
from .embedding import Embedding, expand, split
from .local import Local
from .predictor import Batch, Expectation, Predictor


@dataclass(frozen=True)
class NumberModel:
    predictor: Predictor
    embeddings: list[Embedding]
    local: list[Local | None]  # by column
    telling: list[list[int]]  # each column's best predictors; categories follow numbers
    seen: Floats  # the least and the greatest trusted value of each column
    refined_from: float  # the trees correct only the cells that score at least this

    def aside(self, rows: Floats) -> Bools:
        """The numbers that are not to be trusted."""
        return self._blame(rows)[1]

    def judge(self, rows: Floats, threshold: float) -> tuple[Floats, Floats, Floats, Floats]:
        """Expected values, both bounds and scores; NaN for a column that had too few values."""
        bases = self.predictor.bases
        features, aside, forecast = self._blame(rows)
        self._refine(forecast, features, aside)
        _, mean, below, above, _ = forecast
        expected, one_end, other_end = (
            bases.restore(bases.invert(curved, self.predictor.basis))
            for curved in (mean, mean - threshold * below, mean + threshold * above)
        )
        lower, upper = np.minimum(one_end, other_end), np.maximum(one_end, other_end)
        # A curve knows nothing of a floor such as zero, so stay within what was seen if possible.
        expected = np.clip(np.clip(expected, *self.seen), lower, upper)
        return expected, lower, upper, np.abs(forecast.errors())

    def _blame(self, rows: Floats) -> tuple[Floats, Bools, Expectation]:
        bases = self.predictor.bases
        values, ids = split(rows, len(bases.centre))
        standard = bases.standardize(values)
        features = expand(bases, self.embeddings, standard, ids)
        batch = Batch(features, np.zeros(len(rows), dtype=bool))
        return features, *self.predictor.blame(batch, bases.wild(standard))

    def _refine(self, forecast: Expectation, features: Floats, aside: Bools) -> None:
        is_high = forecast.scores() >= self.refined_from
        rows = np.flatnonzero(is_high.any(axis=1))
        rough, is_high = forecast.take(rows), is_high[rows]
        context = Context.of(rough, features[rows], aside[rows])
        shift, factor = np.zeros(is_high.shape), np.ones(is_high.shape)
        for column, local in enumerate(self.local):
            if local and (high := is_high[:, column]).any():
                shift[high, column], factor[high, column] = local.adjust(context.at(high, column))
        actual, mean, below, above, least = rough
        mean = mean + shift * np.where(shift < 0, below, above)
        below, above = np.maximum(factor * [below, above], least)
        forecast.put(rows, Expectation(actual, mean, below, above, least))


class Context(NamedTuple):
    """What the trees see: the row, with predictions in place of the untrusted cells."""

    trusted: Floats
    mean: Floats

    @classmethod
    def of(cls, forecast: Expectation, features: Floats, aside: Bools) -> "Context":
        numbers = np.where(aside | np.isnan(forecast.actual), forecast.mean, forecast.actual)
        levels = np.nan_to_num(features[:, aside.shape[1] :, :2])
        trusted = np.hstack([numbers, levels[..., 0], levels[..., 1]])
        return cls(trusted.round(4), forecast.mean.round(4))

    def at(self, rows: Bools, column: int) -> Floats:
        """For judging one column, whose own values are hidden too."""
        context = self.trusted[rows]
        context[:, column] = self.mean[rows, column]
        return context

"""Give each column the basis on which it is best predicted, and the usual size of its errors."""

from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats
from ...stats.spreads import quantile
from .bases import N_BASES, Bases, has_few_levels, is_common
from .joint import Joint
from .predictor import STEP_SHARE, Batch, Predictor
from .spread import Spread, learn_spread

CHOICE_ROWS = 1_500  # enough to choose among four bases
MIN_SPREAD = 1e-3  # in standard deviations of the column: finer differences are rounding
BASIS_FREEDOM = 8  # bases compete on the likelihood of Student's t
TIED_SCORE = 2.5  # in a mostly tied column, three in four of the other values score below this
# In a column of few levels, each common level's cells score below this, but for a few wrong ones.
LEVEL_SCORE = 3.5
WRONG_SHARE, WRONG_ROWS = 0.05, 3


class _Errors(NamedTuple):
    """One column's usable cells, each as (N_BASES, rows)."""

    mean: Floats
    residual: Floats
    std: Floats


def calibrate(
    bases: Bases, joint: Joint, batch: Batch, standard: Floats, aside: Bools
) -> Predictor:
    wanted = np.arange(standard.shape[1] * N_BASES)
    predicted = joint.predict(batch.features, batch.absent(aside), batch.is_learned, wanted)
    means, variances = (each.T.reshape(-1, N_BASES, len(standard)) for each in predicted)
    usable = ~np.isnan(standard) & ~(bases.wild(standard) & aside)
    n_columns = standard.shape[1]
    basis, floor = np.zeros(n_columns, dtype=np.intp), np.full(n_columns, MIN_SPREAD)
    spreads = [Spread(np.zeros(1), np.ones(1), np.ones(2), 1.0)] * n_columns
    for column in np.flatnonzero(usable.any(axis=0)).tolist():
        rows = np.flatnonzero(usable[:, column])
        values, actual = standard[rows, column], batch.features[rows, column].T
        mean, std = means[column].take(rows, axis=1), np.sqrt(variances[column].take(rows, axis=1))
        errors = _Errors(mean, actual - mean, std)
        differs = np.abs(values - quantile(values, 0.5)) > 1e-9
        is_tied = differs.mean() < 0.5
        best = basis[column] = 0 if is_tied else _best_basis(bases, column, values, errors)
        residual = errors.residual[best]
        spreads[column] = learn_spread(mean[best], residual / std[best])
        floor[column] += _tie_floor(values, np.abs(residual), differs & is_tied)
    return Predictor(bases, joint, basis, tuple(spreads), floor)


def _best_basis(bases: Bases, column: int, values: Floats, errors: _Errors) -> int:
    mean, residual, std = (each[:, :CHOICE_ROWS] for each in errors)
    slope = bases.slope(values[:CHOICE_ROWS], column).T
    factors = [
        learn_spread(mean[i], residual[i] / std[i]).sides(mean[i]).mean(axis=0)
        for i in range(N_BASES)
    ]
    width = np.maximum(
        std * factors, np.maximum(STEP_SHARE * bases.step[column] * slope, MIN_SPREAD)
    )
    misfit = (BASIS_FREEDOM + 1) / 2 * np.log1p((residual / width) ** 2 / BASIS_FREEDOM)
    return int((np.log(width / slope) + misfit).mean(axis=1).round(6).argmin())


def _tie_floor(values: Floats, missed: Floats, off_the_tie: Bools) -> float:
    """A least spread, without which ties would get other values flagged for being themselves."""
    _, level, counts = np.unique(values.round(9), return_inverse=True, return_counts=True)
    sizes = [quantile(missed[off_the_tie], 0.75) / TIED_SCORE] if off_the_tie.sum() > 1 else []
    if has_few_levels(len(counts), len(values)):
        for each in np.flatnonzero(is_common(counts)):
            share = 1 - max(WRONG_SHARE, WRONG_ROWS / counts[each])
            sizes.append(quantile(missed[level == each], share) / LEVEL_SCORE)
    return float(max(sizes, default=0))

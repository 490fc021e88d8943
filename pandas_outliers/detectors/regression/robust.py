"""MM-estimation: a regression that up to half of the rows cannot bend.

An S-estimate finds the plane whose residuals have the smallest robust scale. With that scale
fixed, an M-estimate then gives the rows near the plane almost their full weight. The constants
are those of `lmrob` in R's robustbase.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import ROUNDING, Bools, Floats, Ints, subsample
from .least_squares import LinearFit, Observations, solve

# Where the bisquare gives a residual no weight, in scales: for a breakdown point of 50%, and for
# an efficiency of 95% on normal errors.
_S_REACH, _M_REACH = 1.54764, 4.685061
# The mean absolute deviation of normal errors, in standard deviations.
_MEAN_DEVIATION = float(np.sqrt(2 / np.pi))
# The search draws enough subsets to miss a clean one this rarely, if half of the rows are wrong.
_MISS_RATE, _FEWEST_SUBSETS, _MOST_SUBSETS = 1e-6, 100, 500
_SEARCH_ROWS, _FINALISTS = 1000, 4
_TRIAL_STEPS, _MONOTONE_STEPS, _MOST_STEPS = 3, 6, 200
# Steps end when the scale, or every residual, moves by less than this share of the scale.
_SCALE_TOLERANCE, _PLANE_TOLERANCE = 1e-6, 1e-5
# With more rows off it, a plane through the others is a tie in the data, and no exact law.
_MOST_OFF_EXACT = 1 / 3


def robust_fit(rows: Observations, plain: LinearFit) -> LinearFit:
    """The MM-estimate, in place of the plane and sigma of these rows' least-squares fit."""
    problem = _Problem.of(rows, plain)
    trials = [problem.tighten(start, _TRIAL_STEPS) for start in problem.starts()]
    best, scale = problem.tighten(min(trials, key=lambda trial: trial[1])[0], _MOST_STEPS)
    noise = problem.noise(best)
    # An error of the plane itself adds to that of each row.
    allowed = noise * np.sqrt(len(rows))
    is_on = np.abs(best.residuals) <= allowed
    rounding = float(allowed[is_on].max(initial=0.0))
    if scale > np.median(noise):
        best = problem.converge(best, scale)
    else:
        is_flat = bool(not is_on.any() or np.ptp(rows.response[is_on]) <= rounding)
        scale = _scale_of_exact(best.residuals, is_on, is_flat)
    centres = np.c_[np.tile(problem.origin[:-1], (len(best.intercepts), 1)), best.intercepts]
    centres[:, -1] += problem.origin[-1]
    return replace(plain, centres=centres, slopes=best.slopes, sigma=scale, rounding=rounding)


@dataclass(frozen=True)
class _Plane:
    intercepts: Floats
    slopes: Floats
    residuals: Floats


@dataclass(frozen=True)
class _Problem:
    """The rows, counted from their medians, with levels numbered from zero."""

    rows: Observations
    origin: Floats
    freedom: int

    @classmethod
    def of(cls, rows: Observations, plain: LinearFit) -> "_Problem":
        origin = np.zeros(rows.width)
        origin[: len(rows.numbers)] = [np.median(column) for column in rows.numbers]
        origin[-1] = np.median(rows.response)
        numbers: list[Floats] = [
            column - middle for column, middle in zip(rows.numbers, origin, strict=False)
        ]
        levels = plain.moments.positions_of(rows.levels)
        centred = Observations(numbers, rows.dummies, levels, rows.response - origin[-1])
        return cls(centred, origin, plain.freedom)

    def starts(self) -> list[_Plane]:
        """Planes to improve. The first misses no rare level; the others resist wild predictors."""
        rows = self.rows
        starts = [self._monotone(self._through_medians(np.zeros(0)), rows)]
        for slopes in _search(rows):
            plane = self._through_medians(slopes)
            # The search saw no dummies, so they are fitted to what its slopes leave.
            held = replace(rows, numbers=[np.zeros(len(rows))] * len(slopes))
            starts.append(self._monotone(plane, held) if rows.dummies else plane)
        return starts

    def tighten(self, plane: _Plane, steps: int) -> tuple[_Plane, float]:
        """Move toward the S-estimate: each step lowers the scale."""
        scale = _scale(plane.residuals, self.freedom)
        for _ in range(steps):
            if not scale:
                break
            plane = self._step(plane, self.rows, _bisquare(plane.residuals, _S_REACH * scale))
            scale, before = _scale(plane.residuals, self.freedom), scale
            if scale > before * (1 - _SCALE_TOLERANCE):
                break
        return plane, scale

    def converge(self, plane: _Plane, scale: float) -> _Plane:
        """The M-estimate nearest to this plane."""
        for _ in range(_MOST_STEPS):
            weights = _bisquare(plane.residuals, _M_REACH * scale)
            plane, before = self._step(plane, self.rows, weights), plane
            if (
                np.max(weights * np.abs(plane.residuals - before.residuals))
                < _PLANE_TOLERANCE * scale
            ):
                break
        return plane

    def noise(self, plane: _Plane) -> Floats:
        """What rounding alone can leave of each row's residual."""
        sizes = np.abs(self.rows.response) + np.abs(self.origin) @ np.abs([*plane.slopes, 1])
        for column, slope in zip(self.rows.numbers, plane.slopes, strict=False):
            sizes += np.abs(slope * column)
        return np.asarray(ROUNDING * (sizes + np.abs(plane.intercepts)[self.rows.levels]))

    def _plane(self, intercepts: Floats, slopes: Floats) -> _Plane:
        rows = self.rows
        residuals = rows.response - intercepts[rows.levels]
        for column, slope in zip(rows.numbers, slopes, strict=False):
            residuals -= slope * column
        start = len(rows.numbers)
        for ids, width, values in rows.dummies:
            residuals -= slopes[start + ids] * values
            start += width
        return _Plane(intercepts, slopes, residuals)

    def _through_medians(self, first_slopes: Floats) -> _Plane:
        slopes = np.pad(first_slopes, (0, self.rows.width - 1 - len(first_slopes)))
        left = self._plane(np.zeros(self.rows.levels.max() + 1), slopes).residuals
        return self._plane(_medians(left, self.rows.levels), slopes)

    def _monotone(self, plane: _Plane, rows: Observations) -> _Plane:
        """Huber's steps, which leave no row without weight."""
        for _ in range(_MONOTONE_STEPS):
            sizes = np.abs(plane.residuals)
            if not sizes.any():
                break
            typical = np.median(sizes[sizes > 0])
            plane = self._step(plane, rows, typical / np.maximum(sizes, typical))
        return plane

    def _step(self, plane: _Plane, rows: Observations, weights: Floats) -> _Plane:
        """Add the weighted fit of the residuals, so that what has no weight stays as it is."""
        weighed = np.flatnonzero(weights > 0)
        moments = replace(rows, response=plane.residuals).take(weighed).moments(weights[weighed])
        change = solve(moments)[1]
        intercepts = plane.intercepts.copy()
        intercepts[moments.levels] += moments.means @ np.append(-change, 1)
        return self._plane(intercepts, plane.slopes + change)


def _search(rows: Observations) -> Floats:
    """The numbers' slopes in the best of many planes, each through as few rows as fix one."""
    size = len(rows.numbers) + 1
    if size == 1:
        return np.zeros((0, 0))
    sample = subsample(len(rows), max(_SEARCH_ROWS, 5 * size))
    columns = [*rows.numbers, rows.response]
    matrix = np.transpose([(c - _medians(c, rows.levels)[rows.levels])[sample] for c in columns])
    units = np.array([np.median(np.abs(c[c != 0])) if c.any() else 1.0 for c in matrix.T])
    matrix = np.c_[np.ones(len(sample)), matrix / units]
    count = int(np.clip(-np.log(_MISS_RATE) * 2.0 ** min(size, 30), _FEWEST_SUBSETS, _MOST_SUBSETS))
    draws = np.random.default_rng(0).random((count, len(sample)))
    subsets = matrix[np.argpartition(draws, size - 1)[:, :size]]
    planes = (np.linalg.pinv(subsets[..., :-1]) @ subsets[..., -1:])[..., 0]
    half = (len(sample) + size + 1) // 2
    nearest = np.partition(np.abs(matrix[:, -1] - planes @ matrix[:, :-1].T), half - 1)[:, :half]
    best = np.argsort(np.square(nearest).sum(axis=1), kind="stable")[:_FINALISTS]
    return np.asarray(planes[best, 1:] * units[-1] / units[:-1])


def _bisquare(residuals: Floats, reach: float) -> Floats:
    return np.asarray(np.square(1 - np.square(np.minimum(np.abs(residuals) / reach, 1))))


def _scale(residuals: Floats, freedom: int) -> float:
    """The M-scale: that at which the bisquare losses add up to half the degrees of freedom."""
    from scipy.optimize import brentq

    def excess(log_reach: float) -> float:
        inside = 1 - np.square(np.minimum(sizes / np.exp(log_reach), 1))
        return float(len(sizes) - np.square(inside) @ inside - freedom / 2)

    # At the first reach enough rows have the full loss of 1; at the second the loss is too small.
    sizes, rank = np.abs(residuals), len(residuals) - freedom // 2 - 1
    least = np.partition(sizes, rank)[rank]
    if not least:
        return 0.0
    most = sizes.max() * np.sqrt(6 * len(sizes) / freedom)
    return float(np.exp(brentq(excess, np.log(least), np.log(most), xtol=1e-10)) / _S_REACH)


def _scale_of_exact(residuals: Floats, is_on: Bools, is_flat: bool) -> float:
    """Zero for an exact law. For ties, such as a mostly zero response, the mean deviation."""
    if is_on.all() or (np.mean(~is_on) <= _MOST_OFF_EXACT and not is_flat):
        return 0.0
    return float(np.abs(residuals).mean() / _MEAN_DEVIATION)


def _medians(values: Floats, levels: Ints) -> Floats:
    if not levels.any():
        return np.median(values, keepdims=True)
    return pd.Series(values).groupby(levels).median().to_numpy()

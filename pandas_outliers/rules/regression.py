"""Rules on the diagnostics of a least-squares fit."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .least_squares import Influence
from .registry import rule


class Diagnosis(NamedTuple):
    scores: Floats
    cutoff: float
    # The response values at which each row would reach the cutoff, where those exist.
    bounds: tuple[Floats, Floats] | None = None


@rule("regression")
def cooks(rows: Influence, *, threshold: float | None) -> Diagnosis:
    return Diagnosis(rows.cooks, threshold or 4 / rows.fit.n)


@rule("regression")
def studentized(rows: Influence, *, threshold: float | None, alpha: float | None) -> Diagnosis:
    from scipy.special import stdtrit

    fit = rows.fit
    cutoff = -stdtrit(fit.freedom - 1, alpha / 2 / fit.tests) if alpha else threshold or 3.0
    # What the fit without the row predicts for it, and that prediction's standard error.
    expected = rows.fitted + rows.residual - rows.residual / rows.slack
    scatter = np.maximum(fit.scatter - rows.residual**2 / rows.slack, 0)
    reach = cutoff * np.sqrt(scatter / (fit.freedom - 1) / rows.slack)
    return Diagnosis(np.abs(rows.studentized), cutoff, (expected - reach, expected + reach))


@rule("regression")
def residuals(rows: Influence, *, threshold: float) -> Diagnosis:
    reach = threshold * rows.fit.sigma
    return Diagnosis(
        np.abs(rows.standardized), threshold, (rows.fitted - reach, rows.fitted + reach)
    )


@rule("regression")
def leverage(rows: Influence, *, threshold: float | None) -> Diagnosis:
    return Diagnosis(rows.leverage, threshold or 2 * rows.fit.p / rows.fit.n)


@rule("regression")
def dffits(rows: Influence, *, threshold: float | None) -> Diagnosis:
    return Diagnosis(np.abs(rows.dffits), threshold or 2 * np.sqrt(rows.fit.p / rows.fit.n))

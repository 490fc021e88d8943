"""The maths of the scalers. Each learns from finite values, and maps finite values.

The results are scikit-learn's, and are tested against it. Its classes are not called: they leave
data in tiny units unscaled, a huge cell overflows `StandardScaler`, and their input checks cost
a millisecond for each group.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import ROUNDING, Floats
from ..stats.reducers import Whole

_QUANTILES = 1000
# Keeps the normal scores of the extremes finite.
_SMALLEST_TAIL = 1e-7


class Scaler(Protocol):
    def forward(self, values: Floats) -> Floats: ...
    def inverse(self, values: Floats) -> Floats: ...


@dataclass(frozen=True)
class Linear:
    centre: float
    unit: float

    @classmethod
    def of(cls, centre: float, unit: float) -> "Linear":
        """Constant data is only shifted."""
        return cls(centre, unit if unit > ROUNDING * abs(centre) else 1.0)

    def forward(self, values: Floats) -> Floats:
        return (values - self.centre) / self.unit

    def inverse(self, values: Floats) -> Floats:
        return values * self.unit + self.centre


def standard(values: Floats) -> Linear:
    column = Whole(values)
    return Linear.of(column.mean()[0], column.std(ddof=0)[0])


def minmax(values: Floats) -> Linear:
    return Linear.of(values.min(), float(np.ptp(values)))


def maxabs(values: Floats) -> Linear:
    return Linear.of(0.0, np.abs(values).max())


def robust(values: Floats) -> Linear:
    first, median, third = Whole(values).quantiles(0.25, 0.5, 0.75)[:, 0]
    return Linear.of(median, third - first)


@dataclass(frozen=True)
class Quantile:
    quantiles: Floats
    is_normal: bool

    @classmethod
    def of(cls, values: Floats, is_normal: bool) -> "Quantile":
        ranks = np.linspace(0, len(values) - 1, max(min(_QUANTILES, len(values)), 2))
        return cls(np.interp(ranks, np.arange(len(values)), np.sort(values)), is_normal)

    def forward(self, values: Floats) -> Floats:
        from scipy.special import ndtri

        # Read from both ends, tied values get the middle of their ranks.
        shares = np.linspace(0, 1, len(self.quantiles))
        from_below = np.interp(values, self.quantiles, shares, left=0)
        from_above = 1 - np.interp(-values, -self.quantiles[::-1], shares, left=0)
        share = (from_below + from_above) / 2
        return (
            ndtri(np.clip(share, _SMALLEST_TAIL, 1 - _SMALLEST_TAIL)) if self.is_normal else share
        )

    def inverse(self, values: Floats) -> Floats:
        from scipy.special import ndtr

        share = values
        if self.is_normal:
            share = ndtr(values)
            share = np.where(
                np.abs(share - 0.5) > 0.5 - 1.001 * _SMALLEST_TAIL, np.rint(share), share
            )
        shares = np.linspace(0, 1, len(self.quantiles))
        return np.interp(share, shares, self.quantiles, left=np.nan, right=np.nan)


@dataclass(frozen=True)
class Power:
    """Box-Cox or Yeo-Johnson, then standardized.

    Values enter as logarithms less their mean. That changes the result only by a shift and a
    factor, which standardizing removes, and keeps narrow data such as years from overflowing.
    """

    is_box_cox: bool
    # The side of zero that all the learned values lie on; 0 where they lie on both.
    sign: int
    pivot: float
    power: float
    standardizing: Linear = Linear(0.0, 1.0)

    @classmethod
    def of(cls, values: Floats, is_box_cox: bool) -> "Power":
        from scipy.optimize import minimize_scalar

        sign = 1 if values.min() >= 0 else -1 if values.max() <= 0 else 0
        logs = _logs(values, is_box_cox)
        pivot = float(logs.mean()) if sign else 0.0
        spread = float(np.abs(logs - pivot).max())
        if np.ptp(logs) <= ROUNDING * np.abs(logs).max():
            return cls(is_box_cox, sign, pivot, 1.0)

        def badness(power: float) -> float:
            """The negative log-likelihood per value, less a constant."""
            curved = cls(is_box_cox, sign, pivot, power)._curve(logs)
            return float(np.log(curved.var()) / 2 - (power - 1) * (logs.mean() - pivot))

        # Beyond this, the values at one end would round to the same number.
        limit = max(30 / spread, 3)
        best = minimize_scalar(badness, bounds=(-limit, limit), options={"xatol": 1e-9}).x
        curved = cls(is_box_cox, sign, pivot, best)._curve(logs)
        return cls(is_box_cox, sign, pivot, best, standard(curved))

    def forward(self, values: Floats) -> Floats:
        return self.standardizing.forward(self._curve(_logs(values, self.is_box_cox)))

    def inverse(self, values: Floats) -> Floats:
        curved = self.standardizing.inverse(values)
        own, other = self._powers
        logs = self.pivot + _unbend(curved, own)
        if not self.is_box_cox:
            at_zero, slope = self._joint
            is_other = (curved - at_zero) * (self.sign or 1) < 0
            logs = np.where(is_other, _unbend((curved - at_zero) / slope, other), logs)
        return np.asarray(
            np.exp(logs) if self.is_box_cox else np.sign(logs) * np.expm1(np.abs(logs))
        )

    def _curve(self, logs: Floats) -> Floats:
        own, other = self._powers
        curved = _bend(logs - self.pivot, own)
        if self.is_box_cox:
            return curved
        at_zero, slope = self._joint
        return np.where(logs * (self.sign or 1) < 0, at_zero + slope * _bend(logs, other), curved)

    @property
    def _powers(self) -> tuple[float, float]:
        """The exponent on the learned values' side of zero, and on the other."""
        return (self.power - 2, self.power) if self.sign < 0 else (self.power, self.power - 2)

    @property
    def _joint(self) -> tuple[float, float]:
        """The curve's value and slope at zero, where Yeo-Johnson's two halves meet."""
        own = self._powers[0]
        return float(_bend(np.array(-self.pivot), own)), float(np.exp(-own * self.pivot))


def _logs(values: Floats, is_box_cox: bool) -> Floats:
    return np.log(values) if is_box_cox else np.sign(values) * np.log1p(np.abs(values))


def _bend(logs: Floats, power: float) -> Floats:
    return np.expm1(power * logs) / power if power else logs


def _unbend(curved: Floats, power: float) -> Floats:
    return np.log1p(power * curved) / power if power else curved


LEARNERS: dict[str, Callable[[Floats], Scaler]] = {
    "standard": standard,
    "minmax": minmax,
    "maxabs": maxabs,
    "robust": robust,
    "yeo-johnson": lambda values: Power.of(values, is_box_cox=False),
    "box-cox": lambda values: Power.of(values, is_box_cox=True),
    "quantile-uniform": lambda values: Quantile.of(values, is_normal=False),
    "quantile-normal": lambda values: Quantile.of(values, is_normal=True),
}

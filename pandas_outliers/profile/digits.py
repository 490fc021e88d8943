"""How a column is written down, and what that says of a slipped decimal point or sign."""

import re
from typing import NamedTuple

import numpy as np

from ..arrays import TRAINING_ROWS, Bools, Floats, Ints

MAX_PLACES = 9  # a value with more significant digits was computed, not typed
ODD_ROWS, ODD_SHARE = 2, 0.002  # so many cells may be wrong, and shape nothing here
LARGE_SHARE = 0.1  # large values are often rounded more, so they show how often that happens
MARGIN = 0.25  # a true value may lie so far outside the ordinary range, as a share of its end
MIN_LARGE = 10
POWERS = np.array([1, 2, 3])
# How often a value that is no slip has the digits of one.
EXTRA_DECIMALS_CHANCE, WRONG_SIGN_CHANCE, COMPUTED_CHANCE = 0.05, 0.25, 0.5
SIGN_SPAN = 6.0  # a column whose ends differ by more reaches towards zero, and may cross it

_FACTORS = np.array([*10.0**-POWERS, *10.0**POWERS, -1])
_SIGN = len(_FACTORS) - 1


class Slips(NamedTuple):
    """For each of some values, the one repair that brings it nearest to what was expected."""

    repaired: Floats  # NaN where the column could not hold it
    miss: Floats  # as a share of the expected value
    chance: Floats  # that a true value has such digits
    is_round: Bools  # as true extremes often are, so that its zeros prove nothing


class Digits(NamedTuple):
    place: int  # values are multiples of 10**place
    is_typed: bool  # whether they end there, rather than in floating-point noise
    round_share: Floats  # of the large values that end in one, two and three more zeros
    low: float
    high: float
    middle: tuple[float, float] = (np.nan, np.nan)  # the ends of the central 90%
    is_one_sided: bool = False  # whether the other sign can only be an error

    @classmethod
    def learn(cls, values: Floats) -> "Digits":
        values = np.sort(values[np.isfinite(values)])
        odd = max(ODD_ROWS, int(ODD_SHARE * len(values)))
        if len(values) <= 2 * odd:
            return cls(0, False, np.ones(len(POWERS)), np.nan, np.nan)
        low, high, outer = values[odd], values[-1 - odd], max(odd, len(values) // 20)
        near, far = sorted([abs(low), abs(high)])
        mirrored = np.abs(values[values * np.sign(high) < 0])
        mirrors = (mirrored >= (1 - MARGIN) * near) & (mirrored <= (1 + MARGIN) * far)
        is_narrow = np.sign(low) == np.sign(high) and far < SIGN_SPAN * near
        reach = low, high, (values[outer], values[-1 - outer]), bool(is_narrow and mirrors.all())
        values = values[odd : len(values) - odd : 1 + len(values) // TRAINING_ROWS]
        size = np.sort(np.abs(values))
        first = int(np.floor(np.log10(max(size[-1], 1e-290))))
        places = range(first, first - MAX_PLACES, -1)
        place = next((p for p in places if (~is_multiple(values, p)).sum() <= ODD_ROWS), None)
        if place is None:
            return cls(places[-1], False, np.ones(len(POWERS)), *reach)
        large = size[-max(MIN_LARGE, int(LARGE_SHARE * len(size))) :]
        shares = np.array([is_multiple(large, place + power).mean() for power in POWERS])
        return cls(place, True, np.maximum(shares, 0.1**POWERS), *reach)

    @property
    def wide_range(self) -> tuple[float, float]:
        return self.low - MARGIN * abs(self.low), self.high + MARGIN * abs(self.high)

    @property
    def true_reach(self) -> tuple[float, float]:
        """A long tail goes on beyond its ordinary end, by a share of its length."""
        low, high = self.low, self.high
        return low - MARGIN * (self.middle[0] - low), high + MARGIN * (high - self.middle[1])

    def is_ordinary(self, values: Floats) -> Bools:
        return (values >= self.low) & (values <= self.high)

    def could_hold(self, values: Floats) -> Bools:
        least, most = self.wide_range
        return (values >= least) & (values <= most) & self.fits(values)

    def slips(self, values: Floats, expected: Floats) -> Slips:
        misses = np.abs(values[:, None] * _FACTORS / expected[:, None] - 1)
        factor = np.nan_to_num(misses, nan=np.inf).argmin(axis=1)
        is_slip = self.fits(values * _FACTORS[factor]) & ((factor != _SIGN) | self.is_one_sided)
        # One, minus one, and nines such as -99, 999.9 or 9990 may be codes.
        is_slip &= ~_has_digits(values, "9+") & (np.abs(values) != 1)
        repaired = np.where(is_slip, self.multiplied(values, _FACTORS[factor]), np.nan)
        # Such as 500, 2500 or 499.9; or 510,000 where the others are like 52,341.
        is_round = _has_digits(values, r"\d5?|\d+99")
        is_round |= is_multiple(repaired, self.place + 2) & (self.round_share[1] < LARGE_SHARE)
        is_short = _has_digits(values, r"\d\d") & is_multiple(repaired, self.place + 1)
        is_round |= is_short & (self.round_share[0] < 0.5)
        return Slips(
            repaired, np.abs(repaired / expected - 1), self._chance(values, factor), is_round
        )

    def _chance(self, values: Floats, factor: Ints) -> Floats:
        """Too large, a value ends in a zero; too small, it has a decimal more."""
        if not self.is_typed:
            return np.where(factor == _SIGN, WRONG_SIGN_CHANCE, COMPUTED_CHANCE)
        chance = np.array([*self.round_share, *np.ones(len(POWERS)), WRONG_SIGN_CHANCE])[factor]
        return np.where(self.fits(values), chance, EXTRA_DECIMALS_CHANCE)

    def multiplied(self, values: Floats, factors: Floats) -> Floats:
        """Without the noise that multiplying, or storage as float32, adds to typed numbers."""
        products = values * factors
        typed = products.round(-self.place)
        is_noise = np.isclose(products, typed, rtol=1e-14, atol=0) | (values.astype("f4") == values)
        return np.where(is_noise & self.is_typed, typed, products)

    def fits(self, values: Floats) -> Bools:
        """Whether values have no more decimals than the column."""
        return is_multiple(values, self.place) | (not self.is_typed)


def is_multiple(values: Floats, place: int) -> Bools:
    steps = values / 10.0**place
    # The tolerance is that of float32, in which the column may have been stored.
    is_whole: Bools = np.abs(steps - np.rint(steps)) <= np.minimum(2e-7 * np.abs(steps), 0.01)
    return is_whole


def _has_digits(values: Floats, pattern: str) -> Bools:
    """Whether the significant digits match the pattern."""
    digits = (f"{abs(value):.6e}"[:8].replace(".", "").rstrip("0") for value in values)
    return np.array([re.fullmatch(pattern, each) is not None for each in digits], dtype=bool)

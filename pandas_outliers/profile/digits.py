"""How a column is written down: its last decimal place, and its ordinary range."""

from typing import NamedTuple

import numpy as np

from ..arrays import TRAINING_ROWS, Bools, Floats

MAX_PLACES = 9  # a value with more significant digits was computed, not typed
ODD_ROWS, ODD_SHARE = 2, 0.002  # so many cells may be wrong, and shape nothing here
LARGE_SHARE = 0.1  # large values are often rounded more, so they show how often that happens
MARGIN = 0.25  # a true value may lie so far outside the ordinary range, as a share of its end
MIN_LARGE = 10
POWERS = np.array([1, 2, 3])


class Digits(NamedTuple):
    place: int  # values are multiples of 10**place
    is_typed: bool  # whether they end there, rather than in floating-point noise
    round_share: Floats  # of the large values that end in one, two and three more zeros
    low: float
    high: float

    @classmethod
    def learn(cls, values: Floats) -> "Digits":
        values = np.sort(values[np.isfinite(values)])
        odd = max(ODD_ROWS, int(ODD_SHARE * len(values)))
        if len(values) <= 2 * odd:
            return cls(0, False, np.ones(len(POWERS)), np.nan, np.nan)
        low, high = values[odd], values[-1 - odd]
        values = values[odd : len(values) - odd : 1 + len(values) // TRAINING_ROWS]
        size = np.sort(np.abs(values))
        first = int(np.floor(np.log10(max(size[-1], 1e-290))))
        places = range(first, first - MAX_PLACES, -1)
        place = next((p for p in places if (~is_multiple(values, p)).sum() <= ODD_ROWS), None)
        if place is None:
            return cls(places[-1], False, np.ones(len(POWERS)), low, high)
        large = size[-max(MIN_LARGE, int(LARGE_SHARE * len(size))) :]
        shares = np.array([is_multiple(large, place + power).mean() for power in POWERS])
        return cls(place, True, np.maximum(shares, 0.1**POWERS), low, high)

    @property
    def wide_range(self) -> tuple[float, float]:
        return self.low - MARGIN * abs(self.low), self.high + MARGIN * abs(self.high)

    def is_ordinary(self, values: Floats) -> Bools:
        return (values >= self.low) & (values <= self.high)

    def could_hold(self, values: Floats) -> Bools:
        least, most = self.wide_range
        return (values >= least) & (values <= most) & self.fits(values)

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

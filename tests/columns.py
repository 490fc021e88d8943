"""Columns in the shapes that real ones have, with the values in them that are wrong."""

import numpy as np
import pandas as pd
from scipy.stats import norm


def counted(values, counts):
    return pd.Series(np.repeat(values, counts)).sample(frac=1, random_state=0, ignore_index=True)


def bell(count, mean, deviation):
    return norm.ppf((np.arange(count) + 0.5) / count, mean, deviation).round()


PRICES = np.random.default_rng(0).lognormal(4, 1, 1000).round(2)
PRESSURES = counted(
    [90, 100, 110, 120, 130, 140, 150, 160, 12, -150], [10, 26, 86, 277, 90, 95, 45, 30, 2, 1]
)
FLAGGED = {
    "two errors in a short column": (
        [12, 18, 33, 27, 36, 48, 1700000, 1300000, 52, 24, 38, 47],
        {1700000, 1300000},
    ),
    "two errors among small counts": ([2, 4, 1, 12, 115, 3, 1, 7, 93, 2, 5, 3, 6], {115, 93}),
    "passengers": (counted([1, 2, 3, 4, 5, 6, 208], [6900, 1500, 450, 200, 700, 250, 1]), {208}),
    "small integers": (
        counted([1, 2, 3, 4, 5, 6, 99, -99], [720, 140, 40, 20, 50, 30, 1, 1]),
        {99, -99},
    ),
    "heaped pressures": (PRESSURES, {12, -150}),
    "zero for unknown": (np.r_[np.zeros(35), bell(733, 72, 12)], {0}),
    "a code in 8%": (counted([1, 2, 3, 4, 5, 99], [184] * 5 + [80]), {99}),
    "a code of the instrument's own": (np.r_[[-200] * 180, bell(820, 20, 4)], {-200}),
    "a code beside a tail": (np.r_[[99999] * 150, PRICES], {99999}),
    "negative prices": (np.r_[PRICES, -20, -50], {-20, -50}),
    "a smooth tail of counts": (counted(range(9), [9000, 800, 130, 35, 14, 10, 5, 4, 2]), set()),
    "four close values": ([19, 20, 20.1, 21], set()),
    "one recorded step": ([2.1, 2.2, 2.1], set()),
    "a gross error among four": ([5.3, 5.4, 5.3, 140], {140}),
    "a few frosts": (bell(1000, 14, 6), set()),
    "doses on a log scale": (np.repeat([0, 0.01, 0.1, 1, 10, 100, 1000], 6), set()),
    "labels around zero": (counted([-1, 0, 1], [100, 500, 400]), set()),
    "nothing bought": (np.r_[np.zeros(300), PRICES], set()),
    "a few levels of a gauge": (counted([0.132, 0.134, 0.066, 0.2], [700, 800, 400, 100]), set()),
    "no fee": (counted([0, 2.5, 2.75], [200, 700, 100]), set()),
    "a second hump": (np.r_[bell(700, 100, 3), bell(300, 1000, 30)], set()),
    "rare purchases": (np.r_[np.zeros(950), 0.01, PRICES[:49]], set()),
    "a slip beside a constant": ([5, 5, 5, 500], {500}),
    "nearly half a code": (np.r_[[-999] * 48, bell(52, 50, 5)], {-999}),
    "a code on each side": (np.r_[[-99] * 20, [999] * 20, bell(60, 50, 5)], {-99, 999}),
    "several codes": (counted([1, 2, 3, 4, 97, 98, 99], [80] * 4 + [30, 40, 20]), {97, 98, 99}),
    "a lone negative": (np.r_[[-1] * 40, np.arange(900) % 90], {-1}),
    "two first frosts": (np.r_[-1, -1, bell(1000, 18, 6)[2:]], set()),
    "minutes from a meal": (np.repeat([-1, *range(0, 30, 2)], 14), set()),
}
AGES = pd.DataFrame({"age": np.r_[[-999] * 100, bell(900, 45, 8)]})
# A value in a column, and the kind of its flag.
CODED = {
    "repeated nines": (AGES["age"], -999, "code"),
    "nines once": (np.r_[bell(200, 45, 8), 9999], 9999, "possible code"),
    "nines with decimals": (np.r_[bell(200, 20, 4), [999.9] * 5].astype("float32"), 999.9, "code"),
    "zero for unknown": (np.r_[np.zeros(35), bell(733, 72, 12)], 0, "possible code"),
    "a lone negative": (np.r_[[-1] * 40, np.arange(900) % 90], -1, "possible code"),
    "another repeated value": (np.r_[[777] * 50, bell(500, 45, 8)], 777, "possible code"),
    "near nines": (counted([1, 2, 3, 4, 5, 9], [198] * 5 + [10]), 9, "possible code"),
    "a price among prices": (counted([9, 19, 29, 99], [50, 80, 60, 10]), 99, "possible code"),
    "zeros in a third": (np.r_[np.zeros(300), bell(600, 40, 5)], 0, "possible code"),
    "nines in a crowd": (np.r_[np.arange(200) % 7, 93, 99, 115], 99, "extreme"),
    "one zero": (np.r_[0, bell(733, 72, 12)], 0, "extreme"),
    "one negative": (np.r_[PRICES, -20], -20, "extreme"),
}

"""Cells so far beyond their column that a model with them would lose the other cells' digits.

Such a cell, like 1e160 or the largest float for "no data", is always flagged. The test needs only
counts of binary exponents, which add up over partitions.
"""

import math
from typing import Any

import numpy as np

from ..arrays import Floats, Ints

# A float has 53 binary digits, so beside a value 2**50 times larger little is left of it.
_GAP = 50
# No smaller value is huge: a 1 among rounding residues of 1e-17 is a true value.
LEAST_CEILING = 2.0**_GAP
# Every larger value is huge, since sums of such values overflow.
GREATEST_CEILING = 1e300
# Standardized values stop here: beyond any cutoff, and safe to square.
FURTHEST = 1e100
_LOWEST_EXPONENT, _EXPONENTS = -1073, 2098


def exponent_counts(values: Floats) -> Ints:
    """How many values there are of each binary order of magnitude."""
    sizes = np.abs(values)
    exponents = np.frexp(sizes[(sizes > 0) & (sizes <= GREATEST_CEILING)])[1]
    return np.bincount(exponents - _LOWEST_EXPONENT, minlength=_EXPONENTS)


def ceiling(counts: Ints) -> float:
    """The size above which a cell is huge: past the first wide gap above the median size."""
    if not counts.any():
        return GREATEST_CEILING
    median = np.searchsorted(np.cumsum(counts), counts.sum() / 2)
    exponents = median + np.flatnonzero(counts[median:]) + _LOWEST_EXPONENT
    is_last = (np.diff(exponents, append=np.inf) > _GAP) & (np.append(exponents[1:], np.inf) > _GAP)
    exponent = min(int(exponents[is_last.argmax()]) + _GAP, 1023)
    return float(np.clip(2.0**exponent, LEAST_CEILING, GREATEST_CEILING))


def ceiling_of(values: Floats) -> float:
    """As `ceiling`, without counting where the largest value decides alone."""
    if (size := largest(values)) >= LEAST_CEILING:
        return ceiling(exponent_counts(values))
    return max(2.0 ** (math.frexp(size)[1] + _GAP), LEAST_CEILING) if size else GREATEST_CEILING


def ceilings_of(rows: Floats) -> Floats:
    """The ceiling of each column of a matrix."""
    return np.array([ceiling_of(column) for column in rows.T])


def as_infinite(rows: Floats, ceilings: Floats) -> Floats:
    """The rows with infinity in place of huge cells."""
    if not (largest(rows) > ceilings).any():
        return rows
    return np.where(np.abs(rows) > ceilings, np.inf, rows)


def largest(values: Floats) -> Any:
    return np.maximum(np.fmax.reduce(values, initial=0.0), -np.fmin.reduce(values, initial=0.0))

"""Robust centres and spreads, which ties cannot shrink to zero."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats
from .reducers import Reducer, Whole

# Turns the MAD of normal data into its standard deviation.
MAD_TO_SD = 1.482602218505602
# A lone value among ties has no peers to give it a scale, so it is placed this many spreads out.
LONE_VALUE_SPREADS = 100


def untied(spread: Floats, values: Reducer, tied_value: Floats, in_mads: float) -> Floats:
    """Where ties make a spread zero, take it from the values that differ.

    Their lower median distance stands in for the MAD, and the spread is `in_mads` of those.
    """
    is_zero = spread <= values.noise * np.abs(tied_value)
    if not is_zero.any():
        return spread
    differing = np.add(*values.count_beyond(tied_value))
    rank = values.count - differing + (differing - 1) // 2
    distance = values.distance_at(tied_value, rank[None])[0]
    return np.where(
        is_zero, in_mads * spread_of_differing(distance, differing, values.count), spread
    )


def spread_of_differing(distance: Floats, differing: Any, count: Any) -> Floats:
    """The MAD to use among `count` mostly tied values, from how far the differing ones lie."""
    spread = np.where(are_lone(differing, count), distance / LONE_VALUE_SPREADS, distance)
    return np.where(differing > 0, spread, 0.0)


def are_lone(differing: Any, count: Any) -> Bools:
    """Whether the values that differ from a tie are too few to be a distribution of their own."""
    return np.asarray((differing == 1) | ((differing <= 3) & (100 * differing <= count)))


def standard_scale(rows: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each column. NaN is ignored."""
    columns = (Whole(column) for column in rows.T)
    return _as_arrays([(column.mean(), column.std(ddof=0)) for column in columns])


def robust_scale(rows: Floats) -> tuple[Floats, Floats]:
    """The median and IQR of each column. NaN is ignored."""

    def measure(column: Whole) -> tuple[Floats, Floats]:
        first, median, third = column.quantiles(0.25, 0.5, 0.75)
        return median, untied(third - first, column, median, in_mads=2)

    return _as_arrays([measure(Whole(column)) for column in rows.T])


def _as_arrays(pairs: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    centre, scale = np.reshape(pairs, (-1, 2)).T
    return centre, np.where(scale > 0, scale, 1.0)


def quantile(values: Floats, shares: ArrayLike) -> Floats:
    """`np.quantile` along the last axis, at a tenth of its cost on short arrays."""
    return quantile_of_sorted(np.sort(values), shares)


def quantile_of_sorted(ordered: Floats, shares: ArrayLike) -> Floats:
    rank = np.asarray(shares) * (ordered.shape[-1] - 1)
    below, above = ordered[..., np.floor(rank).astype(int)], ordered[..., np.ceil(rank).astype(int)]
    found: Floats = below + (above - below) * (rank % 1)
    return found

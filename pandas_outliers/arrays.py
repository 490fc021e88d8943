"""Names for the arrays that pass between the layers."""

from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Objects: TypeAlias = NDArray[Any]
Rows: TypeAlias = Ints | slice

# A model learns from a sample of so many rows.
TRAINING_ROWS = 10_000
# Relative differences below this come from floating-point arithmetic, not from the data.
ROUNDING = 16 * float(np.finfo(np.float64).eps)


def as_list(value: Any) -> list[Any]:
    """The items of an option that holds one value or several."""
    return list(value) if pd.api.types.is_list_like(value) else [value]


def take_or_nan(values: Floats, positions: Ints) -> Floats:
    """Pick values by position, where position -1 stands for an absent value."""
    return np.append(values, np.nan)[positions]


def pick(per_row: Floats, rows: Rows) -> Floats:
    """Entries of an array that has one per row, or a single one for all rows."""
    if len(per_row) != 1:
        return per_row[rows]
    return per_row if isinstance(rows, slice) else np.repeat(per_row, len(rows))


def subsample(count: int, most: int, seed: int = 0) -> Ints:
    """Positions of at most `most` out of `count` rows, in order and the same at every call."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False))


def distinct(ids: Ints) -> Ints:
    """As `np.unique`, which hashes integers unless it counts them, at up to 80 times the cost."""
    return np.unique(ids, return_counts=True)[0]


def as_float(number: Any) -> float:
    """Infinite where an integer is too large for a float."""
    try:
        return float(number)
    except OverflowError:
        return np.inf if number > 0 else -np.inf


def is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool | np.timedelta64)

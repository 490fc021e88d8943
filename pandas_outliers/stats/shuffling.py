"""Random orders of rows that their cells alone decide."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..parallel import for_columns

# So many values show whether a column repeats itself.
_GLANCE = 500


def row_keys(columns: Iterable[Any]) -> Ints:
    """A random number for each row, which its cells alone decide."""
    keys: Any = np.uint64(0)
    for values in columns:
        bits = np.fmin(values + 0.0, np.inf).view(np.uint64)
        bits ^= bits >> 32
        keys = np.multiply(keys ^ bits, np.uint64(0x9E3779B97F4A7C15), out=bits)
        keys ^= keys >> 29
    return np.asarray(keys)


def shuffled(rows: Floats) -> Ints:
    """A random order of the rows that depends neither on their own order nor on their units."""
    keys = row_keys(for_columns(_ranks, list(rows.T), len(rows)))
    order = np.argsort(keys)
    keys = keys[order]
    # Equal rows are numbered, or a sample would have all of them or none.
    copies = np.arange(len(keys)) - np.searchsorted(keys, keys)
    return order[np.argsort(row_keys([keys, copies]))]


def _ranks(column: Floats) -> Ints:
    """Each value's place among the distinct ones. Hashing is faster where those are few."""
    if len(np.unique(column[:_GLANCE])) < 0.9 * _GLANCE:
        return pd.factorize(column, sort=True, use_na_sentinel=False)[0]
    # NaN would cost NumPy its fast sort.
    return np.unique(np.fmin(column, np.inf), return_inverse=True)[1]

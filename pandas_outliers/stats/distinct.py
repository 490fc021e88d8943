"""Exact duplicates among rows, found by hashing."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints


class Distinct(NamedTuple):
    first: Ints
    # For each row, its position among the distinct ones.
    ids: Ints


def distinct_rows(rows: Floats) -> Distinct:
    ids = np.zeros(len(rows), dtype=np.intp)
    for column in rows.T:
        part, values = pd.factorize(column)
        if len(values) == len(rows):
            return Distinct(part, part)
        ids = pd.factorize(ids * len(values) + part)[0]
    # Codes are handed out in order, so a new one is a new running maximum.
    return Distinct(np.flatnonzero(np.diff(np.maximum.accumulate(ids), prepend=-1)), ids)

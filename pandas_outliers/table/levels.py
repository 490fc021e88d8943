"""Text and categorical columns as integer codes."""

import numpy as np
import pandas as pd

from ..arrays import Ints
from .column import Column


def levels_of(column: Column) -> pd.Index:
    """The distinct values, in order of appearance."""
    distinct = np.asarray(column.series.dropna().unique(), dtype=object)
    return pd.Index(distinct, dtype=object, tupleize_cols=False)


def level_codes(column: Column, levels: pd.Index) -> Ints:
    """Each cell's position among `levels`; -1 where it is missing or unknown."""
    codes, distinct = column.series.factorize()
    known = levels.get_indexer(pd.Index(distinct.to_numpy(object), object, tupleize_cols=False))
    return np.append(known, -1)[codes]

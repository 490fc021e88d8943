"""Text and categorical columns as integer codes."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from .column import Column


def levels_of(column: Column) -> pd.Index:
    """The distinct values, in order of appearance."""
    return _as_index(column.series.dropna().unique())


def level_codes(column: Column, levels: pd.Index) -> Ints:
    """Each cell's position among `levels`; -1 where it is missing or unknown."""
    codes, distinct = column.series.factorize()
    known = levels.get_indexer(_as_index(distinct))
    return np.append(known, -1).take(codes)


def _as_index(cells: Any) -> pd.Index:
    return pd.Index(np.asarray(cells, dtype=object), dtype=object, tupleize_cols=False)

"""`discretize`: ordered bins whose outer two are open-ended."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, subsample
from ..errors import check_choice, quietly
from ..options import Count, check_option
from ..table import Data, Table
from .scale import column_pairs, reference_table

_KMEANS_ROWS = 200_000


def discretize(table: Table, *, bins: int, strategy: str, reference: Any) -> Data:
    check_option("bins", bins, Count)
    check_choice("strategy", strategy, _STRATEGIES)
    changed = {}
    for column, other in column_pairs(table, reference_table(table, reference)):
        if column.usable.any() and not other.usable.any():
            raise ValueError(f"reference= has no values of {other.name!r} to learn from.")
        edges = _inner_edges(np.sort(other.values[np.isfinite(other.values)]), bins, strategy)
        ids = np.where(column.missing, -1, np.searchsorted(edges, column.values))
        intervals: Any = pd.IntervalIndex.from_breaks([-np.inf, *edges, np.inf])
        changed[column.position] = pd.Categorical.from_codes(ids, intervals, ordered=True)
    return table.with_columns(changed)  # type: ignore[no-any-return]


def _inner_edges(ordered: Floats, bins: int, strategy: str) -> Floats:
    if bins == 1 or not len(ordered) or ordered[0] == ordered[-1]:
        return np.zeros(0)
    edges = _STRATEGIES[strategy](ordered, bins)
    # Short edges read better, and put a value that is on an edge but for rounding on it.
    short = np.array([float(f"{edge:.14g}") for edge in edges])
    drops_values = np.searchsorted(ordered, short, "right") < np.searchsorted(
        ordered, edges, "right"
    )
    edges = np.unique(np.where(drops_values, edges, short))
    # An edge on the largest value would part nothing; the values tied there get their own bin.
    return np.unique(np.where(edges < ordered[-1], edges, ordered[ordered < ordered[-1]][-1]))


def _quantile(ordered: Floats, bins: int) -> Floats:
    return np.quantile(ordered, np.arange(1, bins) / bins)


def _uniform(ordered: Floats, bins: int) -> Floats:
    return np.linspace(ordered[0], ordered[-1], bins + 1)[1:-1]


def _kmeans(ordered: Floats, bins: int) -> Floats:
    from sklearn.preprocessing import KBinsDiscretizer

    sample = ordered[subsample(len(ordered), _KMEANS_ROWS)]
    distinct = np.unique(sample)
    if len(distinct) <= bins:
        return (distinct[:-1] + distinct[1:]) / 2
    # scikit-learn drops bins narrower than 1e-8, whatever the unit.
    unit = min(float(np.ptp(sample)), 1.0)
    with quietly():
        binner = KBinsDiscretizer(bins, encode="ordinal", strategy="kmeans", subsample=None)
        edges: Floats = binner.fit(sample[:, None] / unit).bin_edges_[0]
    return edges[1:-1] * unit


_STRATEGIES = {"quantile": _quantile, "uniform": _uniform, "kmeans": _kmeans}

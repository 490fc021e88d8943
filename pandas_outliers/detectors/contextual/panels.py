"""Which numbers of a wide table an audit compares with each other.

A model costs more than the square of its columns, and an audit reports only the misfits that a row
predicts closely. A quick look at ranks tells where that can happen.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats
from ...profile import Profile
from ...stats.forward import forward_regressions
from ...stats.shuffling import shuffled
from ...table import Column, Table
from ..models import Layout
from .features import MAX_LEVELS, explained, split

# The most columns of numbers in one model.
_PANEL = 20
_ROWS = 2_000
# The share of the variance that so many predictors must explain. Close bounds need more, but a
# full model explains more too.
_CLOSE, _PREDICTORS = 0.8, 3
# Two levels that a number fixes explain at most three quarters of its ranks.
_TOLD_BY_LEVELS = 0.7


def panels(columns: Sequence[Column], table: Table) -> list[list[Column]]:
    """Sets of related columns. Of the loosely predicted numbers, only those that fill a set."""
    numbers = [column for column in columns if column.holds_numbers]
    if len(numbers) <= _PANEL or not len(table):
        return [list(columns)]
    categories = [column for column in columns if not column.holds_numbers]
    rows = Layout.of(columns, lambda c: not c.holds_numbers).matrix(columns, len(table))
    values, ids = split(rows[shuffled(rows)[:_ROWS]] if len(rows) > _ROWS else rows, len(numbers))
    ranks = pd.DataFrame(values).rank(pct=True)
    centred = np.nan_to_num((ranks - ranks.mean()).to_numpy())
    told = np.array([explained(each, centred) for each in ids.T]).reshape(-1, len(numbers))
    correlations = _correlations(centred, ~np.isnan(values))
    shares, ties = told.max(axis=0, initial=0), correlations**2
    is_needed = shares >= _TOLD_BY_LEVELS
    for _, targets, chosen, slopes in forward_regressions(correlations[None], _PREDICTORS):
        share = (slopes * correlations[targets[:, None], chosen]).sum(axis=1).round(6)
        is_close = (share >= _CLOSE) & (shares[targets] < _CLOSE)
        is_needed[targets[is_close]] = is_needed[chosen[is_close]] = True
        ties[targets[is_close, None], chosen[is_close]] = share[is_close, None]
        shares[targets] = np.maximum(shares[targets], share)
    if is_needed.sum() > _PANEL:
        needed = np.flatnonzero(is_needed)
        homes = needed[told[:, needed].argmax(axis=1)]
        sets = (needed[own] for own in _related(ties[needed][:, needed]))
        return [
            [numbers[i] for i in own] + [categories[i] for i in np.flatnonzero(np.isin(homes, own))]
            for own in sets
        ]
    # Even a loose prediction can show that a far measurement has a slipped decimal point.
    is_measured = ranks.nunique().to_numpy() > MAX_LEVELS
    is_far = [x and _has_far_values(c, table) for x, c in zip(is_measured, numbers, strict=True)]
    best_first = np.lexsort((shares.round(6), np.array(is_far), is_needed))[::-1]
    chosen = best_first[(is_needed | is_measured)[best_first]][:_PANEL]
    return [own] if (own := [numbers[i] for i in np.sort(chosen)] + categories) else []


def _correlations(centred: Floats, is_present: Bools) -> Floats:
    """Of each pair, among the rows that have both. Few such rows count for little."""
    present = is_present.astype(float)
    count, sums, squares = present.T @ present, centred.T @ present, (centred**2).T @ present
    variances = squares - sums**2 / count
    found = (centred.T @ centred - sums * sums.T / count) / np.sqrt(variances * variances.T)
    found = np.where(np.minimum(variances, variances.T) > 1e-9, found * count / (count + 2), 0)
    np.fill_diagonal(found, 1)
    return found.round(9)


def _related(ties: Floats) -> list[list[int]]:
    """Clusters of columns, with small ones sharing a panel."""
    from scipy.cluster.hierarchy import linkage, to_tree

    def clusters(node: Any) -> Iterator[list[int]]:
        if node.count <= _PANEL:
            yield node.pre_order()
        else:
            yield from (*clusters(node.left), *clusters(node.right))

    distances = 1 - np.maximum(ties, ties.T).clip(0, 1)[np.triu_indices(len(ties), 1)]
    found: list[list[int]] = []
    for cluster in sorted(clusters(to_tree(linkage(distances, "ward"))), key=len, reverse=True):
        if room := next((each for each in found if len(each) + len(cluster) <= _PANEL), None):
            room += cluster
        else:
            found.append(cluster)
    return list(map(sorted, found))


def _has_far_values(column: Column, table: Table) -> bool:
    bounds = Profile.of(column, table).bounds
    lower, upper = map(table.groups.per_row, (bounds.lower, bounds.upper))
    return bool(((column.values < lower) | (column.values > upper)).any())

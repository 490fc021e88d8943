"""Which numbers of a wide table an audit compares with each other.

A model costs more than the square of its columns, and an audit reports only the misfits that a row
predicts closely. A quick look at ranks tells where that can happen. A number with a few levels,
such as an answer to a survey, needs no model: the rows that share its key can outvote it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...profile import Profile
from ...stats.forward import forward_regressions
from ...stats.shuffling import shuffled
from ...table import Column, Table
from ..models import Layout
from .features import MAX_LEVELS, explained, split
from .model import few_levels

# The most columns of numbers in one model.
_PANEL = 20
_ROWS = 2_000
# The share of the variance that so many predictors must explain. Close bounds need more, but a
# full model explains more too.
_CLOSE, _PREDICTORS = 0.8, 3
# Two levels that a number fixes explain at most three quarters of its ranks.
_TOLD_BY_LEVELS = 0.7


class Panel(NamedTuple):
    columns: list[Column]
    # Where its columns are judged by votes alone, the other numbers that may serve as keys.
    keys: list[Column] | None = None


def panels(columns: Sequence[Column], table: Table) -> list[Panel]:
    """Sets of related columns. Of the loosely predicted numbers, only those that fill a set."""
    numbers = [column for column in columns if column.holds_numbers]
    if len(numbers) <= _PANEL or not len(table):
        return [Panel(list(columns))]
    categories = [column for column in columns if not column.holds_numbers]
    rows = Layout.of(columns, lambda c: not c.holds_numbers).matrix(columns, len(table))
    values, ids = split(rows[shuffled(rows)[:_ROWS]] if len(rows) > _ROWS else rows, len(numbers))
    ranks = pd.DataFrame(values).rank(pct=True)
    links = _Links.of(ranks, ids)
    is_needed, is_voted = links.is_needed, np.zeros(len(numbers), dtype=bool)
    if is_needed.sum() > _PANEL:
        has_levels = np.array([few_levels(rows, i) is not None for i in range(len(numbers))])
        is_voted = is_needed & has_levels & ~links.predictors[~has_levels].any(axis=0)
    needed = np.flatnonzero(is_needed & ~is_voted)
    if len(needed) > _PANEL:
        sets = [needed[own] for own in _related(links.ties[needed][:, needed])]
    else:
        # Even a loose prediction can show that a far measurement has a slipped decimal point.
        is_measured = ranks.nunique().to_numpy() > MAX_LEVELS
        is_far = [
            x and _has_far_values(c, table) for x, c in zip(is_measured, numbers, strict=True)
        ]
        best_first = np.lexsort((links.shares.round(6), np.array(is_far), is_needed))[::-1]
        sets = [np.sort(best_first[((is_needed | is_measured) & ~is_voted)[best_first]][:_PANEL])]
    sets.append(np.flatnonzero(is_voted))
    # A category goes with the number of which it tells most.
    homes = np.argmax([links.told[:, own].max(axis=1, initial=-1) for own in sets], axis=0)
    *modelled, voted = (
        [numbers[i] for i in own] + [categories[i] for i in np.flatnonzero(homes == home)]
        for home, own in enumerate(sets)
    )
    found = [*map(Panel, modelled), Panel(voted, [numbers[i] for i in needed])]
    return [panel for panel in found if panel.columns]


class _Links(NamedTuple):
    """What predicts each number. A share is one of the variance of its ranks."""

    # By category and number: the share that the levels explain.
    told: Floats
    # By number: the most that a category, or a few other numbers, explain.
    shares: Floats
    # By number: the others that predict it closely.
    predictors: Bools
    # How strongly each pair belongs together, from 0 to 1.
    ties: Floats

    @classmethod
    def of(cls, ranks: pd.DataFrame, ids: Ints) -> "_Links":
        centred = np.nan_to_num((ranks - ranks.mean()).to_numpy())
        told = np.array([explained(each, centred) for each in ids.T]).reshape(-1, ranks.shape[1])
        correlations = _correlations(centred, ranks.notna().to_numpy())
        shares, ties = told.max(axis=0, initial=0), correlations**2
        predictors = np.zeros(ties.shape, dtype=bool)
        for _, targets, chosen, slopes in forward_regressions(correlations[None], _PREDICTORS):
            share = (slopes * correlations[targets[:, None], chosen]).sum(axis=1).round(6)
            is_close = (share >= _CLOSE) & (shares[targets] < _CLOSE)
            pairs = targets[is_close, None], chosen[is_close]
            predictors[pairs], ties[pairs] = True, share[is_close, None]
            shares[targets] = np.maximum(shares[targets], share)
        return cls(told, shares, predictors, ties)

    @property
    def is_needed(self) -> Bools:
        """The numbers that are predicted closely, and their predictors."""
        is_told = self.told.max(axis=0, initial=0) >= _TOLD_BY_LEVELS
        return np.asarray(is_told | self.predictors.any(axis=0) | self.predictors.any(axis=1))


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
    return bool(Profile.of(column, table).is_far.any())

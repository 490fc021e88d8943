"""Which numbers of a wide table an audit compares with each other.

A model costs more than the square of its columns, and an audit reports only the misfits that a row
predicts closely. A quick look at ranks tells where that can happen. Numbers with a few levels
that fix each other need no model: the rows that share a key can outvote a cell.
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
from ..votes import learn_ballots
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
    # Whether votes alone judge its columns, and the other numbers that may then serve as keys.
    is_voted: bool = False
    keys: Sequence[Column] = ()


def panels(columns: Sequence[Column], table: Table) -> list[Panel]:
    """Sets of related columns. Of the loosely predicted numbers, only those that fill a set."""
    numbers = [column for column in columns if column.holds_numbers]
    if len(numbers) <= _PANEL or not len(table):
        return [Panel(list(columns))]
    categories = [column for column in columns if not column.holds_numbers]
    rows = Layout.of(columns, lambda c: not c.holds_numbers).matrix(columns, len(table))
    rows = rows[shuffled(rows)[:_ROWS]] if len(rows) > _ROWS else rows
    values, ids = split(rows, len(numbers))
    links = _Links.of(pd.DataFrame(values).rank(pct=True), ids)
    is_voted = _are_voted(links, values)
    needed, voted = np.flatnonzero(links.is_needed & ~is_voted), np.flatnonzero(is_voted)
    if len(needed) > _PANEL:
        sets: list[Ints] = [needed[own] for own in _related(links.ties[needed][:, needed])]
    else:
        sets = [_filled_up(needed, links, numbers, table)]
    # A category goes with the number of which it tells most.
    homes = np.argmax([links.told[:, x].max(axis=1, initial=-1) for x in (*sets, voted)], axis=0)

    def members(own: Ints, home: int) -> list[Column]:
        return [numbers[i] for i in own] + [categories[i] for i in np.flatnonzero(homes == home)]

    found = [Panel(members(own, home)) for home, own in enumerate(sets)]
    found.append(Panel(members(voted, len(sets)), True, [numbers[i] for i in needed]))
    return [panel for panel in found if panel.columns]


def _are_voted(links: "_Links", rows: Floats) -> Bools:
    """The levels that a key fixes, and those keys, where one model cannot hold all related ones."""
    needed, is_voted = np.flatnonzero(links.is_needed).tolist(), np.zeros(rows.shape[1], bool)
    levels = [each for i in needed if len(needed) > _PANEL and (each := few_levels(rows, i))]
    for ballot in learn_ballots(rows, np.arange(len(rows)), levels, needed, 0):
        is_voted[[ballot.target.column, *(x.key.columns[0] for x in ballot.tallies)]] = True
    # The columns that remain in a model need their predictors there.
    return np.asarray(is_voted & ~links.predictors[~is_voted].any(axis=0))


def _filled_up(needed: Ints, links: "_Links", numbers: list[Column], table: Table) -> Ints:
    """Even a loose prediction can show that a far measurement has a slipped decimal point."""
    others = np.flatnonzero(links.is_measured & ~links.is_needed)
    is_far = [Profile.of(numbers[i], table).is_far.any() for i in others]
    best_first = others[np.lexsort((links.shares[others].round(6), is_far))[::-1]]
    return np.sort(np.concatenate([needed, best_first])[:_PANEL])


class _Links(NamedTuple):
    """What predicts each number. Shares are of the variance of its ranks."""

    is_measured: Bools
    # By category and number: the share that the levels explain.
    told: Floats
    # By number: the most that a category, or a few other numbers, explain.
    shares: Floats
    # By number and other number: whether that one helps to predict it closely.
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
        return cls(ranks.nunique().to_numpy() > MAX_LEVELS, told, shares, predictors, ties)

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

"""Whole weights with which some columns of a matrix may add up to a constant.

Every column is regressed on the others, one more at a time, in small draws of rows. A small draw
seldom holds an error, so its coefficients come out whole.
"""

from collections.abc import Iterator

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...stats.forward import forward_regressions
from .relation import FEWEST_ROWS

# The sum must vary much less than its second largest term, or one column would be a relation.
_MOST_LEFT = 0.15


def proposals(rows: Floats, most_terms: int) -> Floats:
    """A line of weights for each. The rows are in a random order, and NaN is missing."""
    draws = list(_draws(rows, most_terms))
    if not draws:
        return np.empty((0, rows.shape[1]))
    covariances = np.stack([each.T @ each for each in draws])
    sizes = np.sqrt(np.einsum("dii->di", covariances))
    scales = np.where(sizes > 0, sizes, np.inf)
    correlations = covariances / scales[:, :, None] / scales[:, None]
    found = [np.empty((0, rows.shape[1]))]
    for draw, target, chosen, slopes in forward_regressions(correlations, most_terms + 2):
        columns = np.c_[target, chosen]
        own = sizes[draw[:, None], columns]
        weights = np.c_[-np.ones(len(draw)), np.rint(slopes * own[:, :1] / own[:, 1:])]
        terms = weights * own
        dense = np.zeros(correlations.shape)
        dense[draw[:, None], target[:, None], columns] = terms
        left = np.einsum("dti,dti->dt", dense @ correlations, dense)[draw, target]
        fits = left < (_MOST_LEFT * np.sort(np.abs(terms))[:, -2]) ** 2
        found.append(np.zeros((np.count_nonzero(fits), rows.shape[1])))
        np.put_along_axis(found[-1], columns[fits], weights[fits], axis=1)
    every = np.concatenate(found)
    every *= np.sign(np.take_along_axis(every, (every != 0).argmax(axis=1)[:, None], axis=1))
    return every[list({line.tobytes(): i for i, line in enumerate(every + 0.0)}.values())]


def _draws(rows: Floats, most_terms: int) -> Iterator[Floats]:
    """Some complete rows, centred. The columns that are left out of a draw are zero in it."""
    rng, is_present = np.random.default_rng(0), np.isfinite(rows)
    enough = min(rows.shape[1], 2 * most_terms) + 8
    for i, size in enumerate([12, 12, 24, 24, *[enough] * 4, 2 * enough, 8 * enough]):
        # Every other draw starts from the columns that one row has, to reach the sparse ones.
        priority = is_present.mean(axis=0) * rng.uniform(0.5, 1, rows.shape[1])
        priority += is_present[rng.integers(len(rows))] * (i % 2)
        are_complete, columns = _complete(is_present, np.argsort(-priority))
        draw = np.where(columns, rows[rng.permutation(np.flatnonzero(are_complete))[:size]], 0)
        if columns.sum() > 1:
            draw = draw - draw[0]
            yield draw - draw.mean(axis=0)


def _complete(is_present: Bools, order: Ints) -> tuple[Bools, Bools]:
    """Rows and columns with no gap: a column is taken as long as enough rows remain."""
    rows, columns = np.ones(len(is_present), dtype=bool), np.array(is_present.all(axis=0))
    for column in order[~columns[order]]:
        remaining = rows & is_present[:, column]
        if remaining.sum() >= max(FEWEST_ROWS, int(columns.sum()) + 5):
            rows, columns[column] = remaining, True
    return rows, columns

"""Whole weights with which some columns of a matrix may add up to a constant.

Every column is regressed on the others, one more at a time, in small draws of rows. A small draw
seldom holds an error, so its coefficients come out whole.
"""

from collections.abc import Iterator

import numpy as np

from ...arrays import Bools, Floats, Ints
from .relation import FEWEST_ROWS

# Of a column's variance, less is the noise of floats.
_NOTHING_LEFT = 1e-13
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
    for draw, target, chosen, slopes in _regressions(correlations, most_terms + 2):
        columns = np.c_[target, chosen]
        own = sizes[draw[:, None], columns]
        weights = np.c_[-np.ones(len(draw)), np.rint(slopes * own[:, :1] / own[:, 1:])]
        terms = weights * own
        among = correlations[draw[:, None, None], columns[:, :, None], columns[:, None]]
        left = np.einsum("ti,tij,tj->t", terms, among, terms)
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


def _regressions(correlations: Floats, steps: int) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
    """Forward selection for all draws and targets at once.

    Each step gives the draw, the target, the chosen columns and their slopes, for all regressions
    that are not yet exact.
    """
    draw, target = np.nonzero(np.einsum("dii->di", correlations))
    # What the chosen columns leave of each variance, and of each covariance with the target.
    variances, shared = np.einsum("dii->di", correlations)[draw], correlations[draw, target]
    chosen = np.empty((len(draw), 0), dtype=np.intp)
    # Of every column on the chosen ones.
    slopes = np.empty((len(draw), 0, correlations.shape[1]))
    for _ in range(steps):
        each = np.arange(len(draw))
        gains = np.where(variances > _NOTHING_LEFT, shared**2 / variances, 0)
        gains[each, target] = 0
        is_open = (variances[each, target] > _NOTHING_LEFT) & gains.any(axis=1)
        if not is_open.any():
            return
        new = gains.argmax(axis=1)
        if not is_open.all():
            draw, target, variances, shared, chosen, slopes, new = (
                part[is_open] for part in (draw, target, variances, shared, chosen, slopes, new)
            )
            each = np.arange(len(draw))
        known = correlations[draw[:, None], new[:, None], chosen][:, None] @ slopes
        with_new = correlations[draw, new] - known[:, 0]
        on_new = with_new / with_new[each, new][:, None]
        variances, shared = (
            variances - on_new * with_new,
            shared - on_new * with_new[each, target][:, None],
        )
        slopes -= slopes[each, :, new][:, :, None] * on_new[:, None]
        slopes, chosen = np.concatenate([slopes, on_new[:, None]], axis=1), np.c_[chosen, new]
        yield draw, target, chosen, slopes[each, :, target]

"""The few columns that predict each other one best, from their correlations alone."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints

# Of a column's variance, less is the noise of floats.
_NOTHING_LEFT = 1e-13


def forward_regressions(
    correlations: Floats, steps: int
) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
    """Forward selection for all targets at once, in a stack of matrices: one for each draw of rows.

    Each step gives the draw, the target, the chosen columns and their slopes, for all regressions
    that are not yet exact.
    """
    draw, target = np.nonzero(np.einsum("dii->di", correlations))
    # What the chosen columns leave of each variance, and of each covariance with the target.
    variances, shared = np.einsum("dii->di", correlations)[draw], correlations[draw, target]
    chosen = np.empty((len(draw), 0), dtype=np.intp)
    # Each chosen column adds a residual. These are every column's slope on it, its variance, and
    # its weights on the chosen columns.
    parts = np.empty((len(draw), steps, correlations.shape[1]))
    sizes, recipes = np.empty((len(draw), 0)), np.empty((len(draw), 0, 0))
    for step in range(steps):
        each = np.arange(len(draw))
        gains = np.where(variances > _NOTHING_LEFT, shared**2 / variances, 0)
        gains[each, target] = 0
        is_open = (variances[each, target] > _NOTHING_LEFT) & gains.any(axis=1)
        if not is_open.any():
            return
        new = gains.argmax(axis=1)
        if not is_open.all():
            each = np.arange(is_open.sum())
            parts[each, :step] = parts[is_open, :step]
            parts = parts[: len(each)]
            draw, target, variances, shared, chosen, sizes, recipes, new = (
                x[is_open] for x in (draw, target, variances, shared, chosen, sizes, recipes, new)
            )
        on_earlier = parts[each, :step, new]
        known = (on_earlier * sizes)[:, None] @ parts[:, :step]
        with_new = correlations[draw, new] - known[:, 0]
        on_new = with_new / with_new[each, new][:, None]
        variances, shared = (
            variances - on_new * with_new,
            shared - on_new * with_new[each, target][:, None],
        )
        weights = -(on_earlier[:, None] @ recipes)[:, 0]
        recipes = np.pad(recipes, [(0, 0), (0, 1), (0, 1)])
        recipes[:, -1] = np.c_[weights, np.ones(len(draw))]
        parts[:, step], chosen = on_new, np.c_[chosen, new]
        sizes = np.c_[sizes, with_new[each, new]]
        yield draw, target, chosen, (parts[each, : step + 1, target][:, None] @ recipes)[:, 0]

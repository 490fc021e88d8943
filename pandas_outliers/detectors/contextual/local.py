"""A few trees for what a sum of curves misses: the bias and spread of errors in similar rows."""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats

N_TREES = 4
LEAF_ROWS = 8
MAX_ROWS = 1_500  # for each tree, which draws its own
MAX_TRIED = 6  # columns tried at each split
MAX_ERROR = 3.0  # errors are cut here, so a wrong cell hardly moves its own leaf
TRUST = 0.7  # leaves are small, so they are believed only in part
MIN_USUAL_SIZE = (
    0.1  # keeps an almost exact column from widening its few inexact leaves without end
)


class Local(NamedTuple):
    """Single trees, since a scikit-learn forest spends most of its time on checks at this size."""

    trees: list[Any]
    usual_size: float

    def adjust(self, context: Floats) -> tuple[Floats, Floats]:
        """A shift of the prediction, in spreads, and a factor on the spread."""
        rows = np.ascontiguousarray(context, dtype=np.float32)
        bias, size = np.mean([tree.predict(rows) for tree in self.trees], axis=0)[..., 0].T
        return TRUST * bias, np.sqrt(1 - TRUST + TRUST * (size / self.usual_size) ** 2)


def learn_local(context: Floats, errors: Floats) -> Local | None:
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    # Multiples of 1/64 add up exactly, so rounding noise cannot choose between two splits.
    errors = np.round(np.clip(errors, -MAX_ERROR, MAX_ERROR) * 64) / 64
    if len(errors) < 2 * LEAF_ROWS or not errors.any():
        return None
    rows = context.astype(np.float32)
    targets = np.column_stack([errors, np.abs(errors)])
    tried = min(max(1, context.shape[1] // 2), MAX_TRIED)
    random, splits = np.random.default_rng(0), np.random.RandomState(0)
    trees = [
        ExtraTreeRegressor(min_samples_leaf=LEAF_ROWS, max_features=tried, random_state=splits)
        for _ in range(N_TREES)
    ]
    with config_context(skip_parameter_validation=True):
        for tree in trees:
            seen = random.choice(len(rows), min(len(rows), MAX_ROWS), replace=False, shuffle=False)
            tree.fit(rows.take(seen, axis=0), targets.take(seen, axis=0), check_input=False)
    return Local([tree.tree_ for tree in trees], max(float(np.abs(errors).mean()), MIN_USUAL_SIZE))

"""The model of the numeric columns: learned in rounds, each without the cells that the last found
wrong, and corrected by a few trees for what a sum of curves misses.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...arrays import ROUNDING, TRAINING_ROWS, Bools, Floats, Ints
from ...parallel import in_threads
from ...profile.bounds import auto_bounds
from ...stats.fence import FenceOptions
from ...stats.reducers import Stacked, Whole
from ...table import ColumnType
from .features import MIN_ROWS, Bases, Embedding, expand, learn_bases, learn_embeddings, split
from .joint import Joint, flattened, learn_joint
from .predictor import Batch, Expectation, Glance, Predictor, calibrate

SAMPLE_ROWS = 4_000  # more would cost time, and find no more
N_TREES = 8
LEAF_ROWS = 8
TREE_ROWS = 1_500  # each tree draws its own
MAX_TRIED = 6  # columns tried at each split
MAX_ERROR = 3.0  # errors are cut here, so a wrong cell hardly moves its own leaf
TRUST = 0.7  # leaves are small, so they are believed only in part
# Keeps an almost exact column from widening its few inexact leaves without end.
MIN_USUAL_SIZE = 0.1

ROWS_PER_LEVEL = 200  # categories are learned on more rows if they have many levels
REFINED_FROM = 2.5  # in a long table the trees, which are slow, skip the cells that score less
# So far beyond the range that was learned from, in such ranges, a cell is new but not yet absurd.
NEW_FROM, NEW_UP_TO = 0.1, 0.5
ROUNDS = 3
FILL_ROUNDS = 2
MIN_KEPT = 0.7  # the share of rows that must remain, if those with a wrong cell are left out
WRONG = 4.0  # cells that score higher are left out of the next round
NEGLIGIBLE = 0.03  # unless they hold less than this share of their column's squared errors


# Expected values, both bounds and scores.
Judged: TypeAlias = tuple[Floats, Floats, Floats, Floats]


class Local(NamedTuple):
    """Single trees, since a scikit-learn forest spends most of its time on checks at this size."""

    trees: list[Any]
    usual_size: float

    def adjust(self, context: Floats) -> tuple[Floats, Floats]:
        """A shift of the prediction, in spreads, and a factor on the spread."""
        bias, size = np.mean([tree.predict(context) for tree in self.trees], axis=0)[..., 0].T
        return TRUST * bias, np.sqrt(1 - TRUST + TRUST * (size / self.usual_size) ** 2)


def learn_local(context: Floats, errors: Floats) -> Local | None:
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    # Multiples of 1/64 add up exactly, so rounding noise cannot choose between two splits.
    errors = np.round(np.clip(errors, -MAX_ERROR, MAX_ERROR) * 64) / 64
    if len(errors) < 2 * LEAF_ROWS or not errors.any():
        return None
    targets = np.column_stack([errors, np.abs(errors)])
    tried = min(max(1, context.shape[1] // 2), MAX_TRIED)
    random, splits = np.random.default_rng(0), np.random.RandomState(0)
    trees = [
        ExtraTreeRegressor(min_samples_leaf=LEAF_ROWS, max_features=tried, random_state=splits)
        for _ in range(N_TREES)
    ]
    with config_context(skip_parameter_validation=True):
        for tree in trees:
            seen = random.permutation(len(errors))[:TREE_ROWS]
            tree.fit(context.take(seen, axis=0), targets.take(seen, axis=0), check_input=False)
    return Local([tree.tree_ for tree in trees], max(float(np.abs(errors).mean()), MIN_USUAL_SIZE))


@dataclass(frozen=True)
class NumberModel:
    predictor: Predictor
    embeddings: list[Embedding]
    local: list[Local | None]  # by column
    telling: list[list[int]]  # each column's best predictors; categories follow numbers
    seen: Floats  # the least and the greatest trusted value of each column
    learned: Floats  # the same among the rows that it learned from
    is_whole: Bools  # by column
    refined_from: float  # the trees correct only the cells that score at least this
    # In a long table, only rows that look odd at a glance are judged in full.
    glance: Glance | None

    def aside(self, rows: Floats) -> Bools:
        """The numbers that are not to be trusted."""
        return self._blame(rows)[1]

    def judge(self, rows: Floats, threshold: float) -> Judged:
        """NaN for a column that had too few values."""
        features, aside, forecast = self._blame(rows)
        self._refine(forecast, features, aside)
        expected, lower, upper = self._in_own_units(forecast, threshold)
        lower, upper = self._widened_where_unknown(rows[:, : len(self.local)], aside, lower, upper)
        return self._seen_if_possible(expected, lower, upper), lower, upper, forecast.sizes()

    def judge_at_a_glance(self, rows: Floats, threshold: float) -> Judged:
        """A wild cell, or one in a row that lacks any, has no score."""
        assert self.glance is not None
        features, wild = self._features(rows)
        forecast = self.glance.forecast(features)
        expected, lower, upper = self._in_own_units(forecast, threshold)
        scores = forecast.sizes()
        scores[wild] = np.nan
        return self._seen_if_possible(expected, lower, upper), lower, upper, scores

    def _in_own_units(self, forecast: Expectation, threshold: float) -> tuple[Floats, ...]:
        bases, (_, mean, below, above, _) = self.predictor.bases, forecast
        expected, one_end, other_end = (
            bases.restore(bases.invert(curved, self.predictor.basis))
            for curved in (mean, mean - threshold * below, mean + threshold * above)
        )
        return expected, np.minimum(one_end, other_end), np.maximum(one_end, other_end)

    def _seen_if_possible(self, expected: Floats, lower: Floats, upper: Floats) -> Floats:
        """A curve knows nothing of a floor such as zero."""
        return np.clip(np.clip(expected, *self.seen), lower, upper)

    def _widened_where_unknown(
        self, values: Floats, aside: Bools, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats]:
        """Where a predictor is well beyond all that were learned from, a curve may bend anywhere.

        There, and where it leaves the column's range, the bounds are those of the column.
        """
        (low, high), (least, most) = self.learned, self.seen
        beyond = np.abs(values - np.clip(values, low, high)) / (high - low)
        is_new = ~aside & (beyond > NEW_FROM) & (beyond < NEW_UP_TO)
        is_unknown = np.zeros_like(is_new)
        for column, predictors in enumerate(self.telling if is_new.any() else ()):
            is_unknown[:, column] = is_new[:, [i for i in predictors if i < len(low)]].any(axis=1)
        is_unknown |= ((upper < least) & (values <= most)) | ((lower > most) & (values >= least))
        margin = (most - least) / 2
        return (
            np.where(is_unknown, np.fmin(lower, least - margin), lower),
            np.where(is_unknown, np.fmax(upper, most + margin), upper),
        )

    def _features(self, rows: Floats) -> tuple[Floats, Bools]:
        """Also gives the wild cells."""
        bases = self.predictor.bases
        values, ids = split(rows, len(bases.centre))
        standard = bases.standardize(values)
        return expand(bases, self.embeddings, standard, ids), bases.wild(standard)

    def _blame(self, rows: Floats) -> tuple[Floats, Bools, Expectation]:
        features, wild = self._features(rows)
        return features, *self.predictor.blame(Batch(features, np.zeros(len(rows), bool)), wild)

    def _refine(self, forecast: Expectation, features: Floats, aside: Bools) -> None:
        is_high = forecast.scores() >= self.refined_from
        rows = np.flatnonzero(is_high.any(axis=1))
        rough, is_high = forecast.take(rows), is_high[rows]
        context = Context.of(rough, features.take(rows, axis=-1), aside[rows])
        shift, factor = np.zeros(is_high.shape), np.ones(is_high.shape)
        for column, local in enumerate(self.local):
            if local and (high := is_high[:, column]).any():
                shift[high, column], factor[high, column] = local.adjust(context.at(high, column))
        actual, mean, below, above, least = rough
        mean = mean + shift * np.where(shift < 0, below, above)
        forecast.put(rows, self.predictor.limited(actual, mean, factor * [below, above], least))


class Context(NamedTuple):
    """What the trees see, in their float32: the row, with predictions for untrusted cells."""

    trusted: Floats
    mean: Floats

    @classmethod
    def of(cls, forecast: Expectation, features: Floats, aside: Bools) -> "Context":
        numbers = np.where(aside | np.isnan(forecast.actual), forecast.mean, forecast.actual)
        levels = np.nan_to_num(features[aside.shape[1] :, :2])
        trusted = np.hstack([numbers, levels[:, 0].T, levels[:, 1].T])
        return cls(trusted.round(4).astype(np.float32, order="C"), forecast.mean.round(4))

    def at(self, rows: Bools, column: int) -> Floats:
        """For judging one column, whose own values are hidden too."""
        context = self.trusted.compress(rows, axis=0)
        context[:, column] = self.mean[rows, column]
        return context


def learn_numbers(
    rows: Floats, order: Ints, n_numbers: int, sizes: dict[int, int], refined: list[int]
) -> NumberModel:
    """Learn to predict each number from the others and from the categories.

    `order` is a random one. `sizes` gives the categories that may help, and how many levels each
    has. The `refined` columns also get trees.
    """
    # A row without a number has nothing to teach.
    has_number = np.asarray(~np.isnan(rows[:, :n_numbers]).all(axis=1))
    order = order[has_number[order]] if has_number.sum() >= MIN_ROWS else order
    many = max(TRAINING_ROWS, ROWS_PER_LEVEL * max(sizes.values(), default=0))
    (values, ids), sample = split(rows[order[:many]], n_numbers), slice(SAMPLE_ROWS)
    bases = learn_bases(values[sample])
    embeddings = learn_embeddings(bases, bases.standardize(values), ids, sizes)
    standard = bases.standardize(values[sample])
    features = expand(bases, embeddings, standard, ids[sample])
    predictor, aside, forecast = _learn_in_rounds(bases, standard, features)

    errors, context = forecast.errors(), Context.of(forecast, features, aside)
    usable = ~np.isnan(errors) & ~(bases.wild(standard) & aside)

    def local_of(column: int) -> Local | None:
        used = usable[:, column]
        return (
            learn_local(context.at(used, column), errors[used, column])
            if column in refined
            else None
        )

    local = in_threads(local_of, range(n_numbers))
    owner = list(range(values.shape[1]))
    for each in embeddings:
        owner += [values.shape[1] + each.category] * len(each.table)
    telling = predictor.joint.most_telling(predictor.basis, np.array(owner))
    trusted = np.where(aside, np.nan, values[sample])
    learned = np.array([np.fmin.reduce(trusted), np.fmax.reduce(trusted)])
    is_new = np.ones(len(rows), dtype=bool)
    is_new[order[sample]] = False
    seen = learned.copy()
    for i, (low, high) in enumerate(bases.restore(np.array([bases.low, bases.high])).T):
        tame = rows[:, i].compress(is_new & (rows[:, i] >= low) & (rows[:, i] <= high))
        seen[:, i] = (
            np.fmin.reduce(tame, initial=seen[0, i]),
            np.fmax.reduce(tame, initial=seen[1, i]),
        )
    is_whole = np.asarray(~(trusted % 1 > 0).any(axis=0))
    is_long, incomplete = len(rows) > TRAINING_ROWS, np.isnan(features[:, 0]).any(axis=0).mean()
    glance = Glance.of(predictor) if is_long and incomplete < 0.5 else None
    return NumberModel(
        predictor,
        embeddings,
        local,
        telling,
        seen,
        learned,
        is_whole,
        REFINED_FROM * is_long,
        glance,
    )


def _learn_in_rounds(
    bases: Bases, standard: Floats, features: Floats
) -> tuple[Predictor, Bools, Expectation]:
    wild, limits = bases.wild(standard), _limits(standard)
    wrong, joint = wild, None
    for _ in range(ROUNDS):
        # A filled-in extreme row would confirm whatever filled it, so drop it if we can spare it.
        kept = ~wrong.any(axis=1)
        kept |= kept.mean() < MIN_KEPT
        batch = Batch(features, kept)
        joint = _learn_with_missing(
            features.compress(kept, -1), batch.absent(wrong)[:, kept], joint
        )
        predictor, forecast = calibrate(bases, joint, batch, standard, wrong, limits)
        aside, forecast = predictor.blame(batch, wild, (wrong, forecast))
        before, wrong = wrong, aside & (forecast.scores() > WRONG)
        sway = (np.where(wrong & ~before, forecast.scores(), 0) ** 2).mean(axis=0)
        if not (before & ~wrong).any() and sway.max() < NEGLIGIBLE:
            break
    return predictor, aside, forecast


def _limits(standard: Floats) -> Floats:
    """The ends of each column's tails, and three times as far out.

    The profile's bounds would not do: they know zero, and these must not depend on the offset.
    """
    options = [FenceOptions(ColumnType("number", 1), ROUNDING)]
    fence = auto_bounds(Stacked(list(map(Whole, standard.T))), options)
    bounds = np.stack([fence.lower, fence.upper])
    return np.concatenate([bounds, 3 * bounds - 2 * fence.centre])


def _learn_with_missing(features: Floats, absent: Bools, start: Joint | None) -> Joint:
    """Fit and fill in turn. Without a start, the complete rows give one if there are enough."""
    filled = np.where(absent[:, None], 0, features)
    is_complete = ~absent[~absent.all(axis=1)].any(axis=0)
    if is_complete.all():
        return learn_joint(filled)
    (width, count), rows = flattened(features).shape, np.flatnonzero(~is_complete)
    enough = is_complete.sum() >= min(2 * width, count / 2)
    joint = start or learn_joint(filled.compress(is_complete, -1) if enough else filled)
    noise = np.random.default_rng(0).standard_normal((len(rows), width))
    for _ in range(1 if start or enough else FILL_ROUNDS):
        filled[..., rows] = joint.draw(features, absent, rows, noise)
        joint = learn_joint(filled)
    return joint

"""Learn the model of the numbers in rounds, each without the cells that the last found wrong."""

import numpy as np

from ...arrays import Bools, Floats
from ...parallel import progress
from .bases import Bases, learn_bases
from .calibration import calibrate
from .embedding import expand, learn_embeddings, split
from .joint import Joint, learn_joint
from .local import learn_local
from .number_model import Context, NumberModel
from .predictor import Batch, Expectation, Predictor

MAX_ROWS = 10_000
ROWS_PER_LEVEL = 200  # categories are learned on more rows if they have many levels
REFINED_FROM = 1.5  # in a longer table the trees, which are slow, skip the cells that score less
ROUNDS = 3
FILL_ROUNDS = 3
MIN_KEPT = 0.7  # the share of rows that must remain, if those with a wrong cell are left out
WRONG = 4.0  # cells that score higher are left out of the next round


def learn_numbers(
    rows: Floats, n_numbers: int, sizes: dict[int, int], refined: list[int]
) -> NumberModel:
    """Learn to predict each number from the others and from the categories.

    `sizes` gives the categories that may help, and how many levels each has.
    The `refined` columns also get trees.
    """
    values, ids = split(rows, n_numbers)
    rng = np.random.default_rng(0)
    order = rng.permutation(len(values))
    sample, many = (
        order[:MAX_ROWS],
        order[: max(MAX_ROWS, ROWS_PER_LEVEL * max(sizes.values(), default=0))],
    )
    bases = learn_bases(values[sample])
    embeddings = learn_embeddings(bases, bases.standardize(values[many]), ids[many], sizes)
    standard = bases.standardize(values[sample])
    features = expand(bases, embeddings, standard, ids[sample])
    predictor, aside, forecast = _learn_in_rounds(bases, standard, features, rng)

    errors, context = forecast.errors(), Context.of(forecast, features, aside)
    usable = ~np.isnan(errors) & ~(bases.wild(standard) & aside)
    local = [
        learn_local(context.at(used, column), errors[used, column]) if column in refined else None
        for column, used in enumerate(usable.T)
    ]
    owner = list(range(values.shape[1]))
    for each in embeddings:
        owner += [values.shape[1] + each.category] * each.table.shape[1]
    telling = predictor.joint.most_telling(predictor.basis, np.array(owner))
    trusted = np.where(bases.wild(bases.standardize(values)), np.nan, values)
    trusted[sample] = np.where(aside, np.nan, values[sample])
    seen = np.stack([np.fmin.reduce(trusted), np.fmax.reduce(trusted)])
    return NumberModel(
        predictor, embeddings, local, telling, seen, REFINED_FROM * (len(rows) > MAX_ROWS)
    )


def _learn_in_rounds(
    bases: Bases, standard: Floats, features: Floats, rng: np.random.Generator
) -> tuple[Predictor, Bools, Expectation]:
    wild = bases.wild(standard)
    noise = rng.standard_normal(features.shape)
    wrong = wild
    for _ in progress(range(ROUNDS), ROUNDS):
        # A filled-in extreme row would confirm whatever filled it, so drop it if we can spare it.
        kept = ~wrong.any(axis=1)
        kept |= kept.mean() < MIN_KEPT
        batch = Batch(features, kept)
        joint = _learn_with_gaps(features[kept], batch.absent(wrong)[kept], noise[kept])
        predictor = calibrate(bases, joint, batch, standard, wrong)
        aside, forecast = predictor.blame(batch, wild)
        before, wrong = wrong, aside & (forecast.scores() > WRONG)
        if (wrong == before).all():
            break
    return predictor, aside, forecast


def _learn_with_gaps(features: Floats, absent: Bools, noise: Floats) -> Joint:
    """Fit and fill in turn, starting from the complete rows if there are enough of them."""
    filled = np.where(absent[..., None], 0, features)
    gaps = absent[:, ~absent.all(axis=0)].any(axis=1)
    enough = (~gaps).sum() >= min(2 * features[0].size, len(features) / 2)
    joint = learn_joint(filled[~gaps] if enough else filled)
    for _ in range(FILL_ROUNDS if gaps.any() else 0):
        filled[gaps] = joint.draw(features[gaps], absent[gaps], noise[gaps])
        joint = learn_joint(filled)
    return joint

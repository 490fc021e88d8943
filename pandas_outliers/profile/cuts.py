"""Three looks at a sample, each of which cuts values off what the one before has left.

Far values lie beyond a gap that dwarfs the range of the rest. Negatives and zeros may stand apart
from a column that is otherwise positive. And a tail reaches only as far as its quantiles suggest.

The cutoffs were chosen on real columns. Gaps are in ranges of the rest, and lie just off round
numbers so that rounding never decides.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..stats.reducers import Reducer
from ..stats.spreads import are_lone
from .codes import is_like_nines, is_nines
from .sides import (
    FAR_GAP,
    FEWEST_FOR_A_SIGN,
    MANY_LEVELS,
    OUTWARD,
    VISIBLE_GAP,
    Cut,
    Sides,
    at_depth,
    cut_after,
)

# Repeated nines need the least gap.
_NINES_GAP = 0.91
# Nines that are just the next level, as in grades 9 to 12, are no code: they must skip a step.
_NINES_STEPS = 1.5
# Few levels may be a design, such as doses of 0, 1, 2 and 10.
_GAP_BESIDE_FEW_LEVELS = 8.01
# Fewer levels have no range to speak of. A common value beside them is one more level, unless its
# sign or size is another.
_LEVELS_OF_A_SCALE = 5
# One value that makes up this share of a cut stands for all of it.
_NEARLY_ALL = 0.8
# A few values can lie close together by chance, so a short sample needs a wider gap: this many
# more ranges, over the cube of its count less one.
_SHORT_SAMPLE_GAP = 240
# More scattered values than this are a second hump.
_MOST_SCATTERED_SHARE, _MOST_SCATTERED = 0.1, 2
# A constant has no range. Beside this many ties, a lone value that differs is far.
_ENOUGH_TIES = 20
# Otherwise it must differ by this many times the constant, as a slipped decimal point does.
_TIMES_THE_CONSTANT = 8.01

# More negatives than this belong to their column.
_MOST_NEGATIVE_SHARE, _MOST_NEGATIVES = 0.03, 2
# A gap is measured against the stretch that the lowest values above it cover.
_LOWEST, _LOWEST_SHARE = 20, 0.2
_NEGATIVE_GAP, _ZERO_GAP = 0.91, 0.61
# And against the first step above it. The logarithms of 1, 2 and 3 have steps of 1.7 to 1.
_STEPS = 1.81
# Zeros must also lie a share of the others' range below them, and a larger share the more of them
# there are, since many zeros are seldom errors. The range ends at a quantile.
_ZERO_RANGE_SHARE, _PER_SHARE_OF_ZEROS, _TOP = 0.15, 1.8, 0.99
# Beside a few levels, such as fees of 2.5 and 2.75, a common zero is one more level.
_MOST_ZEROS_BESIDE_FEW_LEVELS = 0.06
# Two small counts may differ by this much.
_BY_CHANCE = 3

# So many negatives, with so many distinct values, are refunds if their quartiles lie within this
# factor of those of the positives.
_FEWEST_REFUNDS, _VARIED, _ABOUT_THE_SIZE = 24, 5, 3.0

_MOST_LEVELS_MIRRORED = 0.75


# The outermost values never enter the fit, so that errors cannot stretch their own bound.
_IGNORED_SHARE = 0.07
_MOST_IGNORED_OF_A_SIDE = 0.25
# A side with few values is drawn towards a moderately long tail, as if by this many more.
_PRIOR_G, _PRIOR_VALUES = 0.4, 40
# Values beyond a large tie are a whole distribution, not half of one, and reach further.
_EXTRA_G_BEYOND_TIES = 0.6
# How many clean values per column are expected beyond the fitted tail, and beyond a normal one.
_BEYOND_FITTED, _BEYOND_NORMAL = 0.1, 0.003
# Further out than this, the error in g outweighs what the fit can tell.
_FURTHEST_FITTED_Z = 4.3
# To show in a plot, a gap must be this share of the range of the values before it.
VISIBLE_SHARE = 0.251
# Errors stretch the fit a little. So after a gap as wide as the tail before it, they may begin at
# this share of its reach, if they end beyond it.
_NEARLY = 0.7
# Of the values beyond a tail's reach, a shelf has this share beyond twice the reach. Even a tail
# as long as Cauchy's has only a half there.
_SHELF_SHARE, _FEWEST_ON_A_SHELF = 0.6, 10
# This share of a column, one more step out, is a level of its own.
_SHARE_OF_A_LEVEL = 0.01


class _Beyond(NamedTuple):
    """What lies beyond each cut."""

    is_mostly_nines: Bools
    is_mostly_one_value: Bools
    # Too many values for scattered errors.
    is_common: Bools
    # Still too many once the repeats are left out.
    is_hump: Bools


def cut_far_values(sides: Sides) -> Cut:
    """The innermost cut on each side that has only far values beyond it."""
    if not sides.is_gap.any():
        return sides.uncut
    cuts, count, beyond = sides.cuts, sides.values.count, _look_beyond(sides)
    is_open = sides.is_gap & ~beyond.is_hump & (2 * cuts.beyond < count)
    is_open &= beyond.is_mostly_nines | ~sides.is_log_step
    # The range of the rest depends on the other side's cut. So start from the narrowest rest, and
    # give up cuts that prove too small until both sides hold.
    while is_open.any():
        kept = cuts.first(is_open, sides.uncut)
        others, levels = cuts.beyond + kept.beyond[::-1], sides.levels(kept)
        needed = _gap_needed(sides, beyond, kept, levels) + short_sample_gap(count - others)
        is_far = cuts.outer - cuts.inner > needed * sides.rest(cuts.inner, kept.inner)
        is_far = np.where(levels > 1, is_far, _is_far_from_a_constant(sides, others))
        fails = is_open & (cuts.beyond == kept.beyond) & ~(is_far & (2 * others < count))
        if not fails.any():
            return kept
        # Where both sides fail, the nearer one may be all that spoils the other.
        distance = kept.outer - sides.median
        waits = np.asarray(fails.any(axis=0))[::-1] & (distance > distance[::-1])
        is_open &= ~fails | waits
    return sides.uncut


def short_sample_gap(count: Ints) -> Floats:
    return np.asarray(_SHORT_SAMPLE_GAP / np.maximum(count - 1.0, 1) ** 3)


def _gap_needed(sides: Sides, beyond: _Beyond, kept: Cut, levels: Ints) -> Floats:
    inner, outer = sides.cuts.inner, sides.cuts.outer
    is_other_sign = (outer * inner < 0) & (inner * kept.inner[::-1] <= 0)
    is_other_size = np.abs(outer) > _TIMES_THE_CONSTANT * np.abs(inner)
    is_foreign = sides.values.is_as_typed & (is_other_sign | is_other_size)
    may_be_a_code = beyond.is_mostly_one_value & ((levels >= _LEVELS_OF_A_SCALE) | is_foreign)
    needed = np.where(may_be_a_code, _GAP_BESIDE_FEW_LEVELS, np.inf)
    needed = np.where(~beyond.is_common | (levels >= MANY_LEVELS), FAR_GAP, needed)
    for_nines = np.maximum(_NINES_GAP, _NINES_STEPS / np.maximum(levels - 1, 1))
    return np.where(beyond.is_mostly_nines, for_nines, needed)


def _is_far_from_a_constant(sides: Sides, others: Ints) -> Bools:
    count, constant = sides.values.count, sides.cuts.inner
    gap = sides.cuts.outer - constant
    is_lone = (count - others >= _ENOUGH_TIES) & are_lone(others, count)
    is_gross = (gap > _TIMES_THE_CONSTANT * np.abs(constant)) & (constant != 0)
    is_gross &= sides.values.is_as_typed & (others <= np.maximum(_MOST_SCATTERED_SHARE * count, 1))
    return np.asarray(is_lone | is_gross)


def _look_beyond(sides: Sides) -> _Beyond:
    cuts = sides.cuts
    repeated = sides.repeats * (sides.repeats > 1)
    all_nines = is_nines(sides.ends) & sides.values.is_as_typed
    if (all_nines * repeated).any():
        # 7 and 8 are too ordinary to count as codes beside a 9.
        has_nines = (all_nines * repeated).any(axis=0)
        all_nines |= has_nines & is_like_nines(sides.ends) & (np.abs(sides.ends) > 9)
    is_beyond = sides.ends[:, None] > cuts.inner
    nines = (is_beyond * (repeated * all_nines)[:, None]).sum(axis=0)
    commonest = (is_beyond * (repeated * ~all_nines)[:, None]).max(axis=0)
    # Beside a large tie, such as zeros, the values that differ are a distribution of their own.
    most = np.minimum(_MOST_SCATTERED_SHARE * sides.values.count, sides.differing / 2)
    most = np.maximum(most, _MOST_SCATTERED)
    return _Beyond(
        is_mostly_nines=2 * nines > cuts.beyond,
        is_mostly_one_value=commonest > _NEARLY_ALL * cuts.beyond,
        is_common=cuts.beyond > most,
        is_hump=cuts.beyond - nines - commonest > most,
    )


class _Start(NamedTuple):
    """How the values begin above a point."""

    # The cut at that point, with the upper cut as it was.
    kept: Cut
    # How far the first value lies from the next distinct one, and from the last of the lowest.
    step: Floats
    stretch: Floats
    # How often the first value occurs.
    repeats: Ints
    top: Floats

    @property
    def gap(self) -> Floats:
        return self.kept.outer[0] - self.kept.inner[0]  # type: ignore[no-any-return]

    def stands_apart(self, stretches: float) -> Bools:
        return np.asarray(self.gap > np.maximum(stretches * self.stretch, _STEPS * self.step))


def cut_signs(sides: Sides, kept: Cut) -> Cut:
    """Move the lower cut past the negatives and zeros that stand apart."""
    is_relevant = sides.values.is_as_typed & (sides.ends[0, 0] >= 0) & (sides.median[1] >= 0)
    if not is_relevant.any():
        return kept
    count = sides.values.count - kept.beyond.sum(axis=0)
    most = np.maximum(_MOST_NEGATIVE_SHARE * count, _MOST_NEGATIVES)
    # Negatives stand apart only if they are few, or all one value. One rank tells.
    [after_the_few] = sides.values.at((kept.beyond[0] + most).astype(np.intp)[None])
    is_relevant &= (after_the_few >= 0) | (after_the_few == -kept.inner[0])
    is_relevant &= sides.values.count >= FEWEST_FOR_A_SIGN
    if not is_relevant.any():
        return kept
    past_negatives, past_zeros = _starts(sides, kept)

    negatives = past_negatives.kept.beyond[0] - kept.beyond[0]
    is_few = negatives <= most
    is_lone = is_relevant & _is_lone_negative(sides, past_negatives, negatives)
    are_apart = is_relevant & is_few & past_negatives.stands_apart(_NEGATIVE_GAP)
    kept = past_negatives.kept.where((negatives > 0) & (are_apart | is_lone), kept)

    zeros = past_zeros.kept.beyond[0] - past_negatives.kept.beyond[0]
    share, lowest = zeros / count, -past_zeros.kept.inner[0]
    is_far = lowest > (_ZERO_RANGE_SHARE + _PER_SHARE_OF_ZEROS * share) * (past_zeros.top - lowest)
    is_far &= (zeros > 0) & (sides.median[1] > 0) & (is_few | is_lone)
    has_many_levels = sides.levels(past_zeros.kept) >= MANY_LEVELS
    is_far &= has_many_levels | (share <= _MOST_ZEROS_BESIDE_FEW_LEVELS)
    is_far &= is_relevant & past_zeros.stands_apart(_ZERO_GAP)
    return past_zeros.kept.where(is_far & (past_zeros.kept.beyond[0] > kept.beyond[0]), kept)


def _is_lone_negative(sides: Sides, start: _Start, negatives: Ints) -> Bools:
    """Whether one repeated negative, such as -1, is the only one beside many distinct values."""
    value = start.kept.outer[0]
    repeats = (sides.repeats[:, 0] * (sides.ends[:, 0] == value)).sum(axis=0)
    is_lone = (repeats > 1) & (negatives <= repeats) & (sides.levels(start.kept) >= MANY_LEVELS)
    is_lone &= (value == np.rint(value)) | is_nines(value)
    # A few negatives only end a tail where the value just above them is about as rare.
    ends_a_tail = repeats <= start.repeats + _BY_CHANCE
    # A design, such as minutes since a meal, holds each of its values equally often.
    is_planned = (sides.repeats[: MANY_LEVELS // 2, 0] == repeats).all(axis=0)
    return is_lone & (start.stands_apart(_NEGATIVE_GAP) | ~ends_a_tail) & ~is_planned  # type: ignore[no-any-return]


def _starts(sides: Sides, kept: Cut) -> list[_Start]:
    """How the values begin from zero on, and above zero."""
    values = sides.values
    edges = np.array([[0.0], [np.nextafter(0.0, 1)]]) + np.zeros(len(values.count))
    under, last, first = values.split(edges)
    through, _, second = values.split(np.nextafter(first, np.inf))
    above = values.count - kept.beyond[1] - under - 1
    steps = [np.minimum(_LOWEST, _LOWEST_SHARE * above + 1), _TOP * above]
    ranks = under + np.array(steps).astype(np.intp)
    low, top = values.at(np.concatenate(ranks)).reshape(ranks.shape)
    cuts = (
        Cut(*(np.array([new, old[1]]) for new, old in zip(lower, kept, strict=True)))
        for lower in zip(under, -first, -last, strict=True)
    )
    facts = second - first, low - first, through - under, top
    return [_Start(*each) for each in zip(cuts, *facts, strict=True)]


class Tails(NamedTuple):
    centre: Floats
    # The distance from the centre that each side can be expected to reach.
    reach: Floats


def fit_tails(values: Reducer, kept: Cut) -> Tails:
    """The tails of the values within the cuts, as Tukey's g curves.

    The distance from the median at normal score z is proportional to expm1(g * z): a normal tail
    for g = 0, and a lognormal one for g = its sigma.
    """
    from scipy.special import ndtr, ndtri

    count = np.maximum(values.count - kept.beyond.sum(axis=0), 1)
    median = values.between_ranks((kept.beyond[0] + (count - 1) / 2)[None])[0]
    sides = np.maximum(cut_after(values, OUTWARD * median).beyond - kept.beyond, 0)

    ignored = np.floor(
        np.minimum(_IGNORED_SHARE * count + 1, _MOST_IGNORED_OF_A_SIDE * sides + 0.5)
    )
    outer_rank = np.maximum(sides - ignored, 1)
    outer_z = ndtri(0.5 + 0.5 * outer_rank / (np.maximum(sides, 1) + 1))
    # With the inner point at half the outer one's z, g has a closed form.
    inner_rank = np.maximum((2 * ndtr(outer_z / 2) - 1) * (sides + 1), 1)
    depths = kept.beyond + sides - np.array([inner_rank, outer_rank])
    inner, outer = _without_ties(values, depths) - OUTWARD * median

    g = np.log(np.maximum(outer / inner - 1, 1e-9)) / (outer_z / 2)
    g = (np.maximum(g, -1) * sides + _PRIOR_G * _PRIOR_VALUES) / (sides + _PRIOR_VALUES)
    g = np.maximum(g + _EXTRA_G_BEYOND_TIES * np.maximum(1 - 2 * sides / count, 0), 1e-6)

    fitted_z = np.minimum(-ndtri(_BEYOND_FITTED / np.maximum(count, 100)), _FURTHEST_FITTED_Z)
    normal_z = -ndtri(_BEYOND_NORMAL / count) * (1 + 2 / np.maximum(sides, 1))
    growth = np.maximum(np.expm1(g * fitted_z) / np.expm1(g * outer_z), normal_z / outer_z)
    return Tails(median, np.where(sides > 0, outer * growth, 0.0))


def _is_next_level(sides: Sides, kept: Cut) -> Bools:
    """Whether many values lie beyond a gap that is hardly wider than one amid the others."""
    cuts = sides.cuts
    share = (cuts.beyond - kept.beyond) / sides.values.count
    gaps = cuts.outer - cuts.inner
    widest = np.max(gaps, axis=(0, 1), where=sides.is_gap & (share > _IGNORED_SHARE), initial=0)
    is_many = (share > _SHARE_OF_A_LEVEL) & (cuts.beyond - kept.beyond >= _FEWEST_ON_A_SHELF)
    return is_many & (gaps < VISIBLE_GAP * widest)  # type: ignore[no-any-return]


def _without_ties(values: Reducer, depths: Floats) -> Floats:
    """The values at these depths, as if each tie were spread evenly over its rounding interval.

    A plain quantile of counts jumps by a whole step when one row changes, and g with it.
    """
    found = at_depth(values, depths)
    just_inside = np.nextafter(found - 3 * values.noise * np.abs(found), -np.inf)
    (from_tie, past_tie), (before, _), (_, after) = cut_after(
        values, np.array([just_inside, found])
    )
    ties = from_tie - past_tie
    step = np.minimum(found - before, after - found)
    return np.where(ties > 1, found + step * ((from_tie - depths - 0.5) / ties - 0.5), found)


def cut_tails(sides: Sides, kept: Cut, tails: Tails) -> Cut:
    """Move each cut in to where values lie beyond the tail's reach, and do not continue it."""
    cuts, centre = sides.cuts, OUTWARD * tails.centre
    limit = centre + tails.reach
    span = sides.rest(cuts.inner, np.minimum(kept.inner, limit))
    needed = VISIBLE_SHARE + short_sample_gap(sides.values.count - cuts.beyond - kept.beyond[::-1])
    is_apart = sides.is_gap & (cuts.outer - cuts.inner > needed * span)
    is_wide = cuts.outer - centre > np.maximum(2 * (cuts.inner - centre), _NEARLY * tails.reach)
    is_apart &= (cuts.outer > limit) | (is_wide & (kept.inner > limit))
    is_apart &= cuts.beyond > kept.beyond
    if is_apart.any():
        kept = cuts.first(is_apart & ~sides.is_log_step & ~_is_next_level(sides, kept), kept)
    if not (kept.inner > limit + tails.reach).any():
        return kept
    # Many scattered errors leave no gap. They spread evenly (a shelf), while a true tail thins out.
    beyond, inner, outer = cut_after(sides.values, np.array([limit, limit + tails.reach]))
    near, far = beyond - kept.beyond
    is_shelf = (far >= _FEWEST_ON_A_SHELF) & (far > _SHELF_SHARE * near) & (far < near)
    return Cut(beyond[0], inner[0], outer[0]).where(is_shelf, kept)


def have_refunds(sides: Sides) -> Bools:
    """Whether the negatives are many and varied, and mirror the positives: a second hump."""
    values = sides.values
    is_varied = values.is_as_typed & (sides.ends[_VARIED - 1, 0] > 0) & (sides.median[1] >= 0)
    if not is_varied.any():
        return np.asarray(is_varied)
    # A survey has a few codes such as -1, -8 and -9, which stand for only some of its levels.
    is_negative, levels = sides.ends[:, 0] > 0, (sides.ends[:, 1] > 0).sum(axis=0)
    has_nines = (is_nines(sides.ends[:, 0]) & is_negative).any(axis=0)
    is_varied &= ~has_nines | (is_negative.sum(axis=0) >= _MOST_LEVELS_MIRRORED * levels)
    negatives, others = values.count_beyond(np.zeros(len(values.count)))
    quartiles = np.array([[0.25], [0.5], [0.75]])
    ranks = [(1 - quartiles) * (negatives - 1), values.count - 1 - (1 - quartiles) * (others - 1)]
    below, above = np.split(values.between_ranks(np.concatenate(ranks)), 2)
    is_alike = np.abs(np.log(-below / above)) <= np.log(_ABOUT_THE_SIZE)
    return np.asarray(is_varied & (negatives >= _FEWEST_REFUNDS) & is_alike.all(axis=0))

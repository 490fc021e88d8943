"""A view of samples from the middle outward, in which both sides look like the upper one.

Arrays are shaped (..., side, sample), the lower side first. Values of the lower side are negated,
so that "further out" is always "greater", and one formula serves both sides.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..lazy import cached_property
from ..stats.reducers import Reducer

OUTWARD = np.array([[-1.0], [1.0]])
_SIDES = np.array([[0], [1]])
# A gap is visible where the value after it is this many times as far from the median as the value
# before it. Just over 3/2, so that whole numbers never land on the cutoff.
VISIBLE_GAP = 1.52
# Enough steps of that size to span eleven powers of ten.
_MOST_STEPS = 60
_DISTANCES = np.append(0, VISIBLE_GAP ** np.arange(_MOST_STEPS))
# A gap is far at this many ranges of the rest. Just off 3, so that rounding never decides.
FAR_GAP = 3.01
# With fewer distinct values, a column may be a scale or a design, whose steps can be uneven.
MANY_LEVELS = 10
# Fewer values cannot show that their column keeps to one sign.
FEWEST_FOR_A_SIGN = 20
# Enough distinct values at each end to hold a few codes, and ten ordinary values.
_END_VALUES = MANY_LEVELS + 4
# Short samples make do with shorter lists, whose last place is then empty.
_FEWEST_END_VALUES = 6
# The outermost values of a side: this share, and one more in all but the shortest samples.
_OUTER_SHARE, _FEWEST_TO_SPARE_ONE = 0.01, 10
# A step on a log scale may be this much longer than its neighbour, as in 1, 2, 5, 10.
_UNEVEN_LOG_STEP = 1.4


class Cut(NamedTuple):
    """A place between two neighbouring values. Past the last value, `outer` is infinite."""

    beyond: Ints
    inner: Floats
    outer: Floats

    def where(self, condition: Bools, other: "Cut") -> "Cut":
        return Cut(*(np.where(condition, a, b) for a, b in zip(self, other, strict=True)))

    def distinct(self) -> "Cut":
        """Many cuts per side with their repeats moved to the end, and mostly dropped."""
        is_repeat = np.zeros(self.beyond.shape, dtype=bool)
        is_repeat[1:] = self.beyond[1:] == self.beyond[:-1]
        order = np.argsort(is_repeat, axis=0, kind="stable")
        order = order[: (~is_repeat).sum(axis=0).max(initial=1)]
        return self._at(order)

    def first(self, chosen: Bools, otherwise: "Cut") -> "Cut":
        """Of many cuts per side, the innermost chosen one."""
        return self._at(chosen.argmax(axis=0)).where(np.asarray(chosen.any(axis=0)), otherwise)

    def _at(self, places: Ints) -> "Cut":
        return Cut(*(_picked(part, places) for part in self))


@dataclass(frozen=True)
class Sides:
    values: Reducer
    median: Floats
    # Where each side ends without its outermost values.
    body: Floats
    # From the median outward. They include every visible gap, and may repeat.
    cuts: Cut
    # The outermost distinct values, outermost first, and how often each occurs.
    ends: Floats
    repeats: Ints

    @classmethod
    def of(cls, values: Reducer) -> Self:
        last = values.count - 1
        outer = np.floor(np.minimum(values.count / _FEWEST_TO_SPARE_ONE, 1 + _OUTER_SHARE * last))
        quartiles = values.between_ranks(np.multiply.outer([0.25, 0.5, 0.75], last))
        median = OUTWARD * quartiles[1]
        longest = values.count.max(initial=0)
        ends, repeats = values.ends(min(max(longest + 1, _FEWEST_END_VALUES), _END_VALUES))
        ends, body = ends * OUTWARD, OUTWARD * values.between_ranks(np.array([outer, last - outer]))
        # Gaps inside the nearer quartile are of no interest, unless ties make its distance zero.
        start = np.diff(quartiles, axis=0).min(axis=0) + 0 * median
        is_tied = start <= values.noise * np.abs(median)
        if is_tied.any():
            start = np.where(is_tied, cut_after(values, median).outer - median, start)
        # Every visible gap holds one of these points, so one look at the data finds them all.
        needed = np.log((ends[0] - median) / start) / np.log(VISIBLE_GAP)
        steps = int(min(np.max(needed, where=needed > 0, initial=0) + 1, _MOST_STEPS))
        distances = np.multiply.outer(_DISTANCES[: steps + 1], np.nan_to_num(start))
        cuts = cut_after(values, median + distances).distinct()
        return cls(values, median, body, cuts, ends, repeats)

    @property
    def uncut(self) -> Cut:
        """The cut past the last value."""
        return Cut(0 * self.repeats[0], self.ends[0], np.full_like(self.median, np.inf))

    @cached_property
    def is_gap(self) -> Bools:
        inner, outer = self.cuts.inner - self.median, self.cuts.outer - self.median
        return (self.cuts.beyond > 0) & (outer > VISIBLE_GAP * inner) & (inner >= 0)

    @cached_property
    def is_log_step(self) -> Bools:
        """Whether each cut is one more step of a series such as 1, 10, 100."""
        inner, outer = self.cuts.inner, self.cuts.outer
        # The ends fall inward, and their last place is filled for "no such value".
        ends = np.concatenate([self.ends, self.ends[:1] * np.nan])
        before = _picked(ends, (self.ends[:, None] >= inner).sum(axis=0))
        after = _picked(ends, (self.ends[:, None] > outer).sum(axis=0) - 1)
        # The first step of a series has no step before it, so the one after it must do.
        neighbour = np.where(before > 0, inner / before, after / outer)
        is_even = np.log(outer / inner) <= _UNEVEN_LOG_STEP * np.log(neighbour)
        is_listed = ~(inner <= self.ends[-1])
        is_positive = self.values.is_as_typed & (inner > 0) & (self.ends[0, 0] <= 0)
        return np.asarray(is_positive & is_listed & is_even)

    @property
    def differing(self) -> Ints:
        """How many values differ from the median."""
        return self.cuts.beyond[0].sum(axis=0)  # type: ignore[no-any-return]

    def rest(self, inner: Floats, kept: Floats) -> Floats:
        """The range of the rest, from `inner` to the other end of the values within `kept`.

        Its own outermost values do not count, or one error would hide another.
        """
        shape = (len(self.ends), *[1] * (inner.ndim - 2), *self.median.shape)
        ends, repeats = self.ends.reshape(shape), self.repeats.reshape(shape)
        is_spare = (ends[:-1] == inner) & (repeats[:-1] == 1) & (ends[1:] > self.median)
        is_spare &= self.values.count >= _FEWEST_TO_SPARE_ONE
        own = np.where(is_spare, ends[1:], inner).min(axis=0)
        whole, trimmed = inner + kept[::-1], own + np.minimum(kept, self.body)[::-1]
        return np.where(trimmed > 0, trimmed, whole)

    def levels(self, kept: Cut) -> Ints:
        """How many distinct values lie within the cuts. Many are not counted in full."""
        is_within = (self.ends <= kept.inner) & (-self.ends <= kept.inner[::-1])
        listed = is_within.sum(axis=0)
        ends_meet = ~(self.ends[-1].sum(axis=0) > 0)
        count = np.maximum(np.where(ends_meet, listed.max(axis=0), listed.sum(axis=0)), 2)
        is_constant = kept.inner.sum(axis=0) <= self.values.noise * np.abs(kept.inner[0])
        return np.where(is_constant, 1, count)


def cut_after(values: Reducer, points: Floats) -> Cut:
    """The cut just outside each point. A value that differs by rounding alone is not beyond it."""
    edges = OUTWARD * np.nextafter(points + values.noise * np.abs(points), np.inf)
    found = values.split(_rows(edges))
    under, last, following = (part.reshape(edges.shape) for part in found)
    is_upper = OUTWARD > 0
    return Cut(
        np.where(is_upper, values.count - under, under),
        np.where(is_upper, last, -following),
        np.where(is_upper, following, -last),
    )


def at_depth(values: Reducer, depths: Floats) -> Floats:
    """The values that have this many others beyond them."""
    ranks = np.where(OUTWARD > 0, values.count - 1 - depths, depths)
    return np.asarray(OUTWARD * values.between_ranks(_rows(ranks)).reshape(ranks.shape))


def _picked(many: Any, places: Ints) -> Any:
    """`np.take_along_axis` on the first axis, without its cost of building the indices."""
    return many[places, _SIDES, np.arange(many.shape[-1])]


def _rows(array: Floats) -> Floats:
    """Shaped (any number, samples), as a reducer wants it."""
    return array.reshape(math.prod(array.shape[:-1]), array.shape[-1])

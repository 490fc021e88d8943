"""What the joint model sees: four monotone curves of each number, whose sums can follow a curved
relation, and a few numbers for each level of a category.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...parallel import CACHED_VALUES, blocks

MIN_ROWS = 10  # a column with fewer values is neither judged nor used
MAX_LEVELS = 10
COMMON_ROWS, COMMON_SHARE = 5, 0.02
N_BASES = 4  # straight, a log from below, a log from above, and a log of both tails
STRAIGHT = 1e5  # an asinh this wide is a line
LOG_WIDTH = 0.1
LOG_SHIFTS = (0.0, 0.1, 0.25, 0.5, 1.0)
FAR = 1e12  # standardized values stop here, so that nothing overflows
MAX_BENT = 100  # and so do their asinh values
NOISE = 1e-12  # differences below this share of a column's range are floating-point rounding
FLAT = 1e-14  # the same as a share of the values, in a column that varies no more than that
LAST_DIGITS = 1e-15  # and in one that does vary, perhaps around a large offset

MIN_LEVEL_ROWS = 5  # the medians of fewer rows say too little about a level
MAX_BLOCKS = 2
MIN_AXIS = 1e-4  # levels that differ by less, in standard deviations, differ by rounding
MIN_EXPLAINED = 0.05  # a category that explains less of every column only adds noise
# Of more categories, each must explain this share of what the others leave, since the cost of a
# prediction grows with the square of its predictors.
MANY_CATEGORIES, MIN_NEWS = 6, 0.1


class Bases(NamedTuple):
    """Each basis is `asinh((standardized - anchor) / width)`, centred and scaled."""

    centre: Floats
    unit: Floats
    step: Floats  # the resolution of the recorded values, standardized
    low: Floats  # a standardized value beyond low or high is wild, whatever its row holds
    high: Floats
    anchor: Floats
    width: Floats
    mean: Floats
    std: Floats

    def standardize(self, values: Floats) -> Floats:
        standard: Floats = np.clip((values - self.centre) / self.unit, -FAR, FAR)
        return standard

    def restore(self, standard: Floats) -> Floats:
        return standard * self.unit + self.centre

    def wild(self, standard: Floats) -> Bools:
        return (standard < self.low) | (standard > self.high)

    def expand(self, standard: Floats) -> Floats:
        """Each value on each basis of its column, as (columns, N_BASES, rows)."""
        curved = np.subtract(standard.T[:, None], self.anchor[..., None], order="C")
        curved /= self.width[..., None]
        _asinh_in_place(curved.reshape(-1))
        curved -= self.mean[..., None]
        curved /= self.std[..., None]
        return curved

    def slope(self, standard: Floats, column: int) -> Floats:
        """How fast each basis rises at each value of one column, as (N_BASES, rows)."""
        anchor, width, std = (each[column, :, None] for each in (self.anchor, self.width, self.std))
        slope: Floats = 1 / (np.sqrt((standard - anchor) ** 2 + width**2) * std)
        return slope

    def slope_at(self, curved: Floats, basis: Ints) -> Floats:
        """The same for values given on one basis per column."""
        at = np.arange(len(basis)), basis
        bent = np.clip(curved * self.std[at] + self.mean[at], -MAX_BENT, MAX_BENT)
        slope: Floats = 1 / (np.cosh(bent) * (self.width[at] * self.std[at]))
        return slope

    def invert(self, curved: Floats, basis: Ints) -> Floats:
        """Standardized values from values given on one basis per column."""
        at = np.arange(len(basis)), basis
        bent = np.clip(curved * self.std[at] + self.mean[at], -MAX_BENT, MAX_BENT)
        grown = np.exp(bent)  # for a sinh at a third of the cost
        return (grown - 1 / grown) * (self.width[at] / 2) + self.anchor[at]


def _asinh_in_place(values: Floats) -> None:
    """At half the cost of `np.arcsinh`, whose care for the tiniest values is not needed here."""
    for part in (values[block] for block in blocks(len(values), CACHED_VALUES)):
        size = np.sqrt(part * part + 1)
        size += np.abs(part)
        np.copysign(np.log(size, out=size), part, out=part)


def has_few_levels(n_distinct: int, n_values: int) -> bool:
    """Whether a number's values are levels, rather than measurements."""
    return 2 <= n_distinct <= min(MAX_LEVELS, n_values / COMMON_ROWS)


def is_common(counts: Ints) -> Bools:
    """Which levels are too frequent to be wrong merely for being themselves."""
    common: Bools = counts >= max(COMMON_ROWS, COMMON_SHARE * counts.sum())
    return common


def learn_bases(values: Floats) -> Bases:
    columns = [_learn_column(column[~np.isnan(column)]) for column in values.T]
    return Bases(*(np.array(field) for field in zip(*columns, strict=True)))


def _learn_column(values: Floats) -> tuple[float | Floats, ...]:
    if len(values) < MIN_ROWS:
        return np.nan, *_learn_column(np.zeros(MIN_ROWS))[1:]  # no centre: always missing
    # Distinct values, so that neither a pile of zeros nor a repeated -999 sets the scale.
    ordered = np.sort(values)
    first, last = np.quantile(ordered, [0.1, 0.9])
    noise = FLAT if last - first <= FLAT * abs(last) else LAST_DIGITS
    apart = np.diff(ordered) > np.maximum(noise * np.abs(ordered[1:]), NOISE * (last - first))
    starts = np.flatnonzero(np.r_[True, apart])
    distinct, counts = ordered[starts], np.diff(np.r_[starts, len(values)])
    centre = float(np.median(distinct))
    unit = float(np.median(np.abs(distinct - centre))) or abs(centre) * 1e-6 or 1e-6
    standard = np.clip((values - centre) / unit, -FAR, FAR)
    distinct = np.clip((distinct - centre) / unit, -FAR, FAR)
    constant = len(values) - counts.max() <= 1
    step = 0.0 if constant else float(np.diff(distinct).min())

    # The body is the distinct values without their outer tenths.
    trim = min(max(1, len(distinct) // 10), (len(distinct) - 1) // 3)
    body = distinct[trim : len(distinct) - trim]
    bottom, top = np.quantile(distinct, [0.01, 0.99])
    below, above = min(max(bottom, 2 * body[0]), -0.1), max(min(top, 2 * body[-1]), 0.1)
    anchor = np.array([0, _log_anchor(body, below), _log_anchor(body, above), 0])
    width = np.array([STRAIGHT, -LOG_WIDTH * below, LOG_WIDTH * above, 1])

    # A value is wild if it lies outside the body by more than the body's range, or by more
    # still on the side of a long tail. Half as much will do beyond a short tail.
    reach = max(body[-1] - body[0], 1)
    skew = max(body[-1], 0.1) / max(-body[0], 0.1)
    down, up = reach * max(1, 1 / skew), reach * max(1, skew)
    low, high = max(body[0] - down, bottom - down / 2), min(body[-1] + up, top + up / 2)
    quartiles = np.quantile(standard, [0.25, 0.75])  # a pile of one value is not wild, however far
    low, high = min(low, quartiles[0] - 1), max(high, quartiles[1] + 1)
    if has_few_levels(len(distinct), len(values)):  # and nor is a common level
        common = (ordered[starts][is_common(counts)] - centre) / unit
        low, high = np.min(common - 1, initial=low), np.max(common + 1, initial=high)
    tame = standard[(standard >= low) & (standard <= high)]
    bent = np.arcsinh((tame[:, None] - anchor) / width)
    std = np.maximum(bent.std(axis=0), 1e-2 / np.hypot(anchor, width))
    return centre, unit, step, low, high, anchor, width, bent.mean(axis=0), std


def _log_anchor(body: Floats, edge: float) -> float:
    """Where, at or beyond the edge, a log should start to make the body most symmetric."""
    anchors = edge * (1 + np.array(LOG_SHIFTS))
    bent = np.arcsinh((np.array([[body[0]], [0], [body[-1]]]) - anchors) / (LOG_WIDTH * edge))
    lean = np.abs(bent[0] + bent[2] - 2 * bent[1]) / (np.abs(bent[2] - bent[0]) + NOISE)
    return float(anchors[np.round(lean, 6).argmin()])


class Embedding(NamedTuple):
    """The main ways in which the levels of a category differ in the numeric columns."""

    category: int
    table: Floats  # (blocks, N_BASES, levels + 2); NaN for rare, unseen and missing levels


def split(rows: Floats, n_numbers: int) -> tuple[Floats, Ints]:
    """The numbers, and the categories as ids, with -1 for a missing level."""
    ids = np.fmax(rows[:, n_numbers:], -1).astype(np.intp)
    return rows[:, :n_numbers], ids


def expand(bases: Bases, embeddings: list[Embedding], standard: Floats, ids: Ints) -> Floats:
    """As (blocks, N_BASES, rows): a block per numeric column, then the categories' blocks."""
    blocks = [each.table.take(ids[:, each.category], axis=-1) for each in embeddings]
    return np.concatenate([bases.expand(standard), *blocks])


def learn_embeddings(
    bases: Bases, standard: Floats, ids: Ints, sizes: dict[int, int]
) -> list[Embedding]:
    """For those of the categories in `sizes` that tell something of the numbers."""
    if not sizes:
        return []
    tame = np.clip(standard, bases.low, bases.high)
    curved = np.arcsinh(tame)
    targets = np.nan_to_num(curved - pd.DataFrame(curved).mean().to_numpy())
    shares = {category: explained(ids[:, category], targets).max().round(6) for category in sizes}
    chosen = [category for category in sizes if shares[category] > MIN_EXPLAINED]
    if len(chosen) > MANY_CATEGORIES:
        chosen = sorted(_with_news(sorted(chosen, key=lambda each: -shares[each]), ids, targets))
    return [Embedding(each, _table(bases, tame, ids[:, each], sizes[each])) for each in chosen]


def _with_news(categories: list[int], ids: Ints, targets: Floats) -> Iterator[int]:
    """The categories that explain some of what the earlier ones leave."""
    left = targets
    for category in categories:
        own = np.maximum(ids[:, category], -1) + 1
        if category == categories[0] or explained(own - 1, left).max() > MIN_NEWS:
            yield category
            left = left - (_sums(own, left) / np.maximum(np.bincount(own), 1)[:, None])[own]


def _sums(ids: Ints, targets: Floats) -> Floats:
    from scipy.sparse import csc_array

    return np.asarray(csc_array((np.ones(len(ids)), ids, np.arange(len(ids) + 1))) @ targets)


def explained(ids: Ints, targets: Floats) -> Floats:
    """The share of each target's variance that the common levels explain, less chance."""
    counts = np.bincount(ids[ids >= 0], minlength=1)
    is_common = counts >= MIN_LEVEL_ROWS
    if is_common.sum() < 2:
        return np.zeros(targets.shape[1])
    is_used = np.append(is_common, False)[np.maximum(ids, -1)]
    sums, counts = _sums(np.maximum(ids, -1) + 1, targets)[1:][is_common], counts[is_common]
    of_mean = sums.sum(axis=0) ** 2 / counts.sum()
    between = (1 / counts) @ sums**2 - of_mean
    total = np.einsum("i,ij,ij->j", 1.0 * is_used, targets, targets) - of_mean + MIN_AXIS
    return np.asarray(between / total - 2 * (len(counts) - 1) / counts.sum())


def _table(bases: Bases, tame: Floats, ids: Ints, n_levels: int) -> Floats:
    counts = np.bincount(ids[ids >= 0], minlength=n_levels)
    common = np.flatnonzero(counts >= MIN_LEVEL_ROWS)
    medians = pd.DataFrame(tame).groupby(ids).median().loc[common].fillna(0).to_numpy()
    typical = bases.expand(medians).reshape(-1, len(common)).T
    weight = counts[common] / counts[common].sum()
    typical -= weight @ typical
    _, sizes, axes = np.linalg.svd(typical * np.sqrt(weight)[:, None], full_matrices=False)
    rank = min(int((sizes > MIN_AXIS).sum()), MAX_BLOCKS * N_BASES)
    table = np.full((n_levels + 2, max(1, -(-rank // N_BASES)) * N_BASES), np.nan)
    table[common] = 0
    table[common, :rank] = typical @ axes[:rank].T / sizes[:rank]
    return table.T.reshape(-1, N_BASES, len(table)).copy()

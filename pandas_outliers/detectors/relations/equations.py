"""The search for sums and products: which of the proposed ones are relations, and are new."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ...arrays import Bools, Floats
from .forms import SEARCHED_ROWS, Form, Products, Sums
from .language import Cells
from .proposals import proposals
from .relation import FEWEST_ROWS, RARE, Relation, Verdict, at_rows, sampled
from .rounding import NOISE, Precision, allowing, shown_rounded

# An equation of three or more columns is broken in at most this share of the rows.
_MOST_BROKEN = 0.1
_MOST_TRIED = 100
# The same difference in so many rows is an amount that the table does not list.
_RECURRING = 5
# With more such amounts it is no sum, as with times of day like 1630.
_MOST_OFFSETS = 4
# A row misses by little within so many times the tolerance.
_NEAR = 4


def find_equations(cells: Cells, sample: Cells) -> list[Relation]:
    """None of them follows from the others, and the short ones are preferred."""
    if len(sample) < 2:
        return []
    precisions = {name: Precision.of(values) for name, values in sample.items()}
    found: list[Relation] = []
    for form in Sums(sample, precisions), Products(sample, precisions):
        found += _of_form(form, cells, found)
    final = ((x, _with_exceptions(x, cells, precisions)) for x in found)
    return [
        each
        for strict, each in final
        if len(each.offsets) <= _MOST_OFFSETS
        # With more rounding allowed, any value may fit, and then it would vouch for wrong ones.
        and (each.rounding == strict.rounding or _is_telling(each, sample, is_rounded=False))
    ]


def _of_form(form: Form, cells: Cells, earlier: list[Relation]) -> list[Relation]:
    known: list[Floats] = []
    found: list[Relation] = []
    for weights in _promising(form):
        weights = _less_known(weights, known)
        if weights.any() and isinstance(form, Sums):
            weights = _less_known(_mended(form, weights, form.terms, form.slack), known)
        relation = _tested(form, weights, [*earlier, *found])
        if relation and isinstance(form, Sums):
            weights, relation = _completed(form, weights, relation, cells)
        if relation:
            known.append(weights)
            found.append(relation)
    # A long equation that goes round a wrong cell may have come before the short one with it.
    for i, weights in enumerate(known):
        shorter = _less_known(weights, known[:i] + known[i + 1 :])
        if shorter is not weights and (relation := _tested(form, shorter, [])):
            known[i], found[i] = shorter, relation
    return found


def _promising(form: Form) -> Floats:
    """The proposals that hold far more often than with the columns shuffled, best first."""
    weights = proposals(form.terms, form.most_terms)
    weights = weights[form.are_plausible(weights)]
    terms, slack = form.terms[:200], np.nan_to_num(form.slack[:200]) @ np.abs(weights).T

    def held(terms: Floats) -> Floats:
        has_gap = np.isnan(terms).astype(float) @ np.abs(weights).T > 0
        sums, count = np.where(has_gap, np.nan, np.nan_to_num(terms) @ weights.T), (~has_gap).sum(0)
        misses = np.abs(sums - np.sort(sums, axis=0)[count // 2, np.arange(len(weights))])
        return np.array([(misses <= x).sum(0) / np.maximum(count, 1) for x in (1e-9, slack)])

    real = held(terms)
    lift = (real - held(np.random.default_rng(0).permuted(terms, axis=0))).max(axis=0)
    tried = np.argsort(-lift.round(1), kind="stable")[: min(_MOST_TRIED, (lift >= 0.3).sum())]
    costs = np.abs(weights).sum(axis=1) / 3 + (2 * (1 - real[1]) / RARE).round() + (real[0] < 0.5)
    costs += (weights[:, [bool(part.base) for part in form.parts]] != 0).sum(axis=1) / 2
    best: Floats = weights[tried[np.argsort(costs[tried], kind="stable")]]
    return best


def _less_known(weights: Floats, known: Sequence[Floats]) -> Floats:
    """Less the known equations, as long as that leaves fewer terms."""
    steps = np.array([factor * each for each in known for factor in (1, -1, 2, -2)])
    while known:
        sizes = np.abs(weights + steps).sum(axis=1)
        if sizes.min() >= np.abs(weights).sum():
            break
        weights = weights + steps[sizes.argmin()]
    return weights


def _mended(form: Form, weights: Floats, terms: Floats, slack: Floats) -> Floats:
    """With the terms that a small draw cannot show: rare ones, and nearly constant ones."""
    for _ in range(form.most_terms):
        used = np.flatnonzero(weights)
        sums, rounding = terms[:, used] @ weights[used], slack[:, used] @ np.abs(weights[used])
        if np.isnan(sums).all():
            break
        misses, noise = sums - np.nanmedian(sums), NOISE * np.abs(terms[:, used]).sum(axis=1)
        is_exact = 2 * (np.abs(misses) <= noise).sum() >= (np.abs(misses) <= rounding).sum()
        tolerance = noise if is_exact else rounding
        holds = np.abs(misses) <= tolerance
        changes = [(base, sign) for base in (sums, misses) for sign in (1, -1)]
        after = np.array([np.abs(base + sign * terms.T) <= tolerance for base, sign in changes])
        # A term that mends some rows and breaks others does both by chance.
        gains = (after & ~holds).sum(axis=2) - 4 * (holds & ~after).sum(axis=2)
        gains *= np.abs(weights + [[sign] for _, sign in changes]) <= 1
        if gains.max() <= (0 if is_exact else 1):
            break
        change, column = np.unravel_index(gains.argmax(), gains.shape)
        weights = weights + changes[change][1] * (np.arange(len(weights)) == column)
    return weights


def _tested(form: Form, weights: Floats, found: Sequence[Relation]) -> Relation | None:
    used = np.flatnonzero(weights)
    if len(used) < 2 or np.isfinite(form.terms[:, used]).all(axis=1).sum() < FEWEST_ROWS:
        return None
    if not form.are_plausible(weights[None]) or not (
        drafts := Relation.proposed(form.text(weights, []))
    ):
        return None
    [draft], some = drafts, form.cells
    loosest = allowing(draft, draft.names, form.precisions, 0.5)
    exact = [x for x in found if all(form.precisions[name].is_computed for name in x.rounding)]
    if _is_often_broken(loosest, some, 3 * _MOST_BROKEN) or _follows(loosest, exact, some):
        return None
    rounded = shown_rounded(draft, some, form.precisions, [])
    if rounded and _follows(loosest, found, some):
        return None
    if not (drafts := Relation.proposed(form.text(weights, rounded))):
        return None
    [draft] = drafts
    # Many roundings mostly cancel. The search is strict, and a found relation lenient.
    tight = allowing(draft, rounded, form.precisions, 1 / max(len(rounded), 4) ** 0.5)
    most_broken = _MOST_BROKEN if len(draft.names) > 2 else RARE
    with_fees = _with_offsets(tight, some)
    is_found = (
        not _is_often_broken(with_fees, some, most_broken)
        and _is_telling(tight, some, bool(rounded))
        and _needs_all(form.terms[:, used] * weights[used], with_fees, some)
    )
    return allowing(draft, rounded, form.precisions, 1) if is_found else None


def _is_often_broken(relation: Relation, cells: Cells, most: float) -> bool:
    verdict = relation.judge(cells)
    judged, broken = verdict.is_judged.sum(), verdict.is_broken.sum()
    return bool(judged < FEWEST_ROWS or broken > max(most * judged, min(_MOST_BROKEN * judged, 3)))


def _is_telling(relation: Relation, cells: Cells, is_rounded: bool) -> bool:
    """Whether it pins its columns down, and is no mere approximation."""
    verdict, names = relation.judge(cells), relation.names
    # Rounding ends in a wall, and an approximation in a tail.
    if is_rounded and _is_near(verdict).sum() > max(RARE * verdict.is_judged.sum(), 1):
        return False
    rows, is_moved = np.flatnonzero(verdict.holds)[:200], np.eye(len(names), dtype=bool)[:, :, None]
    shuffled = {
        name: np.where(is_moved[i], cells[name][np.roll(rows, 1)], cells[name][rows])
        for i, name in enumerate(names)
    }
    luck = np.sort(relation.judge(shuffled).holds.mean(axis=1))
    if not is_rounded:
        return bool(luck[1] <= 0.5)
    return bool(luck[1] <= 0.3 and (relation.comparison.is_sum or luck[-1] <= 0.5))


def _needs_all(terms: Floats, relation: Relation, cells: Cells) -> bool:
    """Where two terms cancel in most rows, it must also hold in the others."""
    verdict, count = relation.judge(cells), terms.shape[1]
    for a, b in combinations(terms.T, 2) if 2 < count <= 6 else ():
        pair = np.where(verdict.is_judged, a + b, np.nan)
        is_hard = np.abs(pair - np.nanmedian(pair)) > NOISE * (np.abs(a) + np.abs(b))
        needed = max(0.75 * is_hard.sum(), FEWEST_ROWS / 2 if count == 3 else 0)
        if verdict.holds[is_hard].sum() < needed:
            return False
    return True


def _follows(relation: Relation, found: Sequence[Relation], cells: Cells) -> bool:
    """Whether the others leave no way to break it: its slopes are a mix of theirs, in most rows."""
    if not set(relation.names) <= {name for each in found for name in each.names}:
        return False
    rows = np.flatnonzero(relation.judge(cells).holds)[:5]
    names = list(dict.fromkeys(name for each in found for name in each.names))
    # In each line but the last, one column is a little larger.
    growth = 1 + 1e-6 * np.eye(len(names), len(names) + 1)[:, :, None]
    moved = {name: cells[name][rows] * growth[i] for i, name in enumerate(names)}
    misses = np.array([np.subtract(*each.sides(moved)[:2]) for each in (relation, *found)])
    slopes = misses[:, :-1] - misses[:, -1:]
    slopes = np.nan_to_num(slopes / np.linalg.norm(slopes, axis=1, keepdims=True))
    left = [
        np.linalg.norm(own - np.linalg.lstsq(np.transpose(others), own, 1e-3)[0] @ others)
        for own, *others in slopes.transpose(2, 0, 1)
    ]
    return bool(np.median(left) < 0.02)


def _completed(
    form: Sums, weights: Floats, relation: Relation, cells: Cells
) -> tuple[Floats, Relation]:
    """The broken rows of the whole table show the terms that are too rare for the sample."""
    broken = sampled(at_rows(cells, relation.judge(cells).is_broken))
    terms, slack = form.matrices(at_rows(broken, slice(SEARCHED_ROWS)))
    if len(terms):
        longer = _mended(form, weights, np.r_[form.terms, terms], np.r_[form.slack, slack])
        other = None if (longer == weights).all() else _tested(form, longer, [])
        if other and bool(other.rounding) == bool(relation.rounding):
            return longer, other
    return weights, relation


def _with_exceptions(
    relation: Relation, cells: Cells, precisions: Mapping[str, Precision]
) -> Relation:
    """The whole table may show rounding that the sample did not, and amounts that recur."""
    verdict, name = relation.judge(cells), relation.names[0]
    misses = np.abs(verdict.miss[verdict.is_broken])
    if not len(misses):
        return relation
    if np.count_nonzero(_is_near(verdict)) > 1:
        wider = {name: _NEAR * size for name, size in relation.rounding.items()}
        relation = replace(relation, rounding=wider, relative=_NEAR * relation.relative)
    # A sum that is exact elsewhere can be off by less than its finest digit only.
    names = relation.names if relation.comparison.is_sum else [name]
    step = min(precisions[each].step for each in names)
    if name not in relation.rounding and misses.min() <= step / 2:
        relation = replace(relation, rounding={**relation.rounding, name: step})
    return _with_offsets(relation, cells)


def _is_near(verdict: Verdict) -> Bools:
    return verdict.is_broken & (np.abs(verdict.miss) <= _NEAR * verdict.tolerance)


def _with_offsets(relation: Relation, cells: Cells) -> Relation:
    if not relation.comparison.is_sum:
        return relation
    verdict = relation.judge(cells)
    misses = verdict.miss[verdict.is_broken & np.isfinite(verdict.miss)]
    scale = 10.0 ** (np.floor(np.log10(np.abs(misses))) - 7)
    sizes, counts = np.unique(np.rint(misses / scale) * scale, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    # Among many other broken rows, a small difference recurs by chance.
    others = len(misses) - np.cumsum(counts[order])
    is_recurring = np.logical_and.accumulate(counts[order] >= np.maximum(_RECURRING, 0.1 * others))
    return replace(relation, offsets=tuple(float(f"{x:.8g}") for x in sizes[order][is_recurring]))

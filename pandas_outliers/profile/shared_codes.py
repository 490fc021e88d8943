"""A value that is out of place in one column becomes a code where the rest of the table agrees."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..table import Column, Table
from ..table.evidence import Evidence
from . import Profile
from .codes import FOREIGN, POSSIBLE, WITNESSED, KnownCodes, is_nines
from .sides import FAR_GAP, FEWEST_FOR_A_SIGN, MANY_LEVELS

# A negative could be a refund where its size is within this factor of the ordinary values.
_MIRRORS = 2
# Nines are telling from this size on. From that size, negative ones need no witness, even as the
# majority of a column or all of it.
_TELLING, _SURE = 99, 999
# Positive nines are far above values of under this share of them.
_FAR_BELOW = 0.1
# Many zeros are out of place where the next value lies this many of the following steps above.
_STEPS_ABOVE_ZERO = 5
# Fewer rows may all have a zero by chance.
_FEWEST_ROWS_OF_A_LEVEL = 5
# The categories that are consulted, so that the time stays linear.
_MOST_KEYS = 100


class _Sighting(NamedTuple):
    """One value where it is foreign in one column."""

    profile: Profile
    rows: Ints
    groups: int
    # Something true could cause it: a closed day, a refund, a high price.
    may_be_true: bool


def with_witnesses(profiles: Sequence[Profile], has_time: bool) -> dict[Hashable, KnownCodes]:
    """By label, the codes of those columns in which other columns or groups witness a value."""
    sightings = defaultdict(list)
    for profile in profiles:
        candidates, strengths, _ = profile.bounds.codes
        for value in np.unique(candidates[strengths >= FOREIGN]).tolist():
            # Along time, every shop and machine has its own days off.
            if value or not has_time:
                sightings[value].append(_sighting(profile, value))
    witnessed = defaultdict(list)
    for value, seen in sightings.items():
        for own in _witnessed(seen):
            witnessed[own.profile].append(value)
    return {each.column.label: _promoted(each, values) for each, values in witnessed.items()}


def _sighting(profile: Profile, value: float) -> _Sighting:
    bounds = profile.bounds
    is_foreign = ((bounds.candidates == value) & (bounds.strengths >= FOREIGN)).any(axis=0)
    rows = np.flatnonzero(profile.column.values == value)
    least, _, greatest = bounds.good[:, is_foreign]
    mirrors = (-value >= least / _MIRRORS) & (-value <= greatest * _MIRRORS)
    return _Sighting(profile, rows, int(is_foreign.sum()), bool(value >= 0 or mirrors.all()))


def _witnessed(seen: Sequence[_Sighting]) -> list[_Sighting]:
    """Of the columns that have one value, those in which it is a code."""
    if not all(each.may_be_true for each in seen):
        return list(seen) if len(seen) > 1 or seen[0].groups > 1 else []
    sizes = np.array([len(each.rows) for each in seen])
    shared = np.array([[len(np.intersect1d(a.rows, b.rows, True)) for b in seen] for a in seen])
    # One true event shows in the same rows of several columns, so only other rows are a witness.
    is_event = (2 * shared > np.maximum.outer(sizes, sizes)).sum(axis=1) > 1
    is_witness = (2 * shared < np.minimum.outer(sizes, sizes)) & ~is_event
    return [seen[i] for i in np.flatnonzero(is_witness.any(axis=1) & ~is_event).tolist()]


def _promoted(profile: Profile, values: list[float]) -> KnownCodes:
    codes = profile.bounds.codes
    is_witnessed = np.isin(codes.candidates, values) & (codes.strengths == FOREIGN)
    strengths = np.where(is_witnessed, WITNESSED, codes.strengths)
    return replace(profile.codes, numbers=codes._replace(strengths=strengths))


def throughout(
    known: Mapping[Hashable, KnownCodes], columns: Sequence[Column], table: Table
) -> dict[Hashable, KnownCodes]:
    """With each code of one column or group known in the others, where it is out of place."""
    numeric = [c for c in columns if c.kind == "number" and c.type.counts_from_zero]
    ends = {column: _ends(column.values) for column in numeric}
    shared = {column: _negative_nines(column, ends[column][0]) for column in numeric}
    sure = {c: _at_least(WITNESSED, known[c.label], shared[c]) for c in numeric}
    foreign = {c: _at_least(FOREIGN, known[c.label], shared[c]) for c in numeric}
    result, in_words = dict(known), _among_words(columns, foreign)
    for column, found in in_words.items():
        result[column.label] = replace(known[column.label], shared=found)
    witnesses = Counter(value for each in sure.values() for value in each)
    witnesses.update(v for each in in_words.values() for v in each if each[v] == WITNESSED)
    for column, found in shared.items():
        for value in witnesses.keys() & ends[column]:
            # Under `by=`, its own other groups are witnesses too.
            if count := witnesses[value] - (value in sure[column] and len(table.groups) == 1):
                strength = _beside_witnesses(column, value, set(witnesses), count)
                found[value] = max(strength, found.get(value, 0))
        if any(found.values()):
            result[column.label] = _relearned(known[column.label], column, found, table)
    return result


def meant_zeros(column: Column, is_suspect: Bools, table: Table) -> str:
    """An objection, if most of these zeros are in levels whose rows have no other value.

    So it is with the rent of those who own their home, and with a product of a 0/1 column.
    """
    suspects = np.flatnonzero(is_suspect)
    other_rows = np.flatnonzero(column.usable & (column.values != 0))
    is_explained, commonest = np.zeros(len(suspects), dtype=bool), (0, "")
    for key in islice((x for x in table.offered if x is not column and x.is_category), _MOST_KEYS):
        levels = key.levels
        zeros, others = (
            np.bincount(levels.ids[rows] + 1, minlength=len(levels.values) + 1)[1:]
            for rows in (suspects, other_rows)
        )
        zeros *= (zeros >= _FEWEST_ROWS_OF_A_LEVEL) & (others == 0)
        if zeros.any():
            is_explained |= np.append(zeros > 0, False)[levels.ids[suspects]]
            where = f"{key.name} is {levels.values[zeros.argmax()]}"
            commonest = max(commonest, (zeros.max(), where))
    return f"it is 0 wherever {commonest[1]}" if is_explained.mean() > 0.5 else ""


def _ends(values: Floats) -> tuple[float, float]:
    return np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)


def _at_least(strength: int, codes: KnownCodes, shared: Mapping[float, int]) -> set[float]:
    assert codes.numbers is not None
    own = codes.numbers.candidates[codes.numbers.strengths >= strength].tolist()
    return {*own, *(value for value, each in shared.items() if each >= strength)}


def _others(column: Column, codes: set[float]) -> Floats:
    return column.values[column.usable & ~np.isin(column.values, list(codes))]


def _is_far(value: float, others: Floats) -> bool:
    if not len(others):
        return True
    low, high = others.min(), others.max()
    # A few values show little of their range, so their size stands in.
    span = high - low if len(others) >= FEWEST_FOR_A_SIGN else max(abs(low), abs(high), high - low)
    return bool(max(low - value, value - high) > FAR_GAP / 2 * max(span, 1))


def _negative_nines(column: Column, least: float) -> dict[float, int]:
    """The column's least value, if that is like -999 and no other comes near it."""
    if least > -_TELLING or not is_nines(np.array([least]))[0]:
        return {}
    others = _others(column, {least})
    if -least in others:
        return {}
    is_far = np.count_nonzero(column.values == least) > 1 and _is_far(least, others)
    if is_far and least <= -_SURE:
        return {least: WITNESSED}
    is_only_negative = len(others) >= FEWEST_FOR_A_SIGN and others.min() >= 0
    return {least: POSSIBLE} if is_only_negative or (is_far and len(others)) else {}


def _beside_witnesses(column: Column, value: float, codes: set[float], witnesses: int) -> int:
    """The strength of a value at an end of its column, which others have as a code."""
    others = _others(column, codes - {0} | {value})
    if value <= -_TELLING and _is_far(value, others):
        return WITNESSED
    levels = np.unique(others)
    if value > 0:
        # Among prices of 99 and 299, one of 999 is true whatever the other columns say.
        is_far = value >= _TELLING and len(levels) > 1 and levels[-1] < _FAR_BELOW * value
        return WITNESSED if is_far else 0
    if len(levels) < 3 or levels[0] < 0:
        return 0
    if value < 0:
        is_a_step = value == -1 and levels[0] == 0
        may_be_a_refund = levels[0] == 0 or -value in levels
        return 0 if is_a_step else FOREIGN if may_be_a_refund else WITNESSED
    steps = np.diff(levels[: MANY_LEVELS + 1])
    is_apart = len(levels) > MANY_LEVELS and levels[0] >= _STEPS_ABOVE_ZERO * np.median(steps)
    return FOREIGN if is_apart and witnesses > 1 else 0


def _relearned(
    codes: KnownCodes, column: Column, shared: dict[float, int], table: Table
) -> KnownCodes:
    """Beside a majority of codes, the true values looked like the odd ones."""
    is_code = np.isin(
        column.values, [value for value, strength in shared.items() if strength == WITNESSED]
    )
    median = Profile.of(column, table).bounds.good[1]
    if np.isin(median, column.values[is_code][:1]).any():
        rest = column.afresh_without(is_code).read_as(column.type)
        codes = Profile(rest, table.groups, None).codes
    return replace(codes, shared=shared)


def _among_words(
    columns: Sequence[Column], foreign: Mapping[Column, set[float]]
) -> dict[Column, dict[float, int]]:
    """The values that are foreign among numbers, and stand among words too.

    A floor can be -1 beside "Ground". So it is sure only in the same rows, or in several columns.
    """
    found: dict[Column, dict[float, int]] = defaultdict(dict)
    words = [column for column in columns if column.holds_words]
    # Zero can mean "none".
    for value in (x for x in set().union(*foreign.values()) if x < 0 or x >= _TELLING):
        cells = {column: _spelling(column, value) for column in words}
        cells = {c: rows for c, rows in cells.items() if rows.any() and not _is_numbers(c, rows)}
        in_numbers = np.any([c.values == value for c in foreign if value in foreign[c]], axis=0)
        for column, rows in cells.items():
            is_sure = len(cells) > 1 or in_numbers[rows].mean() > 0.5
            found[column][value] = WITNESSED if is_sure else POSSIBLE
    return found


def _spelling(column: Column, value: float) -> Bools:
    """The cells of a text column that spell a whole number."""
    ids = column.levels.index.get_indexer(pd.Index([f"{value:.0f}", f"{value:.1f}"], dtype=object))
    return np.isin(column.levels.ids, ids[ids >= 0])


def _is_numbers(column: Column, without: Bools) -> bool:
    return Evidence.of(column.levels.without(without)).is_mostly_numbers

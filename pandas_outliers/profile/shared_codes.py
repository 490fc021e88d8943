"""A value that is out of place in one column becomes a code where the rest of the table agrees."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from . import Profile
from .codes import FOREIGN, WITNESSED, KnownCodes

# A negative could be a refund where its size is within this factor of the ordinary values.
_MIRRORS = 2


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

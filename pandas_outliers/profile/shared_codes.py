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


def with_witnesses(profiles: Sequence[Profile]) -> dict[Hashable, KnownCodes]:
    """By label, the codes of those columns in which other columns or groups witness a value."""
    sightings = defaultdict(list)
    for profile in profiles:
        candidates, strengths, _ = profile.bounds.codes
        for value in np.unique(candidates[strengths >= FOREIGN]).tolist():
            sightings[value].append(_sighting(profile, value))
    witnessed = defaultdict(list)
    for value, seen in sightings.items():
        for own in (each for each in seen if _is_witnessed(each, seen)):
            witnessed[own.profile].append(value)
    return {each.column.label: _promoted(each, values) for each, values in witnessed.items()}


def _sighting(profile: Profile, value: float) -> _Sighting:
    bounds = profile.bounds
    is_foreign = ((bounds.candidates == value) & (bounds.strengths >= FOREIGN)).any(axis=0)
    rows = np.flatnonzero(profile.column.values == value)
    least, _, greatest = bounds.good[:, is_foreign]
    mirrors = (-value >= least / _MIRRORS) & (-value <= greatest * _MIRRORS)
    return _Sighting(profile, rows, int(is_foreign.sum()), bool(value >= 0 or mirrors.all()))


def _is_witnessed(own: _Sighting, seen: Sequence[_Sighting]) -> bool:
    others = (each for each in seen if each is not own)
    return (own.groups > 1 and not own.may_be_true) or any(_confirms(x, own) for x in others)


def _confirms(other: _Sighting, own: _Sighting) -> bool:
    """One true event shows in several columns at once, so a value that may be true needs others."""
    if not (own.may_be_true and other.may_be_true):
        return True
    shared = len(np.intersect1d(own.rows, other.rows, assume_unique=True))
    return 2 * shared < min(len(own.rows), len(other.rows))


def _promoted(profile: Profile, values: list[float]) -> KnownCodes:
    codes = profile.bounds.codes
    is_witnessed = np.isin(codes.candidates, values) & (codes.strengths == FOREIGN)
    strengths = np.where(is_witnessed, WITNESSED, codes.strengths)
    return replace(profile.codes, numbers=codes._replace(strengths=strengths))

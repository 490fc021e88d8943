"""The distinct values of each group, with their counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Tally:
    """An entry per distinct value of each group, sorted by group and then by value."""

    groups: Ints
    values: Floats
    counts: Ints
    # False where only each group's least and greatest value are kept.
    is_complete: bool = True

    @classmethod
    def of(cls, in_order: Floats, sizes: Ints) -> Self:
        """From the sorted values of one group after another."""
        firsts = run_starts(in_order, sizes)
        distinct = np.diff(np.searchsorted(firsts, np.cumsum(sizes)), prepend=0)
        groups = np.repeat(np.arange(len(sizes)), distinct)
        return cls(groups, in_order[firsts], np.diff(firsts, append=len(in_order)))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> "Tally":
        keys, which = np.unique(np.concatenate([part._keys for part in parts]), return_inverse=True)
        counts = np.bincount(which, np.concatenate([part.counts for part in parts]), len(keys))
        merged = cls(keys.real.astype(np.intp), keys.imag, counts.astype(np.intp))
        return merged if all(part.is_complete for part in parts) else merged._ends()

    def at_most(self, entries: int) -> "Tally":
        """Itself if it is that short, and otherwise only each group's least and greatest value."""
        return self if len(self.values) <= entries else self._ends()

    def modes(self, group_count: int) -> Floats:
        """Each group's commonest value, the least of them where several tie, as in pandas."""
        modes = np.full(group_count, np.nan)
        if len(self.values):
            firsts = np.flatnonzero(self._is_first)
            most = np.maximum.reduceat(self.counts, firsts)
            is_mode = self.counts == np.repeat(most, np.diff(firsts, append=len(self.counts)))
            places = np.flatnonzero(is_mode)
            modes[self.groups[firsts]] = self.values[places[np.searchsorted(places, firsts)]]
        return modes

    def neighbours(self, values: Floats, groups: Ints) -> tuple[Floats, Floats]:
        """For each value, its group's next entry below it and from it on, or NaN."""
        places = np.searchsorted(self._keys, sort_keys(groups, values))
        known_groups, known = np.append(self.groups, -2), np.append(self.values, np.nan)
        below, above = (
            np.where(known_groups[i] == groups, known[i], np.nan) for i in (places - 1, places)
        )
        return below, above

    @property
    def _keys(self) -> Any:
        return sort_keys(self.groups, self.values)

    @property
    def _is_first(self) -> Bools:
        return np.diff(self.groups, prepend=-1) > 0

    def _ends(self) -> "Tally":
        is_end = self._is_first | np.roll(self._is_first, -1)
        return Tally(self.groups[is_end], self.values[is_end], self.counts[is_end], False)


def run_starts(in_order: Floats, sizes: Ints) -> Ints:
    """Where each distinct value begins, among the sorted values of one group after another."""
    is_new = np.ones(len(in_order) + 1, dtype=bool)
    np.not_equal(in_order[1:], in_order[:-1], out=is_new[1:-1])
    is_new[np.cumsum(sizes)] = True
    return np.flatnonzero(is_new[:-1])


def sort_keys(groups: Ints, values: Floats) -> Any:
    """Pairs that sort by group and then by value, as complex numbers do."""
    keys = groups.astype(complex)
    keys.imag = values
    return keys

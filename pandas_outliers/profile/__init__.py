"""What all checks know of a column. Each part is worked out once in a call, when first needed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..arrays import Bools, Ints
from ..lazy import cached_property
from ..stats.fence import FenceOptions, learn_fences
from ..stats.reducers import by_group
from ..table import Column, Groups, Table
from .bounds import AutoBounds, auto_bounds
from .codes import KnownCodes
from .digits import Digits

# The bounds take so many steps that sharing those pays up to this length.
_SHORT = 100_000


@dataclass(eq=False)
class Profile:
    """The column knows its role and its numbers. This adds what takes statistics, by group."""

    column: Column
    groups: Groups
    # The profile of the column before some of its cells were hidden, if it has one.
    whole: "Profile | None"
    # Set by `learn_bounds`, which serves several columns at once.
    _bounds: AutoBounds | None = None

    @classmethod
    def of(cls, column: Column, table: Table) -> "Profile":
        known = table.profiles
        if column not in known:
            known[column] = cls(column, table.groups, known.get(column.whole))
        profile: Profile = known[column]
        return profile

    @cached_property
    def options(self) -> FenceOptions:
        return FenceOptions(self.column.type, self.column.noise)

    @cached_property
    def counts(self) -> Ints:
        """The finite values of each group."""
        return by_group(self.column.values, self.groups).count

    @property
    def bounds(self) -> AutoBounds:
        """Where the ordinary values end."""
        if self._bounds is None:
            learn_bounds([self])
        return cast(AutoBounds, self._bounds)

    @cached_property
    def codes(self) -> KnownCodes:
        column = self.column
        if column.holds_words:
            return KnownCodes.of_text(column)
        return KnownCodes(column.type, self.bounds.codes)

    @cached_property
    def digits(self) -> list[Digits]:
        return [Digits.learn(self.column.values[rows]) for rows in self.groups.members()]

    @property
    def is_far(self) -> Bools:
        """The cells beyond the bounds."""
        lower, upper = map(self.groups.per_row, (self.bounds.lower, self.bounds.upper))
        return np.asarray((self.column.values < lower) | (self.column.values > upper))

    def _hides_only_far_values(self, whole: "Profile") -> bool:
        """If so, the bounds of the whole column already owe nothing to the hidden cells."""
        return bool(whole.is_far[self.column.missing & whole.column.usable].all())


def learn_bounds(profiles: Sequence[Profile]) -> None:
    """For several columns of a table at once, which is faster than asking each."""
    new = []
    for profile in (each for each in profiles if each._bounds is None):
        if profile.whole and profile._hides_only_far_values(profile.whole):
            profile._bounds = profile.whole.bounds
        else:
            new.append(profile)
    columns, options = [each.column for each in new], [each.options for each in new]
    learned = learn_fences(auto_bounds, columns, options, new[0].groups, _SHORT) if new else []
    for profile, (bounds, counts) in zip(new, learned, strict=True):
        # The codes were sought before they were hidden.
        own = replace(bounds, **profile.whole.bounds.codes._asdict()) if profile.whole else bounds
        profile._bounds, profile.counts = own, counts

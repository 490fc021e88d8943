"""Bounds on one or more samples, and how a column's values are compared with them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self, TypeVar

import numpy as np

from ..arrays import ROUNDING, Bools, Floats, Ints
from ..parallel import blocks, for_columns
from ..table import Column, ColumnType, Groups
from .reducers import Reducer, Stacked, by_group

# A round trip through a logarithm loses more than plain arithmetic does.
_TRANSFORM_NOISE = 64 * ROUNDING
_CELLS_TOGETHER = 2**20


@dataclass(frozen=True)
class Fence:
    """Bounds, and how to score a value: in spreads beyond the stretch between two hinges.

    Each array's last axis has an entry per sample: a column, a group or a window.
    """

    lower: Floats
    upper: Floats
    centre: Floats
    lower_hinge: Floats
    upper_hinge: Floats
    lower_spread: Floats
    upper_spread: Floats
    # The score on the bounds, where all samples share one.
    cutoff: float | None = None
    # Smaller samples cannot hold a value outside the bounds.
    fewest: int = 2
    # Set where even one such sample deserves a warning: the cutoff, in words.
    unreachable: str | None = None

    @classmethod
    def beyond(
        cls,
        centre: Floats,
        hinges: tuple[Floats, Floats],
        spreads: tuple[Floats, Floats],
        threshold: float,
        **facts: Any,
    ) -> Self:
        """Bounds that lie `threshold` spreads outside a lower and an upper hinge."""
        lower, upper = hinges[0] - threshold * spreads[0], hinges[1] + threshold * spreads[1]
        return cls(lower, upper, centre, *hinges, *spreads, cutoff=threshold, **facts)

    @classmethod
    def around(cls, centre: Floats, spread: Floats, threshold: float, **facts: Any) -> Self:
        """Bounds that lie `threshold` spreads from the centre."""
        return cls.beyond(centre, (centre, centre), (spread, spread), threshold, **facts)

    @classmethod
    def between(cls, lower: Floats, upper: Floats) -> Self:
        """Bounds that were given. They have no centre, and a score is the distance beyond them."""
        ones = np.ones_like(lower)
        return cls.beyond(ones * np.nan, (lower, upper), (ones, ones), 0.0, fewest=0)

    def without_tiny_samples(self, count: Ints) -> Self:
        """With NaN for the samples that are too small to have a spread."""
        is_tiny = (count < 2) | ((count < self.fewest) & ~(self.upper > self.lower))
        return self.take(np.where(is_tiny, -1, np.arange(len(count)))) if is_tiny.any() else self

    def take(self, positions: Ints) -> Self:
        """The entries at these positions, NaN for -1."""
        if len(positions) == len(self.lower) == 1 and not positions[0]:
            return self
        taken: Any = {k: take_samples(v, positions) for k, v in self._arrays().items()}
        return replace(self, **taken)

    def split(self, count: int) -> list[Self]:
        """Into so many parts of equal length."""
        arrays, size = self._arrays(), len(self.lower) // max(count, 1)
        parts = (np.s_[..., i * size : (i + 1) * size] for i in range(count))
        return [type(self)(**vars(self) | {k: v[own] for k, v in arrays.items()}) for own in parts]

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        names = parts[0]._arrays()
        joined: Any = {k: np.hstack([getattr(part, k) for part in parts]) for k in names}
        return replace(parts[0], **joined)

    def _arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


Bounded = TypeVar("Bounded", bound=Fence)


def take_samples(array: Floats, positions: Ints) -> Floats:
    """The entries at these positions of the last axis, NaN for -1."""
    absent = np.full((*array.shape[:-1], 1), np.nan)
    return np.concatenate([array, absent], axis=-1).take(positions, axis=-1)


@dataclass(frozen=True)
class Transform:
    name: str
    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    least: float
    includes_least: bool = False

    def outside(self, values: Floats) -> Bools:
        return values < self.least if self.includes_least else values <= self.least

    def apply(self, values: Floats, column_name: str) -> Floats:
        """Transform the finite values, which must be in the domain. Infinity stays."""
        finite = np.isfinite(values)
        bad = values[self.outside(values) & finite]
        if len(bad):
            domain = f"{'of at least' if self.includes_least else 'above'} {self.least:g}"
            other = "'log1p' for zeros, or " if self.least == 0 and bad.min() == 0 else ""
            raise ValueError(
                f"{self.name!r} needs values {domain}, but {column_name!r} holds {bad.min():g}. "
                f"Use {other}mask('limits', ...) to blank them first."
            )
        return np.where(finite, self.forward(values), values)


def _square(values: Floats) -> Floats:
    return np.square(np.maximum(values, 0))


TRANSFORMS = {
    transform.name: transform
    for transform in (
        Transform("log", np.log, np.exp, 0),
        Transform("log1p", np.log1p, np.expm1, -1),
        Transform("sqrt", np.sqrt, _square, 0, includes_least=True),
    )
}


@dataclass(frozen=True)
class FenceOptions:
    """How one column's values are compared with a fence."""

    type: ColumnType
    # A value this close to a bound, relative to its size, is on the bound.
    noise: float
    side: str = "both"
    min_deviation: float = 0.0
    transform: str | None = None
    # The bounds may have been through a text file.
    from_text: bool = False

    @property
    def is_as_typed(self) -> bool:
        """Whether the fence sees the numbers as typed, so that zero and nines have meaning."""
        return self.transform is None and self.type.counts_from_zero

    def values(self, column: Column) -> Floats:
        """The column on the scale of the fence."""
        values = column.read_as(self.type).values
        return TRANSFORMS[self.transform].apply(values, column.name) if self.transform else values

    def in_own_units(self, values: Floats) -> Floats:
        if self.transform is None:
            return values
        return np.where(np.isinf(values), values, TRANSFORMS[self.transform].inverse(values))

    def for_column(self, column: Column) -> "FenceOptions":
        """For another column than the one it was made for, which may be stored more coarsely."""
        self.values(column)  # Raises for a value outside the transform's domain.
        return replace(self, noise=column.noise) if 0 < self.noise < column.noise else self

    def edges(self, fence: Fence) -> tuple[Floats, Floats]:
        """Both bounds in the data's units, and how far past each a value still counts as on it."""
        edges = self.in_own_units(np.array([fence.lower, fence.upper]))
        centre = self.in_own_units(fence.centre)
        if self.min_deviation:
            edges[0] = np.minimum(edges[0], centre - self.min_deviation)
            edges[1] = np.maximum(edges[1], centre + self.min_deviation)
        if self.side == "upper":
            edges[0] = -np.inf
        elif self.side == "lower":
            edges[1] = np.inf
        noise = max(self.noise, _TRANSFORM_NOISE if self.transform else 0)
        size = np.fmax(np.abs(edges), np.abs(centre))
        if self.from_text and noise == ROUNDING:
            # pd.read_csv keeps 16 decimal places, however many of them are leading zeros.
            size = np.where(size >= 1e-4, np.maximum(size, 0.1), size)
        return edges, np.where(np.isfinite(size), noise * size, 0.0)

    def kept(self, fence: Fence) -> Floats:
        """The least and the greatest value that go unflagged, on the scale of the fence."""
        edges, slack = self.edges(fence)
        ends = edges + slack * [[-1], [1]]
        if self.transform is None:
            return ends
        transform = TRANSFORMS[self.transform]
        return np.where(ends <= transform.least, -np.inf, transform.forward(ends))

    def tidied(self, values: Floats) -> Floats:
        """Values that came back from the transform, without the noise of the round trip."""
        return shortest(values, _TRANSFORM_NOISE * np.abs(values))


def shortest(values: Floats, slack: Floats) -> Floats:
    """The values, with 1.2500000000000009 as the 1.25 that it stands for."""
    unit = 10.0 ** np.clip(-np.ceil(np.log10(slack)) - 2, 0, 22)
    short = np.rint(values * unit) / unit + 0.0
    return np.where(np.abs(short - values) <= slack, short, values)


def per_column(
    fence_of: Callable[[Reducer], Bounded], values: Reducer, options: Sequence[FenceOptions]
) -> Bounded:
    """The fence of samples that run by column and then by group, each with its column's options."""

    def per_sample(each: Sequence[Any]) -> Any:
        return each[0] if len(set(each)) == 1 else np.repeat(each, len(values.count) // len(each))

    values.noise = per_sample([each.noise for each in options])
    values.is_as_typed = per_sample([each.is_as_typed for each in options])
    return fence_of(values).without_tiny_samples(values.count)


def learn_fences(
    learn: Callable[[Reducer, Sequence[FenceOptions]], Bounded],
    columns: Sequence[Column],
    options: Sequence[FenceOptions],
    groups: Groups,
    short: int = 20_000,
) -> list[tuple[Bounded, Ints]]:
    """For each column, its fence and the count of each group.

    Columns with fewer than `short` rows are learned together. Longer ones are spared the sort.
    """
    alike = defaultdict(list)
    for i, each in enumerate(options):
        alike[each].append(i)
    size = _CELLS_TOGETHER // max(groups.rows, 1) if 0 < groups.rows < short else 1
    batches = [each[block] for each in alike.values() for block in blocks(len(each), size)]

    def learn_batch(batch: list[int]) -> list[tuple[int, tuple[Bounded, Ints]]]:
        parts = [by_group(options[i].values(columns[i]), groups) for i in batch]
        values = Stacked(parts) if parts[1:] else parts[0]
        fences = learn(values, [options[i] for i in batch]).split(len(batch))
        return [
            (i, (fence, part.count)) for i, fence, part in zip(batch, fences, parts, strict=True)
        ]

    found = dict(chain.from_iterable(for_columns(learn_batch, batches, groups.rows)))
    return [found[i] for i in range(len(columns))]

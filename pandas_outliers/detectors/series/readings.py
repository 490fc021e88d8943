"""Many series in one array, with the few operations that the series rules need on all at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import ROUNDING, Bools, Floats, Ints
from ...lazy import cached_property
from ...parallel import CACHED_VALUES, blocks
from ...table.timeline import nearest_usable

# Enough values for a series' median or quartiles.
_SAMPLE = 128
# Multiples of this never fall into step with a season.
_GOLDEN_RATIO = 0.6180339887498949


@dataclass(frozen=True)
class Readings:
    """Finite values, series after series and each in time order. No series is empty."""

    values: Floats
    sizes: Ints
    # The relative difference that rounding alone can cause.
    noise: float = ROUNDING

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def ends(self) -> Ints:
        return np.cumsum(self.sizes)

    def with_values(self, values: Floats) -> "Readings":
        return replace(self, values=values)

    def each(self, per_series: Any) -> Any:
        """A figure of each series, repeated for its readings."""
        if len(per_series) == 1:
            return np.broadcast_to(per_series, len(self))
        return np.repeat(per_series, self.sizes)

    def series_of(self, places: Ints) -> Ints:
        return np.searchsorted(self.ends, places, side="right")

    def total(self, amounts: Any) -> Any:
        """The sum over each series."""
        if amounts.dtype == bool:
            return count_between(amounts, self.starts)
        return np.add.reduceat(amounts, self.starts)

    def steps(self, of: Any = None) -> Floats:
        """The change from the reading before; 0 at the start of a series."""
        of = self.values if of is None else of
        steps = np.empty(len(of))
        np.subtract(of[1:], of[:-1], out=steps[1:], casting="unsafe")
        steps[self.starts] = 0
        return steps

    def jumps(self, unit: Floats, factor: float) -> Ints:
        """The places where the change from the reading before is over so many of its units."""
        is_jump = np.zeros(len(self), dtype=bool)
        for block in blocks(len(self) - 1, CACHED_VALUES):
            sizes = np.abs(self.values[1:][block] - self.values[:-1][block])
            is_jump[1:][block] = sizes > factor * unit[1:][block]
        is_jump[self.starts] = False
        return np.flatnonzero(is_jump)

    @cached_property
    def moves(self) -> Bools:
        """Whether each reading differs from the one before by more than rounding."""
        moves = np.zeros(len(self), dtype=bool)
        for block in blocks(len(self) - 1, CACHED_VALUES):
            before, after = self.values[:-1][block], self.values[1:][block]
            moves[1:][block] = np.abs(after - before) > self.noise * np.abs(after)
        moves[self.starts] = False
        return moves

    @property
    def is_new(self) -> Bools:
        """Whether each reading starts a run of equal ones."""
        is_new = self.moves.copy()
        is_new[self.starts] = True
        return is_new

    def bridged(self, aside: Bools) -> Floats:
        """The values, with those set aside on a line between their neighbours."""
        places = np.flatnonzero(aside)
        if not len(places):
            return self.values
        before, after = self.neighbours(~aside, places)
        before, after = np.where(before < 0, after, before), np.where(after < 0, before, after)
        share = (places - before) / np.maximum(after - before, 1) * (after > before)
        values = self.values.copy()
        line = values[before] + share * (values[after] - values[before])
        values[places] = np.where(before < 0, values[places], line)
        return values

    def neighbours(self, usable: Bools, places: Ints) -> tuple[Ints, Ints]:
        """The nearest other usable reading before and after each place in its series, or -1."""
        return nearest_usable(usable, places, self.sizes)

    def sampled(
        self, statistic: Callable[[Floats], Floats], amounts: Floats, counted: Bools | None = None
    ) -> Floats:
        """A statistic of each series, from a sorted row of its amounts that is padded with NaN."""
        counts = self.sizes if counted is None else self.total(counted)
        kept = amounts if counted is None else amounts[counted]
        kept = kept if len(kept) else np.full(1, np.nan)
        starts = np.cumsum(counts) - counts
        places = np.arange(min(_SAMPLE, counts.max(initial=1)))
        parts = []
        for block in blocks(len(counts), CACHED_VALUES // len(places)):
            count = counts[block, None]
            spread_out = (places + places * _GOLDEN_RATIO % 1) * count / _SAMPLE
            picks = np.where(count > _SAMPLE, spread_out.astype(np.intp), places)
            rows = kept.take(starts[block, None] + picks, mode="clip")
            parts.append(statistic(np.sort(np.where(places < count, rows, np.nan), axis=1)))
        return np.concatenate(parts, axis=-1)


def count_between(marked: Bools, starts: Ints) -> Ints:
    """How many are marked from each start to the next, without a copy as wide integers."""
    counts = np.zeros(len(starts), dtype=np.intp)
    for block in blocks(len(marked), CACHED_VALUES) if len(marked) else []:
        first, last = np.searchsorted(starts, [block.start, block.stop - 1], side="right")
        cuts = np.append(0, starts[first:last] - block.start)
        counts[first - 1 : last] += np.add.reduceat(marked[block], cuts, dtype=np.intp)
    return counts


def quantile_of_rows(rows: Floats, share: float = 0.5) -> Floats:
    """A quantile of each sorted row, whose NaNs come last."""
    rank = share * np.maximum((rows == rows).sum(axis=1) - 1, 0)
    line = np.arange(len(rows))
    low, high = (
        rows[line, np.floor(rank).astype(np.intp)],
        rows[line, np.ceil(rank).astype(np.intp)],
    )
    quantile: Floats = low / 2 + high / 2
    return quantile


def of_stretches(
    statistic: Callable[[Floats, Ints], Floats], values: Floats, starts: Ints, counts: Ints
) -> Floats:
    """A statistic of each short stretch of `values`; NaN for an empty one.

    It gets the stretches as sorted rows that are padded with NaN, and their counts.
    """
    width = int(counts.max(initial=0))
    found = np.full(len(starts), np.nan)
    if not width:
        return found
    windows, places = sliding_window_view(values, width), np.arange(width)
    for block in blocks(len(starts), CACHED_VALUES // 2 // width):
        start, count = starts[block], counts[block]
        rows = windows[np.minimum(start, len(windows) - 1)]
        short = np.flatnonzero(count < width)
        inside = values.take(start[short, None] + places, mode="clip")
        rows[short] = np.where(places < count[short, None], inside, np.nan)
        rows.sort(axis=1)
        found[block] = statistic(rows, count)
    return found


def medians(values: Floats, starts: Ints, ends: Ints) -> Floats:
    """The median of each short stretch."""
    return of_stretches(lambda rows, _: quantile_of_rows(rows), values, starts, ends - starts)


def runs_of(marked: Bools, readings: Readings) -> tuple[Ints, Ints]:
    """Where each unbroken run of marked readings starts, and its length."""
    continues = np.append(False, marked[1:] & marked[:-1])
    continues[readings.starts] = False
    starts = np.flatnonzero(marked & ~continues)
    lasts = np.flatnonzero(marked & ~np.append(continues[1:], False))
    return starts, lasts - starts + 1


def members(starts: Ints, lengths: Ints) -> Ints:
    """All places in these runs."""
    offsets = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return np.asarray(offsets + np.arange(len(offsets)))

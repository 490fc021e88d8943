"""Statistics of a window around every row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Floats, Ints
from ...lazy import cached_property
from ...parallel import blocks, in_threads
from ...table import Timeline
from .base import Reducer, merge_moments

Result = TypeVar("Result")

# Up to this width, sorting every window beats a search structure.
_NARROW = 1024
_CELLS_PER_BLOCK = 2**17
_WIDE_ROWS_PER_BLOCK = 2**14


@dataclass(frozen=True)
class Windows:
    """A window for each row of a timeline. Windows hold finite values only, and skip the rest."""

    values: Floats
    ids: Ints
    starts: Ints
    ends: Ints
    noise: float

    @classmethod
    def along(
        cls, timeline: Timeline, column: Floats, window: Any, center: bool, noise: float
    ) -> "Windows":
        values = column[timeline.rows]
        starts, ends = timeline.windows(np.isfinite(values), window, center)
        return cls(values, timeline.ids, starts, np.maximum(ends, starts), noise)

    @property
    def count(self) -> Ints:
        return self.ends - self.starts

    def map(self, statistic: Callable[[Reducer], Result]) -> list[Result]:
        """Compute a statistic of the windows, a block of them at a time."""
        finite = self.values[np.isfinite(self.values)]
        width = int(self.count.max(initial=1))

        def reduce(block: slice) -> Result:
            reducer = ranges(finite, self.starts[block], self.ends[block])
            reducer.noise = self.noise
            with np.errstate(all="ignore"):
                return statistic(reducer)

        return in_threads(reduce, window_blocks(len(self.starts), width))


def window_blocks(count: int, width: int) -> list[slice]:
    """Blocks of windows that are small enough to sort, and long enough to share their values."""
    size = _CELLS_PER_BLOCK // max(width, 32) if width <= _NARROW else _WIDE_ROWS_PER_BLOCK
    return blocks(count, max(size, width))


def ranges(values: Floats, starts: Ints, ends: Ints) -> Reducer:
    """Stretches of finite values as samples."""
    first = starts.min(initial=len(values))
    return _Ranges(values[first : ends.max(initial=0)], starts - first, ends - starts)


class _Ranges(Reducer):
    """Overlapping stretches of one array."""

    def __init__(self, values: Floats, starts: Ints, count: Ints) -> None:
        self._values = values
        self._starts = starts
        self._width = int(count.max(initial=1))
        self.count = count

    def _moments(self, scale: float) -> tuple[Floats, Floats]:
        # Each window is merged from pieces of 1, 2, 4, ... values. Running sums would be as fast,
        # but a huge value spoils them for every window after it.
        means = np.append(self._values * scale, np.zeros(self._width + 1))
        squares = np.zeros_like(means)
        zeros = np.zeros(len(self.count))
        total: tuple[Floats, Floats, Floats] = (zeros, zeros, zeros)
        for size in 2 ** np.arange(self._width.bit_length()):
            start = self._starts + total[0].astype(np.intp)
            taken = self.count & size
            piece = taken, np.where(taken, means[start], 0), np.where(taken, squares[start], 0)
            total = merge_moments(total, piece)
            _, means[:-size], squares[:-size] = merge_moments(
                (size, means[:-size], squares[:-size]), (size, means[size:], squares[size:])
            )
        return total[1], total[2]

    def _at(self, ranks: Ints) -> Floats:
        if self._width <= _NARROW:
            return self._sorted.take(self._offsets + ranks)
        return self._wavelet.smallest(self._starts, self._starts + self.count, ranks)

    @cached_property
    def _offsets(self) -> Ints:
        return np.arange(len(self.count)) * self._width

    @cached_property
    def _sorted(self) -> Floats:
        padded = np.append(self._values, np.full(self._width, np.inf))
        matrix = sliding_window_view(padded, self._width)[self._starts]
        short = np.flatnonzero(self.count < self._width)
        inside = np.arange(self._width) < self.count[short, None]
        matrix[short] = np.where(inside, matrix[short], np.inf)
        matrix.sort(axis=1)
        return matrix.ravel()

    @cached_property
    def _wavelet(self) -> "WaveletMatrix":
        return WaveletMatrix(self._values)


class WaveletMatrix:
    """The values' ranks, split stably by each bit in turn from the highest.

    A query follows its stretch down the levels, into the half that holds its k-th value.
    """

    def __init__(self, values: Floats) -> None:
        order = np.argsort(values)
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(values))
        self._zeros_before: list[Ints] = []
        for bit in reversed(range(len(values).bit_length())):
            is_zero = (ranks >> bit) & 1 == 0
            self._zeros_before.append(np.append(0, np.cumsum(is_zero)).astype(np.int32))
            ranks = np.concatenate([ranks[is_zero], ranks[~is_zero]])
        # The last entry serves empty stretches.
        self._bottom = np.append(values[order[ranks]], np.nan)

    def smallest(self, starts: Ints, ends: Ints, ranks: Ints) -> Floats:
        starts, ends, ranks = (array.astype(np.int32) for array in (starts, ends, ranks))
        for zeros_before in self._zeros_before:
            low, high = zeros_before.take(starts), zeros_before.take(ends)
            zeros = high - low
            in_ones = ranks >= zeros
            ranks = ranks - zeros * in_ones
            starts = low + in_ones * (zeros_before[-1] + starts - 2 * low)
            ends = high + in_ones * (zeros_before[-1] + ends - 2 * high)
        return self._bottom[np.broadcast_to(starts, ranks.shape)]

"""The rows of a regression as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints, Rows
from ...parallel import in_threads
from ...stats.moments import Moments, row_blocks


class Dummies(NamedTuple):
    """A column per level, in which each row fills only that of its own level."""

    ids: Ints
    width: int
    # What a row holds there: 1, or the number that the levels are multiplied by.
    values: Floats

    def take(self, rows: Rows) -> "Dummies":
        return Dummies(self.ids[rows], self.width, self.values[rows])

    @classmethod
    def concat(cls, parts: Sequence["Dummies"]) -> "Dummies":
        ids, widths, values = zip(*parts, strict=True)
        return cls(np.concatenate(ids), widths[0], np.concatenate(values))


@dataclass(frozen=True)
class Observations:
    """The rows of a regression.

    The factor with the most levels gets no dummies: each of its `levels` has an intercept of its
    own, which is the same model at a cost that ignores the number of levels.
    """

    numbers: list[Floats]
    dummies: list[Dummies]
    levels: Ints
    response: Floats

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def width(self) -> int:
        return len(self.numbers) + sum(each.width for each in self.dummies) + 1

    def take(self, rows: Rows) -> "Observations":
        return Observations(
            [column[rows] for column in self.numbers],
            [each.take(rows) for each in self.dummies],
            self.levels[rows],
            self.response[rows],
        )

    def matrix(self) -> Floats:
        """The numbers, the dummies and last the response."""
        matrix = np.zeros((len(self), self.width), order="F")
        for i, column in enumerate(self.numbers):
            matrix[:, i] = column
        start = len(self.numbers)
        for ids, width, values in self.dummies:
            matrix[np.arange(len(ids)), start + ids] = values
            start += width
        matrix[:, -1] = self.response
        return matrix

    @classmethod
    def concat(cls, parts: Sequence["Observations"]) -> "Observations":
        return cls(
            [np.concatenate(each) for each in zip(*(part.numbers for part in parts), strict=True)],
            [Dummies.concat(each) for each in zip(*(part.dummies for part in parts), strict=True)],
            np.concatenate([part.levels for part in parts]),
            np.concatenate([part.response for part in parts]),
        )

    def moments(self, weights: Floats | None = None) -> Moments:
        """Of all rows, or under weights above zero."""

        def of_block(block: slice) -> Moments:
            own = None if weights is None else weights[block]
            return Moments.of_block(self.take(block).matrix(), self.levels[block], own)

        blocks = row_blocks(len(self), self.width)
        return Moments.merge(in_threads(of_block, blocks, uses_blas=True))

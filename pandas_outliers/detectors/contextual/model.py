"""The whole model: votes on the levels, and predictions of the numbers.

Rows are one matrix: the numeric columns, and then the categories, each cell as its level's number.
An unseen level has the next number, and NaN is missing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import TRAINING_ROWS, Bools, Floats, Ints, Rows
from ...errors import CannotRun, TooFewRows
from ...parallel import blocks, in_threads
from ...stats.shuffling import shuffled
from ..votes import OUTVOTED, Ballot, LevelKey, learn_ballots
from .features import MAX_LEVELS, MIN_ROWS, has_few_levels
from .numbers import Judged, NumberModel, learn_numbers

MAX_COLUMNS = 200
BLOCK_CELLS = 120_000
PLAIN_SCORE = 2.8  # a row that scores less at a glance is left at that
MAX_HELPFUL_LEVELS = 500  # a category with more is slow and seldom helps, so it must be given
MAX_OUTVOTED = 4  # per row


class Cells(NamedTuple):
    """Arrays of (rows, columns). A category has no bounds."""

    expected: Floats
    lower: Floats
    upper: Floats
    scores: Floats
    tally: NDArray[np.int8]  # which of its column's tallies voted against a cell, or -1
    is_lone: Bools  # no other row with that key has its level

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> "Cells":
        return cls.unset(shape).cleared()

    @classmethod
    def unset(cls, shape: tuple[int, ...]) -> "Cells":
        return cls._make(np.empty(shape, each, order="F") for each in [*[float] * 4, np.int8, bool])

    def cleared(self) -> "Cells":
        for field, value in zip(self, [*[np.nan] * 4, -1, False], strict=True):
            field.fill(value)
        return self

    def take(self, rows: Rows, columns: int | slice = slice(None)) -> "Cells":
        return Cells._make(field[rows, columns] for field in self)


@dataclass(frozen=True)
class Model:
    n_numbers: int
    levels: list[LevelKey]
    ballots: list[Ballot]
    numbers: NumberModel | None
    # Some of the rows that it was learned on, whatever their order.
    sample: Ints

    def judge(self, rows: Floats, threshold: float) -> Cells:
        cells, odd = Cells.unset(rows.shape), np.arange(len(rows))

        def glance(block: slice) -> Bools:
            return self._glance_into(cells.take(block).cleared(), rows[block], threshold)

        def judge_in_full(block: slice) -> None:
            own = rows[at := odd[block]]
            self._judge_into(found := Cells.blank(own.shape), own, threshold)
            for field, part in zip(cells, found, strict=True):
                field[at] = part

        def in_blocks(work: Callable[[slice], Any], count: int) -> list[Any]:
            parts = blocks(count, BLOCK_CELLS // rows.shape[1]) if count else []
            return in_threads(work, parts, uses_blas=True)

        if len(rows) and self.numbers and self.numbers.glance:
            odd = odd[np.concatenate(in_blocks(glance, len(rows)))]
        in_blocks(judge_in_full, len(odd))
        return cells

    def is_far_out(self, row: Floats) -> bool:
        """Whether a number of the row lies far from those that the model learned from."""
        assert self.numbers is not None
        bases = self.numbers.predictor.bases
        return bool(bases.wild(bases.standardize(row[: self.n_numbers])).any())

    def has_levels(self, column: int) -> bool:
        return any(each.column == column for each in self.levels)

    def as_cells(self, column: int, figures: Floats) -> Floats:
        """Expected values and both bounds, moved inward onto values that the column can hold."""
        if self.numbers is None:
            return figures
        levels = next((each.values for each in self.levels if each.column == column), None)
        expected, lower, upper = figures
        least, most = self.numbers.seen[:, column]
        lower, upper = (
            np.fmax(lower, np.fmin(least, expected)),
            np.fmin(upper, np.fmax(most, expected)),
        )
        if levels is not None:
            first = np.minimum(np.searchsorted(levels, lower), len(levels) - 1)
            lower, upper = levels[first], levels[np.searchsorted(levels, upper, "right") - 1]
        elif self.numbers.is_whole[column]:
            expected, lower, upper = np.rint(expected), np.ceil(lower), np.floor(upper)
        lower, upper = np.minimum(lower, expected), np.maximum(upper, expected)
        return np.array([expected + 0.0, lower + 0.0, upper + 0.0])

    def predictors(self, column: int, tally: int = -1) -> list[int]:
        """The columns to name in the reason for a cell."""
        if tally >= 0:
            ballot = next(each for each in self.ballots if each.target.column == column)
            return ballot.tallies[tally].key.columns
        return self.numbers.telling[column] if self.numbers and column < self.n_numbers else []

    def _glance_into(self, cells: Cells, rows: Floats, threshold: float) -> Bools:
        """Gives the rows that are not plainly ordinary."""
        assert self.numbers is not None
        is_outvoted = self._first_votes(cells, rows) >= 0
        judged = self.numbers.judge_at_a_glance(rows, threshold)
        self._record_numbers(cells, rows, judged, threshold)
        return is_outvoted | ~(judged[-1] < PLAIN_SCORE).all(axis=1)

    def _judge_into(self, cells: Cells, rows: Floats, threshold: float) -> None:
        self._vote(cells, rows)
        if self.numbers:
            judged = self.numbers.judge(np.where(cells.scores > OUTVOTED, np.nan, rows), threshold)
        else:
            # Without predictions, a number fits unless it is outvoted.
            values = rows[:, : self.n_numbers]
            judged = values.copy(), values - np.inf, values + np.inf, 0 * values
        self._record_numbers(cells, rows, judged, threshold)

    def _record_numbers(self, cells: Cells, rows: Floats, judged: Judged, threshold: float) -> None:
        """A vote against a number prevails."""
        n, (expected, lower, upper, scores) = self.n_numbers, judged
        values, by_vote = rows[:, :n], cells.scores[:, :n] > OUTVOTED
        for column, levels in (each for each in self.levels if each.column < n):
            nearest = levels[np.searchsorted(levels[1:] / 2 + levels[:-1] / 2, expected[:, column])]
            expected[:, column] = np.where(np.isnan(expected[:, column]), np.nan, nearest)
        if by_vote.any():
            voted, votes = cells.expected[:, :n][by_vote], cells.scores[:, :n][by_vote]
            expected[by_vote], scores[by_vote] = voted, votes
            lower[by_vote] = upper[by_vote] = np.where(votes > threshold, voted, values[by_vote])
        np.copyto(cells.tally[:, :n], -1, where=~by_vote)
        lower, upper = np.minimum(lower, expected), np.maximum(upper, expected)
        # Rounding must not let the bounds and the score disagree about a cell on the edge.
        is_outside = (values < lower) | (values > upper)
        above = np.nextafter(threshold, np.inf)
        scores = np.where(is_outside, np.maximum(scores, above), np.minimum(scores, threshold))
        for field, found in zip(cells, (expected, lower, upper, scores), strict=False):
            field[:, :n] = found

    def _vote(self, cells: Cells, rows: Floats) -> None:
        """Outvote one cell of a row at a time, since a wrong level makes its keys look wrong."""
        at = np.flatnonzero(self._first_votes(cells, rows) >= 0)
        if not len(at):
            return
        trusted = rows[at]
        if self.numbers:
            # A level is not to blame where a number is wrong whatever the level.
            doubted = cells.scores[at] > OUTVOTED
            aside = self.numbers.aside(np.where(doubted, np.nan, trusted))
            trusted[:, : self.n_numbers][aside] = np.nan
            cells.scores[at, : self.n_numbers] = np.nan
        for _ in range(MAX_OUTVOTED):
            worst = self._record_votes(cells, at, trusted)
            at, trusted, worst = at[worst >= 0], trusted[worst >= 0], worst[worst >= 0]
            if not len(at):
                break
            trusted[np.arange(len(at)), worst] = np.nan

    def _first_votes(self, cells: Cells, rows: Floats) -> Ints:
        n = self.n_numbers
        cells.expected[:, n:], cells.scores[:, n:] = rows[:, n:], 0 * rows[:, n:]
        return self._record_votes(cells, np.arange(len(rows)), rows)

    def _record_votes(self, cells: Cells, at: Ints, rows: Floats) -> Ints:
        """Record the votes on the cells that are present. Gives each row's worst column, or -1."""
        worst, worst_rank = np.full(len(rows), -1), np.zeros(len(rows))
        for ballot in self.ballots:
            column, outcome = ballot.target.column, ballot.outcome(rows)
            present = ~np.isnan(rows[:, column])
            cell = at[present], column
            cells.expected[cell], cells.scores[cell] = (
                outcome.expected[present],
                outcome.scores[present],
            )
            cells.tally[cell] = np.where(outcome.scores > 0, outcome.tally, -1)[present]
            cells.is_lone[cell] = outcome.is_lone[present]
            rank = outcome.rank
            worst, worst_rank = (
                np.where(rank > worst_rank, column, worst),
                np.maximum(rank, worst_rank),
            )
        return worst


def learn_model(
    rows: Floats, sizes: list[int], judged: list[int], given: list[int], *, predicts_numbers: bool
) -> Model:
    """`sizes` counts the levels of each category, and `judged` lists the columns to judge.

    Without `predicts_numbers`, the model has only votes.
    """
    if len(rows) < MIN_ROWS:
        raise TooFewRows(
            f"contextual has too few rows: {len(rows)}, where it needs {MIN_ROWS}. Only rules "
            "such as 'auto' can judge so few."
        )
    if rows.shape[1] > MAX_COLUMNS:
        raise CannotRun(
            f"contextual takes at most {MAX_COLUMNS} columns, and got {rows.shape[1]}. Leave "
            "unrelated ones out with exclude=, or use 'ensemble'."
        )
    order, n_numbers = shuffled(rows), rows.shape[1] - len(sizes)
    levels = [each for column in range(n_numbers) if (each := few_levels(rows, column))]
    levels += [
        LevelKey(n_numbers + i, np.arange(size, dtype=float)) for i, size in enumerate(sizes)
    ]
    ballots = learn_ballots(rows, order, levels, judged, n_numbers)
    sample = order[:TRAINING_ROWS].copy()
    if not (n_numbers and predicts_numbers):
        return Model(n_numbers, levels, ballots, None, sample)
    helpful = {
        i: size
        for i, size in enumerate(sizes)
        if size <= MAX_HELPFUL_LEVELS or n_numbers + i in given
    }
    has_two = {each.column for each in levels if len(each.values) == 2}
    # The trees look for similar rows, which takes another column.
    refined = [column for column in judged if column not in has_two and rows.shape[1] > 1]
    numbers = learn_numbers(rows, order, n_numbers, helpful, refined)
    return Model(n_numbers, levels, ballots, numbers, sample)


def few_levels(rows: Floats, column: int) -> LevelKey | None:
    """The values of a column of numbers, if they are levels rather than measurements."""
    first = np.unique(rows[:1000, column])
    if np.count_nonzero(~np.isnan(first)) > MAX_LEVELS:  # most columns are spared the sort
        return None
    cells = rows[:, column].compress(~np.isnan(rows[:, column]))
    values = np.unique(cells)
    return LevelKey(column, values) if has_few_levels(len(values), len(cells)) else None

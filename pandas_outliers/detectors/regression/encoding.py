"""How the terms of one group become columns of numbers."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints, Rows, subsample
from .design import Design, Term
from .factors import Categories, EvaluationError, Factor, LevelPositions, State, Values
from .least_squares import Dummies, Observations
from .sample import Sample, among

# The work of a fit grows with the square of its width: at this one, a millisecond for each row.
_MOST_COLUMNS = 2000
# A formula is tried on so many rows of a larger table first, so that one too wide costs nothing.
_TRIAL_ROWS = 1000


class Encoded(NamedTuple):
    rows: Rows
    observations: Observations
    encoding: "Encoding"
    # The term behind each predictor of the observations' matrix.
    terms: list[Term]


@dataclass(frozen=True)
class Encoding:
    """What the terms learned from a group: the levels of each category, and formulaic's state."""

    levels: Mapping[Factor, LevelPositions]
    state: State
    # The category with the most levels that is a term by itself. It needs no dummies.
    largest: Factor | None

    @classmethod
    def of(
        cls,
        design: Design,
        levels: Mapping[Factor, LevelPositions],
        widths: Mapping[Factor, int],
        state: State,
    ) -> "Encoding":
        """`widths` says how many columns of numbers each other factor gives."""
        sizes = {**widths, **{factor: len(each) for factor, each in levels.items()}}
        alone = [term[0] for term in design.terms if len(term) == 1 and term[0] in levels]
        largest = max(alone, key=sizes.__getitem__, default=None)
        built = {
            term: math.prod(sizes.get(factor, 1) for factor in term)
            for term in design.terms
            if term != (largest,) and (len(term) > 1 or term[0].code or term[0].is_category)
        }
        if sum(built.values()) > _MOST_COLUMNS:
            widest = ":".join(factor.text for factor in max(built, key=built.__getitem__))
            raise ValueError(
                f"The predictors need {sum(built.values()):,} computed columns or dummies, most "
                f"of them for {widest!r}; the limit is {_MOST_COLUMNS:,} beside the largest "
                "category. Leave a term out, merge rare levels, or use a category as by=."
            )
        return cls(levels, state, largest)

    def apply(self, sample: Sample, members: Rows, wanted: Bools) -> Encoded | None:
        """The wanted rows of a group, less those with a level that it never had."""
        if not wanted[members].any():
            return None
        return self.encode(
            sample, among(members, wanted), evaluate(sample, members, wanted, self.state)
        )

    def encode(self, sample: Sample, rows: Rows, values: Mapping[Factor, Values]) -> Encoded | None:
        design, count = sample.design, len(sample.usable[rows])
        ids = {
            factor: each.positions_in(self.levels[factor])
            for factor, each in values.items()
            if isinstance(each, Categories)
        }
        columns_of = {factor: each for factor, each in values.items() if isinstance(each, list)}
        numbers: list[tuple[Term, Floats]] = []
        dummies: list[tuple[Term, Dummies]] = []
        for term in (term for term in design.terms if term != (self.largest,)):
            products = product(*(columns_of[factor] for factor in term if factor not in ids))
            categories = [factor for factor in term if factor in ids]
            for columns in products:
                column = reduce(np.multiply, columns) if columns else np.ones(count)
                if categories:
                    dummies.append((term, self._dummies(categories, ids, column)))
                else:
                    numbers.append((term, column))
        observations = Observations(
            [column for _, column in numbers],
            [each for _, each in dummies],
            ids[self.largest] if self.largest else np.zeros(count, dtype=np.intp),
            _response(design.response, values, count),
        )
        terms = [term for term, _ in numbers] + [t for t, d in dummies for _ in range(d.width)]
        if any((each < 0).any() for each in ids.values()):
            known = np.flatnonzero(np.all([each >= 0 for each in ids.values()], axis=0))
            rows = known if isinstance(rows, slice) else rows[known]
            observations = observations.take(known)
        return Encoded(rows, observations, self, terms) if len(observations) else None

    def _dummies(
        self, factors: list[Factor], ids: Mapping[Factor, Ints], values: Floats
    ) -> Dummies:
        joint, width = np.zeros(len(values), dtype=np.intp), 1
        for factor in factors:
            size = len(self.levels[factor])
            joint, width = joint * size + ids[factor], width * size
        return Dummies(joint, width, values)


def learn_encoding(sample: Sample, members: Rows) -> Encoded | None:
    """A group's usable rows, encoded by what they hold. None where they are too few for that."""
    rows = among(members, sample.usable)
    count = len(sample.usable[rows])
    if count < 2:
        return None
    if count > 10 * _TRIAL_ROWS and any(factor.code for factor in sample.design.factors):
        with suppress(EvaluationError):
            _learn(sample, np.arange(len(sample.table))[rows][subsample(count, _TRIAL_ROWS)])
    try:
        encoding, values = _learn(sample, members)
    except EvaluationError:
        # A spline or scale() can fail on a small or constant group alone, which goes unjudged.
        if isinstance(members, slice) or sample.fails_as_a_whole:
            raise
        return None
    return encoding.encode(sample, rows, values)


def evaluate(sample: Sample, members: Rows, wanted: Bools, state: State) -> dict[Factor, Values]:
    """Every factor in a group's wanted rows; the response only if those are the usable ones."""
    design = sample.design
    factors = design.factors if wanted is sample.usable else design.predictors
    return {factor: sample.values(factor, members, wanted, state) for factor in factors}


def measure(
    values: Mapping[Factor, Values],
) -> tuple[dict[Factor, LevelPositions], dict[Factor, int]]:
    """The levels of each category, and the number of columns of each other factor."""
    levels = {f: v.levels() for f, v in values.items() if isinstance(v, Categories)}
    return levels, {factor: len(each) for factor, each in values.items() if isinstance(each, list)}


def _learn(sample: Sample, members: Rows) -> tuple[Encoding, dict[Factor, Values]]:
    state: State = {}
    values = evaluate(sample, members, sample.usable, state)
    return Encoding.of(sample.design, *measure(values), state), values


def _response(response: Factor | None, values: Mapping[Factor, Values], count: int) -> Floats:
    if response is None or response not in values:
        return np.zeros(count)
    columns = values[response]
    if isinstance(columns, Categories) or len(columns) != 1:
        raise TypeError(f"The formula's response, {response.text!r}, must hold numbers.")
    return columns[0]

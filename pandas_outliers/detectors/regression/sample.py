"""A table as a regression reads it: its usable rows, and its terms as columns of numbers."""

import math
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...arrays import Bools, Floats, Ints, Rows, subsample
from ...lazy import cached_property
from ...stats.huge import GREATEST_CEILING, ceiling_of, largest
from ...table import ColumnType, Table
from .design import Design, Term
from .factors import AS_STORED, Categories, EvaluationError, Factor, LevelPositions, State, Values
from .least_squares import Dummies, Observations

# The work of a fit grows with the square of its width: at this one, a millisecond for each row.
_MOST_COLUMNS = 2000
# A formula is tried on so many rows of a larger table first, so that one too wide costs nothing.
_TRIAL_ROWS = 1000


@dataclass(frozen=True)
class Schema:
    """A design, with what all groups share of how its columns are read."""

    design: Design
    types: Mapping[Hashable, ColumnType]
    # For each column of plain numbers, the size above which a cell is huge.
    ceilings: Mapping[Hashable, float]

    @classmethod
    def of(cls, design: Design, table: Table) -> "Schema":
        # Text that serves only as categories stays text, even if it reads as numbers.
        computed = {
            x for f in design.factors if f.expression or not f.is_category for x in f.labels
        }
        inputs = design.inputs(table).items()
        columns = [(label, each if label in computed else each.as_text) for label, each in inputs]
        ceilings = {label: ceiling_of(c.values) for label, c in columns if c.kind == "number"}
        return cls(design, {label: column.type for label, column in columns}, ceilings)


class Sample:
    """A table's rows, read by a schema."""

    def __init__(self, table: Table, schema: Schema) -> None:
        self.table, self.schema, self.design = table, schema, schema.design
        self.columns = {
            label: column.read_as(schema.types[label])
            for label, column in self.design.inputs(table).items()
        }
        self._known = {
            label: column.series.notna().to_numpy()
            if schema.types[label].kind == "other"
            else column.usable
            for label, column in self.columns.items()
        }
        self.usable = self._known_in(self.columns)

    @cached_property
    def infinite(self) -> Bools:
        infinite = np.zeros(len(self.table), dtype=bool)
        for label, column in () if self.usable.all() else self.columns.items():
            infinite |= ~self._known[label] & ~column.missing
        return infinite

    @cached_property
    def huge(self) -> Bools:
        """The rows with a huge or infinite cell."""
        huge = self.infinite
        for cells in self._huge_cells.values():
            huge = huge | cells
        return huge

    @cached_property
    def only_response_infinite(self) -> Bools:
        predictors = {label for factor in self.design.predictors for label in factor.labels}
        return self.infinite & self._known_in(predictors) if self.infinite.any() else self.infinite

    @cached_property
    def empty(self) -> Bools:
        return np.asarray(np.all([c.missing for c in self.design.columns(self.table)], axis=0))

    @cached_property
    def fails_as_a_whole(self) -> bool:
        """Whether the formula's code fails also without groups."""
        try:
            for factor in self._readable:
                self.values(factor, slice(None), self.usable, {})
        except EvaluationError:
            return True
        return False

    def huge_in(self, label: Hashable) -> Bools:
        """The huge and infinite cells of a column."""
        infinite = ~self._known[label] & ~self.columns[label].missing
        return infinite | self._huge_cells.get(label, infinite)

    def values(self, factor: Factor, members: Rows, wanted: Bools, state: State) -> Values:
        """A factor in the wanted rows of a group. Its code sees all the group's cells it can."""
        rows, label = among(members, wanted), factor.labels[0]
        if factor.expression is None and factor.is_category:
            return self._categories[factor].take(rows)
        if factor.expression is None:
            column = self.columns[label]
            cells = (column if self.design.is_read_as_is(factor) else column.absolute).values[rows]
            # No product or square of the response is formed, so it can keep its size.
            return [self._capped(label, cells, is_response=factor is self.design.response)]
        if factor in self._for_all_groups:
            values, places = self._for_all_groups[factor]
            kept = places[rows]
        else:
            seen = among(members, self._readable[factor])
            values, kept = self._evaluate(factor, seen, state), wanted[seen]
        if isinstance(values, Categories):
            return values.take(kept)
        values = [each[kept] for each in values]
        if count := int(np.any([~np.isfinite(each) for each in values], axis=0).sum()):
            raise EvaluationError(
                f"The formula's {factor.text} is not finite in {count:,} rows. Use np.log1p for "
                "zeros, or blank such values first with mask('limits', ...)."
            )
        return values

    def looks_across_rows(self, may_learn: bool) -> bool:
        """Whether a factor's value in a row depends on other rows, as that of x - x.mean() does.

        With `may_learn`, a term that keeps what it learned, such as center(x), does not count.
        """
        for factor in self._readable:
            rows = np.flatnonzero(self._readable[factor])
            if not len(rows):
                continue
            state: State = {}
            together = _as_matrix(self._evaluate(factor, rows, state))
            if state[factor.text] and not may_learn:
                return True
            # A term that compares, ranks or caps shows it at its extremes.
            ranks = pd.factorize(together[:, 0])[0] if together.dtype == object else together[:, 0]
            for i in {0, len(rows) - 1, int(ranks.argmin()), int(ranks.argmax())}:
                try:
                    alone = _as_matrix(self._evaluate(factor, rows[i : i + 1], state))
                except EvaluationError:
                    return True
                if not _is_same(alone[0], together[i]):
                    return True
        return False

    @cached_property
    def _huge_cells(self) -> dict[Hashable, Bools]:
        """Only for the columns that have any."""
        found = {}
        for label, ceiling in self.schema.ceilings.items():
            values = self.columns[label].values
            if largest(values) > ceiling:
                found[label] = np.abs(values) > ceiling
        return found

    def _capped(self, label: Hashable, values: Floats, is_response: bool = False) -> Floats:
        if label not in self._huge_cells:
            return values
        ceiling = GREATEST_CEILING if is_response else self.schema.ceilings[label]
        return np.clip(values, -ceiling, ceiling)

    def _known_in(self, labels: Iterable[Hashable]) -> Bools:
        known = np.ones(len(self.table), dtype=bool)
        for label in labels:
            known &= self._known[label]
        return known

    def _evaluate(self, factor: Factor, rows: Rows, state: State) -> Values:
        names, origins = {}, {}
        for i, label in enumerate(factor.labels):
            column = self.columns[label]
            names[f"_{i}"] = self._cells[label].iloc[rows]
            if f"_{i}{AS_STORED}" in str(factor.expression):
                names[f"_{i}{AS_STORED}"] = column.series.iloc[rows]
            if column.kind == "number" and column.origin:
                origins[f"_{i}"] = column.origin
        return factor.evaluate(names, origins, state)

    @cached_property
    def _for_all_groups(self) -> dict[Factor, tuple[Values, Any]]:
        """The values of code that gives the same in any group, and each row's place among them."""
        return {
            factor: (self._evaluate(factor, np.flatnonzero(readable), {}), np.cumsum(readable) - 1)
            for factor, readable in self._readable.items()
            if len(self.table.groups) > 1 and factor.is_row_by_row
        }

    @cached_property
    def _categories(self) -> dict[Factor, Categories]:
        plain = (f for f in self.design.factors if f.is_category and not f.expression)
        return {factor: Categories.of(self.columns[factor.labels[0]].series) for factor in plain}

    @cached_property
    def _readable(self) -> dict[Factor, Bools]:
        """For each factor with code, the rows in which all of its columns are known."""
        return {f: self._known_in(f.labels) for f in self.design.factors if f.expression}

    @cached_property
    def _cells(self) -> dict[Hashable, pd.Series]:
        labels = {label for factor in self._readable for label in factor.labels}
        return {label: self._for_expressions(label) for label in labels}

    def _for_expressions(self, label: Hashable) -> pd.Series:
        """The cells, in one dtype for each kind. Whole numbers are floats, which do not wrap."""
        column, kind = self.columns[label], self.schema.types[label].kind
        if kind == "other":
            return column.series
        if column.is_time:
            return pd.Series(column.times)
        values = self._capped(label, column.values)
        return pd.Series(values > 0 if kind == "boolean" else values)


def among(members: Rows, wanted: Bools) -> Rows:
    """The members that are wanted. A slice stands for all rows."""
    if isinstance(members, slice):
        return members if wanted.all() else np.flatnonzero(wanted)
    return members[wanted[members]]


def _as_matrix(values: Values) -> NDArray[Any]:
    if isinstance(values, Categories):
        return np.array([*values.names, None], dtype=object)[values.ids, None]
    return np.transpose(values)


def _is_same(first: NDArray[Any], second: NDArray[Any]) -> bool:
    if first.shape != second.shape:
        return False
    if first.dtype == object or second.dtype == object:
        return bool(pd.Index(first).equals(pd.Index(second)))
    return bool(np.allclose(first, second, rtol=1e-9, atol=0, equal_nan=True))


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
            if term != (largest,) and (len(term) > 1 or term[0].expression or term[0].is_category)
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
    if count > 10 * _TRIAL_ROWS and any(factor.expression for factor in sample.design.factors):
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

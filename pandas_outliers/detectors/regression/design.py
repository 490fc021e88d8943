"""Which columns and terms a call asks a regression for."""

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...lazy import cached_property
from ...stats.fence import TRANSFORMS
from ...table import Column, ColumnSelection, Table, select
from .factors import Factor
from .formula import Term, parse

_VALUE, _AXIS = Factor("value", ("value",)), Factor("axis", ("axis",))


@dataclass(frozen=True)
class Design:
    """A response and the terms that predict it, beside an intercept."""

    # None for leverage alone.
    response: Factor | None
    terms: list[Term]
    # A Series, regressed on its time, index or positions.
    is_trend: bool = False

    @cached_property
    def predictors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @cached_property
    def factors(self) -> list[Factor]:
        return [self.response, *self.predictors] if self.response else self.predictors

    @cached_property
    def labels(self) -> list[Hashable]:
        return list(dict.fromkeys(label for factor in self.factors for label in factor.labels))

    def is_read_as_is(self, factor: Factor) -> bool:
        """Whether a factor's numbers are its column's `values`."""
        return not (factor.code or factor.is_category or factor in self._need_their_zero)

    @cached_property
    def _need_their_zero(self) -> set[Factor]:
        """The factors whose offset changes the fit, as that of x does in x:z without z."""
        present = {frozenset(), *map(frozenset, self.terms)}
        return {f for term in self.terms for f in term if frozenset(term) - {f} not in present}

    @property
    def response_in_own_units(self) -> Callable[[Floats], Floats] | None:
        """Undoes what the formula does to the response, where that is known."""
        if self.response is None or self.response.code is None:
            return np.asarray
        call = re.fullmatch(r"(?:np\.)?(\w+)\(_0\)", self.response.code)
        return TRANSFORMS[call[1]].inverse if call and call[1] in TRANSFORMS else None

    def columns(self, table: Table) -> list[Column]:
        if self.is_trend != table.is_series:
            fitted_on = "a Series" if self.is_trend else "a frame"
            raise TypeError(f"This regression was fitted on {fitted_on}; apply it to one.")
        return (
            table.columns
            if self.is_trend
            else [table.column(label, "The regression") for label in self.labels]
        )

    def inputs(self, table: Table) -> dict[Hashable, Column]:
        """The column behind each of `labels`."""
        columns = [*self.columns(table), *([_axis(table)] if self.is_trend else [])]
        return dict(zip(self.labels, columns, strict=True))


def plan(
    table: Table, y: Any, formula: str | None, needs_response: bool
) -> tuple[Design, ColumnSelection]:
    """The design that a call asks for, before anything is learned from the values."""
    request = table.request
    if table.is_series:
        if y is not None or formula is not None:
            raise TypeError("A Series is regressed on its index: leave out y= and formula=.")
        return Design(_VALUE, [(_AXIS,)], is_trend=True), select(table, "rows")
    if formula is not None:
        if y is not None or request.columns is not None or request.exclude is not None:
            raise TypeError("formula= names all its columns: leave out y=, columns= and exclude=.")
        keys = [table.labels[position] for position in table.groups.key_positions]
        design = Design(*parse(formula, table, [*keys, request.on]))
        return design, described(table, design, {})
    if y is None and needs_response:
        raise TypeError("Name the response with y=, or give a formula= such as 'price ~ area'.")
    if isinstance(y, str) and "~" in y and not table.has(y):
        raise TypeError(f"y= takes a column. For a formula, write formula={y!r}.")
    response = None if y is None else table.column(y, "y")
    if response:
        response.require_numbers()
    selection = select(table, "rows", {response.position: "response"} if response else {})
    predictors = [column for column in selection.columns if column is not response]
    if selection.columns and not predictors:
        raise ValueError(f"{y!r} cannot predict itself. Name other columns in columns=.")
    terms: list[Term] = [(Factor.of(column, selection.named),) for column in predictors]
    design = Design(Factor.of(response) if response else None, terms)
    return design, replace(
        described(table, design, selection.notes), named=selection.named or y is not None
    )


def described(table: Table, design: Design, notes: Mapping[int, str]) -> ColumnSelection:
    """The design's columns as a selection, the response first."""
    named = design.response is not None or table.is_series
    selection = ColumnSelection.of(
        table.with_request(exclude=None), design.columns(table), "not in the regression", named
    )
    return replace(selection, notes={i: notes.get(i, note) for i, note in selection.notes.items()})


def trend_axis(table: Table) -> Floats:
    """What a Series is regressed on: its times, else its numeric index, else its positions."""
    return _axis(table).absolute.values


def is_by_position(table: Table) -> bool:
    return (
        table.is_series and not table.timeline.source and table.data.index.dtype.kind not in "iuf"
    )


def _axis(table: Table) -> Column:
    index = pd.RangeIndex(len(table)) if is_by_position(table) else table.data.index
    return table.timeline.source or Column(pd.Series(index), None, -1)

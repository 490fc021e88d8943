"""`codes`: the values that stand for "missing", as given or as the column's profile has them."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Objects, as_list, is_number
from ..profile import Profile, learn_bounds
from ..profile.codes import FOREIGN, POSSIBLE, WITNESSED, KnownCodes, NumberCodes, witnesses
from ..profile.shared_codes import meant_zeros, throughout, with_witnesses
from ..stats.reducers import by_group
from ..table import Column, ColumnSelection, Groups, Keys, Table
from ..table.selection import select_any
from ..table.writing import clip_to
from . import wording
from .base import Fitted, Rule, Source, Tags
from .check import ColumnCheck
from .detection import Detection
from .findings import Findings
from .kinds import CODE
from .unjudged import warn_of_unjudged

# Fewer values cannot show that one of them stands apart.
_FEWEST_VALUES = 3


@dataclass(frozen=True, kw_only=True)
class Codes(ColumnCheck[KnownCodes]):
    name = "codes"

    # None, one value, a list of values, or a mapping of those by column.
    values: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        is_mapping = isinstance(self.values, Mapping)
        for given in self.values.values() if is_mapping else [self.values]:
            if self.values is not None and not _present(given):
                raise ValueError(f"values={given!r} names no code. Give some, as in [-999, '?'].")

    @property
    def tags(self) -> Tags:
        source: Source = "all rows" if self.values is None else "nothing"
        return Tags(kind=CODE, learns_from=source, has_bounds=False, takes_any_column=True)

    def run(self, table: Table) -> tuple[Rule, Detection]:
        return super().run(table.reading_dates() if self.values is None else table)

    def choose(self, table: Table) -> ColumnSelection:
        if (
            isinstance(self.values, Mapping)
            and not table.is_series
            and table.request.columns is None
        ):
            columns = [table.columns[i] for i in sorted(table.by_position(self.values, "values"))]
            return ColumnSelection.of(table, columns, "not in values=", named=True)
        return select_any(table, "cells", "text", "dates")

    def learn(self, table: Table, columns: list[Column]) -> Mapping[Hashable, Any]:
        if self.values is not None:
            return super().learn(table, columns)
        profiles = [Profile.of(column, table) for column in columns if column.kind == "number"]
        learn_bounds(profiles)
        known = dict(super().learn(table, columns))
        known |= with_witnesses(profiles, table.timeline.source is not None)
        return throughout(known, columns, table)

    def learn_column(self, column: Column, table: Table) -> KnownCodes:
        if self.values is not None:
            return self._given(column, table)
        profile = Profile.of(column, table)
        codes = profile.codes
        if table.groups.keys.names and column.holds_numbers:
            few, total = profile.counts[profile.counts < _FEWEST_VALUES].sum(), profile.counts.sum()
            why = "their groups are too small to show a code. Leave by= out, or name the codes."
            warn_of_unjudged(self.name, few, total, why, column.label)
        return codes

    def fitted(self, state: Any, table: Table, columns: list[Column]) -> Fitted:
        fitted = super().fitted(state, table, columns)
        return fitted if self.values is None else replace(fitted, keys=Keys([], []))

    def find_in(self, state: KnownCodes, column: Column, table: Table, places: Ints) -> Findings:
        column, groups = column.read_as(state.type), table.groups
        # Given codes hold in every group.
        strengths = state.of_rows(
            column, np.zeros(1, np.intp) if state.are_given else groups.per_row(places)
        )
        mask = strengths >= POSSIBLE

        def reasons(found: Findings) -> Objects:
            others = np.full((2, len(groups)), np.nan)
            if column.holds_numbers:
                good = by_group(np.where(found.good, column.values, np.nan), groups)
                others = good.at(np.stack([0 * good.count, good.count]))
            return code_reasons(column, groups, found.flagged, strengths[mask], others)

        def objections(found: Findings) -> Objects:
            said = found.per_flag("")
            if state.for_zero:
                said[column.values[mask] == 0] = state.for_zero
            return said

        return Findings(
            column,
            mask,
            self.name,
            CODE,
            scores=lambda _: np.where(
                column.missing & ~mask, np.nan, mask * np.where(strengths == WITNESSED, 1, 0.5)
            ),
            expected=np.array([np.nan]),
            reasons=reasons,
            witnesses=lambda _: witnesses(strengths[mask]),
            objections=objections,
            foreign=lambda _: strengths[mask] >= FOREIGN,
            clipped=lambda found: None if state.median is None else _moved_to(state.median, found),
        )

    def _given(self, column: Column, table: Table) -> KnownCodes:
        is_mapping = isinstance(self.values, Mapping)
        mapped = table.by_position(self.values, "values") if is_mapping else {}
        if is_mapping and column.position not in mapped:
            raise KeyError(f"values= has no entry for {column.label!r}. Add one, or exclude it.")
        given = _present(mapped.get(column.position, self.values))
        numbers = np.array([_encoded(column, value) for value in given])[:, None]
        texts = frozenset(str(value).strip() for value in given if column.is_text)
        is_only_column = is_mapping or table.is_series or table.has(table.request.columns)
        if is_only_column and not texts and np.isnan(numbers).all() and column.usable.any():
            raise TypeError(
                f"None of values={given!r} can occur in {column.name!r}, which holds "
                f"{column.series.dtype} values. Give codes of that type."
            )
        codes = NumberCodes(numbers, np.full(numbers.shape, WITNESSED), np.full((2, 1), np.nan))
        return KnownCodes(column.type, codes if column.holds_numbers else None, texts, True)


@dataclass(frozen=True, kw_only=True)
class CodesOfTheTable(Codes):
    """`codes` in an audit, where `text` judges placeholders among words and dates."""

    def learn_column(self, column: Column, table: Table) -> KnownCodes:
        if column.holds_numbers:
            return super().learn_column(column, table)
        return KnownCodes(column.type, takes_placeholders=False)

    def learn(self, table: Table, columns: list[Column]) -> Mapping[Hashable, Any]:
        known = dict(super().learn(table, columns))
        for column in (column for column in columns if column.holds_numbers):
            codes = known[column.label]
            if codes.shared or (codes.numbers.strengths >= POSSIBLE).any():
                is_good = column.usable & (codes.of_rows(column, table.groups.row_ids) < POSSIBLE)
                median = np.median(column.values[is_good]) if is_good.any() else np.nan
                zeros = ~is_good & (column.values == 0)
                for_zero = meant_zeros(column, zeros, table) if zeros.any() else ""
                known[column.label] = replace(codes, median=float(median), for_zero=for_zero)
        return known


def _moved_to(value: float, found: Findings) -> Floats:
    values = np.full(len(found.flagged), value)
    return clip_to(found.column, values, values, values)


def code_reasons(
    column: Column, groups: Groups, rows: Ints, strengths: Ints, others: Floats
) -> Objects:
    """The reasons for these cells. `others` has the least and greatest good value by group."""
    samples = groups.row_ids[rows]
    is_text = column.missing[rows] | (not column.holds_numbers)
    cells = np.array(wording.cells_of(column, rows), dtype=object)
    cells[is_text] = [wording.quoted(cell) for cell in column.series.iloc[rows[is_text]]]
    keys = pd.factorize(cells)[0] * len(groups) + samples
    _, first, which, counts = np.unique(keys, True, True, True)
    ranges = [wording.decoded(column, end[samples[first]]).tolist() for end in others]
    reasons = []
    for i, count, *ends in zip(first, counts, *ranges, strict=True):
        value, least, greatest = (wording.text(cell, 6) for cell in (cells[i], *ends))
        reason = f"{column.name} is {value} in {wording.counted(count, 'row')}"
        reason += wording.for_group(groups, rows[i])
        if least:
            reason += f", and otherwise {least}" + f" to {greatest}" * (greatest != least)
        if strengths[i] == WITNESSED:
            reason += ': a code for "missing"'
        elif strengths[i] == FOREIGN or not least:
            reason += ', which may stand for "missing"'
        reasons.append(reason)
    return np.array(reasons, dtype=object)[which]


def _present(values: Any) -> list[Any]:
    return [value for value in as_list(values) if pd.isna(value) is not True]


def _encoded(column: Column, value: Any) -> float:
    """A given code on the scale of the column's values; NaN where it is of another type."""
    if column.holds_numbers and is_number(value) != column.is_time:
        with suppress(TypeError, ValueError):
            return column.encode(value, "values")
    return np.nan

"""A batch beside the table that an audit was fitted on: which columns have changed as a whole."""

import math
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, take_or_nan
from ..errors import listed, nearest
from ..stats.reducers import by_group
from ..table import Column, ColumnType, Groups, Table, select
from ..table.dates import ISO
from ..table.levels import Levels
from ..table.roles import is_named_as_period
from ..table.spelling import Spelling
from .base import Fitted
from .findings import Findings
from .kinds import CHANGED
from .wording import counted, decoded, quoted, text

# A change counts where a batch of that size would show it by chance this seldom.
_BY_CHANCE = 1e-6
# The share of the rows that makes a level common, and that a column must lose to be far emptier.
_COMMON, _EMPTIED = 0.05, 0.2
# A number with more values is a measurement. A column has moved where its quartiles have passed.
_MOST_LEVELS, _QUARTILES = 10, (0.25, 0.5, 0.75)


class Usual(NamedTuple):
    """What a column was like when the audit was fitted."""

    # None where it was empty.
    type: ColumnType | None
    rows: int
    present: int
    # The count of each level, or of the commonest values of a measurement. Times, periods and
    # identifiers have neither this nor quartiles, since each batch brings new ones.
    counts: Mapping[Any, int] | None = None
    has_levels: bool = False
    # For each group, of the values but zero, which stays in every unit.
    quartiles: Floats | None = None

    @classmethod
    def of(cls, column: Column, groups: Groups) -> "Usual":
        """`column` has its codes hidden."""
        whole, present = column.whole, int(column.series.count())
        usual = cls(whole.type if present else None, len(column.series), present)
        is_measured = whole.role in ("measure", "duration")
        is_one_word = whole.role == "free text" and len(whole.levels.values) == 1
        is_steady = is_measured or is_one_word or whole.role in ("level", "flag")
        if not present or not is_steady or is_named_as_period(column.label) or whole.dates:
            return usual
        levels = _levels(whole)
        has_levels = not is_measured or len(levels.values) <= min(_MOST_LEVELS, present / 5)
        top = np.argsort(-levels.counts, kind="stable")[: None if has_levels else _MOST_LEVELS]
        counts = dict(zip(levels.values[top], levels.counts[top].tolist(), strict=True))
        usual = usual._replace(counts=counts, has_levels=has_levels)
        if has_levels or whole.facts.increasing:
            return usual
        return usual._replace(quartiles=by_group(_amounts(column), groups).quantiles(*_QUARTILES))

    def read(self, column: Column) -> tuple[Column | None, str]:
        """A batch's column as the checks read it, if they can; and a sentence, if not all of it."""
        name, has_values = repr(column.name), bool(column.series.count())
        if self.type is None:
            return (
                None,
                f"{name} was empty when the rule was fitted, and goes unjudged" * has_values,
            )
        if self.type.kind == "number" and column.is_text:
            column = column.with_reading(self.type.spelling or Spelling())
        elif self.type.kind == "datetime" and column.is_text:
            column = column.with_reading(self.type.dates or ISO)
        if not column.can_be_read_as(self.type):
            problem = f"{name} now holds {column.series.dtype} values, and goes unjudged"
            return None, f"{problem}. Convert it" * has_values
        if np.count_nonzero(column.unread) > np.count_nonzero(~column.missing):
            example = quoted(column.series[column.unread].iloc[0])
            return column, (
                f"Most cells of {name}, such as {example}, are not written like those that the "
                "rule was fitted on, so their size goes unjudged"
            )
        return column, ""

    def emptied(self, column: Column) -> str:
        """How a batch's column has become far emptier, or ""."""
        rows, empty = len(column.series), len(column.series) - int(column.series.count())
        before = 1 - self.present / self.rows
        is_far = empty >= rows * (before + _EMPTIED * (1 - before)) and self.present
        if not is_far or not _is_no_chance(empty, rows, self.rows - self.present, self.rows):
            return ""
        return f"{column.name} is empty in {empty / rows:.0%} of the rows, and was in {before:.0%}"

    def altered(self, column: Column, places: Ints, has_all_groups: bool) -> str:
        """How its values have changed, or "". `places` has each row's group among those learned."""
        if self.type is None or self.counts is None or not column.series.count():
            return ""
        if not column.can_be_read_as(self.type):
            return f"{column.name} now holds {column.series.dtype} values"
        column = column.read_as(self.type)
        # The levels of the other groups are rightly absent.
        said = self._constant(column) or self._relevelled(column) if has_all_groups else ""
        return said or self._moved(column, places)

    def _constant(self, column: Column) -> str:
        assert self.counts is not None
        levels = _levels(column.whole)
        if len(levels.values) != 1 or not self.counts:
            return ""
        count, commonest = int(levels.counts[0]), max(self.counts.values())
        if not _is_no_chance(count - 1, count - 1, commonest, self.present):
            return ""
        value = _shown(column, levels.values[0])
        return f"{column.name} is {value} in all {count:,} rows with a value, and used to vary"

    def _relevelled(self, column: Column) -> str:
        assert self.counts is not None
        if not self.has_levels:
            return ""
        levels, before = _levels(column.whole), self.present
        now, size = (
            dict(zip(levels.values, levels.counts.tolist(), strict=True)),
            levels.counts.sum(),
        )
        gone = [
            f"{_shown(column, level)} ({count / before:.0%} of the rows)"
            for level, count in self.counts.items()
            if level not in now and count >= _COMMON * before
            if _is_no_chance(size, size, before - count, before)
        ]
        # The lone levels tell how often a new one turns up, as Good and Turing showed.
        lone = sum(count == 1 for count in self.counts.values())
        new = [
            f"{_shown(column, level)} ({count / size:.0%} of the rows)"
            for level, count in now.items()
            if level not in self.counts and count >= max(_COMMON * size, _MOST_LEVELS)
            if _is_no_chance(count, size, lone, before)
        ]
        lists = {"no longer has": gone, "now has": new}.items()
        said = " and ".join(f"{verb} {', '.join(each[:3])}" for verb, each in lists if each)
        return said and f"{column.name} {said}"

    def _moved(self, column: Column, places: Ints) -> str:
        if self.quartiles is None:
            return ""
        values = _amounts(column)
        first, median, third = (take_or_nan(each, places) for each in self.quartiles)
        is_judged = np.isfinite(values) & np.isfinite(median)
        count = int(is_judged.sum())
        beyond = int(max((values < first).sum(), (values > third).sum()))
        if beyond < _QUARTILES[-1] * count or not _is_no_chance(
            beyond, count, self.present // 4, self.present
        ):
            return ""
        medians = np.array([np.median(values[is_judged]), np.median(median[is_judged])])
        now, before = (text(each, 4) for each in decoded(column, medians).tolist())
        return f"{column.name} has moved: its median is {now}, and was {before}"


def changed_columns(
    usual: Mapping[Hashable, Usual],
    unreadable: Mapping[Hashable, str],
    table: Table,
    without_codes: Table,
    fitted: Fitted,
) -> Iterator[Findings]:
    """Among the columns that the call asks about. `unreadable` has a reason for some."""
    is_named = table.is_series or table.request.columns is not None
    asked = [column.label for column in select(table, "cells").columns] if is_named else usual
    places, repeated = fitted.places(table), set(table.labels[table.labels.duplicated()])
    has_all_groups = np.count_nonzero(places >= 0) == len(fitted.keys)
    for label in asked if len(table) else ():
        if label in repeated:
            continue
        if not table.has(label):
            column = Column(Column.empty(len(table)).series, label, -1)
            new = [each for each in table.labels if each not in usual]
            match = nearest(label, new)
            hint = "" if match is None else f". It may now be called {match!r}"
            reason = f"{column.name} is absent, and goes unjudged{hint}"
        else:
            column, known = table.column(label), usual[label]
            if column.position in {*table.withheld, *table.groups.key_positions}:
                continue
            seen, own = without_codes.columns[column.position], places[table.groups.row_ids]
            reason = unreadable.get(label) or known.emptied(column)
            reason = reason or known.altered(seen, own, has_all_groups)
        if reason:
            yield Findings.of_column(column, "audit", CHANGED, reason)


def unknowns(usual: Mapping[Hashable, Usual], table: Table, fitted: Fitted) -> Iterator[str]:
    """Sentences on the columns and groups that are new to the rule, or empty."""
    new = [column.label for column in table.offered if column.label not in usual]
    if new and table.request.columns is None:
        yield f"The rule was not fitted on {listed(new)}, and says nothing of that."
    empty = [c.label for c in table.offered if c.label in fitted.labels and not c.series.count()]
    if len(table) and (empty := [x for x in empty if x in usual and usual[x].present]):
        yield f"There is nothing to judge in {listed(empty)}."
    if len(groups := np.flatnonzero(fitted.places(table) < 0)):
        rows = counted(int(table.groups.sizes[groups].sum()), "row")
        example = table.groups.keys.describe(int(groups[0]))
        yield f"The rule cannot judge {rows} of groups that are new to it, such as {example}."


def _levels(column: Column) -> Levels:
    return Levels.of(column.values) if column.holds_numbers else column.levels


def _amounts(column: Column) -> Floats:
    return np.where(column.values == 0, np.nan, column.values)


def _shown(column: Column, level: Any) -> str:
    if not column.holds_numbers:
        return quoted(level)
    if column.kind == "boolean":
        return str(bool(level))
    return text(decoded(column, np.array([level])).tolist()[0], 6)


def _is_no_chance(count: int, size: int, count_before: int, size_before: int) -> bool:
    """Whether a share has risen by more than chance explains, by the G-test of both tables."""
    if not size or count * size_before <= count_before * size:
        return False
    both = (count + count_before) / (size + size_before)
    cells = [(count, size * both), (size - count, size * (1 - both))]
    cells += [
        (count_before, size_before * both),
        (size_before - count_before, size_before * (1 - both)),
    ]
    return sum(seen * math.log(seen / due) for seen, due in cells if seen) > -math.log(_BY_CHANCE)

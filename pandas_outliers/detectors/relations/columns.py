"""The columns that relations read, as numbers on one scale."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from ...arrays import Floats
from ...errors import suggestion
from ...table import Column, ColumnType, Table
from ...table.selection import select_any
from ...table.timeline import open_order
from ...table.times import MICROSECONDS
from ..wording import shortened
from .language import Cells
from .relation import FEWEST_ROWS, Relation

# The search for sums takes time with the third power of this.
MOST_COLUMNS = 60
DAY = MICROSECONDS["D"]

# Both are keyed by the name that relations use, which is the label as text.
Columns: TypeAlias = Mapping[str, Column]
Types: TypeAlias = Mapping[str, tuple[Hashable, ColumnType]]
Sort: TypeAlias = Literal["numbers", "durations", "dates", "dates with a zone"]


def numbers_in(columns: Columns) -> dict[str, Floats]:
    return {name: column.absolute.values for name, column in columns.items()}


def types_of(columns: Columns) -> Types:
    return {name: (column.label, column.type) for name, column in columns.items()}


def sort_of(column: Column) -> Sort:
    if column.kind == "datetime":
        return "dates" if column.times.tz is None else "dates with a zone"
    return "durations" if column.is_time else "numbers"


def searched(table: Table, named: Sequence[Column]) -> tuple[Columns, list[str]]:
    """The columns of numbers and dates within the limit, and a sentence if there are more."""
    chosen = list(named)
    # One named column is compared with the others.
    if len(named) < 2:
        chosen += select_any(table.with_request(columns=None), "mixed cells", "dates").columns
    names = Counter(column.name for column in table.columns)
    usable = [
        column
        for column in dict.fromkeys(chosen)
        if column.kind in ("number", "datetime")
        and names[column.name] == 1
        and not (column.dates and column.dates.is_open)
        and np.count_nonzero(column.usable) >= FEWEST_ROWS
    ]
    kept = set(sorted(usable, key=lambda column: column.role == "flag")[:MOST_COLUMNS])
    aside = (
        f"Relations were sought among the first {MOST_COLUMNS} of the {len(usable):,} columns of "
        "numbers and dates. Name others in consistency(columns=...)."
    )
    return {c.name: c for c in table.columns if c in kept}, [aside] * (len(usable) > MOST_COLUMNS)


def named_in(relations: Sequence[Relation], table: Table) -> Columns:
    """The columns of a user's relations."""
    names = dict.fromkeys(name for each in relations for name in each.needed)
    columns = {name: _named(table, name, len(names) == 1) for name in names}
    for relation in relations:
        _require_one_sort(relation, {name: columns[name] for name in relation.names})
    return columns


def learned_in(types: Types, table: Table) -> Columns:
    """Those of the learned columns that the table has, read as they were then."""
    is_that_series = table.stands_for([label for label, _ in types.values()])
    return {
        name: (table.columns[0] if is_that_series else table.column(label)).read_as(type_)
        for name, (label, type_) in types.items()
        if is_that_series or table.has(label)
    }


def _named(table: Table, name: str, is_only: bool) -> Column:
    found = [column for column in table.columns if column.name == name]
    found = table.columns if is_only and table.stands_for([name]) else found
    if not found:
        advice = suggestion(name, [column.name for column in table.columns])
        raise KeyError(f"relations: there is no column {shortened(name, 80)!r}. {advice}")
    if len(found) > 1:
        raise ValueError(f"The duplicate column label {name!r} is ambiguous. Rename the columns.")
    column = found[0].as_dates or found[0]
    if column.dates and column.dates.is_open:
        raise ValueError(f"relations: {open_order(column)}")
    if column.holds_words and not column.series.count():
        return column.blank
    column.require_numbers()
    return column


def _require_one_sort(relation: Relation, columns: Columns) -> None:
    """A time has no unit, so it compares only with times, and adds only to durations."""
    sorts = {sort_of(column) for column in columns.values()}
    if sorts == {"numbers"} or relation.is_rising or any(c.missing.all() for c in columns.values()):
        return
    # Where times are compared rightly, neither their unit nor their first day matters.
    # So the miss must grow sevenfold with all of them, wherever the dates then start.
    probe = {name: np.array([2.0 + i]) for i, name in enumerate(columns)}
    moved = {name: 7 * probe[name] + 100 * (c.kind == "datetime") for name, c in columns.items()}
    before, after = (np.subtract(*relation.sides(each)[:2]) for each in (probe, moved))
    if "numbers" in sorts or len(sorts - {"durations"}) > 1 or not np.allclose(7 * before, after):
        mixed = sorted(sorts if len(sorts) > 1 else {*sorts, "numbers"})
        raise TypeError(
            f"The relation {shortened(relation.text, 80)!r} mixes {' and '.join(mixed)}. Compare "
            "like with like, or add a column of numbers such as (end - start).dt.days."
        )


def are_days(dates: Floats) -> bool:
    return not (dates[np.isfinite(dates)] % DAY).any()


def with_whole_days(relation: Relation, columns: Columns, sample: Cells) -> Relation:
    """Beside times of day, a date stands for any time in its day."""
    dates = [name for name in relation.names if columns[name].kind == "datetime"]
    days = [name for name in dates if are_days(sample[name])]
    if len(days) == len(dates) or relation.comparison.sign not in ("<=", ">=", "=="):
        return relation
    return replace(relation, rounding=dict.fromkeys(days, DAY - MICROSECONDS["s"] / 2))

"""A few rows of the table for a finding, with the columns that a reader needs to judge it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ...arrays import Ints
from ...detectors import wording
from ...table import Column, Table
from ...table.lines import as_written
from ...table.roles import is_named_as_key
from .entries import Entry

_ROWS, _LONGEST_CELL = 3, 40
# Columns are added for context while they fit in a notebook's width, in characters.
_MOST_COLUMNS, _WIDTH, _PADDING = 9, 80, 3


@dataclass(frozen=True)
class Excerpt:
    """Rows as text. The first column holds their labels."""

    headings: list[str]
    rows: list[list[str]]
    # The positions of the columns that hold the flagged cells.
    marked: Sequence[int] = ()

    @classmethod
    def of(cls, columns: Sequence[list[str]], marked: Sequence[int] = ()) -> "Excerpt":
        """Each column starts with its heading."""
        headings, *rows = map(list, zip(*columns, strict=True))
        return cls(headings, rows, marked)


def identifying(table: Table) -> list[Column]:
    """The columns that say which record a row is: its groups, its time, and its name or number."""
    source, offered = table.timeline.source, table.offered
    positions = {*table.groups.key_positions, *([source.position] if source else [])}
    columns = [column for column in offered if column.position in positions]
    others = (column for column in offered[:50] if column.position not in positions)
    return [*columns, *islice(filter(_names_its_rows, others), 1)]


def _names_its_rows(column: Column) -> bool:
    if column.role not in ("identifier", "free text") and not is_named_as_key(column.label):
        return False
    some = column.series.iloc[:1000]
    is_short = (
        np.median([len(wording.text(cell, 6)) for cell in some.iloc[:50]] or 0) <= _LONGEST_CELL
    )
    return bool(is_short and 2 * some.map(as_written).nunique() > len(some))


def of_finding(entries: Sequence[Entry], table: Table, identity: Sequence[Column]) -> Excerpt:
    """For findings that have the same rows."""
    result, places = entries[0].result, entries[0].places[:1000]
    own = (
        [] if result.about == "rows" else [table.columns[x.result.column.position] for x in entries]
    )
    if own:
        # Different values say more than three of one.
        is_repeat = result.column.series.iloc[result.flagged[places]].astype(object).duplicated()
        places = places[np.argsort(is_repeat.to_numpy(), kind="stable")]
    places = places[:_ROWS]
    rows, reasons = result.flagged[places], " ".join(result.reasons[i] for i in places)
    named = [column for column in table.offered if _is_named(column, reasons)]
    needed = list({c.position: c for c in [*identity, *own[:3], *named]}.values())[:_MOST_COLUMNS]
    columns = _labelled(table, rows, needed)
    marked = [i for i, column in enumerate(needed, 1) if column in own]
    suggested = wording.decoded(result.column, result.suggestions[places])
    if own and any(texts := [_short(each) for each in suggested]):
        columns.insert(marked[0] + 1, ["suggestion", *texts])
        marked = [i + (i > marked[0]) for i in marked]
    shown = {column.position for column in needed}
    others = [column for column in table.offered if column.position not in shown]
    others.sort(key=lambda column: abs(column.position - result.column.position))
    extra: dict[int, list[str]] = {}
    for column in others[: _MOST_COLUMNS - len(needed)]:
        if _width([*columns, *extra.values(), cells := _cells(column, rows)]) <= _WIDTH:
            extra[column.position] = cells
    return Excerpt.of([*columns, *(extra[i] for i in sorted(extra))], marked)


def of_reasons(table: Table, reasons: dict[int, str], identity: Sequence[Column]) -> Excerpt:
    """From the reason for each of a few rows, by position."""
    rows = np.array(list(reasons), dtype=int)
    return Excerpt.of([*_labelled(table, rows, identity), ["most out of line", *reasons.values()]])


def _labelled(table: Table, rows: Ints, columns: Sequence[Column]) -> list[list[str]]:
    """These columns as text, after one of the row labels."""
    labels = [
        wording.shortened(wording.row_label(x), _LONGEST_CELL) for x in table.data.index[rows]
    ]
    return [["row", *labels], *(_cells(column, rows) for column in columns)]


def _is_named(column: Column, reason: str) -> bool:
    """A column called "a" or "value" is not meant by the phrase "a typical value"."""
    name = re.escape(column.name)
    pattern = rf"(?<!\w)(?<!typical ){name}(?!\w)(?! (typical|code|missing|slipped|wrong|row))"
    return column.name in reason and re.search(pattern, reason) is not None


def _cells(column: Column, rows: Ints) -> list[str]:
    cells = column.series.array.take(rows).astype(object).tolist()
    if column.role == "identifier" and column.series.dtype.kind == "f":
        cells = map(as_written, cells)
    return [wording.shortened(column.name, _LONGEST_CELL), *map(_short, cells)]


def _short(cell: object) -> str:
    if isinstance(cell, int) and abs(cell) < 1e40:
        return str(cell)
    text = wording.from_stray_space(wording.text(cell, 6).removesuffix(" 00:00:00"), _LONGEST_CELL)
    return wording.shortened(wording.with_visible_spaces(text), _LONGEST_CELL)


def _width(columns: Sequence[Sequence[str]]) -> int:
    return sum(max(map(len, cells)) + _PADDING for cells in columns)

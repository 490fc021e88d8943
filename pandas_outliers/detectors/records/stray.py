"""`stray`: rows that are no records, as they do not hold what their columns hold."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Bools, Ints, subsample
from ...errors import plain
from ...lazy import cached_property
from ...profile.contents import Contents
from ...table import Column, ColumnSelection, Keys, Table
from ...table.evidence import NOT_NUMERIC
from ...table.roles import UNNAMED
from ..base import Detector, Fitted, Rule, Tags
from ..detection import Detection
from ..wording import quoted, text
from .base import all_columns, of_records
from .totals import totals

_NOTE = re.compile(
    r"\s*([*#†©]+\s*\w+\W+\w|\(?(\d|[a-z])\) \w+ |(data )?(sources?|notes?|quelle|fuente)\s*:"
    r"|(generated|exported|downloaded|retrieved|last updated|copyright|end of)\b.)",
    re.IGNORECASE,
)
# A header takes up to so many of the first rows.
_HEAD = 5
_LONGEST_UNIT = 7
# Empty rows and notes are few. More of them are records with missing values.
_FEW, _MOST_NOTES = 0.05, 8
_SAMPLE = 2000


class Known(NamedTuple):
    contents: Mapping[Hashable, Contents]
    # The labels of the columns that most records fill.
    filled: frozenset[Hashable]
    # Whether a row would be out of place that is empty, and one that has a single cell.
    has_no_empty_rows: bool
    has_no_lone_cells: bool


@dataclass(frozen=True, kw_only=True)
class Stray(Detector):
    name = "stray"

    @property
    def tags(self) -> Tags:
        return Tags(judges="records", kind="stray row", has_bounds=False, takes_any_column=True)

    def detect(self, table: Table) -> Detection:
        return self.fit(table)[1]

    def fit(self, table: Table) -> tuple[Rule, Detection]:
        selection = all_columns(dated := table.reading_dates())
        rows = _Rows(selection.columns, len(table))
        known = rows.learn(table)
        found = list(chain(rows.by_their_cells(known), rows.by_their_place(known)))
        is_record = ~rows.is_empty
        is_record[[row for row, _ in found]] = False
        found += totals(dated, selection.columns, is_record)
        found += rows.shifted(known)
        fitted = Fitted(self, known, Keys([], []), list(known.contents))
        return fitted, of_records(self, table, selection, found)

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        contents = fitted.state.contents
        columns = [
            column.read_as(own.type) if column.can_be_read_as(own.type) else column.blank
            for column in table.offered
            if (own := contents.get(column.label))
        ]
        # With columns gone, a record can look like an empty row.
        known: Known = fitted.state
        if len(columns) < len(contents):
            known = known._replace(has_no_empty_rows=False, has_no_lone_cells=False)
        rows = _Rows(columns, len(table))
        found = chain(rows.by_their_cells(known), rows.shifted(known))
        return of_records(
            self, table, ColumnSelection.of(table, columns, "not in the rule", False), found
        )


@dataclass
class _Rows:
    columns: Sequence[Column]
    count: int

    @cached_property
    def filled(self) -> Ints:
        """How many cells each row has."""
        return self._per_row(~column.is_empty for column in self.columns)

    @cached_property
    def is_empty(self) -> Bools:
        return np.asarray(self.filled == 0)

    @cached_property
    def typed(self) -> list[Column]:
        """The columns of numbers and dates."""
        return [column for column in self.columns if column.holds_numbers]

    @cached_property
    def words(self) -> Ints:
        """How many words each row has among the numbers and dates."""
        return self._per_row(column.unread for column in self.typed if column.is_text)

    def learn(self, table: Table) -> Known:
        records = max(int((~self.is_empty).sum()), 1)
        shares = {column.label: (~column.missing).sum() / records for column in self.columns}
        # Exports often end in many empty rows.
        inner = np.trim_zeros(self.filled)
        are_few = (inner == 0).sum() <= max(_FEW * len(inner), 1)
        by_chance = self.count * np.prod([1 - share for share in shares.values()])
        has_time = table.with_request(on=None).timeline.source is not None
        is_whole = len(self.columns) == len(table.labels) > 2
        return Known(
            {column.label: Contents.of(column) for column in self.columns},
            frozenset(label for label, share in shares.items() if share > 0.5),
            bool(is_whole and not has_time and are_few and by_chance < _FEW),
            bool((self.filled == 1).sum() <= max(_FEW * records, _MOST_NOTES)),
        )

    def by_their_cells(self, known: Known) -> Iterator[tuple[int, str]]:
        """The stray rows that show it without the other rows."""
        for row in np.flatnonzero(self.is_empty).tolist() if known.has_no_empty_rows else ():
            yield row, "the row is empty"
        for row in self._headers(known).tolist():
            yield row, "the row repeats the header"
        for row, note in self._lone_texts() if known.has_no_lone_cells else ():
            if _NOTE.match(note):
                yield row, f"the row is a note: {quoted(note)}"

    def by_their_place(self, known: Known) -> Iterator[tuple[int, str]]:
        """Further headers above the first record, and notes above it or below the last."""
        is_record = self.filled > 1
        for row in np.flatnonzero(is_record[:_HEAD]).tolist():
            if not (words := self._as_header(row, known)):
                break
            is_record[row] = False
            yield row, f"the row is a second header or holds units: it has {_listed(words)}"
        if not is_record.any() or not known.has_no_lone_cells:
            return
        first, last = np.flatnonzero(is_record)[[0, -1]]
        for row, note in self._lone_texts(np.r_[:first, last + 1 : self.count]):
            gap = self.is_empty[min(row, last) : max(row, first)]
            is_phrase = " " in note.strip() and (self.words[row] or self._is_sentence(note))
            if is_phrase or (known.has_no_empty_rows and gap.any()):
                yield row, f"the row is a note: {quoted(note)}"

    def _per_row(self, masks: Any) -> Ints:
        counts = np.zeros(self.count, dtype=np.int32)
        for mask in masks:
            counts += mask
        return counts

    def _headers(self, known: Known) -> Ints:
        """The rows with their columns' names where numbers belong, or else in every cell."""
        # A column with one value shows nothing, as the headers themselves may have filled it.
        ends = (known.contents[column.label].ends for column in self.typed)
        typed = [c for c, own in zip(self.typed, ends, strict=True) if own and own[0] < own[1]]
        # Digits that are labels, as postcodes are.
        labels = [c for c in self.columns if not c.holds_numbers and c.reading != NOT_NUMERIC]
        if not typed and not labels:
            rows = np.flatnonzero(self.filled > 1)
            for column in self.columns:
                rows = rows[_is_its_name(column, rows)]
            return rows if len(rows) <= max(_FEW * self.count, 1) else rows[:0]
        is_named = self._per_row(c.levels.per_row(c.levels.values == c.name, False) for c in labels)
        rows = np.flatnonzero(self.words + is_named)
        has_name, has_number = is_named[rows] > 0, np.zeros(len(rows), dtype=bool)
        for column in typed:
            # A label such as 2024 is a number too.
            is_name, is_number = _is_its_name(column, rows), column.usable[rows]
            has_name |= is_name & ~is_number
            has_number |= is_number & ~is_name
        return rows[has_name & ~has_number]

    def _as_header(self, row: int, known: Known) -> list[Any]:
        """The cells that mark a row without numbers as a header; none if it may be a record."""
        if not self.typed or any(column.usable[row] for column in self.typed):
            return []
        odd, has_usual_level = [], False
        for column in self.columns:
            if not column.is_text or column.levels.ids[row] < 0 or column.placeholders[row]:
                continue
            count, is_unnamed = (
                column.levels.counts[column.levels.ids[row]],
                UNNAMED.match(column.name),
            )
            has_usual_level |= count > _HEAD and not is_unnamed
            is_closed = column.holds_numbers or known.contents[column.label].levels is not None
            odd += [column.series.iloc[row]] if is_unnamed or (is_closed and count <= 2) else []
        has_gaps = self.filled[row] < len(self.columns)
        # A record whose numbers are all "absent" fills its row with that one word.
        is_header = len(set(odd)) > 1 or (has_gaps and len(odd) > 1)
        is_unit = (
            has_gaps and len(odd) == self.words[row] == 1 and len(text(odd[0], 6)) <= _LONGEST_UNIT
        )
        is_mostly_odd = not has_usual_level or 2 * len(odd) > self.filled[row]
        return odd if (is_header or is_unit) and is_mostly_odd else []

    def _lone_texts(self, among: Ints | None = None) -> Iterator[tuple[int, str]]:
        """The rows that have nothing but a text in one of the first columns."""
        is_lone = (self.filled == 1) & (len(self.columns) > 1)
        rows = np.flatnonzero(is_lone) if among is None else among[is_lone[among]]
        for column in self.columns[:2] if len(rows) else ():
            cells = zip(rows.tolist(), column.series.iloc[rows].tolist(), strict=True)
            yield from (
                (row, cell)
                for row, cell in cells
                if isinstance(cell, str) and (not column.holds_numbers or column.unread[row])
            )

    def _is_sentence(self, note: str) -> bool:
        """Unlike a long name, it has few capitals. It is longer by half than the column's cells."""
        words = note.split()[1:]
        is_prose = len(words) > 1 and 2 * sum(not word[0].isupper() for word in words) > len(words)
        return is_prose and len(note) > 1.5 * self._longest

    @cached_property
    def _longest(self) -> int:
        rows = np.flatnonzero(self.filled > 1)
        rows = rows[subsample(len(rows), _SAMPLE)]
        cells = (cell for c in self.columns[:2] for cell in c.series.iloc[rows].tolist())
        return max((len(cell) for cell in cells if isinstance(cell, str)), default=0)

    def shifted(self, known: Known) -> Iterator[tuple[int, str]]:
        """The rows whose last cells fit the neighbouring columns, and not their own."""
        contents = [known.contents[column.label] for column in self.columns]
        if len(contents) < 3:
            return
        misfits = [~each.fits(column) for each, column in zip(contents, self.columns, strict=True)]
        rows = np.flatnonzero(self._per_row(misfits) > 1)
        if not len(rows):
            return
        cells = [_cells(column, rows) for column in self.columns]
        is_missing = np.array([column.series.isna() for column in cells])
        is_odd = np.array([each[rows] for each in misfits])
        last = len(cells) - 1
        for way, side in ((1, "left"), (-1, "right")):
            # A lost cell leaves the last one empty.
            all_fit = is_missing[last] & (self.columns[last].label in known.filled) | (way < 0)
            is_shifted, odd = np.zeros(len(rows), dtype=bool), 0
            for i in range(last - 1, -1, -1) if way > 0 else range(last, 0, -1):
                if not all_fit.any():
                    break
                all_fit &= contents[i + way].fits(cells[i])
                odd = odd + is_odd[i]
                # One cell too many is empty, or a piece of a text.
                may_start = way > 0 or is_missing[i - 1] | (not self.columns[i - 1].holds_numbers)
                is_shifted |= all_fit & (odd > 1) & may_start
            for row in rows[is_shifted].tolist():
                yield row, f"the row is shifted: its last cells stand one column too far {side}"


def _cells(column: Column, rows: Ints) -> Column:
    """Categories may spell the numbers of the next column."""
    cells = column.series.iloc[rows]
    return Column(cells.astype(object) if column.is_categorical else cells, column.label, -1)


def _is_its_name(column: Column, rows: Ints) -> Bools:
    name = plain(column.name)
    if not column.is_text:
        return np.array([text(cell, 15) == name for cell in column.series.iloc[rows]], bool)
    ids, which = np.unique(column.levels.ids[rows], return_inverse=True)
    cells = np.append(column.levels.values, np.nan)[ids]
    return np.array([isinstance(x, str) and plain(x) == name for x in cells], bool)[which]


def _listed(cells: Sequence[Any]) -> str:
    return ", ".join(map(quoted, list(dict.fromkeys(cells))[:3]))

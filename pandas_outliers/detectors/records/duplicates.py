"""`duplicates`: rows that repeat an earlier record or key, where chance cannot explain it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints, distinct
from ...table import Column, Table
from ...table.long_frames import is_regular, with_times
from ...table.roles import is_named_as_key, may_return
from .. import wording
from ..base import Detector, Tags
from ..detection import Detection
from .agreement import BY_CHANCE, Agreement, Repeats
from .base import all_columns, of_records

# Where more of the rows repeat, and more of those come three times or over, the table has no
# unique records to begin with.
_MOST_REPEATS, _MOST_TRIPLES = 0.15, 0.1
# A key repeats in at most this share of the rows, and a name in at most that.
_KEY_REPEATS, _NAME_REPEATS = 0.02, 0.1
_FEWEST_FOR_A_KEY, _LONGEST_KEY = 20, 4
# Beside the one cell that differs, so many must agree.
_FEWEST_AGREEING = 5
# Whole numbers count something off, as years and rounds do, if they fill this much of their range.
_DENSE = 1 / 12
_CODE = re.compile(r"[^\W\d]+[-_/#]?\d[\w-]*")

# Repeats, and the end of their reason.
Found: TypeAlias = Iterator[tuple[Repeats, str]]


@dataclass(frozen=True, kw_only=True)
class Duplicates(Detector):
    name = "duplicates"

    @property
    def tags(self) -> Tags:
        return Tags(
            judges="records",
            kind="duplicate",
            can_fit=False,
            has_bounds=False,
            takes_any_column=True,
        )

    def detect(self, table: Table) -> Detection:
        selection = all_columns(dated := table.reading_dates())
        records = _Records(dated, selection.columns)
        is_given = selection.named and not table.is_series
        found = (
            records.given()
            if is_given
            else chain(records.whole(), records.near(), records.keys(), records.times())
        )
        reasons = (
            (row, f"the row repeats row {wording.row_label(label)} {how}")
            for repeats, how in found
            for row, label in zip(repeats.rows, table.data.index[repeats.firsts], strict=True)
        )
        return of_records(self, table, selection, reasons)


class _Records:
    def __init__(self, table: Table, columns: Sequence[Column]) -> None:
        self.table, self.columns = table, columns
        # An audit has hidden the stray rows, and a row of nothing but codes is no record either.
        self.rows = np.flatnonzero(np.any([~column.missing for column in columns], axis=0))
        self.agreement = Agreement(self.rows)
        self.own = [c for c in columns if not (c.role == "identifier" and c.facts.is_running)]
        self.groups = _groups(table)
        self.fields = [*self.own, *_index_levels(table), *self.groups]

    def given(self) -> Found:
        """The caller has named the key."""
        yield self.agreement.repeats([*self.columns, *self.groups]), f"in {_names(self.columns)}"

    def whole(self) -> Found:
        repeats = self.agreement.repeats(self.fields)
        if not len(repeats.rows) or sum(self.agreement.variety(c) > 1 for c in self.fields) < 2:
            return
        copies = np.unique(repeats.firsts, return_counts=True)[1] + 1
        is_copied_whole = copies.sum() == len(self.rows) and copies.min() == copies.max()
        are_pairs = np.count_nonzero(copies > 2) <= max(_MOST_TRIPLES * len(copies), 1)
        if is_copied_whole or are_pairs or len(repeats.rows) <= _MOST_REPEATS * len(self.rows):
            yield self.agreement.unlikely(self.fields, repeats), "exactly"

    def near(self) -> Found:
        """Rows with an earlier row's name, which differ from it in one other cell."""
        names = [c for c in self.fields if c.role == "free text" and self._is_nearly_unique(c)]
        for name in names[:3] if len(self.fields) > _FEWEST_AGREEING else ():
            repeats = self.agreement.repeats([name], self._with_values([name]))
            if not 0 < len(repeats.rows) <= _NAME_REPEATS * len(self.rows):
                continue
            differs, agrees = np.stack([repeats.compare(c) for c in self.fields], axis=1)
            is_near = (differs.sum(axis=0) == 1) & (agrees.sum(axis=0) >= _FEWEST_AGREEING)
            for i in np.unique(differs[:, is_near].argmax(axis=0)).tolist():
                own, column = repeats.where(is_near & differs[i]), self.fields[i]
                # The same thing at another time, or in a common variant, is another record.
                is_variant = len(own.rows) > _KEY_REPEATS * len(self.rows)
                if not (column.is_time or self._counts_off(column) or is_variant):
                    others = [each for each in self.fields if each is not column]
                    yield self.agreement.unlikely(others, own), f"but for {column.name}"

    def keys(self) -> Found:
        """Rows that repeat the first identifier, or the first columns where those are a key."""
        if len(self.rows) < _FEWEST_FOR_A_KEY or len(self.own) < 2:
            return
        shortest = 1 if _is_identifier(self.own[0]) else 2
        for size in range(shortest, min(_LONGEST_KEY + 1, len(self.own))):
            key, rows = self.own[:size], self._with_values(self.own[:size])
            if size > 1 and not all(map(self._may_be_part_of_a_key, key)):
                return
            fields, most = [*key, *self.fields[len(self.own) :]], max(_KEY_REPEATS * len(rows), 1)
            # A tenth of the rows often show that it is no key.
            if len(self.agreement.repeats(fields, rows[: len(rows) // 10]).rows) > most:
                continue
            if len((repeats := self.agreement.repeats(fields, rows)).rows) <= most:
                if (
                    len(repeats.rows)
                    and 2 * len(rows) > len(self.rows)
                    and self._is_key(key, repeats)
                ):
                    yield from self._in(repeats, f"{_names(key)}, a key of the other rows")
                return

    def times(self) -> Found:
        table = with_times(self.table)
        timeline, source = table.timeline, table.timeline.source
        if source is None or not is_regular(table):
            return
        is_repeat = (np.diff(timeline.times) == 0) & (np.diff(timeline.ids) == 0)
        repeats = Repeats(timeline.rows[1:], timeline.rows[:-1]).where(is_repeat)
        repeats = repeats.where(np.asarray(np.isin(repeats, self.rows).all(axis=0)))
        # A level may tell them apart, as a second shop does that has just opened.
        if len(repeats.rows) < 2 or not any(
            c.role == "level" and repeats.all_differ_in(c) for c in self.own
        ):
            kept = repeats.where(~_may_be_a_clock_change(source, repeats.rows))
            yield from self._in(kept, "its time, which is otherwise regular")

    def _in(self, repeats: Repeats, what: str) -> Found:
        differ = ~np.isin(
            repeats.rows, self.agreement.repeats(self.fields, distinct(np.ravel(repeats))).rows
        )
        yield repeats.where(differ), f"in {what}, but not in all else"
        yield repeats.where(~differ), "exactly"

    def _is_key(self, key: Sequence[Column], repeats: Repeats) -> bool:
        # A further level may complete the key, as the second game of a day does.
        following = self.own[len(key)]
        if following.is_category and len(repeats.rows) > 1 and repeats.all_differ_in(following):
            return False
        if len(key) > 1:
            return bool(
                len(repeats.rows) < BY_CHANCE * self.agreement.chances(key, repeats).sum() / 2
            )
        is_on_other_days = any(c.is_time and repeats.all_differ_in(c) for c in self.fields)
        return not (may_return(key[0].label) and is_on_other_days)

    def _with_values(self, columns: Sequence[Column]) -> Ints:
        return self.rows[np.all([~column.missing[self.rows] for column in columns], axis=0)]

    def _is_nearly_unique(self, column: Column) -> bool:
        return self.agreement.variety(column) >= (1 - _NAME_REPEATS) * len(self.agreement.sample)

    def _counts_off(self, column: Column) -> bool:
        if column.role != "measure" or not (facts := column.facts).whole:
            return False
        return self.agreement.variety(column) > _DENSE * (facts.highest - facts.lowest)

    def _may_be_part_of_a_key(self, column: Column) -> bool:
        is_measured = column.role == "measure" and not self._counts_off(column)
        return not (is_measured or self._is_nearly_unique(column))


def _groups(table: Table) -> list[Column]:
    ids = table.groups.ids
    return [] if ids is None else [Column(pd.Series(ids), "the group", -1)]


def _index_levels(table: Table) -> list[Column]:
    """Less those that only count the rows, as unnamed numbers do even after a concat."""
    index = table.data.index
    levels = (
        Column(pd.Series(index.get_level_values(i)), name, -1) for i, name in enumerate(index.names)
    )
    return [
        c for c in levels if not (c.kind == "number" and (c.label is None or c.facts.is_running))
    ]


def _is_identifier(column: Column) -> bool:
    if column.role != "free text":
        return column.role == "identifier" and is_named_as_key(column.label)
    first = column.levels.values[:50]
    return is_named_as_key(column.label) or all(_CODE.fullmatch(wording.text(x, 6)) for x in first)


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns[:5])


def _may_be_a_clock_change(source: Column, rows: Ints) -> Bools:
    """Without a zone, an hour comes twice on a Sunday night in autumn, north or south."""
    if source.kind != "datetime" or source.times.tz is not None:
        return np.zeros(len(rows), dtype=bool)
    times = source.times[rows]
    is_night = (times.day_of_week == 6) & times.hour.isin([1, 2, 3])
    return np.asarray(is_night & times.month.isin([3, 4, 9, 10, 11]))

"""What a column was like when an audit was fitted, and how a batch's column differs as a whole."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, take_or_nan
from ..stats.reducers import by_group
from ..table import Column, ColumnType, Groups
from ..table.dates import ISO
from ..table.levels import Levels
from ..table.lines import as_written, is_blank
from ..table.roles import is_named_as_period
from ..table.spelling import Spelling
from .text.rare import Tallies
from .wording import decoded, for_group, quoted, text

# A change counts where a batch of that size would show it by chance this seldom.
_BY_CHANCE = 1e-6
# A level is common with this share of the rows, and a new one needs so many rows too.
_COMMON, _FEWEST_NEW = 0.05, 10
# The share of its values that a column must lose, or have beyond one quartile.
_EMPTIED, _MOVED = 0.2, 0.75
# A number with more different values is a measurement.
_MOST_LEVELS = 10
_FEWEST_FOR_A_TYPE = 30
# Later periods lie as far ahead as the known ones reach back, or at least so far.
_PERIODS_AHEAD = 12
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")


@dataclass(frozen=True)
class Usual:
    """Arrays have an entry per group, so that a batch is compared with its own groups."""

    # None where it was empty.
    type: ColumnType | None
    rows: Ints
    present: Ints
    # Lines of a group, a value as text and its count: of each level, or of a measurement's
    # commonest values. Times, periods and identifiers have none, since each batch brings new ones.
    counts: pd.DataFrame | None = None
    has_levels: bool = False
    # Of the values but zero, which is the same in every unit.
    quartiles: Floats | None = None
    # Of a period such as a year: the range in which the next ones lie.
    later: tuple[float, float] | None = None

    @classmethod
    def of(cls, column: Column, groups: Groups) -> "Usual":
        """`column` has its codes hidden."""
        whole, is_present = column.whole, _is_filled(column.whole)
        present = np.bincount(groups.row_ids[is_present], minlength=len(groups))
        usual = cls(whole.type if is_present.any() else None, groups.sizes, present)
        is_measured = whole.role in ("measure", "duration")
        is_one_word = whole.role == "free text" and len(whole.levels.values) == 1
        is_steady = is_measured or is_one_word or whole.role in ("level", "flag")
        if not usual.type or not is_steady:
            return usual
        if is_named_as_period(column.label):
            return replace(usual, later=_later(column) if is_measured else None)
        levels = _levels(whole)
        has_levels = not is_measured or len(levels.values) <= min(_MOST_LEVELS, present.sum() / 5)
        kept = np.argsort(-levels.counts, kind="stable")[: None if has_levels else _MOST_LEVELS]
        tallies = Tallies.of(levels, groups)
        at = np.flatnonzero(np.isin(tallies.levels, kept))
        values = pd.Series(
            [_named(whole, x) for x in levels.values[tallies.levels[at]]], dtype=object
        )
        counts = pd.DataFrame(
            {"group": tallies.groups[at], "value": values, "count": tallies.counts[at]}
        )
        usual = replace(usual, counts=counts, has_levels=has_levels)
        if has_levels or whole.facts.increasing:
            return usual
        quartiles = by_group(_amounts(column), groups).quantiles(0.25, 0.5, 0.75)
        return replace(usual, quartiles=quartiles)

    def read(self, column: Column) -> tuple[Column | None, str]:
        """A batch's column as the checks read it, if they can; and a sentence, if not all of it."""
        name = repr(column.name)
        if self.type is None:
            return None, f"{name} was empty when the rule was fitted, and goes unjudged"
        if self.type.kind == "number" and column.is_text:
            column = column.with_reading(self.type.spelling or Spelling())
        elif self.type.kind == "datetime" and column.is_text:
            column = column.with_reading(self.type.dates or ISO)
        if not column.can_be_read_as(self.type):
            dtype = column.series.dtype
            return None, f"{name} now holds {dtype} values, and goes unjudged. Convert it"
        if np.count_nonzero(column.unread) > np.count_nonzero(~column.missing):
            example = quoted(column.series[column.unread].iloc[0])
            return column, (
                f"Most cells of {name}, such as {example}, are not written like those that the "
                "rule was fitted on, so their size goes unjudged"
            )
        return column, ""

    def change(self, column: Column, without_codes: Column, groups: Groups, places: Ints) -> str:
        """A sentence, or "". `places` has each of the batch's groups among those learned, or -1."""
        learned = places[places >= 0]
        rows, present = int(self.rows[learned].sum()), int(self.present[learned].sum())
        if not present or self.type is None:
            return ""
        if emptied := _emptied(column, rows, present):
            return emptied
        column, filled = without_codes, without_codes.series.count()
        # A few cells of text may all be digits by chance.
        is_no_text = self.type.kind == "other" and self.counts is None and column.holds_numbers
        is_no_text &= not column.is_text and filled >= _FEWEST_FOR_A_TYPE
        if is_no_text or (
            filled and self.counts is not None and not column.can_be_read_as(self.type)
        ):
            return f"{column.name} now holds {column.series.dtype} values"
        if not filled or self.counts is None:
            return ""
        column = column.read_as(self.type)
        if not self.has_levels and not column.whole.is_constant:
            return self._moved(column, groups, places)
        counts, now, levels = Counter[str](), Counter[str](), _levels(column.whole)
        for _, value, count in self.counts[self.counts["group"].isin(learned)].to_numpy():
            counts[value] += count
        for value, count in zip(levels.values, levels.counts.tolist(), strict=True):
            now[_named(column, value)] += count
        if constant := _constant(column, now, counts, present):
            return constant
        if self.has_levels:
            return _relevelled(column, now, counts, present)
        return self._moved(column, groups, places)

    def _moved(self, column: Column, groups: Groups, places: Ints) -> str:
        """All groups together, or else the first one alone."""
        if self.quartiles is None:
            return ""
        values, ids = _amounts(column), groups.row_ids
        first, median, third = (take_or_nan(each, places)[ids] for each in self.quartiles)
        is_judged = np.isfinite(values) & np.isfinite(median)
        tallies = np.array(
            [
                np.bincount(ids[x], minlength=len(groups))
                for x in (is_judged, values < first, values > third)
            ]
        )
        far = np.flatnonzero(tallies[1:].max(axis=0) >= _MOVED * tallies[0])
        for own in [np.flatnonzero(places >= 0), *far[:, None]]:
            (count, *sides), before = tallies[:, own].sum(axis=1), self.present[places[own]].sum()
            if max(sides) >= _MOVED * count and _has_risen(max(sides), count, before // 4, before):
                rows = np.flatnonzero(is_judged & np.isin(ids, own))
                medians = np.array([np.median(values[rows]), np.median(median[rows])])
                now, then = (text(each, 4) for each in decoded(column, medians).tolist())
                where = for_group(groups, rows[0]) if len(own) == 1 else ""
                return f"{column.name} has moved{where}: its median is {now}, and was {then}"
        return ""


def _emptied(column: Column, rows_before: int, present_before: int) -> str:
    rows, before = len(column.series), present_before / rows_before
    empty = rows - int(_is_filled(column).sum())
    is_far = rows - empty <= (1 - _EMPTIED) * before * rows
    if not is_far or not _has_risen(empty, rows, rows_before - present_before, rows_before):
        return ""
    return f"{column.name} is empty in {empty / rows:.0%} of the rows, and was in {1 - before:.0%}"


def _constant(column: Column, now: Counter[str], counts: Counter[str], before: int) -> str:
    count, commonest = now.total(), max(counts.values(), default=0)
    if len(now) != 1 or not _has_risen(count - 1, count - 1, commonest, before):
        return ""
    return f"{column.name} is {min(now)} in all {count:,} rows with a value, and used to vary"


def _relevelled(column: Column, now: Counter[str], counts: Counter[str], before: int) -> str:
    size = now.total()
    gone = [
        f"{level} ({count / before:.0%} of the rows)"
        for level, count in counts.most_common()
        if level not in now and count >= _COMMON * before
        if _has_risen(size, size, before - count, before)
    ]
    # The lone levels tell how often a new one turns up, as Good and Turing showed.
    lone = sum(count == 1 for count in counts.values())
    new = [
        f"{level} ({count / size:.0%} of the rows)"
        for level, count in now.most_common()
        if level not in counts and count >= max(_COMMON * size, _FEWEST_NEW)
        if _has_risen(count, size, lone, before)
    ]
    lists = {"no longer has": gone, "now has": new}.items()
    said = " and ".join(f"{verb} {', '.join(each[:3])}" for verb, each in lists if each)
    return said and f"{column.name} {said}"


def _later(column: Column) -> tuple[float, float] | None:
    if not len(periods := column.absolute.values[column.usable]):
        return None
    return periods.max(), periods.max() + max(np.ptp(periods), _PERIODS_AHEAD)


def _is_filled(column: Column) -> Bools:
    """Text of nothing but white space is empty too."""
    if not column.is_text:
        return column.series.notna().to_numpy()
    is_filled: Bools = column.levels.per_row([not is_blank(x) for x in column.levels.values], False)
    return is_filled.astype(bool)


def _levels(column: Column) -> Levels:
    return Levels.of(column.values) if column.holds_numbers else column.levels


def _amounts(column: Column) -> Floats:
    return np.where(column.values == 0, np.nan, column.values)


def _named(column: Column, level: Any) -> str:
    """The same for 1, 1.0 and "1", since `read_csv` decides on a type anew for each file."""
    if column.holds_numbers:
        level = (
            bool(level)
            if column.kind == "boolean"
            else decoded(column, np.array([level])).tolist()[0]
        )
    if isinstance(level, str) and _NUMBER.fullmatch(level):
        level = float(level)
    return (
        quoted(level)
        if isinstance(level, str) and level not in ("True", "False")
        else as_written(level)
    )


def _has_risen(count: int, size: int, count_before: int, size_before: int) -> bool:
    """Whether a share has risen by more than chance explains, by the G-test of both tables."""
    if not size or count * size_before <= count_before * size:
        return False
    both = (count + count_before) / (size + size_before)
    cells = [
        cell
        for seen, total in ((count, size), (count_before, size_before))
        for cell in ((seen, total * both), (total - seen, total * (1 - both)))
    ]
    return sum(seen * math.log(seen / due) for seen, due in cells if seen) > -math.log(_BY_CHANCE)

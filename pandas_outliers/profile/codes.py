"""Which values of a column may stand for "missing", and what speaks for that."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, Objects
from ..stats.fence import take_samples
from ..stats.huge import LEAST_CEILING
from ..table import Column, ColumnType
from ..table.spelling import is_placeholder
from ..table.times import MICROSECONDS
from .sides import FAR_GAP, FEWEST_FOR_A_SIGN, MANY_LEVELS, OUTWARD, Cut, Sides

# How much speaks for a code. The first is too little to flag a value, and only names a far one.
# A foreign value is out of place in its column, as a holiday's sales of 0 are too.
REPEATED, POSSIBLE, FOREIGN, WITNESSED = 1, 2, 3, 4
# 999.9 must match after a trip through float32, while 99,999,998 must not match 99,999,999.
_FLOAT32_ROUNDING = 1e-7
# A survey has a few codes at most, such as 97, 98, 99 and -9.
_MOST_AT_AN_END = 4
# A true extreme may well occur twice. A value that occurs five times is no straggler in a tail.
_FEWEST_REPEATS, _WELL_FILLED = 3, 5
# Nines are less suspect where other lone values lie within this share of their size.
_NEARBY = 0.3
# Zeros are foreign to a column where they lie this many times as far from its median as its first
# decile does: about four standard deviations. Common zeros must be two ranges away as well.
_FOREIGN_ZERO, _COMMON_ZEROS = 3.01, 0.2
# The gap before a code that is not far, in the longest of the next few steps of the scale.
_NEIGHBOURS = 5
_SKIPPED_STEP, _SKIPPED_DATES = 1.81, 10
# Nines of this many times the size of a group's values are foreign, whatever other groups hold.
_OTHER_SIZE = 8
# A heap holds this many times as many cells as any of its neighbours.
_HEAP = 5
_FAR_ABOVE_ONE = 50
# Where calendars, databases and spreadsheets begin and end, in microseconds from 1970.
PLACEHOLDER_DATES = np.array(
    [
        *("0001-01-01", "1000-01-01", "1601-01-01", "1677-09-22", "1753-01-01", "1800-01-01"),
        *("1899-12-31", "1900-01-01", "1901-01-01", "1904-01-01", "1970-01-01", "2099-12-31"),
        *("2100-01-01", "2199-12-31", "2262-04-11", "2999-12-31", "9999-01-01", "9999-12-31"),
    ],
    dtype="M8[us]",
).astype(float)
_DATE_IN_TEXT = re.compile(r"(0000-00-00|0001-01-01|1899-12-3[01]|1900-01-01|9999-12-31)([ T].*)?")
_WHOLE = re.compile(r"-?\d{1,9}(\.0+)?")
_FILLER = re.compile(r"^(0|-1|-?9{2,})(\.0)?$|^\D*[-_?]{2}\D*$")
# Among fewer levels, a 0 may well be one of them, as "none" is.
_FEWEST_LEVELS = 10
# Beside levels of two characters, "NA" may be Namibia and "-" the opposite of "+".
_SHORT_LEVELS = ("NA", "na", "-", "*")

# A word such as "None" or "Unknown" on more of the cells than this is an answer like any other.
_RARE_ANSWER = 0.01
_ANSWER = re.compile(r"(?!null)[a-z _]{4,}", re.IGNORECASE)


class NumberCodes(NamedTuple):
    """Arrays shaped (some, samples), with NaN in unused places."""

    candidates: Floats
    strengths: Floats
    # Below the first and above the second, nines are foreign even if they were never seen.
    nines_beyond: Floats

    def of(self, values: Floats, samples: Ints) -> Ints:
        """The strength of each value, or 0. `samples` has its sample, or -1 if that is unknown."""
        lower, upper = take_samples(self.nines_beyond, samples)
        is_far = (values < lower) | (values > upper)
        is_far[is_far] = _is_telling(values[is_far])
        found = np.zeros(len(values), dtype=np.int8)
        found[is_far] = np.where(values[is_far] < 0, WITNESSED, FOREIGN)
        for i in np.flatnonzero(~np.isnan(self.candidates).all(axis=1)):
            code, strength = self.candidates[i], self.strengths[i]
            slack = np.where(code == np.rint(code), 0, _FLOAT32_ROUNDING * np.abs(code))
            own, slack, strength = take_samples(np.array([code, slack, strength]), samples)
            matches = (values == own) | (np.abs(values - own) <= slack)
            found = np.maximum(found, matches * strength.astype(np.int8))
        return np.asarray(found)


@dataclass(frozen=True)
class KnownCodes:
    """The codes of one column, whatever it holds."""

    type: ColumnType
    numbers: NumberCodes | None = None
    # Dates such as "1900-01-01" in text, or what the caller named.
    texts: frozenset[str] = frozenset()
    are_given: bool = False
    is_mostly_numbers: bool = True
    has_short_levels: bool = False
    takes_placeholders: bool = True
    # The strength of each number that the rest of the table knows as a code. It holds in any group.
    shared: Mapping[float, int] = field(default_factory=dict)
    # In an audit, of the other values. `clip` writes it for a code that `auto` does not flag.
    median: float | None = None
    # In an audit, what shows that the column's zeros are meant, if anything does.
    for_zero: str = ""

    @classmethod
    def of_text(cls, column: Column) -> "KnownCodes":
        texts = [level.strip() for level in column.levels.values if isinstance(level, str)]
        dates = set(filter(_DATE_IN_TEXT.fullmatch, texts))
        # Such a date is true where other dates share its decade.
        decades = {text[:3] for text in texts if text not in dates} if dates else set()
        return cls(
            column.type,
            texts=frozenset(text for text in dates if text[:3] not in decades)
            | _in_place_of(column, texts),
            is_mostly_numbers=column.evidence.is_mostly_numbers,
            has_short_levels=all(len(text) <= 2 or is_placeholder(text) for text in texts),
        )

    def of_level(self, level: object) -> int:
        """The strength of one distinct cell of a text column, or 0."""
        # No code is an integer too long to be written out.
        text = "" if isinstance(level, int) and level.bit_length() > 64 else str(level).strip()
        if self.are_given or text in self.texts:
            return (text in self.texts) * (WITNESSED if self.are_given else POSSIBLE)
        if self.shared and _WHOLE.fullmatch(text):
            return self.shared.get(float(text), 0)
        if not (self.takes_placeholders and is_placeholder(level)):
            return 0
        if self.is_mostly_numbers:
            return WITNESSED
        return 0 if self.has_short_levels and text in _SHORT_LEVELS else POSSIBLE

    def is_out_of_place(self, code: str, counts: Mapping[str, int], has_format: bool) -> bool:
        """Whether a possible code among words is too rare to be one of their levels."""
        is_answer = _ANSWER.fullmatch(code.strip()) and not has_format
        # A sign such as "-" in most cells is the usual level, but 1900-01-01 is never one.
        share = _RARE_ANSWER if is_answer else 1 if code.strip() in self.texts else 0.5
        return counts.get(code, 1) <= max(share * sum(counts.values()), 1)

    def of_rows(self, column: Column, samples: Ints) -> Ints:
        """The strength of each cell, given its group's place among the known ones."""
        strengths = np.zeros(len(column.series), dtype=np.int8)
        if self.numbers is not None:
            strengths[np.isinf(column.values)] = POSSIBLE
            strengths = np.maximum(strengths, self.numbers.of(column.values, samples))
            for value, strength in self.shared.items():
                strengths = np.maximum(strengths, np.int8(strength) * (column.values == value))
        if (column.spelling or column.dates) and not self.are_given:
            strengths[column.placeholders] = WITNESSED if column.spelling else POSSIBLE
        elif column.is_text and (self.takes_placeholders or self.shared):
            levels = np.array([self.of_level(level) for level in column.levels.values], np.int8)
            strengths = np.maximum(strengths, column.levels.per_row(levels, np.int8(0)))
        return strengths


def _in_place_of(column: Column, texts: list[str]) -> set[str]:
    """A 0 or -1 among words, or marks such as "--/--" where the other cells have their digits."""
    if len(texts) < _FEWEST_LEVELS or column.evidence.is_mostly_numbers:
        return set()
    found = {text for text in texts if len(text) < 40 and _FILLER.search(text)}
    if not found:
        return found
    others = [text for text in texts if text not in found]
    digits = sum(re.search(r"\d", text) is not None for text in others) / max(len(others), 1)
    are_words = digits < _RARE_ANSWER and np.median([len(text) for text in texts]) > 3
    return {text for text in found if (are_words if _WHOLE.fullmatch(text) else digits > 0.98)}


def find_codes(sides: Sides, good: Cut, dates: Floats | None) -> NumberCodes:
    """From the outermost values of each sample. `dates` are the placeholders of a datetime."""
    ends, repeats, is_as_typed = sides.ends, sides.repeats, sides.values.is_as_typed
    values, is_cut = OUTWARD * ends, ends > good.inner
    strengths = POSSIBLE * (_near_numbers(sides) if dates is None else _near_dates(sides, dates))
    if is_cut.any():
        are_nines = is_cut & is_as_typed & _far_nines(sides, good)
        negatives = (is_cut & (values < 0) & ~are_nines)[:, 0].sum(axis=0)
        is_foreign = are_nines | (is_cut & is_as_typed & _foreign_sign(sides, good, negatives))
        is_witnessed = is_foreign & is_nines(values) & ((values < 0) | (repeats > 1))
        is_witnessed &= ~_may_be_true_nines(sides, good, is_witnessed)
        # Several different negatives in a positive column are wrong signs, such as refunds.
        may_be_code = is_cut & ((values >= 0) | (negatives <= 2) | (good.inner[0] > 0))
        # One of many different far values is part of a second hump, however often it comes.
        may_be_code &= (values <= 0) | (is_cut.sum(axis=0) <= _MOST_AT_AN_END)
        # Instruments and file formats write huge numbers for "no data".
        is_huge = is_cut & is_as_typed & (np.abs(values) > LEAST_CEILING)
        is_possible = (may_be_code & (repeats >= _WELL_FILLED)) | is_huge | (strengths > 0)
        is_repeated = may_be_code & (repeats >= _FEWEST_REPEATS)
        strengths = np.select(
            [is_witnessed, is_foreign, is_possible, is_repeated],
            [WITNESSED, FOREIGN, POSSIBLE, REPEATED],
        )
    furthest = np.fmax.reduce(np.where(strengths == WITNESSED, np.nan, ends), initial=-np.inf)
    far = good.inner + FAR_GAP * good.inner.sum(axis=0)
    beyond = OUTWARD * np.maximum(far, furthest + _NEARBY * np.abs(furthest))
    values, strengths = np.concatenate(values), np.concatenate(strengths)
    strongest = np.argsort(-strengths, axis=0, kind="stable")[: 2 * _MOST_AT_AN_END]
    return NumberCodes(
        np.take_along_axis(np.where(strengths > 0, values, np.nan), strongest, axis=0),
        np.take_along_axis(strengths, strongest, axis=0).astype(float),
        np.where(is_as_typed, beyond, np.nan),
    )


def beside_other_groups(codes: NumberCodes, good: Floats, columns: int) -> NumberCodes:
    """A score of 99 is only a possible code beside a group's 90s, if other groups reach it.

    The samples run by column, then by group. `good` has their least and greatest good values.
    """
    groups = good.shape[1] // columns
    if groups < 2:
        return codes
    candidates, strengths, beyond = (
        codes.candidates,
        codes.strengths.copy(),
        codes.nines_beyond.copy(),
    )
    is_near = np.abs(candidates) < _OTHER_SIZE * np.abs(good[::2]).max(axis=0)
    places, samples = np.nonzero((strengths >= FOREIGN) & is_near & is_nines(candidates))
    for column in np.unique(samples // groups).tolist():
        least, greatest = np.sort(good[::2, column * groups : (column + 1) * groups])
        at = places[samples // groups == column], samples[samples // groups == column]
        reach = least.searchsorted(candidates[at], "right") > greatest.searchsorted(candidates[at])
        strengths[at[0][reach], at[1][reach]] = POSSIBLE
        beyond[:, at[1][reach]] = np.nan
    return NumberCodes(candidates, strengths, beyond)


def witnesses(strengths: Ints) -> Objects:
    return np.where(strengths == WITNESSED, "its column or its table proves it", "").astype(object)


def is_nines(values: Floats) -> Bools:
    """Whether each value is 9 or more in size, and written with nines alone."""
    found = np.asarray(np.abs(values) >= 9)
    size = np.abs(values[found])
    with np.errstate(all="ignore"):
        short_by = 10.0 ** np.ceil(np.log10(size)) - size
        has_decimals = (size != np.rint(size)) & (size > 10)
        matches = [np.abs(short_by - last) <= _FLOAT32_ROUNDING * size for last in (0.1, 0.01)]
    found[found] = (short_by == 1) | (has_decimals & (matches[0] | matches[1]))
    return found


def is_like_nines(values: Floats) -> Bools:
    """Nines, and the 98 and 97 that surveys use beside them for "refused" and "does not know"."""
    size = np.abs(values)
    return np.asarray(
        is_nines(size) | ((size == np.rint(size)) & (is_nines(size + 1) | is_nines(size + 2)))
    )


def _is_telling(values: Floats) -> Bools:
    """Nines that are seldom a true value even where they occur once: -9, 99, 999.9."""
    is_whole = values == np.rint(values)
    return np.asarray(
        is_nines(values) & ((values < 0) | (values > 100) | (is_whole & (values > 9)))
    )


def _far_nines(sides: Sides, good: Cut) -> Bools:
    ends, repeats = sides.ends, sides.repeats
    values, span, is_cut = OUTWARD * ends, good.inner.sum(axis=0), ends > good.inner
    found: Bools = _is_telling(values) | (
        (repeats > 1) & is_nines(values) & ~np.isclose(values, 99.99)
    )
    if not (found & is_cut).any():
        return found
    crowd = np.zeros_like(repeats)
    lone = np.where(is_cut & (repeats == 1), ends, np.nan)
    for end in lone[~np.isnan(lone).all(axis=(1, 2))]:
        crowd += (np.abs(ends - end) <= _NEARBY * np.abs(ends)) & (ends != end)
    # One digit, or one cell, could well be true, and needs the gap of any far value.
    is_repeated = (repeats > 1) & (np.abs(values) != 9)
    is_far = ends - good.inner > np.where(is_repeated, FAR_GAP / 2, FAR_GAP) * span
    found &= is_far & (crowd < repeats) & ((values != 9) | (repeats == good.beyond))
    # Among prices of 19, 29 and 49, one of 99 is no surprise.
    ends_in_nine = (~is_cut & (values % 10 == 9)).sum(axis=0)
    return found & ((values < 0) | (2 * ends_in_nine <= (~is_cut & (repeats > 0)).sum(axis=0)))  # type: ignore[no-any-return]


def _may_be_true_nines(sides: Sides, good: Cut, are_codes: Bools) -> Bools:
    """A pressure of 999 just below the others, or a refund of a common price of 999."""
    ends, repeats = sides.ends, sides.repeats
    is_just_below = (OUTWARD < 0) & (ends < (1 - _NEARBY) * good.inner) & (ends < 0)
    mirrors = (ends[:, None, 1:] == ends) & ~are_codes[:, None, 1:]
    is_refund = (mirrors * repeats[:, None, 1:]).max(axis=0) > repeats
    return np.asarray(is_just_below | (is_refund & (repeats < _WELL_FILLED)))


def _foreign_sign(sides: Sides, good: Cut, negatives: Ints) -> Bools:
    """The only negative, or a far zero, where it repeats below many values of the other sign."""
    values, reducer = OUTWARD * sides.ends, sides.values
    is_below = (sides.ends > good.inner) & (OUTWARD < 0) & (good.inner[0] <= 0)
    is_below &= (sides.repeats > 1) & (sides.levels(good) >= MANY_LEVELS)
    is_below &= reducer.count >= FEWEST_FOR_A_SIGN
    found = (values < 0) & (negatives == 1) & ((values == np.rint(values)) | is_nines(values))
    if (is_below & (values == 0)).any():
        count = reducer.count - good.beyond.sum(axis=0)
        ranks = good.beyond[0] + np.multiply.outer([0.1, 0.5], count - 1).astype(np.intp)
        decile, median = reducer.at(ranks)
        is_rare = sides.repeats <= _COMMON_ZEROS * reducer.count
        is_far = is_rare | (-good.inner[0] > 2 * good.inner.sum(axis=0))
        # Where stragglers reach down towards zero, it may be the last of them.
        is_far &= np.roll(values, -1, axis=0) > -good.inner[0] / 2
        found |= (values == 0) & is_far & (median > _FOREIGN_ZERO * (median - decile))
    return found & is_below  # type: ignore[no-any-return]


def _near_numbers(sides: Sides) -> Bools:
    """Which of `sides.ends` are nines or negatives that do not belong to the column's scale."""
    ends, repeats, values = sides.ends, sides.repeats, OUTWARD * sides.ends
    found = np.zeros(ends.shape, dtype=bool)
    is_negative = (values < 0) & (OUTWARD < 0) & (repeats > 1)
    # Among fractions, the negative nines are -0.99 or -0.999.
    is_negative &= (values == np.rint(values)) | is_nines(np.round(100 * values, 9))
    nines = is_nines(values[:_MOST_AT_AN_END]) & (ends[:_MOST_AT_AN_END] > 0)
    found[0, 0] = _is_a_default(sides) & sides.values.is_as_typed
    if not (is_negative[0].any() or nines.any()):
        return found
    like_nines, is_scale = is_like_nines(values), repeats[-1] == 0
    for size in range(1, _MOST_AT_AN_END + 1):
        are_nines = like_nines[:size].all(axis=0) & nines[:size].any(axis=0)
        are_negatives = is_negative[:size].all(axis=0) & (values[size] >= 0)
        steps, cells, edge = _gap_in_steps(ends, size), repeats[:size].sum(axis=0), repeats[size]
        is_apart = (steps > _SKIPPED_STEP) & (cells >= _WELL_FILLED) & is_scale
        is_apart |= (steps > _SKIPPED_STEP + 1) & (edge >= _WELL_FILLED)
        # 9 is the top of many scales, so it is a code only after a gap.
        is_heap = _is_heap(sides, size) & (values[0] != 9) & ~is_scale
        found[:size] |= (are_nines | are_negatives) & (is_apart | is_heap)
    return found & sides.values.is_as_typed  # type: ignore[no-any-return]


def _is_a_default(sides: Sides) -> Bools:
    """Whether the least value is what people type for "unknown": the year 1900, or a sum of 1."""
    least, following = -sides.ends[:2, 0]
    is_heap = (sides.repeats[0, 0] >= _WELL_FILLED) & (sides.repeats[-1, 0] > 0)
    if not (is_heap := is_heap & ((least == 1) | (least == 1900))).any():
        return np.asarray(is_heap)
    is_apart = _gap_in_steps(sides.ends, 1)[0] > _SKIPPED_DATES
    return np.asarray(is_heap & np.where(least == 1, following >= _FAR_ABOVE_ONE, is_apart))


def _near_dates(sides: Sides, known: Floats) -> Bools:
    """Which of `sides.ends` are known placeholders, and lie apart or in a heap."""
    dates = OUTWARD * sides.ends
    # A day either way allows for time zones, and for 23:59:59.
    is_known = np.any([np.abs(dates - date) <= MICROSECONDS["D"] for date in known], axis=0)
    found = np.zeros(dates.shape, dtype=bool)
    for size in range(1, _MOST_AT_AN_END + 1):
        is_apart = (_gap_in_steps(sides.ends, size) > _SKIPPED_DATES) | _is_heap(sides, size)
        found[:size] |= is_known[:size] & is_known[size - 1] & is_apart
    return found


def _gap_in_steps(ends: Floats, size: int) -> Floats:
    """The gap inside the outermost `size` distinct values; NaN with under two values after it."""
    steps = -np.diff(ends[size - 1 : size + _NEIGHBOURS + 1], axis=0)
    return steps[0] / np.fmax.reduce(steps[1:])  # type: ignore[no-any-return]


def _is_heap(sides: Sides, size: int) -> Bools:
    neighbours = sides.repeats[size : size + _NEIGHBOURS].max(axis=0)
    return (sides.repeats[size - 1] > _HEAP * neighbours) & (neighbours > 0)  # type: ignore[no-any-return]

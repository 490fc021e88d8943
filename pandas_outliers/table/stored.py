"""A column as it is stored: its sort of cells, its levels, and how its text reads."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ..arrays import Bools, Floats, Ints, is_number, subsample
from ..lazy import cached_property
from .dates import DateSpelling, Parsed, may_be_dates
from .evidence import MANY, NOT_NUMERIC, Evidence
from .levels import Levels
from .spelling import Spelling, is_placeholder, may_be_a_number

ColumnKind = Literal["number", "boolean", "timedelta", "datetime", "other"]
# How text is read: as numbers, as dates, or for the given reason as neither.
Reading: TypeAlias = Spelling | DateSpelling | str

_KIND_OF_DTYPE: dict[str, ColumnKind] = {
    "i": "number",
    "u": "number",
    "f": "number",
    "b": "boolean",
    "m": "timedelta",
    "M": "datetime",
}
_KIND_OF_OBJECTS: dict[str, ColumnKind] = {
    "integer": "number",
    "floating": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "boolean": "boolean",
    "timedelta": "timedelta",
    "datetime": "datetime",
    "date": "datetime",
}
# Text with many words and not one number among so many random cells is not parsed any further.
_SAMPLE = 256
_MANY_WORDS = 32
_SAMPLE_FOR_DATES = 20


@lru_cache(maxsize=8)
def _sampled(count: int) -> Ints:
    return subsample(count, _SAMPLE)


def undecided() -> str:
    return ""


class StoredColumn:
    """A column with its place in the table. `Column` adds its values as numbers."""

    def __init__(
        self,
        series: pd.Series,
        label: Hashable,
        position: int,
        decimal: Callable[[], str] = undecided,
    ) -> None:
        self.series = series
        self.label = label
        self.position = position
        # Gives the decimal mark of its table, if that is known.
        self._decimal = decimal
        # The cells that count as missing though the series has them, as codes do in an audit.
        self.hidden: Bools | None = None
        # Kept, since a fitted rule asks several times, and each would parse the text again.
        self._others: dict[Reading, Self] = {}

    @property
    def name(self) -> str:
        """The label for sentences and plots."""
        return "value" if self.label is None else str(self.label)

    @cached_property
    def _stored_kind(self) -> ColumnKind:
        dtype = self.series.dtype
        if self.is_categorical or isinstance(dtype, pd.StringDtype):
            return "other"
        if dtype.kind != "O":
            return _KIND_OF_DTYPE.get(dtype.kind, "other")
        if self._holds_only_strings:
            return "other"
        present = self.series.dropna().to_numpy(dtype=object)
        inferred = infer_dtype(present)
        if inferred in _KIND_OF_OBJECTS:
            return _KIND_OF_OBJECTS[inferred]
        return "number" if all(map(is_number, present)) else "other"

    @cached_property
    def is_text(self) -> bool:
        """Whether the cells are strings, numbers or not; or categorical; or of mixed types."""
        dtype = self.series.dtype
        if self._stored_kind != "other":
            return False
        if dtype != np.dtype(object):
            return self.is_categorical or isinstance(dtype, pd.StringDtype) or dtype.kind == "U"
        if self._holds_only_strings:
            return True
        types = set(map(type, self.series))
        if any(each is tuple or not issubclass(each, Hashable) for each in types):
            return False
        # A spreadsheet turns 1.2 into a date, and leaves the other numbers as they are.
        return any(issubclass(each, str) for each in types) or any(
            map(is_number, self.series.dropna())
        )

    @cached_property
    def _holds_only_strings(self) -> bool:
        return infer_dtype(self.series) == "string"

    @cached_property
    def is_empty(self) -> Bools:
        """The cells that pandas takes for missing. A hidden one is still there."""
        # Among objects, that is slow to tell, and their levels know it.
        is_known = self.is_text and self.hidden is None
        return self.levels.ids < 0 if is_known else self.series.isna().to_numpy()

    @property
    def is_categorical(self) -> bool:
        dtype = self.series.dtype
        is_arrow = isinstance(dtype, pd.ArrowDtype) and dtype.type is pd.CategoricalDtype.type
        return is_arrow or isinstance(dtype, pd.CategoricalDtype)

    @cached_property
    def levels(self) -> Levels:
        levels = Levels.of(self.series)
        return levels if self.hidden is None else levels.without(self.hidden)

    @cached_property
    def evidence(self) -> Evidence:
        """What the cells of a text column say about being numbers."""
        if len(self.series) > _SAMPLE and "levels" not in self.__dict__:
            some = Counter(self.series.array.take(_sampled(len(self.series))).tolist())
            words = [x for x in some if isinstance(x, str) and not is_placeholder(x)]
            count = sum(some[word] for word in words)
            if count >= _MANY_WORDS and not any(map(may_be_a_number, some)):
                count = count * len(self.series) // _SAMPLE
                return Evidence(words=count, some_words=frozenset(words[:MANY]))
        return Evidence.of(self.levels)

    @cached_property
    def reading(self) -> Reading:
        """How its text spells numbers, or else why it is not read as numbers."""
        return self.reading_of_cells() if self.may_spell_numbers else NOT_NUMERIC

    def reading_of_cells(self) -> Spelling | str:
        """The same even for categories."""
        return self.evidence.reading(self.label, self._decimal)

    @property
    def may_spell_numbers(self) -> bool:
        """Whether it is text that the user has not declared to be categories."""
        return self.is_text and not self.is_categorical

    @property
    def spelling(self) -> Spelling | None:
        return self.reading if isinstance(self.reading, Spelling) else None

    @property
    def dates(self) -> DateSpelling | None:
        """Text is read as dates only where a caller asks for `as_dates`."""
        reading = self.__dict__.get("reading")
        return reading if isinstance(reading, DateSpelling) else None

    @cached_property
    def as_dates(self) -> Self | None:
        """This text column read as dates, if most of its cells are."""
        if not self.is_text or self.dates:
            return None
        some = self.series.iloc[:: len(self.series) // _SAMPLE + 1].dropna()
        some = some if len(some) >= _SAMPLE_FOR_DATES else self.series.dropna()
        if not may_be_dates(some.iloc[:: len(some) // _SAMPLE_FOR_DATES + 1].to_numpy(object)):
            return None
        if not (found := DateSpelling.of(self.levels)):
            return None
        dated = self.with_reading(found[0])
        dated.level_dates = found[1]
        return dated

    @cached_property
    def level_dates(self) -> Parsed:
        assert self.dates is not None
        return self.dates.read(self.levels.values)

    def with_reading(self, reading: Reading) -> Self:
        """This text column read in another spelling, or for the given reason not as numbers."""
        if self.__dict__.get("reading") == reading:
            return self
        if reading not in self._others:
            other = type(self)(self.series, self.label, self.position)
            other.levels, other.reading, other.hidden = self.levels, reading, self.hidden
            self._others[reading] = other
        return self._others[reading]

    @property
    def as_text(self) -> Self:
        """This column with its cells as typed, even where they are numbers or dates."""
        return self.with_reading(NOT_NUMERIC) if self.spelling or self.dates else self

    @cached_property
    def placeholders(self) -> Bools:
        """The cells of text such as "?" or "n.a."."""
        if not self.is_text:
            return np.zeros(len(self.series), dtype=bool)
        levels = self.levels
        found = self._unread_levels if self.spelling or self.dates else levels.counts > 0
        found[found] = [is_placeholder(cell) for cell in levels.values[found]]
        cells: Bools = levels.per_row(found, False)
        return cells

    @cached_property
    def unread(self) -> Bools:
        """Among numbers or dates stored as text, the other cells, but for placeholders."""
        if not (self.spelling or self.dates):
            return np.zeros(len(self.series), dtype=bool)
        cells: Bools = self.levels.per_row(self._unread_levels, False)
        return cells & ~self.placeholders

    @property
    def _unread_levels(self) -> Bools:
        return self.level_dates.places < 0 if self.dates else np.isnan(self.level_numbers)

    @cached_property
    def level_numbers(self) -> Floats:
        assert self.spelling is not None
        return self.spelling.read(self.levels.values, self.levels.forms)

    @property
    def is_numbered_levels(self) -> bool:
        """Whether it is what `astype(str)` makes of repeated whole numbers, to mark categories."""
        return self.spelling is not None and self.spelling.numbers_levels

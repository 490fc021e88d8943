"""One column of the user's data, as float64 and back in its own type."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ..arrays import ROUNDING, Bools, Floats, Ints, as_float, is_number
from ..lazy import cached_property
from .dates import ISO, DateSpelling
from .evidence import NOT_NUMERIC
from .roles import Facts, Role, is_named_as_identifier, is_named_as_row_number
from .spelling import Spelling
from .stored import ColumnKind, StoredColumn
from .times import MICROSECONDS, as_times, decode_times, encode_time, microseconds, origin_amid

Rounding = Literal["nearest", "up", "down"]

# From here on, the allowance for rounding would swallow a difference of 1.
_FAR_FROM_ZERO = 2**47


class NotNumbers(TypeError):
    """A rule for numbers was given a column that holds none."""

    def __init__(self, message: str, reason: str = NOT_NUMERIC) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class ColumnType:
    """How cells became `values`. A fitted rule keeps it, to read new cells on the same scale."""

    kind: ColumnKind
    origin: int = 0
    spelling: Spelling | None = None
    dates: DateSpelling | None = None

    @property
    def counts_from_zero(self) -> bool:
        """Whether `values` are the numbers as typed, and not distances from some point."""
        return self.kind != "datetime" and not self.origin


class Column(StoredColumn):
    """A column as numbers, where it holds any. Conversions happen when first asked for."""

    @classmethod
    def empty(cls, count: int) -> "Column":
        """Missing cells that belong to no column of the table."""
        return cls(pd.Series(np.full(count, np.nan)), np.nan, -1)

    @property
    def blank(self) -> "Column":
        """A column without values in this one's place."""
        return Column(Column.empty(len(self.series)).series, self.label, self.position)

    @cached_property
    def kind(self) -> ColumnKind:
        """What the cells hold. Numbers stored as text are numbers; other text is "other"."""
        return "number" if self.spelling else "datetime" if self.dates else self._stored_kind

    @cached_property
    def role(self) -> Role:
        if not self.holds_numbers:
            return "other" if not self.is_text else "level" if self.is_category else "free text"
        if self.is_time:
            return "date" if self.kind == "datetime" else "duration"
        if self.kind == "boolean":
            return "flag"
        if is_named_as_identifier(self.label) and self.facts.whole:
            return "identifier"
        if is_named_as_row_number(self.label) and self.facts.is_running:
            return "identifier"
        return "flag" if self._holds_only_flags else "measure"

    @cached_property
    def facts(self) -> Facts:
        """Dask sets these to the facts of the whole column, where it holds a few of the rows."""
        present, unread = self.values[~self.missing] + self.origin, np.count_nonzero(self.unread)
        return Facts.of(present, len(self.values), int(unread))

    @property
    def filled(self) -> tuple[int, int]:
        """How many cells have a value, and how many there are."""
        if facts := vars(self).get("facts"):
            return facts.present, facts.rows
        return len(self.missing) - int(np.count_nonzero(self.missing)), len(self.missing)

    @cached_property
    def is_category(self) -> bool:
        """Whether it is text or categorical with repeated levels, boolean, or 0 and 1."""
        if not self.holds_numbers:
            return self.is_text and self.levels.are_repeated
        return not self.is_time and self._holds_only_flags and self.facts.has_both_flags

    @property
    def is_constant(self) -> bool:
        """Whether the cells that are present have one value."""
        if not self.holds_numbers:
            return bool(self.series.nunique() == 1)
        return bool(np.fmin.reduce(self.values) == np.fmax.reduce(self.values))

    @property
    def is_key(self) -> bool:
        """Whether it is an identifier that several rows share, as the visits of one person do."""
        return self.role == "identifier" and self.levels.are_repeated

    @property
    def _holds_only_flags(self) -> bool:
        # A look at the first cells spares most columns the count of their facts.
        first = self.values[:64].tolist()
        return all(cell != cell or cell in (0, 1) for cell in first) and self.facts.only_flags

    @cached_property
    def is_integer(self) -> bool:
        """Whether `clip` keeps to whole numbers."""
        return self.series.dtype.kind in "iub"

    def taken_for_integers(self, is_integer: bool) -> "Column":
        return self if is_integer == self.is_integer else self._with([], is_integer=is_integer)

    @property
    def is_time(self) -> bool:
        return self.kind in ("timedelta", "datetime")

    @property
    def holds_numbers(self) -> bool:
        """Whether it has `values`, as numbers, booleans and times do."""
        return self.kind != "other"

    @property
    def holds_words(self) -> bool:
        """Whether it is text that is read as neither numbers nor dates."""
        return self.is_text and not self.holds_numbers

    @property
    def type(self) -> ColumnType:
        return ColumnType(self.kind, self.origin, self.spelling, self.dates)

    def read_as(self, learned: ColumnType) -> "Column":
        """This column on the scale that a rule was fitted on. It must hold the same kind."""
        if self.is_text and (column := self._spelled_as(learned)) is not self:
            return column.counted_from(learned.origin).taken_for_integers(self.is_integer)
        if learned.kind != "other":
            self.require_numbers()
        has_times = self.is_time or learned.kind in ("timedelta", "datetime")
        if has_times and self.kind != learned.kind and not self.missing.all():
            raise TypeError(
                f"The rule was fitted on {learned.kind}s, but {self.name!r} now holds "
                f"{self.kind}s. Convert the column, or fit again."
            )
        return self.counted_from(learned.origin)

    def can_be_read_as(self, learned: ColumnType) -> bool:
        try:
            self.read_as(learned)
        except TypeError:
            return False
        return self.is_text or self.holds_numbers

    def _spelled_as(self, learned: ColumnType) -> "Column":
        if learned.spelling:
            return self.with_reading(learned.spelling)
        if learned.kind == "datetime":
            return self.with_reading(learned.dates or self.dates or ISO)
        if learned.kind == "other":
            return self.as_text
        # One word turns a batch of numbers into text, even a batch of one row.
        is_plain = learned.kind == "number" and not self.spelling and not self.is_categorical
        return self.with_reading(Spelling()) if is_plain else self

    @property
    def absolute(self) -> "Column":
        """This column with its `values` counted from zero, as logarithms and scalers need."""
        return self.counted_from(0)

    def convert(self, values: Any, source: ColumnType) -> Any:
        """Values from the scale of another column to this one's."""
        return values if source.origin == self.origin else values + (source.origin - self.origin)

    @cached_property
    def origin(self) -> int:
        """What `values` count from, so that huge integers and datetimes keep their last digits."""
        if self.kind == "datetime":
            return origin_amid(self.times)
        if self.series.dtype.kind not in "iu" or not len(self.series):
            return 0
        first = self.series.array[0]
        if not pd.isna(first) and abs(int(first)) < _FAR_FROM_ZERO:
            return 0
        low, high = self.series.min(), self.series.max()
        if pd.isna(low) or (low < _FAR_FROM_ZERO and high > -_FAR_FROM_ZERO):
            return 0
        return int(low if low > 0 else high)

    def counted_from(self, origin: int) -> "Column":
        """This column with its `values` counted from another origin."""
        return self if origin == self.origin else self._with(["values", "_whole"], origin=origin)

    def hiding(self, rows: Ints) -> "Column":
        """This column with more of its cells missing. Nothing is parsed again."""
        cells = np.zeros(len(self.series), dtype=bool)
        cells[rows] = True
        hidden = cells if self.hidden is None else cells | self.hidden
        if self.holds_numbers:
            new: Any = {"values": np.where(cells, np.nan, self.values)}
        else:
            new = {"levels": self.levels.without(cells)}
        stale = ["as_dates", "missing", "facts", "role", "is_category", "placeholders"]
        return self._with(stale, hidden=hidden, _whole=self.whole, **new)

    def afresh_without(self, hidden: Bools) -> "Column":
        """As `hiding`, but the other cells alone decide how the column is read."""
        other = Column(self.series, self.label, self.position, self._decimal)
        other.hidden = hidden if self.hidden is None else hidden | self.hidden
        return other

    @property
    def whole(self) -> "Column":
        """This column with no cell hidden."""
        return self if self.hidden is None else self._whole

    @cached_property
    def _whole(self) -> "Column":
        return Column(self.series, self.label, self.position).read_as(self.type)

    def _with(self, stale: list[str], **new: Any) -> "Column":
        other = Column(self.series, self.label, self.position)
        kept = {name: part for name, part in vars(self).items() if name not in (*stale, "_others")}
        vars(other).update(kept | new)
        return other

    @cached_property
    def values(self) -> Floats:
        """The cells as float64, NaN where missing. This may be the user's memory: never write."""
        self.require_numbers()
        values = self._as_floats()
        return values if self.hidden is None else np.where(self.hidden, np.nan, values)

    def _as_floats(self) -> Floats:
        if self.is_time:
            return microseconds(self.times, self.origin)
        if self.origin:
            return self._less_origin()
        if self.spelling:
            return np.asarray(self.levels.per_row(self.level_numbers, np.nan))
        dtype = self.series.dtype
        if isinstance(dtype, np.dtype) and dtype.kind != "O":
            return np.asarray(self.series.to_numpy(), dtype=np.float64)
        if dtype.kind != "O":
            return self.series.to_numpy(dtype=np.float64, na_value=np.nan)
        cells = self.series.astype(object).to_numpy(na_value=np.nan)
        try:
            return cells.astype(np.float64)
        except OverflowError:
            return np.array(list(map(as_float, cells)))

    @cached_property
    def missing(self) -> Bools:
        if self.holds_numbers:
            return np.isnan(self.values)
        return self.is_empty if self.hidden is None else self.levels.ids < 0

    @property
    def usable(self) -> Bools:
        """The cells that are present, and finite if they are numbers."""
        return ~self.missing if self.kind == "other" else np.isfinite(self.values)

    @cached_property
    def times(self) -> Any:
        """A time column as a DatetimeIndex or TimedeltaIndex."""
        if self.dates:
            return self.level_dates.times.take(self.levels.ids, allow_fill=True, fill_value=pd.NaT)
        return as_times(self.series, self.kind)

    @property
    def holds_dates(self) -> bool:
        """Whether the cells are calendar days, without a time of day."""
        dtype = self.series.dtype
        if self.dates:
            return not self.dates.has_time_of_day
        return str(dtype).startswith("date3") or (
            dtype.kind == "O" and infer_dtype(self.series) == "date"
        )

    @property
    def tick(self) -> float:
        """The resolution of a time column, on the scale of `values`."""
        return MICROSECONDS[self._time_unit]

    @property
    def _time_unit(self) -> str:
        return "D" if self.holds_dates else str(self.times.unit)

    @cached_property
    def precision(self) -> Any:
        """The NumPy float type in which the cells were rounded."""
        dtype = self.series.dtype
        stored = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype))
        return stored if dtype.kind == "f" else np.dtype(np.float64)

    @property
    def noise(self) -> float:
        """The relative difference that rounding alone can cause in this column."""
        return max(ROUNDING, 1.5 * float(np.finfo(self.precision).eps))

    def require_numbers(self) -> None:
        if self.kind == "other":
            subject = "The Series" if self.label is None else f"Column {self.label!r}"
            why = "" if self.reading == NOT_NUMERIC else f" ({self.reading})"
            raise NotNumbers(
                f"{subject} holds {self.series.dtype} values, not numbers{why}. Convert it with "
                "pd.to_numeric, pd.to_datetime or pd.to_timedelta, or leave it out.",
                str(self.reading),
            )

    def encode(self, value: Any, option: str) -> float:
        """One value of this column's kind, on the scale of `values`."""
        self.require_numbers()
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return np.nan
        if self.is_time:
            return encode_time(
                value, self.times, self.origin, f"{option}={value!r} does not suit {self.name!r}"
            )
        if not is_number(value):
            raise TypeError(f"{option}={value!r} is no number, but {self.name!r} holds numbers.")
        if isinstance(value, Integral):
            value = int(value)
        with np.errstate(over="ignore"):
            return float(value - self.origin if self.origin else self.precision.type(value))

    def encode_distance(self, value: Any, option: str) -> float:
        """A distance between two cells, on the scale of `values`."""
        if value == 0:
            return 0.0
        if is_number(value) == self.is_time:
            wanted = "a span such as '1h'" if self.is_time else "a number"
            raise TypeError(f"{option}={value!r} does not suit {self.name!r}: give {wanted}.")
        return pd.Timedelta(value) / pd.Timedelta(1, "us") if self.is_time else float(value)

    def decode(self, values: Floats, rounding: Rounding = "nearest") -> Any:
        """Values on the scale of `values` as numbers, timedeltas or datetimes."""
        if self.is_time:
            return decode_times(
                round_whole(values / self.tick, rounding), self._time_unit, self.times, self.origin
            )
        if not self.origin:
            return values
        whole = round_whole(values, rounding)
        return np.array(
            [self.origin + int(cell) if np.isfinite(cell) else cell for cell in whole], dtype=object
        )

    def _less_origin(self) -> Floats:
        if self.series.dtype.kind not in "iu":
            return self.counted_from(0).values - float(self.origin)
        missing = self.series.isna().to_numpy()
        whole = self.series.to_numpy(f"{self.series.dtype.kind}8", na_value=0)
        # In two halves, each difference is exact and none can overflow.
        (high, low), (origin_high, origin_low) = np.divmod(whole, 2**32), divmod(self.origin, 2**32)
        values = (high - float(origin_high)) * 2**32 + (low - float(origin_low))
        return np.where(missing, np.nan, values)


def round_whole(values: Floats, rounding: Rounding) -> Floats:
    """Round in a direction, except values that are whole but for rounding."""
    rounded = {"nearest": np.rint, "up": np.ceil, "down": np.floor}[rounding](values)
    return np.where(np.abs(values - np.rint(values)) < 1e-9, np.rint(values), rounded)


def series_of(cells: Any) -> pd.Series:
    """In the dtype that pandas infers, or as objects where that cannot hold them."""
    try:
        return pd.Series(cells)
    except (UnicodeEncodeError, OverflowError):
        return pd.Series(cells, dtype=object)


def join_cells(parts: Sequence[Any]) -> pd.Series:
    """Cells of several columns one after another; as objects where their types differ."""
    pieces = list(map(series_of, parts)) or [pd.Series([], dtype=float)]
    if len({piece.dtype for piece in pieces}) > 1:
        pieces = [piece.astype(object) for piece in pieces]
    return pd.concat(pieces, ignore_index=True)

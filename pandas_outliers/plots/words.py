"""Numbers, cells and rows as text, written the same way throughout a figure."""

import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..table import Column, Table

# A value with two decimals, or up to this many digits, was probably typed so and is shown so.
_TYPED_DIGITS = 5
_YEARS = (1700, 2200)
_GLANCE = 1000
# Enough points to place an axis or bins.
SAMPLED_POINTS = 20_000


def has_levels(column: Column) -> bool:
    return column.kind == "boolean" or not column.holds_numbers


def short(text: object, longest: int = 40) -> str:
    """Text on one line, with its middle left out if it is long."""
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in " ".join(str(text).split()))
    if len(line) <= longest:
        return line
    return f"{line[: longest * 2 // 3]}…{line[-(longest // 3 - 1) :]}"


def level(cell: object, longest: int = 28) -> str:
    """A category, in quotes and with visible spaces where spacing is all that sets it apart."""
    text = str(cell)
    if text and text == " ".join(text.split()):
        return short(text, longest)
    marked = re.sub(r"^\s+|\s+$|\s{2,}|[^\S ]", lambda spaces: "·" * len(spaces[0]), text)
    return f'"{short(marked, longest)}"'


def difference(cell: object, other: object, longest: int = 28) -> tuple[str, str]:
    """Two levels, both cut to the stretch where they first differ if they are long."""
    texts = str(cell), str(other)
    if max(map(len, texts)) <= longest:
        return level(cell), level(other)
    same = next((i for i, (a, b) in enumerate(zip_longest(*texts)) if a != b), 0)
    start = max(same - longest // 2, 0)
    end = start + longest - 2
    first, second = ("…" * (start > 0) + t[start:end] + "…" * (len(t) > end) for t in texts)
    return level(first), level(second)


def number(value: float, grouped: bool = True) -> str:
    return f"{value + 0.0:{',' if grouped else ''}.15g}"


def rounded(value: float, spread: float = np.inf) -> float:
    """A value without the digits that say nothing beside others of this spread."""
    if not np.isfinite(value) or value == float(f"{value:.{_TYPED_DIGITS}g}"):
        return value
    if abs(value) >= 1e15:
        # Rounding up could pass the largest float.
        unit = 10.0 ** (int(np.log10(abs(value))) - 3)
        return float(f"{int(value / unit) * unit:.3e}")
    if value == round(value, 2):
        return value
    finest = min(abs(value), spread if spread > 0 else np.inf) / 100
    return round(value, max(0, -int(np.floor(np.log10(finest)))))


def glance(values: Floats) -> Floats:
    """Some of the finite values, from all over the column."""
    some = values[:: len(values) // _GLANCE + 1]
    return some[np.isfinite(some)]


def are_years(values: Floats) -> bool:
    some = glance(values)
    fitting = (some >= _YEARS[0]) & (some <= _YEARS[1]) & (some % 1 == 0)
    return bool(fitting.sum() > 0.8 * len(some))


def moment(time: Any, with_clock: bool = True) -> str:
    """A time as its own clock shows it, down to the minute or to its last digit."""
    text = str(time.tz_localize(None))
    if not with_clock:
        return text.removesuffix(" 00:00:00")
    return text.rstrip("0") if "." in text else text.removesuffix(":00")


def cells(column: Column) -> Callable[[int], str]:
    """From a row's position to its cell as text."""
    if has_levels(column):
        return lambda row: level(column.series.iloc[row])
    write = writer(column)
    return lambda row: write(column.values[row])


def writer(column: Column) -> Callable[[float], str]:
    """From a value on the scale of a column of numbers or times to text."""
    some = glance(column.values)
    with_clock = False
    if column.kind == "datetime":
        clock = column.decode(some).tz_localize(None)
        with_clock = bool((clock != clock.normalize()).any())
    spread = float(np.ptp(np.quantile(some, [0.25, 0.75]))) if len(some) else np.inf
    grouped = not are_years(some)

    def text(value: float) -> str:
        cell = column.decode(np.array([value]))[0]
        if pd.isna(cell):
            return "missing"
        if column.kind == "datetime":
            return moment(cell, with_clock)
        if column.kind == "timedelta":
            return str(cell).removeprefix("0 days ").removesuffix(" 00:00:00")
        if isinstance(cell, int):
            return f"{cell:,}"
        # Through text, 0.1 as float32 stays 0.1.
        return number(rounded(float(str(column.precision.type(cell))), spread), grouped)

    return text


def quantity(name: str, values: Floats) -> Callable[[int], str]:
    """From a position to a computed value, such as "score 4.21"."""
    return lambda i: f"{name} {number(rounded(float(values[i])))}"


def rows(table: Table) -> Callable[[int], str]:
    """From a row's position to its time, or else its label."""
    source = table.timeline.source
    time = cells(source) if source is not None and source.is_time else None

    def name(row: int) -> str:
        if time and source is not None and not source.missing[row]:
            return time(row)
        label = table.data.index[row]
        text = short(", ".join(map(str, label)) if isinstance(label, tuple) else label, 25)
        # A bare number would read as a value.
        return text if any(c.isalpha() for c in text) else f"row {text}"

    return name


def commonest(column: Column, positions: Ints) -> str:
    """The most frequent of some cells, as typed."""
    tally = pd.Series(column.series.iloc[positions].astype(str)).value_counts()
    return f'"{short(tally.index[0], 20)}"' + (" and others" if len(tally) > 1 else "")

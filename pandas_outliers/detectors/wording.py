"""Cells and figures as they are written in a reason."""

import math
import re
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, pick
from ..profile.sides import FEWEST_FOR_A_SIGN
from ..table import Column, Groups

# The source of an expected value, in the reasons of rules that look along time.
NEARBY = "nearby values are"
_LONGEST_QUOTE = 60
_STRAY_SPACE = re.compile(r"\s{2,}|^\s|\s$|[\xa0\u2000-\u200b\u202f\u3000\ufeff]")


def cells_of(column: Column, rows: Ints) -> Any:
    """Cells as plain numbers or times, or else as they are."""
    if not column.holds_numbers:
        return column.series.iloc[rows].to_numpy(dtype=object)
    values = column.values[rows]
    if column.spelling and np.isnan(values).any():
        return np.where(np.isnan(values), cells_of(column.as_text, rows), values)
    if column.precision.itemsize < 8:
        # 0.1 as float32 should read 0.1, not 0.10000000149.
        values = values.astype(column.precision).astype(str).astype(float)
    return column.decode(values)


def values_of(column: Column, rows: Ints) -> list[str]:
    """Cells as text."""
    return [text(cell, 6) for cell in cells_of(column, rows).tolist()]


def decoded(column: Column, values: Any, rows: Ints | None = None) -> Any:
    """Values of a result in the column's own type: those for `rows`, missing if there are none."""
    if rows is not None:
        values = np.full(len(rows), np.nan) if values is None else pick(values, rows)
    return column.decode(values) if column.holds_numbers else values


def held_by(column: Column, guesses: Any) -> Any:
    """A model's guesses, as whole numbers and not below zero where the column's values are so."""
    if guesses is None or column.kind not in ("number", "boolean") or column.origin:
        return guesses
    has_no_negatives = column.facts.lowest >= 0 and column.facts.present >= FEWEST_FOR_A_SIGN
    guesses = np.maximum(guesses, 0) if has_no_negatives else guesses
    return np.rint(guesses) + 0.0 if column.is_integer else guesses


def decoded_bounds(column: Column, pair: tuple[Floats, Floats]) -> tuple[Any, Any]:
    """Bounds in the column's own type, missing where there is none."""
    lower, upper = (np.where(np.isinf(bound), np.nan, bound) for bound in pair)
    return column.decode(lower, "up"), column.decode(upper, "down")


def figures(
    column: Column, rows: Ints, expected: Any, bounds: tuple[Floats, Floats]
) -> list[list[str]]:
    """For each row, its value, expected value, lower and upper bound as text; "" for none."""
    ends = decoded_bounds(column, (pick(bounds[0], rows), pick(bounds[1], rows)))
    arrays = cells_of(column, rows), decoded(column, expected, rows), *ends
    return [distinctly(*cells) for cells in zip(*(a.tolist() for a in arrays), strict=True)]


def compared(name: str, basis: str, value: str, expected: str, lower: str, upper: str) -> str:
    """The reason for a cell with bounds of its own. `basis` is like "nearby values are"."""
    if not (lower or upper):
        return f"{name} is {value}, which is not finite"
    return f"{name} is {value}; {basis} about {expected} ({_range(lower, upper)})"


def for_group(groups: Groups | None, row: int) -> str:
    """Such as " for cut Ideal", or nothing where there are no groups."""
    if groups is None or groups.ids is None:
        return ""
    return f" for {groups.keys.describe(groups.ids[row])}"


def _range(lower: str, upper: str) -> str:
    if lower and upper:
        return f"{lower} to {upper}"
    return f"at least {lower}" if lower else f"at most {upper}"


def distinctly(value: Any, *others: Any) -> list[str]:
    """A value and the figures beside it, with enough digits to tell them all apart."""
    figures = (value, *others)
    wanted = len({cell for cell in figures if isinstance(cell, float) and cell == cell})
    digits = 3
    while (
        digits < 17
        and len({text(c, digits) for c in figures if isinstance(c, float)} - {""}) < wanted
    ):
        digits += 1
    return [text(value, max(digits, 6)), *(text(cell, digits) for cell in others)]


def text(cell: Any, digits: int) -> str:
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    if isinstance(cell, int) and abs(cell) > 1e40:
        return f"{Decimal(cell):.{digits}g}"
    if not isinstance(cell, float) or math.isinf(cell):
        return str(cell)
    if not 10 ** (digits - 1) <= abs(cell) < 1e15 and (abs(cell) < 1e4 or abs(cell) >= 1e15):
        return f"{cell:.{digits}g}"
    # Four digits go without a comma, so that years read as years.
    decimals = max(digits - len(f"{abs(cell):.0f}"), 0)
    written = f"{cell:{',' if abs(cell) >= 1e4 else ''}.{decimals}f}"
    return written.rstrip("0").rstrip(".") if decimals else written


def row_label(label: Any) -> str:
    return text(label, 15).removesuffix(" 00:00:00")


def quoted(cell: Any) -> str:
    words = from_stray_space(text(cell, 15), _LONGEST_QUOTE)
    return f'"{words}"' if len(words) <= _LONGEST_QUOTE else f'"{words[: _LONGEST_QUOTE - 3]}..."'


def from_stray_space(words: str, most: int) -> str:
    """Without the start of a long text, if its stray white space would otherwise be cut off."""
    stray = _STRAY_SPACE.search(words) if len(words) > most else None
    return (
        f"…{words[stray.start() - most // 2 :]}"
        if stray and stray.end() > most - 3 and stray.start() > most // 2
        else words
    )


def with_visible_spaces(words: str) -> str:
    """With ␣ for white space at an end, doubled or of a special sort."""
    return _STRAY_SPACE.sub(lambda found: "␣" * len(found[0]), words)


def shortened(words: str, most: int) -> str:
    return words if len(words) <= most else words[: most - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def slip(repaired: float, typed: float) -> str:
    if (repaired < 0) != (typed < 0):
        return "a wrong sign"
    power = math.log10(repaired / typed)
    is_power = round(power) and abs(power - round(power)) < 1e-6
    return "a slipped decimal point" if is_power else "two digits in the wrong order"

"""Reads the table that `bounds()` writes, also after a trip through a file and an editor."""

import re
from collections.abc import Hashable
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, take_or_nan
from ...errors import listed, nearest
from ...stats.fence import Fence, FenceOptions
from ...table import Column, Table
from ...table.groups import Keys, distinct_keys
from ..wording import plain
from .base import KnownFence

FIELDS = ("column", "lower", "upper")
# Text that pd.read_csv turns into a missing value, and that is a likely group key too.
_READ_AS_MISSING = {"", "NA", "N/A", "n/a", "None", "null", "NULL", "nan", "NaN", "<NA>"}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class BoundsTable:
    """Labels and keys must match the data's exactly, though a file may have turned them to text."""

    def __init__(self, bounds: Any) -> None:
        if not isinstance(bounds, pd.DataFrame):
            raise TypeError(
                "bounds= takes a pandas table from bounds(). Read a file with pd.read_csv, and "
                "compute() a Dask table."
            )
        self._lines = _tidy(bounds)
        self._key_names = {str(name): name for name in self._lines if name not in FIELDS}

    def grouped(self, table: Table) -> Table:
        """The table, grouped by the keys that the bounds have."""
        if not self._key_names:
            return table
        if table.request.by is None:
            labels = [*table.data.index.names, *([] if table.is_series else table.labels)]
            by_text = {str(label): label for label in labels}
            for name in self._key_names.keys() - by_text:
                match = nearest(name, by_text)
                raise ValueError(
                    f"bounds= has the extra column {name!r}, which would be a group key, but the "
                    "data has no such column. "
                    + (f"Did you mean {match!r}?" if match else "Drop it, or give the keys in by=.")
                )
            return table.with_request(by=tuple(by_text[name] for name in self._key_names))
        names = [str(name) for name in table.groups.keys.names]
        if sorted(names) != sorted(self._key_names):
            raise ValueError(
                f"bounds= is grouped by {listed(self._key_names)}, but by= gives {listed(names)}. "
                "Leave by= out."
            )
        return table

    def read(self, table: Table) -> tuple[Keys, dict[Hashable, KnownFence]]:
        """The groups that have lines, and the bounds of each column that the table has."""
        groups: Ints = np.zeros(len(self._lines), dtype=np.intp)
        keys = Keys([], [])
        if self._key_names:
            names, seen = table.groups.keys.names, table.groups.keys.values
            cells = (self._lines[self._key_names[str(name)]] for name in names)
            groups, keys = distinct_keys(names, list(map(_read_keys, names, cells, seen)))
        ids, labels = pd.factorize(self._lines["column"], use_na_sentinel=False)
        found = [_find_column(table, label, list(labels)) for label in labels]
        positions = np.array([-1 if column is None else column.position for column in found])[ids]
        if not (positions >= 0).any():
            raise KeyError(f"The data has none of the columns in bounds=: [{listed(labels)}].")
        columns = (table.columns[position] for position in pd.unique(positions[positions >= 0]))
        return keys, {
            column.label: self._read(
                column, np.flatnonzero(positions == column.position), groups, keys
            )
            for column in columns
        }

    def _read(self, column: Column, lines: Ints, groups: Ints, keys: Keys) -> KnownFence:
        if len(np.unique(groups[lines])) < len(lines):
            raise ValueError(
                f"bounds= has duplicate lines for {column.label!r} within one group. Keep one "
                "line each. Bounds that move from row to row cannot be reused."
            )
        lower, upper = (_limits(column, self._lines[side].iloc[lines], side) for side in FIELDS[1:])
        if (lower > upper).any():
            raise ValueError(f"bounds= has lower above upper for {column.label!r}. Swap them.")
        # A line with neither bound is a group that could not be judged.
        is_empty = np.isnan(lower) & np.isnan(upper)
        lower[np.isnan(lower) & ~is_empty], upper[np.isnan(upper) & ~is_empty] = -np.inf, np.inf
        line_of_group = np.full(len(keys), -1)
        line_of_group[groups[lines]] = np.arange(len(lines))
        fence = Fence.between(take_or_nan(lower, line_of_group), take_or_nan(upper, line_of_group))
        return fence, FenceOptions(column.type, column.noise, from_text=True)


def _tidy(bounds: pd.DataFrame) -> pd.DataFrame:
    def heading(name: Any) -> Any:
        return plain(name) if plain(name) in FIELDS and plain(name) not in bounds else name

    lines = pd.DataFrame(bounds)
    lines = lines.reset_index(drop=None in lines.index.names).rename(columns=heading)
    if "column" not in lines or not ("lower" in lines or "upper" in lines):
        raise ValueError(
            f"bounds= needs the columns 'column', 'lower' and 'upper', but has {listed(lines)}. "
            "If it comes from a file, check the separator and the header line."
        )
    if not lines.columns.is_unique:
        raise ValueError("bounds= has duplicate column names. Keep one of each.")
    saved_index = [name for name in lines if re.fullmatch(r"Unnamed: \d+", str(name))]
    lines = lines.drop(columns=saved_index)
    # Blank lines go, but one that is all there is stands for an unnamed Series without bounds.
    lines = lines.dropna(how="all") if len(lines) > 1 else lines
    for side in FIELDS[1:]:
        if side not in lines:
            lines[side] = np.nan
    lines["column"] = [tuple(x) if isinstance(x, np.ndarray | list) else x for x in lines["column"]]
    return lines


def _find_column(table: Table, label: Any, labels: list[Any]) -> Column | None:
    if table.stands_for([None if pd.isna(each) is True else each for each in labels]):
        return table.columns[0]
    if pd.api.types.is_scalar(label) and pd.isna(label):
        raise ValueError("bounds= has a line with no column name. Fill it in, or remove the line.")
    if table.has(label):
        return table.column(label)
    # A file keeps a label's text, not its type.
    matches = [column for column in table.columns if str(column.label) == str(label)]
    if len(matches) > 1:
        raise ValueError(f"The column {label!r} in bounds= is ambiguous: the data has several.")
    named = {str(each) for each in labels}
    unclaimed = {plain(c.label): c.label for c in table.columns if str(c.label) not in named}
    if not matches and (close := get_close_matches(plain(label), unclaimed, n=1, cutoff=0.8)):
        raise KeyError(
            f"bounds= names {label!r}, which the data lacks. Did you mean "
            f"{unclaimed[close[0]]!r}? If not, remove its lines."
        )
    return matches[0] if matches else None


def _limits(column: Column, cells: pd.Series, side: str) -> Floats:
    return np.array([column.encode(_parse(column, cell, side), side) for cell in cells], float)


def _parse(column: Column, cell: Any, side: str) -> Any:
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    if text in _READ_AS_MISSING or text == "NaT":
        return None
    if column.kind == "datetime" and _ISO_DATE.match(text):
        return text
    if column.kind == "timedelta" and re.search(r"[a-z:]|^-?P", text):
        return text
    if not column.is_time and re.fullmatch(r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|inf)", text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    example = {"datetime": "2024-01-31", "timedelta": "2 days 03:00:00"}.get(column.kind, "1234.5")
    raise ValueError(
        f"bounds= has {side}={cell!r} for {column.label!r}, which is ambiguous or no value. "
        f"Write it like {example}."
    )


def _read_keys(name: Hashable, keys: pd.Series, in_data: pd.Index) -> pd.Index:
    seen = set(in_data)
    if keys.hasnans and (lost := (_READ_AS_MISSING & seen) - set(keys)):
        raise ValueError(
            f"The group key {name!r} has the value {min(lost)!r}, which bounds= holds as missing. "
            "Read the file with keep_default_na=False, na_values=['']."
        )
    texts = keys.dropna()
    if not len(texts) or not all(isinstance(key, str) for key in texts):
        as_given: pd.Index = pd.Index(keys, tupleize_cols=False)
        return as_given
    # A file keeps a key's text, not its type.
    kind = getattr(in_data, "categories", in_data).dtype.kind
    if kind == "m":
        return pd.Index(pd.to_timedelta(keys))
    if kind == "M" and all(map(_ISO_DATE.match, texts)):
        has_zone = pd.Timestamp(texts.iloc[0]).tz is not None
        return pd.Index(pd.to_datetime(keys, format="ISO8601", utc=has_zone))
    by_text = {str(key): key for key in seen if not isinstance(key, str)}
    typed = [key if key in seen else by_text.get(key, key) for key in keys]
    return pd.Index(typed, dtype=object, tupleize_cols=False)

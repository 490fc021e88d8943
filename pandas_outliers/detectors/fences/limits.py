"""Limits that the caller gives: as values, or as the table that `bounds()` writes."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, take_or_nan
from ...errors import listed, nearest, plain
from ...lazy import cached_property
from ...stats.fence import Fence, FenceOptions
from ...table import Column, Table, select
from ...table.groups import Keys, distinct_keys
from ...table.lines import ISO_DATE, READ_AS_MISSING, read_lines
from ..base import Fitted, Rule, Tags
from ..check import ColumnCheck
from ..detection import Detection
from ..findings import Findings
from .base import KnownFence, beyond

FIELDS = ("column", "lower", "upper")


class BoundsTable:
    """Labels and keys must match the data's, though a file may have padded them or made text."""

    def __init__(self, bounds: Any, table: Table) -> None:
        self._lines = _tidy(bounds, table)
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
            headings = (self._key_names[str(name)] for name in names)
            cells = map(self._unpadded, headings, seen)
            groups, keys = distinct_keys(names, list(map(_read_keys, names, cells, seen)))
        named = self._unpadded("column", table.labels)
        ids, labels = pd.factorize(named, use_na_sentinel=False)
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

    @cached_property
    def _stripped(self) -> pd.DataFrame:
        """The labels and keys of each line, without white space around them."""
        lines = self._lines[["column", *self._key_names.values()]].astype(object)
        return lines.map(lambda cell: cell.strip() or None if isinstance(cell, str) else cell)

    def _unpadded(self, heading: Any, in_data: pd.Index) -> pd.Series:
        """White space around a cell counts only where the data has it, or it tells lines apart."""
        cells: pd.Series = self._lines[heading]
        known = set(in_data)
        is_padded = np.array(
            [isinstance(x, str) and x != x.strip() and x not in known for x in cells], bool
        )
        if is_padded.any():
            is_padded &= ~self._stripped.duplicated(keep=False).to_numpy()
        return (
            cells.astype(object).mask(is_padded, self._stripped[heading])
            if is_padded.any()
            else cells
        )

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


def _tidy(bounds: Any, table: Table) -> pd.DataFrame:
    lines = read_lines(
        bounds, "bounds", FIELDS, table.has, [*table.labels, *table.data.index.names]
    )
    if not ("lower" in lines or "upper" in lines):
        raise ValueError(f"bounds= needs a column 'lower' or 'upper', but has {listed(lines)}.")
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
    if text in READ_AS_MISSING or text == "NaT":
        return None
    if column.kind == "datetime" and ISO_DATE.match(text):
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
    if keys.hasnans and (lost := (READ_AS_MISSING & seen) - set(keys)):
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
    if kind == "M" and all(map(ISO_DATE.match, texts)):
        has_zone = pd.Timestamp(texts.iloc[0]).tz is not None
        return pd.Index(pd.to_datetime(keys, format="ISO8601", utc=has_zone))
    by_text = {str(key): key for key in seen if not isinstance(key, str)}
    typed = [key if key in seen else by_text.get(key, key) for key in keys]
    return pd.Index(typed, dtype=object, tupleize_cols=False)


@dataclass(frozen=True, kw_only=True)
class Limits(ColumnCheck[KnownFence]):
    name = "limits"

    # Each is None, one value for all columns, or a mapping by column.
    lower: Any = None
    upper: Any = None
    bounds: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self._sides) == (self.bounds is not None):
            raise TypeError("limits takes lower=, upper= or both; or else a table as bounds=.")
        if any(pd.api.types.is_scalar(side) and pd.isna(side) for side in self._sides.values()):
            raise ValueError("A limit is NaN. Give a value, or leave that side out.")

    @property
    def tags(self) -> Tags:
        return Tags(kind="out of range", learns_from="nothing")

    def run(self, table: Table) -> tuple[Rule, Detection]:
        fitted, table = self._read(table)
        return fitted, fitted.detect(table)

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        detection = super().judge(fitted, table)
        named = detection.selection.named or self.bounds is None
        return replace(detection, selection=replace(detection.selection, named=named))

    def find_in(self, state: KnownFence, column: Column, table: Table, places: Ints) -> Findings:
        fence, options = state[0].take(places), state[1].for_column(column)
        found = beyond(fence, column, options, self.name, self.tags.kind, table.groups)
        return found.changed(trusted=lambda found: found.per_flag(True))

    @property
    def _sides(self) -> dict[str, Any]:
        sides = {"lower": self.lower, "upper": self.upper}.items()
        return {k: dict(v) if isinstance(v, pd.Series) else v for k, v in sides if v is not None}

    def _read(self, table: Table) -> tuple[Fitted, Table]:
        """The limits of each column, and the table with the groups that they are for."""
        if self.bounds is not None:
            lines = BoundsTable(self.bounds, table)
            table = lines.grouped(table)
            keys, known = lines.read(table)
            return Fitted(self, known, keys, list(known)), table
        sides = self._sides
        mapped = {k: table.by_position(v, k) for k, v in sides.items() if isinstance(v, Mapping)}
        scalars = {k: v for k, v in sides.items() if k not in mapped}
        positions = {position for values in mapped.values() for position in values}
        known = {
            c.label: _known(c, scalars | {k: v.get(c.position) for k, v in mapped.items()})
            for c in _columns(table, positions, scalars)
        }
        return Fitted(self, known, Keys([], []), list(known)), table


def _columns(table: Table, mapped: set[int], scalars: Mapping[str, Any]) -> list[Column]:
    in_mappings = [table.columns[position] for position in sorted(mapped)]
    if not table.is_series and table.request.columns is None:
        if scalars or not mapped:
            keywords = "".join(f", {name}={value!r}" for name, value in scalars.items())
            raise ValueError(
                f"One limit rarely suits every column. Name the columns, as in columns=['price']"
                f"{keywords}, or give a mapping: upper={{'price': 100}}."
            )
        return in_mappings
    columns = select(table, "cells").columns
    if unused := mapped - {column.position for column in columns} - table.excluded:
        raise ValueError(
            f"There is a limit for {table.labels[min(unused)]!r}, which columns= leaves out. Name "
            "it there too, or remove its limit."
        )
    return columns if scalars else in_mappings


def _known(column: Column, given: Mapping[str, Any]) -> KnownFence:
    def limit(side: str, otherwise: float) -> float:
        encoded = column.encode(given.get(side), side)
        return otherwise if np.isnan(encoded) else encoded

    lower, upper = limit("lower", -np.inf), limit("upper", np.inf)
    if lower > upper:
        raise ValueError(f"lower is above upper for {column.name!r}. Swap them.")
    fence = Fence.between(np.array([lower]), np.array([upper]))
    return fence, FenceOptions(column.type, noise=0.0)

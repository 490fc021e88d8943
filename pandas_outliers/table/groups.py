"""Groups of rows as integer ids, from whatever `groupby` takes."""

import copy
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_hashable

from ..arrays import Ints, Rows
from ..lazy import cached_property
from ..parallel import blocks
from .frame import Frame

_FAMILIES = {
    "integer": "numbers",
    "floating": "numbers",
    "mixed-integer-float": "numbers",
    "decimal": "numbers",
    "string": "text",
    "date": "datetimes",
    "datetime": "datetimes",
    "datetime64": "datetimes",
    "timedelta": "timedeltas",
    "timedelta64": "timedeltas",
}

_WIDTHS_PER_DOUBLING = 4
# A row's place in its block takes these bits of a sort key, and its group the others.
_ROW_BITS = 17


class SelectedKeys(list[Any]):
    """The keys of `df.groupby(keys)[columns]`, which keep what it takes to repeat that call."""

    def __init__(self, by: list[Any], keys: Any, columns: Any) -> None:
        super().__init__(by)
        self.keys, self.columns = keys, columns


@dataclass(frozen=True)
class Keys:
    """The key of each group: an Index per key column, with an entry per group."""

    names: list[Hashable]
    values: list[pd.Index]

    def __len__(self) -> int:
        return len(self.values[0]) if self.values else 1

    def describe(self, group: int) -> str:
        pairs = zip(self.names, self.values, strict=True)
        return ", ".join(f"{name} {values[group]}" for name, values in pairs)

    def texts(self) -> list[str]:
        """Each group's key, without the names."""
        return [", ".join(map(str, key)) for key in zip(*self.values, strict=True)]

    def refuse_names(self, taken: Collection[str], verb: str) -> None:
        """Raise if a key is named like one of the columns that the verb puts beside it."""
        if clashes := [name for name in self.names if name in taken]:
            raise ValueError(
                f"The group key {clashes[0]!r} has a name that {verb}() uses. Rename it."
            )

    def positions_in(self, known: "Keys") -> Ints:
        """For each group, its position among the `known` ones, or -1."""
        if not known.names:
            return np.zeros(len(self), dtype=np.intp)
        ours, theirs = np.zeros(len(self), dtype=np.intp), np.zeros(len(known), dtype=np.intp)
        for name, mine, other in zip(self.names, self.values, known.values, strict=True):
            _require_same_family(name, mine, other)
            ids, uniques = pd.factorize(np.concatenate([_objects(other), _objects(mine)]))
            merged = pd.factorize(np.concatenate([theirs, ours]) * (len(uniques) + 1) + ids)[0]
            theirs, ours = merged[: len(known)], merged[len(known) :]
        return pd.Index(theirs).get_indexer(pd.Index(ours))


@dataclass(frozen=True)
class Groups:
    rows: int
    keys: Keys
    # The group of each row; None where the call has no groups.
    ids: Ints | None = None
    key_positions: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def row_ids(self) -> Ints:
        return np.zeros(self.rows, dtype=np.intp) if self.ids is None else self.ids

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.row_ids, minlength=len(self))

    @cached_property
    def order(self) -> Ints:
        """Row positions, group by group."""
        # NumPy sorts 16-bit integers by radix, several times faster than wider ones.
        narrow = self.row_ids.astype(np.uint16) if len(self) <= 2**16 else self.row_ids
        return np.argsort(narrow, kind="stable")

    @cached_property
    def padded(self) -> "PaddedGroups":
        return PaddedGroups.of(self.sizes, self.row_ids)

    def members(self) -> list[Rows]:
        """The rows of each group."""
        if self.ids is None:
            return [slice(0, self.rows)]
        return list(np.split(self.order, np.cumsum(self.sizes))[:-1])

    def per_row(self, per_group: Any) -> Any:
        """Spread a value per group over the rows, in a shape that broadcasts against a column."""
        return per_group if self.ids is None else per_group[self.ids]


def find_groups(table: Frame, by: Any) -> Groups:
    if by is None:
        return Groups(len(table), Keys([], []))
    items = _as_items(table, by)
    keys = [_key(table, item) for item in items]
    names = [f"group_{i}" if key.name is None else key.name for i, key in enumerate(keys)]
    labels = [item.key if isinstance(item, pd.Grouper) else item for item in items]
    positions = [table.column(label).position for label in labels if _is_column(table, label)]
    ids, distinct = distinct_keys(names, keys)
    return Groups(len(table), distinct, ids, tuple(positions))


def distinct_keys(names: list[Hashable], keys: list[pd.Index]) -> tuple[Ints, Keys]:
    """The group of each row, and the sorted keys of the groups. A missing key is a group too."""
    ids: Ints = np.zeros(0, dtype=np.intp)
    for i, key in enumerate(keys):
        part, count = _ranks(key)
        ids = pd.factorize(ids * (count + 1) + part, sort=True)[0] if i else part
    member = np.zeros(ids.max(initial=-1) + 1, dtype=np.intp)
    member[ids] = np.arange(len(ids))
    return ids, Keys(names, [key[member] for key in keys])


def _ranks(key: pd.Index) -> tuple[Ints, int]:
    """Each key's place among the distinct ones, with missing keys last; and their number."""
    if len(key) and isinstance(key.dtype, np.dtype) and key.dtype.kind == "i":
        whole = key.to_numpy(np.int64)
        least = whole.min()
        # A table with a place for each whole number is several times faster than hashing.
        if int(whole.max()) - int(least) < len(key):
            offsets = whole - least if least else whole
            ranks = np.cumsum(np.bincount(offsets) > 0) - 1
            return ranks.take(offsets), int(ranks[-1]) + 1
    part, uniques = key.factorize(sort=True)
    part[part < 0] = len(uniques)
    return part, len(uniques)


def names_only(table: Frame, by: Any) -> bool:
    """Whether `by` finds its keys in any table, instead of holding the keys of this one."""
    return by is None or not any(_holds_keys(item) for item in _as_items(table, by))


def require_fixed_bins(table: Frame) -> None:
    """Refuse time bins that start wherever the data does, and so differ from batch to batch."""
    by = table.request.by
    for item in by if isinstance(by, list | tuple) else [by]:
        freq = getattr(item, "freq", None) if isinstance(item, pd.Grouper) else None
        if freq is None:
            continue
        is_tick = isinstance(freq, pd.offsets.Tick)
        origin = str(getattr(item, "origin", "start_day"))
        repeats_daily = pd.Timedelta(days=1).value % freq.nanos == 0 if is_tick else freq.n == 1
        is_anchored = is_tick and not origin.startswith(("start", "end"))
        if not (is_anchored or (repeats_daily and origin.endswith("day"))):
            raise ValueError(
                f"Bins of {freq.freqstr!r} start at the data's first day, so another batch would "
                "get other groups. Make the key a column, as with .dt.floor(), and group by that."
            )
        is_hours = is_tick and not is_anchored and not isinstance(freq, pd.offsets.Day)
        zone = getattr(_grouper_times(table, item), "tz", None) if is_hours else None
        # Only a zone with a fixed offset knows it without a date.
        if zone and zone.utcoffset(None) is None and pd.Timedelta(hours=1).value % freq.nanos:
            raise ValueError(
                f"Bins of {freq.freqstr!r} in {zone} shift at a clock change, so another batch "
                "would get other groups. Make the key a column, as with .dt.hour // 6, and group "
                "by that."
            )


def _as_items(table: Frame, by: Any) -> list[Any]:
    if isinstance(by, tuple) and by and not table.has(by):
        return list(by)
    if not isinstance(by, list):
        return [by]
    if not by:
        raise ValueError("by=[] names no group key. Name a column, or leave by= out.")
    is_key_per_row = len(by) == len(table) > 1 and not any(
        _holds_keys(item) or callable(item) or isinstance(item, pd.Grouper) or _names(table, item)
        for item in by
    )
    return [pd.Index(by, tupleize_cols=False)] if is_key_per_row else by


def _holds_keys(item: Any) -> bool:
    return pd.api.types.is_list_like(item) and not isinstance(item, tuple | Mapping)


def _is_column(table: Frame, item: Any) -> bool:
    return not table.is_series and item is not None and table.has(item)


def _names(table: Frame, item: Any) -> bool:
    is_level = item is not None and is_hashable(item) and item in table.data.index.names
    return is_level or _is_column(table, item)


def _key(table: Frame, item: Any) -> Any:
    index = table.data.index
    if isinstance(item, pd.Grouper):
        return _grouper_key(table, item)
    if isinstance(item, pd.Series) and not item.index.equals(index):
        if not item.index.is_unique:
            raise ValueError("by= is a Series on another index. Pass its values with .to_numpy().")
        item = item.reindex(index)
    if _holds_keys(item):
        if len(item) != len(index):
            raise ValueError(f"by= has {len(item)} keys for {len(index)} rows. Give one per row.")
        return pd.Index(item, tupleize_cols=False)
    if callable(item) or isinstance(item, Mapping):
        return pd.Index(index.map(item).to_flat_index(), name=None)
    if _names(table, item) and not _is_column(table, item):
        return index.get_level_values(item)
    column = table.column(item, "by")
    return pd.Index(column.series, name=column.label, tupleize_cols=False)


def _grouper_times(table: Frame, grouper: Any) -> Any:
    if grouper.key is not None:
        return _key(table, grouper.key)
    return table.data.index.get_level_values(grouper.level or 0)


def _grouper_key(table: Frame, grouper: Any) -> Any:
    key = _grouper_times(table, grouper)
    if grouper.freq is None or key.isna().all():
        return key
    on_index = copy.copy(grouper)
    on_index.key = on_index.level = None
    present = np.flatnonzero(key.notna())
    order = present[key[present].argsort(kind="stable")]
    sizes = pd.Series(0, index=key[order]).groupby(on_index).size()
    bins = np.full(len(key), -1)
    bins[order] = np.repeat(np.arange(len(sizes)), sizes)
    return pd.Index(sizes.index.array.take(bins, allow_fill=True), name=key.name)


def _objects(keys: pd.Index) -> Any:
    if infer_dtype(keys) == "date":
        keys = pd.DatetimeIndex(keys)
    return np.where(keys.isna(), np.array(None), keys.to_numpy(dtype=object))


def _require_same_family(name: Hashable, ours: pd.Index, theirs: pd.Index) -> None:
    here, there = _family(ours), _family(theirs)
    if here != there and "empty" not in (here, there) and "mixed" not in here + there:
        raise TypeError(
            f"The group key {name!r} holds {here} in the data but {there} in the rule. Convert "
            "one of them, with astype or with pd.read_csv's dtype= or parse_dates=."
        )


def _family(keys: pd.Index) -> str:
    present = keys.dropna().to_numpy(dtype=object)
    inferred = infer_dtype(present)
    family = _FAMILIES.get(inferred, inferred)
    has_zone = family == "datetimes" and getattr(present[0], "tzinfo", None) is not None
    return "datetimes with a time zone" if has_zone else family


@dataclass(frozen=True)
class PaddedGroups:
    """Each group gets a stretch of one buffer, padded to one of a few widths.

    Groups of one width lie side by side, so they form a matrix whose rows sort in one call.
    """

    starts: Ints
    slots: Ints
    matrices: list[tuple[slice, int]]
    length: int

    @classmethod
    def of(cls, sizes: Ints, ids: Ints) -> "PaddedGroups":
        """Lay out groups of these sizes, given the group of each row."""
        steps = np.ceil(np.log2(np.maximum(sizes, 1)) * _WIDTHS_PER_DOUBLING)
        widths = np.maximum(np.ceil(2 ** (steps / _WIDTHS_PER_DOUBLING)).astype(np.intp), sizes)
        by_width = np.argsort(widths, kind="stable")
        starts = np.empty_like(widths)
        starts[by_width] = np.cumsum(widths[by_width]) - widths[by_width]
        matrices, end = [], 0
        for width, count in zip(*np.unique(widths, return_counts=True), strict=True):
            matrices.append((slice(end, end + width * count), int(width)))
            end += int(width * count)
        return cls(starts, _slots(starts, ids), matrices, end)


def _slots(starts: Ints, ids: Ints) -> Ints:
    """Each row's place in the buffer, found a block at a time so that the work stays in cache."""
    bits = max(_ROW_BITS, len(starts).bit_length())
    key_type: Any = np.uint32 if bits + len(starts).bit_length() <= 32 else np.uint64
    slots, free = np.empty(len(ids), dtype=np.intp), starts.copy()
    for block in blocks(len(ids), 2**bits):
        own = ids[block]
        keys = own.astype(key_type) << key_type(bits) | np.arange(len(own), dtype=key_type)
        keys.sort()
        rows = (keys & key_type(2**bits - 1)).astype(np.intp)
        sizes = np.bincount(own, minlength=len(starts))
        slots[block][rows] = np.repeat(free - np.cumsum(sizes) + sizes, sizes) + np.arange(len(own))
        free += sizes
    return slots

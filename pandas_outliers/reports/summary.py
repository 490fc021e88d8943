"""A line per column: what was judged, what was flagged, and what that does to the mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..detectors.base import Rule
from ..detectors.detection import CellDetection, Detection
from ..detectors.findings import Findings
from ..detectors.wording import decoded_bounds
from ..errors import TooFewRows
from ..table import Column, ColumnType, Table
from ..table.column import NotNumbers, join_cells
from ..table.selection import NoUsableColumn
from ..verb import Verb, VerbTags

_SUMS = ("checked", "missing", "unread", "flagged", "blamed", "sum", "count", "good_sum", "good")

_FIGURES = ("lower", "upper", "mean", "mean_without", "min", "max")


@dataclass(frozen=True)
class SummaryLayout:
    """The lines to fill: how many groups, and the scale of each judged column by position."""

    groups: int
    types: dict[int, ColumnType]

    @classmethod
    def of(cls, detection: Detection, per_group: bool) -> "SummaryLayout":
        types = {result.column.position: result.column.type for result in detection.results()}
        return cls(len(detection.table.groups) if per_group else 1, types)


@dataclass(frozen=True)
class Totals:
    """Each array has a row per column and a column per group."""

    sums: dict[str, Floats]
    lowest: Floats
    highest: Floats

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            {name: self.sums[name] + other.sums[name] for name in _SUMS},
            np.fmin(self.lowest, other.lowest),
            np.fmax(self.highest, other.highest),
        )

    @classmethod
    def of(cls, detection: Detection, layout: SummaryLayout, ids: Ints | None) -> "Totals":
        """`ids` gives the group of each row, or is None for one line a column."""
        shape = len(detection.table.columns), layout.groups
        totals = cls({name: np.zeros(shape) for name in _SUMS}, *np.full((2, *shape), np.nan))
        results = {result.column.position: result for result in detection.results()}
        blamed = _blamed(detection)
        for i, column in enumerate(detection.table.columns):
            if i in results and i in layout.types:
                totals._fill(results[i], blamed.get(i), layout.types[i], ids)
            else:
                totals._add("missing", i, column.series.isna().to_numpy(), ids)
        return totals

    def _fill(
        self, result: Findings, blamed: Bools | None, scale: ColumnType, ids: Ints | None
    ) -> None:
        column, i = result.column, result.column.position
        self._add("checked", i, ~np.isnan(result.scores), ids)
        self._add("missing", i, column.missing & ~column.unread, ids)
        self._add("unread", i, column.unread, ids)
        self._add("flagged", i, result.mask if blamed is None else blamed, ids)
        if blamed is not None:
            self._add("blamed", i, blamed, ids)
        if column.holds_numbers and scale.kind != "other":
            self._add_values(column.read_as(scale), result.good, ids)

    def _add_values(self, column: Column, good: Bools, ids: Ints | None) -> None:
        i, values, finite = column.position, column.values, column.usable
        for total, count, kept in (("sum", "count", finite), ("good_sum", "good", good)):
            self._add(total, i, np.where(kept, values, 0), ids)
            self._add(count, i, kept, ids)
        for extreme, found in ((np.fmin, self.lowest[i]), (np.fmax, self.highest[i])):
            if ids is None:
                found[:] = extreme.reduce(values, initial=np.nan)
            else:
                extreme.at(found, ids, values)

    def _add(self, name: str, i: int, cells: Any, ids: Ints | None) -> None:
        line = self.sums[name][i]
        line[:] = cells.sum() if ids is None else np.bincount(ids, cells, len(line))


def _blamed(detection: Detection) -> dict[int, Bools]:
    """Under a rule for rows that names culprits, the flags for which each column is to blame."""
    culprits = detection.culprits() if detection.judges_rows else []
    if not culprits:
        return {}
    none = np.zeros(len(detection.table), dtype=bool)
    nobody = {column.position: none for column in detection.table.columns}
    return nobody | {result.column.position: result.mask for result in culprits}


@dataclass(frozen=True, kw_only=True)
class Summary(Verb):
    called = "summary"

    per_group: bool = False

    @property
    def tags(self) -> VerbTags:
        return VerbTags(reads="totals")

    def detect(self, rule: Rule, table: Table) -> Detection:
        return or_nothing_judged(lambda: Verb.detect(self, rule, table), rule.name, table)

    def apply(self, detection: Detection) -> pd.DataFrame:
        ids = detection.table.groups.ids if self.per_group else None
        layout = SummaryLayout.of(detection, self.per_group)
        return self.lines(detection, Totals.of(detection, layout, ids))

    def lines(self, detection: Detection, totals: Totals) -> pd.DataFrame:
        """The summary of these totals. `detection` need only hold a row of every group."""
        table = detection.table
        if self.per_group and not table.groups.keys.names:
            raise ValueError("per_group=True needs groups. Name them with by=.")
        results = {result.column.position: result for result in detection.results()}
        shown = sorted(results) if self.per_group and results else list(range(len(table.columns)))
        sums = {name: each[shown].ravel() for name, each in totals.sums.items()}
        fields: dict[str, Any] = {
            name: sums[name].astype(np.int64) for name in ("checked", "missing", "flagged")
        }
        fields["share"] = sums["flagged"] / sums["checked"]
        figures = [self._figures(results.get(i), totals, i) for i in shown]
        for j, name in enumerate(_FIGURES):
            fields[name] = join_cells([line[j] for line in figures])
        fields["note"] = [
            self._note(detection, results.get(i), totals, i, group)
            for i in shown
            for group in range(totals.lowest.shape[1])
        ]
        lines = pd.DataFrame(fields)
        return (
            _by_group(lines, table, shown)
            if self.per_group
            else lines.set_axis(table.labels.view())
        )

    def _figures(self, result: Findings | None, totals: Totals, i: int) -> list[Any]:
        nothing: Floats = np.full(totals.lowest.shape[1], np.nan)
        if result is None or not result.column.holds_numbers:
            return [nothing] * len(_FIGURES)
        column, pair, sums = result.column, result.group_bounds, totals.sums
        if pair is None or len(pair[0]) not in (1, len(nothing)):
            pair = nothing, nothing
        lower, upper = (np.broadcast_to(bound, nothing.shape) for bound in pair)
        means = sums["sum"][i] / sums["count"][i], sums["good_sum"][i] / sums["good"][i]
        others = map(column.decode, (*means, totals.lowest[i], totals.highest[i]))
        return [*decoded_bounds(column, (lower, upper)), *others]

    def _note(
        self, detection: Detection, result: Findings | None, totals: Totals, i: int, group: int
    ) -> str:
        if result is None:
            return detection.selection.notes.get(i, "not judged")
        notes, unread = [], int(totals.sums["unread"][i, group])
        if result.column.spelling:
            notes.append("numbers stored as text")
        if unread:
            notes.append(
                f"{unread:,} {'cell is no number' if unread == 1 else 'cells are no numbers'}"
            )
        if not totals.sums["checked"][i, group]:
            notes.append("too few values to judge")
        elif detection.judges_rows:
            blames = totals.sums["blamed"].any()
            notes.append(
                "counts the rows blamed on it" if blames else "rows are flagged as a whole"
            )
        elif result.group_bounds is None and result.bounds is not None:
            notes.append("bounds vary by row")
        elif result.group_bounds and len(result.group_bounds[0]) > 1 and not self.per_group:
            notes.append("bounds vary by group")
        return "; ".join(notes)


def or_nothing_judged(detect: Callable[[], Detection], name: str, table: Table) -> Detection:
    """The detection; or, where the rule finds nothing to judge, an empty one that says why."""
    try:
        return detect()
    except NoUsableColumn as refusal:
        notes = refusal.notes or dict.fromkeys(range(len(table.columns)), str(refusal))
    except TooFewRows:
        notes = dict.fromkeys(range(len(table.columns)), f"too few rows for {name}")
    except NotNumbers as refusal:
        if not table.is_series:
            raise
        notes = {0: refusal.reason}
    return CellDetection.empty(name, table, notes)


def _by_group(lines: pd.DataFrame, table: Table, shown: list[int]) -> pd.DataFrame:
    """Lines that come column by column, ordered and labelled by group and then by column."""
    keys = table.groups.keys
    groups, columns = np.divmod(np.arange(len(lines)), max(len(shown), 1))
    labels = table.labels.to_flat_index().take(shown).take(columns)
    levels = [*(values.take(groups) for values in keys.values), labels]
    index = pd.MultiIndex.from_arrays(levels, names=[*keys.names, "column"])
    return lines.take(columns * len(keys) + groups).set_axis(index)

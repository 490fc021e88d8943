"""Several rules in one call: a list of rules, or a rule for each column."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from ..errors import listed, suggestion
from ..table import ColumnSelection, Table, select
from .base import Rule
from .detection import CellDetection, Detection, Fill, RowDetection
from .findings import Findings, judged_columns, merged


class _Several(Rule):
    @abstractmethod
    def _parts(self, table: Table) -> list[tuple[Rule, Table]]:
        """Each rule that applies, with the table as that rule sees it."""

    @abstractmethod
    def _with(self, rules: Sequence[Rule], table: Table) -> "_Several":
        """With other rules in the places of `_parts`."""

    @abstractmethod
    def _join(self, table: Table, detections: Sequence[Detection]) -> Detection: ...

    def detect(self, table: Table) -> Detection:
        return self._join(table, [rule.detect(seen) for rule, seen in self._parts(table)])

    def fit(self, table: Table) -> tuple[Rule, Detection]:
        found = [rule.fit(seen) for rule, seen in self._parts(table)]
        rules, detections = zip(*found, strict=True)
        return self._with(rules, table), self._join(table, detections)

    def map_parts(self, change: Callable[[Rule, Table], Rule], table: Table) -> Rule:
        rules = [rule.map_parts(change, seen) for rule, seen in self._parts(table)]
        return self._with(rules, table)


@dataclass(frozen=True)
class AnyOf(_Several):
    """Flags what any of its rules flags."""

    rules: Sequence[Rule]

    @property
    def name(self) -> str:  # type: ignore[override]
        return _joint_name(self.rules)

    def without_time(self) -> Rule:
        return AnyOf([rule.without_time() for rule in self.rules])

    def _parts(self, table: Table) -> list[tuple[Rule, Table]]:
        return [(rule, table) for rule in self.rules]

    def _with(self, rules: Sequence[Rule], table: Table) -> "AnyOf":
        return AnyOf(rules)

    def _join(self, table: Table, detections: Sequence[Detection]) -> Detection:
        return join(self.name, table, detections)


@dataclass(frozen=True)
class PerColumn(_Several):
    """Gives each column its own rule."""

    rules: Mapping[Hashable, Rule]
    # Once fitted, it treats the columns that are present.
    is_fitted: bool = False

    @property
    def name(self) -> str:  # type: ignore[override]
        return _joint_name(self.rules.values())

    def without_time(self) -> Rule:
        return replace(self, rules={k: rule.without_time() for k, rule in self.rules.items()})

    def _labels(self, table: Table) -> list[Hashable]:
        labels = list(self.rules)
        if table.is_series or table.request.columns is not None:
            named = [column.label for column in select(table, "cells").columns]
            if unknown := [label for label in named if label not in self.rules]:
                advice = suggestion(unknown[0], labels)
                raise KeyError(f"The mapping has no rule for {unknown[0]!r}. {advice}")
            return named
        present = [label for label in labels if table.has(label) or not self.is_fitted]
        kept = [x for x in present if table.column(x, "rule").position not in table.excluded]
        if not kept:
            raise KeyError(f"None of the rule's columns is left to judge: {listed(labels)}.")
        return kept

    def _parts(self, table: Table) -> list[tuple[Rule, Table]]:
        return [(self.rules[label], table.narrowed([label])) for label in self._labels(table)]

    def _with(self, rules: Sequence[Rule], table: Table) -> "PerColumn":
        return PerColumn(dict(zip(self._labels(table), rules, strict=True)), is_fitted=True)

    def _join(self, table: Table, detections: Sequence[Detection]) -> Detection:
        for detection in detections:
            detection.require_unmixed()
        # With one column named, even a rule for rows says which cells it means.
        cells = [
            CellDetection(d.name, d.table, d.selection, d.treated("mask"), fills=d.fills)
            if d.judges_rows
            else d
            for d in detections
        ]
        joined = join(self.name, table, cells)
        single = table.is_series or table.has(table.request.columns)
        return replace(joined, selection=replace(joined.selection, single=single))


def join(name: str, table: Table, detections: Sequence[Detection]) -> Detection:
    """Several detections on one table as one. `merge` says which of them speaks for a cell."""
    grouped = [d.table for d in detections if d.table.groups.keys.names]
    if len({tuple(each.groups.keys.names) for each in grouped}) > 1:
        raise ValueError("The rules are grouped by different keys. Apply them one after another.")
    # A part may have brought groups of its own, as a fitted rule does, or found a time column.
    orders = (d.table.request.on for d in detections if d.table.request.on is not None)
    by = grouped[0].request.by if grouped else table.request.by
    table = table.with_request(by=by, on=next(orders, table.request.on))
    judged = {column.position for d in detections for column in d.selection.columns}
    withheld = {position for d in detections for position in d.table.withheld} - judged
    table = table.withholding([table.labels[position] for position in withheld])
    shared: dict[str, Any] = {
        "fills": _fills(detections),
        "remarks": [remark for detection in detections for remark in detection.remarks],
        "asides": [aside for detection in detections for aside in detection.asides],
        "unknowns": [each for detection in detections for each in detection.unknowns],
        "accepted": [row for detection in detections for row in detection.accepted],
    }
    selection = _union([detection.selection for detection in detections])
    if not any(detection.judges_rows for detection in detections):
        found = [each for d in detections for each in cast(CellDetection, d).found]
        for each in detections:
            found = cast(CellDetection, each).objecting(found)
        selection = replace(selection, columns=judged_columns(found) or selection.columns)
        return CellDetection(name, table, selection, found, **shared)
    owners = np.argmax([detection.rows for detection in detections], axis=0)
    scores = np.array([d.row_scores() for d in detections])[owners, np.arange(len(table))]
    flags: Any = np.any([detection.rows for detection in detections], axis=0)
    cutoffs = np.array([np.nan])
    return _JoinedRows(name, table, selection, flags, scores, cutoffs, parts=detections, **shared)


@dataclass(frozen=True, eq=False)
class _JoinedRows(RowDetection):
    parts: Sequence[Detection] = field(kw_only=True)

    def require_unmixed(self) -> None:
        for_cells = [part.name for part in self.parts if not part.judges_rows]
        if for_cells:
            raise ValueError(
                f"The list mixes rules for cells ({listed(for_cells)}) with rules for rows. Only "
                "drop(), flag() and detect(rows=True) take both; otherwise use one kind at a time."
            )

    def results(self) -> list[Findings]:
        return merged(result for part in self.parts for result in part.results())

    def treated(self, verb: str) -> list[Findings]:
        return merged(result for part in self.parts for result in part.treated(verb))

    def culprits(self) -> list[Findings]:
        taken, culprits = np.zeros(len(self.table), dtype=bool), []
        for part in self.parts:
            culprits += [result.where(~taken[result.flagged]) for result in part.culprits()]
            taken = taken | part.rows
        return merged(culprits)


def _fills(detections: Sequence[Detection]) -> dict[Hashable, Fill | None] | None:
    """A column fills as the first fitted rule learned, or else from the data at hand."""
    if all(detection.fills is None for detection in detections):
        return None
    unfitted = (c.label for d in detections if d.fills is None for c in d.selection.columns)
    learned = {k: v for d in detections[::-1] for k, v in (d.fills or {}).items() if v is not None}
    return dict.fromkeys(unfitted) | learned


def _union(selections: Sequence[ColumnSelection]) -> ColumnSelection:
    columns = {column.position: column for each in selections for column in each.columns}
    notes = {i: note for each in selections[::-1] for i, note in each.notes.items()}
    return ColumnSelection(
        list(columns.values()),
        {i: note for i, note in notes.items() if i not in columns},
        named=all(each.named for each in selections),
        single=len(columns) == 1 and all(each.single for each in selections),
    )


def _joint_name(rules: Iterable[Rule]) -> str:
    return " + ".join(dict.fromkeys(rule.name for rule in rules))

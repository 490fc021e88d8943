"""The verb `clean`: put right what is surely wrong, and leave what is only unusual."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..detectors.decision import Plan
from ..detectors.detection import CellDetection, Detection
from ..detectors.findings import Findings
from ..detectors.kinds import ERROR, KINDS
from ..errors import check_choice, warn
from ..table import Column, Table, writing
from ..verb import VERBS, Verb, VerbTags
from .cells import Treatment


@dataclass(frozen=True, kw_only=True)
class _Repair(Treatment):
    """Writes the suggestions. Where there are none, as for codes, the cells become missing."""

    def results(self, detection: Detection) -> list[Findings]:
        return detection.results()

    def change(self, detection: Detection, result: Findings) -> pd.Series:
        if pd.isna(result.suggestions).all():
            return writing.blank(result.column, result.flagged)
        return writing.write(result.column, result.flagged, result.suggestions)


@dataclass(frozen=True, kw_only=True)
class Clean(Verb):
    called = "clean"

    treat: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._treatments()

    @property
    def tags(self) -> VerbTags:
        parts = [treatment.tags for treatment in self._treatments().values()]
        return VerbTags(
            reads="table" if self._reads_neighbours else "each row",
            changes_cells=True,
            widens="for fractions",
            converts_text=True,
            fills={statistic for tags in parts for statistic in tags.fills},
        )

    def apply(self, detection: Detection) -> Any:
        return self.keeping_text(detection, ())

    def prepare(self, table: Table) -> Table:
        for treatment in self._treatments().values():
            table = treatment.prepare(table)
        return table

    def caution(self, detection: Detection, result: Any) -> None:
        if detection.remarks:
            warn(f"clean may have left errors. {' '.join(detection.remarks)}")
        for kind, treatment in self._treatments().items():
            parts = [r.where(r.kinds == kind) for r in detection.treated(self.called)]
            treatment.caution(_only(detection, [p for p in parts if len(p.flagged)]), result)

    def results(self, detection: Detection) -> list[Findings]:
        """The plan's edits, and the cells of the kinds in `treat`."""
        if not self.treat:
            return detection.plan.edits
        return [
            each.where((each.grades == ERROR) | np.isin(each.kinds, list(self.treat)))
            for each in detection.treated(self.called)
        ]

    def keeping_text(self, detection: Detection, positions: Collection[int]) -> Any:
        treatments, results, changed = self._treatments(), self.results(detection), {}
        converted = {column.position for column in Plan(results).spelled} - set(positions)
        for result in results:
            column = result.column
            pieces = [
                _treated(
                    treatments.get(kind, _Repair()), detection, result.where(result.kinds == kind)
                )
                for kind in pd.unique(result.kinds)
            ]
            cells = _combined(column.series, pieces) if pieces else None
            if column.spelling and column.position in converted:
                repaired = column if cells is None else Column(cells, column.label, column.position)
                repaired = repaired.with_reading(column.spelling)
                if not writing.obstacle_to_numbers(repaired):
                    cells = writing.as_numbers(repaired)
            if cells is not None:
                changed[column.position] = cells
        return detection.table.with_columns(changed)

    @property
    def _reads_neighbours(self) -> bool:
        return any(each.tags.reads == "table" for each in self._treatments().values())

    def _treatments(self) -> dict[str, Treatment]:
        if not isinstance(self.treat, Mapping | None):
            raise TypeError("treat= maps kinds to verbs, as in treat={'extreme': 'clip'}.")
        for kind in self.treat or {}:
            check_choice("A kind in treat", kind, KINDS)
        return {kind: _treatment(verb) for kind, verb in (self.treat or {}).items()}


def _treatment(verb: Any) -> Treatment:
    """From a verb's name, or a pair of that and its keywords."""
    name, keywords = verb if isinstance(verb, tuple) and len(verb) == 2 else (verb, {})
    if name == "drop":
        raise ValueError(
            "clean keeps every row. Give treat= another verb, or call drop() after it."
        )
    treatments = {name: each for name, each in VERBS.items() if issubclass(each, Treatment)}
    check_choice("A verb in treat", name, treatments)
    for keyword in keywords:
        check_choice(f"A keyword of {name}", keyword, treatments[name].defaults())
    return treatments[name](**keywords)


def _only(detection: Detection, results: list[Findings]) -> Detection:
    selection = replace(detection.selection, named=True)
    return CellDetection(detection.name, detection.table, selection, results, fills=detection.fills)


def _treated(
    treatment: Treatment, detection: Detection, result: Findings
) -> tuple[Ints, pd.Series]:
    alone = _only(detection, [result])
    treatment.check(alone, treatment.results(alone))
    return result.flagged, treatment.change(alone, result)


def _combined(original: pd.Series, pieces: list[tuple[Ints, pd.Series]]) -> pd.Series:
    """One column from several versions of it, each of which holds the new cells of some rows."""
    if len(pieces) == 1:
        return pieces[0][1]
    versions = [cells for _, cells in pieces]
    if isinstance(original.dtype, pd.CategoricalDtype):
        levels = pd.unique(np.concatenate([cells.cat.categories for cells in versions]))
        versions = [cells.cat.set_categories(levels) for cells in versions]
    picks = np.arange(len(original))
    for i, (rows, _) in enumerate(pieces):
        picks[rows] = i * len(original) + rows
    return pd.concat(versions, ignore_index=True).take(picks)

"""Verbs that give the flags or scores, or act on whole rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools
from ..detectors.detection import Detection
from ..errors import warn
from ..options import Count
from ..table import Data
from ..verb import Verb, VerbTags
from .cells import SHARE_WORTH_A_WARNING


@dataclass(frozen=True, kw_only=True)
class Detect(Verb):
    called = "detect"

    rows: bool = False

    @property
    def tags(self) -> VerbTags:
        return VerbTags(reads="each row", needs_only_rows=self.rows)

    def apply(self, detection: Detection) -> Data:
        if not self.rows or detection.judges_rows:
            return detection.mask()
        selection = detection.selection
        name = selection.columns[0].label if selection.single and selection.columns else None
        return detection.table.series_like(detection.rows, name)


@dataclass(frozen=True, kw_only=True)
class Score(Verb):
    called = "score"

    @property
    def tags(self) -> VerbTags:
        return VerbTags(reads="each row")

    def apply(self, detection: Detection) -> Data:
        return detection.scores()


@dataclass(frozen=True, kw_only=True)
class Flag(Verb):
    called = "flag"

    name: Any = "is_outlier"

    @property
    def tags(self) -> VerbTags:
        return VerbTags(reads="each row", adds=[self.name], needs_only_rows=True)

    def apply(self, detection: Detection) -> Any:
        table, name = detection.table, self.name
        if name == "outliers":
            raise ValueError(
                "A column named 'outliers' would hide behind df.outliers. Use another name=."
            )
        if name in table.labels:
            raise ValueError(f"The column {name!r} exists already. Give another name=.")
        frame = table.copy().to_frame() if table.is_series else table.copy()
        padding = ("",) * (frame.columns.nlevels - 1)
        label = (name, *padding) if padding and not isinstance(name, tuple) else name
        frame[label] = detection.rows
        return frame


@dataclass(frozen=True, kw_only=True)
class Drop(Verb):
    called = "drop"

    min_flags: Count = 1

    @property
    def tags(self) -> VerbTags:
        return VerbTags(reads="each row", needs_only_rows=True)

    def apply(self, detection: Detection) -> Any:
        return detection.table.with_rows(np.flatnonzero(~self._rows(detection)))

    def caution(self, detection: Detection, result: Data) -> None:
        total = len(detection.table)
        if detection.selection.named or total - len(result) <= SHARE_WORTH_A_WARNING * total:
            return
        worst = sorted(detection.culprits(), key=lambda each: -len(each.flagged))[:5]
        counts = (f"{r.column.label!r} ({len(r.flagged):,})" for r in worst if len(r.flagged))
        if blamed := ", ".join(counts):
            warn(
                f"drop removes {1 - len(result) / total:.0%} of the rows, mostly for {blamed}. "
                "Name the columns that matter with columns=, or use flag() or mask() to keep the "
                "rows."
            )

    def _rows(self, detection: Detection) -> Bools:
        if self.min_flags == 1:
            return detection.rows
        most = 1 if detection.judges_rows else len(detection.results())
        if self.min_flags > most:
            raise ValueError(
                f"min_flags={self.min_flags}, but a row can have only {most} here. Lower it."
            )
        counts = np.zeros(len(detection.table), dtype=np.int32)
        for result in (*detection.results(), *detection.whole_rows):
            counts += result.mask
        return counts >= self.min_flags

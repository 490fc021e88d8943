"""The lines of a report: the flags by column and kind, the most telling first."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...detectors.detection import Detection
from ...detectors.findings import Findings
from ...detectors.kinds import CHANGED, ERROR, GRADES, KINDS, UNUSUAL
from ...errors import printable
from ...lazy import cached_property
from ...table.column import series_of
from .advice import Adviser


@dataclass(frozen=True)
class Entry:
    """The flags of one kind in one column, or on whole rows."""

    result: Findings
    kind: str
    # Places among the result's flagged cells, strangest first.
    places: Ints
    advice: str
    # The findings about the cells of a changed column, for which this one stands.
    covered: tuple["Entry", ...] = ()

    @property
    def rows(self) -> Ints:
        return self.result.flagged[self.places]

    @property
    def grade(self) -> str:
        return KINDS[self.kind].grade

    @property
    def share(self) -> float:
        return len(self.places) / len(self.result.mask)

    @cached_property
    def source(self) -> Findings:
        """The findings of the rule that speaks for the strangest flag."""
        return self.result.source(int(self.places[0]))

    @cached_property
    def example(self) -> str:
        reason = printable(self.result.reasons[int(self.places[0])])
        covered = ", ".join(
            x.counted + (" that clean() changes" if x.grade == ERROR else "") for x in self.covered
        )
        return f"{reason}. Its cells hold {covered}" if covered else reason

    @property
    def counted(self) -> str:
        """Such as "3 typos"."""
        kind, count = KINDS[self.kind], 1 if self.result.about == "column" else len(self.places)
        if self.kind == CHANGED:
            return kind.one
        return f"{count:,} {kind.one if count == 1 else kind.several}"

    @cached_property
    def surprise(self) -> float:
        """The gap between the other values and its nearest one beyond them, in their ranges.

        The end of a long tail is no surprise, however far it reaches.
        """
        column, result = self.result.column, self.result
        if result.about != "cells" or not column.holds_numbers or not result.good.any():
            return 0.0
        good, bad = column.values[result.good], column.values[self.rows]
        low, high = good.min(), good.max()
        beyond = np.fmax(low - bad, bad - high)
        beyond = beyond[beyond > 0]
        return (
            float(np.nan_to_num(beyond.min() / (high - low), nan=1, posinf=1))
            if len(beyond)
            else 0.0
        )


def find(detection: Detection, adviser: Adviser) -> list[Entry]:
    """By grade and kind. Of a kind, errors come by their number and unusual values by surprise."""
    findings = []
    for result in (*detection.culprits(), *detection.plan.wholes):
        if not len(result.flagged):
            continue
        order = np.argsort(-result.scores[result.flagged], kind="stable")
        for kind in pd.unique(result.kinds):
            advice = adviser.advise(result.where(result.kinds == kind))
            findings.append(Entry(result, kind, order[result.kinds[order] == kind], advice))
    kinds = sorted(KINDS, key=lambda kind: GRADES.index(KINDS[kind].grade))

    def rank(entry: Entry) -> tuple[int, float, float]:
        if entry.grade != UNUSUAL:
            return kinds.index(entry.kind), -len(entry.places), 0
        return kinds.index(entry.kind), -entry.surprise, -entry.result.scores[entry.rows[0]]

    return sorted(findings, key=rank)


def fold_changed_columns(findings: list[Entry]) -> list[Entry]:
    """A column in another unit is one finding, and not thousands of extreme values."""
    covered = {x.result.column.position: list[Entry]() for x in findings if x.kind == CHANGED}
    kept = []
    for each in findings:
        if each.result.about == "cells" and each.result.column.position in covered:
            covered[each.result.column.position].append(each)
        else:
            kept.append(each)
    return [
        replace(x, covered=tuple(covered[x.result.column.position])) if x.kind == CHANGED else x
        for x in kept
    ]


def as_table(findings: list[Entry]) -> pd.DataFrame:
    lines = [(f.kind, len(f.places), f.share, f.example, f.advice, f.grade) for f in findings]
    table = pd.DataFrame(lines, columns=["kind", "count", "share", "example", "advice", "grade"])
    table.insert(0, "column", series_of([f.result.column.label for f in findings]))
    return table.astype({"count": "int64", "share": float})

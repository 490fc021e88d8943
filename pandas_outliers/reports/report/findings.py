"""The flags of a detection, gathered by column and kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...detectors.detection import Detection
from ...detectors.findings import Findings
from ...detectors.kinds import ERROR, KINDS
from .advice import Adviser


@dataclass(frozen=True)
class Entry:
    """A line of the report: the flags of one kind in one column, or on whole rows."""

    result: Findings
    kind: str
    # Places among the result's flagged cells, strangest first.
    places: Ints
    advice: str

    @property
    def rows(self) -> Ints:
        return self.result.flagged[self.places]

    @property
    def is_error(self) -> bool:
        return KINDS[self.kind].grade == ERROR

    @property
    def share(self) -> float:
        return len(self.places) / len(self.result.mask)

    @property
    def example(self) -> str:
        return self.result.reasons[int(self.places[0])]

    @property
    def counted(self) -> str:
        """Such as "3 typos"."""
        kind, count = KINDS[self.kind], 1 if self.result.about == "column" else len(self.places)
        return f"{count:,} {kind.one if count == 1 else kind.several}"


def find(detection: Detection, adviser: Adviser) -> list[Entry]:
    """Errors first, and within a kind the column with the most flags."""
    results, findings = [*detection.culprits(), *detection.plan.wholes], []
    for result in results:
        order = np.argsort(-result.scores[result.flagged], kind="stable")
        for kind in pd.unique(result.kinds):
            flags = result.where(result.kinds == kind)
            is_of_rows = detection.judges_rows or result.about == "rows"
            advice = adviser.drop() if is_of_rows else adviser.treat(flags)
            findings.append(Entry(result, kind, order[result.kinds[order] == kind], advice))
    return sorted(findings, key=lambda f: (list(KINDS).index(f.kind), -len(f.places)))


def as_table(findings: list[Entry]) -> pd.DataFrame:
    lines = [
        (
            f.result.column.label,
            f.kind,
            len(f.places),
            f.share,
            f.example,
            f.advice,
            KINDS[f.kind].grade,
        )
        for f in findings
    ]
    table = pd.DataFrame(
        lines, columns=["column", "kind", "count", "share", "example", "advice", "grade"]
    )
    return table.astype({"count": "int64", "share": float})

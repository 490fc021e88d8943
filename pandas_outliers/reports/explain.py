"""Why each cell or row was flagged, in the data's own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints, pick
from ..detectors import wording
from ..detectors.detection import Detection
from ..detectors.findings import Findings
from ..detectors.kinds import MARKED
from ..table.column import join_cells
from ..verb import Verb

_FIGURES = ("value", "expected", "lower", "upper", "score")
_FIELDS = ("column", *_FIGURES, "reason", "rule", "kind", "suggestion", "grade")


@dataclass(frozen=True, kw_only=True)
class Explain(Verb):
    called = "explain"

    def apply(self, detection: Detection) -> pd.DataFrame:
        lines, rows = explained(detection)
        return lines.set_axis(detection.table.data.index[rows])


def explained(detection: Detection) -> tuple[pd.DataFrame, Ints]:
    """A line per flag, strangest first, and the position of each line's row."""
    found = [each for each in (*detection.culprits(), *detection.whole_rows) if len(each.flagged)]
    unblamed = detection.rows.copy()
    for each in found:
        unblamed[each.flagged] = False
    if unblamed.any():
        reasons = ["the mask marks this row"] * np.count_nonzero(unblamed)
        scores = detection.row_scores()
        found.append(Findings.of_rows(unblamed, "mask", MARKED, scores=scores, reasons=reasons))
    parts = list(map(_fields, found))
    rows = np.concatenate([np.zeros(0, dtype=np.intp), *(part["rows"] for part in parts)])
    lines = pd.DataFrame({name: join_cells([part[name] for part in parts]) for name in _FIELDS})
    if not parts:
        lines = lines.astype(dict.fromkeys(("column", "reason", "rule", "kind", "grade"), object))
    order = np.lexsort((rows, -lines["score"].to_numpy()))
    return lines.take(order), rows[order]


def _fields(result: Findings) -> dict[str, Any]:
    column, rows = result.column, result.flagged
    lower, upper = np.full((2, len(rows)), np.nan)
    if column.holds_numbers:
        ends = [pick(end, rows) for end in result.bounds] if result.bounds else [lower, upper]
        lower, upper = wording.decoded_bounds(column, (ends[0], ends[1]))
    return {
        "rows": rows,
        "column": pd.Series([column.label] * len(rows)),
        "value": wording.cells_of(column, rows),
        "expected": wording.decoded(column, result.expected, rows),
        "lower": lower,
        "upper": upper,
        "score": result.scores[rows],
        "reason": list(result.reasons),
        "rule": list(result.rules),
        "kind": list(result.kinds),
        "suggestion": wording.decoded(column, result.suggestions),
        "grade": list(result.grades),
    }

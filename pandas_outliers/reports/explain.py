"""Why each cell or row was flagged, in the data's own units."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, pick
from ..detection import Detection, RowDetection, Verdict
from ..table.column import join_cells
from . import sentences
from .bounds import decoded

_FIELDS = ("column", "value", "expected", "lower", "upper", "score", "reason")


def explain(detection: Detection) -> pd.DataFrame:
    if isinstance(detection, RowDetection):
        parts = _row_parts(detection)
    else:
        parts = [_cell_part(detection, v) for v in detection.verdicts() if v.mask.any()]
    rows = np.concatenate([np.zeros(0, dtype=np.intp), *(part["rows"] for part in parts)])
    result = pd.DataFrame({name: join_cells([part[name] for part in parts]) for name in _FIELDS})
    if not parts:
        result = result.astype({"column": object, "reason": object})
    order = np.lexsort((rows, -result["score"].to_numpy()))
    return result.take(order).set_axis(detection.table.data.index[rows[order]])


def _cell_part(detection: Detection, verdict: Verdict) -> dict[str, Any]:
    rows = np.flatnonzero(verdict.mask)
    expected = None if verdict.expected is None else pick(verdict.expected, rows)
    part = _part(verdict, rows, expected)
    part["reason"] = sentences.for_cells(detection, verdict, part)
    return part


def _row_parts(detection: RowDetection) -> list[dict[str, Any]]:
    rows: Ints = np.flatnonzero(detection.rows)
    if detection.blame is None and len(rows):
        part: dict[str, Any] = dict.fromkeys(_FIELDS, np.full(len(rows), np.nan))
        reasons = ["the mask marks this row"] * len(rows)
        return [part | {"rows": rows, "score": detection.strangeness[rows], "reason": reasons}]
    verdicts = {verdict.column.position: verdict for verdict in detection.verdicts()}
    parts = []
    for column, rows, expected in detection.blamed:
        verdict = verdicts[column.position]
        part = _part(
            verdict, rows, expected - verdict.column.origin if column.kind != "other" else None
        )
        part["score"] = detection.strangeness[rows]
        part["reason"] = sentences.for_rows(detection, column, part)
        parts.append(part)
    return parts


def _part(verdict: Verdict, rows: Ints, expected: Floats | None) -> dict[str, Any]:
    column, nothing = verdict.column, np.full(len(rows), np.nan)
    lower, upper = (pick(bound, rows) for bound in verdict.bounds or (nothing[:1], nothing[:1]))
    lower, upper = decoded(column, (lower, upper))
    return {
        "rows": rows,
        "column": pd.Series([column.label] * len(rows)),
        "value": sentences.cells_of(column, rows),
        "expected": column.decode(nothing if expected is None else expected),
        "lower": lower,
        "upper": upper,
        "score": verdict.scores[rows],
    }

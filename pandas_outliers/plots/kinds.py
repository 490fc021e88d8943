"""The kinds of plot, and which suits a detection."""

from collections.abc import Callable

import numpy as np

from ..detectors.detection import Detection
from ..detectors.findings import Findings
from ..detectors.regression.result import RegressionDetection
from .along import follows_row_order, index
from .box import box
from .counts import counts
from .diagnostics import influence, scalers, score
from .hist import hist
from .parts import Canvas
from .scatter import scatter
from .words import has_levels

DRAW: dict[str, Callable[[Detection, Canvas], None]] = {
    draw.__name__: draw for draw in (index, box, hist, counts, scatter, score, influence, scalers)
}


def suited_to(detection: Detection) -> str:
    table, columns = detection.table, detection.selection.columns
    if isinstance(detection, RegressionDetection):
        if not detection.has_response:
            return "score"
        return "scatter" if detection.has_one_slope else "influence"
    if detection.judges_rows:
        return "scatter" if len(columns) > 1 else "index"
    results = [result for result in detection.results() if not has_levels(result.column)]
    if not results or (table.timeline.source is None and all(map(_flags_only_words, results))):
        return "counts"
    is_contextual = any(result.predictors is not None for result in results)
    if is_contextual and all(result.kind == "mismatch" for result in results):
        return "scatter"
    if table.timeline.source is not None or any(map(follows_row_order, results)):
        return "index"
    return "hist" if len(columns) == 1 and table.groups.ids is None else "box"


def _flags_only_words(result: Findings) -> bool:
    """Whether a numeric column has flags, and none on a cell that an axis could show."""
    flagged = result.column.values[result.flagged]
    return bool(len(flagged) and np.isnan(flagged).all())


def headline(detection: Detection) -> str:
    if detection.judges_rows:
        judged = np.count_nonzero(~np.isnan(detection.row_scores()))
        return f"{detection.name}: {detection.rows.sum():,} of {judged:,} rows flagged"
    results = detection.results()
    flagged = sum(np.count_nonzero(result.mask) for result in results)
    present = sum(np.count_nonzero(result.mask | ~result.column.missing) for result in results)
    return f"{detection.name}: {flagged:,} of {present:,} values flagged"

"""The table of diagnostics behind the regression detectors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..detectors.detection import Detection
from ..detectors.regression.result import RegressionDetection
from ..verb import Verb

_COLUMNS = [
    "fitted",
    "residual",
    "standardized",
    "studentized_internal",
    "studentized",
    "leverage",
    "cooks",
    "cooks_p",
    "dffits",
    "p",
    "p_bonferroni",
]


@dataclass(frozen=True, kw_only=True)
class Influence(Verb):
    def apply(self, detection: Detection) -> pd.DataFrame:
        assert isinstance(detection, RegressionDetection)
        matrix = np.stack([detection.diagnostic(name) for name in _COLUMNS])
        if detection.response_formula is None:
            column = detection.response.column
            matrix[0] = column.absolute.convert(matrix[0], column.type)
        return detection.table.frame_like(matrix.T, _COLUMNS)

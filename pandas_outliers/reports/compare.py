"""Several rules side by side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..detectors.base import Rule
from ..detectors.fences.classic import Iqr, Mad, Zscore
from ..detectors.regression.detectors import Residuals
from ..detectors.rows.covariance import Mahalanobis, Pca
from ..detectors.rows.density import Gmm, OneClassSvm
from ..detectors.rows.forest import IsolationForest
from ..detectors.rows.neighbors import Dbscan, Knn, Lof
from ..errors import TooFewRows, silenced, warn
from ..table import Table, select


def compare(table: Table, rules: Mapping[str, Rule] | None) -> pd.DataFrame:
    flags = {}
    with silenced() as held:
        for name, rule in (rules or {rule.name: rule for rule in _suited_to(table)}).items():
            try:
                flags[name] = rule.detect(table).rows
            except TooFewRows as error:
                if rules:
                    raise
                held.insert(0, f"compare leaves out {name}. {error}")
    if held:
        # The rules mostly skip the same rows, so one warning stands for all.
        warn(held[0] + (f" {len(held) - 1} more rules warn too." if held[1:] else ""))
    matrix = np.array(list(flags.values()), dtype=bool).reshape(len(flags), len(table))
    result = table.frame_like(matrix.T, list(flags))
    result["votes"] = matrix.sum(axis=0)
    return result


def _suited_to(table: Table) -> list[Rule]:
    columns = select(table, "rows").columns
    if len(columns) < 2:
        return [Zscore(), Iqr(), Mad()]
    if len(columns) == 2:
        regression = Residuals(y=columns[1].label)
        return [Mahalanobis(), Knn(), Lof(), Dbscan(), regression]
    return [IsolationForest(), OneClassSvm(), Pca(), Gmm()]

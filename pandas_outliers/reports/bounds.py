"""The long table of bounds: the durable form of a column rule."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..detectors.base import Rule
from ..detectors.detection import Detection
from ..detectors.fences.limits import FIELDS
from ..detectors.wording import decoded_bounds
from ..table import Table
from ..table.column import join_cells
from ..verb import Verb, VerbTags


@dataclass(frozen=True, kw_only=True)
class Bounds(Verb):
    called = "bounds"

    @property
    def tags(self) -> VerbTags:
        return VerbTags(reads="bounds")

    def detect(self, rule: Rule, table: Table) -> Detection:
        return super().detect(rule.without_time(), table)

    def apply(self, detection: Detection) -> pd.DataFrame:
        return _lines(detection)


class MixedBounds(pd.DataFrame):
    """A bounds table whose cells are of several types, such as numbers and dates."""

    @property
    def _constructor(self) -> Any:
        return MixedBounds

    def to_parquet(self, *args: Any, **keywords: Any) -> Any:
        """A Parquet column has one type, so mixed cells are saved as text, as in a CSV file."""
        plain = pd.DataFrame(self).copy()
        for name in (name for name in FIELDS if name in plain and plain[name].dtype == object):
            plain[name] = [None if pd.isna(cell) is True else str(cell) for cell in plain[name]]
        return plain.to_parquet(*args, **keywords)


def _lines(detection: Detection) -> pd.DataFrame:
    results = detection.results()
    bounded = [result for result in results if result.bounds is not None]
    if not bounded and (results or detection.judges_rows):
        raise ValueError(
            f"{detection.name} has no bounds. Use score() for its scores, or a column rule such "
            "as 'iqr'."
        )
    table, groups = detection.table, detection.table.groups
    groups.keys.refuse_names(FIELDS, "bounds")
    is_fixed = all(result.group_bounds is not None for result in bounded)
    ids = np.arange(len(groups)) if is_fixed else groups.row_ids
    pairs: list[Any] = [v.group_bounds if is_fixed else v.bounds for v in bounded]
    pairs = [np.broadcast_to(pair, (2, len(ids))) for pair in pairs]
    cells = [decoded_bounds(v.column, pair) for v, pair in zip(bounded, pairs, strict=True)]

    # The lines run through the columns within each group, or within each row.
    line, which = np.divmod(np.arange(len(ids) * len(bounded)), max(len(bounded), 1))
    labels = pd.Series([result.column.label for result in bounded])
    keys = zip(groups.keys.names, groups.keys.values, strict=True)
    fields = {name: pd.Series(values[ids[line]]) for name, values in keys}
    time = None if is_fixed else table.timeline.source
    # A time in the index comes with the rows' labels.
    if time is not None and time.position >= 0 and time.label not in (*FIELDS, *fields):
        fields[time.label] = time.series.take(line).reset_index(drop=True)
    fields["column"] = labels.take(which).reset_index(drop=True)
    for i, side in enumerate(FIELDS[1:]):
        joined = join_cells([pair[i] for pair in cells])
        fields[side] = joined.take(which * len(ids) + line).reset_index(drop=True)
    has_odd_labels = labels.dtype == object and not all(isinstance(x, str) for x in labels)
    is_mixed = fields["lower"].dtype == object or (has_odd_labels and not table.is_series)
    lines = (MixedBounds if is_mixed else pd.DataFrame)(fields)
    if not is_fixed:
        lines.index = table.data.index[line]
    return lines

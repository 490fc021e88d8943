"""Verbs that return the data, with its flagged rows or cells dealt with."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from .arrays import Ints, pick
from .detection import CellDetection, Detection, Verdict
from .errors import suggestion, warn
from .parallel import for_columns
from .table import Data, writing
from .table.column import round_whole

_LOSS_WORTH_A_WARNING = 0.2
_FILLS = ("median", "mean", "expected")


def detect(detection: Detection, *, rows: bool) -> Data:
    if rows and isinstance(detection, CellDetection) and not detection.choice.single:
        return detection.table.series_like(detection.rows)
    return detection.mask()


def score(detection: Detection) -> Data:
    return detection.scores()


def flag(detection: Detection, *, name: Hashable) -> Data:
    table = detection.table
    if name == "outliers":
        raise ValueError(
            "A column named 'outliers' would hide behind df.outliers. Use another name=."
        )
    if name in table.labels:
        raise ValueError(f"The column {name!r} exists already. Give another name=.")
    result = table.copy().to_frame() if table.is_series else table.copy()
    padding = ("",) * (result.columns.nlevels - 1)
    result[(name, *padding) if padding and not isinstance(name, tuple) else name] = detection.rows
    return result  # type: ignore[no-any-return]


def drop(detection: Detection, *, min_flags: int) -> Data:
    flagged = rows_to_drop(detection, min_flags)
    is_unaimed = isinstance(detection, CellDetection) and not detection.choice.named
    if is_unaimed and flagged.sum() > _LOSS_WORTH_A_WARNING * len(flagged):
        counts = [(int(v.mask.sum()), v.column.label) for v in detection.verdicts()]
        worst = sorted(counts, key=lambda pair: -pair[0])[:5]
        blamed = ", ".join(f"{label!r} ({count:,})" for count, label in worst if count)
        warn(
            f"drop removes {flagged.mean():.0%} of the rows, mostly for {blamed}. Name the "
            "columns that matter with columns=, or use clip() or mask() to keep the rows."
        )
    return detection.table.with_rows(np.flatnonzero(~flagged))  # type: ignore[no-any-return]


def rows_to_drop(detection: Detection, min_flags: int) -> Any:
    if min_flags == 1:
        return detection.rows
    if not isinstance(detection, CellDetection):
        raise ValueError(f"{detection.name} gives a row one flag at most: leave min_flags= out.")
    counts = np.zeros(len(detection.table), dtype=np.int32)
    for verdict in detection.cells:
        counts += verdict.mask
    return counts >= min_flags


def mask(detection: Detection) -> Data:
    return treat(
        detection, detection.treated("mask"), lambda v, rows: writing.blank(v.column, rows)
    )


def clip(detection: Detection) -> Data:
    is_cellwise = isinstance(detection, CellDetection)
    verdicts = detection.treated("clip") if detection.choice.named or is_cellwise else []
    if not (verdicts or is_cellwise) or any(verdict.bounds is None for verdict in verdicts):
        raise ValueError(
            f"{detection.name} has no bounds to clip to. Use a column rule such as 'iqr', or "
            "treat its flags with drop(), mask() or replace()."
        )
    return treat(detection, verdicts, _clipped)


def replace(detection: Detection, *, value: Any) -> Data:
    verdicts = detection.treated("replace")
    for verdict in verdicts:
        _check_fill(detection, verdict, _value_for(verdict, value))

    def replaced(verdict: Verdict, rows: Ints) -> Any:
        wanted = _value_for(verdict, value)
        if not isinstance(wanted, str) or wanted not in _FILLS:
            return writing.fill(verdict.column, rows, wanted)
        if verdict.expected is not None and wanted == "expected":
            return writing.write(verdict.column, rows, pick(verdict.expected, rows))
        fills = detection.fill(verdict, wanted)
        return writing.write(verdict.column, rows, fills[detection.table.groups.row_codes[rows]])

    return treat(detection, verdicts, replaced)


def treat(
    detection: Detection, verdicts: list[Verdict], change: Callable[[Verdict, Ints], Any]
) -> Data:
    """The data, with each column that has flags changed in its flagged rows."""

    def changed(verdict: Verdict) -> Any:
        rows = np.flatnonzero(verdict.mask)
        return change(verdict, rows) if len(rows) else None

    columns = for_columns(changed, verdicts, len(detection.table))
    positions = (verdict.column.position for verdict in verdicts)
    new = {i: cells for i, cells in zip(positions, columns, strict=True) if cells is not None}
    return detection.table.with_columns(new)  # type: ignore[no-any-return]


def _clipped(verdict: Verdict, rows: Ints) -> Any:
    assert verdict.bounds is not None
    column = verdict.column
    lower, upper = (pick(bound, rows) for bound in verdict.bounds)
    if (step := writing.step_of(column)) is not None:
        low, high = round_whole(lower / step, "up"), round_whole(upper / step, "down")
        # Where no whole number lies between the bounds, the column has to hold a fraction.
        lower, upper = np.where(low <= high, [low * step, high * step], [lower, upper])
    values = column.values[rows]
    clipped = np.clip(values, lower, upper)
    # A finite cell without bounds was flagged for another cell of its row, and stays.
    clipped = np.where(np.isnan(clipped), values, clipped)
    if np.isinf(clipped).any():
        raise ValueError(
            f"{column.name!r} holds infinity where there is no finite bound to clip it to. Use "
            "mask() to make it missing, or clip('limits', lower=..., upper=...)."
        )
    return writing.write(column, rows, clipped)


def _value_for(verdict: Verdict, value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    if verdict.column.label not in value:
        raise KeyError(f"value= has no entry for {verdict.column.label!r}. Add one, or exclude it.")
    return value[verdict.column.label]


def _check_fill(detection: Detection, verdict: Verdict, value: Any) -> None:
    column = verdict.column
    if not isinstance(value, str):
        if column.kind != "other" and (detection.choice.single or verdict.mask.any()):
            column.encode(value, "value")
    elif value == "expected" and verdict.expected is None:
        raise ValueError(
            f"{detection.name} has no expected value. Use value='median' or a constant, or a rule "
            "that has one, such as contextual or hampel."
        )
    elif value not in _FILLS and column.kind in ("number", "boolean"):
        raise ValueError(f"value={value!r} is no number or fill. {suggestion(value, _FILLS)}")

"""Warnings about a treatment that does more than its caller may expect."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pandas as pd

from ..detectors import wording
from ..detectors.findings import Findings
from ..detectors.kinds import CODE
from ..errors import listed, warn
from ..table import Column, Data

_SHARE_WORTH_A_WARNING = 0.2
# Among fewer values, one cell is a large share by itself, and a batch's share is mostly chance.
_FEW_VALUES = 20
_MOST_CODES_NAMED = 3
_FIRST_CELLS = 100
_is_wanted = ContextVar("is_wanted", default=True)


@contextmanager
def without_cautions() -> Iterator[None]:
    """For a pipeline step, which treats batch after batch as it was set up to."""
    token = _is_wanted.set(False)
    try:
        yield
    finally:
        _is_wanted.reset(token)


def warn_of_codes(results: Sequence[Findings]) -> None:
    """Say which cells `clip` gives the median."""
    found = []
    for result in results:
        rows = result.flagged[result.kinds == CODE] if len(result.flagged) else []
        if len(rows):
            firsts = np.unique(result.column.values[rows], return_index=True)[1]
            codes = wording.values_of(result.column, np.take(rows, firsts[:_MOST_CODES_NAMED]))
            found.append(f"{' and '.join(codes)} in {result.column.name!r}")
    if found and _is_wanted.get():
        warn(
            f'{", ".join(found)} stands for "missing" and is no extreme, so clip gives it the '
            "median. Use mask() to make it missing."
        )


def warn_of_large_changes(
    verb: str, results: Sequence[Findings], treated: Data, is_fitted: bool
) -> None:
    shares, constant = [], []
    for result in results:
        column, count = result.column, len(result.flagged)
        if not count:
            continue
        present = np.count_nonzero(~column.missing | result.mask)
        if present < _FEW_VALUES and (is_fitted or count == 1):
            continue
        is_large = count > _SHARE_WORTH_A_WARNING * present
        if not (is_large or _is_flat(result)):
            continue
        count -= int(np.count_nonzero(result.trusted))
        cells = treated if isinstance(treated, pd.Series) else treated.iloc[:, column.position]
        if count and _is_constant(Column(cells, None, 0)) and not _is_constant(column):
            constant.append(column.name)
        elif count > _SHARE_WORTH_A_WARNING * present:
            shares.append(f"{count / present:.0%} of {column.name!r}")
    effects = [f"changes {', '.join(shares[:8])}"] * bool(shares)
    effects += [f"leaves {listed(constant)} constant"] * bool(constant)
    if effects and _is_wanted.get():
        warn(
            f"{verb} {' and '.join(effects)}. See why with explain(); then choose another rule or "
            "threshold, or leave the column out with exclude=."
        )


def _is_flat(result: Findings) -> bool:
    """Whether the first unflagged cells are all equal, as they must be if the column is to be."""
    column, kept = result.column, ~result.mask[:_FIRST_CELLS]
    cells = column.values if column.holds_numbers else column.series.array
    return len(set(pd.Series(cells[:_FIRST_CELLS][kept]).dropna())) <= 1


def _is_constant(column: Column) -> bool:
    if not column.holds_numbers:
        return bool(column.series.nunique() == 1)
    return bool(np.fmin.reduce(column.values) == np.fmax.reduce(column.values))

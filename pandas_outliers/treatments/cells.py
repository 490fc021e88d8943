"""Verbs that change each flagged cell by itself, and warn where that does more than expected."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import pick
from ..detectors import wording
from ..detectors.detection import Detection
from ..detectors.fills import FILL_STATISTICS
from ..detectors.findings import Findings, merge
from ..errors import listed, nearest, suggestion, warn
from ..parallel import for_columns
from ..table import Column, Data, writing
from ..verb import Verb, VerbTags

FILLS = (*FILL_STATISTICS, "expected")

SHARE_WORTH_A_WARNING = 0.2
# Among fewer values, one cell is a large share by itself, and a batch's share is mostly chance.
_FEW_VALUES = 20
_MOST_CODES_NAMED = 3
_FIRST_CELLS = 100
_is_wanted = ContextVar("is_wanted", default=True)


@dataclass(frozen=True, kw_only=True)
class Treatment(Verb):
    """A verb that returns the data with new values in the flagged cells."""

    @abstractmethod
    def change(self, detection: Detection, result: Findings) -> pd.Series:
        """A whole column, with its flagged cells changed. It has at least one."""

    def check(self, detection: Detection, results: Sequence[Findings]) -> None:
        """Raise or warn before any column is changed, also where nothing is flagged."""

    def results(self, detection: Detection) -> list[Findings]:
        return detection.treated(self.called)

    def apply(self, detection: Detection) -> Any:
        results = self.results(detection)
        self.check(detection, results)

        def changed(result: Findings) -> pd.Series | None:
            return self.change(detection, result) if len(result.flagged) else None

        columns = zip(results, for_columns(changed, results, len(detection.table)), strict=True)
        new = {result.column.position: cells for result, cells in columns if cells is not None}
        return detection.table.with_columns(new)

    def caution(self, detection: Detection, result: Data) -> None:
        is_fitted = detection.fills is not None
        warn_of_large_changes(self.called, self.results(detection), result, is_fitted)


@dataclass(frozen=True, kw_only=True)
class Mask(Treatment):
    called = "mask"

    @property
    def tags(self) -> VerbTags:
        return VerbTags(reads="each row", changes_cells=True, widens="for missing")

    def change(self, detection: Detection, result: Findings) -> pd.Series:
        return writing.blank(result.column, result.flagged)


@dataclass(frozen=True, kw_only=True)
class Clip(Treatment):
    called = "clip"

    @property
    def tags(self) -> VerbTags:
        return VerbTags(reads="each row", changes_cells=True)

    def results(self, detection: Detection) -> list[Findings]:
        has_cells = detection.selection.named or not detection.judges_rows
        results = detection.treated(self.called) if has_cells else []
        results = [merge(parts) for parts in map(_parts_to_clip, results) if parts]
        if not has_cells or any(result.clipped is None for result in results):
            raise ValueError(
                f"{detection.name} has no bounds to clip to{detection.obstacle}. Use a column rule "
                "such as 'iqr', or treat its flags with drop(), mask() or replace()."
            )
        return results

    def check(self, detection: Detection, results: Sequence[Findings]) -> None:
        warn_of_codes(results)
        counts = {each.column.position: len(each.flagged) for each in results}
        every = detection.treated(self.called)
        if left := [
            x.column.label for x in every if len(x.flagged) > counts.get(x.column.position, 0)
        ]:
            warn(
                f"clip leaves some flagged cells of {listed(left, 5)} as they are, since they have "
                "no bound. Use clean() or mask() for those."
            )

    def change(self, detection: Detection, result: Findings) -> pd.Series:
        assert result.clipped is not None
        if result.column.holds_numbers and np.isinf(result.clipped).any():
            raise ValueError(
                f"{result.column.name!r} holds infinity where there is no finite bound to clip it "
                "to. Use mask() to make it missing, or clip('limits', lower=..., upper=...)."
            )
        return writing.write(result.column, result.flagged, result.clipped)


def _parts_to_clip(result: Findings) -> list[Findings]:
    """An audit runs checks without bounds too, such as that of spelling, unasked."""
    if result.clipped is not None:
        return [result]
    return [part for part in result.parts or [result] if not part.audit or part.clipped is not None]


@dataclass(frozen=True, kw_only=True)
class Replace(Treatment):
    called = "replace"

    value: Any = "median"

    @property
    def tags(self) -> VerbTags:
        values = dict(self.value).values() if self._is_per_column else [self.value]
        words = [each for each in values if isinstance(each, str)]
        fills = [name for name in FILL_STATISTICS if name in words]
        return VerbTags(reads="each row", changes_cells=True, widens="for fractions", fills=fills)

    def results(self, detection: Detection) -> list[Findings]:
        """Unless columns are named, one constant goes only to those of its own type."""
        results, value = super().results(detection), self.value
        is_word = isinstance(value, str)
        if detection.selection.named or self._is_per_column or (is_word and value in FILLS):
            return results
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return results
        suited = [r for r in results if (r.column.is_text if is_word else r.column.holds_numbers)]
        return suited or results

    def check(self, detection: Detection, results: Sequence[Findings]) -> None:
        for result in results:
            column, value = result.column, self._value(detection, result)
            if not isinstance(value, str):
                if column.holds_numbers and (detection.selection.single or result.mask.any()):
                    column.encode(value, "value")
            elif value == "expected" and not result.expects_all:
                raise ValueError(
                    f"{detection.name} has no expected value{detection.obstacle}. Use "
                    "value='median' or a constant, or a rule that has one, such as contextual or "
                    "hampel."
                )
            elif value not in FILLS and not _takes_word(column, value):
                advice = suggestion(value, FILLS)
                raise ValueError(f"value={value!r} is no number or fill. {advice}")
        treated = {result.column.position for result in results}
        left = (r for r in super().results(detection) if r.column.position not in treated)
        if names := [result.column.name for result in left if len(result.flagged)]:
            warn(
                f"value={self.value!r} does not suit {listed(names)}, whose flagged cells stay. "
                "Give a mapping with a value for each column."
            )

    def change(self, detection: Detection, result: Findings) -> pd.Series:
        column, rows, wanted = result.column, result.flagged, self._value(detection, result)
        if not isinstance(wanted, str) or wanted not in FILLS:
            return writing.fill(column, rows, wanted)
        if wanted == "expected":
            return writing.write(column, rows, pick(result.expected, rows))
        return writing.write(column, rows, detection.fill(result, wanted))

    @property
    def _is_per_column(self) -> bool:
        return isinstance(self.value, Mapping | pd.Series)

    def _value(self, detection: Detection, result: Findings) -> Any:
        if not self._is_per_column:
            return self.value
        column, values = result.column, detection.table.by_position(dict(self.value), "value")
        if column.position not in values:
            raise KeyError(f"value= has no entry for {column.label!r}. Add one, or exclude it.")
        return values[column.position]


def _takes_word(column: Column, word: str) -> bool:
    """Numbers stored as text can take one too, unless it looks like a mistyped fill."""
    if column.kind not in ("number", "boolean"):
        return True
    return column.is_text and nearest(word, FILLS) is None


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
        rows = result.flagged[result.foreign.astype(bool)] if len(result.flagged) else []
        if len(rows):
            firsts = np.unique(result.column.values[rows], return_index=True)[1]
            codes = wording.values_of(result.column, np.take(rows, firsts[:_MOST_CODES_NAMED]))
            found.append(f"{' and '.join(codes)} in {result.column.name!r}")
    if found and _is_wanted.get():
        warn(
            f'{", ".join(found)} seems to stand for "missing", so clip gives it the '
            "median. Use mask() to make it missing."
        )


def warn_of_large_changes(
    verb: str, results: Sequence[Findings], treated: Data, is_fitted: bool
) -> None:
    shares, constant = [], []
    for result in results:
        column, count = result.column, len(result.flagged)
        if not count or (_are_surely_few(result) and not _is_flat(result)):
            continue
        present = np.count_nonzero(~column.missing | result.mask)
        if present < _FEW_VALUES and (is_fitted or count == 1):
            continue
        is_large = count > SHARE_WORTH_A_WARNING * present
        if not (is_large or _is_flat(result)):
            continue
        count -= int(np.count_nonzero(result.trusted))
        cells = treated if isinstance(treated, pd.Series) else treated.iloc[:, column.position]
        if count and Column(cells, None, 0).is_constant and not column.is_constant:
            constant.append(column.name)
        elif count > SHARE_WORTH_A_WARNING * present:
            shares.append(f"{count / present:.0%} of {column.name!r}")
    effects = [f"changes {', '.join(shares[:8])}"] * bool(shares)
    effects += [f"leaves {listed(constant)} constant"] * bool(constant)
    if effects and _is_wanted.get():
        warn(
            f"{verb} {' and '.join(effects)}. See why with explain(); then choose another rule or "
            "threshold, or leave the column out with exclude=."
        )


def _are_surely_few(result: Findings) -> bool:
    """Whether the start of a long column already has enough values for that."""
    count, column = len(result.flagged), result.column
    if not column.holds_numbers:
        return False
    start = column.values[: int(2 * count / SHARE_WORTH_A_WARNING)]
    return count <= SHARE_WORTH_A_WARNING * int(np.count_nonzero(~np.isnan(start)))


def _is_flat(result: Findings) -> bool:
    """Whether the first unflagged cells are all equal, as they must be if the column is to be."""
    column, kept = result.column, ~result.mask[:_FIRST_CELLS]
    cells = column.values if column.holds_numbers else column.series.array
    return len(set(cells[:_FIRST_CELLS][kept & ~pd.isna(cells[:_FIRST_CELLS])])) <= 1

"""Column rules whose bounds move along the rows: windows and seasonal fits."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..detection import CellDetection, Detection, Verdict, in_column, warn_if_unjudged
from ..errors import TooFewRows
from ..parallel import progress
from ..reducers import Windows
from ..rules import Rule
from ..rules.results import Fence
from ..table import Column, Table, Timeline, choose
from .fence_verdict import FenceVerdict, Reading
from .fences import warn_of_few


@dataclass(frozen=True)
class MovingJudge:
    rule: Rule
    options: Mapping[str, Any]

    def detect(self, table: Table) -> Detection:
        choice = choose(table, "cells")
        columns = progress(choice.columns, len(choice.columns))
        verdicts = [self._judge(column, table) for column in columns]
        refusal = "its bounds move with the rows at hand. Apply it to each table directly"
        return CellDetection(self.rule.name, table, choice, refusal, verdicts)

    def _judge(self, column: Column, table: Table) -> Verdict:
        reading = Reading.of(column, self.options)
        values = reading.values(column)
        if self.rule.kind == "series":
            fence = self._series_fence(values, table)
        else:
            fence = self._window_fence(column, values, table)
        fence = fence.take(table.timeline.places(len(table)))
        finite = np.isfinite(values)
        unjudged = np.isnan(fence.lower) & finite
        why = "they have no time in on=, or their series is too short."
        warn_if_unjudged(self.rule.name, unjudged.sum(), finite.sum(), in_column(column.label), why)
        return FenceVerdict(column, fence, reading, None)

    def _window_fence(self, column: Column, values: Floats, table: Table) -> Fence:
        window, center = self.options["window"], self.options["center"]
        windows = Windows.along(table.timeline, values, window, center, column.noise)
        if self.rule.kind == "window":
            fence: Fence = self.rule.run(self.options, windows)
        else:
            fence = Fence.concat(windows.map(lambda each: self.rule.run(self.options, each)))
        finite = np.isfinite(windows.values)
        short = finite & (windows.count < fence.fewest)
        if short.any():
            # Windows may shrink at the ends of a series, but not in most of it.
            in_short_group = (
                np.bincount(windows.codes, short) > np.bincount(windows.codes, finite) / 2
            )
            affected = int((short & in_short_group[windows.codes]).sum())
            if affected:
                warn_of_few(
                    self.rule.name, column.label, fence, affected, int(finite.sum()), "windows"
                )
        return fence

    def _series_fence(self, values: Floats, table: Table) -> Fence:
        timeline = table.timeline
        values, times = values[timeline.rows], timeline.elapsed()
        if timeline.is_time:
            times = times / timeline.ticks("1s", "period")
        options = {**self.options, "period": _periods(self.options["period"], timeline)}
        runs = timeline.runs() or [slice(0, 0)]
        fences, errors = [], []
        for run in progress(runs, len(runs)):
            fence = Fence.around(values[run] * np.nan, values[run] * np.nan, options["threshold"])
            try:
                if np.isfinite(values[run]).sum() > 1:
                    fence = self.rule.run(options, values[run], times[run], timeline.is_time)
            except TooFewRows as error:
                errors.append(error)
            fences.append(fence)
        if len(errors) == len(runs):
            raise errors[0]
        return Fence.concat(fences)


def _periods(period: Any, timeline: Timeline) -> list[float] | None:
    """Counts of steps as integers, and spans as seconds in floats."""
    if period is None:
        return None
    return [
        int(each)
        if isinstance(each, Integral)
        else timeline.ticks(each, "period") / timeline.ticks("1s", "period")
        for each in (period if pd.api.types.is_list_like(period) else [period])
    ]

"""The pace at which readings come."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats
from .readings import Readings

HOUR, DAY = 3600.0, 86_400.0
WEEK, YEAR = 7 * DAY, 365.25 * DAY
# Gaps within this share of a step count as whole steps. Months differ by a tenth.
JITTER = 0.15


@dataclass(frozen=True)
class Clock:
    """The usual step of each series, and the gap before each reading in such steps."""

    step: Floats
    intervals: Floats
    # Otherwise the step is in rows, or in the plain numbers that order them.
    in_seconds: bool

    @classmethod
    def of(cls, readings: Readings, times: Any, ticks_per_second: float | None) -> "Clock":
        intervals = readings.steps(times)
        step = np.nan_to_num(readings.sampled(usual_interval, intervals, intervals > 0), nan=1.0)
        intervals /= readings.each(step)
        return cls(step / (ticks_per_second or 1), intervals, ticks_per_second is not None)


def usual_interval(rows: Floats) -> Floats:
    """For each sorted row of gaps, the mean of those near its median, which suits months."""
    counts = (~np.isnan(rows)).sum(axis=1)
    median = rows[np.arange(len(rows)), np.maximum(counts - 1, 0) // 2]
    is_usual = np.abs(rows / median[:, None] - 1) < JITTER
    mean: Floats = np.where(is_usual, rows, 0).sum(axis=1) / is_usual.sum(axis=1)
    return mean

"""Columns that measure the same thing, and the runs in which one parts from the others."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd

from ...arrays import Floats, subsample
from ...table import Column
from .base import Track
from .excursions import Stretches
from .readings import members, quantile_of_rows, runs_of

# Sensors agree if their ranks correlate so well, and they differ by little beside what they vary.
_AGREEMENT, _MOST_DIFFERENCE = 0.9, 0.25
_MOST_PEERS, _ROWS_COMPARED = 8, 500
# One parts from the others by so many interquartile ranges of its usual distance from them.
_PARTED = 6


def find_peers(columns: Sequence[Column]) -> dict[Hashable, list[Column]]:
    """For each column that has two or more. With one, there is no telling which is wrong."""
    if len(columns) < 3 or len(columns[0].values) < 3:
        return {}
    rows = subsample(len(columns[0].values), _ROWS_COMPARED)
    some = np.array([each.values[rows] for each in columns])
    ranks = pd.DataFrame(some.T).rank(pct=True).fillna(0.5).to_numpy()
    agreement = np.nan_to_num(np.corrcoef(ranks.T)) - np.eye(len(columns))
    found = {}
    for i in np.flatnonzero((agreement > _AGREEMENT).sum(axis=1) >= 2).tolist():
        near = np.argsort(-agreement[i], kind="stable")[:_MOST_PEERS]
        own, *apart = _interquartile(np.sort([some[i], *(some[near] - some[i])]))
        near = near[(agreement[i, near] > _AGREEMENT) & (np.array(apart) < _MOST_DIFFERENCE * own)]
        if len(near) >= 2:
            found[columns[i].label] = [columns[j] for j in near.tolist()]
    return found


def parted(track: Track, peers: Sequence[Column]) -> Stretches:
    """Runs in which a sensor is far from its peers, while those keep together."""
    readings = track.readings

    def usual(statistic: Callable[[Floats], Floats], amounts: Floats) -> Floats:
        return np.asarray(readings.each(readings.sampled(statistic, amounts, np.isfinite(amounts))))

    distances = np.array([readings.values - track.select(each.values) for each in peers])
    distances = np.sort(np.array([each - usual(quantile_of_rows, each) for each in distances]).T)
    middle = quantile_of_rows(distances)
    scores = np.abs(middle) / (_PARTED * usual(_interquartile, middle))
    is_parted = (scores > 1) & np.isfinite(scores) & np.isfinite(distances[:, 1])
    starts, lengths = runs_of(is_parted & (_spread(distances) < np.abs(middle) / 2), readings)
    totals = np.bincount(
        np.repeat(np.arange(len(starts)), lengths), scores[members(starts, lengths)]
    )
    return Stretches(starts, lengths, totals / lengths)


def _interquartile(rows: Floats) -> Floats:
    return quantile_of_rows(rows, 0.75) - quantile_of_rows(rows, 0.25)


def _spread(rows: Floats) -> Floats:
    """Of two or three peers all must agree, and of more the middle ones."""
    return _interquartile(rows) if rows.shape[1] > 3 else quantile_of_rows(rows, 1) - rows[:, 0]

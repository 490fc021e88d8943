"""Columns that measure the same thing, and the runs in which one parts from the others."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd

from ...arrays import Floats, subsample
from ...table import Column, Table
from .base import Track
from .excursions import Stretches
from .readings import members, quantile_of_rows, runs_of

# Two sensors agree if their difference varies by less than this share of what they do.
_MOST_DIFFERENCE = 0.25
# They are worth that test if so many rows come so close. Unrelated ones have under a tenth.
_CLOSE_ROWS = 0.2
_MOST_PEERS, _ROWS_COMPARED = 8, 500
# One parts from the others by so many interquartile ranges of its usual distance from them.
_PARTED = 6


def find_peers(
    judged: Sequence[Column], others: Sequence[Column], table: Table
) -> dict[Hashable, list[Column]]:
    """For each column, those that may agree with it. With just one, either could be wrong."""
    columns = [c for c in dict.fromkeys([*judged, *others]) if c.kind == "number"]
    if len(columns) < 3 or len(rows := table.timeline.rows) < 3:
        return {}
    rows, groups = rows[subsample(len(rows), _ROWS_COMPARED)], table.groups
    ids = groups.row_ids[rows]

    def centred(lines: Floats) -> Floats:
        """Each less its median in the group. Sites differ in all columns alike."""
        if groups.ids is None:
            return np.asarray(lines - quantile_of_rows(np.sort(lines))[:, None])
        return np.asarray(lines - pd.DataFrame(lines.T).groupby(ids).transform("median").T)

    some = centred(np.array([each.values[rows] for each in columns]))
    ranks = pd.DataFrame(some.T).rank(pct=True).fillna(0.5).to_numpy().T - 0.5
    reaches = _MOST_DIFFERENCE / 2 * _interquartile(np.sort(some))
    found = {}
    for i in (i for i, column in enumerate(columns) if column in judged):
        near = np.argsort(-(ranks @ ranks[i]), kind="stable")[: _MOST_PEERS + 1]
        apart = np.abs(centred(some[near] - some[i]))
        agree = (apart < reaches[i]).sum(axis=1) > _CLOSE_ROWS * np.isfinite(apart).sum(axis=1)
        peers = [columns[j] for j in near[agree & (near != i)].tolist()]
        found[columns[i].label] = peers if len(peers) >= 2 else []
    return found


def parted(track: Track, peers: Sequence[Column]) -> Stretches:
    """Runs in which a sensor is far from the peers that agree with it, while they keep together."""
    readings = track.readings

    def usual(statistic: Callable[[Floats], Floats], amounts: Floats) -> Floats:
        return np.asarray(readings.each(readings.sampled(statistic, amounts, np.isfinite(amounts))))

    def distance(peer: Column) -> Floats:
        apart = readings.values - track.select(peer.values)
        agrees = usual(_interquartile, apart) < most
        return np.where(agrees, apart - usual(quantile_of_rows, apart), np.nan)

    most = _MOST_DIFFERENCE * usual(_interquartile, readings.values)
    distances = np.sort(np.array(list(map(distance, peers))).T)
    if np.isnan(distances[:, 1]).all():
        return Stretches.none()
    middle = quantile_of_rows(distances)
    scores = np.abs(middle) / (_PARTED * usual(_interquartile, middle))
    # Of two or three peers all must keep together, and of more the middle ones.
    are_few = np.isfinite(distances).sum(axis=1) <= 3
    width = np.where(
        are_few, quantile_of_rows(distances, 1) - distances[:, 0], _interquartile(distances)
    )
    is_parted = (scores > 1) & np.isfinite(scores + distances[:, 1]) & (width < np.abs(middle) / 2)
    starts, lengths = runs_of(is_parted, readings)
    totals = np.bincount(
        np.repeat(np.arange(len(starts)), lengths), scores[members(starts, lengths)]
    )
    return Stretches(starts, lengths, totals / lengths)


def _interquartile(rows: Floats) -> Floats:
    return quantile_of_rows(rows, 0.75) - quantile_of_rows(rows, 0.25)

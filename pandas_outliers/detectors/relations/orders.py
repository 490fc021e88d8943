"""Orders between two columns, and columns that never fall along time.

Many columns stay below another by chance. An order is logical where the differences crowd up to
zero and stop there, as at a wall. By chance, they thin out before zero and go on beyond it.
"""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...table.timeline import Timeline
from .language import RISING, Cells, quoted
from .relation import FEWEST_ROWS, RARE, Relation

# So many rows would lie just beyond a wall if it were not there, for each that does.
_WALL = 12
# Dates that are seldom the wrong way round are nearly always a start and an end.
_WALL_OF_DATES = 5
# Ratings on a short scale keep many orders by habit.
_FEWEST_VALUES = 10
# The share of a running total's cells that may be out of line, and the sizes that its steps have.
_MOST_OFF_CHAIN, _FEWEST_STEPS = 0.05, 5


def find_orders(sample: Cells, equations: Sequence[Relation], are_dates: bool) -> list[Relation]:
    """Without those that an equation says better, or that follow from two others."""
    names = [name for name, x in sample.items() if len(np.unique(x[x == x])) >= _FEWEST_VALUES]
    if len(names) < 2:
        return []
    columns = np.array([sample[name] for name in names])
    first = columns[:, :1000]
    above = (first[:, None] > first).sum(axis=2)
    low, high = np.nanquantile(first, [RARE, 1 - RARE], axis=1)
    is_likely = (above <= 2 * RARE * above.T + 1) & (above.T >= FEWEST_ROWS) & (high[:, None] > low)
    pairs = set()
    for i, j in np.argwhere(is_likely).tolist():
        if any({names[i], names[j]} <= set(each.names) for each in equations):
            continue
        a, b = columns[[i, j]]
        could_break = (a > low[j]) & (b < high[i])
        if (a > b).any():
            # The wall may be that of an unbroken order, with a third column that one side copies.
            is_third = ((above[i] == 0) | (above[:, j] == 0)) & ~np.isin(range(len(names)), (i, j))
            could_break &= ~((columns[is_third] == a) | (columns[is_third] == b)).any(axis=0)
        is_rare = (a > b).sum() <= max(RARE * (a < b)[could_break].sum(), 1)
        if is_rare and _has_wall(a[could_break], b[could_break], are_dates):
            pairs.add((i, j))
    return [
        relation
        for i, j in sorted(pairs)
        if not any((i, k) in pairs and (k, j) in pairs for k in range(len(names)))
        for relation in Relation.proposed(f"{quoted(names[i])} <= {quoted(names[j])}")
    ]


def _has_wall(a: Floats, b: Floats, are_dates: bool) -> bool:
    gaps = b - a
    if are_dates:
        ahead = np.sort(gaps[gaps > 0])
        if len(ahead) < FEWEST_ROWS:
            return False
        reach = ahead[FEWEST_ROWS - 1]
        is_near = np.abs(gaps) <= reach
        return bool((is_near & (gaps >= 0)).sum() >= _WALL_OF_DATES * (is_near & (gaps < 0)).sum())
    # Between small and large things, differences crowd near zero because the small ones do.
    return _wall(gaps) >= _WALL and (a.min() < 0 or _wall(gaps / (a + b)) >= _WALL)


def _wall(gaps: Floats) -> float:
    """How many differences should lie just below zero, for each that does."""
    ahead, behind = np.sort(gaps[gaps > 0]), np.sort(-gaps[gaps < 0])
    ties = int(np.count_nonzero(gaps == 0))
    counts = FEWEST_ROWS * 2 ** np.arange(10)
    widths = ahead[counts[counts <= len(ahead) / 3]] * (1 + 1e-9)
    near, twice = (np.searchsorted(ahead, factor * widths) for factor in (1, 2))
    # The thinnest stretch before zero, carried on at the rate at which they thin out.
    density = np.minimum.accumulate((near + np.minimum(ties, near)) / widths)
    expected = density * widths * np.minimum(near / np.maximum(twice - near, 1), 1) ** 2
    beyond = np.searchsorted(behind, widths)
    by_crowding = (expected / (1 + beyond + np.sqrt(beyond))).max(initial=0)
    # A heap of ties is a wall too, as of prices that are seldom reduced.
    by_ties = min(ties, len(ahead)) / (1 + len(behind)) * (10 * ties >= len(ahead))
    return float(max(by_crowding, by_ties))


def find_rising(cells: Cells, timeline: Timeline) -> list[Relation]:
    """Running totals. A year rises too, but by steps of one size."""
    found = []
    for name, values in cells.items():
        steps = _steps(timeline.arrange(values), timeline.ids)
        rises, falls = steps[steps > 0], np.count_nonzero(steps < 0)
        if len(rises) < FEWEST_ROWS or falls > max(_MOST_OFF_CHAIN * len(rises), 1):
            continue
        is_varied = len(np.unique(rises[:1000].astype(np.float32))) >= _FEWEST_STEPS
        if not is_varied:
            continue
        # After a reset or a revision, a long stretch would take the blame.
        off = off_chain(values, timeline).sum()
        if off > max(_MOST_OFF_CHAIN * len(steps), 2):
            continue
        # An index of prices has steps near zero too, and now and then one beyond it.
        is_steady = np.quantile(steps[steps >= 0], RARE) >= np.median(rises) / 4
        are_dips = is_steady and off <= 2 * falls <= max(RARE * len(rises), 2)
        if not falls or are_dips or _wall(steps) >= _WALL:
            found += Relation.proposed(f"{RISING}({quoted(name)})")
    return found


def _steps(values: Floats, groups: Ints) -> Floats:
    is_present = ~np.isnan(values)
    return np.compress(np.diff(groups[is_present]) == 0, np.diff(values[is_present]))


def off_chain(values: Floats, timeline: Timeline) -> Bools:
    """The fewest cells without which a column never falls; both, where either of two would do."""
    flags, arranged = np.zeros(len(values), dtype=bool), timeline.arrange(values)
    for run in timeline.runs():
        rows = timeline.rows[run][~np.isnan(arranged[run])]
        own = values[rows]
        # A cell that is in order with all others is in every chain.
        is_open = own < np.maximum.accumulate(own)
        is_open |= own > np.minimum.accumulate(own[::-1])[::-1]
        if is_open.any():
            own = own[is_open]
            ending, starting = _chain_lengths(own), _chain_lengths(-own[::-1])[::-1]
            is_on = ending + starting - 1 == ending.max()
            rivals = np.bincount(ending[is_on], minlength=ending.max() + 1)[ending]
            flags[rows[is_open]] = ~is_on | (rivals > 1)
    return flags


def _chain_lengths(values: Floats) -> Ints:
    """For each value, the length of the longest chain that never falls and ends in it."""
    ends: list[float] = []
    lengths = []
    for value in values.tolist():
        length = bisect_right(ends, value)
        ends[length : length + 1] = [value]
        lengths.append(length + 1)
    return np.array(lengths)

"""Warnings about values that a rule could not judge."""

import unicodedata
from collections.abc import Hashable

import numpy as np

from ..arrays import Bools, Ints
from ..errors import plain, warn
from ..stats.fence import Fence
from ..table import Keys, Table
from .detection import Detection
from .findings import Findings
from .kinds import MARKED
from .wording import quoted

# Why a cell of a series may go unjudged.
TOO_SHORT = "they have no time in on=, or their series is too short."
_SHARE_WORTH_A_WARNING = 0.05
# Each is compared with every known key, so this keeps the search linear.
_KEYS_SEARCHED = 100


def warn_of_unjudged(name: str, count: int, total: int, why: str, label: Hashable = None) -> None:
    """Warn if `count` is a notable share of the `total` rows that hold a value."""
    if is_notable(count, total):
        warn(f"{name} left {count:,} of {total:,} rows unjudged{in_column(label)}: {why}")


def warn_of_unknown_groups(found: Findings, table: Table, places: Ints, known: Keys) -> None:
    """For a fitted rule. `places` has each of the table's groups among the `known` ones."""
    is_unknown = (
        places < 0 if found.group_bounds is None else np.isnan(found.group_bounds).any(axis=0)
    )
    if found.about != "cells" or not is_unknown.any():
        return
    if message := _misspelt(found.rule, table.groups.keys, np.asarray(is_unknown), known):
        return warn(message)
    present = ~found.column.missing
    count = int((present & table.groups.per_row(is_unknown) & np.isnan(found.scores)).sum())
    why = (
        "it has no bounds for them, as for an unseen or tiny group. Saved bounds whose keys were "
        "derived, as by pd.Grouper, need the same by= again."
        if found.group_bounds
        else "their group is new to the rule. Fit it on data that has every group."
    )
    warn_of_unjudged(found.rule, count, int(present.sum()), why, found.column.label)


def warn_of_unread(detection: Detection) -> None:
    """Warn of the text among numbers that a rule could not judge."""
    if not any(column.is_text for column in detection.selection.columns):
        return
    strays = [row for each in detection.whole_rows for row in each.hidden.tolist()]
    for found in detection.results():
        column = found.column
        if not column.spelling or all(part.kind == MARKED for part in found.parts or [found]):
            continue
        if len(
            rows := np.setdiff1d(np.flatnonzero(column.unread & np.isnan(found.scores)), strays)
        ):
            why = (
                f"cells such as {quoted(column.series.iloc[rows[0]])} are not numbers in the "
                "column's spelling. List them with explain('text')."
            )
            total = int(np.count_nonzero(column.unread | ~column.missing))
            warn_of_unjudged(detection.name, len(rows), total, why, column.label)


def _misspelt(name: str, keys: Keys, unknown: Bools, known: Keys) -> str | None:
    """The warning, if the key of a group without bounds is nearly that of a known one."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    for label, ours, theirs in zip(keys.names, keys.values, known.values, strict=False):
        present, texts = set(ours), [key for key in theirs.unique() if isinstance(key, str)]
        spellings: dict[str, list[str]] = {}
        for key in texts:
            spellings.setdefault(plain(key), []).append(key)
        # One edit makes a near miss only of a word that the data does not use itself.
        unused = [key for key in texts if key not in present and len(key) > 3 and key.isalpha()]
        for i, key in enumerate(key for key in ours[unknown].unique() if isinstance(key, str)):
            near = [other for other in spellings.get(plain(key), ()) if other != key]
            if not near and i < _KEYS_SEARCHED:
                near = list(extractOne(key, unused, scorer=OSA.distance, score_cutoff=1) or ())  # type: ignore[arg-type]
            if near:
                # Two Unicode forms of one word would print alike.
                show = (
                    ascii
                    if len({unicodedata.normalize("NFC", x) for x in (key, near[0])}) == 1
                    else repr
                )
                return (
                    f"{name} has no bounds for {label} {show(key)}, but has for {show(near[0])}, "
                    "so those rows go unjudged. Keys must match exactly: correct the misspelt one."
                )
    return None


def in_column(label: Hashable) -> str:
    return "" if label is None else f" in {label!r}"


def is_notable(count: int, total: int) -> bool:
    return count > _SHARE_WORTH_A_WARNING * total


def warn_of_unreachable(name: str, cutoff: float, ceiling: float, rows: int) -> None:
    """Warn if no score of a model on so many rows can exceed its cutoff."""
    if ceiling <= cutoff < np.inf:
        warn(
            f"The cutoff of {name}, {cutoff:.3g}, cannot be reached: no score among {rows:,} rows "
            f"can exceed {ceiling:.3g}. Give a lower threshold=, or use more rows."
        )


def warn_of_few_values(
    name: str, label: Hashable, fence: Fence, count: Ints, is_short: Bools, unit: str
) -> None:
    """For samples with `count` values, of which some are too small to hold a flag."""
    few = int(count[is_short].sum())
    if not few or (fence.unreachable is None and not is_notable(few, int(count.sum()))):
        return
    advice = "Use a wider window" if unit == "windows" else "Use more rows or larger groups"
    cutoff = f"A {fence.unreachable}" if fence.unreachable else f"The cutoff of {name}"
    warn(
        f"{cutoff} cannot be reached with {fence.fewest - 1} values or fewer, so {few:,} values"
        f"{in_column(label)} go unjudged in effect. {advice}"
        + (", or the rule 'mad' or 'auto'." if fence.unreachable else ".")
    )

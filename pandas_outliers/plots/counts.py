"""The "counts" kind: how often each level of a column occurs, and how often it is flagged."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints, pick
from ..detectors.detection import Detection
from . import marks, parts, words
from .parts import MOST_PANELS, Canvas, Part

# In inches.
_BAR_HEIGHT, _FRAME_HEIGHT = 0.2, 0.8
# However many levels are flagged, this many common ones are drawn to compare them with.
_FEWEST_COMMON = 3


def counts(detection: Detection, canvas: Canvas) -> None:
    shown = parts.columns(detection.table, detection.results(), canvas, MOST_PANELS)
    most = 20 if len(shown) == 1 else 10
    sizes = [min(len(part.result.column.levels.values), most) for part in shown]
    heights = [_FRAME_HEIGHT + _BAR_HEIGHT * max(size, 4) for size in sizes]
    axes = canvas.panels(heights, 2, 7.5 if len(shown) == 1 else 5.5)
    for ax, part in zip(axes, shown, strict=True):
        level_bars(ax, part, most, canvas.style)
    parts.name_panels(canvas, shown, as_counts=True)


def level_bars(ax: Any, part: Part, most: int, style: dict[str, Any] | None = None) -> None:
    """A bar for each flagged level and for the commonest, and one for all the others."""
    levels, ids = part.result.column.levels.values, part.result.column.levels.ids[part.rows]
    total = np.bincount(ids[ids >= 0], minlength=len(levels))
    flagged = np.bincount(ids[part.flagged & (ids >= 0)], minlength=len(levels))
    suggested = _suggested(part, ids)
    shown = _chosen(total, flagged, most if np.count_nonzero(total) <= most else most - 1)
    names, arrows = [words.level(levels[level_id]) for level_id in shown], {}
    for place, level_id in enumerate(shown):
        if level_id in suggested:
            names[place], arrows[place] = words.difference(levels[level_id], suggested[level_id])
    totals, flags = total[shown], flagged[shown]
    if others := np.count_nonzero(total) - len(shown):
        names.append(f"({others:,} other levels)")
        totals = np.append(totals, total.sum() - totals.sum())
        flags = np.append(flags, flagged.sum() - flags.sum())

    places, longest = np.arange(len(names)), max(total.max(initial=0), 1)
    # The bar of all the others is left out: it would dwarf the levels themselves.
    plain, marked = (totals - flags)[: len(shown)], flags[: len(shown)]
    defaults = {"color": marks.DATA, "alpha": 0.8, "height": 0.7}
    ax.barh(places[: len(shown)], plain, **marks.styled(defaults, style or {}))
    hit = np.flatnonzero(marked)
    # The outline keeps a single cell visible beside thousands.
    ax.barh(hit, marked[hit], 0.7, plain[hit], color=marks.FLAGGED, edgecolor=marks.FLAGGED)
    ax.set_yticks(places, names, parse_math=False)
    for place, tick in enumerate(ax.get_yticklabels()):
        count, wrong = totals[place], flags[place]
        text = f"{count:,}" + (f", {wrong:,} flagged" if 0 < wrong < count else "")
        text += f" → {arrows[place]}" if place in arrows else ""
        color = {"color": marks.FLAGGED} if wrong else {}
        ax.annotate(
            text,
            (count if place < len(shown) else 0, place),
            xytext=(4, 0),
            textcoords="offset points",
            va="center",
            fontsize=8,
            parse_math=False,
            **color,
        )
        if wrong == count:
            tick.set_color(marks.FLAGGED)
    ax.set(xlim=(0, 1.35 * longest), ylim=(max(len(names), 4) - 0.4, -0.6), xticks=[])
    ax.spines["bottom"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    ax.set_xlabel(f"{words.short(part.result.column.name)}: rows per level", parse_math=False)


def _suggested(part: Part, ids: Ints) -> dict[int, Any]:
    """For each level whose flagged cells all seem to stand for one other level, that level."""
    result = part.result
    if result.column.holds_numbers:
        return {}
    hits = part.rows[part.flagged]
    own = np.searchsorted(result.flagged, hits)
    suggestions = result.suggestions[own]
    if result.expected is not None:
        expected = pick(result.expected, hits)
        suggestions = np.where(result.kinds[own] == "mismatch", expected, suggestions)
    pairs = pd.DataFrame({"level": ids[part.flagged], "to": suggestions}).drop_duplicates()
    agreed = pairs.drop_duplicates("level", keep=False).dropna()
    return dict(zip(agreed["level"], agreed["to"], strict=True))


def _chosen(total: Ints, flagged: Ints, most: int) -> Ints:
    """The most flagged levels and then the commonest, all in order of their counts."""
    commonest = np.argsort(-total, kind="stable")[: np.count_nonzero(total)]
    suspects = np.argsort(-flagged, kind="stable")[: np.count_nonzero(flagged)]
    wanted = pd.unique(np.r_[commonest[:_FEWEST_COMMON], suspects, commonest])[:most]
    return np.asarray(wanted[np.argsort(-total[wanted], kind="stable")])

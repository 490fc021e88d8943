"""The figure with its panels, title and legend, and the part of the data that each panel shows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.transforms import ScaledTranslation

from ..arrays import Bools, Floats, Ints
from ..detectors.detection import Detection
from ..detectors.findings import Findings
from ..lazy import cached_property
from ..table import Data, Table
from . import words
from .marks import Flags
from .words import has_levels

# What fits above a narrow panel.
_TITLE_LETTERS = 42
MOST_PANELS = 6
# In ems: the room below a panel for its x axis, and to its right for half a tick's label.
_BELOW, _RIGHT = 3.6, 2.5


@dataclass
class Canvas:
    """The caller's Axes or a new figure, with what the caller asked of it."""

    given: Any
    figsize: tuple[float, float] | None
    # The caller's keywords for the unflagged data.
    style: dict[str, Any]
    # The name of a treatment to draw on top of the data, and the function that applies it.
    overlay: tuple[str, Callable[[Detection], Data]] | None
    axes: list[Any] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    _left: float | None = None

    def room(self, most: int) -> int:
        """How many panels can be drawn."""
        return most if self.given is None else min(most, np.size(self.given))

    def most_flagged(self, flags: Any, most: int, noun: str) -> Ints:
        """The positions of the highest counts, highest first. The title tells of any left out."""
        if len(flags) > most:
            self.remarks.append(f"the {most} of {len(flags):,} {noun} with the most flags")
        return np.argsort(-np.asarray(flags), kind="stable")[:most]

    def panels(
        self,
        heights: Sequence[float],
        across: int = 1,
        width: float = 7.5,
        left: float | None = None,
    ) -> list[Any]:
        """Axes for a panel per height. Sizes are in inches, and apply if the figure is ours.

        `left` is the room that a panel's y axis takes, in ems. Where that is known, the figure
        needs no layout engine, which would double the time to draw it.
        """
        count = len(heights)
        if self.given is not None:
            self.axes = list(np.ravel(self.given))[: max(count, 1)]
            return self.axes[:count]
        import matplotlib.pyplot as plt

        across = max(min(across, count), 1)
        rows = [max(heights[i : i + across]) for i in range(0, count, across)] or [2.0]
        figsize = self.figsize or (width * across, sum(rows) + 0.7)
        self._left = None if self.figsize else left
        figure = plt.figure(figsize=figsize, layout="none" if self._left else "constrained")
        grid = figure.add_gridspec(len(rows), across, height_ratios=rows)
        self.axes = [figure.add_subplot(grid[i]) for i in range(max(count, 1))]
        for ax in self.axes:
            ax.spines[["top", "right"]].set_visible(False)
            ax.tick_params(labelsize="small")
            ax.xaxis.get_offset_text().set_size("small")
            if count > 1:
                ax.xaxis.label.set_size("small")
                ax.yaxis.label.set_size("small")
        return self.axes[:count]

    def discard(self) -> None:
        """Close a figure of our own, which a notebook would otherwise show half drawn."""
        import matplotlib.pyplot as plt

        if self.given is None and self.axes:
            plt.close(self.axes[0].figure)

    def name(self, ax: Any, text: str) -> None:
        ax.set_title(text, loc="left", y=1, fontsize="medium", parse_math=False)

    def finish(self, title: str, adds_remarks: bool) -> Any:
        self._add_legend()
        if self.remarks and adds_remarks:
            title += "\nshowing " + " and ".join(self.remarks)
        first = self.axes[0]
        if len(self.axes) == 1:
            panel = first.get_title(loc="left")
            first.set_title("", loc="left")
            title = f"{title}\n{panel}" if panel and adds_remarks else title
            first.set_title(title, parse_math=False, y=1 if self._left else None)
        else:
            first.figure.suptitle(title, parse_math=False)
        if self._left:
            self._lay_out(self._left, 1 + title.count("\n"))
        return first if len(self.axes) == 1 else np.array(self.axes, dtype=object)

    def _lay_out(self, left: float, title_lines: int) -> None:
        """Leave room for the titles, the axes and the legend, by their lines of text."""
        figure, grid = self.axes[0].figure, self.axes[0].get_gridspec()
        width, height = figure.get_size_inches() * 72 / rcParams["font.size"]
        lines = max(len(ax.get_title(loc="left").splitlines()) for ax in self.axes)
        above = 0.9 + 1.3 * lines
        top, bottom = above + 1.6 * title_lines, _BELOW + 2.2 * len(figure.legends)
        gaps = np.array([left + _RIGHT, above + _BELOW])
        counts, room = (
            np.array(grid.get_geometry()[::-1]),
            [width - left - _RIGHT, height - top - bottom],
        )
        sizes = (room - (counts - 1) * gaps) / counts
        if sizes.min() < _BELOW:
            figure.set_layout_engine("constrained")
            return
        frame = left / width, bottom / height, 1 - _RIGHT / width, 1 - top / height
        figure.subplots_adjust(*frame, *gaps / sizes)
        for ax in self.axes:
            below = ScaledTranslation(0, -1.9 * rcParams["font.size"] / 72, figure.dpi_scale_trans)
            ax.xaxis.set_label_coords(0.5, 0, ax.transAxes + below)
        if len(self.axes) > 1:
            figure.texts[0].set_y(1 - 0.5 / height)

    def _add_legend(self) -> None:
        handles = {
            label: handle
            for ax in self.axes
            for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
            if label != "flagged" or len(handle.get_offsets())
        }
        if set(handles) <= {"flagged"}:
            return
        first, entries = self.axes[0], (handles.values(), handles)
        if self.given is None:
            # In ems: the figure's width, and that of an entry with its handle.
            room = first.figure.get_figwidth() * 72 / rcParams["font.size"]
            fit = int(room / (0.5 * max(map(len, handles)) + 4))
            below = {"loc": "outside lower center", "ncols": max(min(len(handles), fit), 1)}
            first.figure.legend(*entries, frameon=False, fontsize="small", **below)
        else:
            # The caller's layout may have no room outside the Axes.
            first.legend(*entries, loc="best", fontsize="small")


@dataclass
class Part:
    table: Table
    result: Findings
    group: int | None = None

    @cached_property
    def rows(self) -> Ints:
        if self.group is None:
            return np.arange(len(self.table))
        return np.flatnonzero(self.table.groups.row_ids == self.group)

    def in_time_order(self) -> "Part":
        """This part's rows that have a time, sorted by it."""
        timeline, ordered = self.table.timeline, Part(self.table, self.result, self.group)
        is_mine = slice(None) if self.group is None else timeline.ids == self.group
        ordered.rows = timeline.rows[is_mine]
        return ordered

    @cached_property
    def flagged(self) -> Bools:
        return self.result.mask[self.rows]

    @property
    def has_levels(self) -> bool:
        return has_levels(self.result.column)

    @property
    def bounds(self) -> Floats:
        """The bounds, if all of these rows have the same."""
        pair = self.result.group_bounds
        if pair is None or (self.group is None and len(pair[0]) != 1):
            return np.zeros(0)
        return np.array([bound[self.group or 0] for bound in pair])

    def value(self, row: int) -> str:
        """A flagged cell as text, with what it probably stands for."""
        result, write = self.result, words.writer(self.result.column)
        suggestion = result.suggestions[np.searchsorted(result.flagged, row)]
        cell = write(result.column.values[row])
        return cell if pd.isna(suggestion) else f"{cell} → {write(suggestion)}"

    def flags(self, x: Floats, y: Floats | float) -> Flags:
        """The flagged cells, from the coordinates of all of these rows. One `y` makes a strip."""
        hits = self.rows[self.flagged]
        name = words.rows(self.table)
        return Flags(
            x[self.flagged],
            np.broadcast_to(y, x.shape)[self.flagged],
            self.result.scores[hits] if len(hits) else np.zeros(0),
            lambda i: name(hits[i]),
            lambda i: self.value(hits[i]),
            is_strip=np.ndim(y) == 0,
        )

    def title(self, is_alone: bool, is_counted: bool) -> str:
        """What the panel shows and how many flags it has, less what the figure's title says."""
        column, hits = self.result.column, self.rows[self.flagged]
        subject = [] if is_alone or column.label is None else [words.short(column.name, 30)]
        if self.group is not None:
            subject.append(words.short(self.table.groups.keys.describe(self.group), 50))
        count = f"{len(hits):,} flagged" if len(hits) else "none flagged"
        if not len(hits) and column.missing[self.rows].all():
            count = "no values"
        lines = [f"{', '.join(subject)}: {count}"] if subject else []
        if lines and (kinds := self._kinds(hits)):
            lines[0] += ("\n" if len(lines[0] + kinds) > _TITLE_LETTERS else " ") + f"({kinds})"
        unplaced = hits[:0] if is_counted else hits[np.isnan(column.values[hits])]
        if len(unplaced):
            lines.append(f"{len(unplaced):,} not drawn: {words.commonest(column, unplaced)}")
        return "\n".join(lines)

    def _kinds(self, hits: Ints) -> str:
        """The commonest kinds of flag, unless they only repeat what the rule's name says."""
        kinds = self.result.kinds[np.searchsorted(self.result.flagged, hits)]
        tally = Counter(kinds.tolist()).most_common()
        if len(tally) == 1:
            return "" if tally[0][0] == self.result.kind else str(tally[0][0])
        named = [f"{count:,} {kind}" for kind, count in tally[:2]]
        return ", ".join(named + ["…"] * (len(tally) > 2))


def columns(table: Table, results: list[Findings], canvas: Canvas, most: int) -> list[Part]:
    """The columns with the most flags, in that order."""
    # Of the columns without flags, numbers come first, and empty ones last.
    flags = [len(r.flagged) or -has_levels(r.column) - 2 * r.column.missing.all() for r in results]
    shown = canvas.most_flagged(flags, canvas.room(most), "columns")
    return [Part(table, results[i]) for i in shown]


def columns_by_group(
    table: Table, results: list[Findings], canvas: Canvas, most: int
) -> list[Part]:
    """The same, with a part for each group of a column."""
    ids, count = table.groups.ids, len(table.groups)
    if ids is None:
        return columns(table, results, canvas, most)
    flags = np.ravel([np.bincount(ids[result.mask], minlength=count) for result in results])
    shown = canvas.most_flagged(flags, canvas.room(most), "panels" if results[1:] else "groups")
    return [Part(table, results[i // count], int(i % count)) for i in shown]


def name_panels(canvas: Canvas, parts: list[Part], as_counts: bool = False) -> None:
    for ax, part in zip(canvas.axes, parts, strict=False):
        canvas.name(ax, part.title(len(parts) == 1, as_counts or part.has_levels))

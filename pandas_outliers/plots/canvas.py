"""The figure, its panels, its title and its legend."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Ints
from ..detectors.detection import Detection
from ..table import Data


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

    def room(self, most: int) -> int:
        """How many panels can be drawn."""
        return most if self.given is None else min(most, np.size(self.given))

    def most_flagged(self, flags: Any, most: int, noun: str) -> Ints:
        """The positions of the highest counts, highest first. The title tells of any left out."""
        if len(flags) > most:
            self.remarks.append(f"the {most} of {len(flags):,} {noun} with the most flags")
        return np.argsort(-np.asarray(flags), kind="stable")[:most]

    def panels(self, heights: Sequence[float], across: int = 1, width: float = 7.5) -> list[Any]:
        """Axes for a panel per height. Sizes are in inches, and apply if the figure is ours."""
        count = len(heights)
        if self.given is not None:
            self.axes = list(np.ravel(self.given))[: max(count, 1)]
            return self.axes[:count]
        import matplotlib.pyplot as plt

        across = max(min(across, count), 1)
        rows = [max(heights[i : i + across]) for i in range(0, count, across)] or [2.0]
        figsize = self.figsize or (width * across, sum(rows) + 0.7)
        figure = plt.figure(figsize=figsize, layout="constrained")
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

    def name(self, ax: Any, text: str) -> None:
        ax.set_title(text, loc="left", fontsize="medium", parse_math=False)

    def finish(self, title: str, adds_remarks: bool) -> Any:
        self._add_legend()
        if self.remarks and adds_remarks:
            title += "\nshowing " + " and ".join(self.remarks)
        first = self.axes[0]
        if len(self.axes) == 1:
            panel = first.get_title(loc="left")
            first.set_title("", loc="left")
            first.set_title(
                f"{title}\n{panel}" if panel and adds_remarks else title, parse_math=False
            )
            return first
        first.figure.suptitle(title, parse_math=False)
        return np.array(self.axes, dtype=object)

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
            below = {"loc": "outside lower center", "ncols": len(handles)}
            first.figure.legend(*entries, frameon=False, fontsize="small", **below)
        else:
            # The caller's layout may have no room outside the Axes.
            first.legend(*entries, loc="best", fontsize="small")

"""Which number makes a row strange."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...stats.gaussian import Gaussian
from ...stats.huge import FURTHEST
from ...stats.moments import Moments
from .panels import runs

# Keeps exactly related columns invertible.
_RIDGE = 1e-6
# Clean Gaussian data has one cell this far out in 500 million.
_GROSS_SDS = 6


class Suspects(NamedTuple):
    """One cell of each row."""

    columns: Ints
    expected: Floats
    # The cell's distance from the expected value, in standard deviations.
    surprise: Floats


@dataclass(frozen=True)
class Blame:
    """Blames the cell furthest from what the rest of its row predicts, among ordinary rows.

    For Gaussian rows with one wrong cell, that is the most likely one.
    """

    centre: Floats
    scale: Floats
    # For runs of standardized columns. Only a wide table has more than one.
    panels: list[tuple[slice, Gaussian]]

    @classmethod
    def of(cls, ordinary: Moments) -> "Blame":
        root, centre = ordinary.root / np.sqrt(max(ordinary.count - 1, 1)), ordinary.means[0]
        spread = np.hypot.reduce(root, axis=0, initial=0.0)
        scale = np.maximum(spread, 1e-12 * np.abs(centre) + 1e-100)
        root, panels = root / scale, []
        for run in runs(ordinary.count, len(centre)):
            correlation = root[:, run].T @ root[:, run]
            np.fill_diagonal(correlation, 1 + _RIDGE)
            panels.append((run, Gaussian(np.zeros(len(correlation)), np.linalg.inv(correlation))))
        return cls(centre, scale, panels)

    def __call__(self, rows: Floats) -> Suspects:
        standard = ((rows - self.centre) / self.scale).clip(-FURTHEST, FURTHEST)
        sizes = np.where(np.isinf(rows), np.inf, np.nan_to_num(np.abs(standard)))
        is_gross = sizes > _GROSS_SDS
        parts = (gaussian.predict(standard[:, run]).own_part for run, gaussian in self.panels)
        surprise = np.where(np.isnan(rows), -1, np.sqrt(np.abs(np.hstack(list(parts)))))
        # Several gross cells make their innocent neighbours look wrong, so there the size decides.
        by_size = (is_gross.sum(axis=1) > 1) | (sizes.max(axis=1) >= FURTHEST)
        surprise[by_size] = sizes[by_size]
        cells = np.arange(len(rows)), surprise.argmax(axis=1)
        is_gross[cells] = True
        standard[is_gross] = np.nan
        filled = np.hstack([gaussian.fill(standard[:, run]) for run, gaussian in self.panels])
        return Suspects(cells[1], (self.centre + self.scale * filled)[cells], surprise[cells])

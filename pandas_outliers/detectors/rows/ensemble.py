"""The recommended row detector. Three checks flag a row, and its distance from its peers ranks it.

Each check gives a ratio to its own limit, so the cutoff is 1.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...parallel import by_blocks
from ...stats.gaussian import Panels, complete
from ...stats.huge import FURTHEST
from .categories import Conflicts, joined, split
from .core import Core
from .fit import Fit
from .log_scales import LogScales
from .minorities import NEAR_MISS, Minorities
from .peers import Peers
from .shapes import Shapes

_MOST_TRAINING_ROWS = 10_000
# One cell flags its row at this many times the 99th percentile: 7.7 sigma if Gaussian. A lognormal
# column passes that in 0.04% of its cells, so a skewed one gets more room.
_FAR_FACTOR, _FAR_FACTOR_IF_SKEWED = 3, 4
# In column variances: keeps tied and collinear columns invertible.
_RIDGE = 0.02
# In a mostly tied column, the other values are ordinary if they are so many, and such a share.
_FEWEST_UNTIED, _LEAST_UNTIED_SHARE = 10, 0.01


def ensemble(numbers: Floats, levels: Ints, conflicts: Conflicts, random_state: int) -> Fit:
    """Gaps are allowed. The scorer takes the numbers and the levels joined."""
    rng = np.random.default_rng(random_state)
    sample = rng.choice(len(numbers), min(len(numbers), _MOST_TRAINING_ROWS), replace=False)
    shapes = Shapes.of(numbers)
    plain, training = _Scale.fit(numbers[sample], shapes, rng, discounts_ties=False)
    peers = Peers.fit(training, levels[sample])
    far = _FarRows.fit(numbers, levels, shapes, sample, rng) if numbers.shape[1] else None
    scorer = _Scorer(levels.shape[1], far, conflicts, plain, peers)
    return Fit(scorer(joined(numbers, levels)), 1.0, scorer)


@dataclass(frozen=True)
class _Scale:
    """Standardizes rows, and fills their gaps."""

    centre: Floats
    spread: Floats
    ridge: Floats
    gaussian: Panels

    @classmethod
    def fit(
        cls, sample: Floats, shapes: Shapes, rng: np.random.Generator, *, discounts_ties: bool
    ) -> tuple["_Scale", Floats]:
        """Also gives the sampled rows for training: standardized, capped and complete."""
        centre, spread, cap = shapes.median, shapes.spread, shapes.cap
        ridge = np.full(len(centre), _RIDGE)
        if discounts_ties:
            # Among many zeros, every other value would be far. So those set the spread, and the
            # ridge makes up the variance that the ties lack.
            fewest = np.maximum(_FEWEST_UNTIED, _LEAST_UNTIED_SHARE * shapes.present)
            untied = np.where(shapes.untied >= fewest, shapes.untied / shapes.present, 1)
            spread, ridge = spread / np.sqrt(untied), ridge + 1 - untied
        training = complete((sample - centre).clip(-cap, cap) / spread, ridge, rng)
        return cls(centre, spread, ridge, Panels.fit(training, ridge)), training

    def __call__(self, rows: Floats) -> Floats:
        standard = (np.ascontiguousarray(rows) - self.centre) / self.spread
        return self.gaussian.fill(standard.clip(-FURTHEST, FURTHEST))


@dataclass(frozen=True)
class _FarRows:
    """The two checks of numbers: the row's distance from the core, and its furthest cell."""

    scales: LogScales
    scale: _Scale
    core: Core
    minorities: Minorities | None
    # By column, in its own units.
    medians: Floats
    cell_limits: Floats

    @classmethod
    def fit(
        cls, rows: Floats, levels: Ints, shapes: Shapes, sample: Ints, rng: np.random.Generator
    ) -> "_FarRows":
        scales = LogScales.of(shapes)
        straight = scales.straighten(rows)
        straight_shapes = Shapes.of(straight) if len(scales.skewed) else shapes
        scale, training = _Scale.fit(straight[sample], straight_shapes, rng, discounts_ties=True)
        core, minorities = Core.fit(training, scale.ridge, rng), None
        if levels.shape[1]:
            minorities = Minorities.fit(core(scale(straight[sample])), 1.0, levels[sample])
        # A short column's percentile can be small by chance.
        limits = np.maximum(shapes.far, 2 * shapes.spread)
        factors = np.full(len(limits), _FAR_FACTOR)
        factors[scales.skewed] = _FAR_FACTOR_IF_SKEWED
        return cls(scales, scale, core, minorities, shapes.median, factors * limits)

    def __call__(self, rows: Floats, levels: Ints) -> Floats:
        distance = self.core(self.scale(self.scales.straighten(rows)))
        if self.minorities:
            distance = self.minorities(distance, levels)
        # Dozens of ordinary columns can drown out one far cell, so it also counts alone.
        cell = np.fmax.reduce(np.abs(rows - self.medians) / self.cell_limits, axis=1)
        return np.fmax(distance, cell)


@dataclass(frozen=True)
class _Scorer:
    n_categories: int
    far: _FarRows | None
    conflicts: Conflicts
    scale: _Scale
    peers: Peers

    def __call__(self, rows: Floats) -> Floats:
        return by_blocks(self._score, rows, min(2**13, 2**20 // rows.shape[1]))

    def _score(self, rows: Floats) -> Floats:
        numbers, levels = split(rows, self.n_categories)
        check = self.conflicts(numbers, levels)
        if self.far:
            check = np.maximum(check, self.far(numbers, levels))
        # This maps an average row to 0.5, and none past the cutoff.
        unusual = 1 - 1 / (1 + self.peers(self.scale(numbers), levels))
        # A row that comes near a limit is ranked by that, and not by its peers.
        return np.maximum(unusual, np.where(check > NEAR_MISS, check, 0))

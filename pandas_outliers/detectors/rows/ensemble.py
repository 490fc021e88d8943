"""The recommended row detector. Three checks flag a row, and its distance from its peers ranks it.

Each check gives a ratio to its own limit, so the cutoff is 1.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ...arrays import TRAINING_ROWS, Floats, Ints
from ...options import Whole
from ...parallel import blocks, by_blocks
from ...stats.gaussian import Panels, complete
from ...stats.huge import FURTHEST
from ...table import ColumnSelection, Table, select
from ..base import Tags
from ..models import Fit
from .base import MixedRowDetector
from .categories import NEAR_MISS, Conflicts, Minorities, joined, split
from .shapes import FEWEST_UNTIED, LogScales, Shapes

# A wide table is learned from fewer rows.
_LEARNED_CELLS, _FEWEST_LEARNED = 200_000, 2_000
_CORE_SHARE = 0.6
_CORE_ROUNDS = 5
# Real columns are seldom related as linearly as Gaussian ones.
_MAHALANOBIS_SLACK = 1.3
_FALSE_ALARM_RATE = 0.003
# Enough rows to place that rate's quantile, and fewer where they would pass 16 MB.
_SIMULATED_ROWS, _FEWEST_SIMULATED_ROWS, _SIMULATED_CELLS = 10_000, 500, 2_000_000

_SAMPLE_ROWS = 400
# The shares of the whole sample and of its core that count as a row's neighbours. The first
# distance finds rows between clusters, the second clumps of outliers. On 80 labelled tables, the
# two together ranked better than either, and a factor of three in a share changed little.
_NEAR_IN_ALL, _NEAR_IN_CORE = 0.06, 0.2
_PAIRS_PER_BLOCK = 2**17

# One cell flags its row at this many times the 99th percentile: 7.7 sigma if Gaussian.
_FAR_FACTOR = 3
# In column variances: keeps tied and collinear columns invertible.
_RIDGE = 0.02
# In a mostly tied column, the other values are ordinary if they are not few, and such a share.
_LEAST_UNTIED_SHARE = 0.01


@dataclass(frozen=True)
class Core:
    """The Mahalanobis distance from the least strange rows, over what clean rows rarely pass."""

    gaussian: Panels
    limit: float

    @classmethod
    def fit(cls, rows: Floats, ridge: Floats, rng: np.random.Generator) -> "Core":
        """From complete, standardized rows."""
        gaussian = Panels.fit(rows, ridge)
        # Refitted on the least strange rows, so that outliers cannot vouch for each other.
        for _ in range(_CORE_ROUNDS):
            order = np.argsort(gaussian.distance(rows), kind="stable")
            gaussian = Panels.fit(rows[order[: round(_CORE_SHARE * len(rows))]], ridge)
        clean = gaussian.distance(_simulate(rows, ridge, rng))
        return cls(gaussian, _MAHALANOBIS_SLACK * float(np.quantile(clean, 1 - _FALSE_ALARM_RATE)))

    def __call__(self, rows: Floats) -> Floats:
        return self.gaussian.distance(rows) / self.limit


def _simulate(rows: Floats, ridge: Floats, rng: np.random.Generator) -> Floats:
    """Gaussian rows with the mean and covariance of these, the ridge included."""
    width, mean = rows.shape[1], rows.mean(axis=0)
    count = int(np.clip(_SIMULATED_CELLS // width, _FEWEST_SIMULATED_ROWS, _SIMULATED_ROWS))
    # The root has no more rows than the table, however many columns there are.
    root = np.asarray(np.linalg.qr((rows - mean) / np.sqrt(len(rows) - 1), mode="r"))
    # Fixed signs make the draws the same whichever way the decomposition fell.
    root *= np.where(np.diag(root) < 0, -1, 1)[:, None]
    clean: Floats = rng.standard_normal((count, len(root))) @ root
    clean += mean + np.sqrt(ridge) * rng.standard_normal(clean.shape)
    return clean


@dataclass(frozen=True)
class Peers:
    """Distances are city-block in the standardized numbers, plus one for each other category.

    A row's rarest category is left out of its distances, so that one rare level adds nothing.
    """

    # The sample, with its core first.
    numbers: Floats
    levels: Ints
    # For each category, the share of each level, then a 0 for unseen ones and a 1 for missing.
    shares: list[Floats]
    # The means of the two distances, which put them on one scale.
    typical: Floats

    @classmethod
    def fit(cls, numbers: Floats, levels: Ints) -> "Peers":
        """From rows in random order, whose numbers are complete and standardized."""
        counts = [np.bincount(column[column >= 0]) for column in levels.T]
        shares = [np.append(count / max(count.sum(), 1), (0, 1)) for count in counts]
        numbers, levels = numbers[:_SAMPLE_ROWS], levels[:_SAMPLE_ROWS]
        between = cls(numbers, levels, shares, np.ones(2))._distances(numbers, levels)
        order = np.arange(len(between))
        for size in (len(order), *[_core_size(len(order))] * (_CORE_ROUNDS - 1)):
            order = np.argsort(_nearest(between[:, order[:size]], _NEAR_IN_CORE), kind="stable")
        typical = _both(between[:, order]).mean(axis=0)
        return cls(numbers[order], levels[order], shares, np.where(typical > 0, typical, 1.0))

    def __call__(self, numbers: Floats, levels: Ints) -> Floats:
        """About 1 for an average row."""
        parts = blocks(len(numbers), _PAIRS_PER_BLOCK // len(self.numbers))
        both = np.concatenate([_both(self._distances(numbers[b], levels[b])) for b in parts])
        return np.asarray((both / self.typical).mean(axis=1))

    def _distances(self, numbers: Floats, levels: Ints) -> Floats:
        from scipy.spatial.distance import cdist

        distances = np.zeros((len(numbers), len(self.numbers)))
        if numbers.shape[1]:
            cdist(numbers, self.numbers, "cityblock", out=distances)
        if not self.shares:
            return distances
        own = [s[np.minimum(c, len(s) - 2)] for s, c in zip(self.shares, levels.T, strict=True)]
        rarest = np.argmin(own, axis=0)
        for i, (share, theirs) in enumerate(zip(self.shares, self.levels.T, strict=True)):
            present, ids = np.unique(levels[:, i], return_inverse=True)
            # A missing cell differs as often as two rows drawn by lot do.
            is_missing = (present[:, None] < 0) | (theirs < 0)
            costs = np.where(
                is_missing, 1 - np.square(share[:-1]).sum(), present[:, None] != theirs
            )
            distances += np.vstack([costs, np.zeros(len(theirs))])[np.where(rarest == i, -1, ids)]
        return distances


def _core_size(count: int) -> int:
    return max(round(_CORE_SHARE * count), 2)


def _both(distances: Floats) -> Floats:
    in_core = distances[:, : _core_size(distances.shape[1])]
    return np.column_stack([_nearest(distances, _NEAR_IN_ALL), _nearest(in_core, _NEAR_IN_CORE)])


def _nearest(distances: Floats, share: float) -> Floats:
    """The mean of each row's smallest distances but the first, which may be from itself."""
    count = min(max(int(share * distances.shape[1]), 3), distances.shape[1])
    smallest = np.partition(distances, count - 1, axis=1)[:, :count]
    return np.asarray((smallest.sum(axis=1) - smallest.min(axis=1)) / (count - 1))


@dataclass(frozen=True)
class _Scale:
    """Standardizes rows, and completes them."""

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
            fewest = np.maximum(FEWEST_UNTIED, _LEAST_UNTIED_SHARE * shapes.present)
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
        return cls(scales, scale, core, minorities, shapes.median, _FAR_FACTOR * limits)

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
    # What ranks the rows that no check flags, if those are to be ranked.
    ranking: tuple[_Scale, Peers] | None

    def __call__(self, rows: Floats) -> Floats:
        return by_blocks(self._score, rows, min(2**13, 2**20 // rows.shape[1]))

    def _score(self, rows: Floats) -> Floats:
        numbers, levels = split(rows, self.n_categories)
        check = self.conflicts(numbers, levels)
        if self.far:
            check = np.maximum(check, self.far(numbers, levels))
        if self.ranking is None:
            return check
        scale, peers = self.ranking
        # This maps an average row to 0.5, and none past the cutoff.
        unusual = 1 - 1 / (1 + peers(scale(numbers), levels))
        # A row that comes near a limit is ranked by that, and not by its peers.
        return np.maximum(unusual, np.where(check > NEAR_MISS, check, 0))


@dataclass(frozen=True, kw_only=True)
class Ensemble(MixedRowDetector):
    name = "ensemble"
    ranks_ordinary_rows: ClassVar[bool] = True

    random_state: Whole = 0

    @property
    def tags(self) -> Tags:
        return replace(super().tags, takes_missing=True)

    def choose(self, table: Table) -> ColumnSelection:
        return select(table, "mixed rows")

    def fit_rows(self, rows: Floats) -> Fit:
        return self.fit_mixed(rows, np.zeros((len(rows), 0), np.intp), Conflicts())

    def fit_mixed(self, numbers: Floats, levels: Ints, conflicts: Conflicts) -> Fit:
        self.require_rows(numbers, 5)
        rng = np.random.default_rng(self.random_state)
        most = np.clip(_LEARNED_CELLS // max(numbers.shape[1], 1), _FEWEST_LEARNED, TRAINING_ROWS)
        sample = rng.choice(len(numbers), min(len(numbers), most), replace=False)
        shapes = Shapes.of(numbers)
        far = _FarRows.fit(numbers, levels, shapes, sample, rng) if numbers.shape[1] else None
        ranking = None
        if self.ranks_ordinary_rows:
            scale, training = _Scale.fit(numbers[sample], shapes, rng, discounts_ties=False)
            ranking = scale, Peers.fit(training, levels[sample])
        scorer = _Scorer(levels.shape[1], far, conflicts, ranking)
        return Fit(scorer(joined(numbers, levels)), 1.0, scorer)


@dataclass(frozen=True, kw_only=True)
class EnsembleFlags(Ensemble):
    """The same flags with the same scores. It spares the distances that rank the other rows."""

    ranks_ordinary_rows = False

"""Distances that account for how the columns vary together, classical or robust."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Bools, Floats, subsample
from ...errors import TooFewRows
from ...options import Count, Share, Whole
from ...stats.moments import Moments
from ...stats.search import distinct_rows
from ...stats.spreads import robust_scale
from ..base import Tags
from ..models import Fit
from .base import MixedRowDetector, ScaledRowDetector
from .model import Distance

DEFAULT_ALPHA = 0.001
# The usual rule of thumb for the number of principal components.
_VARIANCE_KEPT = 0.9
# The MCD fits on half of the rows. Beyond this share, equal rows could be most of that half.
_LARGEST_PILE = 0.25
# A guard against endless work; the core usually stops growing within a few rounds.
_MOST_READMISSIONS = 50

_SEARCH_ROWS = 1000
_RANDOM_STARTS, _FINALISTS = 50, 5
_FIRST_STEPS, _FINAL_STEPS = 2, 15
_MOST_CELLS = 2**20
# Keeps the covariance of a half that is flat in some direction invertible.
_RIDGE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Mahalanobis(MixedRowDetector):
    name = "mahalanobis"

    alpha: Share | None = None
    robust: bool = False
    random_state: Whole = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.allow_one_cutoff("threshold", "alpha", "contamination")

    @property
    def tags(self) -> Tags:
        is_classical = not (self.robust or self.contamination or self.missing != "skip")
        return replace(super().tags, learns_from="moments" if is_classical else "all rows")

    def fit_rows(self, rows: Floats) -> Fit:
        moments = Moments.of(rows)
        distance, cutoff = classical_distance(moments, self.alpha)
        if self.robust:
            distance, cutoff = _robust_distance(
                rows, moments, self.alpha or DEFAULT_ALPHA, self.random_state
            )
            return Fit(distance(rows), cutoff, distance)
        ceiling = (len(rows) - 1) / np.sqrt(len(rows))
        new_cutoff = new_row_cutoff(len(rows), distance.rank, self.alpha)
        return Fit(distance(rows), cutoff, distance, ceiling, new_cutoff)


def classical_distance(moments: Moments, alpha: float | None) -> tuple[Distance, float]:
    """The distance under the sample covariance, and its exact cutoff for the sample's own rows."""
    from scipy.special import betaincinv

    whitening = moments.whitening()
    n, p = moments.count, whitening.shape[1]
    _require_rows(moments, p)
    share = 1 - betaincinv((n - p - 1) / 2, p / 2, alpha or DEFAULT_ALPHA) if p else 1.0
    return Distance(moments.means[0], whitening * np.sqrt(n - 1)), (n - 1) * np.sqrt(share / n)


def new_row_cutoff(count: int, rank: int, alpha: float | None = None) -> float:
    """The exact cutoff for a row outside a sample of `count`, by Hotelling's T-squared."""
    from scipy.special import fdtri

    p, freedom = max(rank, 1), max(count - rank, 1)
    quantile = fdtri(p, freedom, 1 - (alpha or DEFAULT_ALPHA))
    return float(np.sqrt(p * (count**2 - 1) / (count * freedom) * quantile))


def known_model_cutoff(rank: int) -> float:
    """What `new_row_cutoff` comes down to in an endless sample."""
    from scipy.special import chdtri

    return float(np.sqrt(chdtri(rank, DEFAULT_ALPHA)))


def _robust_distance(
    rows: Floats, everything: Moments, alpha: float, seed: int
) -> tuple[Distance, float]:
    # The MCD's own cutoff flags a quarter of a small clean sample. So the core grows by every row
    # that passes the exact test for a row outside it, until none does.
    from scipy.special import chdtr, chdtri

    counted = _without_piles(rows)
    kept = core_rows(rows, everything, seed) & counted
    for _ in range(_MOST_READMISSIONS):
        moments = Moments.of(rows[kept])
        mapping = whitening_of_part(moments, everything)
        p = mapping.shape[1]
        # Cutting off the tails shrinks a covariance by this factor.
        shrinkage = chdtr(p + 2, chdtri(p, alpha)) / (1 - alpha)
        distance = Distance(moments.means[0], mapping * np.sqrt(shrinkage))
        cutoff = new_row_cutoff(moments.count, p, alpha)
        returning = (distance(rows) <= cutoff) & counted & ~kept
        if not returning.any():
            break
        kept |= returning
    return distance, float(cutoff)


def _without_piles(rows: Floats) -> Bools:
    """All rows, but only one of a large pile of equal ones, which says nothing of the spread."""
    first, ids = distinct_rows(rows)
    counted: Bools = np.bincount(ids)[ids] <= _LARGEST_PILE * len(rows)
    counted[first] = True
    return counted


@dataclass(frozen=True, kw_only=True)
class Pca(ScaledRowDetector):
    name = "pca"

    n_components: Count | None = None

    def fit_rows(self, rows: Floats) -> Fit:
        from scipy.special import chdtri

        moments = Moments.of(rows)
        _, sizes, directions = np.linalg.svd(moments.root, full_matrices=False)
        rank = moments.whitening().shape[1]
        _require_rows(moments, rank)
        if self.n_components is not None and self.n_components > rows.shape[1]:
            raise ValueError(
                f"n_components={self.n_components} is more than the {rows.shape[1]} columns that "
                "vary. Give fewer, or leave it out."
            )
        variances = sizes[:rank] ** 2 / (len(rows) - 1)
        explained = np.cumsum(variances) / variances.sum()
        kept = self.n_components or int(np.searchsorted(explained, _VARIANCE_KEPT)) + 1
        # As in probabilistic PCA, the directions left over share one variance.
        modelled = variances.copy()
        modelled[kept:] = variances[kept:].mean() if kept < rank else 0.0
        distance = Distance(moments.means[0], directions[:rank].T / np.sqrt(modelled))
        # The squared distance is a weighted sum of chi-squares: match its first three moments.
        first, second, third = (np.sum((variances / modelled) ** power) for power in (1, 2, 3))
        freedom, unit = second**3 / third**2, third / second
        cutoff = np.sqrt(first + unit * (chdtri(freedom, DEFAULT_ALPHA) - freedom))
        new_cutoff = cutoff * new_row_cutoff(len(rows), rank) / known_model_cutoff(rank)
        return Fit(distance(rows), float(cutoff), distance, new_cutoff=float(new_cutoff))


def _require_rows(moments: Moments, rank: int) -> None:
    if moments.count < rank + 2:
        raise TooFewRows(
            f"There are too few rows: {moments.count} complete ones for {moments.root.shape[1]} "
            "columns. A covariance needs two more rows than columns. Name fewer, or use knn."
        )


def core_rows(rows: Floats, everything: Moments, seed: int) -> Bools:
    """The rows that the reweighted minimum covariance determinant, or MCD, keeps."""
    from scipy.special import chdtri

    # Repeated rows would form a half of no volume, so the search sees each row once.
    sample = rows[subsample(len(rows), max(_SEARCH_ROWS, 10 * rows.shape[1]), seed)]
    sample = sample[distinct_rows(sample).first]
    p = everything.whitening().shape[1]
    if len(sample) < p + 3:
        return np.ones(len(rows), dtype=bool)
    centre, scale = robust_scale(sample)
    half = Moments.of(sample[_tightest_half((sample - centre) / scale, p, seed)])
    mapping = whitening_of_part(half, everything)

    def squared(points: Floats) -> Floats:
        distances: Floats = np.square((points - half.means[0]) @ mapping).sum(axis=1)
        return distances

    cutoff = np.median(squared(sample)) * chdtri(p, 0.025) / chdtri(p, 0.5)
    kept: Bools = squared(rows) <= cutoff
    return kept


def whitening_of_part(part: Moments, everything: Moments) -> Floats:
    """Whitening by the covariance of some rows, and of all rows where those do not vary."""
    mapping: Floats = part.whitening() * np.sqrt(part.count - 1)
    overall = everything.whitening() * np.sqrt(everything.count - 1)
    flat = overall.shape[1] - mapping.shape[1]
    if flat <= 0:
        return mapping
    directions = np.linalg.svd(part.root @ overall)[2]
    return np.asarray(np.hstack([mapping, overall @ directions[-flat:].T]))


def _tightest_half(rows: Floats, rank: int, seed: int) -> Bools:
    n = len(rows)
    size = (n + rank + 1) // 2
    rows = np.clip(rows, -1e4, 1e4)
    lots = np.random.default_rng(seed).random((_RANDOM_STARTS, n))
    nearest_to_median = _smallest(np.square(rows).sum(axis=1)[None], size)
    halves = np.concatenate([nearest_to_median, _smallest(lots, rank + 1)])
    for _ in range(_FIRST_STEPS + 1):
        halves, volumes = _concentrate(rows, halves, size)
    halves = halves[np.argsort(volumes, kind="stable")[:_FINALISTS]]
    for _ in range(_FINAL_STEPS):
        halves, volumes = _concentrate(rows, halves, size)
    best: Bools = halves[volumes.argmin()]
    return best


def _concentrate(rows: Floats, halves: Bools, size: int) -> tuple[Bools, Floats]:
    """Replace each subset by the rows nearest to it. Also gives the old subsets' log volumes."""
    if len(halves) > 1 and len(halves) * rows.size > _MOST_CELLS:
        parts = [_concentrate(rows, some, size) for some in np.array_split(halves, 2)]
        return np.concatenate([p[0] for p in parts]), np.concatenate([p[1] for p in parts])
    weights = halves / halves.sum(axis=1, keepdims=True)
    centred = rows - (weights @ rows)[:, None]
    covariances = (centred * weights[..., None]).transpose(0, 2, 1) @ centred
    variances, directions = np.linalg.eigh(covariances)
    variances = np.maximum(variances, _RIDGE)
    distances = np.square(centred @ (directions / np.sqrt(variances)[:, None])).sum(axis=2)
    return _smallest(distances, size), np.log(variances).sum(axis=1)


def _smallest(values: Floats, count: int) -> Bools:
    chosen: Bools = values <= np.partition(values, count - 1, axis=1)[:, count - 1, None]
    return chosen

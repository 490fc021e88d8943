"""The minimum covariance determinant: the half of the rows that lie closest together."""

import numpy as np

from ...arrays import Bools, Floats, subsample
from ...stats.distinct import distinct_rows
from ...stats.moments import Moments
from ...stats.spreads import robust_scale

_SEARCH_ROWS = 1000
_RANDOM_STARTS, _FINALISTS = 50, 5
_FIRST_STEPS, _FINAL_STEPS = 2, 15
_MOST_CELLS = 2**20
# Keeps the covariance of a half that is flat in some direction invertible.
_RIDGE = 1e-9


def core_rows(rows: Floats, everything: Moments, seed: int) -> Bools:
    """The rows that the reweighted MCD keeps."""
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

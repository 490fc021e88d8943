"""How far a row lies from the core of its table, against a limit that clean rows rarely pass."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...stats.gaussian import Panels

CORE_SHARE = 0.6
CORE_ROUNDS = 5
# Real columns are seldom related as linearly as Gaussian ones.
_MAHALANOBIS_SLACK = 1.3
_FALSE_ALARM_RATE = 0.003
# Enough rows to place that rate's quantile, and fewer where they would pass 16 MB.
_SIMULATED_ROWS, _FEWEST_SIMULATED_ROWS, _SIMULATED_CELLS = 10_000, 500, 2_000_000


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
        for _ in range(CORE_ROUNDS):
            order = np.argsort(gaussian.distance(rows), kind="stable")
            gaussian = Panels.fit(rows[order[: round(CORE_SHARE * len(rows))]], ridge)
        clean = gaussian.distance(_simulate(rows, ridge, rng))
        return cls(gaussian, _MAHALANOBIS_SLACK * np.quantile(clean, 1 - _FALSE_ALARM_RATE))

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

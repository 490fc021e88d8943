"""A category as a few numbers per level, so that it can help to predict the numeric columns."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from .bases import N_BASES, Bases

MIN_LEVEL_ROWS = 5  # the medians of fewer rows say too little about a level
MAX_BLOCKS = 2
MIN_AXIS = 1e-4  # levels that differ by less, in standard deviations, differ by rounding
MIN_EXPLAINED = 0.05  # a category that explains less of every column only adds noise


class Embedding(NamedTuple):
    """The main ways in which the levels of a category differ in the numeric columns."""

    category: int
    table: Floats  # (levels + 2, blocks, N_BASES); NaN for rare, unseen and missing levels


def split(rows: Floats, n_numbers: int) -> tuple[Floats, Ints]:
    """The numbers, and the categories as codes, with -1 for a missing level."""
    ids = np.fmax(rows[:, n_numbers:], -1).astype(np.intp)
    return np.ascontiguousarray(rows[:, :n_numbers]), ids


def expand(bases: Bases, embeddings: list[Embedding], standard: Floats, ids: Ints) -> Floats:
    """The features of each row: a block per numeric column, then the categories' blocks."""
    blocks = [each.table[ids[:, each.category]] for each in embeddings]
    return np.concatenate([bases.expand(standard), *blocks], axis=1)


def learn_embeddings(
    bases: Bases, standard: Floats, ids: Ints, sizes: dict[int, int]
) -> list[Embedding]:
    """For each of the categories in `sizes` that tells something of the numbers."""
    if not sizes:
        return []
    tame = np.clip(standard, bases.low, bases.high)
    targets = _targets(tame)
    return [
        Embedding(category, _table(bases, tame, ids[:, category], size))
        for category, size in sizes.items()
        if _explains(ids[:, category], targets)
    ]


def _targets(tame: Floats) -> Floats:
    """Each column, and what a straight line through the other columns leaves of it."""
    curved = np.arcsinh(tame)
    centred = np.nan_to_num(curved - pd.DataFrame(curved).mean().to_numpy())
    scatter = centred.T @ centred / len(centred) + MIN_AXIS * np.eye(centred.shape[1])
    return np.vstack([centred.T, np.linalg.solve(scatter, centred.T)])


def _explains(ids: Ints, targets: Floats) -> bool:
    """Whether the common levels explain enough of some target, beyond what chance would."""
    counts = np.bincount(ids[ids >= 0], minlength=1)
    is_common = counts >= MIN_LEVEL_ROWS
    if is_common.sum() < 2:
        return False
    rows = np.append(is_common, False)[np.maximum(ids, -1)]
    centred = targets[:, rows] - targets[:, rows].mean(axis=1, keepdims=True)
    sums = np.array([np.bincount(ids[rows], each, len(counts)) for each in centred])
    between = (sums[:, is_common] ** 2 / counts[is_common]).sum(axis=1)
    by_chance = 2 * (is_common.sum() - 1) / rows.sum()
    total = (centred**2).sum(axis=1) + MIN_AXIS
    return bool((between > (MIN_EXPLAINED + by_chance) * total).any())


def _table(bases: Bases, tame: Floats, ids: Ints, n_levels: int) -> Floats:
    counts = np.bincount(ids[ids >= 0], minlength=n_levels)
    common = np.flatnonzero(counts >= MIN_LEVEL_ROWS)
    medians = pd.DataFrame(tame).groupby(ids).median().loc[common].fillna(0).to_numpy()
    typical = bases.expand(medians).reshape(len(common), -1)
    weight = counts[common] / counts[common].sum()
    typical -= weight @ typical
    _, sizes, axes = np.linalg.svd(typical * np.sqrt(weight)[:, None], full_matrices=False)
    rank = min(int((sizes > MIN_AXIS).sum()), MAX_BLOCKS * N_BASES)
    table = np.full((n_levels + 2, max(1, -(-rank // N_BASES)) * N_BASES), np.nan)
    table[common] = 0
    table[common, :rank] = typical @ axes[:rank].T / sizes[:rank]
    return table.reshape(len(table), -1, N_BASES)

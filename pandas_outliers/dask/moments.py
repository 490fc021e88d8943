"""Means and scatter per group, gathered from all partitions, and `mahalanobis` from those."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from ..detectors.base import Fitted
from ..detectors.models import Layout, fit_groups, needed_columns
from ..detectors.rows.covariance import classical_distance, new_row_cutoff
from ..detectors.rows.detectors import Mahalanobis
from ..detectors.rows.model import Preparation, RowModel
from ..detectors.unjudged import warn_of_unjudged
from ..stats.blame import Blame
from ..stats.huge import as_infinite, ceilings_of
from ..stats.moments import Moments
from ..table import ColumnType, Table
from ..table.groups import Keys
from .learned import Learned
from .partitions import Partitions, groups_among
from .scan import scan

Model = TypeVar("Model")


@dataclass(frozen=True)
class GroupMoments:
    by_group: dict[int, Moments]
    # The rows that hold a finite value but no infinity.
    to_judge: int

    @classmethod
    def merge(cls, parts: Sequence["GroupMoments"]) -> "GroupMoments":
        merged = {
            group: Moments.merge(each)
            for group, each in gathered([p.by_group for p in parts]).items()
        }
        return cls(merged, sum(part.to_judge for part in parts))

    def fit(self, name: str, keys: Keys, fit: Callable[[Moments], Model]) -> list[Model | None]:
        """A model per group, and a warning if many rows get none."""
        found = (self.by_group.get(group) for group in range(len(keys)))
        models = fit_groups(lambda m: fit(m) if m and m.count > 1 else None, found, keys)
        judged = sum(self.by_group[group].count for group, model in enumerate(models) if model)
        why = "they are incomplete, or their group is too small. Fill or drop gaps first."
        warn_of_unjudged(name, self.to_judge - judged, self.to_judge, why)
        return models


def learn_mahalanobis(detector: Mahalanobis, partitions: Partitions) -> Learned:
    def fit(moments: Moments) -> RowModel:
        distance, cutoff = classical_distance(moments, detector.alpha)
        cutoff = cutoff if detector.threshold is None else detector.threshold
        blame = Blame.of(moments)
        ceilings = ceilings_of(np.abs(moments.means) + blame.scale)
        return RowModel(ceilings, Preparation(), distance, cutoff, blame)

    def for_new_rows(model: RowModel | None, group: int) -> RowModel | None:
        if model is None or detector.threshold is not None:
            return model
        own = moments.by_group[group]
        rank = own.whitening().shape[1]
        return replace(model, cutoff=new_row_cutoff(own.count, rank, detector.alpha))

    table = scan(partitions)
    selection = detector.choose(table)
    if categories := [
        c.label for c in selection.columns if c.is_category or (c.is_text and not c.spelling)
    ]:
        raise NotImplementedError(
            f"On Dask, mahalanobis takes no text, boolean or 0/1 column, such as "
            f"{categories[0]!r}. Give it as by= instead, or fit the rule on a sample."
        )
    keys, types = table.groups.keys, {column.label: column.type for column in selection.columns}
    reading = partitions.reading(types, table)
    moments = reading.reduce(partial(_row_moments, types, keys, None), GroupMoments.merge)
    models = moments.fit(detector.name, keys, fit)
    # As in pandas, the blame is learned from the rows that are not flagged.
    ordinary = reading.reduce(partial(_row_moments, types, keys, list(models)), GroupMoments.merge)
    for group, part in ordinary.by_group.items():
        if model := models[group]:
            models[group] = replace(model, blame_number=Blame.of(part))
    wider = [for_new_rows(model, group) for group, model in enumerate(models)]
    own, new = (Fitted(detector, (Layout(types, {}), each), keys) for each in (models, wider))
    return replace(Learned.of(own, selection), for_new_rows=new)


def _row_moments(
    types: Mapping[Hashable, ColumnType],
    keys: Keys,
    models: Sequence[RowModel | None] | None,
    table: Table,
) -> GroupMoments:
    """Of each group's complete rows; given models, of those that its model does not flag."""
    matrix = Layout(types, {}).matrix(needed_columns(table, types), len(table))
    matrix = as_infinite(matrix, ceilings_of(matrix))
    finite = np.isfinite(matrix)
    complete, by_group = np.asarray(finite.all(axis=1)), {}
    for group, members in enumerate(groups_among(table, keys).members()):
        rows = matrix[members][complete[members]]
        if len(rows) and models and (model := models[group]):
            rows = rows[model.scorer(rows) <= model.cutoff]
        if len(rows):
            by_group[group] = Moments.of(rows)
    return GroupMoments(by_group, int((finite.any(axis=1) & ~np.isinf(matrix).any(axis=1)).sum()))


def gathered(parts: Sequence[dict[int, Model]]) -> dict[int, list[Model]]:
    pieces: dict[int, list[Model]] = {}
    for part in parts:
        for group, piece in part.items():
            pieces.setdefault(group, []).append(piece)
    return pieces

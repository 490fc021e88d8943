"""Mahalanobis distances and regressions on Dask, from moments that add up over partitions."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TypeVar

import numpy as np

from ..arrays import Ints
from ..detectors.base import Fitted
from ..detectors.models import Layout, fit_groups, needed_columns
from ..detectors.regression.design import is_by_position
from ..detectors.regression.detectors import Model, RegressionDetector
from ..detectors.regression.factors import Factor, LevelPositions
from ..detectors.regression.least_squares import LinearFit, Observations, Pinned
from ..detectors.regression.sample import Encoding, Sample, Schema, evaluate, measure
from ..detectors.rows.covariance import Mahalanobis, classical_distance, new_row_cutoff
from ..detectors.rows.model import Preparation, RowModel
from ..detectors.unjudged import warn_of_unjudged
from ..stats import huge
from ..stats.blame import Blame
from ..stats.huge import as_infinite, ceilings_of
from ..stats.moments import Moments
from ..table import ColumnType, Keys, Table
from .learned import Learned
from .partitions import Partitions, groups_among, scan

Part = TypeVar("Part")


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

    def fit(self, name: str, keys: Keys, fit: Callable[[Moments], Part]) -> list[Part | None]:
        """A model per group, and a warning if many rows get none."""
        found = (self.by_group.get(group) for group in range(len(keys)))
        models = fit_groups(lambda m: fit(m) if m and m.count > 1 else None, found, keys)
        judged = sum(self.by_group[group].count for group, model in enumerate(models) if model)
        why = "they are incomplete, or their group is too small. Fill or drop such rows first."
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


def gathered(parts: Sequence[dict[int, Part]]) -> dict[int, list[Part]]:
    pieces: dict[int, list[Part]] = {}
    for part in parts:
        for group, piece in part.items():
            pieces.setdefault(group, []).append(piece)
    return pieces


def require_an_axis(like: Table) -> None:
    if is_by_position(like):
        raise NotImplementedError("On Dask, a regressed Series needs a time or numeric index.")


def learn_regression(detector: RegressionDetector, partitions: Partitions) -> Learned:
    table = scan(partitions)
    design, selection = detector.plan(table)
    keys, needed = table.groups.keys, partitions.reading(design.labels, table)
    schema, encoding = _learn_schema(Schema.of(design, table), needed)
    moments = needed.reduce(partial(_moments, schema, encoding, keys), GroupMoments.merge)
    fits = moments.fit(detector.name, keys, LinearFit.of)
    pinned = needed.reduce(partial(_pinned, schema, encoding, keys, fits), _merge_pinned)
    models = [Model(encoding, fit.settle(pinned[i])) if fit else None for i, fit in enumerate(fits)]
    return Learned.of(Fitted(detector, (schema, models), keys), selection)


@dataclass(frozen=True)
class _Contents:
    """What must be known of all rows before any is encoded."""

    exponents: dict[Hashable, Ints]
    has_huge: bool
    levels: dict[Factor, LevelPositions]
    widths: dict[Factor, int]

    @classmethod
    def of(cls, schema: Schema, table: Table) -> "_Contents":
        sample = Sample(table, schema)
        if sample.looks_across_rows(may_learn=False):
            raise NotImplementedError(
                "On Dask, a formula's terms must come from each row alone. Compute terms such as "
                "center(x) or x - x.mean() as columns first."
            )
        values = evaluate(sample, slice(None), sample.usable, {}) if sample.usable.any() else {}
        exponents = {
            label: huge.exponent_counts(sample.columns[label].values) for label in schema.ceilings
        }
        return cls(exponents, bool(sample.huge.any()), *measure(values))

    @classmethod
    def merge(cls, parts: Sequence["_Contents"]) -> "_Contents":
        def both(first: _Contents, second: _Contents) -> _Contents:
            levels = first.levels | second.levels
            for factor in first.levels.keys() & second.levels.keys():
                names = first.levels[factor] | second.levels[factor]
                levels[factor] = {name: i for i, name in enumerate(names)}
            return cls(
                {label: each + second.exponents[label] for label, each in first.exponents.items()},
                first.has_huge or second.has_huge,
                levels,
                first.widths | second.widths,
            )

        return reduce(both, parts)


def _learn_schema(schema: Schema, partitions: Partitions) -> tuple[Schema, Encoding]:
    """Each term comes from its row alone, so one encoding serves all groups."""
    cautious = replace(schema, ceilings=dict.fromkeys(schema.ceilings, huge.LEAST_CEILING))
    contents = partitions.reduce(partial(_Contents.of, cautious), _Contents.merge)
    ceilings = {label: huge.ceiling(counts) for label, counts in contents.exponents.items()}
    schema = replace(schema, ceilings=ceilings)
    if contents.has_huge:
        # Some cells that were capped may be ordinary after all, and give further levels.
        contents = partitions.reduce(partial(_Contents.of, schema), _Contents.merge)
    return schema, Encoding.of(schema.design, contents.levels, contents.widths, {})


def _observations(sample: Sample, encoding: Encoding, keys: Keys) -> dict[int, Observations]:
    groups = enumerate(groups_among(sample.table, keys).members())
    return {
        group: encoded.observations
        for group, members in groups
        if (encoded := encoding.apply(sample, members, sample.usable))
    }


def _moments(schema: Schema, encoding: Encoding, keys: Keys, table: Table) -> GroupMoments:
    sample = Sample(table, schema)
    by_group = {g: rows.moments() for g, rows in _observations(sample, encoding, keys).items()}
    return GroupMoments(by_group, int((~sample.empty & ~sample.infinite).sum()))


def _pinned(
    schema: Schema, encoding: Encoding, keys: Keys, fits: Sequence[LinearFit | None], table: Table
) -> dict[int, Pinned]:
    usable = _observations(Sample(table, schema), encoding, keys).items()
    return {g: fit.pinned(rows, fit.influence(rows)) for g, rows in usable if (fit := fits[g])}


def _merge_pinned(parts: Sequence[dict[int, Pinned]]) -> dict[int, Pinned]:
    return {group: Pinned.merge(each) for group, each in gathered(parts).items()}

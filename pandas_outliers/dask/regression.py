"""A least-squares fit per group, from all partitions."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from ..arrays import Ints
from ..detectors.base import Fitted
from ..detectors.regression.base import Model, RegressionDetector
from ..detectors.regression.design import is_by_position
from ..detectors.regression.encoding import Encoding, evaluate, measure
from ..detectors.regression.factors import Factor, LevelPositions
from ..detectors.regression.least_squares import LinearFit, Pinned
from ..detectors.regression.observations import Observations
from ..detectors.regression.sample import Sample, Schema
from ..stats import huge
from ..table import Table
from ..table.groups import Keys
from .learned import Learned
from .moments import GroupMoments, gathered
from .partitions import Partitions, groups_among
from .scan import scan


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

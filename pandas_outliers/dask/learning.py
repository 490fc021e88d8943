"""Learn a rule and its fills from all partitions, with the maths that pandas uses."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Floats
from ..detectors.base import Rule, Source
from ..detectors.detection import Detection
from ..detectors.fences.base import FenceDetector
from ..detectors.fills import AVERAGES, ColumnFills
from ..detectors.relations.columns import Types, learned_in, named_in, numbers_in, types_of
from ..detectors.relations.detector import Consistency
from ..detectors.relations.language import Cells
from ..detectors.relations.learning import learn_given
from ..detectors.relations.relation import sampled
from ..errors import one_warning
from ..stats.fence import FenceOptions
from ..stats.reducers import by_group
from ..stats.tally import Tally
from ..table import ColumnType, Table
from .learned import Learned, learn_spellings
from .models import learn_mahalanobis, learn_regression, require_an_axis
from .partitions import Partitions, groups_among, scan
from .reducer import Distributed, Samples

REFUSALS: dict[Source, str] = {
    "all rows": (
        "Dask learns the fence rules, the regression rules, consistency with relations=, and "
        "mahalanobis without robust=, contamination= or missing=. Fit any other on a sample, with "
        "its options, and pass that to any verb: "
        "rule = ddf.sample(frac=0.01).compute().outliers.fit(name, ...)."
    ),
    "neighbours": (
        "Windows, rising() and the rules for time series do not run on Dask, since they cross "
        "partitions. "
        "Call them on pandas, one whole series at a time, as with ddf.groupby(key).apply(...)."
    ),
    "marks": (
        "On Dask, a mask or function is no rule: it would see one partition at a time. Use "
        "ddf[~mask] or ddf.mask(mask), or name a detector."
    ),
}

# A pass may return this many distinct values of a column: some 25 MB.
_MOST_DISTINCT = 2**20


def must_learn(rule: Rule, like: Table) -> bool:
    """Whether the rule must see all the data first. Raises if it cannot do that exactly."""
    sources = set()

    def check(part: Rule, seen: Table) -> Rule:
        sources.add(source := part.tags.learns_from)
        if source in REFUSALS:
            raise NotImplementedError(REFUSALS[source])
        if source == "least squares":
            require_an_axis(seen)
        return part

    rule.map_parts(check, like)
    return sources != {"nothing"}


def learn(rule: Rule, partitions: Partitions) -> Rule:
    """The rule that judges any partition as it would judge those rows in the whole table."""

    def learn_part(part: Rule, like: Table) -> Rule:
        learner = _LEARNERS.get(part.tags.learns_from)
        return learner(part, replace(partitions, request=like.request)) if learner else part

    return rule.map_parts(learn_part, partitions.like)


def _learn_fences(detector: FenceDetector, partitions: Partitions) -> Learned:
    table = scan(partitions)
    selection = detector.choose(table)
    options = {column.label: detector.options_for(column) for column in selection.columns}
    samples = Samples(partial(_judged_values, options), table.groups.keys)
    values = Distributed(partitions.reading(options, table), samples)
    work = partial(detector.fences, values, [*options.values()])
    fences = values.exactly(work).split(len(options)) if options else []
    counts = values.count.reshape(len(options), len(table.groups))
    with one_warning():
        for column, fence, count in zip(selection.columns, fences, counts, strict=True):
            detector.warn_of_small_groups(column, table, fence, count)
    known = {label: (fence, options[label]) for label, fence in zip(options, fences, strict=True)}
    return Learned.of(detector.fitted(known, table, selection.columns), selection)


def _judged_values(options: dict[Hashable, FenceOptions], table: Table) -> list[Floats]:
    return [each.values(table.column(label)) for label, each in options.items()]


def _learn_rounding(detector: Consistency, partitions: Partitions) -> Rule:
    """Given relations learn the columns' digits, from the very sample that pandas would draw."""
    relations = detector.given or []
    columns = named_in(relations, scan(partitions))
    sample = partitions.reduce(partial(_sample, types_of(columns)), _merge_samples)
    return detector.fitted(learn_given(relations, columns, sample))


def _sample(types: Types, table: Table) -> Cells:
    return sampled(numbers_in(learned_in(types, table)))


def _merge_samples(parts: Sequence[Cells]) -> Cells:
    return sampled({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


_LEARNERS: dict[Source, Callable[[Any, Partitions], Rule]] = {
    "nothing": learn_spellings,
    "a sample": _learn_rounding,
    "quantiles": _learn_fences,
    "moments": learn_mahalanobis,
    "least squares": learn_regression,
}


def learn_fills(
    rule: Rule, example: Detection, partitions: Partitions, statistics: Collection[str]
) -> dict[Hashable, ColumnFills]:
    """`example` is the learned rule's detection on rows that hold every group."""
    types = {r.column.label: r.column.type for r in example.results() if r.column.holds_numbers}
    samples = Samples(partial(_good_values, rule, types), example.table.groups.keys)
    partitions = Partitions(partitions.data, example.table.request, partitions.unread)
    found: list[dict[str, Floats]] = [{} for _ in types]
    if averages := [name for name in AVERAGES if name in statistics]:
        good = Distributed(partitions, samples)
        for name in averages:
            for own, values in zip(
                found, good.exactly(getattr(good, name)).reshape(len(types), -1), strict=True
            ):
                own[name] = values
    tallies: Sequence[Tally | None] = [None] * len(types)
    if len(averages) < len(statistics):
        tallies = partitions.reduce(partial(_tallies, samples), _merge_tallies)
        for own, tally in zip(found, tallies, strict=True):
            if tally and tally.is_complete:
                own["mode"] = tally.modes(len(samples.keys))
    return {
        label: ColumnFills(each, own, tally)
        for (label, each), own, tally in zip(types.items(), found, tallies, strict=True)
    }


def _good_values(rule: Rule, types: Mapping[Hashable, ColumnType], table: Table) -> list[Floats]:
    results = {result.column.label: result for result in rule.detect(table).results()}
    return [
        np.where(results[label].good, results[label].column.read_as(each).values, np.nan)
        for label, each in types.items()
    ]


def _tallies(samples: Samples, table: Table) -> list[Tally]:
    groups = groups_among(table, samples.keys)
    columns = (by_group(values, groups) for values in samples.columns(table))
    return [Tally.of(good.in_order(), good.count).at_most(_MOST_DISTINCT) for good in columns]


def _merge_tallies(parts: Sequence[list[Tally]]) -> list[Tally]:
    return [Tally.merge(column).at_most(_MOST_DISTINCT) for column in zip(*parts, strict=True)]

"""Learn a rule from all partitions, with the maths that pandas uses."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

from ..arrays import Floats
from ..detectors.base import Rule, Source
from ..detectors.fences.base import FenceDetector
from ..errors import one_warning
from ..stats.fence import FenceOptions
from ..table import Table
from .learned import Learned, learn_spellings
from .moments import learn_mahalanobis
from .partitions import Partitions
from .reducer import Distributed, Samples
from .regression import learn_regression, require_an_axis
from .scan import scan

REFUSALS: dict[Source, str] = {
    "all rows": (
        "Dask learns the fence rules, the regression rules, and mahalanobis without robust=, "
        "contamination= or missing=. Fit any other on a sample, with its options, and "
        "pass that to any verb: rule = ddf.sample(frac=0.01).compute().outliers.fit(name, ...)."
    ),
    "neighbours": (
        "Windows and the rules for time series do not run on Dask, since they cross partitions. "
        "Call them on pandas, one whole series at a time, as with ddf.groupby(key).apply(...)."
    ),
    "marks": (
        "On Dask, a mask or function is no rule: it would see one partition at a time. Use "
        "ddf[~mask] or ddf.mask(mask), or name a detector."
    ),
}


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
    fences = detector.fences(values, list(options.values()))
    counts = values.count.reshape(len(options), len(table.groups))
    with one_warning():
        for column, fence, count in zip(selection.columns, fences, counts, strict=True):
            detector.warn_of_small_groups(column, table, fence, count)
    known = {label: (fence, options[label]) for label, fence in zip(options, fences, strict=True)}
    return Learned.of(detector.fitted(known, table, selection.columns), selection)


def _judged_values(options: dict[Hashable, FenceOptions], table: Table) -> list[Floats]:
    return [each.values(table.column(label)) for label, each in options.items()]


_LEARNERS: dict[Source, Callable[[Any, Partitions], Rule]] = {
    "nothing": learn_spellings,
    "quantiles": _learn_fences,
    "moments": learn_mahalanobis,
    "least squares": learn_regression,
}

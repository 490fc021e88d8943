"""The summary of all partitions."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add

import pandas as pd

from ..detectors.base import Rule
from ..detectors.detection import CellDetection, Detection
from ..reports.summary import Summary, or_nothing_judged
from ..reports.totals import SummaryLayout, Totals
from ..table import Table
from ..table.groups import Keys
from .partitions import Partitions, groups_among
from .scan import scan


def summarize(
    verb: Summary, name: str, partitions: Partitions, learn: Callable[[], tuple[Rule, Detection]]
) -> pd.DataFrame:
    """`learn` gives the learned rule, and its detection on rows that hold every group."""
    example = or_nothing_judged(lambda: learn()[1], name, scan(partitions))
    rule = learn()[0] if example.selection.columns else None
    keys = example.table.groups.keys if verb.per_group else None
    work = partial(_totals, rule, SummaryLayout.of(example, verb.per_group), keys)
    return verb.lines(example, partitions.reduce(work, _add))


def _totals(rule: Rule | None, layout: SummaryLayout, keys: Keys | None, table: Table) -> Totals:
    detection = rule.detect(table) if rule else CellDetection.empty("", table, {})
    ids = None if keys is None else groups_among(detection.table, keys).ids
    return Totals.of(detection, layout, ids)


def _add(parts: Sequence[Totals]) -> Totals:
    return reduce(add, parts)

"""The first pass: a few rows that stand for the whole table when columns and groups are chosen."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat

from ..table import Data, Request, Table
from ..table.evidence import Evidence
from ..table.roles import Facts
from ..table.spelling import Spelling
from .partitions import Partitions

_FIRST_ROWS = 20


@dataclass(frozen=True)
class Scan:
    # A row of every group, a value of every column, and each integer's extremes.
    representatives: Data
    facts: dict[int, Facts]
    evidence: dict[int, Evidence]

    @property
    def readings(self) -> dict[Hashable, Spelling | str]:
        labels = Table(self.representatives, Request()).labels
        return {labels[i]: each.reading(labels[i]) for i, each in self.evidence.items()}


def scan(partitions: Partitions) -> Table:
    """A table of representative rows, whose numeric columns have the facts of all rows."""
    found = partitions.shared.scan
    if found is None:
        merge = partial(_merge, partitions.request)
        found = partitions.reduce(_scan, merge)
        # Numbers stored as text have facts only once their spelling is known.
        if spellings := {k: v for k, v in found.readings.items() if isinstance(v, Spelling)}:
            late = partitions.reduce(partial(_text_facts, spellings), _added)
            found = replace(found, facts=found.facts | late)
        partitions.shared.scan = found
    table = Table(found.representatives, partitions.request).with_readings(found.readings)
    for position, facts in found.facts.items():
        table.columns[position].facts = facts
    return table


def _scan(table: Table) -> Scan:
    numeric = [c for c in table.columns if not c.is_text and c.kind in ("number", "timedelta")]
    evidence = {c.position: c.evidence for c in table.columns if c.may_spell_numbers}
    facts = {column.position: column.facts for column in numeric}
    return Scan(_representatives(table), facts, evidence)


def _text_facts(spellings: Mapping[Hashable, Spelling], table: Table) -> dict[int, Facts]:
    columns = table.with_readings(spellings).columns
    return {c.position: c.facts for c in columns if c.label in spellings and c.holds_numbers}


def _added(parts: Sequence[Mapping[int, Any]]) -> dict[int, Any]:
    positions = {position for part in parts for position in part}
    return {i: reduce(add, (part[i] for part in parts if i in part)) for i in positions}


def _merge(request: Request, parts: Sequence[Scan]) -> Scan:
    rows = [part.representatives for part in parts if len(part.representatives)] or [
        parts[0].representatives
    ]
    return Scan(
        _representatives(Table(concat(rows), request)),
        _added([part.facts for part in parts]),
        _added([part.evidence for part in parts]),
    )


def _representatives(table: Table) -> Data:
    wanted = np.arange(len(table)) < _FIRST_ROWS
    if table.groups.ids is not None:
        wanted |= ~pd.Index(table.groups.ids).duplicated()
    for column in table.columns:
        present = np.flatnonzero(column.series.notna())
        wanted[present[:1]] = True
        if len(present) and column.series.dtype.kind in "iu":
            wanted[[column.series.argmin(), column.series.argmax()]] = True
    return table.data.take(np.flatnonzero(wanted))

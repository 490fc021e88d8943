"""How an audit compares cells with their rows in a table of many columns or many groups."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints
from ...errors import CannotRun, listed
from ...parallel import progress
from ...stats.blame import ODD_SCORE
from ...table import Column, ColumnSelection, Groups, Table, select
from ..base import Detector, Fitted, Rule, Tags
from ..detection import CellDetection, Detection
from ..findings import Findings
from .detector import NOT_COMPARED, Repairs, within_limit
from .model import MAX_COLUMNS, MAX_HELPFUL_LEVELS
from .panels import panels
from .repairs import ODD_ROW

# Beyond this, the expected values and bounds of all cells take over a gigabyte.
_MOST_CELLS = 20_000_000
# More groups share one model, in which the group is a predictor.
_MOST_MODELS = 50
# That model does not suit a group in which this share of a column's cells is odd.
_ODD_SHARE = 1 / 3


class _Label(Enum):
    """Equal to no label of the user's."""

    GROUP = "the group"

    def __str__(self) -> str:
        return self.value


class _Learned(NamedTuple):
    panels: Sequence[Fitted]
    # Where groups share the models: by label, the groups that they suit.
    suited: Mapping[Hashable, Bools] | None
    asides: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class ContextualInAudit(Detector):
    """`Repairs` for each panel of related numbers. The first judges the categories too."""

    is_public = False
    name = "contextual"

    @property
    def tags(self) -> Tags:
        return Repairs().tags

    def detect(self, table: Table) -> Detection:
        return self.fit(table)[1]

    def fit(self, table: Table) -> tuple[Rule, Detection]:
        columns = within_limit(select(table, "mixed cells"), 0).columns
        _refuse_large(table, columns)
        categories = [column for column in columns if not column.holds_numbers]
        helpful = [c.label for c in categories if len(c.levels.values) <= MAX_HELPFUL_LEVELS]
        is_shared = len(table.groups) > _MOST_MODELS
        seen, key = (_with_groups_as_a_column(table), [_Label.GROUP]) if is_shared else (table, [])
        # A group alone proves no repair.
        sets = [] if is_shared and len(columns) < 2 else panels(columns, table)
        fitted, found = [], []
        for i, numbers in enumerate(progress(sets, len(sets))):
            judged = [c.label for c in columns if c in numbers or (not i and c in categories)]
            check = Repairs(given=[*key, *(helpful if i else ())])
            rule, detection = check.run(seen.narrowed(judged))
            fitted.append(rule)
            found.append(detection.found)
        suited = {
            x.column.label: _suits(x, table.groups) for own in found for x in own if is_shared
        }
        compared = {label for rule in fitted for label in rule.labels}
        loose = [column.label for column in columns if sets and column.label not in compared]
        aside = (
            f"No other columns predict {listed(loose, 5)} closely, so in this wide table they were "
            "not compared with their rows. df.outliers.contextual() compares all."
        )
        learned = _Learned(fitted, suited if is_shared else None, [aside] if loose else [])
        detection = _Compared.of(table, learned, found, np.arange(len(table.groups)))
        return Fitted(self, learned, table.groups.keys), detection

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        learned: _Learned = fitted.state
        seen = (
            table
            if learned.suited is None or not learned.panels
            else _with_groups_as_a_column(table)
        )
        offered, found = {column.label for column in select(table, "cells").columns}, []
        for rule in learned.panels:
            labels = [x for x in rule.labels if x in offered or table.stands_for(rule.labels)]
            found += [rule.detect(seen.narrowed(labels)).found] if labels else []  # type: ignore[attr-defined]
        return _Compared.of(table, learned, found, fitted.places(table))


@dataclass(frozen=True, eq=False)
class _Compared(CellDetection):
    # The positions of each panel's columns, unless one panel has them all.
    panels: Sequence[set[int]] = field(kw_only=True)

    @classmethod
    def of(
        cls, table: Table, learned: _Learned, found: Sequence[Sequence[Findings]], places: Ints
    ) -> "_Compared":
        every = [each for own in found for each in own]
        if suited := learned.suited:
            groups = places[table.groups.row_ids]
            every = [
                x.where(np.append(suited[x.column.label], False)[groups[x.flagged]]) for x in every
            ]
        is_split = len(learned.panels) > 1 or bool(learned.asides)
        positions = [{each.column.position for each in own} for own in found if is_split]
        selection = ColumnSelection([each.column for each in every])
        return cls("contextual", table, selection, every, asides=learned.asides, panels=positions)

    def objecting(self, found: Sequence[Findings]) -> list[Findings]:
        """A true extreme is seldom odd in one column alone, and a panel sees only its own."""
        found = list(found)
        odd = [
            (x.column.position, x.flagged[np.isin(x.kinds, ["extreme", "mismatch"])])
            for x in found
            if self.panels and len(x.flagged) and x.column.holds_numbers
        ]
        for own in self.panels:
            rows = [row for position, each in odd if position not in own for row in each.tolist()]
            for i, each in enumerate(found):
                if each.rule == self.name and each.column.position in own and len(each.flagged):
                    is_meant = np.isin(each.flagged, rows) & np.isin(
                        each.kinds, ["slip", "exchange"]
                    )
                    found[i] = each.objected(is_meant, ODD_ROW)
        return found


def _refuse_large(table: Table, columns: Sequence[Column]) -> None:
    if len(columns) > MAX_COLUMNS:
        raise CannotRun(
            f"{NOT_COMPARED}: that takes at most {MAX_COLUMNS} columns, and there are "
            f"{len(columns)}. Leave unrelated ones out with exclude=."
        )
    if len(table) * len(columns) > _MOST_CELLS:
        raise CannotRun(
            f"{NOT_COMPARED}, as there are over {_MOST_CELLS:,} of them. A rule from "
            "df.sample(100_000).outliers.fit('audit') does that on a table of any length."
        )


def _with_groups_as_a_column(table: Table) -> Table:
    groups, whole = table.groups, table.with_request(by=None)
    ids, names = pd.factorize(
        np.array([groups.keys.describe(i) for i in range(len(groups))], object)
    )
    cells = pd.Series(pd.Categorical.from_codes(ids[groups.row_ids], pd.Index(names, dtype=object)))
    whole.columns = [*table.columns, Column(cells, _Label.GROUP, len(table.columns))]
    whole.labels = pd.Index([*table.labels, _Label.GROUP], dtype=object, tupleize_cols=False)
    return whole


def _suits(found: Findings, groups: Groups) -> Bools:
    """A shop that weighs in other units has no slips."""
    odd, judged = (
        np.bincount(groups.row_ids, each, len(groups))
        for each in (found.scores > ODD_SCORE, ~np.isnan(found.scores))
    )
    return np.asarray(odd < _ODD_SHARE * judged)

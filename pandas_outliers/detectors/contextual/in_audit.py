"""How an audit compares cells with their rows in a table of many columns or many groups."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints
from ...errors import CannotRun, listed
from ...parallel import progress
from ...stats.blame import ODD_SCORE
from ...table import Column, ColumnSelection, Groups, Keys, Table, select
from ..base import Detector, Fitted, Rule, Tags
from ..detection import CellDetection, Detection
from ..findings import Findings
from .detector import NOT_COMPARED, Repairs, RepairsByVote, within_limit
from .model import MAX_COLUMNS
from .panels import panels
from .repairs import ODD_ROW

# Beyond this, the expected values and bounds of all cells take over a gigabyte.
_MOST_CELLS = 20_000_000
# More groups share one model, in which the group is a predictor.
_MOST_MODELS = 50
# That model does not suit a group in which this share of a column's cells is odd.
_ODD_SHARE = 1 / 3


@dataclass(frozen=True)
class _GroupLabel:
    """It reads like the keys' names, and equals no label of the user's."""

    name: str

    def __str__(self) -> str:
        return self.name


class _Sharing(NamedTuple):
    """What groups need to share a model."""

    label: _GroupLabel
    # Each group's key, as text.
    levels: pd.Series
    # By label, the groups that the model suits.
    suited: dict[Hashable, Bools]

    @classmethod
    def of(cls, keys: Keys) -> "_Sharing":
        levels = pd.Series(keys.texts(), dtype=object).astype("category")
        return cls(_GroupLabel(", ".join(map(str, keys.names))), levels, {})

    def as_one_group(self, table: Table, places: Ints) -> Table:
        """The table with its groups as one more column."""
        cells = self.levels.array.take(places[table.groups.row_ids], allow_fill=True)
        whole = table.with_request(by=None)
        whole.columns = [*table.columns, Column(pd.Series(cells), self.label, len(table.columns))]
        whole.labels = pd.Index([*table.labels, self.label], dtype=object, tupleize_cols=False)
        return whole

    def note_suited(self, found: Findings, groups: Groups) -> None:
        """Many odd cells are a habit of their group, as where one shop weighs in other units."""
        odd, judged = (
            np.bincount(groups.row_ids, each, len(groups))
            for each in (found.scores > ODD_SCORE, ~np.isnan(found.scores))
        )
        self.suited[found.column.label] = odd < np.maximum(_ODD_SHARE * judged, 2)

    def where_suited(self, found: Findings, table: Table, places: Ints) -> Findings:
        is_suited = np.append(self.suited[found.column.label], False)
        return found.where(is_suited[places[table.groups.row_ids[found.flagged]]])


class _Learned(NamedTuple):
    panels: Sequence[Fitted]
    sharing: _Sharing | None
    # The labels of the columns that are in no panel.
    loose: Sequence[Hashable]


@dataclass(frozen=True, kw_only=True)
class ContextualInAudit(Detector):
    """`Repairs` for each panel of related columns."""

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
        places, seen, helpers = np.arange(len(table.groups)), table, list[Hashable]()
        if sharing := _Sharing.of(table.groups.keys) if len(places) > _MOST_MODELS else None:
            seen, helpers = sharing.as_one_group(table, places), [sharing.label]
        # A lone column has no row to be compared with, and `auto` compares it with its group.
        sets = [] if sharing and len(columns) < 2 else panels(columns, table)
        fitted, found = [], []
        for own, is_voted, keys in progress(sets, len(sets)):
            others = [c for c in columns if not c.holds_numbers and c not in own]
            given = [*helpers, *(column.label for column in (*others, *keys))]
            check = RepairsByVote(given=given) if is_voted else Repairs(given=given)
            rule, detection = check.run(seen.narrowed([column.label for column in own]))
            fitted.append(rule)
            found.append(detection.found)
            if sharing:
                for each in detection.found:
                    sharing.note_suited(each, table.groups)
        loose = [c.label for c in columns if sets and not any(c in each.columns for each in sets)]
        learned = _Learned(fitted, sharing, loose)
        return Fitted(self, learned, table.groups.keys), _Compared.of(table, learned, found, places)

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        learned: _Learned = fitted.state
        places, sharing, found = fitted.places(table), learned.sharing, []
        seen = sharing.as_one_group(table, places) if sharing else table
        offered = {column.label for column in select(table, "cells").columns}
        for rule in () if sharing and table.is_series else learned.panels:
            labels = [label for label in rule.labels if label in offered]
            if labels or table.stands_for(rule.labels):
                found.append(cast(CellDetection, rule.detect(seen.narrowed(labels))).found)
        return _Compared.of(table, learned, found, places)


@dataclass(frozen=True, eq=False)
class _Compared(CellDetection):
    # The positions of each panel's columns, unless one panel has them all.
    panels: Sequence[set[int]] = field(kw_only=True)

    @classmethod
    def of(
        cls, table: Table, learned: _Learned, found: Sequence[Sequence[Findings]], places: Ints
    ) -> "_Compared":
        every = [each for own in found for each in own]
        if learned.sharing:
            every = [learned.sharing.where_suited(each, table, places) for each in every]
        aside = (
            f"No other columns predict {listed(learned.loose, 5)} closely, so in this wide table "
            "they were not compared with their rows. df.outliers.contextual() compares all."
        )
        is_split = len(learned.panels) > 1 or bool(learned.loose)
        return cls(
            "contextual",
            table,
            ColumnSelection([each.column for each in every]),
            every,
            asides=[aside] if learned.loose else [],
            panels=[{each.column.position for each in own} for own in found] if is_split else [],
        )

    def objecting(self, found: Sequence[Findings]) -> list[Findings]:
        """A true extreme is seldom odd in one column alone, and a panel sees only its own."""
        found = list(found)
        for own in self.panels:
            is_odd = np.zeros(len(self.table), dtype=bool)
            flagging = [(i, each) for i, each in enumerate(found) if len(each.flagged)]
            for _, each in flagging:
                if each.column.position not in own and each.column.holds_numbers:
                    is_odd[each.flagged[np.isin(each.kinds, ["extreme", "mismatch"])]] = True
            for i, each in flagging:
                if each.column.position in own and each.rule == self.name:
                    is_repair = np.isin(each.kinds, ["slip", "exchange"])
                    found[i] = each.objected(is_repair & is_odd[each.flagged], ODD_ROW)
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

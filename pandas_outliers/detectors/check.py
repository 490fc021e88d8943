"""Checks: detectors that learn a state from a table, and find with it in that table or another."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from ..arrays import Ints
from ..errors import listed, one_warning, plain, silenced, suggestion, warn
from ..parallel import for_columns
from ..table import Column, ColumnSelection, Purpose, Table, select
from .base import Detector, Fitted, Rule
from .detection import CellDetection, Detection
from .findings import Findings
from .unjudged import warn_of_unknown_groups

State = TypeVar("State")
Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Check(Detector, Generic[State]):
    """A subclass gives `learn` and `find`, and so serves every verb, `fit` and `audit`."""

    # The columns that it takes where none are named.
    purpose: ClassVar[Purpose] = "cells"

    @abstractmethod
    def learn(self, table: Table, columns: list[Column]) -> State: ...

    @abstractmethod
    def find(
        self, state: State, table: Table, columns: list[Column], places: Ints
    ) -> list[Findings]:
        """`places` has each of the table's groups among those that were learned, or -1."""

    def choose(self, table: Table) -> ColumnSelection:
        return select(table, self.purpose)

    def detect(self, table: Table) -> Detection:
        return self.run(table)[1]

    def fit(self, table: Table) -> tuple[Rule, Detection]:
        return self.run(table) if self.tags.can_fit else super().fit(table)

    def run(self, table: Table) -> tuple[Rule, Detection]:
        """Learn from a table, and judge its own rows."""
        selection = self.choose(table)
        state, places = self.learn(table, selection.columns), np.arange(len(table.groups))
        found = self.find(state, table, selection.columns, places)
        detection = CellDetection(self.name, table, selection, found)
        return self.fitted(state, table, selection.columns), detection

    def fitted(self, state: State, table: Table, columns: list[Column]) -> Fitted:
        return Fitted(self, state, table.groups.keys, [column.label for column in columns])

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        selection, places = select_known(table, fitted.labels), fitted.places(table)
        with one_warning():
            found = self.find(fitted.state, table, selection.columns, places)
            for each in found:
                warn_of_unknown_groups(each, table, places, fitted.keys)
        return CellDetection(self.name, table, selection, found)


@dataclass(frozen=True, kw_only=True)
class ColumnCheck(Check[Mapping[Hashable, Any]], Generic[State]):
    """A check of one column at a time. Of its columns' warnings, only the first is given."""

    def learn_column(self, column: Column, table: Table) -> State | None:
        return None

    @abstractmethod
    def find_in(self, state: State, column: Column, table: Table, places: Ints) -> Findings: ...

    def learn(self, table: Table, columns: list[Column]) -> Mapping[Hashable, Any]:
        states = each_column(lambda column: self.learn_column(column, table), columns, table)
        return {column.label: state for column, state in zip(columns, states, strict=True)}

    def find(
        self, state: Mapping[Hashable, Any], table: Table, columns: list[Column], places: Ints
    ) -> list[Findings]:
        def find(column: Column) -> Findings:
            # A Series without a name takes the rule's only column.
            label = column.label if column.label in state else next(iter(state))
            return self.find_in(state[label], column, table, places)

        return each_column(find, columns, table)


def each_column(
    work: Callable[[Column], Result], columns: list[Column], table: Table
) -> list[Result]:
    """Work on each column, in threads if they are long, and give only the first warning."""

    def held(column: Column) -> tuple[Result, list[str]]:
        with silenced() as messages:
            return work(column), messages

    found = for_columns(held, columns, len(table))
    for message in [message for _, messages in found for message in messages][:1]:
        warn(message)
    return [result for result, _ in found]


def select_known(table: Table, labels: Sequence[Hashable]) -> ColumnSelection:
    """The columns with these labels that the table has, narrowed by the call's keywords."""
    request = table.request
    if table.is_series or request.columns is not None:
        selection = select(table, "cells")
        for column in selection.columns:
            if column.label not in labels and not table.stands_for(labels):
                raise KeyError(
                    f"The rule has no bounds for {column.label!r}. "
                    + suggestion(column.label, labels)
                )
        return selection
    present = [table.column(label) for label in labels if table.has(label)]
    _warn_of_near_labels(table, labels)
    selection = ColumnSelection.of(table, present, "not in the rule", named=False)
    if labels and not selection.columns:
        cause = "exclude= leaves" if present else "The data has"
        raise KeyError(f"{cause} none of the rule's columns: {listed(labels)}.")
    return selection


def _warn_of_near_labels(table: Table, labels: Sequence[Hashable]) -> None:
    absent = {plain(label): label for label in labels if not table.has(label)}
    known = set(labels)
    for label in table.labels if absent else ():
        if label not in known and plain(label) in absent:
            warn(
                f"The rule was fitted on {absent[plain(label)]!r}, and leaves {label!r} unjudged. "
                "Labels must match exactly: rename the column if it is the same."
            )

"""A batch beside the table that an audit was fitted on: what it can read, and what has changed."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..errors import listed, nearest, warn
from ..table import Column, Table, select
from .base import Fitted
from .findings import Findings
from .kinds import CHANGED, UNUSUAL
from .usual import Usual
from .wording import counted

# A group is missed where a batch of that size should have so many of its rows.
_DUE_ROWS = 14


@dataclass(frozen=True)
class Training:
    """What an audit keeps of its table's columns, by label."""

    usual: Mapping[Hashable, Usual]
    # Those that a check reads, and those whose changes are reported.
    read: Collection[Hashable]
    watched: Sequence[Hashable]
    # The rows of each group.
    sizes: Ints

    def under_name(self, own: Hashable, label: Hashable) -> "Training":
        """For a Series that stands for the rule's only column."""
        return Training({label: self.usual[own]}, [label], [label], self.sizes)

    def as_learned(self, table: Table) -> tuple[Table, set[int], dict[Hashable, str]]:
        """The batch as the checks read it, the positions that they cannot read, and why."""
        columns, unreadable, problems = [], set(), {}
        for column in table.columns:
            seen = column.blank if column.position in table.withheld else column
            if column.label in self.read and seen is column:
                usual = self.usual[column.label]
                readable, problem = usual.read(column)
                seen = readable or column.blank
                if problem and column.series.count():
                    problems[column.label] = problem
                    if not readable and usual.type:
                        warn(f"{problem}.")
                if not readable:
                    unreadable.add(column.position)
            columns.append(seen)
        return table.reading(lambda column: columns[column.position]), unreadable, problems

    def sparing_later_periods(self, found: Findings) -> Findings:
        """Next year is new to the rule, and not unusual."""
        usual = self.usual.get(found.column.label)
        if not (usual and usual.later and len(found.flagged) and found.column.holds_numbers):
            return found
        values = found.column.absolute.values[found.flagged]
        is_later = (values > usual.later[0]) & (values <= usual.later[1])
        return found.where(~is_later | (found.grades != UNUSUAL))

    def changed_columns(
        self, table: Table, without_codes: Table, problems: Mapping[Hashable, str], fitted: Fitted
    ) -> Iterator[Findings]:
        places = fitted.places(table)
        for label in self._asked(table):
            if not table.has(label):
                column = Column(Column.empty(len(table)).series, label, -1)
                match = nearest(label, [each for each in table.labels if each not in self.usual])
                hint = "" if match is None else f". It may now be called {match!r}"
                reason = f"{column.name} is absent, and goes unjudged{hint}"
            else:
                column, usual = table.column(label), self.usual[label]
                seen = without_codes.columns[column.position]
                # A value or two in a column that was empty are no change of the whole.
                is_problem = usual.type or 2 * column.series.count() > len(table)
                reason = problems.get(label, "") if is_problem else ""
                reason = reason or usual.change(column, seen, table.groups, places)
            if reason:
                yield Findings.of_column(column, "audit", CHANGED, reason)

    def unknowns(self, table: Table, fitted: Fitted) -> Iterator[str]:
        """Sentences on what is new to the rule, and on what the batch lacks."""
        new = [column.label for column in table.offered if column.label not in self.usual]
        if new and table.request.columns is None and len(self.watched) == len(self.usual):
            yield f"The rule was not fitted on {listed(new)}, and says nothing of that."
        filled = (label for label in self._asked(table) if self.usual[label].type)
        if lost := [x for x in filled if not table.has(x) or not table.column(x).series.count()]:
            yield f"There is nothing to judge in {listed(lost)}."
        places = fitted.places(table)
        if len(groups := np.flatnonzero(places < 0)):
            rows = counted(int(table.groups.sizes[groups].sum()), "row")
            example = table.groups.keys.describe(int(groups[0]))
            yield f"The rule cannot judge {rows} of groups that are new to it, such as {example}."
        is_due = self.sizes * len(table) >= _DUE_ROWS * self.sizes.sum()
        if len(gone := np.setdiff1d(np.flatnonzero(is_due), places)) and len(table):
            share = f"{len(gone):,} of the rule's {len(self.sizes):,} groups"
            yield f"The batch lacks {share}, such as {fitted.keys.describe(int(gone[0]))}."

    def _asked(self, table: Table) -> list[Hashable]:
        """The watched labels that the call is about. A group key is never to blame."""
        labels = self.watched if len(table) else []
        if table.is_series or table.request.columns is not None:
            named = {column.label for column in select(table, "cells").columns}
            labels = [label for label in labels if label in named]
        positions = [*table.withheld, *table.groups.key_positions]
        others = {*table.labels[positions], *table.labels[table.labels.duplicated()]}
        return [label for label in labels if label not in others]

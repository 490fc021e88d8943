"""`consistency`: what breaks the relations that a table keeps, or that the user gives."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import listed, silenced, warn
from ...table import Column, ColumnSelection, Keys, Table, select
from ...table.long_frames import has_repeated_times, warn_of_repeated_times, with_times
from ..base import Detector, Fitted, Rule, Source, Tags
from ..codes import Codes
from ..detection import Detection
from ..findings import Findings, judged_columns
from ..kinds import CONTRADICTION
from . import stored
from .columns import Columns, learned_in, named_in, numbers_in, searched
from .judgement import RULE, Judgement
from .learning import Known, learn_found, learn_given
from .relation import Relation, sampled
from .witness import Witness


@dataclass(frozen=True, kw_only=True)
class Consistency(Detector):
    name = RULE

    relations: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        # Read at once, so that a bad text is refused before any work.
        vars(self)["_given"] = None if self.relations is None else stored.read(self.relations)

    @property
    def given(self) -> list[Relation] | None:
        given: list[Relation] | None = vars(self)["_given"]
        return given

    @property
    def tags(self) -> Tags:
        source: Source = "all rows" if self.given is None else "a sample"
        if any(each.is_rising for each in self.given or ()):
            source = "neighbours"
        return Tags(kind=CONTRADICTION, learns_from=source, has_bounds=False)

    def detect(self, table: Table) -> Detection:
        return self._judged(*self._learn(table))

    def fit(self, table: Table) -> tuple[Rule, Detection]:
        known, table = self._learn(table)
        if rising := [each.text for each in known.relations if each.is_rising]:
            aside = (
                f"A fitted rule judges each row alone, so it leaves out {listed(rising)}. Apply "
                "that to each table directly."
            )
            warn(aside)
            others = [each for each in known.relations if not each.is_rising]
            known = known._replace(relations=others, asides=[*known.asides, aside])
        return self.fitted(known), self._judged(known, table)

    def fitted(self, known: Known) -> Fitted:
        return Fitted(self, known, Keys([], []), [label for label, _ in known.types.values()])

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        return self._judged(fitted.state, table)

    def as_table(self, table: Table) -> pd.DataFrame:
        known, table = self._learn(table)
        for aside in known.asides:
            warn(aside)
        return stored.as_table(Judgement(known.relations, learned_in(known.types, table), table))

    def _learn(self, table: Table) -> tuple[Known, Table]:
        """With the table in the order of time, where that matters."""
        if self.given is not None:
            if self.tags.learns_from == "neighbours":
                table = with_times(table.reading_dates())
                warn_of_repeated_times(table)
            columns = named_in(self.given, table)
            return learn_given(self.given, columns, sampled(numbers_in(columns))), table
        table = table.reading_dates()
        (columns, asides), timed = searched(table, self._named(table)), self._timed(table)
        table = table if timed is None else timed
        known = learn_found(table, columns, self._codes(table, columns), timed is not None)
        return known._replace(asides=asides), table

    def _judged(self, known: Known, table: Table) -> Detection:
        # A test set may lack the target, and no reason may show an excluded cell.
        columns = learned_in(known.types, table)
        columns = {name: c for name, c in columns.items() if c.position not in table.withheld}
        relations = [each for each in known.relations if set(each.needed) <= set(columns)]
        judgement, asides = Judgement(relations, columns, table), list(known.asides)
        if skipped := dict.fromkeys(x.text for x in known.relations if x not in relations):
            asides.append(f"A column is absent or excluded, so {listed(skipped)} went unjudged.")
            warn(asides[-1])

        is_named = table.is_series or table.request.columns is not None
        asked = select(table, "cells").columns if is_named else table.offered
        positions = {column.position for column in asked}
        found = [x for x in judgement.findings(known.habits) if x.column.position in positions]
        found = [self._marked(known.sorts.with_objections(each, table)) for each in found]
        selection = ColumnSelection.of(table, judged_columns(found), "in no relation", is_named)
        return Witness(
            self.name,
            table,
            replace(selection, single=table.is_series or table.has(table.request.columns)),
            found,
            asides=asides,
            judgement=judgement,
        )

    def _named(self, table: Table) -> list[Column]:
        named = [] if table.request.columns is None else select(table, "cells").columns
        for column in named:
            column.require_numbers()
        return named

    def _timed(self, table: Table) -> Table | None:
        """The table in the order of time, if its rows are one series for each group."""
        timed = with_times(table)
        return None if timed.timeline.source is None or has_repeated_times(timed) else timed

    def _codes(self, table: Table, columns: Columns) -> dict[str, tuple[float, ...]]:
        if not columns:
            return {}
        with silenced():
            found = Codes().detect(table.narrowed([c.label for c in columns.values()])).results()
        codes = {x.column.name: np.unique(x.column.absolute.values[x.flagged]) for x in found}
        return {name: tuple(x[x == x].tolist()) for name, x in codes.items() if (x == x).any()}

    def _marked(self, found: Findings) -> Findings:
        return found.changed(trusted=lambda each: each.per_flag(self.given is not None))


@dataclass(frozen=True, kw_only=True)
class ConsistencyInAudit(Consistency):
    """The audit names the columns, has hidden their codes, and decides on time."""

    time: bool = True

    def without_time(self) -> Rule:
        return replace(self, time=False)

    def _named(self, table: Table) -> list[Column]:
        return select(table, "cells").columns

    def _timed(self, table: Table) -> Table | None:
        return super()._timed(table) if self.time else None

    def _codes(self, table: Table, columns: Columns) -> dict[str, tuple[float, ...]]:
        return {}

    def _marked(self, found: Findings) -> Findings:
        """`clip` takes every flag of an audit, and leaves a cell whose right value is not known."""
        expected, typed = found.expected[found.flagged], found.column.values[found.flagged]
        return found.changed(clipped=np.where(np.isnan(expected), typed, expected))

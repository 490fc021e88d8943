"""What relations say of a table, as findings whose reasons show the arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints, take_or_nan
from ...lazy import cached_property
from ...table import Column, Table
from ...table.timeline import nearest_usable
from .. import wording
from ..findings import Findings
from ..kinds import CONTRADICTION
from .blame import Habits, Suspects, suspects
from .columns import Columns, numbers_in
from .language import Side
from .orders import off_chain
from .relation import Relation, Verdict, at_rows

RULE = "consistency"
_NEGATED = {"==": "is not", "!=": "is", "<=": "is above", ">=": "is below"}
_NEGATED |= {"<": "is not below", ">": "is not above"}


@dataclass(frozen=True)
class Judgement:
    relations: Sequence[Relation]
    columns: Columns
    table: Table

    @cached_property
    def cells(self) -> dict[str, Floats]:
        return numbers_in(self.columns)

    @cached_property
    def within_rows(self) -> list[Relation]:
        """The relations within a row."""
        return [each for each in self.relations if not each.is_rising]

    @cached_property
    def _judged_rows(self) -> dict[Relation, Bools]:
        return {each: self.verdict(each).is_judged for each in self.within_rows}

    def verdict(self, relation: Relation) -> Verdict:
        if not relation.is_rising:
            return relation.judge(self.cells)
        [name], timeline = relation.names, self.table.timeline
        is_judged = relation.is_complete(self.cells) & (timeline.places(len(self.table)) >= 0)
        is_broken = off_chain(np.where(is_judged, self.cells[name], np.nan), timeline)
        return Verdict(np.where(is_judged, 0.0, np.nan), np.zeros(1), is_broken)

    def findings(self, habits: Habits) -> list[Findings]:
        blamed, found = suspects(self.within_rows, self.cells, habits), list[Findings]()
        for name in self.columns:
            if own := [each for each in self.within_rows if name in each.names]:
                found.append(self._in_rows(name, blamed.get(name), own))
        return [*found, *(self._along_time(each) for each in self.relations if each.is_rising)]

    def _in_rows(self, name: str, blamed: Suspects | None, own: list[Relation]) -> Findings:
        column, mask = self.columns[name], np.zeros(len(self.table), dtype=bool)

        def scores(found: Findings) -> Floats:
            is_judged = np.any([self._judged_rows[each] for each in own], axis=0)
            return np.where(is_judged, 1.0 * found.mask, np.nan)

        if blamed is None:
            return _flags(column, mask, np.zeros(0), scores=scores, reasons=[])
        mask[blamed.rows], values = True, blamed.expected - column.origin
        is_proved = blamed.is_proved & (column.kind == "number" and column.type.counts_from_zero)

        def reasons(_: Findings) -> list[str]:
            said = self._reasons(column, blamed)
            for i in np.flatnonzero(is_proved):
                right, typed = float(values[i]), column.values[blamed.rows[i]]
                said[i] += f"; only {_figure(right)} would fit"
                said[i] += f": {wording.slip(right, typed)}" if blamed.is_slip[i] else ""
            return said

        witness = "its relations admit only this repair"
        return _flags(
            column,
            mask,
            values,
            scores=scores,
            reasons=reasons,
            kinds=lambda _: np.where(is_proved, "slip", CONTRADICTION).astype(object),
            suggestions=np.where(is_proved, values, np.nan),
            witnesses=lambda _: np.where(is_proved, witness, "").astype(object),
        )

    def _reasons(self, column: Column, blamed: Suspects) -> list[str]:
        reasons = np.empty(len(blamed.rows), dtype=object)
        for relation in dict.fromkeys(blamed.relations):
            at = np.flatnonzero(blamed.relations == relation)
            rows, (left, sign, right) = blamed.rows[at], relation.comparison
            totals, verb = relation.sides(at_rows(self.cells, rows)), _NEGATED[sign]
            if column.kind == "datetime" and isinstance(left.term, str):
                verb = verb.replace("above", "after").replace("below", "before")
            sides = self._worked(left, rows, totals[0]), self._worked(right, rows, totals[1])
            reasons[at] = [
                f"{column.name} is {value}, and its row breaks {relation.text}: {a} {verb} {b}"
                for value, a, b in zip(_written(column, rows), *sides, strict=True)
            ]
        return list(reasons)

    def _worked(self, side: Side, rows: Ints, totals: Floats) -> list[str]:
        """A side with the values of each row in it, and what that comes to."""
        names = list(dict.fromkeys(side.names))
        if not names:
            return [side.text] * len(rows)
        cells = [_written(self.columns[name], rows) for name in names]
        if isinstance(side.term, str):
            return cells[0]
        template = side.template(names.index)
        cells = [[f"({cell})" if cell[0] == "-" else cell for cell in each] for each in cells]
        worked = [template.format(*row) for row in zip(*cells, strict=True)]
        if self.columns[names[0]].is_time:
            return worked
        return [f"{a} = {_total(b)}" for a, b in zip(worked, totals.tolist(), strict=True)]

    def _along_time(self, relation: Relation) -> Findings:
        verdict, timeline = self.verdict(relation), self.table.timeline
        column, rows = self.columns[relation.names[0]], np.flatnonzero(verdict.is_broken)
        places = timeline.places(len(self.table))[rows]
        near = nearest_usable(timeline.arrange(verdict.holds), places, timeline.sizes)
        before, after = map(timeline.rows_at, near)

        def reasons(_: Findings) -> list[str]:
            earlier, later = (
                [
                    f" {word} {x}" * (row >= 0)
                    for x, row in zip(_written(column, at), at.tolist(), strict=True)
                ]
                for word, at in (("after", before), ("before", after))
            )
            return [
                f"{column.name} is {value}{a}{' and' if a and b else ''}{b}, "
                f"which breaks {relation.text}"
                for value, a, b in zip(_written(column, rows), earlier, later, strict=True)
            ]

        low, high = (take_or_nan(column.values, each) for each in (before, after))
        moved = np.fmin(np.fmax(column.values[rows], low), high)
        scores = np.where(verdict.is_judged, 1.0 * verdict.is_broken, np.nan)
        return _flags(column, verdict.is_broken, moved, scores=scores, reasons=reasons)


def _flags(column: Column, mask: Bools, values: Floats, **parts: Any) -> Findings:
    """`values` has for each flag the one that would mend it, or NaN."""

    def expected(_: Findings) -> Floats:
        per_row = np.full(len(mask), np.nan)
        per_row[mask] = values
        return per_row

    return Findings(column, mask, RULE, CONTRADICTION, expected=expected, **parts)


def _written(column: Column, rows: Ints) -> list[str]:
    cells = wording.cells_of(column, rows).tolist()
    return [_figure(x) if isinstance(x, float) else wording.row_label(x) for x in cells]


def _figure(number: float) -> str:
    return wording.text(number, 12)


def _total(number: float) -> str:
    """With four decimals, or six digits if that is more."""
    return _figure(round(number, 4) if abs(number) >= 10 else float(f"{number:.6g}"))

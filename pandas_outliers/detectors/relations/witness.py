"""The word of the relations on what other checks find."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Bools, Ints
from ...lazy import cached_property
from ..decision import decide
from ..detection import CellDetection
from ..findings import Findings
from ..kinds import CODE, ERROR
from ..wording import shortened
from .columns import numbers_of
from .judgement import RULE, Judgement
from .relation import at_rows


@dataclass(frozen=True, eq=False)
class Witness(CellDetection):
    judgement: Judgement = field(kw_only=True)

    @cached_property
    def _names(self) -> dict[int, str]:
        """By position, the columns of the relations within a row."""
        columns = self.judgement.columns
        return {columns[x].position: x for each in self.judgement.across for x in each.names}

    def objecting(self, found: Sequence[Findings]) -> list[Findings]:
        """No repair may leave a relation broken, and one holds with no code."""
        found = list(found)
        # Repairs are tried together, as an exchange needs. So one that falls may take others along.
        while objections := list(self._objections(found)):
            for position, rows, why in objections:
                found = [_objected(each, position, rows, why) for each in found]
        return found

    def sparing(self, found: Sequence[Findings]) -> list[Findings]:
        """Less the mismatches that an equation confirms, and the suspects that a repair clears."""
        edits = self._edits(found)
        is_mended = np.zeros(len(self.table), dtype=bool)
        for each in self.found:
            if edit := edits.get(self._names.get(each.column.position, "")):
                is_mended |= each.mask & edit.mask

        def spared(each: Findings) -> Findings:
            if not len(each.flagged) or (name := self._names.get(each.column.position)) is None:
                return each
            is_spared = is_mended[each.flagged]
            if each.rule != RULE:
                is_spared |= self._is_confirmed(name, each.flagged)
                is_spared &= np.isin(each.kinds, ["mismatch", "slip", "exchange"])
            if name in edits:
                is_spared &= ~edits[name].mask[each.flagged]
            return each.where(~is_spared) if is_spared.any() else each

        return list(map(spared, found))

    def _edits(self, found: Sequence[Findings]) -> dict[str, Findings]:
        """By name, the cells that `clean` would change."""
        return {
            self._names[each.column.position]: each
            for each in (decide(found).edits if self._names else ())
            if each.column.position in self._names
            and each.column.holds_numbers
            and len(each.flagged)
        }

    def _objections(self, found: Sequence[Findings]) -> Iterator[tuple[int, Ints, str]]:
        edits, cells = self._edits(found), self.judgement.cells
        for name, edit in edits.items():
            column, rows = self.judgement.columns[name], edit.flagged
            typed = at_rows(cells, rows) | {name: numbers_of(column.whole)[rows]}
            after = at_rows(cells, rows)
            for other, each in edits.items():
                _, own, theirs = np.intersect1d(rows, each.flagged, True, return_indices=True)
                after[other][own] = each.suggestions[theirs] + each.column.origin
            # A code that the user names is one, whatever holds with it.
            is_code = (edit.kinds == CODE) & column.missing[rows]
            for relation in (each for each in self.judgement.across if name in each.names):
                text = shortened(relation.text, 80)
                breaks = relation.judge(after).is_broken & (edit.rules != RULE)
                if breaks.any():
                    yield column.position, rows[breaks], f"that would break {text}"
                holds = is_code & relation.judge(typed).holds
                if relation.is_equation and holds.any():
                    yield column.position, rows[holds], f"{text} holds with it"

    def _is_confirmed(self, name: str, rows: Ints) -> Bools:
        cells = at_rows(self.judgement.cells, rows)
        own = [x.judge(cells) for x in self.judgement.across if x.is_equation and name in x.names]
        holds = np.any([each.holds for each in own], axis=0)
        return np.asarray(holds & ~np.any([each.is_broken for each in own], axis=0))


def _objected(found: Findings, position: int, rows: Ints, why: str) -> Findings:
    if found.column.position != position or not len(found.flagged):
        return found
    is_meant = np.isin(found.flagged, rows) & (found.grades == ERROR) & (found.objections == "")
    return found.changed(objections=np.where(is_meant, why, found.objections))

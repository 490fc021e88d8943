"""The word of the relations on what other checks find."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Bools, Ints
from ...lazy import cached_property
from ..decision import decide
from ..detection import CellDetection
from ..findings import Findings
from ..kinds import CODE
from ..wording import shortened
from .blame import families
from .judgement import RULE, Judgement
from .orders import off_chain
from .relation import at_rows


@dataclass(frozen=True, eq=False)
class Witness(CellDetection):
    judgement: Judgement = field(kw_only=True)

    @cached_property
    def _names(self) -> dict[int, str]:
        """By position, the columns of the relations."""
        columns = self.judgement.columns
        return {columns[x].position: x for each in self.judgement.relations for x in each.names}

    def objecting(self, found: Sequence[Findings]) -> list[Findings]:
        """No repair may leave a relation broken, and one holds with no code."""
        found = list(found)
        # Repairs are tried together, as an exchange needs. So one that falls may take others along.
        while objections := self._objections(found):
            for position, rows, why in objections:
                found = [_objected(each, position, rows, why) for each in found]
        return found

    def sparing(self, found: Sequence[Findings]) -> list[Findings]:
        """Less the mismatches that an equation confirms, and the suspects that a repair clears."""
        edits, mended = self._edits(found), dict[str, Bools]()
        broken = {self._names[x.column.position]: x.mask for x in self.found[::-1]}
        for family in families(self.judgement.within_rows):
            names = {name for each in family for name in each.names}
            is_mended = np.zeros(len(self.table), dtype=bool)
            for name in names & edits.keys() & broken.keys():
                is_mended |= broken[name] & edits[name].mask
            mended |= dict.fromkeys(names, is_mended)

        def spared(each: Findings) -> Findings:
            name = self._names.get(each.column.position, "")
            if not len(each.flagged) or name not in mended:
                return each
            is_spared = mended[name][each.flagged]
            if each.rule != RULE:
                is_spared |= self._is_confirmed(name, each.flagged)
                # A slip or an exchange that is held back would be a mismatch.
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

    def _objections(self, found: Sequence[Findings]) -> list[tuple[int, Ints, str]]:
        """To the repairs that other checks suggest; only if there are none, to the proved ones."""
        judgement, edits = self.judgement, self._edits(found)
        to_others, to_proofs = [], []
        after = dict(judgement.cells)
        for name, edit in edits.items():
            after[name] = after[name].copy()
            after[name][edit.flagged] = edit.suggestions + edit.column.origin
        for name, edit in edits.items():
            column, rows = judgement.columns[name], edit.flagged
            typed = at_rows(judgement.cells, rows) | {name: column.whole.absolute.values[rows]}
            # A code that the user names is not hidden, and is one whatever holds with it.
            is_code = (edit.kinds == CODE) & column.missing[rows]
            for relation in (each for each in judgement.relations if name in each.names):
                text = shortened(relation.text, 80)
                if relation.is_rising:
                    breaks = off_chain(after[name], self.table.timeline)[rows]
                else:
                    breaks = relation.judge(at_rows(after, rows)).is_broken
                why, is_proof = f"that would break {text}", edit.rules == RULE
                to_others.append((column.position, rows[breaks & ~is_proof], why))
                to_proofs.append((column.position, rows[breaks & is_proof], why))
                if relation.is_equation:
                    holds = is_code & relation.judge(typed).holds
                    to_others.append((column.position, rows[holds], f"{text} holds with it"))
        return [x for x in to_others if len(x[1])] or [x for x in to_proofs if len(x[1])]

    def _is_confirmed(self, name: str, rows: Ints) -> Bools:
        cells = at_rows(self.judgement.cells, rows)
        own = [
            x.judge(cells) for x in self.judgement.relations if x.is_equation and name in x.names
        ]
        holds = np.any([each.holds for each in own], axis=0)
        return np.asarray(holds & ~np.any([each.is_broken for each in own], axis=0))


def _objected(found: Findings, position: int, rows: Ints, why: str) -> Findings:
    if found.column.position != position or not len(found.flagged):
        return found
    return found.objected(np.isin(found.flagged, rows), why)

"""The one place that decides what is surely wrong. Checks only propose repairs, with evidence."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Bools, Ints, Objects, pick
from ..table import Column, Table
from .findings import Findings, by_column, merge, merged
from .kinds import ERROR, KINDS, SUSPECT, look_up


@dataclass(frozen=True)
class Plan:
    """Graded findings. A repair that is held back has a lower kind, and its reason says why."""

    # One for each judged column.
    cells: list[Findings]
    # Those about whole rows and whole columns, which no verb treats cell by cell.
    wholes: list[Findings] = field(default_factory=list)

    @property
    def edits(self) -> list[Findings]:
        """For each column, the cells that `clean` changes."""
        return [each.where(each.grades == ERROR) for each in self.cells]

    @property
    def spelled(self) -> list[Column]:
        """The columns of numbers that are stored as text."""
        columns = (each.column for each in self.cells)
        return [column for column in columns if column.spelling and column.role != "identifier"]

    def hide(self, table: Table, sample: Ints | None = None) -> Table:
        """The table without codes and the like. `sample` has its rows, if it holds only some."""
        hidden: dict[int, list[Ints]] = {}
        for each in (*self.cells, *self.wholes):
            rows = each.hidden if sample is None else np.flatnonzero(np.isin(sample, each.hidden))
            columns = table.columns if each.about == "rows" else [each.column]
            for column in columns if len(rows) else ():
                hidden.setdefault(column.position, []).append(rows)
        return table.reading(
            lambda c: c.hiding(np.concatenate(hidden[c.position])) if c.position in hidden else c
        )


def decide(found: Sequence[Findings]) -> Plan:
    """A repair needs a witness and no objection, and linked repairs stand or fall together."""
    columns = cells_by_column(found)
    cells = [_decide_column(parts, ()) for parts in columns]
    if broken := _broken_links(cells):
        cells = [_decide_column(parts, broken) for parts in columns]
    rows = merged(each for each in found if each.about == "rows")
    return Plan(cells, [*rows, *(each for each in found if each.about == "column")])


def cells_by_column(found: Sequence[Findings]) -> list[list[Findings]]:
    """The findings about cells. A row that is no record, such as a total, has none to judge."""
    cells = [each for each in found if each.about == "cells"]
    if strays := [each.hidden for each in found if each.about == "rows"]:
        cells = [each.where(~np.isin(each.flagged, np.concatenate(strays))) for each in cells]
    return by_column(cells)


def _decide_column(parts: Sequence[Findings], broken: Collection[Any]) -> Findings:
    return merge([_graded(part, parts, broken) for part in parts])


def _graded(found: Findings, others: Sequence[Findings], broken: Collection[Any]) -> Findings:
    if not _has_repairs(found):
        return found
    # A check whose mere flags are suspect has a proof. The wrong value may have misled the others.
    has_proof = KINDS[found.kind].grade == SUSPECT
    if has_proof:
        objections = found.objections.copy()
    else:
        objections = _objections(found, others)
        objections[_breaks_bounds(found, others)] = "another check would flag that value too"
    if broken:
        objections[[link in broken for link in found.links]] = "the other cell stays as it is"
    is_witnessed = found.witnesses != ""
    is_held = (found.grades == ERROR) & (~is_witnessed | (objections != ""))
    if not is_held.any():
        return found
    # A reason names an objection only where that is what held the repair back.
    objections[~(is_held & is_witnessed)] = ""

    def reasons(_: Findings) -> list[str]:
        pairs = zip(found.reasons, objections, strict=True)
        return [f"{reason}, but {why}" if why else reason for reason, why in pairs]

    otherwise = found.per_flag(found.kind) if has_proof else look_up(found.kinds, "otherwise")
    kinds = np.where(is_held, otherwise, found.kinds)
    return found.changed(kinds=kinds, objections=objections, reasons=reasons)


def _has_repairs(found: Findings) -> bool:
    kinds = set(found.kinds.tolist()) if len(found.flagged) else ()
    return any(KINDS[kind].grade == ERROR for kind in kinds)


def _objections(found: Findings, others: Sequence[Findings]) -> Objects:
    """One check's objection binds every check that gives the cell the same kind."""
    objections = found.objections.copy()
    for other in (each for each in others if each is not found and len(each.flagged)):
        _, own, theirs = np.intersect1d(found.flagged, other.flagged, True, return_indices=True)
        binds = (other.objections[theirs] != "") & (other.kinds[theirs] == found.kinds[own])
        objections[own[binds]] = other.objections[theirs[binds]]
    return objections


def _breaks_bounds(found: Findings, others: Sequence[Findings]) -> Bools:
    """Whether another check of the audit, as of the neighbours in time, rejects each suggestion."""
    breaks = np.zeros(len(found.flagged), dtype=bool)
    if not (found.audit and found.column.holds_numbers) or np.isnan(found.suggestions).all():
        return breaks
    for other in others:
        if other is not found and other.audit is found.audit and other.bounds is not None:
            lower, upper = (pick(end, found.flagged) for end in other.bounds)
            breaks |= (found.suggestions < lower) | (found.suggestions > upper)
    return breaks


def _broken_links(cells: Sequence[Findings]) -> set[Any]:
    """Those of which only some cells would be repaired. Half an exchange destroys a value."""
    repairs = (each for each in cells if _has_repairs(each))
    links = Counter(link for each in repairs for link in each.links[each.grades == ERROR] if link)
    return {link for link, count in links.items() if count < len(link)}

"""A table's cells as the rest of their rows predict them, and the findings that follow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints, Objects
from ...table import Column, Groups
from ...table.writing import clip_to
from .. import wording
from ..findings import Findings
from ..kinds import CODE
from ..models import Layout
from ..text import edits
from .model import Cells, Model
from .repairs import Repair

_REST = "the rest of the row suggests"


@dataclass(frozen=True)
class Predictions:
    layout: Layout
    # In the order of the matrix.
    columns: list[Column]
    rows: Floats
    cells: Cells
    threshold: float
    groups: Groups
    # One for each group.
    models: Sequence[Model | None]
    # The cells that are not flagged, although they lie outside their bounds.
    is_excused: Bools | None = None

    def place_of(self, column: Column) -> int:
        return [each.position for each in self.columns].index(column.position)

    def findings(self, judged: Column, proposed: Sequence[Repair]) -> Findings:
        place = self.place_of(judged)
        column, cells = self.columns[place].whole, self.cells.take(slice(None), place)
        repairs = {each.row: each for each in proposed if each.column == place}
        is_number = place < self.layout.n_numbers
        cells = self._settled(column, cells, repairs) if is_number else cells
        cells = self._excused(place, cells, repairs)
        mask = cells.scores > self.threshold
        if len(self.columns) == 1:
            # With nothing to predict a column from, it cannot mismatch.
            mask &= np.isin(np.arange(len(mask)), list(repairs))

        def per_flag(of: Callable[[Repair], Any], otherwise: Any) -> Callable[[Findings], Objects]:
            def entries(found: Findings) -> Objects:
                each = found.per_flag(otherwise)
                for row, repair in repairs.items():
                    each[np.searchsorted(found.flagged, row)] = of(repair)
                return each

            return entries

        return Findings(
            column,
            mask,
            "contextual",
            "mismatch",
            scores=cells.scores,
            bounds=(cells.lower, cells.upper) if is_number else None,
            expected=lambda _: self.layout.decode(place, cells.expected),
            kinds=per_flag(lambda each: each.kind, "mismatch"),
            reasons=partial(self._reasons, place, repairs),
            suggestions=lambda found: self.layout.decode(
                place, per_flag(lambda each: each.value, np.nan)(found).astype(float)
            ),
            witnesses=per_flag(lambda each: each.witness, ""),
            objections=per_flag(lambda each: each.objection, ""),
            links=per_flag(self._link, None),
            clipped=partial(self._clipped, place),
            cutoff=self.threshold,
            predictors=lambda _: [
                [self.columns[i] for i in each.predictors(place)] if each else []
                for each in self.models
            ],
        )

    def typos_among(self, place: int, proposed: Sequence[Repair]) -> Iterator[Repair]:
        """Those whose level is a misspelling of the one that would replace it."""
        cells = self.columns[place].series.iloc[[each.row for each in proposed]].tolist()
        levels = self.layout.decode(place, np.array([each.value for each in proposed]))
        for repair, cell, level in zip(proposed, cells, levels, strict=True):
            are_text = isinstance(cell, str) and isinstance(level, str)
            is_level = are_text and level == edits.unpadded(level)
            if is_level and edits.is_near(edits.tidy(cell), edits.tidy(level)):
                yield repair

    def _settled(self, column: Column, cells: Cells, repairs: dict[int, Repair]) -> Cells:
        """With rounding and the repairs accounted for."""
        # The model works in float64, so it cannot know how coarsely the column was stored.
        is_rounding = np.abs(column.values - cells.expected) <= column.noise * np.abs(
            cells.expected
        )
        scores = np.where(is_rounding, 0, cells.scores)
        expected, lower, upper = (part.copy() if repairs else part for part in cells[:3])
        for row, repair in repairs.items():
            if not scores[row] > self.threshold:  # It is hidden, or known by its digits or partner.
                scores[row] = np.nextafter(self.threshold, np.inf)
                lower[row], upper[row] = repair.bounds
                expected[row] = np.clip(expected[row], *repair.bounds)
        return cells._replace(expected=expected, lower=lower, upper=upper, scores=scores)

    def _excused(self, place: int, cells: Cells, repairs: dict[int, Repair]) -> Cells:
        """The bounds of such a cell stretch to hold it."""
        if self.is_excused is None or not self.is_excused[:, place].any():
            return cells
        rows = np.setdiff1d(np.flatnonzero(self.is_excused[:, place]), list(repairs), True)
        lower, upper, scores = cells.lower.copy(), cells.upper.copy(), cells.scores.copy()
        lower[rows] = np.minimum(lower[rows], self.rows[rows, place])
        upper[rows] = np.maximum(upper[rows], self.rows[rows, place])
        scores[rows] = np.minimum(scores[rows], self.threshold)
        return cells._replace(lower=lower, upper=upper, scores=scores)

    def _link(self, repair: Repair) -> frozenset[tuple[int, int]] | None:
        if repair.partner is None:
            return None
        return frozenset(
            (repair.row, self.columns[i].position) for i in (repair.column, repair.partner)
        )

    def _clipped(self, place: int, found: Findings) -> Any:
        """A level goes to the expected one, since a bound may be no level."""
        rows, expected = found.flagged, found.expected[found.flagged]
        if found.bounds is None:
            return expected
        on_bound = clip_to(
            found.column, found.column.values[rows], *(end[rows] for end in found.bounds)
        )
        return np.where(self._has_levels(place)[self.groups.row_ids[rows]], expected, on_bound)

    def _has_levels(self, place: int) -> Bools:
        return np.array([bool(model and model.has_levels(place)) for model in self.models])

    def _reasons(self, place: int, repairs: dict[int, Repair], found: Findings) -> list[str]:
        rows, column, peers = found.flagged, found.column, self._peers(place, found.flagged)
        if found.bounds is None:
            cells = zip(peers, wording.values_of(column, rows), found.expected[rows], strict=True)
            return [
                f"{column.name} is {value}; {f'rows with {like} are' if like else _REST} {level}"
                for like, value, level in cells
            ]
        has_levels = self._has_levels(place)
        expected, lower, upper = self._as_cells(place, found)
        figures = wording.figures(column, rows, expected, (lower, upper))
        return [
            self._of_repair(found, repairs[row], *cells[:2])
            if row in repairs
            else _of_mismatch(column.name, like, has_levels[self.groups.row_ids[row]], *cells)
            for row, like, cells in zip(rows.tolist(), peers, figures, strict=True)
        ]

    def _as_cells(self, place: int, found: Findings) -> Floats:
        """The expected value and its bounds, as values that the column can hold."""
        assert found.bounds is not None
        figures = np.array([found.expected, *found.bounds])
        groups = self.groups.row_ids[found.flagged]
        for group in np.unique(groups).tolist():
            if model := self.models[group]:
                rows = found.flagged[groups == group]
                figures[:, rows] = model.as_cells(place, figures[:, rows])
        return figures

    def _of_repair(self, found: Findings, repair: Repair, value: str, expected: str) -> str:
        start, repaired = f"{found.column.name} is {value}", wording.text(float(repair.value), 10)
        if repair.kind == CODE:
            return f'{start} where the row suggests {expected}: a code for "missing"'
        if repair.partner is not None:
            other = self.columns[repair.partner].name
            return f"{start} and {other} is {repaired}; each fits the other's column"
        cause = wording.slip(repair.value, found.column.values[repair.row])
        doubt = "" if repair.witness else "perhaps "
        source = "row" if any(found.predictors or ()) else "column"
        return (
            f"{start} where the {source} suggests {expected}; {repaired} would fit: {doubt}{cause}"
        )

    def _peers(self, place: int, rows: Ints) -> list[str]:
        """For each flagged cell, a phrase such as "x 5.12 and y 5.15", or none."""
        models = [self.models[group] for group in self.groups.row_ids[rows]]
        sources: list[list[int]] = [
            model.predictors(place, tally) if model else []
            for model, tally in zip(models, self.cells.tally[rows, place].tolist(), strict=True)
        ]
        facts = {}
        for other in set().union(*sources):
            column = self.columns[other]
            # A missing or flagged neighbour played no part in the prediction.
            unused = ~column.usable[rows] | (self.cells.scores[rows, other] > self.threshold)
            cells = zip(wording.values_of(column, rows), unused, strict=True)
            facts[other] = ["" if skip else f"{column.name} {cell}" for cell, skip in cells]
        return [
            " and ".join(filter(None, (facts[other][i] for other in others)))
            for i, others in enumerate(sources)
        ]


def _of_mismatch(name: str, peers: str, has_levels: bool, *figures: str) -> str:
    value, expected, lower, upper = figures
    basis = f"rows with {peers} have" if peers else _REST
    if lower and lower == upper:
        return f"{name} is {value}; {basis} {expected}"
    if lower and has_levels:
        return f"{name} is {value}; {basis} {lower} to {upper}, most often {expected}"
    return wording.compared(name, basis, *figures)

"""What a row detector learns from one group's rows, and its result on any rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...parallel import by_blocks
from ...stats.huge import FURTHEST, as_infinite
from ...table import ColumnSelection, Groups, Table
from ..detection import RowDetection
from ..models import Layout
from ..unjudged import warn_of_unjudged
from .categories import Conflicts, Ranking, joined

# A number this many standard deviations from its expected value is to blame, even where the row's
# categories conflict too. Clean Gaussian data has one in 16,000.
_CLEARLY_WRONG = 4


@dataclass(frozen=True)
class Distance:
    """The length of each row after centring and a linear map."""

    centre: Floats
    mapping: Floats

    @property
    def rank(self) -> int:
        return int(self.mapping.shape[1])

    def __call__(self, rows: Floats) -> Floats:
        return by_blocks(self._lengths, rows, 2**17 // max(rows.shape[1], 1))

    def _lengths(self, rows: Floats) -> Floats:
        mapped = (rows - self.centre) @ self.mapping
        lengths: Floats = np.sqrt(np.einsum("ij,ij->i", mapped, mapped))
        return lengths


@dataclass(frozen=True)
class Preparation:
    """From a group's raw numbers to the clean ones that a detector takes."""

    # What stands in for a missing cell; None where those stay.
    medians: Floats | None = None
    takes_missing: bool = False
    # None for all columns.
    varying: Bools | None = None
    centre_and_scale: tuple[Floats, Floats] | None = None

    def __call__(self, rows: Floats, levels: Ints) -> tuple[Bools, Floats]:
        """Which rows can be scored, and their numbers made ready."""
        finite, has_level = np.isfinite(rows), (levels >= 0).any(axis=1)
        usable = np.asarray(finite.all(axis=1) if rows.shape[1] else has_level)
        if not usable.all():
            if self.medians is not None or self.takes_missing:
                telling = finite if self.varying is None else finite[:, self.varying]
                usable |= (telling.any(axis=1) | has_level) & ~np.isinf(rows).any(axis=1)
            rows = rows[usable]
            if self.medians is not None:
                rows = np.where(finite[usable], rows, self.medians)
        return usable, self.narrow(rows)

    def narrow(self, rows: Floats) -> Floats:
        """The varying columns, on the detector's scale."""
        if self.varying is not None and not self.varying.all():
            rows = rows[:, self.varying]
        if self.centre_and_scale is not None:
            rows = (rows - self.centre_and_scale[0]) / self.centre_and_scale[1]
            np.clip(rows, -FURTHEST, FURTHEST, out=rows)
        return rows


@dataclass(frozen=True)
class RowModel:
    """Scores rows and blames their cells. Rows come as the matrix of a `Layout`."""

    # By column, the size from which a number counts as infinite.
    ceilings: Floats
    prepare: Preparation
    scorer: Callable[[Floats], Floats]
    cutoff: float
    # None where there are no numbers.
    blame_number: Callable[[Floats], tuple[Ints, Floats, Floats]] | None
    ranking: Ranking = Ranking([])  # noqa: RUF009
    conflicts: Conflicts = Conflicts()  # noqa: RUF009

    def score(self, rows: Floats) -> Floats:
        numbers, categories = np.hsplit(rows, [len(self.ceilings)])
        numbers, levels = as_infinite(numbers, self.ceilings), self.ranking(categories)
        usable, ready = self.prepare(numbers, levels)
        scores = unscored(numbers, usable)
        if len(ready):
            # A score is lost only to overflow, from a row that is far beyond any cutoff.
            found = self.scorer(joined(ready, levels[usable]))
            scores[usable] = np.where(np.isnan(found), np.inf, found)
        return scores

    def blame(self, rows: Floats) -> tuple[Ints, Floats]:
        """For each row, a place in the matrix and the number or id that is expected there."""
        numbers, categories = np.hsplit(rows, [len(self.ceilings)])
        count, width = numbers.shape
        nothing = np.zeros(count, np.intp), np.zeros(count), -np.ones(count)
        columns, expected, surprise = self.blame_number(numbers) if self.blame_number else nothing
        if not categories.shape[1]:
            return columns, expected
        ready, levels = self.prepare.narrow(numbers), self.ranking(categories)
        has_conflict, category, level = self.conflicts.blame(ready, levels)
        # A negative surprise means that the row has no number.
        at = np.flatnonzero((has_conflict & (surprise < _CLEARLY_WRONG)) | (surprise < 0))
        columns[at] = width + category[at]
        expected[at] = list(map(self.ranking.id_of, category[at], level[at]))
        return columns, expected


def unscored(numbers: Floats, usable: Bools) -> Floats:
    """Scores to fill in for the usable rows. The others have NaN, or infinity if they hold it."""
    scores, rows = np.full(len(numbers), np.nan), np.flatnonzero(~usable)
    scores[rows[np.isinf(numbers[rows]).any(axis=1)]] = np.inf
    return scores


@dataclass(frozen=True, eq=False)
class ModelledRows(RowDetection):
    layout: Layout = field(kw_only=True)
    matrix: Floats = field(kw_only=True)
    # One for each of the table's groups.
    models: Sequence[RowModel | None] = field(kw_only=True)

    @classmethod
    def of(
        cls,
        name: str,
        table: Table,
        selection: ColumnSelection,
        layout: Layout,
        matrix: Floats,
        scores: Floats,
        models: Sequence[RowModel | None],
    ) -> "ModelledRows":
        skipped = np.flatnonzero(np.isnan(scores))
        scores[skipped[np.isinf(matrix[skipped]).any(axis=1)]] = np.inf
        scores[np.isinf(matrix[:, layout.n_numbers :]).any(axis=1)] = np.inf
        missing = np.isnan(matrix[np.isnan(scores)])
        has_values, why = ~missing.all(axis=1), "their group is too small or unseen."
        fills = any(m.prepare.takes_missing or m.prepare.medians is not None for m in models if m)
        if missing[has_values].any() and not fills:
            why = (
                "they are incomplete, or their group is too small. Leave out the columns with "
                "missing cells, or give the detector missing='impute' when it is run or fitted."
            )
        warn_of_unjudged(name, int(has_values.sum()), len(table) - int((~has_values).sum()), why)
        cutoffs = table.groups.per_row(np.array([m.cutoff if m else np.nan for m in models]))
        flags = (scores > cutoffs) | np.isposinf(scores)
        return cls(
            name,
            table,
            selection,
            flags,
            scores,
            cutoffs,
            layout=layout,
            matrix=matrix,
            models=models,
        )

    def blame(self, rows: Ints) -> tuple[Ints, Any]:
        groups, matrix = self.table.groups, self.matrix[rows]
        places, expected = np.isinf(matrix).argmax(axis=1), np.full(len(rows), np.nan)
        has_known_levels = np.isinf(matrix[:, self.layout.n_numbers :]).sum(axis=1) == 0
        within = Groups(len(rows), groups.keys, groups.row_ids[rows])
        for members, model in zip(within.members(), self.models, strict=True):
            own = np.arange(len(rows))[members][has_known_levels[members]]
            if model is not None and len(own):
                places[own], expected[own] = model.blame(matrix[own])
        cells = np.empty(len(rows), dtype=object)
        for place in np.unique(places).tolist():
            cells[places == place] = self.layout.decode(place, expected[places == place])
        return self.layout.order[places], cells

    def outlines(self) -> list[Floats]:
        angles = np.linspace(0, 2 * np.pi, 200)
        circle, outlines = np.column_stack([np.cos(angles), np.sin(angles)]), []
        for model in filter(None, self.models):
            if isinstance(model.scorer, Distance) and model.scorer.mapping.shape == (2, 2):
                ellipse = model.cutoff * circle @ np.linalg.inv(model.scorer.mapping)
                centre, scale = model.prepare.centre_and_scale or (0.0, 1.0)
                outlines.append((model.scorer.centre + ellipse) * scale + centre)
        return outlines

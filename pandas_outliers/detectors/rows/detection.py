"""A row detector's result on any rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...table import ColumnSelection, Groups, Table
from ..detection import RowDetection
from ..models import Layout
from ..unjudged import warn_of_unjudged
from .covariance import Distance
from .model import RowModel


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
        fills = any(m.prepare.takes_gaps or m.prepare.medians is not None for m in models if m)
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

"""A rule's result on a whole table: a result per column, or a flag per row."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from ..arrays import Bools, Floats, Ints, pick
from ..lazy import cached_property
from ..table import Column, ColumnSelection, Data, Table, select
from . import wording
from .decision import Plan, cells_by_column, decide
from .fills import ColumnFills
from .findings import Findings, Pair

# From a statistic, a column and some of its rows, a fill for each of those rows.
Fill = Callable[[str, Column, Ints], Any]


@dataclass(frozen=True, eq=False)
class Detection(ABC):
    """What a rule found in a table, in the same form whichever rule it was."""

    judges_rows: ClassVar[bool]

    name: str
    table: Table
    selection: ColumnSelection
    # By label, the fills that were learned from other data; None to use the data at hand.
    fills: Mapping[Hashable, Fill | None] | None = field(default=None, kw_only=True)
    # Sentences on the checks that could not run.
    remarks: Sequence[str] = field(default=(), kw_only=True)
    # Sentences on what a rule leaves out by design. Only a report shows them.
    asides: Sequence[str] = field(default=(), kw_only=True)
    # Sentences on the rows and columns that a fitted rule cannot judge. A report opens with them.
    unknowns: Sequence[str] = field(default=(), kw_only=True)
    # The rows with a flag that the caller has accepted.
    accepted: Sequence[int] = field(default=(), kw_only=True)

    @property
    def plan(self) -> Plan:
        """What `clean` and `report` act on. A rule for rows proposes no repair."""
        return Plan([])

    @property
    def whole_rows(self) -> list[Findings]:
        """The findings about rows that blame no cell."""
        return [each for each in self.plan.wholes if each.about == "rows"]

    @property
    @abstractmethod
    def rows(self) -> Bools:
        """True where a row has any flag."""

    @abstractmethod
    def mask(self) -> Data: ...

    @abstractmethod
    def scores(self) -> Data: ...

    @abstractmethod
    def row_scores(self) -> Floats:
        """How strange each row is, for ranking."""

    @abstractmethod
    def results(self) -> list[Findings]:
        """The flags, column by column."""

    def culprits(self) -> list[Findings]:
        """As `results`, with only the cells that are to blame for the flags."""
        return self.results()

    def treated(self, verb: str) -> list[Findings]:
        """The results whose flagged cells a treatment changes."""
        return self.results()

    @property
    def cutoffs(self) -> Floats:
        """The scores on the cutoffs: of each column, or else of each row or of all rows."""
        return np.array([result.cutoff for result in self.results()], dtype=float)

    def outlines(self) -> list[Floats]:
        """For two columns, the cutoff of each group as points on a closed curve, if it has one."""
        return []

    def require_unmixed(self) -> None:  # noqa: B027
        """Raise if rules for cells and rules for rows made this together."""

    @property
    def obstacle(self) -> str:
        """The end of a message that says why there are no bounds or expected values."""
        return ""

    def fill(self, result: Findings, statistic: str) -> Any:
        """That statistic for each flagged cell, from the training data under a fitted rule."""
        column, rows = result.column, result.flagged
        if self.fills is not None and column.label not in self.fills:
            raise ValueError(
                f"The fitted rule learned no {statistic} for {column.label!r}. Fit it with that "
                "column, or give a constant value=."
            )
        if learned := (self.fills or {}).get(column.label):
            return learned(statistic, column, rows)
        groups = self.table.groups
        fills = ColumnFills.of(result, groups, [statistic])
        return fills.fill(statistic, column, rows, groups.row_ids[rows])

    def _per_row(self, values: Any) -> Data:
        table = self.table
        return table.series_like(values, table.labels[0] if table.is_series else None)


@dataclass(frozen=True, eq=False)
class CellDetection(Detection):
    judges_rows = False

    # As the checks gave them: not yet graded, and perhaps several for one column.
    found: Sequence[Findings]

    @classmethod
    def empty(cls, name: str, table: Table, notes: dict[int, str]) -> "CellDetection":
        """With no column judged. The notes say why, by position."""
        return cls(name, table, ColumnSelection([], notes, named=False), [])

    @cached_property
    def plan(self) -> Plan:
        return decide(self.found)

    @property
    def rows(self) -> Bools:
        rows = np.zeros(len(self.table), dtype=bool)
        for each in self.found:
            if each.about != "column":
                rows |= each.mask
        return rows

    def mask(self) -> Data:
        # No grade changes a flag, so a mask needs no decision.
        columns = cells_by_column(self.found)
        masks = {p[0].column.position: reduce(np.logical_or, (x.mask for x in p)) for p in columns}
        return self._shaped(masks, False)

    def scores(self) -> Data:
        return self._shaped({each.column.position: each.scores for each in self.results()}, np.nan)

    def row_scores(self) -> Floats:
        scores = np.full(len(self.table), np.nan)
        for each in (*self.plan.cells, *self.whole_rows):
            if len(rows := each.flagged):
                scores[rows] = np.fmax(scores[rows], each.scores[rows])
        return scores

    def results(self) -> list[Findings]:
        return self.plan.cells

    def objecting(self, found: Sequence[Findings]) -> list[Findings]:
        """The findings of several rules, with this one's objections to the others' repairs."""
        return list(found)

    def sparing(self, found: Sequence[Findings]) -> list[Findings]:
        """The findings of an audit, without the flags that this check shows to be needless."""
        return list(found)

    def _shaped(self, by_position: dict[int, Any], elsewhere: Any) -> Data:
        table = self.table
        if table.is_series or (self.selection.single and self.selection.columns):
            column = (self.selection.columns or table.columns)[0]
            cells = by_position.get(column.position)
            cells = np.full(len(table), elsewhere) if cells is None else cells
            return table.series_like(cells, column.label)
        matrix = np.empty((len(table.labels), len(table)), dtype=type(elsewhere))
        for position in range(len(matrix)):
            matrix[position] = by_position.get(position, elsewhere)
        return table.frame_like(matrix.T, table.labels.view())


@dataclass(frozen=True, eq=False)
class RecordDetection(CellDetection):
    """Of a check that has only findings about whole rows, so that its mask is of rows."""

    def mask(self) -> Data:
        return self._per_row(self.rows)

    def scores(self) -> Data:
        return self._per_row(1.0 * self.rows)


@dataclass(frozen=True, eq=False)
class RowDetection(Detection):
    judges_rows = True

    flags: Bools
    strangeness: Floats
    # With an entry per row, or one for all rows.
    row_cutoffs: Floats
    kind: str = "strange row"

    @property
    def rows(self) -> Bools:
        return self.flags

    @property
    def cutoffs(self) -> Floats:
        return self.row_cutoffs

    def blame(self, rows: Ints) -> tuple[Ints, Any] | None:
        """For each row, the most suspect of `selection.columns`, and the value expected there."""
        return None

    @property
    def basis(self) -> str:
        """Names the source of the expected value in a reason, such as "ordinary rows have"."""
        is_alone = len(self.selection.columns) == 1
        return "ordinary rows have" if is_alone else "the rest of the row suggests"

    def mask(self) -> Data:
        return self._per_row(self.flags)

    def scores(self) -> Data:
        return self._per_row(self.strangeness)

    def row_scores(self) -> Floats:
        return self.strangeness

    def results(self) -> list[Findings]:
        return [self.result_on(column) for column in self.selection.columns]

    def treated(self, verb: str) -> list[Findings]:
        if not self.selection.named:
            raise ValueError(
                f"{self.name} flags whole rows, which does not say which cell is wrong. Name the "
                f"cells to change, as in {verb}(..., columns=[...]), or use drop() or contextual."
            )
        if self.table.is_series or self.table.request.columns is None:
            return self.results()
        # Under a fitted model, the named columns need not be the ones that it reads.
        return [self.result_on(column) for column in select(self.table, "rows").columns]

    def culprits(self) -> list[Findings]:
        rows = np.flatnonzero(self.flags)
        if not len(rows) or (found := self.blame(rows)) is None:
            return []
        blamed, values = found
        results, culprits = self.results(), []
        for i in np.unique(blamed):
            mask = np.zeros(len(self.table), dtype=bool)
            mask[rows[blamed == i]] = True
            own = results[i]
            culprits.append(self.cells(own.column, mask, own.bounds, values[blamed == i]))
        return culprits

    def result_on(self, column: Column) -> Findings:
        """The flagged rows' cells in one column."""
        return self.cells(column, self.flags & ~column.missing)

    def cells(
        self, column: Column, mask: Bools, bounds: Pair | None = None, guesses: Any = None
    ) -> Findings:
        """Cells that are flagged because their row is. `guesses` has a value for each of them."""

        def expected(found: Findings) -> Any:
            per_row = np.full(len(mask), np.nan, float if column.holds_numbers else object)
            per_row[found.flagged] = guesses
            return per_row

        return Findings(
            column,
            mask,
            self.name,
            self.kind,
            scores=lambda _: np.where(column.missing & ~mask, np.nan, self.strangeness),
            bounds=bounds,
            expected=None if guesses is None else expected,
            reasons=self._reasons,
        )

    def _reasons(self, found: Findings) -> list[str]:
        rows, column = found.flagged, found.column
        expected = wording.decoded(column, wording.held_by(column, found.expected), rows).tolist()
        cells = zip(wording.cells_of(column, rows).tolist(), expected, strict=True)
        cutoffs, reasons = pick(self.cutoffs, rows), []
        for pair, score, cutoff in zip(cells, found.scores[rows], cutoffs, strict=True):
            value, guess = wording.distinctly(*pair)
            about = "about " if column.holds_numbers else ""
            reason = f"{column.name} is {value}"
            reason += f"; {self.basis} {about}{guess}" if guess else ""
            if np.isfinite(score):
                score_text, cutoff_text = wording.distinctly(float(f"{score:.4g}"), cutoff)
                reason += f" ({self.name} score {score_text}, cutoff {cutoff_text})"
            reasons.append(reason)
        return reasons

"""A line per column: what was judged, what was flagged, and what that does to the mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..detectors.base import Rule
from ..detectors.detection import CellDetection, Detection
from ..detectors.findings import Findings
from ..detectors.wording import decoded_bounds
from ..errors import TooFewRows
from ..table import Table
from ..table.column import NotNumbers, join_cells
from ..table.selection import NoUsableColumn
from ..verb import Verb, VerbTags
from .totals import SummaryLayout, Totals

_FIGURES = ("lower", "upper", "mean", "mean_without", "min", "max")


@dataclass(frozen=True, kw_only=True)
class Summary(Verb):
    called = "summary"

    per_group: bool = False

    @property
    def tags(self) -> VerbTags:
        return VerbTags(reads="totals")

    def detect(self, rule: Rule, table: Table) -> Detection:
        return or_nothing_judged(lambda: Verb.detect(self, rule, table), rule.name, table)

    def apply(self, detection: Detection) -> pd.DataFrame:
        ids = detection.table.groups.ids if self.per_group else None
        layout = SummaryLayout.of(detection, self.per_group)
        return self.lines(detection, Totals.of(detection, layout, ids))

    def lines(self, detection: Detection, totals: Totals) -> pd.DataFrame:
        """The summary of these totals. `detection` need only hold a row of every group."""
        table = detection.table
        if self.per_group and not table.groups.keys.names:
            raise ValueError("per_group=True needs groups. Name them with by=.")
        results = {result.column.position: result for result in detection.results()}
        shown = sorted(results) if self.per_group and results else list(range(len(table.columns)))
        sums = {name: each[shown].ravel() for name, each in totals.sums.items()}
        fields: dict[str, Any] = {
            name: sums[name].astype(np.int64) for name in ("checked", "missing", "flagged")
        }
        fields["share"] = sums["flagged"] / sums["checked"]
        figures = [self._figures(results.get(i), totals, i) for i in shown]
        for j, name in enumerate(_FIGURES):
            fields[name] = join_cells([line[j] for line in figures])
        fields["note"] = [
            self._note(detection, results.get(i), totals, i, group)
            for i in shown
            for group in range(totals.lowest.shape[1])
        ]
        lines = pd.DataFrame(fields)
        return (
            _by_group(lines, table, shown)
            if self.per_group
            else lines.set_axis(table.labels.view())
        )

    def _figures(self, result: Findings | None, totals: Totals, i: int) -> list[Any]:
        nothing: Floats = np.full(totals.lowest.shape[1], np.nan)
        if result is None or not result.column.holds_numbers:
            return [nothing] * len(_FIGURES)
        column, pair, sums = result.column, result.group_bounds, totals.sums
        if pair is None or len(pair[0]) not in (1, len(nothing)):
            pair = nothing, nothing
        lower, upper = (np.broadcast_to(bound, nothing.shape) for bound in pair)
        means = sums["sum"][i] / sums["count"][i], sums["good_sum"][i] / sums["good"][i]
        others = map(column.decode, (*means, totals.lowest[i], totals.highest[i]))
        return [*decoded_bounds(column, (lower, upper)), *others]

    def _note(
        self, detection: Detection, result: Findings | None, totals: Totals, i: int, group: int
    ) -> str:
        if result is None:
            return detection.selection.notes.get(i, "not judged")
        notes, unread = [], int(totals.sums["unread"][i, group])
        if result.column.spelling:
            notes.append("numbers stored as text")
        if unread:
            notes.append(
                f"{unread:,} {'cell is no number' if unread == 1 else 'cells are no numbers'}"
            )
        if not totals.sums["checked"][i, group]:
            notes.append("too few values to judge")
        elif detection.judges_rows:
            blames = totals.sums["blamed"].any()
            notes.append(
                "counts the rows blamed on it" if blames else "rows are flagged as a whole"
            )
        elif result.group_bounds is None and result.bounds is not None:
            notes.append("bounds vary by row")
        elif result.group_bounds and len(result.group_bounds[0]) > 1 and not self.per_group:
            notes.append("bounds vary by group")
        return "; ".join(notes)


def or_nothing_judged(detect: Callable[[], Detection], name: str, table: Table) -> Detection:
    """The detection; or, where the rule finds nothing to judge, an empty one that says why."""
    try:
        return detect()
    except NoUsableColumn as refusal:
        notes = refusal.notes or dict.fromkeys(range(len(table.columns)), str(refusal))
    except TooFewRows:
        notes = dict.fromkeys(range(len(table.columns)), f"too few rows for {name}")
    except NotNumbers as refusal:
        if not table.is_series:
            raise
        notes = {0: refusal.reason}
    return CellDetection.empty(name, table, notes)


def _by_group(lines: pd.DataFrame, table: Table, shown: list[int]) -> pd.DataFrame:
    """Lines that come column by column, ordered and labelled by group and then by column."""
    keys = table.groups.keys
    groups, columns = np.divmod(np.arange(len(lines)), max(len(shown), 1))
    labels = table.labels.to_flat_index().take(shown).take(columns)
    levels = [*(values.take(groups) for values in keys.values), labels]
    index = pd.MultiIndex.from_arrays(levels, names=[*keys.names, "column"])
    return lines.take(columns * len(keys) + groups).set_axis(index)

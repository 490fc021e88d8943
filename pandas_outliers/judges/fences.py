"""Column rules that find a lower and an upper bound for each group."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..arrays import Bools, Ints
from ..detection import CellDetection, Detection, Verdict
from ..parallel import for_columns
from ..reducers import Reducer, by_group
from ..rules import Rule
from ..rules.results import Fence
from ..table import Column, Table, choose
from ..table.groups import Keys
from .fence_verdict import FenceVerdict, Reading, without_tiny_samples
from .known import KnownColumn, KnownFences
from .unjudged import in_column, is_notable, warn_of_first


@dataclass(frozen=True)
class FenceJudge:
    rule: Rule
    options: Mapping[str, Any]

    def detect(self, table: Table) -> Detection:
        choice = choose(table, "cells")

        def judge(column: Column) -> tuple[Verdict, KnownColumn, Ints]:
            reading = Reading.of(column, self.options)
            values = by_group(reading.values(column), table.groups)
            values.noise = reading.noise
            known = KnownColumn(column.label, column.kind, self.fence(values), reading)
            return FenceVerdict(column, known.fence, reading, table.groups), known, values.count

        results = for_columns(judge, choice.columns, len(table))
        known = self.gather(table.groups.keys, [result[1:] for result in results])
        return CellDetection(self.rule.name, table, choice, known, [each[0] for each in results])

    def fence(self, values: Reducer) -> Fence:
        return without_tiny_samples(self.rule.run(self.options, values), values.count)

    def gather(self, keys: Keys, learned: Sequence[tuple[KnownColumn, Ints]]) -> KnownFences:
        """Join the columns' fences, and warn once where samples were too small for them."""
        unit = "groups" if keys.names else "column"
        warn_of_first(
            few_values(
                self.rule.name, known.label, known.fence, count, count < known.fence.fewest, unit
            )
            for known, count in learned
        )
        return KnownFences(self.rule.name, keys, [known for known, _ in learned])


def few_values(
    name: str, label: Hashable, fence: Fence, count: Ints, is_short: Bools, unit: str
) -> str | None:
    """The warning, if one is due, for samples with `count` values of which some are too small."""
    few = int(count[is_short].sum())
    if not few:
        return None
    advice = "Use a wider window" if unit == "windows" else "Use more rows or larger groups"
    if fence.unreachable is None and not is_notable(few, int(count.sum())):
        return None
    cutoff = f"A {fence.unreachable}" if fence.unreachable else f"The cutoff of {name}"
    return (
        f"{cutoff} cannot be reached with {fence.fewest - 1} values or fewer, so {few:,} values"
        f"{in_column(label)} go unjudged in effect. {advice}"
        + (", or the rule 'mad' or 'auto'." if fence.unreachable else ".")
    )

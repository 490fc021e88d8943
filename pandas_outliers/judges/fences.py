"""Column rules that find a lower and an upper bound for each group."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..arrays import Ints
from ..detection import CellDetection, Detection, Verdict, in_column, warn_if_unjudged
from ..errors import warn
from ..parallel import for_columns
from ..reducers import Reducer, by_group
from ..rules import Rule
from ..rules.results import Fence
from ..table import Column, Table, choose
from ..table.groups import Keys
from .fence_verdict import FenceVerdict, Reading, without_tiny_samples
from .known import KnownColumn, KnownFences


@dataclass(frozen=True)
class FenceJudge:
    rule: Rule
    options: Mapping[str, Any]

    def detect(self, table: Table) -> Detection:
        choice = choose(table, "cells")

        def judge(column: Column) -> tuple[Verdict, KnownColumn, Ints]:
            reading = Reading.of(column, self.options)
            values = by_group(reading.values(column), table.groups)
            known = self.learn(column, reading, values)
            return FenceVerdict(column, known.fence, reading, table.groups), known, values.count

        results = for_columns(judge, choice.columns, len(table))
        known = self.gather(table.groups.keys, [result[1:] for result in results])
        return CellDetection(self.rule.name, table, choice, known, [each[0] for each in results])

    def learn(self, column: Column, reading: Reading, values: Reducer) -> KnownColumn:
        values.noise = reading.noise
        fence = without_tiny_samples(self.rule.run(self.options, values), values.count)
        return KnownColumn(column.label, column.kind, fence, reading)

    def gather(self, keys: Keys, learned: Sequence[tuple[KnownColumn, Ints]]) -> KnownFences:
        """Join the columns' fences, and warn once where samples were too small for them."""
        for known, count in learned:
            short = (count > 0) & (count < known.fence.fewest)
            unit = "groups" if keys.names else "data"
            if short.any() and warn_of_few(
                self.rule.name,
                known.label,
                known.fence,
                int(count[short].sum()),
                int(count.sum()),
                unit,
            ):
                break
        return KnownFences(self.rule.name, keys, [known for known, _ in learned])


def warn_of_few(name: str, label: Hashable, fence: Fence, few: int, total: int, unit: str) -> bool:
    advice = "Use a wider window" if unit == "windows" else "Use more rows or larger groups"
    if fence.unreachable is None:
        why = f"it needs at least {fence.fewest} values at a time. {advice}."
        return warn_if_unjudged(name, few, total, in_column(label), why)
    warn(
        f"{fence.unreachable[0].upper()}{fence.unreachable[1:]} cannot be reached with "
        f"{fence.fewest - 1} values or fewer, and {few:,} values{in_column(label)} are in such "
        f"{unit}. {advice}, or the rule 'mad' or 'auto'."
    )
    return True

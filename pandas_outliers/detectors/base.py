"""What every rule is, and what makes one a detector."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NoReturn, TypeAlias, cast

from ..arrays import Ints
from ..errors import silenced
from ..options import Options
from ..table import Keys, Table
from .detection import Detection

DETECTORS: dict[str, type["Detector"]] = {}

# Dask can gather the first five from partitions. The others need all rows at once, each row's
# neighbours in time, or the caller's own marks.
Source: TypeAlias = Literal[
    "nothing",
    "a sample",
    "quantiles",
    "moments",
    "least squares",
    "all rows",
    "neighbours",
    "marks",
]


@dataclass(frozen=True)
class Tags:
    """What adapters and the contract tests need to know of a rule."""

    # Under "rows" a cell is to blame for each flag, and under "records" none is.
    judges: Literal["cells", "rows", "records"] = "cells"
    # The kind of its flags; some cells may get a more exact one.
    kind: str = "extreme"
    learns_from: Source = "all rows"
    can_fit: bool = True
    is_fitted: bool = False
    has_bounds: bool = True
    # It scores an incomplete row on the values that the row has.
    takes_missing: bool = False
    # It needs `y=` or `formula=`.
    needs_response: bool = False
    # It looks at time where there is one, and `without_time` gives the rule that does not.
    may_use_time: bool = False
    # It is for text and categories, and does not look for wild numbers.
    judges_text: bool = False
    # It judges columns of any type.
    takes_any_column: bool = False


FITTED = Tags(learns_from="nothing", is_fitted=True)


class Rule(ABC):
    """Anything that a verb can apply: a detector, a fitted rule, a mask, or several of those."""

    name: str

    @property
    def tags(self) -> Tags:
        return Tags()

    @abstractmethod
    def detect(self, table: Table) -> Detection:
        """Judge a table."""

    def fit(self, table: Table) -> tuple["Rule", Detection]:
        """Learn from a table. Gives the rule for other rows, and the result on these."""
        if not self.tags.is_fitted:
            self.refuse_to_fit("it describes the rows at hand. Apply it to each table directly")
        with silenced():
            return self, self.detect(table)

    def without_time(self) -> "Rule":
        return self

    def with_options(self, options: Mapping[str, Any]) -> "Rule":
        """For a rule that is given as an object, with options beside it."""
        raise TypeError(f"A fitted rule has no option {min(options)!r}. Give options to fit().")

    def map_parts(self, change: Callable[["Rule", Table], "Rule"], table: Table) -> "Rule":
        """Change each rule that this is made of, given the table as that rule sees it."""
        return change(self, table)

    def refuse_to_fit(self, why: str) -> NoReturn:
        raise ValueError(f"{self.name} cannot be fitted: {why}.")


@dataclass(frozen=True, kw_only=True)
class Detector(Options, Rule):
    """A built-in rule, whose fields are its options. One that sets `name` joins `DETECTORS`."""

    # Otherwise only the audit runs it.
    is_public: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls) and cls.is_public:
            DETECTORS[cls.name] = cls

    def judge(self, fitted: "Fitted", table: Table) -> Detection:
        """Judge a table by what this detector has learned."""
        raise NotImplementedError


@dataclass(frozen=True)
class Fitted(Rule):
    """A detector with what it has learned. A row's result does not depend on the other rows."""

    detector: Detector
    state: Any
    # The groups that it learned within, and the columns that it judges.
    keys: Keys
    labels: Sequence[Hashable] = ()

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.detector.name

    @property
    def tags(self) -> Tags:
        return replace(self.detector.tags, learns_from="nothing", is_fitted=True, can_fit=True)

    def detect(self, table: Table) -> Detection:
        return self.detector.judge(self, table)

    def with_options(self, options: Mapping[str, Any]) -> Rule:
        return replace(self, detector=cast(Detector, self.detector.with_options(options)))

    def places(self, table: Table) -> Ints:
        """For each of the table's groups, its position among the learned ones, or -1."""
        return table.groups.keys.positions_in(self.keys)

    def for_groups(self, table: Table, learned: Sequence[Any]) -> list[Any]:
        """From an entry per learned group to one per group of the table; None for a new one."""
        return [None if place < 0 else learned[place] for place in self.places(table)]

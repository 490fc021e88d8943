"""What every verb is: an object that turns a rule's detection into a result."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .detectors.base import Rule
from .detectors.detection import Detection
from .detectors.findings import Findings
from .detectors.unjudged import warn_of_unread
from .errors import one_warning
from .options import Options
from .table import Table

VERBS: dict[str, type["Verb"]] = {}


@dataclass(frozen=True)
class VerbTags:
    """What Dask and scikit-learn need to know of a verb."""

    # What the result is made from, once the rule has learned: each row alone; the bounds; totals
    # that add up over parts of the table; the rule and its fills; or the whole table at once.
    reads: Literal["each row", "bounds", "totals", "rule", "table"] = "table"
    # The result is the input with some cells changed.
    changes_cells: bool = False
    # What it may write that an integer column cannot hold.
    widens: Literal["never", "for missing", "for fractions"] = "never"
    # It may turn numbers stored as text into numbers.
    converts_text: bool = False
    # The labels of the columns that it appends.
    adds: Sequence[Hashable] = ()
    # Only whole rows matter, so rules for cells and rules for rows may be mixed.
    needs_only_rows: bool = False
    # The statistics of the good cells that it fills from.
    fills: Collection[str] = ()


@dataclass(frozen=True, kw_only=True)
class Verb(Options, ABC):
    """A verb with its own keywords. A subclass that sets `called` is listed in `VERBS`."""

    called: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "called" in vars(cls):
            VERBS[cls.called] = cls

    @property
    def tags(self) -> VerbTags:
        return VerbTags()

    @abstractmethod
    def apply(self, detection: Detection) -> Any:
        """The result. Dask calls this on each partition."""

    def results(self, detection: Detection) -> list[Findings]:
        """The flags that it acts on."""
        return detection.results()

    def keeping_text(self, detection: Detection, positions: Collection[int]) -> Any:
        """As `apply`, but these columns stay text even where they could become numbers."""
        return self.apply(detection)

    def caution(self, detection: Detection, result: Any) -> None:
        """Warn of a result that costs more than expected. It is called on whole tables only."""

    def prepare(self, table: Table) -> Table:
        """The table as this verb needs it, such as in the order of its only datetime column."""
        return table

    def detect(self, rule: Rule, table: Table) -> Detection:
        detection = rule.detect(self.prepare(table))
        if not self.tags.needs_only_rows:
            detection.require_unmixed()
        with one_warning():
            warn_of_unread(detection)
        return detection

    def run(self, rule: Rule, table: Table) -> Any:
        detection = self.detect(rule, table)
        result = self.apply(detection)
        self.caution(detection, result)
        return result

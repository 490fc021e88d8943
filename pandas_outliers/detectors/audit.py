"""`audit`: all the checks that suit a table, as one rule."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..errors import CannotRun, silenced, warn
from ..table import Column, ColumnSelection, Purpose, Table
from ..table.long_frames import with_regular_times
from ..table.selection import can_serve, select_any
from ..table.timeline import open_order
from .answers import Answer, read_answers, without_accepted
from .auto import Auto
from .base import Detector, Fitted, Rule, Tags
from .batches import Training
from .check import select_known
from .codes import CodesOfTheTable
from .contextual.in_audit import ContextualInAudit
from .coordinates import Coordinates
from .detection import CellDetection, Detection
from .findings import Findings, judged_columns
from .records.duplicates import Duplicates
from .records.stray import Stray
from .relations.detector import ConsistencyInAudit
from .series.flatline import Flatline
from .series.slips import SlipsInTime
from .series.stretch import StretchInAudit
from .text.detector import Text
from .usual import Usual

# Each check of cells with the sorts of column that it takes, in the order in which they run. None
# sees a stray row, or what an earlier check found to be no value, such as a code.
AUDIT: list[tuple[Rule, list[Purpose]]] = [
    (CodesOfTheTable(), ["cells", "dates", "text"]),
    (Coordinates(), ["cells"]),
    (Text(), ["text"]),
    (ConsistencyInAudit(), ["mixed cells", "dates"]),
    (SlipsInTime(), ["cells"]),
    (StretchInAudit(), ["cells"]),
    (Auto(), ["cells"]),
    (Auto(time=False), ["dates"]),
    (Flatline(), ["cells"]),
    (ContextualInAudit(), ["mixed cells"]),
]
# A row is large where it is extreme in so many columns. `auto` scores 1 on its bound.
_MANY_COLUMNS, _BARELY = 3, 1.5
_NEEDS_ALL_ROWS = (
    "A fitted audit judges each row alone, so it seeks no totals, duplicates, falls of a running "
    "total or faults in time. A bare report() does."
)


# A check, or what it learned, and the labels of its columns.
Step: TypeAlias = tuple[Rule, list[Hashable]]


class Learned(NamedTuple):
    stray: Rule
    steps: list[Step]
    columns: Training
    remarks: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Audit(Detector):
    name = "audit"

    time: bool = True
    accept: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        # Read at once, so that a bad table is refused before any work.
        vars(self)["_answers"] = [] if self.accept is None else read_answers(self.accept)

    @property
    def answers(self) -> list[Answer]:
        answers: list[Answer] = vars(self)["_answers"]
        return answers

    @property
    def tags(self) -> Tags:
        return Tags(may_use_time=self.time, takes_any_column=True)

    def without_time(self) -> Rule:
        return replace(self, time=False)

    def with_options(self, options: Mapping[str, Any]) -> Rule:
        """Nothing is learned from accept=, so a fitted audit takes more of that at any call."""
        if others := options.keys() - {"accept"}:
            return super().with_options(dict.fromkeys(others))
        return replace(self, accept=[self.accept, options["accept"]])

    def detect(self, table: Table) -> Detection:
        stray = Stray().detect(table.with_request(columns=None))
        steps, records, selection = self._steps(_without(stray, table).reading_dates())
        _, detection, seen = _run(steps, records, selection, is_fitting=False)
        # An excluded column still tells rows apart. No reason shows its cells.
        everything = seen.with_request(columns=None, exclude=None)
        everything.withheld = set()
        duplicates = Duplicates().detect(everything)
        asides = [open_order(c) for c in selection.columns if c.dates and c.dates.is_open]
        detection = replace(detection, asides=[*detection.asides, *asides])
        return without_accepted(_with_rows(detection, stray, duplicates), self.answers)

    def fit(self, table: Table) -> tuple[Rule, Detection]:
        known_stray, stray = Stray().fit(table.with_request(columns=None))
        records = _without(stray, table).reading_dates()
        steps, records, selection = replace(self, time=False)._steps(records)
        steps = [(check, labels) for check, labels in steps if check.tags.can_fit]
        for check, labels in steps:
            # A word may turn up in any column of a later batch.
            if check.tags.judges_text:
                labels += [c.label for c in selection.columns if c.holds_numbers and not c.is_text]
        steps, detection, seen = _run(steps, records, selection, is_fitting=True)
        read = list(dict.fromkeys(label for _, labels in steps for label in labels))
        offered = seen.offered if table.labels.is_unique else map(seen.column, read)
        usual = {column.label: Usual.of(column, seen.groups) for column in offered}
        labels = [column.label for column in detection.selection.columns]
        watched = labels if selection.named else list(usual)
        training = Training(usual, read, watched, seen.groups.sizes)
        learned = Learned(known_stray, steps, training, detection.remarks)
        detection = without_accepted(_with_rows(detection, stray), self.answers)
        return Fitted(self, learned, table.groups.keys, labels), detection

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        learned: Learned = fitted.state
        stray, training = learned.stray.detect(table), learned.columns
        if table.stands_for(fitted.labels):
            training = training.under_name(fitted.labels[0], table.labels[0])
        batch, unreadable, problems = training.as_learned(table)
        batch = stray.plan.hide(batch)
        selection = select_known(batch, fitted.labels)
        selection = replace(
            selection,
            columns=[column for column in selection.columns if column.position not in unreadable],
            notes=selection.notes
            | dict.fromkeys(table.groups.key_positions, "group key")
            | dict.fromkeys(unreadable, "empty, or not as it was fitted"),
        )
        steps = [(rule, _present(rule, labels, batch)) for rule, labels in learned.steps]
        _, detection, without_codes = _run(steps, batch, selection, is_fitting=False)
        changed = training.changed_columns(table, without_codes, problems, fitted)
        # What could not be learned is still not checked.
        remarks = [*learned.remarks, *(f"{x}." for x in problems.values()), *detection.remarks]
        detection = replace(
            detection,
            found=[*map(training.sparing_later_periods, detection.found), *changed],
            remarks=list(dict.fromkeys(remarks)),
            asides=[*detection.asides, _NEEDS_ALL_ROWS],
            unknowns=list(training.unknowns(table, fitted)),
        )
        return without_accepted(_with_rows(detection, stray), self.answers)

    def _steps(self, table: Table) -> tuple[list[Step], Table, ColumnSelection]:
        """The checks that suit a table, the table in time order, and the columns to report on."""
        selection = select_any(table, "mixed cells", "text", "dates")
        # Columns that are not named are checked too, or their codes would mislead the others.
        named = selection.columns if selection.named else []
        unnamed = table.with_request(columns=None)
        table = with_regular_times(_with_dated_index(table)) if self.time else table
        has_time = self.time and table.timeline.source is not None
        steps: list[Step] = []
        for check, purposes in AUDIT:
            if has_time or check.tags.learns_from != "neighbours":
                columns = dict.fromkeys([*select_any(unnamed, *purposes).columns, *named])
                labels = [c.label for c in columns if any(can_serve(c, p) for p in purposes)]
                steps.append((check if self.time else check.without_time(), labels))
        return steps, table, selection


def _without(stray: Detection, table: Table) -> Table:
    """The table as it would be read without its stray rows."""
    rows = stray.rows
    return table.reading(lambda column: column.afresh_without(rows)) if rows.any() else table


def _with_dated_index(table: Table) -> Table:
    """As `read_csv(index_col=...)` leaves the dates of an index."""
    index = table.data.index
    if table.request.on is not None or index.name is None or table.has(index.name):
        return table
    dated = Column(pd.Series(index), index.name, -1).as_dates
    is_time = dated and dated.dates and not dated.dates.is_open
    return table.with_request(on=index.name) if is_time else table


def _with_rows(cells: CellDetection, *others: Detection) -> CellDetection:
    """With the findings of checks on whole rows."""
    found = [each for other in others for each in other.whole_rows if len(each.flagged)]
    return replace(cells, found=[*found, *cells.found])


def _present(rule: Rule, labels: list[Hashable], batch: Table) -> list[Hashable]:
    """The labels of those of a check's columns that a batch has, and that need the check."""
    if batch.stands_for(labels):
        return labels
    columns = [batch.column(label) for label in labels if batch.has(label)]
    return [column.label for column in columns if column.is_text or not rule.tags.judges_text]


def _run(
    steps: Sequence[Step], table: Table, selection: ColumnSelection, *, is_fitting: bool
) -> tuple[list[Step], CellDetection, Table]:
    """The steps that ran with what they learned, their findings, and the table without codes."""
    done: list[Step] = []
    with_bounds: list[CellDetection] = []
    others: list[CellDetection] = []
    seen, remarks, has_warned = table, [], False
    for rule, labels in (step for step in steps if step[1]):
        own = seen.narrowed(labels)
        try:
            with silenced() as messages:
                rule, detection = rule.fit(own) if is_fitting else (rule, rule.detect(own))
        except (CannotRun, np.linalg.LinAlgError) as error:
            remarks.append(f"The check {rule.name} did not run. {error}")
            continue
        # Rows go unjudged where their group is small or new. What the first check cannot judge, no
        # other can, so that is one warning. A later check's rows are a remark, for this table only.
        if messages and table.groups.keys.names and not has_warned:
            if not done:
                warn(messages[0])
                has_warned = True
            elif not is_fitting:
                remarks.append(messages[0])
        done.append((rule, labels))
        assert isinstance(detection, CellDetection)
        (with_bounds if rule.tags.has_bounds else others).append(detection)
        seen = detection.plan.hide(seen)
    # Within a grade the earliest findings speak for a cell, and those with bounds say more.
    return done, _gathered(table, selection, [*with_bounds, *others], remarks), seen


def _without_tails_of_large_rows(found: list[Findings], count: int) -> list[Findings]:
    """A large city is large in many columns. Those that it barely exceeds add nothing."""
    extremes = {x: x.flagged[x.kinds == "extreme"] for x in found if len(x.flagged)}
    extremes = {each: rows for each, rows in extremes.items() if len(rows)}
    if len(extremes) < _MANY_COLUMNS:
        return found
    columns, highest = np.zeros(count, np.intp), np.zeros(count)
    for each, rows in extremes.items():
        columns[rows] += 1
        highest[rows] = np.maximum(highest[rows], each.scores[rows])
    cutoffs = np.where(columns >= _MANY_COLUMNS, np.minimum(highest, _BARELY), 0)
    return [
        x.where((x.kinds != "extreme") | ~(x.scores[x.flagged] < cutoffs[x.flagged]))
        if x in extremes
        else x
        for x in found
    ]


def _gathered(
    table: Table, selection: ColumnSelection, checks: list[CellDetection], remarks: list[str]
) -> CellDetection:
    """What was found about whole rows and the selected columns, in the order of the columns."""
    run, positions = object(), {column.position for column in selection.columns}
    found = [each for check in checks for each in check.found]
    found = [
        each.changed(column=each.column.whole, audit=run)
        for each in sorted(found, key=lambda each: each.column.position)
    ]
    for check in checks:
        found = check.sparing(check.objecting(found))
    found = _without_tails_of_large_rows(found, len(table))
    found = [each for each in found if each.about == "rows" or each.column.position in positions]
    columns = judged_columns(found)
    unjudged = positions - {column.position for column in columns}
    notes = selection.notes | dict.fromkeys(unjudged, "no check suits it")
    selection = replace(selection, columns=columns, notes=notes)
    asides = [aside for check in checks for aside in check.asides]
    return CellDetection("audit", table, selection, found, remarks=remarks, asides=asides)

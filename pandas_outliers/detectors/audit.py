"""`audit`: all the checks that suit a table, as one rule."""

from collections.abc import Collection, Hashable, Mapping, Sequence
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
from .batches import Usual, changed_columns, unknowns
from .check import select_known
from .codes import CodesOfTheTable
from .contextual.detector import Repairs
from .coordinates import Coordinates
from .detection import CellDetection, Detection
from .findings import judged_columns
from .records.duplicates import Duplicates
from .records.stray import Stray
from .relations.detector import ConsistencyInAudit
from .series.flatline import Flatline
from .series.slips import SlipsInTime
from .series.stretch import StretchInAudit
from .text.detector import Text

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
    (Repairs(), ["mixed cells"]),
]
_NEEDS_ALL_ROWS = (
    "A fitted audit judges each row alone, so it seeks no totals, duplicates, falls of a running "
    "total or faults in time. A bare report() does."
)


# A check, or what it learned, and the labels of its columns.
Step: TypeAlias = tuple[Rule, list[Hashable]]


class Learned(NamedTuple):
    stray: Rule
    steps: list[Step]
    # Of every column that was not excluded, and the labels of those that a check reads.
    usual: Mapping[Hashable, Usual]
    read: Collection[Hashable]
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
        offered = seen.offered if table.labels.is_unique else map(seen.column, _labels(steps))
        usual = {column.label: Usual.of(column, seen.groups) for column in offered}
        learned = Learned(known_stray, steps, usual, _labels(steps), detection.remarks)
        labels = [column.label for column in detection.selection.columns]
        detection = without_accepted(_with_rows(detection, stray), self.answers)
        return Fitted(self, learned, table.groups.keys, labels), detection

    def judge(self, fitted: Fitted, table: Table) -> Detection:
        learned: Learned = fitted.state
        stray, usual, read = learned.stray.detect(table), learned.usual, learned.read
        if table.stands_for(fitted.labels):
            usual, read = {table.labels[0]: usual[fitted.labels[0]]}, [table.labels[0]]
        columns, problems, unreadable = list[Column](), dict[Hashable, str](), set[int]()
        for column in table.columns:
            seen = column.blank if column.position in table.withheld else column
            if column.label in read and seen is column:
                readable, problem = usual[column.label].read(column)
                seen = readable or column.blank
                problems |= {column.label: problem} if problem else {}
                unreadable |= set() if readable else {column.position}
                if problem and not readable and usual[column.label].type:
                    warn(f"{problem}.")
            columns.append(seen)
        batch = stray.plan.hide(table.reading(lambda column: columns[column.position]))
        selection = select_known(batch, fitted.labels)
        selection = replace(
            selection,
            columns=[column for column in selection.columns if column.position not in unreadable],
            notes=selection.notes | dict.fromkeys(unreadable, "empty, or not as it was fitted"),
        )
        steps = [(rule, _present(rule, labels, batch)) for rule, labels in learned.steps]
        _, detection, without_codes = _run(steps, batch, selection, is_fitting=False)
        changed = list(changed_columns(usual, problems, table, without_codes, fitted))
        # What could not be learned is still not checked.
        remarks = [
            *learned.remarks,
            *(f"{each}." for each in problems.values()),
            *detection.remarks,
        ]
        detection = replace(
            _with_rows(detection, stray),
            remarks=list(dict.fromkeys(remarks)),
            asides=[*detection.asides, _NEEDS_ALL_ROWS],
            unknowns=list(unknowns(usual, table, fitted)),
        )
        detection = replace(detection, found=[*detection.found, *changed])
        return without_accepted(detection, self.answers)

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


def _labels(steps: Sequence[Step]) -> list[Hashable]:
    return list(dict.fromkeys(label for _, labels in steps for label in labels))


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
    found = [each for each in found if each.about == "rows" or each.column.position in positions]
    columns = judged_columns(found)
    unjudged = positions - {column.position for column in columns}
    notes = selection.notes | dict.fromkeys(unjudged, "no check suits it")
    selection = replace(selection, columns=columns, notes=notes)
    asides = [aside for check in checks for aside in check.asides]
    return CellDetection("audit", table, selection, found, remarks=remarks, asides=asides)

"""From a detection to a report, and the plain sentences with which it opens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints, distinct, subsample
from ...detectors.detection import Detection
from ...detectors.kinds import CHANGED, ERROR, SUSPECT, UNUSUAL
from ...detectors.rows.ensemble import EnsembleFlags
from ...detectors.wording import counted, shortened
from ...errors import CannotRun, silenced
from ...table import Table
from ...table.long_frames import warn_of_repeated_times, with_regular_times, with_times
from ...table.selection import NoUsableColumn
from ...table.writing import obstacle_to_numbers
from ...verb import Verb
from ..explain import Explain, explained
from . import excerpts, page
from .advice import Adviser
from .entries import Entry, as_table, find, fold_changed_columns
from .misread import misread
from .report import Report
from .workbook import FlaggedRows

# A target with more values than this is a measurement, and is cut into quarters.
_MOST_CLASSES = 20
# In a longer table, `ensemble` would take as long as all other checks, so it gets a sample.
_MOST_ROWS_COMPARED, _SAMPLED_ROWS = 100_000, 30_000
_ROWS_SHOWN = 5
# Each group gets a model of its own, up to so many.
_MOST_GROUPS = 20

_MOST_NAMES = 6
_VERDICTS = {ERROR: "surely wrong", SUSPECT: "probably wrong", UNUSUAL: "unusual, and may be true"}


@dataclass(frozen=True, kw_only=True)
class Reporting(Verb):
    called = "report"

    target: Any = None
    # The caller's rule and its options as they were typed, for the advice.
    rule: Any = "audit"
    options: Any = None

    def apply(self, detection: Detection) -> Report:
        table = detection.table
        has_strays = any(len(each.hidden) for each in detection.whole_rows)
        adviser = Adviser(table, self.rule, self.options or {}, has_strays)
        by_class = None if self.target is None else _by_class(table, self.target, detection.rows)
        every = find(detection, adviser)
        findings = fold_changed_columns(every)
        strange, reasons, remarks = _strange_rows(detection, every)
        left_out = {
            table.columns[i].name: note for i, note in sorted(detection.selection.notes.items())
        }
        opening = _opening(every, detection, adviser)
        if problem := misread(table):
            # A misread file gets no all-clear.
            opening = [problem, *opening] if findings else [problem]
        timed, hints = _in_time(table)
        identity = excerpts.identifying(timed)
        content = page.Content(
            _title(table),
            opening,
            [*_notes(detection, len(strange)), *hints],
            page.sections(findings, timed, identity),
            excerpts.of_reasons(table, reasons, identity) if reasons else None,
            by_class,
            left_out,
            [*detection.remarks, *detection.asides, *remarks],
        )
        return Report(
            as_table(findings),
            Explain().apply(detection),
            table.data.take(strange),
            by_class,
            content,
            FlaggedRows.of(every, table),
        )


def _in_time(table: Table) -> tuple[Table, list[str]]:
    """The table in the order of its times, if it is a series; and a hint, if it is several."""
    dated = table.reading(lambda c: c.blank if c.position in table.withheld else c.as_dates or c)
    with silenced() as hints:
        warn_of_repeated_times(with_times(dated), only_with_key=True)
    return with_regular_times(dated), hints


def _strange_rows(
    detection: Detection, findings: Sequence[Entry]
) -> tuple[Ints, dict[int, str], list[str]]:
    """The rows that `ensemble` flags, strangest first; the reasons of a few; and remarks."""
    table, remarks = detection.table, []
    rows: Ints = np.arange(len(table))
    if len(table.labels) < 2:
        return rows[:0], {}, []
    if len(table) > _MOST_ROWS_COMPARED:
        worst = np.argsort(-detection.row_scores(), kind="stable")[: _SAMPLED_ROWS // 100]
        rows = distinct(np.r_[subsample(len(table), _SAMPLED_ROWS), worst])
        remarks = [
            f"Strange rows were sought among {len(rows):,} of the rows. "
            "df.outliers.ensemble() judges them all."
        ]
    seen = Table(table.data.take(rows), table.request) if remarks else table.with_request()
    # A group's key says what to compare a row with, and is never to blame.
    seen.withheld = {*table.withheld, *table.groups.key_positions}
    seen = detection.plan.hide(seen, rows if remarks else None)
    has_few_groups = 1 < len(table.groups) <= _MOST_GROUPS
    by = table.groups.row_ids[rows] if has_few_groups else None
    try:
        with silenced():
            found = EnsembleFlags().detect(seen.with_request(by=by, columns=None))
    except (CannotRun, NoUsableColumn) as error:
        return rows[:0], {}, [f"Whole rows were not compared. {error}"]
    strange = np.flatnonzero(found.rows & ~np.isin(rows, detection.accepted))
    strange = strange[np.argsort(-found.row_scores()[strange], kind="stable")]
    # A row with a sure error is shown with that error.
    wrong = np.concatenate([rows[:0], *(each.rows for each in findings if each.grade == ERROR)])
    shown = np.isin(np.arange(len(rows)), strange[~np.isin(rows[strange], wrong)][:_ROWS_SHOWN])
    lines, places = explained(replace(found, flags=shown))  # type: ignore[call-arg]
    # A score means nothing to a reader.
    reasons = (reason.partition(" (ensemble score")[0] for reason in lines["reason"])
    return rows[strange], dict(zip(rows[places].tolist(), reasons, strict=True)), remarks


def _by_class(table: Table, target: Any, flagged: Bools) -> pd.DataFrame:
    if pd.api.types.is_list_like(target) and not table.has(target):
        if len(target) != len(table):
            raise ValueError(f"target= has {len(target)} values for {len(table)} rows.")
        classes = table.with_request(by=target).groups
    else:
        cells = table.column(target, "target").series
        is_measurement = cells.dtype.kind in "iuf" and cells.nunique() > _MOST_CLASSES
        quarters = pd.qcut(cells, 4, duplicates="drop") if is_measurement else cells
        classes = table.with_request(by=quarters).groups
    counts = np.bincount(classes.row_ids[flagged], minlength=len(classes))
    figures = {"rows": classes.sizes, "flagged": counts, "share": counts / classes.sizes}
    return pd.DataFrame(figures, index=classes.keys.values[0])


def _title(table: Table) -> str:
    return f"{counted(len(table), 'row')}, {counted(len(table.labels), 'column')}"


def _opening(findings: Sequence[Entry], detection: Detection, adviser: Adviser) -> list[str]:
    """It gives no all-clear for what was not judged."""
    is_partial = bool(detection.remarks or detection.unknowns)
    limits = [
        *detection.unknowns,
        *["Some checks did not run: see “Left out”."] * bool(detection.remarks),
    ]
    if not findings and detection.rows.any():
        return [f"The rule marks {counted(int(detection.rows.sum()), 'row')}."]
    if not len(detection.table) or not (findings or detection.selection.columns):
        return ["Nothing to check.", *detection.unknowns]
    if not findings:
        clear = "No errors or unusual values were found."
        return [
            "Nothing stands out, but not all of the table was judged." if is_partial else clear,
            *limits,
        ]
    sentences = []
    if changed := [each.result.column.name for each in findings if each.kind == CHANGED]:
        verb = "has" if len(changed) == 1 else "have"
        sentences.append(f"{_names(changed)} {verb} changed since the rule was fitted.")
    of_cells = [each for each in findings if each.result.about == "cells"]
    for grade, verdict in _VERDICTS.items():
        if own := [each for each in of_cells if each.grade == grade]:
            cells, is_one = _cells(own)
            sentence = f"{cells} {'is' if is_one else 'are'} {verdict}"
            if grade == ERROR:
                sentence += f", and {adviser.clean()} puts {'it' if is_one else 'them'} right"
            sentences.append(f"{sentence}.")
        elif grade == ERROR and not (is_partial or changed):
            sentences.append("No cell is surely wrong.")
    if wholes := [x for x in findings if x.result.about != "cells" and x.kind != CHANGED]:
        sentences.append(f"Beside the cells: {_names([each.counted for each in wholes])}.")
    return [*sentences, *limits]


def _notes(detection: Detection, strange: int) -> list[str]:
    """What else is worth knowing, beside the flagged cells."""
    sentences = []
    if as_text := detection.plan.spelled:
        sentences.append(f"Numbers are stored as text in {_names([c.name for c in as_text])}.")
    if as_text and any(len(each.hidden) for each in detection.whole_rows):
        sentences.append(
            "Drop the stray rows first, since a word in one keeps clean() from converting."
        )
    elif as_text:
        obstacles = [(c.name, why) for c in as_text if (why := obstacle_to_numbers(c.whole))]
        for name, why in obstacles[:_MOST_NAMES]:
            sentences.append(f"clean() leaves {_names([name])} as text: {why}.")
        if len(obstacles) < len(as_text):
            sentences.append(f"clean() converts {'the others' if obstacles else 'them'}.")
    if strange:
        verb = "is" if strange == 1 else "are"
        sentences.append(f"{counted(strange, 'row')} {verb} strange as a whole.")
    return sentences


def _cells(findings: Sequence[Entry]) -> tuple[str, bool]:
    count = sum(len(finding.places) for finding in findings)
    columns = {finding.result.column.position for finding in findings}
    return f"{counted(count, 'cell')} in {counted(len(columns), 'column')}", count == 1


def _names(names: Sequence[str]) -> str:
    shown = [shortened(name, 40) for name in names[:_MOST_NAMES]]
    shown += [f"{len(names) - _MOST_NAMES} more"] if names[_MOST_NAMES:] else []
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))

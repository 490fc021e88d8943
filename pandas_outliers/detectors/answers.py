"""`accept=`: the findings that a person has looked at, and called fine."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Bools, Ints, is_number
from ..errors import plain, printable, suggestion
from ..table import Column, Table
from ..table.lines import READ_AS_MISSING, is_blank, read_lines
from . import wording
from .detection import CellDetection
from .findings import Findings
from .kinds import KINDS

# In a workbook's sheet of rows, this begins the heading of each column of reasons.
WHY = "why:"
_FIELDS = ("kind", "column", "value", "reason", "accept")
# The other columns of `findings` and `cells`, which are no contents of a row.
_FIGURES = "row count share example advice grade expected lower upper score rule suggestion"
_YES = re.compile(
    r"(y|x|v|j|t|1([.,]0+)?|\+)[.!]*|[✓✔✅☑👍√].*"
    r"|(yes|yep|yeah|yup|ok|okay|true|accept(ed)?|approved?|fine|ja|oui|s[iíì]|sim|wahr|vrai"
    r"|verdadero|tak|да|是|はい)([\s,.;:!(-][^?]*)?"
)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d.*)?")
# A value may have a witness in one month, and none in the next.
_SURE_FORMS = {"possible code": "code", "possible typo": "typo"}


class Answer(NamedTuple):
    """One accepted line. What it leaves blank is not compared."""

    kind: str
    column: Any
    value: Any
    reason: Any
    # By the text of their labels, the cells of the row.
    contents: Mapping[str, Any]


def read_answers(given: Any) -> list[Answer]:
    """From a table, one of its lines, or several of those, such as the sheets of a workbook."""
    if isinstance(given, pd.Series):
        return read_answers(given.to_frame().T.reset_index(drop=True))
    parts = list(given.values()) if isinstance(given, Mapping) else given
    if isinstance(parts, list | tuple):
        return [answer for part in parts if part is not None for answer in read_answers(part)]
    is_of_rows = any(str(name).startswith(WHY) for name in getattr(given, "columns", ()))
    fields = ["accept"] if is_of_rows else _FIELDS
    lines = read_lines(given, "accept", fields, lambda x: is_of_rows or plain(x) in KINDS)
    if "accept" in lines:
        lines = lines[np.array([bool(_YES.fullmatch(plain(x))) for x in lines["accept"]], bool)]
    if not is_of_rows and "column" not in lines:
        raise ValueError("accept= needs the columns 'column' and 'kind' of findings or cells.")
    records = [dict(zip(lines, x, strict=True)) for x in lines.itertuples(index=False, name=None)]
    return [x for line in records for x in (_of_row(line) if is_of_rows else [_of_line(line)])]


def _of_line(line: Mapping[Any, Any]) -> Answer:
    kind, value, reason = plain(line["kind"]), line.get("value"), line.get("reason")
    if kind not in KINDS:
        raise ValueError(f"accept= has the kind {line['kind']!r}. {suggestion(kind, KINDS)}")
    if is_blank(value) and isinstance(reason, str):
        # A file loses a value such as "NA", but the reason quotes it.
        lost = re.search(r' is "(.*?)"', reason)
        value = lost[1] if lost and lost[1].strip() in READ_AS_MISSING else None
    elif is_blank(value):
        value = None
    own = {*_FIELDS, *_FIGURES.split()}
    contents = {as_written(name): cell for name, cell in line.items() if name not in own}
    return Answer(kind, line["column"], value, reason, contents)


def _of_row(line: Mapping[Any, Any]) -> Iterator[Answer]:
    """Each reason starts with its kind, and stands to the right of its cell."""
    cells = {name: cell for name, cell in line.items() if not str(name).startswith(WHY)}
    del cells["accept"]
    for value, (name, said) in zip([None, *line.values()], line.items(), strict=False):
        if str(name).startswith(WHY) and not is_blank(said):
            kind, _, reason = str(said).partition(": ")
            own = {"kind": kind, "column": name.removeprefix(WHY), "value": value, "reason": reason}
            yield _of_line(cells | own)


def without_accepted(detection: CellDetection, answers: Sequence[Answer]) -> CellDetection:
    """An accepted cell loses all its flags, or the next check would speak in the first's place."""
    if not answers:
        return detection
    plan, table = detection.plan, detection.table
    by_column = defaultdict(list)
    for answer in answers:
        by_column[as_written(answer.column)].append(answer)
    fine, strays, count = {}, np.zeros(0, np.intp), 0
    for each in (*plan.cells, *plan.wholes):
        if each.about == "rows":
            rows = each.flagged[_accepted_rows(each, answers, table)]
            strays = np.union1d(strays, np.intersect1d(rows, each.hidden))
        else:
            rows = each.flagged[_accepted_cells(each, by_column[as_written(each.column.label)])]
        fine[each.about, as_written(each.column.label)] = rows
        count += min(len(rows), 1) if each.about == "column" else len(rows)

    def rest(found: Findings) -> Findings:
        rows = fine.get((found.about, as_written(found.column.label)), ())
        if not len(rows) and not len(strays):
            return found
        if found.about != "cells":
            return found.where(~np.isin(found.flagged, rows))
        found = found.where(~np.isin(found.flagged, np.r_[rows, strays]))
        return _kept_as_text(found, rows)

    found = [
        each for each in map(rest, detection.found) if each.about == "cells" or len(each.flagged)
    ]
    aside = f"accept= answers {wording.counted(count, 'flag')}, which the report leaves out."
    asides = [*detection.asides, aside] if count else detection.asides
    accepted = [row for (about, _), at in fine.items() if about != "column" for row in at.tolist()]
    return replace(detection, found=found, asides=asides, accepted=accepted)


def _kept_as_text(found: Findings, accepted: Any) -> Findings:
    """An accepted "-" among numbers would be lost if `clean` converted its column."""
    column = found.column
    if not (column.spelling and len(accepted) and column.placeholders[accepted].any()):
        return found
    spelling = replace(column.spelling, obstacle="accept= keeps cells that are no numbers")
    return found.changed(column=column.with_reading(spelling))


def _accepted_cells(found: Findings, answers: Sequence[Answer]) -> Bools:
    is_accepted = np.zeros(len(found.flagged), dtype=bool)
    for kind in set(found.kinds.tolist()) if answers else ():
        at = np.flatnonzero(found.kinds == kind)
        if any(each.kind == kind and each.value is None for each in answers):
            is_accepted[at] = True
            continue
        sure_form = _SURE_FORMS.get(kind, kind)
        values = [x.value for x in answers if _SURE_FORMS.get(x.kind, x.kind) == sure_form]
        if spellings := {each for x in values if x is not None for each in _spellings(x)}:
            cells = _cells(found.column, found.flagged[at])
            is_accepted[at] = [not spellings.isdisjoint(cell) for cell in cells]
    return is_accepted


def _accepted_rows(found: Findings, answers: Sequence[Answer], table: Table) -> Bools:
    """A line of `cells` has no contents, so its reason tells its row."""
    is_accepted, rows = np.zeros(len(found.flagged), dtype=bool), found.flagged
    columns = {as_written(column.label): column for column in table.offered}
    places: dict[str, dict[str, set[int]]] = {}

    def rows_with(name: str, cell: Any) -> set[int]:
        if name not in places:
            places[name] = defaultdict(set)
            for place, spellings in enumerate(_cells(columns[name].whole, rows)):
                for each in spellings:
                    places[name][each].add(place)
        return set().union(*(places[name][each] for each in _spellings(cell)))

    kinds, reasons = set(found.kinds.tolist()), defaultdict(set)
    for answer in (each for each in answers if each.kind in kinds):
        contents = {name: cell for name, cell in answer.contents.items() if name in columns}
        if not all(map(is_blank, contents.values())):
            at = list(set.intersection(*(rows_with(*each) for each in contents.items())))
            is_accepted[at] |= found.kinds[at] == answer.kind
        elif is_blank(answer.reason):
            is_accepted |= found.kinds == answer.kind
        else:
            reasons[answer.kind].add(as_written(answer.reason))
    said = zip(found.kinds, found.reasons, strict=True) if reasons else ()
    is_accepted[[i for i, (kind, x) in enumerate(said) if as_written(x) in reasons[kind]]] = True
    return is_accepted


def _cells(column: Column, rows: Ints) -> list[set[str]]:
    """The spellings of each cell, as it is typed and as `explain` shows it."""
    typed, shown = column.series.iloc[rows].tolist(), wording.cells_of(column, rows).tolist()
    return [_spellings(a) | _spellings(b) for a, b in zip(typed, shown, strict=True)]


def _spellings(cell: Any) -> set[str]:
    """Texts that two cells share if a file could have made one of the other."""
    found = {as_written(cell)}
    if is_blank(cell) or found <= READ_AS_MISSING:
        return found | {""}
    if isinstance(cell, str):
        with suppress(ValueError):
            if _ISO_DATE.fullmatch(text := cell.strip()):
                found.add(as_written(pd.Timestamp(text)))
            else:
                found.add(as_written(float(text.replace(",", "."))))
    return found


def as_written(cell: Any) -> str:
    """A file keeps the text of a cell or a label, but not its type nor its last digits."""
    if isinstance(cell, np.ndarray | list):
        return str(tuple(np.asarray(cell).tolist()))
    if is_blank(cell):
        return ""
    if isinstance(cell, date):
        time = pd.Timestamp(cell)
        return str(time.tz_convert("UTC") if time.tz else time)
    if isinstance(cell, timedelta):
        return str(pd.Timedelta(cell))
    if is_number(cell) and abs(cell) < 1e300:
        return f"{float(cell):.{15 if cell == int(cell) else 12}g}"
    return printable(wording.text(cell, 15).strip())

"""`accept=`: the findings that a person has looked at, and called fine."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Bools, Ints
from ..errors import plain, suggestion
from ..table import Column, Table
from ..table.lines import READ_AS_MISSING, as_written, is_blank, read_lines, spellings
from ..table.spelling import is_placeholder
from . import wording
from .detection import CellDetection
from .findings import Findings
from .kinds import CODE, KINDS

# In a workbook's sheet of rows, this begins the heading of each column of reasons.
WHY = "why:"
_FIELDS = ("kind", "column", "value", "reason", "accept")
# The other columns of `findings` and `cells`, which are no contents of a row.
_FIGURES = "row count share example advice grade expected lower upper score rule suggestion"
# A remark may follow, unless it takes the yes back.
_YES = re.compile(
    r"(?!.*(\?|\b(but|wrong|error|no|not)\b))"
    r"(y|x|v|j|t|1|1\.0|\+|ok|okay|true|accept(ed)?|approved?|fine|wahr|vrai|verdadero|[✓✔✅☑👍√].?"
    r"|yes( please)?|yep|yeah|yup|ja|oui|s[iíì]|sim|tak|да|是|はい)[.! ]*([,;:(-].*)?"
)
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
    if isinstance(given, pd.DataFrame) and not len(given):
        return []
    headings = map(str, getattr(given, "columns", ()))
    flagged = [name.removeprefix(WHY).strip() for name in headings if name.startswith(WHY)]
    fields, is_of_rows = ["accept", *flagged] if flagged else _FIELDS, bool(flagged)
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
    contents = {
        as_written(name): cell for name, cell in line.items() if name not in ("accept", "row")
    }
    for value, (name, said) in zip([None, *line.values()], line.items(), strict=False):
        if str(name).startswith(WHY) and not is_blank(said):
            kind, _, reason = str(said).partition(": ")
            own = {"kind": kind, "column": name.removeprefix(WHY), "value": value, "reason": reason}
            yield _of_line(own)._replace(contents=contents)


def without_accepted(detection: CellDetection, answers: Sequence[Answer]) -> CellDetection:
    """An accepted cell loses all its flags, or the next check would speak in the first's place."""
    if not answers:
        return detection
    plan, by_label = detection.plan, defaultdict(list)
    for answer in answers:
        for label in spellings(answer.column) - {""} or {""}:
            by_label[label].append(answer)

    def of_column(found: Findings) -> list[Answer]:
        return [answer for label in spellings(found.column.label) for answer in by_label[label]]

    fine, strays, count = {}, np.zeros(0, np.intp), 0
    for each in (*plan.cells, *plan.wholes):
        if each.about == "rows":
            rows = each.flagged[_accepted_rows(each, answers, detection.table)]
            strays = np.intersect1d(rows, each.hidden)
        else:
            rows = each.flagged[_accepted_cells(each, of_column(each))]
        fine[each.about, each.column.position, each.column.name] = rows
        count += min(len(rows), 1) if each.about == "column" else len(rows)

    def rest(found: Findings) -> Findings:
        rows = fine[found.about, found.column.position, found.column.name]
        if found.about == "cells":
            found, rows = _kept_as_text(found, of_column(found)), np.r_[rows, strays]
        return found.where(~np.isin(found.flagged, rows)) if len(rows) else found

    found = [x for x in map(rest, detection.found) if x.about == "cells" or len(x.flagged)]
    aside = f"accept= answers {wording.counted(count, 'flag')}, which the report leaves out."
    asides = [*detection.asides, aside] if count else detection.asides
    accepted = [row for key, rows in fine.items() if key[0] != "column" for row in rows.tolist()]
    return replace(detection, found=found, asides=asides, accepted=accepted)


def _kept_as_text(found: Findings, answers: Sequence[Answer]) -> Findings:
    """An accepted "-" among numbers would be lost if `clean` converted its column."""
    column = found.column
    codes = (each.value for each in answers if _SURE_FORMS.get(each.kind, each.kind) == CODE)
    if not column.spelling or not any(x is None or is_placeholder(x) for x in codes):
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
        own = (x.value for x in answers if _SURE_FORMS.get(x.kind, x.kind) == sure_form)
        # Only a blank matches a blank, though a file makes one of "NA" too.
        fine = {x for v in own if v is not None for x in spellings(v) if x or is_blank(v)}
        if fine:
            cells = _cells(found.column, found.flagged[at])
            is_accepted[at] = [not fine.isdisjoint(cell) for cell in cells]
    return is_accepted


def _accepted_rows(found: Findings, answers: Sequence[Answer], table: Table) -> Bools:
    """By their contents. A line that lacks some of those must have the row's reason too."""
    is_accepted = np.zeros(len(found.flagged), dtype=bool)
    columns = {as_written(column.label): column.whole for column in table.columns}

    @cache
    def places_by_spelling(name: str | None) -> dict[str, set[int]]:
        """Of a column's cells, or for None of the reasons."""
        places, said = defaultdict(set), ({as_written(each)} for each in found.reasons)
        for place, own in enumerate(said if name is None else _cells(columns[name], found.flagged)):
            for each in own:
                places[each].add(place)
        return dict(places)

    kinds = set(found.kinds.tolist())
    for answer in (each for each in answers if each.kind in kinds):
        wanted: dict[Any, Any] = {k: v for k, v in answer.contents.items() if k in columns}
        wanted = {} if all(map(is_blank, wanted.values())) else wanted
        if len(wanted) < len(columns) and not is_blank(answer.reason):
            wanted[None] = answer.reason
        if not wanted:
            is_accepted |= found.kinds == answer.kind
            continue
        options = [
            [places_by_spelling(name).get(each, set()) for each in spellings(cell)]
            for name, cell in wanted.items()
        ]
        for place in set().union(*min(options, key=lambda sets: sum(map(len, sets)))):
            is_alike = all(any(place in each for each in sets) for sets in options)
            is_accepted[place] |= is_alike and found.kinds[place] == answer.kind
    return is_accepted


def _cells(column: Column, rows: Ints) -> list[set[str]]:
    """The spellings of each cell, as it is typed and as `explain` shows it."""
    typed, shown = column.series.iloc[rows].tolist(), wording.cells_of(column, rows).tolist()
    return [spellings(a) | spellings(b) for a, b in zip(typed, shown, strict=True)]

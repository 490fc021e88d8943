"""A report as a workbook, which a colleague can answer and `accept=` reads back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import is_number
from ...detectors import wording
from ...detectors.answers import WHY
from ...detectors.kinds import ERROR, KINDS, SUSPECT, UNUSUAL
from ...errors import printable
from ...table import Table
from ...table.lines import as_written, is_blank
from .entries import Entry

# More would not be read, and takes a spreadsheet program long to open.
MOST_ROWS, MOST_CELLS = 10_000, 500_000
# Excel's limits.
_MOST_COLUMNS, _LONGEST_TEXT = 16_384, 32_767
_COLOURS = {ERROR: "F4B6B0", SUSPECT: "FBD9A5", UNUSUAL: "FFF3B0"}
_WIDTHS = {"column": 20, "kind": 15, "example": 55, "advice": 32}
_REASON_WIDTH, _WIDEST = 60, 30
_LINE_HEIGHT, _MOST_LINES = 15, 8
# The position that stands for a whole row.
_ROW = -1


@dataclass(frozen=True)
class FlaggedRows:
    """A copy of the rows that a workbook shows, less the excluded columns."""

    labels: pd.Index
    # By position in the table: the label, and the cells of these rows.
    columns: dict[int, tuple[Any, pd.Series]]
    # By position, and then by place among these rows: the kind and the reason.
    flags: dict[int, dict[int, tuple[str, str]]]
    total: int

    @classmethod
    def of(cls, findings: Sequence[Entry], table: Table) -> "FlaggedRows":
        """Where they do not all fit, the findings take turns to give their strangest row."""
        findings = [each for each in findings if each.result.about != "column"]
        turns = np.full(len(table), len(table))
        for each in findings:
            turns[each.rows] = np.minimum(turns[each.rows], np.arange(len(each.rows)))
        flagged = np.flatnonzero(turns < len(table))
        most = min(MOST_ROWS, MOST_CELLS // max(len(table.offered), 1))
        rows = np.sort(flagged[np.argsort(turns[flagged], kind="stable")[:most]])
        flags: dict[int, dict[int, tuple[str, str]]] = {}
        for each in findings:
            places = each.places[np.isin(each.rows, rows)]
            at = np.searchsorted(rows, each.result.flagged[places]).tolist()
            reasons = each.result.reasons
            said = ((each.kind, reasons[place]) for place in places.tolist())
            flags.setdefault(each.result.column.position, {}).update(zip(at, said, strict=True))
        columns = {c.position: (c.label, c.series.take(rows)) for c in table.offered}
        return cls(table.data.index[rows], columns, flags, len(flagged))


def save(findings: pd.DataFrame, rows: FlaggedRows, path: str | PathLike[str]) -> None:
    try:
        from openpyxl import Workbook
    except ImportError as error:
        raise ImportError("to_excel needs openpyxl, which the extra 'excel' installs.") from error
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"to_excel writes a workbook, so end the name {str(path)!r} in .xlsx.")
    if len(rows.columns) + len(rows.flags) + 2 > _MOST_COLUMNS:
        raise ValueError(f"A sheet holds {_MOST_COLUMNS:,} columns. Leave some out with exclude=.")
    with Path(path).expanduser().open("wb") as file:
        book = Workbook(write_only=True)
        _write_findings(book.create_sheet("findings"), findings)
        is_cut = len(rows.labels) < rows.total
        title = f"rows ({len(rows.labels):,} of {rows.total:,})" if is_cut else "rows"
        _write_rows(book.create_sheet(title), rows)
        book.save(file)


def _write_findings(sheet: Any, findings: pd.DataFrame) -> None:
    from openpyxl.styles import Alignment

    headings, wrapped = [*findings, "accept"], Alignment(vertical="top", wrap_text=True)
    _begin(sheet, headings, [_WIDTHS.get(each, 9) for each in headings], len(findings), "A2")
    for number, line in enumerate(findings.to_dict("records"), 2):
        # Not every program fits a row's height to its wrapped text.
        lines = max(len(wrap(str(line[name]), width - 3)) for name, width in _WIDTHS.items())
        sheet.row_dimensions[number].height = _LINE_HEIGHT * min(lines, _MOST_LINES)
        cells = {name: _cell(sheet, value) for name, value in line.items()}
        cells["share"].number_format, cells["grade"].fill = "0.00%", _fill(line["grade"])
        for cell in cells.values():
            cell.alignment = wrapped
        sheet.append(list(cells.values()))


def _write_rows(sheet: Any, rows: FlaggedRows) -> None:
    labels = pd.Series([wording.row_label(x) if isinstance(x, tuple) else x for x in rows.labels])
    columns = {_ROW: ("row", labels)} | rows.columns
    headings, widths = ["accept"], [9]
    for position, (label, cells) in columns.items():
        headings.append("value" if label is None else as_written(label))
        longest = max(len(wording.text(x, 10)) for x in [headings[-1], *cells.iloc[:200]])
        widths.append(min(longest + 4, _WIDEST))
        if position in rows.flags:
            headings.append(f"{WHY} {as_written(label)}")
            widths.append(_REASON_WIDTH)
    _begin(sheet, headings, widths, len(labels), "C2")

    def line(place: int, values: Sequence[Any]) -> Iterator[Any]:
        yield None
        for position, value in zip(columns, values, strict=True):
            yield (cell := _cell(sheet, value))
            if flag := rows.flags.get(position, {}).get(place):
                cell.fill = _fill(KINDS[flag[0]].grade)
            if position in rows.flags:
                yield flag and _cell(sheet, ": ".join(flag))

    every = (_as_typed(cells) for _, cells in columns.values())
    for place, values in enumerate(zip(*every, strict=True)):
        sheet.append(list(line(place, values)))


def _as_typed(cells: pd.Series) -> list[Any]:
    """0.1 as float32 should read 0.1, not 0.10000000149."""
    is_short = cells.dtype.kind == "f" and getattr(cells.dtype, "itemsize", 8) < 8
    return (
        [float(str(x)) for x in cells.to_numpy("f4", na_value=np.nan)]
        if is_short
        else cells.tolist()
    )


def _begin(sheet: Any, headings: list[Any], widths: list[int], lines: int, frozen: str) -> None:
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    for number, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.freeze_panes = frozen
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(headings))}{lines + 1}"
    answers, letter = (
        DataValidation("list", '"yes,no"'),
        get_column_letter(headings.index("accept") + 1),
    )
    answers.add(f"{letter}2:{letter}{lines + 2}")
    sheet.data_validations.append(answers)
    cells = [_cell(sheet, heading) for heading in headings]
    for cell in cells:
        cell.font = Font("Calibri", 11, bold=True)
    sheet.append(cells)


def _fill(grade: str) -> Any:
    from openpyxl.styles import PatternFill

    return PatternFill("solid", _COLOURS[grade])


def _cell(sheet: Any, value: Any) -> Any:
    """What Excel could not hold as it is becomes text, and no text becomes a formula."""
    from openpyxl.cell import WriteOnlyCell

    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if not isinstance(value, str) and is_blank(value):
        return WriteOnlyCell(sheet)
    is_plain_day = (
        isinstance(value, date) and value.year >= 1900 and not getattr(value, "tzinfo", None)
    )
    is_plain_day = is_plain_day and not getattr(value, "microsecond", 0)
    if is_plain_day and isinstance(value, datetime) and value.time() == datetime.min.time():
        value = value.date()
    if is_plain_day or isinstance(value, bool) or (is_number(value) and abs(value) < 1e15):
        return WriteOnlyCell(sheet, value)
    # A cell can hold line breaks, though XML has no place for other control characters.
    lines = (printable(line) for line in wording.text(value, 17).split("\n"))
    text = "\n".join(lines).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
    cell = WriteOnlyCell(sheet, text[:_LONGEST_TEXT])
    cell.data_type = "s"
    if text.startswith(("=", "+", "-", "@")):
        cell.quotePrefix = True
    return cell

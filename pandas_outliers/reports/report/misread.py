"""Signs that `read_csv` was given the wrong keywords, each with the keyword that cures it."""

import re

import numpy as np
import pandas as pd

from ...detectors.wording import text
from ...profile.contents import Contents
from ...table import Column, Table
from ...table.roles import UNNAMED

_SEPARATORS = ";\t|,"
_FIRST_ROWS = 30
# What read_csv appends to a label that it has seen before.
_COPY = re.compile(r"(?<=\.\d)(\d*)\.\d+$")


def misread(table: Table) -> str:
    """A sentence on how the file was read wrongly; "" if nothing points to that."""
    if table.is_series or not len(table) or not len(table.labels) or table.labels.nlevels > 1:
        return ""
    problem = _wrong_separator(table) or _header_below(table) or _no_header(table)
    return f"The file seems to be misread: {problem}." if problem else ""


def _has_lost_columns(table: Table) -> bool:
    """Where lines have more fields than the header, read_csv makes the first ones an index."""
    index = table.data.index
    return all(name is None for name in index.names) and index.dtype.kind == "O"


def _wrong_separator(table: Table) -> str:
    header = ",".join(map(str, table.labels))
    if header.startswith("sep="):
        return (
            f"its first line names the separator. Read it with skiprows=1 and sep={header[4:5]!r}"
        )
    is_one = len(table.labels) == 1
    # A comma is the separator of any table with several columns.
    marks = [x for x in _SEPARATORS if is_one or (x != "," and x in str(table.labels[0]))]
    lines = _first_lines(table) if marks else []
    for mark in marks:
        # A title has none of them.
        usual = int(np.median([line.count(mark) for line in lines]))
        has_many = mark != "," and usual > 2 and _is_number_rich(lines)
        if usual and (usual == header.count(mark) or has_many):
            return f"its columns were not split. Read it with sep={mark!r}"
    if not is_one and all(str(label).startswith(" ") for label in table.labels[1:]):
        return "a space follows each comma. Read it with skipinitialspace=True"
    widths = {len(line.split()) for line in [header, *lines]}
    if is_one and len(widths) == 1 and widths.pop() > 2 and _is_number_rich(lines):
        return r"its columns were not split. Read it with sep=r'\s+'"
    return ""


def _first_lines(table: Table) -> list[str]:
    """As they stood in the file."""
    rows = [c.series.iloc[:_FIRST_ROWS].tolist() for c in table.columns]
    rows = [table.data.index[:_FIRST_ROWS].tolist(), *rows] if _has_lost_columns(table) else rows
    return [",".join(text(cell, 15) for cell in row) for row in zip(*rows, strict=True)]


def _is_number_rich(lines: list[str]) -> bool:
    return all(re.search(r"(^|[;|\s])-?[\d.,]+($|[;|\s])", line) for line in lines[1:])


def _header_below(table: Table) -> str:
    labels = [str(label) for label in table.labels]
    if _has_lost_columns(table):
        is_shifted = len(labels) > table.data.index.nlevels == 1
        if is_shifted and not table.columns[-1].series.count():
            return "its lines end in a separator. Read it with index_col=False"
        is_title = len(labels) == 1 and (table.data.index.nlevels > 1 or table.columns[0].unread[0])
        if is_title and _is_header(table, 0, must_have_numbers=table.data.index.nlevels == 1):
            return "a title stands above its header. Read it with skiprows=1"
    is_title = len(labels) > 1 and sum(not UNNAMED.match(x) for x in labels) <= 1 + (
        len(labels) > 4
    )
    is_title &= bool(UNNAMED.match(labels[-1]))
    is_numbered = labels == list(map(str, range(len(labels)))) and len(labels) > 1
    for row in range(min(len(table), 10)) if is_title or is_numbered else ():
        if _is_header(table, row, must_have_numbers=is_numbered):
            skipped = row + isinstance(table.labels[0], str)
            keyword = (
                f"skiprows={skipped}, and one more for each blank line" if skipped else "header=0"
            )
            return f"its header is in a row of the data. Read it with {keyword}"
    if sum(map(bool, map(UNNAMED.match, labels[1:]))) > 1 and _is_header(
        table, 0, must_have_numbers=True
    ):
        return "its header has two lines. Read it with header=[0, 1]"
    return ""


def _is_header(table: Table, row: int, *, must_have_numbers: bool) -> bool:
    """Whether a row has words in nearly all the columns in use, and no number where those are."""
    used = [column for column in table.columns if column.series.count()]
    typed = [column for column in used if column.holds_numbers]
    words = sum(isinstance(column.series.iloc[row], str) for column in used)
    is_named = words >= max(len(used) - 1, min(len(used), 2), 1) and not any(
        column.usable[row] for column in typed
    )
    return is_named and (bool(typed) or not must_have_numbers)


def _no_header(table: Table) -> str:
    """Whether the labels are one more record."""
    if not all(isinstance(label, str) for label in table.labels):
        return ""
    named = [column for column in table.columns if not UNNAMED.match(column.name)]
    judged = [c for c in named if (c.holds_numbers and c.usable.any()) or c.is_category]
    cells = [_COPY.sub(r"\1", column.name) for column in judged]
    fitting: list[str] = []
    for i, (cell, column) in enumerate(zip(cells, judged, strict=True)):
        if i - len(fitting) > 0.2 * len(judged):
            return ""
        if _fits(cell, column):
            fitting.append(cell)
    if _is_a_scale(fitting):
        return ""
    is_typed = any(column.holds_numbers for column in judged)
    if len(fitting) > 0.8 * len(judged) and len(fitting) > (not is_typed):
        return "its labels look like a record. Read it with header=None"
    return ""


def _is_a_scale(labels: list[str]) -> bool:
    """Years, sizes and depths come at an even pace, or are round numbers in order."""
    try:
        numbers = np.array(labels, dtype=float)
    except ValueError:
        return False
    steps, are_round = np.diff(numbers), all(float(f"{x:.2g}") == x for x in numbers)
    is_even = (
        len(steps) > 0
        and np.allclose(steps, steps[0])
        and (len(steps) > 1 or steps[0] in (1, 5, 10))
    )
    is_in_order = len(steps) > 1 and (steps > 0).all() and are_round
    return bool(is_even or is_in_order or labels == ["0"])


def _fits(label: str, column: Column) -> bool:
    contents = Contents.of(column)
    # A repeated 0 or word comes back as "0.1" or "no.1".
    cells = Column(pd.Series([label, re.sub(r"\.\d+$", "", label)], dtype=object), None, -1)
    if column.kind == "boolean":
        return cells.series[1].lower() in ("true", "false")
    return bool((contents.fits(cells) & ~cells.placeholders).any())

"""A table that the user hands back, such as saved bounds, after a file or a person has had it."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import is_number
from ..errors import listed, plain, printable
from .roles import UNNAMED

# Text that pd.read_csv turns into a missing value, and that is a likely level too.
READ_AS_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "None", "null", "NULL", "nan", "NaN", "<NA>"}
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def read_lines(
    given: Any,
    option: str,
    fields: Sequence[str],
    is_first_field: Callable[[Any], bool],
    labels: Sequence[Hashable] = (),
) -> pd.DataFrame:
    """The lines that are not blank, under tidy headings. The first of the `fields` is needed.

    `is_first_field` tells a cell of that field, and `labels` are those of the data.
    """
    if not isinstance(given, pd.DataFrame):
        raise TypeError(
            f"{option}= takes a pandas table, not {type(given).__name__}. Read a file with "
            "pd.read_csv or pd.read_excel, and compute() a Dask table."
        )
    lines = pd.DataFrame(given)
    has_text_index = lines.index.dtype.kind == "O" and lines.index.names == [None]
    if has_text_index and not lines.iloc[:, -1:].notna().any(axis=None):
        cells = lines.loc[:, [plain(name) == fields[0] for name in lines]].to_numpy().ravel()
        if not any(map(is_first_field, cells)):
            # Where all lines but the header end in a comma, read_csv makes an index of field one.
            lines = lines.iloc[:, :-1].reset_index().set_axis(lines.columns, axis=1)
    is_field = None not in lines.index.names and not set(lines.index.names) & set(lines.columns)
    lines = lines.reset_index(drop=not is_field)
    headings = _headings(list(lines), fields, labels)
    lines.columns = pd.Index(headings, dtype=object, tupleize_cols=False)
    if fields[0] not in lines:
        raise ValueError(
            f"{option}= needs one column {fields[0]!r}, but has {listed(lines)}. "
            "If it comes from a file, check the separator and the header line."
        )
    if not lines.columns.is_unique:
        raise ValueError(f"{option}= has duplicate column names. Keep one of each.")
    unnamed = [name for name in lines if name == "" or UNNAMED.fullmatch(str(name))]
    lines = lines.drop(columns=[name for name in unnamed if name not in fields])
    # A blank line that is all there is stands for an unnamed Series without bounds.
    is_filled = np.any([~lines[name].map(is_blank).to_numpy(bool) for name in lines], axis=0)
    return lines[is_filled].copy() if len(lines) > 1 else lines


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def spellings(cell: Any) -> set[str]:
    """Texts that two cells share if a file could have made one of the other."""
    found = {as_written(cell)}
    if found <= READ_AS_MISSING:
        return found | {""}
    if isinstance(cell, str):
        with suppress(ValueError):
            if ISO_DATE.match(text := cell.strip()):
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
    text = hex(cell) if isinstance(cell, int) and not isinstance(cell, bool) else str(cell)
    return printable(unicodedata.normalize("NFC", text).strip())


def _headings(names: list[Any], fields: Sequence[str], labels: Sequence[Hashable]) -> list[Any]:
    """Without padding, and in the data's case if the whole header is in another."""
    is_recased = not any(str(name).strip() in fields for name in names)

    def heading(name: Any) -> Any:
        if plain(name) in fields and plain(name) not in names:
            return plain(name)
        if not isinstance(name, str) or name in labels:
            return name
        alike = [label for label in labels if plain(label) == plain(name)]
        return alike[0] if is_recased and len(alike) == 1 else name.strip()

    return list(map(heading, names))

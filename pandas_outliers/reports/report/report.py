"""The object that `report()` returns."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import overload

import pandas as pd

from ...detectors.wording import shortened
from ...errors import printable
from . import page, workbook

_MOST_PRINTED = 20


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """What :meth:`Outliers.report` found. It shows itself in a notebook, and prints as text.

    Attributes
    ----------
    findings : DataFrame
        A line per column and kind, by grade: ``column``, ``kind``, the ``count`` of cells and
        their ``share`` of the rows, an ``example`` reason, the ``advice`` to paste, and the
        ``grade``: "error", "suspect" or "unusual". The advice is for data named ``df`` (or
        ``series``). It treats errors, stray rows and duplicates, and shows the rows of any other.
    cells : DataFrame
        A line per flagged cell, as from :meth:`Outliers.explain`.
    rows : DataFrame or Series
        The rows that :meth:`Outliers.ensemble` flags without the codes and typos, strangest first.
    by_class : DataFrame or None
        With ``target=``: the ``rows`` of each class, those ``flagged``, and their ``share``.

    Examples
    --------
    >>> report = pd.DataFrame({"age": [*range(20, 60), -999]}).outliers.report()
    >>> report.findings[["column", "kind", "count", "advice"]]
      column  kind  count                              advice
    0    age  code      1  df.outliers.clean(columns=['age'])
    """

    findings: pd.DataFrame
    cells: pd.DataFrame
    rows: pd.DataFrame | pd.Series
    by_class: pd.DataFrame | None
    _content: page.Content
    _flagged: workbook.FlaggedRows

    @overload
    def to_html(self, path: None = None) -> str: ...

    @overload
    def to_html(self, path: str | PathLike[str]) -> None: ...

    def to_html(self, path: str | PathLike[str] | None = None) -> str | None:
        """Give or save the report as one page, which loads nothing from a network.

        The page shows a few rows of the data for each finding, less the columns in ``exclude=``.

        Parameters
        ----------
        path : str or path, optional
            The file to write.

        Returns
        -------
        str or None
            The page, unless it was written to `path`.

        Examples
        --------
        >>> pd.Series([1, 2, 3]).outliers.report().to_html()[:15]
        '<!DOCTYPE html>'
        """
        html = page.render(self._content, is_file=True)
        if path is None:
            return html
        Path(path).expanduser().write_text(html, encoding="utf-8")
        return None

    def to_excel(self, path: str | PathLike[str]) -> None:
        """Save the report as a workbook, for someone to answer. It needs the extra ``excel``.

        The first sheet has the findings. The second has the flagged rows, less the columns in
        ``exclude=``, with each flagged cell coloured and its reason beside it: at most 10,000 rows
        and 500,000 cells, the strangest of each finding. Both have an empty column ``accept``. Type
        "yes" there, read the sheet with ``pd.read_excel``, and give it to ``accept=``.

        Parameters
        ----------
        path : str or path
            The ``.xlsx`` file to write.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> report = pd.DataFrame({"age": [*range(20, 60), -999]}).outliers.report()
        >>> with TemporaryDirectory() as folder:
        ...     report.to_excel(f"{folder}/review.xlsx")
        ...     pd.read_excel(f"{folder}/review.xlsx")[["column", "kind", "accept"]]
          column  kind  accept
        0    age  code     NaN
        """
        workbook.save(self.findings, self._flagged, path)

    def _repr_html_(self) -> str:
        return page.render(self._content, is_file=False)

    def __repr__(self) -> str:
        content = self._content
        lines = [content.title, *content.opening, *content.notes]
        for section in content.sections[:_MOST_PRINTED]:
            names = shortened(", ".join([section.column, *section.others]), 100)
            lines += ["", f"{names}: {section.counted} ({section.grade})"]
            lines += [f"    {shortened(section.example, 300)}", f"    {section.advice}"]
        if more := len(content.sections[_MOST_PRINTED:]):
            lines += ["", f"{more:,} more findings are in .findings."]
        if self.by_class is not None:
            classes = self.by_class.round(3).to_string(max_rows=20)
            lines += ["", "Flagged rows by class:", *classes.split("\n")]
        if content.left_out:
            notes = [f"{shortened(name, 40)} ({why})" for name, why in content.left_out.items()]
            lines += ["", f"Left out: {shortened(', '.join(notes), 600)}"]
        return "\n".join(map(printable, [*lines, *content.remarks]))

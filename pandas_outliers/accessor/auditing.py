"""The front door: what is wrong with a table, putting it right, and what changed."""

from collections.abc import Mapping
from functools import partial
from typing import Any, cast

import pandas as pd

from ..detectors.audit import Audit
from ..detectors.records.duplicates import Duplicates
from ..detectors.records.stray import Stray
from ..detectors.relations.detector import Consistency
from ..reports.changes import changes
from ..reports.report import Report, Reporting
from ..table import Request
from ..treatments.cleaning import Clean
from .base import AccessorBase, DataT, Shaped
from .hints import checked


class Auditing(AccessorBase[DataT]):
    @checked
    def audit(
        self,
        columns: Any = None,
        *,
        time: bool = True,
        accept: Any = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> Shaped:
        """Run the checks that suit the table, and give each flag a kind and a grade.

        It runs :meth:`auto`, :meth:`text`, :meth:`codes`, :meth:`consistency`, :meth:`contextual`
        and, where there is time, :meth:`flatline`, on numbers, dates and text. It also names
        slipped decimal points, signs and digits, and exchanged cells.
        :meth:`explain` gives each flag's kind and suggestion.
        Named columns are still compared with the rest of their row. The flags of :meth:`stray`
        and :meth:`duplicates` are on no cell: ``detect("audit", rows=True)`` has them too.

        Parameters
        ----------
        time : bool, default True
            Use `on`, a time index, or the only column of dates if it is regular and unique.
        accept : DataFrame, optional
            Lines of a report's ``findings`` or ``cells`` that are fine, also as read back from a
            file. What matches in ``column``, ``kind`` and any ``value`` is not flagged. If there
            is a column ``accept``, only the lines that say yes count. A fitted audit takes it too.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series or DataFrame
            True for each flagged cell.

        Examples
        --------
        >>> df = pd.DataFrame({"age": [*range(20, 60), -999], "city": ["Oslo"] * 40 + ["oslo"]})
        >>> df.outliers.audit().loc[40].tolist()
        [True, True]
        """
        return cast(Shaped, self._mask(Audit, locals()))

    @checked
    def stray(
        self, columns: Any = None, *, exclude: Any = None, by: Any = None, on: Any = None
    ) -> pd.Series:
        """Flag rows that are no records.

        Those are totals, repeated or second headers, units, notes, empty rows, and rows that are
        shifted by a column. A record with missing values is never one. A fitted rule judges each
        row alone, so it finds no totals, second headers or units.

        Parameters
        ----------
        columns, exclude, by, on
            See :meth:`detect`. By default it reads every column, and all groups alike.

        Returns
        -------
        Series
            True for each flagged row.

        Examples
        --------
        >>> df = pd.DataFrame({"shop": ["A", "B", "C", "Total"], "sales": [120, 80, 95, 295]})
        >>> df.outliers.stray().tolist()
        [False, False, False, True]
        """
        return cast(pd.Series, self._mask(Stray, locals()))

    @checked
    def duplicates(
        self, columns: Any = None, *, exclude: Any = None, by: Any = None, on: Any = None
    ) -> pd.Series:
        """Flag rows that repeat an earlier record, key or regular time, unless chance explains it.

        A running row number is ignored. A time index counts, and so does any named index.

        Parameters
        ----------
        columns : label or list of labels, optional
            The key. Every row that repeats it is flagged, however likely that is.
        exclude, by, on
            See :meth:`detect`. Rows of different groups are no duplicates.

        Returns
        -------
        Series
            True for each repeat, and False for the first row of its kind.

        Examples
        --------
        >>> df = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)))
        >>> df.loc[50] = df.loc[7]
        >>> df.index[df.outliers.duplicates()].tolist()
        [50]
        """
        return cast(pd.Series, self._mask(Duplicates, locals()))

    @checked
    def consistency(
        self,
        columns: Any = None,
        *,
        relations: Any = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> Shaped:
        """Flag the cells that break a sum, a product, an order or a running total.

        Only the cell to blame is flagged where that is known, and otherwise each that could be.
        Equality allows for rounding, and a row with a gap in a relation is not judged by it.

        Parameters
        ----------
        relations : str, list of str or DataFrame, optional
            Texts such as ``"low <= close <= high"`` or ``"rising(meter)"``, or the table from
            :meth:`relations`. By default, those that the data keeps. A text has labels (in
            backticks where needed), numbers, ``+ - * / **``, brackets and comparisons. It is
            never run as code, and has at most 20,000 characters, 100 operators and 20 levels
            of brackets.
        columns, exclude, by, on
            See :meth:`detect`. Groups and time matter only to running totals.

        Returns
        -------
        Series or DataFrame
            True for each flagged cell.

        Examples
        --------
        >>> df = pd.DataFrame({"low": [8, 12], "close": [9, 11], "high": [10, 14]})
        >>> df.outliers.consistency(relations="low <= close <= high").loc[1].tolist()
        [True, True, False]
        """
        return cast(Shaped, self._mask(Consistency, locals()))

    def relations(
        self, columns: Any = None, *, exclude: Any = None, by: Any = None, on: Any = None
    ) -> pd.DataFrame:
        """List the sums, products, orders and running totals that nearly all rows keep.

        They are found from the values of up to 60 columns, in at least 20 rows. Save the table
        as CSV or Parquet, and give it to :meth:`consistency` to judge other rows alike.

        Parameters
        ----------
        columns, exclude, by, on
            See :meth:`detect`. Groups and time matter only to running totals.

        Returns
        -------
        DataFrame
            A line for each: the ``relation`` as text, the ``rows`` that it judged and those
            ``broken``. Then what it allows for: the ``rounding`` of single columns, a ``relative``
            error of every cell, ``offsets`` such as an unlisted fee, and ``codes`` to pass over.

        Examples
        --------
        >>> counts = np.random.default_rng(0).integers(100, 900, (50, 2))
        >>> df = pd.DataFrame(counts, columns=["men", "women"]).eval("total = men + women")
        >>> df.loc[7, "total"] += 13
        >>> df.outliers.relations()[["relation", "rows", "broken"]]
                       relation  rows  broken
        0  total == men + women    50       1
        """
        return self._on_table(Consistency().as_table, Request(columns, exclude, by, on))

    def report(
        self,
        rule: Any = "audit",
        columns: Any = None,
        *,
        target: Any = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> Report:
        """Say what is wrong with the table, in three grades, with a call for each finding.

        Parameters
        ----------
        target : label or array, optional
            The classes of a model's target. The report then gives the share of each class's rows
            that :meth:`drop` would remove. A measurement is cut into quarters.
        rule, columns, exclude, by, on, **options
            See :meth:`detect`. The default rule is :meth:`audit`.

        Returns
        -------
        Report
            It shows itself in a notebook, prints as text, and saves as one page.

        Examples
        --------
        >>> df = pd.DataFrame({"age": [*range(20, 60), -999], "city": ["Oslo"] * 40 + ["oslo"]})
        >>> df.outliers.report().findings[["column", "kind", "count"]]
          column  kind  count
        0    age  code      1
        1   city  typo      1
        """
        return cast(Report, self._verb(Reporting, locals()))

    def clean(
        self,
        rule: Any = "audit",
        columns: Any = None,
        *,
        treat: Mapping[str, Any] | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> DataT:
        """Put right what is surely wrong. Values that are only unusual stay, and so does every row.

        A code for "missing" becomes missing. A slipped decimal point or sign, two exchanged cells
        and a typo get their right values. Those are the cells that :meth:`report` grades as errors.
        Each needs a witness beside its own oddness. A text column becomes numbers where nothing is
        lost by that. A check that cannot run gives a warning.

        Parameters
        ----------
        treat : mapping, optional
            Verbs for further kinds, as in ``{"extreme": "clip", "spike": "interpolate"}``. A verb
            with keywords is a pair: ``("replace", {"value": "expected"})``.
        rule, columns, exclude, by, on, **options
            See :meth:`detect`. The default rule is :meth:`audit`.

        Returns
        -------
        DataFrame or Series
            The treated data.

        Examples
        --------
        >>> df = pd.DataFrame({"age": [*range(20, 60), -999], "city": ["Oslo"] * 40 + ["oslo"]})
        >>> df.outliers.clean().tail(2)
             age  city
        39  59.0  Oslo
        40   NaN  Oslo
        """
        return cast(DataT, self._verb(Clean, locals()))

    @checked
    def changes(self, original: pd.DataFrame | pd.Series) -> pd.DataFrame:
        """List what differs from the data as it was: changed cells and dropped rows.

        Equal indexes are matched by position, and others by their labels, which must then be
        unique. So call this before any ``reset_index`` that follows :meth:`drop`. Text that only
        became numbers has one line for its column, with the first cell. Columns that only one side
        has are not compared.

        Parameters
        ----------
        original : DataFrame or Series
            The data before it was treated.

        Returns
        -------
        DataFrame
            A line per changed cell and per dropped row, indexed by row label: ``change``
            ("changed", "converted" or "dropped"), ``column``, ``before`` and ``after``.

        Examples
        --------
        >>> raw = pd.DataFrame({"age": [*range(20, 60), -999]})
        >>> raw.outliers.clean().outliers.changes(raw)
             change column  before  after
        40  changed    age    -999    NaN
        """
        return self._on_table(partial(changes, original=original), Request())

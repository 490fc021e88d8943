"""Verbs that give the flags, or return the data treated or rescaled."""

from collections.abc import Hashable
from functools import partial
from typing import Any, cast

import pandas as pd

from .. import scaling
from ..detectors.fitted import FittedRule
from ..options import Extent
from ..table import Request
from ..treatments.cells import Clip, Mask, Replace
from ..treatments.filling import Bfill, Curve, Ffill, Interpolate
from ..treatments.fitting import Fit
from ..treatments.rows import Detect, Drop, Flag, Score
from .base import AccessorBase, DataT, Shaped
from .hints import checked, refuse_columns_first


class Treatments(AccessorBase[DataT]):
    def detect(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        rows: bool = False,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> Shaped:
        """Give the mask of any rule.

        Parameters
        ----------
        rule : str, mask, callable, estimator, FittedRule, list or mapping, default "auto"
            A detector's name; a boolean mask on the same index, where a frame marks cells and a
            Series marks rows; a function from the data to such a mask; a scikit-learn or PyOD
            detector, which is cloned and fitted unless it is fitted already; or the result of
            :meth:`fit`. A list flags what any of its rules flags, and a mapping gives each column
            its rule. Inside either, a rule with options is a pair: ``("iqr", {"threshold": 3})``.
        columns : label or list of labels, optional
            By default the columns that suit the rule: for most, the numbers, also those stored as
            text, less keys, identifiers and 0/1 columns. :meth:`summary` gives each reason.
        rows : bool, default False
            Always give a Series, true where the row has any flag.
        exclude : label or list of labels, optional
            Columns to leave out.
        by : optional
            Anything that ``groupby`` takes. Statistics, models and fills stay within each group.
        on : label, optional
            The column that orders the rows. By default a time index, or else the row order.
        **options
            The options of the named detector.

        Returns
        -------
        Series or DataFrame
            A Series for a Series, one label or a rule that judges rows. Otherwise a frame of the
            input's shape, False in the columns that were not judged.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> s.outliers.detect("iqr", threshold=3).tolist()
        [False, False, True, False, False, False]
        """
        return cast(Shaped, self._verb(Detect, locals()))

    def score(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> Shaped:
        """Give each cell's or row's score. A higher score is stranger.

        Parameters
        ----------
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        Series or DataFrame
            Shaped like the mask, NaN where nothing was judged.

        Examples
        --------
        >>> pd.Series([1, 2, 3, 4, 10]).outliers.score("iqr").tolist()
        [0.5, 0.0, 0.0, 0.0, 3.0]
        """
        return cast(Shaped, self._verb(Score, locals()))

    def flag(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        name: Hashable = "is_outlier",
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Add a boolean column that is true where the row has any flag.

        Parameters
        ----------
        name : label, default "is_outlier"
            The new column, which must not exist yet.
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame
            The data with that column last.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> s.to_frame("price").outliers.flag().query("is_outlier")
           price  is_outlier
        2    900        True
        """
        return cast(pd.DataFrame, self._verb(Flag, locals()))

    def drop(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        min_flags: int = 1,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> DataT:
        """Remove the flagged rows. A missing value never costs a row.

        Warns if columns that you did not name cost over 20% of the rows.

        Parameters
        ----------
        min_flags : int, default 1
            Remove only rows with at least this many flagged cells.
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame or Series
            The other rows.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> s.outliers.drop().tolist()
        [10, 12, 14, 11, 13]
        """
        return cast(DataT, self._verb(Drop, locals()))

    def mask(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> DataT:
        """Make the flagged cells missing.

        Like every treatment of cells, it needs `columns` under a rule that flags whole rows, and
        changes `y` under a regression.

        Parameters
        ----------
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame or Series
            The treated data.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> s.outliers.mask().tolist()
        [10.0, 12.0, nan, 14.0, 11.0, 13.0]
        """
        return cast(DataT, self._verb(Mask, locals()))

    def clip(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> DataT:
        """Move the flagged cells to their bound, or under ``auto`` to the nearest good value.

        Integer columns keep their dtype, with bounds rounded inward. A code such as -999 is no
        extreme, so it gets the median, with a warning; :meth:`mask` makes it missing instead.
        Under ``audit``, a flagged cell that has no bound, such as a typo, stays, with a warning.

        Parameters
        ----------
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame or Series
            The treated data.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> s.outliers.clip("iqr").tolist()
        [10, 12, 17, 14, 11, 13]
        >>> s.outliers.clip().tolist()
        [10, 12, 14, 14, 11, 13]
        """
        return cast(DataT, self._verb(Clip, locals()))

    def replace(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        value: Any = "median",
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> DataT:
        """Set the flagged cells to a typical value or a constant.

        Parameters
        ----------
        value : str, scalar or mapping, default "median"
            The "median", "mean" or "mode" of the unflagged cells, the "nearest" of them, the value
            that the rule "expected", or a constant. A mapping gives one of these per column. In
            text, "nearest" is the most similar spelling, and "median" and "mean" are the mode.
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame or Series
            The treated data.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> s.outliers.replace().tolist()
        [10, 12, 12, 14, 11, 13]
        """
        return cast(DataT, self._verb(Replace, locals()))

    def ffill(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> DataT:
        """Set the flagged cells to the previous good value; at the start, to the next.

        Parameters
        ----------
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame or Series
            The treated data.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> s.outliers.ffill().tolist()
        [10, 12, 12, 14, 11, 13]
        """
        return cast(DataT, self._verb(Ffill, locals()))

    def bfill(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> DataT:
        """Set the flagged cells to the next good value; at the end, to the previous.

        Parameters
        ----------
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame or Series
            The treated data.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> s.outliers.bfill().tolist()
        [10, 12, 14, 14, 11, 13]
        """
        return cast(DataT, self._verb(Bfill, locals()))

    def interpolate(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        method: Curve = "linear",
        max_gap: Extent | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> DataT:
        """Interpolate the flagged cells between good values, by time where there is one.

        At an end they take the nearest good value. Missing cells stay missing.

        Parameters
        ----------
        method : {"linear", "time", "nearest", "pchip", "akima", "quadratic", "cubic"}
            The curve between good values; by default a straight line.
        max_gap : int, str or Timedelta, optional
            Where more rows than this, or more time, lie between the good values, the flagged
            cells become missing instead.
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame or Series
            The treated data.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> s.outliers.interpolate().tolist()
        [10, 12, 13, 14, 11, 13]
        """
        return cast(DataT, self._verb(Interpolate, locals()))

    def fit(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> FittedRule:
        """Learn bounds, models and fill values here, to use on other data.

        Rules that describe the rows at hand refuse: windows, ``hampel``, ``cooks``,
        ``studentized`` and ``dffits``.

        Parameters
        ----------
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        FittedRule
            A rule for any verb. It remembers its columns and groups; unseen groups go unjudged.

        Examples
        --------
        >>> s = pd.Series([10, 12, 900, 14, 11, 13])
        >>> caps = s.outliers.fit("iqr")
        >>> pd.Series([5000]).outliers.clip(caps).tolist()
        [17]
        """
        return cast(FittedRule, self._verb(Fit, locals()))

    @checked
    def scale(
        self,
        method: str = "robust",
        columns: Any = None,
        *,
        reference: pd.DataFrame | pd.Series | None = None,
        inverse: bool = False,
        feature_range: tuple[float, float] | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> DataT:
        """Rescale columns. A value outside a method's domain is an error, never a new NaN.

        Parameters
        ----------
        method : str, default "robust"
            Linear: "standard", "minmax", "maxabs", "robust". Reshaping: "yeo-johnson", "box-cox",
            "quantile-uniform", "quantile-normal", "log", "log1p", "sqrt". Per row: "unit-norm".
        reference : DataFrame or Series, optional
            The data to take the parameters from, such as the training set.
        inverse : bool, default False
            Undo the scaling. Methods with parameters need `reference` for that.
        feature_range : tuple of float, optional
            The range that "minmax" maps to; by default 0 to 1.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        DataFrame or Series
            The data with those columns as floats.

        References
        ----------
        Box and Cox (1964). An analysis of transformations. Journal of the Royal Statistical
        Society B, 26.

        Yeo and Johnson (2000). A new family of power transformations to improve normality or
        symmetry. Biometrika, 87.

        Examples
        --------
        >>> pd.Series([1, 2, 3, 4, 100]).outliers.scale().tolist()
        [-1.0, -0.5, 0.0, 0.5, 48.5]
        """
        refuse_columns_first("scale", method, self._labels())
        work = partial(
            scaling.scale,
            method=method,
            reference=reference,
            inverse=inverse,
            feature_range=feature_range,
        )
        return cast(DataT, self._on_table(work, Request(columns, exclude, by, on)))

    @checked
    def discretize(
        self,
        bins: int = 10,
        strategy: str = "quantile",
        columns: Any = None,
        *,
        reference: pd.DataFrame | pd.Series | None = None,
        exclude: Any = None,
    ) -> DataT:
        """Replace values by ordered bins. The outer two are open-ended, and take the outliers.

        Parameters
        ----------
        bins : int, default 10
            The number of bins; ties can make it fewer. Each includes its right edge.
        strategy : {"quantile", "uniform", "kmeans"}, default "quantile"
            Bins of equal counts, of equal widths, or around cluster centres.
        reference : DataFrame or Series, optional
            The data to take the edges from, such as the training set.
        columns, exclude
            See :meth:`detect`.

        Returns
        -------
        DataFrame or Series
            The data with those columns as ordered categoricals.

        Examples
        --------
        >>> pd.Series([1, 2, 3, 900]).outliers.discretize(2).cat.codes.tolist()
        [0, 0, 1, 1]
        """
        refuse_columns_first("discretize", bins, self._labels())
        work = partial(scaling.discretize, bins=bins, strategy=strategy, reference=reference)
        return cast(DataT, self._on_table(work, Request(columns, exclude)))

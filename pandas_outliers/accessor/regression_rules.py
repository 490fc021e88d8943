"""Detectors on the diagnostics of a linear regression."""

from typing import Any, cast

import pandas as pd

from ..detectors.regression.detectors import Cooks, Dffits, Leverage, Residuals, Studentized
from ..reports.influence import Influence
from ..table import Request
from .base import AccessorBase, DataT
from .hints import checked


class RegressionRules(AccessorBase[DataT]):
    @checked
    def cooks(
        self,
        y: Any = None,
        columns: Any = None,
        *,
        formula: str | None = None,
        threshold: float | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> pd.Series:
        """Flag rows that move the fit most, by Cook's distance.

        Parameters
        ----------
        threshold : float, optional
            By default 4/n, a screening convention that flags about 5% of clean rows.
        y, columns, formula
            See :meth:`influence`.
        exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series
            True for each flagged row.

        References
        ----------
        Cook (1977). Detection of influential observation in linear regression. Technometrics, 19.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(20), "y": [i + i % 2 for i in range(20)]})
        >>> df.loc[7, "y"] = 90
        >>> df.index[df.outliers.cooks("y")].tolist()
        [7]
        """
        return cast(pd.Series, self._mask(Cooks, locals()))

    @checked
    def studentized(
        self,
        y: Any = None,
        columns: Any = None,
        *,
        formula: str | None = None,
        threshold: float | None = None,
        alpha: float | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> pd.Series:
        """Flag rows far from the fit made without them, by externally studentized residuals.

        Parameters
        ----------
        threshold : float, optional
            By default 3.
        alpha : float, optional
            Use the Bonferroni test at this level instead.
        y, columns, formula
            See :meth:`influence`.
        exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series
            True for each flagged row.

        References
        ----------
        Cook and Weisberg (1982). Residuals and Influence in Regression. Chapman and Hall.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(20), "y": [i + i % 2 for i in range(20)]})
        >>> df.loc[7, "y"] = 90
        >>> df.index[df.outliers.studentized("y")].tolist()
        [7]
        """
        return cast(pd.Series, self._mask(Studentized, locals()))

    @checked
    def residuals(
        self,
        y: Any = None,
        columns: Any = None,
        *,
        formula: str | None = None,
        threshold: float = 3,
        robust: bool = False,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> pd.Series:
        """Flag rows far from the fit, in residual standard deviations.

        Parameters
        ----------
        threshold : float, default 3
            The largest standardized residual that stays.
        robust : bool, default False
            Fit by MM-estimation, which several outliers can neither bend nor hide in. The line
            and the standard deviation are those of ``lmrob`` in R.
        y, columns, formula
            See :meth:`influence`.
        exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series
            True for each flagged row.

        References
        ----------
        Yohai (1987). High breakdown-point and high efficiency robust estimates for regression.
        The Annals of Statistics, 15.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(20), "y": [i + i % 2 for i in range(20)]})
        >>> df.loc[7, "y"] = 90
        >>> df.index[df.outliers.residuals("y")].tolist()
        [7]
        >>> df.loc[[8, 9], "y"] = 90
        >>> df.index[df.outliers.residuals("y", robust=True)].tolist()
        [7, 8, 9]
        """
        return cast(pd.Series, self._mask(Residuals, locals()))

    @checked
    def leverage(
        self,
        y: Any = None,
        columns: Any = None,
        *,
        formula: str | None = None,
        threshold: float | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> pd.Series:
        """Flag rows with unusual predictors, by their hat values. `y` is optional.

        Parameters
        ----------
        threshold : float, optional
            By default 2p/n, twice the mean.
        y, columns, formula
            See :meth:`influence`.
        exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series
            True for each flagged row.

        References
        ----------
        Belsley, Kuh and Welsch (1980). Regression Diagnostics. Wiley.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7, 40]})
        >>> df.index[df.outliers.leverage()].tolist()
        [7]
        """
        return cast(pd.Series, self._mask(Leverage, locals()))

    @checked
    def dffits(
        self,
        y: Any = None,
        columns: Any = None,
        *,
        formula: str | None = None,
        threshold: float | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> pd.Series:
        """Flag rows that move their own fitted value most, by absolute DFFITS.

        Parameters
        ----------
        threshold : float, optional
            By default 2 * sqrt(p/n).
        y, columns, formula
            See :meth:`influence`.
        exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series
            True for each flagged row.

        References
        ----------
        Belsley, Kuh and Welsch (1980). Regression Diagnostics. Wiley.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(20), "y": [i + i % 2 for i in range(20)]})
        >>> df.loc[7, "y"] = 90
        >>> df.index[df.outliers.dffits("y")].tolist()
        [7]
        """
        return cast(pd.Series, self._mask(Dffits, locals()))

    @checked
    def influence(
        self,
        y: Any = None,
        columns: Any = None,
        *,
        formula: str | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> pd.DataFrame:
        """Give the signed diagnostics of a least-squares fit with an intercept.

        A Series is regressed on its time or numeric index, or else on position.

        Parameters
        ----------
        y : label
            The response.
        columns : label or list of labels, optional
            The predictors; by default the other numeric columns. Named text and categorical
            columns become dummies.
        formula : str, optional
            Instead of `y` and `columns`, such as ``"np.log(price) ~ area + C(zone)"``. A formula
            is run as code, so never take one from a stranger.
        exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        DataFrame
            A row per input row, NaN for incomplete ones: ``fitted``, ``residual``,
            ``standardized``, ``studentized_internal``, ``studentized``, ``leverage``, ``cooks``,
            ``cooks_p``, ``dffits``, ``p`` and ``p_bonferroni``. ``p`` tests the studentized
            residual. ``cooks_p`` is the F tail probability that statsmodels reports, and is no
            test.

        References
        ----------
        Belsley, Kuh and Welsch (1980). Regression Diagnostics. Wiley.

        Cook and Weisberg (1982). Residuals and Influence in Regression. Chapman and Hall.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(20), "y": [i + i % 2 for i in range(20)]})
        >>> df.loc[7, "y"] = 90
        >>> float(df.outliers.influence("y").loc[7, "cooks"].round(2))
        0.57
        """
        detector, request = Cooks(y=y, formula=formula), Request(columns, exclude, by, on)
        return cast(pd.DataFrame, self._run(Influence(), detector, request))

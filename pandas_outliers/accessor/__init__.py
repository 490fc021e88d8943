"""The public methods: their signatures, defaults and docstrings."""

from .auditing import Auditing
from .base import DataT
from .cell_rules import CellRules
from .regression_rules import RegressionRules
from .reports import Reports
from .row_rules import RowRules
from .series_rules import SeriesRules
from .treatments import Treatments


class Outliers(
    Auditing[DataT],
    CellRules[DataT],
    SeriesRules[DataT],
    RowRules[DataT],
    RegressionRules[DataT],
    Treatments[DataT],
    Reports[DataT],
):
    """Find, explain, treat and plot the outliers of a frame or Series.

    This is ``df.outliers``. Write ``Outliers(df)`` where a type checker should see the methods.
    Detectors such as :meth:`iqr` return a mask. Verbs such as :meth:`clip` take a detector's name
    as their rule; :meth:`detect` describes the parameters that all of them share.

    Parameters
    ----------
    data : DataFrame or Series
        The data, which no method changes.

    Examples
    --------
    >>> prices = pd.Series([10, 12, 11, 13, 12, 900])
    >>> prices.outliers.drop().tolist()
    [10, 12, 11, 13, 12]
    """

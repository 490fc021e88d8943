"""Find, explain, treat and plot outliers. Importing this registers ``.outliers`` on pandas."""

import pandas as pd
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

from .accessor import Outliers
from .accessor.grouped import GroupedOutliers
from .detectors.fitted import FittedRule
from .errors import OutlierWarning
from .reports.report import Report

__version__ = "0.3.0"
__all__ = ["FittedRule", "OutlierWarning", "Outliers", "Report", "__version__"]

pd.api.extensions.register_dataframe_accessor("outliers")(Outliers)
pd.api.extensions.register_series_accessor("outliers")(Outliers)
for _grouped in (DataFrameGroupBy, SeriesGroupBy):
    _grouped.outliers = property(GroupedOutliers)  # type: ignore[union-attr]

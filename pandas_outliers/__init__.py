"""Find, explain, treat and plot outliers. Importing this registers ``.outliers`` on pandas."""

import pandas as pd

from .accessor import Outliers
from .detectors.fitted import FittedRule
from .errors import OutlierWarning
from .reports.report import Report

__version__ = "0.3.0"
__all__ = ["FittedRule", "OutlierWarning", "Outliers", "Report", "__version__"]

pd.api.extensions.register_dataframe_accessor("outliers")(Outliers)
pd.api.extensions.register_series_accessor("outliers")(Outliers)

"""Importing this registers ``.outliers`` on Dask frames and series."""

from dask.dataframe.extensions import register_dataframe_accessor, register_series_accessor

from .accessor import DaskOutliers

__all__ = ["DaskOutliers"]

register_dataframe_accessor("outliers")(DaskOutliers)
register_series_accessor("outliers")(DaskOutliers)

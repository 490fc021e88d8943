"""Detectors for time series, and their events."""

from datetime import timedelta
from typing import Any, cast

import pandas as pd

from ..detectors.fences.base import Side, TransformName
from ..detectors.series.flatline import Flatline
from ..detectors.series.hampel import Hampel
from ..detectors.series.level_shift import LevelShift
from ..detectors.series.rate import Rate
from ..detectors.series.spike import Spike
from ..detectors.series.stl import Stl
from ..detectors.series.stretch import Stretch
from ..options import Extent, Period
from ..reports.explain import Events
from .base import AccessorBase, DataT, Shaped
from .hints import checked


class SeriesRules(AccessorBase[DataT]):
    @checked
    def spike(
        self,
        columns: Any = None,
        *,
        threshold: float = 1,
        period: Period | None = None,
        side: Side = "both",
        min_deviation: Any = 0,
        transform: TransformName | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> Shaped:
        """Flag spikes and bursts of up to ten values, given trend, season and the local noise.

        A value must lie far beyond its good neighbours on both sides, so a lasting step, growth
        and a peak that recurs each cycle all stay. This is what :meth:`auto` finds from time alone.
        The score is the distance beyond the nearer neighbour; 1 is on the bound.

        Parameters
        ----------
        threshold : float, default 1
            The largest score that stays.
        period : int, str or list of them, optional
            The length of the season, in steps of the series or as a span. Of several, the one that
            fits best is used. By default an hour, a day, a week and a year are tried. 1 means none.
        side, min_deviation, transform
            See :meth:`auto`.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series or DataFrame
            True for each flagged cell.

        Examples
        --------
        >>> s = pd.Series(range(100))
        >>> s[20] = 70
        >>> s[s.outliers.spike()].to_dict()
        {20: 70}
        """
        return cast(Shaped, self._mask(Spike, locals()))

    @checked
    def hampel(
        self,
        columns: Any = None,
        *,
        window: Extent = 7,
        threshold: float = 3,
        center: bool = True,
        floor: bool = True,
        side: Side = "both",
        min_deviation: Any = 0,
        transform: TransformName | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> Shaped:
        """Flag spikes: values far from their window's median, in its scaled MADs.

        Parameters
        ----------
        window : int, str or Timedelta, default 7
            A count of values, or a span of time such as "7h".
        threshold : float, default 3
            The largest distance that stays.
        center : bool, default True
            False makes the window end at the value, so that it never looks ahead.
        floor : bool, default True
            Keep the spread above a share of the steps that the series takes nearby, so that ties
            and weekends do not flood the result, and keep gross values out of centred windows.
            False gives the textbook filter.
        side, min_deviation, transform
            See :meth:`auto`.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series or DataFrame
            True for each flagged cell.

        References
        ----------
        Pearson, Neuvo, Astola and Gabbouj (2016). Generalized Hampel filters. *EURASIP Journal on
        Advances in Signal Processing* 2016, 87.

        Examples
        --------
        >>> s = pd.Series([1, 2, 3, 40, 5, 6, 7, 8])
        >>> s[s.outliers.hampel(window=5)].tolist()
        [40]
        """
        return cast(Shaped, self._mask(Hampel, locals()))

    @checked
    def stl(
        self,
        columns: Any = None,
        *,
        period: Period | None = None,
        threshold: float = 3,
        side: Side = "both",
        min_deviation: Any = 0,
        transform: TransformName | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> Shaped:
        """Flag values that trend and season do not explain.

        The score is IQRs beyond the nearer quartile of the nearby remainders of an STL fit.
        With times, ``fit("stl")`` judges later rows by the learned level and seasons.

        Parameters
        ----------
        period : int, str or list of them, optional
            The length of each season, in steps of the series or as a span. By default it is
            inferred from regular times. 1 fits a trend alone.
        threshold : float, default 3
            The largest score that stays.
        side, min_deviation, transform
            See :meth:`auto`.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series or DataFrame
            True for each flagged cell.

        References
        ----------
        Cleveland, Cleveland, McRae and Terpenning (1990). STL: a seasonal-trend decomposition
        procedure based on loess. *Journal of Official Statistics* 6(1), 3-73.

        Examples
        --------
        >>> s = pd.Series([10, 20, 30, 20] * 12)
        >>> s[20] = 30
        >>> s[s.outliers.stl(period=4)].tolist()
        [30]
        """
        return cast(Shaped, self._mask(Stl, locals()))

    @checked
    def flatline(
        self,
        columns: Any = None,
        *,
        min_length: Extent | None = None,
        ignore: Any = 0,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> Shaped:
        """Flag a stuck sensor: one reading repeated for longer than the series' own ties explain.

        The first reading of a run is good. The score is the run's length over the longest that
        stays.

        Parameters
        ----------
        min_length : int, str or Timedelta, optional
            Flag the runs that are longer than this count of readings, or this span from their
            first reading to their last.
        ignore : number, list of numbers or None, default 0
            Values that may last, such as no power at night.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series or DataFrame
            True for each flagged cell.

        Examples
        --------
        >>> s = pd.Series([3, 5, 4, 4, 4, 4, 6, 0, 0, 0, 0, 2])
        >>> s.index[s.outliers.flatline(min_length=3)].tolist()
        [3, 4, 5]
        """
        return cast(Shaped, self._mask(Flatline, locals()))

    @checked
    def stretch(
        self,
        columns: Any = None,
        *,
        threshold: float = 1,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> Shaped:
        """Flag a fault that lasts: a run of six readings or more that is not part of its series.

        It jumps away and comes back, is in another unit, lies on a straight line where the series
        is rough, or parts from two or more columns that otherwise agree with it. Weekends, the
        runs of a pump and a lasting step stay. :meth:`events` gives a line for each run.

        Parameters
        ----------
        threshold : float, default 1
            A larger one asks for larger jumps and distances.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series or DataFrame
            True for each flagged cell.

        Examples
        --------
        >>> s = pd.Series(np.random.default_rng(0).normal(20, 1, 200))
        >>> s[80:120] += 30
        >>> s.outliers.events("stretch")[["start", "end", "count"]]
           start  end  count
        0     80  119     40
        """
        return cast(Shaped, self._mask(Stretch, locals()))

    @checked
    def rate(
        self,
        columns: Any = None,
        *,
        lower: Any = None,
        upper: Any = None,
        per: str | timedelta | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> Shaped:
        """Flag a value whose change from the one before is outside the limits.

        A spike breaks both limits in turn, so the return from it is flagged too. The score is how
        far the rate lies beyond its limit.

        Parameters
        ----------
        lower, upper : float or Timedelta, optional
            The least and the greatest change that stays; a fall is negative. Give at least one.
        per : str or Timedelta, optional
            The span to which the limits refer, such as "1h". By default they refer to a row.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series or DataFrame
            True for each flagged cell.

        Examples
        --------
        >>> meter = pd.Series([10, 14, 19, 2, 6])
        >>> meter[meter.outliers.rate(lower=0)].to_dict()
        {3: 2}
        """
        return cast(Shaped, self._mask(Rate, locals()))

    @checked
    def level_shift(
        self,
        columns: Any = None,
        *,
        threshold: float = 1,
        window: Extent | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> Shaped:
        """Flag the first value after a lasting step.

        The series must move at once, by far more than its usual steps or out of its whole range
        so far, and stay there. The score is that move over the least one that counts.

        Parameters
        ----------
        threshold : float, default 1
            The largest score that stays.
        window : int, str or Timedelta, optional
            The stretch on either side whose levels are compared, as a count of values or a span.
            A step must last for over half of it. By default 30 values.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        Series or DataFrame
            True for each flagged cell.

        Examples
        --------
        >>> s = pd.Series([10, 12, 11] * 10 + [30, 32, 31] * 10)
        >>> s[s.outliers.level_shift()].to_dict()
        {30: 30}
        """
        return cast(Shaped, self._mask(LevelShift, locals()))

    def events(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """List the runs of flags in time order, so that many flags read as a few incidents.

        A run ends at an unflagged value, or at a pause of over five usual intervals.

        Parameters
        ----------
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame
            A line per run: the group keys, ``column``, the times of its ``start`` and ``end`` (row
            labels where there are none), its ``count`` of flags, and its strangest ``value`` with
            that ``score``. A missing cell does not end a run.

        Examples
        --------
        >>> times = pd.date_range("2024-05-01", periods=6)
        >>> level = pd.Series([3, 4, 60, 90, 70, 5], times, name="level")
        >>> level.outliers.events("limits", upper=50)
          column      start        end  count  value  score
        0  level 2024-05-03 2024-05-05      3   90.0   40.0
        """
        return cast(pd.DataFrame, self._verb(Events, locals()))

"""The shortcuts for long columns, many groups and partitions, against plain NumPy and pandas."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import median_abs_deviation

import pandas_outliers.dask  # noqa: F401
from pandas_outliers import OutlierWarning
from pandas_outliers.stats.reducers import Whole
from tests.columns import AGES, CODED, FLAGGED
from tests.support import normal, unjudged_allowed

LONG = {
    "normal": normal(210_000),
    "tied": normal(210_000).round(),
    "sorted, with codes": np.r_[[-999] * 9000, np.sort(np.exp(normal(210_000))), 1e9],
    "a heap at one end": np.maximum(normal(210_000), -1),
    "not all finite": np.r_[[-np.inf] * 5000, np.nan, np.inf, normal(210_000)],
}


@pytest.mark.parametrize("name", LONG)
def test_a_long_column(name):
    s = pd.Series(LONG[name])
    finite = s[np.isfinite(s)]
    upper = finite.median() + 3 * median_abs_deviation(finite, scale="normal")
    assert s.outliers.bounds("mad", threshold=3)["upper"].item() == pytest.approx(upper, 1e-12)
    as_a_group = s.outliers.bounds(by=np.zeros(len(s)))[["lower", "upper"]]
    assert_frame_equal(s.outliers.bounds()[["lower", "upper"]], as_a_group)


@pytest.mark.parametrize("keys", [7, 40_000])
def test_groups_across_blocks_of_rows(keys):
    df = pd.DataFrame({"v": normal(300_000), "g": 3 * (np.arange(300_000) * 7919 % keys) - 50})
    bounds = df.outliers.bounds("percentile", by="g", upper=0.7).set_index("g")["upper"]
    pd.testing.assert_series_equal(bounds, df.groupby("g")["v"].quantile(0.7), check_names=False)


@pytest.mark.parametrize(
    ("verb", "options"),
    [("clip", {}), ("replace", {"value": "mode"}), ("replace", {"value": "nearest"})],
)
def test_dask_agrees_on_every_shape(verb, options):
    shapes = [values for values, *_ in (*FLAGGED.values(), *CODED.values())]
    df = pd.DataFrame({"v": np.concatenate(shapes)})
    df["g"] = np.repeat(range(len(shapes)), [len(values) for values in shapes])
    df = df.sample(frac=1, random_state=0, ignore_index=True)
    with unjudged_allowed(), dask.config.set(scheduler="sync"):
        lazy = getattr(dd.from_pandas(df, 3).outliers, verb)(by="g", **options)
        assert_frame_equal(lazy.compute(), getattr(df.outliers, verb)(by="g", **options))


def test_dask_warns_of_a_code_too():
    with pytest.warns(OutlierWarning, match="-999"), dask.config.set(scheduler="sync"):
        assert (dd.from_pandas(AGES, 2).outliers.clip().compute()["age"][:100] == 45).all()


@pytest.mark.parametrize("shape", ["normal", "sorted", "ties", "infinite", "cycle", "sparse"])
def test_the_quantiles_of_a_long_column_are_exact(shape):
    values = np.random.default_rng(0).normal(size=300_001)
    values = {"sorted": np.sort(values), "ties": values.round()}.get(shape, values)
    if shape == "infinite":
        values[::7], values[::11], values[::13] = -np.inf, np.inf, np.nan
    # The sample has every 37th value, so these two mislead it.
    if shape == "cycle":
        values[::37] += 10
    if shape == "sparse":
        values[37::37] = np.nan
    for fractions in (0.25, 0.5, 0.75), (0, 0.01, 0.5, 0.501, 1):
        expected = np.quantile(values[np.isfinite(values)], fractions)
        np.testing.assert_allclose(Whole(values).quantiles(*fractions)[:, 0], expected, 1e-14)

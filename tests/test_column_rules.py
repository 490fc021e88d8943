import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.stattools import medcouple as quadratic_medcouple

from pandas_outliers import OutlierWarning
from pandas_outliers.detectors.fences.classic import medcouple
from tests.support import B, assert_close, flagged, normal, real

ROBUST = ["auto", "iqr", "mad"]


@pytest.mark.parametrize("rule", ["zscore", *ROBUST])
def test_a_gap_costs_no_row(rule):
    series = pd.Series([*B, np.nan, 500])
    assert flagged(series.outliers.detect(rule)) == [21]
    assert len(series.outliers.drop(rule)) == 21


@pytest.mark.parametrize("rule", ["zscore", "percentile", *ROBUST])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_rounding_noise(rule, dtype):
    next_up = np.nextafter(np.dtype(dtype).type(0.3), np.dtype(dtype).type(1))
    for values in ([0.1] * 20, [0.3] * 19 + [0.1 + 0.2], [0.3] * 19 + [next_up]):
        assert not pd.Series(values, dtype=dtype).outliers.detect(rule).any()


def test_a_short_column():
    series = pd.Series([10, 11, 12, 11, 10, 1e6])
    for rule in ROBUST:
        assert flagged(series.outliers.detect(rule)) == [5]
    with pytest.warns(OutlierWarning, match="z-score of 3 cannot be reached with 10 values"):
        assert not series.outliers.zscore().any()
    assert flagged(pd.Series([0] * 10 + [1]).outliers.zscore()) == [10]


@pytest.mark.parametrize("rule", [*ROBUST, "adjusted_boxplot", "hampel"])
@pytest.mark.parametrize("values", [[5] * 8 + [6, 500], [20] * 19 + [900], [4] + [5] * 8 + [500]])
def test_ties(rule, values):
    series = pd.Series(values)
    assert flagged(series.outliers.detect(rule)) == [len(values) - 1]
    assert np.isfinite(series.outliers.score(rule)).all()


@pytest.mark.parametrize("rule", [*ROBUST, "adjusted_boxplot", "hampel"])
def test_a_zero_inflated_column_keeps_most_other_values(rule):
    rng = np.random.default_rng(0)
    series = pd.Series(rng.lognormal(size=2000) * (rng.random(2000) < 0.1))
    mask = series.outliers.detect(rule)
    assert not mask[series == 0].any()
    assert mask[series > 0].mean() < 0.2


@pytest.mark.parametrize("rule", ["zscore", *ROBUST])
def test_infinity(rule):
    series = pd.Series([*B, 500, np.inf])
    assert flagged(series.outliers.detect(rule)) == [20, 21]
    assert np.isfinite(series.outliers.clip(rule)).all()


def test_infinity_on_an_unjudged_side_stays():
    series = pd.Series([*B, -np.inf])
    assert not series.outliers.iqr(side="upper").any()
    assert not series.outliers.limits(upper=50).any()


@pytest.mark.parametrize("rule", ["zscore", "grubbs", "esd", *ROBUST])
@pytest.mark.parametrize("wild", [1e200, np.finfo(float).max])
def test_values_whose_square_overflows(rule, wild):
    series = pd.Series([*B, wild])
    assert flagged(series.outliers.detect(rule)) == [20]
    assert flagged(series.outliers.detect(rule, by=[0] * 21)) == [20]


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", "int64[pyarrow]"])
def test_huge_integers_keep_their_last_digits(dtype):
    series = pd.Series([2**62 + value for value in [*B, 500]], dtype=dtype)
    assert flagged(series.outliers.iqr()) == [20]
    assert series.outliers.clip("iqr").tolist() == [2**62 + value for value in [*B, 16]]
    assert flagged(series.outliers.limits(upper=2**62 + 499)) == [20]


def test_a_value_on_a_bound_stays():
    # The lower fence is 7.4 - 1.5 * 4.1 = 1.25, which floats make 1.2500000000000009.
    series = pd.Series([1.25, 7.4, 9, 11.5, 17.65])
    assert not series.outliers.iqr().any()
    assert series.outliers.bounds("iqr").loc[0, ["lower", "upper"]].tolist() == [1.25, 17.65]
    assert not pd.Series([0.1], dtype="float32").outliers.limits(upper=0.1).any()
    assert pd.Series([0.1 + 0.2]).outliers.limits(upper=0.3).all()


def test_percentiles():
    series = pd.Series([*range(1, 10), 100, np.nan])
    clipped = series.outliers.clip("percentile", lower=0.1, upper=0.9)
    assert_close(clipped, [1.9, *range(2, 10), 18.1, np.nan])
    assert flagged(series.outliers.percentile(upper=0.9)) == [9]
    assert flagged(pd.Series(range(201)).outliers.percentile()) == [0, 1, 199, 200]


def test_limits_by_column():
    frame = pd.DataFrame({"age": [30, -1, 200], "pay": [5, 5000, 5], "id": [1, 2, 3]})
    mask = frame.outliers.limits(lower={"age": 0}, upper={"age": 120, "pay": 100})
    assert mask.to_numpy().tolist() == [[False] * 3, [True, True, False], [True, False, False]]
    assert frame.outliers.clip("limits", "age", lower=0)["age"].tolist() == [30, 0, 200]


def test_limits_on_dates():
    dates = pd.Series(pd.to_datetime(["1900-01-01", "2024-05-01", None])).dt.tz_localize(
        "Asia/Tokyo"
    )
    clipped = dates.outliers.clip("limits", lower="2000-01-01")
    assert clipped[0] == pd.Timestamp("2000-01-01", tz="Asia/Tokyo")
    with pytest.raises(TypeError, match="holds datetimes"):
        dates.outliers.limits(lower=0)


def test_grubbs_tests_one_value_and_esd_several():
    series = pd.Series([*normal(200), 30, 31, -32])
    assert flagged(series.outliers.grubbs()) == [202]
    assert flagged(series.outliers.grubbs(side="upper")) == [201]
    assert flagged(series.outliers.esd()) == [200, 201, 202]
    assert flagged(series.outliers.esd(max_outliers=2)) == [201, 202]


@pytest.mark.parametrize("size", [4, 7, 50, 1501, 3000])
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_medcouple_against_statsmodels(size, decimals):
    values = np.sort(np.exp(normal(size, seed=size)).round(decimals))
    slow = {"use_fast": False} if "use_fast" in quadratic_medcouple.__code__.co_varnames else {}
    assert_close(medcouple(values), quadratic_medcouple(values, **slow))


def test_long_columns_and_many_groups_match_pandas():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_t(3, size=(300_000, 2)), columns=["a", "b"])
    frame = frame.mask(rng.random(frame.shape) < 0.01)
    for keys in (None, rng.geometric(0.01, len(frame)).clip(max=300)):
        grouped = frame.groupby(np.zeros(len(frame)) if keys is None else keys)
        low, median, high = (grouped.transform("quantile", q) for q in (0.25, 0.5, 0.75))
        distance = (frame - median).abs()
        mad = distance.groupby(grouped.ngroup()).transform("median")
        expected = {
            "zscore": (frame - grouped.transform("mean")).abs() / grouped.transform("std"),
            "iqr": np.maximum(low - frame, frame - high).clip(lower=0) / (high - low),
            "mad": distance / (mad / 0.6744897501960817),
        }
        for rule, scores in expected.items():
            assert_close(frame.outliers.score(rule, by=keys), scores)
            assert frame.outliers.detect(rule, by=keys, threshold=3).equals(scores > 3)


def test_house_prices():
    houses = real("house_prices.csv")
    options = {"columns": "SalePrice", "lower": 0.05, "upper": 0.95}
    bounds = houses.outliers.bounds("percentile", **options)
    assert bounds.loc[0].tolist() == ["SalePrice", 88_000, 326_100]
    assert houses.outliers.percentile(**options).sum() == 144
    assert len(houses.outliers.drop("percentile", **options)) == 1316
    assert flagged(houses.outliers.limits("GrLivArea", upper=4000)) == [523, 691, 1182, 1298]
    assert len(houses.outliers.drop("limits", "GrLivArea", upper=4000)) == 1456


def test_titanic_ages():
    titanic = real("titanic.csv")
    assert flagged(titanic.outliers.zscore("Age")) == [630, 851]
    assert_close(titanic.outliers.score("zscore", "Age")[[630, 851]], [3.462699, 3.049660], 1e-6)
    assert len(titanic.outliers.drop("zscore", "Age")) == 889


@pytest.mark.parametrize("rule", [*ROBUST, "hampel"])
def test_a_repeated_sentinel_in_a_flat_series(rule):
    series = pd.Series(20.0, range(1000))
    series[[40, 700]] = -999
    assert flagged(series.outliers.detect(rule)) == [40, 700]


def test_no_limit_is_ignored():
    frame = pd.DataFrame({("price", ""): [1, 500], ("size", "x"): [1, 500], ("size", "y"): [1, 2]})
    assert frame.outliers.limits(upper={"price": 9, "size": 9}).loc[1].tolist() == [
        True,
        True,
        False,
    ]
    flat = pd.DataFrame({"a": [2], "b": [2], "c": [2]})
    with pytest.raises(ValueError, match="limit for 'b'"):
        flat.outliers.limits(["a", "c"], exclude="c", upper={"a": 9, "b": 1})

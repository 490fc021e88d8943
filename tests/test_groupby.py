"""`df.groupby(keys).outliers` is the accessor with `by=keys`."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from benchmarks.tables import table
from pandas_outliers.verb import VERBS


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    shop, day = rng.choice(["a", "b", "c"], 600), rng.permutation(600)
    frame = pd.DataFrame(
        {
            "day": pd.Timestamp("2024") + pd.to_timedelta(day // 5, "D"),
            "shop": shop,
            "till": pd.Categorical(rng.choice(["x", "y"], 600), ["z", "y", "x"]),
            "amount": rng.standard_t(3, 600) + 50 * (shop == "b") + day / 20,
            "items": rng.standard_t(3, 600),
        },
        index=pd.Index(rng.permutation(600) // 2, name="order"),
    )
    frame.iloc[::20, 1] = None
    frame.iloc[5::100, 0] = pd.NaT
    return frame


def monthly():
    return pd.Grouper(key="day", freq="MS")


KEYS = {
    "a label": lambda df: "shop",
    "two labels": lambda df: ["shop", "till"],
    "a Series": lambda df: df["shop"],
    "an array": lambda df: df["shop"].fillna("none").to_numpy(),
    "a function": lambda df: lambda label: label % 2,
    "months": lambda df: monthly(),
    "months in a list": lambda df: [monthly()],
    "months and a label": lambda df: [monthly(), "till"],
}


@pytest.mark.filterwarnings("ignore:.*cannot be reached")
def test_the_accessor_follows_groupby():
    flights = table("nycflights13/flights")[["dest", "distance", "air_time"]].head(20_000)
    grouped, plain = flights.groupby("dest"), flights.outliers
    assert grouped.outliers.clip("iqr").equals(plain.clip("iqr", by="dest"))
    assert grouped["air_time"].outliers.zscore().equals(plain.zscore("air_time", by="dest"))
    assert grouped.outliers.explain()["reason"].equals(plain.explain(by="dest")["reason"])


def test_the_flags_are_those_of_transform(sales):
    amounts = sales.groupby("shop", dropna=False)["amount"]
    scores = (sales["amount"] - amounts.transform("mean")) / amounts.transform("std")
    expected = scores.abs() > 1.5
    assert expected.any()
    assert_series_equal(amounts.outliers.zscore(threshold=1.5), expected)


@pytest.mark.parametrize("name", KEYS)
def test_every_sort_of_key_keeps_the_rows_and_their_order(sales, name):
    expected = sales.outliers.clip("iqr", by=KEYS[name](sales))
    grouped = sales.groupby(KEYS[name](sales), observed=False)
    assert not expected.equals(sales.outliers.clip("iqr"))
    assert_frame_equal(grouped.outliers.clip("iqr"), expected)
    assert_series_equal(grouped["amount"].outliers.clip("iqr"), expected["amount"])
    assert_frame_equal(
        grouped[["items", "amount"]].outliers.clip("iqr"), expected[["items", "amount"]]
    )


@pytest.mark.parametrize("level", ["shop", 0, ["shop", "till"]])
def test_levels_of_the_index_are_keys(sales, level):
    indexed = sales.set_index(["shop", "till"])
    expected = indexed.outliers.iqr("amount", by=level or "shop")
    grouped = indexed.groupby(level=level, observed=True)
    assert_series_equal(grouped.outliers.iqr("amount"), expected)
    assert_series_equal(grouped["amount"].outliers.iqr(), expected)
    assert_series_equal(
        indexed["amount"].groupby(level=level, observed=True).outliers.iqr(), expected
    )


@pytest.mark.parametrize("verb", sorted(VERBS.keys() - {"plot", "fit", "report", "highlight"}))
def test_every_verb_takes_the_groups(sales, verb):
    sales = sales.reset_index(drop=True).dropna().drop(columns="day")
    options = {"value": 0} if verb == "replace" else {}
    ours = getattr(sales.groupby("shop").outliers, verb)("iqr", **options)
    assert_frame_equal(ours, getattr(sales.outliers, verb)("iqr", by="shop", **options))


def test_a_fitted_rule_knows_its_keys(sales):
    rule = sales.groupby("shop").outliers.fit("iqr")
    assert_frame_equal(sales.outliers.clip(rule), sales.outliers.clip("iqr", by="shop"))
    assert_frame_equal(sales.groupby("shop").outliers.clip(rule), sales.outliers.clip(rule))


def test_a_selected_column_names_its_keys(sales):
    bounds = sales.groupby(["shop", "till"], observed=True)["amount"].outliers.bounds("iqr")
    expected = sales.outliers.bounds("iqr", "amount", by=["shop", "till"])
    assert_frame_equal(bounds, expected, check_categorical=False)


def test_a_key_among_the_selected_columns_stays_a_key():
    frame = pd.DataFrame({"k": [1, 2, -999] * 20, "x": np.arange(60.0), "other": 0})
    scaled = frame.groupby("k")[["k", "x"]].outliers.scale()
    assert scaled["k"].equals(frame["k"])
    assert_frame_equal(scaled, frame[["k", "x"]].outliers.scale(by="k"))


@pytest.mark.parametrize("selection", ["x", ["x", "y"]])
def test_advice_repeats_the_selection(selection):
    x = np.random.default_rng(0).uniform(20, 80, 200).round(1)
    df = pd.DataFrame({"g": np.arange(200) % 2, "x": x, "y": 2 * x, "other": x[::-1]})
    df.loc[[3, 5], ["x", "other"]] = -999
    df.loc[8, "x"] = 7777
    selected = df.groupby("g")[selection].outliers
    repair, show = selected.report().findings["advice"][:2]
    assert repair.startswith(f"df.groupby('g')[{selection!r}].outliers.clean(")
    assert eval(repair).equals(selected.clean())
    assert eval(show).index.tolist() == [8]


def test_a_time_that_was_not_selected_is_named(sales):
    with pytest.raises(KeyError, match="not among the selected columns"):
        sales.groupby("shop")["amount"].outliers.interpolate(on="day")


def test_groups_are_given_once(sales):
    with pytest.raises(TypeError, match="Leave by= out"):
        sales.groupby("shop").outliers.iqr(by="till")
    with pytest.raises(TypeError, match="takes no groups"):
        sales.groupby("shop").outliers.discretize()

import numpy as np
import pandas as pd
import pytest

from tests.columns import AGES, PRICES, bell, counted

WEEKS = list(pd.date_range("1990", periods=300, freq="7D"))
FOUND = {
    "near nines": (counted([1, 2, 3, 4, 5, 9], [198] * 5 + [10]), {9: "possible code"}),
    "8 beside 9": (
        counted([1, 2, 3, 4, 5, 8, 9], [90] * 5 + [9, 4]),
        {8: "possible code", 9: "possible code"},
    ),
    "a majority": (np.r_[[999] * 960, np.arange(40) % 20], {999: "possible code"}),
    "a negative majority": (np.r_[[-1] * 800, np.arange(200)], {-1: "possible code"}),
    "a heap at 99": (np.r_[[99] * 90, 18 + np.arange(800) % 80], {99: "possible code"}),
    "far nines": (AGES["age"], {-999: "code"}),
    "a scale to 10": (counted(range(1, 11), 100), {}),
    "a scale to 9": (counted(range(1, 10), [5] * 8 + [200]), {}),
    "ages to 99": (np.r_[bell(5000, 55, 11), 97, 99], {}),
    "an extreme, twice": (np.r_[PRICES, 1e5, 1e5], {}),
    "among numbers": (["?", "n.a.", *map(str, range(30))], {"?": "code", "n.a.": "code"}),
    "among words": (["Brick", "Stone", "None"] * 9, {"None": "possible code"}),
    "a date": ([*WEEKS, pd.Timestamp("1900")], {pd.Timestamp("1900"): "possible code"}),
    "a true first date": (pd.date_range("1970", periods=99, freq="MS"), {}),
    "a date in text": (["2020-03-01", "2021-07-09", "1900-01-01"], {"1900-01-01": "possible code"}),
}


@pytest.mark.parametrize("name", FOUND)
def test_found_codes_and_their_kinds(name):
    values, kinds = FOUND[name]
    df = pd.DataFrame({"v": values})
    assert df.outliers.codes()["v"].tolist() == df["v"].isin(kinds).tolist()
    lines = df.outliers.explain("codes")
    assert dict(zip(df["v"][lines.index], lines["kind"], strict=True)) == kinds


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("near nines", "v is 9 in 10 rows, and otherwise 1 to 5"),
        ("among numbers", 'v is "?" in 1 row, and otherwise 0 to 29: a code for "missing"'),
        ("among words", 'v is "None" in 9 rows, which may stand for "missing"'),
    ],
)
def test_reasons(name, reason):
    assert pd.Series(FOUND[name][0], name="v").outliers.explain("codes")["reason"].iloc[0] == reason


def test_given_codes_go_to_the_columns_of_their_type():
    df = pd.DataFrame(
        {
            "n": [3, 0, -999, 5],
            "city": ["Oslo", "?", "none given", "0"],
            "day": pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03", "2001-01-01"]),
        }
    )
    mask = df.outliers.codes(values=[0, "none given", "2001-01-01"])
    assert {name: mask.index[mask[name]].tolist() for name in df} == {
        "n": [1],
        "city": [2, 3],
        "day": [3],
    }
    assert df.outliers.mask("codes", values={"n": -999}).isna().sum().tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [([], ValueError, "names no code"), ("?", TypeError, "Give codes of that type")],
)
def test_bad_values(values, error, message):
    with pytest.raises(error, match=message):
        pd.Series([3, 7, 0, 5]).outliers.codes(values=values)


def test_each_group_has_its_own_codes():
    df = pd.DataFrame({"v": [1, 2, 3, 4, 5] * 20 + [9] * 5 + list(range(1, 11)) * 10})
    flags = df.outliers.codes("v", by=np.arange(205) < 105)
    assert np.flatnonzero(flags).tolist() == list(range(100, 105))


def test_fitted_codes_serve_a_single_row():
    fitted = counted([1, 2, 3, 4, 5, 9], [198] * 5 + [10]).outliers.fit("codes")
    flags = [pd.Series([value]).outliers.detect(fitted).item() for value in (9, 5, 7, -999)]
    assert flags == [True, False, False, True]


@pytest.mark.parametrize("rule", ["auto", "codes"])
def test_nines_that_are_the_next_level_of_a_scale(rule):
    rng = np.random.default_rng(0)
    firsts = [*range(-12, 12), *range(93, 101), *range(995, 1001)]
    scales = [first + rng.integers(size, size=200) for first in firsts for size in range(2, 8)]
    df = pd.DataFrame(
        {"scale": np.repeat(np.arange(len(scales)), 200), "v": np.concatenate(scales)}
    )
    assert df[df.outliers.detect(rule, "v", by="scale")].drop_duplicates().empty


def test_zeros_that_stragglers_reach_down_to_are_no_code():
    benefits = pd.Series([0, 0, 3, 313, 1644, *np.linspace(6000, 9000, 400).round()])
    assert set(benefits.outliers.explain()["kind"]) == {"extreme"}

"""Codes that the whole table knows, and columns that are not what they seem."""

import numpy as np
import pandas as pd
import pytest

from pandas_outliers import OutlierWarning
from tests.support import flagged, found, unjudged_allowed

rng = np.random.default_rng


def test_a_code_is_known_throughout_the_table():
    df = pd.DataFrame(
        {"wind": rng(0).normal(60, 9, 300).round(), "fog": np.where(np.arange(300) < 4, 1, -9999)}
    )
    df.loc[:9, "wind"] = -9999
    assert df.outliers.clean().isna().equals(df == -9999)
    jobs = pd.DataFrame(
        {
            "founded": np.r_[[-1] * 30, rng(0).integers(1950, 2020, 270)],
            "sector": ["-1"] * 20 + ["Retail", "Energy"] * 140,
        }
    )
    assert flagged(jobs.outliers.audit().sector) == list(range(20))


def test_a_group_that_is_all_code():
    df = pd.DataFrame(
        {
            "station": np.repeat(list("abcde"), 100),
            "temp": np.r_[rng(0).normal(20, 3, 400).round(1), [-999] * 100],
        }
    )
    assert found(df, "code", by="station") == list(range(400, 500))


def test_many_zeros_beside_columns_where_zero_is_a_code():
    df = pd.DataFrame(
        rng(0).normal([120, 72, 150], [15, 9, 35], (700, 3)).round(),
        columns=["glucose", "pressure", "insulin"],
    )
    df.loc[:4, "glucose"] = df.loc[3:30, "pressure"] = df.loc[:330, "insulin"] = 0
    assert flagged(df.outliers.audit().insulin) == list(range(331))


def test_coordinates():
    sites = np.array([[37, -116], [50, 79], [-22, -139], [73, 55], [11, 162], [-30, 132]])[
        rng(0).integers(0, 6, 800)
    ]
    df = pd.DataFrame(
        (sites + rng(1).normal(0, 0.1, (800, 2))).round(3), columns=["latitude", "longitude"]
    )
    df.loc[:19], df.loc[20, "latitude"] = 0, 97.2
    assert flagged(df.outliers.audit().latitude) == list(range(21))


def test_product_codes_are_no_numbers_with_units():
    df = pd.DataFrame(
        {"item": [str(22000 + i % 40) for i in range(170)] + ["85099B", "85123A", "84970S"] * 10}
    )
    assert df.outliers.report().findings.empty


def test_two_currencies_get_no_all_clear():
    df = pd.DataFrame(
        {"paid": [f"${x}" for x in range(50, 120)] + [f"€{x}" for x in range(50, 80)]}
    )
    assert df.outliers.report().findings["kind"].tolist() == ["format"]


@pytest.mark.parametrize(
    "spell", [lambda x: f"{abs(x):.2f}" + "-" * (x < 0), "Rp{:.2f}".format, "￥{:.2f}".format]
)
def test_more_spellings_of_numbers(spell):
    true = rng(0).normal(100, 150, 100).round(2).tolist()
    assert pd.DataFrame({"amount": map(spell, true)}).outliers.clean().amount.tolist() == true


def test_a_plain_zero_among_prices():
    prices = ["0"] * 900 + [f"${n}.99" for n in range(1, 11)] * 8
    assert pd.DataFrame({"price": prices}).outliers.clean().price.iloc[-1] == 10.99


def test_true_values_beside_a_majority_of_codes_are_not_flagged():
    df = pd.DataFrame({"fog": [1] * 6 + [-9999] * 294})
    assert flagged(df.outliers.audit()) == list(range(6, 300))
    rule = df.outliers.fit("audit")
    assert df[5:7].outliers.clean(rule).fog.fillna(0).tolist() == [1, 0]


def test_a_known_code_is_true_where_it_is_in_place():
    df = pd.DataFrame({"age": [*rng(0).integers(20, 70, 295), *[-999] * 5]})
    df["balance"] = [-999, *rng(1).normal(0, 400, 299).round().clip(-998)]
    assert df.outliers.clean().balance.equals(df.balance)


@pytest.mark.parametrize(("default", "low", "high"), [(1900, 1960, 2020), (1, 200, 9000)])
def test_what_people_type_for_unknown(default, low, high):
    df = pd.DataFrame({"v": [default] * 12 + rng(0).integers(low, high, 200).tolist()})
    assert found(df, "possible code") == list(range(12))


def test_a_grid_has_a_true_point_at_0_0():
    grid = pd.MultiIndex.from_product([range(-80, 81, 10), range(0, 360, 10)], names=["lat", "lon"])
    assert not grid.to_frame(index=False).outliers.audit().any(axis=None)


def test_html_entities_are_a_format():
    titles = pd.Series(["Heat", "Up", "Tom &amp; Jerry", "It&#39;s", "R&D; AT&T"])
    assert titles.outliers.explain("audit")["suggestion"].tolist() == ["Tom & Jerry", "It's"]


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "2-", "3", "3-"] * 9,
        [*map(str, range(1990, 2020)), "2015-"],
        ["5-", "18-", "100-"] * 5,
        ["767.-", "12.-"],
        ["Rs 767/-", "Rs 90/-"],
        ["RM101", "RM355"],
    ],
)
def test_what_only_looks_like_a_sign_or_a_currency(cells):
    assert pd.Series(cells).outliers.clean().tolist() == cells


@pytest.mark.parametrize(
    ("code", "cells"),
    [
        (999, [99, 149, 199, 299, 999]),
        (999, ["999", "GP", "walk-in"]),
        (-1, ["-1", "Ground", "Mezzanine"]),
        (-1, [-99, 0]),
        (-1, [-99.0]),
    ],
)
def test_another_columns_code_can_be_true_here(code, cells):
    df = pd.DataFrame(
        {"age": rng(0).integers(20, 70, 300), "height": rng(1).integers(150, 200, 300)}
    )
    df.loc[:3, "age"] = df.loc[10:13, "height"] = code
    df["v"] = rng(2).choice(cells, 300)
    cleaned = df.outliers.clean()
    assert cleaned.age.isna().sum() == 4
    assert cleaned.v.equals(df.v)


def test_flats_are_no_numbers_with_units():
    assert not pd.Series([f"{k}{'A' * (k % 3 == 0)}" for k in range(1, 91)]).outliers.audit().any()


def test_clip_has_a_value_for_what_only_the_table_shows():
    df = pd.DataFrame(
        rng(0).normal([120, 72], [15, 9], (300, 2)).round(), columns=["sugar", "pulse"]
    )
    df.loc[:4, "sugar"] = df.loc[8:30, "pulse"] = 0
    df["insulin"], df["latitude"] = [0] * 149 + [*range(20, 171)], np.linspace(80, 90, 300)
    df.loc[299, "latitude"] = 90.01
    with unjudged_allowed():
        clipped = df.outliers.clip("audit")
    assert (clipped.insulin[0], clipped.latitude[299]) == (95, 90)


def test_an_audit_clips_its_numbers_beside_text_and_names_what_it_leaves():
    df = pd.DataFrame({"x": [*range(100), 9000], "name": [f"name {i}" for i in range(101)]})
    expected = df.assign(x=[*range(100), 99])
    pd.testing.assert_frame_equal(df.outliers.clip("audit"), expected)
    towns = ["Bergen", "Oslo"] * 50 + ["Bregen"]
    with pytest.warns(OutlierWarning, match="flagged cells of 'town' as they are"):
        clipped = df.assign(town=towns).outliers.clip("audit")
    pd.testing.assert_frame_equal(clipped, expected.assign(town=towns))

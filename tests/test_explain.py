"""The figures and sentences of `explain`, `summary` and `bounds`."""

import numpy as np
import pandas as pd
import pytest

from tests.support import B, assert_close


@pytest.fixture
def sales():
    frame = pd.DataFrame({"price": [*B, 500, -90, np.nan], "shop": "north"})
    return frame.set_axis([f"r{i}" for i in range(23)])


def test_summary_figures(sales):
    line = sales.outliers.summary("iqr").loc["price"]
    present = sales["price"].dropna()
    first, third = present.quantile([0.25, 0.75])
    fences = [first - 1.5 * (third - first), third + 1.5 * (third - first)]
    figures = [22, 1, 2, 2 / 22, *fences, present.mean(), 11.5, -90, 500]
    assert_close(line.drop("note").astype(float), figures)


def test_explain_is_tidy_and_strangest_first(sales):
    lines = sales.outliers.explain("mad")
    assert lines.columns.tolist() == [
        "column",
        "value",
        "expected",
        "lower",
        "upper",
        "score",
        "reason",
        "rule",
        "kind",
        "suggestion",
        "grade",
    ]
    assert lines.index.tolist() == ["r20", "r21"]
    assert lines["expected"].tolist() == [11.5, 11.5]
    assert sales[:20].outliers.explain().columns.equals(lines.columns)


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"rule": "iqr"}, "price is 500, above the upper bound of 16.5; a typical value is 11.5"),
        (
            {"rule": "hampel", "floor": False, "side": "upper"},
            "price is 500; nearby values are about 12 (at most",
        ),
        (
            {"rule": "iqr", "by": "shop"},
            "price is 500, above the upper bound of 16.5 for shop north",
        ),
        (
            {"rule": "limits", "upper": {"price": 499.99}},
            "price is 500, above the upper bound of 499.99",
        ),
        # The last good value stands in for the gross ones at the end: 11, 12, 13, 13, 13.
        ({"rule": "hampel"}, "price is 500; nearby values are about 13 ("),
        ({"rule": "knn"}, "price is 500; ordinary rows have about 11.5 (knn score"),
        ({"rule": lambda df: df["price"] > 100}, "the mask marks this row"),
    ],
)
def test_sentences(sales, keywords, reason):
    assert sales.outliers.explain(**keywords).loc["r20", "reason"].startswith(reason)


def test_moving_bounds_have_a_line_per_cell(sales):
    bounds = sales.assign(twice=2 * sales["price"]).outliers.bounds("hampel", by="shop")
    assert bounds.columns.tolist() == ["shop", "column", "lower", "upper"]
    assert bounds.index.equals(sales.index.repeat(2))
    assert_close(bounds["upper"][1::2], 2 * bounds["upper"][::2])

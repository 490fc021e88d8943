"""Numbers stored as text, and labels that look like numbers."""

from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import pandas_outliers.dask  # noqa: F401
from pandas_outliers import OutlierWarning
from pandas_outliers.table import Column, Request, Table, select
from pandas_outliers.table.spelling import is_placeholder
from tests.support import NEEDS, REGRESSION_RULES, TAGS, assert_close, flagged, normal

NAN = np.nan
AMOUNTS = np.r_[900 + 7.5 * np.arange(60), 250_000]
SPELLINGS = {
    "plain": "{:.1f}".format,
    "thousands": "{:,.2f}".format,
    "currency": "${:,.2f}".format,
    "unit": "{:,.1f} kms".format,
    "percent": "{:.1f}%".format,
    "spaces": " {:.1f} ".format,
    "decimal comma": lambda v: f"{v:,.2f}".translate(str.maketrans(",.", ".,")),
    "french": lambda v: f"{v:,.2f} €".translate(str.maketrans(",.", "\u202f,")),
}
TEXT_DTYPES = [
    "object",
    "string[python]",
    "string[pyarrow]",
    pd.ArrowDtype.construct_from_string("large_string[pyarrow]"),
]


def column(cells, dtype=object, label="v"):
    return Column(pd.Series(cells, dtype=dtype), label, 0)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_treatment_writes_text_that_reads_back(spelling):
    frame = pd.DataFrame({"amount": ["?", "n.a.", *map(SPELLINGS[spelling], AMOUNTS)]})
    assert flagged(frame.outliers.iqr()) == [62]
    assert frame.outliers.drop().equals(frame[:62])
    clipped = frame.outliers.clip("iqr")["amount"]
    assert clipped[:62].equals(frame["amount"][:62])
    # The quartiles are 1,012.5 and 1,237.5.
    assert clipped[62] == SPELLINGS[spelling](1575).strip()


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234", "2.500", "17"], [1.234, 2.5, 17]),
        (["1,234", "2,500", "17"], [1234, 2500, 17]),
        (["1.234", "2.500", "1.200.000"], [1234, 2500, 1_200_000]),
        (["1,234", "2,5", "17"], [1.234, 2.5, 17]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["12,345"] * 200 + ["12,34"], [12345] * 200 + [NAN]),
        (["4,25,000", "80,000"], [425_000, 80_000]),
        (["1'200.5", "3 400"], [1200.5, 3400]),
        (["-$5.50", "$-2", "($1,200.00)", "\u22123"], [-5.5, -2, -1200, -3]),
        (["1e3", "+2", ".5", "7.", "-inf", "1E-2"], [1000, 2, 0.5, 7, -np.inf, 0.01]),
        (["12%", "5 %", "3"], [12, 5, 3]),
        (["1 day", "2 days", "30 days"], [1, 2, 30]),
        (["80 m2", "95 m²"], [80, 95]),
        (["0.05", "0.06", "0.07", "0.09%"], [0.05, 0.06, 0.07, NAN]),
        ([*map("{} kg".format, range(20)), "11 lb"], [*range(20), NAN]),
        ([1.5, 2, Decimal("2.5"), "?", "4"], [1.5, 2, 2.5, NAN, 4]),
    ],
)
def test_reading(cells, numbers):
    np.testing.assert_array_equal(column(cells).values, numbers)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["02134", "10001", "60614"], "label with leading zeros"),
        (["850", "1.200", "996"], "undecidable spelling"),
        (["9.2020", "10.2020", "11.2020"], "months or phone numbers"),
        (["+491701234567", "+4915112345678"], "months or phone numbers"),
        (["4111111111111111111", "5500000000000000004"], "identifier"),
        (["5 kg", "11 lb"], "mixed units"),
        (["$5", "€11"], "mixed units"),
        (["12k", "30k", "500"], "mixed units"),
        (["1.5", "2,5", "3.5", "4,5"], "undecidable spelling"),
        (["1st", "2nd", "4th"], "not numeric"),
        (["2024-01-31", "31.01.2024"], "not numeric"),
        (["1Fam"] * 20 + ["2fmCon", "Duplex"], "not numeric"),
        ([*"23456789JQKA"], "not numeric"),
        # The first cells do not speak for the rest.
        ([*map(str, range(30)), *["red", "blue"] * 200], "not numeric"),
        ([[1], [2]], "not numeric"),
    ],
)
def test_what_is_left_out_and_why(cells, reason):
    assert pd.DataFrame({"v": cells}).outliers.summary().loc["v", "note"].startswith(reason)


@pytest.mark.parametrize("rule", TAGS)
def test_every_rule_judges_text_as_it_judges_numbers(rule):
    numbers = pd.DataFrame((10_000 + 500 * normal(60, 1) + 150 * normal(60, 2, seed=1)).round(2))
    numbers.columns = ["a", "b"]
    numbers.loc[[20, 30], "a"] = 90_000, NAN
    text = numbers.assign(a=numbers["a"].map(SPELLINGS["decimal comma"]))
    text.loc[30, "a"] = None
    options = {"y": "a"} if rule in REGRESSION_RULES else {"columns": ["a", "b"]}
    options |= NEEDS.get(rule, {})
    assert_close(text.outliers.score(rule, **options), numbers.outliers.score(rule, **options))


@pytest.mark.parametrize("dtype", TEXT_DTYPES)
@pytest.mark.parametrize("verb", ["mask", "clip", "replace", "ffill", "interpolate"])
def test_other_cells_and_the_dtype_stay(dtype, verb):
    cells = pd.Series(["ask", None, "?", *map("{:,.1f}".format, AMOUNTS)], dtype=dtype)
    treated = getattr(cells.outliers, verb)("iqr")
    assert_series_equal(treated[:-1], cells[:-1])
    expected = getattr(pd.Series(AMOUNTS).outliers, verb)("iqr").iloc[-1]
    assert_close(column(treated).values[-1], expected)


def test_a_fitted_rule_keeps_its_spelling():
    rule = pd.DataFrame({"v": list(map(SPELLINGS["decimal comma"], AMOUNTS))}).outliers.fit("iqr")
    for cell, clipped in {"1.200": "1.200", "9.000": "1.575,00", "?": "?"}.items():
        assert pd.DataFrame({"v": [cell]}).outliers.clip(rule)["v"].item() == clipped
    assert pd.DataFrame({"v": [9000.0]}).outliers.clip(rule)["v"].item() == 1575
    with pytest.warns(OutlierWarning, match='"9000 kg" are not numbers'):
        assert not pd.DataFrame({"v": ["9000 kg"]}).outliers.detect(rule)["v"].any()


def test_a_rule_fitted_on_numbers_takes_a_batch_with_a_placeholder():
    rule = pd.DataFrame({"v": AMOUNTS}).outliers.fit("iqr")
    assert flagged(pd.DataFrame({"v": ["?", "1000", "9000"]}).outliers.detect(rule)) == [2]
    assert flagged(pd.DataFrame({"v": ["?"]}).outliers.detect(rule)) == []


def test_a_mask_can_treat_what_is_no_number():
    cells = pd.Series(["1", "2", "?", "4"])
    assert cells.outliers.mask(cells == "?").isna().tolist() == [False, False, True, False]


def test_scaling_leaves_text_alone():
    frame = pd.DataFrame({"a": [1.0, 2, 3], "b": ["1", "2", "?"]})
    assert frame.outliers.scale()["b"].equals(frame["b"])


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("clip", {"rule": "iqr"}),
        ("replace", {"rule": "mad"}),
        ("summary", {"rule": "iqr"}),
        ("clip", {"rule": "limits", "columns": "v", "upper": 1180}),
    ],
)
def test_dask_takes_the_spelling_of_the_whole_column(verb, options):
    # Only the last partition proves that the points group thousands, and the first has no number.
    cells = ["?"] * 10 + [f"1.{i:03}" for i in range(0, 190, 10)] + ["1.250.000,5"]
    frame = pd.DataFrame({"v": cells, "name": "x"}, dtype="string[pyarrow]")
    lazy = getattr(dd.from_pandas(frame, 3).outliers, verb)(**options)
    eager = getattr(frame.outliers, verb)(**options)
    assert not eager.equals(frame)
    assert_frame_equal(lazy.compute(scheduler="sync"), eager, check_dtype=verb != "summary")


def test_dask_judges_the_decimals_that_it_turns_into_text():
    frame = pd.DataFrame({"price": [Decimal(f"{v:.2f}") for v in AMOUNTS], "q": np.arange(61) % 7})
    assert len(dd.from_pandas(frame, 2).outliers.drop().compute(scheduler="sync")) == 60


def test_many_words_among_numbers_give_a_warning():
    frame = pd.DataFrame({"v": [*map(str, AMOUNTS), *["sold"] * 9]})
    with pytest.warns(OutlierWarning, match="9 of 70 rows unjudged in 'v'"):
        assert flagged(frame.outliers.iqr()) == [60]
    with pytest.warns(OutlierWarning, match="9 of 70 rows unjudged in 'v'"):
        dd.from_pandas(frame, 2).outliers.iqr().compute(scheduler="sync")
    with pytest.warns(OutlierWarning, match="limits left 9 of 70 rows unjudged in 'v'"):
        dd.from_pandas(frame, 2).outliers.limits(upper={"v": 100}).compute(scheduler="sync")


@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        (["1,200", "700"], object, pd.Series([1200, 700])),
        (["1,200", "7"], object, None),
        (["$1,200", "?"], object, pd.Series([1200, NAN])),
        (["$1.00", "$2.00"], object, pd.Series([1.0, 2.0])),
        (["12", None, "-"], "string[python]", pd.Series([12, None, None], dtype="Int64")),
        (["1.5", "2", "3"] * 9 + ["<0.5"], object, None),
        (["1", "2"] * 9 + ["9007199254740993"], object, None),
        (["02134", "10001"], object, None),
        ([None, None], "string[python]", None),
    ],
)
def test_conversion_loses_nothing(cells, dtype, expected):
    text = pd.Series(cells, dtype=dtype)
    assert text.outliers.clean("codes").equals(text if expected is None else expected)


def test_placeholders():
    assert all(map(is_placeholder, ["?", "n.a.", "N/A", "-", " ", "Missing", "#VALUE!", "<NA>"]))
    assert not any(map(is_placeholder, ["ND", "no", "0", "none", "Nancy", "#1", None, 3]))


@pytest.mark.parametrize("dtype", [int, str])
@pytest.mark.parametrize(
    "name", ["zip", "Postcode", "postal_code", "phone", "hospital_number", "PULocationID", "idno"]
)
def test_labels_that_look_like_numbers(name, dtype):
    labels = np.r_[10001 + np.arange(98) % 30, [91201] * 2]
    frame = pd.DataFrame({name: labels.astype(dtype), "v": np.arange(100) % 10})
    assert len(frame.outliers.drop()) == 100
    assert frame.outliers.summary().loc[name, "note"] == "identifier"


@pytest.mark.parametrize(
    "name", ["number_of_rooms", "Number", "zipper_length", "phone_calls", "lines_of_code", "index"]
)
def test_counts_that_look_like_labels(name):
    assert flagged(pd.DataFrame({name: [*range(40, 60), 5000]}).outliers.iqr()) == [20]


@pytest.mark.parametrize("name", ["Number", "index", "Row", "S.No"])
def test_a_running_row_number(name):
    frame = pd.DataFrame({name: range(1, 51), "v": normal(50)})
    for rows in (frame, frame[::-1], frame.drop([3, 9])):
        assert rows.outliers.summary().loc[name, "note"] == "identifier"


def test_categories_against_names_and_free_text():
    frame = pd.DataFrame(
        {
            "city": ["Oslo", "Lima"] * 30,
            "size": pd.Categorical([1, 2, 3] * 20),
            "paid": [True, False] * 30,
            "flag": [0, 1] * 30,
            "name": [f"Ann {i // 2}x" for i in range(60)],
            "note": [f"remark {i}" for i in range(60)],
            "price": normal(60),
            "sold": pd.date_range("2024", periods=60),
        }
    )

    def chosen(purpose):
        return [column.label for column in select(Table(frame, Request()), purpose).columns]

    assert chosen("levels") == ["city", "size"]
    assert chosen("mixed rows") == ["city", "size", "paid", "flag", "price"]
    assert chosen("dates") == ["sold"]

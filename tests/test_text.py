"""What `text` and `rare` find, and what they leave."""

import numpy as np
import pandas as pd
import pytest
from rapidfuzz.distance import OSA

from pandas_outliers.detectors.text import edits
from tests.support import flagged


def beside(common, odd, times=1):
    return pd.Series([common] * 200 + ["other"] * 100 + [odd] * times)


def kinds(cells):
    return cells.outliers.explain("text")["kind"].tolist()


@pytest.mark.parametrize(
    ("common", "typo"),
    [
        ("Bergen", "Bregen"),
        ("Bergen", "Bergn"),
        ("Bergen", "Berge"),
        ("Bergen", "Berrgen"),
        ("Bergen", " bergen"),
        ("New York", "NewYork"),
        ("New York", "New\u00a0York"),
        ("NY", "ny"),
        ("Москва", "Мосвка"),
        ("दिल्ली", "दिल्ली "),
        ("Zürich", "Zu\u0308rich"),
        ("Zürich", "ZÃ¼rich"),
    ],
)
def test_a_typo_is_put_right(common, typo):
    cells = beside(common, typo)
    assert kinds(cells) == ["typo"]
    assert cells.outliers.replace("text", value="expected").iloc[-1] == common


@pytest.mark.parametrize(
    ("common", "odd"),
    [
        ("Iran", "Iraq"),
        ("Peru", "Pru"),
        ("typical", "atypical"),
        ("atypical", "typical"),
        ("Niger", "Nigel"),
        ("heart attack", "hearx axxack"),
        ("35957", "3595O"),
    ],
)
def test_other_near_matches_are_only_possible(common, odd):
    line = beside(common, odd).rename("zip").outliers.explain("text").iloc[0]
    assert line[["kind", "value", "suggestion"]].tolist() == ["possible typo", odd, common]


@pytest.mark.parametrize(
    ("common", "rare", "times"),
    [
        ("Iran", "Iraq", 6),
        ("Austria", "Australia", 1),
        ("male", "female", 1),
        ("Type II", "Type I", 1),
        ("Stage III", "Stage II", 1),
        ("Grade AAA", "Grade AA", 1),
        ("A-101", "A-102", 1),
        ("Room 1001", "Room 101", 1),
        ("dose 1.5 mg", "dose 15 mg", 1),
        ("size 1 1/2", "size 11/2", 1),
        ("blood A+", "blood A-", 1),
        ("001aB3xQ", "001Ab3xQ", 1),
        ("Brick", "None", 80),
    ],
)
def test_a_rare_level_is_no_typo(common, rare, times):
    assert flagged(beside(common, rare, times).outliers.text()) == []


def test_nothing_is_sure_among_names_or_where_true_levels_are_one_slip_apart():
    names = ["Allan", "Alan", "Phillip", "Philip", "Hannah"] * 40 + ["Hanah"]
    assert "typo" not in kinds(pd.Series(names))
    others = [f"{first}{last}" for first in "BDFHJKLMNP" for last in ("ina", "osa", "ert")]
    assert "typo" not in kinds(pd.Series(["Carol"] * 10 + ["Carl", *others]))
    assert "typo" not in kinds(pd.Series(["AA"] * 60 + ["Aa"] * 35 + ["aa"] * 2))


def test_a_short_code_is_a_typo_only_where_no_true_level_is_rare():
    assert kinds(pd.Series(["yes"] * 800 + ["no"] * 150 + ["yxs"] * 3)) == ["possible typo"] * 3
    assert kinds(pd.Series(["GasA"] * 1400 + ["GasW"] * 18 + ["Wall"] * 4)) == []


def test_reasons():
    cells = pd.Series(["Bergen"] * 40 + ["Bregen", "?"], name="city")
    assert cells.outliers.explain("text")["reason"].tolist() == [
        'city is "Bregen" once, and "Bergen" 40 times',
        'city is "?" once, which may stand for a missing value',
    ]


def test_odd_formats_are_flagged_and_never_lost():
    days = pd.date_range("2024", periods=200).strftime("%Y-%m-%d")
    dates = pd.Series([*days, "03/04/2024", "31-01-2024", "unknown"], name="date")
    lines = dates.outliers.explain("text")
    assert lines["kind"].to_dict() == {200: "format", 201: "format", 202: "possible code"}
    assert lines["reason"][200] == 'date is "03/04/2024", where 200 others look like "2024-01-01"'
    assert dates.outliers.replace("text", value="expected")[:202].equals(dates[:202])
    assert flagged(pd.Series([f"item {i}" for i in range(1005)]).outliers.text()) == []


@pytest.mark.parametrize("dtype", ["object", "category"])
def test_what_is_no_number_among_numbers(dtype):
    cells = pd.Series([*map(str, np.arange(60) / 4), "?", "sold", "3.5%", None], dtype=dtype)
    lines = cells.outliers.explain("text").sort_index()
    assert lines["value"].tolist() == ["?", "sold", "3.5%"]
    assert lines["kind"].tolist() == ["code", "format", "format"]
    assert flagged(cells.outliers.mask("text").isna()) == [60, 61, 62, 63]
    assert flagged(pd.Series(["1", "2", "3", "4", "5+"] * 20).outliers.text()) == []


def test_text_and_numbers_in_one_list():
    cells = pd.Series([*map(str, range(100, 160)), "?", "9000"])
    lines = cells.outliers.explain(["iqr", "text"]).sort_index()
    assert lines[["value", "rule"]].to_numpy().tolist() == [["?", "text"], [9000, "iqr"]]


def test_a_value_that_spilled_from_the_next_column():
    frame = pd.DataFrame({"city": ["Madison", "Austin"] * 30, "state": ["WI", "TX"] * 30})
    frame.loc[60] = "Waco TX", None
    line = frame.outliers.explain("text").loc[[60]].iloc[0]
    assert line[["column", "kind", "suggestion"]].tolist() == ["city", "format", "Waco"]


def test_the_search_is_not_quadratic(monkeypatch):
    rng = np.random.default_rng(0)
    words = ["".join(word) for word in rng.choice(list("abcdefghijklmnop"), (1000, 9))]
    cells = pd.Series(words * 8 + [word[:4] + word[5:] for word in words])
    compared = []

    def counting(text, level):
        compared.append(text)
        return OSA.distance(text, level) == 1

    monkeypatch.setattr(edits, "may_be_one_typo", counting)
    assert flagged(cells.outliers.text()) == list(range(8000, 9000))
    assert len(compared) < 3000


def test_rare_levels():
    frame = pd.DataFrame({"pet": ["cat"] * 97 + ["emu", "dog", "dog", None], "age": range(101)})
    frame["name"] = [f"pet {i}" for i in range(101)]
    # A share on the cutoff stays.
    assert flagged(frame.outliers.rare()) == []
    assert flagged(frame.outliers.rare(share=0.02)) == [97]
    line = frame.outliers.explain("rare", share=0.02).iloc[0]
    assert line[["reason", "score"]].tolist() == ['pet is "emu" in 1 of 100 rows, under 2%', 2]
    assert flagged(pd.Series([1] * 200 + [7]).outliers.rare()) == [200]
    with pytest.raises(ValueError, match="fraction between 0 and 1"):
        frame.outliers.rare(share=5)
    with pytest.raises(TypeError, match="holds lists"):
        pd.Series([[1], [2]]).outliers.rare()


@pytest.mark.parametrize(
    "cells",
    [["planet", "planes"] * 60 + ["plane"], ["北京市朝阳区", "上海市浦东区"] * 60 + ["北京市朝区"]],
    ids=["two levels are as near", "a character is a word"],
)
def test_a_near_match_that_could_be_meant_is_not_sure(cells):
    assert pd.Series(cells).outliers.explain("text")["kind"].tolist() == ["possible typo"]

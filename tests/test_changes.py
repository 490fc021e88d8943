"""`changes`, the record of what a treatment did."""

import numpy as np
import pandas as pd
import pytest

from tests.support import shop


def test_changes_after_a_chain_that_drops_rows():
    raw = pd.DataFrame({"a": [1.0, 2, 3, 900, 2], "b": [5.0, 6, -1, 5, np.nan]})
    done = raw.outliers.mask("limits", "b", lower=0).outliers.drop("limits", "a", upper=100)
    changes = done.outliers.changes(raw)
    assert changes.loc[2, ["change", "column", "before"]].tolist() == ["changed", "b", -1]
    assert changes.loc[3, "change"] == "dropped"
    assert len(changes) == 2


def test_text_that_only_became_its_numbers_is_one_line():
    raw, right = shop()
    changes = right.outliers.changes(raw)
    assert changes.index.tolist() == [0, 10, 20, 20, 30, 31, 32, 40, 50]
    assert changes.loc[0].tolist() == ["converted", "price", raw.price[0], right.price[0]]
    assert changes.loc[40].tolist() == ["changed", "city", "Bregen", "Bergen"]
    assert changes.loc[50, "before"] == "?"
    assert pd.isna(changes.loc[50, "after"])


@pytest.mark.parametrize("dtype", ["float64", "Int64", "int64[pyarrow]", "object", "category"])
def test_another_dtype_is_no_change(dtype):
    raw = pd.DataFrame({"a": [1, 2, None], "b": [2, 4, 6]}).astype({"a": "Int64"})
    changes = raw.astype(dtype).assign(new=0).outliers.changes(raw)
    assert changes.empty
    assert changes.columns.tolist() == ["change", "column", "before", "after"]


def test_huge_integers_keep_their_digits():
    raw = pd.Series([2**60, 2**60 + 1, 5], name="n")
    changes = pd.Series([2**60, 2**60 + 2]).outliers.changes(raw)
    assert changes.loc[1].tolist() == ["changed", "n", 2**60 + 1, 2**60 + 2]


def test_rows_match_by_position_or_by_unique_labels():
    raw = pd.Series([1.0, 2, 3], index=["a", "a", "b"])
    assert raw.mask(raw == 2).outliers.changes(raw)["before"].to_dict() == {"a": 2}
    with pytest.raises(ValueError, match="not unique"):
        raw[:2].outliers.changes(raw)
    assert raw[1:][::-1].outliers.changes(raw[1:]).empty
    with pytest.raises(ValueError, match="has no row 'a'"):
        raw[1:].outliers.changes(raw[2:])
    with pytest.raises(TypeError, match="takes the Series"):
        raw.outliers.changes(raw.to_frame())

import numpy as np
import pandas as pd
import pytest

from benchmarks import contextual
from benchmarks.tables import DIAMOND_CELLS, DIAMONDS_WITH_ZERO, FAULTY_DIAMONDS
from tests.support import flagged, normal, real


def test_diamonds():
    diamonds = real("ggplot2/diamonds")
    lines = diamonds.outliers.explain("contextual", exclude=["cut", "color", "clarity"])
    first = lines[~lines.index.duplicated()]
    assert set(FAULTY_DIAMONDS) <= set(first.index[:60])
    assert diamonds["carat"].idxmax() not in first.index, "the largest stone is a true one"
    assert len(first) <= 0.01 * len(diamonds)
    assert first.loc[list(DIAMOND_CELLS), "column"].to_dict() == DIAMOND_CELLS
    assert (lines.loc[DIAMONDS_WITH_ZERO, "value"] == 0).all()
    assert first.loc[48410, "expected"] == pytest.approx(3.17, rel=0.05)
    assert first.loc[48410, "reason"].startswith(
        "z is 31.8; rows with x 5.12 and y 5.15 have about 3.17 ("
    )


@pytest.mark.slow
def test_swapped_cells_in_real_tables():
    names = contextual.HELD_OUT
    assert np.mean([contextual.average_precision(name, "contextual", 2) for name in names]) >= 0.7


@pytest.mark.parametrize("shape", [np.positive, np.exp])
@pytest.mark.parametrize("n", [200, 2000])
def test_clean_tables_are_left_alone(n, shape):
    assert contextual.false_alarms(n, shape) <= 0.001


def test_the_wrong_cell_alone_is_flagged_and_repaired():
    clean = np.exp(contextual.correlated(1000, 4, 0.995))
    typical = (clean[0] - 1).abs().argsort()[:3].tolist()
    frame = clean.copy()
    frame.loc[typical[0], 1] *= 3
    frame.loc[typical[1], [2, 3]] = np.nan, 0.3
    frame.loc[typical[2], [0, 1]] *= [10, 0.1]
    assert not frame.outliers.auto().loc[typical[:2]].to_numpy().any()
    mask = frame.outliers.contextual()
    assert [flagged(mask.loc[row]) for row in typical] == [[1], [3], [0, 1]]
    repaired = frame.outliers.replace("contextual", value="expected")
    assert ((repaired / clean).loc[typical] - 1).abs().max().max() < 0.3


def test_a_category_as_context():
    frame = pd.DataFrame({"animal": ["mouse", "cat", "dog"] * 100})
    frame["kg"] = frame["animal"].map({"mouse": 0.02, "cat": 4, "dog": 20}) * np.exp(
        normal(300) / 10
    )
    frame.loc[1, "kg"] = 20
    lines = frame.outliers.explain("contextual", given="animal")
    assert lines.index.tolist() == [1]
    assert lines.loc[1, "reason"].startswith("kg is 20; rows with animal cat have about")
    with pytest.raises(ValueError, match="given="):
        frame[["kg"]].outliers.contextual()


@pytest.mark.parametrize("value", [1e160, np.finfo(float).max, -np.finfo(float).max])
@pytest.mark.parametrize("column", [0, "few"])
def test_one_huge_cell_hides_nothing(value, column):
    frame = contextual.correlated(300, 3, 0.99)
    frame = frame.assign(few=np.sign(frame[1]) + 3, side=np.where(frame[1] > 0, "up", "down"))
    frame.loc[7, column] = value
    frame.loc[5, 2] += 1.5
    mask = frame.outliers.contextual()
    assert flagged(mask) == [5, 7]
    assert mask.loc[7, column]
    assert abs(frame.outliers.replace("contextual", value="expected").loc[7, column]) < 5


def test_one_named_column_is_predicted_from_the_others():
    frame = contextual.correlated(300, 3, 0.99)
    frame.loc[5, 2] += 1.5
    assert flagged(frame.outliers.contextual(2)) == [5]


def test_an_exact_total():
    frame = pd.DataFrame(
        100 + 10 * contextual.correlated(500, 3, 0.8).to_numpy(), columns=list("abc")
    )
    frame["total"] = frame.sum(axis=1)
    assert not frame.outliers.contextual().to_numpy().any()
    frame.loc[9, "total"] += 5
    assert flagged(frame.outliers.contextual()) == [9]


def test_two_gross_cells_cannot_vouch_for_each_other():
    mask = real("dplyr/starwars").outliers.contextual()
    assert mask.loc[15, "mass"]


def test_each_group_names_its_own_predictors():
    frame = pd.DataFrame(normal(600, 3), columns=list("xyz")).assign(g=["a", "b"] * 300)
    frame["y"] = frame["y"] / 50 + frame["x"].where(frame["g"] == "a", frame["z"])
    frame.loc[[0, 1], "y"] += 9
    reasons = frame.outliers.explain("contextual", "y", by="g")["reason"]
    assert "rows with x" in reasons[0]
    assert "rows with z" in reasons[1]


def test_a_pile_of_one_value_far_from_the_others_is_not_wild():
    rng = np.random.default_rng(0)
    number = np.r_[rng.integers(0, 30, 1200) + 350, [811] * 800]
    df = pd.DataFrame({"number": number, "name": [f"case {chr(n)}" for n in number]})
    df["cost"] = rng.normal(100, 10, len(df))
    assert not df.outliers.contextual()["number"].any()


def test_the_rows_of_a_large_level_keep_their_whole_spread():
    rng = np.random.default_rng(0)
    job = np.r_[np.zeros(900, int), rng.integers(1, 25, 1800)]
    year = rng.integers(1999, 2016, len(job)) + 6 * (job % 2)
    df = pd.DataFrame({"year": year, "job": job.astype(str).astype(object) + " job"})
    assert not df.outliers.contextual().to_numpy().any()

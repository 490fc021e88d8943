"""What an audit does not report, and reasons that a person would give."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.support import flagged, normal, real

rng = np.random.default_rng


def test_a_reason_names_no_value_that_the_column_cannot_hold():
    flights = real("nycflights13/flights").head(30_000)
    never_negative = flights.select_dtypes("number").min().loc[lambda least: least >= 0].index
    audited, by_name = (flights.outliers.explain(rule) for rule in ("audit", "contextual"))
    for cells in audited, by_name:
        reasons = cells[cells["column"].isin(never_negative)]["reason"]
        assert not reasons.str.contains(r"\(-\d|about -\d").any()
    # Clock times wrap at midnight, which is no error.
    assert not audited["column"].isin(["arr_time", "sched_arr_time", "dep_time"]).any()


def test_levels_are_named_as_levels():
    size = rng(0).uniform(0.5, 5.5, 1000)
    df = pd.DataFrame(size[:, None] + 0.3 * normal(1000, 2)).assign(grade=size.round())
    df.loc[7] = 0.9, 0.9, 5
    [reason] = df.outliers.explain("contextual").loc[[7], "reason"]
    assert re.fullmatch(r"grade is 5; rows with .* have 1( to [23], most often 1)?", reason)


def test_a_compass_wraps():
    wind = rng(0).uniform(0, 360, 3000)
    df = pd.DataFrame({"mast": wind, "roof": (wind + 8 * normal(3000)) % 360}).round(1)
    assert df.outliers.contextual().any(axis=None)
    assert not df.outliers.audit().any(axis=None)


@pytest.mark.parametrize(("noise", "is_reported"), [(0.05, True), (0.6, False)])
def test_a_mismatch_needs_a_row_that_predicts_it_closely(noise, is_reported):
    x = rng(0).uniform(-2, 2, 2000)
    df = pd.DataFrame({"x": x, "y": x + noise * normal(2000)})
    df.loc[7] = -1.8, 1.8
    assert df.outliers.contextual().loc[7].any()
    assert flagged(df.outliers.detect("audit", rows=True)) == [7] * is_reported


def test_a_key_with_true_exceptions_gives_no_mismatch():
    member = np.arange(4000) // 20
    chamber = np.where(member % 4 == 0, "senate", "house").astype(object)
    # Twenty members moved up for their last one to five terms.
    for i in range(20):
        chamber[80 * i + 39 - i % 5 : 80 * i + 40] = "senate"
    df = pd.DataFrame({"member": [f"M{i}" for i in member], "chamber": chamber})
    assert df.outliers.contextual()["chamber"].any()
    assert not df.outliers.audit().any(axis=None)


@pytest.mark.parametrize("name", ["ggplot2/diamonds", "ggplot2/mpg", "AER/CPS1988"])
def test_the_order_of_rows_changes_no_flag(name):
    df = real(name)
    shuffled = df.sample(frac=1, random_state=0)
    assert shuffled.outliers.audit().sort_index().equals(df.outliers.audit())


def towns(*odd):
    letters = rng(0).choice(list("bcdfghklmnprstvw"), (300, 7))
    common = ["Salinas", "Portland", "Marysville", "Philadelphia", "St. Louis"] * 30
    return pd.Series([*map("".join, letters), *common * 3, *odd])


@pytest.mark.parametrize("name", ["Salina", "Cortland", "Maysville", "Marksville"])
def test_a_name_near_another_is_no_typo(name):
    assert flagged(towns(name).outliers.text()) == []


@pytest.mark.parametrize("typo", ["Protland", "Philidelphia", "St Louis"])
def test_what_makes_no_name_is_a_possible_typo(typo):
    assert towns(typo).outliers.explain("text")["kind"].tolist() == ["possible typo"]


def test_the_row_can_witness_a_possible_typo():
    df = towns("Cortland").to_frame("town")
    df["zip"] = "Z" + df["town"].replace("Cortland", "Portland").factorize()[0].astype(str).astype(
        object
    )
    line = df[300:].outliers.explain("audit", "town").loc[750]
    assert line[["kind", "suggestion"]].tolist() == ["possible typo", "Portland"]


def test_a_value_that_repeats_in_a_second_hump_is_no_code():
    ratios = pd.Series([*rng(0).uniform(7, 10, 400).round(1), 21, 21.5, 22, 22.5, 22.7, *[23] * 5])
    assert set(ratios.outliers.explain("audit")["kind"]) == {"extreme"}


def test_no_reason_blames_the_group_key():
    plant = np.arange(900) % 3 + 1
    df = pd.DataFrame(10 * plant[:, None] + normal(900, 3)).assign(plant=plant)
    df.loc[0, "plant"] = 3
    report = df.outliers.report(by="plant")
    assert report.rows.index[0] == 0
    assert "plant is" not in report.to_html()


def test_a_large_row_is_not_flagged_in_every_column():
    df = pd.DataFrame(rng(0).uniform(10, 20, (500, 4)), columns=list("abcd"))
    upper = df.outliers.bounds()["upper"].to_numpy()
    df.loc[500], df.loc[501] = upper + np.array([[60, 1, 1, 1], [-9, 1, -9, -9]])
    assert df.outliers.auto().loc[500].all()
    lines = df.outliers.explain("audit").query("kind == 'extreme'")
    assert lines["column"].to_dict() == {500: "a", 501: "b"}


def tight(rows=3000):
    x = rng(0).uniform(1, 1000, rows)
    return pd.DataFrame(x[:, None] * [1, 2, 3] * (1 + 0.01 * normal(rows, 3)), columns=list("xyz"))


@pytest.mark.parametrize("factor", [0.01, 0])
def test_gross_errors_that_recur_are_no_habit(factor):
    df = tight()
    wrong = df.index[df.x > 900][:30]
    df.loc[wrong, "y"] *= factor
    assert flagged(df.outliers.audit()["y"]) == wrong.tolist()


def test_a_new_value_in_an_unrelated_column_hides_no_error():
    rule = tight().assign(u=rng(1).uniform(0, 100, 3000)).outliers.fit("audit")
    batch = pd.DataFrame({"x": 110, "y": 390, "z": 330, "u": [50, 115, 140]})
    assert batch.outliers.detect(rule)["y"].all()


def test_equal_steps_of_whole_readings_are_no_filled_line():
    steps = rng(0).integers(-3, 4, 600).astype(float)
    steps[300:315] = -1
    level = pd.Series(500 + steps.cumsum(), pd.date_range("2020", periods=600))
    level.iloc[[5, 90, 500]] += 0.1
    assert not level.outliers.stretch().any()


@pytest.mark.slow
def test_a_far_level_is_not_flagged_for_a_prediction_further_still():
    flights = real("nycflights13/flights")
    assert not flights.outliers.audit("distance")[flights["dest"] == "HNL"].any()

"""An audit compares cells with their rows however long or wide the table, and in any groups."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pandas_outliers.detectors.contextual import model


def errors(frame, *rule, **keywords):
    lines = frame.outliers.explain(*rule or ["audit"], **keywords)
    lines = lines[lines["grade"] == "error"]
    return {
        (row, x.column): (x.kind, x.suggestion)
        for row, x in zip(lines.index, lines.itertuples(), strict=True)
    }


def parcels(rows, seed=0):
    rng = np.random.default_rng(seed)
    size = rng.uniform(20, 80, rows)
    noisy = size[:, None] * [1, 2.3, 0.7] * rng.normal(1, 0.01, (rows, 3))
    return pd.DataFrame(noisy.round(2), columns=["length", "weight", "price"])


def slip(frame, row, column):
    right = frame.loc[row, column]
    frame.loc[row, column] = round(10 * right, 2)
    return {(row, column): ("slip", right)}


def shops(count=300, each=20):
    frame = parcels(count * each).assign(shop=np.arange(count * each) % count)
    return frame.assign(price=(frame["price"] * (1 + frame["shop"] / count)).round(2))


def test_a_long_table_has_its_few_errors_found_and_bounds_for_every_row():
    frame = parcels(30_000)
    expected = slip(frame, 17, "weight") | slip(frame, 29_000, "price")
    frame.loc[500, "length"] = np.nan
    assert errors(frame) == expected
    scores = frame.outliers.score("contextual")
    assert scores.isna().equals(frame.isna())
    for threshold in 2, 4:
        assert frame.outliers.contextual(threshold=threshold).equals(scores > threshold)


def test_a_glance_passes_over_no_clear_misfit(monkeypatch):
    frame = parcels(20_000)
    frame["price"] *= 1 + 0.01 * np.random.default_rng(1).standard_t(3, len(frame))
    quick = frame.outliers.score("contextual")
    monkeypatch.setattr(model, "PLAIN_SCORE", 0)
    full = frame.outliers.score("contextual")
    assert (full > 4.5).sum().sum() > 20
    assert not full.equals(quick)
    assert (quick > 4.5).equals(full > 4.5)


def test_a_row_of_a_long_table_is_judged_alike_in_any_batch():
    frame = parcels(12_000)
    slip(frame, 3, "weight")
    rule = frame.outliers.fit("contextual")
    assert_frame_equal(frame[:5].outliers.score(rule), frame.outliers.score(rule)[:5])


@pytest.mark.parametrize("by", ["shop", ["shop"], pd.Grouper(key="shop")])
def test_many_groups_have_their_rows_checked(by):
    frame = shops()
    expected = slip(frame, 7, "weight") | slip(frame, 4000, "price")
    assert errors(frame, by=by) == expected


def test_one_of_many_groups_keeps_its_own_unit():
    frame = shops()
    frame.loc[frame["shop"] == 5, "weight"] *= 10
    assert not frame.outliers.audit(by="shop").any(axis=None)


def test_a_rule_for_many_groups_repairs_nothing_in_a_new_one():
    rule = pickle.loads(pickle.dumps(shops().outliers.fit("audit", by="shop")))
    batch = shops()[:100].copy()
    expected = slip(batch, 7, "weight")
    slip(batch, 8, "weight")
    batch.loc[8, "shop"] = 999
    assert errors(batch, rule) == expected
    # One missing key turns the others into floats.
    assert errors(batch.assign(shop=batch["shop"].mask(batch.index == 50)), rule) == expected
    assert not batch.set_index("shop")["length"].outliers.detect(rule).any()


def test_a_slip_is_repaired_in_a_group_of_three():
    frame = shops(400, 3)
    expected = slip(frame, 7, "weight")
    assert errors(frame, by="shop") == expected


def test_many_categories_that_each_add_something_all_predict():
    rng = np.random.default_rng(0)
    levels = rng.integers(4, size=(3000, 9))
    frame = pd.DataFrame(np.array(list("abcd"))[levels]).add_prefix("c")
    frame["y"] = 10.0 * levels.sum(axis=1) + rng.normal(0, 0.5, 3000)
    frame.loc[:19, "y"] += 25
    assert np.flatnonzero(frame.outliers.contextual("y")).tolist() == list(range(20))


def test_a_category_is_judged_beside_the_number_that_fixes_it():
    frame = pd.concat([parcels(1000, seed).add_suffix(str(seed)) for seed in range(10)], axis=1)
    wrong = {}
    for seed in range(10):
        is_long = frame[f"length{seed}"] > 50
        frame.loc[is_long, frame.columns[3 * seed : 3 * seed + 3]] *= 1.5
        frame[f"class{seed}"] = np.where(is_long, "long", "short")
        wrong[f"class{seed}"] = [row := frame[f"length{seed}"].idxmax()]
        frame.loc[row, f"class{seed}"] = "short"
    flags = frame.outliers.audit()
    assert {label: np.flatnonzero(flags[label]).tolist() for label in wrong} == wrong


def test_a_reports_strange_rows_are_those_of_ensemble():
    frame = parcels(3000).mask(np.random.default_rng(2).random((3000, 3)) < 0.05)
    frame.loc[:9, "price"] = frame.loc[:9, "length"] * np.linspace(1.5, 2.5, 10)
    scores = frame.outliers.score("ensemble")
    expected = scores[scores > 1].sort_values(ascending=False).index.tolist()
    assert len(expected) > 2
    assert frame.outliers.report("iqr").rows.index.tolist() == expected


def survey(rows=800):
    answers = np.random.default_rng(1).integers(1, 6, (rows, 60))
    return pd.DataFrame(answers).add_prefix("q").join(parcels(rows))


def test_a_wide_table_has_its_related_columns_checked():
    frame = survey()
    expected = slip(frame, 7, "weight")
    assert errors(frame) == expected
    assert "not compared with their rows" in str(frame.outliers.report())
    assert errors(frame[:50], survey().outliers.fit("audit")) == expected


def test_many_related_columns_are_all_checked_whatever_their_order():
    sets = [parcels(500, seed).add_suffix(str(seed)) for seed in range(20)]
    frame, expected = pd.concat(sets, axis=1).sample(frac=1, axis=1, random_state=0), {}
    for seed in range(20):
        expected |= slip(frame, 10 * seed, f"weight{seed}")
    assert errors(frame) == expected


def test_a_row_that_is_far_out_in_a_column_of_another_panel_is_not_repaired():
    sets = [parcels(500, seed).add_suffix(str(seed)) for seed in range(20)]
    frame = pd.concat(sets, axis=1).assign(alone=np.random.default_rng(0).normal(50, 5, 500))
    assert errors(frame) == {}
    expected = slip(frame, 7, "weight0")
    assert errors(frame) == expected
    frame.loc[7, "alone"] = 731.5
    assert errors(frame) == {}


def test_an_exchange_at_the_end_of_the_data_is_not_sure():
    rng = np.random.default_rng(0)
    bright = np.append(rng.uniform(15, 19, 2000), 13)
    stars = pd.DataFrame(bright[:, None] + [1, 0, -0.5] + rng.normal(0, 0.02, (2001, 3)))
    stars.iloc[[5, -1], [0, 1]] = stars.iloc[[5, -1], [1, 0]].to_numpy()
    assert {row for row, _ in errors(stars)} == {5}


def coded_survey(rows=1000, pairs=15):
    """Each answer is also stored under another coding."""
    answers = np.random.default_rng(0).integers(1, 6, (rows, pairs))
    recoded = pd.DataFrame(60 - 10 * answers).add_prefix("points")
    return pd.DataFrame(answers).add_prefix("q").join(recoded).join(parcels(rows))


def test_many_related_levels_are_judged_by_votes_beside_the_measurements():
    frame = coded_survey()
    expected = slip(frame, 7, "weight")
    for i in range(15):
        frame.loc[10 + i, f"q{i}"] = frame.loc[10 + i, f"q{i}"] % 5 + 1
    for rule in "audit", coded_survey().outliers.fit("audit"):
        assert errors(frame, rule) == expected
        flags = frame.outliers.detect(rule)
        assert np.flatnonzero(flags.any(axis=1)).tolist() == [7, *range(10, 25)]
        assert all(flags.loc[10 + i, [f"q{i}", f"points{i}"]].any() for i in range(15))


@pytest.mark.parametrize("wrong", [np.inf, 1e200, 500])
def test_a_far_value_among_voted_levels_is_clipped_into_its_column(wrong):
    frame = coded_survey().astype(float)
    frame.loc[3, "q0"] = wrong
    assert np.argwhere(frame.outliers.audit()).tolist() == [[3, 0]]
    assert 1 <= frame.outliers.clip("audit").loc[3, "q0"] <= 5


@pytest.mark.parametrize("items", [20, 21, 40])
def test_ratings_that_only_go_together_are_modelled_however_many(items):
    rng = np.random.default_rng(0)
    attitudes = rng.normal(3, 1.2, (2000, 4))[:, np.arange(items) % 4]
    frame = pd.DataFrame((attitudes + rng.normal(0, 0.25, attitudes.shape)).round().clip(1, 5))
    rows = frame.index[(frame.iloc[:, 2::4] == 5).all(axis=1)][:3]
    frame.loc[rows, 6] = 1
    assert np.argwhere(frame.outliers.audit()).tolist() == [[row, 6] for row in rows]

"""Sums, products, orders and running totals: what is found, blamed and put right."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pandas_outliers import OutlierWarning
from tests.support import flagged, found, read_csv, unjudged_allowed

rng = np.random.default_rng


def texts(df, **options):
    return df.outliers.relations(**options)["relation"].tolist()


def blamed(df, row, **options):
    return df.columns[df.outliers.consistency(**options).loc[row]].tolist()


def orders():
    """With refunds, and prices that span three powers of ten."""
    quantity = rng(0).integers(1, 30, 2000) * np.where(rng(1).random(2000) < 0.05, -1, 1)
    price = rng(2).lognormal(1.5, 1.2, 2000).round(2) + 0.05
    return pd.DataFrame(
        {"quantity": quantity, "unit price": price, "total": quantity * price}
    ).round(2)


def people(rows=200):
    counts = rng(0).integers(100, 900, (rows, 2))
    return pd.DataFrame(counts, columns=["men", "women"]).eval("total = men + women")


def amounts(rows=400):
    df = pd.DataFrame(rng(0).uniform(20, 900, (rows, 3)).round(2), columns=["a", "b", "c"])
    return df.assign(rate=rng(1).choice([0, 0.1, 0.15, 0.3], rows))


@pytest.mark.parametrize(
    ("formula", "decimals"),
    [
        ("a + b + c", 2),
        ("(a + b + c) / 3", 1),
        ("3 * a + b", 2),
        ("a * b", 2),
        ("2.54 * a", 4),
        ("a / 12", 3),
        ("100 * a / b", 1),
        ("10000 * a / b ** 2", 3),
        ("a / (a + b)", 4),
        ("a * b * (1 - rate)", 2),
        ("100 * a / b - 100", 1),
    ],
)
def test_a_computed_column_is_found_as_its_formula(formula, decimals):
    df = amounts()
    df["y"] = df.eval(formula).round(decimals)
    df.loc[7, "y"] = round(df.y[7] * 1.3 + 5, decimals)
    assert df.outliers.relations().iloc[:, :3].to_numpy().tolist() == [[f"y == {formula}", 400, 1]]
    assert flagged(df.outliers.consistency()) == [7]


def test_a_sum_of_thirty_terms_is_found_among_other_columns():
    df = pd.DataFrame(rng(0).poisson(rng(1).uniform(0.02, 90, 45), (6000, 45))).add_prefix("x")
    # One term is too rare for any sample.
    df["x3"] = np.where(df.index == 4321, 250, 0)
    df["total"] = df.iloc[:, :30].sum(axis=1)
    assert texts(df) == ["total == " + " + ".join(df.columns[:30])]


@pytest.mark.parametrize("seed", range(4))
def test_columns_that_only_go_together_break_nothing(seed):
    common = rng(seed).normal(size=(3000, 1))
    df = pd.DataFrame(
        np.c_[
            (50 + 3 * np.arange(6) + 10 * common + rng(seed + 9).normal(size=(3000, 6))).round(1),
            np.exp(3 + np.arange(4) + common + rng(seed + 8).normal(0, 0.25, (3000, 4))).round(),
            (3 + common + rng(seed + 7).normal(0, 0.5, (3000, 8))).round().clip(1, 5),
        ]
    )
    assert not df.outliers.consistency().any(axis=None)


def test_what_follows_from_the_others_is_not_listed():
    df = people().eval("share = men / total").eval("rest = 1 - share")
    assert len(texts(df)) == 3


def test_the_order_of_the_rows_changes_nothing():
    df = people(12_000)
    df.loc[::500, "men"] += rng(0).integers(20, 90, 24)
    shuffled = df.sample(frac=1, random_state=0)
    assert_frame_equal(shuffled.outliers.consistency().sort_index(), df.outliers.consistency())


def test_a_product_spares_the_rows_that_keep_it():
    assert orders().outliers.relations()["broken"].tolist() == [0]
    assert found(orders(), "mismatch") == []


def test_inflated_totals_break_it_and_are_left():
    df = orders()
    df.loc[:39, "total"] = (df.total[:40] * 1.2).round(2)
    assert found(df, "contradiction") == list(range(40))
    assert_frame_equal(df.outliers.clean(), df)


def test_the_reason_shows_the_arithmetic():
    df = orders()
    df.loc[3] = [3, 2.5, 9.1]
    assert df.outliers.explain("consistency")[["reason", "expected"]].to_numpy().tolist() == [
        [
            "total is 9.1, and its row breaks total == quantity * `unit price`: "
            "9.1 is not 3 * 2.5 = 7.5",
            7.5,
        ]
    ]


@pytest.mark.parametrize("dtype", ["int64", "float32", "Int64", "str"])
def test_transposed_digits_in_a_long_sum_are_put_right(dtype):
    true = pd.DataFrame(
        rng(0).poisson(rng(1).uniform(5, 900, 10), (60, 10)), columns=[*"abcdefghij"]
    )
    true["total"] = true.sum(axis=1)
    df, digits = true.copy(), str(true.total[59])
    df.loc[59, "total"] = int(digits[:2] + digits[3] + digits[2])
    assert not df.equals(true)
    assert_frame_equal(df.astype(dtype).outliers.clean(), true, check_dtype=False)


def test_clean_does_not_guess_which_cell_is_wrong():
    df = people()
    df.loc[5, "total"] += 13
    assert blamed(df, 5) == ["men", "women", "total"]
    assert found(df, "contradiction") == [5]
    assert_frame_equal(df.outliers.clean(), df)


def test_two_relations_prove_a_cell_and_its_value():
    true = people().assign(young=rng(1).integers(10, 190, 200)).eval("old = total - young")
    df = true.copy()
    df.loc[5, "total"] += 13
    assert blamed(df, 5) == ["total"]
    assert_frame_equal(df.outliers.clean(), true)


def test_a_repaired_row_has_no_other_suspects():
    df = people()
    df.loc[5, "men"] *= 10
    assert df.outliers.explain("audit")[["column", "kind"]].to_numpy().tolist() == [["men", "slip"]]


def test_a_slip_is_not_repaired_where_that_would_break_a_sum():
    height = rng(0).normal(172, 7, 400).round(1)
    df = pd.DataFrame({"height": height, "span": (height + rng(1).normal(0, 2, 400)).round(1)})
    df.loc[10, "span"] *= 10
    assert found(df, "slip") == [10]
    df["reach"] = rng(2).uniform(10, 4000, 400).round(1)
    df["both"] = (df.span + df.reach).round(1)
    assert_frame_equal(df.outliers.clean(), df)


def test_a_given_relation_objects_to_a_repair():
    height = rng(0).normal(172, 7, 400).round(1)
    df = pd.DataFrame({"height": height, "span": (height + rng(1).normal(0, 2, 400)).round(1)})
    df.loc[10] = [170.2, 1701.0]
    assert df.outliers.clean().span[10] == 170.1
    rules = ["audit", ("consistency", {"relations": "span != 170.1"})]
    assert_frame_equal(df.outliers.clean(rules), df)


def test_a_value_that_a_sum_confirms_is_no_code():
    df = pd.DataFrame(
        {"before": rng(0).integers(1000, 9000, 300), "change": rng(1).integers(0, 60, 300)}
    )
    df.loc[[4, 90], "change"] = -999
    assert df.outliers.clean().change.isna().sum() == 2
    df = df.eval("after = before + change")
    assert_frame_equal(df.outliers.clean(), df)


def test_found_relations_pass_over_codes_and_given_ones_judge_them():
    df = people()
    df.loc[[3, 50, 120], "men"] = -999
    saved = read_csv(df.outliers.relations().to_csv(index=False))
    assert saved[["rows", "broken", "codes"]].to_numpy().tolist() == [[197, 0, "men: -999.0"]]
    for rule in (
        "consistency",
        df.outliers.fit("consistency"),
        ("consistency", {"relations": saved}),
    ):
        assert flagged(df.outliers.detect(rule)) == []
    assert flagged(df.outliers.consistency(relations="total == men + women")) == [3, 50, 120]


def test_rounded_shares_add_up():
    df = pd.DataFrame((100 * rng(0).dirichlet([4, 3, 2, 1], 400)).round(1), columns=list("abcd"))
    df.loc[9, "b"] += 2
    assert texts(df) == ["a + b + c + d == 100"]
    assert found(df, "contradiction") == [9]


def test_a_fee_that_the_table_does_not_list_is_no_error():
    df = pd.DataFrame(rng(0).uniform(1, 40, (3000, 3)).round(2), columns=["fare", "tip", "tolls"])
    df["total"] = (df.sum(axis=1) + 1.95 * (df.index % 150 == 0)).round(2)
    df.loc[1, "total"] += 3
    assert found(df, "contradiction") == [1]


def test_a_payment_may_differ_from_its_bill():
    df = amounts().assign(paid=lambda df: df.a)
    df.loc[[5, 70, 200], "paid"] -= [12.3, 4.5, 17.8]
    assert found(df, "contradiction") == []


def cases():
    start = pd.Timestamp("2020-02-01") + pd.to_timedelta(rng(0).integers(0, 400, 600), "D")
    days = np.r_[-3, -10, -20, -45, -90, rng(1).integers(0, 120, 595)]
    return pd.DataFrame({"opened": start, "closed": start + pd.to_timedelta(days, "D")})


@pytest.mark.parametrize("spelling", [None, "%Y-%m-%d", "%d/%m/%Y"])
def test_an_end_before_its_start(spelling):
    df = cases().apply(lambda column: column.dt.strftime(spelling)) if spelling else cases()
    assert found(df, "contradiction") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("relations", [None, "opened <= closed"])
def test_a_day_is_not_before_a_time_in_it(relations):
    df = cases()
    df["opened"] += pd.to_timedelta(rng(2).integers(1, 86_400, 600), "s")
    assert (df.opened > df.closed).sum() > 5
    assert flagged(df.outliers.consistency(relations=relations)) == [0, 1, 2, 3, 4]


def test_a_low_above_the_close():
    close = 600 * np.exp(rng(0).normal(0, 0.012, 1000).cumsum())
    low = close * (1 - rng(1).exponential(0.006, 1000))
    df = pd.DataFrame({"low": low, "close": close}).round(2)
    df.loc[[60, 140], "low"] = (df.close[[60, 140]] * 1.003).round(2)
    assert found(df, "contradiction") == [60, 140]


def counts():
    days = pd.date_range("2021-03-01", periods=90)
    df = pd.DataFrame({"date": days, "cases": rng(0).poisson(2, 90).cumsum()})
    df.loc[40, "cases"] = df.cases[39] + 14
    return df


def test_a_running_total_blames_the_day_that_is_too_high():
    df = counts()
    assert flagged(df.outliers.audit()) == [40]
    assert flagged(df[::-1].outliers.consistency()) == [49]
    both = pd.concat([df.assign(land="A"), df.assign(land="B")], ignore_index=True)
    assert flagged(both.outliers.consistency(by="land")) == [40, 130]
    assert texts(df.drop(columns="date")) == []


def test_a_counter_that_starts_again_is_no_running_total():
    df = counts()
    df["cases"] = rng(0).poisson(2, (2, 45)).cumsum(axis=1).ravel()
    assert texts(df) == []


def test_a_fitted_rule_says_that_it_leaves_out_running_totals():
    with pytest.warns(OutlierWarning, match=r"leaves out 'rising\(cases\)'"):
        fitted = counts().outliers.fit("consistency")
    assert flagged(counts().outliers.detect(fitted)) == []
    assert "rising(cases)" in repr(counts().outliers.report(fitted))


@pytest.mark.parametrize("rule", ["consistency", "audit"])
def test_a_fitted_rule_judges_one_row_and_names_what_it_cannot(rule):
    fitted = people().outliers.fit(rule)
    new = pd.DataFrame({"men": [412, 412], "women": [375, 375], "total": [787, 878]})
    assert [flagged(new[i : i + 1].outliers.detect(fitted)) for i in (0, 1)] == [[], [0]]
    with unjudged_allowed():
        assert "went unjudged" in repr(new.drop(columns="men").outliers.report(fitted))


def test_an_excluded_column_is_in_no_relation():
    df = people()
    df.loc[5, "total"] += 13
    assert texts(df, exclude="men") == []
    for rule in people().outliers.fit("consistency"), ("consistency", {"relations": "men < 0"}):
        with pytest.warns(OutlierWarning, match="absent or excluded"):
            assert flagged(df.outliers.detect(rule, exclude="men")) == []


def test_the_report_names_the_limit_on_wide_tables():
    df = pd.DataFrame(rng(0).integers(0, 900, (100, 64))).add_prefix("x").eval("y = x62 + x63")
    assert "first 60 of the 65 columns" in repr(df.outliers.report())
    assert texts(df, columns=df.columns[30:]) == ["y == x62 + x63"]


@pytest.mark.parametrize("label", ["id", "person"])
@pytest.mark.parametrize("as_key", [int, "P{}".format])
def test_a_person_keeps_their_sex(label, as_key):
    person = np.arange(1800) // 6
    sex, weight = rng(0).choice(["f", "m"], 300)[person], rng(1).normal(70, 9, 1800).round()
    df = pd.DataFrame({label: map(as_key, person), "sex": sex, "weight": weight})
    flipped = list(range(2, 1800, 90))
    df.loc[flipped, "sex"] = df.sex[flipped].map({"f": "m", "m": "f"})
    assert flagged(df.outliers.audit().sex) == flagged(df.outliers.contextual().sex) == flipped


def invoices():
    df = orders().abs()[:400].rename(columns={"unit price": "price", "total": "net"})
    return df.eval("vat = 0.2 * net").round(2).eval("gross = net + vat").round(2)


@pytest.mark.parametrize("fee", [4.95, 90, -4.5])
def test_a_rare_fee_is_not_erased_even_by_a_fitted_audit(fee):
    df = invoices()
    df.loc[[5, 50, 99], "gross"] += fee
    assert_frame_equal(df.outliers.clean(), df)
    if fee == 4.95:
        df["gross"] += fee
        assert_frame_equal(df.outliers.clean(invoices().outliers.fit("audit")), df)


def test_a_cancelled_invoice_stays_at_zero():
    df = invoices().assign(young=lambda df: df.quantity / 4).eval("old = gross - young")
    df.loc[[5, 50, 99], "gross"] = 0
    assert (df.outliers.clean().gross[[5, 50, 99]].fillna(0) == 0).all()


@pytest.mark.parametrize(("usual", "rare"), [(1, 100), ("each", "per 100")])
def test_a_price_per_hundred_is_no_slip(usual, rare):
    df = invoices().assign(per=usual)
    df.loc[[5, 50, 99], "per"] = rare
    df.loc[[5, 50, 99], "quantity"] *= 100
    assert_frame_equal(df.outliers.clean(), df)
    assert (df.drop(columns="per").outliers.clean().quantity < 30).all()


def test_rounding_that_few_rows_need_is_allowed():
    df = invoices()[["quantity", "price"]].assign(rate=0.0)
    df.loc[[5, 50, 99], "rate"] = [0.1, 0.25, 0.15]
    df["net"] = df.eval("quantity * price * (1 - rate)").round(2)
    noisy = people().div(10).astype("float32").map(lambda x: float(f"{x:.7g}"))
    assert "is not" not in "".join(noisy.outliers.explain("audit").reason)
    relation = df.outliers.relations().iloc[0]
    assert relation.broken == (0 if "rate" in relation.relation else 3)


def test_several_fees_are_known():
    df = people(3000)
    df["total"] += np.select([df.index % 4 == 0, df.index % 301 == 1], [25, 195])
    assert df.outliers.relations()[["broken", "offsets"]].to_numpy().tolist() == [[0, "25; 195"]]


def test_a_repair_clears_only_the_suspects_of_its_own_relations():
    df = pd.concat([people(), people()[::-1].reset_index(drop=True).add_prefix("other_")], axis=1)
    df.loc[8, "total"] += 1
    df.loc[8, "other_men"] *= 10
    assert sorted(df.outliers.explain("audit")["kind"]) == ["contradiction"] * 3 + ["slip"]


@pytest.mark.parametrize("other", ["total != 961", "rising(men)"])
def test_a_proved_repair_may_not_break_another_rule(other):
    df = people().assign(men=np.arange(200) * 3 + 300).eval("total = men + women")
    if other == "rising(men)":
        df.loc[60, "total"] = 840 + df.women[60]
    else:
        df.loc[60, ["women", "total"]] = [481, 916]
    assert not df.outliers.clean("consistency", relations="total == men + women").equals(df)
    rules = [("consistency", {"relations": each}) for each in ("total == men + women", other)]
    assert_frame_equal(df.outliers.clean(rules), df)
    assert "but that would break" in "".join(df.outliers.explain(rules).reason)


def test_a_dip_does_not_hide_a_steady_meter():
    df = pd.Series(rng(0).integers(5, 20, 400).cumsum(), pd.date_range("2024", periods=400))
    df.iloc[200] -= 40
    assert flagged(df.outliers.consistency()) == [200]


def test_a_fitted_model_needs_no_identifier():
    df = amounts(600).assign(patient_id=np.arange(600) // 6)
    assert (
        flagged(df.drop(columns="patient_id").outliers.detect(df.outliers.fit("contextual"))) == []
    )


def test_an_equation_that_any_value_fits_vouches_for_none():
    rng = np.random.default_rng(2)
    grade = rng.integers(1, 6, 1000)
    points = np.array([0, 3, 7, 8, 15, 19])[grade]
    frame = pd.DataFrame({"grade": grade, "points": points, "pay": rng.normal(100 * grade, 20)})
    wrong = sorted(np.unique(grade, return_index=True)[1])
    frame.loc[wrong, "grade"] = (grade[wrong] + 1) % 5 + 1
    assert np.argwhere(frame.round(2).outliers.audit()).tolist() == [[row, 0] for row in wrong]

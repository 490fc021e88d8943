import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from pandas_outliers import OutlierWarning
from tests.regression_data import line, on_dask, sales
from tests.support import assert_close, flagged


@pytest.fixture
def houses():
    return sales()


@pytest.fixture
def mixed():
    return line(90).assign(
        o=pd.Categorical(["lo", "mid", "hi"] * 30, ["lo", "mid", "hi"], ordered=True),
        t=pd.date_range("2024", periods=90),
        b=np.arange(90) % 4 == 0,
        word=["ab", "cd", "ax", "cx", "ay"] * 18,
        small=np.arange(90, dtype="int8"),
    )


def cooks(formula, frame):
    return smf.ols(formula, frame).fit().get_influence().cooks_distance[0]


@pytest.mark.parametrize(
    "formula",
    [
        "price ~ area + zone + kind",
        "np.log(price) ~ area + C(zone) + C(rooms)",
        "price ~ area * kind + I(area ** 2) + zone",
        "price ~ C(rooms):area + np.sqrt(area)",
        "price ~ zone",
        "Q('price') ~ Q('area') + C(Q('zone'))",
    ],
)
@pytest.mark.parametrize("nullable", [False, True])
def test_formulas_match_statsmodels(houses, formula, nullable):
    fit = smf.ols(formula, houses).fit()
    theirs = fit.get_influence()
    data = houses.convert_dtypes(dtype_backend="pyarrow") if nullable else houses
    ours = data.outliers.influence(formula=formula).dropna()
    assert ours.index.equals(fit.resid.index)
    assert_close(ours["fitted"], fit.fittedvalues)
    assert_close(ours["leverage"], theirs.hat_matrix_diag)
    assert_close(ours[["cooks", "cooks_p"]], np.transpose(theirs.cooks_distance))


def test_column_labels_are_never_code(houses):
    odd = houses.rename(columns={"area": "1/0) + `x", "zone": "C(zone"})
    ours = odd.outliers.score("cooks", ["1/0) + `x", "C(zone", "kind"], y="price")
    assert_close(ours, houses.outliers.score("cooks", formula="price ~ area + zone + kind"))
    spaced = houses.rename(columns={"area": "floor area", "price": "sale.price"})
    assert_close(
        spaced.outliers.score("cooks", formula="np.log(`sale.price`) ~ np.log(`floor area`)"),
        houses.outliers.score("cooks", formula="np.log(price) ~ np.log(area)"),
    )


@pytest.mark.parametrize("formula", ["np.log(rooms - 1) ~ area", "price ~ np.sqrt(area - 50)"])
def test_a_value_outside_a_terms_domain_is_an_error(houses, formula):
    with pytest.raises(ValueError, match="is not finite in"):
        houses.outliers.drop("studentized", formula=formula)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("y ~ x + I(o > 'mid')", None),
        ("y ~ x + C(t.dt.month)", None),
        ("y ~ x + I(~b)", None),
        ("y ~ I((x > 0).astype(float))", None),
        ("y ~ x + word.str.get(0)", None),
        ("y ~ x:o + o:word", None),
        ("y ~ (x + z + o)**2 - x:z", None),
        ("y ~ x + C(o, contr.sum)", "y ~ x + C(o, Sum)"),
        ("y ~ . - t - word", "y ~ x + z + o + b + small"),
        ("y ~ I(small**2)", "y ~ I(small.astype(float)**2)"),
        ("y ~ t * o", "y ~ small * o"),
        ("y ~ I(t - t.min())", "y ~ small"),
    ],
)
def test_terms_see_the_columns_as_they_are(mixed, ours, theirs):
    expected = cooks(theirs or ours, mixed)
    assert_close(mixed.outliers.score("cooks", formula=ours), expected, 1e-6)
    nullable = mixed.convert_dtypes(dtype_backend="pyarrow")
    assert_close(nullable.outliers.score("cooks", formula=ours), expected, 1e-6)


@pytest.mark.parametrize("term", ["I((x - x.mean())**2)", "bs(x, df=5)", "I(x > x.median())"])
def test_a_term_is_computed_within_its_group(term):
    frame = line(120).assign(g=["a", "b"] * 60)
    frame["x"] += 30 * (frame["g"] == "b")
    scores = frame.outliers.score("cooks", formula=f"y ~ {term}", by="g")
    for _, group in frame.groupby("g"):
        assert_close(scores[group.index], cooks(f"y ~ {term}", group))


def test_a_term_sees_rows_that_lack_another_column():
    frame, formula = line(), "y ~ I((x - x.mean())**2)"
    frame.loc[frame["x"] > 1.7, "y"] = np.nan
    assert_close(frame.outliers.score("cooks", formula=formula).dropna(), cooks(formula, frame))


def test_a_fitted_term_keeps_what_its_group_learned():
    frame = line(120).assign(g=["a", "b"] * 60)
    frame["x"] += 30 * (frame["g"] == "b")
    rule = frame.outliers.fit("residuals", formula="y ~ bs(x, df=5)", by="g")
    theirs = smf.ols("y ~ bs(x, df=5)", frame[1::2]).fit()
    assert_close(frame[1:7:2].outliers.score(rule), np.abs(theirs.resid_pearson[:3]))


def test_a_group_too_plain_for_a_term_goes_unjudged():
    frame = line().assign(g=["a"] * 90 + ["b"] * 10)
    frame.loc[90:, "x"] = 1.0
    with pytest.warns(OutlierWarning, match="10 of 100"):
        frame.outliers.cooks(formula="y ~ scale(x)", by="g")
    with pytest.raises(ValueError, match="not finite"):
        frame.outliers.cooks(formula="y ~ np.log(x)", by="g")


@pytest.mark.parametrize("term", ["C(t.dt.month)", "x:C(t.dt.month)"])
def test_an_unseen_level_goes_unjudged(mixed, term):
    rule = mixed[:60].outliers.fit("residuals", formula=f"y ~ {term}")
    with pytest.warns(OutlierWarning, match="30 of 90"):
        assert flagged(mixed.outliers.score(rule).isna()) == list(range(60, 90))


@pytest.mark.parametrize("term", ["I(x > x.median())", "x.clip(upper=x.quantile(0.9))", "x.rank()"])
def test_terms_that_compare_rows_are_not_fitted(term):
    with pytest.raises(ValueError, match="depend on the other rows"):
        line().outliers.fit("residuals", formula=f"y ~ {term}")
    with pytest.raises(NotImplementedError, match="each row alone"):
        on_dask(line(), "cooks", formula=f"y ~ {term}")


def test_dask_finds_levels_that_the_first_rows_lack(mixed):
    model = {"formula": "y ~ x * C(t.dt.month) + I(o > 'mid') + word", "by": "b"}
    expected = mixed.outliers.score("residuals", **model)
    assert_close(on_dask(mixed, "score", "residuals", **model), expected)


def test_a_dot_leaves_out_the_response_and_the_keys():
    frame = line().assign(y=lambda df: np.exp(df["y"]), g=["a", "b"] * 50).rename(columns={"z": 0})
    assert_close(
        frame.outliers.score("cooks", formula="np.log(Q('y')) ~ .", by="g"),
        line().outliers.score("cooks", y="y", by=frame["g"]),
    )


def test_a_column_may_be_named_like_a_function():
    frame = np.exp(line()).set_axis(["C", "log", "Lot.Area"], axis=1)
    assert_close(
        frame.outliers.score("cooks", formula="log(C) ~ log(log) + np.log(Lot.Area)"),
        cooks("y ~ x + z", line()),
    )


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ a * b",
        "y ~ x:a:b",
        "y ~ C(a):C(b.str.upper())",
        "y ~ C(x.round(6)) + C(z.round(6))",
        "y ~ a:poly(x, 11)",
        "y ~ (x + z + a + b)**30",
        "y ~ " + "*".join(f"I(x + {i})" for i in range(30)),
    ],
)
def test_a_formula_too_wide_is_refused(formula):
    levels = np.random.default_rng(0).integers(200, size=(2, 12_000))
    frame = line(12_000).assign(a=[f"a{i}" for i in levels[0]], b=[f"b{i}" for i in levels[1]])
    with pytest.raises(ValueError, match="limit"):
        frame.outliers.cooks(formula=formula)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ C(o, [[1], [0], [-1]])", "contrasts of its own"),
        ("y ~ x.mean()", "one value per row"),
        ("y ~ x.sort_values()", "in their order"),
        ("y ~ np.log(word)", "cannot be evaluated"),
        ("word ~ x", "must hold numbers"),
        ("y ~ `x-z`", "no column 'x-z'"),
    ],
)
def test_refusals(mixed, formula, message):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        mixed.outliers.cooks(formula=formula)


def test_numbers_stored_as_text(mixed):
    frame = mixed.assign(shop=np.arange(90) % 4, z=mixed["z"].round(2))
    expected = cooks("y ~ z + I(z**2) + C(shop)", frame)
    text = frame.astype({"shop": str}).assign(z=frame["z"].map("{} kg".format))
    model = {"formula": "y ~ z + I(z**2) + shop"}
    assert_close(text.outliers.score("cooks", **model), expected)
    assert_close(on_dask(text, "score", "cooks", **model), expected)
    rule = text.outliers.fit("residuals", **model)
    assert_close(text[:2].outliers.score(rule), text.outliers.score("residuals", **model)[:2])


@pytest.mark.parametrize(
    ("formula", "width"), [("y ~ .", 4), ("y ~ `1`", 2), ("y ~ . - `1`", 3), ("`1` ~ .", 4)]
)
def test_a_column_labelled_1_is_no_intercept(formula, width):
    df = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 4)), columns=[0, 1, 2, "y"])
    # The leverages add up to the number of parameters.
    assert df.outliers.score("leverage", formula=formula).sum() == pytest.approx(width)


@pytest.mark.parametrize(
    ("term", "width"),
    [
        ("I(grade == '1')", 2),
        ("I(grade.isin(['1', '2']))", 2),
        ("C(grade.str[0])", 4),
        ("C(grade + '_')", 4),
        ("I(grade.astype(str) == '1')", 2),
        ("I(np.log(grade) * (grade != '4'))", 2),
        ("I(grade > 2)", 2),
        ("I(grade - grade.agg('mean'))", 2),
        ("C(n.astype(str).str[-1])", 4),
        ("version", 4),
        ("x:I(n > 2)", 3),
        ("x:is_late", 3),
        ("C(huge % 4)", 4),
    ],
)
def test_text_of_digits_is_text_beside_text(term, width):
    df = pd.DataFrame({"y": np.sin(np.arange(100)), "grade": ["1", "2", "3", "4"] * 25})
    df = df.assign(n=df.grade.astype(int), version=["1.1", "1.10", "2.0", "3.5"] * 25)
    df = df.assign(x=np.cos(np.arange(100)), is_late=df.n > 2, huge=2**60 + df.n)
    assert df.outliers.score("leverage", formula=f"y ~ {term}").sum() == pytest.approx(width)


@pytest.mark.parametrize(
    "term",
    [
        "I(x - x.min())",
        "I((x - x.mean())**2)",
        "np.log1p(x - x.min())",
        "scale(x)",
        "poly(x, 2)",
        "bs(x, df=4)",
    ],
)
def test_code_keeps_its_digits_at_a_large_offset(term):
    df = pd.DataFrame({"y": np.sin(np.arange(101)), "x": np.arange(101)})
    near, far = (df.assign(x=df.x + offset).outliers for offset in (0, 2**60))
    formula = f"y ~ {term}"
    np.testing.assert_allclose(
        *(each.score("cooks", formula=formula) for each in (far, near)), 1e-6, 1e-12
    )


@pytest.mark.parametrize(
    "term", [f"I(x - {2**60})", "I(x - 2**60)", "I(x - start)", f"I(x > {2**60 + 50_000})"]
)
def test_huge_constants_and_other_columns(term):
    steps = np.arange(101) * (1000 if ">" in term else 1)
    df = pd.DataFrame({"y": np.sin(steps), "x": 2**60 + steps, "start": 2**60 - 7})
    plain = df.assign(x=1.0 * (steps > 50_000) if ">" in term else steps)
    expected = plain.outliers.score("cooks", formula="y ~ x")
    np.testing.assert_allclose(
        df.outliers.score("cooks", formula=f"y ~ {term}"), expected, 1e-6, 1e-12
    )


@pytest.mark.parametrize("term", ["np.exp(-x / 2)", "I(x**2 + 1)", "I((x - x.mean()) ** 2)"])
def test_a_term_in_groups_is_as_in_each_group_alone(term):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 2)), columns=["x", "y"]).assign(g=np.arange(90) % 3)
    frame["x"] = (frame["x"] + frame["g"]).mask(frame.index % 11 == 0)
    with warnings.catch_warnings(action="ignore", category=OutlierWarning):
        together = frame.outliers.score("cooks", formula=f"y ~ {term}", by="g")
        alone = [x.outliers.score("cooks", formula=f"y ~ {term}") for _, x in frame.groupby("g")]
    np.testing.assert_allclose(together, pd.concat(alone).sort_index())

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from tests.support import REGRESSION_RULES, assert_close, flagged, normal, real, top


def test_tutorial_figures():
    frame = pd.DataFrame(
        {
            "x": [8, 12, 12, 13, 14, 16, 17, 22, 24, 26, 29, 30],
            "y": [41, 42, 39, 37, 35, 39, 45, 46, 39, 49, 55, 57],
        }
    )
    table = frame.outliers.influence("y")
    cooks = [0.368, 0.061, 0.001, 0.028, 0.105, 0.022, 0.017, 0, 0.343, 0, 0.150, 0.349]
    assert_close(table["cooks"], cooks, atol=5e-4)
    assert_close(table.loc[0, "cooks_p"], 0.701, atol=5e-4)
    assert_close(
        table.loc[8, ["studentized", "p", "p_bonferroni"]], [-2.7039, 0.0242, 0.2909], atol=5e-5
    )


def test_a_redundant_column_changes_nothing():
    x = np.arange(20)
    frame = pd.DataFrame({"x": x, "y": x + 0.5 - x % 2})
    frame.loc[7, "y"] = 90
    for data in (frame, frame.assign(twice=2 * x)):
        assert data.outliers.score("cooks", y="y")[7] == pytest.approx(0.568, abs=5e-4)


@pytest.mark.parametrize("rule", [rule for rule in REGRESSION_RULES if rule != "leverage"])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_an_exact_line(rule, offset):
    x = np.arange(50) * 1.1 + offset
    frame = pd.DataFrame({"x": x, "y": 0.3 * x + 0.7})
    assert not frame.outliers.detect(rule, y="y").any()
    frame.loc[20, "y"] += 1
    assert flagged(frame.outliers.detect(rule, y="y")) == [20]


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.uniform(30, 200, 300), "rooms": rng.integers(1, 5, 300)})
    frame = frame.assign(zone=rng.choice(list("abcdefg"), 300), kind=rng.choice(["x", "y"], 300))
    frame["price"] = np.exp(frame["area"] / 100 + (frame["zone"] == "a") + normal(300) / 9)
    frame.loc[3, "zone"], frame.loc[5, "area"] = None, np.nan
    return frame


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


def test_many_levels_and_many_blocks():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(normal(60_000, 2), columns=["x", "y"]).assign(
        shop=rng.integers(3000, size=60_000)
    )
    shops = frame.groupby("shop")
    x, y = (frame[name] - shops[name].transform("mean") for name in "xy")
    ours = frame.astype({"shop": str}).outliers.influence("y", ["x", "shop"])
    assert_close(ours["residual"], y - x * (x @ y) / (x @ x))
    assert_close(ours["leverage"], 1 / shops["x"].transform("size") + x**2 / (x @ x))
    with pytest.raises(ValueError, match="dummies, most of them for"):
        frame.astype({"shop": str}).assign(till=frame["shop"].astype(str)).outliers.cooks(
            "y", ["shop", "till"]
        )


def test_a_series_is_regressed_on_its_index():
    x = np.cumsum(np.arange(30))
    values = x + normal(30)
    expected = pd.DataFrame({"x": x, "y": values}).outliers.score("cooks", y="y")
    for index in (x, pd.Timestamp("2024-01-01") + pd.to_timedelta(x, unit="h")):
        assert_close(pd.Series(values, index).outliers.score("cooks"), expected, 1e-6)
    by_position = pd.Series(values, x.astype(str)).outliers.score("cooks")
    assert_close(by_position, pd.Series(values).outliers.score("cooks"))


def test_treatments_change_the_response(houses):
    houses.loc[9, "price"] = 500
    model = {"formula": "np.log(price) ~ area + zone"}
    fitted = smf.ols(model["formula"], houses).fit().fittedvalues
    repaired = houses.outliers.replace("residuals", value="expected", **model)
    assert repaired.loc[9, "price"] == pytest.approx(np.exp(fitted[9]))
    assert repaired.drop(columns="price").equals(houses.drop(columns="price"))
    clipped = houses.outliers.clip("studentized", **model)
    assert clipped.outliers.score("studentized", **model)[9] == pytest.approx(3)


def test_ames():
    ames = real("openintro/ames")
    scores = ames.outliers.score(
        "cooks", formula="np.log(price) ~ area + Overall.Qual + Year.Built"
    )
    assert sorted(top(scores, 3)) == [1498, 2180, 2181]


@pytest.mark.parametrize("wild", [1e3, 1e7, 1e12])
def test_a_wild_predictor_has_the_largest_influence(wild):
    frame = pd.DataFrame(normal(100, 2), columns=["x", "y"])
    frame.loc[7, "x"] = wild
    whole, without = (np.polyfit(data["x"], data["y"], 1) for data in (frame, frame.drop(7)))
    variance = np.sum((frame["y"] - np.polyval(whole, frame["x"])) ** 2) / 98
    by_definition = np.sum(np.polyval(whole - without, frame["x"]) ** 2) / (2 * variance)
    assert frame.outliers.score("cooks", y="y")[7] == pytest.approx(by_definition, rel=1e-6)


@pytest.mark.parametrize("formula", ["np.log(rooms - 1) ~ area", "price ~ np.sqrt(area - 50)"])
def test_a_value_outside_a_terms_domain_is_an_error(houses, formula):
    with pytest.raises(ValueError, match="is not finite in"):
        houses.outliers.drop("studentized", formula=formula)


def test_an_infinite_predictor_leaves_the_response_alone(houses):
    houses.loc[9, "area"] = np.inf
    assert houses.outliers.explain("residuals", y="price").loc[9, "column"] == "area"
    assert houses.outliers.mask("residuals", y="price").loc[9, "price"] == houses.loc[9, "price"]


def test_leverage_blames_the_unusual_predictor(houses):
    houses.loc[:2, "kind"] = "rare"
    houses.loc[9, "area"] = 900
    for model in (
        {"columns": ["rooms", "area", "zone", "kind"]},
        {"formula": "price ~ rooms + np.sqrt(area) + kind"},
    ):
        assert houses.outliers.explain("leverage", **model).loc[[0, 9], "column"].tolist() == [
            "kind",
            "area",
        ]
    fitted = houses[10:].outliers.fit("leverage", ["rooms", "area"], by="kind")
    line = houses.loc[[9]].outliers.explain(fitted).loc[9]
    assert line["expected"] == pytest.approx(
        houses[10:].groupby("kind")["area"].mean()[houses.loc[9, "kind"]]
    )

"""Slips and exchanges: the part of `audit` that restores a number."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks.tables import FAULTY_DIAMONDS
from pandas_outliers.detectors.contextual.detector import Repairs
from tests.support import normal, real


def repairs(frame, rule=None, **keywords):
    lines = frame.outliers.explain(rule or Repairs(), **keywords)
    lines = lines[lines["kind"] != "mismatch"]
    return sorted(
        zip(lines.index, lines["column"], lines["kind"], lines["suggestion"], strict=True)
    )


def people():
    height = 172 + 8 * normal(400)
    weight = 70 + 0.6 * (height - 172) + 5 * normal(400, seed=1)
    frame = pd.DataFrame({"height": height, "weight": weight}).round(1)
    frame.loc[0] = 171.3, 68.4
    return frame


def test_the_diamond_with_a_slipped_decimal_point():
    lines = real("ggplot2/diamonds").outliers.explain(Repairs())
    assert set(FAULTY_DIAMONDS) <= set(lines.index)
    line = lines.loc[[48410]].iloc[0]
    assert (line["column"], line["kind"], line["suggestion"]) == ("z", "slip", 3.18)
    assert line["reason"].startswith("z is 31.8 where the row suggests 3.1")
    assert line["reason"].endswith("; 3.18 would fit: a slipped decimal point")
    # These widths are wrong too, but no power of ten gives the 8.1 and 5.1 that fit.
    assert (lines.loc[[24067, 49189], "kind"] == "mismatch").all()


def test_exchanged_cells():
    davis = real("carData/Davis")
    assert repairs(davis) == [(11, "height", "exchange", 166), (11, "weight", "exchange", 57)]
    reasons = davis.outliers.explain(Repairs())["reason"].tolist()
    assert "weight is 166 and height is 57; each fits the other's column" in reasons


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64"])
@pytest.mark.parametrize("typed", [1713, 17130, 17.13, 1.713, -171.3])
def test_slips(typed, dtype):
    frame = people()
    frame.loc[0, "height"] = typed
    assert repairs(frame.astype(dtype)) == [(0, "height", "slip", pytest.approx(171.3))]


def test_a_lone_column_has_only_slips():
    heights = people()["height"]
    heights[[0, 1]] = 1713, 230
    assert heights.outliers.explain(Repairs())["suggestion"].to_dict() == {0: 171.3}


@pytest.mark.parametrize("typed", [0, 999, -99, 684.3, 250, np.inf, 1e160])
def test_codes_and_other_errors_are_no_slips(typed):
    frame = people()
    frame.loc[0, "weight"] = typed
    assert frame.outliers.detect(Repairs()).loc[0, "weight"]
    assert repairs(frame) == []


@pytest.mark.parametrize("extreme", [200, 300, 470, 500, 2500, 5000])
def test_a_final_zero_alone_proves_no_slip(extreme):
    assert repairs(pd.DataFrame({"age": [*range(20, 60), extreme]})) == []


def test_a_high_price_ending_in_nines_is_no_slip():
    assert repairs(pd.DataFrame({"price": [*(50 + 5 * normal(300)).round(2), 499.9]})) == []


def test_among_many_spikes_some_fit_by_chance():
    frame = people()
    frame.loc[:19, "weight"] = np.geomspace(200, 4000, 20).round()
    assert repairs(frame) == []


def test_true_extremes_are_not_repaired():
    assert repairs(real("MASS/Animals")) == []
    assert repairs(sm.datasets.statecrime.load_pandas().data) == []


@pytest.mark.parametrize("seed", range(3))
def test_long_tails_are_not_repaired(seed):
    assert repairs(pd.DataFrame(np.random.default_rng(seed).pareto(1, (500, 3)) + 10).round()) == []


def test_fitted_within_groups():
    train = pd.concat([people().assign(unit="cm"), (people() / [100, 1]).assign(unit="m")])
    fitted = pickle.loads(pickle.dumps(train.outliers.fit(Repairs(), by="unit")))
    new = pd.DataFrame({"height": [1.713, 1.713, 68.4], "weight": [68.4, 68.4, 171.3]})
    assert repairs(new.assign(unit=["m", "cm", "cm"]), fitted) == [
        (1, "height", "slip", 171.3),
        (2, "height", "exchange", 171.3),
        (2, "weight", "exchange", 68.4),
    ]


def test_true_values_that_fit_only_together_are_no_exchange():
    """Menominee County is 89% Native American and 11% white, as its own counts confirm."""
    counties = real("ggplot2/midwest")
    assert counties.outliers.clean().equals(counties)

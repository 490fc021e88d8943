"""Answers computed in R; see reference/README.md."""

import numpy as np
import pytest
from scipy import stats

from pandas_outliers.detectors.fences.classic import medcouple
from tests.support import assert_close, flagged, reference_cases, top, unjudged_allowed


def cases(method):
    return pytest.mark.parametrize(("data", "r"), reference_cases(method))


@cases("tukey")
@pytest.mark.parametrize("threshold", [1.5, 3])
def test_iqr(data, r, threshold):
    series, fences = data[r["column"]], r[f"k_{threshold}"]
    bounds = series.outliers.bounds("iqr", threshold=threshold)
    assert_close(bounds[["lower", "upper"]], [fences["lower"], fences["upper"]])
    assert flagged(series.outliers.iqr(threshold=threshold)) == fences["rows_flagged"]


@cases("mad")
def test_mad(data, r):
    series = data[r["column"]]
    scores = np.abs(np.array(r["score"], dtype=float)) * r["mad_scaled"] / r["mad_scaled_exact"]
    assert_close(series.outliers.score("mad"), scores)
    assert flagged(series.outliers.mad()) == r["rows_above_3.5"]
    assert flagged(series.outliers.mad(threshold=3)) == r["rows_above_3"]


@cases("adjbox")
def test_adjusted_boxplot(data, r):
    series, fences = data[r["column"]], r["type7"]
    assert_close(medcouple(np.sort(series.dropna().to_numpy(float))), r["medcouple"])
    bounds = series.outliers.bounds("adjusted_boxplot")
    assert_close(bounds[["lower", "upper"]], [fences["lower"], fences["upper"]])
    assert flagged(series.outliers.adjusted_boxplot()) == fences["rows_flagged"]


@cases("grubbs")
def test_grubbs(data, r):
    series, row = data[r["column"]], r["row_tested"]
    assert_close(series.outliers.score("grubbs")[row], r["statistic"])
    assert flagged(series.outliers.grubbs()) == [row] * r["rejects_two_sided"]
    for side, critical in (("both", "critical_two_sided"), ("upper", "critical_one_sided")):
        upper = series.outliers.bounds("grubbs", side=side)["upper"]
        assert_close((upper - series.mean()) / series.std(), r[critical])
    for factor, rows in ((1.01, [row]), (0.99, [])):
        assert (
            flagged(series.outliers.grubbs(side="upper", alpha=r["p_one_sided"] * factor)) == rows
        )


@cases("gesd")
def test_esd(data, r):
    series = data[r["column"]]
    assert flagged(series.outliers.esd(max_outliers=r["max_outliers"])) == r["rows_flagged"]
    assert flagged(series.outliers.esd()) == r["rows_flagged"]
    kept = series.drop(r["rows_flagged"])
    lower = series.outliers.bounds("esd", max_outliers=r["max_outliers"])["lower"]
    assert_close((kept.mean() - lower) / kept.std(), r["critical"][r["n_outliers"]])


@cases("hampel")
def test_hampel(data, r):
    series = data[r["column"]]
    for run in r["runs"]:
        options = {"window": run["window"], "floor": False}
        rows = [
            i for i in flagged(series.outliers.hampel(**options)) if i not in run["rows_not_tested"]
        ]
        assert rows == run["rows_flagged"]
        replaced = series.outliers.replace("hampel", value="expected", **options)
        assert_close(replaced[rows], run["replacement"])


@cases("tsoutliers")
def test_stl_finds_what_is_known_to_be_wrong(data, r):
    # R's smoother also flags unaltered rows, so only the real faults are compared.
    series = data[r["column"]]
    faults = {"passengers": [], "planted": r.get("rows_planted"), "price": r["rows_flagged"]}
    faults = faults[r["column"]]
    rows = flagged(series.outliers.stl(period=r["period"]))
    assert sorted(top(series.outliers.score("stl", period=r["period"]), len(faults))) == faults
    assert set(faults) <= set(rows)
    if r["period"] > 1:
        assert len(rows) <= len(faults) + 2


@cases("lof")
def test_lof(data, r):
    for run in r["runs"]:
        scale = "standard" if run["standardized"] else None
        scores = data.outliers.score(
            "lof", r["columns"], n_neighbors=run["n_neighbors"], scale=scale
        )
        assert_close(scores, run["lof"])


@cases("mahalanobis")
def test_mahalanobis(data, r):
    with unjudged_allowed():
        scores = data.outliers.score("mahalanobis", r["columns"])
        mask = data.outliers.mahalanobis(r["columns"], threshold=r["cutoff_squared"] ** 0.5)
    assert_close(scores**2, r["distance_squared"])
    assert flagged(mask) == r["rows_flagged"]


@cases("mcd")
@pytest.mark.parametrize("cutoff", ["threshold", "alpha"])
def test_robust_mahalanobis(data, r, cutoff):
    value = r["cutoff_squared"] ** 0.5 if cutoff == "threshold" else 0.025
    rows = set(flagged(data.outliers.mahalanobis(r["columns"], robust=True, **{cutoff: value})))
    assert rows >= set(r["rows_must_flag"])
    assert not rows & set(r["rows_must_not_flag"])


@cases("regression")
@pytest.mark.parametrize("by_formula", [False, True])
def test_regression(data, r, by_formula):
    model = {"y": r["response"], "columns": r["predictors"]}
    if by_formula:
        model = {"formula": f"{r['response']} ~ {' + '.join(r['predictors'])}"}
    n, p = r["n_used"], r["n_parameters"]
    r = r | {"standardized": np.array(r["residual"], dtype=float) / r["sigma"]}
    names = {
        "residual": "residual",
        "standardized": "standardized",
        "leverage": "hat",
        "studentized_internal": "studentized_internal",
        "studentized": "studentized_external",
        "cooks": "cooks_distance",
        "dffits": "dffits",
        "p": "p_unadjusted",
        "p_bonferroni": "p_bonferroni",
    }
    cutoffs = {
        "cooks": ("cooks_distance", 4 / n),
        "studentized": ("studentized_external", 3),
        "residuals": ("standardized", 3),
        "leverage": ("hat", 2 * p / n),
        "dffits": ("dffits", 2 * (p / n) ** 0.5),
    }
    with unjudged_allowed():
        table = data.outliers.influence(**model)
        for rule, (name, cutoff) in cutoffs.items():
            expected = np.abs(np.array(r[name], dtype=float)) > cutoff
            assert flagged(data.outliers.detect(rule, **model)) == flagged(expected)
        significant = data.outliers.studentized(alpha=0.05, **model)
    for ours, theirs in names.items():
        assert_close(table[ours], r[theirs])
    assert_close(table["cooks_p"], stats.f.sf(np.array(r["cooks_distance"], dtype=float), p, n - p))
    assert flagged(significant) == r["rows_bonferroni_below_0.05"]

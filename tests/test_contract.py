"""The guarantees, for every registered rule and every verb."""

import inspect
import pickle
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_index_equal

from pandas_outliers import Outliers, OutlierWarning
from pandas_outliers.detectors.base import DETECTORS
from pandas_outliers.verb import VERBS
from tests.support import (
    CELL_RULES,
    NEEDS,
    REGRESSION_RULES,
    ROW_RULES,
    TAGS,
    assert_close,
    flagged,
    unjudged_allowed,
)

WILD, GAP, ROWS = 41, 17, 120
TREATMENTS = ["clean", "mask", "clip", "replace", "ffill", "bfill", "interpolate"]
RULES = list(TAGS)
CANNOT_FIT = [name for name in RULES if not TAGS[name].can_fit]
HAS_BOUNDS = [name for name in RULES if TAGS[name].has_bounds]
# Their limits are given in the data's units.
GIVEN = [name for name in RULES if TAGS[name].kind in ("out of range", "contradiction")]
# Every rule meets every verb once. Verbs read only results, so on awkward data one detector
# stands for all whose results are alike, and the others meet these few verbs.
STAND_INS = [
    *("audit", "auto", "codes", "contextual"),
    *("flatline", "hampel", "mahalanobis", "residuals"),
]
FEW_VERBS = ["detect", "score", "replace", "explain"]

every_rule = pytest.mark.parametrize("rule", RULES)


class Ledger(pd.DataFrame):
    _metadata = ["owner"]  # noqa: RUF012

    @property
    def _constructor(self):
        return Ledger


def data():
    """Whole numbers in three related columns; `a` has a wild cell and a gap."""
    rng = np.random.default_rng(3)
    values = 10_000 + 500 * rng.normal(size=(ROWS, 1)) + 150 * rng.normal(size=(ROWS, 3))
    frame = pd.DataFrame(values.round(), columns=["a", "b", "c"])
    frame.loc[WILD, "a"], frame.loc[GAP, "a"] = 90_000, np.nan
    return frame


def with_its_fault(rule, value=90_000):
    """The wild cell starts a pattern in time, or is a code, for a rule that looks for that."""
    frame = data()
    frame.loc[WILD, "a"] = 99_999 if TAGS[rule].kind == "code" and value == 90_000 else value
    if TAGS[rule].kind == "stuck":
        frame.loc[WILD - 1 : WILD + 10, "a"] = value
    if TAGS[rule].kind == "stretch":
        frame.loc[WILD + 1 : WILD + 20, "a"] = value * (1 - data().loc[WILD + 1 :, "b"] / 1e6)
    if TAGS[rule].kind == "shift":
        frame.loc[WILD + 1 :, "a"] = value * (1 - data().loc[WILD + 1 :, "b"] / 1e6)
    return frame


def options(rule, labels=("a", "b", "c")):
    """What a rule cannot do without. Under each, the wild cell's row stands out."""
    a, b, c = labels
    if rule == "leverage":
        return {"columns": [a, b]}
    if rule == "consistency":
        return {"columns": [a, b, c], "relations": [f"0 <= `{x}` <= 20000" for x in labels]}
    if rule in REGRESSION_RULES:
        return {"y": a, "columns": [b, c]}
    return {"columns": [a, b, c]} | NEEDS.get(rule, {})


def all_verbs_of(rule):
    refused = ["clip", "bounds"] * (rule not in HAS_BOUNDS) + ["fit"] * (rule in CANNOT_FIT)
    return [verb for verb in VERBS if verb not in refused]


def verbs_of(rule):
    return [verb for verb in all_verbs_of(rule) if verb in FEW_VERBS or rule in STAND_INS]


def treatments_of(rule):
    return [verb for verb in verbs_of(rule) if verb in TREATMENTS]


def run(frame, verb, rule, labels=("a", "b", "c"), **more):
    return getattr(frame.outliers, verb)(rule, **options(rule, labels), **more)


@cache
def on_plain_data(verb, rule):
    return run(data(), verb, rule)


def rows_flagged(frame, rule, labels=("a", "b", "c"), **more):
    return run(frame, "detect", rule, labels, rows=True, **more).to_numpy()


def test_every_rule_is_a_documented_method():
    for name, owner in (DETECTORS | VERBS).items():
        parameters = inspect.signature(getattr(Outliers, name)).parameters
        shared = {"self", "rule", "options", "columns", "exclude", "by", "on"}
        assert {k: p.default for k, p in parameters.items() if k not in shared} == {
            k: default for k, default in owner.defaults().items() if k not in shared
        }
    for name in (name for name in dir(Outliers) if not name.startswith("_")):
        assert ">>>" in getattr(Outliers, name).__doc__


@every_rule
def test_the_method_is_the_rule_and_finds_the_wild_row(rule):
    frame = with_its_fault(rule)
    mask = getattr(frame.outliers, rule)(**options(rule))
    assert mask.equals(run(frame, "detect", rule))
    assert mask.to_numpy().dtype == bool
    assert mask.shape == ((ROWS, 3) if rule in CELL_RULES else (ROWS,))
    assert np.any(mask.to_numpy()[WILD])
    assert run(frame, "explain", rule).iloc[0][["column", "value"]].tolist() == [
        "a",
        frame["a"][WILD],
    ]
    assert run(frame, "explain", rule).index[0] == WILD


@every_rule
def test_the_input_never_changes(rule):
    frame = data().assign(d=1.0)
    for verb in all_verbs_of(rule):
        result = run(frame, verb, rule)
        if verb in (*TREATMENTS, "drop", "flag"):
            result.iloc[:, :4] = -1.0
        if isinstance(result, pd.DataFrame | pd.Series):
            result.index.name = "renamed"
        assert_frame_equal(frame, data().assign(d=1.0))


@every_rule
def test_verbs_that_do_not_apply_say_so(rule):
    for verb in VERBS.keys() - all_verbs_of(rule):
        with pytest.raises(ValueError, match=f"{rule} (has no bounds|cannot be fitted)"):
            run(data(), verb, rule)


@every_rule
@pytest.mark.parametrize(
    ("index", "labels"),
    [
        (pd.Index([5, 3, 3, 1] * 30, name="key"), (2, 0, 1)),
        (
            pd.MultiIndex.from_product([["x", "y"], range(60, 0, -1)]),
            ("价格", "unit price", "$a_b$"),
        ),
        (pd.Index(list("abc") * 40), (("p", "a"), ("p", "b"), ("q", "c"))),
    ],
)
def test_any_labels_come_back(rule, index, labels):
    frame = Ledger(data().to_numpy(), index=index, columns=pd.Index(labels))
    frame.attrs, frame.owner = {"unit": "kg"}, "me"
    for verb in verbs_of(rule):
        if verb == "plot" and "价格" in labels:
            continue  # Matplotlib's default font has no Chinese.
        result = run(frame, verb, rule, labels)
        if verb in (*TREATMENTS, "drop", "flag", "detect", "score"):
            plain = on_plain_data(verb, rule)
            np.testing.assert_array_equal(result.to_numpy(float), plain.to_numpy(float))
            assert_index_equal(result.index, index[plain.index])
            assert result.attrs == {"unit": "kg"}
        if verb in (*TREATMENTS, "drop"):
            assert_index_equal(result.columns, frame.columns)
            assert (type(result), result.owner) == (Ledger, "me")


@every_rule
def test_duplicate_column_labels_are_an_error(rule):
    with pytest.raises(ValueError, match="duplicate column label 'a'"):
        rows_flagged(data()[["a", "b", "c", "a"]], rule)


@every_rule
def test_a_missing_cell_is_never_flagged_or_filled(rule):
    judges_the_rest = rule in CELL_RULES or TAGS[rule].takes_missing
    scores = run(data(), "score", rule)
    if rule in CELL_RULES:
        assert np.isnan(scores.loc[GAP, "a"])
    assert scores.notna().to_numpy()[GAP].any() == judges_the_rest
    assert GAP in run(data(), "drop", rule).index
    for verb in treatments_of(rule):
        assert np.isnan(run(data(), verb, rule).loc[GAP, "a"])


@every_rule
def test_infinity_is_flagged_and_enters_no_statistic(rule):
    infinite, missing = data(), data()
    infinite.loc[[60, 90], "a"], missing.loc[[60, 90], "a"] = [np.inf, -np.inf], np.nan
    assert rows_flagged(infinite, rule)[[60, 90]].all()
    if rule not in CELL_RULES:
        missing.loc[[60, 90]] = np.nan
    others = [run(frame, "score", rule).drop([60, 90]) for frame in (infinite, missing)]
    assert_close(*others)
    for verb in verbs_of(rule):
        # Infinity may be a true result, such as a ratio to zero, so clean leaves it.
        if verb in TREATMENTS and verb != "clean":
            assert not np.isinf(run(infinite, verb, rule).to_numpy()).any()
        else:
            run(infinite, verb, rule)


@every_rule
@pytest.mark.parametrize(
    "dtype", ["float32", "Float64", "Int64", "double[pyarrow]", "int32[pyarrow]", "object"]
)
def test_dtypes_agree_and_unflagged_cells_stay(rule, dtype):
    frame = data().astype(dtype).assign(note="text", count=np.int8(3))
    mask = run(frame, "detect", rule)
    np.testing.assert_array_equal(flagged(mask), flagged(on_plain_data("detect", rule)))
    for verb in treatments_of(rule):
        result, plain = run(frame, verb, rule), on_plain_data(verb, rule)
        assert_frame_equal(result[["note", "count"]], frame[["note", "count"]])
        for name in "abc":
            flags = mask[name] if rule in CELL_RULES else mask
            assert type(result[name].dtype) is type(frame[name].dtype) or "Int" in dtype
            assert result[name][~flags].dropna().tolist() == frame[name][~flags].dropna().tolist()
            assert flags.any() or result[name].dtype == frame[name].dtype
            assert_close(result[name], plain[name], rtol=1e-6, atol=verb == "clip")


@every_rule
def test_decimals_count_as_numbers(rule):
    decimals = data().map(Decimal, na_action="ignore")
    np.testing.assert_array_equal(rows_flagged(decimals, rule), rows_flagged(data(), rule))
    assert isinstance(run(decimals, "replace", rule).loc[WILD, "a"], Decimal)


@pytest.mark.parametrize("rule", [name for name in CELL_RULES if name not in GIVEN])
@pytest.mark.parametrize("start", [pd.Timedelta(0), pd.Timestamp("2024-03-31", tz="Europe/Oslo")])
def test_column_rules_take_times(rule, start):
    times = data().apply(lambda column: start + pd.to_timedelta(column, unit="s"))
    assert run(times, "detect", rule).equals(run(data(), "detect", rule))
    if rule in HAS_BOUNDS:
        assert isinstance(run(times, "bounds", rule)["upper"].iloc[0], type(start))
    for verb in verbs_of(rule):
        result = run(times, verb, rule)
        if verb in TREATMENTS:
            assert result.dtypes.equals(times.dtypes)
            assert_close(
                (result["a"] - start).dt.total_seconds(), run(data(), verb, rule)["a"], atol=1
            )


@pytest.mark.parametrize("rule", [name for name in RULES if name not in GIVEN])
def test_units_and_offsets_change_no_flag(rule):
    converted = data() * [1e-7, 1e5, 1.8] + [3, -1e12, 32]
    assert run(converted, "detect", rule).equals(run(data(), "detect", rule))
    assert run(data(), "score", rule).equals(run(data(), "score", rule))


@pytest.mark.parametrize("rule", [name for name in RULES if name not in GIVEN])
def test_constant_data_and_rounding_noise_are_not_flagged(rule):
    frame = pd.DataFrame(0.3, index=range(50), columns=["a", "b", "c"])
    assert not rows_flagged(frame, rule).any()
    frame.iloc[7] = 0.1 + 0.2
    assert not rows_flagged(frame, rule).any()


@every_rule
@pytest.mark.parametrize("case", ["empty", "empty groups", "all missing", "one row", "lone groups"])
def test_nothing_to_judge_gives_no_flags(rule, case):
    frame, more = {
        "empty": (data().iloc[:0], {}),
        "empty groups": (data().iloc[:0].assign(g=0), {"by": "g"}),
        "all missing": (data() * np.nan, {}),
        "one row": (data().iloc[:1], {}),
        "lone groups": (data().iloc[:5].assign(g=range(5)), {"by": "g"}),
    }[case]
    with unjudged_allowed():
        assert not rows_flagged(frame, rule, **more).any()
        for verb in verbs_of(rule):
            result = run(frame, verb, rule, **more)
            if verb in (*TREATMENTS, "drop"):
                assert_frame_equal(result, frame)


@every_rule
def test_groups_are_judged_and_filled_apart(rule):
    other = data()[::-1].reset_index(drop=True) / 8
    both = pd.concat([data().assign(g="x"), other.assign(g=None)]).sort_index(kind="stable")
    for verb in ["detect", "score", *treatments_of(rule)]:
        result = run(both, verb, rule, by="g")
        result = result[["a", "b", "c"]] if result.ndim == 2 else result
        assert_close(result.iloc[::2], run(data(), verb, rule))
        assert_close(result.iloc[1::2], run(other, verb, rule))


@pytest.mark.parametrize("rule", [name for name in RULES if name not in GIVEN])
def test_many_unjudged_rows_give_one_warning(rule):
    frame = with_its_fault(rule).assign(g=np.maximum(np.arange(ROWS), 99))
    with pytest.warns(OutlierWarning) as caught:
        assert rows_flagged(frame, rule, by="g")[WILD]
    assert len(caught) == 1
    assert caught[0].filename == __file__


@every_rule
def test_errors_name_the_cause(rule):
    frame = data()
    with pytest.raises(TypeError, match=r"no option 'exclued'\. Did you mean 'exclude'"):
        getattr(frame.outliers, rule)(**options(rule), exclued="c")
    with pytest.raises(ValueError, match=f"Did you mean '{rule}'"):
        frame.outliers.drop(rule + "x")
    with pytest.raises(KeyError, match=r"no column 'A'\. Did you mean 'a'"):
        rows_flagged(frame, rule, ("A", "b", "c"))
    if rule != "leverage" and not TAGS[rule].takes_any_column:
        with pytest.raises(TypeError, match=r"'a' holds .* not numbers"):
            rows_flagged(frame.assign(a="text"), rule)
    assert_frame_equal(frame, data())


@pytest.mark.parametrize("rule", [name for name in RULES if name not in CANNOT_FIT])
def test_a_fitted_rule_ignores_the_batch(rule):
    fitted = pickle.loads(pickle.dumps(run(data().drop(WILD), "fit", rule)))
    assert rule in repr(fitted)
    new = data().iloc[WILD - 3 : WILD + 3][["c", "a", "b"]] + 0.5
    if TAGS[rule].kind == "code":
        new.loc[WILD, "a"] = 99_999
    assert new.outliers.detect(fitted, rows=True)[WILD]
    for verb in ["detect", "score", "mask", "replace", *["clip"] * (rule in HAS_BOUNDS)]:
        one_by_one = [getattr(new.loc[[i]].outliers, verb)(fitted) for i in new.index]
        assert_close(pd.concat(one_by_one), getattr(new.outliers, verb)(fitted))
    for verb in verbs_of(rule):
        getattr(new.outliers, verb)(fitted)


@pytest.mark.parametrize("rule", ROW_RULES)
def test_row_options(rule):
    frame = data()
    assert frame.outliers.detect(rule, contamination=0.1).sum() == 12
    scores = frame.outliers.score(rule)
    assert (
        frame.outliers.detect(rule, threshold=scores.median()).sum()
        == (scores > scores.median()).sum()
    )
    assert frame.outliers.score(rule, missing="impute").notna().all()
    with pytest.raises(ValueError, match="both set the cutoff"):
        frame.outliers.detect(rule, threshold=2, contamination=0.1)
    with pytest.raises(ValueError, match="does not say which cell"):
        frame.outliers.mask(rule)


@pytest.mark.parametrize("rule", [name for name in RULES if "side" in DETECTORS[name].defaults()])
def test_column_options(rule):
    frame = data()
    frame.loc[80, "a"] = 1

    def low_and_high(**more):
        return run(frame, "detect", rule, **more).loc[[80, WILD], "a"].tolist()

    assert low_and_high(side="upper") == [False, True]
    assert not low_and_high(side="lower")[1]
    assert low_and_high(min_deviation=20_000) == [False, True]
    assert low_and_high(min_deviation=1e6) == [False, False]
    for name, forward in {"log": np.log, "log1p": np.log1p, "sqrt": np.sqrt}.items():
        assert run(frame, "detect", rule, transform=name).equals(
            run(forward(frame), "detect", rule)
        )
        assert_close(
            forward(run(frame, "clip", rule, transform=name)), run(forward(frame), "clip", rule)
        )
    with pytest.raises(ValueError, match="'log' needs values above 0, but 'a'"):
        run(frame - 1, "detect", rule, transform="log")


@pytest.mark.parametrize("rule", [*(n for n in CELL_RULES if n != "contextual"), *ROW_RULES])
def test_a_series_gives_a_series(rule):
    series = data()["a"].rename("price")
    keywords = {key: value for key, value in options(rule).items() if key != "columns"}
    keywords |= {"relations": "price <= 20000"} if rule == "consistency" else {}
    for verb in verbs_of(rule):
        result = getattr(series.outliers, verb)(rule, **keywords)
        if verb in (*TREATMENTS, "drop", "detect", "score"):
            assert result.name == "price"
            in_frame = getattr(series.to_frame().outliers, verb)(rule, "price", **keywords)
            assert_close(result, in_frame)


@pytest.mark.parametrize("rule", ["auto", "iqr", "contextual", "knn", "residuals"])
@pytest.mark.parametrize("offset", [17 * 10**11, 17 * 10**14])
@pytest.mark.parametrize(
    "dtypes", [("Int64", "float64"), ("float64", "Int64"), ("Int64", "object")]
)
def test_a_rule_fitted_on_one_dtype_treats_another(rule, offset, dtypes):
    train, test = ((data() + offset).astype("Int64").astype(dtype) for dtype in dtypes)
    for verb in treatments_of(rule):
        treated = getattr(test.outliers, verb)(run(train, "fit", rule))
        assert_close(treated.loc[WILD, "a"] - offset, run(data(), verb, rule).loc[WILD, "a"], 0.05)


@every_rule
@pytest.mark.parametrize("value", [1e160, -np.finfo(float).max])
def test_one_huge_cell_costs_one_row(rule, value):
    huge, large = with_its_fault(rule, value), with_its_fault(rule, np.sign(value) * 1e8)
    assert rows_flagged(huge, rule)[WILD]
    assert rows_flagged(huge, rule).sum() <= rows_flagged(large, rule).sum() + 1
    assert run(huge, "explain", rule).iloc[0][["column", "value"]].tolist() == ["a", value]
    assert np.isfinite(run(huge, "replace", rule).loc[WILD, "a"])
    if rule in STAND_INS:
        np.ravel(run(huge, "plot", rule))[0].figure.canvas.draw()


@pytest.mark.parametrize("rule", [name for name in RULES if name not in GIVEN])
@pytest.mark.parametrize("far", ["integers", "nanoseconds"])
def test_a_huge_offset_hides_nothing(rule, far):
    near = (data().fillna(10_000) // 50).astype("int64")
    start = pd.Timestamp("2024-06-30 23:59").as_unit("ns")
    in_time = near.apply(lambda column: start + pd.to_timedelta(column, "ns"))
    shifted = near + 2**60 if far == "integers" else in_time
    np.testing.assert_array_equal(rows_flagged(shifted, rule), rows_flagged(near, rule))

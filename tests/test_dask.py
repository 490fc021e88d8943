"""Dask gives pandas' results, however the data is partitioned."""

from itertools import product

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal, assert_series_equal

import pandas_outliers.dask  # noqa: F401
from pandas_outliers import OutlierWarning
from pandas_outliers.dask import reducer
from tests.support import TAGS, B, normal, unjudged_allowed

FENCES = {
    **{rule: {} for rule, tags in TAGS.items() if tags.learns_from == "quantiles"},
    "limits": {"upper": {"a": 2, "count": 8}},
}
MODELS = {
    "mahalanobis": {"columns": ["a", "b", "count"], "alpha": 0.02},
    **{rule: {"y": "a", "columns": ["b", "city"]} for rule in ("cooks", "residuals", "leverage")},
    "studentized": {"formula": "a ~ b * city + np.log1p(count)", "alpha": 0.1},
    "dffits": {"y": "count"},
}
VERBS = ["detect", "score", "bounds", "flag", "drop", "mask", "clip", "replace", "summary"]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    # Few edges make small data take several passes, as large data does.
    monkeypatch.setattr(reducer, "_EDGES_PER_PASS", 2000)
    with dask.config.set({"scheduler": "sync", "dataframe.convert-string": False}):
        yield


def table(n=600):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": np.sort(rng.standard_t(3, n)), "b": rng.lognormal(size=n)})
    frame = frame.assign(
        count=rng.poisson(3, n),
        sparse=rng.exponential(size=n) * (rng.random(n) < 0.1),
        dummy=(np.arange(n) > 500) * 1,
        user_id=np.arange(n) ** 3,
        wait=pd.to_timedelta(rng.exponential(100, n).round(), unit="s"),
        city=np.where(np.arange(n) < 90, "Oslo", rng.choice(["Rome", "Lima"], n)),
        shop=rng.choice([1, 2, np.nan], n),
    )
    frame.loc[[5, 300], "b"], frame.loc[[7, 400], "count"] = np.nan, 90
    return frame


def split(data, cuts=(0, 0, 1, 80, 80, 450)):
    """In uneven partitions, some of them empty."""
    parts = [data.iloc[start:end] for start, end in zip((0, *cuts), (*cuts, None), strict=True)]
    return dd.from_delayed([dask.delayed(part) for part in parts], meta=data.iloc[:0])


def assert_same(lazy, expected):
    check = assert_frame_equal if expected.ndim == 2 else assert_series_equal
    check(lazy.compute(), expected, rtol=1e-8)


def check_verb(data, verb, *arguments, **options):
    try:
        expected = getattr(data.outliers, verb)(*arguments, **options)
    except ValueError as error:
        with pytest.raises(ValueError, match=str(error)[:20]):
            getattr(split(data).outliers, verb)(*arguments, **options)
    else:
        assert_same(getattr(split(data).outliers, verb)(*arguments, **options), expected)


@pytest.mark.parametrize(
    ("rule", "verb"),
    [
        *product(FENCES | MODELS, ["score", "drop"]),
        *product(
            ["auto", "limits", "mahalanobis", "residuals"], sorted({*VERBS} - {"score", "drop"})
        ),
    ],
)
@pytest.mark.parametrize("by", [None, "shop"])
def test_every_rule_and_verb(rule, verb, by):
    with unjudged_allowed():
        check_verb(table(), verb, rule, by=by, **(FENCES | MODELS)[rule])


@pytest.mark.parametrize("rule", [*FENCES, "mahalanobis", "residuals", "leverage"])
def test_fit(rule):
    options, new = (FENCES | MODELS)[rule] | {"by": "shop"}, table()[::3]
    ours, theirs = (data.outliers.fit(rule, **options) for data in (split(table()), table()))
    for value in ("median", "mean"):
        assert_frame_equal(*(new.outliers.replace(each, value=value) for each in (ours, theirs)))


@pytest.mark.parametrize("rule", ["ensemble", "lof", "contextual", "esd"])
@pytest.mark.parametrize("verb", VERBS)
def test_any_fitted_rule(rule, verb):
    fitted = table().sample(frac=0.5, random_state=0).outliers.fit(rule, ["a", "b", "count"])
    with unjudged_allowed():
        check_verb(table(), verb, fitted)


@pytest.mark.parametrize("per_column", [dict, pd.Series])
def test_fills_named_per_column_come_from_the_whole_table(per_column):
    values = np.arange(100.0)
    values[3] = 1e4
    lazy = dd.from_pandas(pd.DataFrame({"a": values, "b": values}), npartitions=4)
    filled = lazy.outliers.replace("iqr", value=per_column({"a": "median", "b": "mean"}))
    assert filled.compute().loc[3].tolist() == pytest.approx([50, (4950 - 3) / 99])


def test_options_series_and_saved_bounds():
    data = table()
    check_verb(data["b"], "clip", "mad", transform="log", side="upper")
    check_verb(data["count"], "replace", "zscore", value="mean")
    check_verb(data["a"], "score", "cooks")
    check_verb(data, "drop", "iqr", exclude=["sparse", "b"], min_flags=2, by=["city", "shop"])
    check_verb(data, "mask", "mahalanobis", columns=["a", "b", "count"], exclude="b")
    check_verb(data.convert_dtypes(), "replace", "iqr", value=2.5, exclude="wait")
    for verb in ("replace", "bounds"):
        check_verb(data, verb, "limits", bounds=data.outliers.bounds("iqr", by="shop"))
    check_verb(data[:0], "clip", "iqr")
    check_verb(data[:0], "clip", "iqr", by="shop")


@pytest.mark.parametrize("rule", ["iqr", "mad", "auto", "zscore"])
def test_awkward_values(rule):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "wide": rng.choice([-1, 1], 600) * 10.0 ** rng.uniform(-200, 200, 600),
            "close": 1 + np.finfo(float).eps * rng.integers(0, 500, 600),
            "infinite": [*normal(598), np.inf, -np.inf],
            "empty": np.nan,
            "huge": 2**62 + np.array([*B * 29, *[11] * 19, 500]),
        }
    )
    check_verb(data, "detect", rule)
    with unjudged_allowed():  # Half of the wide column is flagged, which pandas warns of.
        check_verb(data, "mask", rule)


def test_huge_integers_in_another_partition_than_the_flag():
    series = pd.Series([-5, *range(98), 2**60 + 1])
    check_verb(series, "mask", "limits", lower=0)
    assert split(series).outliers.mask("limits", lower=0).compute().iloc[-1] == 2**60 + 1


def test_a_wild_predictor():
    data = table().assign(b=lambda df: df["b"].mask(df.index == 100, 1e12))
    check_verb(data, "score", "cooks", y="a", columns="b")


def test_nothing_is_computed_until_asked_and_passes_are_shared():
    reads = []

    def read(i):
        reads.append(i)
        return pd.DataFrame(normal(500, 6, seed=i))

    data = dd.from_map(read, range(4), meta=pd.DataFrame(normal(0, 6)))
    results = [getattr(data.outliers, verb)("zscore") for verb in VERBS]
    assert [repr(result) for result in results]
    assert not reads
    clipped = results[VERBS.index("clip")]
    assert len(clipped[0].head(3)) == 3
    assert len(clipped.compute()) == 2000
    assert reads.count(3) == 3


@pytest.mark.parametrize("rule", ["auto", "mad"])
def test_a_rules_questions_share_their_passes(rule, monkeypatch):
    monkeypatch.undo()
    reads = []

    def read(i):
        reads.append(i)
        return pd.DataFrame(np.random.default_rng(i).standard_t(3, (50_000, 4)))

    lazy = dd.from_map(read, range(4), meta=pd.DataFrame(normal(0, 4)))
    bounds = lazy.outliers.bounds(rule).compute()
    assert reads.count(3) <= 5
    assert bounds.equals(pd.concat(map(read, range(4))).outliers.bounds(rule))


def test_one_warning_for_the_whole_table():
    data = split(table().assign(b=lambda df: df["b"].mask(df.index < 100)))
    with pytest.warns(OutlierWarning, match="101 of 600 rows") as caught:
        data.outliers.mahalanobis(["a", "b"]).compute()
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda d: d.outliers.lof(), "on a sample"),
        (lambda d: d.outliers.esd(), "on a sample"),
        (lambda d: d.outliers.mahalanobis(robust=True), "on a sample"),
        (lambda d: d.outliers.zscore(window=50), "one whole series at a time"),
        (lambda d: d.outliers.interpolate(), "fits in memory"),
        (lambda d: d.outliers.plot(), "fits in memory"),
        (lambda d: d.outliers.scale(), "fits in memory"),
        (lambda d: d.outliers.drop(lambda df: df["a"] > df["a"].mean()), "one partition"),
        (lambda d: d.outliers.drop(d["a"] > 0), "one partition"),
        (lambda d: d.outliers.iqr(by=d["city"]), "assign"),
    ],
)
def test_the_rest_refuses_at_once(call, advice):
    with pytest.raises(NotImplementedError, match=advice):
        call(split(table()))


@pytest.mark.parametrize("term", ["center(b)", "I(b - b.max())"])
def test_a_formula_may_not_look_across_rows(term):
    with pytest.raises(NotImplementedError, match="each row alone"):
        split(table()).outliers.cooks(formula=f"a ~ {term}").compute()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.slow
def test_on_a_cluster_from_parquet_to_parquet(tmp_path):
    data = table()
    dd.from_pandas(data, npartitions=5).to_parquet(tmp_path / "in")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client, dask.config.set({"dataframe.convert-string": True}):
        stored = dd.read_parquet(tmp_path / "in")
        stored.outliers.clip("iqr", by="city").to_parquet(tmp_path / "out")
        scores = client.compute(stored.persist().outliers.score("cooks", "b", y="a")).result()
    clipped = (
        pd.read_parquet(tmp_path / "out").rename_axis(None).astype({"city": data["city"].dtype})
    )
    assert_frame_equal(clipped, data.outliers.clip("iqr", by="city"), check_index_type=False)
    np.testing.assert_allclose(scores, data.outliers.score("cooks", "b", y="a"))


def test_every_level_of_an_object_column_counts():
    data = table().astype({"city": object})
    check_verb(data, "score", "cooks", y="a", columns=["b", "city"])


def test_the_mean_of_huge_integers():
    series = pd.Series(2**50 + 1000 * np.arange(600))
    assert (
        split(series).outliers.summary("limits", lower=0).compute()["mean"].item()
        == 2**50 + 299_500
    )


def test_a_new_level_makes_the_declared_ones_unknown():
    data = pd.DataFrame({"c": pd.Categorical(["a", "b"] * 20 + ["x"])})
    rule = data.outliers.fit("rare", share=0.05)
    pooled = dd.from_pandas(data, 3).outliers.replace(rule, value="Other")
    assert dd.get_dummies(pooled.categorize()).compute()["c_Other"].tolist() == [0] * 40 + [1]


@pytest.mark.parametrize("last", ["$1,500.00", "call us", None])
@pytest.mark.parametrize("rule", ["iqr", "fitted on all", "fitted without the last"])
def test_clean_declares_the_dtypes_that_it_gives(last, rule, tmp_path):
    prices = [f"${1500 + 100 * v:,.2f}" for v in normal(99)]
    df = pd.DataFrame({"n": 2**60 + np.arange(100), "age": [*B * 4, *B[1:], -999], "name": "x"})
    df["price"] = pd.array([*prices, last], dtype="string")
    rule = rule if rule == "iqr" else df[: 99 + rule.endswith("all")].outliers.fit("audit")
    lazy, expected = dd.from_pandas(df, 3).outliers.clean(rule), df.outliers.clean(rule)
    assert lazy.dtypes.equals(expected.dtypes)
    assert_same(lazy, expected)
    lazy.to_parquet(tmp_path)
    assert pd.read_parquet(tmp_path).price.equals(expected.price)


@pytest.mark.parametrize(
    ("call", "needed"),
    [
        (lambda d: d.fit("iqr", columns="a"), {"a"}),
        (lambda d: d.fit("residuals", formula="a ~ b", by="city"), {"a", "b", "city"}),
        (lambda d: d.fit({"a": "mad", "b": "zscore"}), {"a", "b"}),
        (lambda d: d.iqr("a", by="shop").compute(), {"a", "shop"}),
    ],
)
def test_only_the_needed_columns_are_read(call, needed):
    df, asked = table(), set()

    def read(part, columns=None):
        asked.update(columns or df.columns)
        return df.iloc[300 * part :][:300][columns or df.columns]

    # Dask would reuse the collection of an earlier case, with its record of what was read.
    result = call(dd.from_map(read, [0, 1], meta=df.iloc[:0], label=str(id(call))).outliers)
    assert asked == needed
    assert repr(result) == repr(call(dd.from_pandas(df, 1).outliers))


def test_other_columns_are_read_where_they_decide_a_spelling():
    df = pd.DataFrame({"v": [f"1.{i:03}" for i in range(99)] + ["9.000"], "w": "0,5"})
    check_verb(df, "bounds", "iqr", columns="v")
    assert df.outliers.bounds("iqr", columns="v")["upper"].item() > 1000


def test_a_rule_fitted_on_floats_widens_integers():
    rule = pd.Series([1.0, 2, 3, 4, 6, 7]).outliers.fit("iqr")
    lazy = dd.from_pandas(pd.Series([3, 4, 100]), 2).outliers.clip(rule)
    assert (lazy.dtype, lazy.compute().tolist()) == (float, [3, 4, 10.375])

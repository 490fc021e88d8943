"""Relations that the user gives: their text, and the stored table."""

import operator
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pandas_outliers.dask  # noqa: F401
from tests.support import flagged, read_csv

rng = np.random.default_rng
SAVED = Path(__file__).parent / "saved_relations"
LABELS = {
    "a": "a",
    "größe": "größe",
    "class": "class",
    "x <= `y`; {0}": "`x <= ``y``; {0}`",
    7: "`7`",
}
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / np.where(b == 0, np.nan, b),
}


def broken(df, relations, **options):
    return flagged(df.outliers.consistency(relations=relations, **options))


def random_term(random, df, depth):
    """Its text, its values by Python's arithmetic, and how tightly it binds."""
    if not depth or random.random() < 0.2:
        if random.random() < 0.3:
            number = ["2", "0.5", "1e1", ".25", "3."][random.integers(5)]
            return number, np.full(len(df), float(number)), 4
        label = list(LABELS)[random.integers(len(LABELS))]
        return LABELS[label], df[label].to_numpy(), 4

    def operand(binding):
        text, values, own = random_term(random, df, depth - 1)
        return text if own >= binding else f"({text})", values

    sign, space = random.choice([*OPERATORS, "**", "negative"]), " " * random.integers(3)
    if sign == "negative":
        text, values = operand(2)
        return f"-{space}{text}", -values, 2
    if sign == "**":
        text, values = operand(4)
        return f"{text}{space}**{space}2", values**2, 3
    binding = int(sign in "*/")
    (left, a), (right, b) = operand(binding), operand(binding + 1)
    return f"{left}{space}{sign}{space}{right}", OPERATORS[sign](a, b), binding


@pytest.mark.parametrize("seed", range(4))
def test_random_texts_mean_what_python_would_compute(seed):
    random = rng(seed)
    df = pd.DataFrame(random.uniform(1, 3, (30, len(LABELS))), columns=list(LABELS))
    for _ in range(40):
        text, values, _ = random_term(random, df, 4)
        is_sound = np.abs(values) < 1e6
        limit = values + random.choice([-1, 1], len(df)) * (0.01 * np.abs(values) + 0.01)
        sign, holds = [("<", operator.lt), (">=", operator.ge)][random.integers(2)]
        rows = df.assign(limit=limit)[is_sound]
        assert broken(rows, f"{text} {sign} limit") == flagged(~holds(values, limit)[is_sound])


@pytest.mark.parametrize("seed", range(4))
def test_random_junk_is_judged_or_refused_by_name(seed):
    pieces = [
        *"ab()+-*/<>=!`.,@[]'\"\\\n #%&|~:;1 0e",
        "**",
        "<=",
        "==",
        "rising",
        "if",
        "not",
        "\0",
    ]
    df, random, outcomes = pd.DataFrame({"a": [1.0, 2], "b": [0, 3]}), rng(seed), set()
    for _ in range(1500):
        text = "".join(random.choice(pieces, random.integers(0, 5))) + "a < b"[: random.integers(6)]
        try:
            outcomes.add(df.outliers.consistency(relations=text).shape)
        except (ValueError, KeyError) as error:
            outcomes.add("cannot be read" in str(error) or "there is no column" in str(error))
    assert outcomes == {(2, 2), True}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.to_csv('x') == 1", "it has '.'"),
        ("@df", "it has '@'"),
        ("__import__('os') == 1", "cannot be read"),
        ("exit(a) == 1", "out of place"),
        ("a = 1", "write == for equality"),
        ("a + 1", "compares nothing"),
        ("1 < 2", "compares no column"),
        ("a > 0 and a < 5", "Give several as a list"),
        ("(" * 21 + "a" + ")" * 21 + " > 0", "nested more than 20 deep"),
        ("-" * 101 + "a > 0", "more than 100 operators"),
        ("a" * 10**7, "more than 20,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_a_relation_is_never_run_as_code(text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message) as error:
        pd.DataFrame({"a": [1]}).outliers.consistency(relations=[text])
    assert len(str(error.value)) < 400
    assert not list(tmp_path.iterdir())


def test_an_unknown_label_is_named():
    with pytest.raises(KeyError, match=r"no column 'totl'\. Did you mean 'total'"):
        pd.DataFrame({"total": [1]}).outliers.consistency(relations="totl == 1")


@pytest.mark.parametrize(
    ("relation", "rows"),
    [
        ("x <= 0.3", [2]),
        ("x < 0.3", [0, 1, 2]),
        ("x != 0.3", [0, 1]),
        ("0.2 < x <= y", [2, 4]),
        ("x / y <= 0.2", [0]),
    ],
)
def test_float_noise_is_equality_and_a_gap_is_not_judged(relation, rows):
    df = pd.DataFrame({"x": [0.3, 0.1 + 0.2, 0.4, np.nan, 0.1, 0.1], "y": [1, 2, 0, 1, 1, np.nan]})
    assert broken(df, relation) == rows


@pytest.mark.parametrize(
    ("relation", "rows", "wrong"),
    [
        ("c == a + b", [[3, 4, 7], [3, 4, 8]], [1]),
        ("c == a + b", [[0.3, 0.4, 0.8], [0.3, 0.4, 0.9]], [1]),
        ("a + b + c == 100", [[33, 33, 33], [33, 33, 30]], [1]),
        ("c == 100 * a / b", [[1, 3, 33], [1, 3, 34]], [1]),
        ("c == a * b", [[1, 2.55, 2.55], [1, 2.55, 3.06]], [1]),
    ],
)
def test_equality_allows_for_rounding_but_counts_are_exact(relation, rows, wrong):
    assert broken(pd.DataFrame(rows, columns=list("abc")), relation) == wrong


def test_the_fewest_cells_are_blamed():
    df = pd.DataFrame({"low": [12, 8], "open": [10, 9], "close": [11, 13], "high": [14, 12]})
    mask = df.outliers.consistency(relations=["low <= open <= high", "low <= close <= high"])
    assert mask.to_numpy().tolist() == [[True, False, False, False], [False, False, True, True]]


def test_times_compare_with_times_alone():
    start = pd.to_datetime(["2024-01-01", "2024-01-05"])
    df = pd.DataFrame({"start": start, "end": start[::-1], "wait": pd.to_timedelta([4, 4], "D")})
    assert broken(df, "end - start == wait") == broken(df, "start <= end") == [1]
    for relation in "end - start <= 30", "start <= n", "start + wait <= wait", "start <= zoned":
        with pytest.raises(TypeError, match="mixes"):
            broken(df.assign(n=1, zoned=start.tz_localize("UTC")), relation)
    with pytest.raises(ValueError, match="whether the day or the month"):
        broken(df.assign(end=["01/02/2024", "03/04/2024"]), "start <= end")


def test_a_filled_counter_never_falls():
    hours = pd.date_range("2023", periods=300, freq="h")
    meter = pd.Series(1000 + rng(0).uniform(0, 2, 300).cumsum(), hours, name="kwh")
    meter.iloc[100:112] = 0
    assert broken(meter, "rising(kwh)") == list(range(100, 112))
    assert meter.outliers.ffill("consistency", relations=["rising(kwh)"]).is_monotonic_increasing


def test_given_relations_stand_beside_the_audit():
    df = pd.DataFrame({"quantity": rng(0).integers(1, 30, 500), "price": rng(1).normal(50, 9, 500)})
    report = df.outliers.report(["audit", ("consistency", {"relations": ["quantity <= 28"]})])
    assert sorted(report.cells.query("kind == 'contradiction'").index) == flagged(df.quantity > 28)
    assert "quantity <= 28" in repr(report)


def rides(rows=3000):
    """With a product that is rounded, a fee that is not listed, a code and an order."""
    df = pd.DataFrame({"km": rng(0).uniform(1, 40, rows), "per km": rng(1).uniform(1, 3, rows)})
    df = df.round(2).assign(tip=rng(2).uniform(1, 9, rows).round(2))
    df["fare"] = (df.km * df["per km"]).round(2)
    df["total"] = (df.fare + df.tip + 1.95 * (df.index % 100 == 0)).round(2)
    df["start"] = pd.Timestamp("2024") + pd.to_timedelta(rng(3).integers(0, 10**7, rows), "s")
    df["end"] = df.start + pd.to_timedelta(rng(4).integers(60, 3600, rows), "s")
    df.loc[[1, 2, 3], "tip"] = -999
    return df


def new_rides():
    """Rows 0 to 2 are right, and each of the others breaks one relation."""
    return read_csv(
        "km,per km,tip,fare,total,start,end\n"
        "3.33,1.11,2.0,3.7,5.7,2024-05-01 10:00,2024-05-01 10:20\n"
        "3.33,1.11,2.0,3.7,7.65,2024-05-01 10:00,2024-05-01 10:20\n"
        "3.33,1.11,-999,3.7,5.7,2024-05-01 10:00,2024-05-01 10:20\n"
        "3.33,1.11,2.0,3.75,5.75,2024-05-01 10:00,2024-05-01 10:20\n"
        "3.33,1.11,2.0,3.7,5.71,2024-05-01 10:00,2024-05-01 10:20\n"
        "3.33,1.11,2.0,3.7,5.7,2024-05-01 10:00,2024-05-01 09:20\n"
    )


@pytest.mark.parametrize("source", ["now", "version_1.csv", "version_1.parquet"])
def test_saved_relations_judge_single_new_rows(source):
    if source == "now":
        saved = read_csv(rides().outliers.relations().to_csv())
    else:
        saved = (pd.read_csv if source.endswith("csv") else pd.read_parquet)(SAVED / source)
    new = new_rides()
    assert [i for i in new.index if broken(new.loc[[i]], saved)] == [3, 4, 5]


def test_a_saved_table_may_be_edited_but_not_garbled():
    saved = pd.read_csv(SAVED / "version_1.csv")
    longer = pd.concat([saved, pd.DataFrame({"relation": ["tip >= 0"]})]).rename(columns=str.upper)
    assert broken(new_rides(), longer) == [2, 3, 4, 5]
    with pytest.raises(ValueError, match="needs one column 'relation'"):
        broken(new_rides(), read_csv(saved.to_csv(sep="\t")))
    with pytest.raises(ValueError, match=r"rounding='fare: 0,01'.*Write it like"):
        broken(new_rides(), saved.assign(rounding="fare: 0,01"))


def test_dask_gives_what_pandas_does():
    df = rides(12_000)
    df.loc[::700, "fare"] *= 10
    ddf = dd.from_pandas(df, npartitions=5)
    given = ["fare == km * `per km`", "start <= end", "tip >= 0"]
    for rule in df.outliers.fit("consistency"), ("consistency", {"relations": given}):
        assert len(flagged(df.outliers.detect(rule))) >= 18
        assert_frame_equal(ddf.outliers.detect(rule).compute(), df.outliers.detect(rule))
        assert_frame_equal(ddf.outliers.clean(rule).compute(), df.outliers.clean(rule))
    with pytest.raises(NotImplementedError, match=r"rising\(\)"):
        ddf.outliers.consistency(relations="rising(km)")
    with pytest.raises(NotImplementedError, match="consistency with relations="):
        ddf.outliers.consistency()

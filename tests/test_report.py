"""`report`: its tables, its advice and its page."""

import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from pandas_outliers import Report
from pandas_outliers.reports.report import building
from tests.support import normal, real, shop


@pytest.fixture(scope="module")
def report():
    return shop()[0].outliers.report()


def test_findings_have_errors_first(report):
    assert isinstance(report, Report)
    fields = ["column", "kind", "count", "share", "example", "advice", "grade"]
    assert list(report.findings) == fields
    assert report.findings["grade"].tolist() == ["error"] * 6 + ["unusual"]
    assert report.findings.iloc[:, :4].to_numpy().tolist() == [
        ["age", "code", 3, 3 / 400],
        ["price", "code", 1, 1 / 400],
        ["weight", "slip", 1, 1 / 400],
        ["height", "exchange", 1, 1 / 400],
        ["weight", "exchange", 1, 1 / 400],
        ["city", "typo", 1, 1 / 400],
        ["price", "extreme", 1, 1 / 400],
    ]
    assert report.cells.equals(shop()[0].outliers.explain("audit"))
    assert {10, 20} <= set(report.rows.index)
    assert "8 cells in 5 columns are surely wrong" in str(report)
    assert "Numbers are stored as text in price" in str(report)


@pytest.mark.parametrize("labels", [None, ["it's", 'a "b"\\', 7, pd.Timestamp("2024"), "x\n)"]])
def test_each_piece_of_advice_treats_an_error_or_shows_the_rows(labels):
    df = shop()[0] if labels is None else shop()[0].set_axis(labels, axis=1)
    report = df.outliers.report()
    for line in report.findings.itertuples():
        result = eval(line.advice, {"df": df})
        cells = report.cells[report.cells["kind"] == line.kind]
        wanted = cells.index[[label == line.column for label in cells["column"]]]
        if line.grade == "error":
            changes = result.outliers.changes(df)
            assert set(wanted) <= set(changes.index[[x == line.column for x in changes["column"]]])
        else:
            assert result.equals(df.loc[wanted])


@pytest.mark.parametrize(
    ("rule", "keywords"),
    [("audit", {}), ("iqr", {"threshold": 9}), ("mahalanobis", {"exclude": "c"})],
)
@pytest.mark.parametrize("count", [1, 30])
def test_advice_shows_the_rows_of_any_rule(rule, keywords, count):
    df = pd.DataFrame(normal(1000, 3), columns=list("abc")).rename(index="r{}".format)
    df.iloc[:count, 0] = 50 + normal(count)
    advice = df.outliers.report(rule, **keywords).findings.query("column == 'a'")["advice"].iloc[0]
    assert eval(advice).sort_index().equals(df[:count].sort_index())


@pytest.mark.parametrize("is_fitted", [False, True])
def test_advice_for_a_stray_row_drops_no_other(is_fitted):
    df = pd.DataFrame(normal(200, 3), columns=list("abc"))
    rule = df.outliers.fit("audit") if is_fitted else "audit"
    df.loc[7, "a"], df.loc[90] = 50, np.nan
    advice = df.outliers.report(rule).findings.set_index("kind")["advice"]["stray row"]
    assert eval(advice).equals(df.drop(90))


def test_the_share_of_each_class_that_drop_would_remove():
    df = pd.DataFrame({"v": np.r_[normal(90), [-999] * 10], "ill": [0] * 80 + [1] * 20})
    report = df.outliers.report(target="ill")
    assert report.by_class.to_numpy().tolist() == [[80, 0, 0], [20, 10, 0.5]]
    assert "50.0%" in report.to_html()


def test_a_clean_table_gets_a_short_page():
    df = pd.DataFrame({"id": range(200), "v": np.arange(200) % 50 / 7})
    html = df.outliers.report().to_html()
    assert "No errors or unusual values were found." in html
    assert "<svg" not in html
    assert "identifier" in html


def test_a_wide_table_gets_the_other_checks_and_a_small_page():
    df = pd.DataFrame(normal(60, 210)).add_prefix("long name " * 50)
    df.iloc[:5] = -999
    report = df.outliers.report()
    assert len(report.findings.query("kind == 'code'")) == 210
    assert "not compared with the rest of their rows" in str(report)
    assert len(report.to_html().encode()) < 2_000_000


def test_the_notebook_keeps_its_own_styles(report):
    html = report._repr_html_()
    rules = re.search(r"<style>(.*?)</style>", html, re.DOTALL)[1].strip().splitlines()
    assert all(rule.startswith(".pandas-outliers-report ") for rule in rules)
    assert not re.search(r"<(html|body|script|link|img)|https?:|url\(", html)


def test_a_report_keeps_text_as_text():
    df = pd.DataFrame({"<b>x</b>": [*range(50), 1e9], "note": "<script>alert(1)</script>"})
    html = df.outliers.report().to_html()
    assert "&lt;b&gt;x&lt;/b&gt;" in html
    assert "<script>alert" not in html


@pytest.mark.parametrize(
    "df", [pd.DataFrame(), pd.DataFrame({"a": ["x"]}), pd.DataFrame({"a": [np.nan] * 5})]
)
def test_no_table_is_refused(df):
    assert df.outliers.report().findings.empty
    assert df.outliers.clean().equals(df)


@pytest.mark.parametrize(
    ("name", "faults"),
    [
        ("pima", ["glucose</b> has 5 codes", "pressure</b> has 35 codes", "bmi</b> has 11 codes"]),
        (
            "used_cars",
            ["stored as text in year, Price and kms_driven", "Ask For Price", "year</b>"],
        ),
        ("taxis", ["fare_amount</b>", "negative"]),
    ],
)
def test_the_first_screen_names_the_known_faults(name, faults):
    opening = real(f"messy/{name}.csv").outliers.report().to_html().split('aria-level="2"')[0]
    assert [fault for fault in faults if fault not in opening] == []


def test_the_page_in_a_browser(tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("there is no Chromium on the PATH")
    name = "<img src=x onerror=\"document.title='run'\">"
    shop()[0].rename(columns={"age": name}).outliers.report().to_html(page := tmp_path / "r.html")
    probe = (
        "<script>document.title += `|${document.images.length}|"
        "${document.querySelectorAll('svg').length}|"
        "${document.documentElement.scrollWidth <= innerWidth}`</script>"
    )
    page.write_text(page.read_text(encoding="utf-8") + probe, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--window-size=500,800", "--dump-dom"]
    run = subprocess.run([browser, *flags, page.as_uri()], capture_output=True, timeout=120)
    assert b"<title>Outlier report|0|7|true</title>" in run.stdout


def test_a_long_table_says_that_strange_rows_come_from_a_sample(monkeypatch):
    monkeypatch.setattr(building, "_MOST_ROWS_COMPARED", 300)
    monkeypatch.setattr(building, "_SAMPLED_ROWS", 200)
    df = pd.DataFrame(normal(1000, 2))
    df.loc[777, 0] = 1e4
    report = df.outliers.report(["iqr", "mad"])
    assert report.rows.index[0] == 777
    assert "Strange rows were sought among 20" in str(report)


def test_the_page_has_three_grades_and_the_most_telling_value_in_its_summary():
    tails = np.random.default_rng(0).lognormal(0, 1, (2000, 12))
    tails[np.arange(36), np.arange(36) % 12] = np.repeat([400, 900, 3000], 12)
    df = pd.DataFrame(tails).assign(built=np.arange(2000) % 100 + 1900.0, town="Oslo")
    df.loc[[50, 51, 52], "built"], df.loc[60, "town"] = [-999, -999, 196], "?"
    html = df.outliers.report().to_html()
    assert "196, below" in html.split('aria-level="2"')[0]
    assert re.findall(r'aria-level="2"><b>(\w+)<', html) == ["Errors", "Suspect", "Unusual"]


def test_example_rows_have_the_identifier_and_the_columns_of_the_reason():
    df = pd.DataFrame(np.random.default_rng(0).integers(100, 900, (300, 20))).add_prefix("c")
    df = df.assign(total=df.c0 + df.c9, order_id=[f"A{i}" for i in range(300)])
    df.loc[7, "total"] += 13
    html = df.outliers.report().to_html()
    assert {"order_id", "c0", "c9", "total"} <= set(re.findall("<th>(.*?)</th>", html))
    assert "<th>order_id" in df.assign(shop=df.index % 2).outliers.report(by="shop").to_html()
    assert html.count("<hr>") == 1, "one broken row is one section"


def test_a_long_frame_is_drawn_along_time_with_counts_per_group():
    times = pd.date_range("2024-03-01", periods=300, freq="D")
    df = pd.DataFrame({"time": times.repeat(2), "probe": ["a", "b"] * 300, "v": 20 + normal(600)})
    df.loc[[101, 301], "v"] = -999
    html = df.outliers.report(by="probe").to_html()
    assert "In 1 of 2 groups (probe b: 2 of 300)" in html
    labels = re.findall("<text.*?>(.*?)</text>", html)
    assert {"Along time for probe b", "2024-03-01", "2024-12-25", "-999"} <= set(labels)
    assert "Give by='probe'" in str(df.outliers.report())


@pytest.mark.parametrize(("typed", "shown"), [("New  York", "New␣␣York"), ("Boston ", "Boston␣")])
def test_stray_white_space_can_be_seen(typed, shown):
    df = pd.DataFrame({"city": ["New York"] * 99 + ["Boston"] * 100 + [typed]})
    assert df.outliers.report().to_html().count(shown) == 4


def test_stray_white_space_can_be_seen_in_a_long_text():
    text = "Do you support the inquiry? " * 4 + "Say why"
    html = pd.DataFrame({"question": [text] * 99 + [text + " "]}).outliers.report().to_html()
    assert html.count("Say why␣") == 3

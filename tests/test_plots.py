import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.text import Text

from tests.support import assert_close, normal, real

LARGEST = np.finfo(float).max
BROKEN_MATHS = r"$a_b^\frac$"


@pytest.fixture
def frame():
    frame = pd.DataFrame(normal(200, 3, seed=1), columns=["a", "b", "c"])
    frame.loc[7, ["a", "b"]] = 40, -30
    return frame


def marked(ax):
    return np.concatenate([c.get_offsets() for c in ax.collections if "flagged" in c.get_label()])


def texts(axes):
    figure = np.ravel(axes)[0].figure
    figure.canvas.draw()
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible()]


def labels(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.texts if text.get_visible()]


def ticks(axis):
    axis.figure.canvas.draw()
    return [text.get_text() for text in axis.get_ticklabels()]


def hourly(count=60, freq="h", **keywords):
    series = pd.Series(normal(count), pd.date_range("2024", periods=count, freq=freq, **keywords))
    series.iloc[20] = 30
    return series


@pytest.mark.parametrize(
    ("rule", "keywords"),
    [
        *(
            ("iqr", {"kind": kind})
            for kind in ("index", "box", "hist", "scatter", "score", "scalers")
        ),
        *(("iqr", {"kind": kind, "by": BROKEN_MATHS + "g"}) for kind in ("index", "box", "hist")),
        *(("lof", {"kind": kind}) for kind in ("index", "box", "hist", "scatter", "score")),
        *(("cooks", {"kind": kind, "y": "b"}) for kind in ("scatter", "score", "influence")),
        ("contextual", {}),
        ("hampel", {"treatment": "interpolate", "title": BROKEN_MATHS}),
    ],
)
def test_every_kind_draws_and_text_stays_text(frame, rule, keywords):
    frame.loc[8:9, "a"] = -LARGEST, np.inf
    frame = frame.rename(columns={"a": BROKEN_MATHS}, index=lambda row: BROKEN_MATHS)
    frame[BROKEN_MATHS + "g"] = [BROKEN_MATHS, None] * 100
    drawn = texts(frame.outliers.plot(rule, [BROKEN_MATHS, "c"], **keywords))
    assert any(BROKEN_MATHS in text for text in drawn)
    assert "title" in keywords or any(text.startswith(f"{rule}: ") for text in drawn)


def test_index_marks_flags_bounds_and_labels(frame):
    ax = frame["a"].outliers.plot("limits", upper=5, kind="index")
    assert marked(ax).tolist() == [[7, 40]]
    assert [line.get_ydata()[0] for line in ax.lines] == [5]
    assert [text.get_text() for text in ax.texts] == ["row 7: 40"]
    assert ax.get_title() == "limits: 1 of 200 values flagged"


def test_the_overlay_shows_the_treated_value():
    series = pd.Series([1, 2, 3, 40, 5, 6, 7, 8])
    lines = series.outliers.plot("hampel", treatment="interpolate").lines
    (line,) = [line for line in lines if line.get_label() == "after interpolate"]
    assert [3, 4] in line.get_xydata().tolist()


def test_the_ellipse_lies_on_the_cutoff(frame):
    data = frame[["a", "c"]]
    outline = pd.DataFrame(data.outliers.plot("mahalanobis", threshold=3).patches[0].get_xy())
    offsets = outline.to_numpy() - data.mean().to_numpy()
    assert_close(
        np.einsum("ij,jk,ik->i", offsets, np.linalg.inv(data.cov()), offsets), [9] * len(outline)
    )


def test_the_regression_line_is_the_fit(frame):
    x, y = frame.outliers.plot("cooks", "a", y="b").lines[0].get_data()
    assert_close(y, np.polyval(np.polyfit(frame["a"], frame["b"], 1), x))


def test_the_title_tells_of_flags_that_have_no_place(frame):
    frame.loc[8, "a"] = np.inf
    assert "1 not drawn" in frame.outliers.plot("cooks", y="b").get_title()


def test_a_wide_table_shows_the_columns_with_most_flags():
    wide = pd.DataFrame(np.random.default_rng(0).random((100, 40)))
    wide.loc[:2, 33] = 50
    axes = wide.outliers.plot()
    assert len(axes) == 12
    assert axes[0].get_title(loc="left").startswith("33: 3 flagged")
    assert "12 of 40 columns" in axes[0].figure.get_suptitle()


@pytest.mark.parametrize("kind", ["auto", "index", "hist", "scatter", "score"])
def test_drawing_into_given_axes(frame, kind):
    _, ax = plt.subplots()
    assert frame.outliers.plot(kind=kind, ax=ax, plot_kws={"color": "green"}, title="Mine") is ax
    assert ax.get_title() == "Mine"
    assert len(plt.get_fignums()) == 1


@pytest.mark.parametrize("kind", ["index", "box", "hist"])
def test_long_data_keeps_every_flag(kind):
    series = pd.Series(normal(300_000), pd.date_range("2024", periods=300_000, freq="s"))
    assert len(marked(series.outliers.plot("iqr", kind=kind))) == series.outliers.iqr().sum()


def test_refusals(frame):
    with pytest.raises(ValueError, match="needs a regression"):
        frame.outliers.plot(kind="influence")
    with pytest.raises(ValueError, match="two numeric columns"):
        frame["a"].outliers.plot(kind="scatter")
    with pytest.raises(ValueError, match="kind='index'"):
        frame.outliers.plot(kind="box", treatment="clip")
    assert not plt.get_fignums()


def test_the_overlay_takes_its_verbs_keywords():
    series = pd.Series([1, 2, 3, 40, 5, 6, 7, 8])
    assert [3, -1] in series.outliers.plot("hampel", treatment="replace", value=-1).lines[
        -1
    ].get_xydata().tolist()


@pytest.mark.parametrize("kind", ["index", "box", "hist"])
@pytest.mark.parametrize(("transform", "scale"), [("log", "log"), ("log1p", "asinh")])
def test_a_transform_sets_the_axis(kind, transform, scale):
    ax = pd.Series(np.exp(3 * normal(200))).outliers.plot("iqr", kind=kind, transform=transform)
    assert texts(ax)
    assert scale in (ax.get_xscale(), ax.get_yscale())


# Dates


@pytest.mark.parametrize(("step", "zone"), [("h", None), ("MS", None), ("h", "Asia/Tokyo")])
def test_drawing_over_a_pandas_plot(step, zone):
    series = hourly(freq=step, tz=zone)
    ax = series.plot()
    theirs, limits = ax.lines[0].get_xydata(), ax.dataLim.intervalx.tolist()
    series.outliers.plot("iqr", threshold=4, ax=ax)
    assert marked(ax).tolist() == [theirs[20].tolist()]
    assert ax.dataLim.intervalx.tolist() == limits


def test_hours_keep_their_place_on_a_pandas_plot_of_days():
    series = hourly(240)
    ax = series.resample("D").mean().plot()
    series.outliers.plot("iqr", threshold=4, ax=ax)
    assert_close(marked(ax)[0], [ax.lines[0].get_xydata()[0, 0] + 20 / 24, 30])


def test_pandas_draws_over_our_plot():
    series = hourly()
    ax = series.outliers.plot("iqr", threshold=4)
    series.plot(ax=ax)
    assert_close(ax.lines[-1].get_xydata()[20], marked(ax)[0])


@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
def test_limits_take_dates(zone):
    ax = hourly(tz=zone).outliers.plot("iqr")
    start, end = (pd.Timestamp(day, tz=zone) for day in ("2024-01-02", "2024-01-03"))
    assert ax.set_xlim("2024-01-02", end) == (date2num(start), date2num(end))


@pytest.mark.parametrize("kind", ["index", "hist"])
@pytest.mark.parametrize(
    ("ordinary", "day"), [(0, "9999-12-31"), (1, "0001-01-01"), (50, "9999-12-31")]
)
def test_the_ends_of_the_calendar(kind, ordinary, day):
    days = pd.Series(np.r_[np.datetime64("2024-01-01") + np.arange(ordinary), np.datetime64(day)])
    data = days.astype("M8[s]")
    if kind == "index":
        data = pd.Series(normal(len(data)), data)
    assert day in ticks(data.outliers.plot(data.isna(), kind=kind).xaxis)


def test_nanoseconds_and_huge_integers_keep_their_differences():
    steps = pd.Series([*range(50), 150])
    for data in (steps + 2**60, pd.Timestamp("2024").as_unit("ns") + pd.to_timedelta(steps, "ns")):
        assert_close(marked(data.outliers.plot("iqr"))[0, 0], 150)


def test_times_are_drawn_along_with_a_panel_per_column_and_group():
    series = hourly(tz="Europe/Oslo")
    frame = pd.DataFrame({"calm": series.clip(upper=1), "wild": series, "site": "a"})
    frame = pd.concat([frame, frame.assign(site="b", wild=frame["calm"])]).sample(frac=1)
    axes = frame.outliers.plot("limits", ["calm", "wild"], upper=9, by="site")
    assert len(axes) == 4
    assert axes[0].get_title(loc="left") == "wild, site a: 1 flagged"
    assert labels(axes[0]) == ["2024-01-01 20:00: 30"]
    assert_close(axes[0].lines[0].get_xdata(), date2num(series.index.to_pydatetime()))


def test_a_line_breaks_at_a_long_gap():
    line = hourly(200).drop(hourly(200).index[50:100]).outliers.plot("iqr").lines[0]
    assert np.flatnonzero(np.isnan(line.get_ydata())).tolist() == [50]


# What is there


@pytest.mark.parametrize("kind", ["box", "hist"])
def test_a_pile_that_the_rule_missed_gets_its_count(kind):
    series = pd.Series(np.r_[np.linspace(0, 40_000, 3000), [99_999] * 159])
    assert labels(series.outliers.plot("limits", lower=0, kind=kind)) == ["159 rows: 99,999"]


@pytest.mark.parametrize("kind", ["box", "hist"])
def test_stacked_flags_get_a_count(kind):
    series = pd.Series(np.r_[normal(200), [-999] * 12, 80_995])
    drawn = labels(series.outliers.plot("iqr", threshold=4, kind=kind))
    assert sorted(drawn) == ["12 rows: -999", "row 212: 80,995"]


@pytest.mark.parametrize("kind", ["index", "box", "hist", "scatter"])
def test_labels_cover_no_marker_and_no_other_label(kind):
    frame = pd.DataFrame(np.exp(normal(400, 2)))
    ax = np.ravel(frame.outliers.plot("iqr", [0, 1] if kind == "scatter" else 0, kind=kind))[0]
    ax.figure.set_size_inches(5, 3)
    assert labels(ax)
    boxes = [Text.get_window_extent(text) for text in ax.texts if text.get_visible()]
    for box in boxes:
        assert not box.padded(2).count_contains(ax.transData.transform(marked(ax)))
        assert box.count_overlaps(boxes) == 1


@pytest.mark.parametrize("kind", ["index", "box", "hist"])
def test_a_distant_bound_stays_outside_the_frame(kind):
    ax = pd.Series(normal(200)).outliers.plot("limits", lower=-1000, upper=1000, kind=kind)
    assert np.abs(ax.get_ylim() if kind == "index" else ax.get_xlim()).max() < 5


def test_a_distant_band_stays_outside_the_frame():
    ax = hourly().clip(upper=2).outliers.plot("hampel", threshold=500)
    assert np.abs(ax.get_ylim()).max() < 5


def test_a_compressed_axis_has_a_break_mark_and_one_number_format():
    ax = pd.Series([*range(0, 5_000_000, 100_000), 1e12]).outliers.plot("iqr")
    (mark,) = [each for each in ax.collections if each.get_label() == "_break"]
    assert 4_900_000 < mark.get_offsets()[0, 0] < 6_000_000
    assert {"2,000,000", "1,000,000,000,000"} <= set(ticks(ax.xaxis))
    assert labels(ax) == ["row 50: 1,000,000,000,000"]


def test_years_have_no_separator():
    assert "2000" in ticks(pd.Series(range(1990, 2020)).outliers.plot("iqr").xaxis)


@pytest.mark.parametrize("kind", ["index", "hist"])
def test_a_figure_with_a_compressed_axis_pickles(kind):
    ax = (hourly() ** 9).outliers.plot("iqr", kind=kind)
    assert texts(pickle.loads(pickle.dumps(ax.figure)).axes) == texts(ax)


def test_a_stuck_run_gets_one_label():
    series = hourly(200).clip(upper=2)
    series.iloc[50:90] = 0.5
    assert labels(series.outliers.plot("flatline")) == ["39 rows from 2024-01-03 03:00: 0.5"]


# Text and categories


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_levels_are_counted(dtype):
    cities = pd.Series(["Oslo"] * 90 + ["Bergen"] * 60 + ["Bregen", "Oslo ", None], dtype=dtype)
    ax = cities.outliers.plot("text")
    assert ticks(ax.yaxis) == ["Oslo", "Bergen", "Bregen", '"Oslo·"']
    assert labels(ax) == ["90", "60", "1 → Bergen", "1 → Oslo"]


def test_flagged_levels_are_shown_among_many():
    levels = pd.Series([*np.repeat([f"kind {i}" for i in range(40)], 50), BROKEN_MATHS])
    names = ticks(levels.outliers.plot("rare").yaxis)
    assert names[-2:] == [BROKEN_MATHS, "(22 other levels)"]


def test_numbers_as_text_are_drawn_as_numbers():
    prices = pd.Series([f"${1000 + 10 * i:,}" for i in range(50)] + ["$90,000", "?"])
    ax = prices.outliers.plot(["auto", "codes"])
    assert marked(ax)[:, 0].tolist() == [90_000]
    assert '1 not drawn: "?"' in ax.get_title()


def test_audit_shows_kinds_and_repairs():
    davis = real("carData/Davis")
    panels = {ax.get_xlabel(): ax for ax in davis.outliers.plot("audit")}
    assert panels["weight"].get_title(loc="left") == "weight: 1 flagged (exchange)"
    assert labels(panels["weight"]) == ["row 11: 166 → 57"]


def test_a_wrong_category_points_to_the_expected_one():
    iris = real("datasets/iris")
    iris.loc[3, "Species"] = "virginica"
    assert "51, 1 flagged → setosa" in labels(iris.outliers.plot("contextual", "Species"))


def test_rows_with_categories():
    kinds = np.repeat(["small", "large"], [120, 80])
    frame = pd.DataFrame({"kind": kinds, "size": normal(200) + 30 * (kinds == "large")})
    frame.loc[7, "size"] = 30
    ax = frame.outliers.plot("ensemble")
    assert ticks(ax.xaxis) == ["small", "large"]
    assert "row 7: small and 30" in labels(ax)
    assert "row 7: " in " ".join(
        labels(frame.assign(other=normal(200, seed=2)).outliers.plot("ensemble"))
    )


def test_a_failed_plot_leaves_no_figure():
    with pytest.raises(AttributeError):
        pd.Series(np.arange(50.0)).outliers.plot(plot_kws={"colour": "red"})
    assert not plt.get_fignums()


def wave_with_codes():
    times = pd.date_range("2024", periods=500, freq="h")
    wave = pd.Series(20 + np.sin(np.arange(500) / 8), times)
    return wave.mask(np.arange(500) % 50 < 5, -999)


@pytest.mark.parametrize("rule", ["auto", "audit", "codes"])
def test_a_code_is_a_gap_in_the_line_with_its_marks_at_the_edge(rule):
    ax = wave_with_codes().outliers.plot(rule)
    [line] = [line.get_ydata() for line in ax.get_lines() if len(line.get_ydata()) > 100]
    assert np.nanmin(line) >= 19
    assert np.isnan(line).sum() == 9
    assert ax.get_ylim()[0] > 18
    [edge] = [each for each in ax.collections if each.get_label() == "recorded as -999"]
    assert len(edge.get_offsets()) == 50


def test_no_label_covers_a_series():
    series = wave_with_codes() + np.random.default_rng(0).normal(0, 0.05, 500).round(2) * (
        wave_with_codes() > 0
    )
    series.iloc[[60, 210, 330]] += [2, -1.5, 1]
    ax = series.outliers.plot()
    ax.figure.canvas.draw()
    line = ax.transData.transform_path(ax.get_lines()[0].get_path())
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts if text.get_visible()]
    assert len(boxes) == 3
    assert not any(line.intersects_bbox(box, filled=False) for box in boxes)


@pytest.mark.parametrize("kind", ["box", "hist"])
@pytest.mark.parametrize("columns", [1, 3, 9])
@pytest.mark.parametrize("font", [10, 16])
def test_fixed_margins_hold_all_text(kind, columns, font):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(12, 1, (20_000, columns)))
    with plt.rc_context({"font.size": font}):
        axes = np.ravel(frame.outliers.plot("iqr", kind=kind))
        (figure := axes[0].figure).canvas.draw()
        boxes = [ax.get_tightbbox() for ax in axes] + [figure.legends[0].get_window_extent()]
    assert all(figure.bbox.padded(1).count_contains(box.corners()) == 4 for box in boxes)
    assert not any(a.overlaps(b) for i, a in enumerate(boxes) for b in boxes[:i])

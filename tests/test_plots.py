import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from tests.support import assert_close, normal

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
    return [text.get_text() for text in figure.findobj(Text)]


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
@pytest.mark.parametrize("wild", [40, 1e12, np.inf])
def test_every_kind_draws_and_text_stays_text(frame, rule, keywords, wild):
    frame.loc[7, "a"] = wild
    frame = frame.rename(columns={"a": BROKEN_MATHS}, index={7: BROKEN_MATHS})
    frame[BROKEN_MATHS + "g"] = [BROKEN_MATHS, None] * 100
    drawn = texts(frame.outliers.plot(rule, [BROKEN_MATHS, "c"], **keywords))
    assert any(BROKEN_MATHS in text for text in drawn) or (rule == "cooks" and wild == np.inf)
    assert "title" in keywords or any(text.startswith(f"{rule}: ") for text in drawn)


def test_index_marks_flags_bounds_and_labels(frame):
    ax = frame["a"].outliers.plot("limits", upper=5, kind="index")
    assert marked(ax).tolist() == [[7, 40]]
    assert [line.get_ydata()[0] for line in ax.lines] == [5]
    assert [text.get_text() for text in ax.texts] == ["7"]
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


def test_a_wide_table_shows_the_columns_with_most_flags():
    wide = pd.DataFrame(np.random.default_rng(0).random((100, 40)))
    wide.loc[:2, 33] = 50
    axes = wide.outliers.plot()
    assert len(axes) == 12
    assert axes[-1].get_xlabel().startswith("33")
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

import numpy as np
import pandas as pd
import pytest

from benchmarks import auto
from benchmarks.tables import DIAMONDS_WITH_ZERO
from pandas_outliers import OutlierWarning
from pandas_outliers.sklearn import OutlierTransformer
from tests.columns import AGES, CODED, FLAGGED, PRESSURES, PRICES, bell
from tests.support import normal, real


@pytest.mark.parametrize("name", auto.CLEAN)
@pytest.mark.parametrize("length", auto.LENGTHS)
def test_clean_columns_are_left_alone(name, length):
    allowed = 0.01 if length < 1000 else 0.003 if "Student" in name else 0.001
    assert auto.false_alarms(name, length) <= allowed


@pytest.mark.parametrize("name", auto.GROSS_ERRORS)
@pytest.mark.parametrize("length", auto.LENGTHS)
@pytest.mark.parametrize("share", [0.01, 0.03])
def test_gross_errors_are_found(name, length, share):
    assert auto.errors_found(name, length, share) >= 0.99


@pytest.mark.parametrize("name", auto.REAL)
def test_a_bare_drop_keeps_real_tables(name):
    table = real(name)
    assert len(table.outliers.drop()) >= 0.98 * len(table)


@pytest.mark.parametrize(
    ("name", "column", "rows"),
    [
        ("openintro/ames", "Garage.Yr.Blt", [2260]),
        ("nycflights13/weather", "wind_speed", [1009]),
        ("ggplot2/diamonds", "y", [24067, 49189]),
        ("ggplot2/diamonds", "z", [48410, *DIAMONDS_WITH_ZERO]),
        ("california_housing.csv", "AveOccup", [19006]),
    ],
)
def test_known_faults_are_found(name, column, rows):
    assert real(name).outliers.auto().loc[rows, column].all()


def test_errors_beyond_a_capped_scale():
    ratings = pd.Series([5] * 600 + [4] * 250 + [3] * 100 + [1] * 30 + [55] * 20)
    assert ratings[ratings.outliers.auto()].tolist() == [55] * 20


def test_the_mirror_image_has_mirrored_bounds():
    series = pd.Series(normal(501)) ** 2 - 0.5
    bounds, mirrored = series.outliers.bounds().loc[0], (-series).outliers.bounds().loc[0]
    assert (bounds.lower, bounds.upper) == pytest.approx((-mirrored.upper, -mirrored.lower))


@pytest.mark.parametrize("name", FLAGGED)
def test_what_anyone_would_see(name):
    values, wrong = FLAGGED[name]
    s = pd.Series(values)
    assert s.outliers.auto().tolist() == s.isin(wrong).tolist()


def test_all_those_shapes_as_groups_and_through_the_bounds_table():
    parts = {name: pd.Series(values, dtype=float) for name, (values, _) in FLAGGED.items()}
    df = pd.concat(parts, names=["shape", None]).rename("v").reset_index(level=0)
    wrong = np.concatenate([parts[name].isin(FLAGGED[name][1]) for name in parts]).tolist()
    assert df.outliers.auto("v", by="shape").tolist() == wrong
    assert df.outliers.limits("v", bounds=df.outliers.bounds(by="shape")).tolist() == wrong


@pytest.mark.parametrize("name", CODED)
def test_only_a_sure_code_has_that_kind(name):
    values, value, kind = CODED[name]
    lines = pd.Series(values).outliers.explain()
    assert set(lines.loc[np.isclose(lines["value"].astype(float), value), "kind"]) == {kind}


def test_the_reason_for_a_code():
    reasons = real("openintro/china").outliers.explain(columns="child_care")["reason"]
    assert reasons.iloc[0] == (
        'child_care is -99 in 217 rows, and otherwise 1 to 168: a code for "missing"'
    )


def test_many_scattered_errors_need_no_gap():
    junk = np.random.default_rng(0).uniform(0, 1000, 500)
    s = pd.Series(np.r_[20 + normal(50_000), junk])
    assert s.outliers.auto()[s > 40].all()
    assert not s.outliers.auto()[:50_000].any()


def test_clean_groups_of_four_keep_their_rows():
    df = pd.DataFrame({"g": np.repeat(np.arange(5000), 4), "v": 20 + normal(20_000)})
    assert len(df.outliers.drop(by="g")) >= 19_900


@pytest.mark.parametrize("mean", [0.3, 1, 2.7, 8])
def test_bounds_on_counts_hardly_move_when_rows_are_resampled(mean):
    rng = np.random.default_rng(0)
    counts = np.tile(rng.poisson(mean, 1000), (50, 1))
    counts[:, :20] = rng.choice(counts[0], (50, 20))
    upper = pd.Series(counts.ravel()).outliers.bounds(by=np.repeat(range(50), 1000))["upper"]
    assert upper.max() < 1.3 * upper.min()


def test_a_column_without_negatives_has_no_negative_bound():
    assert pd.Series(PRICES).outliers.bounds()["lower"].item() == 0


def test_threshold_multiplies_the_distance_to_each_bound():
    s = pd.Series(np.r_[bell(500, 100, 10), 139])
    assert s.outliers.auto(threshold=0.5).iloc[-1]
    assert not s.outliers.auto(threshold=2).any()
    once, twice = (s.outliers.bounds(threshold=t).loc[0, ["lower", "upper"]] for t in (1, 2))
    assert (twice - 100).tolist() == pytest.approx((2 * (once - 100)).tolist())


@pytest.mark.parametrize("options", [{}, {"threshold": 0.3}, {"min_deviation": 115}])
def test_clip_takes_the_nearest_good_value(options):
    good = PRESSURES.outliers.drop(**options)
    assert PRESSURES.outliers.clip(**options).equals(PRESSURES.clip(good.min(), good.max()))


def test_clip_under_a_transform_takes_it_exactly():
    assert pd.Series([*PRICES, 1e9]).outliers.clip(transform="log").iloc[-1] == PRICES.max()


def test_clip_gives_a_code_the_median():
    with pytest.warns(OutlierWarning, match=r"-999 in 'age'.*mask\(\)"):
        assert (AGES.outliers.clip().age[:100] == 45).all()
    transformer = OutlierTransformer().set_output(transform="pandas")
    assert (transformer.fit_transform(AGES).age[:100] == 45).all()


def test_a_fitted_rule_clips_to_what_it_learned_and_knows_new_nines():
    fitted, good = AGES.outliers.fit(), AGES["age"][100:]
    with pytest.warns(OutlierWarning, match="-999 and 9999"):
        clipped = pd.DataFrame({"age": [-999, 9999, 500, -3, 50]}).outliers.clip(fitted)
    assert clipped["age"].tolist() == [45, 45, good.max(), good.min(), 50]


def test_several_different_negatives_are_wrong_signs():
    lines = pd.Series([*PRICES, -45, -45, -45, -60, -80], name="fare").outliers.explain()
    assert lines["kind"].tolist() == ["extreme"] * 5
    assert lines["reason"].iloc[0].startswith("fare is -80, one of 5 negative values, below the")


@pytest.mark.parametrize(
    ("levels", "far", "count"),
    [([1, 2, 3, 4, 5], 888, 20), ([1, 2, 3], 888, 20), ([0, 1, 2], 10, 0)],
)
def test_a_common_value_beside_few_levels_must_be_of_another_size(levels, far, count):
    assert pd.Series([*np.resize(levels, 80), *[far] * 20]).outliers.auto().sum() == count


@pytest.mark.parametrize(("price", "kind"), [(99.99, "extreme"), (999.99, "code")])
def test_a_common_price_is_no_code(price, kind):
    prices = pd.Series([*np.linspace(2, 20, 200).round(2), price, price])
    assert prices.outliers.explain()["kind"].tolist() == [kind] * 2


@pytest.mark.parametrize("other", [4, 75])
def test_a_second_error_on_either_side_hides_no_gross_value(other):
    s = pd.Series([31, 29, 33, 47, 30, 28, 34, 32, 180, other, 30, 31])
    assert 180 in s[s.outliers.auto()].tolist()


def test_lost_digits_that_bridge_the_gap():
    """Pressures of 12 for 120 are a hump of their own, which a few strays join to the rest."""
    rng = np.random.default_rng
    shares = np.array([2, 5, 14, 42, 14, 13, 5, 3, 1.5, 0.5]) / 100
    good = rng(0).choice([90, 100, 110, 120, 130, 140, 150, 160, 180, 200], 20_000, p=shares)
    strays = [1, 20, 24, 60, *[70, 80] * 3, 210, 220, 220, 230, 240, -100, -120, -150, 906, 14020]
    s = pd.Series(np.r_[good, rng(1).integers(10, 18, 60), strays])
    assert s.outliers.auto()[s < 30].all()
    assert not s.outliers.auto()[:20_000].any()

import pandas as pd
import pytest

from benchmarks import auto
from benchmarks.tables import DIAMONDS_WITH_ZERO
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
    assert auto.errors_found(name, length, share) >= 0.95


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
    series = pd.Series(normal(501)) ** 2
    bounds, mirrored = series.outliers.bounds().loc[0], (-series).outliers.bounds().loc[0]
    assert (bounds.lower, bounds.upper) == pytest.approx((-mirrored.upper, -mirrored.lower))

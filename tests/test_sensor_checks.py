"""`flatline`, `rate`, `level_shift` and `events`."""

import numpy as np
import pandas as pd
import pytest

from tests.series import series
from tests.support import assert_close, flagged, real
from tests.support import normal as noise


def test_a_stuck_sensor():
    s = series(5 + noise(1000), "15min")
    s.iloc[400:496] = s.iloc[399]
    assert flagged(s.outliers.flatline()) == list(range(400, 496))
    events = s.outliers.events("flatline")
    assert events[["start", "end", "count"]].to_numpy().tolist() == [
        [s.index[400], s.index[495], 96]
    ]


def test_a_counter_may_not_fall():
    s = series(np.r_[np.arange(500), np.arange(500)] * 10, "h")
    assert flagged(s.outliers.rate(lower=0)) == [500]


def test_a_level_shift():
    assert flagged(series(np.r_[[100] * 300, [120] * 200] + noise(500)).outliers.level_shift()) == [
        300
    ]


def test_flatline_spares_what_the_series_own_ties_explain():
    daylight = np.sin(np.arange(2000) * 2 * np.pi / 48) * (1 + noise(2000) / 10)
    coarse = (noise(2000).cumsum() / 5).round()
    for values in (np.clip(daylight, 0, 0.6), coarse, noise(100).repeat(20), np.full(500, 7)):
        assert not series(values, "h").outliers.flatline().any()


def test_flatline_with_a_given_length():
    s = series([1, 2, 2, 2, 3, 0, 0, 0, 0, 4, 4, np.nan, 4, 4, 5], "h")
    assert flagged(s.outliers.flatline(min_length=3)) == [10, 12, 13]
    assert flagged(s.outliers.flatline(min_length="2h", ignore=None)) == [6, 7, 8, 10, 12, 13]
    assert flagged(s.outliers.flatline(min_length=2, ignore=[0, 4])) == [2, 3]
    reason = s.outliers.explain("flatline", min_length=3)["reason"].iloc[0]
    assert reason == "value stays at 4 for 4 readings in a row"


def test_a_rate_per_span_uses_the_time_that_has_passed():
    # The clocks go forward between the first two readings, so they are one hour apart.
    times = pd.DatetimeIndex(["2024-03-31 01:00", "2024-03-31 03:00", "2024-03-31 08:00"])
    s = pd.Series([0, 15, 55], times.tz_localize("Europe/Oslo"))
    assert_close(s.outliers.score("rate", upper=10, per="1h"), [np.nan, 5, 0])
    assert flagged(s.outliers.rate(upper=20)) == [2]
    assert s.outliers.clip("rate", upper=10, per="1h").tolist() == [0, 10, 55]


def test_a_rate_per_step_counts_missing_rows_and_stays_in_its_group():
    frame = pd.DataFrame({"meter": list("aaaabb"), "v": [0, np.nan, 19, 30, 0, 5]})
    assert flagged(frame.outliers.rate("v", lower=0, upper=10, by="meter")) == [3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs lower= or upper="),
        ({"lower": 2, "upper": 1}, "is above upper"),
        ({"upper": 1, "per": "1h"}, "no times"),
        ({"upper": 1, "per": 5}, "a fixed span"),
    ],
)
def test_rate_says_what_it_needs(options, message):
    with pytest.raises(ValueError, match=message):
        pd.Series([1, 2, 3]).outliers.rate(**options)


def test_level_shift_passes_over_trends_seasons_bursts_and_outages():
    steps = np.arange(700)
    s = series(steps / 2 + 40 * (steps % 7 > 4) + noise(700))
    s.iloc[100:103] += 80
    s.iloc[200:240] = -9999
    s.iloc[500:] -= 80
    assert flagged(s.outliers.level_shift()) == [500]
    assert flagged(s.outliers.level_shift(window="20D")) == [500]


def test_a_short_growth_curve_has_no_shift():
    assert (
        not series([42, 51, 59, 64, 76, 93, 106, 125, 149, 171, 199, 205])
        .outliers.level_shift()
        .any()
    )


def test_a_step_in_a_series_that_rests():
    line = series([20] * 90 + [25] * 10).outliers.explain("level_shift").squeeze()
    assert line["reason"] == "value is 25, where the level steps from about 20 to about 25"


def test_events_join_runs_within_groups_and_list_them_by_time():
    frame = pd.DataFrame(
        {
            "site": list("aaaaaabbb"),
            "day": pd.to_datetime([f"2024-01-0{day}" for day in (1, 2, 3, 4, 5, 6, 1, 2, 3)]),
            "v": [1, 60, np.nan, 90, 1, 70, 80, 1, 1],
        }
    )
    events = frame[::-1].outliers.events("limits", "v", upper=50, by="site", on="day")
    assert list(events) == ["site", "column", "start", "end", "count", "value", "score"]
    events[["start", "end"]] = events[["start", "end"]].apply(lambda times: times.dt.day)
    assert events.to_numpy().tolist() == [
        ["b", "v", 1, 1, 1, 80, 30],
        ["a", "v", 2, 4, 2, 90, 40],
        ["a", "v", 6, 6, 1, 70, 20],
    ]
    assert list(frame.outliers.events("limits", "v", upper=99, by="site")) == list(events)


def test_events_of_rows_without_times_use_the_labels():
    frame = pd.DataFrame(noise(100, 2), columns=["x", "y"]).set_axis(range(100, 200))
    frame.loc[[130, 131], "y"] = 30, 50
    events = frame.outliers.events("mahalanobis", robust=True, threshold=10)
    assert events.iloc[:, :5].to_numpy().tolist() == [["y", 130, 131, 2, 50]]


def test_a_step_that_is_small_against_the_noise():
    readings = np.random.default_rng(0).uniform(0, 1, 200) + np.repeat([0, 2.1], 100)
    readings[99:101] = 0.9, 2.2
    assert flagged(pd.Series(readings).outliers.level_shift()) == [100]


def test_the_jumps_of_a_wandering_price_are_no_shifts():
    walk = series(np.random.default_rng(0).standard_t(4, 20_000).cumsum(), "h")
    assert walk.outliers.level_shift().sum() < 20
    walk.iloc[5000:] += 20
    assert walk.outliers.level_shift().iloc[5000]


def test_the_labelled_shift_of_a_solar_plant_is_found():
    table = real("series/solar_shift.csv")
    assert flagged(table.iloc[:, -2].outliers.level_shift()) == flagged(table.iloc[:, -1])[:1]

"""Time series under the default rule, `spike`, `hampel` and `stl`."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tests.series import series
from tests.support import assert_close, flagged
from tests.support import normal as noise

SPIKE_RULES = ["auto", "spike", "hampel", "stl"]


def test_spikes_on_a_trend():
    s = series(np.arange(365) + noise(365))
    s.iloc[[50, 300]] = 300, 100
    assert flagged(s.outliers.detect()) == [50, 300]
    assert abs(s.outliers.interpolate().iloc[50] - 50) < 3
    assert abs(s.outliers.clip().iloc[50] - 50) < 15
    assert not s.outliers.auto(time=False).any()


def test_bounds_keep_their_stored_form():
    assert list(series(np.arange(365) + noise(365)).outliers.bounds()) == [
        "column",
        "lower",
        "upper",
    ]


def test_a_lasting_change_stays():
    s = series(np.r_[[100] * 960, [150] * 40] + noise(1000))
    assert s.outliers.interpolate().equals(s)


def test_events_with_timestamps_are_no_series():
    rng = np.random.default_rng(0)
    times = pd.Timestamp("2024") + pd.to_timedelta(np.sort(rng.integers(0, 10**7, 5000)), "s")
    assert pd.Series(rng.lognormal(3, 1, 5000), times).outliers.auto().mean() <= 0.001


@pytest.mark.parametrize("rule", SPIKE_RULES)
def test_clean_shapes(rule):
    weekends = series(np.tile([100] * 5 + [70] * 2, 52) + 2 * noise(364))
    growth = series(np.exp(np.linspace(0, 4, 730)) * (1 + 0.05 * noise(730)))
    jitter = series(
        np.random.default_rng(0).choice([0.132, 0.134, 0.066, 0.2], 2000, p=[0.35, 0.4, 0.2, 0.05])
    )
    rounded = series((4.4 + 0.25 * noise(3000)).round(1))
    for s in (weekends, growth, jitter, rounded):
        assert s.outliers.detect(rule).mean() <= 0.015


@pytest.mark.parametrize("rule", ["auto", "hampel"])
def test_an_outage_does_not_overwrite_the_good_value_in_it(rule):
    s = series(20 + noise(500))
    s.iloc[100:110] = -9999
    s.iloc[105] = 20
    filled = s.outliers.interpolate(rule)
    assert filled.iloc[105] == 20
    assert filled.min() > 0


def test_solar_power_at_night():
    hours = np.arange(24 * 60)
    cloud = np.repeat(np.random.default_rng(0).uniform(0.3, 1, 60), 24)
    s = series(
        (4000 * np.clip(np.sin((hours % 24 - 6) * np.pi / 12), 0, None) * cloud).round(), "h"
    )
    s.iloc[721] = 1500
    assert flagged(s.outliers.auto()) == [721]


def test_stl_flags_a_peak_of_four_days_and_not_its_neighbours():
    s = series(1000 + 200 * np.sin(np.arange(140) * 2 * np.pi / 7) + 25 * noise(140))
    s.iloc[70:74] *= 6
    assert flagged(s.outliers.stl()) == [70, 71, 72, 73]


def test_stl_spares_the_same_quarter_of_other_years():
    s = series([112, 218, 331, 442, 108, 25000, 329, 438, 111, 221, 333, 441], "QS")
    assert flagged(s.outliers.stl()) == [5]


def test_stl_spares_the_ends_of_a_line():
    assert not series(10 * np.arange(1000) + noise(1000)).outliers.stl(period=1).any()


def test_fitted_stl_judges_the_next_week():
    s = series(100 + 30 * np.sin(np.arange(24 * 70) * 2 * np.pi / 24) + noise(24 * 70), "h")
    s.iloc[-30] *= 0.7
    assert flagged(s[-168:].outliers.detect(s[:-168].outliers.fit("stl"))) == [138]


def wave(count, period=24):
    return 100 + 30 * np.sin(np.arange(count) * 2 * np.pi / period) + noise(count)


@pytest.mark.parametrize("rule", ["auto", "spike"])
@pytest.mark.parametrize("places", [[0], [299], [0, 1], [80, 82], [80, 81, 82], [*range(80, 88)]])
@pytest.mark.parametrize("size", [25, -1e6])
def test_bursts_are_flagged_and_their_neighbours_are_not(rule, places, size):
    s = series(2 * np.arange(300) + noise(300))
    s.iloc[places] += size * (1 + len(places) // 2)
    assert flagged(s.outliers.detect(rule)) == places


def test_clip_takes_the_nearer_of_two_good_neighbours():
    s = series([1, 2, 3, 4, 5, 6, 70, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20])
    assert s.outliers.clip().iloc[6] == 8
    assert (-s).outliers.clip("spike").iloc[6] == -8
    assert s.outliers.explain().iloc[0][["expected", "kind"]].tolist() == [7, "spike"]


def test_scores_bounds_and_flags_agree():
    s = series(wave(500), "h")
    s.iloc[[40, 200]] += [35, 80]
    for rule, cutoff in {"spike": 1, "hampel": 3, "stl": 3}.items():
        mask, bounds = s.outliers.detect(rule), s.outliers.bounds(rule)
        assert mask.iloc[200]
        assert mask.equals(s.outliers.score(rule) > cutoff)
        assert mask.equals(~s.between(bounds["lower"], bounds["upper"]))


@pytest.mark.parametrize("rule", ["auto", "spike"])
def test_what_a_series_does_by_habit_stays(rule):
    rng = np.random.default_rng(0)
    closed_on_sundays = series(np.tile([1] * 6 + [0], 60) * (1000 + 30 * noise(420)))
    nightly_job = series(10 + noise(960) + 90 * (np.arange(960) % 24 == 3), "h")
    pump = series(20 + 5 * (rng.random(300) < 0.15).repeat(5) + noise(1500) / 10, "min")
    for s in (closed_on_sundays, nightly_job, pump, series(2.0 ** np.arange(30))):
        assert flagged(s.outliers.detect(rule)) == []


def test_a_spike_in_a_short_trend():
    assert flagged(series([11, 12, 13, 24, 15, 16, 17, 18, 19, 21, 21, 22]).outliers.auto()) == [3]


def test_rows_that_share_their_days_are_a_plain_column():
    orders = pd.Series(np.exp(noise(400)).repeat(3), series(range(60)).index.repeat(20))
    assert orders.outliers.score().equals(orders.outliers.score(time=False))


def test_a_compass_may_pass_north():
    assert not series((30 * noise(2000).cumsum()).round() % 360, "h").outliers.auto().any()


@pytest.mark.parametrize("rule", SPIKE_RULES)
@pytest.mark.parametrize("where", [np.arange(500) % 10 == 3, noise(500, seed=1) > 0.6])
def test_frequent_codes_do_not_hide_each_other(rule, where):
    s = series(20 + noise(500).cumsum() / 5).mask(where, -9999)
    mask = s.outliers.detect(rule)
    assert mask[where].all()
    assert mask[~where].mean() < 0.01


@pytest.mark.parametrize("rule", ["auto", "spike", "hampel", "stl", "level_shift", "flatline"])
def test_groups_in_any_order_equal_separate_calls(rule):
    parts = [
        series(wave(200, 24) * 1e9, "h").drop(series(range(200), "h").index[50:61]),
        series(wave(90, 7) * 1e-3),
        series(noise(60).cumsum().round(), "MS"),
        series(noise(40), "min"),
    ]
    for part in parts:
        part.iloc[[20, 25]] = 5 * part.max(), np.nan
    frame = pd.concat(parts, keys=list("abcd"), names=["site", "time"]).reset_index(name="v")
    shuffled = frame.sample(frac=1, random_state=0)
    scores = shuffled.outliers.score(rule, "v", by="site", on="time").sort_index()
    assert_close(scores, pd.concat(part.outliers.score(rule) for part in parts), rtol=1e-6)


@pytest.mark.parametrize("rule", ["spike", "stl"])
@pytest.mark.parametrize("start", ["2024-03-10", "2024-10-06"])
@pytest.mark.parametrize("clock", ["Europe/Oslo", "UTC"])
def test_a_daily_peak_survives_a_clock_change(rule, start, clock):
    times = pd.date_range(start, periods=24 * 42, freq="h", tz="Europe/Oslo")
    s = pd.Series(
        20 + noise(len(times)).clip(-3, 3) + 40 * (times.tz_convert(clock).hour == 7), times
    )
    s.iloc[300] += 40
    assert flagged(s.outliers.detect(rule)) == [300]


@pytest.mark.parametrize("unit", ["s", "ms"])
def test_stl_on_a_short_session_each_day(unit):
    days, steps = np.divmod(np.arange(3000), 100)
    times = pd.Timestamp("2024") + pd.to_timedelta(days, "D") + pd.to_timedelta(steps, unit)
    s = pd.Series(wave(3000, 100), times)
    s.iloc[777] += 15
    assert flagged(s.outliers.stl(period="1D")) == flagged(s.outliers.stl()) == [777]


def test_stl_refuses_a_grid_that_is_nearly_empty():
    starts = np.random.default_rng(0).integers(0, 80_000, 30) + 86_400 * np.arange(30)
    times = pd.to_datetime(np.add.outer(starts, np.arange(100)).ravel(), unit="s")
    s = pd.Series(noise(3000), times)
    with pytest.raises(ValueError, match="Resample the series, or use spike"):
        s.outliers.stl(period="1D")
    assert s.outliers.stl().mean() < 0.002


def test_fitted_stl_follows_growth_in_each_group_whatever_the_batch():
    parts = [series(wave(24 * 35) * size + np.arange(24 * 35) / 10, "h") for size in (1, 3)]
    frame = pd.concat(parts, keys=["a", "b"], names=["site", "time"]).reset_index(name="v")
    frame.loc[800, "v"] -= 30
    is_new = frame["time"] >= "2024-01-29"
    fitted = pickle.loads(pickle.dumps(frame[~is_new].outliers.fit("stl", "v", by="site")))
    new = frame[is_new]
    assert new.index[new.outliers.detect(fitted)].tolist() == [800]
    assert_close(new[::-7].outliers.score(fitted), new.outliers.score(fitted)[::-7])
    assert (
        abs(new.outliers.replace(fitted, value="expected").loc[800, "v"] - parts[0].iloc[800]) < 4
    )
    with pytest.raises(ValueError, match="these rows have none"):
        new.drop(columns="time").outliers.detect(fitted)
    with pytest.raises(ValueError, match="without a zone"):
        new.assign(time=new["time"].dt.tz_localize("UTC")).outliers.detect(fitted)


@pytest.mark.parametrize("verb", ["detect", "ffill", "interpolate"])
def test_hampel_and_fills_need_at_most_three_times_their_input(verb):
    s = series(noise(500_000), "min")
    s.iloc[::1000] = 1e6
    s.iloc[:20_000].outliers.interpolate("hampel")  # Imports take memory too.
    tracemalloc.start()
    getattr(s.outliers, verb)("hampel")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= 3 * s.nbytes


def test_a_reading_far_in_time_from_both_neighbours_may_have_drifted():
    values = np.insert(np.random.default_rng(0).normal(size=200), 100, 15)
    times = pd.Timestamp("2024") + pd.to_timedelta(np.r_[0:100, 500, 900:1000], "h")
    assert flagged(pd.Series(values).outliers.spike()) == [100]
    assert flagged(pd.Series(values, times).outliers.spike()) == []

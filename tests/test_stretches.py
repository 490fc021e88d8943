"""Faults that last, whose readings vouch for each other."""

import tracemalloc

import matplotlib.dates
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from tests.series import series
from tests.support import flagged, normal

rng = np.random.default_rng
RUN = list(range(300, 380))


def weather(seed=0, hours=720):
    t = np.arange(hours)
    values = 5 + 4 * np.sin(2 * np.pi * t / 24) + 3 * np.sin(t / 60)
    return series(values + rng(seed).normal(0, 0.2, hours), "h").round(1)


def shifted(by=40):
    s = weather()
    s.iloc[RUN] += by
    return s


def prices():
    close = 600 * np.exp(rng(0).normal(0, 0.012, 250).cumsum())
    days = pd.bdate_range("2022", periods=250)
    return pd.DataFrame({"low": close * 0.99, "high": close * 1.01, "close": close}, days).round(2)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("wrap", [6553.6, -3276.8])
def test_time_does_not_hide_a_gross_value(seed, wrap):
    true = weather(seed)
    assert flagged(true.mask(true < 0, true + wrap).outliers.auto()) == flagged(true < 0)


@pytest.mark.parametrize("rule", ["stretch", "auto", "audit"])
def test_a_stretch_that_jumps_away_and_back(rule):
    s = shifted()
    assert flagged(s.outliers.detect(rule)) == RUN
    assert set(s.outliers.explain(rule)["kind"]) == {"stretch"}
    assert s.outliers.events(rule)["count"].tolist() == [80]
    assert s.outliers.clean(rule).equals(s)


def test_options_hold_for_stretches():
    s = shifted()
    assert flagged(s.outliers.stretch(threshold=50)) == flagged(s.outliers.auto(side="lower")) == []
    assert s.outliers.clip("audit").between(weather().min(), weather().max()).all()


def test_groups_gaps_and_irregular_times():
    s = shifted().mask(np.arange(720) % 50 == 7)[rng(1).random(720) < 0.8]
    both = pd.concat({"bad": s, "good": weather(1)}, names=["site", "time"]).rename("x")
    df = both.reset_index().sample(frac=1, random_state=0)
    mask = df.outliers.stretch("x", by="site", on="time")
    assert_series_equal(mask, df.x > 30)


def test_the_good_readings_between_two_stretches_stay():
    s = shifted()
    s.iloc[410:440] += 40
    assert flagged(s.outliers.stretch()) == RUN + list(range(410, 440))


def test_a_series_may_drift_meanwhile():
    s = series(np.arange(400) + normal(400), "D")
    s.iloc[100:190] -= 45
    assert flagged(s.outliers.stretch()) == list(range(100, 190))


@pytest.mark.parametrize("hours", ["even", "uneven"])
def test_a_gap_that_was_filled_with_a_line(hours):
    s = weather() if hours == "even" else weather()[rng(0).random(720) < 0.8]
    s.iloc[301:359] = np.nan
    s = s.interpolate("time")
    assert flagged(s.outliers.audit()) == list(range(301, 359))
    assert flagged(s.outliers.auto()) == []


def sensors():
    level = (
        20 + 6 * np.sin(2 * np.pi * np.arange(1000) / 144) + rng(0).normal(0, 0.15, 1000).cumsum()
    )
    readings = {
        f"s{k}": series(level + rng(k + 1).normal(k / 10, 0.2, 1000), "10min") for k in range(9)
    }
    return pd.DataFrame(readings).round(2)


@pytest.mark.parametrize("count", [4, 9])
@pytest.mark.parametrize("fault", [6, 9 * np.sin(np.linspace(0.3, 2.84, 60))])
def test_one_of_several_agreeing_sensors(count, fault):
    df = sensors().iloc[:, :count]
    df.iloc[300:360, 3] -= fault
    mask = df.outliers.audit()
    assert mask.s3.iloc[300:360].sum() >= 54
    assert mask.to_numpy().sum() <= 66
    assert df.outliers.stretch("s3").sum() >= 54


@pytest.mark.parametrize("days", [slice(100, 101), slice(100, 103), slice(100, 130)])
@pytest.mark.parametrize("factor", [0.01, 100])
def test_prices_in_pence_and_pounds(days, factor):
    df = prices()
    df.iloc[days] *= factor
    assert_frame_equal(df.round(4).outliers.clean(), prices())


def test_the_digits_prove_a_factor_of_ten_in_a_noisy_series():
    true = series(rng(0).poisson(80, 300), "D")
    s = true.copy()
    s.iloc[100:130] *= 10
    assert_series_equal(s.outliers.clean(), true)
    # A busy month has last digits of its own.
    s.iloc[100:130] += rng(1).integers(0, 10, 30)
    assert_series_equal(s.outliers.clean(), s)


def test_a_set_point_is_no_other_unit():
    s = series(1 + normal(500) / 100, "min").round(3)
    s.iloc[200:240] += 99
    assert_series_equal(s.outliers.clean(), s)


@pytest.mark.parametrize(("factor", "flags"), [(10, 0), (100, 9)])
def test_a_step_that_does_not_come_back_is_never_undone(factor, flags):
    close = (prices().close / np.where(np.arange(250) > 240, factor, 1)).round(2)
    assert close.outliers.clean().equals(close)
    assert close.outliers.stretch().sum() == flags


def test_weekends_a_pump_and_a_true_step_stay():
    hours = pd.date_range("2023", periods=24 * 140, freq="h")
    noise = pd.Series(normal(len(hours)), hours)
    for level in (
        100 - 60 * (hours.day_of_week > 4),
        10 + 50 * (hours.hour < 12),
        20 + 30 * (np.arange(len(hours)) > 2000),
        5000.0 * (rng(0).random(len(hours) // 12) < 0.08).repeat(12),
    ):
        assert (noise + level).outliers.audit().sum() <= 3


def test_a_plot_shades_the_stretch():
    s = shifted()
    [shade] = (x for x in s.outliers.plot().collections if x.get_label() == "stretch")
    ends = shade.get_paths()[0].vertices[:, 0]
    expected = matplotlib.dates.date2num(s.index[[300, 379]])
    np.testing.assert_allclose([ends.min(), ends.max()], expected, atol=1e-6, rtol=0)


@pytest.mark.slow
def test_a_bare_interpolate_peaks_below_four_times_its_input():
    count = 1_000_000
    s = series(np.sin(np.arange(count) * 2 * np.pi / 1440) + normal(count) / 10, "min")
    s.iloc[5000:5100] += 40
    s.iloc[::1000] = np.nan
    s[:9000].outliers.interpolate()
    tracemalloc.start()
    assert s.outliers.interpolate().max() < 2
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * s.memory_usage()


def test_a_series_that_crosses_zero_has_no_other_unit():
    level = 12 + 6 * np.sin(np.arange(2000) * np.pi / 12) + rng(1).normal(0, 0.15, 2000).cumsum()
    for seed in range(6):
        s = series(level + rng(seed).normal(0, 0.2, 2000), "h").round(1)
        s.iloc[1700:] = s.iloc[1700:] * 1.8 + 32
        assert_series_equal(s.outliers.clean(), s)


@pytest.mark.parametrize(("idle", "running"), [(5, 500), (500, 5)])
def test_a_machine_that_runs_at_a_hundredfold_is_left(idle, running):
    s = series(rng(0).normal(idle, idle / 50, 2000), "h")
    s.iloc[100:148] = rng(1).normal(running, running / 50, 48)
    assert_series_equal(s.round(1).outliers.clean(), s.round(1))


def test_a_run_is_not_restored_against_a_sum_or_an_event():
    df = prices()[["close"]].assign(other=rng(1).normal(900, 200, 250).round(2))
    df.iloc[100:130, 0] *= 100
    assert not df.outliers.clean().equals(df)
    with_sum = df.eval("total = close + other")
    assert_frame_equal(with_sum.outliers.clean(), with_sum)
    df.iloc[100:130, 1] += 7000
    assert_frame_equal(df.outliers.clean(), df)


def test_values_that_recur_in_a_stretch_are_no_codes():
    true = series(rng(0).normal(200, 2, 300).round(), "h")
    s = true.copy()
    s.iloc[100:120] *= 100
    assert_series_equal(s.outliers.clean(), true)
    for rule in "auto", "audit":
        assert (s + 7).outliers.explain(rule)["kind"].tolist() == ["stretch"] * 20


def test_an_outage_and_a_few_like_faults_are_stretches():
    s = weather() + 9
    s.iloc[RUN] = 0
    assert flagged(s.outliers.stretch()) == RUN
    s = weather(hours=2000)
    s.iloc[np.r_[100:130, 700:760, 1500:1545]] += 20
    assert flagged(s.outliers.stretch()) == [*np.r_[100:130, 700:760, 1500:1545]]


def test_sensors_agree_within_their_site_however_large_the_fault():
    df = sensors().iloc[:, :3]
    df.iloc[800:, 1] += 15
    others = pd.DataFrame(normal(1000, 3), df.index, df.columns)
    both = pd.concat([df.assign(site="A"), others.assign(site="B")])
    mask = both.outliers.stretch(by="site")
    assert (flagged(mask), flagged(mask.s1)) == (list(range(800, 1000)),) * 2


@pytest.mark.parametrize("rule", ["stretch", "auto"])
def test_no_group_sways_another(rule):
    parts = []
    for seed in range(60):
        s = series(rng(seed).lognormal(0, 0.3, 60 + seed) * 10.0 ** (seed % 3), "h")
        start = [1, 2, 20, 44 + seed][seed % 4]
        s.iloc[start : start + 1 + seed % 5 * 3] *= 300
        parts.append(s)
    together = pd.concat(parts, keys=range(60), names=["site", "time"]).outliers.detect(
        rule, by="site"
    )
    assert together.tolist() == pd.concat([s.outliers.detect(rule) for s in parts]).tolist()

"""Each job beside its peer in one run: `python -m benchmarks.speed [word in the job's name]`.

Both sides must give the same answer before they are timed. The time is the best of several
alternating runs.
"""

import io
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
from feature_engine.outliers import Winsorizer
from sklearn.covariance import MinCovDet
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import scale
from skrub import TableReport
from statsmodels.tsa.seasonal import MSTL

import pandas_outliers  # noqa: F401
from benchmarks.tables import SHARED, available, has_shared, table

SECONDS_PER_JOB = 4
# skrub draws nothing for a wide table.
WIDE_TARGET = 0.33
REPORT_TARGETS = {"ggplot2/diamonds": 1.5, "nycflights13/flights": 1.0} | dict.fromkeys(
    ["house_prices.csv", "causaldata/nhefs", "ISLR/Caravan", "tidyr/who"], WIDE_TARGET
)


def equal(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), 1e-6, 1e-9)


def ranked_alike(ours, theirs):
    """For methods that draw lots."""
    assert np.corrcoef(ours, theirs)[0, 1] > 0.7


@dataclass
class Job:
    name: str
    peer: str
    target: float | None
    ours: Callable
    theirs: Callable
    # None where the two compute different things.
    check: Callable | None = equal


@cache
def frame(rows, columns, missing=0.0):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(columns, rows))
    values[rng.random(values.shape) < missing] = np.nan
    return pd.DataFrame({f"x{i}": column for i, column in enumerate(values)})


def pandas_iqr(data):
    low, high = data.quantile(0.25), data.quantile(0.75)
    return (data < low - 1.5 * (high - low)) | (data > high + 1.5 * (high - low))


def pandas_mad(data):
    distances = (data - data.median()).abs()
    return distances > 3.5 * 1.482602218505602 * distances.median()


def grouped_iqr(data):
    groups = data.groupby("key")["x0"]
    low, high = groups.transform("quantile", 0.25), groups.transform("quantile", 0.75)
    return (data["x0"] < low - 1.5 * (high - low)) | (data["x0"] > high + 1.5 * (high - low))


def rolling_hampel(series):
    windows = series.rolling(51, center=True, min_periods=1)
    mad = windows.apply(lambda x: np.median(np.abs(x - np.median(x))), raw=True)
    return (series - windows.median()).abs() > 3 * 1.482602218505602 * mad


def small_jobs():
    """The snippet passes over text, in which `auto` looks for numbers."""
    tables = {"900 x 12 numbers": frame(900, 12)}
    tables |= {f"{n}, with text": table(n) for n in available(["titanic.csv", "ISLR/Wage"])}
    for name, data in tables.items():
        yield Job(
            f"`auto`, {name}",
            "pandas' IQR",
            0.5,
            lambda data=data: data.outliers.auto(),
            lambda data=data: pandas_iqr(data.select_dtypes("number")),
            None,
        )


def column_jobs():
    data, small = frame(2_000_000, 10, 0.01), frame(1000, 5)
    arrow, x = pl.from_pandas(data), pl.all()
    low, high = x.quantile(0.25, "linear"), x.quantile(0.75, "linear")
    polars_z = (((x - x.mean()) / x.std()).abs() > 3).fill_null(False)
    polars_iqr = ((x < low - 1.5 * (high - low)) | (x > high + 1.5 * (high - low))).fill_null(False)
    winsorizer = Winsorizer("iqr", "both", 1.5, missing_values="ignore")
    keyed = data[["x0"]].assign(key=np.random.default_rng(0).integers(10_000, size=len(data)))
    series, matrix = frame(100_000, 1)["x0"], data.to_numpy().T
    ours = data.outliers
    for rule, one_liner, expression, targets in (
        ("zscore", lambda: ((data - data.mean()) / data.std()).abs() > 3, polars_z, (3, 1)),
        ("iqr", lambda: pandas_iqr(data), polars_iqr, (5, 2)),
    ):
        name = f"`{rule}`, 2,000,000 x 10"
        yield Job(name, "pandas", targets[0], getattr(ours, rule), one_liner)
        yield Job(
            name, "Polars", targets[1], getattr(ours, rule), lambda e=expression: arrow.select(e)
        )
    yield Job("`auto`, 2,000,000 x 10", "pandas' IQR", 4, ours.auto, lambda: pandas_iqr(data), None)
    yield Job("`mad`, 2,000,000 x 10", "pandas", 5, ours.mad, lambda: pandas_mad(data))
    for rule in ("zscore", "iqr", "mad", "auto"):
        yield Job(
            f"`{rule}`, 2,000,000 x 10",
            "the floor",
            None,
            getattr(ours, rule),
            lambda: matrix > 3,
            None,
        )
    yield Job(
        '`clip("iqr")`, 2,000,000 x 10',
        "feature-engine",
        4,
        lambda: ours.clip("iqr"),
        lambda: winsorizer.fit_transform(data),
    )
    yield Job(
        "`iqr`, 2,000,000 in 10,000 groups",
        "`groupby().transform`",
        2,
        lambda: keyed.outliers.iqr("x0", by="key"),
        lambda: grouped_iqr(keyed),
    )
    yield Job(
        "`iqr`, 1,000 x 5", "pandas", 1, lambda: small.outliers.iqr(), lambda: pandas_iqr(small)
    )
    yield from small_jobs()
    yield Job(
        "`hampel`, 100,000, window 51",
        "`rolling().apply`",
        50,
        lambda: series.outliers.hampel(window=51, floor=False),
        lambda: rolling_hampel(series),
    )
    yield Job(
        "`hampel` with its floor, the same",
        "`rolling().apply`",
        50,
        lambda: series.outliers.hampel(window=51),
        lambda: rolling_hampel(series),
        None,
    )
    demand = table("forecast/taylor").iloc[:, -1].astype(float)
    mstl = MSTL(demand, periods=[48, 336], stl_kwargs={"robust": True})
    yield Job(
        "`stl`, 4,032 with two periods",
        "robust MSTL",
        10,
        lambda: demand.outliers.stl(period=[48, 336]),
        mstl.fit,
        None,
    )


def model_jobs():
    def job(rule, shape, peer, target, theirs, check=equal, **options):
        data = frame(*shape)
        name = f"{'robust ' * ('robust' in options)}`{rule}`, {shape[0]:,} x {shape[1]}"
        return Job(
            name,
            peer,
            target,
            lambda: data.outliers.score(rule, **options),
            lambda: theirs(data),
            check,
        )

    def influence(data):
        return sm.OLS(data["x0"], sm.add_constant(data.drop(columns="x0"))).fit().get_influence()

    def lof(data):
        # The fastest of scikit-learn's searches for each of the shapes below.
        search = "kd_tree" if data.shape[1] < 8 else "brute"
        model = LocalOutlierFactor(algorithm=search, n_jobs=-1)
        return -model.fit(scale(data)).negative_outlier_factor_

    def forest(data):
        return -IsolationForest(random_state=0).fit(data).score_samples(data)

    def mcd(data):
        return np.sqrt(MinCovDet(random_state=0).fit(data).dist_)

    yield job(
        "cooks", (1_000_000, 10), "statsmodels", 4, lambda d: influence(d).cooks_distance[0], y="x0"
    )
    yield job(
        "studentized",
        (2000, 10),
        "statsmodels",
        100,
        lambda d: np.abs(influence(d).resid_studentized_external),
        y="x0",
    )
    for shape in ((200_000, 3), (50_000, 8), (30_000, 14)):
        yield job("lof", shape, "scikit-learn's fastest search, all cores", 2, lof)
    yield job("isolation_forest", (500_000, 10), "scikit-learn", 1.7, forest, ranked_alike)
    yield job("mahalanobis", (50_000, 10), "`MinCovDet`", 10, mcd, ranked_alike, robust=True)


def report_jobs():
    tables = {name: table(name) for name in available(REPORT_TARGETS)}
    if has_shared(path := "raw/tables/non_voters.csv.gz"):
        tables["non_voters"] = pd.read_csv(SHARED / path)
    for name, data in tables.items():
        yield Job(
            f"`report().to_html()`, {name}, {len(data):,} x {data.shape[1]}",
            "skrub's `TableReport`",
            REPORT_TARGETS.get(name, WIDE_TARGET),
            lambda data=data: data.outliers.report().to_html(),
            lambda data=data: TableReport(data, verbose=0).html(),
            None,
        )


def save(axes):
    figure = np.ravel(axes)[0].figure
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


def plot_jobs():
    plt.switch_backend("Agg")
    for name in available(
        ["titanic.csv", "ggplot2/diamonds", "nycflights13/flights", "MASS/Boston"]
    ):
        data = table(name)
        yield Job(
            f"`plot()` and saving it, {name}",
            "pandas' box plots, a panel for each column",
            0.8,
            lambda data=data: save(data.outliers.plot()),
            lambda data=data: save(data.select_dtypes("number").plot.box(subplots=True)),
            None,
        )


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def race(job):
    answers = job.ours(), job.theirs()
    if job.check:
        job.check(*answers)
    del answers
    runs = []
    while len(runs) < 3 or np.sum(runs) < SECONDS_PER_JOB:
        runs.append((seconds(job.ours), seconds(job.theirs)))
    return np.min(runs, axis=0)


def main(word=""):
    print("| Work | Peer | Ours | Peer's | Speed-up | Target |")
    sets = column_jobs, model_jobs, report_jobs, plot_jobs
    for job in (job for jobs in sets for job in jobs() if word in job.name):
        ours, theirs = race(job)
        ratio = (
            f"{theirs / ours:.{1 if theirs > 2 * ours else 2}f}x | {job.target}x"
            if job.target
            else f"{ours / theirs:.1f} floors |"
        )
        times = f"{ours * 1e3:,.1f} ms | {theirs * 1e3:,.1f} ms"
        print(f"| {job.name} | {job.peer} | {times} | {ratio} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

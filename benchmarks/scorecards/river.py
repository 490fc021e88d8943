"""`audit` on river sensors, against their technicians' labels, and on planted stretches."""

import numpy as np
import pandas as pd

from benchmarks.tables import has_shared

from .common import DATA, Figures, seeded, show
from .series import open_series

RIVER_GOALS = {
    "river: lasting faults covered": (">=", 0.60),
    "river: short faults covered": (">=", 0.85),
    "river: false runs per 10,000 values": ("<=", 6.5),
}
PLANTED_GOALS = {
    "stretch covered: 100 times too large": (">=", 0.85),
    "stretch covered: 100 times too small": (">=", 0.70),
    "stretch covered: offset by 30 usual steps": (">=", 0.70),
    "stretch covered: a straight line": (">=", 0.85),
    "good values flagged beside a stretch": ("<=", 0.005),
}
SENSORS = ["temp", "cond", "ph", "do"]


def audit(data):
    return data.outliers.audit()


def runs(mask):
    return np.flatnonzero(np.diff(np.r_[0, mask, 0])).reshape(-1, 2)


def river(folder=DATA / "river", audit=audit):
    """A fault is a run of cells that were noted and changed, and each weighs the same.

    Only its cells count that lie over a usual day's range from their correction, and none of -9999.
    """
    figures, false_runs, good = Figures(), 0, 0
    for path in sorted(folder.glob("*.csv*")):
        table = pd.read_csv(path, index_col=0, parse_dates=True)
        mask = audit(table[SENSORS].astype(float))
        for name in SENSORS:
            raw, fixed = (table[column].replace(-9999, np.nan) for column in (name, f"{name}_cor"))
            noted, found = table[f"{name}_qual"].notna(), (mask[name] & raw.notna()).to_numpy()
            day = (fixed.resample("D").max() - fixed.resample("D").min()).median()
            is_plain = ((raw - fixed.interpolate(limit_direction="both")).abs() > day).to_numpy()
            for start, stop in runs(noted & (raw != fixed)):
                if (cells := found[start:stop][is_plain[start:stop]]).size:
                    figures[
                        f"river: {'lasting' if cells.size > 10 else 'short'} faults covered"
                    ].append(cells.mean())
            # A flag within an hour of a note or a correction is neither right nor false.
            is_near = np.convolve(noted | fixed.isna() | is_plain, np.ones(9), "same") > 0
            false_runs += sum(not is_near[start:stop].any() for start, stop in runs(found))
            good += (~is_near).sum()
    return figures.means() | {"river: false runs per 10,000 values": 1e4 * false_runs / good}


def planted(all_series, audit=audit):
    figures = Figures()
    for name, series in all_series:
        rng, series = seeded(name), series.dropna()
        if len(series) < 200:
            continue
        start = rng.integers(len(series) // 4, len(series) // 2)
        at = np.arange(start, start + rng.integers(15, min(100, len(series) // 8)))
        true, before = series.to_numpy()[at], audit(series).to_numpy()
        step = series.diff().abs().iloc[max(start - 50, 0) : at[-1] + 50].mean()
        stretches = {
            "100 times too large": 100 * true,
            "100 times too small": true / 100,
            "offset by 30 usual steps": true + rng.choice([-30, 30]) * step,
            "a straight line": np.linspace(true[0], true[-1], len(at)),
        }
        for kind, values in stretches.items():
            spoiled = series.copy()
            spoiled.iloc[at] = values
            mask = audit(spoiled).to_numpy()
            figures[f"stretch covered: {kind}"].append(mask[at].mean())
            figures["good values flagged beside a stretch"].append(
                np.delete(mask & ~before, at).mean()
            )
    return figures.means()


if __name__ == "__main__":
    if has_shared("river"):
        show(river(), RIVER_GOALS)
    show(planted(open_series()), PLANTED_GOALS)

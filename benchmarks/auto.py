"""How often `auto` cries wolf and how much it finds, beside Tukey's fences."""

import numpy as np
import pandas as pd

import pandas_outliers  # noqa: F401
from benchmarks.tables import available, table

CLEAN = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "Poisson(3)": lambda rng, shape: rng.poisson(3, shape),
    "Poisson(0.5)": lambda rng, shape: rng.poisson(0.5, shape),
    "lognormal, 60% zeros": lambda rng, shape: (
        rng.lognormal(size=shape) * (rng.random(shape) > 0.6)
    ),
    "lognormal, 90% zeros": lambda rng, shape: (
        rng.lognormal(size=shape) * (rng.random(shape) > 0.9)
    ),
    "two humps": lambda rng, shape: rng.normal(size=shape) + 8 * (rng.random(shape) > 0.7),
    "ratings, 1 to 5": lambda rng, shape: 1 + rng.choice(5, shape, p=[0.03, 0.04, 0.1, 0.28, 0.55]),
    "Student's t(5)": lambda rng, shape: rng.standard_t(5, shape),
}
GROSS_ERRORS = {"normal": (8, 12), "lognormal": (500, 1000)}
LENGTHS = (100, 1000, 100_000)
REAL = (
    *("openintro/ames", "ggplot2/diamonds", "nycflights13/weather", "nycflights13/flights"),
    *("titanic.csv", "house_prices.csv", "california_housing.csv"),
)


def _flags(columns, rule):
    """The flags of each column of a matrix, judged as the groups of one Series."""
    keys = np.tile(np.arange(columns.shape[1]), len(columns))
    return (
        pd.Series(columns.ravel()).outliers.detect(rule, by=keys).to_numpy().reshape(columns.shape)
    )


def _draw(name, length):
    rng = np.random.default_rng(1)
    return rng, CLEAN[name](rng, (length, 500_000 // length)).astype(float)


def false_alarms(name, length, rule="auto"):
    return _flags(_draw(name, length)[1], rule).mean()


def errors_found(name, length, share=0.03):
    rng, columns = _draw(name, length)
    count = round(share * length)
    columns[:count] = rng.uniform(*GROSS_ERRORS[name], columns[:count].shape)
    return _flags(columns, "auto")[:count].mean()


def main():
    print("| Clean column | 100 rows | 1,000 | 100,000 | `iqr`, 1,000 |")
    for name in CLEAN:
        shares = [*(false_alarms(name, n) for n in LENGTHS), false_alarms(name, 1000, "iqr")]
        print(f"| {name} |", *(f"{share:.3%} |" for share in shares))
    print("\n| 3% gross errors, share found | 100 rows | 1,000 | 100,000 |")
    for name in GROSS_ERRORS:
        print(f"| {name} |", *(f"{errors_found(name, n):.1%} |" for n in LENGTHS))
    print("\n| Rows lost | `auto` | `iqr` |")
    for name in available(REAL):
        lost = (table(name).outliers.detect(rule, rows=True).mean() for rule in ("auto", "iqr"))
        print(f"| {name} |", *(f"{share:.2%} |" for share in lost))


if __name__ == "__main__":
    main()

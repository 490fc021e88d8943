"""A quick start on a table that statsmodels ships: ``python -m pandas_outliers``."""

from pathlib import Path

import matplotlib
import numpy as np
from statsmodels.datasets import statecrime

from . import Outliers


def main() -> None:
    matplotlib.use("Agg")
    states = statecrime.load_pandas().data
    print("Crime and poverty in the US states, 2009\n")
    print(Outliers(states).summary().drop(columns="note").round(2).to_string(), end="\n\n")
    reasons = Outliers(states).explain()["reason"]
    for state, reason in reasons.items():
        print(f"{state}: {reason}")
    print("\nAfter clip():")
    print(Outliers(states).clip().loc[reasons.index.unique()].round(1).to_string())
    picture = Path("outliers.png")
    np.ravel(Outliers(states).plot())[0].figure.savefig(picture)
    print(f"\nSaved {picture}")


if __name__ == "__main__":
    main()

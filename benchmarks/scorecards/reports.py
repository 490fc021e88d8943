"""`report` and `clean` on every table: no error, no warning, and advice that runs.

`python -m benchmarks.scorecards.reports [n]` takes every n-th table. It names each that fails.
"""

import sys
import warnings
from itertools import islice

from pandas_outliers import OutlierWarning

from .common import Figures, show, tables

GOALS = {
    "tables with an error or a warning": ("<=", 0),
    "tables on which clean is idempotent": (">=", 0.95),
    "pages of 2 MB or more": ("<=", 0),
}
# Each piece of advice repeats the audit, so it is tried where that is quick, once for each kind.
MOST_CELLS_FOR_ADVICE = 10_000


def check(df, figures):
    report, cleaned = df.outliers.report(), df.outliers.clean()
    figures["pages of 2 MB or more"].append(len(report.to_html().encode()) >= 2_000_000)
    is_settled = cleaned.equals(df) or cleaned.outliers.clean().equals(cleaned)
    figures["tables on which clean is idempotent"].append(is_settled)
    if df.size <= MOST_CELLS_FOR_ADVICE:
        for advice in report.findings.drop_duplicates("kind")["advice"]:
            # Advice that drops a large share of the rows rightly warns, as its verb does.
            with warnings.catch_warnings(action="ignore", category=OutlierWarning):
                eval(advice, {"df": df})


def score(half=0, step=1):
    figures = Figures()
    for name, df in islice(tables(0, float("inf"), half), 0, None, step):
        try:
            with warnings.catch_warnings(action="error"):
                # That is due on a table that is too short or too wide for a check.
                warnings.filterwarnings(
                    "ignore", "clean may have left errors.*(too few rows|at most)"
                )
                check(df, figures)
        except Exception as error:
            print(name, df.shape, repr(error)[:200], flush=True)
            figures["tables with an error or a warning"].append(True)
        else:
            figures["tables with an error or a warning"].append(False)
    print(len(figures["tables with an error or a warning"]), "tables")
    return figures.means()


if __name__ == "__main__":
    show(score(step=int(sys.argv[1]) if sys.argv[1:] else 1), GOALS)

"""`ensemble` and `contextual` on real tables with categories, minorities and long tails."""

from itertools import islice

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.tables import has_shared

from .common import DATA, Figures, seeded, show, tables

GOALS = {
    "ensemble, untouched: rows flagged": ("<=", 0.012),
    "ensemble: a 5% minority's extra share flagged": ("<=", 0.02),
    "ensemble: clean lognormal rows flagged": ("<=", 0.01),
    "ensemble: rows with a far cell found": (">=", 0.95),
    "contextual: tables refused": ("<=", 0.03),
    "contextual, untouched: rows flagged": ("<=", 0.006),
    "contextual, untouched: tables with over 10% flagged": ("<=", 0.015),
    "contextual: a wrong category found": (">=", 0.70),
}
LABELLED_GOALS = {
    "ensemble: ROC AUC on ADBench": (">=", 0.80),
    "ensemble: ROC AUC on mixed tables": (">=", 0.84),
}


def usable_tables(half, count):
    chosen = (
        (name, table)
        for name, table in tables(200, 3000, half)
        if table.shape[1] <= 25 and (table.select_dtypes("number").nunique() >= 20).sum() >= 2
    )
    return islice(chosen, count)


def with_category(table, rng):
    """Adds the third that a column falls in, as text, and gives three clear cases the opposite."""
    numbers = table.select_dtypes("number").dropna(axis=1)
    candidates = numbers.columns[numbers.nunique() >= 0.2 * len(table)].difference(["id", "ID"])
    if not len(candidates):
        return None
    rank = numbers[rng.choice(candidates)].rank(pct=True, method="first").to_numpy()
    band = np.array(["lower", "middle", "upper"])[np.minimum(3 * rank, 2).astype(int)]
    at = rng.choice(np.flatnonzero((rank < 0.2) | (rank > 0.8)), 3, replace=False)
    band[at] = np.where(rank[at] < 0.5, "upper", "lower")
    return table.assign(band=band), at


def score(half=0, count=80):
    figures = Figures()
    for name, table in usable_tables(half, count):
        rng = seeded(name)
        flagged = table.outliers.ensemble()
        figures["ensemble, untouched: rows flagged"].append(flagged.mean())
        # Membership is drawn by lot, so the minority's rows are no stranger than the others.
        minority = rng.permutation(len(table)) < 0.05 * len(table)
        for marker in (minority.astype(int), np.where(minority, "yes", "no")):
            mask = table.assign(member=marker).outliers.ensemble()
            extra = mask[minority].mean() - flagged[minority].mean()
            figures["ensemble: a 5% minority's extra share flagged"].append(extra)
        numbers = table.select_dtypes("number").astype(float)
        column = numbers.iloc[:, ::-1].nunique().clip(upper=20).idxmax()
        row, far = (
            rng.integers(len(table)),
            numbers[column].max() + 5 * np.ptp(numbers[column].dropna()),
        )
        spoiled = table.assign(**{column: numbers[column].mask(np.arange(len(table)) == row, far)})
        figures["ensemble: rows with a far cell found"].append(
            spoiled.outliers.ensemble().iloc[row]
        )
        try:
            share = table.outliers.detect("contextual", rows=True).mean()
        except ValueError:
            figures["contextual: tables refused"].append(True)
            continue
        figures["contextual: tables refused"].append(False)
        figures["contextual, untouched: rows flagged"].append(share)
        figures["contextual, untouched: tables with over 10% flagged"].append(share > 0.1)
        if planted := with_category(table, rng):
            mask = planted[0].outliers.contextual()["band"]
            figures["contextual: a wrong category found"].append(mask.iloc[planted[1]].mean())
    for rows, width in ((300, 2), (2000, 5), (10_000, 10)):
        rng = seeded(f"{half} {rows}")
        logs = 0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, width))
        figures["ensemble: clean lognormal rows flagged"].append(
            pd.DataFrame(np.exp(logs)).outliers.ensemble().mean()
        )
    return figures.means()


def auc(table, labels, **keywords):
    try:
        return roc_auc_score(labels, table.outliers.score("ensemble", **keywords).fillna(0))
    except ValueError:  # A refusal ranks no better than chance.
        return 0.5


def labelled():
    figures = Figures()
    for path in (DATA / "adbench").glob("*.npz"):
        arrays = np.load(path)
        table = pd.DataFrame(arrays["X"].astype(float))
        figures["ensemble: ROC AUC on ADBench"].append(auc(table, arrays["y"], columns=list(table)))
    for path in (DATA / "mixed").glob("*.csv"):
        table = pd.read_csv(path)
        labels = table.pop("is_anomaly")
        figures["ensemble: ROC AUC on mixed tables"].append(auc(table, labels))
    return figures.means()


if __name__ == "__main__":
    show(score(), GOALS)
    if has_shared("adbench") and has_shared("mixed"):
        show(labelled(), LABELLED_GOALS)

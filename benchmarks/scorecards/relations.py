"""`audit` and `clean` where an error breaks a sum, product or order that a raw table really has."""

import re

import numpy as np
import pandas as pd

from benchmarks.tables import has_shared

from .common import DATA, Figures, seeded, show
from .raw import listing, raw_tables

GOALS = {
    "row found: slipped decimal point": (">=", 0.97),
    "row found: transposed digits": (">=", 0.95),
    "row found: a fifth too large": (">=", 0.95),
    "row found: a broken order": (">=", 0.65),
    "restored: slipped decimal point": (">=", 0.80),
    "restored: transposed digits": (">=", 0.75),
    "repairs that are right": (">=", 0.99),
    "chance relations whose exceptions are called contradictions": ("<=", 0.05),
}
LONGEST = 3000


def transposed(value):
    """With the second and third significant digits exchanged, or None where that changes little."""
    text = np.format_float_positional(value, trim="-")
    places = [match.start() for match in re.finditer(r"\d", text)][
        len(re.match(r"[-0.]*", text)[0].strip("-").replace(".", "")) :
    ]
    if len(places) < 3 or abs(int(text[places[1]]) - int(text[places[2]])) < 2:
        return None
    cells, (i, j) = list(text), places[1:3]
    cells[i], cells[j] = cells[j], cells[i]
    return float("".join(cells))


def spoil_identity(table, columns, rng):
    """One error of each kind, in a row of its own, with no more decimals than its column has."""
    dirty, errors = table.copy(), []
    rows = iter(rng.permutation(table.index[(table[columns].abs() > 0).all(axis=1)]))
    for kind in ("slipped decimal point", "transposed digits", "a fifth too large"):
        for row in rows:
            column = rng.choice(columns)
            true = float(table.loc[row, column])
            decimals = len(np.format_float_positional(true, trim="-").partition(".")[2])
            wrong = {
                "slipped decimal point": float(f"{true * rng.choice([10, 0.1]):.15g}"),
                "transposed digits": transposed(true),
                "a fifth too large": round(1.2 * true, decimals)
                if abs(true) * 10**decimals >= 20
                else None,
            }[kind]
            if wrong is not None:
                dirty[column] = dirty[column].astype(float).mask(dirty.index == row, wrong)
                errors.append((kind, row, column))
                break
    return dirty, errors


def spoil_order(table, columns, rng):
    """Exchanges the two cells in a row where they are fairly close, so that neither is extreme."""
    low, high = (
        table[c] if table[c].dtype.kind in "iuf" else pd.to_datetime(table[c], errors="coerce")
        for c in columns
    )
    gaps = (high - low)[high > low].sort_values()
    row, dirty = (
        rng.choice(gaps.index[len(gaps) // 10 : len(gaps) // 4 + 1]),
        table.astype(dict.fromkeys(columns, object)),
    )
    dirty.loc[row, columns] = table.loc[row, columns[::-1]].to_numpy()
    return dirty.infer_objects(), [("a broken order", row, None)]


def flagged(table):
    return table.outliers.explain("audit")


def clean(table):
    return table.outliers.clean()


def score(labels=DATA / "raw", files=DATA / "raw" / "tables", flagged=flagged, clean=clean):
    relations, figures = listing("relations", labels), Figures()
    for name, whole, _ in raw_tables(labels, files):
        for line in relations[relations.table == name].itertuples():
            columns = list(dict.fromkeys(re.findall(r"`(.*?)`", line.relation)))
            table, rng = whole.head(LONGEST), seeded(name + line.relation)
            if line.logical == "False":
                flags = flagged(whole).query("kind == 'contradiction'")
                exceptions = whole.index[
                    ~whole.eval(line.relation, engine="python") & whole[columns].notna().all(axis=1)
                ]
                called = exceptions.isin(flags.index[flags["column"].isin(columns)]).mean() > 0.5
                figures["chance relations whose exceptions are called contradictions"].append(
                    called
                )
                continue
            if line.form != "order" and any(
                table[column].dtype.kind not in "iuf" for column in columns
            ):
                continue
            dirty, errors = (spoil_order if line.form == "order" else spoil_identity)(
                table, columns, rng
            )
            flags, cleaned = flagged(dirty), dirty if line.form == "order" else clean(dirty)
            for kind, row, column in errors:
                figures[f"row found: {kind}"].append(
                    row in flags.index[flags["column"].isin(columns)]
                )
                if column is not None:
                    true, wrong, now = (
                        each.loc[row, columns].to_numpy(float) for each in (table, dirty, cleaned)
                    )
                    figures[f"restored: {kind}"].append(
                        is_right := np.allclose(now, true, rtol=1e-6, atol=0)
                    )
                    if not np.array_equal(now, wrong):
                        figures["repairs that are right"].append(is_right)
    return figures.means()


if __name__ == "__main__" and has_shared("raw"):
    show(score(), GOALS)

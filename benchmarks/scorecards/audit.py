"""`audit` and `clean` on real tables: as they are, with planted errors, and with labelled ones."""

from itertools import islice

import numpy as np
import pandas as pd

from benchmarks.tables import has_shared

from .common import DATA, Figures, seeded, show, tables

GOALS = {
    "untouched: cells flagged": ("<=", 0.002),
    "untouched: cells that clean changes": ("<=", 0.0005),
    "untouched: tables where clean invents a number": ("<=", 0.03),
    "planted: other cells that clean changes": ("<=", 0.0005),
    "found: code": (">=", 0.98),
    "found: placeholder": (">=", 0.98),
    "found: slipped decimal point": (">=", 0.75),
    "found: exchanged cells": (">=", 0.90),
    "found: typo": (">=", 0.95),
    "restored: code": (">=", 0.97),
    "restored: placeholder": (">=", 0.97),
    "restored: slipped decimal point": (">=", 0.35),
    "restored: exchanged cells": (">=", 0.80),
    "restored: typo": (">=", 0.85),
    "repairs that are right": (">=", 0.99),
}
LABELLED_GOALS = {
    "hospital: precision": (">=", 0.92),
    "hospital: F1": (">=", 0.88),
    "hospital: errors restored": (">=", 0.70),
    "hospital: repairs that are right": (">=", 0.98),
    "beers: precision": (">=", 0.95),
    "beers: F1": (">=", 0.95),
}


def audit(table):
    return table.outliers.audit()


def clean(table):
    return table.outliers.clean()


def same(a, b):
    """Cell by cell, whether two columns hold the same number, the same text, or nothing."""
    x, y = (pd.to_numeric(side.astype(object), errors="coerce").astype(float) for side in (a, b))
    return (
        (a.isna() & b.isna())
        | np.isclose(x, y, rtol=1e-9, atol=0)
        | (a.astype(str) == b.astype(str))
    )


def changed_cells(before, after):
    """Text such as "$1,200" may come back as its number, which is no change. Lost text is one."""

    def changed(a, b):
        digits = a.astype(str).str.replace(r"[^-0-9.]", "", regex=True)
        is_read = b.notna() & same(digits, b) & ~digits.str.match(r"0\d")
        return (
            ~(is_read if a.dtype.kind not in "iuf" and b.dtype.kind in "iuf" else same(a, b))
            & a.notna()
        )

    return pd.DataFrame({column: changed(before[column], after[column]) for column in before})


def mistyped(word, rng):
    at = rng.integers(1, len(word) - 2)
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    spellings = [
        word[:at] + word[at + 1 :],
        word[:at] + word[at] + word[at:],
        swapped,
        word.swapcase(),
        word + " ",
    ]
    return rng.choice([spelling for spelling in spellings if spelling != word])


def plant(table, rng):
    """The table with errors, the table as it should come back, and each error's kind and place."""
    dirty, right, errors = table.copy(), table.copy(), []
    numbers = table.select_dtypes("number")
    measured = [
        c for c in numbers if numbers[c].nunique() >= 20 and not numbers[c].is_monotonic_increasing
    ]
    measured = list(rng.permutation(measured))
    dirty[measured] = dirty[measured].astype(float)
    # Each error gets a row of its own.
    rows = iter(
        rng.permutation(
            table.index[table[measured].notna().all(axis=1) & (table[measured] != 0).all(axis=1)]
        )
    )

    def put(kind, row, column, value):
        dirty.loc[row, column] = value
        errors.append((kind, row, column))

    for row in islice(rows, 2):
        column = rng.choice(measured)
        put(
            "slipped decimal point",
            row,
            column,
            table.loc[row, column] * rng.choice([10, 100, 0.1, 0.01]),
        )
    apart = [(a, b) for a in measured for b in measured if numbers[a].max() < numbers[b].min()]
    for row in islice(rows, 1 if apart else 0):
        a, b = apart[rng.integers(len(apart))]
        put("exchanged cells", row, a, table.loc[row, b])
        put("exchanged cells", row, b, table.loc[row, a])
    for column in table.select_dtypes(exclude=["number", "bool"]):
        counts = table[column].map(table[column].value_counts())
        words = table[column].astype(str).str.fullmatch(r"[A-Za-z][A-Za-z _]{4,}") & (counts >= 16)
        for row in islice((row for row in rng.permutation(table.index) if words[row]), 1):
            put("typo", row, column, mistyped(table.loc[row, column], rng))
    first, last = measured[0], measured[-1]
    if numbers[first].min() - 3 * (numbers[first].max() - numbers[first].min()) > -999:
        for row in islice(rows, len(table) // 10):
            put("code", row, first, -999)
            right[first] = right[first].mask(right.index == row)
    dirty[last] = dirty[last].map(repr, na_action="ignore").astype("str").where(dirty[last].notna())
    for row in islice(rows, 3):
        put("placeholder", row, last, rng.choice(["?", "n.a.", "-", "missing", "#VALUE!"]))
        right[last] = right[last].mask(right.index == row)
    return dirty, right, errors


def usable_tables(half, count):
    def measured(table):
        return sum(
            c.nunique() >= 20 and not c.is_monotonic_increasing
            for _, c in table.select_dtypes("number").items()
        )

    return islice(
        ((n, t) for n, t in tables(100, 3000, half) if t.shape[1] <= 25 and measured(t) >= 3), count
    )


def score(half=0, count=100, audit=audit, clean=clean):
    figures = Figures()
    for name, table in usable_tables(half, count):
        figures["untouched: cells flagged"].append(audit(table).to_numpy().mean())
        cleaned = clean(table)
        changed = changed_cells(table, cleaned)
        figures["untouched: cells that clean changes"].append(changed.to_numpy().mean())
        invented = (changed & cleaned.notna())[table.select_dtypes("number").columns]
        figures["untouched: tables where clean invents a number"].append(invented.any(axis=None))

        dirty, right, errors = plant(table, seeded(name))
        mask, cleaned = audit(dirty), clean(dirty)
        is_right = {c: same(right[c], cleaned[c]) for c in table}
        is_left = {c: same(dirty[c], cleaned[c]) for c in table}
        own, others = Figures(), changed_cells(table, cleaned)
        for kind, row, column in errors:
            others.loc[row, column] = False
            own[f"found: {kind}"].append(mask.loc[row, column])
            own[f"restored: {kind}"].append(is_right[column][row])
            if not is_left[column][row] and pd.notna(cleaned.loc[row, column]):
                figures["repairs that are right"].append(is_right[column][row])
        figures["planted: other cells that clean changes"].append(others.to_numpy().mean())
        for figure, value in own.means().items():
            figures[figure].append(value)
    return figures.means()


def against_labels(dirty_file, clean_file, audit=audit, ignored=(), with_blanks=False):
    """Counts of (right flags, flags, wrong cells)."""
    dirty = pd.read_csv(dirty_file)
    typed, right = (
        pd.read_csv(f, dtype=str, keep_default_na=False) for f in (dirty_file, clean_file)
    )
    wrong = np.array(
        [
            ~same(typed.iloc[:, i].str.strip(), right.iloc[:, i].str.strip())
            for i in range(dirty.shape[1])
        ]
    ).T
    counted = (dirty.notna().to_numpy() | with_blanks) & ~dirty.columns.isin(ignored)
    flags = audit(dirty).to_numpy() & counted
    return np.array([(flags & wrong).sum(), flags.sum(), (wrong & counted).sum()])


def precision_and_f1(name, counts):
    right, flags, wrong = counts
    return {f"{name}: precision": right / max(flags, 1), f"{name}: F1": 2 * right / (flags + wrong)}


def hospital_repairs(ignored):
    dirty, right = (
        pd.read_csv(DATA / "text" / f"hospital_{version}.csv") for version in ("dirty", "clean")
    )
    cleaned, counted = clean(dirty), np.flatnonzero(~dirty.columns.isin(ignored))

    def agree(a, b):
        return np.array([same(a.iloc[:, i], b.iloc[:, i]) for i in counted])

    is_wrong, is_changed, is_right = (
        ~agree(dirty, right),
        ~agree(dirty, cleaned),
        agree(cleaned, right),
    )
    # Blanking a garbled number is no repair, and no harm.
    is_written = is_changed & cleaned.iloc[:, counted].notna().to_numpy().T
    return {
        "hospital: errors restored": is_right[is_wrong].mean(),
        "hospital: repairs that are right": is_right[is_written].mean()
        if is_written.any()
        else np.nan,
    }


def labelled(audit=audit):
    # Every `ounces` has a unit, which is a matter of the whole column, and
    # "empty" is the hospitals' own word for no value.
    ignored = {"hospital": ["address_2", "address_3", "score", "sample"], "beers": ["ounces"]}
    figures = hospital_repairs(ignored["hospital"])
    for name, columns in ignored.items():
        files = (DATA / "text" / f"{name}_{version}.csv" for version in ("dirty", "clean"))
        figures |= precision_and_f1(name, against_labels(*files, audit, columns))
    return figures


def on_all_cells():
    """With no column left out, and with the blank cells that the labels call errors."""
    figures = {}
    for name in "hospital", "beers":
        files = (DATA / "text" / f"{name}_{version}.csv" for version in ("dirty", "clean"))
        figures |= precision_and_f1(f"{name}, all cells", against_labels(*files, with_blanks=True))
    return figures


if __name__ == "__main__":
    show(score(), GOALS)
    if has_shared("text"):
        show(labelled(), LABELLED_GOALS)
        print(*(f"{name}: {figure:.2f}" for name, figure in on_all_cells().items()), sep="\n")

"""`audit` and `clean` on raw public tables, against model-labelled errors and true values.

With the argument `changes`, it also lists what `clean` changes that has no label, and the columns
that it converts. No figure judges those, so read the list.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.tables import has_shared

from .audit import changed_cells, same
from .common import DATA, Figures, show

SAFETY_GOALS = {
    "clean: tables with a true value altered": ("<=", 0),
    "clean: spotless tables changed": ("<=", 0),
    "clean: known repairs made": (">=", 0.70),
}
RECALL_GOALS = {
    "found: all errors": (">=", 0.78),
    "found: code": (">=", 0.80),
    "found: spelling": (">=", 0.75),
    "found: contradiction": (">=", 0.50),
    "found: duplicate": (">=", 0.80),
    "found: stray row": (">=", 0.85),
}
NOISE_GOALS = {
    "spotless tables: claims of an error, per table": ("<=", 0.25),
    "spotless tables: cells flagged": ("<=", 0.001),
    "columns with a mismatch, per table": ("<=", 1.0),
}
GOALS = SAFETY_GOALS | RECALL_GOALS | NOISE_GOALS
ONLY_UNUSUAL = ["extreme", "mismatch", "spike", "strange row"]


def listing(name, labels=DATA / "raw"):
    return pd.read_csv(labels / f"{name}.csv", dtype=str, keep_default_na=False)


def raw_tables(labels=DATA / "raw", files=DATA / "raw" / "tables"):
    """Each table as a plain `read_csv` gives it, with whether it seems free of errors."""
    for line in listing("tables", labels).itertuples():
        table = pd.read_csv(
            files / f"{line.table}.csv.gz", encoding=line.encoding, nrows=20_000, low_memory=False
        )
        yield line.table, table.reset_index(drop=True), line.spotless == "True"


def unpadded(column):
    """Stray white space is never a true value, so its removal counts for nothing here."""
    return (
        column
        if column.dtype.kind in "iufb"
        else column.map(lambda cell: " ".join(str(cell).split()), "ignore")
    )


def is_found(error, flags):
    """At least half of the listed rows are flagged in a listed column, a duplicate as one."""
    if error.kind == "duplicate":
        flags = flags[flags["kind"] == "duplicate"]
    elif error.column:
        flags = flags[flags["column"].astype(str).isin(error.column.split("|"))]
    return np.isin([int(row) for row in error.rows.split()], flags.index).mean() >= 0.5


def score(labels=DATA / "raw", files=DATA / "raw" / "tables", note=lambda *words: None):
    errors, values = listing("errors", labels), listing("values", labels)
    figures, harmed, touched = Figures(), set(), set()
    for name, table, is_spotless in raw_tables(labels, files):
        flags, cleaned = table.outliers.explain("audit"), table.outliers.clean()
        for error in errors[errors.table == name].itertuples():
            for figure in ("found: all errors", f"found: {error.kind}"):
                figures[figure].append(is_found(error, flags))
        findings = flags[["column", "kind"]].astype(str).drop_duplicates()
        figures["columns with a mismatch, per table"].append((findings["kind"] == "mismatch").sum())

        changed = changed_cells(table.apply(unpadded), cleaned.apply(unpadded))
        if is_spotless:
            figures["spotless tables: claims of an error, per table"].append(
                (~findings["kind"].isin(ONLY_UNUSUAL)).sum()
            )
            figures["spotless tables: cells flagged"].append(len(flags) / table.size)
            touched |= {name} if changed.any(axis=None) else set()
        made, unlabelled = [], changed.copy()
        for line in values[values.table == name].itertuples():
            at = table[line.column].map(str) == line.value
            unlabelled.loc[at, line.column] = False
            if line.verdict == "true" and changed.loc[at, line.column].any():
                harmed.add(name)
                note(
                    "TRUE VALUE",
                    name,
                    line.column,
                    line.value,
                    cleaned.loc[at, line.column].iloc[0],
                )
            elif line.verdict == "error":
                right = pd.Series(" ".join(line.right.split()) or None, table.index[at], object)
                made.append(
                    same(
                        right,
                        unpadded(cleaned.loc[at, line.column]).astype(object).map(str, "ignore"),
                    ).all()
                )
                made[-1] &= not (cleaned.loc[at, line.column].map(str) == line.value).any()
        if made:
            figures["clean: known repairs made"].append(np.mean(made))
        for column in table.columns[unlabelled.any()]:
            pairs = pd.concat([table[column], cleaned[column]], axis=1)[unlabelled[column]]
            note(
                "no label",
                name,
                column,
                len(pairs),
                pairs.drop_duplicates().head(5).to_numpy().tolist(),
            )
        for column in table.columns[
            [
                a.kind not in "iuf" and b.kind in "iuf"
                for a, b in zip(table.dtypes, cleaned.dtypes, strict=True)
            ]
        ]:
            pairs = pd.concat([table[column], cleaned[column]], axis=1).dropna().drop_duplicates()
            merged = pairs.iloc[:, 1].duplicated(keep=False)
            note(
                "converted, merging" if merged.any() else "converted",
                name,
                column,
                (pairs[merged] if merged.any() else pairs).head(4).to_numpy().tolist(),
            )
    counts = {
        "clean: tables with a true value altered": len(harmed),
        "clean: spotless tables changed": len(touched),
    }
    return figures.means() | counts


if __name__ == "__main__" and has_shared("raw"):
    show(score(note=print) if "changes" in sys.argv else score(), GOALS)

"""`scale` and `discretize`: the table to learn from, and columns and groups around the maths."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, subsample
from ..errors import check_choice, quietly
from ..options import Count, check_option
from ..parallel import progress
from ..stats.fence import TRANSFORMS
from ..table import Column, Data, Request, Table, select, writing
from .scalers import LEARNERS, Linear

METHODS = (*LEARNERS, "unit-norm", *TRANSFORMS)
_DOMAINS = TRANSFORMS | {"box-cox": replace(TRANSFORMS["log"], name="box-cox")}

_KMEANS_ROWS = 200_000


def reference_table(table: Table, reference: Any) -> Table:
    if reference is None:
        return table
    if not isinstance(reference, pd.DataFrame | pd.Series):
        raise TypeError(
            "reference= takes the frame or Series to learn from, such as the training set."
        )
    return Table(reference, Request(by=table.request.by))


def column_pairs(table: Table, reference: Table) -> list[tuple[Column, Column]]:
    """Each chosen column with its counterpart in the reference."""
    pairs = []
    for column in select(table, "values").columns:
        are_series = table.is_series and reference.is_series
        other = reference.columns[0] if are_series else reference.column(column.label, "reference")
        for each in (column, other):
            each.require_numbers()
            if each.unread.any():
                raise ValueError(
                    f"{each.name!r} holds {each.series[each.unread].iloc[0]!r} among its numbers, "
                    "which would be lost. Correct such cells, or blank them with mask('text')."
                )
            if each.is_time:
                raise TypeError(
                    f"{each.name!r} holds {each.kind}s. Convert them to numbers first, such as "
                    "the seconds that have passed."
                )
        pairs.append((column.absolute, other.absolute))
    return pairs


def scale(table: Table, *, method: str, reference: Any, inverse: bool, feature_range: Any) -> Data:
    check_choice("method", method, METHODS)
    check_option("inverse", inverse, bool)
    if feature_range is not None and method != "minmax":
        raise TypeError("feature_range= belongs to scale('minmax', feature_range=...).")
    if inverse and method == "unit-norm":
        raise ValueError("'unit-norm' has no inverse: it forgets each row's length.")
    if inverse and reference is None and method in LEARNERS:
        raise ValueError("inverse=True needs reference=, the unscaled data that set the scale.")
    target = _target_range((0, 1) if feature_range is None else feature_range)
    source = reference_table(table, reference)
    pairs = column_pairs(table, source)

    def scaled(column: Column, other: Column) -> Floats:
        if method in TRANSFORMS and not inverse:
            return TRANSFORMS[method].apply(column.values, column.name)
        if method in TRANSFORMS:
            values = column.values
            return np.where(
                (values < 0) & (method == "sqrt"), np.nan, TRANSFORMS[method].inverse(values)
            )
        if method in _DOMAINS:
            for each in [other] if inverse else [column, other]:
                _DOMAINS[method].apply(each.values, each.name)
        if inverse:
            return _by_group(method, target.forward(column.values), other, table, source, True)
        return target.inverse(_by_group(method, column.values, other, table, source, False))

    columns = [column for column, _ in pairs]
    if method == "unit-norm":
        results = _unit_norm(columns, len(table))
    else:
        results = [scaled(*pair) for pair in progress(pairs, len(pairs))]
    for column, values in zip(columns, results, strict=True):
        if (lost := np.isfinite(column.values) & ~np.isfinite(values)).any():
            raise ValueError(
                f"{column.name!r} has values, such as {column.values[lost][0]:g}, that "
                f"{'the inverse of ' if inverse else ''}{method!r} cannot map. Clip them first."
            )
    changed = {c.position: writing.as_floats(c, v) for c, v in zip(columns, results, strict=True)}
    return table.with_columns(changed)  # type: ignore[no-any-return]


def _by_group(
    method: str, values: Floats, other: Column, table: Table, source: Table, inverse: bool
) -> Floats:
    result = values.copy()
    sources = source.groups.members()
    places = table.groups.keys.positions_in(source.groups.keys)
    for group, rows in enumerate(table.groups.members()):
        # Infinity stays, except where ranks give it a place.
        mapped = ~np.isnan(values[rows]) if "quantile" in method else np.isfinite(values[rows])
        learned = other.values[sources[places[group]] if places[group] >= 0 else slice(0)]
        learned = learned[np.isfinite(learned)]
        if len(learned):
            scaler = LEARNERS[method](learned)
            part = result[rows]
            part[mapped] = (scaler.inverse if inverse else scaler.forward)(part[mapped])
            result[rows] = part
        elif np.isfinite(values[rows]).any():
            where = f" for {table.groups.keys.describe(group)}" if table.groups.keys.names else ""
            raise ValueError(f"reference= has no values of {other.name!r}{where} to learn from.")
    return result


def _unit_norm(columns: list[Column], count: int) -> list[Floats]:
    lengths = np.zeros(count)
    for column in columns:
        if np.isinf(column.values).any():
            raise ValueError(f"{column.name!r} holds infinity, which has no length. Mask it first.")
        lengths = np.hypot(lengths, np.nan_to_num(column.values))
    return [column.values / np.where(lengths > 0, lengths, 1) for column in columns]


def _target_range(feature_range: Any) -> Linear:
    if np.shape(feature_range) != (2,) or not feature_range[0] < feature_range[1]:
        raise ValueError(f"feature_range={feature_range!r} must be (low, high), such as (0, 1).")
    return Linear(feature_range[0], feature_range[1] - feature_range[0])


def discretize(table: Table, *, bins: int, strategy: str, reference: Any) -> Data:
    check_option("bins", bins, Count)
    check_choice("strategy", strategy, _STRATEGIES)
    changed = {}
    for column, other in column_pairs(table, reference_table(table, reference)):
        if column.usable.any() and not other.usable.any():
            raise ValueError(f"reference= has no values of {other.name!r} to learn from.")
        edges = _inner_edges(np.sort(other.values[np.isfinite(other.values)]), bins, strategy)
        ids = np.where(column.missing, -1, np.searchsorted(edges, column.values))
        intervals: Any = pd.IntervalIndex.from_breaks([-np.inf, *edges, np.inf])
        changed[column.position] = pd.Categorical.from_codes(ids, intervals, ordered=True)
    return table.with_columns(changed)  # type: ignore[no-any-return]


def _inner_edges(ordered: Floats, bins: int, strategy: str) -> Floats:
    if bins == 1 or not len(ordered) or ordered[0] == ordered[-1]:
        return np.zeros(0)
    edges = _STRATEGIES[strategy](ordered, bins)
    # Short edges read better, and put a value that is on an edge but for rounding on it.
    short = np.array([float(f"{edge:.14g}") for edge in edges])
    drops_values = np.searchsorted(ordered, short, "right") < np.searchsorted(
        ordered, edges, "right"
    )
    edges = np.unique(np.where(drops_values, edges, short))
    # An edge on the largest value would part nothing; the values tied there get their own bin.
    return np.unique(np.where(edges < ordered[-1], edges, ordered[ordered < ordered[-1]][-1]))


def _quantile(ordered: Floats, bins: int) -> Floats:
    return np.quantile(ordered, np.arange(1, bins) / bins)


def _uniform(ordered: Floats, bins: int) -> Floats:
    return np.linspace(ordered[0], ordered[-1], bins + 1)[1:-1]


def _kmeans(ordered: Floats, bins: int) -> Floats:
    from sklearn.preprocessing import KBinsDiscretizer

    sample = ordered[subsample(len(ordered), _KMEANS_ROWS)]
    distinct = np.unique(sample)
    if len(distinct) <= bins:
        return (distinct[:-1] + distinct[1:]) / 2
    # scikit-learn drops bins narrower than 1e-8, whatever the unit.
    unit = min(float(np.ptp(sample)), 1.0)
    with quietly():
        binner = KBinsDiscretizer(bins, encode="ordinal", strategy="kmeans", subsample=None)
        edges: Floats = binner.fit(sample[:, None] / unit).bin_edges_[0]
    return edges[1:-1] * unit


_STRATEGIES = {"quantile": _quantile, "uniform": _uniform, "kmeans": _kmeans}

"""How data, flags, bounds and labels look, in every kind of plot."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, subsample
from ..table import Table

# Told apart with every common kind of colour blindness.
DATA, FLAGGED, BOUND, TREATED = "#4c78a8", "#d1450b", "#555555", "#12805c"
BOUND_LINE: dict[str, Any] = {"color": BOUND, "linestyle": "--", "linewidth": 1}

_MOST_PLAIN_POINTS = 20_000
_MOST_LABELS = 5
_LONGEST_TEXT = 40


def styled(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Our keywords for a Matplotlib call, overridden by the caller's under any of their names."""
    aliases = {"c": "color", "lw": "linewidth", "ls": "linestyle", "linewidths": "linewidth"}
    taken = {aliases.get(name, name) for name in given}
    return {name: value for name, value in defaults.items() if name not in taken} | dict(given)


def short(text: object, longest: int = _LONGEST_TEXT) -> str:
    text = " ".join(str(text).split())
    return (
        text
        if len(text) <= longest
        else f"{text[: longest * 2 // 3]}…{text[-(longest // 3 - 1) :]}"
    )


def panel_title(ax: Any, text: str) -> None:
    ax.set_title(text, loc="left", fontsize="medium", parse_math=False)


def plain_points(ax: Any, x: Floats, y: Floats, flagged: Bools, style: Mapping[str, Any]) -> None:
    """The unflagged points; of very many, a sample that includes the outermost."""
    rows = np.flatnonzero(~flagged & np.isfinite(x) & np.isfinite(y))
    if len(rows) > _MOST_PLAIN_POINTS:
        edges = [np.argpartition(v[rows], [200, -200])[np.r_[:200, -200:0]] for v in (x, y)]
        rows = rows[np.unique(np.concatenate([subsample(len(rows), _MOST_PLAIN_POINTS), *edges]))]
    is_dense = len(rows) > 2000
    defaults = {"s": 5 if is_dense else 16, "color": DATA, "alpha": 0.3 if is_dense else 0.65}
    ax.scatter(x[rows], y[rows], **styled(defaults | {"linewidth": 0}, style))


def flagged_points(ax: Any, table: Table, rows: Ints, x: Floats, y: Floats, scores: Floats) -> None:
    """Every flagged point, the strangest with its row label. Call this once the limits are set."""
    is_finite = np.isfinite(x) & np.isfinite(y)
    is_infinite = ~is_finite & ~np.isnan(x) & ~np.isnan(y)
    style = {"color": FLAGGED, "zorder": 3, "linewidth": 1.4, "rasterized": len(rows) > 5000}
    size = 30 if len(rows) < 500 else 12
    ax.scatter(
        x[is_finite], y[is_finite], size, marker="x", label="flagged,\nwith row label", **style
    )
    if is_infinite.any():
        ax.autoscale_view()
        ax.set_autoscale_on(False)
        x = np.where(np.isinf(x), np.clip(x, *sorted(ax.get_xlim())), x)
        y = np.where(np.isinf(y), np.clip(y, *sorted(ax.get_ylim())), y)
        ax.scatter(
            x[is_infinite], y[is_infinite], 45, marker="*", label="infinite", clip_on=False, **style
        )
    drawn = np.flatnonzero(is_finite | is_infinite)
    strangest = drawn[np.argsort(-scores[drawn], kind="stable")[:_MOST_LABELS]]
    if len(drawn):
        # The eye goes to the outermost point, whatever its score.
        strangest = np.append(
            strangest, drawn[y[drawn].argmax()] if np.ptp(y[drawn]) else strangest[0]
        )
    _label(ax, [table.data.index[rows[i]] for i in strangest], x[strangest], y[strangest])


def legend(ax: Any) -> None:
    handles = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    if len(handles) > 1:
        ax.legend(
            handles.values(),
            handles,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            fontsize="small",
        )


def _label(ax: Any, labels: list[Any], x: Floats, y: Floats) -> None:
    from matplotlib.patheffects import withStroke

    ax.autoscale_view()
    taken: list[Any] = []
    for label, point in zip(labels, np.column_stack([x, y]), strict=True):
        text = short(str(label).removesuffix(" 00:00:00"), 25)
        pixels = ax.transData.transform(point)
        is_right = ax.transAxes.inverted().transform(pixels)[0] > 0.7
        width = len(text) * ax.figure.dpi / 11
        middle = pixels + np.array([-width / 2 if is_right else width / 2, 0])
        if any(
            (np.abs(middle - other) < [1.2 * width, ax.figure.dpi / 7]).all() for other in taken
        ):
            continue
        taken.append(middle)
        ax.annotate(
            text,
            tuple(point),
            xytext=(-4 if is_right else 4, 4),
            textcoords="offset points",
            ha="right" if is_right else "left",
            fontsize="x-small",
            color=FLAGGED,
            parse_math=False,
            annotation_clip=False,
            path_effects=[withStroke(linewidth=2, foreground="white")],
            zorder=4,
        ).set_in_layout(False)

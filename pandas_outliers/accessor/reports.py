"""Verbs that describe the flags, as a table or a picture."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from ..detectors.base import Rule
from ..detectors.detection import Detection
from ..errors import check_choice
from ..plots import Plot
from ..reports.bounds import Bounds
from ..reports.compare import compare
from ..reports.explain import Explain
from ..reports.highlight import Highlight
from ..reports.summary import Summary
from ..table import Data, Request
from ..treatments.cells import Mask
from ..verb import VERBS
from .base import AccessorBase, DataT, resolve
from .hints import checked

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler


class Reports(AccessorBase[DataT]):
    def summary(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        per_group: bool = False,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Count the flags of every column, and say why any was left out.

        Parameters
        ----------
        per_group : bool, default False
            Give a row for each group of ``by`` and each judged column, indexed by both.
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame
            A row per input column: the counts of ``checked``, ``missing`` and ``flagged`` cells,
            the flagged ``share`` of those checked, ``lower``, ``upper``, the ``mean`` with and
            without the flagged cells (``mean_without``), ``min``, ``max`` and a ``note``. Under a
            rule for rows, ``flagged`` counts the rows for which the column is to blame. A table
            with nothing to judge is no error: its notes say why.

        Examples
        --------
        >>> df = pd.DataFrame({"id": range(6), "price": [10, 12, 900, 14, 11, 13]})
        >>> df.outliers.summary()[["checked", "flagged", "mean", "mean_without", "note"]]
               checked  flagged   mean  mean_without        note
        id           0        0    NaN           NaN  identifier
        price        6        1  160.0          12.0
        """
        return cast(pd.DataFrame, self._verb(Summary, locals()))

    def highlight(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        max_rows: int = 200,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> "Styler":
        """Show the flagged rows with their flagged cells marked.

        Parameters
        ----------
        max_rows : int, default 200
            Show at most this many rows, the strangest.
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        Styler
            The rows in their own order, with a caption that counts all flagged rows.

        Examples
        --------
        >>> df = pd.DataFrame({"id": range(6), "price": [10, 12, 900, 14, 11, 13]})
        >>> df.outliers.highlight().data
           id  price
        2   2    900
        """
        return cast("Styler", self._verb(Highlight, locals()))

    def bounds(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Give the bounds of a rule as a long table.

        Save it as CSV or Parquet, edit it, and apply it again with ``limits(bounds=...)``.

        Parameters
        ----------
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame
            The group keys, ``column``, ``lower`` and ``upper``, with a missing value for no bound.
            Where bounds move from row to row, a line per cell, indexed by row label.

        Examples
        --------
        >>> df = pd.DataFrame({"id": range(6), "price": [10, 12, 900, 14, 11, 13]})
        >>> df.outliers.bounds("iqr")
          column  lower  upper
        0  price    7.5   17.5
        """
        return cast(pd.DataFrame, self._verb(Bounds, locals()))

    def explain(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Say why each cell was flagged, strangest first.

        Parameters
        ----------
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        DataFrame
            A line per flagged cell, indexed by row label: ``column``, ``value``, ``expected``,
            ``lower``, ``upper``, ``score``, a ``reason`` in words, the ``rule`` that flagged it,
            its ``kind``, a ``suggestion`` of what it should be, and its ``grade``: "error",
            "suspect" or "unusual". Under a rule that flags rows, a line per row, with the column
            most to blame.

        Examples
        --------
        >>> df = pd.DataFrame({"id": range(6), "price": [10, 12, 900, 14, 11, 13]})
        >>> df.outliers.explain("iqr").loc[2, "reason"]
        'price is 900, above the upper bound of 17.5; a typical value is 12.5'
        """
        return cast(pd.DataFrame, self._verb(Explain, locals()))

    @checked
    def compare(
        self,
        rules: Sequence[str] | Mapping[str, Mapping[str, Any]] | None = None,
        columns: Any = None,
        *,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
    ) -> pd.DataFrame:
        """Run several rules, to see where they agree.

        Parameters
        ----------
        rules : list of str, or mapping from name to options, optional
            By default the rules that suit the number of columns. One: ``zscore``, ``iqr``, ``mad``.
            Two: ``mahalanobis``, ``knn``, ``lof``, ``dbscan`` and ``residuals`` of the second on
            the first. More: ``isolation_forest``, ``one_class_svm``, ``pca``, ``gmm``.
        columns, exclude, by, on
            See :meth:`detect`.

        Returns
        -------
        DataFrame
            A row per input row: a boolean column per rule, and the number of ``votes``.

        Examples
        --------
        >>> df = pd.DataFrame({"id": range(6), "price": [10, 12, 900, 14, 11, 13]})
        >>> df.outliers.compare(["iqr", "mad"]).query("votes > 0")
            iqr   mad  votes
        2  True  True      2
        """
        resolved = None if rules is None else _by_name(rules, self._labels())
        return self._on_table(
            lambda table: compare(table, resolved), Request(columns, exclude, by, on)
        )

    def plot(
        self,
        rule: Any = "auto",
        columns: Any = None,
        *,
        kind: str = "auto",
        ax: Any = None,
        figsize: tuple[float, float] | None = None,
        title: str | None = None,
        plot_kws: Mapping[str, Any] | None = None,
        treatment: str | None = None,
        exclude: Any = None,
        by: Any = None,
        on: Any = None,
        **options: Any,
    ) -> Any:
        """Draw the data with its flags and bounds.

        Parameters
        ----------
        kind : str, default "auto"
            One of "hist", "box", "index", "counts", "scatter", "score", "influence" and
            "scalers". By default the kind that suits the rule and the data: values along time
            where there are times, and otherwise their distribution or the counts of their levels.
        ax : Axes or array of Axes, optional
            Where to draw, also over a pandas plot. With fewer Axes than panels, those with
            the most flags are drawn.
        figsize : tuple of float, optional
            The size of a new figure, in inches.
        title : str, optional
            By default the rule and the number of flags.
        plot_kws : mapping, optional
            Passed to the Matplotlib call that draws the unflagged data.
        treatment : str, optional
            A verb such as "interpolate", whose result the "index" kind draws on top. The verb's
            own keywords, such as ``value=``, go among the options.
        rule, columns, exclude, by, on, **options
            See :meth:`detect`.

        Returns
        -------
        Axes or array of Axes
            An array where there are several panels.

        Examples
        --------
        >>> df = pd.DataFrame({"id": range(6), "price": [10, 12, 900, 14, 11, 13]})
        >>> df.outliers.plot("iqr", kind="box").get_title()
        'iqr: 1 of 6 values flagged'
        """
        return self._verb(
            Plot,
            locals() | {"treatment": None if treatment is None else _overlay(treatment, options)},
        )


def _overlay(treatment: str, options: dict[str, Any]) -> tuple[str, Callable[[Detection], Data]]:
    """The treatment with its own keywords, which are taken out of `options`."""
    changing = [name for name, verb in VERBS.items() if verb().tags.changes_cells]
    check_choice("treatment", treatment, [*changing, "drop"])
    verb = VERBS[treatment]
    keywords = {name: options.pop(name) for name in verb.defaults() if name in options}
    # Dropped rows are left out of the line.
    return treatment, (Mask() if treatment == "drop" else verb(**keywords)).apply


def _by_name(rules: Any, labels: Any) -> dict[str, Rule]:
    if not isinstance(rules, Mapping):
        names = [rules] if isinstance(rules, str) else list(rules)
        if not names or not all(isinstance(name, str) for name in names):
            raise TypeError("rules= takes detectors' names, or a mapping from names to options.")
        rules = dict.fromkeys(names)
    return {name: resolve("compare", name, each or {}, labels) for name, each in rules.items()}

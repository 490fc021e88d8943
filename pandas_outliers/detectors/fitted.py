"""A rule that has learned from one table and judges others."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..arrays import Ints
from ..errors import listed, printable
from ..table import Column, Keys, Table
from .base import FITTED, Rule, Tags
from .detection import Detection
from .fills import ColumnFills


def with_fills(
    detection: Detection, keys: Keys, fills: Mapping[Hashable, ColumnFills]
) -> Detection:
    """The detection, whose treatments fill from values that were learned in these groups."""
    table, groups = detection.table, detection.table.groups
    places = groups.keys.positions_in(keys)

    def fill(learned: ColumnFills, statistic: str, column: Column, rows: Ints) -> Any:
        return learned.fill(statistic, column, rows, places[groups.row_ids[rows]])

    own = {
        table.labels[0] if table.stands_for(fills) else label: partial(fill, learned)
        for label, learned in fills.items()
    }
    # A part that was fitted before keeps its own.
    kept = {label: fill for label, fill in (detection.fills or {}).items() if fill}
    return replace(detection, fills=own | kept)


@dataclass(frozen=True, repr=False, eq=False)
class FittedRule(Rule):
    """Bounds, models and fill values learned by :meth:`Outliers.fit`.

    Pass it as the rule of any verb. A row's result does not depend on the rows that come with
    it. It pickles, within one version of this package; the durable form of a column rule is the
    table from :meth:`Outliers.bounds`.

    Attributes
    ----------
    rule : str
        The name of the rule that was fitted.
    columns : list
        The labels of the columns that it learned from.
    by : object
        The groups that it learned within, or None.

    Examples
    --------
    >>> caps = pd.DataFrame({"price": [1, 2, 3, 4, 5]}).outliers.fit("iqr")
    >>> caps
    FittedRule('iqr', columns=['price'])
    column  lower  upper
     price   -1.0    7.0
    >>> pd.DataFrame({"price": [3, 50]}).outliers.clip(caps)["price"].tolist()
    [3, 7]
    """

    rule: str
    columns: list[Hashable]
    by: Any
    _fitted: Rule
    _keys: Keys
    _fills: Mapping[Hashable, ColumnFills]
    # How the columns were given: None, "one" or "several".
    _named: str | None
    _on: Any
    _learned_text: str
    _withheld: list[Hashable]
    # For each column of numbers, whether it held integers.
    _integers: Mapping[Hashable, bool]

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.rule

    @property
    def tags(self) -> Tags:
        """What it can do, which the verbs ask."""
        return FITTED

    def __repr__(self) -> str:
        grouped = f", by=[{listed(self._keys.names)}]" if self._keys.names else ""
        heading = f"FittedRule({self.rule!r}, columns=[{listed(self.columns, 20)}]{grouped})"
        return "\n".join(map(printable, [heading, *self._learned_text.split("\n")]))

    def detect(self, table: Table) -> Detection:
        """Judge a table. The verbs call this; you pass the rule to a verb."""
        table = table.with_request(by=self._by(table), on=self._order(table))
        table = self._as_in_training(table).withholding(self._withheld)
        detection = with_fills(self._fitted.detect(table), self._keys, self._fills)
        if table.request.columns is not None or not self._named:
            return detection
        single = self._named == "one" or table.is_series
        return replace(detection, selection=replace(detection.selection, named=True, single=single))

    def with_options(self, options: Mapping[str, Any]) -> Rule:
        """The same rule with more options. The verbs call this."""
        return replace(self, _fitted=self._fitted.with_options(options))

    def _as_in_training(self, table: Table) -> Table:
        """One missing cell turns a batch of integers into floats, which must change no value."""
        known = self._integers
        if table.stands_for(known):
            known = dict(zip(table.labels, known.values(), strict=True))
        return table.reading(lambda c: c.taken_for_integers(known.get(c.label, c.is_integer)))

    def _by(self, table: Table) -> Any:
        given = table.request.by
        if given is None and self.by is None and self._keys.names:
            raise ValueError(
                "The rule was fitted with an array of keys, or after groupby(...)[columns]: pass "
                "this data's as by=."
            )
        if given is None:
            # As a tuple, the labels cannot be mistaken for the keys of a batch of that many rows.
            return tuple(self.by) if isinstance(self.by, list) else self.by
        names = table.groups.keys.names
        if len(names) != len(self._keys.names) or (
            self.by is not None and names != self._keys.names
        ):
            fitted = f"by {listed(self._keys.names)}" if self._keys.names else "without groups"
            raise ValueError(f"The rule was fitted {fitted}. Leave by= out, or give it to fit().")
        return given

    def _order(self, table: Table) -> Any:
        is_present = table.has(self._on) or self._on in table.data.index.names
        return self._on if table.request.on is None and is_present else table.request.on

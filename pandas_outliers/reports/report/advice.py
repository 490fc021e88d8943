"""The call to paste for a finding. It changes data only where that is surely right."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...detectors.findings import Findings
from ...detectors.fitted import FittedRule
from ...detectors.kinds import ERROR, KINDS
from ...table import Table
from ...table.groups import SelectedKeys

# Longer code would not be read, and would swell the page.
_LONGEST_LITERAL, _MOST_LABELS = 500, 12
_DROPPED_BY = {"stray row": "stray", "duplicate": "duplicates"}


@dataclass(frozen=True)
class Adviser:
    """Repeats the report's own rule and keywords, on data that is called `df` or `series`."""

    table: Table
    rule: Any
    options: Mapping[str, Any]
    has_strays: bool

    def clean(self) -> str:
        return self._call("clean")

    def advise(self, flags: Findings) -> str:
        """For flags that are all of one kind."""
        kind, position = flags.kinds[0], flags.column.position
        if flags.about == "column":
            if position < 0:
                return "df.columns"
            return "series" if self._data == "series" else f"df[{self._name(position)}]"
        if KINDS[kind].grade == ERROR:
            linked = {position for link in flags.links if link for _, position in link}
            return self._call("clean", self._narrowed({position, *linked}))
        return self._drop(flags) if kind in _DROPPED_BY else self._show(flags)

    def _drop(self, flags: Findings) -> str:
        """`drop` with the audit itself would take every row with an unusual cell too."""
        request, rule = self.table.request, _DROPPED_BY[flags.kinds[0]]
        if self._is_named(rule):
            return self._call("drop")
        # The checks of an audit agree with the plain ones unless the call tells them more.
        is_plain = not self.options and request.exclude is None and request.on is None
        if self._is_named("audit") and is_plain and (rule == "stray" or not self.has_strays):
            by = f", by={_literal(request.by, 'by')}" if "by" in self._keywords else ""
            return f"{self._subject}.outliers.drop({rule!r}{by})"
        if not self.table.data.index.is_unique:
            return self._show(flags)
        return f"{self._data}.drop(index={self._labels(flags) or self._index(flags)})"

    def _show(self, flags: Findings) -> str:
        if not self.table.data.index.is_unique and len(flags.flagged) <= _MOST_LABELS:
            return f"{self._data}.iloc[{flags.flagged.tolist()}]"
        unique = "" if self.table.data.index.is_unique else ".unique()"
        return f"{self._data}.loc[{self._labels(flags) or self._index(flags) + unique}]"

    def _labels(self, flags: Findings) -> str:
        """The labels of a few rows, if Python can spell them."""
        if len(flags.flagged) > _MOST_LABELS:
            return ""
        labels = self.table.data.index[flags.flagged]
        return _literal(labels.tolist(), "") if labels.dtype.kind != "b" else ""

    def _index(self, flags: Findings) -> str:
        """Code for the labels of any number of rows."""
        position = flags.column.position
        narrowed = self._narrowed({position}) if flags.about == "cells" else ""
        test = f"x.kind == {flags.kinds[0]!r}"
        if flags.about == "cells" and not narrowed and not self.table.is_series:
            test = f"({test}) & x.column.isin([{self._name(position)}])"
        return f"{self._call('explain', narrowed)}.loc[lambda x: {test}].index"

    def _narrowed(self, positions: set[int]) -> str:
        """Code for `columns=` that names just these, or "" if the rule may need the others too."""
        is_fitted_audit = isinstance(self.rule, FittedRule) and self.rule.name == "audit"
        if self.table.is_series or not (self._is_named("audit") or is_fitted_audit):
            return ""
        return f"[{', '.join(map(self._name, sorted(positions)))}]"

    def _name(self, position: int) -> str:
        return _literal(self.table.columns[position].label, f"df.columns[{position}]")

    def _is_named(self, name: str) -> bool:
        return isinstance(self.rule, str) and self.rule == name

    @property
    def _data(self) -> str:
        is_of_frame = isinstance(self.table.request.by, SelectedKeys)
        return "series" if self.table.is_series and not is_of_frame else "df"

    @property
    def _subject(self) -> str:
        """What has the accessor."""
        if not isinstance(by := self.table.request.by, SelectedKeys):
            return self._data
        return f"df.groupby({_literal(by.keys, 'by')})[{_literal(by.columns, 'columns')}]"

    @property
    def _keywords(self) -> dict[str, Any]:
        given = vars(self.table.request).items()
        return {k: v for k, v in given if v is not None and not isinstance(v, SelectedKeys)}

    def _call(self, verb: str, columns: str = "") -> str:
        sources = {k: _literal(v, k) for k, v in {**self._keywords, **self.options}.items()}
        sources |= {"columns": columns} if columns else {}
        is_default = self._is_named("audit") and verb == "clean"
        arguments = [] if is_default else [_literal(self.rule, "rule")]
        arguments += [f"{name}={source}" for name, source in sources.items()]
        return f"{self._subject}.outliers.{verb}({', '.join(arguments)})"


def _literal(value: Any, otherwise: str) -> str:
    """Code for a value that Python can spell; `otherwise` for any other."""
    source = repr(value.item() if isinstance(value, np.number | np.str_ | np.bool_) else value)
    try:
        is_same = len(source) <= _LONGEST_LITERAL and (ast.literal_eval(source) == value)
    except (ValueError, SyntaxError):
        return otherwise
    return source if isinstance(is_same, bool | np.bool_) and is_same else otherwise

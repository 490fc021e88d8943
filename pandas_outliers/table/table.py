"""The data of one call, with the groups and the order of its rows."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any

from ..lazy import cached_property
from .column import Column
from .frame import Frame
from .groups import Groups, find_groups
from .stored import Reading
from .timeline import Timeline, find_timeline


class Table(Frame):
    """Columns, groups and order are found on demand, and shared with the tables made from this."""

    # The tables that this one takes its groups and its order from.
    _grouped_like: "Table | None" = None
    _ordered_like: "Table | None" = None

    @cached_property
    def groups(self) -> Groups:
        like = self._grouped_like
        return find_groups(self, self.request.by) if like is None else like.groups

    @cached_property
    def timeline(self) -> Timeline:
        like = self._ordered_like
        return find_timeline(self, self.groups) if like is None else like.timeline

    @cached_property
    def profiles(self) -> dict[Column, Any]:
        """Where `Profile.of` keeps each column's profile, for as long as the groups hold."""
        return {} if self._grouped_like is None else self._grouped_like.profiles

    def with_request(self, **keywords: Any) -> "Table":
        """The same data with some of the call's keywords changed."""
        table = Table(self.data, replace(self.request, **keywords))
        table.labels, table.columns, table.withheld = self.labels, self.columns, self.withheld
        if table.request.by is self.request.by:
            table._grouped_like = self
            table._ordered_like = self if table.request.on is self.request.on else None
        return table

    def narrowed(self, labels: Collection[Hashable]) -> "Table":
        """The same table with just these columns named. A Series has no choice of columns."""
        return self if self.is_series else self.with_request(columns=list(labels), exclude=None)

    @cached_property
    def withheld(self) -> set[int]:
        """The positions of the columns that the caller excluded, which no check or page reads."""
        return set() if self.is_series else self.excluded

    def withholding(self, labels: Collection[Hashable]) -> "Table":
        """The same table with these columns withheld too, where it has them."""
        table = self.with_request()
        table.withheld = self.withheld | {c.position for c in self.columns if c.label in labels}
        return table

    @property
    def offered(self) -> list[Column]:
        """The columns that are not withheld."""
        return [column for column in self.columns if column.position not in self.withheld]

    def reading(self, read: Callable[[Column], Column]) -> "Table":
        """The same table with each column read in another way."""
        table = self.with_request()
        table.columns = list(map(read, self.columns))
        return table

    def reading_dates(self) -> "Table":
        """The same table with its dates read as such, where they are stored as text."""
        return self.reading(lambda column: column.as_dates or column)

    def with_readings(self, readings: Mapping[Hashable, Reading]) -> "Table":
        """The same table with these text columns read as was decided on more of their cells."""
        return self.reading(
            lambda c: c.with_reading(readings[c.label]) if c.label in readings and c.is_text else c
        )

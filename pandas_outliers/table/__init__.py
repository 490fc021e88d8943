"""The only layer that converts from the user's data and back. It works by position."""

from .column import Column, ColumnType
from .frame import Data, Request
from .groups import Groups, Keys
from .selection import ColumnSelection, Purpose, select
from .table import Table
from .timeline import Timeline

__all__ = [
    "Column",
    "ColumnSelection",
    "ColumnType",
    "Data",
    "Groups",
    "Keys",
    "Purpose",
    "Request",
    "Table",
    "Timeline",
    "select",
]

"""The only layer that converts from the user's data and back. It works by position."""

from .choice import Choice, Purpose, choose
from .column import Column
from .groups import Groups
from .table import Data, Request, Table
from .timeline import Timeline

__all__ = [
    "Choice",
    "Column",
    "Data",
    "Groups",
    "Purpose",
    "Request",
    "Table",
    "Timeline",
    "choose",
]

"""Statistics of many samples at once: a whole column, its groups or its windows."""

from ...arrays import Floats
from ...table import Groups
from .base import Reducer
from .grouped import Grouped, Stacked
from .whole import Whole
from .windows import Windows

__all__ = ["Reducer", "Stacked", "Whole", "Windows", "by_group"]


def by_group(values: Floats, groups: Groups) -> Whole | Grouped:
    """The reducer that gives one statistic per group."""
    return Whole(values) if groups.ids is None else Grouped(values, groups)

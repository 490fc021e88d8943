"""The maths of every detector, on clean arrays. Importing a family registers its rules."""

from . import (  # noqa: F401
    auto,
    boxplot,
    contextual,
    covariance,
    density,
    ensemble,
    fences,
    forest,
    hampel,
    neighbors,
    regression,
    seasonal,
    significance,
)
from .registry import RULES, Kind, Rule

__all__ = ["RULES", "Kind", "Rule"]

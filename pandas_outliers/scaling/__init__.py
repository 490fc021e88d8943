"""Verbs that tame outliers without a rule: rescaling and binning."""

from .bins import discretize
from .scale import METHODS, scale

__all__ = ["METHODS", "discretize", "scale"]

"""Verbs that tame outliers without a rule: rescaling and binning."""

from .scale import METHODS, discretize, scale

__all__ = ["METHODS", "discretize", "scale"]

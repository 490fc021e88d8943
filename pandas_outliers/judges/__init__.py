"""Judges run a rule's maths on a table: they handle columns, groups, gaps and infinity."""

from collections.abc import Callable, Mapping
from typing import Any

from ..detection import Judge
from ..rules import Kind, Rule
from .context import ContextJudge
from .fences import FenceJudge
from .limits import limits_judge
from .moving import MovingJudge
from .regression import RegressionJudge
from .rows import RowJudge

_JUDGES: dict[Kind, Callable[[Rule, Mapping[str, Any]], Judge]] = {
    "fence": FenceJudge,
    "sample": FenceJudge,
    "window": MovingJudge,
    "series": MovingJudge,
    "limits": limits_judge,
    "cells": ContextJudge,
    "rows": RowJudge,
    "regression": RegressionJudge,
}


def judge_for(rule: Rule, options: Mapping[str, Any]) -> Judge:
    """The judge for a rule with all of its options."""
    kind = rule.kind if options.get("window") is None else "window"
    return _JUDGES[kind](rule, options)

"""Guesses at what a wrong call meant, so that its error can show one that works."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar, get_args

import pandas as pd

from ..arrays import is_number
from ..detectors.base import DETECTORS
from ..errors import listed, nearest, suggestion
from ..plots import PLOT_KINDS
from ..scaling import METHODS
from ..table import Request
from ..treatments.cells import FILLS
from ..treatments.filling import Curve
from ..verb import VERBS

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

SHARED = [field.name for field in fields(Request)]
# Where several detectors take an option, the one that a caller most likely meant.
_LIKELY_OWNERS = {
    "threshold": "zscore",
    "lower": "limits",
    "upper": "limits",
    "window": "hampel",
    "y": "residuals",
}
# The verbs' own keywords whose values are easily put in the rule's place.
_VALUES_OF_KEYWORDS: dict[str, tuple[str, Collection[str]]] = {
    "plot": ("kind", PLOT_KINDS),
    "interpolate": ("method", get_args(Curve)),
    "replace": ("value", FILLS),
}


def checked(method: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Answer an unknown keyword with a suggestion, which Python's own error lacks."""
    parameters = inspect.signature(method).parameters.values()
    valid = [p.name for p in parameters if p.name != "self"]
    keyword_only = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
    positional = 1 + len(valid) - len(keyword_only)

    @wraps(method)
    def checking(*args: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        if len(args) > positional:
            are_all_options = all(map(is_number, args[1:]))
            kept = {} if are_all_options else dict(zip(valid, args[1:positional], strict=False))
            options = dict(zip(keyword_only, args[1 + len(kept) :], strict=False))
            call = show_call(method.__name__, kept | options | keywords)
            raise TypeError(f"The options of {method.__name__} are keywords. Write {call}.")
        for name in keywords.keys() - valid:
            refuse_option(method.__name__, method.__name__, name, keywords, valid)
        return method(*args, **keywords)

    return checking


def refuse_option(
    method: str, rule: str, option: str, given: Mapping[str, Any], valid: Collection[str]
) -> NoReturn:
    """Raise for an option that `rule` lacks, showing a call that would work."""
    problem = f"{rule} has no option {option!r}."
    own = {name: value for name, value in given.items() if name not in SHARED}
    takes = {name: detector.defaults().keys() for name, detector in DETECTORS.items()}
    owners = [name for name, options in takes.items() if option in options]
    owners.sort(
        key=lambda name: (
            not own.keys() <= takes[name],
            name != _LIKELY_OWNERS.get(option),
        )
    )
    if owners and (method in DETECTORS or method in VERBS):
        call = show_call(owners[0], own) if method == rule else show_call(method, own, owners[0])
        raise TypeError(f"{problem} It belongs to {listed(owners, 5)}, as in {call}.")
    if verbs := [name for name, verb in VERBS.items() if option in verb.defaults()]:
        raise TypeError(f"{problem} It belongs to {show_call(verbs[0], {option: given[option]})}.")
    # Only a verb can take up another rule's option, by naming that rule.
    others = {name for options in takes.values() for name in options if method in VERBS}
    if match := nearest(option, set(valid) - {option}) or nearest(option, sorted(others)):
        raise TypeError(f"{problem} Did you mean {match!r}?")
    raise TypeError(f"{problem} It takes {listed([name for name in valid if name != option], 20)}.")


def refuse_rule(
    method: str, rule: Any, options: Mapping[str, Any], labels: Any, columns: Any
) -> NoReturn:
    def corrected(keywords: Mapping[str, Any], name: str | None = None) -> TypeError:
        call = show_call(method, {**keywords, **options}, name)
        return TypeError(f"The first argument of {method} is the rule, not {rule!r}. Write {call}.")

    keyword, values = _VALUES_OF_KEYWORDS.get(method, ("", ()))
    if isinstance(rule, str) and rule in values:
        raise corrected({keyword: rule} | ({} if columns is None else {"columns": columns}))
    are_limits = method == "clip" and is_number(columns) and (rule is None or is_number(rule))
    is_label = labels is not None and pd.api.types.is_hashable(rule) and rule in labels
    if not are_limits and (is_label or isinstance(rule, list | tuple | pd.Index)):
        is_swapped = isinstance(columns, str) and columns in DETECTORS
        raise corrected({"columns": rule}, columns if is_swapped else None)
    if are_limits or (method == "clip" and is_number(rule)):
        named = {} if labels is None else {"columns": list(labels[:1])}
        limits = {"lower": rule, "upper": columns if are_limits else None}
        raise corrected(named | {k: v for k, v in limits.items() if v is not None}, "limits")
    if is_number(rule):
        raise (
            corrected({"value": rule})
            if method == "replace"
            else corrected({"threshold": rule}, "zscore")
        )
    if isinstance(rule, str) and rule in VERBS:
        raise TypeError(f"{rule!r} is a verb, not a rule. Write {show_call(rule, options)}.")
    if isinstance(rule, str):
        raise ValueError(f"There is no rule {rule!r}. {suggestion(rule, list(DETECTORS))}")
    raise TypeError(
        f"A rule cannot be of type {type(rule).__name__}. Give a detector's name, a boolean mask, "
        "a function, a scikit-learn or PyOD detector, a FittedRule, or a list of those."
    )


def refuse_columns_first(method: str, first: Any, labels: Any) -> None:
    """Raise where `scale` or `discretize` was given columns or edges as its first argument."""
    if method == "discretize" and isinstance(first, list) and all(map(is_number, first)):
        raise TypeError("bins= takes a count. For edges of your own, use pd.cut.")
    is_label = isinstance(first, str) and labels is not None and first in labels
    if isinstance(first, list) or (is_label and first not in METHODS):
        call = show_call(method, {"columns": first})
        raise TypeError(f"Columns are not the first argument here. Write {call}.")


def show_call(method: str, keywords: Mapping[str, Any], rule: str | None = None) -> str:
    """A call as one would type it."""
    arguments = [_shown(rule)] if rule else []
    arguments += [f"{name}={_shown(value)}" for name, value in keywords.items()]
    return f"{method}({', '.join(arguments)})"


def _shown(value: Any) -> str:
    text = repr(value)
    if len(text) > 60 or "\n" in text:
        return "..."
    return text if '"' in text or "\\" in text else text.replace("'", '"')

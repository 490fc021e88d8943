"""The options of each detector, read from its method, and errors for keywords that do not fit."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

from ..errors import listed, nearest
from ..table import Request
from ..table.column import is_number

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

SHARED = [field.name for field in fields(Request)]
# Each detector's options, with their defaults.
DEFAULTS: dict[str, dict[str, Any]] = {}
# The same for each verb's own keywords.
VERB_DEFAULTS: dict[str, dict[str, Any]] = {}
# Where several rules take an option, the one that a caller most likely meant.
_LIKELY_OWNERS = {"lower": "limits", "upper": "limits", "window": "hampel", "y": "residuals"}


def own_defaults(method: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(method).parameters.values()
    common = ("self", "rule", "options", *SHARED)
    return {p.name: p.default for p in parameters if p.name not in common}


def detector(method: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Mark a method as the detector whose options and defaults the verbs use."""
    DEFAULTS[method.__name__] = own_defaults(method)
    return checked(method)


def verb(method: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Mark a method as a verb, which takes a rule and that rule's options."""
    VERB_DEFAULTS[method.__name__] = own_defaults(method)
    return method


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
    owners = [name for name, options in DEFAULTS.items() if option in options]
    owners.sort(
        key=lambda name: (
            not own.keys() <= DEFAULTS[name].keys(),
            name != _LIKELY_OWNERS.get(option),
        )
    )
    if owners and (method in DEFAULTS or method in VERB_DEFAULTS):
        call = show_call(owners[0], own) if method == rule else show_call(method, own, owners[0])
        raise TypeError(f"{problem} It belongs to {listed(owners, 5)}, as in {call}.")
    if verbs := [name for name, options in VERB_DEFAULTS.items() if option in options]:
        raise TypeError(f"{problem} It belongs to {show_call(verbs[0], {option: given[option]})}.")
    # Only a verb can take up another rule's option, by naming that rule.
    others = {name for options in DEFAULTS.values() for name in options if method in VERB_DEFAULTS}
    if match := nearest(option, set(valid) - {option}) or nearest(option, sorted(others)):
        raise TypeError(f"{problem} Did you mean {match!r}?")
    raise TypeError(f"{problem} It takes {listed([name for name in valid if name != option], 20)}.")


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

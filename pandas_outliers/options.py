"""Options that check themselves: the annotation of a dataclass's field says what it may hold."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from datetime import timedelta
from functools import cache
from numbers import Integral
from typing import Annotated, Any, Literal, TypeAlias, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from .arrays import as_list, is_number
from .errors import check_choice
from .table.timeline import as_span


@dataclass(frozen=True)
class Valid:
    holds: Callable[[Any], bool]
    # Completes the sentence "Give ...".
    wanted: str


def whole_from(least: int) -> Valid:
    def holds(value: Any) -> bool:
        return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least

    return Valid(holds, f"a whole number from {least} up")


def _is_span(value: Any) -> bool:
    try:
        as_span(value, "")
    except ValueError:
        return False
    return True


def _is_extent(value: Any) -> bool:
    return whole_from(1).holds(value) or _is_span(value)


def _is_period(value: Any) -> bool:
    periods = as_list(value)
    return bool(periods) and all(map(_is_extent, periods))


def _is_distance(value: Any) -> bool:
    if is_number(value):
        return bool(0 <= value < math.inf)
    return _is_span(value) or bool(value == pd.Timedelta(0))


Count: TypeAlias = Annotated[int, whole_from(1)]
Whole: TypeAlias = Annotated[int, whole_from(0)]
Number: TypeAlias = Annotated[float, Valid(lambda x: is_number(x) and x == x, "a number")]
Positive: TypeAlias = Annotated[
    float, Valid(lambda x: is_number(x) and 0 < x < math.inf, "a number above 0")
]
Share: TypeAlias = Annotated[
    float, Valid(lambda x: is_number(x) and 0 < x < 1, "a fraction between 0 and 1, such as 0.01")
]
Distance: TypeAlias = Annotated[Any, Valid(_is_distance, "a distance from 0 up")]
Extent: TypeAlias = Annotated[
    int | str | timedelta,
    Valid(_is_extent, "a count of rows from 1 up, or a fixed span such as '7h' or '30D'"),
]
Period: TypeAlias = Annotated[
    int | str | timedelta | Sequence[int | str | timedelta],
    Valid(_is_period, "a count of steps such as 12, a fixed span such as '7D', or a list of those"),
]
_PLAIN_TYPES = {
    Any: Valid(lambda _: True, "anything"),
    bool: Valid(lambda x: isinstance(x, bool | np.bool_), "True or False"),
    str: Valid(lambda x: isinstance(x, str), "text"),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The base of detectors and verbs, whose fields are their options.

    Annotate each with an alias above, a `Literal`, `bool`, `str` or `Any`, and `| None` where it
    may be absent. Checks that concern several options extend `__post_init__`.
    """

    def __post_init__(self) -> None:
        for name, (hint, is_optional) in _hints(type(self)).items():  # type: ignore[arg-type]
            value = getattr(self, name)
            if value is not None:
                check_option(name, value, hint)
            elif not is_optional:
                object.__setattr__(self, name, self.defaults()[name])

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {field.name: field.default for field in fields(cls)}

    def allow_one_cutoff(self, *names: str) -> None:
        if len(given := [name for name in names if getattr(self, name) is not None]) > 1:
            raise ValueError(f"{given[0]}= and {given[1]}= both set the cutoff. Give only one.")


@cache
def _hints(owner: Any) -> dict[str, tuple[Any, bool]]:
    """Each option's annotation without `| None`, and whether it had that."""
    annotations, hints = get_type_hints(owner, include_extras=True), {}
    for name in owner.defaults():
        hint = annotations[name]
        is_optional = type(None) in get_args(hint)
        hints[name] = get_args(hint)[0] if is_optional else hint, is_optional or hint is Any
    return hints


def check_option(name: str, value: Any, hint: Any) -> None:
    if get_origin(hint) is Literal:
        return check_choice(name, value, get_args(hint))
    check = hint.__metadata__[0] if get_origin(hint) is Annotated else _PLAIN_TYPES[hint]
    if not check.holds(value):
        raise ValueError(f"{name}={value!r} is not valid. Give {check.wanted}.")

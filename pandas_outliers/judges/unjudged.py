"""Warnings about values that a rule could not judge."""

from collections.abc import Hashable, Iterable

from ..errors import warn

_SHARE_WORTH_A_WARNING = 0.05


def unjudged(name: str, count: int, total: int, why: str, label: Hashable = None) -> str | None:
    """The warning, if `count` is a notable share of the `total` rows that hold a value."""
    if count <= _SHARE_WORTH_A_WARNING * total:
        return None
    return f"{name} left {count:,} of {total:,} rows unjudged{in_column(label)}: {why}"


def warn_of_first(messages: Iterable[str | None]) -> None:
    """One warning is enough for a call, however many of its columns are affected."""
    if message := next(filter(None, messages), None):
        warn(message)


def in_column(label: Hashable) -> str:
    return "" if label is None else f" in {label!r}"

"""The package's warning, and the helpers that make errors name a way out."""

import difflib
import inspect
import re
import threading
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_OURS = str(Path(__file__).parent), inspect.getfile(contextmanager)
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)
_filters_lock = threading.RLock()
# Control characters, those that turn the direction of writing, and halves of a surrogate pair.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class OutlierWarning(UserWarning):
    """Some values could not be judged, or a treatment costs more than you may expect."""


class CannotRun(ValueError):
    """A table is past a limit of a rule. An audit goes on without that check, and says so."""


class TooFewRows(CannotRun):
    """A model cannot be fitted on so few rows. In a group, the rows go unjudged instead."""


def warn(message: str) -> None:
    """Warn, pointing at the user's line."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_OURS):
        frame, level = frame.f_back, level + 1
    warnings.warn(printable(message), OutlierWarning, stacklevel=level)


@contextmanager
def silenced() -> Iterator[list[str]]:
    """Hold back our warnings, in this thread alone. Gives the list in which they collect."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


@contextmanager
def one_warning() -> Iterator[None]:
    """Give only the first of our warnings: one is enough, however many columns it concerns."""
    with silenced() as held:
        yield
    for message in held[:1]:
        warn(message)


@contextmanager
def quietly() -> Iterator[None]:
    """Ignore other libraries' warnings.

    The filters belong to the process. Threads take turns here, or one would restore what another
    had set, and leave it so. That also guards scikit-learn's own changes to the filters.
    """
    with _filters_lock, warnings.catch_warnings(action="ignore"):
        yield


def printable(text: str) -> str:
    """With an escape such as \\x1b for what a terminal would obey, or a file could not hold."""
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda m: ascii(m[0])[1:-1], text)


def plain(text: object) -> str:
    """Without the differences of case, outer spaces and Unicode form."""
    return unicodedata.normalize("NFKC", str(text)).strip().casefold()


def listed(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short where there are many."""
    names = list(names)
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def nearest(name: object, valid: Iterable[object]) -> object | None:
    """The valid name that `name` probably misspells."""
    by_text = {str(candidate).casefold(): candidate for candidate in valid}
    matches = difflib.get_close_matches(str(name).casefold(), by_text, n=1)
    return by_text[matches[0]] if matches else None


def suggestion(name: object, valid: Collection[object], most: int = 30) -> str:
    """A sentence that offers the nearest valid name, or else all of them."""
    match = nearest(name, valid)
    return f"Choose from {listed(valid, most)}." if match is None else f"Did you mean {match!r}?"


def check_choice(option: str, value: object, valid: Collection[object]) -> None:
    """Raise unless `value` is one of the option's choices."""
    if not (value is None or isinstance(value, str)) or value not in valid:
        raise ValueError(f"{option}={value!r} is not valid. {suggestion(value, valid)}")

"""What a column is for, as its name and a few facts about its values tell."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Floats

# A flag is boolean, or 0 and 1. A level is repeated text, and an identifier a whole number.
Role: TypeAlias = Literal[
    "measure", "duration", "date", "flag", "identifier", "level", "free text", "other"
]

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# What read_csv calls a column without a label, such as a saved index.
UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?")
_OWNERS = "row|user|customer|client|account|order|product|item|session|record|patient|subject"
_RETURNING = "user|cust|client|account|product|item|sku|patient|subject|member|visitor|device"
_NUMBER = "number|num|no|nr"
# The last word of an identifier's name. Words that are often run together are listed so too.
_IDENTIFIER = re.compile(
    rf"(p|u|uu|gu|{_OWNERS})?id|(id|obs|case|serial|phone|{_OWNERS})({_NUMBER})|identifier"
    r"|(zip|post|postal|pin|bar|area)code|zip|plz|fips|(tele)?phone|fax|ssn|isbn|ean|upc|sku|seqn"
)
# What a number identifies, as in hospital_number. A page_number or a total_number is an amount.
_NUMBERED = re.compile(
    rf"{_OWNERS}|id|identification|obs|case|serial|(tele)?phone|mobile|fax|contact|hospital"
    r"|provider|employee|staff|student|pupil|school|member|card|invoice|ticket|policy|claim|flight"
    r"|house|street|room|part|model|batch|lot|store|station|tracking|reference|ref|registration"
    r"|licen[cs]e|passport|security|transaction|receipt|booking|contract|loan|badge|jersey|permit"
)
_ACCOUNT = re.compile(r"(user(name)?|login|handle|e?mail|password|token|hash|ticker|url)$")
_PERIOD = re.compile(
    r"year|yr|quarter|month|mo|week|weekday|day|date|timestamp|epoch|period|season|wave|batch"
)
_ROW_NUMBER = re.compile(rf"(row|obs|case|line|serial|s|sl|sr)?({_NUMBER}|index|idx|names?)?|seq")


def is_named_as_identifier(label: Hashable) -> bool:
    """Whether the name is like `id`, `PassengerId`, `zip`, `state_code` or `hospital_number`."""
    name, words = _name(label), words_in(label)
    if not words:
        return False
    if UNNAMED.fullmatch(name) or words[0] == "id":
        return True
    # As in number_of_phone, lines_of_code and calls_per_zip.
    if {"of", "per", "by"} & set(words) or words[0] in ("n", "num", "count", "total"):
        return bool(words[-1] == "id")
    if re.fullmatch(_NUMBER, words[-1]):
        return len(words) > 1 and _NUMBERED.fullmatch(words[-2]) is not None
    return _IDENTIFIER.fullmatch(words[-1]) is not None or (words[-1] == "code" and len(words) > 1)


def is_named_as_key(label: Hashable) -> bool:
    """Whether it is an identifier of which a thing has its own, unlike a postcode or a phone."""
    is_shared = re.search(r"zip|post|plz|fips|area|phone|fax", "".join(words_in(label)))
    return is_named_as_identifier(label) and not is_shared


def may_return(label: Hashable) -> bool:
    """Whether it names someone or something that can have several records, as a customer can."""
    return re.search(_RETURNING, "".join(words_in(label))) is not None


def names_identifiers(label: Hashable) -> bool:
    """The same for a column of text, whose name may also be like `user` or `login`."""
    name = "".join(words_in(label))
    return is_named_as_identifier(label) or _ACCOUNT.search(name) is not None


def is_named_as_row_number(label: Hashable) -> bool:
    """Whether the name is like `index`, `Row` or `No`, which can also name an amount."""
    name = "".join(words_in(label))
    return bool(name) and _ROW_NUMBER.fullmatch(name) is not None


def is_named_as_period(label: Hashable) -> bool:
    """Whether the name is like `year`, `order_month` or `batch`, and unlike `sales_per_day`."""
    words = words_in(label)
    return bool(words and _PERIOD.fullmatch(words[-1]) and "per" not in words)


def words_in(label: Hashable) -> list[str]:
    return [word.lower() for word in _WORDS.findall(_name(label))]


def _name(label: Hashable) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(part for part in parts if isinstance(part, str))


@dataclass(frozen=True)
class Facts:
    """The facts of consecutive parts of a column add up to that of the whole."""

    rows: int
    present: int
    # Text that is neither a number nor a placeholder.
    unread: int
    whole: bool
    only_flags: bool
    increasing: bool
    lowest: float
    highest: float
    # The most that the first values have: 0, 2 for up to two, 3, or 4 for more.
    decimals: int

    @classmethod
    def of(cls, present: Floats, rows: int, unread: int) -> "Facts":
        first = present[:1000]
        return cls(
            rows,
            len(present),
            unread,
            whole=np.array_equal(present, np.rint(present)),
            only_flags=bool(((present == 0) | (present == 1)).all()),
            increasing=bool((present[1:] > present[:-1]).all()),
            lowest=float(present.min(initial=np.inf)),
            highest=float(present.max(initial=-np.inf)),
            decimals=next((n for n in (0, 2, 3) if np.array_equal(first, first.round(n))), 4),
        )

    def __add__(self, other: "Facts") -> "Facts":
        return Facts(
            self.rows + other.rows,
            self.present + other.present,
            self.unread + other.unread,
            self.whole and other.whole,
            self.only_flags and other.only_flags,
            self.increasing and other.increasing and self.highest < other.lowest,
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
            max(self.decimals, other.decimals),
        )

    @property
    def has_both_flags(self) -> bool:
        return self.only_flags and self.lowest < self.highest

    @property
    def is_running(self) -> bool:
        """Whether these number the rows: shuffled, or in order with up to half of them gone."""
        span = self.highest - self.lowest + 1
        is_shuffled = span == self.present and self.lowest in (0, 1)
        return self.whole and (is_shuffled or (self.increasing and 2 < span <= 2 * self.present))

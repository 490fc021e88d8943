"""Numbers stored as text: the form of one cell, a column's spelling, and placeholders."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, as_float, is_number

# Before bare digits, these are as likely the start of a label, as in room RM101.
RARER_CODES = (
    *("RM", "Fr", "RMB", "NZD", "SGD", "HKD", "PLN", "CZK", "HUF", "RUB", "TRY", "BRL", "MXN"),
    *("ZAR", "NGN", "KES", "EGP", "AED", "SAR", "ILS", "PKR", "BDT", "IDR", "MYR", "THB", "VND"),
    "KRW",
)
_CURRENCY = (
    r"[A-Z]{0,3}[$¢-¥\u20a0-\u20bf฿៛֏﷼\uff04\uffe0\uffe1\uffe5\uffe6]|(?:Rs|Rp|kr|Fr|S/)\.?"
    r"|KSh|zł|Kč|USD|EUR|GBP|INR|CHF|JPY|CNY|CAD|AUD|SEK|NOK|DKK|" + "|".join(RARER_CODES)
)
_WORD = r"(?:[^\W\d_]|[°/])+\.?"
_SPACES = " \u00a0\u202f'\u2019"
_SIGN = r"[-+\u2212]"
# Matched against shapes, in which every digit is a 9.
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>{_SIGN})?(?P<prefix>(?:{_CURRENCY})\s?)?(?P<late_sign>{_SIGN})?"
    rf"(?P<digits>\.?9+(?:[.,{_SPACES}]9+)*\.?(?:[eE][-+]?9+)?|(?i:inf(?:inity)?)$)"
    rf"(?P<suffix>\s?(?:[%‰]|{_CURRENCY}|{_WORD}(?: {_WORD})?))?(?(open)\))"
    r"(?P<last_sign>-)?"
)
_SPACED = rf"9{{1,3}}(?:[{_SPACES}]999)+"
_VALID = {
    ".": re.compile(rf"(9*|9{{1,3}}(,999?)*,999|{_SPACED})(\.9*)?([eE][-+]?9+)?|(?i:inf.*)"),
    ",": re.compile(rf"(9+|9{{1,3}}(\.999)+|{_SPACED})(,9+)?([eE][-+]?9+)?|(?i:inf.*)"),
}
_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_NO_UNIT = re.compile(r"(st|nd|rd|th|\s?[ap]m)\b", re.IGNORECASE)
# No number with its unit is longer, and the limit keeps the patterns quick on free text.
_LONGEST = 60

# A longer number is written with an exponent.
_LONGEST_WRITTEN = 40

_WORDS = frozenset(
    {
        *("na", "nan", "nat", "nd", "ns", "nr", "null", "none", "undefined", "empty", "blank"),
        *("missing", "unknown", "unk", "unspecified", "unavailable", "tbd", "tba"),
        *("nodata", "novalue", "notavailable", "notapplicable", "notknown", "notrecorded"),
        *("notreported", "notspecified", "notstated", "notprovided", "notgiven", "notset"),
    }
)
_INITIALS = frozenset(word[0] for word in _WORDS)
# Without a full stop or a slash, these are as likely a state, a unit or a rating.
_NEED_PUNCTUATION = frozenset({"nd", "ns", "nr"})
_SPREADSHEET_ERROR = re.compile(r"#(VALUE!|DIV/0!|REF!|NAME\?|NUM!|NULL!|N/A|SPILL!|CALC!)|#{3,}")
_MARKS_ONLY = re.compile(r"[-?.*_/\s\u2013\u2014\u2026]*|\\N")
_PUNCTUATION = re.compile(r"[-./_()<>\[\]\s]")


class Form(NamedTuple):
    """What the cells of one shape, such as "-$9,999.99", have in common."""

    prefix: str
    digits: str
    suffix: str
    negative: bool
    # Where the digits begin in the stripped text.
    start: int

    @property
    def unit(self) -> str:
        """The currency and unit, alike for "km", " kms" and " km."."""
        suffix = self.suffix.strip().rstrip(".")
        return self.prefix.strip() + (suffix.removesuffix("s") if len(suffix) > 2 else suffix)

    @property
    def is_money(self) -> bool:
        return re.fullmatch(_CURRENCY, self.unit) is not None

    @property
    def is_amount(self) -> bool:
        """Whether it is money or a percentage, and so surely no label."""
        return self.is_money or self.unit in ("%", "‰")

    @property
    def width(self) -> int:
        """The digits before any decimals."""
        return re.sub(r"[.,](9{1,2}|9{4,})$", "", self.digits).count("9")

    def allows(self, decimal: str) -> bool:
        """Whether the digits are a number where this is the decimal mark."""
        return _VALID[decimal].fullmatch(self.digits) is not None

    def separator(self, decimal: str) -> str:
        """What groups the thousands, if anything does."""
        return next(
            (mark for mark in self.digits if mark in f".,{_SPACES}" and mark != decimal), ""
        )


# The cells of each form: their positions, and their digits.
Forms: TypeAlias = list[tuple[Form, Ints, list[str]]]


def by_form(cells: Any) -> Forms:
    """The text cells that may be numbers, parsed a shape at a time."""
    texts = [cell.strip() if isinstance(cell, str) else "" for cell in cells]
    ids, shapes = pd.factorize(np.array([_shape(text) for text in texts], dtype=object))
    order, ends = np.argsort(ids, kind="stable"), np.cumsum(np.bincount(ids)).tolist()
    forms: Forms = []
    for shape, begin, end in zip(shapes, [0, *ends], ends, strict=False):
        if form := _form(shape.decode()):
            at, stop = order[begin:end], form.start + len(form.digits)
            forms.append((form, at, [texts[i][form.start : stop] for i in at.tolist()]))
    return forms


def may_be_a_number(cell: object) -> bool:
    if isinstance(cell, str):
        return _form(_shape(cell.strip()).decode()) is not None
    return is_number(cell) and cell == cell


def _shape(text: str) -> bytes:
    if len(text) > _LONGEST:
        return b""
    if "m" in text:
        text = text.replace("m2", "m²").replace("m3", "m³")
    return text.encode(errors="replace").translate(_NINES)


@lru_cache(maxsize=1024)
def _form(shape: str) -> Form | None:
    match = _NUMBER.fullmatch(shape)
    if match is None:
        return None
    part = match.groupdict("")
    sign = part["open"] + part["sign"] + part["late_sign"] + part["last_sign"]
    form = Form(
        part["prefix"], part["digits"], part["suffix"], sign not in ("", "+"), match.start("digits")
    )
    # Accountants write a loss as (1,200.00), but a bare (1) is a footnote or a label.
    is_footnote = part["open"] and form.digits.isdigit() and not form.prefix
    # As in "2. Married", "3rd class" and "10 am".
    is_rank = form.digits.endswith(".") and form.suffix
    is_code = re.fullmatch("9+E9+", form.digits)
    # In 767.- and 767/-, the dash stands for no cents.
    is_whole_sum = part["last_sign"] and shape[-2] != "9"
    if len(sign) > 1 or is_footnote or is_rank or is_code or is_whole_sum:
        return None
    if _NO_UNIT.match(form.suffix):
        return None
    return form if form.allows(".") or form.allows(",") else None


@dataclass(frozen=True)
class Spelling:
    """How a column writes its numbers. Only `decimal` and the unit matter for reading."""

    decimal: str = "."
    unit: str = ""
    separator: str = ""
    prefix: str = ""
    suffix: str = ""
    decimals: int = 0
    # The cells are repeated bare digits, or their zeros matter.
    numbers_levels: bool = False
    # A cell without the unit is on another scale, unless it is zero.
    needs_unit: bool = False
    # Why the cells can be judged as numbers, but would lose something in becoming them.
    obstacle: str = ""

    def read(self, cells: Any, forms: Forms) -> Floats:
        """Distinct cells as numbers; NaN for those that are no number in this spelling."""
        numbers = np.array(
            [np.nan if type(c) is str or not is_number(c) else as_float(c) for c in cells], float
        )
        has_unit = np.zeros(len(numbers), dtype=bool)
        for form, at, digits in forms:
            has_unit[at] = bool(form.unit)
            if form.unit in ("", self.unit) and form.allows(self.decimal):
                for mark in set(form.digits) - set("9eE+-" + self.decimal):
                    if not mark.isalpha():
                        digits = [text.replace(mark, "") for text in digits]
                if self.decimal != ".":
                    digits = [text.replace(self.decimal, ".") for text in digits]
                numbers[at] = np.array(list(map(float, digits))) * (-1 if form.negative else 1)
        return np.where(has_unit | (numbers == 0), numbers, np.nan) if self.needs_unit else numbers

    def write(self, number: float) -> str:
        """Text that reads back as exactly this number."""
        if np.isinf(number):
            return str(number)
        whole, _, fraction = np.format_float_positional(abs(number), trim="-").partition(".")
        fraction = fraction.ljust(self.decimals, "0")
        digits = f"{int(whole):,}".replace(",", self.separator)
        digits += self.decimal + fraction if fraction else ""
        text = f"{'-' if number < 0 else ''}{self.prefix}{digits}{self.suffix}"
        return text if len(text) <= _LONGEST_WRITTEN else repr(number).replace(".", self.decimal)


def is_placeholder(text: object) -> bool:
    """Whether this is text such as "?", "n.a.", "-", "missing", "#VALUE!", or blank."""
    if not isinstance(text, str) or len(text := text.strip()) > _LONGEST:
        return False
    if text[:1].isalnum() and text[0].lower() not in _INITIALS:
        return False
    # Python writes a missing value as "None". A person who writes "none" means zero.
    if text == "none":
        return False
    word = _PUNCTUATION.sub("", text).casefold()
    if word in _WORDS:
        return word not in _NEED_PUNCTUATION or len(text) > len(word)
    return bool(_MARKS_ONLY.fullmatch(text) or _SPREADSHEET_ERROR.fullmatch(text))

"""Text in a wrong form: an odd pattern of digits, a wrong encoding, or the next column's value."""

import html
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Ints
from ...table import Column, Table
from ..wording import quoted

_TO_SHAPE = bytes.maketrans(
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" + bytes(range(128, 256)),
    b"9" * 10 + b"a" * 180,
)
# Names have spaces, initials and apostrophes.
_LETTERS, _DIGITS = re.compile(rb"a+(?:[ .'_]+a+)*\.?"), re.compile(rb"9+")
_PADDED = re.compile(r"(?<![\d.,])0\d")
# A format prevails on this share of the cells. Other formats that share more than `_RARE` of the
# cells are part of the column's design, as the letter in a course number is.
_PREVAILS = 0.9
_RARE = 0.02
# With fewer distinct values, the column is a list of levels such as "1-2", "3-5" and "6+".
_FEWEST_VALUES = 10

_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-fA-F]{1,6}|[a-zA-Z]{2,8});")
_LAST_WORD = re.compile(r"(.*[^\s,;|])[\s,;|]+([^\s,;|]+)\s*")
# Where the next column is filled, few cells may end in one of its levels; and where it is empty,
# many must. Otherwise such endings are chance.
_RARE_WHERE_FILLED = 0.01
_COMMON_WHERE_EMPTY = 0.2

# The one witness to which no row can object, since white space tells nothing apart.
PADDED = "only stray white space differs"


class Fault(NamedTuple):
    """What is wrong with one distinct value of a text column."""

    kind: str
    # Follows 'city is "Bregen"' in the reason.
    remark: str
    suggestion: str | None = None
    # What speaks for the repair, and against it.
    witness: str = ""
    objection: str = ""

    @property
    def is_sure(self) -> bool:
        return bool(self.witness) and not self.objection


@dataclass(frozen=True)
class Format:
    """A column's prevailing format."""

    # Whether the number of digits is fixed, as in dates and postcodes.
    has_widths: bool
    accepted: frozenset[bytes]
    remark: str

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> "Format | None":
        if len(counts) < _FEWEST_VALUES:
            return None
        shapes = _shapes(list(counts), has_widths=True)
        exact: Counter[bytes] = Counter()
        for shape, count in zip(shapes, counts.values(), strict=True):
            exact[shape] += count
        loose: Counter[bytes] = Counter()
        for shape, count in exact.items():
            loose[_DIGITS.sub(b"9", shape)] += count
        for has_widths, tally in ((True, exact), (False, loose)):
            main, count = tally.most_common(1)[0]
            if count < _PREVAILS * tally.total() or b"9" not in main:
                continue
            alike = {s for s in exact if main == (s if has_widths else _DIGITS.sub(b"9", s))}
            members = [text for text, shape in zip(counts, shapes, strict=True) if shape in alike]
            if len(members) < _FEWEST_VALUES or (
                has_widths and not any(map(_PADDED.search, members))
            ):
                continue
            most = max(_RARE * tally.total(), 2)
            accepted = frozenset(shape for shape, n in tally.items() if n > most)
            example = min(members, key=lambda text: (-counts[text], text))
            return cls(
                has_widths, accepted, f", where {count:,} others look like {quoted(example)}"
            )
        return None

    def find(self, texts: list[str]) -> dict[str, Fault]:
        shapes = zip(texts, _shapes(texts, self.has_widths), strict=True)
        return {text: Fault("format", self.remark) for text, s in shapes if s not in self.accepted}


def garbled(text: str, counts: Mapping[str, int]) -> Fault | None:
    """The fault for text that was read in a wrong encoding, lost a character, or is still HTML."""
    if "&" in text and any(html.unescape(each) != each for each in _ENTITY.findall(text)):
        plain = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
        return Fault("format", f": {quoted(plain)} with an HTML entity left in it", plain)
    if text.isascii():
        return None
    if "\ufffd" in text:
        return Fault("format", ": a character was lost in decoding")
    from ftfy import badness, fix_encoding

    repaired = fix_encoding(text)
    if repaired == text:
        is_garbled = badness.is_bad(text)
        return Fault("format", ", which seems to be in the wrong encoding") if is_garbled else None
    remark = f": {quoted(repaired)} read in the wrong encoding"
    if repaired in counts:
        return Fault("typo", remark, repaired, "the decoded text is a level")
    return Fault("format", remark, repaired)


def _shapes(texts: list[str], has_widths: bool) -> list[bytes]:
    """Each text with a 9 for a digit, or for a run of them, and an "a" for a run of letters."""
    raw = [text.strip().encode(errors="replace").translate(_TO_SHAPE) for text in texts]
    short = {shape: _LETTERS.sub(b"a", shape) for shape in set(raw)}
    if not has_widths:
        short = {shape: _DIGITS.sub(b"9", each) for shape, each in short.items()}
    return [short[shape] for shape in raw]


@dataclass(frozen=True)
class Spills:
    """Text that belongs in the next column, as "Madison WI" beside an empty state."""

    # The next column's label, and its levels.
    label: object
    levels: frozenset[str]

    @classmethod
    def of(cls, column: Column, table: Table) -> "Spills | None":
        if column.position + 1 == len(table.columns) or not table.labels.is_unique:
            return None
        beside = table.columns[column.position + 1]
        if beside.position in table.withheld:
            return None
        if beside.holds_numbers or not beside.missing.any() or not beside.is_category:
            return None
        spills = cls(beside.label, frozenset(beside.levels.values))
        ends_so = np.array([spills._split(cell) is not None for cell in column.levels.values])
        ends_so, present = column.levels.per_row(ends_so, False), ~column.missing
        filled, empty = ends_so[present & ~beside.missing], ends_so[present & beside.missing]
        is_chance = filled.sum() > _RARE_WHERE_FILLED * len(filled)
        return None if is_chance or empty.sum() <= _COMMON_WHERE_EMPTY * len(empty) else spills

    def find(self, column: Column, table: Table) -> list[tuple[int, Fault]]:
        """The rows in which the next column's value has spilled into this one."""
        if not table.has(self.label) or table.column(self.label) not in table.offered:
            return []
        beside, levels = table.column(self.label), column.levels
        rows: Ints = np.flatnonzero(beside.series.isna().to_numpy() & (levels.ids >= 0))
        faults = {}
        for level_id in np.unique(levels.ids[rows]).tolist():
            if parts := self._split(levels.values[level_id]):
                remark = f" and {beside.name} is empty: {quoted(parts[1])} seems to belong there"
                faults[level_id] = Fault("format", remark, parts[0])
        pairs = zip(rows.tolist(), levels.ids[rows].tolist(), strict=True)
        return [(row, faults[level_id]) for row, level_id in pairs if level_id in faults]

    def _split(self, cell: object) -> tuple[str, str] | None:
        match = _LAST_WORD.fullmatch(cell) if isinstance(cell, str) and len(cell) < 200 else None
        return (match[1], match[2]) if match and match[2] in self.levels else None

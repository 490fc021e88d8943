"""How two similar texts differ, and how to find the pairs that are one edit apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from ...arrays import Ints, distinct

# Spaces and invisible marks, except between digits, where "1 1/2" is not "11/2".
_SPACING = re.compile(r"(?<!\d)[\s\u200b\ufeff]+|[\s\u200b\ufeff]+(?![\d\s])")
# By exclusion, since \w misses the vowel signs of Indian scripts.
_WORD = re.compile(r"[^\s\d!-@\[-`{-~]+")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"(?:(?<!\S)-)?\d+(?:[.,/:]\d+)*")
_DESIGNATOR = re.compile(r".{1,2}|[ivx]{3,4}|x+[sl]|(.)\1+")
_MINUS = re.compile(r"-(?!\w)")
_DOUBLED_SPACE = re.compile(r"[ \t\u00a0]{2,}")
_TOKEN = re.compile(rf"{_WORD.pattern}|\d+")
# In shorter words, one letter more or less often makes another word.
_FEWEST_LETTERS, _FEWEST_IN_A_WORD = 5, 4
# Characters for each edit allowed. In R's tables, most pairs that are less alike are true levels.
_LENGTH_PER_EDIT = 10
_MOST_EDITS = 3
# Longer names are seldom one letter apart.
_LONGEST_NAME = 11
# However few keys went wrong, at most this share of the characters may differ.
ALIKE = 0.4

# Odd, so that it has an inverse in 64-bit arithmetic.
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
# The texts given for one hash at most, which keeps the search linear.
_PER_HASH = 8


def unpadded(text: str) -> str:
    """The text without white space at its ends, and with no space doubled."""
    # Printable text has no white space but the plain space.
    is_plain = text.isprintable() and "  " not in text
    return text.strip() if is_plain else _DOUBLED_SPACE.sub(" ", text.strip())


def words_of(text: str) -> list[tuple[str, bool]]:
    """The words in lower case, each with whether it has a capital inside, as LaGrange does."""
    words = _TOKEN.findall(unicodedata.normalize("NFC", text))
    return [(word.lower(), has_inner_capital(word)) for word in words]


def has_inner_capital(text: str) -> bool:
    return any(a.islower() and b.isupper() for a, b in pairwise(text))


def differ_as_typed(text: str, level: str) -> bool:
    """Whether habit or caps lock explains their case, as it does not for the units mW and MBps."""
    are_plain = all(each in (each.lower(), each.upper(), each.title()) for each in (text, level))
    return are_plain or text == level.swapcase()


def squeezed(text: str) -> str:
    """The text without what case, spacing and the encoding of accents add."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    if text.isascii() and not _DIGIT.search(text):
        return "".join(text.split()).lower()
    return " ".join(_SPACING.sub("", text).split()).lower()


def tidy(text: str) -> str:
    """The text in lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def is_identifier(text: str) -> bool:
    """Whether it is like "001aB3x", in which case carries meaning."""
    return text.isalnum() and bool(_DIGIT.search(text)) and text not in (text.lower(), text.upper())


def has_stray_letter(text: str, level: str) -> bool:
    """Whether a letter stands in the place of a digit or sign, as in 1O23 for 1023."""
    return any(old and new.isalpha() and not old.isalpha() for old, new in _changes(text, level))


def numbers_in(text: str) -> tuple[str, ...]:
    return tuple(_NUMBER.findall(text)) if _DIGIT.search(text) else ()


def may_be_one_typo(text: str, level: str) -> bool:
    return OSA.distance(text, level, score_cutoff=1) == 1 and not is_deliberate(text, level)


def is_near(text: str, level: str) -> bool:
    """Whether a few wrong keys explain the difference. Both are tidy."""
    if squeezed(text) == squeezed(level):
        return True
    apart = OSA.distance(text, level)
    if apart > ALIKE * max(len(text), len(level)) or is_deliberate(text, level):
        return False
    # As in successful and unsuccessful, or Knox and Knox II.
    ours, theirs = text.split(), level.split()
    pairs = zip(ours, theirs, strict=True) if len(ours) == len(theirs) else [(text, level)]
    is_extended = all(a in b or b in a for a, b in pairs)
    allowed = min(1 + len(level) // _LENGTH_PER_EDIT, _MOST_EDITS)
    return apart == 1 or (keys_between(text, level) <= allowed and not is_extended)


def is_deliberate(text: str, level: str) -> bool:
    """Whether the two differ as identifiers do: A-101 and A-102, Type I and Type II, B+ and B-."""
    changes = _changes(text, level)
    if numbers_in(text) != numbers_in(level):
        # Only a letter in the place of another character is a typo, such as an O for a 0.
        return not all(old and new.isalpha() for old, new in changes)
    if any({old, new} & set("+<>=#*") for old, new in changes) or text == f"{level}?":
        return True
    if len(_MINUS.findall(text)) != len(_MINUS.findall(level)) and not all(map(all, changes)):
        return True
    ours, theirs = Counter(_WORD.findall(text)), Counter(_WORD.findall(level))
    differing = [word for word, _ in ours.items() ^ theirs.items()]
    return bool(differing) and all(map(_DESIGNATOR.fullmatch, differing))


def keys_between(text: str, level: str) -> int:
    """The number of edits, where the same wrong key pressed again counts once."""
    changes = _changes(text, level)
    replaced = {change for change in changes if all(change)}
    return len(replaced) + sum(not all(change) for change in changes)


def is_common_typo(text: str, level: str) -> bool:
    """Whether a letter was dropped, doubled or swapped, where that seldom makes another word."""
    at = next((i for i, (a, b) in enumerate(zip(text, level, strict=False)) if a != b), None)
    at = min(len(text), len(level)) if at is None else at
    is_dropped = text == level[:at] + level[at + 1 :]
    is_doubled = at > 0 and text == level[:at] + level[at - 1 :]
    is_swapped = text == level[:at] + level[at : at + 2][::-1] + level[at + 2 :]
    letters = sum(map(len, _WORD.findall(level)))
    if not (is_dropped or is_doubled or is_swapped) or letters < _FEWEST_LETTERS:
        return False
    before, touched = level[:at].rpartition(" ")[2], level[at - 1] if is_doubled else level[at]
    word = before + level[at:].partition(" ")[0]
    # Letters beside digits are an identifier, such as the aircraft N3GLAA, and N3LGAA is another.
    if _DIGIT.search(word) or (touched.isalpha() and len(word) < _FEWEST_IN_A_WORD):
        return False
    # One Chinese character is a word, and a first letter makes atypical of typical.
    return unicodedata.east_asian_width(touched) != "W" and not (is_dropped and not before)


def is_typo_even_in_a_name(text: str, level: str) -> bool:
    """Whether one edit is a typo even among names, unlike that of Alan and Allan, or a plural."""
    are_ends_alike = all(a[-1] == b[-1] for a, b in zip(text.split(), level.split(), strict=False))
    return (
        "".join(_TOKEN.findall(text)) == "".join(_TOKEN.findall(level))
        or has_stray_letter(text, level)
        or (len(text) == len(level) and is_common_typo(text, level))
        or (len(level) > _LONGEST_NAME and are_ends_alike and text[0] == level[0])
    )


def _changes(text: str, level: str) -> list[tuple[str, str]]:
    """Each edit from `level` to `text`, as the old and the new character."""
    if len(text) == len(level):
        replaced = [(old, new) for old, new in zip(level, text, strict=True) if old != new]
        if len(replaced) == Levenshtein.distance(level, text):
            return replaced
    return [
        (
            "" if e.tag == "insert" else level[e.src_pos],
            "" if e.tag == "delete" else text[e.dest_pos],
        )
        for e in Levenshtein.editops(level, text)
    ]


class NearbyIndex:
    """Finds the texts one edit from a given one. They are not empty, and the commonest come first.

    Two texts that are one edit apart become equal when at most one character is dropped from each
    (Mor and Fraenkel, 1982). So each text is filed under a hash of each of its shortened forms.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        # Texts with different numbers in them are different things, and never meet.
        self._salts = {numbers: i for i, numbers in enumerate(map(numbers_in, texts))}
        hashes, owners = self._hashes(texts)
        order = np.lexsort((owners, hashes))
        self._sorted, self._owners, self._size = hashes[order], owners[order], len(texts)

    def candidates(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """Ordered pairs of positions, in `texts` and in the index, that may be one edit apart."""
        hashes, owners = self._hashes(texts)
        first, last = (np.searchsorted(self._sorted, hashes, side) for side in ("left", "right"))
        pairs = [
            owners[is_hit] * self._size + self._owners[first[is_hit] + step]
            for step in range(_PER_HASH)
            if (is_hit := first + step < last).any()
        ]
        found = distinct(np.concatenate(pairs)).tolist() if pairs else []
        return [divmod(pair, self._size) for pair in found]

    def _hashes(self, texts: Sequence[str]) -> tuple[Any, Ints]:
        """The hash of each text whole and without each character, and the text that each is of."""
        # The end mark adds nothing to a hash, so dropping it gives the hash of the whole text.
        joined = "\0".join([*texts, ""]).encode("utf-32-le", errors="replace")
        characters = np.frombuffer(joined, dtype=np.uint32)
        sizes = np.array([len(text) + 1 for text in texts], dtype=np.intp)
        owners, ends = np.repeat(np.arange(len(texts)), sizes), np.cumsum(sizes)
        starts = (ends - sizes)[owners]
        powers = np.cumprod(np.full(sizes.max(initial=0), _BASE, dtype=np.uint64))
        sums = np.zeros(len(characters) + 1, dtype=np.uint64)
        np.cumsum(characters * powers[np.arange(len(owners)) - starts], out=sums[1:])
        before, after = sums[:-1] - sums[starts], sums[ends[owners]] - sums[1:]
        salts = np.array([self._salts.get(numbers_in(text), -1) for text in texts], dtype=np.int64)
        return before + after * np.uint64(_INVERSE) + salts.view(np.uint64)[owners], owners

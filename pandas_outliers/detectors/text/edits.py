"""How two similar texts differ: by a slip of the keys, by chance, or on purpose."""

import re
import unicodedata
from collections import Counter

from rapidfuzz.distance import OSA, Levenshtein

# Spaces and invisible marks, except between digits, where "1 1/2" is not "11/2".
_SPACING = re.compile(r"(?<!\d)[\s\u200b\ufeff]+|[\s\u200b\ufeff]+(?![\d\s])")
# By exclusion, since \w misses the vowel signs of Indian scripts.
_WORD = re.compile(r"[^\s\d!-@\[-`{-~]+")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"(?:(?<!\S)-)?\d+(?:[.,/:]\d+)*")
_DESIGNATOR = re.compile(r".{1,2}|[ivx]{3,4}|(.)\1+")
# In shorter words, one letter more or less often makes another word.
_SURE_LENGTH = 5


def squeezed(text: str) -> str:
    """The text without what case, spacing and the encoding of accents add."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    if text.isascii() and not _DIGIT.search(text):
        return "".join(text.split()).casefold()
    return " ".join(_SPACING.sub("", text).split()).casefold()


def tidy(text: str) -> str:
    """The text in lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def is_key(text: str) -> bool:
    """Whether it is like "001aB3x", in which case carries meaning."""
    return text.isalnum() and bool(_DIGIT.search(text)) and text not in (text.lower(), text.upper())


def numbers_in(text: str) -> tuple[str, ...]:
    return tuple(_NUMBER.findall(text)) if _DIGIT.search(text) else ()


def may_be_one_slip(text: str, level: str) -> bool:
    return OSA.distance(text, level, score_cutoff=1) == 1 and not is_deliberate(text, level)


def is_deliberate(text: str, level: str) -> bool:
    """Whether the two differ as codes do: A-101 and A-102, Type I and Type II, B+ and B-."""
    changes = _changes(text, level)
    if numbers_in(text) != numbers_in(level):
        # Only a letter in the place of another character is a slip, such as an O for a 0.
        return not all(old and new.isalpha() for old, new in changes)
    if any({old, new} & set("+<>=#*") for old, new in changes):
        return True
    ours, theirs = Counter(_WORD.findall(text)), Counter(_WORD.findall(level))
    differing = (ours - theirs) + (theirs - ours)
    return bool(differing) and all(map(_DESIGNATOR.fullmatch, differing))


def slips_between(text: str, level: str) -> int:
    """The number of edits, where the same wrong key pressed again counts once."""
    changes = _changes(text, level)
    replaced = {change for change in changes if all(change)}
    return len(replaced) + sum(not all(change) for change in changes)


def sure_slip(text: str, level: str) -> str | None:
    """Which slip turns `level` into `text`: "inside" or "edge" of a word. None for other edits."""
    at = next((i for i, (a, b) in enumerate(zip(text, level, strict=False)) if a != b), None)
    at = min(len(text), len(level)) if at is None else at
    is_dropped = text == level[:at] + level[at + 1 :]
    is_doubled = at > 0 and text == level[:at] + level[at - 1 :]
    is_swapped = text == level[:at] + level[at : at + 2][::-1] + level[at + 2 :]
    letters = sum(map(len, _WORD.findall(level)))
    if not (is_dropped or is_doubled or is_swapped) or letters < _SURE_LENGTH:
        return None
    # Letters beside digits are a code, such as the aircraft N3GLAA, and N3LGAA is another.
    if _DIGIT.search(level[:at].rpartition(" ")[2] + level[at:].partition(" ")[0]):
        return None
    touched = level[at - 1] if is_doubled else level[at]
    # One Chinese character is a word.
    if unicodedata.east_asian_width(touched) == "W":
        return None
    if not is_dropped:
        return "inside"
    is_first = not level[at - 1 : at].isalpha()
    if is_first and touched == "a":
        # As in typical and atypical.
        return None
    is_double = level[at - 1 : at] == touched
    return "edge" if not is_double and at in (0, len(level) - 1) else "inside"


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

"""Rare levels that are near a common one. The search takes time in proportion to the levels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ...lazy import cached_property
from ..wording import quoted, times
from . import edits
from .edits import NearbyIndex
from .formats import PADDED, Fault

# How many times as common the right level must be. Case and spacing rarely carry meaning, so
# they need least. A short text that recurs is a level of its own, like Iraq beside Iran, unless
# it is vastly outnumbered.
_RATIO_FOR_CASE = 3
COMMON = 8
_RATIO_FOR_RECURRING = 50
# A typo that is made more often than this may be meant.
_MOST_REPEATS = 3
_LONG = 8
# Levels of up to so many characters differ in a letter or in case on purpose.
_ABBREVIATION = 3
# Where these shares of the common levels have a twin one edit away, or one common typo away,
# being so near is no sign of an error.
_CROWDED = 0.1
_CROWDED_BY_TYPOS = 0.01
# Limits that keep the search linear: the levels compared for several edits, their total length,
# the length of one text, and the texts looked at together.
_COMPARED = 200
_COMPARED_CHARACTERS = 5000
_LONGEST = 300
_BATCH = 10_000
# A small closed set, such as of regions, has at most so many common levels. They fill nearly every
# cell, while in an open one, such as of first names, a new level is no surprise.
_SMALL_SET, _CLOSED = 60, 0.9


class Typos:
    """The common levels of a column, indexed to find the one that a rare text was meant to be."""

    def __init__(self, typed: Mapping[str, int]) -> None:
        self._typed = typed
        # Spellings that differ only in stray white space count as one level.
        self.counts = counts = dict(typed)
        for text in [text for text in typed if edits.unpadded(text) != text]:
            level = edits.unpadded(text)
            counts[level] = counts.get(level, 0) + counts.pop(text)
        repeated = (level for level, count in counts.items() if count >= _RATIO_FOR_CASE)
        self.repeated = sorted(repeated, key=lambda level: (-counts[level], level))
        self.common = [level for level in self.repeated if counts[level] >= COMMON]
        share = sum(counts[level] for level in self.common) / max(sum(counts.values()), 1)
        self.is_closed, self.has_levels = share >= _CLOSED, share >= 0.5

    def find(self, texts: Sequence[str]) -> dict[str, Fault]:
        """The typos among these distinct texts."""
        levels = {text: edits.unpadded(text) for text in texts}
        found = self._find_unpadded(list(dict.fromkeys(levels.values()))) if self.repeated else {}
        faults = {text: found[level] for text, level in levels.items() if level in found}
        for text, level in levels.items():
            count = self._typed.get(text, 0)
            has_other_spellings = self.counts.get(level, 0) > count
            if level and text != level and has_other_spellings and text not in faults:
                remark = f" {times(max(count, 1))}: {quoted(level)} with stray white space"
                faults[text] = Fault("typo", remark, level, PADDED)
        return faults

    def _find_unpadded(self, texts: Sequence[str]) -> dict[str, Fault]:
        most = self.counts[self.repeated[0]]
        rare = [text for text in texts if _RATIO_FOR_CASE * self._count(text) <= most]
        found = {text: fault for text in rare if (fault := self._respelled(text))}
        rare = [t for t in rare if t not in found and COMMON * self._count(t) <= most]
        rare = [text for text in rare if len(text) <= _LONGEST and self._tidy]
        for start in range(0, len(rare), _BATCH):
            found |= self._misspelt(rare[start : start + _BATCH])
        # A suggestion must not be a typo itself.
        return {
            text: fault._replace(suggestion=self._settled(fault, found))
            for text, fault in found.items()
        }

    def _count(self, text: str) -> int:
        return self.counts.get(text, 1)

    def _fault(self, text: str, level: str, witness: str = "", objection: str = "") -> Fault:
        remark = f" {times(self._count(text))}, and {quoted(level)} {times(self.counts[level])}"
        if level in self._always_padded:
            level, objection = self._always_padded[level], "that spelling has stray white space"
        return Fault("typo", remark, level, witness, objection)

    @cached_property
    def _always_padded(self) -> dict[str, str]:
        """The one spelling of each level that has no other, where that is padded."""
        padded = {edits.unpadded(text): text for text in self._typed if text not in self.counts}
        return {key: text for key, text in padded.items() if self._typed[text] == self.counts[key]}

    @property
    def _as_closed_set(self) -> str:
        """The witness that the column itself is, if any."""
        is_small = self.is_closed and len(self.common) <= _SMALL_SET
        return "the column is a small closed set of levels" if is_small else ""

    def _settled(self, fault: Fault, found: Mapping[str, Fault]) -> str | None:
        while (further := found.get(fault.suggestion or "")) and further.is_sure:
            fault = further
        return fault.suggestion

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The repeated levels that differ only in case and spacing, the most common first."""
        spellings = defaultdict(list)
        for level in self.repeated:
            spellings[edits.squeezed(level)].append(level)
        return spellings

    def _respelled(self, text: str) -> Fault | None:
        key = edits.squeezed(text)
        level = self._spellings[key][0] if key in self._spellings else text
        count, ratio = self._count(text), self._count(level) / self._count(text)
        if (
            ratio < _RATIO_FOR_CASE
            or not key
            or (edits.is_identifier(text) and edits.is_identifier(level))
        ):
            return None
        if len(key) <= _ABBREVIATION + 1 and not edits.differ_as_typed(text, level):
            return self._possible(text, level)
        if len(key) > _ABBREVIATION and not self._case_matters:
            # New Town is not Newtown, nor LaMar Lamar.
            has_same_words = edits.words_of(text) == edits.words_of(level)
            return self._fault(
                text, level, "the words are the same" if has_same_words else self._as_closed_set
            )
        if ratio < COMMON:
            return None
        if count > _MOST_REPEATS and ratio < _RATIO_FOR_RECURRING:
            is_word = len(key) >= _ABBREVIATION and key.isalpha() and not self._case_matters
            return self._fault(text, level) if is_word else None
        objection = "case tells other levels apart" if self._case_matters else ""
        return self._fault(text, level, self._as_closed_set, objection)

    @cached_property
    def _case_matters(self) -> bool:
        """Whether common levels differ only in case, as the genotypes AaBb and AABB do."""
        for key, levels in self._spellings.items():
            least = max(self.counts[levels[0]] / COMMON, COMMON - 1)
            rivals = [level for level in levels if self.counts[level] > least]
            if rivals[1:] and (
                len(key) <= _ABBREVIATION or any(map(edits.has_inner_capital, rivals))
            ):
                return True
        return False

    @cached_property
    def _tidy(self) -> dict[str, str]:
        """The common levels by their tidy form, the most common first."""
        levels: dict[str, str] = {}
        for level in self.common:
            levels.setdefault(edits.tidy(level), level)
        return {key: level for key, level in levels.items() if 1 < len(key) <= _LONGEST}

    @cached_property
    def _index(self) -> NearbyIndex:
        return NearbyIndex(list(self._tidy))

    def _neighbors(self, keys: Sequence[str]) -> dict[int, list[str]]:
        """For those of these tidy texts that have any, the tidy common levels one typo away."""
        levels, near = list(self._tidy), defaultdict(list)
        for i, j in self._index.candidates(keys):
            if edits.may_be_one_typo(keys[i], levels[j]):
                near[i].append(levels[j])
        return near

    @cached_property
    def _crowding(self) -> tuple[bool, bool]:
        """Whether many true levels are one edit apart, and whether many are a common typo apart."""
        keys = list(self._tidy)[:_COMPARED]
        near = typos = 0
        for i, others in self._neighbors(keys).items():
            ratios = [self.counts[self._tidy[k]] / self.counts[self._tidy[keys[i]]] for k in others]
            peers = [k for k, r in zip(others, ratios, strict=True) if 1 / COMMON < r < COMMON]
            near += bool(peers)
            typos += any(edits.is_common_typo(keys[i], other) for other in peers)
        return (near > max(2, _CROWDED * len(keys)), typos > max(1, _CROWDED_BY_TYPOS * len(keys)))

    @cached_property
    def _has_no_rare_levels(self) -> bool:
        """Whether every rare text is near a common level. If not, true levels can be rare too."""
        least = self.counts[self.common[0]] / _RATIO_FOR_RECURRING
        rare = sorted(edits.tidy(text) for text, count in self.counts.items() if count < least)
        rare = [key[:_LONGEST] for key in rare[:_COMPARED]]
        levels = list(self._tidy)
        pairs = self._index.candidates(rare)
        near = {i for i, j in pairs if self.counts[self._tidy[levels[j]]] >= least}
        return self.is_closed and len(near) == len(rare)

    @cached_property
    def _has_known_levels(self) -> bool:
        """Whether a new text is a surprise. Among names it is not, and many are a letter apart."""
        if self._as_closed_set or not self.has_levels:
            return bool(self._as_closed_set)
        rare = [text for text, count in self.counts.items() if count < COMMON]
        keys = [edits.tidy(text)[:_LONGEST] for text in sorted(rare)[:: len(rare) // _COMPARED + 1]]
        is_mostly_typos = 2 * len(self._neighbors(keys)) >= len(keys)
        return is_mostly_typos and len(keys) > _MOST_REPEATS and not self._crowding[0]

    def _one_edit(self, text: str, key: str, neighbors: list[str]) -> Fault | None:
        count = self._count(text)
        near = [k for k in neighbors if self.counts[self._tidy[k]] >= COMMON * count]
        if not near or self._tidy.get(key, text) != text:
            return None
        typos = [other for other in near if edits.is_common_typo(key, other)]
        level = self._tidy[(typos or near)[0]]
        if not (self._has_known_levels or edits.is_typo_even_in_a_name(key, edits.tidy(level))):
            return None
        if len(typos) != 1 or count > _MOST_REPEATS or not self.has_levels or self._crowding[1]:
            return self._possible(text, level)
        return self._fault(text, level, self._as_closed_set)

    def _possible(self, text: str, level: str) -> Fault | None:
        count, length = self._count(text), len(level.strip())
        is_telling = length >= _LONG or (length > _ABBREVIATION and count <= 2)
        if length < _LONG and (self._crowding[0] or not (is_telling or self._has_no_rare_levels)):
            return None
        needed = COMMON if is_telling else _RATIO_FOR_RECURRING
        return self._fault(text, level) if self.counts[level] >= needed * count else None

    def _misspelt(self, texts: Sequence[str]) -> dict[str, Fault]:
        keys = [edits.tidy(text) for text in texts]
        near = self._neighbors(keys).items()
        found = {texts[i]: f for i, each in near if (f := self._one_edit(texts[i], keys[i], each))}
        if not self._has_known_levels:
            return found
        for i, other in self._most_alike(texts, keys):
            text, key = texts[i], keys[i]
            fault = None if text in found else self._possible(text, self._tidy[other])
            may_recur = self._count(text) <= _MOST_REPEATS or edits.keys_between(key, other) == 1
            if fault and may_recur and key != other and edits.is_near(key, other):
                found[text] = fault
        return found

    def _most_alike(self, texts: Sequence[str], keys: Sequence[str]) -> list[tuple[int, str]]:
        """For those texts that have one, the most alike of the most common tidy levels."""
        levels = list(self._tidy)[:_COMPARED]
        levels = levels[: np.searchsorted(np.cumsum([*map(len, levels)]), _COMPARED_CHARACTERS)]
        counts = np.array([self.counts[self._tidy[key]] for key in levels])
        apart = process.cdist(
            keys, levels, scorer=OSA.normalized_distance, score_cutoff=edits.ALIKE
        )
        apart[counts < COMMON * np.array([[self._count(text)] for text in texts])] = 1
        rows = np.flatnonzero(apart.min(axis=1) < 1).tolist()
        return [(i, levels[apart[i].argmin()]) for i in rows]

"""What a rule found, as arrays."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import product
from typing import Any, Generic, Literal, TypeAlias, TypeVar, cast

import numpy as np

from ..arrays import Bools, Floats, Ints, Objects, pick
from ..lazy import cached_property
from ..table import Column
from ..table.writing import clip_to
from . import wording
from .kinds import CODE, ERROR, GRADES, MARKED, look_up

Part = TypeVar("Part")
Pair: TypeAlias = tuple[Floats, Floats]

_PER_FLAG = (
    "rules",
    "kinds",
    "reasons",
    "suggestions",
    "witnesses",
    "objections",
    "links",
    "trusted",
    "foreign",
)


class Lazy(Generic[Part]):
    """A field that may be given as a function of the findings, which runs when it is first read."""

    def __init__(self, default: Callable[["Findings"], Part]) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, found: "Findings", part: Part | Callable[["Findings"], Part]) -> None:
        vars(found)[self._name] = part

    def __get__(self, found: "Findings | None", owner: type | None = None) -> Part:
        if found is None:
            return cast(Part, self._default)
        if callable(part := vars(found)[self._name]):
            part = vars(found)[self._name] = part(found)
        return cast(Part, part)


def _each(value: Any) -> Callable[["Findings"], Objects]:
    return lambda found: found.per_flag(value)


def _marked(found: "Findings") -> Sequence[str]:
    values = wording.values_of(found.column, found.flagged)
    return [f"{found.column.name} is {value}; the mask marks it" for value in values]


def _onto_bounds(found: "Findings") -> Floats | None:
    if found.bounds is None:
        return None
    lower, upper = (pick(bound, found.flagged) for bound in found.bounds)
    return clip_to(found.column, found.column.values[found.flagged], lower, upper)


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The flags of one rule on the cells of a column, on whole rows, or on a column as a whole.

    Values are on the scale of `column.values`, or are the cells themselves in a column of text.
    """

    column: Column
    mask: Bools
    rule: str
    kind: str
    about: Literal["cells", "rows", "column"] = "cells"

    # With an entry per row. An unjudged cell has NaN, and an absent bound is infinite.
    scores: Lazy[Floats] = Lazy(lambda found: np.where(found.column.missing, np.nan, found.mask))
    # The cells that may stand in for flagged ones.
    good: Lazy[Bools] = Lazy(lambda found: ~found.mask & found.column.usable)
    # These two may have one entry for all rows instead, and are None where the rule has none.
    bounds: Lazy[Pair | None] = Lazy(lambda _: None)
    expected: Lazy[Any] = Lazy(lambda _: None)
    # The bounds of each group, where they do not move from row to row.
    group_bounds: Lazy[Pair | None] = Lazy(lambda _: None)

    # With an entry per flag, in the order of `flagged`.
    rules: Lazy[Objects] = Lazy(lambda found: found.per_flag(found.rule))
    kinds: Lazy[Objects] = Lazy(lambda found: found.per_flag(found.kind))
    reasons: Lazy[Sequence[str] | Objects] = Lazy(_marked)
    # The value that the cell probably stands for; NaN for none, and for "missing".
    suggestions: Lazy[Any] = Lazy(lambda found: np.full(len(found.flagged), np.nan))
    # A kind that is an error only proposes a repair. These speak for it and against it, or are "".
    witnesses: Lazy[Objects] = Lazy(_each(""))
    objections: Lazy[Objects] = Lazy(_each(""))
    # The set of cells, as rows with positions, that are repaired together or not at all; or None.
    links: Lazy[Objects] = Lazy(_each(None))
    # Where `clip` moves the cell.
    clipped: Lazy[Any] = Lazy(_onto_bounds)
    # It is or may well be a code, and then no amount: `clip` gives it the median.
    foreign: Lazy[Objects] = Lazy(_each(False))
    # The caller said what is wrong, so that many flags are no surprise.
    trusted: Lazy[Objects] = Lazy(lambda found: found.per_flag(found.kind in (CODE, MARKED)))

    # The score on the bounds, where there is a single one.
    cutoff: float | None = None
    # The scale on which the cells were judged.
    transform: str | None = None
    # Where `expected` comes from other columns: for each group, those that matter most.
    predictors: Lazy[Sequence[Sequence[Column]] | None] = Lazy(lambda _: None)
    # One object for all checks of an audit's run. Those look for different faults: they vouch for
    # each other's repairs, and each clips only its own cells.
    audit: object = None
    # The findings that were merged into these.
    parts: Sequence["Findings"] = ()
    # The findings that these were `changed` from.
    original: "Findings | None" = None

    @classmethod
    def of_rows(cls, mask: Bools, rule: str, kind: str, **parts: Any) -> "Findings":
        """About whole rows, and so with no column and no values."""
        return cls(
            Column.empty(len(mask)), mask, rule, kind, "rows", **{"scores": mask * 1.0, **parts}
        )

    @classmethod
    def of_column(cls, column: Column, rule: str, kind: str, reason: str) -> "Findings":
        """About a column as a whole. It is one line of a report, and flags no cell."""
        every_row = np.ones(len(column.series), dtype=bool)
        return cls(column, every_row, rule, kind, "column", reasons=_each(reason))

    @cached_property
    def flagged(self) -> Ints:
        return np.flatnonzero(self.mask)

    @cached_property
    def grades(self) -> Objects:
        return look_up(self.kinds, "grade")

    @property
    def hidden(self) -> Ints:
        """The flagged rows that hold no value for later checks."""
        return np.compress(look_up(self.kinds, "is_hidden").astype(bool), self.flagged)

    def per_flag(self, value: Any) -> Objects:
        entries = np.empty(len(self.flagged), dtype=object)
        entries.fill(value)
        return entries

    def source(self, place: int) -> "Findings":
        """The findings of the one rule that speaks for a flag."""
        row, rule = self.flagged[place], self.rules[place]
        return next((part for part in self.parts if part.mask[row] and part.rule == rule), self)

    @property
    def expects_all(self) -> bool:
        """Whether every rule behind the flags has expected values."""
        if not self.parts:
            return self.expected is not None
        return not np.isin(self.rules, [p.rule for p in self.parts if p.expected is None]).any()

    def changed(self, **parts: Any) -> "Findings":
        """With these parts in place of its own. The others are still worked out only on demand."""
        own: Any = {name: getattr(self, name) for name in _EAGER} | _INHERITED
        return Findings(**own | parts, original=self)

    def objected(self, is_meant: Bools, why: str) -> "Findings":
        """With an objection to the repairs among these flags that have none yet."""
        is_new = is_meant & (self.grades == ERROR) & (self.objections == "")
        return self.changed(objections=np.where(is_new, why, self.objections))

    def where(self, keep: Bools) -> "Findings":
        """With only some of the flags, given an entry per flag."""

        def kept(name: str, _: Findings) -> Any:
            part = getattr(self, name)
            return None if part is None else _as_array(part)[keep]

        if np.all(keep):
            return self
        mask = np.zeros(len(self.mask), dtype=bool)
        mask[self.flagged[keep]] = True
        if self.parts:
            return merge([part.where(mask[part.flagged]) for part in self.parts])
        return self.changed(mask=mask, **{n: partial(kept, n) for n in (*_PER_FLAG, "clipped")})


def _inherited(name: str, found: Findings) -> Any:
    return getattr(found.original, name)


_INHERITED = {k: partial(_inherited, k) for k, x in vars(Findings).items() if isinstance(x, Lazy)}
_EAGER = [each.name for each in fields(Findings) if each.name not in (*_INHERITED, "original")]


def _as_array(part: Any) -> Any:
    return part if isinstance(part, np.ndarray) else np.array(part, dtype=object)


def by_column(found: Iterable[Findings]) -> list[list[Findings]]:
    """Gathered by the column that they are about, in order of appearance."""
    by_position: dict[int, list[Findings]] = {}
    for each in found:
        by_position.setdefault(each.column.position, []).append(each)
    return list(by_position.values())


def main_column(parts: Sequence[Findings]) -> Column:
    """Rules may read a column in different ways. Merged, it is numbers if any reads it so."""
    return next((part.column for part in parts if part.column.holds_numbers), parts[0].column)


def judged_columns(found: Iterable[Findings]) -> list[Column]:
    """The columns whose cells these findings are about."""
    return list(map(main_column, by_column(each for each in found if each.about == "cells")))


def merged(found: Iterable[Findings]) -> list[Findings]:
    """One for each column."""
    return list(map(merge, by_column(found)))


def merge(parts: Sequence[Findings]) -> Findings:
    """Several findings on one column as one, which flags what any of them flags.

    The highest grade speaks for a cell, and then the earliest part. The bounds intersect.
    """
    if len(parts) == 1:
        return parts[0]
    speakers = np.full(len(parts[0].mask), -1, dtype=np.int16)
    flagging = [(i, part) for i, part in enumerate(parts) if len(part.flagged)]
    for grade, (i, part) in product(GRADES[::-1], flagging[::-1]):
        speakers[part.flagged[part.grades == grade]] = i
    first, rows = parts[0], np.flatnonzero(speakers >= 0)
    merger = _Merger(main_column(parts), parts, rows, speakers[rows])
    per_flag: Any = {name: partial(merger.per_flag, name) for name in _PER_FLAG}
    return Findings(
        merger.column,
        speakers >= 0,
        first.rule,
        first.kind,
        first.about,
        scores=merger.scores,
        good=lambda _: np.all([part.good for part in parts], axis=0) & merger.column.usable,
        bounds=partial(merger.intersection, "bounds"),
        group_bounds=partial(merger.intersection, "group_bounds"),
        expected=merger.expected,
        clipped=merger.clipped,
        transform=first.transform,
        parts=parts,
        **per_flag | {"suggestions": merger.suggestions},
    )


@dataclass(frozen=True)
class _Merger:
    """Works out the parts of merged findings."""

    column: Column
    parts: Sequence[Findings]
    # For each flag, its row and the part that speaks for it.
    rows: Ints
    speakers: Ints

    def scores(self, _: Findings) -> Floats:
        scores: Floats = self._per_row([part.scores for part in self.parts])
        # A cell that the first rule left unjudged takes its score from the next that judged it.
        for part in self.parts[1:]:
            scores = np.where(np.isnan(scores), part.scores, scores)
        return scores

    def expected(self, _: Findings) -> Any:
        if all(part.expected is None for part in self.parts):
            return None
        return self._per_row([self._on_scale(part, part.expected) for part in self.parts])

    def intersection(self, name: str, _: Findings) -> Pair | None:
        pairs = [(part, getattr(part, name)) for part in self.parts if part.bounds is not None]
        if not pairs or any(pair is None for _, pair in pairs):
            return None
        ends = [[self._on_scale(part, end) for end in pair] for part, pair in pairs]
        lowers, uppers = (np.broadcast_arrays(*side) for side in zip(*ends, strict=True))
        return np.fmax.reduce(lowers), np.fmin.reduce(uppers)

    def per_flag(self, name: str, _: Findings) -> Objects:
        return self._spoken(lambda part: getattr(part, name), self.speakers)

    def suggestions(self, _: Findings) -> Any:
        found = self._spoken(lambda part: self._on_scale(part, part.suggestions), self.speakers)
        return found.astype(float) if self.column.holds_numbers else found

    def clipped(self, _: Findings) -> Any:
        can_clip = np.array([part.clipped is not None for part in self.parts])
        able = np.array([part.mask[self.rows] for part in self.parts]) & can_clip[:, None]
        if not can_clip.any() or not able.any(axis=0).all():
            return None
        # Where a cell's own rule has no bounds, the earliest that flags it and can clip does.
        has_bounds = can_clip & np.array([part.bounds is not None for part in self.parts])
        speakers = np.where(has_bounds[self.speakers], self.speakers, able.argmax(axis=0))
        values = self._spoken(lambda part: self._on_scale(part, part.clipped), speakers)
        if not self.column.holds_numbers:
            return values
        # Backwards, so that the earlier rule prevails where two have no value in common.
        for part in self.parts[::-1]:
            if not part.audit and part.bounds is not None:
                ends = (pick(self._on_scale(part, end), self.rows) for end in part.bounds)
                values = clip_to(self.column, values.astype(float), *ends)
        return values.astype(float)

    def _on_scale(self, part: Findings, values: Any) -> Any:
        if values is None or part.column.holds_numbers != self.column.holds_numbers:
            return np.array([np.nan])
        return self.column.convert(values, part.column.type)

    def _per_row(self, arrays: Sequence[Any]) -> Any:
        joined = np.empty(len(self.parts[0].mask), dtype=np.result_type(*arrays))
        joined[:] = arrays[0]
        for i, array in enumerate(arrays):
            rows = self.rows[self.speakers == i]
            joined[rows] = pick(array, rows)
        return joined

    def _spoken(self, of: Callable[[Findings], Any], speakers: Ints) -> Objects:
        joined = np.empty(len(self.rows), dtype=object)
        for i in np.unique(speakers):
            places = np.searchsorted(self.parts[i].flagged, self.rows[speakers == i])
            joined[speakers == i] = pick(_as_array(of(self.parts[i])), places)
        return joined

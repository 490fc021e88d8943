"""Sums and products as weighted sums, of the values or of their logarithms, and as text."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from ...arrays import Bools, Floats
from .language import Cells, quoted
from .relation import at_rows
from .rounding import NOISE, Precision

# The search reads so many rows of the sample.
SEARCHED_ROWS = 500
# As in three points for a win, or a volume from a length.
_GREATEST_WEIGHT = 3
_MOST_RATES = 10


class Part(NamedTuple):
    """A column, or a factor such as `(1 - discount)`: the base plus the sign times the column."""

    name: str
    base: int = 0
    sign: int = 1

    def __str__(self) -> str:
        sign = "+" if self.sign > 0 else "-"
        return f"({self.base} {sign} {quoted(self.name)})" if self.base else quoted(self.name)


class Form(ABC):
    most_terms: ClassVar[int]

    def __init__(self, sample: Cells, precisions: Mapping[str, Precision]) -> None:
        self.precisions = precisions
        self.cells = at_rows(sample, slice(SEARCHED_ROWS))
        self.parts = self._parts(self.cells)
        self.terms, self.slack = self.matrices(self.cells)

    def matrices(self, cells: Cells) -> tuple[Floats, Floats]:
        """The term of each part in each row, and how far rounding may have moved it."""
        values = np.stack([x.base + x.sign * cells[x.name] for x in self.parts], axis=1)
        slack = np.stack([self.precisions[x.name].half(cells[x.name]) for x in self.parts], axis=1)
        return self._scaled(np.where(np.isfinite(values), values, np.nan), slack)

    def weighted(self, weights: Floats) -> dict[Part, int]:
        return {self.parts[i]: int(weights[i]) for i in np.flatnonzero(weights)}

    def _parts(self, cells: Cells) -> list[Part]:
        return list(map(Part, cells))

    def _scaled(self, values: Floats, slack: Floats) -> tuple[Floats, Floats]:
        return values, slack

    @abstractmethod
    def are_plausible(self, weights: Floats) -> Bools: ...

    @abstractmethod
    def text(self, weights: Floats, rounded: Sequence[str]) -> str | None:
        """The equation. A lone rounded column was computed from the others, so it stands left."""

    def _constant(self, weights: Floats) -> tuple[float, float, float]:
        """What the terms add up to, how far rounding may move that, and how far chance may."""
        used = np.flatnonzero(weights)
        sums, slack = self.terms[:, used] @ weights[used], self.slack[:, used] @ abs(weights[used])
        sums, slack = sums[np.isfinite(sums)], slack[np.isfinite(sums)]
        noise = NOISE * (1 + np.nanmedian(np.abs(self.terms[:, used]).sum(axis=1)))
        precise = slack <= np.median(slack)
        middle = float(np.median(sums[precise]))
        misses = np.abs(sums[precise] - middle)
        if (misses <= noise).mean() > 0.8:
            return middle, noise, noise
        return middle, np.median(slack[precise]), noise + 4 * np.median(misses) / len(misses) ** 0.5


class Sums(Form):
    most_terms = 31

    def are_plausible(self, weights: Floats) -> Bools:
        sizes = np.abs(weights)
        is_mean = (sizes.max(axis=1) == (sizes == 1).sum(axis=1)) & (weights.sum(axis=1) == 0)
        return np.asarray(is_mean | (sizes.max(axis=1) <= _GREATEST_WEIGHT))

    def text(self, weights: Floats, rounded: Sequence[str]) -> str | None:
        weights = _lone_side_first(weights)
        middle, rounding, chance = self._constant(weights)
        usual = (x for x in (0, 100, -100, 1, -1) if abs(middle - x) <= rounding)
        constant, parts = next(usual, _shortest(middle, chance)), self.weighted(weights)
        # With free weights or a free constant, some sum of small counts is within their rounding.
        is_free = (np.abs(weights) > 1).sum() > 1 or abs(constant) not in (0, 1, 100)
        if rounded and is_free and len(parts) > 3:
            return None
        left = [_times(weight, part) for part, weight in parts.items() if weight > 0]
        right = [_times(-weight, part) for part, weight in parts.items() if weight < 0]
        if len(left) == 1 and weights.max() > 1 and len(right) > 1 and not constant:
            [mean] = (part for part, weight in parts.items() if weight > 0)
            return f"{mean} == ({' + '.join(right)}) / {weights.max():.0f}"
        total = " + ".join(right) or _number(constant)
        if right and constant:
            total += f" {'+' if constant > 0 else '-'} {_number(abs(constant))}"
        return f"{' + '.join(left)} == {total}"


class Products(Form):
    most_terms = 5

    def _parts(self, cells: Cells) -> list[Part]:
        """A column that may be a rate also serves as a surcharge and as a discount."""
        rates = []
        for name, values in cells.items():
            sizes = np.abs(values[np.isfinite(values)])
            if len(np.unique(sizes)) > 2 and np.median(sizes) < 100:
                base = 1 if np.median(sizes) < 1 and np.mean(sizes > 1) < 0.1 else 100
                rates.append([Part(name, base, 1), Part(name, base, -1)])
        rates.sort(key=lambda pair: (pair[0].base, self.precisions[pair[0].name].is_whole))
        return [*map(Part, cells), *(part for pair in rates[:_MOST_RATES] for part in pair)]

    def _scaled(self, values: Floats, slack: Floats) -> tuple[Floats, Floats]:
        sizes = np.where(values == 0, np.nan, np.abs(values))
        return np.log(sizes), slack / sizes

    def are_plausible(self, weights: Floats) -> Bools:
        # Several powers are the sign of an approximation, as of a mean by a geometric mean.
        is_short = np.count_nonzero(weights, axis=1) <= self.most_terms
        is_short &= (np.abs(weights) > 1).sum(axis=1) <= 1
        return np.asarray(is_short & (np.abs(weights).max(axis=1) <= _GREATEST_WEIGHT))

    def text(self, weights: Floats, rounded: Sequence[str]) -> str | None:
        weights = _lone_side_first(weights)
        parts = self.weighted(weights)
        if len({part.name for part in parts}) < len(parts):
            return self._share(parts, self._factor(weights))

        def claim(part: Part) -> tuple[bool, ...]:
            is_computed = self.precisions[part.name].is_computed
            is_rounded = list(rounded) == [part.name]
            return abs(parts[part]) == 1, is_rounded, is_computed, not part.base, parts[part] > 0

        subject = max(reversed(parts), key=claim)
        if abs(parts[subject]) != 1:
            return None
        weights = weights * weights[self.parts.index(subject)]
        factor, others = self._factor(weights), self.weighted(-weights)
        del others[subject]
        product = _product(factor, others)
        if not subject.base:
            return f"{subject} == {product}"
        left, base = quoted(subject.name), subject.base
        return f"{left} == " + (
            f"{product} - {base}" if subject.sign > 0 else f"{base} - {product}"
        )

    def _factor(self, weights: Floats) -> float:
        middle, rounding, chance = self._constant(weights)
        power = np.rint(middle / np.log(10))
        if abs(middle - power * np.log(10)) <= rounding:
            return float(10.0**power)
        factor = float(np.exp(middle))
        direct, inverse = _shortest(factor, chance * factor), _shortest(1 / factor, chance / factor)
        return 1 / inverse if len(_number(inverse)) < len(_number(direct)) - 2 else direct

    def _share(self, parts: Mapping[Part, int], factor: float) -> str | None:
        """`share / (1 - share) == a / b` is how the logarithms show `share == a / (a + b)`."""
        rest = next((part for part in parts if part.sign < 0), None)
        if rest is None or factor != 1 or len(parts) != 4:
            return None
        odds = {part: -weight * parts[rest] for part, weight in parts.items() if not part.base}
        if odds.pop(Part(rest.name), 0) != 1 or sorted(odds.values()) != [-1, 1]:
            return None
        own, other = sorted(odds, key=odds.__getitem__)
        return f"{quoted(rest.name)} == {_times(rest.base, own)} / ({own} + {other})"


def _lone_side_first(weights: Floats) -> Floats:
    """With positive weights on the side that has fewer terms, or else the last column."""
    signs = np.sign(weights[weights != 0])
    if abs(signs.sum()) == len(signs):
        return np.abs(weights)
    return np.asarray(weights * (-np.sign(signs.sum()) or -np.sign(weights.sum()) or signs[-1]))


def _shortest(number: float, within: float) -> float:
    candidates = (float(f"{number:.{digits}g}") for digits in range(1, 16))
    return next((each for each in candidates if abs(each - number) <= within), number)


def _number(number: float) -> str:
    return f"{number:.15g}"


def _times(weight: int, part: Part) -> str:
    return str(part) if weight == 1 else f"{weight} * {part}"


def _product(factor: float, powers: Mapping[Part, int]) -> str:
    def written(part: Part) -> str:
        return f"{part} ** {abs(powers[part])}" if abs(powers[part]) > 1 else str(part)

    above = [written(part) for part in powers if powers[part] > 0]
    below = [written(part) for part in powers if powers[part] < 0]
    if above and len(_number(1 / factor)) < len(_number(factor)) - 2 * (factor > 0.01):
        below.append(_number(1 / factor))
    elif factor != 1 or not above:
        above.insert(0, _number(factor))
    return " / ".join([" * ".join(above), *below])

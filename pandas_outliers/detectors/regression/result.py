"""A regression detector's result, which has diagnostics and a response to treat."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats, Ints, Rows
from ...lazy import cached_property
from ...table import Column
from ..base import Tags
from ..detection import RowDetection
from ..findings import Findings
from .design import Design
from .least_squares import Influence, LinearFit
from .sample import Encoded, Sample


class Diagnosis(NamedTuple):
    scores: Floats
    cutoff: float
    # The response values at which each row would reach the cutoff, where those exist.
    bounds: tuple[Floats, Floats] | None = None
    # No row that was fitted can score more.
    ceiling: float = np.inf
    # The scores are Cook's distances.
    is_cooks: bool = False


@dataclass(frozen=True, eq=False)
class RegressionDetection(RowDetection):
    tags: Tags = field(kw_only=True)
    sample: Sample = field(kw_only=True)
    # These three have an entry for each group that was judged.
    encoded: list[Encoded] = field(kw_only=True)
    parts: list[tuple[Rows, Influence]] = field(kw_only=True)
    diagnoses: list[Diagnosis] = field(kw_only=True)
    # The rows whose response is infinite, as if they lay on the fit.
    predicted: list[tuple[Rows, Influence, Diagnosis]] = field(kw_only=True)

    @property
    def has_response(self) -> bool:
        response = self._design.response
        return response is not None and len(response.labels) == 1

    @property
    def is_trend(self) -> bool:
        """Whether this is a Series, regressed on `trend_axis`."""
        return self._design.is_trend

    @property
    def has_one_slope(self) -> bool:
        """Whether there is a single predictor beside any categories."""
        return sum(not all(f.is_category for f in term) for term in self._design.terms) == 1

    @property
    def has_categories(self) -> bool:
        return any(factor.is_category for factor in self._design.factors)

    @property
    def response_formula(self) -> str | None:
        """Such as "np.log(price)"; None where the fit is on the scale of `response.column`."""
        response = self._design.response
        return response.text if response and response.expression else None

    @property
    def observed(self) -> Floats:
        """The response, on the scale of the fitted values."""
        if self.response_formula is None:
            return self.response.column.values
        return np.where(self.sample.only_response_infinite, np.inf, self.diagnostic("response"))

    def diagnostic(self, name: str) -> Floats:
        """One column of the influence table."""
        return gather(len(self.table), self.parts, [getattr(p, name) for _, p in self.parts])

    @property
    def cooks_cutoff(self) -> float:
        """The rule's own cutoff if that is for Cook's distance, and otherwise the usual one."""
        first = self.diagnoses[0]
        return first.cutoff if first.is_cooks else 4 / self._largest_fit.n

    def cooks_contour(self, distance: float, most_leverage: float) -> tuple[Floats, Floats]:
        """The leverages and studentized residuals at this Cook's distance, in the largest group."""
        fit = self._largest_fit
        hat = np.geomspace(0.5 / fit.n, min(most_leverage, 0.999), 400)
        # Cook's distance is defined on the internal residual; convert that to the external.
        squared = distance * fit.p * (1 - hat) / hat
        return hat, np.sqrt(squared * (fit.freedom - 1) / (fit.freedom - squared))

    def results(self) -> list[Findings]:
        results = [self.result_on(column) for column in self._columns]
        return [self.response, *results[1:]] if self.has_response else results

    def treated(self, verb: str) -> list[Findings]:
        if self.has_response:
            return [self.response]
        if self._design.response or not self.selection.named:
            raise ValueError(f"Name the column to change, as in {verb}({self.name!r}, y='price').")
        return self.results()

    @cached_property
    def response(self) -> Findings:
        column = self._columns[0].absolute if self.response_formula else self._columns[0]
        # Where a predictor is infinite, the response is not what is wrong.
        mask = self.flags & ~column.missing & (self._infinite_cell <= 0)
        in_own_units, bounds, expected = self._design.response_in_own_units, None, None
        if in_own_units is not None:
            parts = [*self.parts, *((rows, part) for rows, part, _ in self.predicted)]
            diagnoses = [*self.diagnoses, *(each for *_, each in self.predicted)]

            def per_row(values: Sequence[Floats]) -> Floats:
                return in_own_units(gather(len(self.table), parts, values))

            expected = per_row([part.fitted for _, part in parts])[mask]
            if self.tags.has_bounds:
                ends = [each.bounds for each in diagnoses if each.bounds]
                bounds = per_row([low for low, _ in ends]), per_row([high for _, high in ends])
        return self.cells(column, mask, bounds, expected)

    @property
    def obstacle(self) -> str:
        is_known = self._design.response_in_own_units is not None
        return "" if is_known else ", since only np.log, np.log1p and np.sqrt of y can be undone"

    @property
    def basis(self) -> str:
        return "the regression gives" if self._blames_response else "other rows have"

    def blame(self, rows: Ints) -> tuple[Ints, Floats]:
        """An infinite cell; else the response, or without one the most unusual predictor."""
        blamed: Any = np.zeros(len(rows), dtype=np.intp)
        expected: Floats = np.full(len(rows), np.nan)
        if not self._blames_response:
            blamed, expected = (each[rows] for each in self._unusual_predictors())
        elif self.has_response and self.response.expected is not None:
            expected = self.response.expected[rows]
        culprit = np.where(self._infinite_cell[rows] < 0, blamed, self._infinite_cell[rows])
        return culprit, np.where(culprit == blamed, expected, np.nan)

    @property
    def _design(self) -> Design:
        return self.sample.design

    @property
    def _largest_fit(self) -> LinearFit:
        return max((part.fit for _, part in self.parts), key=lambda fit: fit.n)

    @property
    def _blames_response(self) -> bool:
        return self.tags.needs_response or self.is_trend

    @property
    def _columns(self) -> list[Column]:
        """The chosen columns, on the scale that the fit reads them on."""
        return list(self.sample.columns.values())[: len(self.selection.columns)]

    @cached_property
    def _infinite_cell(self) -> Ints:
        """For each row, the first of the chosen columns that is infinite or huge there, or -1."""
        found = np.full(len(self.table), -1)
        for i, label in reversed(list(enumerate(self._design.labels[: len(self._columns)]))):
            found[self.sample.huge_in(label)] = i
        return found

    def _unusual_predictors(self) -> tuple[Any, Floats]:
        """For every row, the predictor that adds most to its leverage, and that one's mean."""
        design = self._design
        places = {label: i for i, label in enumerate(design.labels)}
        blamed, means = np.zeros(len(self.table), dtype=np.intp), np.full(len(self.table), np.nan)
        for (rows, own, encoding, terms), (_, part) in zip(self.encoded, self.parts, strict=True):
            moments = part.fit.moments
            level = moments.positions_of(own.levels)
            centres = np.c_[moments.means[level, :-1], np.full(len(own), np.nan)]
            shares = np.square((own.matrix() - centres) / np.hypot.reduce(moments.root))
            # The last place, which is the response's, stands for the largest category.
            shares[:, -1] = 1 / moments.counts[level] if encoding.largest else -1
            sources = [*terms, (encoding.largest or design.factors[0],)]
            worst = np.nan_to_num(shares).argmax(axis=1)
            blamed[rows] = np.take([places[term[0].labels[0]] for term in sources], worst)
            is_plain = np.array([len(t) == 1 and design.is_read_as_is(t[0]) for t in sources])
            means[rows] = np.where(is_plain[worst], centres[np.arange(len(own)), worst], np.nan)
        return blamed, means


def gather(count: int, parts: list[tuple[Rows, Influence]], values: Sequence[Any]) -> Floats:
    """Per-group results in the table's rows; as they are, if one group holds all the rows."""
    if len(parts) == 1 and isinstance(parts[0][0], slice):
        return np.atleast_1d(values[0])
    gathered = np.full(count, np.nan)
    for (rows, _), part in zip(parts, values, strict=True):
        gathered[rows] = part
    return gathered

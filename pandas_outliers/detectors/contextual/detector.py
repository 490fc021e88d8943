"""The checks that judge each cell given the rest of its row."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...arrays import Floats, Ints, Rows
from ...errors import CannotRun, one_warning
from ...options import Positive
from ...parallel import for_columns
from ...profile import Profile
from ...profile.digits import Digits
from ...stats.huge import GREATEST_CEILING, ceilings_of, largest
from ...table import Column, ColumnSelection, Table, select
from ...table.selection import NoUsableColumn
from ..base import Fitted, Tags
from ..check import Check
from ..detection import CellDetection
from ..findings import Findings
from ..models import Layout, fit_groups, needed_columns
from ..text.traits import Traits
from ..unjudged import warn_of_unjudged
from .closeness import Closeness
from .model import MAX_COLUMNS, Cells, Model, learn_model
from .predictions import Predictions
from .repairs import Repair, Repairer

NOT_COMPARED = "Cells were not compared with the rest of their rows"


class Learned(NamedTuple):
    """What is learned: a model for each group, and in an audit what repairs its numbers."""

    layout: Layout
    # By place in the matrix, the size from which a number counts as infinite.
    ceilings: Floats
    models: Sequence[Model | None]
    repairers: Sequence[Repairer | None] = ()
    traits: Traits = Traits({})
    # By group and place in the matrix.
    closeness: Sequence[Sequence[Closeness]] = ()


@dataclass(frozen=True, kw_only=True)
class Contextual(Check[Learned]):
    name = "contextual"
    predicts_numbers: ClassVar[bool] = True

    given: Any = None
    threshold: Positive = 4

    @property
    def tags(self) -> Tags:
        return Tags(kind="mismatch")

    def choose(self, table: Table) -> ColumnSelection:
        given = [] if self.given is None else table.find(self.given, "given")
        selection = select(table, "mixed cells", {column.position: "given" for column in given})
        for column in selection.columns:
            if not column.is_category:
                column.require_numbers()
        return selection if selection.named else within_limit(selection, len(given))

    def learn(self, table: Table, columns: list[Column]) -> Learned:
        helpers = self._helpers(table, columns)
        read = [*columns, *helpers]
        layout = Layout.of(read, lambda c: not c.holds_numbers or (c in helpers and c.is_key))
        rows, places = layout.matrix(read, len(table)), np.argsort(layout.order).tolist()
        ceilings = ceilings_of(rows)
        _blank_huge(rows, ceilings)
        sizes = [len(read[i].levels.values) for i in layout.order[layout.n_numbers :]]

        def learn(members: Rows) -> Model | None:
            if (~np.isnan(own := rows[members]).all(axis=1)).sum() < 2:
                return None
            judged, given = places[: len(columns)], places[len(columns) :]
            return learn_model(own, sizes, judged, given, predicts_numbers=self.predicts_numbers)

        return Learned(
            layout, ceilings, fit_groups(learn, table.groups.members(), table.groups.keys)
        )

    def find(
        self, state: Learned, table: Table, columns: list[Column], places: Ints
    ) -> list[Findings]:
        return self._findings(state, self._predict(state, table, places), table, columns, places)

    def _helpers(self, table: Table, judged: list[Column]) -> list[Column]:
        """The columns that only help to predict the judged ones."""
        helpers = [] if self.given is None else table.find(self.given, "given")
        if self.given is None and len(judged) == 1 and table.request.columns is not None:
            helpers = self.choose(table.with_request(columns=None)).columns
        if self.given is None and (helpers or table.request.columns is None):
            helpers = [*helpers, *_keys(table, [*judged, *helpers])]
        helpers = [column for column in helpers if column not in judged]
        if len(judged) == 1 and not helpers:
            raise NoUsableColumn(
                f"contextual has no other column to predict {judged[0].name!r} from. Use a frame "
                "and name one with given=, or use a rule for one column, such as 'auto'."
            )
        return helpers

    def _may_lack(self, layout: Layout, label: Hashable) -> bool:
        """A batch needs no identifier, which only tells which rows belong together."""
        return layout.levels.get(label) is not None and layout.types[label].kind == "number"

    def _read(self, layout: Layout, table: Table) -> list[Column]:
        """A column that the data may lack, and does, is empty."""
        labels = () if table.stands_for(layout.types) else layout.types
        absent = {x for x in labels if not table.has(x) and self._may_lack(layout, x)}
        types = {label: type_ for label, type_ in layout.types.items() if label not in absent}
        read = iter(needed_columns(table, types))
        return [Column.empty(len(table)) if x in absent else next(read) for x in layout.types]

    def _predict(self, state: Learned, table: Table, places: Ints) -> Predictions:
        layout, read = state.layout, self._read(state.layout, table)
        read = [column.blank if column.position in table.withheld else column for column in read]
        rows = layout.matrix(read, len(table))
        huge = _blank_huge(rows, state.ceilings)
        models = [None if place < 0 else state.models[place] for place in places]
        if len(models) == 1 and models[0]:
            cells = models[0].judge(rows, self.threshold)
        else:
            cells = Cells.blank(rows.shape)
            for own, model in zip(table.groups.members(), models, strict=True):
                for part, found in zip(
                    cells, model.judge(rows[own], self.threshold) if model else (), strict=False
                ):
                    part[own] = found
        cells.scores[huge] = np.inf
        columns = [read[i] for i in layout.order]
        return Predictions(layout, columns, rows, cells, self.threshold, table.groups, models)

    def _findings(
        self,
        state: Learned,
        predicted: Predictions,
        table: Table,
        columns: list[Column],
        places: Ints,
    ) -> list[Findings]:
        repairs = _proposed(state.repairers, predicted, places)
        predicted = _only_telling(state.closeness, predicted, places)
        found = for_columns(partial(predicted.findings, proposed=repairs), columns, len(table))
        found = [state.traits.with_objections(each, table) for each in found]
        why = "their column or group has too few values, or the group is unseen."
        with one_warning():
            for each in found:
                present = ~predicted.columns[predicted.place_of(each.column)].missing
                count = int((present & np.isnan(each.scores)).sum())
                warn_of_unjudged(self.name, count, int(present.sum()), why, each.column.label)
        return found


@dataclass(frozen=True, kw_only=True)
class Repairs(Contextual):
    """`contextual` in an audit, where it proposes repairs, and flags only telling misfits.

    It reads just the columns that it is given. In a lone one, it flags only slips.
    """

    def choose(self, table: Table) -> ColumnSelection:
        return select(table, "mixed cells")

    def run(self, table: Table) -> tuple[Fitted, CellDetection]:
        """The repairs are learned from the predictions, which serve the findings too."""
        selection, places = self.choose(table), np.arange(len(table.groups))
        state = self._learn_if_possible(table, selection.columns)
        predicted = self._predict(state, table, places)
        # Decimal points mean nothing in times, nor in numbers that are counted from an offset.
        profiles = {
            place: Profile.of(column, table)
            for place, column in enumerate(predicted.columns[: state.layout.n_numbers])
            if self.predicts_numbers and column.kind == "number" and column.type.counts_from_zero
        }
        by_place = for_columns(lambda each: each.digits, list(profiles.values()), len(table))
        digits = dict(zip(profiles, by_place, strict=True))
        closeness, repairers = [], []
        for group, own in enumerate(table.groups.members()):
            model, rows, cells = state.models[group], predicted.rows[own], predicted.cells.take(own)
            own_digits = {place: each[group] for place, each in digits.items()}
            known = self._closeness(model, rows, cells, own_digits)
            own_digits = {i: each for i, each in own_digits.items() if not known[i].wraps}
            closeness.append(known)
            repairers.append(
                Repairer.learn(model, rows, cells, own_digits, self.threshold) if model else None
            )
        traits = Traits.of(table) if any(c.holds_words for c in selection.columns) else Traits({})
        state = state._replace(repairers=repairers, closeness=closeness, traits=traits)
        found = self._findings(state, predicted, table, selection.columns, places)
        detection = CellDetection(self.name, table, selection, found)
        return self.fitted(state, table, selection.columns), detection

    def _closeness(
        self, model: Model | None, rows: Floats, cells: Cells, digits: Mapping[int, Digits]
    ) -> list[Closeness]:
        sample = model.sample if model else np.arange(0)

        def learn(i: int) -> Closeness:
            own = cells.take(slice(None), i)
            return Closeness.learn(rows[:, i], own, digits.get(i), self.threshold, sample)

        return for_columns(learn, range(rows.shape[1]), len(rows))

    def _learn_if_possible(self, table: Table, columns: list[Column]) -> Learned:
        try:
            return self.learn(table, columns)
        except CannotRun as error:
            if len(columns) > 1:
                raise CannotRun(f"{NOT_COMPARED}: {error}") from error
            # A lone column has no rest of the row, so there was nothing to compare.
            layout = Layout.of(columns, lambda column: not column.holds_numbers)
            return Learned(layout, np.array([GREATEST_CEILING]), [None])

    def _helpers(self, table: Table, judged: list[Column]) -> list[Column]:
        given = table.find(self.given, "given") if self.given else []
        return [*given, *_keys(table, [*judged, *given])] if len(judged) > 1 or given else []

    def _may_lack(self, layout: Layout, label: Hashable) -> bool:
        """A test set may lack the target."""
        return True


@dataclass(frozen=True, kw_only=True)
class RepairsByVote(Repairs):
    """For columns whose few levels fix each other. Votes alone cost little."""

    predicts_numbers = False


def _blank_huge(rows: Floats, ceilings: Floats) -> tuple[Ints, ...]:
    """Gives the places of those cells."""
    has_any = (largest(rows) > ceilings).any()
    huge = np.nonzero(np.abs(rows if has_any else rows[:0]) > ceilings)
    rows[huge] = np.nan
    return huge


def _proposed(
    repairers: Sequence[Repairer | None], predicted: Predictions, places: Ints
) -> list[Repair]:
    repairs, every = [], np.arange(len(predicted.rows))
    for own, known in zip(predicted.groups.members(), places, strict=True):
        if not repairers or known < 0 or not (repairer := repairers[known]):
            continue
        rows, cells = predicted.rows[own], predicted.cells.take(own)
        found = repairer.slips_and_exchanges(rows, cells)
        for place in range(predicted.layout.n_numbers, rows.shape[1]):
            found += repairer.respellings(rows, cells, place)
        if hiding := [i for i in repairer.digits if predicted.columns[i].hidden is not None]:
            typed = rows.copy()
            for place in hiding:
                typed[:, place] = predicted.columns[place].whole.values[own]
            found += repairer.codes(rows, typed)
        repairs += [each._replace(row=int(every[own][each.row])) for each in found]
    kept = [each for each in repairs if each.kind != "typo"]
    for place in sorted({each.column for each in repairs if each.kind == "typo"}):
        kept += predicted.typos_among(place, [each for each in repairs if each.column == place])
    return kept


def _only_telling(
    known: Sequence[Sequence[Closeness]], predicted: Predictions, places: Ints
) -> Predictions:
    """With the other misfits marked as excused."""
    if not known:
        return predicted
    cells, threshold = predicted.cells, predicted.threshold
    is_excused, groups = cells.scores > threshold, places[predicted.groups.row_ids]
    for place in np.flatnonzero(is_excused.any(axis=0)).tolist():
        misfits = np.flatnonzero(is_excused[:, place])
        for group in np.unique(groups[misfits]).tolist():
            rows = misfits[groups[misfits] == group]
            is_excused[rows, place] = group >= 0 and ~known[group][place].are_telling(
                predicted.rows[rows, place], cells.take(rows, place), threshold
            )
    return replace(predicted, is_excused=is_excused)


def _keys(table: Table, read: list[Column]) -> list[Column]:
    """Identifiers are not judged, but tell which rows are of one person or thing."""
    taken = {*table.groups.key_positions, *(column.position for column in read)}
    shared = table.labels.duplicated(keep=False)
    keys = [c for c in table.offered if c.position not in taken and not shared[c.position]]
    return [column for column in keys if column.is_key][: max(MAX_COLUMNS - len(read), 0)]


def within_limit(selection: ColumnSelection, helpers: int) -> ColumnSelection:
    """Hundreds of dummies should not cost a table the check of its measurements."""
    if len(selection.columns) + helpers <= MAX_COLUMNS:
        return selection
    return selection.without(lambda column: column.is_category, "too many categories")

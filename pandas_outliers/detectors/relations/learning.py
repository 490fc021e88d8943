"""What `consistency` knows: the relations, and what the table's broken rows are like."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...profile.digits import Digits
from ...table import Table
from .blame import Habits, are_often_slips, families
from .columns import (
    DAY,
    Columns,
    Sort,
    Types,
    are_days,
    numbers_in,
    sort_of,
    types_of,
    with_whole_days,
)
from .equations import find_equations
from .language import Cells
from .orders import find_orders, find_rising
from .relation import FEWEST_ROWS, RARE, Relation, sampled
from .rounding import NOISE, with_rounding
from .sorts import Sorts


class Known(NamedTuple):
    relations: Sequence[Relation]
    types: Types
    habits: Habits
    sorts: Sorts = Sorts({})
    asides: Sequence[str] = ()


def learn_given(relations: Sequence[Relation], columns: Columns, sample: Cells) -> Known:
    """A user's relations, with the rounding that a sample shows."""

    def settled(relation: Relation) -> Relation:
        if relation.is_settled:
            return relation
        if relation.is_equation and not any(columns[name].is_time for name in relation.names):
            return with_rounding(relation, sample)
        return with_whole_days(relation, columns, sample)

    digits = _digits(relations, columns, sample)
    return _known(list(map(settled, relations)), columns, sample, digits)


def learn_found(
    table: Table, columns: Columns, codes: Mapping[str, tuple[float, ...]], is_timed: bool
) -> Known:
    """The relations that nearly all rows without codes keep."""
    cells = numbers_in(columns)
    cells |= {k: np.where(np.isin(cells[k], own), np.nan, cells[k]) for k, own in codes.items()}
    sample = sampled(cells)

    def of_sort(among: Cells, sort: Sort) -> Cells:
        return {name: values for name, values in among.items() if sort_of(columns[name]) == sort}

    found = find_equations(of_sort(cells, "numbers"), of_sort(sample, "numbers"))
    orders = find_orders(of_sort(sample, "numbers"), found, are_dates=False)
    found += [replace(each, relative=NOISE) for each in orders]
    for dates in of_sort(sample, "dates"), of_sort(sample, "dates with a zone"):
        if any(map(are_days, dates.values())):
            dates = {name: values // DAY for name, values in dates.items()}
        orders = find_orders(dates, [], are_dates=True)
        found += [with_whole_days(each, columns, sample) for each in orders]
    found += find_rising(of_sort(cells, "numbers"), table.timeline) if is_timed else []
    digits = _digits(found, columns, sample)
    relations = [
        replace(each, codes={name: codes[name] for name in each.names if name in codes})
        for each in found
        if not _is_copy_without_slips(each, cells, digits)
    ]
    known = _known(relations, columns, sample, digits)
    broken = [each.judge(cells).is_broken for each in known.relations if each.is_equation]
    return known._replace(sorts=Sorts.of(table, np.logical_or.reduce(broken))) if broken else known


def _is_copy_without_slips(relation: Relation, cells: Cells, digits: Mapping[str, Digits]) -> bool:
    """What is paid may differ from what was billed. Only slips show that two columns must agree."""
    terms = [side.term for side in (relation.comparison.left, relation.comparison.right)]
    is_scaled = any(isinstance(term, tuple) and term[0] not in ("+", "-") for term in terms)
    if not relation.is_equation or len(relation.names) != 2 or is_scaled:
        return False
    return not are_often_slips([relation], cells, digits)


def _digits(relations: Sequence[Relation], columns: Columns, sample: Cells) -> dict[str, Digits]:
    """Of the columns that the relations need."""
    used, found = {name for each in relations for name in each.needed}, {}
    for name in (name for name in columns if name in used):
        values = sample[name]
        digits = Digits.learn(values if np.isfinite(values).sum() >= FEWEST_ROWS else values[:0])
        is_typed = digits.is_typed and not columns[name].is_time
        # The zeros at the end of round numbers are digits too.
        found[name] = digits._replace(place=min(digits.place, 0), is_typed=is_typed)
    return found


def _known(
    relations: Sequence[Relation], columns: Columns, sample: Cells, digits: Mapping[str, Digits]
) -> Known:
    relations = [
        replace(each, relative=max(each.relative, *(columns[name].noise for name in each.names)))
        for each in relations
    ]
    slipping, seldom_broken = set[str](), set[str]()
    for family in families([each for each in relations if not each.is_rising]):
        names = {name for each in family for name in each.names}
        if are_often_slips(family, sample, digits):
            slipping |= names
        verdicts = [each.judge(sample) for each in family if each.is_equation]
        if all(x.is_broken.sum() <= max(RARE * x.is_judged.sum(), 3) for x in verdicts):
            seldom_broken |= names
    used = {name for each in relations for name in each.needed}
    types = types_of({name: column for name, column in columns.items() if name in used})
    return Known(relations, types, Habits(digits, frozenset(slipping), frozenset(seldom_broken)))

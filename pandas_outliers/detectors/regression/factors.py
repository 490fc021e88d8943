"""The smallest parts of a regression: a column, or Python code on columns."""

import ast
import builtins
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ...arrays import Bools, Floats, Ints, Objects, Rows, distinct
from ...table import Column, Table
from .offsets import keeping_digits

# The position of each level of a category.
LevelPositions: TypeAlias = dict[Hashable, int]
# What terms such as splines learned from a group, kept by formulaic.
State: TypeAlias = dict[str, Any]

# These codings of a category all give the same fit, so they need not be told apart.
_FULL_CODING = re.compile(r"contr\.(?!custom)|Treatment|Sum|Helmert|Diff|Poly")
AS_STORED = "_stored"
_MATCHING = ("isin", "map", "replace", "eq", "ne")
_STRING_OR_BACKTICKS = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`""")


class EvaluationError(ValueError):
    """A formula's code failed on the rows that it was given."""


@dataclass(frozen=True)
class Categories:
    """Cells as positions among `names`, with -1 for a missing one."""

    ids: Ints
    names: Objects

    @classmethod
    def of(cls, cells: pd.Series) -> "Categories":
        ids, names = cells.factorize()
        return cls(ids, np.asarray(names, dtype=object))

    def take(self, rows: Rows | Bools) -> "Categories":
        return Categories(self.ids[rows], self.names)

    def levels(self) -> LevelPositions:
        """Those that occur."""
        present = distinct(self.ids)
        return {name: i for i, name in enumerate(self.names[present[present >= 0]])}

    def positions_in(self, levels: LevelPositions) -> Ints:
        """-1 for a cell that is missing, or of another level."""
        present = distinct(self.ids)
        known = [levels.get(self.names[i], -1) if i >= 0 else -1 for i in present.tolist()]
        return np.array(known, dtype=np.intp)[present.searchsorted(self.ids)]


# A factor's value in some rows: its columns of numbers, or its categories.
Values: TypeAlias = list[Floats] | Categories


@dataclass(frozen=True)
class Factor:
    """One operand of a formula, such as `area`, `C(zone)` or `np.log(area)`."""

    text: str
    labels: tuple[Hashable, ...]
    # In the code, the columns are named _0, _1 and so on, or _0_stored where they are text.
    # None stands for the column itself.
    expression: str | None = None
    is_category: bool = False
    # In a product, True and False each get a slope of their own.
    is_in_product: bool = False

    @classmethod
    def of(cls, column: Column, is_named_predictor: bool = False) -> "Factor":
        """Naming a predictor after `astype(str)` is the usual way to ask for dummies."""
        wants_dummies = is_named_predictor and column.is_numbered_levels
        return cls(column.name, (column.label,), None, wants_dummies or not column.holds_numbers)

    @classmethod
    def parse(cls, text: str, table: Table, is_predictor: bool) -> "Factor":
        """From Python code in which columns stand by name, in backticks or in Q("...")."""
        quoted = _STRING_OR_BACKTICKS.sub(lambda m: f"Q({m[1]!r})" if m[1] else m[0], text)
        node = ast.parse(quoted.strip(), mode="eval").body
        is_category = _is_call(node, "C")
        if is_category:
            node = _uncoded(node, text)
        renamer = _Renamer(table, node)
        node = renamer.visit(node)
        _read_as_text(node, [table.column(label) for label in renamer.labels])
        expression = ast.unparse(node)
        if not renamer.labels:
            raise ValueError(f"The formula's term {text} names no column. Leave it out.")
        if expression == "_0":
            is_category |= cls.of(table.column(renamer.labels[0]), is_predictor).is_category
        return cls(
            text, tuple(renamer.labels), None if expression == "_0" else expression, is_category
        )

    @property
    def is_row_by_row(self) -> bool:
        """Whether its code is only arithmetic and NumPy's functions of single numbers."""

        def holds(node: ast.AST) -> bool:
            match node:
                case ast.BinOp(left, operator, right):
                    return not isinstance(operator, ast.MatMult) and holds(left) and holds(right)
                case ast.UnaryOp(_, operand) | ast.Call(ast.Name("I"), [operand], []):
                    return holds(operand)
                case ast.Call(ast.Attribute(ast.Name("np"), name), [operand], []):
                    return isinstance(getattr(np, name, None), np.ufunc) and holds(operand)
            return isinstance(node, ast.Name | ast.Constant)

        return holds(ast.parse(str(self.expression), mode="eval").body)

    def evaluate(
        self, cells: Mapping[str, pd.Series], origins: Mapping[str, int], state: State
    ) -> Values:
        """Run the code on the cells of its variables. An empty `state` learns from them."""
        from formulaic.utils.stateful_transforms import stateful_eval

        names = {name: each.reset_index(drop=True) for name, each in cells.items()}
        code = keeping_digits(str(self.expression), origins) if origins else str(self.expression)
        own_state = state.setdefault(self.text, {})
        try:
            value = stateful_eval(code, {**_functions(), **names}, None, own_state, None)
            is_boolean = self.is_in_product and getattr(value, "dtype", None) == np.dtype(bool)
            return _as_values(value, len(names["_0"]), self.is_category or is_boolean)
        except Exception as error:  # The user's code may raise anything.
            raise EvaluationError(
                f"The formula's {self.text} cannot be evaluated ({type(error).__name__}: {error}). "
                "Correct it, or compute it as a column first."
            ) from error


def column_named(name: str, table: Table) -> Column:
    """The column that a formula means by this name, also where its label is not text."""
    labels = [name] if table.has(name) else [label for label in table.labels if str(label) == name]
    return table.column(labels[0] if labels else name, "formula")


class _Renamer(ast.NodeTransformer):
    """Names the columns _0, _1 and so on, so that one called `C` or `log` hides no function."""

    def __init__(self, table: Table, expression: ast.AST) -> None:
        self.table = table
        self.labels: list[Hashable] = []
        # The variables of lambdas and comprehensions.
        self.own = {node.arg for node in ast.walk(expression) if isinstance(node, ast.arg)} | {
            node.id
            for node in ast.walk(expression)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _is_call(node, "Q") and isinstance(node.args[0], ast.Constant):
            return self._rename(str(node.args[0].value))
        function = node.func if isinstance(node.func, ast.Name) else self.visit(node.func)
        arguments = [self.visit(each) for each in node.args]
        return ast.Call(function, arguments, [self.visit(each) for each in node.keywords])

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        dotted = ast.unparse(node)
        if self.table.has(dotted):
            return self._rename(dotted)
        is_module = isinstance(node.value, ast.Name) and node.value.id in ("np", "pd")
        return node if is_module else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        is_known = node.id in _functions() or hasattr(builtins, node.id)
        if node.id in self.own or (is_known and not self.table.has(node.id)):
            return node
        return self._rename(node.id)

    def _rename(self, name: str) -> ast.Name:
        label = column_named(name, self.table).label
        if label not in self.labels:
            self.labels.append(label)
        return ast.Name(f"_{self.labels.index(label)}")


def _read_as_text(code: ast.AST, columns: Sequence[Column]) -> None:
    """Numbers stored as text stay text beside other text, as in grade == "1" or grade.str[0]."""
    named = {f"_{i}": column for i, column in enumerate(columns)}

    def is_text(node: ast.AST | None) -> bool:
        if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict):
            return any(map(is_text, node.keys if isinstance(node, ast.Dict) else node.elts))
        if isinstance(node, ast.Name):
            return node.id in named and not named[node.id].holds_numbers
        return isinstance(node, ast.Constant) and isinstance(node.value, str)

    for node in ast.walk(code):
        match node:
            case ast.Compare(left, _, others):
                operands = [left, *others]
            case ast.BinOp(left, ast.Add(), right):
                operands = [left, right]
            case ast.Call(ast.Attribute(subject, name), others) if name in _MATCHING:
                operands = [subject, *others]
            case ast.Attribute(ast.Name() as column, "str") | ast.Call(
                ast.Attribute(ast.Name() as column, "astype"),
                [ast.Name("str") | ast.Constant("str")],
            ) if column.id in named:
                column.id += AS_STORED
                continue
            case _:
                continue
        for each in operands if any(map(is_text, operands)) else ():
            if isinstance(each, ast.Name) and each.id in named and named[each.id].spelling:
                each.id += AS_STORED


def _functions() -> Mapping[str, Any]:
    from formulaic.transforms import TRANSFORMS

    return {**TRANSFORMS, "pd": pd}


def _is_call(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == name and bool(node.args)


def _uncoded(call: Any, text: str) -> ast.expr:
    """What stands in C(...), without its coding."""
    codings = [*call.args[1:], *(each.value for each in call.keywords if each.arg == "contrasts")]
    if not all(_FULL_CODING.match(ast.unparse(coding)) for coding in codings):
        raise ValueError(
            f"The formula's {text} has contrasts of its own. Write plain C(...), or make the "
            "contrasts columns first."
        )
    subject: ast.expr = call.args[0]
    return subject


def _as_values(value: Any, count: int, is_category: bool) -> Values:
    from formulaic import FactorValues

    if isinstance(value, FactorValues):
        is_category |= value.__formulaic_metadata__.kind.value == "categorical"
        value = value.__wrapped__
    is_table = isinstance(value, dict) or np.ndim(value) == 2
    parts = [each for _, each in pd.DataFrame(value).items()] if is_table else [pd.Series(value)]
    if any(len(part) != count for part in parts):
        raise ValueError("it does not give one value per row")
    if not parts[0].index.equals(pd.RangeIndex(count)):
        raise ValueError("it does not keep the rows in their order")
    if not is_table and (is_category or _is_text(parts[0])):
        return Categories.of(parts[0])
    return [Column(part, None, -1).absolute.values for part in parts]


def _is_text(cells: pd.Series) -> bool:
    return infer_dtype(cells) == "string" or not Column(cells, None, -1).holds_numbers

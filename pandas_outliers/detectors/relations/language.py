"""The text of a relation, and its arithmetic. The text is parsed, and never run."""

import ast
import re
from collections.abc import Callable, Mapping
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np

from ...arrays import Floats
from ..wording import shortened

MOST_CHARACTERS, MOST_OPERATORS, DEEPEST_BRACKETS = 20_000, 100, 20
RISING = "rising"

# A column's name, a number, or an operator with its two terms.
Term: TypeAlias = str | float | tuple[str, "Term", "Term"]
Cells: TypeAlias = Mapping[str, Floats]

NAME = r"`(?:[^`]|``)*`|[^\W\d]\w*"
_TOKEN = re.compile(
    rf"(?P<name>{NAME})|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<sign>[<>=!]=|[<>])|(?P<operator>\*\*|[-+*/])|(?P<bracket>[()])|(?P<other>\S)"
)
_RISING = re.compile(rf"{RISING}\s*\(\s*({NAME})\s*\)")
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}


class Side(NamedTuple):
    text: str
    term: Term

    @property
    def names(self) -> list[str]:
        return [unquoted(each[0]) for each in _TOKEN.finditer(self.text) if each["name"]]

    def template(self, place_of: Callable[[str], int]) -> str:
        """The text for `str.format`, with a numbered field in place of each name."""
        return _TOKEN.sub(
            lambda each: f"{{{place_of(unquoted(each[0]))}}}" if each["name"] else each[0],
            self.text,
        )


class Comparison(NamedTuple):
    """For `rising`, both sides are its column."""

    left: Side
    sign: str
    right: Side

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.left.names, *self.right.names]))

    @property
    def is_sum(self) -> bool:
        """Whether columns are only added and subtracted, or scaled by numbers."""
        return _is_sum(self.left.term) and _is_sum(self.right.term)


def _is_sum(term: Term) -> bool:
    if not isinstance(term, tuple):
        return True
    operator, a, b = term
    is_scaled = operator != "**" and isinstance(b, float)
    is_scaled |= operator == "*" and isinstance(a, float)
    return (operator in "+-" or is_scaled) and _is_sum(a) and _is_sum(b)


def quoted(name: str) -> str:
    is_plain = re.fullmatch(NAME, name) and name.isidentifier()
    return name if is_plain else f"`{name.replace('`', '``')}`"


def unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") else name


def parse(text: str) -> list[Comparison]:
    """One comparison for each sign, so that `a <= b <= c` gives two."""
    if len(text) > MOST_CHARACTERS:
        _refuse(text, f"it has more than {MOST_CHARACTERS:,} characters")
    if rising := _RISING.fullmatch(text.strip()):
        side = Side(rising[1], unquoted(rising[1]))
        return [Comparison(side, RISING, side)]
    tokens = list(_TOKEN.finditer(text))
    if sum(each.lastgroup in ("operator", "sign") for each in tokens) > MOST_OPERATORS:
        _refuse(text, f"it has more than {MOST_OPERATORS} operators")
    depths = accumulate({"(": 1, ")": -1}.get(each[0], 0) for each in tokens)
    if max(depths, default=0) > DEEPEST_BRACKETS:
        _refuse(text, f"its brackets are nested more than {DEEPEST_BRACKETS} deep")
    if other := next((each[0] for each in tokens if each["other"]), None):
        _refuse(text, "write == for equality" if other == "=" else f"it has {other!r}")
    cuts = [-1, *(i for i, each in enumerate(tokens) if each["sign"]), len(tokens)]
    if len(cuts) == 2:
        _refuse(text, "it compares nothing")
    sides = [_side(text, tokens[start + 1 : end]) for start, end in pairwise(cuts)]
    found = [Comparison(sides[i], tokens[cut][0], sides[i + 1]) for i, cut in enumerate(cuts[1:-1])]
    if not all(each.names for each in found):
        _refuse(text, "it compares no column")
    return found


def _side(text: str, tokens: list[re.Match[str]]) -> Side:
    # Python's parser sees only operators, brackets and placeholders, and none of the user's words.
    leaves: dict[str, Term] = {
        f"x{i}": unquoted(each[0]) if each["name"] else float(each[0])
        for i, each in enumerate(tokens)
        if each["name"] or each["number"]
    }

    def term(node: ast.expr) -> Term:
        match node:
            case ast.Name(id=placeholder):
                return leaves[placeholder]
            case ast.BinOp(left, operator, right):
                return _OPERATORS[type(operator)], term(left), term(right)
            case ast.UnaryOp(operator, operand):
                return "-" if isinstance(operator, ast.USub) else "+", 0.0, term(operand)
        raise SyntaxError

    source = " ".join(f"x{i}" if f"x{i}" in leaves else each[0] for i, each in enumerate(tokens))
    try:
        found = term(ast.parse(source, mode="eval").body)
    except SyntaxError:
        _refuse(text, "an operator, a term or a bracket is missing or out of place")
    return Side(text[tokens[0].start() : tokens[-1].end()], found)


def _refuse(text: str, why: str) -> NoReturn:
    raise ValueError(
        f"The relation {shortened(text, 80)!r} cannot be read: {why}. A relation has labels, "
        "numbers, + - * / **, brackets and comparisons, as in 'total == quantity * `unit price`', "
        "or is like 'rising(meter)'. Give several as a list."
    ) from None


def evaluate(term: Term, cells: Cells, slack: Callable[[str], Any]) -> tuple[Any, Any]:
    """A term's value, and how far that may be off if each column may be off by its `slack`."""
    if isinstance(term, str):
        return cells[term], slack(term)
    if isinstance(term, float):
        return np.float64(term), 0.0
    (a, a_off), (b, b_off) = (evaluate(each, cells, slack) for each in term[1:])
    match term[0]:
        case "+":
            return a + b, a_off + b_off
        case "-":
            return a - b, a_off + b_off
        case "*":
            return a * b, abs(a) * b_off + abs(b) * a_off + a_off * b_off
        case "/":
            # The share of nothing is not defined, so its row is not judged.
            b = np.where(b == 0, np.nan, b)
            return a / b, (a_off + abs(a / b) * b_off) / abs(b)
    size, power = abs(a), a**b
    return power, abs((size + a_off) ** b - size**b) + abs(size ** (b + b_off) - size**b)

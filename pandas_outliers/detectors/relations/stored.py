"""Relations as the user gives them: as texts, or as the table that `relations()` writes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...table.lines import is_blank, read_lines
from ..wording import shortened
from .judgement import Judgement
from .language import NAME, quoted, unquoted
from .relation import Relation

_FIELDS = ("relation", "rows", "broken", "rounding", "relative", "offsets", "codes")
_ENTRY = re.compile(rf"\s*(?:({NAME})\s*:)?([^;`]+)(?:;|$)")


def as_table(judgement: Judgement) -> pd.DataFrame:
    def cell(name: str, value: float) -> str:
        is_date = judgement.columns[name].kind == "datetime"
        return pd.Timestamp(int(value), unit="us").isoformat() if is_date else repr(float(value))

    lines = [
        (
            each.text,
            verdict.is_judged.sum(),
            verdict.is_broken.sum(),
            "; ".join(f"{quoted(name)}: {size:.15g}" for name, size in each.rounding.items()),
            float(f"{each.relative:.3g}"),
            "; ".join(f"{x:.15g}" for x in each.offsets),
            "; ".join(f"{quoted(k)}: {cell(k, x)}" for k, own in each.codes.items() for x in own),
        )
        for each, verdict in ((x, judgement.verdict(x)) for x in judgement.relations)
    ]
    types = dict.fromkeys(_FIELDS, "str") | {"rows": "int64", "broken": "int64", "relative": "f8"}
    return pd.DataFrame(lines, columns=list(_FIELDS)).astype(types)


def read(given: Any) -> list[Relation]:
    if isinstance(given, pd.DataFrame):
        return [each for line in _lines(given) for each in _of_line(line)]
    is_several = pd.api.types.is_list_like(given) and not isinstance(given, Mapping)
    texts = list(given) if is_several else [given]
    if others := [text for text in texts if not isinstance(text, str)]:
        raise TypeError(
            "relations= takes texts such as 'low <= high', or the table from relations(), and not "
            f"{type(others[0]).__name__}."
        )
    return [each for text in dict.fromkeys(texts) for each in Relation.parts_of(text)]


def _lines(table: pd.DataFrame) -> Iterable[dict[str, str]]:
    """The filled cells of each line that has any, as text."""
    lines = read_lines(table, "relations", _FIELDS, lambda cell: bool(set(str(cell)) & set("<=>(")))
    for cells in lines.itertuples(index=False):
        line = {
            str(k): str(cell).strip()
            for k, cell in zip(lines, cells, strict=True)
            if not is_blank(cell)
        }
        if "relation" in line:
            yield line
        elif line.keys() & {"rows", "rounding", "relative"}:
            raise ValueError("relations= has a line with no relation. Fill it in, or remove it.")


def _of_line(line: Mapping[str, str]) -> list[Relation]:
    parts = Relation.parts_of(line["relation"])

    def entries(heading: str, names: Sequence[str]) -> list[tuple[str, float]]:
        """Those like `price: 0.01`, or like `0.01` where the only name is empty."""
        text = line.get(heading, "")
        try:
            if _ENTRY.sub("", text):
                raise ValueError
            found = [(unquoted(name), _number(x, heading)) for name, x in _ENTRY.findall(text)]
            if not {name for name, _ in found} <= set(names):
                raise ValueError
        except ValueError:
            example = f"{quoted(names[0])}: 0.01" if names[0] else "0.01"
            raise ValueError(
                f"relations= has {heading}={shortened(text, 60)!r} for "
                f"{shortened(parts[0].text, 60)!r}. Write it like {example!r}."
            ) from None
        return found

    codes = entries("codes", parts[0].needed)
    allowances: dict[str, Any] = {
        "codes": {name: tuple(x for own, x in codes if own == name) for name, _ in codes},
        "offsets": tuple(size for _, size in entries("offsets", [""])),
        "rounding": dict(entries("rounding", parts[0].needed)),
    }
    # A line that was added by hand has neither, and is judged as a text would be.
    if relative := entries("relative", [""]):
        allowances["relative"] = relative[0][1]
    is_settled = bool(relative or allowances["rounding"])
    return [replace(each, **allowances, is_settled=is_settled) for each in parts]


def _number(text: str, heading: str) -> float:
    if heading == "codes" and re.match(r"\s*\d{4}-\d\d-\d\d", text):
        return float(pd.Timestamp(text.strip()).as_unit("us").asm8.astype(np.int64))
    number = float(text)
    if np.isnan(number) or (number < 0 and heading in ("rounding", "relative")):
        raise ValueError
    return number

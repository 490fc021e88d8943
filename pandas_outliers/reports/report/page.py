"""What a report's page shows. Every list and text is capped, so that the page stays small."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from ...detectors import wording
from ...detectors.kinds import ERROR, SUSPECT, UNUSUAL
from ...errors import printable
from ...table import Column, Table
from . import excerpts, pictures
from .entries import Entry
from .excerpts import Excerpt

_HEADINGS = {
    ERROR: ("Errors", "Surely wrong. clean() puts them right."),
    SUSPECT: ("Suspect", "Probably wrong, but the right value is not known. clean() leaves them."),
    UNUSUAL: ("Unusual", "They may well be true. clean() leaves them."),
}
_MOST_HEADLINES = 8
# So many errors of one kind get a headline for each other finding of a kind.
_ERRORS_PER_TURN = 3
# Of each grade, so many findings have a picture and example rows, and so many have a line.
_MOST_PICTURED, _MOST_LINES = 15, 50
_MOST_GROUPS = 6


@dataclass(frozen=True)
class Section:
    column: str
    # The other columns with that kind of finding in just the same rows.
    others: list[str]
    kind: str
    grade: str
    counted: str
    # None for a finding about a whole column.
    share: float | None
    example: str
    advice: str
    # Only the first findings have these.
    by_group: str = ""
    picture: pictures.Picture | None = None
    excerpt: Excerpt | None = None


@dataclass(frozen=True)
class Content:
    title: str
    opening: list[str]
    notes: list[str]
    sections: list[Section]
    strange: Excerpt | None
    by_class: pd.DataFrame | None
    # The reason for each column that was not judged, and for each check that did not run.
    left_out: dict[str, str]
    remarks: list[str]

    @property
    def headlines(self) -> list[Section]:
        """The first finding of every kind, and then the next ones in turn, in their usual order."""
        seen, turns = Counter[str](), []
        for section in self.sections:
            turns.append(seen[section.kind] / (_ERRORS_PER_TURN if section.grade == ERROR else 1))
            seen[section.kind] += 1
        chosen = np.sort(np.argsort(turns, kind="stable")[: max(_MOST_HEADLINES, len(seen))])
        return [self.sections[i] for i in chosen]


def sections(findings: Sequence[Entry], table: Table, identity: Sequence[Column]) -> list[Section]:
    """One broken row is one section, in however many columns it shows."""
    alike: dict[Any, list[Entry]] = {}
    for i, each in enumerate(findings):
        is_own = each.grade == ERROR or each.result.about != "cells"
        alike.setdefault(i if is_own else (each.kind, np.sort(each.rows).tobytes()), []).append(
            each
        )
    found, seen = [], Counter[str]()
    for entries in alike.values():
        first, about = entries[0], entries[0].result.about
        seen[first.grade] += 1
        is_pictured = seen[first.grade] <= _MOST_PICTURED and about != "column"
        section = Section(
            "The table" if about == "rows" else first.result.column.name,
            [each.result.column.name for each in entries[1:]],
            first.kind,
            first.grade,
            first.counted,
            None if about == "column" else first.share,
            _with_visible_spaces(first.example),
            first.advice,
            _by_group(first, table) if is_pictured else "",
            pictures.draw(first, table) if is_pictured and about == "cells" else None,
            excerpts.of_finding(entries, table, identity) if is_pictured else None,
        )
        found.append(section)
    return found


def render(content: Content, is_file: bool) -> str:
    html: str = _template().render(
        page=content,
        is_file=is_file,
        headings=_HEADINGS,
        most_lines=_MOST_LINES,
        size=(pictures.WIDTH, pictures.HEIGHT),
    )
    return html


def _with_visible_spaces(reason: str) -> str:
    return re.sub(r'"(.*?)"', lambda found: f'"{wording.with_visible_spaces(found[1])}"', reason)


def _by_group(finding: Entry, table: Table) -> str:
    groups = table.groups
    if groups.ids is None:
        return ""
    counts = np.bincount(groups.ids[finding.rows], minlength=len(groups))
    flagged = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    parts = [
        f"{wording.shortened(groups.keys.describe(i), 50)}: {counts[i]:,} of {groups.sizes[i]:,}"
        for i in flagged[:_MOST_GROUPS].tolist()
    ]
    rest = [f"{len(flagged) - _MOST_GROUPS:,} more"] * (len(flagged) > _MOST_GROUPS)
    share = f"{len(flagged):,} of {wording.counted(len(groups), 'group')}"
    return f"In {share} ({'; '.join(parts + rest)})"


@cache
def _template() -> Any:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        # A macro's output is a subclass of str, and is markup.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["short"] = wording.shortened
    environment.filters["percent"] = percent
    return environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"

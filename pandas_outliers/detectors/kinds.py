"""The kinds of finding with their grades, which a report lists by grade and then in this order."""

from typing import NamedTuple

import numpy as np

from ..arrays import Objects

# Surely wrong, and `clean` puts it right; probably wrong; and possibly true.
GRADES = ERROR, SUSPECT, UNUSUAL = "error", "suspect", "unusual"
CODE, CONTRADICTION, STRETCH, MARKED = "code", "contradiction", "stretch", "marked"
CHANGED = "changed column"


class Kind(NamedTuple):
    grade: str
    # What one such finding and several of them are called.
    one: str
    several: str
    # What an error counts as where its repair has no witness, or meets an objection.
    otherwise: str = "mismatch"
    # It is no value of its column, so the later checks of an audit do not see it.
    is_hidden: bool = False


KINDS = {
    CODE: Kind(
        ERROR,
        "code for “missing”",
        "codes for “missing”",
        otherwise="possible code",
        is_hidden=True,
    ),
    "slip": Kind(
        ERROR, "slipped decimal point, sign or digit", "slipped decimal points, signs or digits"
    ),
    "exchange": Kind(ERROR, "value from another column", "values from another column"),
    "typo": Kind(ERROR, "typo", "typos", otherwise="possible typo", is_hidden=True),
    CHANGED: Kind(SUSPECT, "changed as a whole", "changed as a whole"),
    "stray row": Kind(SUSPECT, "row that is no record", "rows that are no records", is_hidden=True),
    "duplicate": Kind(SUSPECT, "duplicate", "duplicates"),
    CONTRADICTION: Kind(SUSPECT, "value that contradicts others", "values that contradict others"),
    "format": Kind(SUSPECT, "value in an odd format", "values in an odd format"),
    "possible code": Kind(
        SUSPECT, "possible code for “missing”", "possible codes for “missing”", is_hidden=True
    ),
    "out of range": Kind(SUSPECT, "value out of range", "values out of range"),
    STRETCH: Kind(
        SUSPECT, "reading in a faulty stretch", "readings in faulty stretches", is_hidden=True
    ),
    "stuck": Kind(SUSPECT, "stuck reading", "stuck readings"),
    "possible typo": Kind(SUSPECT, "possible typo", "possible typos"),
    "spike": Kind(UNUSUAL, "spike", "spikes"),
    "extreme": Kind(UNUSUAL, "extreme value", "extreme values"),
    "shift": Kind(UNUSUAL, "shift of level", "shifts of level"),
    "mismatch": Kind(
        UNUSUAL, "value that does not fit its row", "values that do not fit their rows"
    ),
    "rare": Kind(UNUSUAL, "rare value", "rare values"),
    "influential": Kind(UNUSUAL, "value that sways the fit", "values that sway the fit"),
    "strange row": Kind(
        UNUSUAL, "value that makes its row strange", "values that make their rows strange"
    ),
    MARKED: Kind(UNUSUAL, "marked value", "marked values"),
}


def look_up(kinds: Objects, fact: str) -> Objects:
    """One field of `Kind` for each of these kinds."""
    facts = np.empty(len(kinds), dtype=object)
    for kind in (distinct := set(kinds.tolist())):
        facts[kinds == kind if len(distinct) > 1 else ...] = getattr(KINDS[kind], fact)
    return facts

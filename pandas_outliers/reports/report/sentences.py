"""The plain sentences with which a report opens."""

from collections.abc import Sequence

import numpy as np

from ...detectors.decision import Plan
from ...detectors.detection import Detection
from ...detectors.wording import counted, shortened
from ...table import Table
from .advice import Adviser
from .findings import Entry

_MOST_NAMES = 6


def title(table: Table) -> str:
    return f"{counted(len(table), 'row')}, {counted(len(table.labels), 'column')}"


def opening(findings: Sequence[Entry], detection: Detection, adviser: Adviser) -> list[str]:
    errors = [finding for finding in findings if finding.is_error]
    others = [
        finding for finding in findings if not finding.is_error and finding.result.about == "cells"
    ]
    if not findings and detection.rows.any():
        return [f"The rule marks {counted(int(detection.rows.sum()), 'row')}."]
    if not findings:
        has_checked = len(detection.table) and detection.selection.columns
        return ["No errors or unusual values were found." if has_checked else "Nothing to check."]
    sentences = ["No cell is surely wrong."]
    if errors:
        cells, is_one = _cells(errors)
        sentences = [
            f"{cells} {'is' if is_one else 'are'} surely wrong, and {adviser.clean()} puts "
            f"{'it' if is_one else 'them'} right."
        ]
    if others:
        cells, is_one = _cells(others)
        sentences.append(f"{cells} {'is' if is_one else 'are'} worth a look.")
    if wholes := [finding for finding in findings if finding.result.about != "cells"]:
        sentences.append(f"Beside the cells: {_names([finding.counted for finding in wholes])}.")
    return sentences


def notes(detection: Detection, strange: int, repeated: int) -> list[str]:
    """What else is worth knowing, beside the flagged cells."""
    sentences = []
    if as_text := Plan(detection.results()).conversions:
        names = _names([column.name for column in as_text])
        sentences.append(f"Numbers are stored as text in {names}.")
        mixed = [column for column in as_text if np.any(column.unread)]
        if mixed:
            which = "them" if len(mixed) == len(as_text) else _names([c.name for c in mixed])
            word = shortened(str(mixed[0].series[mixed[0].unread].iloc[0]), 40)
            sentences.append(f"clean() cannot convert {which} while there is text like “{word}”.")
        else:
            sentences.append("clean() converts them.")
    if repeated:
        verb = "repeats" if repeated == 1 else "repeat"
        sentences.append(f"{counted(repeated, 'row')} {verb} an earlier row exactly.")
    if strange:
        verb = "is" if strange == 1 else "are"
        sentences.append(f"{counted(strange, 'row')} {verb} strange as a whole.")
    return sentences


def _cells(findings: Sequence[Entry]) -> tuple[str, bool]:
    count = sum(len(finding.places) for finding in findings)
    columns = {finding.result.column.position for finding in findings}
    return f"{counted(count, 'cell')} in {counted(len(columns), 'column')}", count == 1


def _names(names: Sequence[str]) -> str:
    shown = [shortened(name, 40) for name in names[:_MOST_NAMES]]
    shown += [f"{len(names) - _MOST_NAMES} more"] if names[_MOST_NAMES:] else []
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))

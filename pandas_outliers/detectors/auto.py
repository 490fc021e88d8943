"""`auto`: what anyone would see in a plot of the column, and spikes where time tells more."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, cast

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, Objects
from ..options import Positive
from ..profile import Profile, learn_bounds
from ..profile.bounds import ENOUGH_TO_KNOW_THE_SIGN, AutoBounds, auto_bounds
from ..profile.codes import FOREIGN, witnesses
from ..stats.fence import Fence, FenceOptions
from ..stats.reducers.base import Reducer
from ..table import Column, Groups, Table, Timeline
from ..table.long_frames import warn_of_repeated_times
from ..table.writing import clip_to
from .base import Rule, Tags
from .codes import code_reasons
from .detection import Detection
from .fences.base import FenceDetector, KnownFence, beyond, bound_reasons
from .fills import nearest_neighbour_value
from .findings import Findings, Pair, merge
from .kinds import CODE, STRETCH
from .series.base import Band, Track
from .series.excursions import excursions
from .series.noise import LONGEST_BURST, passing
from .series.readings import Readings, members, quantile_of_rows, runs_of
from .series.spike import LEAST_CORRELATION, SpikeSearch, correlations
from .wording import NEARBY, decoded, text, values_of

# Fewer readings cannot show that neighbours predict each other.
_FEWEST_IN_TIME = 8
# No neighbour vouches for a far value that is so many times as large as any of the rest.
_GROSS = 10
# Unless it comes so often, and never after more than so many usual waits.
_FEWEST_FOR_A_HABIT, _LONGEST_WAIT = 4, 4


@dataclass(frozen=True, kw_only=True)
class Auto(FenceDetector):
    name = "auto"

    threshold: Positive = 1
    time: bool = True

    @property
    def tags(self) -> Tags:
        return replace(super().tags, may_use_time=self.time)

    def without_time(self) -> Rule:
        return replace(self, time=False)

    def detect(self, table: Table) -> Detection:
        detection = super().detect(table)
        if self.time:
            warn_of_repeated_times(table, only_with_key=True)
        return detection

    def fences(self, values: Reducer, options: Sequence[FenceOptions]) -> Fence:
        return auto_bounds(values, options, self.threshold)

    def fences_with_counts(
        self, table: Table, columns: list[Column], options: list[FenceOptions]
    ) -> Sequence[tuple[Fence, Ints]]:
        profiles = [Profile.of(column, table) for column in columns]
        if self.threshold != 1 or options != [profile.options for profile in profiles]:
            return super().fences_with_counts(table, columns, options)
        learn_bounds(profiles)
        return [(profile.bounds, profile.counts) for profile in profiles]

    def find_in(self, state: KnownFence, column: Column, table: Table, places: Ints) -> Findings:
        fence, options = cast(AutoBounds, state[0].take(places)), state[1].for_column(column)
        # Hidden cells took no part in the bounds, but those still say where such a cell belongs.
        plain = _in_column(fence, column.whole, options, table.groups)
        if not self.time or table.timeline.source is None:
            return plain
        return self._in_time(plain, column, options, table.timeline)

    def _in_time(
        self, plain: Findings, column: Column, options: FenceOptions, timeline: Timeline
    ) -> Findings:
        is_code = np.zeros(len(plain.mask), dtype=bool)
        is_code[plain.flagged] = plain.foreign
        values = options.values(column)
        # A code is no neighbour. Zeros stay, as the season may expect them on a shop's closing day.
        is_hidden = plain.mask & (np.isnan(values) | (is_code & (values != 0)))
        track = Track(
            timeline,
            np.where(is_hidden, np.nan, values) if is_hidden.any() else values,
            options.noise,
        )
        readings, far = track.readings, track.select(plain.mask)
        if readings.sizes.max(initial=0) < _FEWEST_IN_TIME:
            return plain
        brief = passing(readings, far) | track.select(is_code)
        if not (found := self._search(track, brief, far)):
            return plain
        uses_time, aside, band = found
        timed = track.beyond_band(band, column, options, self.name, NEARBY)
        timed = _with_stretches(timed, track, aside)
        is_timed = track.rows_of_series(uses_time)
        by_column = track.per_row(
            _have_wrong_sign(track, brief, timed.column, band, options), False
        )
        by_column |= ~is_timed | is_hidden
        # The column rule says more of a spike that may be a code.
        may_be_code = (plain.kinds == CODE) & timed.mask[plain.flagged]
        may_be_code &= is_code[plain.flagged] | ~np.isin(
            plain.flagged, timed.flagged[timed.kinds == STRETCH]
        )
        by_column[plain.flagged[may_be_code]] = True
        mask = np.where(by_column, plain.mask, timed.mask)
        if self.threshold <= 1 and not column.is_time:
            timed = _above_zero(timed, ~mask & column.usable)
        either = merge(
            [plain.where(by_column[plain.flagged]), timed.where(~by_column[timed.flagged])]
        )

        def bounds(_: Findings) -> Any:
            pairs = zip(plain.bounds or (), timed.bounds or (), strict=True)
            return tuple(np.where(by_column, *pair) for pair in pairs)

        def clipped(found: Findings) -> Floats:
            nearest = nearest_neighbour_value(timeline, found)
            is_near = is_timed[found.flagged] & ~is_code[found.flagged] & ~np.isnan(nearest)
            by_rule = np.full(len(mask), np.nan)
            by_rule[timed.flagged], by_rule[plain.flagged] = timed.clipped, plain.clipped
            return np.where(is_near, nearest, by_rule[found.flagged])

        return either.changed(
            scores=lambda _: np.where(by_column, plain.scores, timed.scores),
            good=lambda _: ~mask & column.usable,
            bounds=bounds,
            group_bounds=None,
            expected=lambda _: np.where(is_timed, timed.expected, plain.expected),
            clipped=clipped,
            cutoff=timed.cutoff,
            parts=(),
        )

    def _search(self, track: Track, brief: Bools, far: Bools) -> tuple[Bools, Bools, Band] | None:
        """The series in which time tells more, the readings that are set aside, and the bounds."""
        readings, clock = track.readings, track.clock
        search = SpikeSearch(readings, clock, suspects=brief)
        # These readings would vouch for each other.
        lasting = excursions(readings, clock, search.steps, self.threshold).mask(len(readings))
        lasting |= _gross(readings, far)
        if lasting.any():
            search = SpikeSearch(readings, clock, suspects=brief | lasting, wrong=lasting)
        uses_time = search.is_predictable() | (readings.total(lasting) > 0)
        uses_time &= readings.sizes >= _FEWEST_IN_TIME
        # Rows that mostly share their times, such as a day's orders, have no order of their own.
        uses_time &= 2 * readings.total(clock.intervals != 0) > readings.sizes
        return (uses_time, search.aside, search.band(self.threshold)) if uses_time.any() else None


def _gross(readings: Readings, far: Bools) -> Bools:
    """Far values of another size than the rest, unless they are a habit of their series."""
    places, gross = np.flatnonzero(far), np.zeros_like(far)
    if not len(places):
        return gross
    rest = np.maximum.reduceat(np.where(far, 0, np.abs(readings.values)), readings.starts)
    gross[places] = np.abs(readings.values[places]) > _GROSS * rest[readings.series_of(places)]
    # A lone value has none to vouch for it.
    gross &= readings.each(readings.total(gross) > 1)
    if not gross.any():
        return gross
    # What is left of a pump's series is idle noise, and no measure of its size.
    is_measured = correlations(readings.with_values(readings.bridged(gross))) > LEAST_CORRELATION
    # A nightly job leaves no long wait, where frosts come in spells.
    starts = np.sort(np.r_[runs_of(gross, readings)[0], readings.starts])
    waits = pd.Series(np.diff(starts, append=len(readings))).groupby(readings.series_of(starts))
    is_habit = (waits.max() <= _LONGEST_WAIT * waits.median()) & (
        waits.size() > _FEWEST_FOR_A_HABIT
    )
    return np.asarray(gross & readings.each(is_measured & ~is_habit.to_numpy()))


def _with_stretches(timed: Findings, track: Track, aside: Bools) -> Findings:
    """A run that is too long for a burst is a stretch. It is flagged whole, or not at all."""
    starts, lengths = runs_of(aside, track.readings)
    starts, lengths = starts[lengths > LONGEST_BURST], lengths[lengths > LONGEST_BURST]
    if not len(starts):
        return timed
    places, is_outside = members(starts, lengths), track.select(timed.mask)
    is_flagged = np.logical_or.reduceat(is_outside[places], np.cumsum(lengths) - lengths)
    counts = np.zeros(len(aside), dtype=np.int32)
    counts[places] = np.repeat(lengths * is_flagged, lengths)
    counts = track.per_row(counts, 0)
    mask = timed.mask | (counts > 0)
    counts = counts[mask]

    def reasons(found: Findings) -> Objects:
        said, column, rows = found.per_flag(""), found.column, found.flagged[counts > 0]
        said[counts == 0] = bound_reasons(found, found.flagged[counts == 0], basis=NEARBY)
        cells = zip(
            values_of(column, rows), decoded(column, found.expected, rows).tolist(), strict=True
        )
        said[counts > 0] = [
            f"{column.name} is {value}, one of {count:,} readings in a row that jump away; "
            f"the rest of the series suggests about {text(expected, 3)}"
            for (value, expected), count in zip(cells, counts[counts > 0].tolist(), strict=True)
        ]
        return said

    least = np.nextafter(timed.cutoff or 0, np.inf)
    return Findings(
        timed.column,
        mask,
        timed.rule,
        timed.kind,
        scores=lambda _: np.where(mask, np.fmax(timed.scores, least), timed.scores),
        bounds=lambda _: timed.bounds,
        expected=lambda _: timed.expected,
        kinds=np.where(counts, STRETCH, timed.kind).astype(object),
        reasons=reasons,
        cutoff=timed.cutoff,
        transform=timed.transform,
    )


def _in_column(
    fence: AutoBounds, column: Column, options: FenceOptions, groups: Groups
) -> Findings:
    """With codes named. `clip` gives those the median, and other cells the nearest good value."""
    found = beyond(fence, column, options, "auto", "extreme", groups)
    column = found.column
    if not found.mask.any():
        return found

    @cache
    def samples() -> Ints:
        return np.zeros_like(found.flagged) if groups.ids is None else groups.ids[found.flagged]

    @cache
    def strengths() -> Ints:
        return fence.codes.of(options.values(column)[found.flagged], samples())

    @cache
    def good() -> Floats:
        own = options.in_own_units(fence.good)
        own = options.tidied(own) if options.transform else own
        # A threshold near zero can leave no value within the bounds.
        lower, upper = cast(Pair, found.group_bounds)
        return np.where(np.isnan(own), [lower, lower / 2 + upper / 2, upper], own)

    def clipped(_: Findings) -> Floats:
        least, median, greatest = good()[:, samples()]
        lower, upper = np.where(strengths() >= FOREIGN, median, [least, greatest])
        return clip_to(column, column.values[found.flagged], lower, upper)

    def reasons(_: Findings) -> Objects:
        rows, is_plain = found.flagged, strengths() == 0
        is_negative = is_plain & (column.values[rows] < 0) & options.is_as_typed
        negatives = np.bincount(samples()[is_negative], minlength=len(groups)) * (good()[0] >= 0)

        def aside(row: int) -> str:
            count = negatives[groups.row_ids[row]] * (column.values[row] < 0)
            return f"one of {count:,} negative values, " if count > 1 else ""

        said = found.per_flag("")
        said[is_plain] = bound_reasons(found, rows[is_plain], groups, aside=aside)
        said[~is_plain] = code_reasons(
            column, groups, rows[~is_plain], strengths()[~is_plain], good()[::2]
        )
        return said

    return found.changed(
        kinds=lambda _: np.where(strengths() > 0, CODE, found.kinds),
        witnesses=lambda _: witnesses(strengths()),
        foreign=lambda _: strengths() >= FOREIGN,
        reasons=reasons,
        clipped=clipped,
    )


def _have_wrong_sign(
    track: Track, brief: Bools, column: Column, band: Band, options: FenceOptions
) -> Bools:
    """Of the column rule's brief flags, the negatives and zeros of a positive series."""
    is_wrong, places, readings = np.zeros_like(brief), np.flatnonzero(brief), track.readings
    if not len(places) or column.is_time:
        return is_wrong
    values = track.select(column.absolute.values)
    median = readings.sampled(quantile_of_rows, values)[readings.series_of(places)]
    expected = options.in_own_units(band.fence(places).centre)
    is_due = (values[places] == 0) & (np.abs(expected) < np.abs(median) / 2)
    is_wrong[places] = (values[places] <= 0) & (median > 0) & ~is_due
    return is_wrong


def _above_zero(timed: Findings, good: Bools) -> Findings:
    """With no bound below zero, where many good values show that the column has no negatives."""

    def bounds(_: Findings) -> Pair:
        (lower, upper), values = cast(Pair, timed.bounds), timed.column.absolute.values[good]
        if len(values) < ENOUGH_TO_KNOW_THE_SIGN or values.min() < 0:
            return lower, upper
        zero = timed.column.encode(0, "lower")
        return np.where(np.isinf(lower), lower, np.maximum(lower, zero)), upper

    def reasons(found: Findings) -> Objects:
        of_spikes = bound_reasons(found, found.flagged, basis=NEARBY)
        is_stretch = found.kinds == STRETCH
        return (
            np.where(is_stretch, timed.reasons, of_spikes)
            if is_stretch.any()
            else np.array(of_spikes, object)
        )

    return timed.changed(bounds=bounds, reasons=reasons)

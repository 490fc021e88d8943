"""How far the recorded digits of its columns let an equation be off."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from .language import Cells
from .relation import RARE, Relation, Verdict

# Arithmetic on floats is off by up to this share.
NOISE = 1e-12
# With more decimals, a column was computed, and perhaps from rounder values than it shows.
_TYPED_DECIMALS, _TRUSTED_DIGITS = 4, 6
_DECIMALS = np.arange(-6, 13)
# Rounding, of whole numbers or of large ones, shows in at least this share of the rows.
_OFTEN = 0.1
_MOST_TRIED_ALONE = 5


class Precision(NamedTuple):
    """What the last recorded digit is worth: in itself, and as a share of the value."""

    step: float
    share: float
    is_computed: bool = False

    @classmethod
    def of(cls, values: Floats) -> "Precision":
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])[:500]
        if not len(sizes):
            return cls(1.0, 0.0)
        is_single = (sizes.astype(np.float32) == sizes).all() and (sizes % 2.0**-8).any()
        steps = sizes[:, None] * 10.0**_DECIMALS
        fits = np.abs(steps - np.rint(steps)) <= (1e-7 if is_single else 10 * NOISE) * steps
        decimals = _DECIMALS[np.where(fits.any(axis=1), fits.argmax(axis=1), -1)]
        digits = decimals + np.floor(np.log10(sizes)) + 1
        kept = int(np.sort(digits)[int((1 - RARE) * len(sizes))])
        # Some sources round more than others, and a tenth of the cells end in a zero anyway.
        places = max(int(np.sort(decimals)[len(sizes) // 3]), 0)
        if places > _TYPED_DECIMALS:
            # Exports keep few digits of a tiny value, so the usual size counts too.
            share = 1 - min(kept, _TRUSTED_DIGITS)
            usual = share + int(np.floor(np.log10(np.median(sizes))))
            return cls(float(f"1e{max(-places, usual)}"), float(f"1e{share}"), True)
        # Where only so many digits are kept, the large values lack the decimals of the small ones.
        is_cut = decimals.max() > 0 and (sizes >= 10.0 ** (kept - places)).mean() > _OFTEN
        return cls(float(f"1e{-places}"), float(f"1e{1 - kept}") if is_cut else 0.0)

    @property
    def is_whole(self) -> bool:
        return self.step >= 1 and not self.is_computed

    def half(self, values: Floats) -> Floats:
        return (self.step + self.share * np.abs(values)) / 2


def allowing(
    relation: Relation, rounded: Collection[str], precisions: Mapping[str, Precision], digits: float
) -> Relation:
    """The relation with these columns off by up to so much of their last digit."""
    names = [name for name in relation.names if name in rounded or precisions[name].is_computed]
    relative = max([relation.relative, NOISE, *(digits * precisions[name].share for name in names)])
    rounding = {name: digits * precisions[name].step for name in names}
    return replace(relation, rounding=rounding, relative=relative)


def shown_rounded(
    relation: Relation, sample: Cells, precisions: Mapping[str, Precision], surely: Sequence[str]
) -> list[str]:
    """The columns that the rows show to be rounded: one more, those with decimals, or all."""
    names = relation.names

    def judged(rounded: Collection[str]) -> Verdict:
        return allowing(relation, rounded, precisions, 0.5).judge(sample)

    best, verdict = list(surely), judged(surely)
    if not verdict.is_broken.any():
        return best
    choices = [[*surely, name] for name in names if len(names) <= _MOST_TRIED_ALONE]
    choices += [[*surely, *(name for name in names if not precisions[name].is_whole)], names]
    tried = [(rounded, judged(rounded)) for rounded in choices]
    for rounded, other in sorted(tried, key=lambda x: np.median(x[1].tolerance[verdict.is_judged])):
        # Half of one piece would excuse most errors in a quantity times a price.
        has_counts = any(precisions[name].is_whole for name in rounded)
        share = _OFTEN if has_counts and not relation.comparison.is_sum else RARE
        if other.holds.sum() - verdict.holds.sum() > max(share * verdict.is_judged.sum(), 2):
            best, verdict = rounded, other
    return list(dict.fromkeys(best))


def with_rounding(relation: Relation, sample: Cells) -> Relation:
    """A user's equation. Decimals are rounded, and whole numbers only where something says so."""
    precisions = {name: Precision.of(sample[name]) for name in relation.names}
    surely = [name for name, each in precisions.items() if not each.is_whole]
    left, right, _ = relation.sides(sample)
    for side, other in (relation.comparison.left, right), (relation.comparison.right, left):
        is_result = isinstance(side.term, str) and not Precision.of(np.atleast_1d(other)).is_whole
        are_shares = np.ndim(other) == 0 and other == 100
        surely += side.names if is_result or are_shares else []
    rounded = shown_rounded(relation, sample, precisions, surely)
    return allowing(relation, rounded, precisions, 0.5)

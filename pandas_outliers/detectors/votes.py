"""Judge a level by the vote of the rows that share its key, where that key fixes its column.

Rows are one matrix, in which a category's cell is its level's id. A key sorts them into classes,
and gives -1 where it cannot tell.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..stats.spreads import quantile

BIN_ROWS = 8
MAX_BINS = 64
WIDE_GAP = 0.15  # of the range of the middle 90% of the values
MAX_CLASSES = 20  # for a discriminant
ROWS_PER_COLUMN = 10  # with fewer, a discriminant can separate any classes
MIN_LOG_ODDS = 7.0  # a discriminant abstains unless it is a thousand to one sure
RIDGE = 0.002

SEARCH_ROWS = 4_000  # keys are chosen on so many rows, and then counted on all
MAX_KEYS = 5  # per column
# Goodman and Kruskal's tau. It is 0.8 where the key gets about 90% of the rows right beyond chance.
MIN_AGREEMENT = 0.8
MAX_EXCEPTIONS = 0.06  # the share of rows; very dirty tables have 3% to 5% of wrong cells
MIN_REPEATED = 0.3  # the share of rows that must have another row in their class
MAX_MISSING = 0.1  # a column with more would make a discriminant abstain on many rows
MIN_MAJORITY = 0.7  # of a class; otherwise it abstains
OUTVOTED = 4.0  # the score of a level that is outvoted by just the odds below
EXACT_ODDS, NEARBY_ODDS = 2.9, 7.0  # among rows with the same key, and with similar numbers
MAX_ODDS = 200.0  # a level that recurs in its class needs longer odds, up to these


class LevelKey(NamedTuple):
    """The levels of a category, or of a number with few values. Unseen ones share a last class."""

    column: int
    values: Floats

    @property
    def columns(self) -> list[int]:
        return [self.column]

    @property
    def size(self) -> int:
        return len(self.values) + 1

    def classes(self, rows: Floats) -> Ints:
        cells = rows[:, self.column]
        if len(self.values) and (np.diff(self.values) == 1).all() and self.values[0] % 1 == 0:
            found = np.fmin(np.abs(cells - self.values[0]), len(self.values)).astype(np.intp)
        else:
            found = np.searchsorted(self.values, cells)
        is_known = np.append(self.values, np.nan).take(found) == cells
        return np.where(np.isnan(cells), -1, np.where(is_known, found, len(self.values)))


class Bins(NamedTuple):
    """Ranges of a number that hold about equally many rows."""

    column: int
    edges: Floats

    @classmethod
    def learn(cls, rows: Floats, column: int) -> "Bins":
        cells = np.sort(rows[~np.isnan(rows[:, column]), column])
        n_bins = min(len(cells) // BIN_ROWS, MAX_BINS)
        distinct = np.unique(cells)
        above = np.searchsorted(
            distinct, cells[np.arange(1, n_bins) * len(cells) // max(n_bins, 1)]
        )
        above = np.unique(above[above > 0])
        # Between two values, so that rounding cannot move either across.
        edges = distinct[above - 1] / 2 + distinct[above] / 2
        # An empty bin in each wide gap keeps the two sides from voting on each other.
        body = np.unique(cells[len(cells) // 20 : len(cells) - len(cells) // 20]) / 3
        gaps = np.flatnonzero(np.diff(body) > WIDE_GAP * (body[-1:] - body[:1]))
        left, right = body[gaps], body[gaps + 1]
        return cls(column, np.sort(np.r_[edges, 2 * left + right, left + 2 * right]))

    @property
    def columns(self) -> list[int]:
        return [self.column]

    @property
    def size(self) -> int:
        return len(self.edges) + 1

    def classes(self, rows: Floats) -> Ints:
        cells = rows[:, self.column]
        return np.where(np.isnan(cells), -1, np.searchsorted(self.edges, cells))


class Discriminant(NamedTuple):
    """The level that several numbers point to together, by Fisher's linear discriminant."""

    inputs: Ints
    ends: Floats  # each input is halved against overflow, cut at these, and scaled to 0 to 1
    weights: Floats
    offsets: Floats
    min_log_odds: float = MIN_LOG_ODDS

    @classmethod
    def learn(cls, inputs: "_Inputs", target: Ints) -> "Discriminant | None":
        target = target[inputs.rows]
        scaled, target = inputs.scaled[target >= 0], target[target >= 0]
        _, level, counts = np.unique(target, return_inverse=True, return_counts=True)
        if scaled.shape[1] > len(scaled) / ROWS_PER_COLUMN or not 2 <= len(counts) <= MAX_CLASSES:
            return None
        means = np.eye(len(counts))[level].T @ scaled / counts[:, None]
        centred = scaled - means[level]
        within = centred.T @ centred / (len(scaled) - 1)
        weights = np.linalg.solve(within + np.diag(RIDGE * inputs.variance + 1e-9), means.T)
        offsets = np.log(counts) - (means * weights.T).sum(axis=1) / 2
        return cls(inputs.columns, inputs.ends, weights, offsets)

    @property
    def columns(self) -> list[int]:
        """The two inputs that separate the levels most."""
        pull = np.ptp(self.weights, axis=1)
        return [int(column) for column in self.inputs[np.argsort(-pull)[:2]]]

    @property
    def size(self) -> int:
        return len(self.offsets)

    def classes(self, rows: Floats) -> Ints:
        log_odds = _scaled(rows[:, self.inputs], self.ends) @ self.weights + self.offsets
        second, first = np.sort(log_odds, axis=1)[:, -2:].T
        return np.where(first - second >= self.min_log_odds, log_odds.argmax(axis=1), -1)


class _Inputs(NamedTuple):
    """The numbers of the complete rows, as every discriminant takes them."""

    columns: Ints
    rows: Ints
    ends: Floats
    scaled: Floats
    variance: Floats

    @classmethod
    def of(cls, sample: Floats, columns: list[int]) -> "_Inputs | None":
        rows = np.flatnonzero(~np.isnan(sample[:, columns]).any(axis=1))
        if len(columns) < 2 or not len(rows):
            return None
        numbers = sample[:, columns][rows]
        low, high = quantile(numbers.T, [0.02, 0.98]).T / 2
        ends = np.array([low - (high - low) / 2, high + (high - low) / 2])
        scaled = _scaled(numbers, ends)
        return cls(np.array(columns), rows, ends, scaled, scaled.var(axis=0))


Key = LevelKey | Bins | Discriminant


def _scaled(numbers: Floats, ends: Floats) -> Floats:
    low, high = ends
    scaled: Floats = (np.clip(numbers / 2, low, high) - low) / np.where(high > low, high - low, 1)
    return scaled


class VoteCounts(NamedTuple):
    """How often each level occurs in each class of one key."""

    key: Key
    n_levels: int
    pairs: Ints  # class * n_levels + level, sorted
    counts: Ints
    winner: Ints  # by class; -1 where none has a clear majority, and at the end for no class
    votes: Ints

    @classmethod
    def learn(cls, key: Key, rows: Floats, levels: Ints, n_levels: int) -> "VoteCounts":
        classes = key.classes(rows)
        if isinstance(key, Bins):
            # The next bins vote too, or a value at the edge of its level's range would lose.
            nearby = np.concatenate(
                [np.where(classes < 0, -1, classes + step) for step in (-1, 0, 1)]
            )
            classes, levels = np.where(nearby < key.size, nearby, -1), np.tile(levels, 3)
        pairs, counts = _pair_counts(classes, levels, n_levels)
        owner = pairs // n_levels
        wins = counts >= MIN_MAJORITY * np.bincount(owner, counts)[owner]
        winner, votes = np.full(key.size + 1, -1), np.zeros(key.size + 1, dtype=np.intp)
        winner[owner[wins]], votes[owner[wins]] = pairs[wins] % n_levels, counts[wins]
        return cls(key, n_levels, pairs, counts, winner, votes)

    def rows_with(self, classes: Ints, levels: Ints) -> Ints:
        """How many rows of each class have each level; at least 1, for a new row itself."""
        pair = classes * self.n_levels + levels
        at = np.minimum(np.searchsorted(self.pairs, pair), len(self.pairs) - 1)
        return np.where(self.pairs[at] == pair, self.counts[at], 1)

    def scores(self, classes: Ints, levels: Ints) -> Floats:
        """For cells that differ from their class's winner."""
        own = self.rows_with(classes, levels)
        needed = EXACT_ODDS * own if isinstance(self.key, LevelKey) else NEARBY_ODDS * np.sqrt(own)
        needed = np.minimum(needed, MAX_ODDS)
        scores: Floats = OUTVOTED * np.log1p(self.votes[classes] / own) / np.log1p(needed)
        if isinstance(self.key, LevelKey):
            return scores
        # A level too rare to win any range of numbers would lose everywhere, for being itself.
        return np.where(np.isin(levels, self.winner), scores, 0)


class Outcome(NamedTuple):
    """For each cell of a column."""

    expected: Floats
    scores: Floats
    margin: Ints  # the keys that outvote the cell, less those that confirm it
    tally: Ints  # the one that gave the score, or -1
    is_lone: Bools  # in its class of that tally

    @property
    def rank(self) -> Floats:
        """Of a row's outvoted cells, the worst has most keys against it, and then the top score."""
        return np.where(self.scores > OUTVOTED, self.margin + self.scores / 1e3, 0)


class Ballot(NamedTuple):
    """A column, and the keys that fix it, best first."""

    target: LevelKey
    tallies: list[VoteCounts]

    def outcome(self, rows: Floats) -> Outcome:
        levels = self.target.classes(rows)
        expected, scores = rows[:, self.target.column].copy(), np.zeros(len(rows))
        margin, decisive = np.zeros(len(rows), dtype=np.intp), np.full(len(rows), -1)
        is_lone = np.zeros(len(rows), dtype=bool)
        for i, tally in enumerate(self.tallies):
            classes = tally.key.classes(rows)
            winner = np.where(levels < 0, -1, tally.winner[classes])
            margin -= (winner == levels) & (tally.votes[classes] > EXACT_ODDS)
            # A key also confirms a level that is frequent in a mixed class, unless one objected.
            at = np.flatnonzero((winner != levels) & (classes >= 0) & (levels >= 0) & (margin <= 0))
            own = tally.rows_with(classes[at], levels[at])
            margin[at] -= (own > EXACT_ODDS) & (own * EXACT_ODDS > tally.votes[classes[at]])
            at = np.flatnonzero((winner >= 0) & (winner != levels))
            found = tally.scores(classes[at], levels[at])
            margin[at] += found > OUTVOTED
            at, found = at[found > scores[at]], found[found > scores[at]]
            expected[at], scores[at], decisive[at] = self.target.values[winner[at]], found, i
            is_lone[at] = tally.rows_with(classes[at], levels[at]) == 1
        is_confirmed = (margin < 0) | ((margin == 0) & (scores > OUTVOTED))
        expected[is_confirmed], scores[is_confirmed] = rows[is_confirmed, self.target.column], 0
        return Outcome(expected, scores, margin, decisive, is_lone)

    def keys_against(self, rows: Floats, expected: Floats) -> Ints:
        """How many keys with levels give each row this value; 0 if its own may be meant.

        That is so where a key gives a third one, or where it is some class's usual value.
        """
        own, wanted = self.target.classes(rows), np.searchsorted(self.target.values, expected)
        agreeing, is_doubtful = np.zeros(len(rows), np.intp), np.zeros(len(rows), dtype=bool)
        for tally in (each for each in self.tallies if isinstance(each.key, LevelKey)):
            winners = np.where(tally.votes > EXACT_ODDS, tally.winner, -1)
            winner = winners[tally.key.classes(rows)]
            agreeing += winner == wanted
            is_doubtful |= ((winner >= 0) & (winner != wanted)) | np.isin(own, winners)
        return np.where(is_doubtful, 0, agreeing)


def learn_ballots(
    rows: Floats, order: Ints, levels: list[LevelKey], judged: list[int], n_numbers: int
) -> list[Ballot]:
    """A ballot for each judged column with levels that some key fixes. `order` is a random one."""
    targets = [each for each in levels if each.column in judged]
    if not targets:
        return []
    sample = np.asfortranarray(rows[order[:SEARCH_ROWS]])
    measured = sorted(set(range(n_numbers)) - {each.column for each in levels})
    keys: list[Key] = [*levels, *(Bins.learn(sample, column) for column in measured)]
    keys += [key for column in measured if (key := _numbered(rows, sample, column))]
    candidates = _Candidates.of(keys, sample)
    inputs = [column for column in measured if np.isnan(sample[:, column]).mean() < MAX_MISSING]
    numbers, ballots = _Inputs.of(sample, inputs), []
    for target in targets:
        own = target.classes(sample)
        # Single columns come first, since they make the plainer reason.
        if chosen := candidates.best(target, own) or _joint_key(sample, numbers, target, own):
            every = target.classes(rows)
            tallies = [VoteCounts.learn(key, rows, every, target.size) for key in chosen]
            ballots.append(Ballot(target, tallies))
    return ballots


def worst_outvoted(ballots: Sequence[Ballot], rows: Floats) -> tuple[Ints, Floats, Floats]:
    """For each row: the column, expected level and score of that cell; or -1, NaN and 0."""
    worst = np.array([[0.0], [-1], [np.nan], [0]]).repeat(len(rows), axis=1)
    for ballot in ballots:
        outcome = ballot.outcome(rows)
        at = np.flatnonzero((rank := outcome.rank) > worst[0])
        worst[:, at] = np.broadcast_arrays(
            rank[at], ballot.target.column, outcome.expected[at], outcome.scores[at]
        )
    return worst[1].astype(np.intp), worst[2], worst[3]


def _numbered(rows: Floats, sample: Floats, column: int) -> LevelKey | None:
    """A column that numbers people or things 1, 2, 3 and so on, whatever it is called."""
    if (sample[:100, column] % 1 > 0).any():
        return None
    cells = rows[:, column].compress(~np.isnan(rows[:, column]))
    if not len(cells) or np.ptp(cells) > len(cells):
        return None
    values, counts = np.unique(cells, return_counts=True)
    # A measurement thins out towards its ends.
    ends = np.r_[counts[: len(counts) // 10 + 1], counts[-len(counts) // 10 - 1 :]]
    is_even = 2 * np.median(ends) >= np.median(counts) >= 2
    return LevelKey(column, values) if is_even and 2 * len(values) > np.ptp(cells) else None


class _Candidates(NamedTuple):
    """Keys with the classes of a sample's rows. The classes are numbered on from key to key."""

    keys: list[Key]
    sample: Floats
    # By key and row. A row that is alone in its class, or has none, is in class 0.
    classes: Ints
    # By class: its key.
    owners: Ints

    @classmethod
    def of(cls, keys: list[Key], sample: Floats) -> "_Candidates":
        classes, owners = [], [len(keys)]
        for i, key in enumerate(keys):
            own = key.classes(sample) + 1
            is_shared = np.bincount(own) > 1
            is_shared[0] = False
            classes.append(((np.cumsum(is_shared) + len(owners) - 1) * is_shared)[own])
            owners += [i] * int(is_shared.sum())
        return cls(keys, sample, np.array(classes), np.array(owners))

    def best(self, target: LevelKey, levels: Ints) -> list[Key]:
        """The keys that fix the levels."""
        agreement, found = self.agreement(levels, target.size), []
        for i in np.argsort(-agreement, kind="stable")[: np.sum(agreement >= MIN_AGREEMENT)]:
            # Ranges of a number always have exceptions, where one level gives way to the next.
            if isinstance(key := self.keys[i], Bins) or not (
                key is target or _has_exceptions(key.classes(self.sample), levels, target.size)
            ):
                found.append(key)
            if len(found) == MAX_KEYS:
                break
        return found

    def agreement(self, levels: Ints, n_levels: int) -> Floats:
        """For each key, how often two rows of a class share a level: 0 by chance, 1 for always."""
        known, count = np.flatnonzero(levels >= 0), len(self.keys) + 1
        classes = self.classes if len(known) == len(levels) else self.classes[:, known]
        pairs, counts = _counted((classes * n_levels + levels[known]).ravel())
        classes, own = np.divmod(pairs, n_levels)
        others, keys = np.bincount(classes, counts)[classes] - 1, self.owners[classes]
        counts = counts * (others > 0)
        totals = np.bincount(keys * n_levels + own, counts, count * n_levels).reshape(count, -1)
        n = totals.sum(axis=1)
        by_chance = (totals * (totals - 1)).sum(axis=1) / (n * (n - 1))
        agreeing = np.bincount(keys, counts * (counts - 1) / np.maximum(others, 1), count) / n
        is_judged = (n > max(MIN_REPEATED * len(known), 1)) & (by_chance < 1)
        return np.where(is_judged, (agreeing - by_chance) / (1 - by_chance), 0).round(9)[:-1]


def _joint_key(sample: Floats, inputs: _Inputs | None, target: LevelKey, own: Ints) -> list[Key]:
    if inputs is None or (key := Discriminant.learn(inputs, own)) is None:
        return []
    alone = _Candidates.of([key._replace(min_log_odds=0)], sample)
    return [key] if alone.agreement(own, target.size)[0] >= MIN_AGREEMENT else []


def _has_exceptions(classes: Ints, levels: Ints, n_levels: int) -> bool:
    """Whether more rows differ from their class's commonest level than errors would explain."""
    pairs, counts = _pair_counts(classes, levels, n_levels)
    commonest = np.maximum.reduceat(counts, np.unique(pairs // n_levels, return_index=True)[1])
    return bool(counts.sum() - commonest.sum() > max(MAX_EXCEPTIONS * counts.sum(), 2))


def _pair_counts(classes: Ints, levels: Ints, n_levels: int) -> tuple[Ints, Ints]:
    return _counted((classes * n_levels + levels)[(classes >= 0) & (levels >= 0)])


def _counted(pairs: Ints) -> tuple[Ints, Ints]:
    if pairs.max(initial=0) > len(pairs):
        return np.unique(pairs, return_counts=True)
    counts = np.bincount(pairs)
    seen = np.flatnonzero(counts > 0)
    return seen, counts[seen]

"""Multiple testing over all pairs, exactly, without storing all their p-values.

A first pass counts the pairs in fine bins of p. That bounds every adjusted p-value, and so shows
which bins can matter. A second pass collects those bins alone. If the pairs that the first pass
had to look at are costly to compute and few enough to keep, the second reads them back.

With m tests, and a p-value's *rank* the number of pairs up to and including it, the adjusted
p-value q is at most 1, and otherwise:

- ``bonferroni``: m p.
- ``holm``: the largest (m − number before) p among the p-values up to this one (Holm, 1979).
- ``bh``: the least m p / rank among the p-values from this one on (Benjamini and Hochberg, 1995).
- ``by``: the same, times 1 + 1/2 + ... + 1/m (Benjamini and Yekutieli, 2001).

The last two are the *step-up* procedures. A pair's *size* is the absolute value of its entry.
"""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from corrkit._engine.pairs import Pairs
from corrkit._engine.ranking import ranking_for, strongest_first
from corrkit._engine.source import TileSource
from corrkit._engine.strongest import BYTES_PER_EDGE, require_room_for_edges
from corrkit._engine.sweep import Sieve
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.config import settings
from corrkit._runtime.threads import run_in_chunks

Correction: TypeAlias = Literal["bh", "by", "holm", "bonferroni", "none"]
CORRECTIONS = ("bh", "by", "holm", "bonferroni", "none")
# Receives a batch of pairs: their first variables, their second variables and their values.
_Take: TypeAlias = Callable[[Ints, Ints, Floats], None]

#: With no more pairs than this, one pass collects all that could matter.
FEW_PAIRS = 2**20
# A sweep keeps its pairs for the next one, up to this many and this share of the memory budget.
_MOST_KEPT = 2**22
_KEPT_SHARE_OF_MEMORY = 0.1
# An entry that takes fewer nanoseconds than this is not worth the memory that would keep it.
_LEAST_COST_TO_KEEP = 50
# A key and a value, which are held twice while their batches are joined.
_BYTES_PER_KEPT_PAIR = 32
# A bin is the leading bits of a float from 0 to 1, so it spans about a thousandth of its value.
_DROPPED_BITS = 42
_LAST_BIN = int(np.float64(1).view(np.int64)) >> _DROPPED_BITS
# Covers the rounding of a p-value, and of a bound that is compared with it.
_SLACK = 1 + 1e-9
# The search for a size narrows its range 64-fold, four times over.
_SEARCH_STEPS = 64
_SEARCH_ROUNDS = 4


class PairTest(ABC):
    """The two-sided test of each pair of a source."""

    #: Whether every pair's p-value is `least_p` of its size.
    by_size: bool = False
    #: Rough nanoseconds per p-value.
    cost: float = 300.0

    @abstractmethod
    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        """Test pairs whose values are defined. A p-value above `level` need only come out so."""

    @property
    def rough(self) -> "PairTest":
        """A test whose p-values are never larger, and may be far cheaper."""
        return self

    def least_p(self, sizes: Floats) -> Floats:
        """Bound from below the p-value of any pair of each size. It must not rise with size."""
        return np.zeros(len(sizes))

    def tested(self, source: TileSource) -> TileSource:
        """Give a source that is NaN just where there is no p-value."""
        return source

    def weakest(self, level: float) -> float:
        """Find a size below which no pair has a p-value of `level` or less."""
        low = 0.0
        high = 1.0
        for _ in range(_SEARCH_ROUNDS):
            sizes = np.linspace(low, high, _SEARCH_STEPS + 1)
            n_too_weak = int(np.count_nonzero(self.least_p(sizes) > level * _SLACK))
            low = sizes[max(n_too_weak - 1, 0)]
            high = sizes[min(n_too_weak, _SEARCH_STEPS)]
        return low


def significant_pairs(
    pairs: Pairs, test: PairTest, alpha: float, correction: Correction
) -> tuple[Ints, Floats, Floats, Floats]:
    """Find the keys, values, p and adjusted p of the pairs that pass, strongest first."""
    family = _Family(pairs, test, correction)
    if correction == "none":
        level = alpha
    elif correction == "bonferroni":
        level = alpha / family.size
    elif correction == "holm":
        # Until half the pairs have passed, Holm's steps stay under this.
        level = min(2 * alpha / family.size, alpha)
    else:
        level = family.step_up_limit(alpha)

    while True:
        keys, values, p = family.census.collect(level * _SLACK)
        order = strongest_first(np.abs(values), keys)
        keys = keys[order]
        values = values[order]
        p = p[order]

        # If p follows from the size, it is all but sorted now, which a stable sort exploits.
        order = np.argsort(p, kind="stable" if test.by_size else None)
        q = np.empty(len(p))
        q[order] = family.adjust(p[order], np.arange(1, len(p) + 1), np.arange(len(p)))
        passed = np.flatnonzero(q <= alpha)

        holm_may_go_on = correction == "holm" and level != alpha and 2 * len(passed) >= family.size
        if not holm_may_go_on:
            return keys[passed], values[passed], p[passed], q[passed]
        level = alpha


def adjusted(pairs: Pairs, test: PairTest, p: Floats, correction: Correction) -> Floats:
    """Adjust the p-values of some pairs for the tests of all pairs."""
    family = _Family(pairs, test, correction)
    wanted, repeats = np.unique(p[~np.isnan(p)], return_counts=True)
    if not len(wanted):
        return p
    if correction in ("none", "bonferroni"):
        no_ranks = np.empty(0, np.int64)
        return family.adjust(p, no_ranks, no_ranks)

    largest = wanted[-1]
    if correction == "holm":
        # Past this level Holm's value is 1, unless half of all pairs come before it.
        points, ranks = family.ranks(min(largest, 2 / family.size))
        if len(points) and 2 * ranks[-1] >= family.size:
            points, ranks = family.ranks(largest)
    else:
        # Among themselves the pairs rank no worse than this, and larger p-values cannot help.
        worst_q = family.weight * largest / repeats.sum()
        level = min(max(worst_q, largest), 1.0)
        if test.rough is not test and pairs.count > FEW_PAIRS:
            level = min(level, family.last_rival(largest))
        points, ranks = family.ranks(level, wanted)

    # A p-value beyond the last point gets the 1 at the end.
    q = np.append(family.adjust(points, ranks, np.append(0, ranks)[:-1]), 1.0)
    return np.where(np.isnan(p), np.nan, q[np.searchsorted(points, p)])


class _Histogram(NamedTuple):
    """The bins that hold any pair, from the smallest p-values up."""

    bins: Ints
    #: Each bin's p-values lie between these.
    low: Floats
    high: Floats
    #: The number of pairs in each bin and all before it.
    ranks: Ints


class _Family:
    """All the tests of a matrix, and the correction for their number."""

    def __init__(self, pairs: Pairs, test: PairTest, correction: Correction) -> None:
        self._pairs = pairs
        self._test = test
        self._correction = correction
        self.census = _Census(_Candidates(pairs), test)
        tested = replace(pairs, source=test.tested(pairs.source))
        #: The number of tests.
        self.size = max(tested.count_defined(), 1)
        #: What a step-up procedure multiplies p / rank by.
        self.weight = float(self.size)
        if correction == "by":
            from scipy.special import digamma

            harmonic_number = digamma(self.size + 1) + np.euler_gamma
            self.weight *= max(harmonic_number, 1.0)

    def adjust(self, ascending: Floats, up_to: Ints, before: Ints) -> Floats:
        """Adjust p-values, given how many pairs come up to each and how many before it."""
        if self._correction == "none":
            return ascending
        if self._correction == "bonferroni":
            q = self.size * ascending
        elif self._correction == "holm":
            q = np.maximum.accumulate((self.size - before) * ascending)
        else:
            q = _least_from_here_on(self.weight * ascending / up_to)
        return np.minimum(q, 1.0)

    def step_up_limit(self, alpha: float) -> float:
        """Find a level just above the largest p-value that a step-up procedure passes."""
        # A p-value passes if it is at most alpha × rank / weight, and no rank exceeds the size.
        level = alpha * self.size / self.weight
        if self._pairs.count <= FEW_PAIRS:
            return level

        # No more pairs pass than would under the rough test, so its last step is a safe limit.
        rough = self._test.rough
        _, low, high, ranks = _Census(self.census.candidates, rough).histogram(level * _SLACK)
        possible = np.flatnonzero(self.weight * low <= alpha * ranks)
        if not len(possible):
            return 0.0
        last_step = float(alpha * ranks[possible[-1]] / self.weight)
        if rough is not self._test:
            return last_step

        # The histogram is of the true p-values, so it can show already that too many will pass.
        certain = np.flatnonzero(self.weight * high <= alpha * ranks)
        if len(certain):
            n_edges = ranks[certain[-1]]
            require_room_for_edges(n_edges, f"Keeping {n_edges:,} edges")
        return min(float(high[possible[-1]]), last_step)

    def last_rival(self, p: float) -> float:
        """Bound the p-values that can lower the step-up value of `p`, without testing them all."""
        rank = self.census.histogram(p * _SLACK).ranks[-1]
        # The value of `p` is at most this, so a rival must pass with this as alpha.
        ceiling = min(self.weight * p * _SLACK / rank, 1.0)
        return max(self.step_up_limit(ceiling), p)

    def ranks(self, level: float, wanted: Floats | None = None) -> tuple[Floats, Ints]:
        """List the distinct p-values up to `level`, each with the number of pairs up to it.

        With `wanted`, list only those that can set the step-up value of one of them.
        """
        level *= _SLACK
        if wanted is None or self._pairs.count <= FEW_PAIRS:
            every_bin = np.ones(_LAST_BIN + 1, bool)
            points, _, repeats = self.census.distinct(level, every_bin)
            return _merged(points, np.cumsum(repeats))

        histogram = self.census.histogram(level)
        counts = np.diff(histogram.ranks, prepend=0)
        needed = self._bins_that_matter(histogram, wanted)
        # Each pass takes as many of those bins as the memory budget holds.
        pass_numbers = np.cumsum(counts[needed]) // (settings().memory // BYTES_PER_EDGE)

        all_points = [np.empty(0)]
        all_ranks = [np.empty(0, np.int64)]
        for number in np.unique(pass_numbers):
            chosen = needed[pass_numbers == number]
            is_marked = np.zeros(_LAST_BIN + 1, bool)
            is_marked[histogram.bins[chosen]] = True
            # The pairs of earlier bins that this pass skips still count towards a rank.
            n_skipped = np.zeros(_LAST_BIN + 1, np.int64)
            n_skipped[histogram.bins[chosen]] = histogram.ranks[chosen] - np.cumsum(counts[chosen])

            pass_level = min(level, histogram.high[chosen[-1]])
            points, bins, repeats = self.census.distinct(pass_level, is_marked)
            all_points.append(points)
            all_ranks.append(np.cumsum(repeats) + n_skipped[bins])
        return _merged(np.concatenate(all_points), np.concatenate(all_ranks))

    def _bins_that_matter(self, histogram: _Histogram, wanted: Floats) -> Ints:
        """Give the places in a histogram of the bins that can set a wanted step-up value."""
        _, low, high, ranks = histogram
        # No p-value in a bin has a step-up value above the bin's ceiling.
        ceilings = _least_from_here_on(self.weight * high / ranks)
        wanted_bins = np.unique(np.searchsorted(low, wanted, "right") - 1)

        # A bin matters only if it can beat the ceiling of the last wanted value at or before it.
        # The ranges of bins can overlap, so "before" goes by the last bin that its own reaches.
        last_reached = np.searchsorted(low, high, "right") - 1
        last_wanted = np.searchsorted(wanted_bins, last_reached, "right") - 1
        to_beat = np.minimum(ceilings[wanted_bins[last_wanted]], 1.0)
        return np.flatnonzero((last_wanted >= 0) & (self.weight * low / ranks <= to_beat))


@dataclass(frozen=True)
class _Census:
    """The sweeps that list or count the p-values up to a level. None knows of a correction."""

    candidates: "_Candidates"
    test: PairTest

    def collect(self, level: float) -> tuple[Ints, Floats, Floats]:
        """Find the keys, values and p-values of the pairs at or under `level`."""
        parts = [(np.empty(0, np.int64), np.empty(0), np.empty(0))]
        lock = threading.Lock()
        n_held = 0

        def keep(first: Ints, second: Ints, values: Floats) -> None:
            nonlocal n_held
            p = self.test.p(first, second, values, level)
            kept = np.flatnonzero(p <= level)
            keys = self.candidates.pairs.keys(first[kept], second[kept])
            with lock:
                parts.append((keys, values[kept], p[kept]))
                n_held += len(kept)
                require_room_for_edges(
                    n_held, f"Keeping even the first {n_held:,} edges, with more to come,"
                )

        self._sweep(level, keep, "Testing pairs")
        keys, values, p = zip(*parts, strict=True)
        return np.concatenate(keys), np.concatenate(values), np.concatenate(p)

    def histogram(self, level: float) -> _Histogram:
        """Count the pairs in each bin, up to `level`."""
        counts = np.zeros(_LAST_BIN + 1, np.int64)
        lock = threading.Lock()

        def count(first: Ints, second: Ints, values: Floats) -> None:
            bins = self._bins(self._evidence(first, second, values, level))
            with lock:
                np.add.at(counts, bins, 1)

        self._sweep(level, count, "Counting p-values", keep=True)
        bins = np.flatnonzero(counts)
        low, high = self._range_of_p(bins)
        return _Histogram(bins, low / _SLACK, high * _SLACK, np.cumsum(counts[bins]))

    def distinct(self, level: float, is_marked: Bools) -> tuple[Floats, Ints, Ints]:
        """Give the p-values in the marked bins in ascending order, their bins and their repeats."""
        tally = _Tally()

        def keep(first: Ints, second: Ints, values: Floats) -> None:
            evidence = self._evidence(first, second, values, level)
            tally.add(evidence[is_marked[self._bins(evidence)]])

        self._sweep(level, keep, "Ranking p-values")
        evidence, repeats = tally.merged()
        bins = self._bins(evidence)
        if self.test.by_size:
            # The largest size has the smallest p-value.
            return self.test.least_p(evidence)[::-1], bins[::-1], repeats[::-1]
        return evidence, bins, repeats

    def _evidence(self, first: Ints, second: Ints, values: Floats, level: float) -> Floats:
        """Give what is binned: p, or where that follows from it, the size, which costs nothing."""
        if self.test.by_size:
            return np.abs(values)
        p = self.test.p(first, second, values, level)
        return p[p <= level]

    def _bins(self, evidence: Floats) -> Ints:
        """Give each piece of evidence its bin. Bins of sizes count backwards, to rise with p."""
        leading_bits = np.abs(evidence).view(np.int64) >> _DROPPED_BITS
        return _LAST_BIN - leading_bits if self.test.by_size else leading_bits

    def _range_of_p(self, bins: Ints) -> tuple[Floats, Floats]:
        """Undo `_bins`, and give the least and the greatest p-value that each bin can hold."""
        leading_bits = _LAST_BIN - bins if self.test.by_size else bins
        start = (leading_bits << _DROPPED_BITS).view(np.float64)
        stop = ((leading_bits + 1) << _DROPPED_BITS).view(np.float64)
        if self.test.by_size:
            return self.test.least_p(np.minimum(stop, 1.0)), self.test.least_p(start)
        return start, stop

    def _sweep(self, level: float, take: _Take, label: str, *, keep: bool = False) -> None:
        """Hand `take` every pair that is strong enough to have a p-value of `level` or less."""
        self.candidates.sweep(self.test.weakest(level), take, label, keep)


class _Candidates:
    """The pairs that reach a size. Those of one sweep are kept, if they are few, for later ones."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs
        # Every pair whose size reaches this floor is among the keys.
        self._kept_floor = math.inf
        self._keys = np.empty(0, np.int64)
        self._values = np.empty(0)

    def sweep(self, floor: float, take: _Take, label: str, keep: bool) -> None:
        """Hand `take` every pair whose size is at least `floor`, in batches from any thread.

        `keep` says that another sweep will follow.
        """
        if floor >= self._kept_floor:
            self._read_back(floor, take, label)
        elif keep and self.pairs.source.cost >= _LEAST_COST_TO_KEEP:
            self._sweep_and_keep(floor, take, label)
        else:
            _Testable(self.pairs, floor, take).sweep(label)

    def _sweep_and_keep(self, floor: float, take: _Take, label: str) -> None:
        """Do `sweep`, and keep its pairs unless they prove too many."""
        room = min(_MOST_KEPT, _KEPT_SHARE_OF_MEMORY * settings().memory / _BYTES_PER_KEPT_PAIR)
        batches = [(np.empty(0, np.int64), np.empty(0))]
        lock = threading.Lock()
        n_seen = 0

        def keep_and_take(first: Ints, second: Ints, values: Floats) -> None:
            nonlocal n_seen
            with lock:
                n_seen += len(values)
                if n_seen <= room:
                    batches.append((self.pairs.keys(first, second), values))
                else:
                    batches.clear()
            take(first, second, values)

        _Testable(self.pairs, floor, keep_and_take).sweep(label)
        if n_seen <= room:
            keys, values = zip(*batches, strict=True)
            self._keys = np.concatenate(keys)
            self._values = np.concatenate(values)
            self._kept_floor = floor

    def _read_back(self, floor: float, take: _Take, label: str) -> None:
        """Do `sweep` from the pairs that were kept."""

        def hand_on(part: slice) -> None:
            values = self._values[part]
            is_strong = np.abs(values) >= floor
            first, second = self.pairs.ends(self._keys[part][is_strong])
            take(first, second, values[is_strong])

        run_in_chunks(hand_on, len(self._keys), width=16, label=label)


class _Tally:
    """Counts how often each number occurs, in batches that come from several threads."""

    def __init__(self) -> None:
        self._numbers = [np.empty(0)]
        self._repeats = [np.empty(0, np.int64)]
        self._n_held = 0
        self._next_merge = FEW_PAIRS
        self._lock = threading.Lock()

    def add(self, batch: Floats) -> None:
        numbers, repeats = np.unique(batch, return_counts=True)
        with self._lock:
            self._numbers.append(numbers)
            self._repeats.append(repeats)
            self._n_held += len(numbers)
            if self._n_held > self._next_merge:
                self.merged()

    def merged(self) -> tuple[Floats, Ints]:
        """Make one batch of all so far, and give its ascending numbers and their repeats."""
        numbers, places = np.unique(np.concatenate(self._numbers), return_inverse=True)
        repeats = np.bincount(places, np.concatenate(self._repeats)).astype(np.int64)
        self._numbers = [numbers]
        self._repeats = [repeats]
        self._n_held = len(numbers)
        # Waiting until the list has doubled keeps all merges together about as cheap as the last.
        self._next_merge = 2 * self._n_held + FEW_PAIRS
        return numbers, repeats


def _least_from_here_on(values: Floats) -> Floats:
    """Give the running minimum from the end, which is the step of a step-up procedure."""
    return np.minimum.accumulate(values[::-1])[::-1]


def _merged(points: Floats, ranks: Ints) -> tuple[Floats, Ints]:
    """Give equal p-values one entry, as when several sizes underflow to zero."""
    # Rounding can put the p-values of two close sizes in the wrong order.
    points = np.sort(points)
    last_of_each = np.flatnonzero(np.diff(points, append=math.inf))
    return points[last_of_each], ranks[last_of_each]


class _Testable(Sieve):
    """Hands on every pair whose size is at least `floor`."""

    def __init__(self, pairs: Pairs, floor: float, take: _Take) -> None:
        super().__init__(pairs, ranking_for("absolute"), floor)
        self._floor = floor
        self._take = take

    def accept(self, first: Ints, second: Ints, values: Floats) -> None:
        kept = np.abs(values) >= self._floor
        self._take(first[kept], second[kept], values[kept])

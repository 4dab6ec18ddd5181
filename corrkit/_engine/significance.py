"""Multiple testing over all pairs, exactly, without storing all their p-values.

A first pass counts the pairs in fine bins of p. That bounds every adjusted p-value, and so shows
which bins can matter. A second pass collects those bins alone.
"""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Literal, TypeAlias

import numpy as np

from corrkit._engine.pairs import Pairs
from corrkit._engine.ranking import ranking_for, strongest_first
from corrkit._engine.source import TileSource
from corrkit._engine.strongest import BYTES_PER_EDGE, require_room_for_edges
from corrkit._engine.sweep import Sieve
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.config import settings

Correction: TypeAlias = Literal["bh", "by", "holm", "bonferroni", "none"]
CORRECTIONS = ("bh", "by", "holm", "bonferroni", "none")

#: With no more pairs than this, one pass collects all that could matter.
FEW_PAIRS = 2**20
# A bin is the leading bits of a float from 0 to 1, so it spans about a thousandth of its value.
_DROPPED_BITS = 42
_LAST_BIN = int(np.float64(1).view(np.int64)) >> _DROPPED_BITS
# Covers the rounding of a p-value, and of a bound that is compared with it.
_SLACK = 1 + 1e-9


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
        low, high = 0.0, 1.0
        for _ in range(4):
            sizes = np.linspace(low, high, 65)
            above = int(np.count_nonzero(self.least_p(sizes) > level * _SLACK))
            low, high = sizes[max(above - 1, 0)], sizes[min(above, 64)]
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
        keys, values, p = family.collect(level * _SLACK)
        order = strongest_first(np.abs(values), keys)
        keys, values, p = keys[order], values[order], p[order]
        order = np.argsort(p, kind="stable" if test.by_size else None)
        q = np.empty(len(p))
        q[order] = family.adjust(p[order], np.arange(1, len(p) + 1), np.arange(len(p)))
        passed = np.flatnonzero(q <= alpha)
        if correction != "holm" or level == alpha or 2 * len(passed) < family.size:
            break
        level = alpha
    return keys[passed], values[passed], p[passed], q[passed]


def adjusted(pairs: Pairs, test: PairTest, p: Floats, correction: Correction) -> Floats:
    """Adjust the p-values of some pairs for the tests of all pairs."""
    family = _Family(pairs, test, correction)
    own, repeats = np.unique(p[p == p], return_counts=True)
    if not len(own):
        return p
    if correction in ("none", "bonferroni"):
        return family.adjust(p, np.empty(0, np.int64), np.empty(0, np.int64))
    if correction == "holm":
        # Past this level Holm's value is 1, unless half of all pairs come before it.
        points, ranks = family.ranks(min(own[-1], 2 / family.size))
        if len(points) and 2 * ranks[-1] >= family.size:
            points, ranks = family.ranks(own[-1])
    else:
        # Among themselves the pairs rank no worse than this, and larger p-values cannot help.
        worst = family.weight * own[-1] / repeats.sum()
        level = min(max(worst, own[-1]), 1.0)
        if test.rough is not test and pairs.count > FEW_PAIRS:
            level = min(level, family.last_rival(own[-1]))
        points, ranks = family.ranks(level, own)
    q = np.append(family.adjust(points, ranks, np.append(0, ranks[:-1])[: len(ranks)]), 1.0)
    return np.where(p == p, q[np.searchsorted(points, p)], np.nan)


class _Family:
    """All the tests of a matrix."""

    def __init__(self, pairs: Pairs, test: PairTest, correction: Correction) -> None:
        self._pairs, self._test, self._correction = pairs, test, correction
        tested = Pairs(test.tested(pairs.source), pairs.n_variables, pairs.split)
        self.size = max(tested.count_defined(), 1)
        #: What a step-up procedure multiplies p / rank by.
        self.weight = float(self.size)
        if correction == "by":
            from scipy.special import digamma

            self.weight *= max(digamma(self.size + 1) + np.euler_gamma, 1.0)

    def adjust(self, ascending: Floats, up_to: Ints, before: Ints) -> Floats:
        """Adjust p-values, given how many pairs come up to each and how many before it."""
        if self._correction == "none":
            return ascending
        if self._correction == "bonferroni":
            q = self.size * ascending
        elif self._correction == "holm":
            q = np.maximum.accumulate((self.size - before) * ascending)
        else:
            q = np.minimum.accumulate((self.weight * ascending / up_to)[::-1])[::-1]
        return np.minimum(q, 1.0)

    def step_up_limit(self, alpha: float) -> float:
        """Find a level just above the largest p-value that a step-up procedure passes."""
        level = alpha * self.size / self.weight
        if self._pairs.count <= FEW_PAIRS:
            return level
        # No more pairs pass than would under the rough test, so its last step is a safe limit.
        family = copy(self)
        family._test = self._test.rough
        _, low, high, ranks = family._histogram(level * _SLACK)
        possible = np.flatnonzero(self.weight * low <= alpha * ranks)
        if not len(possible):
            return 0.0
        last_step = float(alpha * ranks[possible[-1]] / self.weight)
        if family._test is not self._test:
            return last_step
        if len(certain := np.flatnonzero(self.weight * high <= alpha * ranks)):
            require_room_for_edges(ranks[certain[-1]], f"Keeping {ranks[certain[-1]]:,} edges")
        return min(float(high[possible[-1]]), last_step)

    def last_rival(self, p: float) -> float:
        """Bound the p-values that can lower the step-up value of `p`, without testing them all."""
        rank = self._histogram(p * _SLACK)[3][-1]
        ceiling = min(self.weight * p * _SLACK / rank, 1.0)
        return max(self.step_up_limit(ceiling), p)

    def collect(self, level: float) -> tuple[Ints, Floats, Floats]:
        """Find the keys, values and p-values of the pairs at or under `level`."""
        parts = [(np.empty(0, np.int64), np.empty(0), np.empty(0))]
        lock, held = threading.Lock(), 0

        def keep(first: Ints, second: Ints, values: Floats) -> None:
            nonlocal held
            p = self._test.p(first, second, values, level)
            kept = np.flatnonzero(p <= level)
            with lock:
                parts.append((self._pairs.keys(first[kept], second[kept]), values[kept], p[kept]))
                held += len(kept)
                require_room_for_edges(
                    held, f"Keeping even the first {held:,} edges, with more to come,"
                )

        self._sweep(level, keep, "Testing pairs")
        keys, values, p = zip(*parts, strict=True)
        return np.concatenate(keys), np.concatenate(values), np.concatenate(p)

    def ranks(self, level: float, wanted: Floats | None = None) -> tuple[Floats, Ints]:
        """List the distinct p-values up to `level`, each with the number of pairs up to it.

        With `wanted`, list only those that can set the step-up value of one of them.
        """
        level *= _SLACK
        if wanted is None or self._pairs.count <= FEW_PAIRS:
            points, _, counts = self._distinct(level, np.ones(_LAST_BIN + 1, bool))
            return _merged(points, np.cumsum(counts))
        bins, low, high, ranks = self._histogram(level)
        counts = np.diff(ranks, prepend=0)
        # Each wanted value is at most its bin's ceiling, and a bin matters only if it can beat the
        # ceiling of the last wanted value at or before it.
        ceilings = np.minimum.accumulate((self.weight * high / ranks)[::-1])[::-1]
        homes = np.unique(np.searchsorted(low, wanted, "right") - 1)
        served = np.searchsorted(homes, np.searchsorted(low, high, "right") - 1, "right") - 1
        to_beat = np.where(served >= 0, np.minimum(ceilings[homes[served]], 1.0), -1.0)
        needed = np.flatnonzero(self.weight * low / ranks <= to_beat)
        passes = np.cumsum(counts[needed]) // (settings().memory // BYTES_PER_EDGE)
        all_points, all_ranks = [np.empty(0)], [np.empty(0, np.int64)]
        for number in np.unique(passes):
            chosen = needed[passes == number]
            marks, skipped = np.zeros(_LAST_BIN + 1, bool), np.zeros(_LAST_BIN + 1, np.int64)
            marks[bins[chosen]] = True
            skipped[bins[chosen]] = ranks[chosen] - np.cumsum(counts[chosen])
            points, homes, repeats = self._distinct(min(level, high[chosen[-1]]), marks)
            all_points.append(points)
            all_ranks.append(np.cumsum(repeats) + skipped[homes])
        return _merged(np.concatenate(all_points), np.concatenate(all_ranks))

    def _evidence(self, first: Ints, second: Ints, values: Floats, level: float) -> Floats:
        """Give what is binned: p, or where that follows from it, the size, which costs nothing."""
        if self._test.by_size:
            return np.abs(values)
        p = self._test.p(first, second, values, level)
        return p[p <= level]

    def _bins(self, evidence: Floats) -> Ints:
        bins = np.abs(evidence).view(np.int64) >> _DROPPED_BITS
        return _LAST_BIN - bins if self._test.by_size else bins

    def _histogram(self, level: float) -> tuple[Ints, Floats, Floats, Ints]:
        """Give the filled bins, the bounds of their p-values, and the running count of pairs."""
        counts, lock = np.zeros(_LAST_BIN + 1, np.int64), threading.Lock()

        def count(first: Ints, second: Ints, values: Floats) -> None:
            bins = self._bins(self._evidence(first, second, values, level))
            with lock:
                np.add.at(counts, bins, 1)

        self._sweep(level, count, "Counting p-values")
        bins = np.flatnonzero(counts)
        leading = _LAST_BIN - bins if self._test.by_size else bins
        low, high = (((leading + step) << _DROPPED_BITS).view(np.float64) for step in (0, 1))
        if self._test.by_size:
            low, high = self._test.least_p(np.minimum(high, 1.0)), self._test.least_p(low)
        return bins, low / _SLACK, high * _SLACK, np.cumsum(counts[bins])

    def _distinct(self, level: float, marks: Bools) -> tuple[Floats, Ints, Ints]:
        """Give the p-values in the marked bins in ascending order, their bins and their repeats."""
        found, repeats = [np.empty(0)], [np.empty(0, np.int64)]
        lock, held, next_merge = threading.Lock(), 0, FEW_PAIRS

        def merge() -> None:
            nonlocal held, next_merge
            distinct, places = np.unique(np.concatenate(found), return_inverse=True)
            repeats[:] = [np.bincount(places, np.concatenate(repeats)).astype(np.int64)]
            found[:], held = [distinct], len(distinct)
            next_merge = 2 * held + FEW_PAIRS

        def keep(first: Ints, second: Ints, values: Floats) -> None:
            nonlocal held
            evidence = self._evidence(first, second, values, level)
            distinct, counts = np.unique(evidence[marks[self._bins(evidence)]], return_counts=True)
            with lock:
                found.append(distinct)
                repeats.append(counts)
                held += len(distinct)
                if held > next_merge:
                    merge()

        self._sweep(level, keep, "Ranking p-values")
        merge()
        evidence, counts = found[0], repeats[0]
        if self._test.by_size:
            return self._test.least_p(evidence)[::-1], self._bins(evidence)[::-1], counts[::-1]
        return evidence, self._bins(evidence), counts

    def _sweep(self, level: float, take: Callable[[Ints, Ints, Floats], None], label: str) -> None:
        _Testable(self._pairs, self._test.weakest(level), take).sweep(label)


def _merged(points: Floats, ranks: Ints) -> tuple[Floats, Ints]:
    """Give equal p-values one entry, as when several sizes underflow to zero."""
    # Rounding can put the p-values of two close sizes in the wrong order.
    points = np.sort(points)
    last = np.flatnonzero(np.diff(points, append=math.inf))
    return points[last], ranks[last]


class _Testable(Sieve):
    """Hands on every pair whose size is at least `floor`."""

    def __init__(
        self, pairs: Pairs, floor: float, take: Callable[[Ints, Ints, Floats], None]
    ) -> None:
        super().__init__(pairs, ranking_for("absolute"), floor)
        self._floor, self._take = floor, take

    def accept(self, first: Ints, second: Ints, values: Floats) -> None:
        kept = np.abs(values) >= self._floor
        self._take(first[kept], second[kept], values[kept])

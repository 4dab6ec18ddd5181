"""Tests whose null is that the shared samples of two variables were paired at random."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from corrkit._columns.levels import Levels, rank_levels, tally, untied_pairs
from corrkit._engine.significance import PairTest
from corrkit._inference.enumeration import enumerated
from corrkit._inference.saddlepoint import log_factorials, tied_log_p
from corrkit._inference.student import student_p
from corrkit._runtime.arrays import Floats, Ints, Ints32
from corrkit._runtime.compiled import compiled

#: Up to this many samples, every pattern of ties is enumerated.
EXACT_WITH_TIES_UP_TO = 10
# Ties are light while the two rank variances keep this share of their product.
_LIGHT = 0.99
# What `_describe` says of a variable on a pair's shared samples.
COUNT, SQUARES, UNTIED, PATTERN = range(4)


class PermutationTest(PairTest):
    """Works in logs, so that a p-value too small for a float can still be corrected."""

    @abstractmethod
    def log_p(self, first: Ints, second: Ints, values: Floats, level: float) -> Floats:
        """Give the log of `p`."""

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        return np.exp(self.log_p(first, second, values, level))


class RankTest(PermutationTest):
    """Exact for few samples; otherwise the untied null for light ties, and a saddlepoint for heavy.

    A sum of tied ranks is the average of the untied sums over all ways to break the ties, so it
    is less spread out, and the untied null is safe for it.
    """

    _kendall = False

    def __init__(self, data: Floats) -> None:
        self._levels = Levels(data)
        self._n = data.shape[1]
        everyone = np.arange(len(data))
        self._own = self._describe(everyone, everyone)[0]
        self._holey = self._own[COUNT] < self._n
        varying = self._own[:, self._own[UNTIED] > 0]
        self._has_holes = bool((varying[COUNT] < self._n).any())
        tied = bool((varying[UNTIED] < math.comb(self._n, 2)).any())
        self.by_size = self._n > 1 and not (tied or self._has_holes)
        self._any_heavy = bool((variance_kept(varying) ** 2 < _LIGHT).any())
        self._bounded = self.by_size or not (self._has_holes or self._n <= EXACT_WITH_TIES_UP_TO)
        self.cost = 100 + self._n * 3 * self._has_holes + (5000 + self._n) * self._any_heavy

    @abstractmethod
    def _untied_log_p(self, sizes: Floats, n: int) -> Floats: ...

    @abstractmethod
    def _spread_kept(self, variable: Floats) -> Floats:
        """Give the coefficient's squared denominator, as a share of what it is without ties."""

    @abstractmethod
    def _heavy_log_p(
        self, first: Ints, second: Ints, sizes: Floats, x: Floats, y: Floats, level: float
    ) -> Floats: ...

    def log_p(self, first: Ints, second: Ints, values: Floats, level: float) -> Floats:
        sizes = np.abs(values)
        if self.by_size:
            return self._untied_log_p(sizes, self._n)
        x, y = self._own[:, first], self._own[:, second]
        if len(holey := np.flatnonzero(self._holey[first] | self._holey[second])):
            x[:, holey], y[:, holey] = self._describe(first[holey], second[holey])
        few = x[COUNT] <= EXACT_WITH_TIES_UP_TO
        heavy = ~few & (variance_kept(x) * variance_kept(y) < _LIGHT)
        out = np.empty(len(sizes))
        patterns = x[PATTERN] * 2**16 + y[PATTERN]
        for pattern, members in _groups(patterns, np.flatnonzero(few)):
            ties = sorted(map(_tie_counts, divmod(pattern, 2**16)))
            out[members] = enumerated(self._kendall, *ties).log_p(sizes[members])
        shrunk = sizes * np.sqrt(self._spread_kept(x) * self._spread_kept(y))
        for n, members in _groups(x[COUNT], np.flatnonzero(~few & ~heavy)):
            out[members] = self._untied_log_p(shrunk[members], n)
        if heavy.any():
            chosen = first[heavy], second[heavy], sizes[heavy], x[:, heavy], y[:, heavy]
            out[heavy] = self._heavy_log_p(*chosen, level)
        return out

    def least_p(self, sizes: Floats) -> Floats:
        if not self._bounded or (self._any_heavy and self._kendall):
            return np.zeros(len(sizes))
        p = np.exp(self._untied_log_p(sizes, self._n))
        return np.minimum(p, student_p(sizes, self._n)) if self._any_heavy else p

    def _describe(self, first: Ints, second: Ints) -> Floats:
        levels, out = self._levels, np.empty((2, 4, len(first)))
        _describe(levels.codes, levels.n_levels, levels.space(3), first, second, out)
        return out

    @cached_property
    def _log_factorials(self) -> Floats:
        return log_factorials(self._n)

    def _saddlepoint(self, first: Ints, second: Ints, sizes: Floats) -> Floats:
        levels, out = self._levels, np.empty(len(first))
        ranked = levels.codes, levels.n_levels, levels.space(2), self._log_factorials
        _saddlepoint(*ranked, np.minimum(first, second), np.maximum(first, second), sizes, out)
        return out


def variance_kept(variable: Floats) -> Floats:
    """Give the share of the variance of ranks that is left beside their ties."""
    kept: Floats = 3 * variable[SQUARES] / (variable[COUNT] ** 3 - variable[COUNT])
    return kept


def _groups(labels: Floats, among: Ints) -> Iterator[tuple[int, Ints]]:
    """Give each whole number that occurs at the positions `among`, with its positions."""
    if len(among):
        order = among[np.argsort(labels[among])]
        for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
            yield int(labels[members[0]]), members


def _tie_counts(pattern: int) -> tuple[int, ...]:
    """Decode a pattern, in which each level is a one and then a zero for each further sample."""
    counts = tuple(len(zeros) + 1 for zeros in f"{pattern:b}".split("1")[1:])
    # A two-sided null is the same from either end.
    return min(counts, counts[::-1])


@compiled
def _describe(
    codes: Ints32, n_levels: Ints, space: Ints, first: Ints, second: Ints, out: Floats
) -> None:
    for at in range(len(first)):
        i, j = first[at], second[at]
        margins = space[0, : n_levels[i] + 1], space[1, : n_levels[j] + 1]
        n = tally(codes[i], codes[j], margins[0], margins[1])
        for side in range(2):
            pattern = 0
            if n <= EXACT_WITH_TIES_UP_TO:
                for count in margins[side]:
                    pattern = (2 * pattern + 1) << (count - 1) if count else pattern
            out[side, COUNT, at], out[side, PATTERN, at] = n, pattern
            out[side, SQUARES, at] = rank_levels(margins[side], n, space[2])
            out[side, UNTIED, at] = untied_pairs(margins[side], n)


@compiled
def _saddlepoint(
    codes: Ints32,
    n_levels: Ints,
    space: Ints,
    log_factorials: Floats,
    first: Ints,
    second: Ints,
    sizes: Floats,
    out: Floats,
) -> None:
    for at in range(len(out)):
        i, j = first[at], second[at]
        counts_x, counts_y = space[0, : n_levels[i] + 1], space[1, : n_levels[j] + 1]
        tally(codes[i], codes[j], counts_x, counts_y)
        out[at] = tied_log_p(counts_x, counts_y, sizes[at], log_factorials)

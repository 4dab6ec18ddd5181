"""The phi coefficient, which is Pearson's correlation of binary items."""

import math
from functools import cached_property

import numpy as np

from corrkit._columns.holes import packed
from corrkit._columns.levels import Levels, cross_table
from corrkit._engine.significance import PairTest
from corrkit._inference.guarded import rank_test
from corrkit._inference.permutation import PermutationTest
from corrkit._inference.saddlepoint import log_factorials
from corrkit._inference.sample import Sample
from corrkit._kinds.kind import table_variance
from corrkit._kinds.pearson import Pearson
from corrkit._runtime.arrays import Floats, Ints, Ints32, Words
from corrkit._runtime.compiled import compiled, count_bits


class Phi(Pearson):
    """Pearson's kernel, with a test and a variance from each pair's table of counts."""

    name = "phi"
    title = "the phi coefficient"
    linear = False
    continuous = False
    has_partials = False
    most_levels = 2
    for_more_levels = "For ordinal items use method='polychoric'"

    @staticmethod
    def coded(data: Floats) -> Floats:
        # As 0 and 1, so that sums are exact. The sign keeps NaN.
        binary: Floats = np.sign(data - np.fmin.reduce(data, axis=1, keepdims=True))
        return binary

    @classmethod
    def test(cls, sample: Sample) -> PairTest:
        return rank_test(FisherTest(sample.filled), sample)

    def variance(
        self, first: Ints, second: Ints, values: Floats, shared: Floats, effective: Floats
    ) -> Floats:
        of_r = np.empty(len(first))
        _variances(self._codes, first, second, of_r)
        return table_variance(of_r, values, shared, effective)

    @cached_property
    def _codes(self) -> Ints32:
        return Levels(self._data).codes


class FisherTest(PermutationTest):
    """Adds up the tables with the same margins that are no likelier, as SciPy and R do."""

    def __init__(self, data: Floats) -> None:
        codes = Levels(data).codes
        self._present, self._ones = packed(codes > 0), packed(codes > 1)
        self._log_factorials = log_factorials(data.shape[1])
        self.cost = 100 + 20 * math.sqrt(data.shape[1])

    def log_p(self, first: Ints, second: Ints, values: Floats, level: float) -> Floats:
        out = np.empty(len(first))
        _test_pairs(self._present, self._ones, self._log_factorials, first, second, out)
        return out


@compiled
def _test_pairs(
    present: Words, ones: Words, logs: Floats, first: Ints, second: Ints, out: Floats
) -> None:
    for at in range(len(out)):
        i, j = first[at], second[at]
        n = a = b = both = 0
        for word in range(present.shape[1]):
            n += count_bits(present[i, word] & present[j, word])
            a += count_bits(ones[i, word] & present[j, word])
            b += count_bits(ones[j, word] & present[i, word])
            both += count_bits(ones[i, word] & ones[j, word])
        out[at] = _log_p(n, min(a, b), max(a, b), both, logs)


@compiled
def _log_weight(n: int, a: int, b: int, both: int, logs: Floats) -> float:
    weight: float = -(logs[both] + logs[a - both] + logs[b - both] + logs[n - a - b + both])
    return weight


@compiled
def _log_p(n: int, a: int, b: int, both: int, logs: Floats) -> float:
    observed = _log_weight(n, a, b, both, logs)
    # Tables of equal chance must count as such, though their logs are rounded.
    limit = observed + 1e-10 + 4e-15 * logs[n]
    mode, total = (a + 1) * (b + 1) // (n + 2), 0.0
    if _log_weight(n, a, b, mode, logs) <= limit:
        return 0.0
    for step, end in ((-1, max(0, a + b - n) - 1), (1, a + 1)):
        inner, outer = mode, end
        while abs(outer - inner) > 1:
            middle = (inner + outer) // 2
            if _log_weight(n, a, b, middle, logs) <= limit:
                outer = middle
            else:
                inner = middle
        for count in range(outer, end, step):
            term = math.exp(_log_weight(n, a, b, count, logs) - observed)
            total += term
            if term < 1e-17:
                break
    margins: float = logs[a] + logs[n - a] + logs[b] + logs[n - b] - logs[n]
    return min(observed + margins + math.log(total), 0.0)


@compiled
def _variances(codes: Ints32, first: Ints, second: Ints, out: Floats) -> None:
    """Take the largest variance over the tables, with the same margins, that chance allows.

    An empty cell would otherwise make its own count look certain.
    """
    for at in range(len(out)):
        table, count = cross_table(codes[first[at]], codes[second[at]], 2, 2)
        n = count + 2.0
        a, b = (table[2, 1] + table[2, 2] + 1) / n, (table[1, 2] + table[2, 2] + 1) / n
        both, spread = (table[2, 2] + 0.5) / n, np.sqrt(a * (1 - a) * b * (1 - b))
        out[at] = _delta_variance(a, b, both) / n
        step = np.sqrt(out[at]) * spread
        for moved in (max(both - step, a + b - 1, 0.0), min(both + step, a, b)):
            out[at] = max(out[at], _delta_variance(a, b, moved) / n)


@compiled
def _delta_variance(a: float, b: float, both: float) -> float:
    """Give n times the variance of phi, for the shares of ones in each item and in both."""
    spread_a, spread_b = np.sqrt(a * (1 - a)), np.sqrt(b * (1 - b))
    phi, total = (both - a * b) / (spread_a * spread_b), 0.0
    for cell, share in enumerate((1 - a - b + both, b - both, a - both, both)):
        x, y = (cell // 2 - a) / spread_a, (cell % 2 - b) / spread_b
        total += share * (x * y - phi * (x * x + y * y) / 2) ** 2
    return total

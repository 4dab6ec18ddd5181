"""The difference of two correlation matrices, and its test."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from corrkit._core.inference import Inference, fisher_z
from corrkit._engine.significance import PairTest
from corrkit._engine.source import Selection, TileSource
from corrkit._inference.guarded import LARGEST_GUARDED
from corrkit._inference.pooled import PooledScores
from corrkit._runtime.arrays import Floats, Floats32, Ints

Variance: TypeAlias = Callable[[Inference, Ints, Ints, Floats], Floats]
_TERMS_AT_ONCE = 2**16
# The score test is there to veto the jackknife's gross errors. A real change inflates its variance,
# so its score falls short of the jackknife's, and is raised by about a fifth to spare such changes.
# The calibration suite checks that the two together hold their error rate.
_LENIENCE = 1.5


class Subtracted(TileSource):
    """One matrix less another."""

    def __init__(self, a: TileSource, b: TileSource) -> None:
        self._a, self._b = a, b
        self.margin = a.margin + b.margin + 2.0**-22
        self.cost = a.cost + b.cost

    def factors(self) -> list[tuple[int, Floats32]]:
        a, b = self._a.factors(), self._b.factors()
        return a + [(-sign, vectors) for sign, vectors in b] if a and b else []

    def values(self, first: Ints, second: Ints) -> Floats:
        return self._a.values(first, second) - self._b.values(first, second)

    def block(self, rows: Selection, columns: Selection) -> Floats:
        return self._a.block(rows, columns) - self._b.block(rows, columns)

    def screen(self, rows: Selection, columns: Selection, out: Floats32) -> None:
        other = np.empty_like(out)
        self._a.screen(rows, columns, out)
        self._b.screen(rows, columns, other)
        out -= other

    @property
    def screen_side(self) -> int:
        return min(self._a.screen_side, self._b.screen_side)


@dataclass(frozen=True)
class Group:
    """One of the two matrices, and how it varies."""

    source: TileSource
    inference: Inference


class _Scores(TileSource):
    """The difference in Fisher's z over its standard error for independent groups."""

    def __init__(self, a: Group, b: Group, variance: Variance) -> None:
        self._groups = a, b
        self._variance = variance
        self.cost = a.source.cost + b.source.cost + 50

    def values(self, first: Ints, second: Ints) -> Floats:
        a, b = self._groups
        ra, rb = a.source.values(first, second), b.source.values(first, second)
        va = self._variance(a.inference, first, second, ra)
        vb = self._variance(b.inference, first, second, rb)
        return (fisher_z(ra) - fisher_z(rb)) / np.sqrt(va + vb)


class FisherZTest(PairTest):
    """The textbook test, which needs normal data and independent groups."""

    def __init__(
        self, a: Group, b: Group, variance: Variance = Inference.textbook_variance
    ) -> None:
        self._scores = _Scores(a, b, variance)
        self.cost = self._scores.cost

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        from scipy.special import ndtr

        p: Floats = 2 * ndtr(-np.abs(self._scores.values(first, second)))
        return p

    def tested(self, source: TileSource) -> TileSource:
        return self._scores


class JackknifeTest(FisherZTest):
    """Welch's test of Fisher's z with each variance from the jackknife, guarded by a score test.

    A pair of normal variables in independent groups gets the textbook test, which is exact enough
    there and has more power. `matches` gives the rows of the two groups that are the same samples,
    if they are paired.
    """

    def __init__(self, a: Group, b: Group, matches: tuple[Ints, Ints] | None) -> None:
        super().__init__(a, b, Inference.normal_variance)
        self._groups = a, b
        self._matches = matches
        self._n_terms = a.inference.n_samples + b.inference.n_samples
        self._irregular = a.inference.irregular | b.inference.irregular
        self._pooled = PooledScores(a.inference, b.inference, matches)
        self.cost += 30 * self._n_terms

    @property
    def rough(self) -> PairTest:
        return (
            FisherZTest(*self._groups, Inference.normal_variance) if self._matches is None else self
        )

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        out = super().p(first, second, values)
        irregular = self._irregular[first] | self._irregular[second]
        if self._matches is None:
            # For independent groups the result is never under the textbook one.
            near = np.flatnonzero((out <= level) & irregular)
        else:
            near = np.flatnonzero(out == out)
            out[near] = 0.0
        step = max(1, _TERMS_AT_ONCE // self._n_terms)
        for start in range(0, len(near), step):
            at = near[start : start + step]
            out[at] = np.maximum(out[at], self._welch(first[at], second[at]))
            at = at[irregular[at] & (out[at] <= min(level, LARGEST_GUARDED))]
            out[at] = np.maximum(out[at], self._pooled.p(first[at], second[at]) ** _LENIENCE)
        return out

    def _welch(self, first: Ints, second: Ints) -> Floats:
        from scipy.special import stdtr

        z, terms, variances, uncertainties = [], [], [], []
        for group in self._groups:
            values = group.source.values(first, second)
            jackknife = group.inference.jackknife(first, second, values)
            textbook = group.inference.textbook_variance(first, second, values)
            variance = np.maximum(jackknife.variances, textbook)
            z.append(fisher_z(values))
            terms.append(jackknife.terms)
            variances.append(variance)
            uncertainties.append(variance**2 / (jackknife.df - 1))
        total = variances[0] + variances[1]
        df = total**2 / (uncertainties[0] + uncertainties[1])
        if self._matches is not None:
            rows_a, rows_b = self._matches
            shared = np.take(terms[0], rows_a, axis=1) * np.take(terms[1], rows_b, axis=1)
            squares = [np.square(own).sum(axis=1) for own in terms]
            likeness = shared.sum(axis=1) / np.sqrt(np.maximum(squares[0] * squares[1], 1e-300))
            total = total - 2 * likeness * np.sqrt(variances[0] * variances[1])
            df = df / 2
        # Identical groups leave nothing but rounding in both the difference and its variance.
        t = np.abs(z[0] - z[1]) / np.sqrt(np.maximum(total, 1e-12 * variances[0]))
        p: Floats = 2 * stdtr(df, -t)
        return p

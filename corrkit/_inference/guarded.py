"""The tests that hold on real data: a plain test, with a guard for each way in which it can fail.

Each guard is a valid test where its own fault occurs, and a pair gets the largest p-value. So no
p-value is under the plain one, and only the pairs that pass the plain test need the guards.
"""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from corrkit._columns.shapes import not_normal, unit_rows
from corrkit._engine.product import dot_pairs
from corrkit._engine.significance import PairTest
from corrkit._engine.source import TileSource
from corrkit._inference.permutation import PermutationTest
from corrkit._inference.sample import Sample
from corrkit._inference.serial import WeakenedTest, share_of_score
from corrkit._inference.skew import Skew
from corrkit._inference.student import StudentTest, student_score
from corrkit._inference.subjects import Strata, sums_by_subject
from corrkit._inference.volatility import Volatility
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.compiled import compiled

#: A p-value above this is no finding at any level in use, and is left as it is.
LARGEST_GUARDED = 0.1


class Guard(Protocol):
    """A second opinion on some pairs."""

    #: Rough nanoseconds a pair.
    cost: float

    def scores(self, first: Ints, second: Ints, values: Floats) -> Floats:
        """Give the size of each pair's normal score; infinity for no objection."""


class GuardedTest(PairTest):
    """The largest p-value of a plain test and its guards.

    `correlate` gives the values that the guards judge, if those are not the coefficients.
    """

    def __init__(
        self,
        plain: PairTest,
        guards: list[Guard],
        correlate: Callable[[Ints, Ints], Floats] | None = None,
    ) -> None:
        self._plain = plain
        self._guards = guards
        self._correlate = correlate
        self.cost = plain.cost + sum(guard.cost for guard in guards) / 2

    @property
    def rough(self) -> PairTest:
        return self._plain

    def least_p(self, sizes: Floats) -> Floats:
        return self._plain.least_p(sizes)

    def tested(self, source: TileSource) -> TileSource:
        return self._plain.tested(source)

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        from scipy.special import ndtr

        p = self._plain.p(first, second, values, level)
        level = min(level, LARGEST_GUARDED)
        near = np.flatnonzero(p <= level)
        first, second, values = first[near], second[near], values[near]
        if self._correlate is not None:
            judged = self._correlate(first, second)
            # Evidence for the other sign is none for this one.
            values = np.where(judged * values > 0, judged, 0.0)
        scores = np.min([guard.scores(first, second, values) for guard in self._guards], axis=0)
        p[near] = np.maximum(p[near], 2 * ndtr(-scores))
        return p


def linear_test(sample: Sample) -> PairTest:
    """Give Student's test of the coefficient, guarded by tests of the sample's scores."""
    student = StudentTest(sample.n_samples, sample.effective)
    if sample.sampling.textbook:
        return student
    return _guarded(student, sample, judge_shapes=True)


def rank_test(test: PermutationTest, sample: Sample) -> PairTest:
    """Make a permutation test, which holds for any shape, fit the rows as they are."""
    plain: PairTest = test
    if not sample.sampling.is_plain:
        plain = WeakenedTest(test, sample.overlap, sample.effective)
    if sample.sampling.textbook:
        return plain
    return _guarded(plain, sample, judge_shapes=sample.sampling.adjustment is not None)


def shape_guards(rows: Floats, sample: Sample, *, skew: bool = True) -> list[Guard]:
    """Guard against skew and shared volatility, as far as `rows` and `sample` have them."""
    guards: list[Guard] = []
    if skew and (marked := not_normal(rows)).any():
        adjustment = sample.sampling.adjustment
        guards.append(Skew(adjustment.errors_behind(rows) if adjustment else rows, marked))
    if sample.is_volatile:
        guards.append(Volatility(rows))
    return [_Weakened(guard, sample) for guard in guards]


def _guarded(plain: PairTest, sample: Sample, judge_shapes: bool) -> PairTest:
    has_subjects = sample.sampling.subjects is not None
    if not (judge_shapes or has_subjects or sample.is_volatile):
        return plain
    guards = shape_guards(sample.scores, sample, skew=judge_shapes)
    if has_subjects:
        guards.append(_BothStrata(sample.strata))
    if sample.scores is sample.data:
        return GuardedTest(plain, guards) if guards else plain
    if judge_shapes:
        guards.append(_Student(sample))
    return GuardedTest(plain, guards, _Correlations(sample.scores))


class _Correlations:
    """Pearson's correlation of some pairs of rows."""

    def __init__(self, rows: Floats) -> None:
        self._units = unit_rows(rows)

    def __call__(self, first: Ints, second: Ints) -> Floats:
        out = np.empty(len(first))
        _correlate(self._units, first, second, out)
        return out


class _Student:
    """Student's test of the scores, for a coefficient that is not just their correlation."""

    cost = 400.0

    def __init__(self, sample: Sample) -> None:
        self._effective = sample.effective
        adjustment = sample.sampling.adjustment
        self._lost = adjustment.curvature.shape[1] if adjustment else 0

    def scores(self, first: Ints, second: Ints, values: Floats) -> Floats:
        return student_score(np.abs(values), self._effective.values(first, second) - self._lost)


class _Weakened:
    """A guard of independent rows, scaled to the effective number of samples."""

    def __init__(self, guard: Guard, sample: Sample) -> None:
        self._guard = guard
        self._overlap = sample.overlap
        self._effective = sample.effective
        self.cost = guard.cost

    def scores(self, first: Ints, second: Ints, values: Floats) -> Floats:
        scores = self._guard.scores(first, second, values)
        if self._effective is self._overlap:
            return scores
        shares = share_of_score(self._overlap, self._effective, first, second)
        return scores * np.maximum(shares, 1e-300)


class _BothStrata:
    """Tests between subjects and within them apart, and pools the two scores (Stouffer's method).

    Two skewed variables can owe their correlation to one unusual subject, whose rows would
    otherwise count as several coincidences.
    """

    def __init__(self, strata: Strata) -> None:
        self._strata = strata
        self._marked = not_normal(strata.means) | not_normal(strata.within)
        self._parts = [
            (_Correlations(rows), Skew(rows, self._marked), (rows == rows).sum(axis=1), df)
            for rows, df in ((strata.means, strata.between_df), (strata.within, strata.within_df))
        ]
        # Two variables that vary most within the same subjects correlate more by chance.
        squares = sums_by_subject(unit_rows(strata.within) ** 2, strata.subjects)
        within_df = np.maximum(strata.counts - 1, 0)
        shares = np.maximum(within_df, 1) / np.maximum(within_df.sum(axis=1, keepdims=True), 1)
        self._spreads = squares / np.sqrt(shares)
        self.cost = 2 * Skew.cost + 4 * len(strata.subjects)

    def scores(self, first: Ints, second: Ints, values: Floats) -> Floats:
        out = np.full(len(first), np.inf)
        odd = np.flatnonzero(self._marked[first] | self._marked[second])
        first, second = first[odd], second[odd]
        signed = []
        for correlate, skew, counts, df in self._parts:
            r = correlate(first, second)
            pair_df = np.minimum(df[first], df[second])
            share = np.minimum(
                pair_df / np.maximum(np.minimum(counts[first], counts[second]) - 1, 1), 1
            )
            by_pairing = skew.scores(first, second, r) * np.sqrt(share)
            signed.append(
                np.sign(r) * np.minimum(student_score(np.abs(r), pair_df + 1), by_pairing)
            )
        inflation = np.empty(len(first))
        dot_pairs(self._spreads, first, second, inflation)
        signed[1] /= np.sqrt(np.maximum(inflation, 1))
        variances = np.array(self._strata.variances(first, second)) + 1e-300
        pooled = (np.sqrt(variances / variances.sum(axis=0)) * signed).sum(axis=0)
        out[odd] = np.maximum(pooled * np.sign(values[odd]), 0)
        return out


@compiled
def _correlate(units: Floats, first: Ints, second: Ints, out: Floats) -> None:
    """Correlate unit rows on the samples that they share; 0 if one is constant there."""
    for at in range(len(out)):
        x = units[first[at]]
        y = units[second[at]]
        n = sum_x = sum_y = xx = yy = xy = 0.0
        for k in range(len(x)):
            product = x[k] * y[k]
            if product == product:
                n += 1
                sum_x += x[k]
                sum_y += y[k]
                xx += x[k] * x[k]
                yy += y[k] * y[k]
                xy += product
        squares = (xx - sum_x * sum_x / n) * (yy - sum_y * sum_y / n)
        r = (xy - sum_x * sum_y / n) / math.sqrt(squares) if squares > 1e-28 else 0.0
        out[at] = min(max(r, -1.0), 1.0)

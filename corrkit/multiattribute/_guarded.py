"""Bartlett's test, made to hold for skewed, sparse and heavy-tailed attributes.

Bartlett's statistic is a sum of one term for each canonical correlation, and for normal data each
term is the square of a normal score. If two nodes have an outlier in the same sample, one term is
huge though the coincidence is a common one. So each pair of canonical variates is judged as
Pearson's test judges two variables, and its term is cut to the square of the score that it gets
there. The sum is then referred to the same chi-squared law.

Two canonical correlations of like size can share one outlier between their variates, and the one
coincidence would then count twice. So the sum is also taken over variates that keep the worst
shared outlier in one pair, and the smaller sum is used.
"""

from functools import cached_property

import numpy as np

from corrkit._columns.shapes import not_normal
from corrkit._engine.significance import PairTest
from corrkit._inference.guarded import LARGEST_GUARDED
from corrkit._inference.sample import Sample
from corrkit._inference.skew import Skew
from corrkit._inference.volatility import Volatility
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit.multiattribute._roots import Roots
from corrkit.multiattribute._wilks import BartlettTest, bartlett_p

# The most values of variates that one thread holds at a time.
_VALUES_AT_ONCE = 2**17


class GuardedBartlett(PairTest):
    """Never under Bartlett's p-value, so only the pairs that pass his test need a second look.

    `sample` has a row for each attribute of each node, an attribute at a time.
    """

    def __init__(self, bartlett: BartlettTest, roots: Roots, sample: Sample) -> None:
        self._bartlett = bartlett
        self._roots = roots
        self._sample = sample
        self.cost = bartlett.cost + roots.n_attributes * (2000 + 20 * sample.n_samples)

    @property
    def rough(self) -> PairTest:
        return self._bartlett

    def least_p(self, sizes: Floats) -> Floats:
        return self._bartlett.least_p(sizes)

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        p = self._bartlett.p(first, second, values, level)
        near = np.flatnonzero(p <= min(level, LARGEST_GUARDED))
        p[near] = np.maximum(p[near], self.second_opinion(first[near], second[near]))
        return p

    def second_opinion(self, first: Ints, second: Ints) -> Floats:
        """Give the p-value of the cut terms; 0 where there is no reason to doubt Bartlett's."""
        sample = self._sample
        doubtful = self._not_normal[first] | self._not_normal[second]
        doubtful |= sample.is_volatile or sample.scores is not sample.data
        places = np.flatnonzero(doubtful)
        step = max(1, _VALUES_AT_ONCE // (self._roots.n_attributes * sample.n_samples))
        p = np.zeros(len(first))
        for start in range(0, len(places), step):
            part = places[start : start + step]
            p[part] = self._cut_p(first[part], second[part])
        return p

    @cached_property
    def _not_normal(self) -> Bools:
        """Mark the nodes with an odd attribute, or an odd mixture of them."""
        roots = self._roots
        basis = np.where(roots.present[:, None], roots.nodes.basis, np.nan).transpose(1, 0, 2)
        marked = not_normal(self._sample.scores) | not_normal(np.concatenate(basis))
        return np.asarray(marked.reshape(roots.n_attributes, -1).any(axis=0))

    @cached_property
    def _judged(self) -> Roots:
        """The nodes as they would be without covariates, whose fit spreads outliers around."""
        sample = self._sample
        if (adjustment := sample.sampling.adjustment) is None:
            return self._roots
        errors = adjustment.errors_behind(sample.scores)
        return Roots(errors.reshape(self._roots.n_attributes, -1, sample.n_samples))

    def _cut_p(self, first: Ints, second: Ints) -> Floats:
        a, b, shared = self._judged.whitened(first, second)
        # The sums are written out, since a matrix product could round by the size of the batch.
        cross = (a.basis[:, :, None] * b.basis[:, None]).sum(axis=3)
        left, roots, right = np.linalg.svd(cross)
        statistic = self._cut_sum(_mixed(left.mT, a.basis), _mixed(right, b.basis), roots, shared)
        if self._roots.n_attributes > 1:
            left, sizes, right = _around_shared_outlier(a.basis, b.basis, cross)
            cut = self._cut_sum(_mixed(left, a.basis), _mixed(right, b.basis), sizes, shared)
            # These variates also correlate across their pairs, and that part is kept whole.
            across = np.maximum(_terms(roots).sum(axis=1) - _terms(sizes).sum(axis=1), 0)
            statistic = np.minimum(statistic, cut + across)

        counts = shared.sum(axis=1)
        ranks = np.maximum([a.ranks, b.ranks], 1)
        effective = self._bartlett.effective(first, second, counts, ranks[0] * ranks[1])
        return bartlett_p(statistic, effective, *ranks)

    def _cut_sum(self, first: Floats, second: Floats, roots: Floats, shared: Bools) -> Floats:
        """Add up the cut terms of paired variates, whose correlations are `roots`."""
        variates = np.where(shared[:, None], np.array([first, second]), np.nan)
        scores = self._scores(variates.reshape(-1, shared.shape[1]), np.minimum(roots.ravel(), 1))
        # With one attribute a side, Bartlett's statistic is (n − 2.5) × −log(1 − r²).
        cut = scores.reshape(roots.shape) ** 2 / (shared.sum(axis=1)[:, None] - 2.5)
        return np.asarray(np.fmin(_terms(roots), cut).sum(axis=1))

    def _scores(self, variates: Floats, roots: Floats) -> Floats:
        """Give the normal score of each row in the first half with its partner in the second."""
        scores = np.full(len(roots), np.inf)
        # A node of lower rank has fewer variates, and the rows of the others are empty.
        real = np.flatnonzero(roots > 1e-9)
        rows = variates[np.append(real, real + len(roots))]
        ends = np.arange(len(real)), np.arange(len(real), len(rows))
        scores[real] = Skew(rows, np.ones(len(rows), bool)).scores(*ends, roots[real])
        if self._sample.is_volatile:
            scores[real] = np.minimum(scores[real], Volatility(rows).scores(*ends, roots[real]))
        return scores


def _terms(roots: Floats) -> Floats:
    return np.asarray(-np.log(np.maximum(1 - roots**2, 1e-300)))


def _around_shared_outlier(a: Floats, b: Floats, cross: Floats) -> tuple[Floats, Floats, Floats]:
    """Give the weights of each side's variates, one a row, with their correlations between them.

    The last pair points at the sample with the largest product of leverages, and so holds all of
    it. The others are the canonical variates of what is left.
    """
    worst = (np.square(a).sum(axis=1) * np.square(b).sum(axis=1)).argmax(axis=1)
    directions = np.array([basis[np.arange(len(worst)), :, worst] for basis in (a, b)])
    lengths = np.sqrt(np.square(directions).sum(axis=2, keepdims=True))
    u, v = directions / np.maximum(lengths, 1e-300)
    along = (u[:, :, None] * cross).sum(axis=1)
    correlation = (along * v).sum(axis=1)
    rest = cross - u[:, :, None] * along[:, None]
    rest -= (rest * v[:, None]).sum(axis=2, keepdims=True) * v[:, None]
    left, sizes, right = np.linalg.svd(rest)
    left[:, :, -1] = u
    right[:, -1] = np.where(correlation[:, None] < 0, -v, v)
    sizes[:, -1] = np.abs(correlation)
    return left.mT, sizes, right


def _mixed(weights: Floats, basis: Floats) -> Floats:
    """Give each pair's mixtures of its basis, one for each row of its weights."""
    return np.asarray((weights[..., None] * basis[:, None]).sum(axis=2))

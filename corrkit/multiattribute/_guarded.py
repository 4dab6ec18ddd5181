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
from typing import NamedTuple

import numpy as np

from corrkit._columns.shapes import not_normal
from corrkit._engine.significance import PairTest
from corrkit._inference.guarded import LARGEST_GUARDED
from corrkit._inference.sample import Sample
from corrkit._inference.skew import Skew
from corrkit._inference.volatility import Volatility
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit.multiattribute._roots import Roots, cross_products
from corrkit.multiattribute._wilks import BartlettTest, bartlett_p

# The most values of variates that one thread holds at a time.
_VALUES_AT_ONCE = 2**17
# A smaller canonical correlation is rounding error, between variates that a node does not have.
_LEAST_ROOT = 1e-9
# Keeps a logarithm and a quotient finite.
_TINY = 1e-300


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
        is_adjusted = sample.scores is not sample.data
        if is_adjusted or sample.is_volatile:
            doubtful = np.arange(len(first))
        else:
            doubtful = np.flatnonzero(self._not_normal[first] | self._not_normal[second])

        p = np.zeros(len(first))
        batch_size = max(1, _VALUES_AT_ONCE // (self._roots.n_attributes * sample.n_samples))
        for start in range(0, len(doubtful), batch_size):
            batch = doubtful[start : start + batch_size]
            p[batch] = self._cut_p(first[batch], second[batch])
        return p

    @cached_property
    def _not_normal(self) -> Bools:
        return odd_nodes(self._roots, self._sample)

    @cached_property
    def _without_covariates(self) -> Roots:
        """The nodes as they would be without covariates, whose fit spreads outliers around."""
        sample = self._sample
        adjustment = sample.sampling.adjustment
        if adjustment is None:
            return self._roots
        errors = adjustment.errors_behind(sample.scores)
        return Roots(errors.reshape(self._roots.n_attributes, -1, sample.n_samples))

    def _cut_p(self, first: Ints, second: Ints) -> Floats:
        """Refer the smaller of the two sums of cut terms to Bartlett's chi-squared law."""
        first_ends, second_ends, shared = self._without_covariates.whitened(first, second)
        cross = cross_products(first_ends, second_ends)

        def cut_sum(variates: _Variates) -> Floats:
            first_variates = _mixtures(variates.first_weights, first_ends.basis)
            second_variates = _mixtures(variates.second_weights, second_ends.basis)
            return self._cut_sum(first_variates, second_variates, variates.correlations, shared)

        canonical = _canonical_variates(cross)
        statistic = cut_sum(canonical)
        if self._roots.n_attributes > 1:
            isolating = _around_shared_outlier(first_ends.basis, second_ends.basis, cross)
            # These variates also correlate across their pairs, and that part is kept whole.
            whole = _wilks_terms(canonical.correlations).sum(axis=1)
            within_pairs = _wilks_terms(isolating.correlations).sum(axis=1)
            across_pairs = np.maximum(whole - within_pairs, 0)
            statistic = np.minimum(statistic, cut_sum(isolating) + across_pairs)

        first_ranks = np.maximum(first_ends.ranks, 1)
        second_ranks = np.maximum(second_ends.ranks, 1)
        n_shared = shared.sum(axis=1)
        n_effective = self._bartlett.effective(first, second, n_shared, first_ranks * second_ranks)
        return bartlett_p(statistic, n_effective, first_ranks, second_ranks)

    def _cut_sum(
        self, first_variates: Floats, second_variates: Floats, correlations: Floats, shared: Bools
    ) -> Floats:
        """Add up the cut terms of each pair of nodes, from its paired variates."""
        variates = np.where(shared[:, None], np.array([first_variates, second_variates]), np.nan)
        rows = variates.reshape(-1, shared.shape[1])
        scores = self._normal_scores(rows, np.minimum(correlations.ravel(), 1))

        # With one attribute a side, Bartlett's statistic is (n − 2.5) × −log(1 − r²). It is the
        # square of a normal score, so this is the term that each score supports.
        n_shared = shared.sum(axis=1, keepdims=True)
        supported = scores.reshape(correlations.shape) ** 2 / (n_shared - 2.5)
        return np.asarray(np.fmin(_wilks_terms(correlations), supported).sum(axis=1))

    def _normal_scores(self, variates: Floats, correlations: Floats) -> Floats:
        """Give the normal score of each row in the first half with its partner in the second."""
        # A node of lower rank has fewer variates, and the rows of the others are empty.
        real = np.flatnonzero(correlations > _LEAST_ROOT)
        rows = variates[np.append(real, real + len(correlations))]
        first = np.arange(len(real))
        second = first + len(real)
        r = correlations[real]

        every_row = np.ones(len(rows), bool)
        real_scores = Skew(rows, every_row).scores(first, second, r)
        if self._sample.is_volatile:
            real_scores = np.minimum(real_scores, Volatility(rows).scores(first, second, r))

        # An infinite score cuts nothing.
        scores = np.full(len(correlations), np.inf)
        scores[real] = real_scores
        return scores


def odd_nodes(roots: Roots, sample: Sample) -> Bools:
    """Mark the nodes with an odd attribute, or an odd mixture of them."""
    basis = np.where(roots.present[:, None], roots.nodes.basis, np.nan)
    # An attribute at a time, as the sample's rows are.
    basis_rows = np.concatenate(basis.transpose(1, 0, 2))
    is_odd = not_normal(sample.scores) | not_normal(basis_rows)
    return np.asarray(is_odd.reshape(roots.n_attributes, -1).any(axis=0))


class _Variates(NamedTuple):
    """For each pair of nodes, mixtures of one node's basis, paired with some of the other's."""

    #: Pairs × variates × basis vectors.
    first_weights: Floats
    second_weights: Floats
    #: Pairs × variates: the correlation of each variate with its partner.
    correlations: Floats


def _canonical_variates(cross: Floats) -> _Variates:
    """Give the singular vectors and values of each cross product, the largest first."""
    left, singular_values, right = np.linalg.svd(cross)
    return _Variates(left.mT, right, singular_values)


def _around_shared_outlier(first_basis: Floats, second_basis: Floats, cross: Floats) -> _Variates:
    """Give variates that keep the worst outlier that two nodes share in one pair.

    The last pair points at the sample with the largest product of leverages, and so holds all of
    it. The others are the canonical variates of what is left.
    """
    first_leverages = np.square(first_basis).sum(axis=1)
    second_leverages = np.square(second_basis).sum(axis=1)
    outliers = (first_leverages * second_leverages).argmax(axis=1)
    first_direction = _direction_of(outliers, first_basis)
    second_direction = _direction_of(outliers, second_basis)

    # For the directions u and v and the cross product M, their variates correlate by uᵀ M v, and
    # what is left is (I − u uᵀ) M (I − v vᵀ).
    along_first = (first_direction[:, :, None] * cross).sum(axis=1)
    correlation = (along_first * second_direction).sum(axis=1)
    rest = cross - first_direction[:, :, None] * along_first[:, None]
    along_second = (rest * second_direction[:, None]).sum(axis=2, keepdims=True)
    rest -= along_second * second_direction[:, None]

    # The last singular value of the rest is 0, so its place is free.
    variates = _canonical_variates(rest)
    is_negative = correlation[:, None] < 0
    variates.first_weights[:, -1] = first_direction
    variates.second_weights[:, -1] = np.where(is_negative, -second_direction, second_direction)
    variates.correlations[:, -1] = np.abs(correlation)
    return variates


def _direction_of(samples: Ints, basis: Floats) -> Floats:
    """Give the unit vector towards one sample of each node, in that node's basis."""
    coordinates = basis[np.arange(len(samples)), :, samples]
    lengths = np.sqrt(np.square(coordinates).sum(axis=1, keepdims=True))
    return np.asarray(coordinates / np.maximum(lengths, _TINY))


def _mixtures(weights: Floats, basis: Floats) -> Floats:
    """Give each node's mixtures of its basis, one for each row of its weights."""
    return np.asarray((weights[..., None] * basis[:, None]).sum(axis=2))


def _wilks_terms(correlations: Floats) -> Floats:
    """Give what each canonical correlation ρ adds to −log Λ, which is −log(1 − ρ²)."""
    return np.asarray(-np.log(np.maximum(1 - correlations**2, _TINY)))

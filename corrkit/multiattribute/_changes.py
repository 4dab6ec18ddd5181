"""The test that two groups have the same canonical correlations, judged by the first one.

Fisher's z of a first canonical correlation is about the largest singular value of diag(ζ) + G / √f.
Here ζ holds the true z of all the roots, G is a matrix of standard normal noise, and f counts the
degrees of freedom. That value varies no more than Fisher's z of a plain correlation does. But it is
biased upwards: most where the roots are near zero or near each other, and more in a smaller group.
So the bias that each group would have at their pooled roots is worked out from that model, and a
difference counts only as far as it goes beyond the difference in bias.

Nodes that are not normal get two further tests, and the largest p-value counts: one with variances
from the jackknife, and one that permutes the groups.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from corrkit._core.inference import MOST_IRREGULAR, PERFECT, fisher_z
from corrkit._engine.significance import PairTest
from corrkit._engine.source import TileSource
from corrkit._inference.guarded import LARGEST_GUARDED
from corrkit._inference.homogeneity import cochran_p, welch_p
from corrkit._inference.sample import Sample
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit.multiattribute._guarded import odd_nodes
from corrkit.multiattribute._regrouping import N_DRAWS, Regrouping
from corrkit.multiattribute._roots import Roots, cross_products, largest_roots
from corrkit.multiattribute._wilks import BartlettTest

# The most entries of small matrices that one thread holds at a time.
_VALUES_AT_ONCE = 2**18
# The bias is a mean over this many matrices of noise, and their negatives.
_N_NOISE_MATRICES = 64
# No Fisher's z, with its noise, is as large as this.
_BEYOND_ANY_Z = 64.0
# A sample with more leverage than this is alone in its direction.
_FULL_LEVERAGE = 1 - 1e-9


class _Fit(NamedTuple):
    """What one group says of some pairs."""

    #: Pairs × roots: Fisher's z of each canonical correlation, the largest first.
    z: Floats
    #: 2 × pairs: the ranks of the two nodes.
    ranks: Ints
    #: The reciprocal of the variance of z for normal data.
    freedom: Floats


class Group:
    """One group's nodes. `members` gives the positions in `roots` of those that are compared.

    `order` gives the positions of the attributes, so that both groups list them alike.
    """

    def __init__(self, roots: Roots, sample: Sample, members: Ints, order: Ints) -> None:
        self._order = order
        self.roots = roots
        self.sample = sample
        self.members = members
        self._bartlett = BartlettTest(roots, sample)

    @cached_property
    def irregular(self) -> Bools:
        """Mark the members for which the variance of normal data may be too small."""
        marked = odd_nodes(self.roots, self.sample)
        # Among many skewed nodes, the others only happen to lack an outlier in this sample.
        if marked.mean() > MOST_IRREGULAR or self.sample.is_volatile:
            return np.ones(len(self.members), bool)
        return marked[self.members]

    def attributes_of(self, first: Ints, second: Ints) -> Floats:
        """Give pairs × attributes × samples, with the first node's attributes first."""
        starts = self._order * self.roots.n_nodes
        rows = [self.members[nodes, None] + starts for nodes in (first, second)]
        return self.sample.scores.take(np.hstack(rows), axis=0)

    def first_z(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Give Fisher's z of each pair's first root, and its freedom; NaN if it has no test."""
        cross, _, freedom = self._crossed(first, second)
        return fisher_z(largest_roots(cross)), freedom

    def fit(self, first: Ints, second: Ints) -> _Fit:
        """Describe all the roots of each pair."""
        cross, ranks, freedom = self._crossed(first, second)
        # In rising order, the ranks do not depend on how the nodes are numbered.
        ranks = np.sort(ranks, axis=0)
        roots = np.linalg.svd(cross.transpose(2, 0, 1), compute_uv=False)
        return _Fit(np.arctanh(np.minimum(roots, PERFECT)), ranks, freedom)

    def jackknife_variance(self, first: Ints, second: Ints, fit: _Fit) -> Floats:
        """Measure the variance of the first z by leaving out each sample, and fitting again."""
        first_ends, second_ends, shared = self.roots.whitened(*self._measured(first, second))
        n_shared = shared.sum(axis=1)
        cross = cross_products(first_ends, second_ends)
        roots = _left_out_roots(first_ends.basis, second_ends.basis, cross, n_shared)

        z = np.arctanh(np.minimum(roots, PERFECT)) * shared
        means = z.sum(axis=1) / n_shared
        squares = np.square((z - means[:, None]) * shared).sum(axis=1)
        # The jackknife variance is (n − 1) / n times the sum of squares. Dividing by the effective
        # n in place of n inflates it for autocorrelation and covariates.
        n_effective = fit.freedom + fit.ranks.sum(axis=0) + 1
        return np.asarray(squares * (n_shared - 1) / n_effective)

    def _measured(self, first: Ints, second: Ints) -> tuple[Ints, Ints]:
        """Find each pair in `roots`. With the lower number first, no value depends on the order."""
        first = self.members[first]
        second = self.members[second]
        return np.minimum(first, second), np.maximum(first, second)

    def _crossed(self, first: Ints, second: Ints) -> tuple[Floats, Ints, Floats]:
        """Give each pair's cross product, ranks and degrees of freedom."""
        first, second = self._measured(first, second)
        cross, ranks, n_shared = self.roots.crossed(first, second)
        n_products = np.maximum(ranks.prod(axis=0), 1)
        n_effective = self._bartlett.effective(first, second, n_shared, n_products)
        # With one attribute a node, this is Fisher's n − 3.
        freedom = n_effective - ranks.sum(axis=0) - 1
        has_test = (freedom >= 1) & (ranks.min(axis=0) > 0) & (n_shared >= self.roots.fewest)
        return cross, ranks, np.where(has_test, freedom, np.nan)


class _Scores(TileSource):
    """The difference in Fisher's z over its standard error, with no regard for the bias."""

    def __init__(self, a: Group, b: Group) -> None:
        self._a = a
        self._b = b
        self.cost = a.roots.cost + b.roots.cost + 200

    def values(self, first: Ints, second: Ints) -> Floats:
        z_a, freedom_a = self._a.first_z(first, second)
        z_b, freedom_b = self._b.first_z(first, second)
        return np.asarray((z_a - z_b) / np.sqrt(1 / freedom_a + 1 / freedom_b))


class _UncorrectedTest(PairTest):
    """Fisher's z test. It is no valid test here, and serves as a bound on the p-value."""

    def __init__(self, a: Group, b: Group) -> None:
        self._scores = _Scores(a, b)
        self.cost = self._scores.cost

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        return cochran_p(np.square(self._scores.values(first, second)), 2)

    def tested(self, source: TileSource) -> TileSource:
        return self._scores


class ChangeTest(PairTest):
    """The test for two independent groups. Unless it is `guarded`, it needs normal data."""

    def __init__(self, a: Group, b: Group, guarded: bool) -> None:
        self._a = a
        self._b = b
        self._uncorrected = _UncorrectedTest(a, b)
        self._irregular = a.irregular | b.irregular if guarded else np.zeros(len(a.members), bool)
        self._regrouping = Regrouping(a.sample.n_samples, b.sample.n_samples)
        n_matrices = N_DRAWS + a.sample.n_samples + b.sample.n_samples
        self._values_per_pair = n_matrices * a.roots.n_attributes**2
        self.cost = self._uncorrected.cost + 20 * self._values_per_pair

    @property
    def rough(self) -> PairTest:
        return self._uncorrected

    def tested(self, source: TileSource) -> TileSource:
        return self._uncorrected.tested(source)

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        p = self._uncorrected.p(first, second, values)
        to_refine = np.flatnonzero(p <= level)
        batch_size = max(1, _VALUES_AT_ONCE // self._values_per_pair)
        for start in range(0, len(to_refine), batch_size):
            batch = to_refine[start : start + batch_size]
            p[batch] = np.maximum(p[batch], self._refined(first[batch], second[batch], level))
        return p

    def _refined(self, first: Ints, second: Ints, level: float) -> Floats:
        """Allow for the bias, and then guard the pairs that still pass."""
        p = _normal_theory_p(self._a, self._b, first, second)
        is_irregular = self._irregular[first] | self._irregular[second]

        near = np.flatnonzero(is_irregular & (p <= min(level, LARGEST_GUARDED)))
        p[near] = np.maximum(p[near], _welch_p(self._a, self._b, first[near], second[near]))

        near = near[p[near] <= min(level, LARGEST_GUARDED)]
        if len(near):
            both = [group.attributes_of(first[near], second[near]) for group in (self._a, self._b)]
            p[near] = np.maximum(p[near], self._regrouping.p(*both))
        return p


def _normal_theory_p(a: Group, b: Group, first: Ints, second: Ints) -> Floats:
    """Test the difference beyond the bias, with the variances of normal data."""
    fit_a = a.fit(first, second)
    fit_b = b.fit(first, second)
    variance = 1 / fit_a.freedom + 1 / fit_b.freedom
    return cochran_p(np.square(_beyond_bias(fit_a, fit_b)) / variance, 2)


def _welch_p(a: Group, b: Group, first: Ints, second: Ints) -> Floats:
    """Test the difference beyond the bias by Welch's (1947) t, with jackknife variances."""
    fit_a = a.fit(first, second)
    fit_b = b.fit(first, second)
    variance_a = np.maximum(a.jackknife_variance(first, second, fit_a), 1 / fit_a.freedom)
    variance_b = np.maximum(b.jackknife_variance(first, second, fit_b), 1 / fit_b.freedom)
    # Only the difference matters to the test, so the second group's estimate is put at zero.
    estimates = [_beyond_bias(fit_a, fit_b), np.zeros(len(first))]
    return welch_p(estimates, [variance_a, variance_b], [fit_a.freedom, fit_b.freedom])


def _beyond_bias(a: _Fit, b: _Fit) -> Floats:
    """Give the size of the difference in the first z, less any part that unequal biases explain."""
    share_of_a = (a.freedom / (a.freedom + b.freedom))[:, None]
    pooled = share_of_a * a.z + (1 - share_of_a) * b.z
    by_bias = _expected_z(pooled, a) - _expected_z(pooled, b)

    difference = a.z[:, 0] - b.z[:, 0]
    # A bias that works against the difference is not counted in its favour.
    explained = np.maximum(np.sign(difference) * by_bias, 0)
    return np.asarray(np.maximum(np.abs(difference) - explained, 0))


def _expected_z(true_z: Floats, fit: _Fit) -> Floats:
    """Give the mean first z of a group of this size, if the roots were the given ones."""
    n_pairs, n_attributes = true_z.shape
    places = np.arange(n_attributes)
    # Attributes × attributes × pairs × draws.
    matrices = _noise(n_attributes)[:, :, None] / np.sqrt(fit.freedom)[:, None]
    matrices[places, places] += true_z.T[:, :, None]
    # A node of lower rank has fewer rows or columns.
    is_within_ranks = (places[:, None, None] < fit.ranks[0]) & (places[:, None] < fit.ranks[1])
    matrices *= is_within_ranks[..., None]

    # The kernel is for correlations, and stops at 1.
    scaled = matrices.reshape(n_attributes, n_attributes, -1) / _BEYOND_ANY_Z
    largest = _BEYOND_ANY_Z * largest_roots(scaled)
    return np.asarray(largest.reshape(n_pairs, 2 * _N_NOISE_MATRICES).mean(axis=1))


@cache
def _noise(n_attributes: int) -> Floats:
    """Give fixed normal matrices, along the last axis. Their negatives cancel most of the error."""
    noise = np.random.default_rng(0).normal(size=(n_attributes, n_attributes, _N_NOISE_MATRICES))
    noise /= np.sqrt(np.square(noise).mean(axis=2, keepdims=True))
    return np.concatenate([noise, -noise], axis=2)


def _left_out_roots(
    first_basis: Floats, second_basis: Floats, cross: Floats, n_shared: Ints
) -> Floats:
    """Give each pair's first root without each sample in turn, as pairs × samples."""
    # Without a sample at u and v in the two bases, and centred again, the sums of products are
    # I − c u uᵀ, I − c v vᵀ and M − c u vᵀ, where c = n / (n − 1). So √c goes into u and v.
    scale = np.sqrt(n_shared / (n_shared - 1))[:, None]
    u = np.ascontiguousarray(first_basis.transpose(1, 0, 2)) * scale
    v = np.ascontiguousarray(second_basis.transpose(1, 0, 2)) * scale
    # Attributes × attributes × pairs × samples.
    matrices = cross.transpose(1, 2, 0)[..., None] - u[:, None] * v

    matrices += u[:, None] * (_whitening_gain(u) * (u[:, None] * matrices).sum(axis=0))
    matrices += v * (_whitening_gain(v) * (v * matrices).sum(axis=1))[:, None]
    n_attributes = len(matrices)
    return largest_roots(matrices.reshape(n_attributes, n_attributes, -1)).reshape(u.shape[1:])


def _whitening_gain(u: Floats) -> Floats:
    """Give the g for which I + g u uᵀ is the inverse square root of I − u uᵀ."""
    leverages = np.square(u).sum(axis=0)
    rest = np.sqrt(1 - np.minimum(leverages, _FULL_LEVERAGE))
    # Nothing varies any more in the direction of a lone sample, and g = −1 takes it out.
    return np.where(leverages < _FULL_LEVERAGE, 1 / (rest * (1 + rest)), -1.0)

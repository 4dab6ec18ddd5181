"""How often two groups that are dealt again at random differ as much in their first root.

A few samples can make or break a canonical correlation, and then it takes little chance for them
all to fall in one group. The jackknife sees no doubt in that, since any one of them can be left
out. Permuting the groups does. The draws are too few to prove a change, so they only veto one.

The groups may differ in their means. Centring them beforehand would carry one group's outliers over
to all its samples, so within each draw the samples of each real group get a mean of their own.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corrkit._core.inference import PERFECT
from corrkit._runtime.arrays import Bools, Floats
from corrkit.multiattribute._roots import largest_roots

N_DRAWS = 1000
_DRAWS_AT_ONCE = 100
# Beyond the draws, the tail is taken to be exponential, and is fitted to this many of the largest.
_N_IN_TAIL = 30
# A real change widens the draws, and an exponential tail is heavier than a normal one. So its
# p-value is raised to this power. The calibration suite checks all the tests together.
_LENIENCE = 1.2
# Groups whose spreads differ by more than this factor are taken to have different units. Evening
# out a chance difference would weaken the tight correlations in every draw.
_MOST_SPREAD_RATIO = 3.0
# A draw that comes within this of the observed difference has tied with it.
_TIE = 1e-6
# A smaller share of an attribute's sum of squares is rounding error.
_LEAST_PIVOT = 1e-12


class Regrouping:
    """Fixed random ways to deal the samples of two groups, the same for every pair."""

    def __init__(self, n_a: int, n_b: int) -> None:
        self._is_in_a = np.arange(n_a + n_b) < n_a

    @cached_property
    def _batches(self) -> list[NDArray[np.uint8]]:
        """In batches, a row for each draw, with a bit set for each sample of the first group."""
        rng = np.random.default_rng(0)
        as_observed = np.tile(self._is_in_a, (_DRAWS_AT_ONCE, 1))
        n_batches = N_DRAWS // _DRAWS_AT_ONCE
        return [np.packbits(rng.permuted(as_observed, axis=1), axis=1) for _ in range(n_batches)]

    def p(self, values_a: Floats, values_b: Floats) -> Floats:
        """Give twice the chance that a draw reaches each pair's difference.

        Each group's values are pairs × attributes × samples, with the attributes of one node and
        then those of the other.
        """
        terms = _terms(_joined(values_a, values_b), self._is_in_a)
        observed = _differences(terms, self._is_in_a[None].astype(float))
        draws = []
        for packed in self._batches:
            in_a = np.unpackbits(packed, axis=1, count=len(self._is_in_a))
            draws.append(_differences(terms, in_a.astype(float)))

        # Each tail is judged alone, as unequal groups do not centre the differences on zero.
        ascending = np.sort(np.sign(observed) * np.hstack(draws), axis=1)
        sizes = np.abs(observed[:, 0])
        counted = 2 * np.mean(ascending >= sizes[:, None] - _TIE, axis=1)

        # Peaks over a threshold (Davison and Smith 1990), with the mean excess as the scale.
        thresholds = ascending[:, -_N_IN_TAIL - 1]
        scales = ascending[:, -_N_IN_TAIL:].mean(axis=1) - thresholds
        excesses = np.maximum(sizes - thresholds, 0) / np.maximum(scales, _TIE)
        fitted = 2 * _N_IN_TAIL / N_DRAWS * np.exp(-excesses)
        return np.asarray(np.minimum(np.maximum(counted, fitted**_LENIENCE), 1.0))


def _joined(values_a: Floats, values_b: Floats) -> Floats:
    """Put the samples of the groups side by side, in the same units."""
    deviations_a, spreads_a = _deviations(values_a)
    deviations_b, spreads_b = _deviations(values_b)
    ratios = spreads_a / spreads_b
    differ_in_unit = np.maximum(ratios, 1 / ratios) > _MOST_SPREAD_RATIO
    deviations_b *= np.where(differ_in_unit, ratios, 1.0)
    return np.concatenate([deviations_a, deviations_b], axis=2)


def _deviations(values: Floats) -> tuple[Floats, Floats]:
    """Give the deviations from each attribute's median, and their median size; NaN if all are 0."""
    deviations = values - _medians(values)
    # Most values of a sparse attribute lie at its median, and say nothing of its unit.
    return deviations, _medians(np.where(deviations == 0, np.nan, np.abs(deviations)))


def _medians(values: Floats) -> Floats:
    """Give the lower median along the last axis, without the NaN, which sort last."""
    n_present = np.count_nonzero(~np.isnan(values), axis=2, keepdims=True)
    return np.take_along_axis(np.sort(values, axis=2), (n_present - 1) // 2, axis=2)


def _terms(values: Floats, is_in_a: Bools) -> Floats:
    """Give an indicator of each real group, and then each attribute scaled to length 1.

    A sample that the pair does not share is 0 in all of them.
    """
    is_missing = np.isnan(values)
    # An attribute that a node wholly lacks in a group costs it no samples.
    is_lacking = np.where(
        is_in_a,
        is_missing[..., is_in_a].all(axis=2, keepdims=True),
        is_missing[..., ~is_in_a].all(axis=2, keepdims=True),
    )
    is_hole = is_missing & ~is_lacking
    is_shared = ~is_hole.any(axis=1, keepdims=True)
    values = np.where(is_shared & ~is_missing, values, 0.0)
    lengths = np.linalg.norm(values, axis=2, keepdims=True)
    values /= np.where(lengths > 0, lengths, 1.0)
    return np.concatenate([is_shared & is_in_a, is_shared & ~is_in_a, values], axis=1)


def _differences(terms: Floats, in_a: Floats) -> Floats:
    """Give z_a − z_b as pairs × draws, from a row of ones and zeros for each draw."""
    n_pairs, n_terms, _ = terms.shape
    sums_a = np.empty((n_terms, n_terms, n_pairs, len(in_a)))
    sums_b = np.empty_like(sums_a)
    for row, column in zip(*np.triu_indices(n_terms), strict=True):
        products = terms[:, row] * terms[:, column]
        sums_a[row, column] = sums_a[column, row] = products @ in_a.T
        rest = products.sum(axis=1, keepdims=True) - sums_a[row, column]
        sums_b[row, column] = sums_b[column, row] = rest
    return _first_z(sums_a) - _first_z(sums_b)


def _first_z(sums: Floats) -> Floats:
    """Give Fisher's z of the first root, from sums of products along the first two axes."""
    # The first two terms are indicators, so their products are the counts and the plain sums.
    centred = sums[2:, 2:].copy()
    for group in range(2):
        plain_sums = sums[group, 2:]
        centred -= plain_sums[:, None] * plain_sums / np.maximum(sums[group, group], 1)

    # Gram and Schmidt's method, on the sums of products: within each node, scale an attribute to
    # length 1, and take it out of the later ones.
    n_attributes = len(centred) // 2
    for own in range(2 * n_attributes):
        pivot = centred[own, own]
        scale = (pivot > _LEAST_PIVOT) / np.sqrt(np.maximum(pivot, _LEAST_PIVOT))
        centred[own] *= scale
        centred[:, own] *= scale
        end_of_node = n_attributes if own < n_attributes else 2 * n_attributes
        for later in range(own + 1, end_of_node):
            overlap = centred[later, own].copy()
            centred[later] -= overlap * centred[own]
            centred[:, later] -= overlap * centred[:, own]

    cross = centred[:n_attributes, n_attributes:].reshape(n_attributes, n_attributes, -1)
    z: Floats = np.arctanh(np.minimum(largest_roots(cross), PERFECT))
    return z.reshape(sums.shape[2:])

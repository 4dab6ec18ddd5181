"""Tests that two nodes are independent, on all their canonical correlations."""

import math
from functools import cached_property

import numpy as np

from corrkit._engine.significance import PairTest
from corrkit._engine.source import Constant
from corrkit._inference.sample import Sample
from corrkit._inference.serial import EffectiveSamples, share_left_by
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.compiled import compiled
from corrkit.multiattribute._roots import Roots


def bartlett_p(statistic: Floats, n: Floats | Ints | int, a: Ints | int, b: Ints | int) -> Floats:
    """Test −log of Wilks's lambda, between sets of rank `a` and `b`."""
    from scipy.special import chdtrc

    p: Floats = chdtrc(a * b, np.maximum(n - 1 - (a + b + 1) / 2, 1e-300) * statistic)
    return p


def wilks(cross: Floats) -> Floats:
    """Give −log det(I − M Mᵀ) for each product M of whitened nodes, a pair last."""
    out = np.empty(cross.shape[2])
    _wilks_of_each(np.ascontiguousarray(cross.transpose(2, 0, 1)), out)
    return out


class BartlettTest(PairTest):
    """Bartlett's (1941) approximation, for normal data."""

    def __init__(self, roots: Roots, sample: Sample) -> None:
        self._roots = roots
        self._sample = sample
        self.cost = roots.cost + 400

    @cached_property
    def _shares(self) -> EffectiveSamples:
        roots = self._roots
        basis = np.where(roots.present[:, None], roots.nodes.basis, np.nan)
        return EffectiveSamples(basis.reshape(-1, basis.shape[2]), False, Constant(1))

    @cached_property
    def _share_left_by_confounds(self) -> float:
        adjustment = self._sample.sampling.adjustment
        return 1.0 if adjustment is None else share_left_by(adjustment, self._sample.scores)

    def effective(self, first: Ints, second: Ints, counts: Ints, n_products: Ints) -> Floats:
        """Give the independent samples that `counts` shared rows are worth.

        `n_products` is the product of the two nodes' ranks.
        """
        sampling = self._sample.sampling
        if not sampling.time_series:
            n_lost = sampling.adjustment.n_lost if sampling.adjustment else 0
            return np.asarray(counts - n_lost, np.float64)
        size = self._roots.n_attributes
        inflation = np.ones(len(first))
        for i, j in np.ndindex(size, size):
            own = 1 / self._shares.values(first * size + i, second * size + j)
            inflation += (own - 1) / n_products
        return self._share_left_by_confounds * counts / inflation

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        cross, (a, b), counts = self._roots.crossed(first, second)
        effective = self.effective(first, second, counts, a * b)
        p = bartlett_p(wilks(cross), effective, a, b)
        free = counts if self._sample.sampling.time_series else effective
        # With so few samples the roots are 1 by necessity, or the approximation is far off.
        too_few = (free < self._roots.fewest) | (self._roots.n_attributes > 2) & (
            free < 2 * (a + b)
        )
        return np.where(too_few, 1.0, p)

    def least_p(self, sizes: Floats) -> Floats:
        roots = self._roots
        possible = np.arange(1, roots.n_attributes + 1) if roots.holey.any() else roots.nodes.ranks
        ranks, n = np.unique(np.maximum(possible, 1)), int(roots.counts.max())
        # No root is larger than the first.
        with np.errstate(divide="ignore"):
            each = -np.log1p(-np.square(sizes))
        bounds = [bartlett_p(min(a, b) * each, n, a, b) for a in ranks for b in ranks]
        return np.asarray(np.min(bounds, axis=0))


class PermutationTest(PairTest):
    """Shuffles the samples of one node, with all its attributes together."""

    def __init__(self, roots: Roots, n_draws: int, rng: np.random.Generator) -> None:
        n = roots.present.shape[1]
        self._roots, self._orders = roots, rng.permuted(np.tile(np.arange(n), (n_draws, 1)), axis=1)
        self.cost = roots.cost + n_draws * (n * roots.n_attributes**2 + 30)

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        out = np.empty(len(first))
        for start in range(0, len(first), 256):
            part = slice(start, start + 256)
            a, b, shared = self._roots.whitened(first[part], second[part])
            _permute(a.basis, b.basis, shared, self._orders, level, out[part])
        return out


@compiled
def _wilks(cross: Floats, room: Floats) -> float:
    size, total = len(cross), 0.0
    for i in range(size):
        for j in range(i + 1):
            rest = 1.0 * (i == j)
            for k in range(size):
                rest -= cross[i, k] * cross[j, k]
            for k in range(j):
                rest -= room[i, k] * room[j, k]
            if i == j and rest < 1e-15:
                return math.inf
            room[i, j] = math.sqrt(rest) if i == j else rest / room[j, j]
        total -= 2 * math.log(room[i, i])
    return total


@compiled
def _wilks_of_each(crosses: Floats, out: Floats) -> None:
    room = np.empty((crosses.shape[1], crosses.shape[1]))
    for at in range(len(out)):
        out[at] = _wilks(crosses[at], room)


@compiled
def _permute(a: Floats, b: Floats, shared: Bools, orders: Ints, level: float, out: Floats) -> None:
    size = a.shape[1]
    cross, room = np.empty((size, size)), np.empty((size, size))
    for at in range(len(out)):
        own = np.flatnonzero(shared[at])
        moved, observed, count = own.copy(), 0.0, 1
        for draw in range(-1, len(orders)):
            n = 0
            for sample in orders[draw]:
                if draw >= 0 and shared[at, sample]:
                    moved[n] = sample
                    n += 1
            for i in range(size):
                for j in range(size):
                    x, y, total = a[at, i], b[at, j], 0.0
                    for k in range(len(own)):
                        total += x[np.uint64(own[k])] * y[np.uint64(moved[k])]
                    cross[i, j] = total
            if draw < 0:
                observed = _wilks(cross, room)
            else:
                count += _wilks(cross, room) >= observed * (1 - 1e-9)
            if count > level * (len(orders) + 1) + 1:
                break
        out[at] = count / (len(orders) + 1)

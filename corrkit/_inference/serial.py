"""Serial dependence: how many independent samples a pair of time series is worth.

By Bartlett's formula, autocorrelation multiplies the variance of a correlation between independent
series by 1 + 2 Σ (1 − k/n) ρx(k) ρy(k). That sum is a dot product of one vector for each variable.
"""

import math

import numpy as np

from corrkit._columns.transforms import centred_ranks
from corrkit._engine.product import dot_pairs
from corrkit._engine.source import TileSource
from corrkit._inference.permutation import PermutationTest
from corrkit._inference.untied import two_sided_log_p
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.threads import run_in_chunks

#: Undeclared rows are refused if the 5% test would give more false positives than this.
MOST_FALSE_POSITIVES = 0.12
_N_SHUFFLES = 30


def lag_vectors(data: Floats, ranked: bool) -> Floats:
    """Give each row's weighted autocorrelations, of its values or of its ranks."""
    from scipy import fft

    n = data.shape[1]
    n_lags = max(1, min(n // 4, int(10 * math.sqrt(n))))
    length = fft.next_fast_len(n + n_lags, real=True)
    out = np.empty((len(data), n_lags))

    def lagged_sums(rows: Floats) -> Floats:
        spectrum = fft.rfft(rows, length)
        sums: Floats = fft.irfft(spectrum.real**2 + spectrum.imag**2, length)[:, : n_lags + 1]
        return sums

    def fill(part: slice) -> None:
        present = ~np.isnan(data[part])
        values = centred_ranks(data[part]) if ranked else np.where(present, data[part], 0.0)
        with np.errstate(divide="ignore", invalid="ignore"):
            values /= np.abs(values).max(axis=1, keepdims=True)
            values -= values.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True)
            sums, counts = lagged_sums(values * present), np.rint(lagged_sums(1.0 * present))
            # Each lag weighs as many pairs of samples as it has, so holes keep their places.
            weighted = sums / sums[:, :1] * np.sqrt(counts[:, :1] / counts)
        out[part] = np.where(np.isfinite(weighted), weighted, 0.0)[:, 1:]

    run_in_chunks(fill, len(data), width=n, label="Autocorrelations")
    return out


class EffectiveSamples(TileSource):
    """Each pair's shared samples, divided by its variance inflation. It never exceeds them."""

    def __init__(self, data: Floats, ranked: bool, overlap: TileSource) -> None:
        self._vectors, self._overlap = lag_vectors(data, ranked), overlap
        self.cost = overlap.cost + self._vectors.shape[1] / 2

    def values(self, first: Ints, second: Ints) -> Floats:
        sums = np.empty(len(first))
        dot_pairs(self._vectors, first, second, sums)
        return self._overlap.values(first, second) / np.maximum(1 + 2 * sums, 1.0)


class SerialTest(PermutationTest):
    """Scales a permutation test's normal score as the t test's scales with fewer samples."""

    def __init__(self, test: PermutationTest, overlap: TileSource, effective: TileSource) -> None:
        self._test, self._overlap, self._effective = test, overlap, effective
        self.cost = test.cost + effective.cost + 100

    def log_p(self, first: Ints, second: Ints, values: Floats, level: float) -> Floats:
        from scipy.special import ndtri_exp

        log_p = self._test.log_p(first, second, values, level)
        n, effective = (s.values(first, second) - 2.5 for s in (self._overlap, self._effective))
        z = -ndtri_exp(log_p - math.log(2)) * np.sqrt(np.maximum(effective, 0) / np.abs(n))
        return np.maximum(two_sided_log_p(z), log_p)

    def least_p(self, sizes: Floats) -> Floats:
        return self._test.least_p(sizes)


def excess_false_positives(data: Floats, ranked: bool, split: int | None) -> float | None:
    """Give the mean false-positive rate of the 5% test, if it is too high beyond sampling error.

    Sampling error is measured by shuffling whole rows, which keeps the correlations between the
    variables: those make their sample autocorrelations alike by chance.
    """
    most = int(np.clip(2e6 / data.shape[1], 16, 300))
    usable = np.flatnonzero(np.fmin.reduce(data, axis=1) < np.fmax.reduce(data, axis=1))
    sides = [usable] if split is None else [usable[usable < split], usable[usable >= split]]
    rng = np.random.default_rng(0)
    sides = [rng.permutation(side)[: most // len(sides)] for side in sides]
    sample, n_first = data[np.concatenate(sides)], len(sides[0])
    counted = np.triu(np.ones((len(sample), len(sample)), bool), 1)
    if split is not None:
        counted[:, :n_first] = counted[n_first:] = False
    if not counted.any():
        return None

    def rate(rows: Floats) -> float:
        vectors = lag_vectors(rows, ranked)
        inflation = np.maximum(1 + 2 * (vectors @ vectors.T)[counted], 1e-3)
        return float(np.exp(two_sided_log_p(1.959964 / np.sqrt(inflation))).mean())

    if (observed := rate(sample)) <= MOST_FALSE_POSITIVES:
        return None
    by_chance = [rate(rng.permutation(sample, axis=1)) for _ in range(_N_SHUFFLES)]
    error = max(np.mean(by_chance) - 0.05, 0) + 3 * np.std(by_chance, ddof=1)
    return observed if observed - error > MOST_FALSE_POSITIVES else None

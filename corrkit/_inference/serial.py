"""Serial dependence: how many independent samples a pair of time series is worth.

By Bartlett's formula, autocorrelation multiplies the variance of a correlation between independent
series by 1 + 2 Σ (1 − k/n) ρx(k) ρy(k). That sum is a dot product of one vector for each variable.
"""

import math

import numpy as np

from corrkit._columns.shapes import unit_rows
from corrkit._columns.transforms import centred_ranks
from corrkit._engine.product import dot_pairs
from corrkit._engine.source import Constant, TileSource
from corrkit._inference.adjustment import Adjustment
from corrkit._inference.permutation import PermutationTest
from corrkit._inference.untied import two_sided_log_p
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.threads import run_in_chunks

_N_SURROGATES = 200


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
            sums = lagged_sums(values * present)
            # Without holes, all rows have as many pairs of samples at each lag as the first.
            counts = np.rint(lagged_sums(1.0 * (present[:1] if present.all() else present)))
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


def share_left_by(adjustment: Adjustment, residuals: Floats) -> float:
    """Give the share of Bartlett's effective samples that is left beside some confounds.

    Slow or filtered series have few degrees of freedom, and confounds that are as slow take theirs
    from just those. No formula gives the loss, so unrelated series with the spectra of the
    residuals go through the same fit, and the variance of their correlations is measured.
    """
    from scipy import fft
    from scipy.ndimage import convolve1d

    seen = np.count_nonzero(residuals == residuals, axis=0) > 0
    units = np.nan_to_num(unit_rows(residuals[:: math.ceil(len(residuals) / _N_SURROGATES)]))
    if not len(units := units[units.any(axis=1)]):
        return 1.0

    def spectra(rows: Floats) -> Floats:
        # Neighbouring frequencies are summed: a periodogram's chance peaks would pass for memory.
        powers = np.abs(fft.rfft(np.nan_to_num(unit_rows(rows)))) ** 2
        smooth: Floats = convolve1d(powers, np.ones(5), axis=1) + 1e-12
        return smooth

    wanted = spectra(units)[np.arange(_N_SURROGATES) % len(units)]
    noise = fft.rfft(np.random.default_rng(0).standard_normal((_N_SURROGATES, len(seen))))
    # The fit takes more from some frequencies than from others. The series must start with that
    # much more, to end with the spectra of the residuals.
    gains = np.ones(wanted.shape[1])
    for _ in range(2):
        series = np.where(seen, fft.irfft(np.sqrt(gains * wanted) * noise, len(seen)), np.nan)
        cleaned = adjustment.removed_from(series)
        gains *= np.clip(wanted.mean(axis=0) / spectra(cleaned).mean(axis=0), 1 / 3, 3)

    def underestimate(rows: Floats) -> float:
        """Give the variance of r, as a multiple of what Bartlett's formula makes of it."""
        first, second = np.triu_indices(len(rows), 1)
        effective = EffectiveSamples(rows, False, Constant(seen.sum())).values(first, second)
        rows = np.nan_to_num(unit_rows(rows))
        return float(np.mean((rows @ rows.T)[first, second] ** 2 * (effective - 1)))

    return min(underestimate(series) / max(underestimate(cleaned), 1e-9), 1)


def share_of_score(overlap: TileSource, effective: TileSource, first: Ints, second: Ints) -> Floats:
    """Give the factor by which the t test's normal score shrinks with fewer samples."""
    kept = np.maximum(effective.values(first, second) - 2.5, 0)
    return np.sqrt(kept / np.abs(overlap.values(first, second) - 2.5))


class WeakenedTest(PermutationTest):
    """A permutation test of rows that are worth fewer independent samples."""

    def __init__(self, test: PermutationTest, overlap: TileSource, effective: TileSource) -> None:
        self._test = test
        self._overlap = overlap
        self._effective = effective
        self.cost = test.cost + effective.cost + 100

    def log_p(self, first: Ints, second: Ints, values: Floats, level: float) -> Floats:
        from scipy.special import ndtri_exp

        log_p = self._test.log_p(first, second, values, level)
        shares = share_of_score(self._overlap, self._effective, first, second)
        scores = -ndtri_exp(log_p - math.log(2)) * shares
        return np.maximum(two_sided_log_p(scores), log_p)

    def least_p(self, sizes: Floats) -> Floats:
        return self._test.least_p(sizes)

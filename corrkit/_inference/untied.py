"""The nulls of the rank correlations for n samples without ties."""

import math
from functools import cache

import numpy as np

from corrkit._inference.enumeration import DiscreteNull, enumerated
from corrkit._inference.saddlepoint import normal_score
from corrkit._inference.tilting import tilt_towards
from corrkit._runtime.arrays import Floats

#: The work doubles with each sample more.
SPEARMAN_EXACT_UP_TO = 14
#: The factorial of the next number overflows.
KENDALL_EXACT_UP_TO = 170
# More samples than this are grouped in as many equal bins, and so share one fitted curve.
_MOST_BINS = 48


def spearman_log_p(sizes: Floats, n: int) -> Floats:
    """Give the log of the two-sided p-value: exact for few samples, else by saddlepoint."""
    if n <= SPEARMAN_EXACT_UP_TO:
        return enumerated(False, (1,) * n, (1,) * n).log_p(sizes)
    fisher, scores = _spearman_scores(n)
    with np.errstate(divide="ignore"):
        z = np.interp(np.arctanh(sizes), fisher, scores)
    perfect = math.log(2) - math.lgamma(n + 1)
    return np.where(sizes == 1, perfect, np.maximum(two_sided_log_p(z), perfect))


def kendall_log_p(sizes: Floats, n: int) -> Floats:
    """Give the log of the two-sided p-value: exact, or scaled from the last exact null."""
    if n <= KENDALL_EXACT_UP_TO:
        return _kendall_null(n).log_p(sizes)
    taus, ratios = _kendall_shape()
    corrected = np.maximum(sizes - 2 / (n * (n - 1)), 0)
    return two_sided_log_p(corrected / _kendall_deviation(n) * np.interp(corrected, taus, ratios))


def two_sided_log_p(z: Floats) -> Floats:
    """Give the log of the two-sided p-value of a normal score."""
    from scipy.special import log_ndtr

    log_p: Floats = np.minimum(math.log(2) + log_ndtr(-z), 0.0)
    return log_p


@cache
def _spearman_fits(n_bins: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Fit the saddlepoint from near 0 to near 1, and fill in between by a spline."""
    from scipy.interpolate import CubicSpline

    ranks = np.arange(n_bins) - (n_bins - 1) / 2
    margin = np.array([np.ones(n_bins), ranks / ranks.std()])
    coarse = np.linspace(0.01, math.atanh(1 - 6 / (n_bins**3 - n_bins)), 48)
    divergence, tilt, spread = np.array(
        [tilt_towards(margin, margin, r) for r in np.tanh(coarse)]
    ).T
    fine = np.linspace(coarse[-1] / 2000, coarse[-1], 2000)
    smooth = np.column_stack([np.sqrt(2 * divergence), tilt, tilt * spread]) / coarse[:, None]
    # The three are even functions, so mirroring them gives the right values near 0.
    spline = CubicSpline(
        np.append(-coarse[::-1], coarse), np.log(np.vstack([smooth[::-1], smooth]))
    )
    w, tilt, u = (np.exp(spline(fine)) * fine[:, None]).T
    return np.tanh(fine), w, tilt, u


@cache
def _spearman_scores(n: int) -> tuple[Floats, Floats]:
    sizes, w, tilt, u = _spearman_fits(min(n, _MOST_BINS))
    half_step = 6 / (n * n - 1)
    u = u * np.sinh(tilt * half_step) / (tilt * half_step)
    z = [normal_score(*pair) for pair in zip(w * math.sqrt(n), u * math.sqrt(n), strict=True)]
    reached = np.minimum(np.append(0, sizes) + half_step / n, 1 - 1e-15)
    return np.arctanh(reached), np.maximum.accumulate(np.append(0.0, z))


@cache
def _kendall_null(n: int) -> DiscreteNull:
    """Count permutations by their inversions, putting in one more sample at a time."""
    ways = np.ones(1)
    for size in range(2, n + 1):
        # The counts are symmetric, and running sums are accurate only on the rising half.
        length = len(ways) + size - 1
        sums = np.cumsum(np.append(ways, np.zeros(size - 1))[: (length + 1) // 2])
        sums[size:] = sums[size:] - sums[:-size]
        ways = np.append(sums, sums[: length // 2][::-1])
    return DiscreteNull(np.linspace(-1, 1, len(ways)), ways)


def _kendall_deviation(n: int) -> float:
    return math.sqrt(2 * (2 * n + 5) / (9 * n * (n - 1)))


@cache
def _kendall_shape() -> tuple[Floats, Floats]:
    """Give the ratio of the exact normal score to the textbook one, which hardly depends on n."""
    from scipy.special import ndtri_exp

    n, null = KENDALL_EXACT_UP_TO, _kendall_null(KENDALL_EXACT_UP_TO)
    sizes = null.sizes[null.sizes > 0.01][::20]
    z = -ndtri_exp(null.log_p(sizes) - math.log(2))
    corrected = sizes - 2 / (n * (n - 1))
    return corrected, z * _kendall_deviation(n) / corrected

"""The tail of a correlation under random pairing, whatever the ties and the outliers.

Pairing two variables at random fills a table of counts with fixed margins, and the correlation is
linear in that table. Skovgaard's (1987) double saddlepoint gives its tail with a small *relative*
error, so unlike a fitted curve it stays right for rare events, such as two sparse genes that
happen to share their few non-zero cells.
"""

import math

import numpy as np

from corrkit._inference.tilting import tilt_towards
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.compiled import compiled

# Neighbouring levels are merged up to this share of the samples, which bounds the cost of a fit.
_WIDEST_BIN = 1 / 8
# The error that a fit of binned values may leave in the log of p, far under that of the bins.
_ROUGH_TOLERANCE = 2e-2
# The saddlepoint takes each count to be normal. Outliers that are sure to meet have a count that
# hardly varies, and under this variance its normal density would be a chance above 1. The
# second factor is Stirling's correction for a count of 1, which the density lacks.
_LEAST_VARIANCE = 1 / (2 * math.pi) * math.exp(-1 / 6)


def log_factorials(n: int) -> Floats:
    """List log k! for k from 0 to n."""
    from scipy.special import gammaln

    logs: Floats = gammaln(np.arange(1.0, n + 2))
    return logs


@compiled
def tied_log_p(counts_x: Ints, counts_y: Ints, size: float, log_factorials: Floats) -> float:
    """Give the log of Spearman's two-sided p-value, from the number of samples at each level."""
    x, y = _margin(counts_x, 0.0), _margin(counts_y, 0.0)
    rough_x, rough_y = _margin(counts_x, _WIDEST_BIN), _margin(counts_y, _WIDEST_BIN)
    # The fit is cheapest with fewer bins across, and must not depend on which variable is first.
    if (rough_x.shape[1], x[1, 0], x[1, -1]) < (rough_y.shape[1], y[1, 0], y[1, -1]):
        x, y, rough_x, rough_y = y, x, rough_y, rough_x
    n = counts_x.sum()
    # The largest change from one swap of neighbours. With heavy ties the sum moves in such steps.
    step = _widest_gap(x) * _widest_gap(y)
    if size <= step / (2 * n):
        return 0.0
    total = -math.inf
    for _ in range(2):
        largest, log_least = _extreme(x, y, log_factorials)
        if size <= largest + 1e-9:
            ceiling = _extreme(rough_x, rough_y, log_factorials)[0]
            ceiling -= _widest_gap(rough_x) * _widest_gap(rough_y) / (2 * n)
            target = min(size - step / (2 * n), ceiling)
            divergence, tilt, spread = tilt_towards(rough_x, rough_y, target)
            u = 2 / step * math.sinh(min(tilt * step / 2, 500.0)) * spread * math.sqrt(n)
            tail = _log_normal_tail(normal_score(math.sqrt(2 * n * max(divergence, 0.0)), u))
            total = np.logaddexp(total, max(tail, log_least))
        x, rough_x = _mirrored(x), _mirrored(rough_x)
    return min(total, 0.0)


@compiled
def binned_score(x: Floats, y: Floats, r: float, log_factorials: Floats) -> float:
    """Give the normal score of the chance that random pairing reaches `r`, on its side of zero.

    Each margin has its bins' counts in one row, and their standardised means in another.
    """
    if y.shape[1] < 2:
        return 0.0
    n = x[0].sum()
    if r < 0:
        x = _mirrored(x)
    largest, log_least = _extreme(x, y, log_factorials)
    # Two variables with few distinct values move r in steps, and the smooth tail is then right
    # half a step before the value reached (Skovgaard 1987). The finest step is that of one swap.
    step = _narrowest_gap(x) * _narrowest_gap(y)
    # No finite tilt reaches the largest value, so the fit stops short of it.
    short = min(_widest_gap(x) * _widest_gap(y) / (2 * n), 0.03 * largest)
    target = min(abs(r) - step / (2 * n), largest - max(short, step / (2 * n)))
    if target <= 0:
        return 0.0
    divergence, tilt, spread = tilt_towards(x, y, target, _ROUGH_TOLERANCE / n, _LEAST_VARIANCE)
    u = 2 / step * math.sinh(min(tilt * step / 2, 500.0)) * spread * math.sqrt(n)
    score = max(normal_score(math.sqrt(2 * n * max(divergence, 0.0)), u), 0.0)
    # No tail is less likely than the perfect order, which is part of it.
    if -score * score / 2 > log_least + 5 or _log_normal_tail(score) >= log_least:
        return score
    return _score_of_log_tail(log_least, score)


@compiled
def _score_of_log_tail(log_tail: float, above: float) -> float:
    """Invert `_log_normal_tail` by bisection, between 0 and a score that is `above` the answer."""
    below = 0.0
    for _ in range(30):
        middle = (below + above) / 2
        if _log_normal_tail(middle) >= log_tail:
            below = middle
        else:
            above = middle
    return below


@compiled
def normal_score(w: float, u: float) -> float:
    """Give Barndorff-Nielsen's r*, whose normal tail is the approximation."""
    return w + math.log(u / w) / w if w > 1e-3 and u > 0 else 0.0


@compiled
def _log_normal_tail(z: float) -> float:
    if z < 30:
        return math.log(0.5 * math.erfc(z / math.sqrt(2)))
    return -z * z / 2 - math.log(z * math.sqrt(2 * math.pi))


@compiled
def _margin(counts: Ints, widest: float) -> Floats:
    """List the filled levels' counts in one row, and their standardised ranks in another."""
    n, masses, n_bins = counts.sum(), np.zeros(len(counts)), 0
    for count in counts:
        if count:
            if n_bins == 0 or masses[n_bins - 1] + count > widest * n:
                n_bins += 1
            masses[n_bins - 1] += count
    margin, below, square = np.empty((2, n_bins)), 0.0, 0.0
    for at in range(n_bins):
        margin[0, at], margin[1, at] = masses[at], 2 * below + masses[at] - n
        square += masses[at] * margin[1, at] ** 2
        below += masses[at]
    for at in range(n_bins):
        margin[1, at] /= math.sqrt(square / n)
    return margin


@compiled
def _mirrored(margin: Floats) -> Floats:
    out = np.empty(margin.shape)
    for at in range(margin.shape[1]):
        out[0, at], out[1, at] = margin[0, -1 - at], -margin[1, -1 - at]
    return out


@compiled
def _widest_gap(margin: Floats) -> float:
    widest = 0.0
    for at in range(1, margin.shape[1]):
        widest = max(widest, margin[1, at] - margin[1, at - 1])
    return widest


@compiled
def _narrowest_gap(margin: Floats) -> float:
    narrowest = math.inf
    for at in range(1, margin.shape[1]):
        narrowest = min(narrowest, margin[1, at] - margin[1, at - 1])
    return narrowest


@compiled
def _extreme(x: Floats, y: Floats, log_factorials: Floats) -> tuple[float, float]:
    """Give the largest correlation that the margins allow, and the log of its chance."""
    total = log_chance = n = left = 0.0
    j = -1
    for i in range(x.shape[1]):
        wanted = x[0, i]
        n += wanted
        log_chance += log_factorials[int(wanted)]
        while wanted:
            if not left:
                j += 1
                left = y[0, j]
                log_chance += log_factorials[int(left)]
            cell = min(wanted, left)
            total += cell * x[1, i] * y[1, j]
            log_chance -= log_factorials[int(cell)]
            wanted, left = wanted - cell, left - cell
    return total / n, log_chance - log_factorials[int(n)]

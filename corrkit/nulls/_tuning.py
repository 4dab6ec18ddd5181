"""Correct the small biases of a null model, so that its draws keep what they should.

Fitting, ranks, ties and holes each blur autocorrelation, loadings or volatility by a percent or so,
which a statistic that averages thousands of pairs would report as a finding.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from corrkit._columns.transforms import ranks_with_holes
from corrkit._inference.serial import lag_vectors
from corrkit._runtime.arrays import Floats
from corrkit._runtime.draws import draws
from corrkit.nulls._scrambling import Sampler, unit_scores

_N_DRAWS = 8
_FURTHEST = 0.95


def matched(
    sampler: Callable[[float], Sampler],
    summary: Callable[[Floats], float],
    rows: Floats,
    rng: np.random.Generator,
    far: bool = False,
) -> float:
    """Find the setting, within ±0.5, at which the draws have on average the summary of `rows`.

    If it may lie `far` above 0, the search goes up to 0.95, and takes longer.
    """
    from scipy.optimize import brentq

    target, seed = summary(rows), int(rng.integers(2**63))

    @cache
    def excess(setting: float) -> float:
        draw = sampler(setting)
        found = draws(lambda own: summary(draw(own)), _N_DRAWS, seed, "Tuning the null model")
        return float(np.mean(list(found))) - target

    if far and excess(0.0) < 0:
        if excess(_FURTHEST) <= 0:
            return _FURTHEST
        return float(brentq(excess, 0.0, _FURTHEST, xtol=0.02))

    # Each summary rises smoothly with its setting, so two steps of the secant method will do.
    tried = [(0.0, excess(0.0)), (0.05, excess(0.05))]
    for last in (False, True):
        (a, at_a), (b, at_b) = tried[0], tried[-1]
        if (b - a) * (at_b - at_a) <= 0:
            return 0.0
        setting = float(np.clip(a - at_a * (b - a) / (at_b - at_a), -0.5, 0.5))
        if not last:
            tried.append((setting, excess(setting)))
    return setting


def persistence(rows: Floats, ranked: bool) -> float:
    """Measure how far autocorrelation inflates the variance of a typical pair's correlation."""
    vectors = lag_vectors(rows, ranked)
    return float(np.square(vectors.sum(axis=0)).sum() - np.square(vectors).sum())


def common_variance(rows: Floats, weights: Floats, ranked: bool) -> float:
    """Give the variance of a weighted sum of the variables, or of their ranks."""
    return float(np.square(weights @ _as_correlated(rows, ranked)).mean())


def unevenness(rows: Floats, ranked: bool) -> float:
    """Measure how much the samples differ in their spread across the variables."""
    return float(np.square(_as_correlated(rows, ranked)).mean(axis=0).std())


def _as_correlated(rows: Floats, ranked: bool) -> Floats:
    return np.nan_to_num(unit_scores(ranks_with_holes(rows) if ranked else rows, False))

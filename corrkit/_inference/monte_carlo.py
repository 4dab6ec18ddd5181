"""P-values and ranges from random draws."""

from typing import Literal, TypeAlias

import numpy as np

from corrkit._runtime.arrays import Floats
from corrkit._runtime.options import check_choice

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]


def check_alternative(alternative: object) -> None:
    """Refuse an unknown alternative."""
    check_choice("alternative", alternative, ("two-sided", "greater", "less"))


def directed(values: Floats, alternative: Alternative) -> Floats:
    """Make larger mean more extreme, for a statistic that is centred on zero."""
    return (
        np.abs(values)
        if alternative == "two-sided"
        else -values
        if alternative == "less"
        else values
    )


def share_reaching(observed: Floats, null: Floats) -> Floats:
    """Give (b + 1) / (n + 1) for each observed value, among the same `null` values."""
    # A draw that ties but for rounding counts against the finding.
    below = np.searchsorted(np.sort(null), observed - 1e-9 * np.maximum(np.abs(observed), 1))
    return np.where(np.isnan(observed), np.nan, (len(null) - below + 1) / (len(null) + 1))


def monte_carlo(observed: Floats, null: Floats, alternative: Alternative) -> tuple[Floats, Floats]:
    """Test each column of `null`: alone, and adjusted for all of them by the maximum statistic.

    Two-sided means as far from the mean. The observed value counts towards that mean and the
    spread, which keeps it exchangeable with the draws. NaN draws are left out.
    """
    values = np.vstack([observed, null])
    finite = np.ma.masked_invalid(values)
    # An infinite draw counts as more extreme than any finite value.
    beyond = finite.mean(axis=0) + np.sign(values) * 2 * (finite.ptp(axis=0) + 1e-12)
    pooled = np.ma.masked_invalid(np.where(np.isinf(values), beyond.filled(np.nan), values))
    centred = pooled - pooled.mean(axis=0)
    spread = np.ma.maximum(centred.std(axis=0), 1e-12 * np.abs(pooled).max(axis=0) + 1e-300)
    fixed = centred.std(axis=0) < spread
    scores = directed((centred * ~fixed / spread).filled(np.nan), alternative)
    own, drawn = scores[0], scores[1:]
    alone = [
        share_reaching(x, column[column == column]) for x, column in zip(own, drawn.T, strict=True)
    ]
    largest = np.fmax.reduce(drawn[:, own == own], axis=1, initial=-np.inf)
    return np.array(alone), np.maximum(share_reaching(own, largest), alone)


def ranges(values: Floats, alpha: float) -> Floats:
    """Give the central 1 − `alpha` of each column, without its NaN."""
    ordered, last = np.sort(values, axis=0), np.maximum((values == values).sum(axis=0) - 1, 0)
    # Rounded outwards, so that few draws do not narrow the range.
    inwards = np.maximum(np.floor((last + 2) * alpha / 2 + 1e-9).astype(int) - 1, 0)
    return np.take_along_axis(ordered, np.array([inwards, last - inwards]), axis=0)


def stretched_ranges(values: Floats, alpha: float, stretch: float) -> Floats:
    """Move the ends of `ranges` to `stretch` times their distance from each column's median.

    Going further into the tails instead would soon reach the last draw, whatever `alpha` is.
    """
    ends = ranges(values, alpha)
    if stretch == 1:
        return ends
    with np.errstate(invalid="ignore"):
        medians = ranges(values, 1.0).mean(axis=0)
        stretched = medians + stretch * (ends - medians)
    stretched = np.where(np.isfinite(stretched), stretched, ends)
    # Values that never pass ±1 are taken for correlations or shares, which cannot.
    limits = np.where((np.abs(values) > 1 + 1e-9).any(axis=0), np.inf, 1.0)
    return np.asarray(np.clip(stretched, -limits, limits))

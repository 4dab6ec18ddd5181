"""Variables that are uncorrelated, but large at the same times.

On a stormy day every stock moves a lot, so a few days dominate each correlation, and chance
correlations are larger than those of independent variables. Shuffling would lose that. Random signs
keep it, and still leave no correlation.
"""

import numpy as np

from corrkit._columns.levels import Levels
from corrkit._inference.volatility import shares_volatility
from corrkit._runtime.arrays import Floats
from corrkit.nulls._memory import Memory, is_filtered
from corrkit.nulls._scrambling import Sampler, bridged, unit_scores

_MOST_VARIABLES = 200
_FEWEST_LEVELS = 20


def sign_flipped(rows: Floats) -> Sampler:
    """Give each value of the centred rows a random sign."""
    return lambda rng: np.where(rng.random(rows.shape) < 0.5, rows, -rows)


def needs_random_signs(rows: Floats, serial: bool) -> bool:
    """Tell whether the variables share their volatility, and random signs would suit them."""
    rows = rows[:: max(1, len(rows) // _MOST_VARIABLES)]
    rows = rows[Levels(rows).n_levels > _FEWEST_LEVELS]
    if len(rows) < 2:
        return False
    scores = unit_scores(rows, ranked=False)
    if serial:
        series = bridged(scores)
        # Random signs would flatten what an AR(2) fit leaves of the spectrum.
        if is_filtered(series):
            return False
        innovations = Memory(series).remove(series)
        scores = unit_scores(np.where(np.isnan(scores), np.nan, innovations), ranked=False)
    return _is_symmetric(scores) and shares_volatility(scores, None, serial=False)


def has_memory(scores: Floats) -> bool:
    """Tell whether centred series are more autocorrelated than random signs would make them."""
    scores = np.nan_to_num(scores)
    squares = []
    for lag in (1, 2):
        products = scores[:, lag:] * scores[:, :-lag]
        # Under random signs each of these has a mean of 1, and a variance under 2.
        squares.append(products.sum(axis=1) ** 2 / (np.square(products).sum(axis=1) + 1e-300))
    return bool(np.mean(squares) > 1 + 3 * np.sqrt(2 / np.size(squares)))


def _is_symmetric(scores: Floats) -> bool:
    """Tell whether the median of a typical z-score is near its mean, allowing for chance."""
    offsets = np.abs(np.nanmedian(scores, axis=1))
    return bool(offsets.mean() < 0.05 + scores.shape[1] ** -0.5)

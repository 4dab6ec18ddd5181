"""Shared volatility: variables that are uncorrelated, yet large in the same rows.

Stocks are all wild on the same days. Those few days then decide each correlation, so it varies more
by chance than the number of days suggests, and more than shuffling the days would show.
"""

import math

import numpy as np

from corrkit._columns.shapes import unit_rows
from corrkit._columns.ties import tied_share
from corrkit._columns.transforms import normal_scores
from corrkit._inference.serial import lag_vectors
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.compiled import compiled

# A variance of r that is less than this much too large leaves even the far tail as it is.
_LEAST_EXCESS = 0.02
_MOST_VARIABLES = 128


def shares_volatility(data: Floats, split: int | None, serial: bool) -> bool:
    """Tell whether the squares of the variables go together more than those of normal ones would.

    For normal variables the mean of x²y² is 1 + 2r² (Isserlis 1918). The excess is averaged over
    the pairs of some of the variables, on their normal scores, so that skew plays no part.
    """
    most = int(np.clip(3e5 / data.shape[1], 16, _MOST_VARIABLES))
    if split is None:
        x = y = _graded_scores(data, most)
    else:
        x = _graded_scores(data[:split], most // 2)
        y = _graded_scores(data[split:], most // 2)
    shared = (1.0 * (x == x)) @ (1.0 * (y == y)).T
    counted = shared > 3
    if split is None:
        np.fill_diagonal(counted, False)
    if not counted.any():
        return False
    x = np.nan_to_num(x)
    y = np.nan_to_num(y)
    r = (x @ y.T)[counted] / shared[counted]
    fourth_moments = (x**2 @ (y**2).T)[counted] / shared[counted]
    excess = np.mean(fourth_moments - 1 - 2 * r**2)

    n = shared[counted].mean()
    if serial:
        n /= 1 + 2 * np.sum(lag_vectors(x, False).mean(axis=0) ** 4)
    # Variables that correlate repeat each other's chance excess, as in Mardia's (1970) kurtosis.
    likeness = [np.mean(np.square(own @ own.T / own.shape[1])) for own in (x, y)]
    standard_error = math.sqrt(24 / n * likeness[0] * likeness[1])
    return bool(excess > max(_LEAST_EXCESS, 2 * standard_error))


def _graded_scores(data: Floats, most: int) -> Floats:
    """Give normal scores of variance 1, for evenly spread rows that are not mostly one value."""
    rows = data[:: math.ceil(len(data) / most)]
    scores = unit_rows(normal_scores(rows[tied_share(rows) < 0.2]))
    scaled: Floats = scores * np.sqrt((scores == scores).sum(axis=1, keepdims=True))
    return scaled


class Volatility:
    """Gives Σxy / √Σx²y², whose tail under random signs is at most about normal (Eaton 1970)."""

    def __init__(self, rows: Floats) -> None:
        self._units = unit_rows(rows)
        self.cost = 20.0 + 2 * rows.shape[1]

    def scores(self, first: Ints, second: Ints, values: Floats) -> Floats:
        """Give each pair's normal score."""
        spreads = np.empty(len(first))
        _spreads(self._units, first, second, spreads)
        return np.abs(values) / np.fmax(spreads, 1e-300)


@compiled
def _spreads(units: Floats, first: Ints, second: Ints, out: Floats) -> None:
    """Write √Σx²y² of each pair, scaled to length 1 on the samples that they share."""
    for at in range(len(out)):
        x = units[first[at]]
        y = units[second[at]]
        xx = yy = xxyy = 0.0
        for k in range(len(x)):
            product = x[k] * y[k]
            if product == product:
                xx += x[k] * x[k]
                yy += y[k] * y[k]
                xxyy += product * product
        out[at] = math.sqrt(xxyy / (xx * yy))

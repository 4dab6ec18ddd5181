"""Pearson's correlation of a few pairs, for the guards of a test."""

import math

import numpy as np

from corrkit._columns.shapes import unit_rows
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.compiled import compiled


class Correlations:
    """Works on the samples that each pair shares."""

    def __init__(self, rows: Floats) -> None:
        self._units = unit_rows(rows)

    def __call__(self, first: Ints, second: Ints) -> Floats:
        """Correlate each listed pair."""
        out = np.empty(len(first))
        _correlate(self._units, first, second, out)
        return out


@compiled
def _correlate(units: Floats, first: Ints, second: Ints, out: Floats) -> None:
    """Correlate unit rows on the samples that they share; 0 if one is constant there."""
    for at in range(len(out)):
        x = units[first[at]]
        y = units[second[at]]
        n = sum_x = sum_y = xx = yy = xy = 0.0
        for k in range(len(x)):
            product = x[k] * y[k]
            if product == product:
                n += 1
                sum_x += x[k]
                sum_y += y[k]
                xx += x[k] * x[k]
                yy += y[k] * y[k]
                xy += product
        squares = (xx - sum_x * sum_x / n) * (yy - sum_y * sum_y / n)
        r = (xy - sum_x * sum_y / n) / math.sqrt(squares) if squares > 1e-28 else 0.0
        out[at] = min(max(r, -1.0), 1.0)

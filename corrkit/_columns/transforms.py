"""Transform each variable so that a correlation becomes a cosine."""

import math
from collections.abc import Callable

import numpy as np

from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.compiled import compiled
from corrkit._runtime.threads import run_in_chunks


def by_rows(kernel: Callable[[Floats, Floats], object], data: Floats) -> Floats:
    """Fill an array like `data` by calling ``kernel(rows, out)`` on all cores."""
    out = np.empty(data.shape)
    run_in_chunks(
        lambda part: kernel(data[part], out[part]),
        len(data),
        width=data.shape[1],
        label="Preparing",
    )
    return out


def centred(data: Floats) -> Floats:
    """Centre each row and scale it freely. A row that is constant or has a hole becomes zero."""
    return by_rows(_centre_rows, data)


def centred_ranks(data: Floats) -> Floats:
    """Replace each row by twice its centred mid-ranks, which are whole numbers; holes by zero."""
    return by_rows(lambda rows, out: _rank(rows, np.argsort(rows, axis=1), out), data)


def ranks_with_holes(data: Floats) -> Floats:
    """Give `centred_ranks`, with NaN in the holes."""
    return np.where(np.isnan(data), np.nan, centred_ranks(data))


def normal_scores(data: Floats) -> Floats:
    """Give the normal quantile of each value's rank / (n + 1), with NaN in the holes."""
    from scipy.special import ndtri

    counts = np.count_nonzero(data == data, axis=1, keepdims=True)
    scores: Floats = ndtri(0.5 + ranks_with_holes(data) / (2 * counts + 2))
    return scores


@compiled
def safe_scale(x: Floats) -> float:
    """Find the power of two that brings the largest value near 1, so that no square overflows."""
    largest = 0.0
    for k in range(len(x)):
        largest = abs(x[k]) if abs(x[k]) > largest else largest
    exponent = math.frexp(largest)[1]
    return math.ldexp(1.0, -exponent if exponent > -1000 else 1000)


@compiled
def centre(x: Floats, y: Floats) -> None:
    """Write to `y` a centred multiple of `x`, or zeros if it is constant or has a hole."""
    # Every step is exact for whole numbers: scaling by a power of two, shifting by one of the
    # values, and multiplying by n where the mean would divide.
    n = len(x)
    low = high = x[0]
    for k in range(n):
        low = x[k] if x[k] < low else low
        high = x[k] if x[k] > high else high
    scale = safe_scale(x)
    n_between = 0
    for k in range(n):
        n_between += (x[k] != low) & (x[k] != high)
    total = 0.0
    for k in range(n):
        # Any two values correlate as 0 and 1 do.
        y[k] = x[k] * scale - x[0] * scale if n_between else 1.0 * (x[k] != low)
        total += y[k]
    for k in range(n):
        y[k] = n * y[k] - total if total == total else 0.0


@compiled
def _centre_rows(data: Floats, out: Floats) -> None:
    for row in range(len(data)):
        centre(data[row], out[row])


@compiled
def _rank(data: Floats, order: Ints, out: Floats) -> None:
    for row in range(len(data)):
        n = data.shape[1]
        while n and math.isnan(data[row, order[row, n - 1]]):
            n -= 1
            out[row, order[row, n]] = 0.0
        start = 0
        for stop in range(1, n + 1):
            if stop == n or data[row, order[row, stop]] != data[row, order[row, start]]:
                for k in range(start, stop):
                    out[row, order[row, k]] = start + stop - n
                start = stop

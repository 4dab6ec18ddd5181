"""Singular values of the small matrices of nodes and of pairs."""

import math
from typing import NamedTuple

import numpy as np

from corrkit._columns.transforms import centre
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.compiled import compiled

# Attributes that agree to seven digits are one attribute, as when stored in float32.
_COLLINEAR = 1e-7


class Whitened(NamedTuple):
    """For each node: its attributes as unit vectors, a basis of them, and the map to that basis."""

    scores: Floats
    basis: Floats
    weights: Floats
    ranks: Ints

    def take(self, members: Ints) -> "Whitened":
        """Keep some nodes."""
        return Whitened._make(part[members] for part in self)


def whiten(values: Floats, present: Bools) -> Whitened:
    """Whiten nodes × attributes × samples, on the samples that are present for each node."""
    count, size, _ = values.shape
    weights, ranks = np.zeros((count, size, size)), np.zeros(count, np.int64)
    out = Whitened(np.zeros(values.shape), np.zeros(values.shape), weights, ranks)
    _whiten(np.ascontiguousarray(values), np.ascontiguousarray(present), *out)
    return out


@compiled
def _whiten(
    values: Floats, present: Bools, scores: Floats, basis: Floats, weights: Floats, ranks: Ints
) -> None:
    size = values.shape[1]
    for node in range(len(values)):
        own = np.flatnonzero(present[node])
        # The identity beside the rows records how they are rotated.
        n, rows = len(own), np.zeros((size, len(own) + size))
        for i in range(size if n else 0):
            centre(values[node, i][own], rows[i, :n])
            length, rows[i, n + i] = max(_length(rows[i, :n]), 1e-300), 1.0
            for k in range(n):
                scores[node, i, own[k]] = rows[i, k] = rows[i, k] / length
        _orthogonalise(rows, n)
        for i in range(size):
            length = _length(rows[i, :n])
            if length > _COLLINEAR:
                ranks[node] += 1
                for k in range(n):
                    basis[node, i, own[k]] = rows[i, k] / length
                for k in range(size):
                    weights[node, k, i] = rows[i, n + k] / length


@compiled
def _length(row: Floats) -> float:
    total = 0.0
    for value in row:
        total += value * value
    return math.sqrt(total)


@compiled
def _orthogonalise(rows: Floats, n: int) -> None:
    """Rotate pairs of rows until their first `n` columns are orthogonal (Hestenes 1958)."""
    for _ in range(40):
        turned = False
        for i in range(len(rows)):
            for j in range(i):
                a = b = c = 0.0
                for k in range(n):
                    a, b = a + rows[i, k] ** 2, b + rows[j, k] ** 2
                    c += rows[i, k] * rows[j, k]
                if c * c <= 1e-28 * a * b + 1e-60:
                    continue
                z = (b - a) / (2 * c)
                t = math.copysign(1.0, z) / (abs(z) + math.sqrt(1 + z * z))
                cos, turned = 1 / math.sqrt(1 + t * t), True
                for k in range(rows.shape[1]):
                    x, y = rows[i, k], rows[j, k]
                    rows[i, k], rows[j, k] = cos * (x - t * y), cos * (t * x + y)
        if not turned:
            return


@compiled
def largest_of_two(cross: Floats, out: Floats) -> None:
    """Give the largest singular value of each 2 × 2 matrix. NaN entries count as zero."""
    aa, ab, ba, bb = cross[0, 0], cross[0, 1], cross[1, 0], cross[1, 1]
    # In the array's own precision, so that the loop is vectorised at full width.
    zero, half, one = np.array([0, 0.5, 1]).astype(out.dtype)
    for at in range(len(out)):
        a, b, c, d = aa[at], ab[at], ba[at], bb[at]
        a, b = a if a == a else zero, b if b == b else zero
        c, d = c if c == c else zero, d if d == d else zero
        p, q, r, s = a + d, b - c, a - d, b + c
        value = half * (np.sqrt(p * p + q * q) + np.sqrt(r * r + s * s))
        out[at] = value if value < one else one


@compiled
def largest_of_many(cross: Floats, out: Floats) -> None:
    """Do the same for matrices of any size."""
    size = len(cross)
    rows = np.empty((size, size))
    for at in range(len(out)):
        for i in range(size):
            for k in range(size):
                rows[i, k] = cross[i, k, at] if cross[i, k, at] == cross[i, k, at] else 0.0
        _orthogonalise(rows, size)
        out[at] = 0.0
        for i in range(size):
            out[at] = max(out[at], min(_length(rows[i]), 1.0))

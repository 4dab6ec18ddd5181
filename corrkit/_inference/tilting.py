"""The likeliest table of counts that has given margins and a given correlation.

Its cells are proportional to exp(row term + column term + tilt × x × y). The row terms follow from
the others, which minimise a convex function, by Newton's method. A margin has its bins' counts in
one row, and their standardised values in another.

A large table needs this for tens of millions of pairs, so the loops are written out.
"""

import math

import numpy as np

from corrkit._runtime.arrays import Floats
from corrkit._runtime.compiled import compiled, fused_multiply_add

_MOST_STEPS = 200


@compiled
def tilt_towards(
    x: Floats, y: Floats, target: float, tolerance: float = 1e-15, least_variance: float = 0.0
) -> tuple[float, float, float]:
    """Give the table's divergence from independence, its tilt, and the spread that r* needs.

    The spread is the root of the ratio of the Hessian determinants (Skovgaard 1987). The divergence
    is right to within `tolerance`. In the spread, no column's count has a variance under
    `least_variance`.
    """
    n_rows = x.shape[1]
    size = y.shape[1]
    # The last column's term is fixed at zero, and its place holds the tilt.
    last = size - 1
    space = np.zeros((size + 4, size))
    point, trial, move, slope = space[0], space[1], space[2], space[3]
    curvature = space[4:]
    cells = np.empty(n_rows * size)
    n = 0.0
    for j in range(size):
        n += y[0, j]

    # The tilt of normal variables, held back so that no cell grows by more than about n.
    corner = max(x[1, 0] * y[1, 0], x[1, -1] * y[1, -1])
    start = min(target / (1 - target * target), (math.log(n) + 1) / corner)
    point[last] = start
    for j in range(last):
        point[j] = _first_term(x, y[1, last], start, target) - _first_term(
            x, y[1, j], start, target
        )

    value = _dual(x, y, n, target, point, slope, curvature, cells)
    determinant = 1.0
    for _ in range(_MOST_STEPS):
        determinant = _solve(curvature, slope, move, y, n, least_variance)
        gain = 0.0
        for at in range(size):
            gain += slope[at] * move[at]
        if not gain > 1e-12 * abs(value) + tolerance:
            value -= gain / 2 if gain > 0 else 0.0
            break
        # A full step could overshoot by hundreds of e-folds for sparse variables.
        longest = abs(move[last]) / max(point[last], 1 / corner)
        for j in range(last):
            longest = max(longest, abs(move[j]) / (4 + abs(point[j]) / 2))
        length = min(1.0, 1 / longest)
        tried = value
        for _ in range(40):
            for at in range(size):
                trial[at] = point[at] - length * move[at]
            tried = _dual(x, y, n, target, trial, slope, curvature, cells)
            if tried <= value - 0.1 * length * gain + 1e-14:
                break
            length /= 2
        for at in range(size):
            point[at] = trial[at]
        value = tried
    return -value, point[last] - move[last], math.sqrt(determinant)


@compiled
def _first_term(x: Floats, y: float, tilt: float, target: float) -> float:
    """Guess minus a column's term: that of normal variables, as far as `x` reaches."""
    reach = max(x[1, 0] * y, x[1, -1] * y)
    return float(tilt * min(target * y * y, reach) / 2)


@compiled
def _exp_of_negative(power: float) -> float:
    """Give the exponential, in steps that unlike a call of the C library can be vectorised."""
    power = max(power, -700.0)
    twos = math.floor(power * (1 / math.log(2)) + 0.5)
    rest = fused_multiply_add(-twos, math.log(2), power)
    series = 1.0
    for order in range(12, 0, -1):
        series = fused_multiply_add(series, rest * (1 / order), 1.0)
    return float(series * np.int64((np.int64(twos) + 1023) << 52).view(np.float64))


@compiled
def _dual(
    x: Floats,
    y: Floats,
    n: float,
    target: float,
    point: Floats,
    slope: Floats,
    curvature: Floats,
    cells: Floats,
) -> float:
    """Evaluate the convex function to minimise, with its slope and its lower Hessian."""
    size = np.uint64(len(point))
    last = size - np.uint64(1)
    tilt = point[last]
    value = -tilt * target
    for j in range(size):
        slope[j] = -y[0, j] / n if j < last else -target
        value += slope[j] * point[j] if j < last else 0.0
        for k in range(size):
            curvature[j, k] = 0.0

    for i in range(np.uint64(x.shape[1])):
        row = i * size
        top = cells[row + last] = tilt * x[1, i] * y[1, last]
        for j in range(last):
            cells[row + j] = tilt * x[1, i] * y[1, j] + point[j]
            top = max(top, cells[row + j])
        for j in range(size):
            cells[row + j] -= top
        value += x[0, i] / n * top
    for at in range(len(cells)):
        cells[at] = _exp_of_negative(cells[at])

    for i in range(np.uint64(x.shape[1])):
        row = i * size
        share = x[0, i] / n
        total = 0.0
        mean = 0.0
        for j in range(size):
            cells[row + j] *= y[0, j]
            total += cells[row + j]
            mean += cells[row + j] * y[1, j]
        inverse = 1 / total
        mean *= inverse
        value += share * math.log(total / n)
        slope[last] += share * x[1, i] * mean
        variance = 0.0
        for j in range(size):
            mass = share * inverse * cells[row + j]
            excess = x[1, i] * (y[1, j] - mean)
            variance += mass * excess * excess
            if j < last:
                slope[j] += mass
                curvature[last, j] += mass * excess
                curvature[j, j] += mass
                pull = mass * inverse
                for k in range(j + np.uint64(1)):
                    curvature[j, k] -= pull * cells[row + k]
        curvature[last, last] += variance
    return float(value)


@compiled
def _solve(
    matrix: Floats, right: Floats, out: Floats, y: Floats, n: float, least_variance: float
) -> float:
    """Solve by Gaussian elimination, in place. Give the determinant over that of independence."""
    size = np.uint64(len(right))
    one = np.uint64(1)
    determinant = 1.0
    for j in range(size):
        out[j] = right[j]
    for j in range(size):
        pivot = max(matrix[j, j], 1e-18)
        is_count = j + one < size
        determinant *= max(pivot * n, least_variance if is_count else 0.0) / y[0, j]
        inverse = matrix[j, j] = 1 / pivot
        for i in range(j + one, size):
            factor = matrix[i, j] * inverse
            out[i] -= factor * out[j]
            for k in range(j + one, i + one):
                matrix[i, k] -= factor * matrix[k, j]
    for back in range(size):
        row = size - one - back
        for i in range(row + one, size):
            out[row] -= matrix[i, row] * out[i]
        out[row] *= matrix[row, row]
    return determinant

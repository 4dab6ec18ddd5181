"""Least squares that can tell a small residual from rounding noise.

Columns are scaled by their size *before* centring, since that size sets their rounding error. One
absolute tolerance then serves for a covariate near 1e9 and for one near 1e-9.
"""

from collections.abc import Callable, Iterator

import numpy as np

from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.config import require_memory
from corrkit._runtime.threads import run_tasks

_NOISE = 32 * float(np.finfo(np.float64).eps)
_COLUMNS_AT_ONCE = 1024


class Fit:
    """The span of some covariates, which are scaled and centred as the data must be."""

    def __init__(self, covariates: Floats) -> None:
        from scipy.linalg import qr

        q, r, order = qr(covariates, mode="economic", pivoting=True, check_finite=False)
        self._noise = _NOISE * np.sqrt(len(covariates))
        self.rank = int(np.count_nonzero(np.abs(np.diag(r)) > self._noise))
        self.independent: Floats = covariates[:, order[: self.rank]]
        self.basis: Floats = q[:, : self.rank]
        self._r: Floats = r[: self.rank, : self.rank]

    def residuals(self, values: Floats) -> Floats:
        """Return what is not explained, or exactly zero where that is only rounding."""
        from scipy.linalg import solve_triangular

        scores = self.basis.T @ values
        left = values - self.basis @ scores
        # A second pass removes the rounding of the first.
        left = centre(left - self.basis @ (self.basis.T @ left))
        # Each covariate passes on its own rounding error, in proportion to its slope.
        slopes = solve_triangular(self._r, scores, check_finite=False)
        noise = self._noise * (1 + np.abs(slopes).sum(axis=0))
        left[:, np.linalg.norm(left, axis=0) <= noise] = 0.0
        return left


def scale(values: Floats) -> Floats:
    """Bring the largest size in each column just under 1, without rounding."""
    return np.ldexp(values, -_exponents(values))


def centre(values: Floats, times: Ints | None = None) -> Floats:
    """Remove each column's mean, and its straight line over `times` if they are given."""
    # Subtracting one of the values first is exact for a constant, and for a large offset.
    out: Floats = values - values[0]
    out -= out.mean(axis=0)
    if times is not None:
        line = times - times.mean()
        line /= np.linalg.norm(line)
        for _ in range(2):
            out -= np.outer(line, line @ out)
    return out


def residual_columns(
    values: Floats, usable: Bools, clean: Callable[[Floats, Ints], Floats], label: str
) -> Floats:
    """Call ``clean(scaled values, rows)`` on the columns that share their usable, observed rows.

    `clean` must be linear, because the scale is put back afterwards. All other cells are NaN.
    """
    require_memory(10 * values.size, f"{label} this table", "Pass some of the columns at a time")
    observed = ~np.isnan(values.T) & usable
    groups: dict[bytes, list[int]] = {}
    for column, pattern in enumerate(np.packbits(observed, axis=1)):
        groups.setdefault(pattern.tobytes(), []).append(column)
    out = np.full(values.shape, np.nan)

    def work(_: None) -> Iterator[int]:
        for group in groups.values():
            rows = np.flatnonzero(observed[group[0]])
            for start in range(0, len(group), _COLUMNS_AT_ONCE):
                columns = np.array(group[start : start + _COLUMNS_AT_ONCE])
                if len(rows):
                    cells = np.ix_(rows, columns)
                    part = values[cells]
                    out[cells] = np.ldexp(clean(scale(part), rows), _exponents(part))
                yield len(columns)

    # One task: the fits are too small to gain from threads, but a long run needs its bar.
    run_tasks(work, [None], total=values.shape[1], label=label)
    return out


def _exponents(values: Floats) -> Ints:
    return np.asarray(np.frexp(np.abs(values).max(axis=0))[1], dtype=np.int64)

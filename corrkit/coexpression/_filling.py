"""Fill a gene's holes from the genes most like it (Troyanskaya et al. 2001)."""

import numpy as np

from corrkit._runtime.arrays import Floats

# The default of R's `impute.knn`, by which WGCNA fills holes before it takes an eigengene.
_N_NEIGHBOURS = 10
_DISTANCES_AT_ONCE = 2**18


def filled_from_neighbours(rows: Floats) -> Floats:
    """Give each hole the mean, in its sample, of the genes nearest to its own.

    `rows` has one gene a row, and at least two. A hole stays NaN if those genes all have it too.
    scikit-learn's imputer picks other neighbours than R's, and is too slow for permutations.
    """
    is_hole = np.isnan(rows)
    with_holes = np.flatnonzero(is_hole.any(axis=1))
    present = (~is_hole).astype(float)
    # Distances do not depend on a shift or a common scale. These keep the squares in range, and
    # keep a high level from drowning the differences in rounding.
    scale = np.nanmax(np.abs(rows))
    level = np.nanmean(rows / scale)
    values = np.where(is_hole, 0, rows / scale - level)

    n_neighbours = min(_N_NEIGHBOURS, len(rows) - 1)
    neighbours = np.empty((len(with_holes), n_neighbours), np.int64)
    squares = values**2
    step = max(_DISTANCES_AT_ONCE // len(rows), 1)
    for start in range(0, len(with_holes), step):
        batch = with_holes[start : start + step]
        # The mean of (x − y)² = x² + y² − 2xy, over the samples that both genes have.
        sums = squares[batch] @ present.T + present[batch] @ squares.T
        sums -= 2 * values[batch] @ values.T
        n_shared = present[batch] @ present.T
        distances = np.where(n_shared > 0, sums / np.maximum(n_shared, 1), np.inf)
        distances[np.arange(len(batch)), batch] = np.inf
        nearest_first = np.argpartition(distances, n_neighbours - 1, axis=1)
        neighbours[start : start + step] = nearest_first[:, :n_neighbours]

    genes, samples = np.nonzero(is_hole[with_holes])
    donors = (neighbours[genes], samples[:, None])
    with np.errstate(invalid="ignore"):
        means = values[donors].sum(axis=1) / present[donors].sum(axis=1)

    filled = rows.copy()
    filled[with_holes[genes], samples] = (means + level) * scale
    return filled

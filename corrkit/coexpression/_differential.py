"""Modules whose correlations differ between two groups."""

import numpy as np
import pandas as pd

from corrkit._core.correlation import CorrelationLike
from corrkit._core.dense import as_correlation
from corrkit._core.partition import Groups, as_labels
from corrkit._core.rows import rows_behind, table_behind
from corrkit._inference.correction import false_discovery_rates
from corrkit._inference.monte_carlo import share_reaching
from corrkit._runtime.arrays import Floats, Ints, Seed
from corrkit._runtime.draws import draws
from corrkit.coexpression._preservation import shared_vectors


def differential(
    groups: Groups,
    corr_a: CorrelationLike,
    corr_b: CorrelationLike,
    *,
    n_draws: int = 999,
    rng: Seed = None,
) -> pd.DataFrame:
    """Test whether the correlations within each module differ between two groups of samples.

    Each group is standardised, so a change in level or spread alone does not count, and the samples
    are then permuted between the groups. For single pairs, use `corrkit.difference`.

    Parameters
    ----------
    groups
        Modules, or any labels by gene. Find them in both groups together or in other data: modules
        found in one group are bound to look tighter there.
    corr_a, corr_b
        The correlations of two independent groups, of one kind and with their rows. Kendall's are
        compared as Spearman's. On skewed values the test is liberal, so take logs or ranks.
    n_draws
        The number of permutations.
    rng
        A seed or a NumPy Generator.

    Returns
    -------
    DataFrame
        By module: its `size`; `r_a` and `r_b`, the root mean square of its correlations, which
        noise inflates in a small group; `distance`, that of their differences; and the permutation
        `p` of the distance, with its Benjamini–Hochberg `q`.

    Examples
    --------
    >>> import corrkit as ck
    >>> a, b = (ck.simulate.blocks(60, 20, 1, within=w, rng=k) for k, w in enumerate((0.1, 0.8)))
    >>> corrs = ck.correlate(a.data), ck.correlate(b.data)
    >>> ck.coexpression.differential(a.groups, *corrs, rng=0).p.tolist()
    [0.001]
    """
    corrs = as_correlation(corr_a), as_correlation(corr_b)
    for corr in corrs:
        rows_behind(corr).inference(None)
        if corr.time_series or corr.method != corrs[0].method:
            raise ValueError("This needs two correlations of one kind, and independent samples.")
    genes, a, b = shared_vectors(*corrs)
    labels, n = as_labels(groups).reindex(genes), a.shape[1]
    sides = []
    for corr, vectors in zip(corrs, (a, b), strict=True):
        holes = 0 * table_behind(corr)[genes].dropna(how="all").to_numpy().T
        sides.append(vectors * np.sqrt((holes == 0).sum(axis=1, keepdims=True) - 1) + holes)
    pooled = np.hstack(sides)
    sets = {k: pooled[at] for k, at in labels.groupby(labels).indices.items() if len(at) > 1}
    if not sets:
        raise ValueError(
            "groups must put at least two of the shared genes together; it is by label."
        )

    def sizes(order: Ints) -> Floats:
        return np.array([_sizes(own[:, order[:n]], own[:, order[n:]]) for own in sets.values()])

    own = sizes(np.arange(pooled.shape[1]))
    null = np.array(
        list(draws(lambda g: sizes(g.permutation(pooled.shape[1])), n_draws, rng, "Permuting"))
    )
    p = np.array([share_reaching(own[at, 2], null[:, at, 2]) for at in range(len(sets))])
    table = pd.DataFrame(own, pd.Index(list(sets), name="module"), ["r_a", "r_b", "distance"])
    table.insert(0, "size", [len(one) for one in sets.values()])
    return table.assign(p=p, q=false_discovery_rates(p)).sort_index()


def _sizes(a: Floats, b: Floats) -> Floats:
    """Give the root mean squares of r_a, r_b and r_a − r_b, without forming either matrix."""
    size, (a, b) = len(a), map(_unit, (a, b))
    products = ((a, a), (b, b), (a, b))
    aa, bb, ab = (np.square(x.T @ y).sum() - (x * x).sum(1) @ (y * y).sum(1) for x, y in products)
    return np.sqrt(np.maximum([aa, bb, aa + bb - 2 * ab], 0) / (size * (size - 1)))


def _unit(rows: Floats) -> Floats:
    """Standardise, with zeros in the holes, and make up for the products that those lose."""
    present = rows == rows
    counts, filled = present.sum(axis=1, keepdims=True) + 1e-300, np.where(present, rows, 0.0)
    filled -= present * (filled.sum(axis=1, keepdims=True) / counts)
    squares = np.square(filled).sum(axis=1, keepdims=True)
    return np.asarray(filled / np.sqrt(squares * counts / rows.shape[1] + 1e-300))

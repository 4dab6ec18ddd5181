"""The model in which the two nodes of a pair can change places.

It holds just if the sums of their attributes are independent of the differences, once the two are
on the same scales.
"""

import numpy as np
import pandas as pd

from corrkit import networks
from corrkit._core.network import Network
from corrkit._inference.correction import false_discovery_rates
from corrkit._runtime.arrays import Bools, Floats
from corrkit.multiattribute._canonical import CanonicalCorrelation, check_canonical
from corrkit.multiattribute._classes import for_edges, leading_signs, unit_weights
from corrkit.multiattribute._whitening import Whitened


def homogeneous(corr: CanonicalCorrelation, net: Network | None = None) -> pd.DataFrame:
    """Fit one set of weights for both ends of each pair, and test whether that is enough.

    The model says that attributes correlate alike within the two nodes, and alike across them in
    both directions. It is fitted by maximum likelihood for normal, independent samples, to the
    edges of `net` or else to all pairs.

    Returns
    -------
    DataFrame
        For each pair: the model's `canonical` correlation; the shared weight of each attribute, as
        `weight_gene`; and the likelihood-ratio `p`, on K(K − 1) degrees of freedom, with its
        Benjamini–Hochberg `q`. A small one rejects the model. Collinear attributes give NaN.

    Examples
    --------
    >>> import corrkit as ck
    >>> genes, proteins = (ck.simulate.blocks(200, 2, 1, rng=seed).data for seed in (0, 1))
    >>> corr = ck.multiattribute.canonical({"gene": genes, "protein": proteins})
    >>> ck.multiattribute.homogeneous(corr).columns.tolist()
    ['source', 'target', 'canonical', 'weight_gene', 'weight_protein', 'p', 'q']
    """
    names = check_canonical(corr).attributes
    corr._estimate.inference(None)
    if corr.time_series or len(names) < 2:
        raise ValueError("This test needs at least two attributes, and independent samples.")
    net = networks.full(corr) if net is None else net
    fits = for_edges(corr, net, _fit, len(names) + 2)
    table = pd.DataFrame(fits, columns=["canonical", *(f"weight_{name}" for name in names), "p"])
    return pd.concat(
        [net.edges[["source", "target"]], table.assign(q=false_discovery_rates(fits[:, -1]))],
        axis=1,
    )


def _fit(a: Whitened, b: Whitened, shared: Bools) -> Floats:
    from scipy.special import chdtrc

    size, both = a.scores.shape[1], np.concatenate([a.scores, b.scores], axis=1)
    whole = both @ both.mT
    usable = np.linalg.eigvalsh(whole)[:, 0] > 1e-10
    whole[~usable] = np.eye(2 * size)
    own, cross, other = whole[:, :size, :size], whole[:, :size, size:], whole[:, size:, size:]

    def halves(logs: Floats) -> tuple[Floats, Floats]:
        """Give the covariances of the sums and of the differences, and the loss's slope."""
        scales = np.exp(logs)[:, None]
        second, link = other * scales * scales.mT, np.array([cross * scales, -cross * scales])
        parts = (own + second + link + link.mT) / 2
        return parts, np.linalg.solve(parts, second + link).sum(axis=0).diagonal(0, 1, 2) - 2

    logs = np.zeros((len(whole), size))
    for _ in range(100):
        parts, slope = halves(logs)
        if np.abs(slope).max() < 1e-8:
            break
        curvature = np.stack([(halves(logs + 1e-6 * e)[1] - slope) / 1e-6 for e in np.eye(size)], 2)
        values, vectors = np.linalg.eigh((curvature + curvature.mT) / 2)
        step = (vectors / np.maximum(np.abs(values), 0.1)[:, None] @ vectors.mT @ slope[..., None])[
            ..., 0
        ]
        logs -= step / np.maximum(4 * np.abs(step).max(axis=1, keepdims=True), 1)
    ratio = (
        np.linalg.slogdet(parts)[1].sum(axis=0) - 2 * logs.sum(axis=1) - np.linalg.slogdet(whole)[1]
    )
    p = chdtrc(size * (size - 1), (shared.sum(axis=1) - size - 1.5) * np.maximum(ratio, 0))
    r, weights = shared_root((parts[0] + parts[1]) / 2, (parts[0] - parts[1]) / 2)
    return np.where(usable[:, None], np.column_stack([r, weights, p]), np.nan)


def shared_root(within: Floats, across: Floats) -> tuple[Floats, Floats]:
    """Give the canonical correlation of homogeneous pairs, and their standardised weights."""
    root = np.linalg.inv(np.linalg.cholesky(within))
    values, vectors = np.linalg.eigh(root @ across @ root.mT)
    best, everyone = np.abs(values).argmax(axis=1), np.arange(len(values))
    weights = (root.mT @ vectors)[everyone, :, best] * np.sqrt(within.diagonal(0, 1, 2))
    return np.abs(values[everyone, best]), unit_weights(weights) * leading_signs(weights)

"""The planar filters of finance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrkit._core.correlation import CorrelationLike, as_pairwise
from corrkit._core.network import Corrected, Metric, Network
from corrkit._core.pairwise import Pairwise
from corrkit._core.provenance import Provenance, recorded
from corrkit._engine.ranking import By, Ranking, ranking_for, strongest_first
from corrkit._engine.strongest import BYTES_PER_EDGE, top_pairs
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.config import require_memory
from corrkit._runtime.storable import parts_of
from corrkit.networks._edges import network_of
from corrkit.networks._greedy_planar import planar_subset
from corrkit.networks._triangulation import CLIQUE_SIZE, tetrahedra


class Triangulation(Network):
    """The network that `tmfg` builds, with the cliques that it is made of.

    See Also
    --------
    tmfg : Build one.
    corrkit.Network : All else that it can do.
    """

    def __init__(
        self,
        nodes: pd.Index,
        ends: tuple[Ints, Ints],
        edge_values: Mapping[str, NDArray[Any]],
        provenance: Provenance,
        metric: Metric,
        sides: Ints,
        corrected: Corrected | None,
        cliques: Ints | None,
    ) -> None:
        super().__init__(nodes, ends, edge_values, provenance, metric, sides, corrected)
        self._cliques = cliques

    @property
    def cliques(self) -> pd.DataFrame:
        """The 4-cliques, one a row, in the order of growth. The last column is the node added."""
        if self._cliques is None:
            raise ValueError(
                "This network is not made of 4-cliques: it has fewer than four variables, or lacks "
                "pairs that are undefined or of the other sign. Use by='absolute' or 'signed'."
            )
        labels = self._nodes.to_flat_index()
        return pd.DataFrame(dict(enumerate(labels.take(corner) for corner in self._cliques.T)))

    @property
    def separators(self) -> pd.DataFrame:
        """The triangle by which each clique after the first joins those before it."""
        return self.cliques.iloc[1:, :-1]


@recorded
def pmfg(corr: CorrelationLike, *, by: By = "absolute") -> Network:
    """Take pairs from the strongest down, keeping each if the network can still be drawn flat.

    This is the planar maximally filtered graph (Tumminello and others 2005), built exactly. It
    contains `mst`, and has 3p − 6 edges if all pairs are eligible. Time and memory grow with the
    square of the number of variables; past a few thousand, use `tmfg`.

    Parameters
    ----------
    corr : Correlation, CrossCorrelation, Difference, Heterogeneity or square table
        The correlations.
    by : {"absolute", "signed", "positive", "negative"}, default "absolute"
        How pairs are ranked; see `corrkit.networks`.

    Returns
    -------
    Network
        The planar network, whose edges have the columns `source`, `target` and `weight`.

    See Also
    --------
    tmfg : A much faster planar network of about the same weight.
    mst : The tree that it contains.

    References
    ----------
    - Tumminello, Aste, Di Matteo and Mantegna (2005). A tool for filtering information in complex
      systems. PNAS 102: 10421–10426.
    - Brandes (2009). The left-right planarity test.

    Examples
    --------
    >>> import corrkit as ck
    >>> len(ck.networks.pmfg(ck.correlate(ck.simulate.blocks(100, 20, rng=0).data)).edges)
    54
    """
    ranking = ranking_for(by)
    corr = as_pairwise(corr)
    pairs = corr.pairs()
    require_memory(
        BYTES_PER_EDGE * pairs.count, f"Sorting all {pairs.count:,} pairs", "Use ck.networks.tmfg"
    )

    keys, values = top_pairs(pairs, ranking, pairs.count)
    is_kept = planar_subset(pairs.n_variables, *pairs.ends(keys))
    return network_of(corr, f"pmfg(by={by!r})", by, keys[is_kept], values[is_kept])


@recorded
def tmfg(corr: CorrelationLike, *, by: By = "absolute") -> Triangulation:
    """Grow a planar network of 4-cliques, adding the variable that gains most to some triangle.

    This is the triangulated maximally filtered graph (Massara, Di Matteo and Aste 2016). It has the
    3p − 6 edges of `pmfg` and about its weight, and is much faster and chordal, but need not
    contain `mst`. It starts from the four variables with the most strength in above-average pairs,
    and needs the whole matrix.

    A constant variable stays isolated. A pair that is undefined, or that `by` rules out, counts as
    zero and is left out of the result, which is then planar but no longer a triangulation.

    Parameters
    ----------
    corr : Correlation, Difference, Heterogeneity or square table
        The correlations within one table.
    by : {"absolute", "signed", "positive", "negative"}, default "absolute"
        How pairs are ranked; see `corrkit.networks`.

    Returns
    -------
    Triangulation
        A network whose edges have the columns `source`, `target` and `weight`, and which also has
        its `cliques` and their `separators`.

    See Also
    --------
    pmfg : The planar network that takes pairs strictly by strength.
    corrkit.portfolio.logo : A sparse precision matrix from these cliques.

    References
    ----------
    - Massara, Di Matteo and Aste (2016). Network filtering for big data: triangulated maximally
      filtered graph. Journal of Complex Networks 5: 161–178.

    Examples
    --------
    >>> import corrkit as ck
    >>> net = ck.networks.tmfg(ck.correlate(ck.simulate.blocks(100, 20, rng=0).data))
    >>> len(net.edges), net.cliques.shape, net.separators.shape
    (54, (17, 4), (16, 3))
    """
    ranking = ranking_for(by)
    corr = as_pairwise(corr)
    pairs = corr.pairs()
    if pairs.split is not None:
        raise TypeError(
            "tmfg needs the pairs within one table, as it is made of triangles; got pairs between "
            "two. Correlate the joined tables, or use ck.networks.pmfg."
        )

    members = np.flatnonzero(corr.defined())
    if len(members) < CLIQUE_SIZE:
        cliques = None
        ends = _all_pairs(members)
    else:
        cliques = members[tetrahedra(_score_matrix(corr, members, ranking))]
        ends = _edges_of_cliques(cliques)

    keys = pairs.keys(*ends)
    scores = ranking.scores(pairs.values(keys))
    is_eligible = scores >= ranking.lowest
    if not is_eligible.all():
        cliques = None
    keys = keys[is_eligible]
    keys = keys[strongest_first(scores[is_eligible], keys)]

    plain = network_of(corr, f"tmfg(by={by!r})", by, keys)
    return Triangulation(**parts_of(plain), cliques=cliques)


def _score_matrix(corr: Pairwise, members: Ints, ranking: Ranking) -> Floats:
    """Score the pairs of some variables, with zero on the diagonal and for ineligible pairs."""
    if len(members) < len(corr.variables):
        corr = corr.subset(corr.variables[members])
    scores = corr.to_numpy()
    # Row by row, so as not to hold a second matrix.
    for row in scores:
        row[:] = ranking.scores(row)
        # NaN fails the comparison too.
        row[~(row >= ranking.lowest)] = 0.0
    np.fill_diagonal(scores, 0.0)
    return scores


def _all_pairs(nodes: Ints) -> Ints:
    """Give every pair of some nodes, as a row of first ends above a row of second ends."""
    return nodes[np.array(np.triu_indices(len(nodes), 1))]


def _edges_of_cliques(cliques: Ints) -> Ints:
    """Give the edges of a triangulation, as a row of lower ends above a row of higher ends."""
    # After the first clique, each adds the three edges from its new node to a triangle.
    corners = cliques[1:, :-1].ravel()
    new_nodes = np.repeat(cliques[1:, -1], CLIQUE_SIZE - 1)
    ends = np.hstack([_all_pairs(cliques[0]), [corners, new_nodes]])
    return np.sort(ends, axis=0)

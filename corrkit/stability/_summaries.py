"""Sum up the networks, partitions or values of many resamples, as they arrive."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from corrkit._core.network import Network
from corrkit._core.partition import Partition, as_groups
from corrkit._inference.monte_carlo import ranges as percentile_ranges
from corrkit._inference.monte_carlo import stretched_ranges, within_limits
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.config import require_memory
from corrkit._runtime.draws import Attempts
from corrkit.stability._results import CommunityStability, EdgeStability, ValueStability

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The peak memory for each edge of each resample, and for each pair of variables of a partition.
_BYTES_PER_EDGE = 80
_BYTES_PER_PAIR = 24
# The weights of this many edges are made dense at a time.
_EDGES_PER_BLOCK = 4096
# The resamples of a biased estimate lie two biases from the truth: the data's and their own. Where
# canonical correlations are near zero or near each other, they show only about half of the bias.
_BIASES_UNDONE = 4


@dataclass(frozen=True)
class Ranges:
    """How the values of the resamples become a range. The defaults give plain percentiles."""

    alpha: float
    #: The factor by which a range is stretched about the median.
    stretch: float = 1.0
    #: Whether noise moves the estimates one way, as it raises a canonical correlation.
    is_biased: bool = False

    def of(self, resampled: Floats, original: Floats) -> Floats:
        """Give two rows, low and high, from a row of values for each resample."""
        ends = stretched_ranges(resampled, self.alpha, self.stretch)
        if not self.is_biased:
            return ends

        # This is the bootstrap's estimate of the bias (Efron and Tibshirani 1993). It is too rough
        # to move a range by, so one end stays where it was.
        with np.errstate(invalid="ignore"):
            bias = percentile_ranges(resampled, 1.0).mean(axis=0) - original
        moved = ends - _BIASES_UNDONE * np.where(np.isfinite(bias), bias, 0.0)
        moved = within_limits(moved, resampled)
        # A value that no resample takes under 0, such as a degree, is taken to have that limit.
        floors = np.where((resampled < 0).any(axis=0), -np.inf, 0.0)
        lows = np.maximum(np.minimum(ends[0], moved[0]), floors)
        return np.array([lows, np.maximum(ends[1], moved[1])])


def summarise_networks(
    original: Network, resampled: Attempts[Network], ranges: Ranges, n_degenerate: int
) -> EdgeStability:
    """Find how often each edge is present, and the range of its weight."""
    keys, weights = _weights_by_edge(original, resampled)
    n_draws = weights.shape[1] - 1
    original_weights, low, high = _original_weights_and_ranges(weights, ranges)

    # Stored entries are counted, since an edge can be present with a weight of 0.
    n_resamples_with_edge = np.diff(weights.indptr)
    n_resamples_with_edge[: original.n_edges] -= 1
    frequency = n_resamples_with_edge / n_draws

    # The original's edges keep their order. The others follow, the most frequent first.
    others = np.arange(original.n_edges, len(keys))
    others = others[np.lexsort((keys[others], -frequency[others]))]
    order = np.append(np.arange(original.n_edges), others)

    edge_values = {
        "weight": original_weights[order],
        "frequency": frequency[order],
        "low": low[order],
        "high": high[order],
    }
    ends = np.divmod(keys[order], original.n_nodes)
    table = Network(original.nodes, ends, edge_values, original.provenance).edges
    return EdgeStability(original, table, n_draws, resampled.n_failed, n_degenerate)


def _weights_by_edge(original: Network, resampled: Attempts[Network]) -> tuple[Ints, "csr_array"]:
    """Give the key of every edge that any network has, and a sparse table of their weights.

    The table has a row for each key and a column for each network. The original's come first.
    """
    from scipy.sparse import csc_array

    keys = [_edge_keys(original, original.nodes)]
    weights = [original.weights]
    n_edges_held = 0
    for net in resampled:
        keys.append(_edge_keys(net, original.nodes))
        weights.append(net.weights)
        n_edges_held += net.n_edges
        require_memory(
            _BYTES_PER_EDGE * n_edges_held,
            "Keeping every resample's edges",
            "Use fewer edges or draws",
        )

    rows, distinct_keys = pd.factorize(np.concatenate(keys))
    column_starts = np.cumsum([0, *map(len, keys)])
    shape = (len(distinct_keys), len(keys))
    table = csc_array((np.concatenate(weights), rows, column_starts), shape)
    return distinct_keys, table.tocsr()


def _edge_keys(net: Network, nodes: pd.Index) -> Ints:
    """Give each edge the key source × len(nodes) + target, from its ends' positions in `nodes`."""
    ends = np.array(net.ends)
    if not net.nodes.equals(nodes):
        positions = nodes.get_indexer(net.nodes)
        if (positions < 0).any():
            raise ValueError("A resample's network has nodes that the original lacks.")
        ends = np.sort(positions[ends], axis=0)

    sources, targets = ends
    keys: Ints = sources * len(nodes) + targets
    return keys


def _original_weights_and_ranges(weights: "csr_array", ranges: Ranges) -> Floats:
    """Give three rows: each edge's weight in the original, and the two ends of its range."""
    blocks = [np.empty((3, 0))]
    for start in range(0, weights.shape[0], _EDGES_PER_BLOCK):
        block = weights[start : start + _EDGES_PER_BLOCK].toarray()
        low, high = _weight_ranges(block[:, 1:].T, block[:, 0], ranges)
        blocks.append(np.array([block[:, 0], low, high]))
    return np.hstack(blocks)


def _weight_ranges(weights: Floats, original: Floats, ranges: Ranges) -> Floats:
    """Give the range of each edge's weight, given a row of weights for each resample."""
    percentiles = percentile_ranges(weights, ranges.alpha)
    share_absent = (weights == 0).mean(axis=0)
    # The jump from absent to present is no sampling error of the weight, so it is not stretched.
    is_often_absent = (percentiles == 0).any(axis=0) | (share_absent > ranges.alpha / 2)
    return np.where(is_often_absent, percentiles, ranges.of(weights, original))


def summarise_partitions(
    original: Partition, resampled: Attempts[Partition], n_degenerate: int
) -> CommunityStability:
    """Find how often each two variables share a community."""
    variables = original.variables
    n_variables = len(variables)
    require_memory(
        _BYTES_PER_PAIR * n_variables**2, f"Co-assignment of {n_variables:,} variables", "Use fewer"
    )

    coassignment = np.zeros((n_variables, n_variables))
    n_draws = 0
    for partition in resampled:
        groups = as_groups(partition, variables)
        coassignment += groups[:, None] == groups
        n_draws += 1
    coassignment /= n_draws

    # A variable's stability is its mean co-assignment with the others of its original community.
    original_groups = as_groups(original, variables)
    same_community = original_groups[:, None] == original_groups
    np.fill_diagonal(same_community, False)
    n_others = same_community.sum(axis=1)
    stability = (coassignment * same_community).sum(axis=1) / np.where(n_others, n_others, np.nan)

    table = original.labels.to_frame("community").assign(stability=stability)
    labelled = pd.DataFrame(coassignment, variables, variables, copy=False)
    return CommunityStability(table, labelled, n_draws, resampled.n_failed, n_degenerate)


def summarise_values(
    original: pd.Series,
    resampled: Attempts[pd.Series],
    ranges: Ranges,
    n_degenerate: int,
) -> ValueStability:
    """Find the range of each value. One that a resample lacks is NaN there."""
    rows = [values.reindex(original.index).to_numpy(float) for values in resampled]
    draws = pd.DataFrame(rows, columns=original.index)
    low, high = ranges.of(draws.to_numpy(), original.to_numpy())
    table = pd.DataFrame({"value": original, "low": low, "high": high})
    return ValueStability(table, draws, resampled.n_failed, n_degenerate)

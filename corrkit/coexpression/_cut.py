"""The dynamic hybrid tree cut (Langfelder, Zhang and Horvath 2008).

Going up the tree, a branch stays apart if it is large enough, has a tight core, and joins the rest
well above that core. Whatever is left over then goes to the nearest such cluster, in a second stage
that resembles partitioning around medoids.

The distance between two leaves is 1 − their overlap.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from corrkit._runtime.arrays import Bools, Floats, Floats32, Ints
from corrkit._runtime.compiled import compiled

#: For each `deep_split`, how far up from the reference height to the cut a core may scatter.
CORE_SCATTERS = (0.64, 0.73, 0.82, 0.91, 0.95)
# The gap above a core must be this share of the range that the largest scatter leaves.
_GAP_SHARE = 0.75
# The reference height is this quantile of the heights at which branches join.
_REFERENCE_QUANTILE = 0.05


@dataclass
class _Branch:
    """A part of the tree, as it is built from the leaves up."""

    #: The leaves in the order in which they joined; None for a branch that holds several clusters.
    members: list[int] | None
    size: int
    #: The height at which it met another cluster, or else that of the cut.
    joined_at: float
    #: Whether it became a part of another branch, and so is no cluster.
    absorbed: bool = False
    #: Whether it was absorbed although it has a distinct core.
    coherent: bool = False
    #: For a branch of several clusters: one leaf of each, and the leaves that joined it directly.
    landmarks: list[int] = field(default_factory=list)
    leftovers: list[int] = field(default_factory=list)

    def take_in(self, leaves: list[int]) -> None:
        self.size += len(leaves)
        if self.members is None:
            self.leftovers += leaves
        else:
            self.members += leaves


@dataclass(frozen=True)
class _Criteria:
    """What a branch must be like to count as a cluster."""

    overlaps: Floats32
    n_leaves: int
    min_size: int
    reference_height: float
    cut_height: float
    #: One of `CORE_SCATTERS`.
    relative_scatter: float

    def is_distinct(self, members: list[int], joining_height: float) -> bool:
        """Tell whether a branch has a tight core, with a gap between that and where it joins."""
        # The core is the first n₀ + √(n − n₀) of the n leaves, with n₀ = min_size / 2 + 1.
        least_core = self.min_size / 2 + 1
        core_size = int(least_core + math.sqrt(max(len(members) - least_core, 0)))
        core = members[:core_size]
        core_scatter = _mean_distance(self.overlaps, np.array(core))

        height_range = self.cut_height - self.reference_height
        largest_scatter = self.reference_height + self.relative_scatter * height_range
        least_gap = _GAP_SHARE * (1 - self.relative_scatter) * height_range
        return core_scatter <= largest_scatter and joining_height - core_scatter >= least_gap

    def join(self, first: _Branch, second: _Branch, height: float) -> _Branch:
        """Let one branch absorb the other, unless both can stand as clusters."""
        smaller, larger = sorted([first, second], key=lambda branch: branch.size)
        for candidate, other in ((smaller, larger), (larger, smaller)):
            if candidate.members is None:
                continue
            is_distinct = self.is_distinct(candidate.members, height)
            if is_distinct and candidate.size >= self.min_size and height >= self.reference_height:
                continue
            candidate.absorbed = True
            candidate.coherent = is_distinct
            other.take_in(candidate.members)
            return other

        joint = _Branch(None, first.size + second.size, self.cut_height)
        for part in (first, second):
            part.joined_at = height
            joint.landmarks += part.landmarks if part.members is None else part.members[:1]
        return joint


def cut_tree(
    tree: Floats,
    overlaps: Floats32,
    min_size: int,
    deep_split: int,
    cut_height: float,
    follow_tree: bool = False,
) -> Ints:
    """Label the leaves of a SciPy linkage from 1, with 0 for those in no cluster.

    With `follow_tree`, a leftover leaf can only go to a cluster on the branch that it joined.
    """
    n_leaves = len(tree) + 1
    heights = tree[:, 2]
    labels = np.zeros(n_leaves, np.int64)
    top_height = min(cut_height, heights[-1])
    is_below_cut = heights <= top_height
    if np.count_nonzero(is_below_cut) < min_size:
        return labels

    reference_rank = max(round(_REFERENCE_QUANTILE * len(tree)), 1)
    criteria = _Criteria(
        overlaps,
        n_leaves,
        min_size,
        reference_height=heights[reference_rank - 1],
        cut_height=top_height,
        relative_scatter=CORE_SCATTERS[deep_split],
    )
    branches = _branches(tree[is_below_cut], criteria)

    # Small but coherent branches are assigned whole; every other leaf is a unit of its own.
    units = np.arange(n_leaves)
    n_clusters = 0
    for unit, branch in enumerate(branches, n_leaves):
        if branch.members is None:
            continue
        if branch.coherent:
            units[branch.members] = unit
        is_large = not branch.absorbed and branch.size >= min_size
        if is_large and criteria.is_distinct(branch.members, branch.joined_at):
            n_clusters += 1
            labels[branch.members] = n_clusters

    if n_clusters:
        may_join = np.full((n_leaves, n_clusters + 1), not follow_tree)
        for branch in branches:
            if branch.leftovers:
                may_join[np.ix_(np.array(branch.leftovers), labels[branch.landmarks])] = True
        _assign_leftovers(labels, units, may_join, overlaps, cut_height)
    return labels


def _branches(merges: Floats, criteria: _Criteria) -> list[_Branch]:
    """Follow a linkage's merges upwards, and list the branches in the order in which they began."""
    n_leaves = criteria.n_leaves
    branches = []
    # SciPy numbers the leaves first and then each merge, and puts the lower of two numbers first.
    branch_at: dict[int, _Branch] = {}
    for node, merge in enumerate(merges.tolist(), n_leaves):
        lower = int(merge[0])
        higher = int(merge[1])
        height = merge[2]
        if higher < n_leaves:
            branch = _Branch([lower, higher], 2, criteria.cut_height)
            branches.append(branch)
        elif lower < n_leaves:
            branch = branch_at.pop(higher)
            branch.take_in([lower])
        else:
            first = branch_at.pop(lower)
            second = branch_at.pop(higher)
            branch = criteria.join(first, second, height)
            if branch is not first and branch is not second:
                branches.append(branch)
        branch_at[node] = branch
    return branches


def _assign_leftovers(
    labels: Ints, units: Ints, may_join: Bools, overlaps: Floats32, cut_height: float
) -> None:
    """Put each unit of unlabelled leaves in its nearest cluster, if that is near enough.

    `may_join` has a row for each leaf, and a column for each label.
    """
    sizes = np.bincount(labels)
    sums = _distances_by_label(overlaps, labels, len(sizes)).T
    # A cluster's diameter is the largest mean distance from one of its leaves to the others.
    diameters = np.empty(len(sizes) - 1)
    for label in range(1, len(sizes)):
        diameters[label - 1] = sums[labels == label, label].max() / (sizes[label] - 1)

    leftovers = np.flatnonzero(labels == 0)
    _, unit_of_leaf, unit_sizes = np.unique(
        units[leftovers], return_inverse=True, return_counts=True
    )
    leaf_to_cluster = np.where(may_join[leftovers, 1:], sums[leftovers, 1:] / sizes[1:], np.inf)
    unit_to_cluster = np.zeros((len(unit_sizes), len(diameters)))
    np.add.at(unit_to_cluster, unit_of_leaf, leaf_to_cluster / unit_sizes[unit_of_leaf, None])

    nearest = unit_to_cluster.argmin(axis=1)
    is_near = unit_to_cluster.min(axis=1) < np.maximum(diameters[nearest], cut_height)
    unit_labels = np.where(is_near, nearest + 1, 0)
    labels[leftovers] = unit_labels[unit_of_leaf]


@compiled
def _mean_distance(overlaps: Floats32, members: Ints) -> float:
    """Give the mean distance between some leaves."""
    total = 0.0
    for first in members:
        for second in members:
            if first < second:
                total += overlaps[first, second]
    return 1 - 2 * total / (len(members) * (len(members) - 1))


@compiled
def _distances_by_label(overlaps: Floats32, labels: Ints, n_labels: int) -> Floats:
    """Add up each leaf's distances to the leaves of each label, in a row for each label."""
    sums = np.zeros((n_labels, len(labels)))
    for member in np.flatnonzero(labels):
        own_sums = sums[labels[member]]
        for leaf in range(len(labels)):
            own_sums[leaf] += 1.0 - overlaps[member, leaf]
    return sums

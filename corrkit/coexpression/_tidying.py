"""Tidy the clusters of a tree by their eigengenes (Langfelder and Horvath 2008).

Throughout, `labels` gives each gene's module, with 0 for none. With several cohorts, a membership
or a likeness counts for as much as it does in the cohort where it is weakest.
"""

import math
from collections.abc import Sequence

import numpy as np

from corrkit._runtime.arrays import Floats, Ints
from corrkit.coexpression._eigengenes import Expression, module_numbers
from corrkit.coexpression._settings import Settings

# The default of WGCNA's `minCoreKME`.
_CORE_MEMBERSHIP = 0.5
# Fisher's z of anything closer to 1 would be infinite.
_NEARLY_ONE = 1 - 1e-15


def tidied(labels: Ints, cohorts: Sequence[Expression], settings: Settings) -> Ints:
    """Trim the clusters, move genes that belong elsewhere, and merge clusters that are alike."""
    clusters = labels
    labels = _trimmed(clusters, cohorts, settings)
    if settings.reassign and labels.any():
        (cohort,) = cohorts
        # The genes are judged by the eigengenes from before the trimming, as in R.
        surviving = np.where(np.isin(clusters, labels), clusters, 0)
        strengths = _strengths(cohort.membership(slice(None), surviving), settings)
        labels = _reassigned(labels, strengths, cohort.n_samples, settings)
    return _merged(labels, cohorts, settings.merge_height)


def _strengths(membership: Floats, settings: Settings) -> Floats:
    """Count a negative membership as a strong one, if links are unsigned."""
    return np.abs(membership) if settings.adjacency == "unsigned" else membership


def _trimmed(labels: Ints, cohorts: Sequence[Expression], settings: Settings) -> Ints:
    """Take out weak members, and disband modules that lack a core or become too small."""
    labels = labels.copy()
    for module in module_numbers(labels):
        members = np.flatnonzero(labels == module)
        this_module_alone = np.where(labels == module, labels, 0)
        by_cohort = np.hstack([own.membership(members, this_module_alone) for own in cohorts])
        strengths = _strengths(by_cohort, settings).min(axis=1)

        stays = strengths >= settings.least_membership
        core_size = np.count_nonzero(strengths > _CORE_MEMBERSHIP)
        if core_size >= settings.min_size / 3 and stays.sum() >= settings.min_size:
            labels[members[~stays]] = 0
        else:
            labels[members] = 0
    return labels


def _reassigned(labels: Ints, strengths: Floats, n_samples: int, settings: Settings) -> Ints:
    """Move each gene whose p-value for another module is a small enough share of its own.

    `strengths` has a row for each gene, and a column for each module.
    """
    from scipy.special import log_ndtr

    modules = module_numbers(labels)
    strengths = np.nan_to_num(strengths)
    # Fisher's z has the variance 1 / (n − 3). In logs, the smallest p-values still have a ratio.
    scores = np.arctanh(np.minimum(np.abs(strengths), _NEARLY_ONE)) * math.sqrt(n_samples - 3)
    log_p = log_ndtr(-scores)

    labels = labels.copy()
    for column, module in enumerate(modules):
        members = np.flatnonzero(labels == module)
        best = strengths[members].argmax(axis=1)
        moves = log_p[members, best] - log_p[members, column] < math.log(settings.reassign)
        labels[members[moves]] = modules[best[moves]]
    is_too_small = np.bincount(labels)[labels] < settings.min_size
    return np.where(is_too_small, 0, labels)


def _merged(labels: Ints, cohorts: Sequence[Expression], height: float) -> Ints:
    """Join modules whose eigengenes cluster below `height`, until none do."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    modules = module_numbers(labels)
    while len(modules) > 1:
        likeness = np.min([np.nan_to_num(own.between_modules(labels)) for own in cohorts], axis=0)
        tree = linkage(squareform(1 - likeness, checks=False), "average")
        new_numbers = fcluster(tree, height, "distance")
        if new_numbers.max() == len(modules):
            break
        labels = np.where(labels > 0, new_numbers[np.searchsorted(modules, labels)], 0)
        modules = module_numbers(labels)
    return labels

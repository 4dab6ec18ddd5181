"""From the correlations of one cohort, or of several, to modules (Langfelder and Horvath 2008).

The cohorts have the same genes in the same order. One cohort is the consensus of itself alone.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corrkit._core.correlation import Correlation
from corrkit._core.estimate import Estimate
from corrkit._core.partition import by_falling_size
from corrkit._core.rows import rows_behind, standardised
from corrkit._runtime.arrays import Bools, Floats32, Ints
from corrkit._runtime.config import require_memory
from corrkit._runtime.config import settings as machine_settings
from corrkit._runtime.messages import listed, warn
from corrkit.coexpression._cut import cut_tree
from corrkit.coexpression._eigengenes import expression_of
from corrkit.coexpression._evidence import Evidence
from corrkit.coexpression._linkage import average_linkage
from corrkit.coexpression._modules import GeneTree
from corrkit.coexpression._overlap import TILE, overlap_matrix
from corrkit.coexpression._power import PowerScan, describe_choice, scan_powers
from corrkit.coexpression._preclustering import blocks_of
from corrkit.coexpression._r_sample import pairs_that_r_draws
from corrkit.coexpression._settings import Settings
from corrkit.coexpression._tidying import tidied

# Each entry of a block's matrix has a float32 overlap, and either a link or the tree's copy of the
# overlap. A consensus also holds the least overlap so far.
_BYTES_PER_ENTRY = 8
_BYTES_PER_CONSENSUS_ENTRY = 4
# The eigengenes work on several copies of the measurements.
_BYTES_PER_MEASUREMENT = 40
# Blocks of this size or less are too small to hold modules, and are never advised.
_USELESS_BLOCK = 50
# Cohorts are scaled to agree in this quantile of their overlaps, as the high ones make the modules.
_MATCHED_QUANTILE = 0.95
# R leaves out genes and samples that have less than this share of their values.
_LEAST_PRESENT_IN_R = 0.5


class Found(NamedTuple):
    """What a search gives."""

    #: Each gene's module from 0, by falling size, and −1 for none.
    groups: Ints
    trees: list[GeneTree]
    #: The power of each cohort's overlaps that matches them to the first one's, in the first block.
    exponents: list[float]
    #: How many modules were no better than chance; None if all were kept untested.
    n_greyed: int | None


def scanned_power(corr: Correlation, settings: Settings) -> PowerScan:
    """Choose a power, and warn if none fits."""
    scan = scan_powers(corr, adjacency=settings.adjacency)
    if not scan.reached:
        warn(f"In the scale-free scan, {describe_choice(scan)}. The result's .scan has the fits.")
    return scan


class Search:
    """The search of some cohorts. Making one refuses what cannot be searched, before any work."""

    def __init__(self, corrs: Sequence[Correlation], settings: Settings) -> None:
        self._corrs = corrs
        self._settings = settings
        self._samples = [rows_behind(corr) for corr in corrs]
        self._expressions = [expression_of(sample) for sample in self._samples]

        is_usable = np.all([corr.defined() for corr in corrs], axis=0)
        if settings.like_r:
            for sample in self._samples:
                is_usable &= _passes_screen_of_r(sample)
        self._usable = np.flatnonzero(is_usable)
        self._largest_block = min(settings.block_size or len(self._usable), len(self._usable))
        _require_room(self._largest_block, self._samples)

    def at_power(self, power: float) -> Found:
        """Cluster each block, tidy the clusters, and keep those that are beyond chance."""
        settings = self._settings
        labels = np.zeros(len(self._corrs[0].variables), np.int64)
        trees = []
        exponents_by_block = []
        for block in self._blocks():
            overlaps, exponents = self._overlaps(block, power)
            exponents_by_block.append(exponents)
            tree = average_linkage(overlaps.copy())
            trees.append(GeneTree(block, tree))
            clusters = cut_tree(
                tree,
                overlaps,
                settings.min_size,
                settings.deep_split,
                settings.cut_height,
                settings.follow_tree,
            )
            labels[block] = np.where(clusters > 0, _by_size(clusters) + labels.max(), 0)
            # The budget has room for one block, so this one must go before the next is made.
            del overlaps
        labels = tidied(labels, self._expressions, settings)

        n_greyed = None
        if settings.alpha is not None:
            n_greyed = 0
            for sample in self._samples:
                evidence = Evidence(sample, len(self._usable), settings.min_size)
                by_chance = evidence.by_chance(labels, settings.alpha)
                labels[np.isin(labels, by_chance)] = 0
                n_greyed += len(by_chance)
        exponents = exponents_by_block[0] if trees else [1.0] * len(self._corrs)
        # R breaks a tie in size by the order of the clusters, which decides the two colours.
        groups = _by_size(labels) - 1 if settings.like_r else by_falling_size(labels - 1)
        return Found(groups, trees, exponents, n_greyed)

    def _blocks(self) -> list[Ints]:
        """Divide the usable genes into blocks. A lone gene has no tree, and is left out."""
        blocks = [self._usable]
        if self._largest_block < len(self._usable):
            # The product of two such rows is the mean of their correlations in the cohorts.
            vectors = np.hstack([standardised(own.take(self._usable)) for own in self._samples])
            vectors /= math.sqrt(len(self._samples))
            parts = blocks_of(vectors, self._largest_block, self._settings.adjacency == "unsigned")
            blocks = [self._usable[part] for part in parts]
        return [block for block in blocks if len(block) > 1]

    def _overlaps(self, block: Ints, power: float) -> tuple[Floats32, list[float]]:
        """Give the consensus overlaps in a block, and the exponent that each cohort needed."""
        settings = self._settings

        def overlaps_in(corr: Correlation) -> Floats32:
            if len(block) < len(corr.variables):
                corr = corr.subset(corr.variables[block])
            # This halves the time, and changes an overlap by about a millionth of itself.
            return overlap_matrix(corr, power, settings.adjacency, settings.keep_signs, np.float32)

        first, *others = self._corrs
        overlaps = overlaps_in(first)
        exponents = [1.0]
        if not others:
            return overlaps, exponents

        target = _high_overlap(overlaps, settings.like_r)
        for corr in others:
            own_overlaps = overlaps_in(corr)
            own = _high_overlap(own_overlaps, settings.like_r)
            can_match = 0 < target < 1 and 0 < own < 1
            exponents.append(math.log(target) / math.log(own) if can_match else 1.0)
            own_overlaps **= np.float32(exponents[-1])
            np.minimum(overlaps, own_overlaps, out=overlaps)
            del own_overlaps
        return overlaps, exponents


def _by_size(labels: Ints) -> Ints:
    """Renumber from 1 by falling size, with ties in their present order. 0 stays 0."""
    sizes = np.bincount(labels)[1:]
    new_numbers = np.zeros(len(sizes) + 1, np.int64)
    new_numbers[1 + np.argsort(-sizes, kind="stable")] = np.arange(1, len(sizes) + 1)
    return new_numbers[labels]


def _high_overlap(overlaps: Floats32, like_r: bool) -> float:
    """Give the quantile of the overlaps by which cohorts are matched."""
    from scipy.spatial.distance import squareform

    by_pair = squareform(overlaps, checks=False)
    if like_r:
        by_pair = by_pair[pairs_that_r_draws(len(by_pair))]
    # This is R's quantile of type 8.
    return float(np.quantile(by_pair, _MATCHED_QUANTILE, method="median_unbiased"))


def _passes_screen_of_r(sample: Estimate) -> Bools:
    """Mark the genes that R's ``goodSamplesGenes`` keeps, and name the samples that it drops."""
    assert sample.data is not None
    assert sample.sampling.labels is not None
    is_present = ~np.isnan(sample.data)
    is_filled = is_present.any(axis=0)
    passes: Bools = is_present[:, is_filled].mean(axis=1) >= _LEAST_PRESENT_IN_R
    is_sparse = is_filled & (is_present[passes].sum(axis=0) < _LEAST_PRESENT_IN_R * passes.sum())
    if is_sparse.any():
        warn(
            "R would leave out these samples, which lack most genes: "
            f"{listed(sample.sampling.labels[is_sparse])}. For its modules, drop them before "
            "ck.correlate."
        )
    return passes


def _require_room(block_size: int, samples: Sequence[Estimate]) -> None:
    """Refuse a block that would not fit the memory budget, and name the largest that would."""
    # A block of p genes takes a p² + b p + c bytes: its matrices, the tiles in work, and the data.
    entry_bytes = _BYTES_PER_ENTRY + _BYTES_PER_CONSENSUS_ENTRY * (len(samples) > 1)
    tile_bytes_per_gene = 4 * TILE
    n_measurements = sum(sample.data.size for sample in samples if sample.data is not None)
    data_bytes = _BYTES_PER_MEASUREMENT * n_measurements
    n_bytes = entry_bytes * block_size**2 + tile_bytes_per_gene * block_size + data_bytes

    # The quadratic formula gives the p at which that equals the budget.
    spare_bytes = max(machine_settings().memory - data_bytes, 0)
    discriminant = tile_bytes_per_gene**2 + 4 * entry_bytes * spare_bytes
    fitting_size = int((math.sqrt(discriminant) - tile_bytes_per_gene) / (2 * entry_bytes))
    if fitting_size >= 100:
        # A round number reads better.
        fitting_size -= fitting_size % 100

    advice = "Use fewer genes"
    if fitting_size > _USELESS_BLOCK:
        advice = f"Pass block_size={fitting_size}"
    require_memory(n_bytes, f"Clustering {block_size:,} genes at once", advice)

"""Spearman's correlation."""

import math

import numpy as np

from corrkit._columns.levels import Levels, concordance_of_each, rank_levels, tally
from corrkit._columns.transforms import centred_ranks
from corrkit._engine.product import Cosines, cosine
from corrkit._engine.significance import PairTest
from corrkit._engine.source import TileSource
from corrkit._inference import untied
from corrkit._inference.guarded import linear_test, rank_test
from corrkit._inference.permutation import COUNT, RankTest, variance_kept
from corrkit._inference.sample import Sample
from corrkit._inference.student import student_p
from corrkit._kinds.kind import Kind, fisher_variance, only
from corrkit._kinds.pearson import Pearson
from corrkit._runtime.arrays import Bools, Floats, Ints, Ints32
from corrkit._runtime.compiled import compiled


class Spearman(Kind):
    """Each pair is ranked again on its shared samples, in O(n)."""

    name = "spearman"
    title = "Spearman's correlation"
    ranked = True
    has_partials = True
    latent_angle = math.pi / 6

    def __init__(self, data: Floats, min_overlap: int) -> None:
        super().__init__(data, min_overlap)
        self.levels = Levels(data)
        self.cost = 30 + 3 * data.shape[1]

    @staticmethod
    def without_holes(data: Floats, members: Bools) -> TileSource:
        return Cosines(only(members, centred_ranks(data)))

    def values(self, first: Ints, second: Ints) -> Floats:
        out, levels = np.empty(len(first)), self.levels
        _correlate(
            levels.codes, levels.n_levels, self._min_overlap, levels.space(4), first, second, out
        )
        return out

    @classmethod
    def of_residuals(cls) -> type[Kind]:
        return PartialSpearman

    @classmethod
    def test(cls, sample: Sample) -> PairTest:
        if sample.sampling.textbook:
            return linear_test(sample)
        return rank_test(SpearmanTest(sample.filled), sample)

    def variance(
        self, first: Ints, second: Ints, values: Floats, shared: Floats, effective: Floats
    ) -> Floats:
        return fisher_variance(effective)

    def left_out(self, first: Ints, second: Ints) -> Floats:
        levels = self.levels
        out = np.full((len(first), self._data.shape[1]), np.nan)
        _leave_out(levels.codes, levels.order, levels.n_levels, levels.space(5), first, second, out)
        return out


class PartialSpearman(Pearson):
    """Pearson's correlation of ranks from which the ranked covariates have been regressed out."""

    name = Spearman.name
    title = "Spearman's partial correlation"
    ranked = True
    latent_angle = Spearman.latent_angle


class SpearmanTest(RankTest):
    """With heavy ties, p is never under the t approximation, which spares most pairs the fit."""

    def _untied_log_p(self, sizes: Floats, n: int) -> Floats:
        return untied.spearman_log_p(sizes, n)

    def _spread_kept(self, variable: Floats) -> Floats:
        return variance_kept(variable)

    def _heavy_log_p(
        self, first: Ints, second: Ints, sizes: Floats, x: Floats, y: Floats, level: float
    ) -> Floats:
        floor = student_p(sizes, x[COUNT])
        near = np.flatnonzero(floor <= level)
        with np.errstate(divide="ignore"):
            out: Floats = np.log(floor)
        out[near] = np.maximum(out[near], self._saddlepoint(first[near], second[near], sizes[near]))
        return out


@compiled
def _sums(
    x: Ints32, y: Ints32, top_x: int, top_y: int, space: Ints
) -> tuple[int, float, float, float]:
    """Give n, Σxy, Σx² and Σy² of the ranks. `space` is left with the counts, then the ranks."""
    counts_x, counts_y = space[0, : top_x + 1], space[1, : top_y + 1]
    n = tally(x, y, counts_x, counts_y)
    xx, yy = rank_levels(counts_x, n, space[2]), rank_levels(counts_y, n, space[3])
    xy = 0.0
    for k in range(len(x)):
        xy += space[2, np.uint32(x[k])] * space[3, np.uint32(y[k])]
    return n, xy, xx, yy


@compiled
def _correlate(
    codes: Ints32,
    n_levels: Ints,
    min_overlap: int,
    space: Ints,
    first: Ints,
    second: Ints,
    out: Floats,
) -> None:
    for at in range(len(out)):
        i, j = first[at], second[at]
        n, xy, xx, yy = _sums(codes[i], codes[j], n_levels[i], n_levels[j], space)
        out[at] = cosine(xy, xx, yy) if n >= min_overlap else math.nan


@compiled
def _pull(own: Ints32, other: Ints32, other_ranks: Ints, top: int) -> Floats:
    """For each level, sum the other variable's ranks above it, less those below it."""
    sums = np.zeros(top + 1)
    for k in range(len(own)):
        sums[own[k]] += other_ranks[other[k]]
    below = 0.0
    for level in range(1, top + 1):
        # Centred ranks sum to zero, so those above are minus all the rest.
        sums[level], below = -2 * below - sums[level], below + sums[level]
    return sums


@compiled
def _leave_out(
    codes: Ints32,
    order: Ints32,
    n_levels: Ints,
    space: Ints,
    first: Ints,
    second: Ints,
    out: Floats,
) -> None:
    # A doubled centred rank is the sum of the signs of the differences from all other samples.
    # Taking one sample out removes one sign from each, and the products expand to these terms.
    for at in range(len(out)):
        i, j = first[at], second[at]
        x, y = codes[i], codes[j]
        n, xy, xx, yy = _sums(x, y, n_levels[i], n_levels[j], space)
        pull_x, pull_y = _pull(x, y, space[3], n_levels[i]), _pull(y, x, space[2], n_levels[j])
        concordance_of_each(order[i], x, y, n_levels[j], space[4])
        for k in range(len(x)):
            if x[k] and y[k]:
                rest = xy - space[2, x[k]] * space[3, y[k]] - pull_x[x[k]] - pull_y[y[k]]
                tied_x, tied_y = space[0, x[k]], space[1, y[k]]
                squares = (xx - n * (n - 1) + tied_x * (tied_x - 1)) * (
                    yy - n * (n - 1) + tied_y * (tied_y - 1)
                )
                out[at, k] = (rest + space[4, k]) / math.sqrt(squares) if squares > 0 else 0.0

"""Test whether two halves of the rows agree on a centrality beyond chance.

If all nodes are alike, the sum of the halves is noise, and varies between nodes no more than their
difference does. If nodes differ, that adds to the sum and cancels in the difference.

Nodes can also differ without being related: a slow series has larger chance correlations than a
fast one, in both halves. So the halves must also agree better than those of unrelated variables.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from corrkit._core.pairwise import Pairwise
from corrkit._inference.monte_carlo import share_reaching
from corrkit._runtime.arrays import Floats
from corrkit._runtime.draws import DEGENERATE, draws
from corrkit._runtime.messages import warn
from corrkit.stability._samples import Samples

_DrawRows: TypeAlias = Callable[[np.random.Generator], Floats]

# With fewer, no p-value could reach 0.05.
_FEWEST_SPLITS = 19


def agreement_of_halves(
    centralities: Callable[[Pairwise], Floats],
    samples: Samples,
    n_splits: int,
    rng: np.random.Generator,
) -> Floats | float:
    """Give a p-value for each column of the table, by node, that `centralities` makes."""
    n_splits = max(n_splits, _FEWEST_SPLITS)

    def one_split(draw_rows: _DrawRows, draw_rng: np.random.Generator) -> Floats | None:
        """Give the variances of the halves' sum and difference, or None if the analysis fails."""
        rows = draw_rows(draw_rng)
        try:
            picks = samples.resampler.halves(draw_rng)
            halves = [samples.on_rows(rows, picked) for picked in picks]
            first, second = map(centralities, halves)
        except DEGENERATE:
            return None
        return np.array(
            [_variance_over_nodes(first + second), _variance_over_nodes(first - second)]
        )

    def all_splits(draw_rows: _DrawRows) -> list[Floats | None]:
        return list(draws(partial(one_split, draw_rows), n_splits, rng, "Comparing halves"))

    real_rows = samples.recipe.rows
    real_splits = [split for split in all_splits(lambda _: real_rows) if split is not None]
    if len(real_splits) < _FEWEST_SPLITS:
        warn("The analysis fails on half of the rows, so no order of the nodes counts as stable.")
        return 1.0

    draw_unrelated = samples.unrelated(rng)
    # Unrelated variables often give an empty network. Halves without centralities do not agree.
    no_agreement = np.zeros_like(real_splits[0])
    unrelated_splits = [
        no_agreement if split is None else split for split in all_splits(draw_unrelated)
    ]

    by_centrality = zip(np.transpose(real_splits), np.transpose(unrelated_splits), strict=True)
    return np.array([_p_value(real, unrelated) for real, unrelated in by_centrality])


def _p_value(real: Floats, unrelated: Floats) -> float:
    """Test one centrality. It must pass both comparisons, so the larger p-value counts.

    Each argument has a column for each split, and two rows: the variance of the sum of the halves,
    and that of their difference.
    """
    sum_variances, difference_variances = real
    if not sum_variances.any():
        return 1.0

    # How often does the difference vary as much as the sum typically does?
    p_against_noise = share_reaching(np.array(1.0), difference_variances / sum_variances.mean())
    p_against_unrelated = share_reaching(
        _intraclass_correlations(real).mean(), _intraclass_correlations(unrelated)
    )
    return float(max(p_against_noise, p_against_unrelated))


def _intraclass_correlations(variances: Floats) -> Floats:
    """Give 2 cov(a, b) / (var a + var b) for the halves a and b of each split."""
    sum_variances, difference_variances = variances
    totals = sum_variances + difference_variances
    correlations: Floats = (sum_variances - difference_variances) / np.where(
        totals > 0, totals, 1.0
    )
    return correlations


def _variance_over_nodes(values: Floats) -> Floats:
    """Give the variance of each column over the nodes at which it is defined, or 0 if none."""
    variances: Floats = np.ma.filled(np.ma.masked_invalid(values).var(axis=0), 0.0)
    return variances

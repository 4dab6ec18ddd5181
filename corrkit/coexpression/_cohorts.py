"""What the comparisons of two sets of samples share: their common genes, on a common scale."""

import numpy as np
import pandas as pd

from corrkit._core.correlation import Correlation
from corrkit._core.rows import rows_behind, standardised
from corrkit._runtime.arrays import Bools, Floats
from corrkit._runtime.messages import listed, warn

#: Fewer genes have only one correlation, which can show no pattern.
FEWEST_GENES = 3


def shared_genes(first: Correlation, second: Correlation) -> pd.Index:
    """Give the genes that vary in both cohorts, in the order of the first."""
    first_genes = first.variables[first.defined()]
    second_genes = second.variables[second.defined()]
    is_shared = is_among(first_genes, second_genes)
    genes = first_genes[is_shared]
    if len(genes) < FEWEST_GENES:
        raise ValueError(
            f"This needs {FEWEST_GENES} genes that match by label, and the two share {len(genes)}: "
            f"one has {listed(first_genes, 3)}, the other {listed(second_genes, 3)}."
        )

    warn_of_shared_samples(first, second)
    if not is_shared.all():
        warn(f"Left out, as absent or flat in one cohort: {listed(first_genes[~is_shared], 5)}.")
    return genes


def is_among(genes: pd.Index, others: pd.Index) -> Bools:
    """Mark the genes that are also among the others, whatever the types of their labels."""
    # An index of text cannot be searched for tuples.
    return np.asarray(genes.to_flat_index().astype(object).isin(others.to_flat_index()))


def unit_vectors(corr: Correlation, genes: pd.Index) -> Floats:
    """Standardise some genes of one cohort, one a row, with zeros in their holes."""
    positions = corr.variables.get_indexer(genes)
    return standardised(rows_behind(corr).take(positions))


def weakest(by_cohort: Floats) -> Floats:
    """Give the value of least size along the first axis, or 0 where the signs disagree."""
    lowest = by_cohort.min(axis=0)
    highest = by_cohort.max(axis=0)
    # Only one of these terms can be other than zero.
    return np.asarray(np.maximum(lowest, 0) + np.minimum(highest, 0))


def warn_of_shared_samples(first_corr: Correlation, second_corr: Correlation) -> None:
    """Name the samples that two cohorts have in common, which no comparison of them allows."""
    first = rows_behind(first_corr).sampling.labels
    second = rows_behind(second_corr).sampling.labels
    assert first is not None
    assert second is not None
    # Rows that are merely numbered from 0 say nothing about whose they are.
    if first.equals(pd.RangeIndex(len(first))):
        return
    in_both = first.intersection(second)
    if len(in_both):
        warn(
            "If these are the same samples in both cohorts, the test is void: "
            f"{listed(in_both, 5)}."
        )

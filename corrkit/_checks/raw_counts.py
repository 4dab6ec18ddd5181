"""Tell counts, such as sequencing reads, from other tables of whole numbers."""

import numpy as np
import pandas as pd

from corrkit._runtime.arrays import Bools

#: A table of counts may have a few other columns, such as age.
LEAST_SHARE_OF_COUNTS = 0.9
_HIGHEST_RATING = 10
_FEWEST_VARIABLES_ABOVE_RATINGS = 10
# Counts have maxima that differ by this factor, or have this much skew.
_UNEVEN_MAXIMA = 2
_SKEWED = 0.8
# Counts have this share of zeros, or this rank correlation with the total of their sample.
_SPARSE = 0.3
_FOLLOWING_THE_TOTAL = 0.3
_MOST_VARIABLES_EXAMINED = 300
# Totals are fixed if their variance is under this share of what unrelated variables would give.
_CLOSED = 0.25


def are_counts(table: pd.DataFrame) -> bool:
    """Tell counts from other whole numbers, such as ratings and scores."""
    is_count = count_columns(table)
    if is_count.mean() < LEAST_SHARE_OF_COUNTS:
        return False
    counts = table.loc[:, is_count]

    # Ratings and scores have low or shared ceilings, and little skew.
    maxima = counts.max()
    high_maxima = maxima[maxima > _HIGHEST_RATING]
    if len(high_maxima) < _FEWEST_VARIABLES_ABOVE_RATINGS:
        return False
    low, high = np.quantile(high_maxima, [0.1, 0.9])
    is_uneven = high > _UNEVEN_MAXIMA * low or np.nanmedian(counts.skew()) > _SKEWED
    if not is_uneven:
        return False

    share_of_zeros = (counts == 0).to_numpy().mean()
    if share_of_zeros > _SPARSE or is_closed(counts) or follow_the_total(counts):
        return True
    # One dominant variable can be most of the total, while all the others rise as it falls.
    return follow_the_total(counts.rank())


def follow_the_total(table: pd.DataFrame) -> bool:
    """Tell whether the typical variable rises with the sum of all the others."""
    stride = table.shape[1] // _MOST_VARIABLES_EXAMINED + 1
    examined = table.iloc[:, ::stride]
    sums_of_others = examined.rsub(table.sum(axis=1), axis=0)

    # Spearman's correlation of each variable with its sum of others: Pearson's, of the ranks.
    own_ranks = _centred_ranks(examined)
    other_ranks = _centred_ranks(sums_of_others)
    products = (own_ranks * other_ranks).sum()
    correlations = products / ((own_ranks**2).sum() * (other_ranks**2).sum()) ** 0.5
    return bool(correlations.median() > _FOLLOWING_THE_TOTAL)


def is_closed(table: pd.DataFrame) -> bool:
    """Tell whether the totals vary far less than those of unrelated variables would."""
    totals = table.sum(axis=1)
    return bool(totals[totals > 0].var() < _CLOSED * table.var().sum())


def count_columns(table: pd.DataFrame) -> Bools:
    """Mark the columns that hold only whole numbers of zero or more."""
    values = table.to_numpy()
    is_no_count = (values < 0) | (np.abs(values) % 1 > 0)
    is_count: Bools = ~is_no_count.any(axis=0)
    return is_count


def _centred_ranks(table: pd.DataFrame) -> pd.DataFrame:
    ranks = table.rank()
    return ranks - ranks.mean()

"""Tests that several independent estimates have one true value.

Each function takes one array for each group, with an entry for each pair of variables.
"""

from collections.abc import Sequence

import numpy as np

from corrkit._runtime.arrays import Floats


def cochran_q(estimates: Sequence[Floats], variances: Sequence[Floats]) -> Floats:
    """Give Cochran's (1954) Q: the squared deviations from the weighted mean, over variances."""
    if len(estimates) == 2:
        # The same number, in a third of the operations.
        return np.square(estimates[0] - estimates[1]) / (variances[0] + variances[1])
    weights = 1 / np.array(variances)
    return _sum_of_groups(weights * np.square(_deviations(estimates, weights)))


def likelihood_ratio(z_values: Sequence[Floats], variances: Sequence[Floats]) -> Floats:
    """Give the counterpart of Q that allows for the heavy tails of Fisher's z in a small sample.

    The error d of z is not normal, but has a density close to a power of sech(d) (Fisher 1921). So
    2 log cosh(d) takes the place of d², and the weight n − 3 becomes n − 2.5, which keeps the mean.
    """
    weights = 1 / np.array(variances)
    deviations = _deviations(z_values, weights)
    return _sum_of_groups((weights + 0.5) * 2 * np.log(np.cosh(deviations)))


def cochran_p(q: Floats, n_groups: int) -> Floats:
    """Give the p-value of Q for known variances: χ² with one degree fewer than there are groups."""
    from scipy.special import chdtrc, ndtr

    # Every pair of a matrix comes through here, and these closed forms are several times faster.
    if n_groups == 2:
        p: Floats = 2 * ndtr(-np.sqrt(q))
    elif n_groups == 3:
        p = np.exp(-q / 2)
    else:
        p = chdtrc(n_groups - 1, q)
    return p


def welch_p(
    estimates: Sequence[Floats], variances: Sequence[Floats], dfs: Sequence[Floats]
) -> Floats:
    """Give the p-value of Welch's (1951) test, for variances with these degrees of freedom.

    With two groups it is his t test, with the Welch–Satterthwaite degrees of freedom.
    """
    from scipy.special import fdtrc

    n_groups = len(estimates)
    weights = 1 / np.array(variances)
    shares = weights / _sum_of_groups(weights)
    # How much the error of the weights adds to the spread of Q.
    uncertainty = _sum_of_groups(np.square(1 - shares) / np.array(dfs)) / (n_groups**2 - 1)

    f = cochran_q(estimates, variances) / (n_groups - 1) / (1 + 2 * (n_groups - 2) * uncertainty)
    p: Floats = fdtrc(n_groups - 1, 1 / (3 * uncertainty), f)
    return p


def _deviations(estimates: Sequence[Floats], weights: Floats) -> Floats:
    """Subtract the weighted mean of the groups from each."""
    stacked = np.array(estimates)
    deviations: Floats = stacked - _sum_of_groups(weights * stacked) / _sum_of_groups(weights)
    return deviations


def _sum_of_groups(rows: Floats) -> Floats:
    """Add the rows in turn. NumPy's own order would depend on the number of pairs."""
    total: Floats = rows[0].copy()
    for row in rows[1:]:
        total += row
    return total

"""Differences between canonical correlations, their ranges, and their centralities."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import corrkit as ck
from tests.calibration import tables
from tests.calibration.checks.multiattribute import (
    _as_tables,
    _chapter,
    _columns_of,
    _regressed,
    _shuffled,
    _standardised,
)
from tests.calibration.series import unrelated_regions
from tests.calibration.standard import ALPHA, TAIL_LEVELS, Check, Outcome

N_PLANTED = 10
N_RESAMPLED_NODES = 10
ESTIMATES = {
    "canonical": ck.multiattribute.canonical,
    "maximum": partial(ck.multiattribute.combined, how="max"),
    "minimum": partial(ck.multiattribute.combined, how="min"),
}


# The nodes, each as attributes × samples × nodes.


def _normal(rng, n_samples=120, n_attributes=2, n_nodes=60, within=0.0):
    """Give each attribute a factor of its own, so that all the roots of a pair equal `within`."""
    noise = rng.normal(size=(n_attributes, n_samples, n_nodes))
    factors = rng.normal(size=(n_attributes, n_samples, 1))
    return np.sqrt(1 - within) * noise + np.sqrt(within) * factors


def _of_table(name, **options):
    return partial(_columns_of, name, **({"n_nodes": 60, "most_samples": 200} | options))


def _canonical(values, time_series=False):
    return ck.multiattribute.canonical(_as_tables(values), time_series=time_series)


# Differences.


def _split(nodes, share, rng):
    values = nodes(rng)
    order = rng.permutation(values.shape[1])
    return np.split(values[:, order], [round(share * len(order))], axis=1)


def _two_groups(nodes, share, rng):
    return [_canonical(values) for values in _split(nodes, share, rng)]


def _two_regressed_groups(nodes, share, rng):
    groups = [_regressed(values, rng) for values in _split(nodes, share, rng)]
    return [ck.multiattribute.canonical(group, time_series=False) for group in groups]


def _two_runs(rng):
    """Mix a region into all the others, in a long and a short run of unrelated people's fMRI."""
    corrs = []
    for share in (1.0, 0.5):
        regions = unrelated_regions("pain", 33, rng).to_numpy()
        regions = regions[: round(share * len(regions))]
        mixed = regions[:, 1:] + np.linspace(0, 1, 32) * regions[:, :1]
        corrs.append(_canonical(np.array([mixed[:, ::2], mixed[:, 1::2]]), time_series=True))
    return corrs


def _fisher_p(a, b):
    """Compare the two first roots as if they were plain correlations."""
    roots = np.array([tables.upper_triangle(corr.to_numpy()) for corr in (a, b)])
    # Sparse attributes can correlate perfectly in a small group.
    z_a, z_b = np.arctanh(np.minimum(roots, 1 - 1e-16))
    error = np.sqrt(1 / (a.n_samples - 3) + 1 / (b.n_samples - 3))
    return np.nan_to_num(2 * stats.norm.sf(np.abs(z_a - z_b) / error), nan=1.0)


def _no_difference(make_groups, rng, textbook):
    a, b = make_groups(rng)
    if textbook:
        p = _fisher_p(a, b)
        return Outcome(found=(stats.false_discovery_control(p) <= ALPHA).any(), p=p)
    change = ck.difference(a, b)
    # Only the tail is judged, so the other p-values are not worth computing.
    tail = ck.networks.significant(change, TAIL_LEVELS[0], correction="none").edges.p
    p = np.append(tail, np.ones(change.pairs().count - len(tail)))
    return Outcome(found=ck.networks.significant(change, ALPHA).n_edges > 0, p=p)


def _changes_found(nodes, strength, rng, textbook):
    """In one of two equal groups, mix each of the first nodes into a partner."""
    first, second = _split(lambda rng: _standardised(_shuffled(nodes(rng), rng)), 0.5, rng)
    first[..., N_PLANTED : 2 * N_PLANTED] += strength * first[..., :N_PLANTED]
    a = _canonical(first)
    b = _canonical(second)
    if textbook:
        passed = stats.false_discovery_control(_fisher_p(a, b)) <= ALPHA
        sources, targets = np.array(np.triu_indices(a.shape[0], 1))[:, passed]
    else:
        sources, targets = ck.networks.significant(ck.difference(a, b), ALPHA).ends
    return np.sum((sources < N_PLANTED) & (targets == sources + N_PLANTED)) / N_PLANTED


def _difference_check(name, data, make_groups, **more):
    return Check(
        f"canonical-difference/{name}",
        "difference(canonical(a), canonical(b))",
        data,
        ("difference", "multiattribute.canonical"),
        partial(_no_difference, make_groups),
        **more,
    )


def _split_check(name, data, nodes, share, **more):
    data = f"{data}; split {share:.0%} to {1 - share:.0%} at random"
    return _difference_check(name, data, partial(_two_groups, nodes, share), **more)


# Ranges.


def _resampled(kind, nodes, rng):
    """Take some nodes for a population, whose values are then known, and sample from it."""
    population = nodes(rng)
    population = population[..., rng.permutation(population.shape[2])[:N_RESAMPLED_NODES]]
    n_samples = population.shape[1]
    sample = population[:, rng.integers(n_samples, size=n_samples)]
    corr, truth = (ESTIMATES[kind](_as_tables(x), time_series=False) for x in (sample, population))
    return corr, tables.upper_triangle(truth.to_numpy())


def _unrelated(kind, nodes, rng):
    """Shuffle each node, so that every true value is 0."""
    values = _shuffled(nodes(rng), rng)[..., :N_RESAMPLED_NODES]
    return ESTIMATES[kind](_as_tables(values), time_series=False), 0.0


def _equal_roots(n_attributes, rng):
    return _canonical(_normal(rng, 60, n_attributes, N_RESAMPLED_NODES, within=0.6)), 0.6


def _coverage(make, rng, textbook):
    corr, truth = make(rng)
    found = ck.stability.bootstrap(
        corr,
        lambda c: pd.Series(tables.upper_triangle(c.to_numpy())),
        n_draws=79,
        test="textbook" if textbook else "auto",
        rng=rng,
    ).table
    truth = np.broadcast_to(truth, len(found))
    known = np.isfinite(truth + found.value.to_numpy())
    covered = ((found.low <= truth) & (truth <= found.high)).to_numpy()[known]
    strengths = np.abs(truth[known])
    strongest = strengths >= np.quantile(strengths, 0.9)
    return Outcome(covered=covered, covered_strongest=covered[strongest])


def _range_check(name, data, make, kind="canonical", **more):
    return Check(
        f"{kind}-bootstrap/{name}",
        f"`stability.bootstrap` of {kind} correlations",
        data,
        ("stability.bootstrap",),
        partial(_coverage, make),
        **more,
    )


# Centralities.


def _is_called_stable(values, rng, textbook):
    found = ck.stability.case_dropping(
        _canonical(values),
        lambda c: pd.Series(c.to_numpy().sum(axis=0)),
        shares=[0.25],
        n_draws=19,
        test="textbook" if textbook else "auto",
        rng=rng,
    )
    return bool(found.coefficient.iloc[0] >= 0.25)


def _stable_noise(nodes, rng, textbook):
    return Outcome(found=_is_called_stable(_shuffled(nodes(rng), rng), rng, textbook))


def _stable_hubs(rng, textbook):
    values = _normal(rng, n_nodes=30)
    values += np.linspace(0, 1.2, 30) * rng.normal(size=(2, 120, 1))
    return _is_called_stable(values, rng, textbook)


_CHAPTER = "NCI-60 genes and proteins"
_METABOLITES = _of_table("metabolites")
_FOUR_METABOLITES = _of_table("metabolites", n_attributes=4, n_nodes=30)

CHECKS = [
    _split_check(
        "genes-proteins",
        _CHAPTER,
        _chapter,
        0.3,
        power_normal=partial(_changes_found, _normal, 1.0),
        power_real=partial(_changes_found, _chapter, 2.0),
        quick_runs=5,
    ),
    _split_check("nci60", "NCI-60 probes, two to a node", _of_table("nci60"), 0.5),
    _split_check(
        "metabolites",
        "Metabolites, two to a node",
        _METABOLITES,
        0.2,
        power_real=partial(_changes_found, _METABOLITES, 1.2),
    ),
    _split_check("four-attributes", "Metabolites, four to a node", _FOUR_METABOLITES, 0.2),
    _split_check("cells", "Normalised single cells, two genes to a node", _of_table("cells"), 0.25),
    _split_check("stocks", "S&P 500 returns, two to a node", _of_table("stocks", n_nodes=40), 0.25),
    _split_check(
        "equal-roots",
        "Normal nodes with four equal canonical correlations",
        partial(_normal, n_samples=300, n_attributes=4, n_nodes=30, within=0.5),
        0.1,
    ),
    _split_check(
        "tumours", "Breast tumour omics, two to a node", _of_table("tumours"), 0.2, validation=True
    ),
    _difference_check(
        "regressed",
        "Metabolites, two to a node; split 30% to 70%, and 10 covariates taken from each",
        partial(_two_regressed_groups, _METABOLITES, 0.3),
    ),
    _difference_check("fmri", "Task fMRI of unrelated people, mixed; two lengths", _two_runs),
    *(
        _range_check(
            "genes-proteins", f"{_CHAPTER}, resampled", partial(_resampled, kind, _chapter), kind
        )
        for kind in ESTIMATES
    ),
    *(
        _range_check(
            "unrelated",
            f"{_CHAPTER}, each node shuffled",
            partial(_unrelated, kind, _chapter),
            kind,
        )
        for kind in ESTIMATES
    ),
    _range_check(
        "four-attributes",
        "Metabolites, four to a node, each node shuffled",
        partial(_unrelated, "canonical", _FOUR_METABOLITES),
    ),
    _range_check(
        "equal-roots",
        "Normal nodes with two equal canonical correlations",
        partial(_equal_roots, 2),
        quick_runs=10,
    ),
    Check(
        "canonical-dropping/metabolites",
        "`stability.case_dropping` of canonical correlations",
        "Metabolites, two to a node, each node shuffled",
        ("stability.case_dropping",),
        partial(_stable_noise, _of_table("metabolites", n_nodes=30)),
        power_normal=_stable_hubs,
    ),
]

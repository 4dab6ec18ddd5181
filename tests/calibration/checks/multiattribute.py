"""Nodes with several attributes, made unrelated with each node's attributes kept together."""

from functools import cache, partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration import tables
from tests.calibration.standard import ALPHA, TAIL_LEVELS, Check, Outcome
from tests.support import DATA

ma = ck.multiattribute
N_PLANTED = 10

NO_CLAIM = {
    "multiattribute.classify": "It describes the weights of given edges, and tests nothing.",
    "multiattribute.power": "It simulates the power of tests under a stated normal model.",
    "multiattribute.two_attributes": "It is a closed form, and takes no data.",
    "multiattribute.equicorrelated": "It is a closed form, and takes no data.",
}


# The nodes, each as attributes × samples × nodes.


@cache
def _genes_and_proteins():
    return np.array([tables.read(DATA / f"nci60/{name}s.csv") for name in ("gene", "protein")])


def _chapter(rng):
    return _genes_and_proteins()


def _columns_of(name, rng, n_attributes=2, n_nodes=120, most_samples=130):
    """Make each node of neighbouring columns, which are often probes of the same gene."""
    data = tables.table(name).to_numpy()[:most_samples]
    data = data[:, np.nanstd(data, axis=0) > 0]
    starts = n_attributes * rng.permutation(data.shape[1] // n_attributes)[:n_nodes]
    return np.array([data[:, starts + k] for k in range(n_attributes)])


def _normal(rng):
    return rng.normal(size=(2, 59, 60)) + 0.7 * rng.normal(size=(59, 60))


def _shuffled(values, rng):
    """Shuffle the samples of each node on its own."""
    orders = np.argsort(rng.random(values.shape[1:]), axis=0)
    return np.take_along_axis(values, orders[None], axis=1)


def _flipped(values, rng):
    """Give each sample of each node a random sign, which keeps shared volatility."""
    centred = values - np.nanmean(values, axis=1, keepdims=True)
    return centred * rng.choice([-1.0, 1.0], values.shape[1:])


def _standardised(values):
    return (values - np.nanmean(values, 1, keepdims=True)) / np.nanstd(values, 1, keepdims=True)


def _as_tables(values):
    return dict(enumerate(map(pd.DataFrame, values)))


def _regressed(values, rng):
    covariates = pd.DataFrame(rng.normal(size=(values.shape[1], 10)))
    return {k: ck.prepare.regress_out(own, covariates) for k, own in _as_tables(values).items()}


# Tests that nodes are related.


def _canonical(given, textbook):
    return ma.canonical(given, test="bartlett" if textbook else "auto", time_series=False)


def _combined(how, given, textbook):
    return ma.combined(given, how, test="textbook" if textbook else "auto", time_series=False)


def _null(estimate, nodes, unrelate, regress, rng, textbook):
    values = unrelate(nodes(rng), rng)
    corr = estimate(_regressed(values, rng) if regress else _as_tables(values), textbook)
    # Only the tail is judged, so the other p-values are not worth computing.
    n_pairs = len(corr.variables) * (len(corr.variables) - 1) // 2
    tail = ck.networks.significant(corr, TAIL_LEVELS[0], correction="none").edges.p
    found = len(ck.networks.significant(corr, ALPHA).edges) > 0
    return Outcome(found=found, p=np.append(tail, np.ones(n_pairs - len(tail))))


def _power(estimate, nodes, strength, rng, textbook):
    """Mix each of the first nodes into a partner, and give the share of those pairs found."""
    values = _standardised(_shuffled(nodes(rng), rng))
    values[..., N_PLANTED : 2 * N_PLANTED] += strength * values[..., :N_PLANTED]
    edges = ck.networks.significant(estimate(_as_tables(values), textbook), ALPHA).edges
    planted = (edges.source < N_PLANTED) & (edges.target == edges.source + N_PLANTED)
    return planted.sum() / N_PLANTED


_ESTIMATES = {
    "canonical": ("canonical", "canonical(tables)", _canonical),
    "maximum": ("combined", 'combined(tables, "max")', partial(_combined, "max")),
    "minimum": ("combined", 'combined(tables, "min")', partial(_combined, "min")),
}


def _check(kind, name, data, nodes, *, unrelate=_shuffled, regress=False, power=False, **more):
    function, call, estimate = _ESTIMATES[kind]
    if power:
        more["power_normal"] = partial(_power, estimate, _normal, 0.48)
        more["power_real"] = partial(_power, estimate, nodes, 0.47)
    return Check(
        f"{kind}/{name}",
        f"multiattribute.{call}",
        data,
        (f"multiattribute.{function}",),
        partial(_null, estimate, nodes, unrelate, regress),
        **more,
    )


def _of_table(kind, name, **more):
    data = f"{tables.TITLES[name]}, two to a node, each node shuffled"
    # The livers have holes, and each pair with one is whitened anew.
    nodes = partial(_columns_of, name, n_nodes=50 if name == "livers" else 120)
    return _check(kind, name, data, nodes, validation=name in tables.NEEDS_VALIDATION, **more)


# The test that the two nodes of a pair are alike.


def _exchanged(values, rng):
    """Let nodes 2k and 2k + 1 change places in a random half of the samples."""
    values = _standardised(values[..., rng.permutation(values.shape[2])])
    pairs = values.reshape(*values.shape[:2], -1, 2)
    swap = rng.random((*pairs.shape[1:3], 1)) < 0.5
    return np.where(swap, pairs[..., ::-1], pairs).reshape(values.shape)


def _homogeneity(values, textbook):
    n_pairs = values.shape[2] // 2
    net = ck.networks.top(np.kron(np.eye(n_pairs), np.ones((2, 2))), n_pairs)
    corr = ma.canonical(_as_tables(values), time_series=False)
    return ma.homogeneous(corr, net, test="textbook" if textbook else "auto")


def _homogeneous_null(nodes, rng, textbook):
    fits = _homogeneity(_exchanged(nodes(rng), rng), textbook)
    return Outcome(found=(fits.q <= ALPHA).any(), p=fits.p)


def _homogeneous_power(nodes, rng, textbook):
    """Make the attributes more alike in one node of each pair."""
    values = _exchanged(nodes(rng), rng)
    values[1, :, ::2] += 0.6 * values[0, :, ::2]
    return np.mean(_homogeneity(values, textbook).q <= ALPHA)


def _homogeneous_check(name, title, nodes, **more):
    return Check(
        f"homogeneous/{name}",
        "multiattribute.homogeneous(corr, net)",
        f"{title}; the two nodes of a pair exchanged at random",
        ("multiattribute.homogeneous",),
        partial(_homogeneous_null, nodes),
        **more,
    )


_CHAPTER = "NCI-60 genes and proteins, each node shuffled"

CHECKS = [
    _check("canonical", "genes-proteins", _CHAPTER, _chapter, power=True, quick_runs=10),
    _of_table("canonical", "nci60", quick_runs=3),
    _of_table("canonical", "cells"),
    _check(
        "canonical",
        "four-attributes",
        "Metabolites, four to a node, each node shuffled",
        partial(_columns_of, "metabolites", n_attributes=4, n_nodes=50),
    ),
    _check(
        "canonical",
        "stocks",
        "S&P 500 returns, two to a node, with random signs",
        partial(_columns_of, "stocks", n_nodes=40, most_samples=400),
        unrelate=_flipped,
    ),
    _check("canonical", "regressed", f"{_CHAPTER}; 10 covariates", _chapter, regress=True),
    *(
        _check(kind, "genes-proteins", _CHAPTER, _chapter, power=True)
        for kind in ("maximum", "minimum")
    ),
    *(_of_table(kind, "nci60", quick_runs=20) for kind in ("maximum", "minimum")),
    *(_of_table(kind, name) for kind in _ESTIMATES for name in ("livers", "tumours")),
    _homogeneous_check(
        "genes-proteins",
        "NCI-60 genes and proteins",
        _chapter,
        power_normal=partial(_homogeneous_power, _normal),
        power_real=partial(_homogeneous_power, _chapter),
        quick_runs=10,
    ),
    _homogeneous_check("metabolites", "Metabolites", partial(_columns_of, "metabolites")),
    _homogeneous_check("livers", "Mouse livers", partial(_columns_of, "livers"), validation=True),
]

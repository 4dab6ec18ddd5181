"""The edges between two layers that have nothing to do with each other."""

from functools import partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration import tables
from tests.calibration.standard import ALPHA, Check, Outcome

N_COLUMNS = 60
N_PLANTED = 10


def _one_factor(rng):
    return [ck.simulate.blocks(100, N_COLUMNS, 1, within=0.5, rng=rng).data for _ in range(2)]


def _real(first, second, rng):
    """Pair the rows of two tables at random, which keeps the structure within each."""
    layers = [tables.some_columns(tables.table(name), N_COLUMNS, rng) for name in (first, second)]
    n = min(map(len, layers))
    return [layer.sample(n, random_state=rng).reset_index(drop=True) for layer in layers]


def _edges_between(layers, textbook):
    data = pd.DataFrame(np.hstack(layers))
    groups = pd.Series(np.repeat(["first", "second"], N_COLUMNS))
    net = ck.networks.significant(ck.correlate(data, time_series=False), ALPHA)
    return ck.networks.between(net, groups, adjust=not textbook).edges


def _null(make_layers, rng, textbook):
    return Outcome(found=len(_edges_between(make_layers(rng), textbook)) > 0)


def _power(make_layers, rng, textbook):
    """Mix some columns of the first layer into their counterparts in the second."""
    first, second = (((x - x.mean()) / x.std()).to_numpy(copy=True) for x in make_layers(rng))
    second[:, :N_PLANTED] += 0.4 * first[:, :N_PLANTED]
    edges = _edges_between([first, second], textbook)
    return (
        (edges.source < N_PLANTED) & (edges.target == edges.source + N_COLUMNS)
    ).sum() / N_PLANTED


def _noise(rng):
    return [pd.DataFrame(rng.normal(size=(100, N_COLUMNS))) for _ in range(2)]


def _check(name, data, make_layers, **more):
    return Check(
        f"between/{name}",
        "networks.between(significant(corr), layers)",
        data,
        ("networks.between",),
        partial(_null, make_layers),
        **more,
    )


_OMICS = partial(_real, "proteins", "metabolites")

CHECKS = [
    _check(
        "factors",
        "Two independent layers, each with one factor",
        _one_factor,
        power_normal=partial(_power, _noise),
        power_runs=60,
        quick_runs=10,
    ),
    _check(
        "omics",
        "Proteins and metabolites, patients re-paired",
        _OMICS,
        power_real=partial(_power, _OMICS),
    ),
    _check(
        "tumours",
        "Two sets of breast tumour omics, tumours re-paired",
        partial(_real, "tumours", "tumours"),
        validation=True,
    ),
]

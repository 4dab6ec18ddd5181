"""The pairs between three layers that have nothing to do with each other."""

from functools import partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration import tables
from tests.calibration.standard import ALPHA, TAIL_LEVELS, Check, Outcome

SIZES = (80, 30, 20)
LAYERS = pd.Series(np.repeat(["first", "second", "third"], SIZES))
N_PAIRS = 80 * 30 + 80 * 20 + 30 * 20
N_PLANTED = 10


def _one_factor(rng):
    return [ck.simulate.blocks(100, size, 1, within=0.5, rng=rng).data for size in SIZES]


def _noise(rng):
    return [pd.DataFrame(rng.normal(size=(100, size))) for size in SIZES]


def _real(names, rng):
    """Pair the rows of the tables at random, which keeps the structure within each."""
    layers = [
        tables.some_columns(tables.table(name), size, rng)
        for name, size in zip(names, SIZES, strict=True)
    ]
    n_samples = min(map(len, layers))
    return [layer.sample(n_samples, random_state=rng) for layer in layers]


def _correlated(layers):
    return ck.correlate(pd.DataFrame(np.hstack(layers)), time_series=False)


def _edges(corr, textbook):
    """The textbook corrects over all pairs, and then looks at those between the layers."""
    if textbook:
        return ck.networks.between(ck.networks.significant(corr), LAYERS, adjust=False).edges
    return ck.networks.significant(corr, ALPHA, between=LAYERS).edges


def _null(make_layers, rng, textbook):
    corr = _correlated(make_layers(rng))
    # Only the tail is judged, so the other p-values are not worth computing.
    tail = ck.networks.significant(corr, TAIL_LEVELS[0], correction="none", between=LAYERS).edges.p
    p = np.append(tail, np.ones(N_PAIRS - len(tail)))
    return Outcome(found=len(_edges(corr, textbook)) > 0, p=p)


def _power(make_layers, rng, textbook):
    """Mix some columns of the first layer into their counterparts in the second."""
    layers = [((x - x.mean()) / x.std()).to_numpy(copy=True) for x in make_layers(rng)]
    layers[1][:, :N_PLANTED] += 0.45 * layers[0][:, :N_PLANTED]
    edges = _edges(_correlated(layers), textbook)
    planted = (edges.source < N_PLANTED) & (edges.target == edges.source + SIZES[0])
    return planted.sum() / N_PLANTED


def _check(name, data, make_layers, **more):
    return Check(
        f"layers/{name}",
        "networks.significant(corr, between=layers)",
        data,
        ("networks.significant",),
        partial(_null, make_layers),
        **more,
    )


_OMICS = partial(_real, ("leukemia", "proteins", "metabolites"))

CHECKS = [
    _check(
        "factors",
        "Three independent layers, each with one factor",
        _one_factor,
        power_normal=partial(_power, _noise),
        quick_runs=10,
    ),
    _check(
        "omics",
        "Leukemia probes, plasma proteins and metabolites, paired at random",
        _OMICS,
        power_real=partial(_power, _OMICS),
    ),
]

"""Sparse models: no edges among unrelated variables, and intervals that cover."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration.standard import ALPHA, Check, Outcome
from tests.calibration.tables import (
    NEEDS_VALIDATION,
    TITLES,
    permuted,
    sign_flipped,
    some_columns,
    table,
)

NO_CLAIM = {"graphical.time_varying": "The user gives its penalties, and it tests nothing."}
N_VARIABLES = 20
# Every model is fitted along a shorter path than its default, to keep the checks quick.
N_PENALTIES = 15


def _some_variables(name, rng, n_variables=N_VARIABLES, n_samples=400):
    data = some_columns(table(name), 2 * n_variables, rng).iloc[:n_samples]
    return data.loc[:, data.std() > 0].iloc[:, :n_variables]


def _fitted(model, data, rng, textbook, **options):
    options |= {"alpha": None if textbook else ALPHA, "n_penalties": N_PENALTIES}
    if model == "ising":
        return ck.graphical.ising(ck.correlate(data > data.median(), method="phi"), **options)
    return getattr(ck.graphical, model)(ck.correlate(data), rng=rng, **options)


def _in_noise(model, name, scramble, options, rng, textbook):
    """Count as a finding any edge, or the warning that real correlations were missed."""
    # The other rules and the Ising model fit many times as often, so they get fewer variables.
    is_slow = "penalty" in options or model == "ising"
    data = scramble(_some_variables(name, rng, 10 if is_slow else N_VARIABLES), rng)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        n_edges = len(_fitted(model, data, rng, textbook, **options).network.edges)
    warned = any("clearly real" in str(warning.message) for warning in caught)
    return Outcome(found=n_edges > 0 or warned)


def _with_chain(noise, strength):
    """Link each of the first ten variables to the one before it."""
    values = ((noise - noise.mean()) / noise.std()).fillna(0).to_numpy(copy=True)
    for column in range(1, 10):
        values[:, column] += strength * values[:, column - 1]
    return pd.DataFrame(values)


def _share_of_chain(edges):
    return ((edges["target"] - edges["source"] == 1) & (edges["target"] < 10)).sum() / 9


def _chain_found(model, name, options, rng, textbook):
    if name is None:
        noise = pd.DataFrame(rng.standard_normal((200, 10 if model == "ising" else N_VARIABLES)))
    else:
        noise = permuted(_some_variables(name, rng, n_samples=200), rng)
    strength = {"ising": 0.4, "covariance": 0.28}.get(model, 0.27 if options else 0.32)
    data = _with_chain(noise, strength * np.sqrt(200 / len(noise)))
    return _share_of_chain(_fitted(model, data, rng, textbook, **options).network.edges)


def _model_check(model, name, *, scramble=permuted, power=False, quick_runs=0, **options):
    how = "each permuted" if scramble is permuted else "each with a random sign"
    settings = "".join(f", {key}={value!r}" for key, value in options.items())
    return Check(
        "/".join(["graphical", model, *options.values(), name]),
        f"`graphical.{model}`{settings}",
        f"{TITLES[name]}, {how}",
        (f"graphical.{model}",),
        partial(_in_noise, model, name, scramble, options),
        power_normal=partial(_chain_found, model, None, options) if power else None,
        power_real=partial(_chain_found, model, name, options) if power else None,
        textbook_is_invalid="It finds edges in normal noise too." if "penalty" in options else "",
        quick_runs=quick_runs,
        validation=name in NEEDS_VALIDATION,
    )


def _intervals(data, tree, rng, textbook):
    model = ck.graphical.posterior(
        ck.correlate(data), tree, n_draws=200, robust=not textbook, rng=rng
    )
    return model.network.edges.set_index(["source", "target"])


def _posterior_covers(name, rng, textbook):
    """Take a table as the population, and draw a study from it."""
    population = _some_variables(name, rng, 8, None).dropna()
    corr = ck.correlate(population, time_series=False)
    tree = ck.networks.mst(corr)
    penalties = np.where(tree.to_scipy().toarray() != 0, 0, np.inf)
    truth = ck.graphical.lasso(corr, penalties).network.edges.set_index(["source", "target"])
    rows = rng.integers(len(population), size=min(len(population), 60))
    edges = _intervals(population.iloc[rows].reset_index(drop=True), tree, rng, textbook)
    edges = edges.loc[truth.index]
    covered = truth["weight"].between(edges["low"], edges["high"]).to_numpy()
    return Outcome(covered=covered, covered_strongest=covered[:1])


def _chain_excludes_zero(name, rng, textbook):
    normal = pd.DataFrame(rng.standard_normal((60, 10)))
    noise = normal if name is None else permuted(_some_variables(name, rng, 10, 60), rng)
    chain = ck.networks.mst(0.5 ** np.abs(np.subtract.outer(range(10), range(10))))
    return (_intervals(_with_chain(noise, 0.35), chain, rng, textbook)["low"] > 0).mean()


def _posterior_check(name, **options):
    return Check(
        f"graphical/posterior/{name}",
        "`graphical.posterior`",
        f"{TITLES[name]}, resampled",
        ("graphical.posterior",),
        partial(_posterior_covers, name),
        validation=name in NEEDS_VALIDATION,
        **options,
    )


CHECKS = [
    _model_check("lasso", "cells", power=True, quick_runs=25),
    _model_check("lasso", "metabolites"),
    _model_check("lasso", "stocks", scramble=sign_flipped),
    _model_check("lasso", "nci60", power=True, penalty="stars", quick_runs=8),
    _model_check("lasso", "leukemia", power=True, penalty="cv"),
    _model_check("neighbourhood", "nci60", power=True),
    _model_check("space", "metabolites", power=True),
    _model_check("covariance", "metabolites", power=True),
    _model_check("covariance", "nci60", null="uniform"),
    _model_check("ising", "cells", power=True),
    _posterior_check(
        "nci60",
        power_normal=partial(_chain_excludes_zero, None),
        power_real=partial(_chain_excludes_zero, "nci60"),
    ),
    _model_check("lasso", "american-gut"),
    _model_check("ising", "american-gut"),
    _model_check("lasso", "ftse", scramble=sign_flipped),
    _model_check("neighbourhood", "pregnancy"),
    _posterior_check("tumours"),
]

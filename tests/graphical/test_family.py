import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.linear_model import Lasso

import corrkit as ck
from tests.support import DATA, chain_data, edge_list, quietly

CORR = ck.correlate(chain_data(60, 8))
Z = stats.zscore(chain_data(60, 8).to_numpy())


def pairs(model):
    return sorted(edge[:2] for edge in edge_list(model.network))


@pytest.mark.parametrize("rule", ["and", "or"])
def test_neighbourhoods_equal_scikit_learn(rule):
    fits = (Lasso(0.08, tol=1e-12).fit(np.delete(Z, j, 1), Z[:, j]) for j in range(8))
    betas = np.array([np.insert(fit.coef_, j, 0) for j, fit in enumerate(fits)])
    found = ck.graphical.neighbourhood(CORR, 0.08, rule=rule).network.to_scipy().toarray()
    both = betas * betas.T != 0
    np.testing.assert_array_equal(found != 0, both if rule == "and" else betas + betas.T != 0)
    np.testing.assert_allclose(found[both] ** 2, (betas * betas.T)[both], atol=1e-7)


def test_space_equals_one_stacked_lasso():
    scales, (first, second) = np.ones(8), np.triu_indices(8, 1)
    for _ in range(3):
        design = np.zeros((8, 60, 28))
        for at, pair in enumerate(zip(first, second, strict=True)):
            for i, j in (pair, pair[::-1]):
                design[i, :, at] = Z[:, j] * scales[j] / scales[i]
        fit = Lasso(2 * 0.08 / 8, fit_intercept=False, tol=1e-12).fit(
            np.vstack(design), Z.T.ravel()
        )
        scales = 1 / (Z.T - design @ fit.coef_).std(axis=1)
    np.testing.assert_allclose(
        ck.graphical.space(CORR, 0.08).partial.to_numpy()[first, second], fit.coef_, atol=1e-5
    )


def test_ising_equals_glmnet():
    items = ck.read_table(DATA / "eysenck/responses.csv.gz").iloc[:, :10]
    with pytest.warns(ck.DataWarning, match="complete rows of 3,570"):
        model = ck.graphical.ising(ck.correlate(items + 1, method="phi"), 0.01, rule="or")
    expected = pd.read_csv(Path(__file__).parent / "expected/glmnet.csv").to_numpy()
    found = model.network.to_scipy().toarray() + np.diag(model.thresholds)
    np.testing.assert_allclose(found, (expected + expected.T) / 2, atol=1e-5)


def test_ising_recovers_a_planted_chain():
    states = np.array(list(itertools.product([0, 1], repeat=8)))
    odds = np.exp(1.2 * (states[:, 1:] * states[:, :-1]).sum(axis=1) - 1.2 * states.sum(axis=1))
    answers = np.random.default_rng(0).choice(states, 3000, p=odds / odds.sum())
    model = ck.graphical.ising(ck.correlate(answers, method="phi"))
    assert pairs(model) == [(k, k + 1) for k in range(7)]
    np.testing.assert_allclose(model.network.edges.weight, 1.2, atol=0.3)
    assert pairs(ck.graphical.ising(ck.correlate(answers, method="phi"), model.penalty)) == pairs(
        model
    )


def test_ising_leaves_out_items_with_no_significant_correlation():
    chain = chain_data(1000, 3) > 0
    is_copied = np.arange(1000) % 6 == 0
    weak = chain.v0.where(is_copied, np.random.default_rng(0).random(1000) < 0.5)
    corr = ck.correlate(chain.assign(weak=weak), method="phi")
    strict = corr.p_values()["weak"].min() / 2
    published = ck.graphical.ising(corr, alpha=None)
    assert (0, 3) in pairs(published)
    alone = ck.graphical.ising(ck.correlate(chain, method="phi"), published.penalty[chain.columns])
    edges = ck.graphical.ising(corr, alpha=strict).network.edges
    pd.testing.assert_frame_equal(edges, alone.network.edges, atol=1e-5)


def test_ising_survives_copies_and_a_rare_item():
    answers = (chain_data(80, 4) > 0).assign(copy=lambda x: x.v0, rare=np.arange(80) < 1)
    with pytest.warns(ck.DataWarning, match="'rare'"):
        model = ck.graphical.ising(ck.correlate(answers, method="phi"))
    assert model.converged
    assert model.network.edges.iloc[0, :2].tolist() == ["v0", "copy"]


@pytest.mark.parametrize("null", ["identity", "uniform"])
def test_the_covariance_lasso_equals_a_general_optimiser(null):
    corr = CORR.subset(CORR.variables[:4])
    matrix, upper = corr.to_numpy(), np.triu_indices(4, 1)
    base = matrix[upper].mean() * (null == "uniform") * (1 - np.eye(4))

    def build(v):
        off = np.zeros((4, 4))
        off[upper] = v[4:10] - v[10:]
        return base + off + off.T + np.diag(v[:4])

    def loss(v):
        return (
            np.linalg.slogdet(build(v))[1]
            + np.trace(np.linalg.solve(build(v), matrix))
            + 0.3 * v[4:].sum()
        )

    best = optimize.minimize(
        loss, [1] * 4 + [0] * 12, method="SLSQP", bounds=[(0.5, 2)] * 4 + [(0, 0.3)] * 12, tol=1e-14
    )
    model = ck.graphical.covariance(corr, 0.15, null=null, adaptive=False)
    np.testing.assert_allclose(np.linalg.inv(model.precision), build(best.x), atol=1e-4)


@pytest.mark.parametrize(
    ("null", "between"), [("identity", 0), ("uniform", 0.3), ("configuration", 0.3)]
)
def test_the_covariance_lasso_recovers_planted_pairs(null, between):
    corr = ck.correlate(ck.simulate.blocks(1000, 30, 15, within=0.6, between=between, rng=0).data)
    edges = [edge[:2] for edge in edge_list(ck.graphical.covariance(corr, null=null).network)]
    assert sorted(edges[:15]) == [(k, k + 1) for k in range(0, 30, 2)]
    assert len(edges) <= 18


def test_the_posterior_of_a_complete_graph_is_wisharts():
    corr = ck.correlate(chain_data(15, 3))
    exact = stats.wishart(3 + 14 + 2, np.linalg.inv(np.eye(3) + 14 * corr.to_numpy()))
    model = ck.graphical.posterior(
        corr, ck.networks.full(corr), n_draws=20_000, prior_scale=1, robust=False, rng=0
    )
    # Three Monte Carlo errors; one degree of freedom more or less would move it by 0.23.
    np.testing.assert_allclose(model.precision, exact.mean(), atol=0.08)
    draws = exact.rvs(100_000, np.random.default_rng(0))
    partials = -draws[:, 0, 1] / np.sqrt(draws[:, 0, 0] * draws[:, 1, 1])
    edge = model.network.edges.set_index(["source", "target"]).loc["v0", "v1"]
    np.testing.assert_allclose(
        edge[["low", "high"]], np.quantile(partials, [0.025, 0.975]), atol=0.02
    )


def test_the_posterior_is_widened_only_where_the_data_are_not_normal():
    def interval(data, robust):
        corr = ck.correlate(data)
        model = ck.graphical.posterior(corr, ck.networks.full(corr), robust=robust, rng=0)
        return model.network.edges.loc[0, ["low", "high"]].to_numpy(float)

    normal = chain_data(100, 2)
    np.testing.assert_array_equal(interval(normal, True), interval(normal, False))
    # One row makes the whole of this correlation.
    wild = np.random.default_rng(0).standard_normal((100, 2))
    wild[0] = 15
    assert interval(wild, False)[0] > 0.5
    assert interval(wild, True)[0] < 0


def test_the_posterior_mean_of_a_chain_follows_from_its_cliques():
    scale, expected = np.eye(8) + 59 * CORR.to_numpy(), np.zeros((8, 8))
    for k in range(7):
        expected[k : k + 2, k : k + 2] += 63 * np.linalg.inv(scale[k : k + 2, k : k + 2])
        expected[k, k] -= 62 / scale[k, k] * (k > 0)
    chain = ck.networks.mst(ck.correlate(chain_data(5000, 8).iloc[:, ::-1]))
    model = ck.graphical.posterior(CORR, chain, n_draws=5000, prior_scale=1, rng=0)
    assert model.converged
    np.testing.assert_allclose(model.precision, expected, atol=0.02)


WINDOWS = ck.dynamics.windows(chain_data(240, 6), 60, step=60)


@pytest.mark.parametrize("change", ["abrupt", "smooth"])
def test_without_a_price_on_change_each_window_is_a_lasso(change):
    for model, corr in zip(
        ck.graphical.time_varying(WINDOWS, 0.1, 0, change=change), WINDOWS, strict=True
    ):
        np.testing.assert_allclose(
            model.precision, ck.graphical.lasso(corr, 0.1).precision, atol=1e-4
        )


def test_at_a_high_price_all_windows_are_the_pooled_lasso():
    pooled = ck.graphical.lasso(np.mean([c.to_numpy() for c in WINDOWS], axis=0), 0.1).precision
    for model in ck.graphical.time_varying(WINDOWS, 0.1, 10):
        np.testing.assert_allclose(model.precision, pooled, atol=1e-4)
        assert (model.precision != 0).equals(
            pooled.set_axis(CORR.variables[:6]).set_axis(CORR.variables[:6], axis=1) != 0
        )


def test_smooth_change_meets_the_optimality_conditions():
    fits = np.array(
        [m.precision for m in ck.graphical.time_varying(WINDOWS, 0.1, 0.5, change="smooth")]
    )
    steps = np.diff(np.pad(fits, ((1, 1), (0, 0), (0, 0)), "edge"), 2, axis=0)
    slopes = np.linalg.inv(fits) - [c.to_numpy() for c in WINDOWS] + 2 * 0.5 * steps
    expected = 0.1 * np.sign(fits) * (1 - np.eye(6))
    np.testing.assert_allclose(slopes[fits != 0], expected[fits != 0], atol=1e-4)
    assert np.abs(slopes).max() < 0.1001


def test_a_planted_change_is_found_when_it_happens():
    data = chain_data(1200, 8)
    data.iloc[600:] = data.iloc[600:, [0, 2, 4, 6, 1, 3, 5, 7]].to_numpy()
    models = ck.graphical.time_varying(ck.dynamics.windows(data, 150, step=150), 0.15, 0.15)
    assert models.changes.idxmax() == 749
    assert models.changes.drop(749).max() < 0.3 * models.changes[749]
    assert {(k, k + 1) for k in range(7)} <= set(pairs(models[0]))


PIPELINES = {
    **{
        name: getattr(ck.graphical, name)
        for name in ("lasso", "neighbourhood", "space", "covariance", "ising")
    },
    "posterior": lambda corr: ck.graphical.posterior(
        corr, ck.networks.mst(corr), n_draws=50, rng=0
    ),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_every_model_can_be_bootstrapped(name):
    corr = ck.correlate(chain_data(600, 4) > 0, method="phi")
    edges = quietly(ck.stability.bootstrap, corr, PIPELINES[name], n_draws=10, rng=0).edges
    assert (edges.frequency[:3] == 1).all()
    assert (edges.low[:3] > 0).all()


def test_windows_can_be_bootstrapped():
    found = ck.stability.bootstrap(
        WINDOWS, lambda own: ck.graphical.time_varying(own, 0.1, 0.1)[0], n_draws=5, rng=0
    )
    assert (found.edges.high > found.edges.low)[:5].all()

"""Pearson's default test, against real permutations and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrkit as ck
from corrkit._inference.tilting import tilt_towards
from tests.calibration.tables import table, upper_triangle
from tests.support import paired_columns, quietly, sample_for, stock_returns


def p_of(x, y, **options):
    corr = quietly(ck.correlate, {"x": x, "y": y}, time_series=False, **options)
    return corr.p_values().loc["x", "y"]


def test_the_tilt_of_two_coins_has_its_closed_form():
    coin = np.array([[50.0, 50.0], [-1.0, 1.0]])
    divergence, tilt, _ = tilt_towards(coin, coin, 0.6)
    assert divergence == pytest.approx(stats.entropy([0.4, 0.1, 0.1, 0.4], [0.25] * 4))
    assert tilt == pytest.approx(np.arctanh(0.6))


@pytest.mark.parametrize("name", ["nci60", "metabolites"])
def test_p_values_follow_real_permutations(name):
    rng, ratios = np.random.default_rng(0), []
    skewed = table(name).iloc[:, :800].loc[:, lambda data: data.skew() > 1]
    for x, y in stats.zscore(skewed.to_numpy()).T[:40].reshape(20, 2, -1):
        pairings = rng.permuted(np.tile(y, (20_000, 1)), axis=1)
        hundredth_largest = pairings[np.argsort(pairings @ x)[-100]]
        ratios.append(p_of(x, hundredth_largest) / (2 * 100 / 20_000))
    assert 0.9 < np.median(ratios) < 1.3
    assert min(ratios) > 0.4


def test_one_shared_outlier_is_one_coincidence():
    x, y = np.random.default_rng(0).standard_normal((2, 60))
    x[0] = y[0] = 25
    assert stats.pearsonr(x, y).pvalue < 1e-20
    assert 1 / 600 < p_of(x, y) < 1 / 6
    assert p_of(x, -y) == p_of(y, x) == pytest.approx(p_of(x, y))


@pytest.mark.parametrize("n_shared", [2, 5, 9])
def test_sparse_variables_get_about_the_hypergeometric_tail(n_shared):
    x, y = np.zeros((2, 2000))
    x[:12] = 1
    y[12 - n_shared : 24 - n_shared] = 1
    assert p_of(x, y) == pytest.approx(2 * stats.hypergeom.sf(n_shared - 1, 2000, 12, 12), rel=0.3)


def test_an_outlier_that_a_hole_uncovers_is_judged_on_the_shared_rows():
    x, y = np.random.default_rng(0).standard_normal((2, 60))
    x[:3], y[:3] = [20, 100, np.nan], [20, np.nan, 100]
    assert stats.pearsonr(np.delete(x, [1, 2]), np.delete(y, [1, 2])).pvalue < 1e-15
    assert p_of(x, y) > 1e-4


def test_a_normal_table_keeps_scipys_p_values_and_intervals():
    data = sample_for("pearson", 50, 300)
    auto, textbook = ck.correlate(data), ck.correlate(data, test="textbook")
    pd.testing.assert_frame_equal(auto.p_values(), textbook.p_values())
    pd.testing.assert_frame_equal(
        auto.confidence_intervals()[0], textbook.confidence_intervals()[0]
    )


@pytest.mark.parametrize("n_samples", [9, 30, 80])
@pytest.mark.parametrize("change", [np.exp, np.round])
@pytest.mark.parametrize(
    ("method", "peer"),
    [("pearson", stats.pearsonr), ("spearman", stats.spearmanr), ("kendall", stats.kendalltau)],
)
def test_the_textbook_test_is_scipys(method, peer, change, n_samples):
    x, y = change(2 * paired_columns(n_samples, 1, 0.6, np.random.default_rng(0))).T
    assert p_of(x, y, method=method, test="textbook") == pytest.approx(peer(x, y).pvalue, rel=1e-9)


@pytest.mark.parametrize("method", ["pearson", "bicor"])
def test_the_test_changes_no_coefficient_and_lowers_no_p_value(method):
    data = table("metabolites").iloc[:, :60]
    auto, textbook = (ck.correlate(data, method=method, test=own) for own in ("auto", "textbook"))
    np.testing.assert_array_equal(auto, textbook)
    assert (upper_triangle(auto.p_values()) >= upper_triangle(textbook.p_values())).all()


def test_p_values_do_not_depend_on_threads_or_the_order_of_columns():
    data = table("metabolites").iloc[:, :80]
    with ck.config(n_jobs=1):
        expected = ck.correlate(data).p_values()
    with ck.config(n_jobs=2):
        found = ck.correlate(data.iloc[:, ::-1]).p_values()
    pd.testing.assert_frame_equal(found.iloc[::-1, ::-1], expected, check_exact=True)


def test_shared_volatility_gets_the_self_normalised_test():
    returns = stock_returns().iloc[:, :30]
    returns = (returns - returns.mean()) * np.random.default_rng(0).choice([-1, 1], returns.shape)
    x = stats.zscore(returns.to_numpy())
    expected = upper_triangle(2 * stats.norm.sf(np.abs(x.T @ x) / np.sqrt(x.T**2 @ x**2)))
    found, textbook = (
        upper_triangle(ck.correlate(returns, test=own).p_values()) for own in ("auto", "textbook")
    )
    guarded = textbook < 0.1
    assert (found[guarded] > expected[guarded] * (1 - 1e-9)).all()
    assert np.median(found[guarded] / expected[guarded]) == pytest.approx(1)


def test_skewed_biweights_that_are_large_for_no_reason_are_not_significant():
    # Nearly half the values lie at the bottom, so the weighted deviations are not centred.
    data = np.random.default_rng(0).exponential(size=(25_000, 6)) ** 2
    corr = ck.correlate(data, method="bicor", test="textbook")
    assert len(ck.networks.significant(corr).edges) > 10
    assert ck.networks.significant(ck.correlate(data, method="bicor")).edges.empty


def test_the_user_hears_once_when_ranks_would_find_more():
    data = table("nci60").iloc[:, ::70]
    with pytest.warns(ck.DataWarning, match="method='spearman'") as caught:
        found = ck.networks.significant(ck.correlate(data))
    assert len(caught) == 1
    ranked = ck.networks.significant(ck.correlate(data, method="spearman"))
    assert len(ranked.edges) > 1.25 * len(found.edges)
    # Ranks would find nothing in noise, however skewed.
    assert ck.networks.significant(
        ck.correlate(data.apply(np.random.default_rng(0).permutation))
    ).edges.empty


def test_two_skewed_variables_are_too_few_for_advice():
    data = np.exp(paired_columns(50, 1, 0.9, np.random.default_rng(0)))
    assert len(ck.networks.significant(ck.correlate(data)).edges) == 1

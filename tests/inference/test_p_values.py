import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrkit as ck
from corrkit._inference import untied
from corrkit._inference.enumeration import enumerated
from corrkit._inference.saddlepoint import log_factorials, tied_log_p
from tests.support import of_each_pair, paired_columns, quietly


def p_of(x, y, method):
    corr = ck.correlate({"x": x, "y": y}, method=method, time_series=False)
    return corr.p_values().loc["x", "y"]


@pytest.mark.parametrize(("n", "r"), [(4, 0.3), (30, 0.0), (30, -0.99), (1000, 0.8)])
def test_pearson_agrees_with_scipy(n, r):
    data = paired_columns(n, 1, r, np.random.default_rng(n))
    corr, expected = ck.correlate(data), stats.pearsonr(*data.T)
    assert corr.p_values().loc[0, 1] == pytest.approx(expected.pvalue, rel=1e-9, abs=0)
    ours = [end.loc[0, 1] for end in corr.confidence_intervals(0.01)]
    assert ours == pytest.approx(list(expected.confidence_interval(0.99)), abs=1e-12)


@pytest.mark.parametrize("method", ["spearman", "kendall"])
@pytest.mark.parametrize("levels", [2, 3, 5, 1000])
def test_few_samples_get_the_share_of_all_permutations(method, levels):
    rng, orders = np.random.default_rng(levels), np.array(list(itertools.permutations(range(7))))
    for _ in range(8):
        x, y = np.column_stack([rng.integers(0, levels, (2, 5)), [[0, 1], [0, 1]]])
        if method == "spearman":
            sums = (stats.rankdata(y)[orders] - 4) @ (stats.rankdata(x) - 4)
        else:
            signs = np.sign(y[orders][:, :, None] - y[orders][:, None])
            sums = (signs * np.sign(x[:, None] - x)).sum(axis=(1, 2))
        assert p_of(x, y, method) == pytest.approx(np.mean(np.abs(sums) >= abs(sums[0])))


@pytest.mark.parametrize("method", ["spearman", "kendall"])
@pytest.mark.parametrize("n", [4, 10, 14, 15, 60])
def test_a_perfect_rank_match_has_two_chances_in_n_factorial(method, n):
    assert p_of(range(n), range(n), method) == pytest.approx(
        2 / math.factorial(n), rel=1e-12, abs=0
    )


@pytest.mark.parametrize("n", [11, 60, 170])
@pytest.mark.parametrize("r", [0.1, 0.6, -0.95])
def test_kendall_agrees_with_scipys_exact_test(n, r):
    x, y = paired_columns(n, 1, r, np.random.default_rng(n)).T
    exact = stats.kendalltau(x, y, method="exact").pvalue
    assert p_of(x, y, "kendall") == pytest.approx(exact, rel=1e-9, abs=0)


@pytest.mark.parametrize("r", [0.1, 0.3, 0.5])
def test_kendall_on_long_series_is_close_to_exact_and_safe(r):
    x, y = paired_columns(300, 1, r, np.random.default_rng(0)).T
    assert 0.99 < p_of(x, y, "kendall") / stats.kendalltau(x, y, method="exact").pvalue < 1.25


def test_spearmans_saddlepoint_follows_the_exact_null_into_the_tail():
    exact = enumerated(False, (1,) * 15, (1,) * 15)
    ratios = np.exp(untied.spearman_log_p(exact.sizes, 15) - exact.log_p(exact.sizes))
    assert 0.97 < ratios.min() < ratios[exact.sizes < 0.98].max() < 1.05


@pytest.mark.parametrize("n", [11, 14, 15, 47, 49, 170, 171, 5000])
@pytest.mark.parametrize("log_p", [untied.spearman_log_p, untied.kendall_log_p])
def test_untied_nulls_fall_with_size(log_p, n):
    logs = log_p(np.linspace(0, 1, 5001), n)
    assert logs[0] == 0
    assert (np.diff(logs) <= 0).all()


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ((1997, 3), (1997, 3)),
        ((20, 20), (12, 28)),
        ((25, 2, 1, 1, 1), (24, 3, 2, 1)),
        ((8, 7, 9), (5, 11, 8)),
        ((12, 6), (1,) * 18),
    ],
)
def test_the_tied_saddlepoint_is_safe_and_near_the_exact_null(x, y):
    logs = log_factorials(sum(x))
    if len(x) == len(y) == 2:
        counts = stats.hypergeom(sum(x), x[1], y[1])
        both = np.arange(max(0, y[1] - x[0]), min(x[1], y[1]) + 1)
        sizes = np.abs(both - counts.mean()) / counts.std() / math.sqrt(sum(x) - 1)
        exact = np.array([counts.pmf(both[sizes >= size - 1e-12]).sum() for size in sizes])
    else:
        null = enumerated(False, x, y)
        sizes, exact = null.sizes, np.exp(null.log_p(null.sizes))
    ratios = np.exp([tied_log_p(np.array(x), np.array(y), size, logs) for size in sizes]) / exact
    assert ratios.min() > 0.85
    assert np.median(ratios) < 4


@pytest.mark.parametrize("method", ["spearman", "kendall", "phi", "polychoric"])
def test_two_sparse_variables_that_meet_twice_are_not_overwhelming_evidence(method):
    x, y = np.zeros((2, 2000))
    x[[0, 1, 2]] = y[[0, 1, 3]] = 1
    assert stats.spearmanr(x, y).pvalue < 1e-250
    assert p_of(x, y, method) == pytest.approx(stats.hypergeom.sf(1, 2000, 3, 3), rel=0.1)


def test_phi_agrees_with_fishers_exact_test():
    rng = np.random.default_rng(0)
    for n, share in itertools.product((8, 20, 101, 3000), (0.03, 0.3, 0.5)):
        x = rng.random(n) < share
        y = np.where(rng.random(n) < rng.choice([0, 0.4]), x, rng.random(n) < share)
        x[:2], y[:2] = [0, 1], [1, 0]
        expected = stats.fisher_exact(pd.crosstab(x, y)).pvalue
        assert p_of(x, y, "phi") == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("method", ["spearman", "kendall"])
def test_many_tied_samples_give_about_the_textbook_value(method):
    x, y = paired_columns(2000, 1, 0.07, np.random.default_rng(0)).round().T
    textbook = (stats.spearmanr if method == "spearman" else stats.kendalltau)(x, y).pvalue
    assert 1 - 1e-9 <= p_of(x, y, method) / textbook < 1.05


@pytest.mark.parametrize("method", ["spearman", "kendall"])
def test_sparse_counts_give_no_false_edges(method):
    data = np.random.default_rng(0).poisson(0.03, (150, 400))
    assert ck.networks.significant(quietly(ck.correlate, data, method=method)).edges.empty


def test_spearman_on_ten_samples_of_noise_gives_no_edges():
    corr = ck.correlate(np.random.default_rng(0).standard_normal((10, 20_000)), method="spearman")
    assert len(ck.networks.threshold(corr, 1).edges) > 50
    assert ck.networks.significant(corr, correction="bonferroni").edges.empty


@pytest.mark.parametrize(
    ("method", "observe", "truth"),
    [
        ("spearman", np.exp, 6 / math.pi * math.asin(0.3)),
        ("kendall", np.exp, 2 / math.pi * math.asin(0.6)),
        ("phi", np.sign, 2 / math.pi * math.asin(0.6)),
        ("polychoric", np.sign, 0.6),
    ],
)
def test_intervals_cover_the_truth(method, observe, truth):
    rng, covered = np.random.default_rng(0), []
    for _ in range(50):
        corr = ck.correlate(observe(paired_columns(80, 8, 0.6, rng)), method=method)
        lower, upper = map(of_each_pair, corr.confidence_intervals(robust=True))
        covered.append((lower < truth) & (truth < upper))
    assert 0.92 < np.mean(covered) < 0.985


def test_intervals_say_nothing_where_the_samples_cannot():
    data = {"a": [1, 2, 3, 4, 5], "b": [2, 3, 5, 8, 9], "c": [1, 3, 2, np.nan, np.nan], "d": 1}
    corr = quietly(ck.correlate, data, method="spearman", min_overlap=3)
    np.testing.assert_array_equal(corr.confidence_intervals().lower["a"], [1, -1, -1, np.nan])
    np.testing.assert_array_equal(corr.confidence_intervals().upper["a"], [1, 1, 1, np.nan])


def test_a_matrix_needs_its_sample_size_and_a_model_has_no_test():
    simulated = ck.simulate.blocks(30, 4, rng=0)
    corr = ck.correlate(simulated.data)
    wrapped = ck.Correlation.from_matrix(corr.to_frame(), 30)
    pd.testing.assert_frame_equal(wrapped.p_values(), corr.p_values())
    with pytest.raises(ValueError, match=r"from_matrix\(matrix, n_samples\)"):
        ck.networks.significant(corr.to_frame())
    with pytest.raises(ValueError, match="needs the rows"):
        wrapped.confidence_intervals(robust=True)
    with pytest.raises(ValueError, match="population matrix has no test"):
        simulated.truth.p_values()


@pytest.mark.parametrize("method", ["pearson", "bicor"])
def test_ratings_that_match_on_a_few_shared_rows_are_not_significant(method):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(1, 6, (60, 100))).mask(rng.random((60, 100)) < 0.72)
    corr = quietly(ck.correlate, data, method=method)
    assert len(ck.networks.threshold(corr, 1).edges) > 3
    assert ck.networks.significant(corr).edges.empty


@pytest.mark.parametrize(("method", "r"), [("polychoric", 0), ("polychoric", 0.3), ("phi", 0.3)])
def test_intervals_of_rare_items_cover_the_truth(method, r):
    rng, covered, cut = np.random.default_rng(0), [], stats.norm.isf(0.05)
    both = stats.multivariate_normal(cov=[[1, r], [r, 1]]).cdf([-cut, -cut])
    truth = r if method == "polychoric" else (both - 0.05**2) / (0.05 * 0.95)
    for _ in range(50):
        corr = ck.correlate(paired_columns(200, 8, r, rng) > cut, method=method)
        lower, upper = map(of_each_pair, corr.confidence_intervals())
        covered.append((lower < truth) & (truth < upper))
    assert np.mean(covered) > 0.925

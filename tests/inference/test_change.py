"""The column `change` of a network of differences."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import corrkit as ck
from tests.correlate.test_counts import PAIRS, counted
from tests.support import sample_for


def with_correlation(r, n_samples):
    """Two variables whose sample correlation is exactly r."""
    noise = np.random.default_rng(0).standard_normal((n_samples, 2))
    x, y = np.linalg.qr(noise - noise.mean(axis=0))[0].T
    return ck.correlate({"x": x, "y": r * x + np.sqrt(1 - r * r) * y})


def all_edges(corr_a, corr_b):
    return ck.networks.top(ck.difference(corr_a, corr_b), fraction=1).edges


@pytest.mark.parametrize(
    ("r_a", "r_b", "n_b", "word", "other_way_round"),
    [
        (0.6, -0.02, 100, "gained", "lost"),
        (-0.6, 0.1, 100, "gained", "lost"),
        (0.6, -0.4, 100, "reversed", "reversed"),
        (0.8, 0.4, 100, "stronger", "weaker"),
        (-0.8, -0.4, 100, "stronger", "weaker"),
        (0.15, -0.15, 100, "unclear", "unclear"),
        # Ten samples cannot show the larger correlation, which does not make the smaller a gain.
        (0.3, 0.5, 10, "unclear", "unclear"),
    ],
)
def test_each_word(r_a, r_b, n_b, word, other_way_round):
    a = with_correlation(r_a, 100)
    b = with_correlation(r_b, n_b)
    assert all_edges(a, b).change.tolist() == [word]
    assert all_edges(b, a).change.tolist() == [other_way_round]


@pytest.mark.parametrize("holes", [0, 0.3])
@pytest.mark.parametrize(
    ("method", "peer"),
    [("pearson", stats.pearsonr), ("spearman", stats.spearmanr), ("kendall", stats.kendalltau)],
)
def test_presence_is_scipys_test_in_each_group(method, peer, holes):
    a = sample_for(method, 40, 12, holes=holes, rng=1)
    b = sample_for(method, 30, 12, holes=holes, rng=2).set_axis(a.columns[::-1], axis=1)
    b.iloc[:, ::3] *= -1
    b = b.rename(columns={"v0": "v11", "v11": "v0"})
    edges = all_edges(ck.correlate(a, method=method), ck.correlate(b, method=method))
    assert edges.change.nunique() == 6

    for edge in edges.itertuples():
        pairs = (table[[edge.source, edge.target]].dropna() for table in (a, b))
        in_a, in_b = (peer(*pair.to_numpy().T).pvalue <= 0.05 for pair in pairs)
        assert (edge.change in ("reversed", "stronger", "weaker")) == (in_a and in_b)
        assert (edge.change == "gained") == (in_a and not in_b and abs(edge.r_a) > abs(edge.r_b))
        assert (edge.change == "lost") == (in_b and not in_a and abs(edge.r_b) > abs(edge.r_a))


def test_time_series_count_their_effective_samples_and_need_declaring():
    series = [ck.simulate.ar1(300, 30, 0.9, rng=seed).data for seed in (0, 1)]
    declared = all_edges(*(ck.correlate(own, time_series=True) for own in series))
    assert (declared.change == "unclear").mean() > 0.85
    assert set(all_edges(*map(ck.correlate, series)).change) == {"untested"}


def test_a_matrix_without_a_test_is_untested():
    a, b = (ck.correlate(sample_for("pearson", 40, 5, rng=seed)) for seed in (0, 1))
    for other in (ck.estimate.shrink(b), ck.Correlation.from_matrix(b.to_frame())):
        assert set(all_edges(a, other).change) == {"untested"}
    wrapped = ck.Correlation.from_matrix(b.to_frame(), 40)
    assert all_edges(a, wrapped).change.equals(all_edges(a, b).change)


def test_the_noise_of_low_counts_is_not_taken_for_a_correlation():
    tables = [counted(2000, 60, 0.7, 0.7, rho=rho, rng=seed) for seed, rho in enumerate((0.8, 0))]
    edges = all_edges(*(ck.correlate(table, method="counts") for table in tables))
    words = edges.set_index(["source", "target"]).change
    assert (words[PAIRS] == "gained").sum() >= 8
    assert (words.drop(PAIRS) == "unclear").mean() > 0.85


@pytest.mark.parametrize("method", ["pearson", "spearman", "phi"])
def test_sparse_tables_get_the_same_words_and_stay_sparse(method):
    tables = [1.0 * (sample_for("pearson", 300, 12, rng=k).to_numpy() > 1.8) for k in (0, 1)]
    corrs = [ck.correlate(sparse.csr_array(table), method=method) for table in tables]
    expected = all_edges(*(ck.correlate(table, method=method) for table in tables))
    pd.testing.assert_frame_equal(all_edges(*corrs), expected)
    assert not any("data" in vars(corr.estimate) for corr in corrs)


@pytest.mark.parametrize("count", [0, 20])
def test_the_words_survive_every_file(count, tmp_path):
    change = ck.difference(*(ck.correlate(sample_for("pearson", 30, 9, rng=k)) for k in (0, 1)))
    net = ck.networks.top(change, count)
    expected = net.edges.change.tolist()

    ck.save(net, tmp_path / "net.corrkit")
    assert ck.load(tmp_path / "net.corrkit") == net
    streamed = ck.networks.stream(change, tmp_path / "streamed.parquet", count)
    assert ck.read_network(streamed).edges.change.tolist() == expected
    for suffix in ("csv", "parquet", "graphml"):
        net.write(tmp_path / f"net.{suffix}")
        assert ck.read_network(tmp_path / f"net.{suffix}").edges.change.tolist() == expected

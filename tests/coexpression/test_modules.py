import pickle
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import corrkit as ck
from corrkit.coexpression import _overlap
from corrkit.coexpression._adjacency import soft_threshold
from corrkit.coexpression._cut import cut_tree
from corrkit.coexpression._linkage import average_linkage
from corrkit.coexpression._overlap import overlap_matrix
from tests.support import DATA, quietly


def from_r(name):
    return pd.read_csv(Path(__file__).parent / "expected" / f"{name}.csv")


@cache
def genes():
    return ck.read_table(DATA / "leukemia/expression.csv.gz").iloc[:, ::18]


@pytest.mark.parametrize("kind", ["unsigned", "signed", "hybrid", "without_signs"])
def test_adjacency_and_overlap_equal_r(kind, monkeypatch):
    monkeypatch.setattr(_overlap, "TILE", 3)
    monkeypatch.setattr(_overlap, "_LINKS_TILE", 5)
    corr, adjacency = ck.correlate(genes().iloc[:, :8]), kind.replace("without_signs", "unsigned")
    links = soft_threshold(corr.to_numpy(), adjacency, 3)
    np.testing.assert_allclose(links.ravel(), from_r("adjacency")[adjacency], rtol=1e-10)
    found = ck.coexpression.overlap(corr, 3, adjacency=adjacency, keep_signs=kind == adjacency)
    np.testing.assert_allclose(found.values.ravel(), from_r("overlap")[kind], atol=1e-11)


def test_the_scan_equals_r():
    scan, expected = ck.coexpression.scan_powers(ck.correlate(genes())), from_r("scan")
    expected.iloc[:, 0] *= -np.sign(expected.slope)
    np.testing.assert_allclose(scan.table, expected, rtol=1e-6)
    assert scan.power == scan.table.index[expected.iloc[:, 0] > 0.85][0]


@pytest.mark.parametrize("depth", range(5))
def test_the_cut_equals_r(depth):
    overlaps = overlap_matrix(ck.correlate(genes()), 3, "unsigned", True, np.float32)
    labels = cut_tree(average_linkage(overlaps.copy()), overlaps, 10, depth, 0.995)
    assert adjusted_rand_score(labels, from_r("labels")[f"cut{depth}"]) == 1


@pytest.mark.parametrize("n_leaves", [2, 3, 10, 300, 600])
def test_the_tree_is_scipys(n_leaves):
    points = np.random.default_rng(n_leaves).random((n_leaves, 3))
    overlaps = np.exp(-squareform(pdist(points))).astype(np.float32)
    expected = linkage(1 - squareform(overlaps, checks=False).astype(float), "average")
    np.testing.assert_allclose(average_linkage(overlaps), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("n_values", [1, 2, 5])
def test_every_merge_of_a_tree_with_ties_is_at_the_least_mean_distance(n_values):
    by_pair = np.random.default_rng(0).integers(n_values, size=780) / 7
    overlaps = squareform(by_pair).astype(np.float32)
    clusters = {leaf: [leaf] for leaf in range(40)}
    for node, (first, second, height, size) in enumerate(average_linkage(overlaps.copy()), 40):
        means = {
            (a, b): 1 - overlaps[np.ix_(clusters[a], clusters[b])].mean()
            for a, b in combinations(clusters, 2)
        }
        assert means[first, second] == pytest.approx(height) == min(means.values())
        clusters[node] = clusters.pop(first) + clusters.pop(second)
        assert size == len(clusters[node])


@pytest.mark.parametrize(
    ("adjacency", "method"), [("unsigned", "pearson"), ("signed", "bicor"), ("hybrid", "pearson")]
)
def test_modules_equal_r(adjacency, method):
    corr, expected = ck.correlate(genes(), method=method), from_r("labels")[adjacency].to_numpy()
    found = ck.coexpression.modules(
        corr, power=6, adjacency=adjacency, min_size=10, keep_signs=True
    )
    assert adjusted_rand_score(found.labels, expected) == 1
    np.testing.assert_array_equal(found.labels == 0, expected == 0)
    if adjacency == "unsigned":
        np.testing.assert_allclose(found.eigengenes[[1, 2]], from_r("eigengenes"), atol=1e-10)
        np.testing.assert_allclose(found.membership[1], genes().corrwith(found.eigengenes[1]))


MADE = ck.simulate.blocks(80, 240, 4, within=(0.5, 0.9), rng=0)


@pytest.mark.parametrize("block_size", [None, 130])
@pytest.mark.parametrize("method", ["pearson", "spearman", "bicor"])
def test_planted_modules_survive_holes_constants_and_blocks(method, block_size):
    data = MADE.data.mask(np.random.default_rng(0).random(MADE.data.shape) < 0.03)
    data.iloc[5] = np.nan
    corr = quietly(ck.correlate, data.assign(flat=1.0), method=method)
    found = pickle.loads(
        pickle.dumps(ck.coexpression.modules(corr, power=6, block_size=block_size))
    )
    assert adjusted_rand_score(found.labels[:-1], MADE.groups) == 1
    assert found.labels["flat"] == 0
    assert found.eigengenes.isna().any(axis=1).tolist() == [at == 5 for at in range(80)]


def test_one_factor_with_duplicate_genes_is_one_module():
    data = ck.simulate.blocks(60, 100, 1, within=(0.4, 0.9), rng=0).data
    found = ck.coexpression.modules(
        ck.correlate(data.join(data.iloc[:, :10].add_suffix("b"))), power=6
    )
    assert (found.labels == 1).all()
    assert found.plot().get_xlabel().startswith("110 genes")


def test_without_a_fit_the_power_used_is_stated():
    corr = ck.correlate(ck.simulate.blocks(11, 200, 1, within=(0.8, 0.95), rng=0).data)
    with pytest.warns(ck.DataWarning, match="customary 9 is used"):
        found = ck.coexpression.modules(corr)
    assert (found.power, found.scan.reached, len(found.scan.table)) == (9, False, 15)


@pytest.mark.parametrize("size", [1, 2, 50])
def test_no_module_is_a_valid_result(size):
    found = ck.coexpression.modules(
        ck.correlate(ck.simulate.ar1(100, size, 0, rng=0).data), power=6
    )
    assert (found.n_communities, found.membership.shape, len(found.hubs())) == (0, (size, 0), 0)


def test_a_table_past_the_budget_is_refused_with_a_block_size_that_fits():
    corr = ck.correlate(ck.simulate.blocks(20, 1500, 10, within=0.8, rng=0).data)
    with ck.config(memory="12 MB"):
        with pytest.raises(MemoryError, match="block_size=900"):
            ck.coexpression.modules(corr, power=6)
        assert ck.coexpression.modules(corr, power=6, block_size=900).n_communities >= 9


def test_hubs_and_the_network_of_a_module():
    corr = ck.correlate(MADE.data)
    found = ck.coexpression.modules(corr, power=6)
    members = found.labels.index[found.labels == 2]
    expected = found.membership.loc[members, 2].nlargest(3)
    assert found.hubs(3).query("module == 2").membership.to_dict() == expected.to_dict()
    edges = found.network(2, 20).edges
    assert edges.iloc[:, :3].equals(ck.networks.top(corr.subset(members), 20).edges)
    np.testing.assert_allclose(edges.adjacency, edges.weight**6)


def test_modules_of_noise_are_left_grey_and_a_planted_one_is_kept():
    rng = np.random.default_rng(0)
    data = rng.standard_normal((15, 500))
    data[:, :40] += 1.6 * rng.standard_normal((15, 1))
    corr = ck.correlate(data)
    untested = ck.coexpression.modules(corr, power=6, min_size=15, alpha=None)
    found = ck.coexpression.modules(corr, power=6, min_size=15)
    planted = untested.labels[0]
    assert untested.n_communities > 5
    assert (untested.table.p <= 0.05).loc[lambda real: real].index.tolist() == [planted]
    np.testing.assert_array_equal(found.labels, untested.labels == planted)
    assert f"{untested.n_communities - 1} modules left grey" in repr(found)
    assert f"<td>{found.table.p[1]:.3g}</td>" in found._repr_html_()


def test_the_evidence_follows_from_the_tests_of_the_hub():
    data = ck.simulate.blocks(20, 60, 2, within=0.7, rng=0).data
    corr = ck.correlate(data, method="spearman")
    found = ck.coexpression.modules(corr, power=6, min_size=12)
    size, hub, r, p = found.table.loc[1]
    others = found.labels.index[found.labels == 1].drop(hub)
    levels = np.sort(corr.p_values().loc[hub, others])
    levels = 2 * levels[levels < 0.05]
    # The k-th smallest of 59 uniform values has a beta distribution.
    chances = [stats.beta.cdf(levels[k - 1], k, 60 - k) for k in range(4, len(levels) + 1)]
    assert size == len(others) + 1
    assert p == pytest.approx(60**2 * min(chances), rel=1e-6, abs=0)
    assert r == pytest.approx(data.corr("spearman").loc[hub, others].abs().median())


def test_undeclared_rows_are_refused_only_if_their_order_decides():
    series = ck.simulate.ar1(60, 400, 0.9, rng=0).data
    with pytest.raises(ValueError, match="time_series=True"):
        ck.coexpression.modules(ck.correlate(series), power=6, min_size=15)
    declared = ck.coexpression.modules(ck.correlate(series, time_series=True), power=6, min_size=15)
    assert declared.n_communities == 0

    made = ck.simulate.blocks(80, 100, 1, within=0.8, rng=0).data
    by_group = ck.correlate(made.add(np.repeat([0, 2.5], 40), axis=0))
    with pytest.raises(ValueError, match="time_series=False"):
        by_group.p_values()
    assert (ck.coexpression.modules(by_group, power=6).labels == 1).all()

"""Builders that choose among the pairs between groups, against brute force."""

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import corrkit as ck
from corrkit._engine import device, significance, source
from corrkit._engine.between import PairsBetween
from corrkit._engine.ranking import ranking_for
from corrkit._engine.strongest import top_pairs
from tests.networks.test_between import CORRECTED
from tests.support import quietly

N_VARIABLES = 41
DATA = ck.simulate.blocks(70, N_VARIABLES, 2, within=(0.1, 0.7), rng=0).data
OTHER = ck.simulate.blocks(70, N_VARIABLES, 5, within=0.8, rng=1).data
IN_TURN = pd.Series(["a"] * 5 + ["b"] * 23 + [None] * 4 + ["c"] * 6 + ["a"] * 3, DATA.columns)
LAYERS = {
    "in turn": IN_TURN,
    "mixed": pd.Series(np.random.default_rng(0).permutation(IN_TURN.to_numpy()), DATA.columns),
}


def with_undefined_pairs():
    data = DATA.assign(v2=1.0)
    data.iloc[:35, 0] = np.nan
    data.iloc[35:, 30:34] = np.nan
    return quietly(ck.correlate, np.exp(data))


MATRICES = {
    "pearson": lambda: quietly(ck.correlate, DATA.assign(v7=1.0)),
    "kendall": lambda: ck.correlate(DATA, method="kendall"),
    "holes": with_undefined_pairs,
    "difference": lambda: ck.difference(ck.correlate(DATA), ck.correlate(OTHER)),
    "canonical": lambda: ck.multiattribute.canonical({"x": DATA, "y": OTHER}),
}


@pytest.fixture(params=["one tile", "many tiles"])
def _tiles(request, monkeypatch):
    if request.param == "many tiles":
        monkeypatch.setattr(source, "LARGEST_TILE", 4)
        monkeypatch.setattr(significance, "FEW_PAIRS", 10)


def every_pair_between(corr, layers, correction="bh"):
    first, second = np.triu_indices(N_VARIABLES, 1)
    names = corr.variables
    table = pd.DataFrame({"source": names[first], "target": names[second]})
    table["weight"] = corr.to_numpy()[first, second]
    table["p"] = corr.p_values().to_numpy()[first, second]
    ends = pd.DataFrame({end: table[end].map(layers) for end in ("source", "target")})
    table = table[ends.nunique(axis=1) == 2].dropna()
    table["q"] = CORRECTED[correction](table.p.to_numpy())
    return table.sort_values("weight", key=abs, ascending=False, kind="stable")


def assert_edges(net, expected):
    assert len(expected) > 0
    found = net.edges[expected.columns]
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True), rtol=1e-9, atol=0)


@pytest.mark.usefixtures("_tiles")
@pytest.mark.parametrize("order", LAYERS)
@pytest.mark.parametrize("matrix", MATRICES)
def test_builders_between_layers_equal_brute_force(matrix, order):
    corr = MATRICES[matrix]()
    layers = LAYERS[order]
    for correction in CORRECTED:
        expected = every_pair_between(corr, layers, correction)
        options = {"correction": correction, "between": layers.iloc[::-1]}
        significant = quietly(ck.networks.significant, corr, **options)
        assert_edges(significant, expected[expected.q <= 0.05])
        assert_edges(ck.networks.top(corr, 30, **options), expected.head(30))
        reaching = expected[expected.weight.abs() >= 0.4]
        assert_edges(ck.networks.threshold(corr, 0.4, **options), reaching)


@pytest.mark.parametrize("order", LAYERS)
@pytest.mark.parametrize("most_returned", [0, 1])
def test_a_device_gives_the_same_edges(order, most_returned, monkeypatch):
    monkeypatch.setattr(device, "SIDE", 8)
    monkeypatch.setattr(device, "MOST_RETURNED", most_returned)
    monkeypatch.setattr(source, "LARGEST_TILE", 4)
    corr = ck.correlate(DATA)
    with ck.config(device=np):
        net = ck.networks.top(corr, 30, correction="bh", between=LAYERS[order])
    assert_edges(net, every_pair_between(corr, LAYERS[order]).head(30))


def test_a_cluster_gives_the_same_edges():
    corr = ck.correlate(DATA)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
        ck.config(client=client),
    ):
        net = ck.networks.top(corr, 30, correction="bh", between=LAYERS["mixed"])
    assert_edges(net, every_pair_between(corr, LAYERS["mixed"]).head(30))


def test_a_fraction_is_of_the_pairs_between_layers():
    net = ck.networks.top(ck.correlate(DATA), fraction=0.5, between=IN_TURN)
    assert net.n_edges == (8 * 23 + 8 * 6 + 23 * 6) // 2


class Counting(source.StoredMatrix):
    n_screened = 0

    def screen(self, rows, columns, out):
        self.n_screened += out.size
        super().screen(rows, columns, out)


@pytest.mark.parametrize("sizes", [(600, 10, 10), (10, 600, 10), (10, 10, 600)])
def test_the_pairs_within_a_large_layer_are_not_screened(sizes, monkeypatch):
    monkeypatch.setattr(source, "LARGEST_TILE", 16)
    matrix = Counting(np.corrcoef(np.random.default_rng(0).normal(size=(620, 10))))
    pairs = PairsBetween(matrix, 620, groups=np.repeat([0, 1, 2], sizes))
    with ck.config(n_jobs=1):
        top_pairs(pairs, ranking_for("absolute"), 5)
    # All pairs would be 16 times as many.
    assert pairs.count <= matrix.n_screened < 3 * pairs.count


def test_a_guessed_floor_comes_from_the_pairs_between_layers():
    groups = np.repeat([0, 1, 2, -1], [3000, 2000, 1000, 500])
    same_group = source.Reindexed(source.StoredMatrix(np.eye(4)), groups)
    sample = PairsBetween(same_group, len(groups), groups=groups).sample()
    assert sample.size > 0
    assert (sample == 0).all()


@pytest.mark.parametrize("suffix", [None, ".parquet", ".graphml", ".corrkit"])
def test_the_network_knows_its_family(suffix, tmp_path):
    corr = MATRICES["pearson"]()
    net = ck.networks.top(corr, fraction=1, correction="bh", between=IN_TURN)
    if suffix == ".corrkit":
        ck.save(net, tmp_path / "net.corrkit")
        assert ck.load(tmp_path / "net.corrkit") == net
    elif suffix:
        net.write(tmp_path / f"net{suffix}")
        net = ck.read_network(tmp_path / f"net{suffix}")
    assert "between 3 groups of pearson" in str(net.provenance)

    # One variable of the layer b is constant.
    possible = ck.measures.mixing(net, IN_TURN).possible
    assert possible.tolist() == [0, 8 * 22, 8 * 6, 0, 22 * 6, 0]
    other_groups = LAYERS["mixed"]
    mixing = ck.measures.mixing(net, other_groups)
    assert mixing.possible.equals(mixing.n_edges)

    for groups, named in [(IN_TURN, ("a", "c")), (other_groups, ()), (other_groups, ("b", "b"))]:
        edges = ck.networks.between(net, groups, *named).edges
        np.testing.assert_allclose(edges.q, CORRECTED["bh"](edges.p.to_numpy()))


def test_selecting_the_same_layers_again_changes_no_edge():
    net = ck.networks.significant(ck.correlate(DATA), between=IN_TURN)
    pd.testing.assert_frame_equal(ck.networks.between(net, IN_TURN).edges, net.edges)


def test_groups_that_give_no_family_are_refused():
    corr = ck.correlate(DATA)
    with pytest.raises(ValueError, match="at least two groups"):
        ck.networks.significant(corr, between=IN_TURN.where(IN_TURN == "a"))
    with pytest.raises(ValueError, match="Every variable must be in between"):
        ck.networks.significant(corr, between=IN_TURN.iloc[1:])
    with pytest.raises(ValueError, match="one table"):
        ck.networks.significant(ck.correlate(DATA, OTHER), between=IN_TURN)

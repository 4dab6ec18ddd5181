import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

import corrkit as ck
from tests.support import DATA

ma = ck.multiattribute


def tables_of(size, n=30, nodes=5):
    return {f"a{k}": ck.simulate.blocks(n, nodes, 1, within=0.3, rng=k).data for k in range(size)}


def node(tables, name):
    return pd.DataFrame({key: table[name] for key, table in tables.items()})


def by_angles(x, y):
    """The canonical correlations and Bartlett's p, from SciPy's angles between subspaces."""
    shared = x.notna().all(axis=1) & y.notna().all(axis=1)
    x, y = (linalg.orth(z[shared] - z[shared].mean(), 1e-9) for z in (x, y))
    roots, a, b = np.cos(linalg.subspace_angles(x, y)), x.shape[1], y.shape[1]
    statistic = -(len(x) - 1 - (a + b + 1) / 2) * np.log(1 - roots**2).sum()
    return roots.max(), stats.chi2.sf(statistic, a * b)


@pytest.mark.parametrize("flaw", [None, "holes", "collinear"])
@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_values_and_p_equal_an_independent_calculation(size, flaw):
    tables = tables_of(size)
    if flaw == "holes":
        tables["a0"].iloc[:3, 1] = tables["a0"].iloc[2:6, 3] = np.nan
    if flaw == "collinear":
        tables["copy"] = ck.simulate.ar1(30, 5, 0, rng=9).data.assign(
            v1=3 - 2 * tables["a0"].v1, v2=0.1
        )
    corr = pickle.loads(
        pickle.dumps(ma.canonical(tables, test="bartlett").subset(["v3", "v2", "v1", "v0"]))
    )
    p = corr.p_values()
    for a, b in [("v0", "v1"), ("v1", "v2"), ("v1", "v3"), ("v0", "v2")]:
        assert (corr[a, b], p.loc[a, b]) == pytest.approx(
            by_angles(node(tables, a), node(tables, b)), abs=1e-10
        )


def test_mixing_a_nodes_attributes_and_shuffling_labels_change_nothing():
    tables = tables_of(3)
    mixed = np.einsum(
        "pij,jnp->inp", np.random.default_rng(0).normal(size=(5, 3, 3)), [*tables.values()]
    )
    others = {
        k: pd.DataFrame(x * 1e3**k, columns=tables["a0"].columns) for k, x in enumerate(mixed)
    }
    others[1] = others[1].iloc[::-1, ::-1]
    np.testing.assert_allclose(ma.canonical(others), ma.canonical(tables), atol=1e-10)


def test_more_attributes_than_samples_support_is_an_error():
    with pytest.raises(ValueError, match="at least 12 samples"):
        ma.canonical(tables_of(5, n=10))
    tables = tables_of(2, n=12)
    tables["a0"].iloc[:4, 0] = tables["a0"].iloc[4:8, 1] = np.nan
    with pytest.warns(ck.DataWarning, match="'v0', 'v1'"):
        assert np.isnan(ma.canonical(tables)["v0", "v1"])


def test_methods_for_a_true_correlation_refuse_it():
    with pytest.raises(TypeError, match="CanonicalCorrelation"):
        ck.estimate.shrink(ma.canonical(tables_of(2)))


def test_the_nci60_networks_have_the_independently_counted_edges():
    tables = {k: ck.read_table(DATA / f"nci60/{k}s.csv") for k in ("gene", "protein")}
    nets = {
        k: ck.networks.significant(ck.correlate(table, test="textbook"))
        for k, table in tables.items()
    }
    corr = ma.canonical(tables, test="bartlett")
    found = ck.compare.overlap(
        nets | {"both": ck.networks.significant(corr.subset(corr.variables[::-1]))}
    )
    assert np.diag(found.shared).tolist() == [250, 512, 947]
    a, b = (set(map(frozenset, net.edges[["source", "target"]].values)) for net in nets.values())
    assert found.jaccard.loc["gene", "protein"] == len(a & b) / len(a | b)
    assert ck.compare.overlap(nets).unique.tolist() == [len(a - b), len(b - a)]


def test_weights_give_the_correlation_and_decide_the_classes():
    tables = tables_of(3, nodes=8)
    corr = ma.canonical(tables)
    found = ma.classify(corr, ck.networks.top(corr, 9))
    for _, edge in found.edges.iterrows():
        weights = [edge.filter(like=f"{end}_").to_numpy(float) for end in ("source", "target")]
        x, y = (
            stats.zscore(node(tables, edge[end])) @ w
            for end, w in zip(("source", "target"), weights, strict=True)
        )
        assert np.corrcoef(x, y)[0, 1] == pytest.approx(edge.weight)
        shares = np.square(weights).mean(axis=0)
        assert edge["class"] == (f"a{shares.argmax()}" if shares.max() >= 0.75 else "mixed")
    hub = found.edges.source[0]
    own = found.edges.query("source == @hub or target == @hub")["class"].value_counts(
        normalize=True
    )
    assert found.nodes.loc[hub, own.index].tolist() == own.tolist()

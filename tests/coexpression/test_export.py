import networkx as nx
import numpy as np
import pandas as pd
import pytest

import corrkit as ck
from corrkit.coexpression import _overlap

co = ck.coexpression
GENES = ck.simulate.blocks(60, 90, 3, within=(0.3, 0.9), rng=0).data.iloc[:, 8:85]
GENES = GENES.sample(frac=1, axis=1, random_state=0) * np.resize([1, 1, -1], 77)
CORR = ck.correlate(GENES)
FOUND = co.modules(CORR, preset="wgcna")


def overlaps():
    links = np.sign(GENES.corr()) * GENES.corr() ** 6 - np.eye(77)
    k = links.abs().sum().to_numpy()
    return (links @ links + links).abs() / (np.minimum.outer(k, k) + 1 - links.abs())


def test_a_module_has_its_largest_overlaps_among_all_the_genes(monkeypatch):
    monkeypatch.setattr(_overlap, "_LINKS_TILE", 16)
    members = FOUND.labels.index[FOUND.colors == "blue"]
    within = overlaps().loc[members, members].to_numpy()
    edges = FOUND.network("blue", 40, by="overlap").edges
    np.testing.assert_allclose(edges.weight, np.sort(np.triu(within, 1), axis=None)[::-1][:40])


def test_the_file_has_each_genes_attributes_and_no_isolated_node(tmp_path):
    symbols = pd.Series(GENES.columns.str.upper(), GENES.columns)[::2]
    layers = {gene: "rna" if gene < "v5" else "protein" for gene in GENES}
    path = tmp_path / "modules.graphml"
    FOUND.write(path, modules=["turquoise", 3], n_edges=25, symbols=symbols, layers=layers)

    graph = nx.read_graphml(path)
    assert graph.number_of_edges() == 50
    assert not list(nx.isolates(graph))
    for gene, node in graph.nodes(data=True):
        module = FOUND.labels[gene]
        assert node["symbol"] == symbols.get(gene, gene)
        assert (node["module"], node["layer"]) == (module, layers[gene])
        assert node["module_name"] == {1: "turquoise", 3: "brown"}[module]
        assert node["module_color"] == {1: "#40E0D0", 3: "#A52A2A"}[module]
        assert node["membership"] == pytest.approx(GENES[gene].corr(FOUND.eigengenes[module]))
    expected = overlaps()
    for source, target, edge in graph.edges(data=True):
        assert edge["weight"] == pytest.approx(expected.loc[source, target])
        assert edge["correlation"] == pytest.approx(GENES[source].corr(GENES[target]))


def test_a_table_of_edges_gets_a_table_of_nodes(tmp_path):
    FOUND.write(tmp_path / "modules.csv", n_edges=5)
    edges = ck.read_network(tmp_path / "modules.csv").edges
    nodes = pd.read_csv(tmp_path / "modules.nodes.csv", index_col="id")
    assert set(nodes.index) == {*edges.source, *edges.target}
    assert edges.source.map(nodes.module).value_counts().to_dict() == {1: 5, 2: 5, 3: 5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modules": "grey"}, "must be one of"),
        ({"modules": 4}, "from 1 to 3"),
        ({"modules": []}, "at least one"),
        ({"symbols": {"TP53": "p53"}}, "labelled by the genes"),
    ],
)
def test_a_bad_export_writes_nothing(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        FOUND.write(tmp_path / "modules.graphml", **options)
    assert not list(tmp_path.iterdir())

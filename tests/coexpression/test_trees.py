"""The figures of samples and of eigengenes, and the colours of modules."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

import corrkit as ck

co = ck.coexpression
MADE = ck.simulate.blocks(40, 120, 30, within=0.7, rng=0)
GENES = MADE.data.rename(index="mouse {}".format)
CORR = ck.correlate(GENES)


def new_axes():
    return Figure().subplots()


def heights(ax):
    return np.array(ax.collections[0].get_segments())[:, 1, 1]


def texts(labels):
    return [label.get_text() for label in labels]


def test_the_sample_tree_scales_up_for_holes_and_puts_each_trait_under_its_sample():
    data = GENES.mask(np.random.default_rng(0).random(GENES.shape) < 0.1)
    values = data.to_numpy()
    mean_squares = np.nanmean((values[:, None] - values) ** 2, axis=2)
    tree = hierarchy.linkage(np.sqrt(120 * mean_squares[np.triu_indices(40, 1)]), "average")
    age = pd.Series(np.arange(40.0), GENES.index, name="age")

    ax = ck.plot.sample_tree(data, traits=age.iloc[:0:-1], ax=new_axes())
    np.testing.assert_allclose(heights(ax), tree[:, 2])
    names = texts(ax.get_xticklabels())
    assert names == GENES.index[hierarchy.leaves_list(tree)].tolist()
    assert texts(ax.get_yticklabels(minor=True)) == ["age"]
    for name, pixel in zip(names, ax.images[0].get_array()[0], strict=True):
        expected = "#c8c8c8" if name == "mouse 0" else colormaps["Reds"]((age[name] - 1) / 38)
        assert to_hex(pixel) == to_hex(expected)


@pytest.mark.parametrize(
    ("data", "traits", "message"),
    [
        (GENES[:1], None, "from 2 to"),
        (GENES.mul(np.append(np.nan, np.ones(39)), axis=0), None, "share none with 'mouse 0'"),
        (GENES, pd.Series(range(40)), "labelled by the samples"),
    ],
)
def test_a_sample_tree_that_cannot_be_drawn_says_why(data, traits, message):
    with pytest.raises(ValueError, match=message):
        ck.plot.sample_tree(data, traits=traits, ax=new_axes())


def test_the_eigengene_network_has_the_correlations_in_the_order_of_its_tree():
    found = co.from_labels(CORR, MADE.groups.rank(method="dense").astype(int))
    r = found.eigengenes.corr()
    tree = hierarchy.linkage(1 - r.to_numpy()[np.triu_indices(30, 1)], "average")

    tree_panel, map_panel = ck.plot.eigengene_network(found, ax=new_axes()).child_axes
    np.testing.assert_allclose(heights(tree_panel), tree[:, 2])
    order = [int(name) for name in texts(tree_panel.get_xticklabels())]
    assert order == (hierarchy.leaves_list(tree) + 1).tolist()
    assert texts(map_panel.get_yticklabels()) == list(map(str, order))
    np.testing.assert_allclose(map_panel.images[0].get_array(), r.loc[order, order], atol=1e-12)
    assert len(np.unique(tree_panel.images[0].get_array()[0], axis=0)) == 30


def test_a_module_that_is_named_for_a_colour_is_drawn_in_it():
    genes = ck.simulate.blocks(60, 90, 3, within=0.7, rng=0).data
    ax = co.modules(ck.correlate(genes), preset="wgcna").plot(ax=new_axes())
    assert texts(ax.get_yticklabels(minor=True)) == ["Module", "turquoise", "blue", "brown"]
    rows = np.asarray(ax.images[0].get_array())[2:]
    colours = [{to_hex(pixel) for pixel in row} - {"#ffffff"} for row in rows]
    assert colours == [{to_hex(name)} for name in ("turquoise", "blue", "brown")]

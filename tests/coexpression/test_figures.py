"""What the figures draw and the displays say, against the numbers behind them."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import corrkit as ck

co = ck.coexpression
GENES = ck.simulate.blocks(60, 90, 3, within=(0.3, 0.9), rng=0).data.iloc[:, 8:85]
GENES = GENES.join(ck.simulate.ar1(60, 15, 0, rng=1).data.add_prefix("noise "))
CORR = ck.correlate(GENES)


def new_axes():
    return Figure().subplots()


@pytest.mark.parametrize("target", [0.3, 0.999])
def test_the_scan_draws_each_fit_the_target_and_the_power_that_it_names(target):
    scan = co.scan_powers(CORR, powers=[1, 3, 8, 14, 20], target=target)
    table = scan.table
    ax = scan.plot(ax=new_axes())
    fits, power_line, target_line = ax.child_axes[0].lines
    np.testing.assert_array_equal(fits.get_xydata(), table.fit.reset_index())
    assert list(target_line.get_ydata()) == [target, target]

    sizes = GENES.corr().abs().to_numpy()
    connectivities = [(power, (sizes**power).sum(axis=1).mean() - 1) for power in table.index]
    np.testing.assert_allclose(ax.child_axes[1].lines[0].get_xydata(), connectivities)

    if target == 0.3:
        power = table.index[table.fit > 0.3][0]
        label = f"Chosen power, {power}"
        sentence = f"power {power} is the lowest with a fit above 0.3"
    else:
        power = 6
        label = "Customary power, 6"
        sentence = "no power has a fit above 0.999, so the customary 6 is used"
    assert (list(power_line.get_xdata()), power_line.get_label()) == ([power, power], label)
    assert repr(scan) == f"<PowerScan: {sentence}>"


@pytest.mark.parametrize(("n_samples", "power"), [(19, 9), (20, 8), (30, 7), (39, 7), (40, 6)])
def test_the_customary_power_falls_with_the_samples_and_doubles_for_signed_links(n_samples, power):
    corr = ck.correlate(GENES[:n_samples])
    assert co.scan_powers(corr, target=1).power == power
    assert co.scan_powers(corr, target=1, adjacency="signed").power == 2 * power


@pytest.mark.parametrize(("block_size", "block"), [(None, 0), (60, 1)])
def test_the_dendrogram_is_scipys_with_each_gene_over_its_module(block_size, block):
    found = co.modules(CORR, power=6, min_size=10, block_size=block_size)
    genes = GENES.columns[found.trees[block].genes]
    distances = squareform(1 - co.overlap(CORR.subset(genes), 6), checks=False)
    expected = hierarchy.dendrogram(hierarchy.linkage(distances, "average"), no_plot=True)
    ax = found.plot(block=block, ax=new_axes())

    # SciPy puts its leaves at 5, 15, 25, ..., and draws them down to 0.
    brackets = np.array(ax.collections[0].get_segments())
    by_height = np.argsort(np.array(expected["dcoord"])[:, 1])
    x = (np.array(expected["icoord"])[by_height] - 5) / 10
    y = np.array(expected["dcoord"])[by_height]
    y = np.where(y == 0, y[:, [1]] - 0.03 * np.ptp(y[:, 1]), y)
    # The modules' overlaps are multiplied in float32.
    np.testing.assert_allclose(brackets, np.stack([x, y], axis=2), rtol=1e-6)

    # Read the strip as a user does: at the height of each row's name.
    labels = found.labels[genes[expected["leaves"]]].to_numpy()
    (strip,) = ax.images
    pixels = np.asarray(strip.get_array())
    left, right, bottom, top = strip.get_extent()
    assert (left, right) == (-0.5, len(genes) - 0.5)
    assert top < brackets[..., 1].min()
    rows = {
        name.get_text(): pixels[int((top - height) / (top - bottom) * len(pixels))]
        for name, height in zip(
            ax.get_yticklabels(minor=True), ax.get_yticks(minor=True), strict=True
        )
    }
    together = rows.pop("Module")
    np.testing.assert_array_equal(np.ptp(together, axis=1) == 0, labels == 0)
    assert len(np.unique(together, axis=0)) == len(set(labels))
    assert set(map(int, rows)) == set(labels) - {0}
    for name, row in rows.items():
        np.testing.assert_array_equal((row < 1).any(axis=1), labels == int(name))
    assert ax.get_xlabel().startswith(f"{len(genes)} genes")


def test_each_cell_of_the_heat_map_has_its_correlation_and_a_star_by_q():
    found = co.modules(CORR, power=6, min_size=10)
    traits = pd.DataFrame({"weight": -GENES.v10, "age": GENES.v50, "dose": GENES["noise v0"]})
    result = co.traits(found, traits)
    table = result.table.set_index(["module", "trait"])
    # This level lies between one cell's p and its q.
    alpha = table[["p", "q"]].iloc[3].mean()
    assert (table.p <= alpha).sum() > (table.q <= alpha).sum() > 0

    ax = result.plot(alpha=alpha, ax=new_axes())
    names = [label.get_text() for label in ax.get_xticklabels()]
    modules = [int(label.get_text()) for label in ax.get_yticklabels()]
    assert (names, modules, len(ax.texts)) == (["weight", "age", "dose"], [1, 2, 3], 18)
    assert ax.images[0].get_clim() == (-1, 1)
    for text, under in zip(ax.texts[::2], ax.texts[1::2], strict=True):
        column, row = text.get_position()
        assert under.get_position() == pytest.approx((column, row), abs=0.1)
        q = table.q[modules[row], names[column]]
        assert float(under.get_text().strip("()")) == float(f"{q:.{2 if q >= 0.001 else 1}g}")
        r = found.eigengenes[modules[row]].corr(traits[names[column]])
        star = "*" if table.q[modules[row], names[column]] <= alpha else ""
        assert text.get_text() == f"{r:.2f}{star}"
        assert ax.images[0].get_array()[row, column] == pytest.approx(r)


def test_the_display_of_traits_counts_the_discoveries_after_correction():
    found = co.modules(CORR, power=6, min_size=10)
    result = co.traits(found, GENES.filter(like="noise").assign(real=GENES.v10))
    n_significant = (result.table.q <= 0.05).sum()
    assert (result.table.p <= 0.05).sum() > n_significant > 0
    assert repr(result) == f"<ModuleTraits: 3 modules × 16 traits; {n_significant} with q ≤ 0.05>"

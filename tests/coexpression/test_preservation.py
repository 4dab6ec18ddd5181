"""Module preservation, against R's WGCNA and planted truth, and its figure."""

from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

import corrkit as ck
from corrkit.coexpression._preservation_statistics import (
    CONNECTIVITY_STATISTICS,
    DENSITY_STATISTICS,
    Cohort,
    compared,
)
from tests.support import DATA, quietly

MADE = ck.simulate.blocks(160, 200, 5, within=(0.4, 0.9), rng=0)
FOUND = ck.coexpression.modules(ck.correlate(MADE.data[:80]), power=6)
STATISTICS = [*DENSITY_STATISTICS, *CONNECTIVITY_STATISTICS]


def from_r(name):
    return pd.read_csv(Path(__file__).parent / "expected" / f"{name}.csv")


@cache
def leukemia():
    return ck.read_table(DATA / "leukemia/expression.csv.gz").iloc[:, ::18]


def halves(data, method="pearson"):
    return [
        quietly(ck.correlate, data[start::2], method=method, time_series=False) for start in (0, 1)
    ]


def observed_in_r(setting):
    table = from_r("preservation_observed").set_index(["setting", "module"])
    return table.loc[setting, STATISTICS]


def observed(data, adjacency="unsigned", method="pearson"):
    """Give the statistics of R's modules, from one half of the patients to the other."""
    labels = from_r("labels")["unsigned"]
    first, second = (Cohort(corr, data.columns, adjacency) for corr in halves(data, method))
    rows = []
    for module in range(1, labels.max() + 1):
        members = np.flatnonzero(labels == module)
        rows.append(compared(first.profile(members), second.profile(members)))
    return pd.DataFrame(rows, columns=STATISTICS)


@cache
def leukemia_table():
    """Test R's modules as R did, with only the grey genes more than `max_size`."""
    labels = from_r("labels")["unsigned"]
    first, second = halves(leukemia())
    found = ck.coexpression.from_labels(first, labels.set_axis(first.variables))
    largest = int((labels == 1).sum())
    return ck.coexpression.preservation(found, second, n_draws=299, max_size=largest, rng=0)


@pytest.mark.parametrize("adjacency", ["unsigned", "signed", "hybrid"])
def test_the_statistics_equal_r_for_each_kind_of_link(adjacency):
    np.testing.assert_allclose(observed(leukemia(), adjacency), observed_in_r(adjacency), rtol=1e-9)


@pytest.mark.parametrize(("method", "tolerance"), [("bicor", 1e-9), ("spearman", 1e-4)])
def test_the_statistics_equal_r_for_each_kind_of_correlation(method, tolerance):
    # Rounding decides which of Spearman's equal correlations tie when they are ranked in turn.
    ours = observed(leukemia(), method=method)
    np.testing.assert_allclose(ours, observed_in_r(method), atol=tolerance)


def test_the_statistics_equal_r_with_holes():
    is_hole = np.arange(leukemia().size).reshape(leukemia().shape, order="F") % 97 == 0
    ours = observed(leukemia().mask(is_hole))
    np.testing.assert_allclose(ours, observed_in_r("holes"), rtol=1e-9)


@pytest.mark.parametrize("score", ["z_density", "z_connectivity", "z_summary"])
def test_z_scores_are_within_the_permutation_noise_of_r(score):
    expected = from_r("preservation_z").groupby("module")[score].mean()
    ours = leukemia_table()[score]
    # A standard deviation from R's 150 draws is uncertain by 6%, and one from our 299 by 4%.
    np.testing.assert_allclose(ours, expected, rtol=0.2)
    assert (ours / expected).mean() == pytest.approx(1, abs=0.05)


def test_the_median_rank_is_that_of_the_statistics_of_r():
    statistics = observed_in_r("unsigned").to_numpy()
    n_better = (statistics[None] > statistics[:, None]).sum(axis=1)
    assert leukemia_table().median_rank.tolist() == np.median(n_better + 1, axis=1).tolist()


def test_a_module_that_is_scrambled_in_the_second_cohort_is_not_preserved():
    second, lost = MADE.data[80:].copy(), FOUND.labels.index[FOUND.labels == 3]
    second[lost] = np.random.default_rng(0).permuted(second[lost], axis=0)
    table = ck.coexpression.preservation(
        FOUND, ck.correlate(second.iloc[:, ::-1]), n_draws=99, rng=0
    )
    assert (table.drop(3).z_summary > 10).all()
    assert (table.drop(3).p == 0.01).all()
    assert table.z_summary[3] < 2
    assert table.median_rank[3] == 5


def test_random_sets_come_from_all_genes_whatever_their_order_and_max_size():
    noise = ck.simulate.ar1(160, 400, 0, rng=1).data.add_prefix("noise ")
    data = MADE.data.iloc[:, :40].join(noise)

    def z_density(genes, max_size):
        found = ck.coexpression.modules(ck.correlate(genes[:80]), power=6)
        second = ck.correlate(genes[80:])
        return ck.coexpression.preservation(found, second, max_size=max_size, rng=0).z_density[1]

    expected = z_density(data, 1000)
    assert z_density(data, 40) == pytest.approx(expected, rel=0.3)
    assert z_density(data.iloc[:, ::-1], 40) == pytest.approx(expected, rel=0.3)


def test_a_sample_that_a_whole_module_lacks_is_no_part_of_its_profile():
    second = MADE.data[80:].copy()
    members = np.flatnonzero(FOUND.labels == 1)
    second.iloc[0, members] = np.nan
    profiles = [
        Cohort(ck.correlate(rows), second.columns, "unsigned").profile(members)
        for rows in (second, second[1:])
    ]
    np.testing.assert_allclose(*(np.abs(profile.membership) for profile in profiles))
    np.testing.assert_allclose(*(profile.correlations for profile in profiles))


def test_a_module_without_shared_genes_has_no_scores_and_takes_no_rank():
    second = ck.correlate(MADE.data.loc[80:, FOUND.labels != 2])
    with pytest.warns(UserWarning, match="Left out"), pytest.warns(UserWarning, match="NaN: 2"):
        table = ck.coexpression.preservation(FOUND, second, n_draws=10, rng=0)
    released = ["size", "z_density", "z_connectivity", "z_summary", "p", "q"]
    assert table.columns.tolist() == [*released, "median_rank"]
    assert table.loc[2].dropna().to_dict() == {"size": 0}
    assert table.median_rank.drop(2).between(1, 4).all()


def drawn(table, inches=(10, 4.4), layout=None):
    ax = Figure(inches, layout=layout).subplots()
    assert ck.plot.preservation(table, ax=ax) is ax
    ax.figure.draw_without_rendering()
    return ax.child_axes


def test_the_figure_draws_and_names_each_tested_module_in_both_panels():
    table = leukemia_table().copy()
    table.loc[4, ["z_summary", "median_rank"]] = np.nan
    tested = table.drop(4)
    rank_panel, z_panel = drawn(table)

    for panel, column in [(rank_panel, "median_rank"), (z_panel, "z_summary")]:
        points = tested[["size", column]].to_numpy()
        np.testing.assert_allclose(panel.collections[0].get_offsets(), points)
        assert [text.get_text() for text in panel.texts] == [str(name) for name in tested.index]
        np.testing.assert_allclose([text.xy for text in panel.texts], points)
        assert all(panel.bbox.contains(*point) for point in panel.transData.transform(points))
    assert rank_panel.yaxis_inverted()
    assert [line.get_ydata()[0] for line in z_panel.lines] == [2, 10]


def test_both_cutoffs_are_in_view_when_no_module_reaches_them():
    _, z_panel = drawn(leukemia_table().assign(z_summary=-1.0))
    low, high = z_panel.get_ylim()
    assert low < -1
    assert high > 10


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_names_of_modules_at_one_point_do_not_overlap(layout):
    names = ["turquoise", "blue", "$a_1$", "yellow", "green"]
    table = pd.DataFrame({"size": 50, "median_rank": 3.0, "z_summary": 12.0}, names)
    for panel in drawn(table, layout=layout):
        assert [text.get_text() for text in panel.texts] == names
        # An annotation's own extent would include its line to the point.
        boxes = [Text.get_window_extent(text) for text in panel.texts]
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_a_module_keeps_its_colour_when_others_are_left_out():
    def colours(table):
        return drawn(table)[0].collections[0].get_facecolors()

    table = leukemia_table()
    np.testing.assert_array_equal(colours(table.loc[[5, 2]]), colours(table)[[4, 1]])


def test_modules_that_are_named_for_colours_are_drawn_by_name_and_in_those_colours():
    names = ["blue", "red", "yellow", "black", "cyan"]
    labels = FOUND.labels.map(dict(enumerate(["grey", *names])))
    found = ck.coexpression.from_labels(FOUND.corr, labels)
    table = ck.coexpression.preservation(found, ck.correlate(MADE.data[80:]), n_draws=10, rng=0)
    assert table.set_index("module_name")["size"].to_dict() == {
        name: (labels == name).sum() for name in names
    }
    for panel in drawn(table):
        assert [text.get_text() for text in panel.texts] == table.module_name.tolist()
        colours = panel.collections[0].get_facecolors()
        assert list(map(to_hex, colours)) == list(map(to_hex, table.module_name))


def test_the_figure_refuses_other_tables():
    with pytest.raises(TypeError, match=r"ck\.coexpression\.preservation; got a Modules"):
        ck.plot.preservation(FOUND)
    with pytest.raises(ValueError, match=r"without .*median_rank"):
        ck.plot.preservation(leukemia_table().drop(columns="median_rank"))
    with pytest.raises(ValueError, match="nothing to draw"):
        ck.plot.preservation(leukemia_table().assign(z_summary=np.nan))

"""The difference of two groups' canonical correlations."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

import corrkit as ck
from corrkit.multiattribute import _changes, _regrouping
from corrkit.multiattribute._roots import Roots, cross_products
from tests.networks.test_between import CORRECTED
from tests.support import quietly

canonical = ck.multiattribute.canonical


def layers(n_samples, rng, *, link=0.0, n_nodes=8, n_attributes=2, skewed=False):
    """Give unrelated nodes, but for a link from the first attribute of 0 to the last one of 1."""
    values = np.random.default_rng(rng).normal(size=(n_attributes, n_samples, n_nodes))
    values[-1, :, 1] += link * values[0, :, 0]
    if skewed:
        values = np.exp(values / 2)
    return {f"layer {k}": pd.DataFrame(table) for k, table in enumerate(values)}


def first_root(x, y):
    """The cosine of the least principal angle, on the complete rows."""
    complete = ~np.isnan(np.hstack([x, y])).any(axis=1)
    x, y = (part[complete] - part[complete].mean(axis=0) for part in (x, y))
    return linalg.svdvals(linalg.orth(x, 1e-9).T @ linalg.orth(y, 1e-9))[0]


def node(tables, name):
    return np.column_stack([table[name] for table in tables.values()])


@pytest.mark.parametrize("skewed", [False, True])
def test_a_planted_change_is_the_only_edge(skewed):
    a = layers(90, 0, link=2.5, skewed=skewed)
    b = layers(150, 1, skewed=skewed)
    edges = ck.networks.significant(ck.difference(canonical(a), canonical(b))).edges
    assert edges[["source", "target"]].to_numpy().tolist() == [[0, 1]]
    r_a, r_b = (first_root(node(group, 0), node(group, 1)) for group in (a, b))
    np.testing.assert_allclose(edges[["weight", "r_a", "r_b"]], [[r_a - r_b, r_a, r_b]])


@pytest.mark.parametrize("correction", CORRECTED)
def test_significant_equals_correcting_every_p_value(correction):
    a = layers(60, 0, link=4, skewed=True)
    a["layer 0"].iloc[:5, 2] = np.nan
    a["layer 1"][3] = 1.0
    for table in a.values():
        table[4] = 0.0
    change = ck.difference(quietly(canonical, a), canonical(layers(90, 1, skewed=True)))
    p = change.p_values().to_numpy()[np.triu_indices(8, 1)]
    assert np.isnan(p).sum() == 7
    q = np.sort(CORRECTED[correction](p[~np.isnan(p)]))
    edges = ck.networks.significant(change, 0.5, correction=correction).edges
    assert len(edges) > 0
    np.testing.assert_allclose(np.sort(edges.q), q[q <= 0.5])


def test_with_one_attribute_and_equal_groups_it_is_fishers_test_of_the_sizes():
    a, b = (layers(50, seed, link=seed, n_attributes=1) for seed in (0, 1))
    z_a, z_b = (np.arctanh(abs(one["layer 0"].corr().loc[0, 1])) for one in (a, b))
    expected = 2 * stats.norm.sf(abs(z_a - z_b) / np.sqrt(2 / 47))
    p = ck.difference(canonical(a), canonical(b), test="fisher").p_values().loc[0, 1]
    assert p == pytest.approx(expected)


def test_the_bias_of_a_small_group_is_no_change():
    a, b = (canonical(layers(n, n, n_nodes=40, n_attributes=4)) for n in (25, 1000))
    z_a, z_b = (np.arctanh(corr.to_numpy()[np.triu_indices(40, 1)]) for corr in (a, b))
    by_fisher = 2 * stats.norm.sf(np.abs(z_a - z_b) / np.sqrt(1 / 22 + 1 / 997))
    assert np.mean(by_fisher < 0.01) > 0.5
    assert ck.networks.significant(ck.difference(a, b), 0.01, correction="none").n_edges <= 8


def test_outliers_that_fall_in_one_group_are_no_change():
    a, b = (layers(30, seed, link=6) for seed in (0, 1))
    b["layer 1"].iloc[:3, 1] += 300
    loose = ck.difference(canonical(a), canonical(b), test="fisher")
    assert loose.p_values().loc[0, 1] < 1e-8
    assert ck.difference(canonical(a), canonical(b)).p_values().loc[0, 1] > 0.05


def test_p_ignores_the_order_of_nodes_and_attributes_and_the_means_of_a_group():
    a, b = (layers(n, n, link=n / 20, skewed=True) for n in (40, 70))
    expected = ck.difference(canonical(a), canonical(b)).p_values()
    assert expected.min(axis=None) < 0.1
    other = {name: b[name].iloc[:, ::-1] - 50 for name in reversed(b)}
    change = ck.difference(canonical(a), canonical(other))
    pd.testing.assert_frame_equal(change.p_values(), expected, rtol=1e-6)
    part = change.subset([5, 1, 0]).p_values()
    pd.testing.assert_frame_equal(part, expected.loc[[5, 1, 0], [5, 1, 0]], rtol=1e-6)


def test_a_change_is_found_between_groups_in_different_units():
    a = canonical(layers(90, 0, link=2.5, skewed=True))
    b = layers(150, 1, skewed=True)
    in_other_units = {"layer 0": 1000 * b["layer 0"], "layer 1": b["layer 1"] / 1000}
    p = [ck.difference(a, canonical(one)).p_values().loc[0, 1] for one in (b, in_other_units)]
    assert np.log(p[1]) == pytest.approx(np.log(p[0]), rel=0.1)


def awkward_pair(n_attributes):
    """Give two nodes with holes, and with an attribute that varies in one sample alone."""
    values = np.random.default_rng(0).normal(size=(n_attributes, 2, 30))
    values[0, 0] = np.arange(30) == 4
    values[1, 1, [7, 20]] = np.nan
    return values


@pytest.mark.parametrize("n_attributes", [2, 3])
def test_left_out_roots_equal_fitting_again(n_attributes):
    values = awkward_pair(n_attributes)
    x, y, shared = Roots(values).whitened(np.array([0]), np.array([1]))
    found = _changes._left_out_roots(x.basis, y.basis, cross_products(x, y), shared.sum(axis=1))
    expected = [first_root(*np.delete(values, k, 2).transpose(1, 2, 0)) for k in range(30)]
    np.testing.assert_allclose(found[shared], np.array(expected)[shared[0]])


@pytest.mark.parametrize("n_attributes", [2, 3])
def test_regrouped_differences_equal_fitting_again(n_attributes):
    values = awkward_pair(n_attributes)
    in_a = np.random.default_rng(1).permuted(np.tile(np.arange(30) < 13, (6, 1)), axis=1)
    really_in_a = np.arange(30) < 13
    terms = _regrouping._terms(values.transpose(1, 0, 2).reshape(1, -1, 30), really_in_a)
    table = pd.DataFrame(values.transpose(2, 1, 0).reshape(30, -1))

    def z(rows):
        own = table[rows].dropna()
        centred = own - own.groupby(really_in_a[own.index]).transform("mean")
        return np.arctanh(first_root(*np.hsplit(centred.to_numpy(), 2)))

    expected = [[z(rows) - z(~rows) for rows in in_a]]
    np.testing.assert_allclose(_regrouping._differences(terms, in_a.astype(float)), expected)


def test_a_saved_subset_keeps_its_test(tmp_path):
    change = ck.difference(*(canonical(layers(n, n, skewed=True)) for n in (40, 70)))
    change = change.subset([3, 0, 1])
    ck.save(change, tmp_path / "change.corrkit")
    again = ck.load(tmp_path / "change.corrkit")
    assert isinstance(again, ck.multiattribute.CanonicalDifference)
    pd.testing.assert_frame_equal(again.p_values(), change.p_values())


def test_a_perfect_pair_has_no_test():
    a = layers(40, 0)
    a["layer 1"][5] = a["layer 0"][2]
    with pytest.warns(UserWarning, match=r"In corr_a, .* is 1 for pairs such as \(2, 5\)"):
        p = ck.difference(canonical(a), canonical(layers(40, 1))).p_values()
    assert np.isnan(p.loc[2, 5])


def test_what_cannot_be_compared_is_refused():
    tables = layers(40, 0)
    corr = canonical(tables)
    with pytest.raises(ValueError, match="same attributes"):
        ck.difference(corr, canonical(layers(40, 1, n_attributes=3)))
    with pytest.raises(ValueError, match="independent groups"):
        ck.difference(corr, corr, paired=True)
    combined = ck.multiattribute.combined(tables)
    for pair in [(combined, combined), (corr, ck.correlate(tables["layer 0"]))]:
        with pytest.raises(TypeError, match=r"ck\.multiattribute\.canonical"):
            ck.difference(*pair)


def test_too_few_samples_for_the_covariates_are_named():
    rng = np.random.default_rng(0)
    corrs = []
    for _ in "ab":
        covariates = rng.standard_normal((14, 7))
        tables = {
            k: ck.prepare.regress_out(rng.standard_normal((14, 4)), covariates) for k in "xyz"
        }
        corrs.append(ck.multiattribute.canonical(tables))
    with pytest.warns(ck.DataWarning, match="too few samples for their attributes"):
        assert ck.difference(*corrs).p_values().isna().all(axis=None)

"""Resampling the samples behind nodes that have several attributes."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import corrkit as ck
from corrkit.stability._samples import Samples
from tests.multiattribute.test_difference import canonical, layers

ESTIMATES = {
    "canonical": canonical,
    "permutation": partial(canonical, test="permutation", n_draws=99, rng=0),
    "combined": partial(ck.multiattribute.combined, how="min"),
}


@pytest.mark.parametrize("n_picked", [30, 60])
@pytest.mark.parametrize("name", ESTIMATES)
def test_a_resample_equals_the_estimate_of_those_rows_of_every_table(name, n_picked):
    tables = layers(60, 0, link=1)
    tables["layer 0"].iloc[:4, 1] = np.nan
    picked = np.random.default_rng(0).integers(60, size=n_picked)
    found = Samples(ESTIMATES[name](tables).subset([5, 1, 0]), None).on_some(picked)
    drawn = {
        key: table.iloc[picked, [5, 1, 0]].reset_index(drop=True) for key, table in tables.items()
    }
    expected = ESTIMATES[name](drawn)
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
    pd.testing.assert_frame_equal(found.p_values(), expected.p_values())


def test_covariates_are_fitted_again_on_a_resample():
    tables = layers(60, 0)
    covariates = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 3)))

    def adjusted(rows):
        own = covariates.iloc[rows]
        return canonical({k: ck.prepare.regress_out(t.iloc[rows], own) for k, t in tables.items()})

    found = Samples(adjusted(np.arange(60)), None).on_some(np.arange(40))
    pd.testing.assert_frame_equal(found.p_values(), adjusted(np.arange(40)).p_values())


def test_a_planted_edge_is_stable_and_its_range_holds_the_truth():
    corr = canonical(layers(100, 0, link=1))
    found = ck.stability.bootstrap(corr, ck.networks.significant, n_draws=60, rng=0)
    edges = found.network().edges
    assert edges[["source", "target"]].to_numpy().tolist() == [[0, 1]]
    assert 0.4 < edges.low[0] < np.sqrt(0.5) < edges.high[0] < 0.9


def test_ranges_allow_for_the_bias_which_plain_percentiles_double():
    corr = canonical(layers(60, 0, n_nodes=12))

    def ranges(test):
        def values(one):
            return pd.Series(one.to_numpy()[np.triu_indices(12, 1)])

        return ck.stability.bootstrap(corr, values, n_draws=100, test=test, rng=0).table

    assert (ranges("textbook").low > 0).all()
    assert np.mean(ranges("auto").low <= 0) >= 0.9


def test_whole_subjects_are_drawn():
    people = np.repeat(np.arange(20), 3)
    subjects = pd.Index([f"person {number}" for number in people])
    tables = {name: table.iloc[people].set_axis(subjects) for name, table in layers(20, 0).items()}
    tables["layer 0"] += np.random.default_rng(1).normal(scale=0.2, size=(60, 8))
    corr = canonical(tables)
    with pytest.raises(ValueError, match="one row for each subject"):
        ck.stability.bootstrap(corr, lambda c: c[0, 1])

    def n_split_subjects(one):
        _, repeats = np.unique(one.estimate.measurements[1, 0], return_counts=True)
        return np.count_nonzero(repeats % 3)

    found = ck.stability.bootstrap(corr, n_split_subjects, groups=subjects, n_draws=20, rng=0)
    assert (found.draws == 0).all(axis=None)


def test_two_groups_are_resampled_for_their_difference():
    groups = [canonical(layers(80, 0, link=3)), canonical(layers(120, 1))]
    found = ck.stability.bootstrap(
        groups, lambda both: ck.networks.top(ck.difference(*both), 1), n_draws=40, rng=0
    )
    assert found.edges.frequency.tolist() == [1.0]
    assert found.edges.low[0] < np.sqrt(0.9) < found.edges.high[0]


def strengths(corr):
    return pd.Series(corr.to_numpy().sum(axis=0))


def test_hubs_are_stable_and_nodes_that_only_differ_in_rank_are_not():
    def coefficient(tables):
        found = ck.stability.case_dropping(
            canonical(tables), strengths, shares=[0.25], n_draws=39, rng=0
        )
        return found.coefficient.iloc[0]

    tables = layers(150, 0, n_nodes=20)
    factor = np.random.default_rng(1).normal(size=(150, 1))
    assert coefficient({k: t + np.linspace(0, 1.5, 20) * factor for k, t in tables.items()}) == 0.25

    # Nodes of rank 1 have smaller chance correlations in both halves, though nothing is related.
    tables["layer 1"].iloc[:, :10] = 2 * tables["layer 0"].iloc[:, :10]
    assert coefficient(tables) == 0


def test_null_models_refuse_several_attributes():
    with pytest.raises(TypeError, match="got a CanonicalCorrelation"):
        ck.nulls.test(canonical(layers(40, 0)), lambda c: c[0, 1], null="shuffle")

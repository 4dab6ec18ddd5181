import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrkit as ck
from tests.support import sample_for

CORR = ck.correlate(sample_for("pearson", 60, 8))


def first_pair(corr):
    return corr.to_numpy()[0, 1]


def test_edges_summarise_the_resampled_networks():
    def build(corr):
        return ck.networks.top(corr.subset(corr.variables[::-1]), 6)

    def weights(corr):
        return pd.DataFrame(build(corr).to_scipy().toarray(), *[corr.variables[::-1]] * 2)

    found = pickle.loads(
        pickle.dumps(ck.stability.bootstrap(CORR, build, n_draws=79, test="textbook", rng=0))
    )
    draws = ck.stability.bootstrap(CORR, weights, n_draws=79, rng=0).draws
    assert found.edges.frequency.sum() == pytest.approx(6)
    assert found.edges[:6].iloc[:, :3].equals(build(CORR).edges)
    for edge in found.edges.itertuples():
        own = np.sort(draws[edge.source, edge.target])
        assert (edge.frequency, edge.low, edge.high) == (np.mean(own != 0), own[1], own[-2])
    assert len(found.network(0.8).edges) == (found.edges[:6].frequency >= 0.8).sum()
    assert len(found.plot().get_yticklabels()) == 6


def spread(corr, **options):
    return ck.stability.bootstrap(corr, first_pair, rng=0, **options).draws.value.std()


def test_independent_rows_give_the_textbook_error():
    corr = ck.correlate(ck.simulate.ar1(2000, 2, 0, rng=0).data)
    assert spread(corr) == pytest.approx(2000**-0.5, rel=0.15)


def test_blocks_give_bartletts_error():
    data = ck.simulate.ar1(4000, 2, 0.8, rng=0).data
    expected = np.sqrt((1 + 0.64) / (1 - 0.64) / 4000)
    assert spread(ck.correlate(data, time_series=True)) == pytest.approx(expected, rel=0.2)
    with pytest.raises(ValueError, match="time_series=True"):
        spread(ck.correlate(data))


def test_repeats_of_one_person_count_once():
    people = ck.simulate.ar1(300, 2, 0, rng=0).data
    data = people.loc[people.index.repeat(9)].reset_index(drop=True)
    groups = pd.Series(data.index // 9).sample(frac=1, random_state=0)
    assert spread(ck.correlate(data), groups=groups) == pytest.approx(300**-0.5, rel=0.15)
    with pytest.raises(ValueError, match="Every row needs a value of groups"):
        spread(ck.correlate(data), groups=groups[1:])


def test_a_rare_taxon_that_turns_constant_is_counted_and_the_run_goes_on():
    corr = ck.correlate(sample_for("pearson", 40, 4).assign(rare=np.arange(40) < 2))
    with pytest.warns(ck.DataWarning) as caught:
        found = ck.stability.bootstrap(
            corr, lambda c: ck.networks.mst(ck.estimate.partial(c)), rng=0
        )
    assert found.n_failed == found.n_degenerate == 200 - found.n_draws
    assert found.n_failed == pytest.approx(200 * 0.95**40, abs=12)
    assert all(f"{found.n_failed} of 200" in str(one.message) for one in caught)


def test_an_analysis_that_mostly_fails_is_an_error():
    with pytest.raises(ValueError, match="Most draws failed"):
        ck.stability.bootstrap(
            ck.estimate.partial(ck.correlate(sample_for("pearson", 12, 10))), first_pair
        )


def test_planted_communities_stay_together():
    made = ck.simulate.blocks(300, 12, 3, within=0.6, between=0.2, rng=0)
    detect = lambda corr: ck.communities.detect(corr, n_restarts=1, rng=0)  # noqa: E731
    found = ck.stability.bootstrap(ck.correlate(made.data), detect, n_draws=10, rng=0)
    np.testing.assert_array_equal(found.coassignment, np.equal.outer(*[made.groups.values] * 2))
    assert (found.table.stability == 1).all()
    assert found.plot().get_xlabel() == "Community"


def test_real_hubs_survive_dropping_and_chance_ones_do_not():
    found = [
        ck.stability.case_dropping(
            ck.correlate(ck.simulate.blocks(600, 15, 1, within=within, rng=0).data),
            lambda corr: ck.measures.strength(corr, by="signed"),
            n_draws=40,
            rng=0,
        )
        for within in ((0.1, 0.8), 0.0)
    ]
    assert found[0].coefficient["strength"] == 0.75
    assert found[1].coefficient["strength"] == 0
    assert found[0].p_values["strength"] <= 0.05 < found[1].p_values["strength"]
    # A share s of pure noise correlates √s with the whole.
    means = found[1].correlations.groupby("dropped").mean().strength
    np.testing.assert_allclose(means, np.sqrt(1 - means.index), atol=0.15)
    assert found[0].plot().get_xlabel() == "Cases dropped"


def test_the_textbook_coefficient_calls_noise_stable():
    corr = ck.correlate(ck.simulate.ar1(200, 60, 0, rng=0).data)
    strength = lambda corr: ck.measures.strength(corr, by="signed")  # noqa: E731
    found = ck.stability.case_dropping(corr, strength, n_draws=20, test="textbook", rng=0)
    assert found.coefficient["strength"] > 0.25
    assert found.p_values.isna().all()


def test_declared_subjects_are_drawn_whole_and_few_of_them_widen_the_range():
    people = pd.DataFrame(np.random.default_rng(0).random((12, 2)))
    data = people.loc[people.index.repeat(5)].reset_index(drop=True)
    subjects = pd.Series(data.index // 5)
    options = {"n_draws": 999, "rng": 0}
    found = ck.stability.bootstrap(ck.correlate(data, subjects=subjects), first_pair, **options)
    of_people = ck.stability.bootstrap(ck.correlate(people), first_pair, **options)
    np.testing.assert_allclose(found.draws, of_people.draws, atol=1e-12)
    # Student's interval over the normal one, whose variance divides by n (Hesterberg 2015).
    factor = stats.t.ppf(0.025, 11) / stats.norm.ppf(0.025) * np.sqrt(12 / 11)
    low, median = np.sort(found.draws.value)[[24, 499]]
    assert found.table.low["value"] == pytest.approx(median - factor * (median - low))


def width(data, **options):
    corr = ck.correlate(data, time_series=False)
    found = ck.stability.bootstrap(corr, first_pair, rng=0, **options).table
    return (found.high - found.low).item()


def test_ranges_of_heavy_tails_follow_alpha_and_not_the_number_of_draws():
    data = np.random.default_rng(0).normal(size=(150, 8))
    data[:, 2:] = np.exp(3 * data[:, 2:])
    assert width(data, alpha=0.2) < 0.7 * width(data) < 0.7 * 1.7 * width(data, test="textbook")
    assert width(data, n_draws=2000) == pytest.approx(width(data), rel=0.15)


def test_two_spiky_columns_leave_the_range_of_another_pair_alone():
    data = np.random.default_rng(0).normal(size=(60, 8))
    spiky = data.copy()
    spiky[0, -2:] = 1000
    assert width(spiky) == pytest.approx(width(data), rel=0.06)


def test_stretched_ranges_of_correlations_stay_within_one():
    corr = ck.correlate(ck.simulate.blocks(12, 6, 1, within=0.9, rng=0).data)
    edges = ck.stability.bootstrap(corr, ck.networks.full, alpha=0.01, rng=0).edges
    assert edges.high.max() == 1


def test_groups_can_name_a_level_of_the_index():
    index = pd.MultiIndex.from_product([range(20), range(3)], names=["family", "child"])
    corr = ck.correlate(pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), index))
    assert spread(corr, groups="family") == spread(corr, groups=index.get_level_values(0))


def test_stable_edges_between_layers_are_corrected_for_their_own_pairs():
    layers = [ck.simulate.blocks(100, 15, 1, within=0.6, rng=seed).data for seed in (2, 3)]
    corr = ck.correlate(np.hstack(layers))
    groups = pd.Series(np.repeat(["gene", "protein"], 15))
    stable = ck.stability.bootstrap(corr, ck.networks.significant, n_draws=20, rng=0).network(0.01)
    assert len(ck.networks.between(stable, groups, adjust=False).edges) > 0
    assert ck.networks.between(stable, groups).edges.empty

import numpy as np
import pytest

import corrkit as ck
from tests.support import DATA, quietly


def share_under(corr, alpha):
    return np.mean(corr.p_values().to_numpy()[np.triu_indices(corr.shape[0], 1)] < alpha)


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall", "bicor", "phi"])
@pytest.mark.parametrize("memory", [0, 0.9])
def test_independent_ar1_series_give_about_five_percent(method, memory):
    data = ck.simulate.ar1(200, 150, memory, rng=0).data
    corr = ck.correlate(data > 0 if method == "phi" else data, method=method, time_series=True)
    assert 0.03 < share_under(corr, 0.05) < 0.06
    assert share_under(corr, 0.001) < 0.002


def test_the_textbook_test_does_not():
    corr = ck.correlate(ck.simulate.ar1(200, 100, 0.9, rng=0).data, time_series=False)
    assert share_under(corr, 0.05) > 0.45


@pytest.mark.parametrize(("a", "b"), [(0.8, 0.8), (0.8, 0.3), (0.8, 0)])
def test_effective_samples_follow_bartletts_formula(a, b):
    first, second = (ck.simulate.ar1(20_000, 2, phi, rng=k).data for k, phi in enumerate((a, b)))
    effective = ck.correlate(first, second, time_series=True).effective_samples()
    np.testing.assert_allclose(effective, 20_000 * (1 - a * b) / (1 + a * b), rtol=0.08)


def test_censored_rows_keep_their_place_in_time():
    data = ck.simulate.ar1(300, 150, 0.8, rng=0).data
    data[np.random.default_rng(0).random(300) < 0.4] = np.nan
    assert 0.035 < share_under(ck.correlate(data, time_series=True), 0.05) < 0.06


def test_a_p_value_too_small_for_a_float_is_still_corrected():
    walks = ck.simulate.ar1(6000, 2, 0.999, rng=0).data
    walks["v1"] = walks["v0"] + 0.7 * walks["v1"]
    plain, serial = (
        ck.correlate(walks, method="spearman", time_series=declared).p_values().iloc[0, 1]
        for declared in (False, True)
    )
    assert plain == 0
    assert serial > 1e-6


def fmri_run():
    signals = ck.read_table(DATA / "fmri_pain/signals.csv.gz", index=["subject", "run", "t"])
    return signals.drop(columns=["fd", "global_signal"]).iloc[:191]


@pytest.mark.parametrize("load", [fmri_run, lambda: ck.read_table(DATA / "sp500/prices.csv.gz")])
def test_an_undeclared_time_series_stops_whatever_counts_rows(load):
    corr = quietly(ck.correlate, load().iloc[:, :60])
    assert len(ck.networks.top(corr, 5).edges) == 5
    assert corr.overlap().max().max() == corr.n_samples
    for counting in (
        corr.p_values,
        corr.confidence_intervals,
        corr.effective_samples,
        ck.difference(corr, corr).p_values,
        lambda: ck.networks.significant(corr),
        lambda: ck.networks.top(corr, 5, correction="bh"),
    ):
        with pytest.raises(ValueError, match=r"rows are so alike.*time_series=True.*=False"):
            counting()


@pytest.mark.parametrize("method", ["pearson", "spearman"])
@pytest.mark.parametrize(
    "path",
    [
        "nci60/proteins.csv",
        "big_five/responses.csv.gz",
        "eysenck/responses.csv.gz",
        "covid_multiomics/proteomics.csv.gz",
        "pacific_sst/anomalies.csv.gz",
    ],
)
def test_ordinary_tables_are_not_stopped(path, method):
    corr = quietly(ck.correlate, ck.read_table(DATA / path), method=method)
    np.testing.assert_array_equal(corr.effective_samples(), corr.overlap())


@pytest.mark.parametrize("n_samples", [5, 12, 40])
def test_chance_does_not_stop_short_tables_of_similar_variables(n_samples):
    for seed in range(40):
        corr = ck.correlate(ck.simulate.blocks(n_samples, 3, 1, within=0.95, rng=seed).data)
        assert (corr.effective_samples() == n_samples).all(axis=None)


def test_two_tables_are_judged_by_the_pairs_between_them():
    slow, fast = (ck.simulate.ar1(200, 20, phi, rng=k).data for k, phi in enumerate((0.95, 0)))
    assert np.mean(ck.correlate(slow, fast).p_values() < 0.05) < 0.08
    with pytest.raises(ValueError, match="time_series=True"):
        ck.correlate(slow, slow).p_values()

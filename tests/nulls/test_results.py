"""What `nulls.test` and `audit` report."""

import pickle

import numpy as np
import pytest

import corrkit as ck
from tests.support import DATA, stock_returns


def mean_square(corr):
    return np.square(corr).mean()


def clustering(net):
    return ck.measures.clustering(net).mean()


def test_p_values_count_draws_in_each_direction():
    corr = ck.correlate(ck.simulate.blocks(100, 8, rng=0).data)
    found = {
        side: ck.nulls.test(corr, mean_square, null="shuffle", n_draws=99, alternative=side, rng=0)
        for side in ("greater", "less", "two-sided")
    }
    assert [one.p_value for one in found.values()] == [0.01, 1, 0.01]
    assert ck.nulls.test(corr, lambda c: 0.1, null="shuffle", n_draws=19).p_value == 1


def test_sector_assortativity_survives_every_construction():
    sector = ck.read_table(DATA / "sp500/stocks.csv")["sector"]
    corr = ck.correlate(stock_returns())
    found = ck.audit(
        corr, lambda net: ck.measures.assortativity(net, sector), n_draws=19, n_resamples=0, rng=0
    )
    assert found.sentence == (
        "beyond independence in 10 of 10 constructions, beyond one common factor in 10"
    )


def test_a_trees_clustering_is_not_testable():
    corr = ck.correlate(ck.simulate.blocks(100, 30, rng=0).data)
    found = pickle.loads(pickle.dumps(ck.audit(corr, clustering, n_draws=19, n_resamples=5, rng=0)))
    table = found.table
    assert table.loc[~table.testable, "construction"].tolist() == ["mst", "mst"]
    assert not (table.p_adjusted < table.p).any()
    assert table.p.isna().equals(~table.testable)
    assert found.sentence.endswith("not testable: mst")
    assert "mst (not testable)" in [label.get_text() for label in found.plot().get_yticklabels()]


def test_a_measure_that_most_draws_leave_undefined_is_not_testable():
    made = ck.simulate.blocks(300, 20, rng=0)
    options = {
        "builders": {"bh": ck.networks.significant},
        "n_draws": 39,
        "n_resamples": 0,
        "rng": 0,
    }
    with pytest.warns(ck.DataWarning, match="independent null.*NaN"):
        found = ck.audit(
            ck.correlate(made.data),
            lambda net: ck.measures.assortativity(net, made.groups),
            nulls=["independent"],
            **options,
        )
    assert not found.table.testable.any()

import numpy as np
import pandas as pd
import pytest

import corrkit as ck


@pytest.fixture
def counts():
    return pd.DataFrame(np.random.default_rng(0).poisson(0.2, (500, 30)))


@pytest.fixture
def depth():
    return np.random.default_rng(1).standard_normal(500)


@pytest.mark.parametrize("method", ["spearman", "kendall", "bicor"])
def test_residuals_of_sparse_counts_are_not_ranked(counts, depth, method):
    residuals = ck.prepare.regress_out(counts, depth)
    assert residuals.corr("spearman").abs().median(axis=None) > 0.3
    with pytest.raises(ValueError, match="covariates=covariates"):
        ck.correlate(residuals.iloc[:400, :10], method=method)
    with pytest.raises(ValueError, match="many ties"):
        ck.prepare.nonparanormal(residuals)


def test_ranking_first_leaves_unrelated_counts_unrelated(counts, depth):
    corr = ck.correlate(ck.prepare.regress_out(counts.rank(), depth))
    assert ck.networks.significant(corr).edges.empty


def test_residuals_of_rounded_measurements_can_be_ranked(depth):
    residuals = ck.prepare.regress_out(ck.simulate.ar1(500, 30, 0, rng=0).data.round(1), depth)
    assert ck.networks.significant(ck.correlate(residuals, method="spearman")).edges.empty

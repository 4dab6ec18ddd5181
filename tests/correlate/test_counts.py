"""`method="counts"` against planted truth. Its error rates are in the calibration suite."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import corrkit as ck
from corrkit._engine import source
from tests.calibration import reads
from tests.calibration.checks.counts import planted_taxa, share_of_planted
from tests.support import edge_list, quietly, ranked_pairs

PAIRS = [(k, k + 1) for k in range(0, 20, 2)]


def counted(n_samples, n_variables, mean, spread, *, rho=0.5, rng=0):
    """Poisson counts of log-normal abundances at uneven depths, with ten correlated pairs."""
    rng = np.random.default_rng(rng)
    logs = rng.normal(size=(n_samples, n_variables))
    logs[:, 1:20:2] = rho * logs[:, :20:2] + np.sqrt(1 - rho**2) * logs[:, 1:20:2]
    abundances = np.exp(spread * logs - spread**2 / 2)
    return rng.poisson(mean * abundances * rng.lognormal(0, 0.5, (n_samples, 1)))


def of_pairs(corr):
    return np.mean([corr[pair] for pair in PAIRS])


def of_counts(table, **options):
    return ck.correlate(table, method="counts", **options)


@pytest.mark.parametrize("mean", [0.5, 2, 8])
def test_cells_give_the_correlation_of_their_abundances_at_any_depth(mean):
    corr = of_counts(counted(6000, 80, mean, 0.6))
    assert corr.parameters == {"scale": "linear"}
    assert "linear scale" in repr(corr)
    # Pearson's correlation of two log-normal variables.
    assert of_pairs(corr) == pytest.approx(np.expm1(0.5 * 0.36) / np.expm1(0.36), abs=0.04)
    assert abs(np.median(corr.to_numpy())) < 0.01


@pytest.mark.parametrize("mean", [5, 500])
def test_taxa_give_the_correlation_of_their_log_abundances(mean):
    corr = of_counts(counted(800, 40, mean, 2))
    assert corr.parameters == {"scale": "log"}
    assert of_pairs(corr) == pytest.approx(0.5, abs=0.04)
    assert abs(np.median(corr.to_numpy())) < 0.01


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_a_taxon_that_blooms_makes_no_correlations(scale):
    rng = np.random.default_rng(0)
    abundances = rng.lognormal(0, 0.5, (2000, 12))
    abundances[:, 0] = 10 * rng.lognormal(0, 1.2, 2000)
    table = reads.sequenced(abundances, np.full(2000, 5000), rng)
    others = np.triu_indices(11, 1)
    assert np.corrcoef(table.T)[1:, 1:][others].mean() > 0.3
    assert abs(of_counts(table, scale=scale).to_numpy()[1:, 1:][others].mean()) < 0.02


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_a_module_does_not_seem_to_oppose_the_other_variables(scale):
    table = reads.with_module(np.full((3000, 40), 20), 10, 0.7, np.random.default_rng(0))
    matrix = of_counts(table, scale=scale).to_numpy()
    within = 0.7 if scale == "log" else np.expm1(0.7 * 0.49) / np.expm1(0.49)
    assert np.median(matrix[:10, :10]) == pytest.approx(within, abs=0.04)
    assert abs(matrix[:10, 10:].mean()) < 0.015
    assert abs(np.median(matrix[10:, 10:])) < 0.015


def test_counts_that_only_follow_the_depth_are_constant():
    with pytest.warns(ck.DataWarning, match="Constant"):
        assert np.isnan(of_counts(np.outer(range(1, 21), range(1, 7)))).all()


def test_the_closure_of_a_multinomial_is_undone():
    chances = np.array([0.4, 0.3, 0.1, 0.1, 0.05, 0.05])
    table = np.random.default_rng(0).multinomial(100, chances, 20_000)
    assert np.corrcoef(table.T)[0, 1] < -0.5
    assert len(ck.networks.significant(of_counts(table)).edges) == 0


def test_most_planted_pairs_are_found_among_the_common_taxa():
    found = [share_of_planted(of_counts(planted_taxa(np.random.default_rng(k)))) for k in range(5)]
    assert 15 * np.mean(found) >= 10


@pytest.mark.parametrize(("scale", "mean"), [("linear", 0.15), ("linear", 3), ("log", 3)])
def test_builders_are_exact_and_the_container_changes_nothing(scale, mean, monkeypatch):
    monkeypatch.setattr(source, "LARGEST_TILE", 16)
    table = counted(400, 70, mean, 1.2)
    corr = quietly(of_counts, table, scale=scale)
    assert quietly(of_counts, sparse.csr_array(table), scale=scale) == corr
    matrix = corr.to_numpy()
    np.testing.assert_array_equal(matrix, matrix.T)
    np.testing.assert_array_equal(matrix.diagonal(), 1)
    for by in ("absolute", "negative"):
        assert edge_list(ck.networks.top(corr, 60, by=by)) == ranked_pairs(corr, by)[:60]
    part = [9, 2, 3, 30]
    np.testing.assert_array_equal(corr.subset(part), matrix[np.ix_(part, part)])

    p = corr.p_values().to_numpy()
    edges = ck.networks.significant(corr, 0.01, correction="none").edges
    assert len(edges) == np.count_nonzero(np.triu(p <= 0.01, 1)) > 0
    np.testing.assert_allclose(edges.p, p[edges.source, edges.target], rtol=1e-12)


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_the_order_of_rows_and_columns_and_the_threads_change_nothing(scale):
    table = pd.DataFrame(counted(200, 30, 3, 1))
    expected = of_counts(table, scale=scale).to_frame()
    turned = of_counts(table.iloc[::-1, ::-1], scale=scale).to_frame()
    pd.testing.assert_frame_equal(turned.iloc[::-1, ::-1], expected, atol=1e-9)
    with ck.config(n_jobs=1):
        assert of_counts(table, scale=scale).to_frame().equals(expected)


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_covariates_take_out_a_batch_and_leave_the_planted_pairs(scale):
    rng = np.random.default_rng(1)
    batch = pd.Series(rng.choice(["a", "b"], 1500))
    effects = np.where((batch == "a").to_numpy()[:, None], rng.uniform(0.15, 1, 40), 1)
    table = pd.DataFrame(rng.binomial(counted(1500, 40, 20, 0.7), effects))
    assert len(ck.networks.significant(of_counts(table, scale=scale)).edges) > 100
    corr = of_counts(table, scale=scale, covariates=batch.sample(frac=1, random_state=0))
    edges = {edge[:2] for edge in edge_list(ck.networks.significant(corr, 0.01))}
    assert edges == set(PAIRS)


def test_a_difference_sees_a_change_and_not_a_shallower_group():
    deep = of_counts(counted(3000, 60, 4, 0.7, rho=0.7))
    shallow = counted(3000, 60, 0.7, 0.7, rho=0.7, rng=1)
    assert len(ck.networks.significant(ck.difference(deep, of_counts(shallow))).edges) == 0
    unrelated = of_counts(counted(3000, 60, 0.7, 0.7, rho=0, rng=1))
    changed = ck.networks.significant(ck.difference(deep, unrelated), 0.01)
    assert {edge[:2] for edge in edge_list(changed)} == set(PAIRS)
    with pytest.raises(ValueError, match="one scale; got linear and log"):
        ck.difference(deep, of_counts(shallow[:100], scale="log"))
    with pytest.raises(ValueError, match="leave out test"):
        ck.difference(deep, unrelated, test="fisher").p_values()


def test_a_pair_that_is_clipped_to_one_is_still_tested():
    alike = of_counts(counted(3000, 60, 1, 0.7, rho=1))
    assert 1 in [alike[pair] for pair in PAIRS]
    p = ck.difference(alike, of_counts(counted(3000, 60, 1, 0.7, rho=0, rng=1))).p_values()
    assert all(p.loc[pair] < 1e-6 for pair in PAIRS)


def test_paired_samples_that_were_counted_twice_do_not_differ():
    table = counted(500, 40, 30, 0.7)
    first = np.random.default_rng(0).binomial(table, 0.3)
    change = ck.difference(
        *(of_counts(own, scale="linear") for own in (first, table - first)), paired=True
    )
    p = change.p_values().to_numpy()[np.triu_indices(40, 1)]
    assert 0.01 < np.mean(p < 0.05) < 0.08


def test_two_tables_each_get_their_own_depth():
    table = counted(600, 60, 30, 1.5)
    rng = np.random.default_rng(0)
    second = rng.binomial(table[:, 1::2], rng.uniform(0.1, 1, (600, 1)))
    cross = of_counts(table[:, ::2], other=second).to_numpy()
    assert cross.diagonal()[:10].mean() == pytest.approx(0.5, abs=0.06)
    assert abs(cross[10:, 10:].mean()) < 0.01


def test_intervals_hold_the_estimate_and_say_nothing_of_pure_noise():
    table = counted(1000, 30, 3, 0.7)
    table[:, 29] = np.random.default_rng(0).poisson(table.mean(axis=1))
    corr = of_counts(table)
    lower, upper = corr.confidence_intervals()
    assert ((lower <= corr.to_frame()) & (corr.to_frame() <= upper)).all(axis=None)
    assert 0.2 < lower.loc[0, 1] < upper.loc[0, 1] < 0.7
    assert (lower.loc[0, 29], upper.loc[0, 29]) == (-1, 1)


def test_empty_samples_and_variables_are_named_and_change_nothing_else():
    table = pd.DataFrame(counted(120, 30, 5, 1))
    padded = table.reindex(range(121), fill_value=0).assign(unseen=0)
    with pytest.warns(ck.DataWarning) as caught:
        corr = of_counts(padded, subjects=np.arange(121) // 2)
    assert "1 sample with no counts: 120" in str(caught[0].message)
    assert "NaN: 'unseen'" in str(caught[1].message)
    assert corr.n_samples == 120
    np.testing.assert_allclose(corr.to_numpy()[:30, :30], of_counts(table), atol=1e-12)
    assert corr.p_values()["unseen"].isna().all()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (np.log1p, "raw counts, which are whole"),
        (lambda table: table - 1, "has -1 in"),
        (lambda table: table.mask(table == 3), "no missing values"),
        (lambda table: table.iloc[:, :3], "at least 5 variables"),
        (lambda table: table.iloc[:3], "at least 4 samples"),
        (lambda table: table.T @ table, "from_matrix"),
    ],
)
def test_what_is_no_table_of_counts_is_refused(spoil, message):
    with pytest.raises(ValueError, match=message):
        of_counts(spoil(pd.DataFrame(counted(40, 20, 5, 1))))


def test_a_scale_is_only_for_counts():
    with pytest.raises(ValueError, match="scale is for method='counts'"):
        ck.correlate(counted(40, 20, 5, 1), scale="log")


def test_two_rare_genes_that_meet_in_one_cell_are_no_perfect_pair():
    rng = np.random.default_rng(0)
    table = rng.poisson(np.append([0.02, 0.02], np.full(30, 2.0)), (2000, 32))
    table[0, :2] = 5
    of_scores = np.corrcoef(table[:, :2].T)[0, 1]
    assert 0.3 < of_scores < 0.5
    assert of_counts(table, scale="linear")[0, 1] < 1.1 * of_scores


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_a_test_of_raw_counts_names_the_method_for_them(method):
    table = reads.unrelated(reads.common_taxa(), np.random.default_rng(0))
    with pytest.warns(ck.DataWarning, match=r"raw counts.*method='counts'"):
        ck.networks.significant(ck.correlate(table, method=method))


def test_ratings_are_not_taken_for_counts(recwarn):
    scores = ck.simulate.blocks(300, 20, 1, within=0.5, rng=0).data
    ck.networks.significant(ck.correlate((20 + 4 * scores).round(), method="spearman"))
    assert not recwarn.list


@pytest.mark.parametrize("method", ["pearson", "spearman", "counts"])
def test_an_anndata_gives_its_layer_and_columns_of_obs(method):
    anndata = pytest.importorskip("anndata")
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.poisson(3, (120, 8)).astype(float)).rename(index=str, columns=str)
    about = {"type": rng.choice(["B", "T"], 120), "donor": np.arange(120) // 4}
    obs = pd.DataFrame(about, table.index)
    cells = anndata.AnnData(np.log1p(table), obs=obs, layers={"counts": sparse.csr_matrix(table)})

    named = ck.correlate(
        cells, method=method, layer="counts", covariates=["type"], subjects="donor"
    )
    given = ck.correlate(table, method=method, covariates=obs[["type"]], subjects=obs.donor)
    np.testing.assert_allclose(named.p_values(), given.p_values(), rtol=1e-9)
    with pytest.raises(ValueError, match=r"must name a column of obs.*got 'batch'"):
        ck.correlate(cells, method=method, layer="counts", covariates="batch")


def test_a_table_of_genes_in_rows_is_told_to_turn():
    walks = np.random.default_rng(0).standard_normal((1000, 6)).cumsum(axis=0)
    with pytest.raises(ValueError, match=r"samples are the 6 columns.*data\.T"):
        ck.correlate(walks).p_values()

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import corrkit as ck

co = ck.coexpression
MADE = ck.simulate.blocks(240, 160, 4, within=(0.5, 0.9), rng=0)
SHARED = MADE.groups < MADE.groups.max()


def cohorts():
    """Give three cohorts at different levels. In the last, one block's genes are unrelated."""
    tables = {name: MADE.data[80 * k : 80 * k + 80] + 5 * k for k, name in enumerate("abc")}
    block = tables["c"].loc[:, ~SHARED]
    tables["c"].loc[:, ~SHARED] = np.random.default_rng(0).permuted(block.to_numpy(), axis=0)
    return tables


def consensus_of(tables, **options):
    corrs = {name: ck.correlate(table) for name, table in tables.items()}
    return co.consensus(corrs, **({"power": 6} | options))


@pytest.mark.parametrize("block_size", [None, 90])
def test_only_the_modules_that_every_cohort_has_are_found(block_size):
    found = consensus_of(cohorts(), block_size=block_size)
    assert adjusted_rand_score(found.labels[SHARED], MADE.groups[SHARED]) == 1
    assert found.n_communities == 3
    assert (found.labels[~SHARED] == 0).mean() > 0.9


def test_genes_are_matched_by_label_and_the_absent_are_named():
    tables = cohorts()
    expected = consensus_of({name: table.drop(columns="v3") for name, table in tables.items()})
    tables["b"] = tables["b"].iloc[:, ::-1].drop(columns="v3")
    with pytest.warns(ck.DataWarning, match="absent from some cohort: 'v3'"):
        assert consensus_of(tables).labels.equals(expected.labels)


def test_each_cohort_has_its_own_eigengenes_and_the_whole_the_weakest_memberships():
    tables = cohorts()
    found = consensus_of(tables)
    members = found.labels.index[found.labels == 2]
    memberships = []
    for name, table in tables.items():
        scores = (table[members] - table[members].mean()) / table[members].std()
        component = np.linalg.svd(scores, full_matrices=False)[0][:, 0]
        eigengene = found.cohorts[name].eigengenes[2]
        assert abs(component @ eigengene) == pytest.approx(1)
        assert found.eigengenes.loc[name][2].tolist() == eigengene.tolist()
        memberships.append(table.corrwith(eigengene))
    memberships = pd.DataFrame(memberships)
    agree = np.sign(memberships).nunique() == 1
    expected = memberships.abs().min() * np.sign(memberships.iloc[0]) * agree
    np.testing.assert_allclose(found.membership[2], expected, atol=1e-12)

    p_values = pd.DataFrame({name: own.table.p for name, own in found.cohorts.items()})
    assert found.table.p.equals(p_values.max(axis=1))


def test_an_eigengene_keeps_its_sign_where_the_mean_of_its_genes_turns():
    rng = np.random.default_rng(0)
    signs = np.repeat([1, -1], 20)
    tables = {}
    for name, strengths in (("a", [3, 1.5]), ("b", [1.5, 3])):
        loadings = signs * np.repeat(strengths, 20)
        tables[name] = np.outer(rng.standard_normal(80), loadings) + rng.standard_normal((80, 40))
        tables[name] = np.hstack([tables[name], rng.standard_normal((80, 40))])
    found = consensus_of(tables, power=4, deep_split=0)
    for own in found.cohorts.values():
        np.testing.assert_array_equal(np.sign(own.membership[1][:40]), signs)


def test_the_network_has_the_least_of_the_scaled_overlaps():
    tables = cohorts()
    found = consensus_of(tables)
    overlaps = np.array([co.overlap(ck.correlate(table), 6) for table in tables.values()])
    upper = np.triu_indices(160, 1)
    quantiles = np.quantile(overlaps[:, *upper], 0.95, axis=1, method="median_unbiased")
    exponents = np.log(quantiles[0]) / np.log(quantiles)
    least = pd.DataFrame((overlaps ** exponents[:, None, None]).min(axis=0))

    for source, target, weight, r, _ in found.network(1, 10, by="overlap").edges.to_numpy():
        assert weight == pytest.approx(least.iloc[int(source[1:]), int(target[1:])], rel=1e-5)
        assert r == pytest.approx(min(own[source].corr(own[target]) for own in tables.values()))
    strongest = found.network(1, 1).edges.iloc[0]
    members = found.labels.index[found.labels == 1]
    least_r = np.min([table[members].corr() for table in tables.values()], axis=0)
    assert strongest.weight == pytest.approx(np.triu(least_r, 1).max())


def test_the_power_is_the_highest_that_any_cohort_needs():
    tables = {"few": MADE.data[:19], "many": MADE.data[19:]}
    scans = [co.scan_powers(ck.correlate(table)).power for table in tables.values()]
    assert consensus_of(tables, power=None).power == max(scans) > min(scans)


CORR = ck.correlate(MADE.data)


@pytest.mark.parametrize(
    ("corrs", "message"),
    [
        (CORR, "must map the names"),
        ({"a": CORR}, "at least 2 cohorts"),
        ([CORR, ck.correlate(MADE.data, method="spearman")], "of one kind"),
        ([CORR, ck.correlate(MADE.data.add_prefix("other "))], "share 0"),
        ([CORR, CORR.to_frame()], "needs the rows"),
    ],
)
def test_what_is_no_set_of_cohorts_is_refused(corrs, message):
    with pytest.raises((TypeError, ValueError), match=message):
        co.consensus(corrs)


def test_preservation_in_any_cohort_of_the_consensus_is_called_void():
    tables = {name: table.rename(index=str) for name, table in cohorts().items()}
    with pytest.warns(ck.DataWarning, match="the test is void"):
        co.preservation(consensus_of(tables), ck.correlate(tables["b"]), n_draws=10)


def test_one_table_of_traits_is_refused_for_cohorts_that_share_row_numbers():
    tables = {name: table.reset_index(drop=True).drop(7) for name, table in cohorts().items()}
    with pytest.raises(ValueError, match="share row numbers"):
        co.traits(consensus_of(tables), MADE.data["v0"])

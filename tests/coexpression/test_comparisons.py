import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrkit as ck

MADE = ck.simulate.blocks(160, 200, 5, within=(0.4, 0.9), rng=0)
FOUND = ck.coexpression.modules(ck.correlate(MADE.data[:80]), power=6)


def test_traits_equal_scipy_and_are_matched_by_label():
    rng = np.random.default_rng(0)
    traits = pd.DataFrame({"age": MADE.data.v0[:80], "sex": rng.choice(["f", "m", None], 80)})
    result = ck.coexpression.traits(FOUND, traits[::-1], test="textbook")
    table, known = result.table.set_index(["module", "trait"]), traits.sex.notna()
    expected = stats.pearsonr(FOUND.eigengenes[2][known], traits.sex[known] == "m")
    assert table.loc[2, "sex: m"][["r", "p", "n"]].tolist() == pytest.approx(
        [*expected, known.sum()]
    )
    np.testing.assert_allclose(table.q, stats.false_discovery_control(table.p))
    assert result.to_frame().columns.tolist() == ["age", "sex: m"]
    for column in ("r", "n", "p", "q"):
        assert result.to_frame(column).stack().to_dict() == table[column].to_dict()


def test_traits_are_adjusted_for_the_covariates_of_the_genes():
    genes = MADE.data[:80]
    covariates = pd.DataFrame(np.random.default_rng(0).standard_normal((80, 10)), genes.index)
    found = ck.coexpression.modules(ck.correlate(genes, covariates=covariates), power=6)
    trait = (genes.v0 + 3 * covariates[0]).rename("trait")
    design = np.column_stack([np.ones(80), covariates])
    residuals = trait - design @ np.linalg.lstsq(design, trait)[0]
    link = ck.coexpression.traits(found, trait).table.iloc[0]
    assert link.r == pytest.approx(residuals.corr(found.eigengenes[link.module]))
    t = link.r * np.sqrt(68 / (1 - link.r**2))
    assert link.p >= 0.999 * 2 * stats.t.sf(abs(t), 68)


@pytest.mark.parametrize("in_two_steps", [False, True])
def test_genes_adjusted_on_ranks_get_the_partial_rank_correlation_with_a_trait(in_two_steps):
    rng = np.random.default_rng(0)
    covariates = pd.DataFrame(rng.exponential(size=(160, 2)))
    genes = MADE.data.add(1.5 * covariates[0], axis=0)
    if in_two_steps:
        corr = ck.correlate(ck.prepare.regress_out(genes.rank(), covariates))
    else:
        corr = ck.correlate(genes, covariates=covariates, method="spearman")
    found = ck.coexpression.modules(corr, power=6)
    trait = (2 * covariates[0] + rng.standard_normal(160)).rename("trait")
    table = ck.coexpression.traits(found, trait).table
    ranks = np.column_stack([trait.rank(), found.eigengenes[table.module[0]].rank()])
    design = np.column_stack([np.ones(160), covariates.rank()])
    residuals = ranks - design @ np.linalg.lstsq(design, ranks)[0]
    assert table.r[0] == pytest.approx(np.corrcoef(residuals.T)[0, 1])
    with pytest.warns(UserWarning, match="Spearman's is used instead"):
        assert ck.coexpression.traits(found, trait, method="pearson").table.equals(table)


def test_traits_that_cannot_be_adjusted_are_explained():
    age = pd.Series(np.random.default_rng(0).exponential(size=160), name="age")
    found = ck.coexpression.modules(ck.correlate(MADE.data, covariates=age), power=6)
    ill = (MADE.data.v0 > 0).rename("ill")
    for method in ("bicor", "kendall"):
        with pytest.raises(ValueError, match="the same call with method='spearman'"):
            ck.coexpression.traits(found, ill, method=method)
    for traits in (age, pd.concat([age, ill], axis=1)):
        with pytest.warns(UserWarning, match="regressed out of the genes.*age"):
            table = ck.coexpression.traits(found, traits).table
        assert table.r.isna().equals(table.trait == "age")


def test_copies_of_each_subject_add_no_evidence_for_a_trait():
    once = MADE.data[:40].reset_index(drop=True)
    trait = pd.Series(np.random.default_rng(0).standard_normal(40), name="trait")
    p = []
    for copies in (1, 4):
        rows = np.tile(np.arange(40), copies)
        corr = ck.correlate(once.iloc[rows].reset_index(drop=True), subjects=rows)
        found = ck.coexpression.modules(corr, power=6)
        p.append(ck.coexpression.traits(found, trait[rows].reset_index(drop=True)).table.p)
    np.testing.assert_allclose(*p, rtol=0.2)


def test_differential_distance_equals_the_dense_one():
    a, b = MADE.data[:50], 5 + 3 * MADE.data[50:]
    table = ck.coexpression.differential(MADE.groups, ck.correlate(a), ck.correlate(b), n_draws=9)
    gaps = (a.corr() - b.corr()).values[:40, :40][np.triu_indices(40, 1)]
    assert table.distance[0] == pytest.approx(np.sqrt(np.mean(gaps**2)))


@pytest.mark.parametrize("test", ["auto", "textbook"])
def test_a_change_of_level_and_spread_is_not_differential_coexpression(test):
    first, second = MADE.data[:25], MADE.data[25:]
    tables = [
        ck.coexpression.differential(
            MADE.groups, ck.correlate(first), ck.correlate(other), test=test, n_draws=49, rng=0
        )
        for other in (second, 5 + np.arange(1, 201) * second)
    ]
    pd.testing.assert_frame_equal(*tables)


def test_a_sparse_gene_that_is_flat_in_one_group_is_no_part_of_the_distance():
    data = MADE.data.iloc[:, :6].assign(v5=np.arange(160) == 0).astype(float)
    first, second = data[:50], data[50:]
    with pytest.warns(ck.DataWarning, match="v5"):
        table = ck.coexpression.differential(
            MADE.groups, ck.correlate(first), ck.correlate(second), n_draws=9
        )
    gaps = (first.corr() - second.corr()).to_numpy()[np.triu_indices(5, 1)]
    assert table.loc[0, ["size", "distance"]].tolist() == pytest.approx(
        [5, np.sqrt(np.mean(gaps**2))]
    )


def test_holes_in_one_group_are_not_differential_coexpression():
    p = []
    for seed in range(30):
        made = ck.simulate.blocks(200, 60, 5, within=0.7, rng=seed)
        holey = made.data[:100].mask(np.random.default_rng(seed).random((100, 60)) < 0.15)
        corrs = ck.correlate(holey), ck.correlate(made.data[100:])
        p += [*ck.coexpression.differential(made.groups, *corrs, n_draws=19, rng=seed).p]
    assert np.mean(np.array(p) <= 0.05) < 0.1


def test_groups_must_share_a_kind_of_correlation_but_not_its_later_steps():
    first, second = ck.correlate(MADE.data[:80]), ck.correlate(MADE.data[80:])
    expected = ck.coexpression.differential(FOUND, first, second, n_draws=9, rng=0)
    shrunk = ck.estimate.shrink(second)
    assert ck.coexpression.differential(FOUND, first, shrunk, n_draws=9, rng=0).equals(expected)
    with pytest.raises(ValueError, match="of one kind"):
        ck.coexpression.differential(FOUND, first, ck.correlate(MADE.data[80:], method="spearman"))


def test_zero_means_no_module_in_a_partitions_labels_alone_whatever_their_name():
    noise = ck.simulate.ar1(160, 30, 0, rng=0).data.add_prefix("noise ")
    data = MADE.data.iloc[:, :80].join(noise)
    labels = ck.coexpression.modules(ck.correlate(data), power=6).labels
    corrs = ck.correlate(data[:80]), ck.correlate(data[80:])

    def tested(groups):
        return ck.coexpression.differential(groups, *corrs, n_draws=1).index.tolist()

    assert tested(labels) == tested(labels.rename("colour")) == [1, 2]
    assert tested(pd.Series(labels.to_dict(), name="module")) == [0, 1, 2]

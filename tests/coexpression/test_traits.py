"""Covariates, the omnibus test, gene significance, and their figures."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import corrkit as ck
from corrkit._inference.anova import compare_levels

co = ck.coexpression
N = 90
GENES = ck.simulate.blocks(N, 60, 3, within=0.6, rng=0).data.rename(index="s{}x".format)
# Some genes run against their module, and some are in none.
GENES.iloc[:, ::7] *= -1
GENES = GENES.join(
    pd.DataFrame(np.random.default_rng(1).standard_normal((N, 8)), GENES.index).add_prefix("noise")
)


def modules_of(genes=GENES, **options):
    return co.modules(ck.correlate(genes, **options), power=6, min_size=10, alpha=None)


def sample_sheet():
    rng = np.random.default_rng(2)
    sheet = pd.DataFrame(index=GENES.index)
    sheet["age"] = GENES.v1 + rng.standard_normal(N)
    sheet["batch"] = rng.choice(["x", "y", "z"], N)
    sheet["weight"] = sheet.age + 0.5 * GENES.v30 + rng.standard_normal(N)
    severity = GENES.v2 + 2 * rng.standard_normal(N)
    sheet["stage"] = pd.qcut(severity, [0, 0.2, 0.5, 1], ["a", "b", "c"])
    return sheet


FOUND = modules_of()
SHEET = sample_sheet()
COVARIATES = SHEET[["age", "batch"]]


def linear_model(response, tested, covariates=None):
    """Give the partial R² and the p-value of the F test, which for one column is the t test."""
    table = pd.concat([response.rename("y"), tested, covariates], axis=1).dropna()
    fits = []
    for terms in (table.drop(columns=["y", tested.name]), table.drop(columns="y")):
        design = pd.get_dummies(terms.assign(one=1)).to_numpy(float)
        slopes, _, rank, _ = np.linalg.lstsq(design, table.y)
        fits.append((np.sum((table.y - design @ slopes) ** 2), len(table) - rank))
    (reduced, df_reduced), (full, df_full) = fits
    f = (reduced - full) / (df_reduced - df_full) / (full / df_full)
    return 1 - full / reduced, stats.f.sf(f, df_reduced - df_full, df_full)


def new_axes(inches=(7, 5)):
    return Figure(figsize=inches, layout="constrained").subplots()


@pytest.mark.parametrize("test", ["auto", "textbook"])
def test_covariates_give_the_t_test_of_a_linear_model_on_the_samples_that_have_the_trait(test):
    traits = pd.DataFrame(
        {
            "whole": SHEET.weight,
            "holey": SHEET.weight.where(np.arange(N) % 4 > 0),
            "two batches": SHEET.weight.where(SHEET.batch != "x"),
        }
    )
    result = co.traits(FOUND, traits[::-1], covariates=COVARIATES.sort_values("age"), test=test)
    assert "given 'age', 'batch'" in repr(result)
    for row in result.table.itertuples():
        share, p = linear_model(FOUND.eigengenes[row.module], traits[row.trait], COVARIATES)
        assert (row.r**2, row.p, row.n) == pytest.approx((share, p, traits[row.trait].count()))


def test_covariates_are_held_constant_on_top_of_those_of_the_genes():
    found = modules_of(covariates=SHEET.batch)
    result = co.traits(found, SHEET[["weight", "stage"]], covariates=SHEET.age)
    for row in result.table.query("trait == 'weight'").itertuples():
        expected = linear_model(found.eigengenes[row.module], SHEET.weight, COVARIATES)
        assert (row.r**2, row.p) == pytest.approx(expected)
    for row in result.omnibus.itertuples():
        share, p = linear_model(found.eigengenes[row.module], SHEET.stage, COVARIATES)
        assert row.r**2 == pytest.approx(share)
        assert row.p >= 0.999 * p


def test_samples_without_covariates_are_left_out_with_one_warning():
    covariates = COVARIATES.iloc[2:].copy()
    covariates.iloc[0, 0] = np.nan
    with pytest.warns(UserWarning, match="missing in 3 samples.*'s0x', 's1x', 's2x'") as caught:
        result = co.traits(FOUND, SHEET[["weight", "stage"]], covariates=covariates)
    assert len(caught) == 1
    assert set(result.table.n) == set(result.omnibus.n) == {N - 3}


def test_traits_that_the_covariates_leave_nothing_of_are_nan():
    with pytest.warns(UserWarning, match="covariates explain") as caught:
        result = co.traits(FOUND, SHEET, covariates=COVARIATES)
    assert len(caught) == 2
    assert set(result.table.dropna().trait) == {"weight", "stage: a", "stage: b", "stage: c"}
    assert set(result.omnibus.dropna().trait) == {"stage"}
    scarce = SHEET.weight.where(np.arange(N) < 4)
    with pytest.warns(UserWarning, match="too few samples.*'weight'"):
        assert co.traits(FOUND, scarce, covariates=COVARIATES).table.p.isna().all()


def test_covariates_without_labels_are_refused():
    with pytest.raises(TypeError, match="covariates must be a table by sample; got a list"):
        co.traits(FOUND, SHEET.weight, covariates=["age"])


def test_the_textbook_omnibus_test_is_the_f_test():
    for row in co.traits(FOUND, SHEET.stage, test="textbook").omnibus.itertuples():
        groups = [
            own for _, own in FOUND.eigengenes[row.module].groupby(SHEET.stage, observed=True)
        ]
        assert (row.p, row.levels, row.n) == pytest.approx((stats.f_oneway(*groups).pvalue, 3, N))
    result = co.traits(FOUND, SHEET.stage[::-1], covariates=COVARIATES, test="textbook")
    for row in result.omnibus.itertuples():
        expected = linear_model(FOUND.eigengenes[row.module], SHEET.stage, COVARIATES)
        assert (row.r**2, row.p) == pytest.approx(expected)


def test_a_rank_method_compares_the_ranks_of_the_levels():
    for row in co.traits(FOUND, SHEET.stage, method="spearman").omnibus.itertuples():
        groups = [
            own for _, own in FOUND.eigengenes[row.module].groupby(SHEET.stage, observed=True)
        ]
        assert row.r**2 * (N - 1) == pytest.approx(stats.kruskal(*groups).statistic)
    result = co.traits(FOUND, SHEET.stage, covariates=np.exp(SHEET.age), method="spearman")
    for row in result.omnibus.itertuples():
        share, _ = linear_model(FOUND.eigengenes[row.module].rank(), SHEET.stage, SHEET.age.rank())
        assert row.r**2 == pytest.approx(share)


def levels_p(values, levels, subjects=None, textbook=False):
    none = np.empty((len(levels), 0))
    return compare_levels(values, levels, none, subjects, textbook=textbook).p


def test_unequal_variances_get_brown_and_forsythes_test_with_mehrotras_degrees_of_freedom():
    sizes = np.array([6, 14, 30])
    # Symmetric samples need no allowance for skew.
    groups = [
        mean + spread * stats.norm.ppf((np.arange(size) + 0.5) / size)
        for mean, spread, size in zip((3, 0.4, 0), (3, 1.5, 1), sizes, strict=True)
    ]
    values = np.concatenate(groups)
    shares = sizes / sizes.sum()
    variances = np.array([group.var(ddof=1) for group in groups])
    between = sizes @ (np.array([group.mean() for group in groups]) - values.mean()) ** 2
    terms = (1 - shares) * variances
    squares = variances @ variances + (shares @ variances) ** 2 - 2 * shares @ variances**2
    df_levels = terms.sum() ** 2 / squares
    df_error = terms.sum() ** 2 / np.sum(terms**2 / (sizes - 1))
    expected = stats.f.sf(between / terms.sum(), df_levels, df_error)
    assert expected > 10 * stats.f_oneway(*groups).pvalue
    assert levels_p(values[:, None], np.repeat(range(3), sizes)) == pytest.approx([expected])


def test_the_omnibus_test_holds_if_a_small_level_is_skewed_and_varies_most():
    levels = np.repeat(range(3), (8, 20, 40))
    values = np.random.default_rng(0).exponential(size=(len(levels), 4000)) - 1
    values[levels == 0] *= 3
    assert np.mean(levels_p(values, levels, textbook=True) <= 0.05) > 0.2
    assert np.mean(levels_p(values, levels) <= 0.05) < 0.055


def test_visits_of_the_same_subjects_get_greenhouse_and_geissers_test():
    half = np.random.default_rng(0).standard_normal((6, 3)) * [3, 1, 0.5]
    wide = np.vstack([half, -half]) + np.array([0, 1, 1.5])
    centring = np.eye(3) - 1 / 3
    covariance = centring @ np.cov(wide.T) @ centring
    df_levels = covariance.trace() ** 2 / np.sum(covariance**2)
    f = 12 * np.sum((wide.mean(axis=0) - wide.mean()) ** 2) / covariance.trace()
    p = levels_p(wide.reshape(-1, 1), np.tile(range(3), 12), np.repeat(range(12), 3))
    assert p == pytest.approx([stats.f.sf(f, df_levels, 11 * df_levels)])


def test_copies_of_each_subject_add_no_evidence_to_the_omnibus_test():
    rows = np.tile(np.arange(N), 3)
    found = modules_of(GENES.iloc[rows].reset_index(drop=True), subjects=rows)
    sheet = SHEET.iloc[rows].reset_index(drop=True)
    copied = co.traits(found, sheet.stage, covariates=sheet.age).omnibus
    once = co.traits(FOUND, SHEET.stage, covariates=SHEET.age).omnibus
    np.testing.assert_allclose(copied.p, once.p)


def test_a_time_series_has_tests_of_each_level_and_no_omnibus_test():
    found = modules_of(time_series=True)
    with pytest.warns(UserWarning, match="time series, so it is NaN for 'stage'"):
        result = co.traits(found, SHEET.stage)
    assert result.table.p.notna().all()
    assert result.omnibus[["p", "q"]].isna().all(axis=None)
    with pytest.raises(ValueError, match="got a time series"):
        co.gene_significance(found, SHEET.stage)
    assert co.gene_significance(found, SHEET.stage == "a").table.p.notna().all()


def test_levels_too_rare_to_have_a_variance_are_left_out_and_named():
    stage = SHEET.stage.astype(str)
    stage.iloc[:2] = "rare"
    with (
        pytest.warns(UserWarning, match="leaves out 'stage: rare'"),
        pytest.warns(UserWarning, match="p is NaN for 'stage: rare'"),
    ):
        omnibus = co.traits(FOUND, stage).omnibus
    pd.testing.assert_frame_equal(omnibus, co.traits(FOUND, stage.mask(stage == "rare")).omnibus)
    assert set(co.traits(FOUND, stage, test="textbook").omnibus.levels) == {4}


def test_the_omnibus_q_counts_one_test_for_each_module_and_trait():
    result = co.traits(FOUND, SHEET)
    table = result.table
    omnibus = result.omnibus
    np.testing.assert_allclose(table.q, stats.false_discovery_control(table.p))
    p = [*omnibus.p, *table.p[table.trait.isin(["age", "weight"])]]
    assert len(p) == 3 * 4
    np.testing.assert_allclose(omnibus.q, stats.false_discovery_control(p)[:6])
    by_pair = omnibus.set_index(["module", "trait"]).q.to_dict()
    assert result.to_frame("q", omnibus=True).stack().to_dict() == by_pair
    assert f"levels of 'batch', 'stage': {(omnibus.q <= 0.05).sum()} of 6 with q" in repr(result)

    without = co.traits(FOUND, SHEET.age).omnibus
    assert without.empty
    assert without.columns.equals(omnibus.columns)


def test_gene_significance_is_each_genes_linear_model_beside_its_own_membership():
    table = co.gene_significance(
        FOUND, SHEET.weight[::-1], covariates=COVARIATES, test="textbook"
    ).table
    assert table.p.is_monotonic_increasing
    assert table.module.to_dict() == FOUND.labels.to_dict()
    assert 0 in table.module.to_numpy()
    np.testing.assert_allclose(table.q, stats.false_discovery_control(table.p))
    for gene, row in table.iterrows():
        expected = linear_model(GENES[gene], SHEET.weight, COVARIATES)
        assert (row.r**2, row.p) == pytest.approx(expected)
        own = GENES[gene].corr(FOUND.eigengenes[row.module]) if row.module else np.nan
        assert row.membership == pytest.approx(own, nan_ok=True)


def test_gene_significance_of_several_levels_is_the_omnibus_test_on_each_genes_samples():
    genes = GENES.mask(np.random.default_rng(0).random(GENES.shape) < 0.02)
    found = modules_of(genes)
    result = co.gene_significance(found, SHEET.stage, covariates=SHEET.age, test="textbook")
    assert "68 genes compared between the levels of 'stage', given 'age'" in repr(result)
    for gene, row in result.table.iterrows():
        expected = linear_model(genes[gene], SHEET.stage, SHEET.age)
        assert (row.r**2, row.p, row.n) == pytest.approx((*expected, genes[gene].count()))


def test_gene_significance_takes_one_trait_and_names_the_level_that_counts_as_one():
    with pytest.raises(ValueError, match="trait must be one column; got 4"):
        co.gene_significance(FOUND, SHEET)
    is_old = SHEET.age > 0
    result = co.gene_significance(FOUND, is_old.map({True: "yes", False: "no"}))
    assert result.trait == "age: yes"
    assert result.table.r["v1"] == pytest.approx(GENES.v1.corr(is_old))


@pytest.mark.parametrize("test_of", [co.traits, co.gene_significance])
def test_results_with_an_omnibus_test_are_saved_whole(test_of, tmp_path):
    result = test_of(FOUND, SHEET.stage, covariates=COVARIATES)
    ck.save(result, tmp_path / "result.ck")
    loaded = ck.load(tmp_path / "result.ck")
    assert loaded == result
    assert repr(loaded) == repr(result)


def test_the_scatter_has_each_gene_of_the_module_and_names_its_hubs():
    result = co.gene_significance(FOUND, SHEET.weight)
    module = FOUND.labels["v30"]
    genes = result.table.query("module == @module")
    hubs = FOUND.hubs(4).query("module == @module").index
    ax = result.plot(module=module, labels=4, alpha=0.3, symbols={hubs[0]: "TP53"}, ax=new_axes())

    places = genes.assign(membership=genes.membership.abs())[["membership", "r"]]
    filled, hollow = ax.collections
    assert 0 < (genes.q <= 0.3).sum() < len(genes)
    np.testing.assert_allclose(filled.get_offsets(), places[genes.q <= 0.3])
    np.testing.assert_allclose(hollow.get_offsets(), places[genes.q > 0.3])
    names = {text.get_text(): text.xy for text in ax.texts}
    shown_as = ["TP53", *hubs[1:]]
    assert names == dict(zip(shown_as, map(tuple, places.loc[hubs].to_numpy()), strict=True))
    with pytest.raises(ValueError, match="module must be from 1 to 3; got 4"):
        result.plot(module=4)


def written_cells(ax):
    """Give the r that is written in each cell, by its row and its column's place."""
    texts = [text for text in ax.texts if text.get_text().strip("*-").replace(".", "").isdigit()]
    return {text.get_position()[::-1]: text.get_text() for text in texts}


def test_the_heat_map_has_the_omnibus_tests_apart_on_the_right():
    result = co.traits(FOUND, SHEET[["stage", "weight"]])
    ax = result.plot(ax=new_axes())
    assert [label.get_text() for label in ax.get_xticklabels()][-2:] == ["weight", "stage: omnibus"]
    *_, before, place = ax.get_xticks()
    assert place - before > 1
    np.testing.assert_array_equal(ax.images[1].get_array(), result.to_frame(omnibus=True))
    for row in result.omnibus.itertuples():
        star = "*" if row.q <= 0.05 else ""
        assert written_cells(ax)[row.module - 1, place] == f"{row.r:.2f}{star}"


def test_the_numbers_of_the_heat_map_do_not_overlap_in_small_axes():
    ax = co.traits(FOUND, SHEET).plot(ax=new_axes((4, 2.5)))
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


HALVES = {"female": GENES.index[:50], "male": GENES.index[50:]}


def consensus_of(tables):
    corrs = {name: ck.correlate(table) for name, table in tables.items()}
    return co.consensus(corrs, power=6, min_size=10, alpha=None)


CONSENSUS = consensus_of({name: GENES.loc[rows] for name, rows in HALVES.items()})


def by_cohort(table):
    return {name: table.loc[rows] for name, rows in reversed(HALVES.items())}


def test_consensus_modules_get_each_cohorts_own_tests_from_one_table_or_from_a_dict():
    traits = SHEET[["weight", "stage"]]
    result = co.traits(CONSENSUS, traits[::-1], covariates=COVARIATES)
    assert result == co.traits(CONSENSUS, by_cohort(traits), covariates=by_cohort(COVARIATES))
    like_eigengenes = traits.set_axis(CONSENSUS.eigengenes.index)
    assert result == co.traits(CONSENSUS, like_eigengenes, covariates=COVARIATES)
    assert "in each of 2 cohorts" in repr(result)

    for name, rows in HALVES.items():
        own = CONSENSUS.cohorts[name]
        alone = co.traits(own, traits.loc[rows], covariates=COVARIATES.loc[rows])
        for joined, expected in ((result.table, alone.table), (result.omnibus, alone.omnibus)):
            part = joined[joined.cohort == name].drop(columns="cohort").reset_index(drop=True)
            pd.testing.assert_frame_equal(part, expected)
        share, _ = linear_model(own.eigengenes[2], SHEET.weight, COVARIATES)
        assert result.to_frame()[name, "weight"][2] ** 2 == pytest.approx(share)


def test_tables_that_do_not_say_whose_cohort_they_are_get_refused():
    with pytest.raises(ValueError, match="a table for each cohort, 'female', 'male'; got 'male'"):
        co.traits(CONSENSUS, {"male": SHEET})
    with pytest.raises(ValueError, match="none of the samples of 'male'"):
        co.traits(CONSENSUS, SHEET.iloc[:50])
    numbered = {name: GENES.loc[rows].reset_index(drop=True) for name, rows in HALVES.items()}
    with pytest.raises(ValueError, match=r"row numbers\. Pass data as a dict"):
        co.traits(consensus_of(numbered), SHEET.reset_index(drop=True))


def test_the_heat_map_of_consensus_modules_has_a_panel_for_each_cohort_with_its_own_traits():
    traits = by_cohort(SHEET[["weight", "stage"]])
    traits["female"] = traits["female"].weight
    result = co.traits(CONSENSUS, traits)
    ax = result.plot(ax=new_axes())
    frames = result.to_frame()
    panels = [frames["female"], frames["male"], result.to_frame(omnibus=True)["male"]]
    for image, expected in zip(ax.images, panels, strict=True):
        np.testing.assert_array_equal(image.get_array(), expected)
    for name, image in zip(HALVES, ax.images, strict=False):
        (title,) = [text for text in ax.texts if text.get_text() == name]
        assert image.get_extent()[0] < title.xy[0] < image.get_extent()[1]


def test_gene_significance_of_consensus_modules_is_each_cohorts_own():
    result = co.gene_significance(CONSENSUS, SHEET.weight)
    for name, rows in HALVES.items():
        table = result.table.query("cohort == @name").loc[GENES.columns]
        np.testing.assert_allclose(table.r, GENES.loc[rows].corrwith(SHEET.weight.loc[rows]))
        np.testing.assert_array_equal(table.membership, CONSENSUS.cohorts[name].genes.membership)
        ax = result.plot(module=2, cohort=name, ax=new_axes())
        drawn = np.concatenate([marks.get_offsets()[:, 1] for marks in ax.collections])
        np.testing.assert_array_equal(np.sort(drawn), np.sort(table.r[table.module == 2]))


def test_named_modules_keep_their_names_in_tables_and_figures():
    labels = FOUND.labels.map({1: "red", 2: "blue", 3: "tan"})
    found = co.from_labels(ck.correlate(GENES), labels)
    result = co.traits(found, SHEET.stage)
    for table in (result.table, result.omnibus):
        assert table.module_name.tolist() == found.names[table.module].tolist()
    shown = [label.get_text() for label in result.plot(ax=new_axes()).get_yticklabels()]
    assert shown == [f"{number} ({name})" for number, name in found.names.items()]

    ax = co.gene_significance(found, SHEET.weight).plot(module="blue", ax=new_axes())
    assert ax.get_title().endswith(f"(blue): {(labels == 'blue').sum()} genes")
    np.testing.assert_array_equal(ax.collections[0].get_facecolor(), [[0, 0, 1, 1]])

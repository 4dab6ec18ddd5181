import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize, stats

import corrkit as ck
from corrkit.multiattribute._normal import both_exceed
from tests.calibration.tables import upper_triangle

ma = ck.multiattribute


def unrelated(size, n, change=lambda x: x, memory=0.0):
    """Independent nodes, whose own attributes correlate."""
    parts = [ck.simulate.ar1(n, 100, memory, rng=k).data for k in range(size + 1)]
    return {k: change(parts[k] + 1.5 * parts[size]) for k in range(size)}


def off_diagonal(corr):
    return upper_triangle(corr.p_values())


def test_time_series_get_p_values_that_are_uniform():
    p = off_diagonal(ma.canonical(unrelated(2, 300, memory=0.7), time_series=True))
    assert 0.04 < np.mean(p <= 0.05) < 0.062
    assert np.mean(p <= 0.005) < 0.009


def test_the_default_is_bartletts_test_for_normal_data():
    tables = unrelated(2, 60)
    np.testing.assert_array_equal(
        ma.canonical(tables).p_values(), ma.canonical(tables, test="bartlett").p_values()
    )


@pytest.mark.parametrize("size", [1, 2, 3])
def test_skewed_data_get_no_less_than_about_the_permutation_p_value(size):
    tables = {k: table.iloc[:, :30] for k, table in unrelated(size, 40, np.exp).items()}
    ours, textbook = (off_diagonal(ma.canonical(tables, test=k)) for k in ("auto", "bartlett"))
    exact = off_diagonal(ma.canonical(tables, test="permutation", n_draws=4999, rng=0))
    small = textbook < 0.01
    assert (textbook / exact)[small].min() < 0.01
    assert (ours / exact)[small].min() > 1 / 3
    # Each canonical correlation is cut on its own, so the caution grows with their number.
    assert np.median((ours / exact)[small]) < 3**size


def test_an_outlier_that_two_canonical_variates_share_counts_once():
    tables = {k: table[["v24", "v28"]] for k, table in unrelated(3, 40, np.exp).items()}
    exact = off_diagonal(ma.canonical(tables, test="permutation", n_draws=4999, rng=0))
    assert 0.5 < off_diagonal(ma.canonical(tables)).item() / exact.item() < 3


def test_one_shared_outlier_is_no_edge_and_a_lone_true_pair_is_one():
    tables = unrelated(2, 80, lambda x: np.exp(x / 3))
    for table in tables.values():
        table.loc[0, ["v0", "v1"]] = 1000
        table["v3"] = table["v2"] + 0.3 * table["v3"]
    for corr in (ma.canonical(tables), ma.combined(tables, "max"), ma.combined(tables, "min")):
        edges = ck.networks.significant(corr).edges
        assert edges[["source", "target"]].to_numpy().tolist() == [["v2", "v3"]]
        assert edges.p.item() < 1e-8
        assert corr.p_values().loc["v0", "v1"] > 0.5 / 80


@pytest.mark.parametrize("how", ["canonical", "max", "min"])
def test_p_values_do_not_depend_on_which_pairs_are_tested_together(how, monkeypatch):
    tables = {k: np.exp(ck.simulate.blocks(40, 30, 3, rng=k).data) for k in (0, 1)}
    tables[0].iloc[:3, 2] = np.nan
    tables[1]["v4"] = 2 * tables[0]["v4"]
    corr = ma.canonical(tables) if how == "canonical" else ma.combined(tables, how)
    with ck.config(n_jobs=1):
        p = corr.p_values()
    q = stats.false_discovery_control(upper_triangle(p))
    monkeypatch.setattr("corrkit.multiattribute._guarded._VALUES_AT_ONCE", 1)
    monkeypatch.setattr("corrkit._engine.significance.FEW_PAIRS", 10)
    with ck.config(n_jobs=2):
        edges = ck.networks.significant(corr).edges
    assert len(edges) > 10
    assert edges.p.tolist() == [
        p.loc[pair] for pair in zip(edges.source, edges.target, strict=True)
    ]
    np.testing.assert_allclose(np.sort(edges.q), np.sort(q[q <= 0.05]))


def test_covariates_cost_their_degrees_of_freedom():
    covariates = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 10)))
    tables = {
        k: ck.prepare.regress_out(x.iloc[:, :6], covariates) for k, x in unrelated(2, 40).items()
    }
    x, y = (np.column_stack([table[node] for table in tables.values()]) for node in ("v0", "v1"))
    wilks = -np.log(np.sin(linalg.subspace_angles(x, y)) ** 2).sum()
    assert ma.canonical(tables).p_values().loc["v0", "v1"] == pytest.approx(
        stats.chi2.sf((40 - 10 - 3.5) * wilks, 4)
    )
    with pytest.raises(ValueError, match="test='auto'"):
        ma.canonical(tables, test="permutation", n_draws=9).p_values()
    alone = {"only": tables[0]}
    np.testing.assert_allclose(ma.combined(alone).p_values(), ck.correlate(tables[0]).p_values())


@pytest.mark.parametrize("estimate", [ma.canonical, ma.combined])
def test_rows_that_repeat_a_subject_are_refused(estimate):
    labels = pd.MultiIndex.from_product([range(3), range(20)], names=["visit", "subject"])
    tables = {
        k: (0.3 * table + np.tile(table[:20], (3, 1))).set_axis(labels)
        for k, table in unrelated(2, 60).items()
    }
    with pytest.raises(ValueError, match="one row for each subject"):
        estimate(tables).p_values()
    with pytest.raises(ValueError, match="one row for each subject"):
        estimate(tables, subjects="subject")
    assert estimate(tables, subjects=False).p_values().notna().any(axis=None)
    means = {k: table.groupby("subject").mean() for k, table in tables.items()}
    assert ck.networks.significant(estimate(means)).edges.empty


@pytest.mark.parametrize("how", ["max", "min"])
def test_three_attributes_are_tested_conservatively(how):
    assert np.nanmean(ma.combined(unrelated(3, 50), how).p_values() <= 0.05) < 0.055


def test_undeclared_time_series_are_refused():
    with pytest.raises(ValueError, match="time_series=True"):
        ma.canonical(unrelated(2, 300, memory=0.9)).p_values()


def test_significant_by_permutation_equals_correcting_all_p_values():
    tables = {k: ck.simulate.blocks(25, 14, 3, rng=k).data for k in (0, 1)}
    tables[0].iloc[:3, 2] = np.nan
    corr = ma.canonical(tables, test="permutation", n_draws=999, rng=0)
    q = stats.false_discovery_control(corr.p_values().to_numpy()[np.triu_indices(14, 1)])
    np.testing.assert_allclose(
        np.sort(ck.networks.significant(corr).edges.q), np.sort(q[q <= 0.05])
    )


@pytest.mark.parametrize("level", [-1.0, 0.5, 1.96])
def test_the_joint_tail_is_the_bivariate_normal_one(level):
    expected = stats.multivariate_normal(cov=[[1, 0.5], [0.5, 1]]).cdf([-level, -level])
    assert both_exceed(np.array(level), np.array(0.5)) == pytest.approx(expected, abs=2e-5)
    assert both_exceed(np.array(12.0), np.array(0.0)) == pytest.approx(
        stats.norm.sf(12) ** 2, rel=1e-6, abs=0
    )


def model(within, across):
    return np.block(
        [[np.array(within), np.array(across)], [np.transpose(across), np.array(within)]]
    )


def pairs_from(matrix, n, count, **options):
    """Independent pairs of nodes, on unequal scales: node 2k goes with node 2k + 1."""
    x = np.random.default_rng(0).multivariate_normal(np.zeros(4), matrix, (n, count)) * [
        1,
        2,
        30,
        0.4,
    ]
    tables = {k: x[..., [k, k + 2]].reshape(n, -1) for k in (0, 1)}
    net = ck.networks.top(np.kron(np.eye(count), np.ones((2, 2))), count)
    return ma.homogeneous(ma.canonical(tables), net, **options), x


def test_homogeneity_is_rejected_at_its_level_and_when_false():
    within = [[1, 0.4], [0.4, 1]]
    true = pairs_from(model(within, [[0.5, 0.2], [0.2, 0.1]]), 40, 1000)[0]
    assert 0.035 < np.mean(true.p <= 0.05) < 0.07
    assert (pairs_from(model(within, [[0.3, 0.5], [0, 0.1]]), 300, 20)[0].q < 0.01).all()


def test_one_outlier_is_no_strong_evidence_against_homogeneity():
    tables = {k: table.iloc[:, :2].copy() for k, table in unrelated(2, 60).items()}
    for table in tables.values():
        table.iloc[0, 0] = 50
    corr = ma.canonical(tables)
    assert ma.homogeneous(corr, test="textbook").p.item() < 1e-6
    assert ma.homogeneous(corr).p.item() > 0.01


def test_the_homogeneous_fit_equals_a_general_optimiser():
    found, x = pairs_from(
        model([[1, 0.4], [0.4, 1]], [[0.5, 0.3], [0, 0.1]]), 40, 1, test="textbook"
    )
    sample = np.corrcoef(x[:, 0].T)

    def loss(v):
        fitted = model([[1, v[0]], [v[0], 1]], [[v[1], v[2]], [v[2], v[3]]]) * np.outer(
            v[4:], v[4:]
        )
        return np.linalg.slogdet(fitted)[1] + np.trace(np.linalg.solve(fitted, sample))

    best = optimize.minimize(
        loss,
        [0.3, 0.3, 0.1, 0.1, 1, 1, 1, 1],
        method="Nelder-Mead",
        tol=1e-10,
        options={"maxiter": 20_000},
    )
    ratio = best.fun - np.linalg.slogdet(sample)[1] - 4
    assert found.p[0] == pytest.approx(stats.chi2.sf(36.5 * ratio, 2), rel=1e-4)
    expected = ma.two_attributes(best.x[0], best.x[2], rho1=best.x[1], rho2=best.x[3]).iloc[0]
    assert [found.canonical[0], found.weight_0[0] ** 2] == pytest.approx(
        expected[1:].tolist(), abs=1e-4
    )


def test_closed_forms_equal_eigenvalues():
    for r, b in np.random.default_rng(0).uniform(-1, 1, (60, 2)):
        two = ma.two_attributes(r, b).canonical.item(), [[1, r], [r, 1]], [[0.3, b], [b, 0.1]]
        eye = np.eye(4)
        four = (
            ma.equicorrelated(4, r, b / 3, rho=0.2),
            r + (1 - r) * eye,
            b / 3 + (0.2 - b / 3) * eye,
        )
        for found, within, across in (two, four):
            if np.linalg.eigvalsh(model(within, across))[0] > 0:
                assert found == pytest.approx(np.abs(linalg.eigvalsh(across, within)).max())
            else:
                assert np.isnan(found)


def test_power_is_the_level_under_the_null_and_has_the_papers_shape():
    null = ma.power([0, 0.7], 0, rho1=0, rho2=0, n_draws=5000, rng=0)
    np.testing.assert_allclose(null, 0.05, atol=0.012)
    steps = np.array([-0.6, -0.3, 0, 0.3, 0.6])
    along_r, along_b = ma.power(steps, 0.2 * steps, rng=0), ma.power(0.2 * steps, steps, rng=0)
    for table in (along_r, along_b):
        assert (table[["second", "maximum", "minimum"]].max(axis=1) < table["first"]).all()
    assert (along_r.canonical < along_r["first"]).all()
    assert (along_b.canonical.iloc[[0, -1]] > 0.99).all()


def test_bartletts_test_is_refused_where_it_would_find_false_edges():
    with pytest.raises(ValueError, match="permutation"):
        ck.networks.significant(ma.canonical(unrelated(5, 12)))


def test_an_attribute_that_one_group_lacks_is_no_change():
    rng = np.random.default_rng(0)
    a, b = ({name: rng.standard_normal((40, 5)) for name in ("rna", "protein")} for _ in "ab")
    b["rna"][:, 3] = np.nan
    corrs = [ck.multiattribute.canonical(tables) for tables in (a, b)]
    with pytest.raises(ValueError, match="lacks an attribute of 3"):
        ck.difference(*corrs)

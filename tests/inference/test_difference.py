import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corrkit as ck
from tests.support import DATA, of_each_pair, paired_columns, sample_for


def rate(draw, *, method="pearson", time_series=False, **options):
    """The share of p-values under 0.05, over 1,500 independent pairs of variables."""
    rng, p = np.random.default_rng(0), []
    for _ in range(150):
        groups = (ck.correlate(data, method=method, time_series=time_series) for data in draw(rng))
        p.append(of_each_pair(ck.difference(*groups, **options).p_values()))
    return np.mean(np.array(p) < 0.05)


def test_pairing_keeps_the_level_and_gains_power():
    def repeated(change):
        def draw(rng):
            lasting = paired_columns(60, 10, 0.5, rng)
            return [lasting + 0.4 * paired_columns(60, 10, r, rng) for r in (0.5, 0.5 - change)]

        return draw

    assert 0.03 < rate(repeated(0), paired=True) < 0.06
    assert rate(repeated(1.2), paired=True) > 4 * rate(repeated(1.2))


def test_time_series_keep_the_level():
    def draw(rng):
        series = (ck.simulate.ar1(200, 20, 0.8, rng=rng).data.to_numpy() for _ in range(2))
        return [x + np.roll(x, 10, axis=1) * 0.3 for x in series]

    assert 0.02 < rate(draw, time_series=True) < 0.065


@pytest.fixture
def groups():
    return sample_for("pearson", 40, 5, rng=1), sample_for("pearson", 30, 5, holes=0.1, rng=2)


def test_values_edges_and_fishers_formula(groups):
    a, b = groups
    change = ck.difference(ck.correlate(a), ck.correlate(b), test="fisher")
    assert repr(change) == "<Difference: pearson, 40 and 30 samples × 5 variables>"
    pd.testing.assert_frame_equal(change.to_frame(), a.corr() - b.corr())
    pd.testing.assert_frame_equal(change.r_b, b.corr())
    edges = ck.networks.top(pickle.loads(pickle.dumps(change)), 4, correction="none").edges
    assert list(edges) == ["source", "target", "weight", "p", "q", "r_a", "r_b", "change"]
    for edge in edges.itertuples():
        ends = [edge.source, edge.target]
        assert edge.r_a == pytest.approx(a[ends].corr().iloc[0, 1])
        assert edge.weight == edge.r_a - edge.r_b
        spread = np.sqrt(1 / 37 + 1 / (len(b[ends].dropna()) - 3))
        z = (np.arctanh(edge.r_a) - np.arctanh(edge.r_b)) / spread
        assert edge.p == pytest.approx(2 * stats.norm.sf(abs(z)))
    assert change.plot().images[0].get_clim() == (-2, 2)


def test_a_perfect_correlation_or_three_samples_lose_only_the_p_value(groups):
    a, b = (table.copy() for table in groups)
    a["v1"] = 1 - 2 * a["v0"]
    b.loc[3:, "v4"], b.iloc[:3] = np.nan, a.iloc[3:6].to_numpy() ** 3
    change = ck.difference(ck.correlate(a), ck.correlate(b, min_overlap=3))
    assert change.to_frame().notna().all(axis=None)
    causes = r"corr_a, the correlation is ±1 .*\('v0', 'v1'\).* corr_b, pairs of 'v4' rest on three"
    with pytest.warns(ck.DataWarning, match=causes) as caught:
        assert list(change.p_values()["v0"].dropna().index) == ["v2", "v3"]
    assert len(caught) == 1
    with pytest.warns(ck.DataWarning, match=causes):
        edges = ck.networks.top(change, 10, correction="bonferroni").edges
    assert edges.p.count() == 5
    np.testing.assert_allclose(edges.q, np.minimum(5 * edges.p, 1))


def test_variables_and_paired_samples_are_matched_by_label(groups):
    a, b = groups[0], groups[0] + sample_for("pearson", 40, 5, rng=3)
    expected = ck.difference(ck.correlate(a), ck.correlate(b), paired=True).p_values()
    mixed = b.sample(frac=1, random_state=0).iloc[:, :0:-1]
    with pytest.warns(ck.DataWarning, match="from corr_a, 'v0'"):
        change = ck.difference(ck.correlate(a), ck.correlate(mixed), paired=True)
    pd.testing.assert_frame_equal(change.p_values(), expected.iloc[1:, 1:])
    assert change.subset(["v3", "v1"]).p_values().iloc[0, 1] == pytest.approx(expected.v1.v3)
    with pytest.warns(ck.DataWarning, match="unpaired: 7"):
        ck.difference(ck.correlate(a), ck.correlate(b.drop(7)), paired=True)


def test_a_table_does_not_differ_from_itself(groups):
    corr = ck.correlate(groups[0])
    assert ck.difference(corr, corr, paired=True).p_values().min(axis=None) == 1


def test_between_two_tables(groups):
    a, b = (ck.correlate(table.iloc[:, :2], table.iloc[:, 2:]) for table in groups)
    whole = ck.difference(*map(ck.correlate, groups))
    pd.testing.assert_frame_equal(ck.difference(a, b).p_values(), whole.p_values().iloc[:2, 2:])


def test_what_cannot_be_subtracted_is_refused(groups):
    a, b = map(ck.correlate, groups)
    with pytest.raises(ValueError, match="got pearson and kendall"):
        ck.difference(a, ck.correlate(groups[1], method="kendall"))
    with pytest.raises(ValueError, match="share none"):
        ck.difference(a, ck.correlate(groups[1].add_prefix("other ")))
    with pytest.raises(ValueError, match="only numbered"):
        ck.difference(a, b, paired=True)
    with pytest.raises(TypeError, match="a Difference and a Correlation"):
        ck.difference(ck.difference(a, b), a)
    with pytest.raises(ValueError, match="test='fisher'"):
        ck.difference(a, ck.Correlation.from_matrix(b.to_frame(), 30)).p_values()


@pytest.mark.parametrize("method", ["phi", "polychoric"])
def test_a_random_split_of_yes_no_answers_shows_no_difference(method):
    answers = ck.read_table(DATA / "eysenck/responses.csv.gz").sample(frac=1, random_state=0)
    small, large = (ck.correlate(part, method=method) for part in (answers[:100], answers[100:]))
    assert ck.networks.significant(ck.difference(small, large)).edges.empty


def test_edges_that_all_lack_a_p_value_are_kept(groups):
    a = ck.correlate(groups[0].assign(v4=-groups[0]["v0"]))
    with pytest.warns(ck.DataWarning, match="is ±1"):
        edges = ck.networks.top(ck.difference(a, ck.correlate(groups[1])), 1, correction="bh").edges
    assert edges.r_a.tolist() == [-1]
    assert edges[["p", "q"]].isna().all(axis=None)


def test_a_wrapped_matrix_is_not_tested_against_another_kind(groups):
    wrapped = ck.Correlation.from_matrix(groups[0].corr(), 40)
    with pytest.raises(ValueError, match="precomputed and kendall"):
        ck.difference(wrapped, ck.correlate(groups[0], method="kendall"), test="fisher").p_values()

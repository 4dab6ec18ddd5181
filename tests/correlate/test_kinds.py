"""Each kind of correlation, with and without holes, against a peer or a closed form."""

import itertools
import math
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

import corrkit as ck
from corrkit._kinds.kind import Kind
from corrkit._kinds.methods import KINDS
from tests.support import DATA, quietly, sample_for

METHODS = list(KINDS)


def from_r(name):
    return np.loadtxt(Path(__file__).parent / "expected" / f"{name}.csv", delimiter=",")


def with_holes(data):
    row, column = np.indices(data.shape) + 1
    return data.mask(((row * column + row // 3) % 7 == 0) & (column > 3))


def proteins():
    return ck.read_table(DATA / "nci60/proteins.csv").iloc[:, :12]


def counts():
    table = ck.read_table(DATA / "gut_microbiome/counts.csv.gz")
    return table.loc[:, (table > 0).sum() >= 60].iloc[:, :12]


def from_counts(table):
    return np.repeat(list(np.ndindex(np.shape(table))), np.ravel(table), axis=0)


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
@pytest.mark.parametrize("spoil", [pd.DataFrame, with_holes])
@pytest.mark.parametrize("load", [proteins, counts, lambda: counts().head(200)])
def test_agrees_with_pandas(load, spoil, method):
    data = spoil(load())
    ours = ck.correlate(data, method=method).to_frame()
    pd.testing.assert_frame_equal(ours, data.corr(method), rtol=0, atol=1e-13)


@pytest.mark.parametrize("suffix", ["", "_holes"])
@pytest.mark.parametrize("load", [proteins, counts])
def test_bicor_agrees_with_wgcna(load, suffix):
    corr = quietly(ck.correlate, with_holes(load()) if suffix else load(), method="bicor")
    np.testing.assert_allclose(corr, from_r(f"bicor_{load.__name__}{suffix}"), rtol=0, atol=1e-12)


@pytest.mark.parametrize("rows", ["complete", "holes"])
@pytest.mark.parametrize(
    ("name", "path", "width"), [("polychoric", "big_five", 25), ("tetrachoric", "eysenck", 15)]
)
def test_polychoric_agrees_with_psych(name, path, width, rows):
    items = ck.read_table(DATA / path / "responses.csv.gz").iloc[:, :width]
    corr = ck.correlate(items.dropna() if rows == "complete" else items, method="polychoric")
    np.testing.assert_allclose(corr, from_r(f"{name}_{rows}"), rtol=0, atol=1e-4)


@pytest.mark.parametrize(("same", "other"), [(30, 20), (3, 47), (999, 1), (10, 10)])
def test_tetrachoric_of_median_splits_has_a_closed_form(same, other):
    corr = ck.correlate(from_counts([[same, other], [other, same]]), method="polychoric")
    assert corr[0, 1] == pytest.approx(math.cos(math.pi * other / (same + other)), abs=1e-9)


@pytest.mark.parametrize(
    "table",
    [
        [[9, 3, 1], [2, 14, 6]],
        [[1, 4, 30], [2, 9, 3], [11, 1, 0]],
        # One careless answer, in a cell whose chance is far below rounding error.
        [[500, 20, 0, 1], [20, 900, 30, 0], [0, 30, 900, 20], [0, 0, 20, 500]],
    ],
)
def test_polychoric_maximises_the_likelihood(table):
    table = np.array(table)
    h, k = (np.append(-9, stats.norm.ppf(table.sum(a).cumsum() / table.sum())) for a in (1, 0))

    def mass(i, j, rho):
        def strip(x):
            low, high = (k[j : j + 2] - rho * x) / math.sqrt(1 - rho**2)
            low, high = (-high, -low) if low > 0 else (low, high)
            return math.exp(-x * x / 2) * (math.erfc(-high / 2**0.5) - math.erfc(-low / 2**0.5))

        return integrate.quad(strip, h[i], min(h[i + 1], 9), epsabs=0)[0]

    def loss(rho):
        return -sum(table[i, j] * math.log(mass(i, j, rho)) for i, j in np.argwhere(table))

    ours = ck.correlate(from_counts(table), method="polychoric")[0, 1]
    near = (ours - 0.02, min(ours + 0.02, 0.995))
    best = optimize.minimize_scalar(loss, bounds=near, options={"xatol": 1e-8}).x
    assert ours == pytest.approx(best, abs=2e-5)


def test_an_empty_cell_is_neither_a_perfect_correlation_nor_the_wrong_sign():
    rare = ck.correlate(from_counts([[990, 5], [5, 0]]), method="polychoric")[0, 1]
    assert -0.2 < rare < 0
    assert ck.correlate(from_counts([[7, 0], [0, 3]]), method="polychoric")[0, 1] == 1
    assert ck.correlate(from_counts([[0, 7], [3, 0]]), method="polychoric")[0, 1] == -1


def test_phi_is_the_formula_for_any_two_codes():
    data = from_counts([[12, 5], [3, 20]])
    expected = (12 * 20 - 5 * 3) / math.sqrt(17 * 23 * 15 * 25)
    for coded in (data, data == 1, data + 1, np.where(data, 0.7, -0.1)):
        assert ck.correlate(coded, method="phi")[0, 1] == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize(("method", "size"), [("phi", 3), ("polychoric", 21)])
def test_too_many_levels_are_refused_by_name(method, size):
    with pytest.raises(ValueError, match="have more: 'age'"):
        ck.correlate({"yes": np.arange(42) % 2, "age": np.arange(42) % size}, method=method)


def test_bicor_scales_a_column_that_is_mostly_one_value_as_pearson_does():
    data = pd.DataFrame({"a": [0, 0, 0, 0, 0, 1, 4], "b": [0, 0, 0, 2, 0, 0, 3], "c": range(7)})
    with pytest.warns(ck.DataWarning, match="instead: 'a', 'b'.$"):
        corr = ck.correlate(data, method="bicor")
    assert corr["a", "b"] == pytest.approx(data.a.corr(data.b), abs=1e-15)


@pytest.mark.parametrize("method", METHODS)
def test_each_pair_is_as_if_its_shared_rows_were_alone(method):
    data = sample_for(method, 40, 7, holes=0.3)
    corr = quietly(ck.correlate, data, method=method, time_series=False)
    p, (lower, _) = corr.p_values(), corr.confidence_intervals()
    for a, b in itertools.combinations(data, 2):
        shared = data[[a, b]].dropna()
        alone = quietly(ck.correlate, shared, method=method, time_series=False)
        assert corr.overlap().loc[a, b] == len(shared)
        assert corr[a, b] == pytest.approx(alone[a, b], abs=1e-10)
        assert p.loc[a, b] == pytest.approx(alone.p_values().loc[a, b], rel=1e-7)
        assert lower.loc[a, b] == pytest.approx(alone.confidence_intervals().lower.loc[a, b])


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_row_or_a_holey_neighbour_changes_nothing(method):
    data = sample_for(method, 30, 5)
    plain = quietly(ck.correlate, data, method=method).to_numpy()
    longer = quietly(ck.correlate, data.reindex(range(-1, 31)), method=method)
    wider = quietly(ck.correlate, data.assign(holey=data["v0"][5:]), method=method)
    assert longer.n_samples == 32
    np.testing.assert_array_equal(longer, plain)
    np.testing.assert_array_equal(wider.to_numpy()[:5, :5], plain)


@pytest.mark.parametrize("method", METHODS)
def test_undefined_pairs_are_nan_alone_with_one_warning(method):
    no = np.nan
    data = pd.DataFrame(
        {
            "whole": [0, 1, 0, 1, 1, 0, 1, 0, 0, 1],
            "empty": no,
            "early": [0, 1, 1, 0, 1, 0, no, no, no, no],
            "late": [no, no, no, no, 0, 1, 1, 0, 1, 0],
            "step": [1, 1, 1, 1, 1, 1, 1, 0, 0, 0],
        }
    )
    with pytest.warns(ck.DataWarning) as caught:
        corr = ck.correlate(data, method=method, time_series=False)
    (message,) = [str(one.message) for one in caught if "NaN" in str(one.message)]
    assert "NaN: 'empty'" in message
    assert message.endswith("affects 'early', 'late', 'step'.")
    expected = data.corr(min_periods=4).isna()
    pd.testing.assert_frame_equal(corr.to_frame().isna(), expected)
    assert corr.overlap().loc["early", "late"] == 2
    tested = ck.networks.top(corr, 99, correction="bonferroni").edges
    assert len(tested) == 4
    np.testing.assert_allclose(tested.q, np.minimum(4 * tested.p, 1))


def test_pairs_within_one_of_two_tables_raise_no_warning():
    data = sample_for("pearson", 20, 3)
    halves = pd.DataFrame({"early": data["v0"][:10], "late": data["v1"][10:]})
    assert np.isfinite(ck.correlate(halves, data[["v2"]]).to_numpy()).all()


@pytest.mark.parametrize("method", ["pearson", "bicor"])
@pytest.mark.parametrize(
    "distort", [lambda x: x * 1e-200, lambda x: x * 1e200, lambda x: x * 2.0**-10 + 2.0**30]
)
def test_holes_cost_no_precision_at_any_scale(method, distort):
    data = (sample_for(method, 50, 5, holes=0.2) * 1024).round() / 1024
    np.testing.assert_allclose(
        ck.correlate(distort(data), method=method), ck.correlate(data, method=method), atol=1e-13
    )


@pytest.mark.parametrize("outlier", [1e3, 1e12, 1e250])
def test_an_outlier_in_a_row_that_the_partner_lacks_leaves_no_trace(outlier):
    data = sample_for("pearson", 30, 2)
    expected = data[1:].corr().iloc[0, 1]
    data.iloc[0] = outlier, np.nan
    assert ck.correlate(data)["v0", "v1"] == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("holes", [0, 0.1])
@pytest.mark.parametrize("method", METHODS)
def test_a_subset_keeps_its_values_and_lets_go_of_the_rest(method, holes):
    corr = quietly(ck.correlate, sample_for(method, 60, 200, holes=holes), method=method)
    labels = ["v150", "v0", "v7", "v3"]
    stored = pickle.dumps(corr.subset(labels))
    assert len(stored) < len(pickle.dumps(corr)) / 10
    expected = [[corr[a, b] for b in labels] for a in labels]
    np.testing.assert_array_equal(pickle.loads(stored), expected)


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall", "polychoric"])
def test_leaving_one_out_equals_computing_again(method):
    data = sample_for(method, 18, 2, holes=0.15).round(1).to_numpy(copy=True)
    data[:2] = [[0, np.nan], [np.nan, 0]]
    ours = KINDS[method](data.T.copy(), 2).left_out(np.array([0]), np.array([1]))[0]
    again = [ck.correlate(np.delete(data, row, 0), method=method)[0, 1] for row in range(18)]
    np.testing.assert_allclose(ours, np.where(np.isnan(data).any(axis=1), np.nan, again), atol=1e-9)


def test_a_new_kind_gets_no_test_and_no_variance_for_free():
    assert {"test", "variance"} <= Kind.__abstractmethods__


def test_no_code_outside_the_kinds_compares_their_names():
    compared = re.compile(rf"(==|!=| in|with\() ?\(?\"({'|'.join(KINDS)})\"")
    files = [
        path for path in Path(ck.__file__).parent.rglob("*.py") if path.parent.name != "_kinds"
    ]
    assert [path.name for path in files if compared.search(path.read_text())] == []

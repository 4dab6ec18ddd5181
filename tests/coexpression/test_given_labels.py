import numpy as np
import pandas as pd
import pytest

import corrkit as ck
from tests.support import quietly

co = ck.coexpression
GENES = ck.simulate.blocks(60, 90, 3, within=(0.4, 0.9), rng=0).data.iloc[:, 8:85]
GENES = GENES.join(ck.simulate.ar1(60, 9, 0, rng=1).data.add_prefix("noise "))
CORR = ck.correlate(GENES)
FOUND = co.modules(CORR, power=6, min_size=10)


@pytest.mark.parametrize(
    "labels",
    [
        FOUND,
        FOUND.colors.iloc[::-1],
        FOUND.colors.astype("category"),
        FOUND.labels.to_dict(),
        FOUND.labels.replace(0, np.nan),
        FOUND.labels.map({1: "T cells", 2: "B cells", 3: "cycle"}).dropna(),
    ],
)
def test_labels_in_any_form_give_the_same_modules(labels):
    given = co.from_labels(CORR, labels)
    assert given.labels.equals(FOUND.labels)
    assert given.eigengenes.equals(FOUND.eigengenes)
    assert given.membership.equals(FOUND.membership)


@pytest.mark.parametrize("as_text", [False, True])
def test_numbers_are_kept_whatever_the_sizes(as_text, tmp_path):
    turned = FOUND.labels.map({0: 0, 1: 3, 2: 2, 3: 1})
    ck.save(co.from_labels(CORR, turned.astype(str) if as_text else turned), tmp_path / "m.corrkit")
    given = ck.load(tmp_path / "m.corrkit")
    assert given.labels.equals(turned)
    assert given.eigengenes[3].equals(FOUND.eigengenes[1])
    assert "module_name" not in given.table


def test_other_names_stay_with_their_modules():
    with pytest.warns(ck.DataWarning, match="have gaps"):
        given = co.from_labels(CORR, FOUND.labels.map({0: -1, 1: 3, 2: 1, 3: 4}))
    assert given.names.to_dict() == {1: "1", 2: "3", 3: "4"}
    assert given.table.module_name.tolist() == ["1", "3", "4"]
    assert given.network("3", 5).edges.equals(FOUND.network(1, 5).edges)
    assert set(given.colors[FOUND.labels == 3]) == {"yellow"}
    with pytest.raises(ValueError, match="labelled 3 now has the number 2"):
        given.network(3)

    mixed = co.from_labels(CORR, FOUND.labels.map({1: "blue", 2: "immune", 3: "turquoise"}))
    assert mixed.hubs(1).join(mixed.colors).color.tolist() == ["blue", "brown", "turquoise"]
    assert co.from_labels(CORR, mixed).names.equals(mixed.names)

    colours = FOUND.labels.map({0: "grey", 1: "red", 2: "blue", 3: "grey60"})
    assert co.from_labels(CORR, colours).colors.tolist() == colours.tolist()


def test_a_modules_evidence_does_not_depend_on_the_other_modules():
    noise = ck.simulate.ar1(60, 62, 0, rng=0).data
    noise["v1"] = noise["v0"] + 0.01 * noise["v1"]
    labels = pd.Series([1] * 60 + [2] * 2, noise.columns)
    assert co.from_labels(ck.correlate(noise), labels).table.p[1] == 1


def test_members_and_modules_that_are_lost_are_named():
    labels = pd.concat([FOUND.colors, pd.Series({"gone": "blue", "v9": "tan"})]).iloc[2:]
    with pytest.warns(ck.DataWarning) as caught:
        given = co.from_labels(CORR, labels)
    assert "lacks 1 of" in str(caught[0].message)
    assert "'tan'" in str(caught[1].message)
    assert given.labels[["v8", "v9"]].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (FOUND.labels.reset_index(drop=True), "labelled by the genes"),
        (FOUND.labels.tolist(), "Series or dictionary"),
        (pd.Series(0, GENES.columns), "at least 2 genes"),
    ],
)
def test_labels_that_give_no_module_are_refused(labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        co.from_labels(CORR, labels)


def test_a_trait_with_two_cases_is_not_tested():
    trait = pd.Series(np.arange(60) < 2, name="ill")
    with pytest.warns(ck.DataWarning, match="p is NaN for 'ill'"):
        assert co.gene_significance(FOUND, trait).table.p.isna().all()


def test_a_sample_with_only_constant_genes_is_left_out_of_a_differential_test():
    halves = [GENES[:30].copy(), GENES[30:].copy()]
    without = [ck.correlate(half.drop(half.index[3])) for half in halves]
    for half in halves:
        half.iloc[3] = np.nan
    corrs = [quietly(ck.correlate, half.assign(flat=1.0)) for half in halves]
    expected = co.differential(FOUND, *without, n_draws=19, rng=0)
    pd.testing.assert_frame_equal(co.differential(FOUND, *corrs, n_draws=19, rng=0), expected)


def test_preservation_past_the_budget_is_refused():
    genes = ck.simulate.blocks(20, 1000, 2, rng=0)
    found = co.from_labels(ck.correlate(genes.data), genes.groups.astype(str) + " block")
    with ck.config(memory="10 MB"), pytest.raises(MemoryError, match="lower max_size"):
        co.preservation(found, found.corr)


def test_labels_of_several_levels_that_match_nothing_are_told_so():
    levels = pd.MultiIndex.from_arrays([GENES.columns, range(GENES.shape[1])])
    other = ck.correlate(GENES.set_axis(levels, axis=1))
    with pytest.raises(ValueError, match="labelled by the genes"):
        co.from_labels(other, FOUND.colors)
    with pytest.raises(ValueError, match="share 0"):
        co.preservation(FOUND, other)
    with pytest.raises(ValueError, match="share 0"):
        co.consensus([CORR, other])

"""The preset, against the colours that R's WGCNA gave in expected/defaults.R."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrkit as ck
from corrkit.coexpression._names import colour_names
from corrkit.coexpression._r_sample import pairs_that_r_draws
from tests.support import DATA

co = ck.coexpression
FROM_R = pd.read_csv(Path(__file__).parent / "expected/defaults.csv")


@cache
def genes():
    return ck.read_table(DATA / "leukemia/expression.csv.gz").iloc[:, 2::14].iloc[:, :900]


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("plain", {}),
        ("moved", {"power": 4, "min_size": 8, "reassign": 0.01}),
        ("signed", {"power": 10, "adjacency": "signed", "min_size": 8}),
    ],
)
def test_every_gene_gets_the_colour_that_r_gives(case, options):
    found = co.modules(ck.correlate(genes()), preset="wgcna", **options)
    assert found.colors.tolist() == FROM_R[case].tolist()
    assert found.labels.map(found.names).fillna("grey").tolist() == FROM_R[case].tolist()
    assert "not tested against chance" in repr(found)


@pytest.mark.parametrize("step", [{"reassign": 0}, {"follow_tree": False}, {"keep_signs": False}])
def test_each_of_rs_steps_changes_the_result(step):
    options = {"power": 4, "min_size": 8, "reassign": 0.01} | step
    found = co.modules(ck.correlate(genes()), preset="wgcna", **options)
    assert found.colors.tolist() != FROM_R["moved"].tolist()


def test_a_consensus_gets_the_colours_that_r_gives():
    found = co.consensus([ck.correlate(genes()[::2]), ck.correlate(genes()[1::2])], preset="wgcna")
    assert found.colors.tolist() == FROM_R["consensus"].tolist()


def test_the_pairs_are_those_of_rs_sample():
    # R 4.2's set.seed(54321); sample(n, 19999).
    assert (pairs_that_r_draws(25_000)[-3:] + 1).tolist() == [23336, 14560, 18195]
    assert (pairs_that_r_draws(6_478_200)[:3] + 1).tolist() == [5472154, 3884607, 2504074]
    assert (pairs_that_r_draws(79_689_000)[:3] + 1).tolist() == [78001546, 49982738, 60335897]


def test_the_names_go_on_as_those_of_labels2colors():
    names = colour_names(871)
    assert names[:4] == ["turquoise", "blue", "brown", "yellow"]
    assert [*names[434:437], names[870]] == ["gold1", "turquoise.1", "blue.1", "turquoise.2"]


def test_the_preset_screens_genes_and_samples_as_r_does():
    data = ck.simulate.blocks(60, 60, 2, within=0.8, rng=0).data
    data.iloc[:31, 0] = np.nan
    assert co.modules(ck.correlate(data), power=6, min_size=20).labels.iloc[0] > 0
    assert (co.modules(ck.correlate(data), preset="wgcna").labels == 0).sum() == 1

    data.iloc[40, 5:] = np.nan
    with pytest.warns(ck.DataWarning, match="R would leave out these samples.*40"):
        co.modules(ck.correlate(data), preset="wgcna")


def test_the_preset_can_still_be_tested_against_chance():
    corr = ck.correlate(np.random.default_rng(0).standard_normal((12, 500)))
    assert co.modules(corr, preset="wgcna").n_communities > 0
    assert co.modules(corr, preset="wgcna", alpha=0.05).n_communities == 0


@pytest.mark.parametrize("options", [{"preset": "R"}, {"reassign": 2}, {"follow_tree": "yes"}])
def test_a_bad_option_is_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        co.modules(ck.correlate(genes().iloc[:, :50]), **options)

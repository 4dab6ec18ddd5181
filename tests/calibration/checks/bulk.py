"""The test of correlations between normalised bulk counts, at uneven depths."""

import re
from functools import cache

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration.edges import named_test, outcome_of, planted, strength_for
from tests.calibration.standard import ALPHA, Check, Outcome
from tests.calibration.tables import VALIDATION, permuted, read, some_columns
from tests.support import DATA

TITLES = {"lungs": "Lung RNA-seq", "cerebella": "Cerebellum RNA-seq"}
FEWEST_SAMPLES = 4


@cache
def real_counts(name):
    if name == "lungs":
        return read(DATA / "gtex_lung/counts.csv.gz").astype(int)
    return read(VALIDATION / "bulk_rnaseq/counts.csv.gz").T.astype(int)


@cache
def share_for_equal_depth(name):
    depths = real_counts(name).to_numpy().sum(axis=1, keepdims=True)
    return depths.min() / depths


def unrelated_genes(name, rng):
    """Thin all samples to one depth, and then shuffle each gene on its own."""
    counts = some_columns(real_counts(name), 2000, rng).to_numpy()
    return permuted(pd.DataFrame(rng.binomial(counts, share_for_equal_depth(name))), rng)


def at_uneven_depths(counts, fold, rng):
    """Keep a random share of each sample's reads, from all of them down to 1 / `fold`."""
    shares = float(fold) ** -rng.random((len(counts), 1))
    return pd.DataFrame(rng.binomial(counts, shares))


def normalised_as_advised(counts):
    """Normalise, and drop the shallowest samples whenever the error says to."""
    while True:
        try:
            return ck.prepare.normalize_counts(counts)
        except ValueError as error:
            advice = re.search(r"Drop the shallowest (\d+)", str(error))
            if advice is None:
                raise
            counts = counts.drop(index=counts.sum(axis=1).nsmallest(int(advice[1])).index)


def bulk_check(name, fold, *, select=False, quick_runs=0):
    def null(rng, textbook):
        logs = normalised_as_advised(at_uneven_depths(unrelated_genes(name, rng), fold, rng))
        if len(logs) < FEWEST_SAMPLES:
            # The advice has left too few samples, and `correlate` would refuse them.
            return Outcome()
        genes = ck.prepare.variable_genes(logs, 100) if select else logs.columns[:200]
        return outcome_of(ck.correlate(logs[genes], test=named_test(textbook)))

    def power_real(rng, textbook):
        counts = unrelated_genes(name, rng)
        expressed = counts.columns[counts.median() >= 10 * fold][:100]
        counts[expressed] = planted(counts[expressed], strength_for(len(counts), 5), rng).to_numpy()
        logs = normalised_as_advised(at_uneven_depths(counts, fold, rng))
        corr = ck.correlate(logs[logs.columns.intersection(expressed)], test=named_test(textbook))
        edges = ck.networks.significant(corr, ALPHA).edges
        distances = expressed.get_indexer(edges.target) - expressed.get_indexer(edges.source)
        return np.count_nonzero(distances == 50) / 50

    steps = "`normalize_counts`, `variable_genes`" if select else "`normalize_counts`"
    return Check(
        f"bulk/{name}/{fold}{'/variable' if select else ''}",
        f"{steps}, then Pearson",
        f"{TITLES[name]}, permuted, at depths that span {fold}-fold",
        ("prepare.normalize_counts", "prepare.variable_genes", "networks.significant"),
        null,
        power_real=None if select else power_real,
        quick_runs=quick_runs,
        validation=name == "cerebella",
    )


CHECKS = [
    bulk_check("lungs", 10, quick_runs=10),
    bulk_check("lungs", 10, select=True),
    bulk_check("cerebella", 10),
    bulk_check("cerebella", 100),
]

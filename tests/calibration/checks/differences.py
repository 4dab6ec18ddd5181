"""Differences between two groups, and confidence intervals."""

import numpy as np

import corrkit as ck
from tests.calibration.checks.pairs import PROCEDURES, part_of
from tests.calibration.edges import (
    coverage_of,
    named_test,
    normal_table,
    outcome_of,
    planted,
    share_found,
)
from tests.calibration.standard import Check
from tests.calibration.tables import NEEDS_VALIDATION, TITLES, random_split, table

COVERS = ("difference", "Difference.p_values")


def fault_of_textbook(method, smallest_group):
    """Say why the textbook's power is no yardstick, where its test fails on normal data too."""
    if method == "spearman" and smallest_group <= 20:
        return "For ranks of so few normal samples, it gives 4 to 6 times too many p under 1e-5."
    return ""


def varying_in_both(a, b):
    varies = (a.std() > 0) & (b.std() > 0)
    return a.loc[:, varies], b.loc[:, varies]


def difference(a, b, method, textbook, paired=False):
    groups = (ck.correlate(own, method=method, time_series=False) for own in (a, b))
    if textbook:
        return ck.difference(*groups, test="fisher")
    return ck.difference(*groups, paired=paired)


def split_check(method, name, n_first, n_variables=120, quick_runs=0):
    def null(rng, textbook):
        groups = varying_in_both(*random_split(part_of(name, n_variables, rng), n_first, rng))
        return outcome_of(difference(*groups, method, textbook))

    def power(data, rng, textbook):
        a, b = random_split(data, n_first, rng)
        change = 4.2 * np.sqrt(1 / (len(a) - 3) + 1 / (len(b) - 3))
        a = planted(a, np.tanh(0.75 * change), rng)
        b = planted(b, np.tanh(-0.25 * change), rng)
        return share_found(difference(a, b, method, textbook))

    return Check(
        f"difference/{method}/{name}/{n_first}",
        f"`difference`, {PROCEDURES[method]}",
        f"{TITLES[name]}, {n_first} samples at random against the others",
        COVERS,
        null,
        lambda rng, textbook: power(normal_table(len(table(name)), 60, rng), rng, textbook),
        lambda rng, textbook: power(part_of(name, 60, rng).dropna(), rng, textbook),
        textbook_is_invalid=fault_of_textbook(method, n_first),
        quick_runs=quick_runs,
        validation=name in NEEDS_VALIDATION,
    )


def paired_check(method, name):
    def null(rng, textbook):
        # Each person has a lasting part, and each occasion adds another real sample to it.
        data = part_of(name, 60, rng).dropna(axis=1)
        size = len(data) // 3
        lasting, *occasions = np.split(rng.permutation(data.to_numpy())[: 3 * size], 3)
        return outcome_of(difference(*(lasting + own for own in occasions), method, textbook, True))

    def power_normal(rng, textbook):
        size = len(table(name)) // 3
        lasting = normal_table(size, 60, rng)
        occasions = (planted(normal_table(size, 60, rng), r, rng) for r in (0.9, -0.9))
        return share_found(
            difference(*(lasting + own for own in occasions), method, textbook, True)
        )

    return Check(
        f"paired/{method}/{name}",
        f"`difference(paired=True)`, {PROCEDURES[method]}",
        f"{TITLES[name]}, one sample for a person plus one for each occasion",
        COVERS,
        null,
        power_normal,
        validation=name in NEEDS_VALIDATION,
    )


def interval_check(method, name, n_variables=40, n_samples=None, quick_runs=0, n_rows=None):
    def null(rng, textbook):
        # The table is the population, so its own correlations are the truth.
        data = part_of(name, n_variables, rng, n_rows)
        truth = ck.correlate(data, method=method).to_numpy()
        drawn = data.to_numpy()[rng.integers(len(data), size=n_samples or len(data))]
        corr = ck.correlate(drawn, method=method, time_series=False, test=named_test(textbook))
        return coverage_of(corr.confidence_intervals(), truth)

    return Check(
        f"intervals/{method}/{name}" + (f"/{n_rows}" if n_rows else ""),
        f"`confidence_intervals`, {PROCEDURES[method]}",
        f"{TITLES[name]}, resampled" + (f" from {n_rows} samples" if n_rows else ""),
        ("Correlation.confidence_intervals", "CrossCorrelation.confidence_intervals"),
        null,
        quick_runs=quick_runs,
        validation=name in NEEDS_VALIDATION,
    )


def partial_interval_check(name, n_variables, n_samples):
    def null(rng, textbook):
        data = part_of(name, n_variables, rng)
        truth = ck.estimate.partial(ck.correlate(data)).to_numpy()
        drawn = data.to_numpy()[rng.integers(len(data), size=n_samples)]
        corr = ck.correlate(drawn, time_series=False, test=named_test(textbook))
        return coverage_of(ck.estimate.partial(corr).confidence_intervals(), truth)

    return Check(
        f"intervals/partial/{name}",
        "`confidence_intervals`, partial",
        f"{TITLES[name]}, resampled",
        ("estimate.partial",),
        null,
    )


CHECKS = [
    split_check("pearson", "nci60", 29, quick_runs=10),
    split_check("pearson", "nci60", 15),
    split_check("pearson", "leukemia", 64),
    split_check("pearson", "metabolites", 45),
    split_check("spearman", "nci60", 29),
    split_check("spearman", "nci60", 15),
    split_check("spearman", "leukemia", 40),
    split_check("spearman", "metabolites", 45),
    split_check("spearman", "taxa", 90),
    split_check("bicor", "metabolites", 45, 80),
    split_check("pearson", "ocean", 25, 60),
    split_check("spearman", "ocean", 25, 60),
    paired_check("pearson", "metabolites"),
    paired_check("spearman", "leukemia"),
    interval_check("pearson", "nci60", quick_runs=40),
    interval_check("pearson", "nci60", n_rows=30),
    interval_check("pearson", "metabolites"),
    interval_check("pearson", "metabolites", n_rows=45),
    interval_check("pearson", "cells", n_rows=100),
    interval_check("pearson", "stocks", 20, 250),
    interval_check("pearson", "taxa"),
    interval_check("spearman", "nci60", 30),
    interval_check("bicor", "leukemia", 20),
    interval_check("kendall", "proteins", 15),
    partial_interval_check("stocks", 15, 250),
    partial_interval_check("leukemia", 15, 128),
    interval_check("phi", "answers", 20, 200),
    split_check("pearson", "livers", 67),
    split_check("pearson", "tumours", 45),
    split_check("pearson", "pregnancy", 25),
    split_check("spearman", "tumours", 45),
    split_check("spearman", "pregnancy", 25),
    paired_check("pearson", "tumours"),
    interval_check("pearson", "livers"),
    interval_check("pearson", "tumours"),
    interval_check("pearson", "pregnancy"),
]

"""The ranges of the bootstrap, and the stability of centralities."""

from functools import partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration.series import unrelated_regions, unrelated_visits
from tests.calibration.standard import Check, Outcome
from tests.calibration.tables import (
    NEEDS_VALIDATION,
    TITLES,
    permuted,
    some_columns,
    table,
    upper_triangle,
)

N_VARIABLES = 20
PAIRS = np.triu_indices(N_VARIABLES, 1)


def ranges(corr, rng, textbook):
    test = "textbook" if textbook else "auto"
    found = ck.stability.bootstrap(
        corr, lambda c: pd.Series(c.to_numpy()[PAIRS]), test=test, rng=rng
    )
    return found.table


def coverage(make, rng, textbook):
    corr, truth = make(rng)
    found = ranges(corr, rng, textbook)
    known = np.isfinite(truth + found.value.to_numpy())
    covered = ((found.low <= truth) & (truth <= found.high)).to_numpy()[known]
    strengths = np.abs(truth[known])
    strongest = strengths >= np.quantile(strengths, 0.9)
    return Outcome(covered=covered, covered_strongest=covered[strongest])


def share_above_zero(rng, textbook):
    data = ck.simulate.blocks(100, N_VARIABLES, 1, within=0.25, rng=rng).data
    return np.mean(ranges(ck.correlate(data), rng, textbook).low > 0)


def resampled(name, rng):
    """Take the table for a population, whose correlations are then known, and sample from it."""
    population = some_columns(table(name), N_VARIABLES, rng)
    sample = population.iloc[rng.integers(len(population), size=len(population))]
    corr = ck.correlate(sample.reset_index(drop=True), time_series=False)
    return corr, upper_triangle(population.corr())


def mixed(unrelated, **options):
    """Mix the first variable into the others, in known shares."""
    values = unrelated.to_numpy()
    loadings = np.linspace(0, 0.9, N_VARIABLES)
    data = loadings * values[:, :1] + np.sqrt(1 - loadings**2) * values[:, 1:]
    corr = ck.correlate(pd.DataFrame(data, unrelated.index), **options)
    return corr, upper_triangle(np.outer(loadings, loadings))


def mixed_regions(study, rng):
    return mixed(unrelated_regions(study, N_VARIABLES + 1, rng), time_series=True)


def mixed_visits(rng):
    return mixed(unrelated_visits("pain", N_VARIABLES + 1, rng), subjects="subject")


def is_called_stable(corr, rng, textbook):
    """Apply the rule of Epskamp and others: read centralities from a coefficient of 0.25."""
    found = ck.stability.case_dropping(
        corr,
        lambda c: pd.Series(c.to_numpy().sum(axis=0)),
        shares=[0.25],
        n_draws=19,
        test="textbook" if textbook else "auto",
        rng=rng,
    )
    return bool(found.coefficient.iloc[0] >= 0.25)


def permuted_table(name, rng):
    return ck.correlate(permuted(some_columns(table(name), 30, rng), rng), time_series=False)


def unrelated_series(study, rng):
    return ck.correlate(unrelated_regions(study, 30, rng), time_series=True)


def stable_noise(make, rng, textbook):
    return Outcome(found=is_called_stable(make(rng), rng, textbook))


def stable_hubs(rng, textbook):
    data = ck.simulate.blocks(100, 30, 1, within=(0.05, 0.4), rng=rng).data
    return is_called_stable(ck.correlate(data), rng, textbook)


def stable_real_hubs(name, rng, textbook):
    corr = ck.correlate(some_columns(table(name), 30, rng), time_series=False)
    return is_called_stable(corr, rng, textbook)


def bootstrap_check(name, title, make, **options):
    covers = ("stability.bootstrap",)
    null = partial(coverage, make)
    return Check(f"bootstrap/{name}", "`stability.bootstrap`", title, covers, null, **options)


def dropping_check(name, title, make, **options):
    covers = ("stability.case_dropping",)
    null = partial(stable_noise, make)
    return Check(
        f"case_dropping/{name}", "`stability.case_dropping`", title, covers, null, **options
    )


CHECKS = [
    bootstrap_check(
        "nci60",
        "NCI-60 probes, resampled",
        partial(resampled, "nci60"),
        power_normal=share_above_zero,
    ),
    bootstrap_check(
        "fmri",
        "Task fMRI of unrelated people, mixed",
        partial(mixed_regions, "pain"),
        quick_runs=10,
    ),
    bootstrap_check("subjects", "Three fMRI volumes of each of 17 people, mixed", mixed_visits),
    bootstrap_check(
        "livers", "Mouse livers, resampled", partial(resampled, "livers"), validation=True
    ),
    bootstrap_check(
        "adhd",
        "Resting fMRI of unrelated children, mixed",
        partial(mixed_regions, "adhd"),
        validation=True,
    ),
    *(
        dropping_check(
            name,
            f"{TITLES[name]}, permuted",
            partial(permuted_table, name),
            power_normal=stable_hubs,
            power_real=partial(stable_real_hubs, name),
            textbook_is_invalid="It calls the centralities of normal noise stable.",
            quick_runs=10,
            validation=name in NEEDS_VALIDATION,
        )
        for name in ("metabolites", "livers")
    ),
    dropping_check(
        "fmri", "fMRI, each region from another person", partial(unrelated_series, "pain")
    ),
]

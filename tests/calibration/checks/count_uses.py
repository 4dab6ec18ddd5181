"""What builds on `method="counts"`. Its textbook rival is the same call on normalised logs."""

from functools import partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration import reads
from tests.calibration.edges import named_test, outcome_of
from tests.calibration.standard import ALPHA, Check, Outcome
from tests.calibration.tables import upper_triangle

N_DRAWS = 19
# Every model is fitted along a shorter path than its default, to keep the checks quick.
N_PENALTIES = 15
N_IN_GROUP = 12


def some_cells(rng, n_genes=40, n_cells=400):
    return reads.some_genes(n_genes, rng)[rng.choice(2000, n_cells, replace=False)]


def real(source, rng):
    return some_cells(rng) if source == "cells" else reads.common_taxa()


def correlated(source, counts, textbook, **options):
    options |= {"time_series": False}
    if not textbook:
        scale = "linear" if source == "cells" else "auto"
        return ck.correlate(counts, method="counts", scale=scale, **options)
    counts = counts[:, counts.any(axis=0)]
    if source == "cells":
        logs = ck.prepare.normalize_library_size(counts, log=True)
    else:
        logs = ck.prepare.clr(counts, pseudocount=0.5)
    return ck.correlate(logs, test="textbook", **options)


# Each of these gives a table of counts, and what `correlate` must be told about its rows.


def unrelated(counts, rng):
    return reads.unrelated(counts, rng), {}


def one_composition(counts, rng):
    return reads.one_composition(counts, rng), {}


def in_batches(counts, rng):
    batch = rng.random(len(counts)) < 0.4
    abundances = rng.permuted(reads.shares_of(counts), axis=0)
    abundances[batch] *= np.exp(rng.normal(0, 1, counts.shape[1]))
    depths = counts.sum(axis=1) // np.where(batch, 2, 1)
    return reads.sequenced(abundances, depths, rng), {"covariates": batch.astype(float)}


def repeated(counts, rng):
    people = np.arange(len(counts)) // 3
    abundances = rng.permuted(reads.shares_of(counts), axis=0)[people]
    abundances *= np.exp(rng.normal(0, 0.5, abundances.shape))
    return reads.sequenced(abundances, counts.sum(axis=1), rng), {"subjects": people}


def with_factor(counts, rng, loadings=None):
    """Multiply unrelated abundances by one common factor, on which each has its own loading."""
    if loadings is None:
        loadings = rng.normal(0, 0.6, counts.shape[1])
    abundances = rng.permuted(reads.shares_of(counts), axis=0)
    abundances *= np.exp(np.outer(rng.standard_normal(len(counts)), loadings))
    return reads.sequenced(abundances, counts.sum(axis=1), rng), {}


def with_group(counts, rng, loading=1.0):
    """Let some variables, which are not the very commonest, rise and fall together."""
    loadings = np.zeros(counts.shape[1])
    loadings[8 : 8 + N_IN_GROUP] = loading
    return with_factor(counts, rng, loadings)


SOURCES = {"cells": "Single cells", "taxa": "Common gut taxa"}
NULLS = {
    unrelated: "each one's shares permuted, and counted at the real depths",
    one_composition: "the mean composition, counted at the real depths",
    in_batches: "permuted, in two batches that differ in every variable and in depth",
    repeated: "permuted, with three like samples a person",
    with_factor: "permuted, and multiplied by one common factor",
}


# Each of these tells whether a method finds anything in a correlation.


def lasso(corr, rng, textbook, **options):
    alpha = None if textbook else ALPHA
    model = ck.graphical.lasso(corr, alpha=alpha, n_penalties=N_PENALTIES, rng=rng, **options)
    return Outcome(found=model.network.n_edges > 0)


def partials(corr, rng, textbook):
    if textbook:
        # Log-ratios add up to zero, so one must go before the matrix has an inverse.
        corr = corr.subset(corr.variables[:-1])
    try:
        return outcome_of(ck.estimate.partial(corr))
    except ValueError as error:
        # Two rare genes that were seen only in the same cell are one variable, and are refused.
        if "duplicate or add up" not in str(error):
            raise
        return Outcome()


def modules(corr, rng, textbook):
    alpha = None if textbook else ALPHA
    found = ck.coexpression.modules(corr, power=2, min_size=8, alpha=alpha)
    return Outcome(found=found.n_communities > 0)


def communities(corr, rng, textbook):
    return Outcome(found=bool(ck.communities.detect(corr, null="noise", rng=rng).has_structure))


def mean_square(corr):
    return np.square(corr.to_numpy()).mean()


def second_eigenvalue(corr):
    return np.linalg.eigvalsh(corr.to_numpy())[-2]


def null_test(corr, rng, textbook, statistic=mean_square, null="independent", **options):
    test = named_test(textbook)
    found = ck.nulls.test(
        corr, statistic, null=null, n_draws=N_DRAWS, test=test, rng=rng, **options
    )
    return Outcome(found=found.p_value <= ALPHA)


def audit(corr, rng, textbook, null="independent"):
    found = ck.audit(
        corr,
        lambda net: ck.measures.clustering(net).mean(),
        builders={"top": lambda own: ck.networks.top(own, 70)},
        nulls=[null],
        n_draws=N_DRAWS,
        n_resamples=0,
        test=named_test(textbook),
        rng=rng,
    )
    return Outcome(found=bool(found.table.p_adjusted.min() <= ALPHA))


def stable_strengths(corr, rng, textbook):
    found = ck.stability.case_dropping(
        corr.subset(corr.variables[::2]),
        lambda own: own.to_frame().abs().sum(),
        n_draws=10,
        test=named_test(textbook),
        rng=rng,
    )
    return Outcome(found=bool(found.coefficient.iloc[0] >= 0.25))


def outcome_on(source, make, method, rng, textbook):
    counts, options = make(real(source, rng), rng)
    if textbook:
        options.pop("subjects", None)
    corr = correlated(source, counts, textbook, **options)
    return method(corr.subset(corr.variables[corr.defined()]), rng, textbook)


def check(name, procedure, covers, method, source, make, *, power=False, **options):
    def finds_group(rng, textbook):
        return outcome_on(source, with_group, method, rng, textbook).found

    return Check(
        f"count-uses/{name}/{source}/{make.__name__.replace('_', '-')}",
        f"{procedure}, on counts",
        f"{SOURCES[source]}: {NULLS[make]}",
        covers,
        partial(outcome_on, source, make, method),
        power_real=finds_group if power else None,
        **options,
    )


def halves(source, rng):
    """Split real samples at random, thin one part to half its depth, and pick some variables."""
    if source == "cells":
        counts = reads.real_counts("cells")[rng.choice(2000, 1000, replace=False), :200]
    else:
        counts = reads.common_taxa()
    tables = reads.unequal_halves(counts, int(0.4 * len(counts)), rng)
    return tables, pd.Series(1, rng.choice(counts.shape[1], 15, replace=False))


def differs(source, tables, module, rng, textbook):
    corrs = [correlated(source, table, textbook) for table in tables]
    found = ck.coexpression.differential(module, *corrs, n_draws=99, rng=rng)
    return bool(found.p.iloc[0] <= ALPHA)


def differential_check(source):
    def null(rng, textbook):
        return Outcome(found=differs(source, *halves(source, rng), rng, textbook))

    def power(rng, textbook):
        tables = [with_group(real(source, rng), rng, loading)[0] for loading in (1, 0)]
        return differs(source, tables, pd.Series(1, range(8, 8 + N_IN_GROUP)), rng, textbook)

    return Check(
        f"count-uses/differential/{source}",
        "`coexpression.differential`, on counts",
        f"{SOURCES[source]}, split at random, with one part thinned to half its depth",
        ("coexpression.differential",),
        null,
        power_real=power,
    )


def planted_module(source, counts, rng, textbook):
    corr = correlated(source, with_group(counts, rng, 1.5)[0], textbook)
    return ck.coexpression.modules(corr, power=2, min_size=8, alpha=None)


def follows_depth(source, rng, textbook):
    """The module is real, but has nothing to do with the depth, which is the trait."""
    counts = real(source, rng)
    found = planted_module(source, counts, rng, textbook)
    if not found.n_communities:
        return Outcome()
    depths = pd.Series(np.log(counts.sum(axis=1)), name="depth")
    table = ck.coexpression.traits(found, depths, test=named_test(textbook)).table
    return Outcome(found=bool(table.q.min() <= ALPHA))


def is_preserved(source, rng, textbook):
    """The module is real in the first cohort, and the second has unrelated variables."""
    counts = real(source, rng)
    found = planted_module(source, counts, rng, textbook)
    if not found.n_communities:
        return Outcome()
    other = correlated(source, reads.unrelated(counts, rng), textbook)
    table = ck.coexpression.preservation(found, other, n_draws=N_DRAWS, rng=rng)
    return Outcome(found=bool(table.q.min() <= ALPHA))


def module_check(name, null, source, data):
    return Check(
        f"count-uses/{name}/{source}",
        f"`coexpression.{name}`, on counts",
        f"{SOURCES[source]} with a planted module, against {data}",
        (f"coexpression.{name}",),
        partial(null, source),
    )


def bootstrap_covers(source, rng, textbook):
    """Take the real samples as a population, whose truth is the same estimate on all of them."""
    counts = some_cells(rng, n_cells=2000) if source == "cells" else reads.common_taxa()
    kept = rng.choice(20, 8, replace=False)
    truth = upper_triangle(correlated(source, counts, textbook).subset(kept).to_numpy())
    drawn = counts[rng.integers(len(counts), size=min(len(counts), 1000))]
    found = ck.stability.bootstrap(
        correlated(source, drawn, textbook).subset(kept),
        lambda own: pd.Series(upper_triangle(own.to_numpy())),
        n_draws=60,
        test=named_test(textbook),
        rng=rng,
    ).table
    covered = ((found.low <= truth) & (truth <= found.high)).to_numpy()
    is_strong = np.abs(truth) >= np.quantile(np.abs(truth), 0.9)
    return Outcome(covered=covered, covered_strongest=covered[is_strong])


def bootstrap_check(source):
    return Check(
        f"count-uses/bootstrap/{source}",
        "`stability.bootstrap`, on counts",
        f"{SOURCES[source]}, resampled",
        ("stability.bootstrap",),
        partial(bootstrap_covers, source),
    )


_EBIC = ("lasso", "`graphical.lasso`", ("graphical.lasso",), lasso)
_STARS = (
    "stars",
    '`graphical.lasso`, penalty="stars", instability=0.025',
    ("graphical.lasso",),
    partial(lasso, penalty="stars", instability=0.025),
)
_PARTIAL = ("partial", "`estimate.partial`", ("estimate.partial",), partials)
_MODULES = ("modules", "`coexpression.modules`", ("coexpression.modules",), modules)
_COMMUNITIES = (
    "communities",
    "`communities.detect`",
    ("communities.detect", "spectrum.analyze"),
    communities,
)
_NULLS = ("nulls.test", "nulls.sample")
_INDEPENDENT = ("independent", "`nulls.test`, independent null", _NULLS, null_test)
_FACTOR = (
    "factor",
    "`nulls.test`, factor null, one-sided",
    _NULLS,
    partial(null_test, statistic=second_eigenvalue, null="factor", alternative="greater"),
)
_FACTOR_STRENGTH = (
    "factor-strength",
    "`nulls.test`, factor null, two-sided",
    _NULLS,
    partial(null_test, null="factor"),
)
_AUDIT = ("audit", "`audit`, independent null", ("audit",), audit)
_AUDIT_FACTOR = ("audit-factor", "`audit`, factor null", ("audit",), partial(audit, null="factor"))
_DROPPING = (
    "dropping",
    "`stability.case_dropping`",
    ("stability.case_dropping",),
    stable_strengths,
)

CHECKS = [
    check(*_EBIC, "cells", unrelated, power=True),
    check(*_EBIC, "taxa", unrelated, power=True, quick_runs=5),
    check(*_STARS, "taxa", unrelated, power=True),
    check(*_STARS, "taxa", one_composition, quick_runs=3),
    check(*_PARTIAL, "cells", unrelated, power=True),
    check(*_PARTIAL, "taxa", unrelated, power=True),
    check(*_PARTIAL, "cells", in_batches),
    check(*_PARTIAL, "taxa", repeated),
    check(*_MODULES, "cells", unrelated, power=True, quick_runs=5),
    check(*_MODULES, "taxa", unrelated, power=True),
    module_check("traits", follows_depth, "cells", "the log of the depth"),
    module_check("traits", follows_depth, "taxa", "the log of the depth"),
    module_check("preservation", is_preserved, "cells", "permuted cells"),
    differential_check("cells"),
    differential_check("taxa"),
    check(*_COMMUNITIES, "cells", unrelated, power=True),
    check(*_COMMUNITIES, "cells", in_batches),
    check(*_COMMUNITIES, "taxa", unrelated, power=True),
    check(*_INDEPENDENT, "cells", unrelated, power=True, quick_runs=5),
    check(*_INDEPENDENT, "cells", in_batches),
    check(*_INDEPENDENT, "taxa", unrelated, power=True),
    check(*_INDEPENDENT, "taxa", repeated),
    check(*_FACTOR, "cells", with_factor),
    check(*_FACTOR, "taxa", with_factor),
    check(*_FACTOR_STRENGTH, "cells", with_factor),
    check(*_FACTOR_STRENGTH, "taxa", with_factor),
    check(*_AUDIT, "cells", unrelated, power=True),
    check(*_AUDIT, "taxa", one_composition),
    check(*_AUDIT_FACTOR, "cells", with_factor),
    bootstrap_check("cells"),
    bootstrap_check("taxa"),
    check(*_DROPPING, "cells", unrelated),
]

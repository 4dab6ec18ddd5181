"""Three or four groups of samples, drawn at random from one table."""

import numpy as np

import corrkit as ck
from tests.calibration import reads
from tests.calibration.checks.counts import N_PLANTED, correlated, share_of_planted
from tests.calibration.checks.differences import fault_of_textbook
from tests.calibration.checks.pairs import PROCEDURES, part_of
from tests.calibration.edges import normal_table, outcome_of, planted, share_found
from tests.calibration.standard import Check
from tests.calibration.tables import NEEDS_VALIDATION, TITLES, table

COVERS = ("compare.heterogeneity",)


def random_rows(n_rows, sizes, rng):
    """Deal the rows out to groups of these sizes, and the rest to one more."""
    return np.split(rng.permutation(n_rows), np.cumsum(sizes))


def random_groups(data, sizes, rng):
    groups = [data.iloc[rows] for rows in random_rows(len(data), sizes, rng)]
    varies = np.all([group.std() > 0 for group in groups], axis=0)
    return [group.loc[:, varies] for group in groups]


def heterogeneity(corrs, textbook):
    test = "textbook" if textbook else "jackknife"
    return ck.compare.heterogeneity(dict(enumerate(corrs)), test=test)


def groups_check(method, name, sizes, n_variables=120, quick_runs=0):
    def compared(groups, textbook):
        corrs = [ck.correlate(group, method=method, time_series=False) for group in groups]
        return heterogeneity(corrs, textbook)

    def null(rng, textbook):
        groups = random_groups(part_of(name, n_variables, rng), sizes, rng)
        return outcome_of(compared(groups, textbook))

    def power(data, rng, textbook):
        # The last group differs from all the others.
        *others, last = (data.iloc[rows] for rows in random_rows(len(data), sizes, rng))
        weight_of_others = sum(len(group) - 3 for group in others)
        change = 4.6 * np.sqrt(1 / (len(last) - 3) + 1 / weight_of_others)
        groups = [planted(group, np.tanh(-0.25 * change), rng) for group in others]
        groups.append(planted(last, np.tanh(0.75 * change), rng))
        return share_found(compared(groups, textbook))

    return Check(
        f"heterogeneity/{method}/{name}/{len(sizes) + 1}",
        f"`compare.heterogeneity`, {PROCEDURES[method]}",
        f"{TITLES[name]}, random groups of {', '.join(map(str, sizes))} and the other samples",
        COVERS,
        null,
        lambda rng, textbook: power(normal_table(len(table(name)), 60, rng), rng, textbook),
        lambda rng, textbook: power(part_of(name, 60, rng).dropna(), rng, textbook),
        textbook_is_invalid=fault_of_textbook(method, min(sizes)),
        quick_runs=quick_runs,
        validation=name in NEEDS_VALIDATION,
    )


def of_counts(tables, kept, textbook, scale):
    corrs = [correlated(own, textbook, scale).subset(kept) for own in tables]
    return heterogeneity(corrs, textbook)


def unequal_thirds(counts, sizes, rng):
    """Split the samples at random, and keep a half of one group's reads and 70% of another's."""
    groups = [counts[rows] for rows in random_rows(len(counts), sizes, rng)]
    return [rng.binomial(own, share) for own, share in zip(groups, (0.5, 0.7, 1), strict=True)]


def thinned_cells(rng, textbook):
    tables = unequal_thirds(reads.real_counts("cells")[:, :300], (400, 600), rng)
    return outcome_of(of_counts(tables, rng.permutation(300)[:50], textbook, "linear"))


def changed_cells(rng, textbook):
    counts = reads.real_counts("cells")[:1000, :100]
    tables = [reads.with_planted_pairs(counts, N_PLANTED, rho, rng) for rho in (0.4, 0, 0)]
    return share_of_planted(of_counts(tables, range(100), textbook, "linear"))


def thinned_taxa(rng, textbook):
    tables = unequal_thirds(reads.real_counts("taxa")[:, :50], (60, 70), rng)
    return outcome_of(of_counts(tables, range(50), textbook, "log"))


CHECKS = [
    groups_check("pearson", "nci60", (15, 20), quick_runs=10),
    groups_check("pearson", "leukemia", (20, 28, 35)),
    groups_check("pearson", "metabolites", (25, 40)),
    groups_check("pearson", "ocean", (14, 16), 60),
    groups_check("spearman", "nci60", (15, 20)),
    groups_check("spearman", "metabolites", (20, 25, 35)),
    groups_check("spearman", "taxa", (40, 70)),
    Check(
        "heterogeneity/counts/cells",
        "`compare.heterogeneity` of counts",
        "Real cells in three random groups, at 50%, 70% and all of their depth",
        COVERS,
        thinned_cells,
        power_real=changed_cells,
    ),
    Check(
        "heterogeneity/counts/taxa",
        "`compare.heterogeneity` of counts",
        "Real gut samples in three random groups, at 50%, 70% and all of their depth",
        COVERS,
        thinned_taxa,
    ),
    groups_check("pearson", "tumours", (30, 45)),
    groups_check("spearman", "tumours", (30, 45)),
    groups_check("spearman", "pregnancy", (18, 22)),
]

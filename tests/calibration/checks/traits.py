"""Modules and single genes against traits: covariates, several levels, and repeated measures."""

from functools import cache, partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration.standard import ALPHA, Check, Outcome
from tests.calibration.tables import VALIDATION, table

N_VISITS = 3


def _test(textbook):
    return "textbook" if textbook else "auto"


@cache
def _found_in(name):
    """Give the modules of some variable genes of a table."""
    data = table(name)
    data = data[data.var().nlargest(2000).index[:: 1 + min(data.shape[1], 2000) // 500]]
    return ck.coexpression.modules(ck.correlate(data, time_series=False), power=6, min_size=10)


def _with_eigengenes(found, values):
    return found.replace(eigengenes=np.asarray(values, float))


def _levels(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def _as_trait(levels, found):
    """Give the first samples these levels, and leave the trait missing in the others."""
    samples = found.eigengenes.index
    trait = pd.Series(np.array(list("abcdefgh"))[levels], samples[: len(levels)], name="group")
    return trait.reindex(samples)


def _shuffled(trait, rng):
    return trait.iloc[rng.permutation(len(trait))].set_axis(trait.index)


def _drawn(found, rng):
    """Draw samples of the real eigengenes, standardised, which keeps their skew and outliers."""
    eigengenes = found.eigengenes.to_numpy()
    eigengenes = (eigengenes - eigengenes.mean(axis=0)) / eigengenes.std(axis=0)
    return eigengenes[rng.integers(len(eigengenes), size=len(eigengenes))]


def _outcome(*tables):
    rows = pd.concat(tables)
    return Outcome(found=bool((rows["q"] <= ALPHA).any()), p=rows["p"].to_numpy())


def _omnibus(found, trait, textbook, **options):
    return ck.coexpression.traits(found, trait, test=_test(textbook), **options).omnibus


def _random_levels(name, sizes, rng, textbook):
    found = _found_in(name)
    trait = _shuffled(_as_trait(_levels(sizes), found), rng)
    return _outcome(_omnibus(found, trait, textbook))


def _smallest_level_varies_most(name, sizes, rng, textbook):
    found = _found_in(name)
    eigengenes = _drawn(found, rng)
    eigengenes[: sizes[0]] *= 2
    trait = _as_trait(_levels(sizes), found)
    return _outcome(_omnibus(_with_eigengenes(found, eigengenes), trait, textbook))


def _two_levels(sizes, rng, textbook):
    found = _found_in("nci60")
    eigengenes = _drawn(found, rng)
    eigengenes[: sizes[0]] *= 2
    trait = _as_trait(_levels(sizes), found)
    result = ck.coexpression.traits(
        _with_eigengenes(found, eigengenes), trait, test=_test(textbook)
    )
    return _outcome(result.table)


def _subtypes_of_equal_means(rng, textbook):
    """Draw each subtype from its own tumours less their mean, which keeps its spread and shape."""
    found = _found_in("tumours")
    eigengenes = found.eigengenes
    subtypes = _subtypes().reindex(eigengenes.index)
    centred = (eigengenes - eigengenes.groupby(subtypes).transform("mean")).to_numpy()
    drawn = np.empty(centred.shape)
    for rows in subtypes.groupby(subtypes).indices.values():
        drawn[rows] = centred[rng.choice(rows, len(rows))]
    return _outcome(_omnibus(_with_eigengenes(found, drawn), subtypes, textbook))


@cache
def _subtypes():
    return pd.read_csv(VALIDATION / "tcga_breast/subtype.csv.gz", index_col=0)["subtype"]


def _shifted_level(sizes, is_normal, rng, textbook):
    """Move one level of every module, by as much as the F test finds about four times in five."""
    found = _found_in("leukemia")
    shape = found.eigengenes.shape
    eigengenes = rng.standard_normal(shape) if is_normal else _drawn(found, rng)
    levels = _levels(sizes)
    for module in range(shape[1]):
        is_moved = levels == rng.integers(len(sizes))
        shift = is_moved / np.linalg.norm(is_moved - is_moved.mean())
        eigengenes[: len(levels), module] += 3.3 * rng.choice([-1, 1]) * shift
    omnibus = _omnibus(_with_eigengenes(found, eigengenes), _as_trait(levels, found), textbook)
    return (omnibus["q"] <= ALPHA).mean()


def _confounded(rng, textbook):
    """Let the eigengenes and every trait follow a skewed age and a batch. Judge both tables."""
    found = _found_in("nci60")
    samples = found.eigengenes.index
    n_samples = len(samples)
    age = rng.exponential(size=n_samples)
    batch = rng.integers(3, size=n_samples)
    shared = age + 0.7 * batch
    covariates = pd.DataFrame({"age": age, "batch": np.array(list("xyz"))[batch]}, samples)

    # Skewed traits, as laboratory values are.
    values = table("metabolites").sample(n_samples, random_state=rng).iloc[:, ::60]
    traits = (values / values.std()).set_axis(samples).add(shared, axis=0)
    severity = shared + rng.standard_normal(n_samples)
    traits["stage"] = pd.qcut(severity, [0, 0.2, 0.5, 1], list("abc"))

    found = _with_eigengenes(found, _drawn(found, rng) + shared[:, None])
    result = ck.coexpression.traits(found, traits, covariates=covariates, test=_test(textbook))
    return _outcome(result.table, result.omnibus)


@cache
def _found_in_visits():
    """Read the leukemia samples as three visits of each subject."""
    genes = table("leukemia")[_found_in("leukemia").variables].iloc[:60]
    subjects = np.arange(60) // N_VISITS
    corr = ck.correlate(genes, subjects=subjects)
    return ck.coexpression.modules(corr, power=6, min_size=10, alpha=None), subjects


def _repeated_measures(is_within, rng, _):
    """Add a real sample for each subject to one for each visit, with most noise at the first."""
    found, subjects = _found_in_visits()
    visits = np.arange(len(subjects)) % N_VISITS
    noise = _drawn(found, rng) * np.where(visits == 0, 1, 0.5)[:, None]
    eigengenes = _drawn(found, rng)[subjects] + noise
    levels = visits if is_within else _levels((4, 6, 10))[subjects]
    return _outcome(_omnibus(_with_eigengenes(found, eigengenes), _as_trait(levels, found), False))


def _genes(found, trait, textbook, **options):
    return ck.coexpression.gene_significance(found, trait, test=_test(textbook), **options).table


def _genes_re_paired(rng, textbook):
    found = _found_in("nci60")
    samples = found.eigengenes.index
    values = table("metabolites").sample(len(samples), random_state=rng)
    values = values.sample(2, axis=1, random_state=rng).set_axis(samples)
    return _outcome(_genes(found, values.iloc[:, 0], textbook, covariates=values.iloc[:, 1]))


def _genes_in_random_levels(rng, textbook):
    found = _found_in("nci60")
    trait = _shuffled(_as_trait(_levels((5, 14, 40)), found), rng)
    return _outcome(_genes(found, trait, textbook))


@cache
def _normal_modules():
    genes = ck.simulate.blocks(59, 80, 4, within=0.7, rng=0).data
    return ck.coexpression.modules(ck.correlate(genes), power=6, min_size=10)


def _genes_of_planted_trait(is_normal, rng, textbook):
    found = _normal_modules() if is_normal else _found_in("nci60")
    eigengene = found.eigengenes[1]
    age = pd.Series(rng.standard_normal(len(eigengene)), eigengene.index, name="age")
    trait = 0.7 * eigengene / eigengene.std() + age + rng.standard_normal(len(age))
    genes = _genes(found, trait.rename("trait"), textbook, covariates=age)
    return (genes.loc[genes["module"] == 1, "q"] <= ALPHA).mean()


def _omnibus_check(name, data, null, sizes=None, **options):
    if sizes is not None:
        options["power_normal"] = partial(_shifted_level, sizes, True)
        options["power_real"] = partial(_shifted_level, sizes, False)
        options["power_runs"] = 200
    procedure = "`coexpression.traits`, omnibus"
    return Check(f"omnibus/{name}", procedure, data, ("coexpression.traits",), null, **options)


def _genes_check(name, data, null, **options):
    covers = ("coexpression.gene_significance",)
    procedure = "`coexpression.gene_significance`"
    return Check(f"gene-significance/{name}", procedure, data, covers, null, **options)


CHECKS = [
    Check(
        "traits/covariates",
        "`coexpression.traits`, with covariates; both tables",
        "NCI-60 modules, metabolites and a stage that all follow a skewed age and a batch",
        ("coexpression.traits",),
        _confounded,
        quick_runs=20,
    ),
    Check(
        "traits/two-levels",
        "`coexpression.traits`, two levels",
        "NCI-60 modules in levels of 15 and 44, the smaller with twice the spread",
        ("coexpression.traits",),
        partial(_two_levels, (15, 44)),
        quick_runs=40,
    ),
    _omnibus_check(
        "small-levels",
        "NCI-60 modules in random levels of 4, 10 and 45",
        partial(_random_levels, "nci60", (4, 10, 45)),
    ),
    _omnibus_check(
        "few-samples",
        "NCI-60 modules in three random levels of 6",
        partial(_random_levels, "nci60", (6, 6, 6)),
        sizes=(6, 6, 6),
    ),
    _omnibus_check(
        "variances",
        "NCI-60 modules in levels of 10, 19 and 30, the smallest with twice the spread",
        partial(_smallest_level_varies_most, "nci60", (10, 19, 30)),
        sizes=(10, 19, 30),
        quick_runs=40,
    ),
    _omnibus_check(
        "subtypes",
        "Breast tumours' modules, drawn within subtypes whose means were made equal",
        _subtypes_of_equal_means,
        validation=True,
    ),
    _omnibus_check(
        "between-subjects",
        "Leukemia modules as 3 visits of 20 subjects, in levels of 4, 6 and 10 subjects",
        partial(_repeated_measures, False),
        has_textbook=False,
    ),
    _omnibus_check(
        "within-subjects",
        "Leukemia modules as 3 visits of 20 subjects, compared between visits of unequal spread",
        partial(_repeated_measures, True),
        has_textbook=False,
    ),
    _genes_check(
        "nci60",
        "NCI-60 probes against a metabolite of unrelated people, given another",
        _genes_re_paired,
        power_normal=partial(_genes_of_planted_trait, True),
        power_real=partial(_genes_of_planted_trait, False),
        power_runs=60,
        quick_runs=20,
    ),
    _genes_check(
        "levels", "NCI-60 probes in random levels of 5, 14 and 40", _genes_in_random_levels
    ),
]

"""Gene modules: finding them, relating them to traits, and comparing them between cohorts."""

from functools import cache, partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration.standard import ALPHA, Check, Outcome
from tests.calibration.tables import (
    NEEDS_VALIDATION,
    TITLES,
    VALIDATION,
    fmri_runs,
    permuted,
    random_split,
    read,
    some_columns,
    table,
)

NO_CLAIM = {
    "coexpression.scan_powers": "It chooses a setting by a measure of fit, and tests nothing.",
    "coexpression.overlap": "It is a measure of similarity.",
}
# Fewer genes than in a study keep the checks quick. The least size of a module shrinks with them.
N_GENES = 300
MIN_SIZE = 10


def _modules(corr, textbook=False):
    alpha = None if textbook else ALPHA
    return ck.coexpression.modules(corr, power=6, min_size=MIN_SIZE, alpha=alpha)


def _some_genes(name, n_samples, rng, n_genes=N_GENES):
    """Choose samples, and genes that vary among them."""
    data = some_columns(table(name), 3 * n_genes, rng)
    data = data.iloc[rng.permutation(len(data))[:n_samples]]
    return data.loc[:, data.std() > 0].iloc[:, :n_genes]


def _modules_in_noise(name, n_samples, method, rng, textbook):
    corr = ck.correlate(permuted(_some_genes(name, n_samples, rng), rng), method=method)
    return Outcome(found=_modules(corr, textbook).n_communities > 0)


def _modules_in_unrelated_series(rng, textbook):
    """Take one region from each run, so that the series have memory and are unrelated."""
    runs = fmri_runs()
    series = [run.iloc[:60, rng.integers(run.shape[1])] for run in runs]
    corr = ck.correlate(np.column_stack(series), time_series=True)
    return Outcome(found=_modules(corr, textbook).n_communities > 0)


def _modules_in_residuals(rng, textbook):
    data = permuted(_some_genes("nci60", 30, rng), rng)
    covariates = pd.DataFrame(rng.standard_normal((len(data), 10)))
    return Outcome(
        found=_modules(ck.correlate(data, covariates=covariates), textbook).n_communities > 0
    )


def _consensus_with_noise(rng, textbook):
    """One cohort has real modules, and the other has the same genes, each permuted."""
    real, other = random_split(_some_genes("nci60", 30, rng, 200), 15, rng)
    corrs = [ck.correlate(real), ck.correlate(permuted(other, rng))]
    alpha = None if textbook else ALPHA
    found = ck.coexpression.consensus(corrs, power=6, min_size=MIN_SIZE, alpha=alpha)
    return Outcome(found=found.n_communities > 0)


def _consensus_of_planted(rng, textbook):
    data = permuted(_some_genes("nci60", None, rng, 200), rng)
    data.iloc[:, :20] += 1.3 * rng.standard_normal((len(data), 1)) * data.std().to_numpy()[:20]
    corrs = [ck.correlate(half) for half in random_split(data, 29, rng)]
    alpha = None if textbook else ALPHA
    labels = ck.coexpression.consensus(corrs, power=6, min_size=MIN_SIZE, alpha=alpha).labels
    return np.bincount(labels[:20], minlength=2)[1:].max() > 10


def _given_labels_in_noise(rng, _):
    data = permuted(_some_genes("nci60", 20, rng, 200), rng)
    found = ck.coexpression.from_labels(ck.correlate(data), _neighbourhoods(data, 3, 15, rng) + 1)
    return Outcome(found=bool(found.table["p"].min() <= ALPHA))


def _recovered(data, planted, textbook):
    """Tell whether most of the planted genes are in one module."""
    labels = _modules(ck.correlate(data), textbook).labels[planted]
    return np.bincount(labels, minlength=2)[1:].max() > len(labels) / 2


def _module_planted_in_normal(rng, textbook):
    data = pd.DataFrame(rng.standard_normal((40, N_GENES)))
    data.iloc[:, :20] += 0.85 * rng.standard_normal((40, 1))
    return _recovered(data, data.columns[:20], textbook)


def _module_planted_in_real(rng, textbook):
    data = permuted(_some_genes("nci60", None, rng), rng)
    data.iloc[:, :20] += 0.9 * rng.standard_normal((len(data), 1)) * data.std().to_numpy()[:20]
    return _recovered(data, data.columns[:20], textbook)


def _neighbourhoods(data, n_groups, size, rng):
    """Group each of some random genes with those most like it, in place of a slower search."""
    closeness = np.abs(np.corrcoef(np.nan_to_num(data - data.mean()).T))
    labels = pd.Series(np.nan, data.columns)
    for group, seed in enumerate(rng.permutation(len(labels))[:n_groups]):
        labels.iloc[np.argsort(-closeness[seed])[:size]] = group
    return labels.dropna()


def _changed(groups, first, second, method, rng, textbook):
    corrs = (ck.correlate(half[groups.index], method=method) for half in (first, second))
    test = "textbook" if textbook else "auto"
    return (
        ck.coexpression.differential(groups, *corrs, test=test, n_draws=39, rng=rng)["q"] <= ALPHA
    )


def _differential_in_split(name, n_first, n_samples, method, rng, textbook):
    data = _some_genes(name, n_samples, rng, 200)
    first, second = random_split(data, n_first, rng)
    # A change of level and of spread is no change of correlation.
    found = _changed(
        _neighbourhoods(data, 2, 25, rng), first, 5 + 3 * second, method, rng, textbook
    )
    return Outcome(found=found.any())


def _differential_with_design(design, rng, textbook):
    """Compare halves that have covariates of their own, or three noisy visits a subject."""
    data = _some_genes("leukemia", 60, rng, 200)
    groups = _neighbourhoods(data, 2, 25, rng)
    corrs = []
    for half in random_split(data[groups.index].reset_index(drop=True), 25, rng):
        if design == "covariates":
            covariates = pd.DataFrame(rng.standard_normal((len(half), 8)), half.index)
            corrs.append(ck.correlate(half, covariates=covariates))
        else:
            visits = pd.concat(
                {visit: half + 0.5 * permuted(half, rng).to_numpy() for visit in range(3)}
            )
            subjects = False if textbook else visits.index.get_level_values(1)
            corrs.append(ck.correlate(visits, subjects=subjects, time_series=False))
    test = "textbook" if textbook else "auto"
    changes = ck.coexpression.differential(groups, *corrs, test=test, n_draws=39, rng=rng)
    return Outcome(found=(changes["q"] <= ALPHA).any())


def _tightened(name, rng, textbook):
    """Give one factor to the genes of one half."""
    normal = pd.DataFrame(rng.standard_normal((60, 20)))
    data = normal if name is None else permuted(_some_genes(name, None, rng, 20), rng)
    first, second = random_split(data / data.std(), 25, rng)
    first = first + 0.5 * rng.standard_normal((len(first), 1))
    return _changed(pd.Series(1, data.columns), first, second, "pearson", rng, textbook).mean()


@cache
def _found_in(name, first_half=False):
    """Give some variable genes of a table, and their modules in all samples or in half."""
    data = table(name)
    data = data[data.var().nlargest(2000).index[::5]]
    rows = data.iloc[::2] if first_half else data
    return data, _modules(ck.correlate(rows, time_series=False))


@cache
def _traits_of(name):
    if name == "livers":
        return read(VALIDATION / "mouse_liver/traits.csv.gz").reindex(table(name).index)
    # Skewed traits, as laboratory values are.
    traits = table("metabolites").iloc[: len(table(name)), ::18]
    return traits.set_axis(table(name).index[: len(traits)])


def _trait_links(found, traits, textbook):
    return ck.coexpression.traits(found, traits, test="textbook" if textbook else "auto").table


def _traits_re_paired(name, rng, textbook):
    traits = _traits_of(name)
    traits = traits.iloc[rng.permutation(len(traits))].set_axis(traits.index)
    links = _trait_links(_found_in(name)[1], traits, textbook)
    return Outcome(found=(links["q"] <= ALPHA).any(), p=links["p"].to_numpy())


def _trait_of_covariate(rng, textbook):
    """Let the genes and the trait follow a skewed age, and hold its rank constant."""
    age = pd.Series(rng.exponential(size=100), name="age")
    genes = ck.simulate.blocks(100, 45, 3, within=0.7, rng=rng).data.add(1.5 * age, axis=0)
    found = _modules(ck.correlate(genes, covariates=age, method="spearman"), textbook=True)
    links = _trait_links(found, 2 * age + rng.standard_normal(len(age)), textbook)
    return Outcome(found=(links["q"] <= ALPHA).any())


@cache
def _normal_modules():
    return _modules(ck.correlate(ck.simulate.blocks(59, 80, 4, within=0.7, rng=0).data))


def _trait_planted(name, rng, textbook):
    found = _normal_modules() if name is None else _found_in(name)[1]
    eigengene = found.eigengenes[1]
    normal = pd.DataFrame(rng.standard_normal((len(eigengene), 5)))
    noise = normal if name is None else permuted(_traits_of(name).iloc[:, :5], rng)
    traits = (
        (noise / noise.std())
        .set_axis(eigengene.index)
        .add(0.35 * eigengene / eigengene.std(), axis=0)
    )
    links = _trait_links(found, traits, textbook)
    return (links.loc[links["module"] == 1, "q"] <= ALPHA).mean()


def _preserved(found, second, rng):
    corr = ck.correlate(second, time_series=False)
    table = ck.coexpression.preservation(found, corr, n_draws=39, max_size=20, rng=rng)
    return table["q"] <= ALPHA


def _preserved_in_noise(name, rng, _):
    """Permute each gene of the second cohort, so that a module keeps only its genes' shapes."""
    data, found = _found_in(name, first_half=True)
    return Outcome(found=_preserved(found, permuted(data.iloc[1::2], rng), rng).any())


def _preserved_in_other_half(name, rng, _):
    data, found = _found_in(name, first_half=True)
    return _preserved(found, data.iloc[1::2], rng).mean()


def _check(function, name, data, null, **options):
    covers = (f"coexpression.{function}",)
    validation = name in NEEDS_VALIDATION
    procedure = f"`coexpression.{function}`"
    return Check(
        f"{function}/{name}", procedure, data, covers, null, validation=validation, **options
    )


def _modules_check(name, n_samples=None, method="pearson", **options):
    rows = f", {n_samples} samples" if n_samples else ""
    data = f"{TITLES[name]}{rows}, each permuted"
    return _check(
        "modules", name, data, partial(_modules_in_noise, name, n_samples, method), **options
    )


def _differential_check(name, n_first, n_samples, method="pearson", **options):
    data = f"{TITLES[name]}, split at random into {n_first} and {n_samples - n_first}"
    null = partial(_differential_in_split, name, n_first, n_samples, method)
    return _check("differential", name, data, null, **options)


def _preservation_check(name):
    return _check(
        "preservation",
        name,
        f"{TITLES[name]}, each permuted in the second half",
        partial(_preserved_in_noise, name),
        power_real=partial(_preserved_in_other_half, name),
        power_runs=5,
        has_textbook=False,
    )


CHECKS = [
    Check(
        "consensus/nci60",
        "`coexpression.consensus`",
        "15 NCI-60 samples as they are, with 15 whose probes were permuted",
        ("coexpression.consensus",),
        _consensus_with_noise,
        power_real=_consensus_of_planted,
        quick_runs=5,
    ),
    Check(
        "given-labels/nci60",
        "`coexpression.from_labels`, its `table`",
        "20 NCI-60 samples, permuted, with each module the probes most like one",
        ("coexpression.from_labels",),
        _given_labels_in_noise,
        has_textbook=False,
    ),
    _modules_check(
        "nci60",
        power_normal=_module_planted_in_normal,
        power_real=_module_planted_in_real,
        power_runs=60,
    ),
    _modules_check("leukemia", 18, "spearman", quick_runs=5),
    _modules_check("cells", 100),
    _check(
        "modules",
        "covariates",
        "NCI-60 probes, each permuted, less 10 covariates",
        _modules_in_residuals,
    ),
    _check("modules", "fmri", "fMRI series, one from each run", _modules_in_unrelated_series),
    _differential_check(
        "nci60",
        15,
        59,
        power_normal=partial(_tightened, None),
        power_real=partial(_tightened, "nci60"),
        power_runs=100,
        quick_runs=120,
    ),
    _differential_check("cells", 60, 200, "spearman"),
    _check(
        "differential",
        "covariates",
        "Leukemia probes, split at random, less 8 covariates in each half",
        partial(_differential_with_design, "covariates"),
    ),
    _check(
        "differential",
        "subjects",
        "Leukemia probes, split at random, with 3 noisy visits a patient",
        partial(_differential_with_design, "subjects"),
    ),
    _check(
        "traits",
        "nci60",
        "NCI-60 modules against the metabolites of unrelated people",
        partial(_traits_re_paired, "nci60"),
        power_normal=partial(_trait_planted, None),
        power_real=partial(_trait_planted, "nci60"),
        power_runs=60,
        quick_runs=40,
    ),
    _check(
        "traits",
        "ranked-covariate",
        "Simulated genes and a trait that share a skewed age, adjusted on ranks",
        _trait_of_covariate,
        quick_runs=30,
    ),
    _preservation_check("nci60"),
    _check(
        "traits", "livers", "Mouse livers, mice re-paired", partial(_traits_re_paired, "livers")
    ),
    _differential_check("livers", 30, 134),
    _preservation_check("livers"),
    _modules_check("livers", 40),
    _modules_check("bulk-rna"),
]

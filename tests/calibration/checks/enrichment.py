"""Over-representation of gene sets, where genes have unequal numbers of probes."""

from functools import cache, partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration.standard import ALPHA, Check, Outcome
from tests.calibration.tables import VALIDATION
from tests.support import DATA

N_MODULES = 8


@cache
def _hallmark():
    return ck.enrichment.read_gmt(DATA / "gene_sets/hallmark.gmt.gz")


@cache
def _symbols(name):
    path = VALIDATION / "mouse_liver/genes.csv.gz" if name == "livers" else None
    probes = pd.read_csv(path or DATA / name / "probes.csv.gz", index_col=0)
    return probes["geneSymbol" if name == "livers" else "symbol"].dropna().str.upper()


def _tested(labels, symbols, textbook):
    test = "textbook" if textbook else "auto"
    return ck.enrichment.test(labels, _hallmark(), symbols=symbols, test=test).table


def _random_modules(name, whole_genes, rng, textbook):
    symbols = _symbols(name)
    units = pd.factorize(symbols)[0] if whole_genes else np.arange(len(symbols))
    labels = pd.Series(rng.integers(N_MODULES, size=units.max() + 1)[units], symbols.index)
    table = _tested(labels, symbols, textbook)
    return Outcome(found=(table["q"] <= ALPHA).any(), p=table["p"].to_numpy())


def _planted(one_probe_a_gene, rng, textbook):
    """Give each module an extra tenth of the genes of one large set."""
    symbols = _symbols("leukemia")
    symbols = symbols.drop_duplicates() if one_probe_a_gene else symbols
    labels = pd.Series(rng.integers(N_MODULES, size=len(symbols)), symbols.index)
    large = [name for name, genes in _hallmark().items() if len(genes) >= 199]
    planted = list(enumerate(rng.permutation(large)[:N_MODULES]))
    for module, name in planted:
        genes = rng.permutation(_hallmark()[name])[:28]
        labels[symbols.isin(genes)] = module
    q = _tested(labels, symbols, textbook).set_index(["group", "set"])["q"]
    return (q.loc[planted] <= ALPHA).mean()


def _check(name, data, null, **options):
    return Check(
        f"enrichment/{name}", "`enrichment.test`", data, ("enrichment.test",), null, **options
    )


CHECKS = [
    _check(
        "leukemia",
        "Leukemia probes in random modules",
        partial(_random_modules, "leukemia", False),
        power_normal=partial(_planted, True),
        power_real=partial(_planted, False),
        quick_runs=40,
    ),
    _check(
        "whole-genes",
        "Leukemia genes in random modules, each with all its probes",
        partial(_random_modules, "leukemia", True),
    ),
    _check(
        "livers",
        "Mouse liver probes in random modules",
        partial(_random_modules, "livers", False),
        validation=True,
    ),
]

"""corrkit's modules against those of R's WGCNA, which must be installed.

Usage: python validation/wgcna.py FOLDER

The folder holds the WGCNA tutorial's mouse livers. From github.com/rafalcode/wgtute come the
females, expression.csv.gz, and genes.csv.gz with R's module of each probe. The males,
male_expression.csv.gz, are from github.com/edo98811/WGCNA_official_documentation.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import corrkit as ck

HERE = Path(__file__).parent
DATA = HERE.parent / "data"
# Beside its name, each probe of the males has this many columns of annotations.
N_ANNOTATIONS = 7


def from_r(settings, *tables):
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{place}.csv" for place in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            table.to_csv(path)
        words = [HERE.resolve() / "wgcna.R", f"{folder}/labels", settings, *paths]
        subprocess.run(["Rscript", *words], check=True, capture_output=True, cwd=folder)
        return np.loadtxt(f"{folder}/labels")


def report(name, settings, found, expected):
    index = adjusted_rand_score(found.labels, expected)
    n_other = (found.labels != expected).sum()
    print(f"| {name} | {settings} | {found.n_communities} | {index:.4f} | {n_other} |", flush=True)


def with_plain_defaults(name, *tables):
    corrs = [ck.correlate(table) for table in tables]
    if len(corrs) == 1:
        found = ck.coexpression.modules(corrs[0], preset="wgcna")
    else:
        found = ck.coexpression.consensus(corrs, preset="wgcna")
    report(name, "The preset", found, from_r("plain", *tables))


ck.config(progress=False)
folder = Path(sys.argv[1])
leukemia = ck.read_table(DATA / "leukemia/expression.csv.gz")
probes = ck.read_table(DATA / "nci60/gene_probes.csv.gz")
probes = probes.loc[:, probes.var().rank(ascending=False, method="first") <= 5000]
females = ck.read_table(folder / "expression.csv.gz")
males = pd.read_csv(folder / "male_expression.csv.gz", index_col=0).iloc[:, N_ANNOTATIONS:].T

print("| Table | Settings | Modules | Adjusted Rand index | Genes with another number |")
print("|---|---|---|---|---|")
with_plain_defaults("Female livers, 3,600 probes with holes", females)
with_plain_defaults("Male livers", males)
with_plain_defaults("Consensus of both", females, males[females.columns])
with_plain_defaults("Leukemia, 12,625 probes", leukemia)
with_plain_defaults("Consensus of its odd and even patients", leukemia[::2], leukemia[1::2])
report(
    "Leukemia",
    "Power 6",
    ck.coexpression.modules(ck.correlate(leukemia), power=6),
    from_r("6,unsigned,pearson", leukemia),
)
report(
    "NCI-60, 5,000 most variable probes",
    "Signed, biweight, power 12",
    ck.coexpression.modules(ck.correlate(probes, method="bicor"), power=12, adjacency="signed"),
    from_r("12,signed,bicor", probes),
)
report(
    "Female livers",
    "Power 6",
    ck.coexpression.modules(ck.correlate(females), power=6),
    ck.read_table(folder / "genes.csv.gz")["module"],
)

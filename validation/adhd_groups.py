"""Children with ADHD against controls, by each group test.

Usage: python validation/adhd_groups.py FOLDER

The folder holds timeseries_aal.csv.gz, indexed by subject and t, and subjects.csv, with the
columns DX, Age and Sex.
"""

import sys
from pathlib import Path

import corrkit as ck

ck.config(progress=False)
signals = ck.read_table(Path(sys.argv[1], "timeseries_aal.csv.gz"), index=["subject", "t"])
subjects = ck.read_table(Path(sys.argv[1], "subjects.csv"))
children = ck.cohort(signals, "subject")
# Each child's matrix is used by several tests.
children = children.map(lambda corr: corr.to_frame())
TESTS = {
    "Edges, maximum t": lambda *g, **o: ck.compare.edges(*g, **o).table.q.min(),
    "Edges, false discovery rate": lambda *g, **o: ck.compare.edges(
        *g, correction="bh", **o
    ).table.q.min(),
    "`nbs`, cutoff 3": lambda *g, **o: min([1, *ck.compare.nbs(*g, t_cutoff=3, **o).components.p]),
    "`tfnbs`": lambda *g, **o: ck.compare.tfnbs(*g, **o).table.q.min(),
    "Strength of each region": lambda *g, **o: (
        ck.compare.values(*g, lambda c: c.to_numpy().sum(0), **o).p_value
    ),
}


groups = [children.select(name == subjects.DX) for name in ("ADHD", "Control")]
print(ck.compare.edges(*groups, n_draws=1).groups.round(3))
print("| Test | Smallest corrected p |")
print("|---|---|")
for name, test in TESTS.items():
    p = test(*groups, covariates=subjects[["Age", "Sex"]], n_draws=4999, rng=0)
    print(f"| {name} | {p:.2g} |", flush=True)

"""corrkit's module preservation against that of R's WGCNA, which must be installed.

Usage: python validation/preservation.py FOLDER WORK

FOLDER holds the WGCNA tutorial's mouse livers: expression.csv.gz (the females, from
github.com/rafalcode/wgtute) and male_expression.csv.gz (from
github.com/edo98811/WGCNA_official_documentation). R's results take several minutes. They are kept
in the folder WORK, and read from there by a later run.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import corrkit as ck

HERE = Path(__file__).parent
SEEDS = (1, 2, 3)
N_PERMUTATIONS = 40
N_DRAWS = 199
SCORES = {
    "z_density": "Zdensity.pres",
    "z_connectivity": "Zconnectivity.pres",
    "z_summary": "Zsummary.pres",
}


def from_r(work, seed):
    """Give the result of `modulePreservation` on the tables in `work`."""
    path = work / f"seed_{seed}.csv"
    if not path.exists():
        words = [HERE / "preservation.R", work, "unsigned", "cor", N_PERMUTATIONS, seed, "quick"]
        done = subprocess.run(["Rscript", *map(str, words)], check=True, capture_output=True)
        seconds = float(done.stdout.split()[-1])
        print(f"R took {seconds:.0f} s for {N_PERMUTATIONS} permutations.", flush=True)
    return pd.read_csv(path, index_col=0)


def compare(name, first, second, work):
    """Print how the two programs agree on the modules of `first`, tested in `second`."""
    found = ck.coexpression.modules(ck.correlate(first, time_series=False), power=6)
    corr = ck.correlate(second, time_series=False)
    work.mkdir(parents=True, exist_ok=True)
    first.to_csv(work / "first.csv")
    second.to_csv(work / "second.csv")
    found.labels.to_csv(work / "labels.csv")

    start = time.process_time()
    ours = ck.coexpression.preservation(found, corr, n_draws=N_DRAWS, rng=0)
    print(f"corrkit took {time.process_time() - start:.1f} s for {N_DRAWS} permutations.")
    modules = ours.index
    theirs = [from_r(work, seed).loc[modules] for seed in SEEDS]

    print(f"\n{name}: {len(modules)} modules\n")
    print("| Score | Ratio to R | R's noise | Gap | Largest gap, in standard errors |")
    print("|---|---|---|---|---|")
    for column, r_column in SCORES.items():
        own = ours[column].to_numpy()
        runs = np.array([table[r_column] for table in theirs])
        # The noise of a Z score grows with it. Three runs are too few to tell each module's, so it
        # is pooled as a share of the score, with a floor for scores near 0.
        scale = np.maximum(np.abs(runs.mean(axis=0)), 2)
        noise = np.sqrt(np.mean(runs.var(axis=0, ddof=1) / scale**2))
        gaps = (own - runs.mean(axis=0)) / scale
        error = noise * np.sqrt(1 / len(SEEDS) + N_PERMUTATIONS / N_DRAWS)
        ratio = own.sum() / runs.mean(axis=0).sum()
        typical_gap = np.sqrt(np.mean(gaps**2))
        largest_gap = np.abs(gaps).max() / error
        print(f"| `{column}` | {ratio:.2f} | {noise:.1%} | {typical_gap:.1%} | {largest_gap:.1f} |")

    ranks = ours["median_rank"]
    r_ranks = theirs[0]["medianRank.pres"]
    print(
        f"\nMedian ranks correlate {np.corrcoef(ranks, r_ranks)[0, 1]:.3f} with R's, and differ by "
        f"at most {np.abs(ranks - r_ranks.to_numpy()).max():g}.",
        flush=True,
    )


ck.config(n_jobs=1, progress=False)
folder, work = map(Path, sys.argv[1:3])

females = ck.read_table(folder / "expression.csv.gz")
# The males' genes are in rows, and seven more columns describe them.
males = pd.read_csv(folder / "male_expression.csv.gz", index_col=0).iloc[:, 7:].T
compare("Mouse livers, females against males", females, males, work / "livers")

leukemia = ck.read_table(HERE.parent / "data/leukemia/expression.csv.gz").iloc[:, ::8]
compare("Leukemia, every eighth probe, in halves", leukemia[::2], leukemia[1::2], work / "leukemia")

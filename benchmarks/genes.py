"""Gene modules against R's WGCNA, where that is installed."""

import shutil
import subprocess
import tempfile

import numpy as np
from harness import DATA, HERE, Measured, compare, cost, print_header, print_row

import corrkit as ck


def in_r(table):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(f"{folder}/table.csv")
        files = [HERE.parent / "validation/wgcna.R", f"{folder}/labels"]
        words = [*files, "6,unsigned,pearson", f"{folder}/table.csv"]
        printed = subprocess.check_output(["Rscript", *words])
        return Measured(*map(float, printed.split()[-2:]), np.loadtxt(f"{folder}/labels"))


def genes():
    print_header("Gene modules", "Table", "corrkit", "WGCNA", "× WGCNA", "Same label")
    table = ck.read_table(DATA / "leukemia/expression.csv.gz")
    (ours,) = compare(table, ["corrkit_modules"], block_size=None).values()
    cells = ["no R", "–", "–"]
    if shutil.which("Rscript"):
        theirs = in_r(table)
        same = np.mean(ours.result == theirs.result)
        cells = [cost(theirs), f"{theirs.seconds / ours.seconds:.1f}", f"{same:.2%}"]
    print_row("Leukemia, 128 × 12,625", cost(ours), *cells)
    table = ck.simulate.blocks(128, 40_000, 40, within=(0.1, 0.8), rng=0).data
    (ours,) = compare(table, ["corrkit_modules"], block_size=10_000).values()
    print_row("Simulated, 128 × 40,000, blocks of 10,000", cost(ours), *"–––")

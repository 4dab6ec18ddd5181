"""The GPU path against the same machine's threads and widestats.

It runs only when it is named, and needs CuPy and `pip install widestats` in this environment.
"""

import numpy as np
from builders import modules
from harness import compare, print_header, print_row

import corrkit as ck


def gpu():
    titles = ("Edges", "corrkit, GPU", "corrkit, CPU", "widestats", "× CPU", "× widestats")
    print_header("GPU", "Table, call", *titles, "Edges that differ from the CPU's")
    for n_samples, n_variables in ((100, 50_000), (100, 400_000), (500, 400_000)):
        table = modules(n_samples, n_variables)
        sample = ck.networks.top(ck.correlate(table.iloc[:, ::20]), 2500)
        cutoff = round(sample.edges.weight.abs().min(), 3)
        for builder, argument in (("threshold", cutoff), ("knn", 10)):
            names = ["corrkit_on_gpu", "corrkit_on_cpu", "widestats_pairs"]
            ours, cpu, theirs = compare(table, names, builder=builder, argument=argument).values()
            print_row(
                f"{n_samples} × {n_variables:,}, `{builder}({argument})`",
                f"{len(cpu.result):,}",
                *(f"{run.seconds:.3g} s" for run in (ours, cpu, theirs)),
                *(f"{run.seconds / ours.seconds:.1f}" for run in (cpu, theirs)),
                " / ".join(str(len(np.setxor1d(r.result, cpu.result))) for r in (ours, theirs)),
            )

"""The strongest pairs over three groups, against those of one matrix."""

import numpy as np
from builders import n_kept
from harness import compare, cost, print_header, print_row

import corrkit as ck


def heterogeneity():
    print_header("Three groups", "Tables, kept", "`heterogeneity`", "One group", "÷ one group")
    groups = [
        ck.simulate.blocks(68, 32_211, 30, within=(0.1, 0.8), rng=seed).data.to_numpy()
        for seed in range(3)
    ]
    names = ["corrkit_heterogeneity", "corrkit_first_group"]
    three, one = compare(np.vstack(groups), names, count=n_kept(groups[0], 1e-3)).values()
    ratio = f"{three.seconds / one.seconds:.1f}"
    print_row("three of 68 × 32,211, 0.10%", cost(three), cost(one), ratio)

"""The matrices and builders on which every back end must match the threads."""

import pandas as pd

import corrkit as ck

DATA = ck.simulate.blocks(12, 700, 9, within=(0.3, 0.9), rng=0).data.assign(flat=1.0)
MATRICES = {
    "pearson": lambda: ck.correlate(DATA),
    "ties": lambda: ck.correlate(DATA[:6], method="spearman"),
    "two tables": lambda: ck.correlate(DATA.iloc[:, :130], DATA.iloc[:, 130:]),
    "difference": lambda: ck.difference(ck.correlate(DATA[:6]), ck.correlate(DATA[6:])),
    "kendall": lambda: ck.correlate(DATA.iloc[:, :150], method="kendall"),
}


def all_edges(corr):
    nets = [
        ck.networks.top(corr, 500),
        ck.networks.threshold(corr, 0.8, by="negative"),
        ck.networks.knn(corr, 3, by="signed"),
        ck.networks.mst(corr),
        ck.networks.disparity(corr, 0.1),
    ]
    if not isinstance(corr, ck.Difference):
        nets.append(ck.networks.significant(corr, 0.5))
    return pd.concat(net.edges for net in nets)

import numpy as np

import corrkit as ck

MADE = ck.simulate.blocks(160, 200, 5, within=(0.4, 0.9), rng=0)
FOUND = ck.coexpression.modules(ck.correlate(MADE.data[:80]), power=6)


def test_a_module_that_is_scrambled_in_the_second_cohort_is_not_preserved():
    second, lost = MADE.data[80:].copy(), FOUND.labels.index[FOUND.labels == 3]
    second[lost] = np.random.default_rng(0).permuted(second[lost], axis=0)
    table = ck.coexpression.preservation(
        FOUND, ck.correlate(second.iloc[:, ::-1]), n_draws=99, rng=0
    )
    assert (table.drop(3).z_summary > 10).all()
    assert (table.drop(3).p == 0.01).all()
    assert table.z_summary[3] < 2

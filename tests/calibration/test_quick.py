"""The first few runs of the checks. They catch gross faults; `make calibrate` does the rest."""

import numpy as np
import pytest

from tests.calibration.checks import all_checks
from tests.calibration.measure import tally_of
from tests.calibration.standard import FEWEST_RUNS, Check, Outcome

QUICK = {name: own for name, own in all_checks().items() if own.quick_runs and not own.validation}


@pytest.mark.parametrize("name", QUICK)
def test_a_true_null_gives_no_gross_excess_of_findings(name):
    assert tally_of(QUICK[name], range(QUICK[name].quick_runs)).gross_misses() == []


def test_every_check_has_enough_runs():
    assert [name for name, own in all_checks().items() if own.runs < FEWEST_RUNS] == []


@pytest.mark.parametrize(
    ("null", "passes"),
    [
        (lambda rng, _: Outcome(found=rng.random() < 0.05, p=rng.random(10_000)), True),
        (lambda rng, _: Outcome(found=rng.random() < 0.10), False),
        (lambda rng, _: Outcome(p=rng.random(10_000) / 2), False),
        (lambda rng, _: Outcome(p=np.append(rng.random(100), rng.random() / 1e4)), False),
        (lambda rng, _: Outcome(covered=rng.random(100) < 0.9), False),
    ],
)
def test_the_standard_tells_right_from_wrong(null, passes):
    tally = tally_of(Check("example", "", "", (), null), range(FEWEST_RUNS))
    assert (tally.misses() == []) == passes

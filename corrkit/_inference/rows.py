"""Make a test of independent rows fit the rows as they are."""

from corrkit._engine.significance import PairTest
from corrkit._inference.permutation import PermutationTest
from corrkit._inference.sample import Sample
from corrkit._inference.serial import SerialTest


def allowing_for_rows(test: PermutationTest, sample: Sample) -> PairTest:
    """Weaken the evidence of each pair to that of its effective number of samples."""
    if not sample.sampling.time_series:
        return test
    return SerialTest(test, sample.overlap, sample.effective)

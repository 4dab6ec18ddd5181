"""What it takes to be calibrated, and how the runs of a check are judged."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

ALPHA = 0.05
#: The largest share of runs on a true null that may have any finding.
MOST_FALSE_FINDINGS = 0.07
FEWEST_RUNS = 400
MOST_RUNS = 1600
#: Multiple testing reads the far tail, so the share of p-values under these levels is checked too.
TAIL_LEVELS = (1e-3, 1e-5)
MOST_TAIL_RATIO = 1.5
LEAST_COVERAGE = 0.92
#: Power on normal data, as a share of the textbook method's.
LEAST_POWER_KEPT = 0.9
# A tail share says little unless a calibrated test would put this many p-values there.
_FEWEST_EXPECTED_IN_TAIL = 25


@dataclass(frozen=True)
class Outcome:
    """What one run on a true null gave. A check fills in the parts that apply to it."""

    #: Whether there was any finding at the 5% level, after correction.
    found: bool | None = None
    #: Uncorrected p-values, of any shape. NaN is no test.
    p: np.ndarray | None = None
    #: Whether each 95% interval held the truth, and the same for the strongest tenth of pairs.
    covered: np.ndarray | None = None
    covered_strongest: np.ndarray | None = None


@dataclass(frozen=True)
class Check:
    """One procedure on one true null, and on planted effects.

    `null`, `power_normal` and `power_real` are called as ``function(rng, textbook)``. If
    `textbook` is true they run the method that other tools use, on the same data. The two power
    functions give the share of planted effects that one run found.
    """

    #: Selects the check on the command line, as in ``make calibrate ROWS=pearson/nci60``.
    name: str
    #: For readers of the book: the call, and how its true null was made.
    procedure: str
    data: str
    #: The public names that it checks, such as ``"networks.significant"``.
    covers: tuple[str, ...]
    null: Callable[[np.random.Generator, bool], Outcome]
    power_normal: Callable[[np.random.Generator, bool], float] | None = None
    power_real: Callable[[np.random.Generator, bool], float] | None = None
    has_textbook: bool = True
    #: Why the textbook method's power is no yardstick, if it fails on normal data too.
    textbook_is_invalid: str = ""
    runs: int = FEWEST_RUNS
    power_runs: int = 20
    #: How many of the runs `make test` does.
    quick_runs: int = 0
    #: Whether it needs the tables that are not in the repository.
    validation: bool = False


@dataclass
class Tally:
    """The sums over some runs of a check."""

    runs: int = 0
    judged_runs: int = 0
    runs_with_findings: int = 0
    n_tests: int = 0
    in_tails: np.ndarray = field(default_factory=lambda: np.zeros(len(TAIL_LEVELS), int))
    #: For all intervals, and for those of the strongest pairs.
    n_intervals: np.ndarray = field(default_factory=lambda: np.zeros(2, int))
    n_covering: np.ndarray = field(default_factory=lambda: np.zeros(2, int))

    def add(self, outcome: Outcome) -> None:
        self.runs += 1
        if outcome.found is not None:
            self.judged_runs += 1
            self.runs_with_findings += bool(outcome.found)
        if outcome.p is not None:
            p = np.asarray(outcome.p, float)
            self.n_tests += np.count_nonzero(~np.isnan(p))
            self.in_tails += [np.count_nonzero(p < level) for level in TAIL_LEVELS]
        for place, covered in enumerate((outcome.covered, outcome.covered_strongest)):
            if covered is not None:
                self.n_intervals[place] += np.size(covered)
                self.n_covering[place] += np.count_nonzero(covered)

    def merge(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    @property
    def false_findings(self) -> float:
        return self.runs_with_findings / self.judged_runs if self.judged_runs else np.nan

    @property
    def tail_ratios(self) -> np.ndarray:
        """The share of p-values under each tail level, as a multiple of that level."""
        expected = self.n_tests * np.array(TAIL_LEVELS)
        ratios = self.in_tails / np.maximum(expected, 1e-300)
        # Too few tests cannot show that a tail is right, but can still show that it is wrong.
        telling = (expected >= _FEWEST_EXPECTED_IN_TAIL) | (self.in_tails > self._most_in_tails())
        return np.where(telling, ratios, np.nan)

    @property
    def coverages(self) -> np.ndarray:
        shares = self.n_covering / np.maximum(self.n_intervals, 1)
        return np.where(self.n_intervals > 0, shares, np.nan)

    def is_close_call(self) -> bool:
        """Tell whether more runs are needed: 400 leave the error rate uncertain by about 1%."""
        rate = MOST_FALSE_FINDINGS
        standard_error = np.sqrt(rate * (1 - rate) / max(self.judged_runs, 1))
        distance = self.false_findings - rate
        return bool(self.runs < MOST_RUNS and -standard_error < distance < 2 * standard_error)

    def misses(self) -> list[str]:
        """List each way in which these runs fall short of the standard."""
        missed = []
        if self.false_findings > MOST_FALSE_FINDINGS:
            missed.append(f"a finding in {self.false_findings:.1%} of {self.runs} runs")
        for level, ratio in zip(TAIL_LEVELS, self.tail_ratios, strict=True):
            if ratio > MOST_TAIL_RATIO:
                missed.append(f"{ratio:.2f} times too many p-values under {level:g}")
        for which, coverage in zip(("all", "the strongest"), self.coverages, strict=True):
            if coverage < LEAST_COVERAGE:
                missed.append(f"{coverage:.1%} coverage of {which}")
        return missed

    def gross_misses(self) -> list[str]:
        """List the misses that even a few runs put beyond chance."""
        missed = []
        if self.runs_with_findings > stats.binom.isf(0.005, self.judged_runs, ALPHA):
            missed.append(f"a finding in {self.runs_with_findings} of {self.runs} runs")
        if (self.in_tails > self._most_in_tails()).any():
            missed.append(f"{self.in_tails} of {self.n_tests:,} p-values under {TAIL_LEVELS}")
        if (self.coverages < LEAST_COVERAGE - 0.02).any():
            missed.append(f"coverages of {self.coverages}")
        return missed

    def _most_in_tails(self) -> np.ndarray:
        allowed = MOST_TAIL_RATIO * self.n_tests * np.array(TAIL_LEVELS)
        return stats.poisson.isf(1e-4, allowed + 0.01)


def power_misses(check: Check, ours: float, textbook: float) -> list[str]:
    """List the miss, if the default finds too few of the effects planted in normal data."""
    if not check.textbook_is_invalid and ours < LEAST_POWER_KEPT * textbook:
        return [f"power of {ours:.1%} on normal data, against the textbook's {textbook:.1%}"]
    if ours == 0:
        return ["no power on normal data"]
    return []

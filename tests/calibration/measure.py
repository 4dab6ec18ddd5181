"""Run checks. Each run has a seed of its own, so no result depends on how the runs are shared."""

import time
import warnings
import zlib
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

import corrkit as ck
from tests.calibration.standard import Tally, power_misses

# The textbook method is there for comparison only, and needs less precision.
_TEXTBOOK_RUNS = 100


@contextmanager
def _one_quiet_thread():
    with ck.config(n_jobs=1, progress=False), threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ck.DataWarning)
        yield


def _generator(check, run):
    return np.random.default_rng([zlib.crc32(check.name.encode()), run])


def tally_of(check, runs, textbook=False):
    """Do the numbered runs on the check's true null."""
    tally = Tally()
    with _one_quiet_thread():
        for run in runs:
            tally.add(check.null(_generator(check, run), textbook))
    return tally


def power_of(check, planted, textbook):
    if planted is None or (textbook and not check.has_textbook):
        return np.nan
    with _one_quiet_thread():
        shares = [planted(_generator(check, run), textbook) for run in range(check.power_runs)]
    return float(np.mean(shares))


def measure(check, runs=None):
    """Give the check's line of the results. With `runs`, do just so many, for a first look."""
    start = time.perf_counter()
    ours = tally_of(check, range(runs or check.runs))
    while runs is None and ours.is_close_call():
        ours.merge(tally_of(check, range(ours.runs, 2 * ours.runs)))
    textbook_runs = min(ours.runs, _TEXTBOOK_RUNS) if check.has_textbook else 0
    textbook = tally_of(check, range(textbook_runs), textbook=True)

    line = {"check": check.name, "procedure": check.procedure, "data": check.data}
    line["runs"] = ours.runs
    for prefix, tally, is_textbook in (("", ours, False), ("textbook_", textbook, True)):
        line[f"{prefix}false_findings"] = tally.false_findings
        line[f"{prefix}tail_1e-3"], line[f"{prefix}tail_1e-5"] = tally.tail_ratios
        line[f"{prefix}coverage"], line[f"{prefix}coverage_strongest"] = tally.coverages
        line[f"{prefix}power_normal"] = power_of(check, check.power_normal, is_textbook)
        line[f"{prefix}power_real"] = power_of(check, check.power_real, is_textbook)
    misses = ours.misses()
    misses += power_misses(check, line["power_normal"], line["textbook_power_normal"])
    line["misses"] = "; ".join(misses)
    line["seconds"] = time.perf_counter() - start
    return line

"""Tests of whether correlations change, on real series in which they cannot."""

from functools import partial

import numpy as np
import pandas as pd

import corrkit as ck
from tests.calibration.series import shuffled_days, unrelated_regions
from tests.calibration.standard import ALPHA, Check, Outcome

N_SERIES = 12


def varies(data, rng, textbook, n_draws=19):
    windows = ck.dynamics.windows(data, 40, step=30)
    test = "textbook" if textbook else "auto"
    return ck.dynamics.stationarity(windows, n_draws=n_draws, test=test, rng=rng).p_value <= ALPHA


def splits(data, rng, textbook, n_draws=19):
    test = "textbook" if textbook else "auto"
    return len(ck.dynamics.change_points(data, 60, n_draws=n_draws, test=test, rng=rng)) > 0


def band_passed_days(rng):
    """Heavy tails and a narrow spectrum at once."""
    days = shuffled_days("stocks", N_SERIES, rng)
    return ck.prepare.clean_signals(days, tr=2, high_pass=0.01, low_pass=0.1)


def normal_series(rng):
    return ck.simulate.blocks(200, N_SERIES, 2, within=0.3, autocorrelation=0.5, rng=rng).data


def joined_halfway(data, loading):
    """Give half of the series a common part, in the second half of the time only."""
    values = np.array((data - data.mean()) / data.std())
    late = values[len(values) // 2 :]
    joined = slice(1, None, 2)
    late[:, joined] = loading * late[:, :1] + np.sqrt(1 - loading**2) * late[:, joined]
    return pd.DataFrame(values)


def on_null(finds, make, rng, textbook):
    return Outcome(found=finds(make(rng), rng, textbook))


def on_planted(finds, make, loading, rng, textbook, n_draws=19):
    return finds(joined_halfway(make(rng), loading), rng, textbook, n_draws)


PROCEDURES = {"stationarity": (varies, 0.55), "change_points": (splits, 0.45)}
SERIES = {
    "stocks": (partial(shuffled_days, "stocks", N_SERIES), "S&P 500 returns, days shuffled"),
    "band-passed": (band_passed_days, "S&P 500 returns, days shuffled, then band-passed"),
    "fmri": (partial(unrelated_regions, "pain", N_SERIES), "fMRI, each region from another person"),
    "ftse": (partial(shuffled_days, "ftse", N_SERIES), "FTSE returns, days shuffled"),
    "adhd": (partial(unrelated_regions, "adhd", N_SERIES), "Resting fMRI of unrelated children"),
}
CHECKS = [
    Check(
        f"{name}/{series}",
        f"`dynamics.{name}`",
        title,
        (f"dynamics.{name}",),
        partial(on_null, finds, make),
        # The power that is judged is that of the default number of draws.
        partial(on_planted, finds, normal_series, loading, n_draws=199)
        if series == "stocks"
        else None,
        partial(on_planted, finds, make, loading),
        power_runs=60 if series == "stocks" else 20,
        quick_runs=40 if (name, series) == ("stationarity", "stocks") else 0,
        validation=series in ("ftse", "adhd"),
    )
    for name, (finds, loading) in PROCEDURES.items()
    for series, (make, title) in SERIES.items()
]
NO_CLAIM = {
    "dynamics.states": "It clusters any windows into the number of states asked for.",
    "dynamics.communities": "It divides any windows, and does not say that the division is real.",
}

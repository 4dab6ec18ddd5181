"""Signs that rows are not the independent samples that they are taken for."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from corrkit._columns.shapes import unit_rows
from corrkit._columns.ties import tied_share
from corrkit._columns.transforms import ranks_with_holes
from corrkit._inference.adjustment import Adjustment
from corrkit._inference.serial import lag_vectors
from corrkit._inference.subjects import Strata
from corrkit._inference.untied import two_sided_log_p
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.threads import run_in_chunks

#: Undeclared rows are taken for a time series if the 5% test would give more false positives.
MOST_FALSE_POSITIVES = 0.12
# Rows with a repeated label are taken for repeated measures if it would give more than this.
_MOST_WITH_LABELS = 0.053
_N_SHUFFLES = 30


def excess_false_positives(data: Floats, ranked: bool, split: int | None) -> float | None:
    """Give the mean false-positive rate of the 5% test, if autocorrelation makes it too high."""

    def inflation(rows: Floats, first: Ints, second: Ints) -> Floats:
        vectors = lag_vectors(rows, ranked)
        return np.maximum(1 + 2 * (vectors @ vectors.T)[first, second], 1e-3)

    return _rate_beyond(MOST_FALSE_POSITIVES, inflation, data, split)


def drifting(data: Floats, split: int | None) -> Ints:
    """List the variables that follow their own past, if there is a pair of them to test.

    A few such variables among many hardly move the mean error rate, but give false edges among
    themselves. Samples that are sorted by group are alike at any short lag, whereas the memory of a
    series fades, so it is the fading that counts.
    """
    from scipy.special import ndtri

    n = data.shape[1]
    none = np.empty(0, np.int64)
    if n < 20:
        return none
    beyond_chance = -ndtri(0.01 / len(data)) / math.sqrt(n)
    at_lag_one = np.empty(len(data))

    def screen(part: slice) -> None:
        units = unit_rows(data[part])
        units[np.isnan(units)] = 0.0
        at_lag_one[part] = np.einsum("ij,ij->i", units[:, 1:], units[:, :-1])

    run_in_chunks(screen, len(data), width=n, label="Autocorrelations")
    suspects = np.flatnonzero(at_lag_one > beyond_chance / 2)
    if len(suspects) < 2:
        return none
    # The few values that a sparse variable has can be neighbours by chance.
    suspects = suspects[tied_share(data[suspects]) < 0.2]
    # A counter, or what the rows were sorted by, says nothing of the other variables.
    steps = np.diff(data[suspects], axis=1)
    suspects = suspects[(steps > 0).any(axis=1) & (steps < 0).any(axis=1)]
    lags = lag_vectors(data[suspects], ranked=True)
    near = lags[:, 0]
    far = lags[:, 3:7].mean(axis=1)
    wanders = (near > beyond_chance) & (1 - far > 3 * (1 - near))
    fades = (near > 0.3) & (near - far > beyond_chance + 2 / math.sqrt(n))
    found = suspects[wanders | fades]
    has_pair = len(found) > 1 and (split is None or found[0] < split <= found[-1])
    return found if has_pair else none


def repeated_subjects(
    data: Floats,
    labels: pd.Index,
    ranked: bool,
    split: int | None,
    by_stem: bool = True,
    adjustment: Adjustment | None = None,
) -> tuple[str, Ints] | None:
    """Find subjects in the row labels, if taking their rows as independent would mislead.

    With `by_stem`, labels such as "P07_2" are read as a subject and one of a few visits. The result
    is the code that gives each row's subject, and the subjects as numbers.
    """
    for code, owners in _possible_subjects(labels, by_stem):
        subjects = pd.factorize(owners, use_na_sentinel=False)[0]
        if not 2 < subjects.max() + 1 < len(labels):
            continue
        if adjustment is not None and adjustment.spans(subjects):
            continue
        # Exact copies are a resample that the user drew, and stand for independent rows.
        firsts = np.unique(subjects, return_index=True)[1]
        if np.array_equal(data[:100], data[:100, firsts[subjects]], equal_nan=True):
            continue

        def inflation(rows: Floats, first: Ints, second: Ints, subjects: Ints = subjects) -> Floats:
            strata = Strata(ranks_with_holes(rows) if ranked else rows, subjects, None)
            return np.fmax(strata.inflation(first, second), 1e-3)

        if _rate_beyond(_MOST_WITH_LABELS, inflation, data, split) is not None:
            return code, subjects
    return None


def _possible_subjects(labels: pd.Index, by_stem: bool) -> Iterator[tuple[str, pd.Index]]:
    if isinstance(labels, pd.MultiIndex):
        # Subjects are usually more numerous than visits or groups.
        for level in np.argsort([-len(values) for values in labels.levels], kind="stable").tolist():
            name = level if labels.names[level] is None else labels.names[level]
            yield f"data.index.get_level_values({name!r})", labels.get_level_values(level)
    elif not labels.is_unique:
        yield "data.index", labels
    elif by_stem and labels.inferred_type == "string" and not labels.str.match(r"\d{4}-\d\d").all():
        visit = r"[-_. ][^-_. ]+$"
        stems = labels.str.replace(visit, "", regex=True)
        if stems.nunique() >= max(8, len(labels) / 10):
            yield f'data.index.str.replace(r"{visit}", "", regex=True)', stems


def _rate_beyond(
    limit: float,
    inflation: Callable[[Floats, Ints, Ints], Floats],
    data: Floats,
    split: int | None,
) -> float | None:
    """Give the mean false-positive rate of the 5% test, if it is over `limit` beyond chance.

    `inflation` gives the factor by which the variance of r is too large, for pairs of some rows.
    Chance is measured by shuffling whole samples, which keeps the correlations between the
    variables: those make their chance patterns alike.
    """
    most = int(np.clip(2e6 / data.shape[1], 16, 300))
    usable = np.flatnonzero(np.fmin.reduce(data, axis=1) < np.fmax.reduce(data, axis=1))
    sides = [usable] if split is None else [usable[usable < split], usable[usable >= split]]
    rng = np.random.default_rng(0)
    sides = [rng.permutation(side)[: most // len(sides)] for side in sides]
    sample = data[np.concatenate(sides)]
    first, second = np.triu_indices(len(sample), 1)
    if split is not None:
        across = (first < len(sides[0])) & (second >= len(sides[0]))
        first, second = first[across], second[across]
    if not len(first):
        return None

    def rate(rows: Floats) -> float:
        scores = 1.959964 / np.sqrt(inflation(rows, first, second))
        return float(np.exp(two_sided_log_p(scores)).mean())

    if (observed := rate(sample)) <= limit:
        return None
    by_chance = [rate(rng.permutation(sample, axis=1)) for _ in range(_N_SHUFFLES)]
    error = max(np.mean(by_chance) - 0.05, 0) + 3 * np.std(by_chance, ddof=1)
    return observed if observed - error > limit else None

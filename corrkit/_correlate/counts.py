"""From a table of counts to its scores: the checks, and the samples that can be used."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrkit._checks.covariates import as_design
from corrkit._checks.matrices import check_not_matrix
from corrkit._checks.sparse import SparseTable, as_complete_table
from corrkit._checks.tables import TableLike, as_aligned_tables, is_labelled
from corrkit._engine.sparse import MOST_DENSITY, SparseCosines, SparseRows
from corrkit._inference.adjustment import Adjustment
from corrkit._inference.count_noise import CountNoise, Scale
from corrkit._inference.counts.depth import fitted_depth
from corrkit._inference.counts.scores import score_counts, suitable_scale
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.messages import counted, listed, quoted, warn

# The depth is what the variables have in common, and fewer cannot tell it from their correlations.
_FEWEST_VARIABLES = 5
_VALUES_AT_ONCE = 2**20
_IF_MISSING = "A count that was not seen is 0; leave out the samples that were not measured."


class ScoredCounts(NamedTuple):
    """The scores of one table or of two, with their labels."""

    scores: Floats | SparseRows
    noise: CountNoise
    adjustment: Adjustment | None
    #: The labels of the variables of each table.
    labels: list[pd.Index]
    #: The labels of all samples that the tables share, and which of them were used.
    samples: pd.Index
    is_used: Bools


def scored_counts(
    inputs: dict[str, TableLike],
    covariates: TableLike | None,
    scale: Scale | None,
    min_overlap: int,
) -> ScoredCounts:
    """Check counts, leave out the samples that say nothing, and fit each table's own depth."""
    tables = {name: as_complete_table(data, name, _IF_MISSING) for name, data in inputs.items()}
    for name, table in tables.items():
        _check_counts(table, name)
    samples, positions, design = _shared_samples(inputs, tables, covariates)
    counts = [
        _on_samples(table.rows, own) for table, own in zip(tables.values(), positions, strict=True)
    ]

    is_used = _usable_samples(counts, design, samples)
    counts = [_on_samples(rows, np.flatnonzero(is_used)) for rows in counts]
    basis = Adjustment.of(design[is_used]).basis if design.size else design[is_used]
    n_needed = max(min_overlap, basis.shape[1] + 4)
    if is_used.sum() < n_needed:
        raise ValueError(
            f"This needs at least {n_needed} samples that have counts; got {is_used.sum()}. If "
            "your samples are in the columns, pass data.T."
        )

    labels = [table.variables for table in tables.values()]
    depths = [fitted_depth(rows) for rows in counts]
    if scale is None:
        suit_logs = [suitable_scale(*table) == "log" for table in zip(counts, depths, strict=True)]
        scale = "log" if all(suit_logs) else "linear"
    fit = score_counts(counts[0], depths[0], basis, scale)
    scores = fit.scores
    noise = fit.noise
    removed = fit.removed
    if len(counts) > 1:
        other = score_counts(counts[1], depths[1], basis, scale)
        scores = np.vstack([_dense(scores), _dense(other.scores)])
        noise = _side_by_side(noise, other.noise)
    elif isinstance(scores, SparseRows) and scores.density > MOST_DENSITY:
        scores = _dense(scores)
    adjustment = Adjustment.of(removed) if removed.size else None
    return ScoredCounts(scores, noise, adjustment, labels, samples, is_used)


def _check_counts(table: SparseTable, name: str) -> None:
    rows = table.rows
    if rows.shape[0] == rows.shape[1] and rows.density > MOST_DENSITY:
        check_not_matrix(pd.DataFrame(rows.dense().T, table.samples, table.variables))
    # In parts, so that the check of a large table takes no memory.
    for start in range(0, len(rows.values), _VALUES_AT_ONCE):
        values = rows.values[start : start + _VALUES_AT_ONCE]
        is_no_count = (values < 0) | (values != np.rint(values))
        if is_no_count.any():
            at = start + int(is_no_count.argmax())
            variable = table.variables[int(np.searchsorted(rows.starts, at, "right")) - 1]
            raise ValueError(
                f"method='counts' needs the raw counts, which are whole and not negative; {name} "
                f"has {rows.values[at]:.16g} in {quoted(variable)}. Pass them before any scaling "
                "or log; an AnnData often has them as layer='counts'. Round the estimated counts "
                "of Salmon or RSEM. Scale proportions or percentages to add up to each sample's "
                "reads, and round them."
            )
    n_seen = np.count_nonzero(rows.n_stored)
    if n_seen < _FEWEST_VARIABLES:
        raise ValueError(
            f"method='counts' finds each sample's depth from its counts, and needs at least "
            f"{_FEWEST_VARIABLES} variables that have some; {name} has {n_seen}. Pass the whole "
            "table, and then take corr.subset(labels)."
        )


def _shared_samples(
    inputs: dict[str, TableLike], tables: dict[str, SparseTable], covariates: TableLike | None
) -> tuple[pd.Index, list[Ints], Floats]:
    """Align the tables and covariates: give the labels, each table's rows, and the design."""
    # Tables of row numbers stand in for the counts, and are aligned as any tables are.
    stand_ins: dict[str, TableLike] = {}
    for name, table in tables.items():
        numbers = pd.DataFrame({name: np.arange(len(table.samples))}, table.samples)
        stand_ins[name] = numbers if is_labelled(inputs[name]) else numbers.to_numpy()
    aligned = as_aligned_tables(stand_ins)
    numbers = pd.DataFrame(np.hstack(aligned), aligned[0].index)

    design = np.empty((len(numbers), 0))
    if covariates is not None:
        has_labels = any(map(is_labelled, inputs.values()))
        numbers, design = as_design(
            numbers if has_labels else numbers.to_numpy(), covariates, "covariates"
        )
    return numbers.index, list(numbers.to_numpy(np.int64).T), design


def _usable_samples(counts: list[SparseRows], design: Floats, samples: pd.Index) -> Bools:
    """Mark the samples that have counts in every table, and all covariates. Name the others."""
    has_counts = np.ones(len(samples), bool)
    for rows in counts:
        has_counts &= rows.to_scipy().T @ np.ones(rows.shape[0]) > 0
    is_complete = ~np.isnan(design).any(axis=1)

    notes = []
    for lacks, what in ((~has_counts, "no counts"), (~is_complete, "a missing covariate")):
        if lacks.any():
            named = samples[np.flatnonzero(lacks)]
            notes.append(f"{counted(len(named), 'sample')} with {what}: {listed(named)}.")
    if notes:
        warn(f"Left out {' Also '.join(notes)}")
    is_usable: Bools = has_counts & is_complete
    return is_usable


def _on_samples(rows: SparseRows, positions: Ints) -> SparseRows:
    if np.array_equal(positions, np.arange(rows.n_samples)):
        return rows
    matrix = rows.to_scipy()[:, positions]
    matrix.sort_indices()
    return SparseRows.of(matrix)


def _dense(scores: Floats | SparseRows) -> Floats:
    if not isinstance(scores, SparseRows):
        return scores
    # A variable that follows the depth exactly leaves only rounding, which must not correlate.
    is_constant = np.isnan(SparseCosines(scores).sums_of_squares)
    rows = scores.dense()
    rows[is_constant] = 0.0
    return rows


def _side_by_side(first: CountNoise, second: CountNoise) -> CountNoise:
    """Describe two tables. Each has its own depth, so pairs between them have no closure."""
    gains = np.concatenate([first.gains, second.gains])
    return replace(
        first,
        depth=np.sqrt(first.depth * second.depth),
        shares=np.zeros(len(gains)),
        reliabilities=np.concatenate([first.reliabilities, second.reliabilities]),
        gains=gains,
        swings=np.concatenate([first.swings, second.swings]),
    )

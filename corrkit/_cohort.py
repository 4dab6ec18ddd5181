"""One correlation for each person or run."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable

from corrkit._checks.items import with_ordered_levels
from corrkit._checks.subjects import subject_codes
from corrkit._checks.tables import TableLike, as_table, check_unique
from corrkit._core.correlation import Correlation, CorrelationLike
from corrkit._core.dense import to_unit_diagonal
from corrkit._core.estimate import Estimate
from corrkit._core.provenance import Provenance
from corrkit._core.sequences import Correlations, as_correlations, fisher, from_pairs, pair_values
from corrkit._correlate import correlate
from corrkit._engine.source import StoredMatrix
from corrkit._runtime.arrays import Floats
from corrkit._runtime.messages import counted, listed, quoted, warn
from corrkit._runtime.options import check_choice
from corrkit._runtime.threads import in_turn
from corrkit._spectral.geometry import definite_stack, geometric_mean

_PREVIEW = 5
# A column is taken for a clock if its longest step is less than this many times its shortest.
_EVEN_STEPS = 1.001


class Cohort(Correlations):
    """Correlations of the same variables, by person or run.

    `corrkit.cohort` makes one from each person's rows. ``Cohort(matrices)`` wraps a list or
    dictionary of correlations that you already have.

    A cohort is a sequence: ``people[0]`` is the first person's `Correlation`, and ``people[:10]``
    is a smaller cohort. Each correlation keeps what is known about its own rows, such as that they
    are a time series, also when the cohort is saved.

    Parameters
    ----------
    corrs : list, dict or Series of Correlation
        A matrix for each person; a square table or array stands for one. All need the same
        variables, and are put in the order of the first.
    labels : Index or list, optional
        A distinct label for each matrix. By default they are the keys of a dictionary or the index
        of a Series, and a list is numbered from 0.

    See Also
    --------
    corrkit.cohort : Correlate each person's own rows.
    corrkit.compare.edges : Test each pair across people.
    corrkit.compare.distances : The distance between each two people.

    Examples
    --------
    >>> import corrkit as ck
    >>> people = ck.Cohort({"ann": [[1, 0.2], [0.2, 1]], "ben": [[1, 0.6], [0.6, 1]]})
    >>> people.apply(lambda corr: corr[0, 1]).to_dict()
    {'ann': 0.2, 'ben': 0.6}
    """

    def __init__(
        self,
        corrs: Iterable[CorrelationLike] | Mapping[Any, CorrelationLike],
        *,
        labels: Iterable[Hashable] | None = None,
    ) -> None:
        self._corrs, own_labels = as_correlations(corrs, "corrs")
        self._labels = own_labels if labels is None else _as_labels(labels, len(self._corrs))
        check_unique(self._labels, "The matrices of a cohort")

    @classmethod
    def from_pairs(
        cls,
        table: TableLike,
        variables: Iterable[Hashable] | None = None,
        *,
        triangle: Literal["upper", "lower"] = "upper",
        n_samples: int | None = None,
    ) -> Self:
        """Wrap a row of pairs for each person, without the diagonal.

        Parameters
        ----------
        table : DataFrame or array
            A row for each person, and a column for each of the p(p − 1)/2 pairs of p variables.
            Its index gives the cohort's labels.
        variables : iterable of labels, optional
            The names of the p variables. By default they are numbered from 0.
        triangle : {"upper", "lower"}, default "upper"
            The order of the columns. ``"upper"`` is that of ``np.triu_indices(p, 1)`` and of
            SciPy's ``squareform``. nilearn's vectors are ``"lower"``.
        n_samples : int, optional
            The length of each person's run, which a person's own p-values need.

        Returns
        -------
        Cohort
            A matrix for each row, with ones on its diagonal.
        """
        check_choice("triangle", triangle, ("upper", "lower"))
        rows = as_table(table)
        n_pairs = rows.shape[1]
        # The positive root of p(p − 1)/2 = n_pairs.
        n_variables = (1 + math.isqrt(1 + 8 * n_pairs)) // 2
        names = pd.RangeIndex(n_variables) if variables is None else pd.Index(list(variables))
        if math.comb(len(names), 2) != n_pairs:
            raise ValueError(f"p variables have p(p − 1)/2 pairs; got {n_pairs:,} columns.")
        check_unique(rows.index, "The rows")

        if triangle == "upper":
            pairs = np.triu_indices(n_variables, 1)
        else:
            pairs = np.tril_indices(n_variables, -1)

        def as_matrix(row: Floats) -> Correlation:
            matrix = np.eye(n_variables)
            matrix[pairs] = row
            matrix.T[pairs] = row
            return Correlation.from_matrix(pd.DataFrame(matrix, names, names), n_samples)

        return cls(map(as_matrix, rows.to_numpy()), labels=rows.index)

    @property
    def labels(self) -> pd.Index:
        """The label of each person or run."""
        return self._labels.copy()

    @property
    def variables(self) -> pd.Index:
        """The variables that all share."""
        return self._corrs[0].variables

    def __len__(self) -> int:
        return len(self._corrs)

    def get(self, label: Hashable) -> Correlation:
        """Give the correlation with this label. ``cohort[0]`` goes by position, as in a list.

        Parameters
        ----------
        label : label
            One of `labels`; a tuple if they have several levels.

        Returns
        -------
        Correlation
            The matrix of that person or run.
        """
        return self.select([label])[0]

    def droplevel(self, level: Hashable) -> Self:
        """Drop a part of the labels, such as the run, so that people match across cohorts.

        Parameters
        ----------
        level : str or int
            The name or the number of a level of `labels`. The rest must tell the matrices apart.

        Returns
        -------
        Cohort
            The same matrices, with shorter labels.
        """
        labels = self._labels.droplevel(level)  # type: ignore[arg-type]
        check_unique(labels, f"Without {quoted(level)}, the labels")
        return self.replace(labels=labels)

    def select(self, labels: Iterable[Hashable] | pd.Series) -> Self:
        """Keep some people, by their labels or by a mask.

        Parameters
        ----------
        labels : iterable of labels, or Series or array of bool
            The labels to keep, each once and in the order wanted. Or True and False for everyone:
            a Series is matched by label, and a list or an array by position.

        Returns
        -------
        Cohort
            Those people, with their labels.
        """
        given = list(labels) if pd.api.types.is_list_like(labels) else [labels]
        if pd.api.types.infer_dtype(given) == "boolean":
            given = list(self._labels_where(labels if isinstance(labels, pd.Series) else given))

        wanted = pd.Index(given)
        if wanted.has_duplicates:
            raise ValueError(
                f"Select each label once; got {listed(wanted[wanted.duplicated()].unique(), 5)} "
                "repeatedly. For a mask, use True and False, as in diagnosis == 1."
            )
        positions = self._labels.get_indexer(wanted)
        if (positions < 0).any():
            raise KeyError(f"Not in the cohort: {listed(wanted[positions < 0], 5)}.")
        corrs = [self._corrs[position] for position in positions]
        return self.replace(corrs=corrs, labels=self._labels[positions])

    def map(self, estimator: Callable[[Correlation], CorrelationLike]) -> Self:
        """Put each correlation through a function such as `corrkit.estimate.shrink`.

        Parameters
        ----------
        estimator : callable
            A function from a `Correlation` to another, or to a square table.

        Returns
        -------
        Cohort
            The new matrices, with the same labels.
        """
        return self.replace(corrs=self._each(estimator))

    def mean(self) -> Correlation:
        """Average each pair on the scale of Fisher's z.

        Returns
        -------
        Correlation
            The mean z of each pair, turned back into a correlation. Every person weighs the same.
            The matrix can be indefinite.

        See Also
        --------
        geometric_mean : A mean that is always positive definite.
        """
        mean_z = fisher(pair_values(self._corrs, self._labels)).mean(axis=0)
        return from_pairs(np.tanh(mean_z), self.variables, "mean")

    def geometric_mean(self) -> Correlation:
        """Give the affine-invariant mean of the matrices, all of which must be invertible.

        Returns
        -------
        Correlation
            The matrix with the least squared ``"affine"`` distance to all, scaled to a unit
            diagonal. It is positive definite.

        See Also
        --------
        mean : Average each pair on its own.
        corrkit.compare.TangentSpace : Describe each person by their departure from this mean.
        """
        mean, _ = geometric_mean(definite_stack(self._corrs, self._labels))
        estimate = Estimate(StoredMatrix(to_unit_diagonal(mean)), Provenance.of("geometric mean"))
        return Correlation(estimate, self.variables)

    def _labels_where(self, mask: pd.Series | list[Any]) -> pd.Index:
        """Give the labels for which a mask is True. A list goes by position."""
        if isinstance(mask, list):
            if len(mask) != len(self):
                raise ValueError(f"A mask needs {len(self):,} values; got {len(mask):,}.")
            mask = pd.Series(mask, self._labels)
        mask = mask.reindex(self._labels)
        absent = self._labels[mask.isna()]
        if len(absent):
            raise ValueError(f"A mask must cover the cohort; it lacks {listed(absent, 5)}.")
        return self._labels[mask.to_numpy(bool)]

    def _one(self, position: int) -> Correlation:
        # A tuple is one label, of several levels.
        if pd.api.types.is_list_like(position) and not isinstance(position, tuple):
            raise TypeError(
                "A cohort is indexed by position; for a mask or several labels, use .select(mask) "
                "or .select(labels)."
            )
        if not isinstance(position, int | np.integer):
            raise TypeError(
                f"A cohort is indexed by position; for a label, use .get({position!r})."
            )
        return self._corrs[position]

    def _some(self, positions: slice) -> Self:
        return self.replace(corrs=self._corrs[positions], labels=self._labels[positions])

    def _summary(self) -> str:
        return f"{counted(len(self), 'correlation')} of {counted(len(self.variables), 'variable')}"

    def _preview(self) -> pd.DataFrame:
        rows = [
            {"method": corr.method, "n_samples": corr.n_samples} for corr in self._corrs[:_PREVIEW]
        ]
        return pd.DataFrame(rows, self.labels[:_PREVIEW])


def cohort(
    data: pd.DataFrame | Iterable[TableLike] | Mapping[Any, TableLike],
    by: Hashable | list[Hashable] | pd.Series = None,
    *,
    prepare: Callable[[Any], TableLike] | None = None,
    **correlate_options: Any,
) -> Cohort:
    """Correlate each person's or run's own rows.

    To take a group from the result, give its `select` method some labels or a mask, as in
    ``people.select(diagnosis == "patient")``.

    Parameters
    ----------
    data : list or dict of tables, or DataFrame
        A list or dictionary of tables, each times × regions, as nilearn's maskers give. Or one long
        table, with `by`. Regions are matched by label, and one that a run lacks is an error.
    by : label, list of labels or Series, optional
        For one long table, the columns or index levels that say whose each row is. Any other column
        counts as a region, so move a column of times into the index. A Series by row label also
        divides a table of independent samples into groups, such as subtypes of a disease.
    prepare : callable, optional
        A function to apply to each table first, such as `corrkit.prepare.clean_signals`.
    **correlate_options : dict
        Keywords of `corrkit.correlate`, for every run. `time_series` is True unless you set it, or
        `by` is a Series.

    Returns
    -------
    Cohort
        A correlation for each run, in the order given. The labels are the keys of a dictionary,
        the positions in a list, or the values of `by`, with a level for each of its names.

    See Also
    --------
    corrkit.Cohort : Wrap matrices that you already have.
    corrkit.compare.edges : Test each pair across people.
    corrkit.dynamics.windows : A correlation for each window of one run.

    Examples
    --------
    >>> import corrkit as ck
    >>> people = ck.cohort([ck.simulate.blocks(100, 8, rng=seed).data for seed in range(20)])
    >>> people, round(people.mean()["v0", "v1"], 1)
    (<Cohort: 20 correlations of 8 variables>, 0.5)
    """
    if isinstance(data, pd.DataFrame) != (by is not None):
        raise TypeError(
            "Give one long table and by=, or a list or dictionary of tables without it. A long "
            f"table must be a DataFrame; got a {type(data).__name__}."
        )
    names: list[Any] = by if isinstance(by, list) else [by]
    if not isinstance(by, pd.Series) and not all(map(is_hashable, names)):
        raise TypeError(
            f"by must name columns, or be one Series by row label; got a {type(by).__name__} that "
            "is neither. Label values with pd.Series(values, index=data.index)."
        )
    runs: Mapping[Any, TableLike]
    if isinstance(data, pd.DataFrame) and isinstance(by, pd.Series):
        # This refuses a Series that lacks some of the rows.
        subject_codes(by, data.index, "by")
        names = [by.name]
        runs = dict(list(data.groupby(by, sort=False, observed=True)))
    elif isinstance(data, pd.DataFrame):
        runs = _split_into_runs(data, names)
    elif isinstance(data, Mapping):
        runs = data
    else:
        runs = dict(enumerate(data))

    # Tests refuse an undeclared time series, so nothing is risked by saying nothing of groups.
    time_series = None if isinstance(by, pd.Series) else True
    options: dict[str, Any] = {"time_series": time_series} | correlate_options
    corrs = {}
    for label in in_turn(list(runs), "Correlating"):
        try:
            table = runs[label] if prepare is None else prepare(runs[label])
            corrs[label] = correlate(table, **options)
            # All runs have the same columns, so one look is enough.
            if len(corrs) == 1:
                _warn_of_clocks(as_table(with_ordered_levels(table)))
        except Exception as error:
            error.add_note(f"In the run {quoted(label)}.")
            raise

    people = Cohort(corrs)
    if by is None:
        return people
    return people.replace(labels=people.labels.set_names(names))


def _split_into_runs(data: pd.DataFrame, names: list[Hashable]) -> dict[Any, pd.DataFrame]:
    """Divide a long table by the columns or index levels with these names, and drop those."""
    unknown = [name for name in names if name not in data.columns and name not in data.index.names]
    if unknown:
        raise ValueError(f"by must name columns or levels of the index; got {listed(unknown)}.")

    # Given a list of one name, pandas would wrap each label in a tuple.
    keys: Any = names if len(names) > 1 else names[0]
    grouped = data.groupby(keys, sort=False, observed=True)
    n_grouped_rows = sum(len(rows) for rows in grouped.indices.values())
    if n_grouped_rows < len(data):
        raise ValueError(f"Every row needs a value of {listed(names)}; some are missing.")
    return {label: run.drop(columns=names, errors="ignore") for label, run in grouped}


def _as_labels(labels: Iterable[Hashable], n_matrices: int) -> pd.Index:
    """Copy the labels that were given for a cohort's matrices, and check their number."""
    index = labels.copy() if isinstance(labels, pd.Index) else pd.Index(list(labels))
    if len(index) != n_matrices:
        raise ValueError(
            f"labels needs one label for each of the {n_matrices:,} matrices; got {len(index):,}."
        )
    return index


def _warn_of_clocks(run: pd.DataFrame) -> None:
    """Name the columns that rise in even steps, which are times and not regions."""
    steps = run.diff().iloc[1:]
    shortest = steps.min()
    longest = steps.max()
    clocks = run.columns[(shortest > 0) & (longest < _EVEN_STEPS * shortest)]
    if len(clocks):
        warn(f"{listed(clocks)} rises evenly, like a time, and counts as a region. Leave it out.")

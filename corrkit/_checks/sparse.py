"""Take in a sparse table, or a layer of an AnnData, without filling in its zeros."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from corrkit._checks.tables import TableLike, annotated_values, as_table, check_unique, is_annotated
from corrkit._engine.sparse import SparseRows
from corrkit._runtime.config import require_memory
from corrkit._runtime.messages import listed, quoted

# A copy of the values and their indices, the kernel's transformed values, and one conversion.
_BYTES_PER_STORED_VALUE = 32


class SparseTable(NamedTuple):
    """A checked table with no missing values, as a private copy."""

    rows: SparseRows
    samples: pd.Index
    variables: pd.Index


class Layer:
    """One matrix of an AnnData with its labels, which passes for an AnnData itself."""

    def __init__(self, data: Any, matrix: Any) -> None:
        self._data = data
        self._matrix = matrix

    @property
    def X(self) -> Any:
        return self._matrix

    @property
    def obs_names(self) -> Any:
        return self._data.obs_names

    @property
    def var_names(self) -> Any:
        return self._data.var_names


def layer_of(data: TableLike, layer: str | None) -> TableLike:
    """Choose the matrix of an AnnData: one of its layers or, by default, ``X``."""
    if layer is None:
        return data
    if not is_annotated(data):
        raise TypeError(f"layer is for an AnnData; got a {type(data).__name__}. Leave it out.")
    if layer not in data.layers:
        raise ValueError(
            f"The AnnData has no layer {quoted(layer)}; it has "
            f"{listed(list(data.layers)) or 'none'}. "
            "Leave out layer to use .X, or pass data.raw.to_adata() for .raw."
        )
    return Layer(data, data.layers[layer])


def named_in_obs(data: Any, given: Any, name: str) -> Any:
    """Give the column of an AnnData's ``obs`` that `given` names, or the columns that it lists.

    Anything else, such as a word for each cell, is given back as it is.
    """
    is_list_of_text = isinstance(given, list) and all(isinstance(word, str) for word in given)
    lists_names = is_list_of_text and 0 < len(given) != len(data.obs_names)
    if not (lists_names or isinstance(given, str)):
        return given
    unknown = [word for word in np.atleast_1d(given).tolist() if word not in data.obs]
    if unknown:
        raise ValueError(
            f"{name} must name a column of obs ({listed(data.obs.columns)}); got {listed(unknown)}."
        )
    return data.obs[given]


def as_sparse_table(data: TableLike, name: str = "data") -> SparseTable | None:
    """Check a sparse table. Give None for any other, and for one with NaN or infinity."""
    from scipy.sparse import csr_array, issparse

    if isinstance(data, pd.DataFrame) and data.attrs:
        # These are the notes of earlier steps, which are read only from a dense table.
        return None
    matrix, samples, variables = unlabelled(data)
    if not issparse(matrix) or matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind == "c":
        return None
    require_memory(
        _BYTES_PER_STORED_VALUE * matrix.nnz,
        f"Preparing the {matrix.nnz:,} nonzero values of {name}",
        "Pass fewer variables or samples",
    )
    # Turning the usual row format round makes a copy anyway.
    by_variable = csr_array(matrix.T, copy=matrix.format == "csc")
    by_variable.sum_duplicates()
    by_variable.eliminate_zeros()
    if not np.isfinite(by_variable.data).all():
        return None

    n_samples, n_variables = matrix.shape
    samples = pd.RangeIndex(n_samples) if samples is None else samples.copy(deep=True)
    variables = pd.RangeIndex(n_variables) if variables is None else variables
    check_unique(variables, f"The columns of {name}")
    return SparseTable(SparseRows.of(by_variable), samples, variables)


def as_complete_table(data: TableLike, name: str, advice: str) -> SparseTable:
    """Check any table, refuse missing values with this `advice`, and give it in sparse form."""
    from scipy.sparse import csr_array

    if (sparse := as_sparse_table(data, name)) is not None:
        return sparse
    table = as_table(data, name)
    values = table.to_numpy()
    is_holey = np.isnan(values).any(axis=0)
    if is_holey.any():
        raise ValueError(
            f"{name} must have no missing values; got some in {listed(table.columns[is_holey])}. "
            + advice
        )
    n_bytes = _BYTES_PER_STORED_VALUE * int(np.count_nonzero(values))
    require_memory(n_bytes, f"Preparing {name}", "Pass fewer variables or samples")
    rows = SparseRows.of(csr_array(values.T))
    return SparseTable(rows, table.index.copy(deep=True), table.columns)


def unlabelled(data: TableLike) -> tuple[Any, pd.Index | None, pd.Index | None]:
    """Give the matrix of an AnnData or of sparse columns, and the labels of its rows and columns.

    Any other table is given as it is, with None for the labels.
    """
    if is_annotated(data):
        return annotated_values(data), pd.Index(data.obs_names), pd.Index(data.var_names)
    if isinstance(data, pd.DataFrame) and data.size and all(map(_is_sparse_at_zero, data.dtypes)):
        accessor: Any = data.sparse
        return accessor.to_coo(), data.index, data.columns
    return data, None, None


def _is_sparse_at_zero(dtype: Any) -> bool:
    is_sparse = isinstance(dtype, pd.SparseDtype) and types.is_numeric_dtype(dtype)
    return is_sparse and bool(dtype.fill_value == 0)

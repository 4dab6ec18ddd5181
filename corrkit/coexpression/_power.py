"""Choose the power by the scale-free criterion (Zhang and Horvath 2005)."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from corrkit._core.correlation import Correlation, CorrelationLike
from corrkit._core.dense import as_correlation
from corrkit._core.result import Result
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.compiled import compiled
from corrkit._runtime.options import check_count, check_number
from corrkit._runtime.threads import run_tasks
from corrkit.coexpression._adjacency import Adjacency, check_adjacency, similarity

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_N_BINS = 10
# An empty bin counts as this share of the genes, as in WGCNA, so that it has a logarithm.
_EMPTY_SHARE = 1e-9
# Connectivities that differ by less than this share of the largest are all the same.
_ROUNDING = 1e-12


class PowerScan(Result):
    """How well each power gives a scale-free network. Make one with `scan_powers`.

    See Also
    --------
    scan_powers : Make this scan.
    modules : Find modules at the chosen power.
    """

    def __init__(self, table: pd.DataFrame, target: float, customary_power: int) -> None:
        self._table = table
        self._target = target
        self._customary_power = customary_power

    @property
    def table(self) -> pd.DataFrame:
        """Each power's `fit`, its `slope`, and the connectivities `mean_k`, `median_k` and `max_k`.

        `fit` is R² of log frequency on log connectivity, and negative if the slope is positive. A
        gene's connectivity is the sum of its links.
        """
        return self._table.copy()

    @property
    def target(self) -> float:
        """The fit that a power must exceed to be chosen."""
        return self._target

    @property
    def reached(self) -> bool:
        """Whether any power reaches the target fit."""
        return len(self._good_powers()) > 0

    @property
    def power(self) -> int:
        """The lowest power that reaches the target, or else the customary one for the samples."""
        return int(self._good_powers()[0]) if self.reached else self._customary_power

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the scale-free fit and the mean connectivity by power, in two panels.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The Axes that hold the drawing.

        See Also
        --------
        corrkit.plot.power_scan : The same figure as a function.
        """
        from corrkit.coexpression._plot.power import power_scan

        return power_scan(self, ax=ax)

    def _good_powers(self) -> pd.Index:
        return self._table.index[self._table["fit"] > self._target]

    def _summary(self) -> str:
        return describe_choice(self)

    def _preview(self) -> pd.DataFrame:
        return self._table


def describe_choice(scan: PowerScan) -> str:
    """Say which power a scan chose, and why."""
    if scan.reached:
        return f"power {scan.power} is the lowest with a fit above {scan.target:g}"
    return f"no power has a fit above {scan.target:g}, so the customary {scan.power} is used"


def scan_powers(
    corr: CorrelationLike,
    *,
    adjacency: Adjacency = "unsigned",
    powers: Iterable[int] = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20),
    target: float = 0.85,
) -> PowerScan:
    """Find the lowest power at which the genes' connectivities fall off like a power law.

    It sweeps the pairs tile by tile, at any size. If no power reaches the `target` fit, the choice
    is the customary 9, 8, 7 or 6 for under 20, 30, 40 or more samples, doubled for ``"signed"``.
    That often means that one large effect, such as batch or tissue, dominates the data.

    Parameters
    ----------
    corr : Correlation, DataFrame or numpy.ndarray
        The correlations between the genes. Constant genes are left out, and an undefined pair
        counts as no link.
    adjacency : {"unsigned", "signed", "hybrid"}, default "unsigned"
        How a correlation r becomes a link: as ∣r∣, as (1 + r)/2, or as r where that is positive.
        Use the same one for `modules`.
    powers : iterable of int, default 1 to 10 and the even numbers from 12 to 20
        The powers to try, each 1 or more.
    target : float, default 0.85
        The fit to exceed, from 0 to 1. A higher target usually takes a higher power, which leaves
        the genes less connected.

    Returns
    -------
    PowerScan
        The chosen `power`, whether it `reached` the target, and a `table` of every power's fit.

    See Also
    --------
    modules : Find modules; without a power, it makes this scan.
    corrkit.plot.power_scan : Draw the fit by power.

    References
    ----------
    - Zhang, B. and Horvath, S. (2005). A general framework for weighted gene co-expression network
      analysis. Statistical Applications in Genetics and Molecular Biology 4: 17.

    Examples
    --------
    >>> import corrkit as ck
    >>> corr = ck.correlate(ck.simulate.blocks(60, 400, within=(0.05, 0.9), rng=0).data)
    >>> ck.coexpression.scan_powers(corr).table.mean_k.round()[[1, 6]].tolist()
    [86.0, 6.0]
    """
    check_adjacency(adjacency)
    corr = as_correlation(corr)
    target = check_number("target", target, 0, 1)
    rising_powers = np.unique([check_count("A power", power, 1) for power in powers])
    if not len(rising_powers):
        raise ValueError("powers must hold at least one whole number; got none.")

    connectivities = _connectivities(corr, adjacency, rising_powers)[:, corr.defined()]
    if not connectivities.size:
        raise ValueError("This needs variables that vary; these are all constant.")

    fits = [_scale_free_fit(at_one_power) for at_one_power in connectivities]
    table = pd.DataFrame(fits, pd.Index(rising_powers, name="power"), ["fit", "slope"])
    table["mean_k"] = connectivities.mean(axis=1)
    table["median_k"] = np.median(connectivities, axis=1)
    table["max_k"] = connectivities.max(axis=1)
    return PowerScan(table, target, _customary_power(corr.n_samples, adjacency))


def _customary_power(n_samples: int | None, adjacency: Adjacency) -> int:
    """Give the power that WGCNA's users take when no power fits. Noisier links get a higher one."""
    if n_samples is None or n_samples >= 40:
        power = 6
    elif n_samples >= 30:
        power = 7
    elif n_samples >= 20:
        power = 8
    else:
        power = 9
    return 2 * power if adjacency == "signed" else power


def _connectivities(corr: Correlation, adjacency: Adjacency, powers: Ints) -> Floats:
    """Add up each gene's links, in a row for each of the rising powers."""
    source = corr.estimate.source
    n_genes = len(corr.variables)
    side = source.block_side
    connectivities = np.zeros((len(powers), n_genes))

    # One task has all the tiles of its columns, so the order of each sum is fixed.
    def sum_columns(left: int) -> Iterator[int]:
        columns = slice(left, min(left + side, n_genes))
        sums = connectivities[:, columns].copy()
        for top in range(0, n_genes, side):
            rows = slice(top, min(top + side, n_genes))
            tile = similarity(source.block(rows, columns), adjacency)
            if top == left:
                np.fill_diagonal(tile, 0.0)
            _add_powers(np.ascontiguousarray(tile), powers, sums)
            yield 1
        connectivities[:, columns] = sums

    lefts = range(0, n_genes, side)
    run_tasks(sum_columns, lefts, total=len(lefts) ** 2, label="Scanning powers")
    return connectivities


@compiled
def _add_powers(tile: Floats, powers: Ints, sums: Floats) -> None:
    """Add the column sums of each power of a tile to `sums`. Each power builds on the last."""
    raised = np.empty(tile.shape[1])
    for row in tile:
        raised[:] = 1.0
        last_power = 0
        for position in range(len(powers)):
            for _ in range(powers[position] - last_power):
                for column in range(len(row)):
                    raised[column] *= row[column]
            last_power = powers[position]
            for column in range(len(row)):
                sums[position, column] += raised[column]


def _scale_free_fit(connectivities: Floats) -> tuple[float, float]:
    """Regress log frequency on log connectivity, and give the signed R² and the slope."""
    if np.ptp(connectivities) <= _ROUNDING * connectivities.max():
        return np.nan, np.nan

    counts, edges = np.histogram(connectivities, _N_BINS)
    sums, _ = np.histogram(connectivities, edges, weights=connectivities)
    means = sums / np.maximum(counts, 1)
    midpoints = (edges[1:] + edges[:-1]) / 2
    log_connectivity = np.log10(np.where(means > 0, means, midpoints))
    log_frequency = np.log10(counts / len(connectivities) + _EMPTY_SHARE)
    if np.ptp(log_frequency) == 0:
        return 0.0, 0.0

    r = np.corrcoef(log_connectivity, log_frequency)[0, 1]
    # A power law falls, so a rising line counts against the fit.
    signed_r_squared = -r * abs(r)
    slope = r * log_frequency.std() / log_connectivity.std()
    return signed_r_squared, slope

"""What an undescribed table needs before it is correlated."""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from corrkit import prepare
from corrkit._inference.undeclared import excess_false_positives
from corrkit._runtime.arrays import Floats
from corrkit._runtime.messages import counted, listed

Transform: TypeAlias = Literal["auto", "none", "log_returns", "differences", "rarefy", "clr"]


def false_positives(table: pd.DataFrame) -> float | None:
    """Give the error rate of a 5% test, if neighbouring rows are too alike for one."""
    return excess_false_positives(np.ascontiguousarray(table.to_numpy().T), True, None)


def guess(table: pd.DataFrame, time_series: bool | None) -> tuple[Transform, str]:
    """Choose a transform, and give the reason."""
    if time_series is not False and _drifts(table):
        why = "The series drift, and drifting series correlate even when they are unrelated."
        return "differences" if (table <= 0).any(axis=None) else "log_returns", why
    if _are_counts(table):
        return "rarefy", "These look like counts, which rise with the total of their sample."
    if table.shape[1] >= 5 and not (table < 0).any(axis=None) and _follow_the_total(table):
        return "none", (
            "Most variables rise with the total of their sample, which may be a real common "
            "factor. If they are counts or amounts of uneven depth, they need rarefy or clr."
        )
    return "none", "The values do not clearly drift, and are not clearly counts."


def _drifts(table: pd.DataFrame) -> bool:
    if len(table) < 40:
        return False
    # This is about 2n(1 − ρ), which for a random walk is near 10 at any length.
    roughness = (table.diff() ** 2).mean() / table.var() * table.count()
    if not roughness.median() < 24:
        return False
    # A walk strays further in more steps. Samples sorted by group do not.
    far, near = (table.diff(lag).abs().quantile(0.7) for lag in (6, 1))
    return bool((far / near).median() > 1.6 and false_positives(table))


def _whole(table: pd.DataFrame) -> pd.Series:
    values = table.to_numpy()
    return pd.Series(~((values < 0) | (np.abs(values) % 1 > 0)).any(axis=0), table.columns)


def _follow_the_total(table: pd.DataFrame) -> bool:
    some = table.iloc[:, :: table.shape[1] // 300 + 1]
    totals = table.sum(axis=1)
    a, b = (x.rank() - x.rank().mean() for x in (some, some.rsub(totals, axis=0)))
    return bool(((a * b).sum() / ((a**2).sum() * (b**2).sum()) ** 0.5).median() > 0.3)


def _are_counts(table: pd.DataFrame) -> bool:
    if (whole := _whole(table)).mean() < 0.9:
        return False
    counts = table.loc[:, whole]
    # Ratings and scores have low or shared ceilings, and little skew.
    ceilings = counts.max()[counts.max() > 10]
    if len(ceilings) < 10:
        return False
    low, high = np.quantile(ceilings, [0.1, 0.9])
    uneven = high > 2 * low or np.nanmedian(counts.skew()) > 0.8
    return bool(uneven and ((counts == 0).to_numpy().mean() > 0.3 or _follow_the_total(counts)))


def transformed(table: pd.DataFrame, transform: Transform) -> tuple[pd.DataFrame, str]:
    """Apply a transform, and say so."""
    if transform == "log_returns":
        return prepare.log_returns(table), "Values were turned into log returns."
    if transform == "differences":
        return table.diff().iloc[1:], "Values were turned into changes from row to row."
    if transform == "none":
        return table, ""
    whole, said = _whole(table), ""
    if 0.9 <= whole.mean() < 1:
        said = f" Left out as not counts: {listed(table.columns[~whole])}."
        table = table.loc[:, whole]
    elif transform == "rarefy" and not whole.all():
        raise ValueError("Only whole counts of zero or more can be rarefied; for amounts, use clr.")
    common = ((table != 0).where(table.notna()).mean() >= 0.3).to_numpy()
    if common.sum() < 3:
        raise ValueError(
            f"{transform} needs three variables that are above zero in 30% of samples."
        )
    kept = f"We kept the {common.sum():,} variables that were above zero in 30% of samples"
    if transform == "clr":
        added = 0.5 * float(np.nanmin(table[table > 0]))
        said += f" {kept}, as centred log-ratios with a pseudocount of {added:.3g}."
        return prepare.clr(table.loc[:, common], pseudocount=added), said.strip()
    depths, depth = table.sum(axis=1), common_depth(table)
    deep = depths >= depth
    values = table.loc[deep, common]
    chances = (depth / depths[deep]).to_numpy()[:, None]
    thinned = np.random.default_rng(0).binomial(values.fillna(0).astype(np.int64), chances)
    said += (
        f" {kept}, thinned each sample at random to a depth of about {depth:,.0f}, and left out "
        f"{counted(int((~deep).sum()), 'shallower sample')}."
    )
    return 0 * values + thinned, said.strip()


def common_depth(table: pd.DataFrame) -> float:
    """Give the total that nine samples in ten reach."""
    depths = table.loc[:, _whole(table)].sum(axis=1)
    return float(depths[depths > 0].quantile(0.1, "lower"))


def unrelated_counts(counts: pd.DataFrame, depth: float, rng: np.random.Generator) -> Floats:
    """Draw counts of unrelated amounts, whose shares have the same means and variances."""
    values = counts.fillna(counts.mean()).to_numpy()
    values = np.column_stack([values, np.maximum(depth - values.sum(axis=1), 1e-9)])
    # Counting adds its own noise, so only the rest of each variance is drawn.
    means = values.mean(axis=0)
    excess = np.maximum(values.var(axis=0) - means, 1e-6 * means**2)
    amounts = rng.gamma(means**2 / excess, excess / means, values.shape) + 1e-300
    drawn = rng.poisson(depth * amounts / amounts.sum(axis=1, keepdims=True))
    return np.asarray(drawn[:, :-1], float)

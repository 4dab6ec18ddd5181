"""The choices that go into finding modules, with corrkit's defaults and with R's."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from corrkit._runtime.options import (
    check_alpha,
    check_choice,
    check_count,
    check_flag,
    check_number,
)
from corrkit.coexpression._adjacency import Adjacency, check_adjacency, check_power
from corrkit.coexpression._cut import CORE_SCATTERS

Preset: TypeAlias = Literal["wgcna"] | None
Alpha: TypeAlias = float | Literal["auto"] | None


@dataclass(frozen=True)
class Settings:
    """The options of `modules`, which describes them, and those that only a preset sets."""

    power: float | None = None
    adjacency: Adjacency = "unsigned"
    min_size: int = 30
    merge_height: float = 0.25
    block_size: int | None = None
    keep_signs: bool = False
    deep_split: int = 2
    cut_height: float = 0.995
    follow_tree: bool = False
    reassign: float = 0.0
    alpha: float | None = 0.05
    #: WGCNA's `minKMEtoStay`.
    least_membership: float = 0.3
    #: Whether to screen genes, scale cohorts and name modules as R does.
    like_r: bool = False


_IN_R = Settings(power=6, min_size=20, merge_height=0.15, follow_tree=True, alpha=None, like_r=True)
#: The defaults of `modules` for each preset. R's are those of ``blockwiseModules``.
FOR_ONE_COHORT: dict[Preset, Settings] = {
    None: Settings(),
    "wgcna": replace(_IN_R, keep_signs=True, reassign=1e-6),
}
#: Those of `consensus`. A gene's weakest membership is lower than a single one, and so is its bar.
#: The manual of ``blockwiseConsensusModules`` has a reassignment, but its results show none.
FOR_CONSENSUS: dict[Preset, Settings] = {
    None: Settings(least_membership=0.2),
    "wgcna": replace(_IN_R, least_membership=0.2),
}


def chosen_settings(
    defaults: dict[Preset, Settings], preset: Preset, n_genes: int, alpha: Alpha, **given: Any
) -> Settings:
    """Take a preset's settings in place of the options that are None, and check them all."""
    if preset is not None:
        check_choice("preset", preset, ["wgcna"])
    chosen = defaults[preset]
    if chosen.like_r:
        chosen = replace(chosen, min_size=max(min(chosen.min_size, n_genes // 2), 2))
    chosen = replace(chosen, **{name: value for name, value in given.items() if value is not None})
    if alpha != "auto":
        chosen = replace(chosen, alpha=None if alpha is None else check_alpha(alpha))

    if chosen.power is not None:
        check_power(chosen.power)
    check_adjacency(chosen.adjacency)
    check_flag("keep_signs", chosen.keep_signs)
    check_flag("follow_tree", chosen.follow_tree)
    check_number("merge_height", chosen.merge_height, 0, 1)
    check_number("cut_height", chosen.cut_height, 0, 1)
    check_number("reassign", chosen.reassign, 0, 1)
    min_size = check_count("min_size", chosen.min_size, 2)
    deep_split = check_count("deep_split", chosen.deep_split)
    check_number("deep_split", deep_split, 0, len(CORE_SCATTERS) - 1)
    block_size = chosen.block_size
    if block_size is not None:
        block_size = check_count("block_size", block_size, min_size)
    return replace(chosen, min_size=min_size, deep_split=deep_split, block_size=block_size)

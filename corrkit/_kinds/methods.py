"""The kinds, by the names that users give them."""

from typing import Literal, TypeAlias

from corrkit._kinds.biweight import Biweight
from corrkit._kinds.kendall import Kendall
from corrkit._kinds.kind import Kind
from corrkit._kinds.pearson import Pearson
from corrkit._kinds.phi import Phi
from corrkit._kinds.polychoric import Polychoric
from corrkit._kinds.spearman import Spearman

Method: TypeAlias = Literal["pearson", "spearman", "kendall", "bicor", "phi", "polychoric"]

KINDS: dict[str, type[Kind]] = {
    kind.name: kind for kind in (Pearson, Spearman, Kendall, Biweight, Phi, Polychoric)
}

"""Modules of co-expressed genes, by the method of WGCNA (Langfelder and Horvath 2008).

`adjacency` says how a correlation r becomes a link, before it is raised to the `power`:
``"unsigned"`` is ∣r∣, ``"signed"`` is (1 + r)/2, and ``"hybrid"`` is r where that is positive.
"""

from corrkit.coexpression._consensus import ConsensusModules, consensus
from corrkit.coexpression._detection import modules
from corrkit.coexpression._differential import differential
from corrkit.coexpression._from_labels import from_labels
from corrkit.coexpression._modules import Modules
from corrkit.coexpression._overlap import overlap
from corrkit.coexpression._power import PowerScan, scan_powers
from corrkit.coexpression._preservation import preservation
from corrkit.coexpression._traits import ModuleTraits, traits

__all__ = [
    "ConsensusModules",
    "ModuleTraits",
    "Modules",
    "PowerScan",
    "consensus",
    "differential",
    "from_labels",
    "modules",
    "overlap",
    "preservation",
    "scan_powers",
    "traits",
]

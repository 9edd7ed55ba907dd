"""What a Material sounds like."""

import math
import re
from typing import NamedTuple

from ..model import Material


class Substance(NamedTuple):
    density: float  # kg/m³
    modulus: float  # Young's, in Pa
    loss: float  # a mode of f Hz dies as exp(-π × loss × f × t)

    @property
    def speed(self) -> float:
        """Of sound along a bar of it."""
        return math.sqrt(self.modulus / self.density)


# Typical values, rounded. The losses include what a body's supports take.
SUBSTANCES = {
    "steel": Substance(7850, 200e9, 0.001),
    "glass": Substance(2500, 70e9, 0.002),
    "stone": Substance(2600, 50e9, 0.015),
    "concrete": Substance(2400, 30e9, 0.03),
    "ice": Substance(917, 9e9, 0.02),
    "wood": Substance(600, 7e9, 0.03),
    "plastic": Substance(1050, 2.5e9, 0.04),
    "cardboard": Substance(150, 0.1e9, 0.12),
    "rubber": Substance(1100, 0.01e9, 0.25),
    "soil": Substance(1600, 0.03e9, 0.5),
}
_ALIKE = {
    "steel": "metal iron aluminum aluminium brass bronze copper tin",
    "glass": "ceramic porcelain tile",
    "stone": "rock marble granite",
    "concrete": "brick asphalt cement plaster",
    "wood": "wooden oak pine plank timber",
    "cardboard": "paper",
    "rubber": "flesh tire tyre",
    "soil": "dirt earth sand mud grass snow carpet cloth",
}
_WORDS = {word: name for name in SUBSTANCES for word in (name, *_ALIKE.get(name, "").split())}
_BY_DENSITY = ("cardboard", "wood", "plastic", "stone", "steel")


def substance_name(material: Material) -> str:
    """By a word of its surface id, or of its name, or else by its density."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", f"{material.surface} {material.name}")
    named = (_WORDS[word] for word in map(str.lower, words) if word in _WORDS)
    return next(named, None) or min(
        _BY_DENSITY, key=lambda name: abs(math.log(SUBSTANCES[name].density / material.density))
    )

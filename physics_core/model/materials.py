"""What a body is made of."""

from dataclasses import dataclass

from .values import Checked, Track, between, checked, keyable, one_of, optional, positive, text

# Where two materials ask for different rules, the later one here wins, as in PhysX and Unreal.
COMBINE_RULES = ("average", "minimum", "multiply", "maximum")


@dataclass(frozen=True)
class Material(Checked):
    name: str = checked(text, "Default")
    density: float = checked(positive, 1000.0)  # kg/m³
    friction: float = checked(between(0), 0.5)  # while sliding
    static_friction: float | None = checked(optional(between(0)), None)  # never under `friction`
    rolling_friction: float = checked(between(0), 0.0)  # torque ÷ (normal force × radius)
    restitution: float = checked(between(0, 1), 0.0)
    friction_combine: str = checked(one_of(COMBINE_RULES), "average")
    restitution_combine: str = checked(one_of(COMBINE_RULES), "average")
    surface: str = checked(text, "")  # an id for a game's sounds and effects
    # With a stiffness, in N/m, contact is a spring, and `damping` takes the place of restitution.
    stiffness: float | Track | None = checked(optional(keyable(positive)), None)
    damping: float | Track = checked(keyable(between(0)), 0.0)  # N·s/m

    def _subject(self) -> str:
        return f'Material "{self.name}"'


# Typical values, rounded: density, sliding, static and rolling friction, and restitution.
PRESETS = {
    name.lower(): Material(name, *values, surface=name.lower())  # type: ignore[arg-type, misc]
    for name, values in {
        "Wood": (600.0, 0.4, 0.5, 0.01, 0.3),
        "Steel": (7850.0, 0.45, 0.65, 0.002, 0.5),
        "Stone": (2600.0, 0.6, 0.7, 0.02, 0.15),
        "Concrete": (2400.0, 0.7, 0.85, 0.02, 0.1),
        "Glass": (2500.0, 0.4, 0.9, 0.002, 0.6),
        "Plastic": (1050.0, 0.3, 0.4, 0.01, 0.4),
        "Rubber": (1100.0, 0.8, 1.0, 0.03, 0.8),
        "Ice": (917.0, 0.03, 0.1, 0.002, 0.1),
        "Cardboard": (150.0, 0.45, 0.55, 0.05, 0.1),
    }.items()
}

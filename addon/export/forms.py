"""The two forms of a breakable asset, for a target that has no glue."""

from dataclasses import replace

from bpy.types import Object

from ...physics_core.formats.losses import Losses
from ...physics_core.formats.subsets import split
from ...physics_core.model import Model

Form = tuple[str, list[Object], Model]  # what follows the file's stem, and what goes into it

BROKEN = "_broken"


def forms_of(members: list[Object], model: Model, owners: dict, losses: Losses) -> list[Form]:
    """The pieces of intact forms go into a file of their own, which a game swaps in."""
    if not (glues := [glue for glue in model.glues if glue.intact]):
        return [("", members, model)]
    pieces = {name for glue in glues for name in glue.pieces}
    bodies = {body.id: body for body in model.bodies}
    held = {glue.intact for glue in glues if glue.is_held(bodies)}
    losses.add(
        f"Left out the glue; its pieces lie loose in the {BROKEN} file", *(g.id for g in glues)
    )
    rest = replace(
        model,
        bodies=tuple(replace(b, type="fixed") if b.id in held else b for b in model.bodies),
        glues=tuple(glue for glue in model.glues if not glue.intact),
    )
    intact, broken = split(rest, 2, lambda id: int(id in pieces), losses)
    objects = {owners[name] for name in pieces}
    own = {ob for ob in members if ob in objects or ob.parent in objects}
    return [
        ("", [ob for ob in members if ob not in own], intact),
        (BROKEN, [ob for ob in members if ob in own], broken),
    ]

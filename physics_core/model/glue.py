"""Pieces that move as one rigid body until the glue between them gives."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from ..errors import KilnError
from .bodies import Body
from .values import Checked, checked, flag, optional, positive, text, tuple_of


@dataclass(frozen=True, eq=False)
class Glue(Checked):
    """Bonds its pieces wherever their shapes lie face to face. A fixed piece is an anchor."""

    id: str = checked(text)
    pieces: tuple[str, ...] = checked(tuple_of(text))
    _: KW_ONLY
    strength: float = checked(positive, 1e6)  # Pa, in tension
    anchored: bool = checked(flag, False)  # it is bonded to the fixed bodies that it touches too
    # The body that stands for all the pieces until the first comes off. Kiln gives it their shape
    # and mass; its own shape is for game engines.
    intact: str | None = checked(optional(text), None)

    @property
    def bodies(self) -> tuple[str, ...]:
        return self.pieces if self.intact is None else (self.intact, *self.pieces)

    def is_held(self, bodies: Mapping[str, Body]) -> bool:
        """Whether it stays where it is until it breaks."""
        return self.anchored or any(bodies[name].type == "fixed" for name in self.pieces)

    def _subject(self) -> str:
        return f'Glue "{self.id}"'

    def _check_together(self) -> None:
        if not self.pieces:
            raise KilnError("it has no pieces; give it some, or remove it")


def check_glues(glues: tuple[Glue, ...], bodies: tuple[Body, ...]) -> None:
    """What only a whole Model can tell. Its bodies are known to exist."""
    by_id, glued = {body.id: body for body in bodies} if glues else {}, set()
    for glue in glues:
        for name in glue.bodies:
            if name in glued:
                raise KilnError(f'"{name}" is glued twice; take it out of glue "{glue.id}"')
            glued.add(name)
        for name in glue.pieces:
            if by_id[name].type not in ("dynamic", "fixed"):
                raise KilnError(f'"{name}" is a glued piece; make it dynamic or fixed throughout')
        if not any(by_id[name].ever_dynamic for name in glue.pieces):
            raise KilnError(f'no piece of "{glue.id}" can move; make some dynamic')
        if glue.intact is not None and not by_id[glue.intact].ever_dynamic:
            raise KilnError(
                f'"{glue.intact}" has pieces but is never dynamic, so it cannot break; make it '
                "dynamic, and anchor it"
            )

"""All that a step changes."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .joint_layout import Joints
from .layout import Contacts
from .native.records import copied


@dataclass(frozen=True)
class State:
    """A World between two ticks. A tick keeps the last one to go back to, so it can be redone."""

    tick: int
    bodies: np.ndarray
    joints: Joints
    contacts: Contacts
    # What forces and triggers remember. A checkpoint copies each value, but not what is in it.
    memory: dict[str, Any] = field(default_factory=dict)

    def copy(self) -> "State":
        joints, contacts = Joints(*map(copied, self.joints)), Contacts(*map(copied, self.contacts))
        memory = {name: copy(value) for name, value in self.memory.items()}
        return State(self.tick, copied(self.bodies), joints, contacts, memory)

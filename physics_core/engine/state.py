"""All that a step changes."""

from dataclasses import dataclass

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

    def copy(self) -> "State":
        joints, contacts = Joints(*map(copied, self.joints)), Contacts(*map(copied, self.contacts))
        return State(self.tick, copied(self.bodies), joints, contacts)

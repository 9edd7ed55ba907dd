"""XML elements whose attributes are words or numbers."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ...model import Pose

SECTIONS = (
    *("compiler", "option", "default", "asset", "worldbody", "deformable"),
    *("contact", "tendon", "equality", "actuator", "keyframe"),
)


def add(parent: Element, tag: str, **attributes: Any) -> Element:
    """Attributes that are None are left out."""
    given = {name: _text(value) for name, value in attributes.items() if value is not None}
    return SubElement(parent, tag, given)


def placing(pose: Pose) -> dict[str, Any]:
    return {"pos": pose.position, "quat": pose.rotation}


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return " ".join(f"{number + 0:.12g}" for number in np.ravel(value).tolist())

"""What all drawing in the viewport shares."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

LIGHT = np.array([0.3, -0.5, 0.8], np.float32)  # flat colors would hide a solid's form
_TOWARD_EYE = 0.002  # share of their distance by which things come forward, to clear their surface


def shows_overlays() -> bool:
    return bpy.context.space_data.overlay.show_overlays


@contextmanager
def over_surfaces() -> Iterator[None]:
    """Blends, and changes depth alone, so that lines stay on their pixels."""
    view, projection = bpy.context.region_data, gpu.matrix.get_projection_matrix().copy()
    if view.is_perspective:
        projection[2][3] *= 1 + _TOWARD_EYE
    else:
        projection[2][3] += projection[2][2] * view.view_distance * _TOWARD_EYE
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    with gpu.matrix.push_pop_projection(), gpu.matrix.push_pop():
        gpu.matrix.load_projection_matrix(projection)
        yield
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def batch_of(shader: Any, kind: str, **content: np.ndarray) -> Any:
    rows = {name: values.reshape(-1, values.shape[-1]) for name, values in content.items()}
    return batch_for_shader(
        shader, kind, {name: np.ascontiguousarray(v, np.float32) for name, v in rows.items()}
    )


def line_shader(width: float = 1.0) -> Any:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * bpy.context.preferences.system.pixel_size)
    return shader


def facing_light(triangles: np.ndarray) -> np.ndarray:
    """From -1 to 1, for each corner."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return (normals @ LIGHT / np.linalg.norm(normals, axis=1).clip(1e-30)).repeat(3)


def caption(text: str, color: Sequence[float], height: float, size: float = 12) -> None:
    """At the left, `height` above the bottom."""
    scale = bpy.context.preferences.system.ui_scale
    blf.size(0, size * scale)
    blf.color(0, *color[:3], 1)
    blf.position(0, 20 * scale, height * scale, 0)
    blf.draw(0, text)


class Uploaded:
    """Keeps something on the GPU for as long as it is made of the very same things."""

    def __init__(self, make: Callable[..., Any]) -> None:
        self._make = make
        self._sources: tuple = ()
        self._made: Any = None

    def of(self, *sources: Any) -> Any:
        if list(map(id, sources)) != list(map(id, self._sources)):
            self._sources, self._made = sources, self._make(*sources)
        return self._made

    def forget(self, *_: Any) -> None:
        self._sources, self._made = (), None

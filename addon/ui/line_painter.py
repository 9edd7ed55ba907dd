"""Puts a Drawing on the screen, each line also faintly where it is hidden."""

from functools import cache
from typing import Any, NamedTuple

import gpu
import numpy as np

from .strokes import Drawing
from .viewport import batch_of, line_shader, over_surfaces


class Style(NamedTuple):
    color: tuple[float, float, float]
    width: float = 1.5
    opacity: float = 0.9
    hidden_opacity: float = 0.12  # behind other things


STYLES = {
    "DYNAMIC": Style((0.25, 1.0, 0.45)),
    "ANIMATED": Style((0.85, 0.45, 1.0)),
    "FIXED": Style((0.25, 0.7, 1.0)),
    "GROUND": Style((0.25, 0.7, 1.0), 1.0, 0.35, 0.0),
    "FORCE": Style((1.0, 0.45, 0.3), 2.0, 0.9, 0.4),
    "TRIGGER": Style((0.3, 0.95, 0.9), 1.5, 0.9, 0.4),
    "WATER": Style((0.35, 0.8, 1.0), 2.0, 0.9, 0.4),
    "SOFT": Style((1.0, 0.55, 0.8), 2.0, 1.0, 0.6),
    "STOP": Style((1.0, 0.15, 0.15), 3.0, 1.0, 0.6),
    "JOINT": Style((1.0, 0.9, 0.2), 2.0, 1.0, 0.6),
}
_POSES_ACROSS = 256  # in the texture, where each takes four pixels


class LinePainter:
    """A few lines are wide. Many are thin, and stay on the GPU while their owners move."""

    def __init__(self, drawing: Drawing) -> None:
        """Needs no GPU."""
        self._drawing, self._is_small = drawing, drawing.is_small
        self._packed = {} if self._is_small else drawing.packed()
        self._batches: dict[str, Any] = {}
        self._poses: Any = None

    def pose(self) -> None:
        if self._is_small:
            self._batches = {
                style: batch_of(line_shader(), "LINES", pos=np.vstack(lines))
                for style, lines in self._drawing.lines.items()
            }
            return
        while self._packed:
            style, ends = self._packed.popitem()
            self._batches[style] = batch_of(_posing_shader(), "LINES", point=ends)
        poses = self._drawing.poses()
        height = -(-len(poses) // _POSES_ACROSS)
        pixels = np.zeros(height * _POSES_ACROSS * 16, np.float32)
        pixels[: poses.size] = poses.ravel()
        data = gpu.types.Buffer("FLOAT", len(pixels), pixels)
        self._poses = gpu.types.GPUTexture((4 * _POSES_ACROSS, height), format="RGBA32F", data=data)

    def paint(self) -> None:
        with over_surfaces():
            for name, batch in self._batches.items():
                style = STYLES[name]
                shader = line_shader(style.width) if self._is_small else self._posed_shader()
                for test, opacity in (
                    ("GREATER", style.hidden_opacity),
                    ("LESS_EQUAL", style.opacity),
                ):
                    gpu.state.depth_test_set(test)
                    shader.uniform_float("color", (*style.color, opacity))
                    batch.draw(shader)

    def _posed_shader(self) -> Any:
        shader = _posing_shader()
        shader.bind()
        view = gpu.matrix.get_projection_matrix() @ gpu.matrix.get_model_view_matrix()
        shader.uniform_float("to_screen", view)
        shader.uniform_sampler("poses", self._poses)
        return shader


@cache
def _posing_shader() -> Any:
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "to_screen")
    info.push_constant("VEC4", "color")
    info.sampler(0, "FLOAT_2D", "poses")
    info.vertex_in(0, "VEC4", "point")
    info.fragment_out(0, "VEC4", "pixel")
    info.vertex_source(f"""
        void main() {{
            int row = int(point.w + 0.5);
            ivec2 at = ivec2(row % {_POSES_ACROSS} * 4, row / {_POSES_ACROSS});
            vec4 place = texelFetch(poses, at, 0) * point.x
                + texelFetch(poses, at + ivec2(1, 0), 0) * point.y
                + texelFetch(poses, at + ivec2(2, 0), 0) * point.z
                + texelFetch(poses, at + ivec2(3, 0), 0);
            gl_Position = to_screen * vec4(place.xyz, 1.0);
        }}""")
    # The viewport's buffer is linear, and Blender's own shaders take colors as sRGB.
    info.fragment_source("void main() { pixel = vec4(pow(color.rgb, vec3(2.2)), color.a); }")
    return gpu.shader.create_from_info(info)

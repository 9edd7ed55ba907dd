"""Shaders that pose each vertex by its owner's matrix, so that a frame uploads only matrices."""

from functools import cache
from typing import Any

import gpu
import numpy as np

from .viewport import LIGHT

_ACROSS = 256  # matrices in a row of the texture, where each takes four pixels
_POSING = f"""
    int row = int(point.w + 0.5);
    ivec2 at = ivec2(row % {_ACROSS} * 4, row / {_ACROSS});
    vec3 x = texelFetch(poses, at, 0).xyz;
    vec3 y = texelFetch(poses, at + ivec2(1, 0), 0).xyz;
    vec3 z = texelFetch(poses, at + ivec2(2, 0), 0).xyz;
    vec3 origin = texelFetch(poses, at + ivec2(3, 0), 0).xyz;
    gl_Position = to_screen * vec4(origin + x * point.x + y * point.y + z * point.z, 1.0);
"""
_LIGHTING = f"""
    vec3 facing = normalize(x * normal.x + y * normal.y + z * normal.z);
    shade = 0.55 + 0.4 * dot(facing, vec3{tuple(LIGHT.tolist())});
"""


def texture_of(poses: np.ndarray) -> Any:
    """Of 4 × 4 matrices, column by column."""
    height = -(-len(poses) // _ACROSS)
    pixels = np.zeros(height * _ACROSS * 16, np.float32)
    pixels[: poses.size] = poses.ravel()
    data = gpu.types.Buffer("FLOAT", len(pixels), pixels)
    return gpu.types.GPUTexture((4 * _ACROSS, height), format="RGBA32F", data=data)


@cache
def shader(lit: bool) -> Any:
    """A `point` is three coordinates and its matrix's row. If it is `lit`, it has a `normal`."""
    info, passed = gpu.types.GPUShaderCreateInfo(), gpu.types.GPUStageInterfaceInfo("kiln_posed")
    passed.flat("FLOAT", "shade")
    info.push_constant("MAT4", "to_screen")
    info.push_constant("VEC4", "color")
    info.sampler(0, "FLOAT_2D", "poses")
    info.vertex_in(0, "VEC4", "point")
    if lit:
        info.vertex_in(1, "VEC3", "normal")
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "pixel")
    info.vertex_source(f"void main() {{ {_POSING} {_LIGHTING if lit else 'shade = 1.0;'} }}")
    # The viewport's buffer is linear, and Blender's own shaders take colors as sRGB.
    info.fragment_source(
        "void main() { pixel = vec4(pow(color.rgb * shade, vec3(2.2)), color.a); }"
    )
    return gpu.shader.create_from_info(info)


def bound(texture: Any, lit: bool = False) -> Any:
    """The shader, which then needs only its `color`."""
    (ready := shader(lit)).bind()
    view = gpu.matrix.get_projection_matrix() @ gpu.matrix.get_model_view_matrix()
    ready.uniform_float("to_screen", view)
    ready.uniform_sampler("poses", texture)
    return ready

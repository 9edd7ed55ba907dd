"""Drives a real Blender window that was started with --enable-event-simulate.

KILN_BLENDER_PACKAGES names a folder with Numba, SciPy and manifold3d for that Blender's Python.
"""

import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

ROOT = Path(__file__).resolve().parents[1]
ROW = 16  # pixels: less than the lowest button

Steps = Iterator[float]  # each yield lets Blender handle events and redraw for so many seconds


def enable_checkout() -> None:
    sys.path += filter(None, [os.environ.get("KILN_BLENDER_PACKAGES")])
    spec = importlib.util.spec_from_file_location("kiln", ROOT / "__init__.py")
    sys.modules["kiln"] = kiln = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(kiln)
    kiln.register()


def run(script: Steps) -> None:
    """Quits Blender at the end."""

    def tick() -> float | None:
        try:
            return next(script)
        except StopIteration:
            bpy.ops.wm.quit_blender()
        except Exception:  # noqa: BLE001 - or the window would stay open for ever
            traceback.print_exc()
            sys.stderr.flush()
            os._exit(1)
        return None

    bpy.app.timers.register(tick, first_interval=2, persistent=True)


class Sidebar:
    """The 3D viewport's Kiln tab."""

    def __init__(self) -> None:
        self.window = bpy.context.window_manager.windows[0]
        self.area = next(area for area in self.window.screen.areas if area.type == "VIEW_3D")
        self.region = next(region for region in self.area.regions if region.type == "UI")

    def show(self) -> Steps:
        for value in "PRESS", "RELEASE":  # dismisses the splash
            self.window.event_simulate("ESC", value, x=self.area.x + 200, y=self.area.y + 200)
            yield 0.2
        with bpy.context.temp_override(window=self.window, area=self.area):
            self.area.spaces.active.show_region_ui = True
        yield from self.settle()
        self.region.active_panel_category = "Kiln"
        yield from self.settle()

    def settle(self) -> Steps:
        """Panels slide into place over a few redraws."""
        for _ in range(4):
            self.region.tag_redraw()
            yield 0.15

    def press(self, wanted: str, across: float = 0.45) -> Steps:
        """Clicks the first button down that line whose Python call or property holds `wanted`."""
        yield from self.settle()
        for down in range(ROW, self.region.height, ROW):
            yield from self._hover(across, down)
            if wanted in self._hovered():
                yield from self.click(across, down)
                return
        raise LookupError(f"The sidebar shows no button for {wanted}")

    def unfold_last(self, panel: str) -> Steps:
        """Blender does not tell where a header is, so this clicks upward until the panel draws."""
        drawn: list[Any] = []
        getattr(bpy.types, panel).append(lambda *_: drawn.append(True))
        yield from self.settle()
        for down in range(self.region.height - ROW, 0, -ROW):
            yield from self.click(0.45, down)
            if drawn:
                return
        raise LookupError(f"{panel} is not on the screen")

    def click(self, across: float, down: int) -> Steps:
        yield from self._hover(across, down)
        for value in "PRESS", "RELEASE":
            self.window.event_simulate("LEFTMOUSE", value, **self._place(across, down))
            yield 0.05

    def _place(self, across: float, down: int) -> dict[str, int]:
        region = self.region
        return {"x": region.x + round(across * region.width), "y": region.y + region.height - down}

    def _hover(self, across: float, down: int) -> Steps:
        for nudge in 0, 1:  # the first move only leaves the last button
            self.window.event_simulate("MOUSEMOVE", "NOTHING", **self._place(across, down + nudge))
        yield 0.02

    def _hovered(self) -> str:
        with bpy.context.temp_override(window=self.window, area=self.area, region=self.region):
            if bpy.context.property:
                return bpy.context.property[1]
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                return bpy.context.window_manager.clipboard
        return ""

"""All that `api` offers."""

from ...physics_core.errors import KilnError
from ...physics_core.fitting import Recipe
from ...physics_core.model import PRESETS
from ...physics_core.worker import Cancelled
from .adoption import adopt
from .baking import bake, start_bake
from .bodies import add_bodies, add_ground, add_parts, copy_settings, remove_physics
from .chains import add_chain
from .checks import check
from .clips import motion_paths, to_skeleton, to_texture
from .collider_checks import fix
from .colliders import make_editable, measure_fits, mirror_parts
from .collision_layers import add_layer, layers, remove_layer, set_layers
from .destruction import fracture, glue, pieces_of, remove_pieces, show_pieces
from .exporting import export, export_collection
from .field_adoption import adopt_field
from .fitting import fit, refit, remove_fits, stale_fits
from .forces import add_force, add_trigger
from .importing import import_file
from .joints import add_joint
from .keeping import keep_nothing, keep_part
from .limbs import add_pin, learn_limits, mirror_limbs, set_limbs, swing_bones
from .links import lay_chain
from .materials import add_material, preset_material, set_material
from .models import (
    find_body,
    import_model,
    read_model,
    world,
)
from .placing import settle, start_settle, start_throw, throw
from .profiles import load_profile, save_profile
from .ragdolls import add_ragdoll, measure_ragdoll
from .softs import add_bone_rope, add_softs, add_tie, use_soft_preset
from .sound import add_sample, make_sound, remove_sound, save_sound, start_sound
from .takes import (
    edit_setup,
    events,
    is_stale,
    push_to_nla,
    remove_take,
    rename_take,
    show_take,
    shown_take,
)
from .tools import add_camera_collision, add_character, add_vehicle
from .variations import bake_variations, set_varied, start_variations
from .water import add_water

__all__ = [
    "PRESETS",
    "Cancelled",
    "KilnError",
    "Recipe",
    "add_bodies",
    "add_bone_rope",
    "add_camera_collision",
    "add_chain",
    "add_character",
    "add_force",
    "add_ground",
    "add_joint",
    "add_layer",
    "add_material",
    "add_parts",
    "add_pin",
    "add_ragdoll",
    "add_sample",
    "add_softs",
    "add_tie",
    "add_trigger",
    "add_vehicle",
    "add_water",
    "adopt",
    "adopt_field",
    "bake",
    "bake_variations",
    "check",
    "copy_settings",
    "edit_setup",
    "events",
    "export",
    "export_collection",
    "find_body",
    "fit",
    "fix",
    "fracture",
    "glue",
    "import_file",
    "import_model",
    "is_stale",
    "keep_nothing",
    "keep_part",
    "lay_chain",
    "layers",
    "learn_limits",
    "load_profile",
    "make_editable",
    "make_sound",
    "measure_fits",
    "measure_ragdoll",
    "mirror_limbs",
    "mirror_parts",
    "motion_paths",
    "pieces_of",
    "preset_material",
    "push_to_nla",
    "read_model",
    "refit",
    "remove_fits",
    "remove_layer",
    "remove_physics",
    "remove_pieces",
    "remove_sound",
    "remove_take",
    "rename_take",
    "save_profile",
    "save_sound",
    "set_layers",
    "set_limbs",
    "set_material",
    "set_varied",
    "settle",
    "show_pieces",
    "show_take",
    "shown_take",
    "stale_fits",
    "start_bake",
    "start_settle",
    "start_sound",
    "start_throw",
    "start_variations",
    "swing_bones",
    "throw",
    "to_skeleton",
    "to_texture",
    "use_soft_preset",
    "world",
]

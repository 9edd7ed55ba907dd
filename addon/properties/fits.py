"""How colliders are generated, and what an object remembers of each time that they were."""

import bpy

from ...physics_core.fitting.limits import MAX_HULL_VERTICES, MAX_PIECES
from .fields import choice, collection, flag, integer, number, pointer, text, vector

FIT_SHAPES = [
    ("AUTO", "Automatic", "The cheapest shape that keeps to the tolerance", 0),
    ("SPHERE", "Sphere", "The smallest sphere around the mesh", 1),
    ("CAPSULE", "Capsule", "The smallest capsule around the mesh", 2),
    ("CYLINDER", "Cylinder", "The smallest cylinder around the mesh", 3),
    ("AABB", "Aligned Box", "The box around the mesh, along the object's axes", 4),
    ("BOX", "Box", "The smallest box around the mesh, turned any way", 5),
    ("KDOP", "k-DOP", "A box with its edges or corners beveled", 6),
    ("HULL", "Convex Hull", "One convex shape around the mesh", 7),
    ("PARTS", "Parts", "Several convex shapes, which keep openings and hollows open", 8),
    ("MESH", "Welded Mesh", "Mended triangles, for a level", 9),
]
_PLANES = [
    ("6", "6", "A box", 6),
    ("10", "10", "A box with the four edges along one axis beveled", 10),
    ("14", "14", "A box with its corners beveled", 14),
    ("18", "18", "A box with its edges beveled", 18),
    ("26", "26", "A box with its edges and corners beveled", 26),
]
_FINE = {"min": 0.0, "precision": 4, "step": 0.1}


class KilnRecipe(bpy.types.PropertyGroup):
    """Mirrors `fitting.Recipe`, with zero for none. Lengths are in meters at any unit scale."""

    shape: choice("Shape", "What to fit", FIT_SHAPES, "AUTO")
    tolerance: number(
        "Tolerance (m)",
        "The error allowed. At zero it is 1% of the mesh's size, and a welded mesh is kept exact",
        soft_max=1,
        **_FINE,
    )
    loose_parts: flag("Each Loose Part", "Fit each separate piece of the mesh by itself")
    max_parts: integer(
        "Max Parts", "Let the tolerance give way to this; zero is no limit", min=0, max=MAX_PIECES
    )
    max_vertices: integer(
        "Max Vertices", "Of the hull; zero is no limit", 64, min=0, max=MAX_HULL_VERTICES
    )
    planes: choice("Planes", "How many sides the k-DOP has", _PLANES, "18")
    best_axes: flag("Best Axes", "Follow the smallest box, in place of the object's axes")
    directions: text("Directions", "Your own, in place of the planes: 1 0 0; 0 1 0; 0 0 1; 1 1 0")
    weld_distance: number(
        "Weld (m)", "Join vertices nearer than this", 1e-4, soft_max=0.01, **_FINE
    )
    drop_buried: flag("Drop Buried Faces", "Leave out faces that are inside closed pieces", True)
    two_sided: flag("Two-Sided", "Stop bodies that come from behind a face too", True)
    thickness: number("Thickness (m)", "Half of it on each side of a face", soft_max=1, **_FINE)


class KilnSource(bpy.types.PropertyGroup):
    """An object as it was when it was fitted."""

    object: pointer(bpy.types.Object)  # none for the fit's owner, so that a copy fits itself
    digest: text("Digest")
    matrix: vector("Matrix", default=(0.0,) * 12)  # to the owner's axes, in meters
    role: text("Role")  # that it had before it was merged into the owner's mesh collider


class KilnFit(bpy.types.PropertyGroup):
    """Its name is the uid that its colliders bear in `made_by`."""

    recipe: pointer(KilnRecipe)
    sources: collection(KilnSource)  # the owner first
    faces: text("Faces")  # which of the owner's triangles it covers, packed; empty for all
    fitted_recipe: text("Fitted Recipe")
    former_role: text("Former Role")
    former_shape: text("Former Shape")

    # The last measurement, in meters, and what the colliders were like for it.
    tolerance: number("Tolerance")
    uncovered: number("Uncovered")
    filled: number("Filled")
    measured: text("Measured")
